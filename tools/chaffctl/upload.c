#include "tools/chaffctl/import.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>

#include "base/text.h"
#include "tools/chaffctl/client.h"
#include "tools/chaffctl/fields.h"

/* One request, and so one commit. Small enough that other feedback does not wait long. */
#define CHUNK_MESSAGES 250
#define CHUNK_BYTES ((size_t)2 << 20)

struct chunk {
    struct buf body, message;
    size_t count;
    size_t end; /* the place in the plan after its last message */
    struct {
        size_t place;
        enum label label;
        bool is_new;
    } items[CHUNK_MESSAGES];

    /* Each is sent on a thread and a connection of its own. */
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

static bool add_message(struct import *import, struct chunk *chunk, size_t place, struct error *err)
{
    struct plan_item item;
    struct error problem;
    if (!plan_get(import->plan, place, &item, err))
        return false;
    if (!check_user(item.user, &problem) || !plan_read(import->plan, &chunk->message, &problem)) {
        inventory_skipped(&import->inventory, item.path, item.mail.number, problem.text);
        return true;
    }
    buf_printf(&chunk->body, "%s %zu %s\n", label_names[item.label], chunk->message.len, item.user);
    buf_add(&chunk->body, chunk->message.data, chunk->message.len);
    chunk->items[chunk->count].place = place;
    chunk->items[chunk->count].label = item.label;
    chunk->items[chunk->count++].is_new = review_is_new(&import->review, buf_span(&chunk->message));
    return !chunk->body.failed || error_no_memory(err);
}

static bool take_answers(struct import *import, const struct chunk *chunk, const json_t *answers,
                         struct error *err)
{
    if (json_array_size(answers) != chunk->count)
        return error_set(err, ERROR_UNAVAILABLE, "the answer does not match the messages sent");
    for (size_t i = 0; i < chunk->count; i++) {
        const json_t *answer = json_array_get(answers, i);
        int outcome =
            text_choice(span_of(field_text(answer, "outcome")), outcome_names, OUTCOME_COUNT);
        struct plan_item item;
        if (outcome >= 0)
            import->outcomes[outcome]++;
        else if (plan_get(import->plan, chunk->items[i].place, &item, err))
            inventory_skipped(&import->inventory, item.path, item.mail.number,
                              field_text(answer, "error"));
        else
            return false;
        if (outcome == OUTCOME_LEARNED && chunk->items[i].is_new)
            review_note(&import->review, chunk->items[i].place, chunk->items[i].label, answer);
    }
    return true;
}

static bool fill(struct import *import, struct chunk *chunk, size_t place, struct error *err)
{
    size_t total = plan_count(import->plan);
    buf_clear(&chunk->body);
    chunk->count = 0;
    while (place < total && chunk->count < CHUNK_MESSAGES && chunk->body.len < CHUNK_BYTES)
        if (!add_message(import, chunk, place++, err))
            return false;
    chunk->end = place;
    return true;
}

static bool await_turn(void *context)
{
    struct chunk *chunk = context;
    while (sem_wait(&chunk->turn) != 0)
        continue; /* a signal came */
    return !chunk->abandoned;
}

static void *send_chunk(void *context)
{
    struct chunk *chunk = context;
    chunk->answer = client_send(&chunk->call, &chunk->request, &chunk->err);
    return NULL;
}

/* Sends all of the next chunk but its last byte. So the daemon parses it while it learns the one
 * before, and still learns in order, which the model depends on. */
static bool begin_chunk(struct import *import, struct chunk *chunk, size_t place, struct error *err)
{
    if (!fill(import, chunk, place, err))
        return false;
    if (chunk->count == 0)
        return true;
    chunk->request = request_to("POST", "/v1/batches");
    buf_printf(&chunk->request.target, "/%lld/messages", (long long)import->batch);
    chunk->request.body = buf_span(&chunk->body);
    chunk->request.await_turn = await_turn;
    chunk->request.context = chunk;
    chunk->under_way = pthread_create(&chunk->thread, NULL, send_chunk, chunk) == 0;
    if (!chunk->under_way)
        request_free(&chunk->request);
    return chunk->under_way || error_set(err, ERROR_UNAVAILABLE, "cannot start a thread");
}

static bool finish_chunk(struct import *import, struct chunk *chunk, struct chunk *next,
                         struct error *err)
{
    sem_post(&chunk->turn);
    bool begun = begin_chunk(import, next, chunk->end, err);
    pthread_join(chunk->thread, NULL);
    chunk->under_way = false;
    if (chunk->answer == NULL) {
        *err = chunk->err;
        return false;
    }
    bool taken = take_answers(import, chunk, field(chunk->answer, "items"), err);
    json_decref(chunk->answer);
    if (taken)
        import->done = chunk->end;
    return taken && begun;
}

static bool open_chunk(struct import *import, struct chunk *chunk, struct error *err)
{
    chunk->call = *import->call;
    chunk->call.client = client_clone(import->call, err);
    sem_init(&chunk->turn, 0, 0);
    return chunk->call.client != NULL;
}

static void close_chunk(struct chunk *chunk)
{
    if (chunk->under_way) {
        chunk->abandoned = true;
        sem_post(&chunk->turn);
        pthread_join(chunk->thread, NULL);
        json_decref(chunk->answer);
    }
    client_free(chunk->call.client);
    buf_free(&chunk->body);
    buf_free(&chunk->message);
}

bool upload_plan(struct import *import, struct error *err)
{
    /* A second signal ends the program at once, which is safe too. */
    struct sigaction action = { .sa_handler = note_interruption,
                                .sa_flags = SA_RESTART | SA_RESETHAND };
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);

    struct progress progress = progress_start("Learned", plan_count(import->plan));
    struct chunk chunks[2] = { 0 };
    bool ok = open_chunk(import, &chunks[0], err) && open_chunk(import, &chunks[1], err) &&
              begin_chunk(import, &chunks[0], 0, err);
    for (size_t turn = 0; ok && chunks[turn].under_way; turn = 1 - turn) {
        ok = interrupted ? error_set(err, ERROR_CONFLICT, "interrupted")
                         : finish_chunk(import, &chunks[turn], &chunks[1 - turn], err);
        progress_update(&progress, import->done);
    }
    progress_end(&progress);
    for (size_t i = 0; i < COUNT_OF(chunks); i++)
        close_chunk(&chunks[i]);
    return ok;
}
