/* Feedback: each caller prepares its own messages, then one of them commits and applies all that
 * are waiting, so that many reports share one sync. */
#include <pthread.h>

#include "base/log.h"
#include "base/text.h"
#include "filter/internal.h"
#include "filter/origins.h"
#include "filter/query.h"
#include "filter/quota.h"
#include "filter/sweep.h"
#include "filter/users.h"
#include "mail/route.h"
#include "policy/judge.h"

#define WORTH_A_THREAD 32 /* messages */

struct item {
    char user[USER_SIZE];
    struct entry entry;
    struct found_scan scan;
    struct sample *amended;      /* a copy with SAMPLE_USUAL_ORIGIN */
    const struct sample *sample; /* NULL only for a forget by id where no text is kept */
    struct features features;
    struct tokenized message;
    struct buf packed;
    bool if_junked;
    struct feedback_result *result;
};

struct feedback_call {
    struct ticket ticket; /* first, so that a ticket leads to its call */
    struct item *items;
    size_t count;
    bool ok;
    struct error *err;
};

/* A mailbox copy lacks the envelope, so a report learns from the scan if there was one. */
static bool find_message(struct filter *filter, const struct feedback_request *request,
                         struct item *item, struct error *err)
{
    const struct scan_lookup lookup = { request->id, request->sample, .user = item->user };
    const struct found_scan *scan = &item->scan;
    if (request->sample != NULL && (request->sample->flags & SAMPLE_EMPTY))
        return error_set(err, ERROR_INVALID, "the message is empty");
    if ((request->sample == NULL || source_is_users_own(request->source)) &&
        !filter_find_scan(filter, &lookup, &item->scan, err))
        return false;
    if (request->sample == NULL && scan->record == NULL)
        return error_set(err, ERROR_MISSING,
                         "no scan with this id%s is in the history; send the message itself",
                         item->user[0] != '\0' ? " for this mailbox" : "");
    item->sample = scan->sample != NULL ? scan->sample : request->sample;
    item->entry.fingerprint =
        item->sample != NULL ? sample_key(item->sample) : scan_message_key(scan->record);
    if (item->sample != NULL || request->label == LABEL_NONE)
        return true;
    if (scan->record->sample.len > 0)
        return error_set(err, ERROR_DAMAGED,
                         "the text of this scan cannot be read; send the message itself");
    return error_set(
        err, ERROR_CONFLICT,
        "the text of this scan was not kept (history.text is off); send the message itself");
}

/* A spam report may be of a forgery. Replay cannot ask the history, so the sample keeps where the
 * sender's mail had come from. False without memory. */
static bool add_usual_origin(struct filter *filter, struct item *item)
{
    struct sample amended = *item->sample;
    char usual[DOMAIN_SIZE] = "", own[DOMAIN_SIZE];
    route_origin(&amended, own);
    if (own[0] != '\0' && amended.field[SAMPLE_FROM].len > 0)
        origins_find_first(filter, item->user, amended.field[SAMPLE_FROM].data,
                           &item->entry.fingerprint, usual);
    if (usual[0] == '\0' || strcmp(usual, own) == 0)
        return true;
    amended.field[SAMPLE_USUAL_ORIGIN] = span_of(usual);
    return (item->sample = item->amended = sample_copy(&amended)) != NULL;
}

/* The model may have been replaced since the last call, so its score is made anew. It stays in the
 * item, for learning to use. */
static struct judgement judge_item(struct filter *filter, struct item *item)
{
    if (item->sample == NULL)
        return (struct judgement){ .verdict = item->entry.was };
    struct filter_view view = filter_view_open(filter->core.state);
    item->message.score.made = false;
    struct scoring scoring = scoring_start(&view, &item->message, true);
    struct judgement judgement = judge(&scoring, item->user, NULL);
    filter_view_close(filter->core.state, &view);
    return judgement;
}

