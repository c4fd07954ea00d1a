#include "tools/chaffctl/teaching.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>

#include "base/text.h"
#include "tools/chaffctl/client.h"
#include "tools/chaffctl/fields.h"
#include "tools/chaffctl/progress.h"

/* One request, and so one commit. Small enough that other feedback does not wait long. */
#define LOAD_MESSAGES 250
#define LOAD_BYTES ((size_t)2 << 20)

struct load {
    struct buf body, message;
    size_t count;
    size_t end; /* the place in the plan after its last message */
    struct {
        size_t place;
        enum label label;
        bool is_new;
    } items[LOAD_MESSAGES];

    /* Its way to the daemon, on a thread and a connection of its own. */
    struct call call;
    struct request request;
    pthread_t thread;
    sem_t turn;
    bool under_way, abandoned;
    json_t *answer;
    struct error err;
};

static atomic_bool interrupted; /* the handler may run on any thread */

static void note_interruption(int signal)
{
    (void)signal;
    interrupted = true;
}

/* A folder's name becomes a user's, and must not break the line that carries it. */
static bool check_user(const char *user, struct error *err)
{
    char printable[USER_SIZE];
    text_copy_printable(printable, sizeof printable, span_of(user));
    return strcmp(printable, user) == 0 ||
           error_set(err, ERROR_INVALID, "its user's name is too long, or is not plain text");
}

static bool load_message(struct teaching *teaching, struct load *load, size_t place,
                         struct error *err)
{
    struct plan_item item;
    struct error problem;
    if (!plan_get(teaching->plan, place, &item, err))
        return false;
    if (!check_user(item.user, &problem) || !plan_read(teaching->plan, &load->message, &problem)) {
        inventory_skipped(teaching->inventory, item.path, item.mail.number, problem.text);
        return true;
    }
    buf_printf(&load->body, "%s %zu %s\n", label_names[item.label], load->message.len, item.user);
    buf_add(&load->body, load->message.data, load->message.len);
    load->items[load->count].place = place;
    load->items[load->count].label = item.label;
    load->items[load->count++].is_new = review_is_new(teaching->review, buf_span(&load->message));
    return !load->body.failed || error_no_memory(err);
}

static bool take_answers(struct teaching *teaching, const struct load *load, const json_t *answers,
                         struct error *err)
{
    if (json_array_size(answers) != load->count)
        return error_set(err, ERROR_UNAVAILABLE, "the answer does not match the messages sent");
    for (size_t i = 0; i < load->count; i++) {
        const json_t *answer = json_array_get(answers, i);
        int outcome =
            text_choice(span_of(field_text(answer, "outcome")), outcome_names, OUTCOME_COUNT);
        struct plan_item item;
        if (outcome >= 0)
            teaching->outcomes[outcome]++;
        else if (plan_get(teaching->plan, load->items[i].place, &item, err))
            inventory_skipped(teaching->inventory, item.path, item.mail.number,
                              field_text(answer, "error"));
        else
            return false;
        if (outcome == OUTCOME_LEARNED && load->items[i].is_new)
            review_note(teaching->review, load->items[i].place, load->items[i].label, answer);
    }
    return true;
}

static bool fill(struct teaching *teaching, struct load *load, size_t place, struct error *err)
{
    size_t total = plan_count(teaching->plan, LABEL_NONE);
    buf_clear(&load->body);
    load->count = 0;
    while (place < total && load->count < LOAD_MESSAGES && load->body.len < LOAD_BYTES)
        if (!load_message(teaching, load, place++, err))
            return false;
    load->end = place;
    return true;
}

static bool await_turn(void *context)
{
    struct load *load = context;
    while (sem_wait(&load->turn) != 0)
        continue; /* a signal came */
    return !load->abandoned;
}

static void *send_load(void *context)
{
    struct load *load = context;
    load->answer = client_send(&load->call, &load->request, &load->err);
    return NULL;
}

/* Sends all of the next load but its last byte. So the daemon parses it while it learns the one
 * before, and still learns in order, which the model depends on. */
static bool begin_load(struct teaching *teaching, struct load *load, size_t place,
                       struct error *err)
{
    if (!fill(teaching, load, place, err))
        return false;
    if (load->count == 0)
        return true;
    load->request = request_to("POST", "/v1/batches");
    buf_printf(&load->request.target, "/%lld/messages", (long long)teaching->batch);
    load->request.body = buf_span(&load->body);
    load->request.await_turn = await_turn;
    load->request.context = load;
    load->under_way = pthread_create(&load->thread, NULL, send_load, load) == 0;
    if (!load->under_way)
        request_free(&load->request);
    return load->under_way || error_set(err, ERROR_UNAVAILABLE, "cannot start a thread");
}

static bool teach_load(struct teaching *teaching, struct load *load, struct load *next,
                       struct error *err)
{
    sem_post(&load->turn);
    bool begun = begin_load(teaching, next, load->end, err);
    pthread_join(load->thread, NULL);
    load->under_way = false;
    if (load->answer == NULL) {
        *err = load->err;
        return false;
    }
    bool taken = take_answers(teaching, load, field(load->answer, "items"), err);
    json_decref(load->answer);
    if (taken)
        teaching->done = load->end;
    return taken && begun;
}

static bool open_load(struct teaching *teaching, struct load *load, struct error *err)
{
    load->call = *teaching->call;
    load->call.client = client_twin(teaching->call, err);
    sem_init(&load->turn, 0, 0);
    return load->call.client != NULL;
}

static void close_load(struct load *load)
{
    if (load->under_way) {
        load->abandoned = true;
        sem_post(&load->turn);
        pthread_join(load->thread, NULL);
        json_decref(load->answer);
    }
    client_free(load->call.client);
    buf_free(&load->body);
    buf_free(&load->message);
}

bool teach_plan(struct teaching *teaching, struct error *err)
{
    /* A second signal ends the program at once, which is safe too. */
    struct sigaction action = { .sa_handler = note_interruption,
                                .sa_flags = SA_RESTART | SA_RESETHAND };
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);

    struct progress progress = progress_start("Learned", plan_count(teaching->plan, LABEL_NONE));
    struct load loads[2] = { 0 };
    bool ok = open_load(teaching, &loads[0], err) && open_load(teaching, &loads[1], err) &&
              begin_load(teaching, &loads[0], 0, err);
    for (size_t turn = 0; ok && loads[turn].under_way; turn = 1 - turn) {
        ok = interrupted ? error_set(err, ERROR_CONFLICT, "interrupted")
                         : teach_load(teaching, &loads[turn], &loads[1 - turn], err);
        progress_update(&progress, teaching->done);
    }
    progress_end(&progress);
    for (size_t i = 0; i < COUNT_OF(loads); i++)
        close_load(&loads[i]);
    return ok;
}
