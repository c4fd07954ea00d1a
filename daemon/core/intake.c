#include "daemon/core/intake.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/when.h"
#include "mail/bounds.h"

#define READER_BYTES (256 << 10) /* what a mail reader counts for in the budget */
#define ALWAYS_TAKEN (32 << 10)  /* a message this small gets in even past the budget */

struct intake {
    TAILQ_ENTRY(intake) link;
    struct intake_list *list; /* the one that it is on, if any */
    struct server *server;
    const struct intake_calls *calls;
    void *context;
    struct buf pending;
    size_t charged;
    enum lane lane;
    struct envelope envelope;
    enum message_form form;
    bool keep;
    bool paused, finished, on_worker, completed, failed;
    atomic_bool abandoned;
    struct error failure;
    double deadline; /* for its documents */

    /* The worker's while on_worker is set. */
    struct job job;
    struct buf batch;
    struct mail_reader *reader;
    bool last_batch, job_ok;
    enum {
        STAGE_PARSE,
        STAGE_EXTRACT,
        STAGE_WORK
    } stage; /* of the next job */
    struct error job_error;
};

TAILQ_HEAD(intake_list, intake);

struct intakes {
    size_t bytes;
    struct intake_list waiting; /* for bytes from their clients, longest first */
    struct intake_list failed;  /* whose done() has yet to be called */
    struct event *report_failures;
};

static void move_to(struct intake *intake, struct intake_list *list)
{
    if (intake->list != NULL)
        TAILQ_REMOVE(intake->list, intake, link);
    intake->list = list;
    if (list != NULL)
        TAILQ_INSERT_TAIL(list, intake, link);
}

static void charge(struct intake *intake, size_t bytes)
{
    intake->server->intakes->bytes += bytes - intake->charged;
    intake->charged = bytes;
}

/* What a worker holds is released when it comes back. */
static void drop_message(struct intake *intake)
{
    move_to(intake, NULL);
    buf_free(&intake->pending);
    if (intake->on_worker)
        return;
    buf_free(&intake->batch);
    mail_reader_free(intake->reader);
    intake->reader = NULL;
    charge(intake, 0);
}

static void fail(struct intake *intake, enum error_kind kind, const char *why)
{
    if (!intake->failed)
        error_format(&intake->failure, kind, "%s", why);
    intake->failed = true;
    drop_message(intake);
}

static void destroy(struct intake *intake)
{
    drop_message(intake);
    free(intake);
}

static void complete(struct intake *intake)
{
    move_to(intake, NULL);
    bool outlives = intake->keep && !intake->abandoned;
    intake->completed = outlives;
    intake->calls->done(intake->context, intake->failed ? &intake->failure : NULL);
    if (!outlives)
        destroy(intake);
}

static bool parse_batch(struct intake *intake, struct error *err)
{
    if (intake->reader == NULL)
        intake->reader = filter_reader(intake->server->filter, intake->form);
    if (intake->reader == NULL)
        return error_no_memory(err);
    mail_reader_feed(intake->reader, buf_span(&intake->batch));
    if (intake->last_batch)
        intake->stage = mail_reader_end(intake->reader) ? STAGE_EXTRACT : STAGE_WORK;
    return true;
}

/* A message without documents is parsed and worked on in one job. */
static bool take_step(struct intake *intake, struct error *err)
{
    if (intake->abandoned)
        return error_set(err, ERROR_UNAVAILABLE, "the client stopped waiting");
    if (intake->stage == STAGE_EXTRACT) {
        mail_reader_extract(intake->reader, intake->deadline);
        intake->stage = STAGE_WORK;
        return true;
    }
    if (intake->stage == STAGE_PARSE && !parse_batch(intake, err))
        return false;
    if (intake->stage != STAGE_WORK)
        return true;
    mail_reader_extract(intake->reader, 0); /* gives up any that are left */
    struct sample *sample = mail_reader_finish(intake->reader, &intake->envelope);
    intake->reader = NULL;
    return sample != NULL ? intake->calls->work(intake->context, sample, err)
                          : error_no_memory(err);
}

static void run_job(void *context)
{
    struct intake *intake = context;
    intake->job_ok = take_step(intake, &intake->job_error);
}

static void submit(struct intake *intake)
{
    struct buf spare = intake->batch;
    intake->batch = intake->pending;
    intake->pending = spare;
    buf_clear(&intake->pending);
    intake->last_batch = intake->finished;
    move_to(intake, NULL);
    struct error err;
    intake->on_worker = workers_submit(
        intake->server->workers, intake->finished ? intake->lane : LANE_SCAN, &intake->job, &err);
    if (!intake->on_worker)
        fail(intake, err.kind, err.text);
}

/* Takes the next step, unless a worker has the intake. */
static void advance(struct intake *intake)
{
    struct intakes *all = intake->server->intakes;
    if (intake->on_worker)
        return;
    bool batch_is_full = intake->pending.len >= INTAKE_BATCH && !intake->keep;
    if (!intake->failed && (intake->finished || batch_is_full))
        submit(intake);
    else if (!intake->failed)
        move_to(intake, &all->waiting);
    if (intake->failed && intake->finished) {
        move_to(intake, &all->failed);
        event_active(all->report_failures, 0, 0);
    }
}

/* Hands a parsed message to the lane that waits for the helper, and from there back to its own.
 * If the first has no room, the message goes on without the text of its documents. */