/* History has a scan's sample packed already. */
static bool pack_item(struct worker_context *worker, struct item *item, struct error *err)
{
    bool from_history = item->scan.record != NULL && item->sample == item->scan.sample;
    if (!from_history && !sample_pack(worker->codec, item->sample, &item->packed, err))
        return false;
    item->entry.data = from_history ? item->scan.record->sample : buf_span(&item->packed);
    return true;
}

static bool prepare(struct filter *filter, struct worker_context *worker,
                    const struct feedback_request *request, struct item *item, struct error *err)
{
    item->entry = (struct entry){ .kind = ENTRY_FEEDBACK,
                                  .user = item->user,
                                  .batch = request->batch,
                                  .label = request->label,
                                  .source = request->source,
                                  .was = VERDICT_UNSURE };
    item->if_junked = request->if_junked;
    if (!filter_resolve(filter, request->user, item->user, err) ||
        !find_message(filter, request, item, err))
        return false;
    if (source_is_users_own(request->source) && request->label == LABEL_SPAM &&
        !add_usual_origin(filter, item))
        return error_no_memory(err);
    if (item->sample != NULL && !(tokenize(worker->tokenizer, item->sample, &worker->features) &&
                                  features_copy(&item->features, &worker->features)))
        return error_no_memory(err);

    const struct scan_record *scan = item->scan.record;
    item->message = (struct tokenized){ item->sample, .score.features = &item->features };
    if (item->sample != NULL)
        tokenized_outline(&item->message); /* here, where no other report waits for it */
    if (scan != NULL)
        item->entry.was = item->user[0] == '\0'
                              ? scan->judgement.verdict
                              : scan_recipient(scan, item->user)->judgement.verdict;
    else if (source_is_users_own(request->source))
        item->entry.was = judge_item(filter, item).verdict;
    /* What a sweep has junked was junked, whatever its verdict. */
    if (item->if_junked && scan != NULL && filter_swept_as(filter, scan, item->user) == LABEL_SPAM)
        item->if_junked = false;
    return request->label == LABEL_NONE || pack_item(worker, item, err);
}

bool filter_batch_exists(struct filter *filter, int64_t batch, struct error *err)
{
    const struct ledger_query query = { .batch = batch, .kinds = 1 << ENTRY_BATCH };
    int64_t found = 0;
    return (batch < 0 || filter_ledger_first(filter, query, &found, NULL, err)) &&
           (found != 0 ||
            error_set(err, ERROR_MISSING, "there is no batch %lld", (long long)batch));
}

/* Some of a call's messages, for one thread to prepare. */
struct share {
    struct filter *filter;
    const struct feedback_request *requests;
    struct item *items;
    size_t count;
    bool ok;
    struct error err;
};

static void *prepare_share(void *context)
{
    struct share *share = context;
    struct filter *filter = share->filter;
    const struct feedback_request *requests = share->requests;
    struct worker_context *worker = worker_take(filter->core.workers, &share->err);
    bool ok = worker != NULL;
    for (size_t i = 0; ok && i < share->count; i++) {
        bool batch_known =
            requests[i].batch == 0 || (i > 0 && requests[i].batch == requests[i - 1].batch);
        ok = (batch_known || filter_batch_exists(filter, requests[i].batch, &share->err)) &&
             prepare(filter, worker, &requests[i], &share->items[i], &share->err);
    }
    worker_put(worker);
    share->ok = ok;
    return NULL;
}

/* Tokenizing and packing are a third of an import's work, and need no order, so a second thread
 * takes half of a large call. */
static bool prepare_all(struct filter *filter, const struct feedback_request *requests,
                        const struct feedback_call *call)
{
    size_t count = call->count, half = count / 2;
    struct share first = { filter, requests, call->items, .count = count };
    struct share second = { filter, requests + half, call->items + half, count - half, .ok = true };
    pthread_t helper;
    bool helped =
        count >= WORTH_A_THREAD && pthread_create(&helper, NULL, prepare_share, &second) == 0;
    if (helped)
        first.count = half;
    prepare_share(&first);
    if (helped)
        pthread_join(helper, NULL);
    if (first.ok && second.ok)
        return true;
    *call->err = first.ok ? second.err : first.err;
    return false;
}

