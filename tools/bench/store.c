/* The feedback rate and the history rate of one database, through lib/store alone.
 *
 *     bench-store FOLDER                    one node on SQLite
 *     bench-store FOLDER CONNECTION NODES   that many nodes, a thread each, on PostgreSQL
 *
 * The folder must not exist and the database must be empty; both are left full of made-up data.
 * A run ends when every node has every entry, or the database has every scan. */
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"
#include "base/when.h"
#include "store/cluster/state.h"
#include "store/handle.h"
#include "store/history.h"
#include "store/ledger.h"

#define MAX_NODES 64
#define MAX_GROUP 1000
#define SAMPLE_BYTES 2000 /* about the mean of packed samples */
#define USERS 5000
#define PATIENCE_SECONDS 60
#define RETRY_MICROSECONDS 100000
#define HISTORY_BYTES (128 << 20)

struct node {
    pthread_t thread;
    struct store *store;
    size_t group, groups;
    char sample[SAMPLE_BYTES];
    struct scan_text {
        char user[32], queue_id[16], message_id[64];
        struct scan_recipient recipient;
        struct scan_record record;
    } scans[MAX_GROUP];
    struct error err;
};

static _Atomic int refusals;

static void check(const struct node *node, bool ok)
{
    if (!ok) {
        fprintf(stderr, "bench-store: %s\n", node->err.text);
        exit(EXIT_FAILURE);
    }
}

/* A node that waited too long for the ledger's lock tries again, as its clients would. */
static void begin(struct node *node)
{
    double end = when_monotonic() + PATIENCE_SECONDS;
    while (!ledger_begin(node->store, &node->err)) {
        check(node, when_monotonic() < end);
        refusals++;
        usleep(RETRY_MICROSECONDS);
    }
}

static void make_scan(const struct node *node, struct scan_text *scan)
{
    struct digest digests[2];
    uint32_t numbers[2];
    static _Thread_local uint64_t seed[randombytes_SEEDBYTES / sizeof(uint64_t)];
    seed[0]++;
    seed[1] = (uintptr_t)node;
    seed[2] = node->group;
    randombytes_buf_deterministic(digests, sizeof digests, (const unsigned char *)seed);
    memcpy(numbers, digests, sizeof numbers);
    snprintf(scan->user, sizeof scan->user, "user%u@example.org", numbers[0] % USERS);
    snprintf(scan->queue_id, sizeof scan->queue_id, "%X", numbers[1]);
    snprintf(scan->message_id, sizeof scan->message_id, "%u.%u@mail.example.net", numbers[0],
             numbers[1]);
    scan->recipient.user = scan->user;
    scan->record = (struct scan_record){
        .id = digests[0],
        .fingerprint = digests[1],
        .time = time(NULL),
        .queue_id = scan->queue_id,
        .message_id = scan->message_id,
        .sender = "newsletter@example.net",
        .subject = "A subject of about the usual length",
        .sender_name = "A newsletter",
        .mail_from = "bounces@example.net",
        .login = "",
        .recipients = &scan->recipient,
        .recipient_count = 1,
        .sample = { node->sample, sizeof node->sample },
    };
}

static void *send_feedback(void *context)
{
    struct node *node = context;
    for (size_t i = 0; i < node->groups; i++) {
        begin(node);
        for (size_t j = 0; j < node->group; j++) {
            make_scan(node, node->scans);
            const struct scan_record *scan = &node->scans->record;
            struct entry entry = { .time = scan->time,
                                   .user = node->scans->user,
                                   .data = scan->sample,
                                   .label = LABEL_SPAM,
                                   .fingerprint = scan->fingerprint };
            check(node, ledger_append(node->store, &entry, &node->err));
        }
        check(node, ledger_commit(node->store, &node->err));
    }
    return NULL;
}

static void *catch_up(void *context)
{
    struct node *node = context;
    begin(node);
    ledger_rollback(node->store);
    return NULL;
}