static void pass_on(struct intake *intake)
{
    struct workers *workers = intake->server->workers;
    struct error err;
    if (!intake->keep) {
        buf_free(&intake->batch);
        buf_free(&intake->pending);
        charge(intake, intake->charged < READER_BYTES ? intake->charged : READER_BYTES);
    }
    if (intake->stage == STAGE_EXTRACT) {
        intake->on_worker = workers_submit(workers, LANE_ATTACHMENTS, &intake->job, &err);
        if (intake->on_worker)
            return;
        intake->stage = STAGE_WORK;
    }
    intake->on_worker = workers_submit(workers, intake->lane, &intake->job, &err);
    if (!intake->on_worker)
        fail(intake, err.kind, err.text);
}

static void job_done(void *context)
{
    struct intake *intake = context;
    intake->on_worker = false;
    if (!intake->job_ok)
        fail(intake, intake->job_error.kind, intake->job_error.text);
    else if (intake->failed)
        drop_message(intake);
    else if (!intake->last_batch)
        charge(intake, READER_BYTES + intake->batch.len + intake->pending.len);

    if (intake->last_batch) {
        if (intake->reader != NULL)
            pass_on(intake);
        if (!intake->on_worker)
            complete(intake);
    } else if (intake->abandoned && !intake->finished) {
        destroy(intake);
    } else {
        advance(intake);
        bool resume = intake->paused && !intake->finished;
        intake->paused = false;
        if (resume)
            intake->calls->resume(intake->context);
    }
}

struct intake *intake_new(struct server *server, enum message_form form,
                          const struct intake_calls *calls, void *context)
{
    struct intake *intake = calloc(1, sizeof *intake);
    if (intake == NULL)
        return NULL;
    intake->server = server;
    intake->form = form;
    intake->calls = calls;
    intake->context = context;
    intake->job = (struct job){ .run = run_job, .done = job_done, .context = intake };
    return intake;
}

void intake_keep(struct intake *intake)
{
    intake->keep = true;
}

void intake_set_owner(struct intake *intake, uint64_t owner)
{
    intake->job.owner = owner;
}

struct span intake_kept(const struct intake *intake)
{
    return buf_span(&intake->batch);
}

double intake_deadline(const struct intake *intake)
{
    return intake->deadline;
}

static bool make_room(struct intake *intake, size_t more)
{
    struct intakes *all = intake->server->intakes;
    move_to(intake, NULL);
    while (all->bytes + more > INTAKE_BUDGET && !TAILQ_EMPTY(&all->waiting))
        fail(TAILQ_FIRST(&all->waiting), ERROR_UNAVAILABLE,
             "overloaded: the message came too slowly while memory was short");
    return all->bytes + more <= INTAKE_BUDGET || intake->charged + more <= ALWAYS_TAKEN;
}

bool intake_add(struct intake *intake, struct span bytes)
{
    if (intake->failed)
        return true;
    if (intake->keep && intake->pending.len + bytes.len > INTAKE_MAX_KEPT) {
        struct error err;
        error_format(&err, ERROR_TOO_LARGE, "the message is larger than %d MiB",
                     INTAKE_MAX_KEPT >> 20);
        fail(intake, err.kind, err.text);
    } else if (!make_room(intake, bytes.len)) {
        fail(intake, ERROR_UNAVAILABLE, "overloaded: too much mail is waiting to be read");
    } else {
        buf_add(&intake->pending, bytes.data, bytes.len);
        charge(intake, intake->charged + bytes.len);
        if (intake->pending.failed)
            fail(intake, ERROR_UNAVAILABLE, "out of memory");
    }
    advance(intake);
    intake->paused |= intake->on_worker && intake->pending.len >= INTAKE_BATCH;
    return !intake->paused;
}

void intake_finish(struct intake *intake, enum lane lane, const struct envelope *envelope)
{
    if (envelope != NULL)
        intake->envelope = *envelope;
    intake->lane = lane;
    intake->deadline =
        when_monotonic() +
        fmin(LIMIT_EXTRACTION_MS / 1e3, (double)intake->server->config.server.scan_timeout / 2);
    intake->finished = true;
    advance(intake);
}

void intake_abandon(struct intake *intake)
{
    if (intake == NULL)
        return;
    intake->abandoned = true;
    if (intake->completed || (!intake->finished && !intake->on_worker))
        destroy(intake);
}

void intakes_flush(struct intakes *intakes)
{
    struct intake *next = intakes != NULL ? TAILQ_FIRST(&intakes->failed) : NULL;
    while (next != NULL) {
        struct intake *intake = next;
        next = TAILQ_NEXT(intake, link);
        complete(intake);
    }
}

static void on_failures(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    intakes_flush(context);
}

struct intakes *intakes_new(struct event_base *base)
{
    struct intakes *intakes = calloc(1, sizeof *intakes);
    if (intakes == NULL)
        return NULL;
    TAILQ_INIT(&intakes->waiting);
    TAILQ_INIT(&intakes->failed);
    intakes->report_failures = event_new(base, -1, 0, on_failures, intakes);
    if (intakes->report_failures != NULL)
        return intakes;
    free(intakes);
    return NULL;
}

size_t intakes_bytes(const struct intakes *intakes)
{
    return intakes->bytes;
}

void intakes_free(struct intakes *intakes)
{
    if (intakes != NULL)
        event_free(intakes->report_failures);
    free(intakes);
}
