/* Sends the messages of an index, round and round, to a port on loopback, and prints the rate and
 * the latency as JSON. Any answer but a success ends it with an error. */
#include <getopt.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/array.h"
#include "base/text.h"
#include "base/when.h"
#include "mailbox/index.h"
#include "mailbox/input.h"
#include "tools/bench/load/client.h"

#define MAX_CLIENTS 256
#define MAX_COUNT 100000000
#define NEW_WORDS 10

static const char usage[] =
    "usage: bench-load --port N [OPTION]... INDEX\n"
    "  --target PATH  POST there, not over the milter. A last / takes the label and ?user=,\n"
    "                 and a last = the user\n"
    "  --token TOKEN  --reconnect  --clients N  --users N\n"
    "  --first N  --count N  the messages' numbers; SIGINT ends it sooner\n"
    "  --rate N       so many a second, each timed from when it was due\n"
    "  --vary         give each message some words of its own\n";

struct mail {
    struct buf bytes;
    enum label label;
};

struct load {
    int64_t port, clients, users, first, count, rate;
    const char *target, *token;
    int reconnect, vary; /* flags, which getopt_long() sets */
    ARRAY_OF(struct mail) mails;
    struct buf message; /* being read */
    double start;
    float *latencies;
    _Atomic int64_t taken;
};

static atomic_bool stopping, failed;

static void stop(int signal)
{
    (void)signal;
    stopping = true;
}

static bool add_mail(void *context, const struct index_entry *entry, struct error *err)
{
    struct load *load = context;
    struct mail mail = { .label = entry->label };
    if (!mailbox_read_message(entry->path, &load->message, err))
        return false;
    /* The copy takes no more memory than it needs. */
    buf_add(&mail.bytes, load->message.data, load->message.len);
    return (!mail.bytes.failed && array_add(&load->mails, mail)) || error_no_memory(err);
}

/* The words open the body, and spell the number in letters. */
static struct span vary(struct span message, int64_t number, struct buf *out)
{
    const char *gap = memmem(message.data, message.len, "\n\n", 2);
    size_t head = gap != NULL ? (size_t)(gap + 2 - message.data) : message.len;
    buf_clear(out);
    buf_add(out, message.data, head);
    for (int word = 0; word < NEW_WORDS; word++) {
        for (int64_t rest = (number + 1) * NEW_WORDS + word; rest > 0; rest /= 26)
            buf_add_char(out, (char)('a' + rest % 26));
        buf_add_char(out, word + 1 < NEW_WORDS ? ' ' : '\n');
    }
    buf_add(out, message.data + head, message.len - head);
    return buf_span(out);
}

/* Returns the time from which the message counts as waiting. */
static double await_turn(const struct load *load, int64_t turn)
{
    if (load->rate == 0)
        return when_monotonic();
    double due = load->start + (double)turn / (double)load->rate;
    double whole, fraction = modf(due, &whole);
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
                    &(struct timespec){ (time_t)whole, (long)(fraction * 1e9) }, NULL);
    return due;
}

static bool send_one(struct load *load, int64_t turn, struct client *client, struct buf *room,
                     struct error *err)
{
    int64_t number = load->first + turn;
    const struct mail *mail = &load->mails.items[(size_t)number % load->mails.count];
    char user[64], target[256];
    snprintf(user, sizeof user, "user%lld@example.org", (long long)(number % load->users));
    struct request request = { buf_span(&mail->bytes), user, load->target, load->token,
                               load->reconnect };
    if (load->target != NULL && load->target[strlen(load->target) - 1] == '/') {
        snprintf(target, sizeof target, "%s%s?user=", load->target, label_names[mail->label]);
        request.target = target;
    }
    if (load->vary)
        request.message = vary(request.message, number, room);

    double since = await_turn(load, turn);
    bool ok = (load->target != NULL ? http_send : milter_send)(client, &request, err);
    load->latencies[turn] = (float)(when_monotonic() - since);
    return ok;
}