static void *send_scans(void *context)
{
    struct node *node = context;
    const struct scan_record *records[MAX_GROUP];
    for (size_t i = 0; i < node->groups; i++) {
        for (size_t j = 0; j < node->group; j++) {
            make_scan(node, &node->scans[j]);
            records[j] = &node->scans[j].record;
        }
        check(node, history_write(node->store, records, node->group, INT64_MAX,
                                  &(struct trimmed){ 0 }, &node->err));
        for (struct trimmed trimmed = { .more = true }; trimmed.more;)
            check(node, history_trim(node->store, 0, HISTORY_BYTES, &trimmed, &node->err));
    }
    while (node->store->cluster != NULL && node->store->cluster->unsent) {
        catch_up(node);
        outbox_send(node->store->cluster);
    }
    return NULL;
}

static void on_all(struct node *nodes, size_t count, void *(*work)(void *context))
{
    for (size_t i = 0; i < count; i++) {
        int code = pthread_create(&nodes[i].thread, NULL, work, &nodes[i]);
        check(nodes, code == 0 || error_set(&nodes->err, ERROR_UNAVAILABLE, "%s", strerror(code)));
    }
    for (size_t i = 0; i < count; i++)
        pthread_join(nodes[i].thread, NULL);
}

static void measure(struct node *nodes, size_t count)
{
    static const struct {
        const char *name;
        void *(*work)(void *context);
        size_t group, total;
    } runs[] = {
        { "feedback", send_feedback, 1, 2000 },
        { "feedback", send_feedback, 16, 16000 },
        { "history", send_scans, 10, 10000 },
        { "history", send_scans, 1000, 80000 },
    };
    printf("%-8s %5s %8s %10s %18s\n", "", "nodes", "a commit", "a second", "nodes' CPU µs each");
    for (size_t run = 0; run < COUNT_OF(runs); run++) {
        size_t group = runs[run].group, groups = runs[run].total / group / count;
        for (size_t i = 0; i < count; i++) {
            nodes[i].group = group;
            nodes[i].groups = groups;
        }
        double start = when_monotonic();
        clock_t cpu = clock();
        on_all(nodes, count, runs[run].work);
        on_all(nodes, count, catch_up);
        double total = (double)(group * groups * count);
        printf("%-8s %5zu %8zu %10.0f %18.0f\n", runs[run].name, count, group,
               total / (when_monotonic() - start),
               (double)(clock() - cpu) * 1e6 / CLOCKS_PER_SEC / total);
    }
}

int main(int argc, char **argv)
{
    static struct node nodes[MAX_NODES];
    int64_t count = 1;
    if (argc != 2 && (argc != 4 || !text_to_int(span_of(argv[3]), 1, MAX_NODES, &count))) {
        fprintf(stderr, "usage: bench-store NEW-FOLDER [CONNECTION-STRING NODES]\n");
        return EXIT_FAILURE;
    }
    check(nodes, mkdir(argv[1], S_IRWXU) == 0 ||
                     error_set(&nodes->err, ERROR_INVALID, "%s: %s", argv[1], strerror(errno)));
    for (struct node *node = nodes; node < nodes + count; node++) {
        char folder[PATH_MAX];
        snprintf(folder, sizeof folder, "%s/%td", argv[1], node - nodes);
        struct store_options options = { .folder = folder, .postgres = argv[2], .node = folder };
        int64_t head = 0;
        node->store = store_open(&options, &node->err);
        check(node, node->store != NULL && ledger_head(node->store, &head, &node->err));
        check(node, head == 0 || error_set(&node->err, ERROR_CONFLICT, "the database is in use"));
        randombytes_buf(node->sample, sizeof node->sample);
    }
    measure(nodes, (size_t)count);
    printf("refusals: %d\n", refusals);
    for (int64_t i = 0; i < count; i++)
        store_close(nodes[i].store);
    return EXIT_SUCCESS;
}
