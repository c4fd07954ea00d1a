#include "tools/chaffctl/teaching.h"

#include <pthread.h>
#include <signal.h>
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
};

static volatile sig_atomic_t interrupted;

static void note_interruption(int signal)
{
    (void)signal;
    interrupted = 1;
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

struct sending {
    struct call *call;
    struct request request;
    json_t *answer;
    struct error err;
};

static void *send_request(void *context)
{
    struct sending *sending = context;
    sending->answer = client_send(sending->call, &sending->request, &sending->err);
    return NULL;
}

/* Reads the next load from disk while the daemon learns this one. Only one request is ever under
 * way, since the model depends on the order. */
static bool teach_load(struct teaching *teaching, const struct load *load, struct load *next,
                       struct error *err)
{
    struct sending sending = { teaching->call, .request = request_to("POST", "/v1/batches") };
    buf_printf(&sending.request.target, "/%lld/messages", (long long)teaching->batch);
    sending.request.body = buf_span(&load->body);
    pthread_t thread;
    if (pthread_create(&thread, NULL, send_request, &sending) != 0) {
        request_free(&sending.request);
        return error_set(err, ERROR_UNAVAILABLE, "cannot start a thread");
    }
    bool filled = fill(teaching, next, load->end, err);
    pthread_join(thread, NULL);
    if (sending.answer == NULL) {
        *err = sending.err;
        return false;
    }
    bool taken = take_answers(teaching, load, field(sending.answer, "items"), err);
    json_decref(sending.answer);
    if (taken)
        teaching->done = load->end;
    return taken && filled;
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
    bool ok = fill(teaching, &loads[0], 0, err);
    for (size_t turn = 0; ok && loads[turn].count > 0; turn = 1 - turn) {
        ok = interrupted ? error_set(err, ERROR_CONFLICT, "interrupted")
                         : teach_load(teaching, &loads[turn], &loads[1 - turn], err);
        progress_update(&progress, teaching->done);
    }
    progress_end(&progress);
    for (size_t i = 0; i < COUNT_OF(loads); i++) {
        buf_free(&loads[i].body);
        buf_free(&loads[i].message);
    }
    return ok;
}