static void *run_client(void *context)
{
    struct load *load = context;
    struct client client = { .address = { ADDRESS_TCP, "127.0.0.1", (unsigned)load->port } };
    struct buf room = { 0 };
    struct error err;
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    for (int64_t turn; !stopping && (turn = load->taken++) < load->count;)
        if (!send_one(load, turn, &client, &room, &err)) {
            fprintf(stderr, "bench-load: %s\n", err.text);
            stopping = failed = true;
        }
    client_close(&client);
    buf_free(&room);
    return NULL;
}

static int compare_floats(const void *a, const void *b)
{
    float first = *(const float *)a, second = *(const float *)b;
    return (first > second) - (first < second);
}

static bool run_clients(struct load *load, struct error *err)
{
    pthread_t threads[MAX_CLIENTS];
    int64_t running = 0;
    signal(SIGINT, stop);
    puts("started");
    fflush(stdout);
    load->start = when_monotonic();
    while (running < load->clients &&
           pthread_create(&threads[running], NULL, run_client, load) == 0)
        running++;
    for (int64_t i = 0; i < running; i++)
        pthread_join(threads[i], NULL);
    double seconds = when_monotonic() - load->start;

    size_t count = (size_t)(load->taken < load->count ? load->taken : load->count);
    if (failed || running < load->clients || count == 0)
        return error_set(err, ERROR_UNAVAILABLE, "the run did not finish");
    qsort(load->latencies, count, sizeof(float), compare_floats);
    printf("{\"count\": %zu, \"seconds\": %f, \"median\": %f, \"p99\": %f, \"longest\": %f}\n",
           count, seconds, load->latencies[count / 2], load->latencies[count * 99 / 100],
           load->latencies[count - 1]);
    return true;
}

static bool read_options(struct load *load, int argc, char **argv)
{
    /* The first six take the numbers below, in the same order. */
    const struct option options[] = {
        { "port", 1, NULL, 'n' },
        { "clients", 1, NULL, 'n' },
        { "users", 1, NULL, 'n' },
        { "first", 1, NULL, 'n' },
        { "count", 1, NULL, 'n' },
        { "rate", 1, NULL, 'n' },
        { "target", 1, NULL, 't' },
        { "token", 1, NULL, 'k' },
        { "vary", 0, &load->vary, 1 },
        { "reconnect", 0, &load->reconnect, 1 },
        { 0 },
    };
    const struct {
        int64_t *value, min, max;
    } numbers[] = { { &load->port, 1, UINT16_MAX }, { &load->clients, 1, MAX_CLIENTS },
                    { &load->users, 1, MAX_COUNT }, { &load->first, 0, MAX_COUNT },
                    { &load->count, 1, MAX_COUNT }, { &load->rate, 1, MAX_COUNT } };
    bool ok = true;
    for (int option, i; ok && (option = getopt_long(argc, argv, "", options, &i)) != -1;) {
        if (option == 'n')
            ok = text_to_int(span_of(optarg), numbers[i].min, numbers[i].max, numbers[i].value);
        else if (option == 't' && optarg[0] != '\0')
            load->target = optarg;
        else if (option == 'k')
            load->token = optarg;
        else
            ok = option == 0;
    }
    return ok && load->port != 0 && optind == argc - 1;
}

int main(int argc, char **argv)
{
    static struct load load = { .clients = 1, .users = 1, .count = 1, .token = "none" };
    if (!read_options(&load, argc, argv)) {
        fputs(usage, stderr);
        return EXIT_FAILURE;
    }
    struct error err;
    load.latencies = calloc((size_t)load.count, sizeof *load.latencies);
    bool ok = index_read(argv[optind], add_mail, &load, &err) &&
              (load.latencies != NULL || error_no_memory(&err)) &&
              (load.mails.count > 0 || error_set(&err, ERROR_INVALID, "the index is empty")) &&
              run_clients(&load, &err);
    if (!ok)
        fprintf(stderr, "bench-load: %s\n", err.text);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