/* `pending` is a map of struct user_label: those that this transaction has changed so far. */
static bool append_item(struct writer *writer, struct map *pending, struct item *item,
                        struct error *err)
{
    struct entry *entry = &item->entry;
    struct label_key key = label_key_of(item->user, &entry->fingerprint);
    struct user_label *label = map_get(pending, &key);
    struct current_label before =
        label != NULL ? label->current
                      : learned_label(writer_learned(writer), item->user, &entry->fingerprint);
    bool labelled = before.label != LABEL_NONE && !source_is_weak(before.source);
    if (item->if_junked && !(labelled ? before.label == LABEL_SPAM : entry->was == VERDICT_SPAM)) {
        item->result->outcome = OUTCOME_UNKNOWN;
        return true;
    }
    struct current_label after = label_after(before, entry);
    item->result->outcome = outcome_of(before, entry);
    /* A duplicate is written if the label that it repeats could go without it: by an undo of
     * another source, or by a rebuild that is under way. */
    if (!outcome_changes(item->result->outcome) && after.sources == before.sources &&
        writer_is_exact(writer))
        return true;
    if ((label = map_put(pending, &key)) == NULL)
        return error_no_memory(err);
    label->current = after;
    return writer_append(writer, entry, err);
}

/* Where a limit is passed, only this call is refused. False if the transaction has failed. */
static bool admit_call(struct filter *filter, struct feedback_call *call, struct error *err)
{
    call->ok = true;
    for (size_t i = 0; call->ok && i < call->count; i++) {
        const struct entry *entry = &call->items[i].entry;
        call->ok = !source_is_users_own(entry->source) || entry->label == LABEL_NONE ||
                   quota_allows(filter, entry->user, ADD_REPORT, call->err);
    }
    return call->ok || call->err->kind == ERROR_TOO_LARGE ||
           error_set(err, call->err->kind, "%s", call->err->text);
}

static bool append_group(struct filter *filter, struct ticket *first, struct error *err)
{
    struct map pending = MAP_OF(struct user_label, key);
    bool ok = true;
    for (struct ticket *ticket = first; ok && ticket != NULL; ticket = ticket->next) {
        struct feedback_call *call = (struct feedback_call *)ticket;
        ok = admit_call(filter, call, err);
        for (size_t i = 0; ok && call->ok && i < call->count; i++)
            ok = append_item(filter->writer, &pending, &call->items[i], err);
    }
    map_free(&pending);
    return ok;
}

static bool is_contrarian(const struct writer *writer, const struct entry *entry)
{
    const struct learned_user *user = learned_user(writer_learned(writer), entry->user);
    return user != NULL && trust_is_contrarian(&user->trust, entry->time);
}

static void apply_item(struct filter *filter, struct item *item)
{
    const struct entry *entry = &item->entry;
    struct feedback_result *result = item->result;
    result->after = result->before = judge_item(filter, item);
    result->entry = entry->seq;
    result->new_sender = !learned_knows_sender(writer_learned(filter->writer), item->user,
                                               &item->features.sender.key);
    if (entry->seq == 0)
        return;

    bool was_contrarian = is_contrarian(filter->writer, entry);
    writer_apply(filter->writer, entry, &item->message, &(struct error){ 0 });
    if (!was_contrarian && is_contrarian(filter->writer, entry))
        log_event(LOG_LEVEL_WARNING, "contrarian", "user=%s warning=%s", entry->user,
                  "many of this user's reports go against everyone else's labels; see chaffctl "
                  "feedback list and chaffctl undo");
}

