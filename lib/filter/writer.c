#include "filter/writer.h"

#include <stdlib.h>

#include "base/log.h"
#include "base/when.h"
#include "filter/internal.h"
#include "filter/knowledge/replay.h"
#include "store/snapshot.h"

void writer_enter(struct writer *writer)
{
    pthread_mutex_lock(&writer->lock);
    writer->waiting++;
    while (writer->busy)
        pthread_cond_wait(&writer->changed, &writer->lock);
    writer->waiting--;
    writer->busy = true;
    pthread_mutex_unlock(&writer->lock);
}

void writer_leave(struct writer *writer)
{
    pthread_mutex_lock(&writer->lock);
    writer->busy = false;
    pthread_cond_broadcast(&writer->changed);
    pthread_mutex_unlock(&writer->lock);
}

void writer_join_group(struct filter *filter, struct ticket *ticket, writer_group_fn *serve)
{
    struct writer *writer = &filter->writer;
    *ticket = (struct ticket){ 0 };
    pthread_mutex_lock(&writer->lock);
    *(writer->first == NULL ? &writer->first : &writer->last->next) = ticket;
    writer->last = ticket;
    writer->queued++;
    while (!ticket->done && (writer->busy || writer->waiting > 0))
        pthread_cond_wait(&writer->changed, &writer->lock);

    if (!ticket->done) {
        struct ticket *group = writer->first;
        writer->first = writer->last = NULL;
        writer->busy = true;
        pthread_mutex_unlock(&writer->lock);
        serve(filter, group);
        pthread_mutex_lock(&writer->lock);
        for (; group != NULL; group = group->next) {
            group->done = true;
            writer->queued--;
        }
        writer->busy = false;
        pthread_cond_broadcast(&writer->changed);
    }
    pthread_mutex_unlock(&writer->lock);
}

/* Rows were dropped or renamed under the directory, so it is read anew. */
static bool reload_directory(struct filter *filter, int64_t position, struct error *err)
{
    struct directory *old = filter->directory;
    struct directory *fresh = directory_load(filter->writer.store, position, err);
    if (fresh == NULL)
        return false;
    pthread_rwlock_wrlock(&filter->rules);
    filter->directory = fresh;
    pthread_rwlock_unlock(&filter->rules);
    directory_free(old);
    return true;
}

static bool apply_decision(struct filter *filter, const struct entry *entry, struct error *err)
{
    if (entry->kind == ENTRY_EDIT)
        return reload_directory(filter, entry->seq, err);
    if (entry->kind == ENTRY_REBUILD)
        rebuilder_want(&filter->rebuilder, entry->seq);
    pthread_rwlock_wrlock(&filter->rules);
    bool ok = directory_apply(filter->directory, entry, err);
    pthread_rwlock_unlock(&filter->rules);
    return ok;
}

void writer_thin_model(struct filter *filter)
{
    struct model *model = filter->knowledge->model;
    if (!model_is_crowded(model))
        return;
    struct model *copy = model_copy(model);
    if (copy != NULL)
        model_thin(copy);
    pthread_rwlock_wrlock(&filter->model);
    if (copy != NULL)
        filter->knowledge->model = copy;
    else
        model_thin(model);
    pthread_rwlock_unlock(&filter->model);
    if (copy != NULL)
        model_free(model);
}

struct catching_up {
    struct filter *filter;
    struct error *err;
    bool ok;
};

static bool apply_entry(void *context, const struct entry *entry)
{
    struct catching_up *run = context;
    struct filter *filter = run->filter;
    run->ok = entry->kind == ENTRY_FEEDBACK || apply_decision(filter, entry, run->err);
    if (!run->ok)
        return false;
    filter->writer.position = entry->seq;

    if (entry->seq > filter->knowledge->tally.position) {
        pthread_rwlock_wrlock(&filter->model);
        replay_entry(filter->knowledge, &filter->writer.tutor, entry);
        pthread_rwlock_unlock(&filter->model);
        writer_thin_model(filter);
    }
    return true;
}

bool writer_catch_up(struct filter *filter, struct error *err)
{
    const struct ledger_query query = { .after = filter->writer.position };
    struct catching_up run = { filter, err, true };
    return ledger_read(filter->writer.store, &query, apply_entry, &run, err) && run.ok;
}

bool writer_begin(struct filter *filter, struct error *err)
{
    filter->writer.appended = false;
    if (!ledger_begin(filter->writer.store, err))
        return trouble_note(&filter->trouble, ACTIVITY_LEDGER, false, err);
    if (writer_catch_up(filter, err))
        return true;
    ledger_rollback(filter->writer.store);
    return trouble_note(&filter->trouble, ACTIVITY_LEDGER, false, err);
}

bool writer_append(struct filter *filter, struct entry *entry, struct error *err)
{
    filter->writer.appended = true;
    return ledger_append(filter->writer.store, entry, err);
}

bool writer_append_json(struct filter *filter, struct entry *entry, json_t *data, struct error *err)
{
    char *text = data == NULL ? NULL : json_dumps(data, JSON_COMPACT);
    json_decref(data);
    entry->time = filter_now(filter);
    entry->data = span_of(text);
    bool ok = text != NULL ? writer_append(filter, entry, err) : error_no_memory(err);
    entry->data = (struct span){ 0 };
    free(text);
    return ok;
}

bool writer_end(struct filter *filter, bool ok, struct error *err)
{
    if (ok)
        ok = ledger_commit(filter->writer.store, err);
    else
        ledger_rollback(filter->writer.store);
    /* Neither a refused request nor an empty commit says anything of the disk. */
    if (ok ? filter->writer.appended : err->kind == ERROR_UNAVAILABLE || err->kind == ERROR_DAMAGED)
        trouble_note(&filter->trouble, ACTIVITY_LEDGER, ok, err);
    return ok;
}

bool writer_change(struct filter *filter, writer_change_fn *append, void *context,
                   struct error *err)
{
    writer_enter(&filter->writer);
    bool ok = writer_begin(filter, err) && writer_end(filter, append(filter, context, err), err) &&
              writer_catch_up(filter, err);
    writer_leave(&filter->writer);
    return ok;
}

static bool save_knowledge(void *context, FILE *stream)
{
    return knowledge_save(context, stream);
}

static bool save_snapshot(struct filter *filter, struct error *err)
{
    double start = when_monotonic();
    bool ok = snapshot_save(filter->writer.store, save_knowledge, filter->knowledge, err);
    if (ok && filter->knowledge->opinions.count > 0)
        log_event(LOG_LEVEL_INFO, "snapshot", "entry=%lld seconds=%.2f",
                  (long long)filter->knowledge->tally.position, when_monotonic() - start);
    return ok;
}

bool writer_snapshot(struct filter *filter, struct error *err)
{
    /* Knowledge that is inexact or outdated would only be rebuilt at the next start. */
    if (filter->writer.tutor.failed || rebuilder_pending(&filter->rebuilder))
        return true;
    struct writer *writer = &filter->writer;
    int64_t position = filter->knowledge->tally.position;
    /* An erasure is complete only once the snapshot that knew the user is gone. */
    bool ok = (writer->snapshot_at == position || save_snapshot(filter, err)) &&
              store_scrub(writer->store, err);
    if (ok)
        writer->snapshot_at = position;
    return trouble_note(&filter->trouble, ACTIVITY_SNAPSHOT, ok, err);
}