static void serve_group(void *context, struct ticket *first)
{
    struct filter *filter = context;
    struct writer *writer = filter->writer;
    struct error err;
    bool ok =
        writer_begin(writer, &err) && writer_end(writer, append_group(filter, first, &err), &err);
    for (struct ticket *ticket = first; ticket != NULL; ticket = ticket->next) {
        struct feedback_call *call = (struct feedback_call *)ticket;
        if (!ok)
            call->ok = error_set(call->err, err.kind, "the feedback was not stored: %s", err.text);
        for (size_t i = 0; call->ok && i < call->count; i++)
            apply_item(filter, &call->items[i]);
    }
}

static void log_item(const struct item *item)
{
    char id[DIGEST_TEXT_SIZE];
    const struct feedback_result *result = item->result;
    log_event(
        LOG_LEVEL_INFO, "feedback",
        "label=%s outcome=%s user=%s source=%s entry=%lld batch=%lld id=%s before=%.3f after=%.3f",
        label_names[item->entry.label], outcome_names[result->outcome], item->user,
        source_names[item->entry.source], (long long)result->entry, (long long)item->entry.batch,
        item->scan.record != NULL ? digest_format(&item->scan.record->id, id) : "",
        result->before.score, result->after.score);
}

static void log_import(int64_t batch, const struct feedback_result *results, size_t count)
{
    size_t outcomes[OUTCOME_COUNT] = { 0 };
    for (size_t i = 0; i < count; i++)
        outcomes[results[i].outcome]++;
    log_event(LOG_LEVEL_INFO, "import", "batch=%lld learned=%zu relabelled=%zu duplicate=%zu",
              (long long)batch, outcomes[OUTCOME_LEARNED], outcomes[OUTCOME_RELABELLED],
              outcomes[OUTCOME_DUPLICATE]);
}

bool filter_feedback_many(struct filter *filter, const struct feedback_request *requests,
                          size_t count, struct feedback_result *results, struct error *err)
{
    if (count > FILTER_MAX_GROUP)
        return error_set(err, ERROR_TOO_LARGE, "more than %d messages at once", FILTER_MAX_GROUP);
    struct feedback_call call = { .items = calloc(count + 1, sizeof(struct item)),
                                  .count = count,
                                  .err = err };
    if (call.items == NULL)
        return error_no_memory(err);
    for (size_t i = 0; i < count; i++)
        call.items[i].result = &results[i];

    if (prepare_all(filter, requests, &call))
        turn_join_group(writer_turn(filter->writer), &call.ticket, serve_group, filter);
    for (size_t i = 0; call.ok && i < count; i++) /* after the turn, which others wait for */
        if (results[i].entry != 0)
            results[i].after = judge_item(filter, &call.items[i]);
    bool is_import = count > 0 && requests[0].source == SOURCE_IMPORT && requests[0].batch != 0;
    if (call.ok && is_import)
        log_import(requests[0].batch, results, count);
    for (size_t i = 0; i < count; i++) {
        struct item *item = &call.items[i];
        if (call.ok)
            filter->outcomes[results[i].outcome]++;
        if (call.ok && !is_import)
            log_item(item);
        found_scan_free(&item->scan);
        sample_free(item->amended);
        features_free(&item->features);
        buf_free(&item->packed);
    }
    free(call.items);
    return call.ok;
}

bool filter_feedback(struct filter *filter, const struct feedback_request *request,
                     struct feedback_result *result, struct error *err)
{
    return filter_feedback_many(filter, request, 1, result, err);
}

struct new_batch {
    struct entry entry;
    const char *note;
};

static bool append_batch(struct writer *writer, void *context, struct error *err)
{
    struct new_batch *batch = context;
    char note[BATCH_NOTE_SIZE];
    text_copy_printable(note, sizeof note, span_of(batch->note));
    return writer_append_json(writer, &batch->entry, json_pack("{ss}", "note", note), err);
}

bool filter_open_batch(struct filter *filter, enum source source, const char *note, int64_t *batch,
                       struct error *err)
{
    struct new_batch opened = { { .kind = ENTRY_BATCH, .user = "", .source = source }, note };
    bool ok = writer_change(filter->writer, append_batch, &opened, err);
    *batch = opened.entry.seq;
    return ok;
}
