/* Feedback: each caller prepares its own messages, then one of them commits and applies all that
 * are waiting, so that many reports share one sync. */
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "filter/revision.h"

#define WORTH_A_THREAD 32 /* messages */

const char *const outcome_names[] = { "learned", "relabelled", "duplicate", "forgotten",
                                      "unknown" };

struct item {
    char user[USER_SIZE];
    struct entry entry;
    struct earlier_scan scan;
    const struct sample *sample; /* NULL only for a forget by id where no text is kept */
    struct features features;
    struct buf packed;
    struct feedback_result *result;
};

struct submission {
    struct ticket ticket; /* first, so that a ticket leads to its submission */
    struct item *items;
    size_t count;
    bool ok;
    struct error *err;
};

static bool find_by_id(struct filter *filter, struct workspace *workspace, const char *text,
                       struct item *item, struct error *err)
{
    struct digest id;
    const struct history_query query = { .id = &id,
                                         .user = item->user[0] == '\0' ? NULL : item->user };
    if (text != NULL && digest_parse(text, &id) &&
        !recent_find(filter, workspace, &query, &item->scan, err))
        return false;
    if (!item->scan.found)
        return error_set(err, ERROR_MISSING,
                         "no scan with this id%s is in the history; send the message itself",
                         query.user != NULL ? " for this mailbox" : "");
    if (item->scan.sample == NULL && item->entry.label != LABEL_NONE)
        return error_set(
            err, ERROR_CONFLICT,
            "the text of this scan was not kept (history.text is off); send the message itself");
    item->sample = item->scan.sample;
    item->entry.fingerprint = item->scan.fingerprint;
    return true;
}

/* A mailbox copy lacks the envelope, so a report learns from the scan if there was one. */
static bool find_by_content(struct filter *filter, struct workspace *workspace,
                            const struct sample *sample, struct item *item, struct error *err)
{
    const struct history_query query = { .fingerprint = &sample->fingerprint,
                                         .user = item->user[0] == '\0' ? NULL : item->user };
    if (sample->flags & SAMPLE_EMPTY)
        return error_set(err, ERROR_INVALID, "the message is empty");
    if (item->entry.source == SOURCE_REPORT &&
        !recent_find(filter, workspace, &query, &item->scan, err))
        return false;
    item->sample = item->scan.sample != NULL ? item->scan.sample : sample;
    item->entry.fingerprint = sample->fingerprint;
    return true;
}

static struct judgement judge_item(struct filter *filter, const struct item *item,
                                   struct reading *reading)
{
    if (item->sample == NULL)
        return (struct judgement){ .verdict = item->scan.verdict };
    struct court court = court_open(filter);
    struct hearing hearing = hearing_reopen(&court, item->sample, reading);
    struct judgement judgement = judge(&hearing, item->user, NULL);
    court_close(filter);
    return judgement;
}

static bool within_daily_limit(struct filter *filter, const struct entry *entry, struct error *err)
{
    if (entry->source != SOURCE_REPORT || entry->label == LABEL_NONE)
        return true;
    const struct person *person = knowledge_person(court_open(filter).knowledge, entry->user);
    int64_t limit = filter->config.users.daily_reports;
    bool within = person == NULL || record_today(&person->record, filter_now(filter)) < limit;
    court_close(filter);
    return within ||
           error_set(err, ERROR_TOO_LARGE, "%s has made %lld reports today (users.daily_reports)",
                     entry->user, (long long)limit);
}

static bool prepare(struct filter *filter, struct workspace *workspace,
                    const struct feedback_request *request, struct item *item, struct error *err)
{
    item->entry = (struct entry){ .kind = ENTRY_FEEDBACK,
                                  .user = item->user,
                                  .batch = request->batch,
                                  .label = request->label,
                                  .source = request->source,
                                  .was = VERDICT_UNSURE };
    if (!filter_resolve(filter, request->user, item->user, err) ||
        !within_daily_limit(filter, &item->entry, err) ||
        !(request->sample != NULL ? find_by_content(filter, workspace, request->sample, item, err)
                                  : find_by_id(filter, workspace, request->id, item, err)))
        return false;
    if (item->sample != NULL &&
        !(tokenize(workspace->tokenizer, item->sample, &workspace->features) &&
          features_copy(&item->features, &workspace->features)))
        return error_no_memory(err);
    if (item->scan.found)
        item->entry.was = item->scan.verdict;
    else if (request->source == SOURCE_REPORT)
        item->entry.was =
            judge_item(filter, item, &(struct reading){ .features = &item->features }).verdict;
    if (request->label != LABEL_NONE &&
        !sample_pack(workspace->codec, item->sample, &item->packed, err))
        return false;
    item->entry.data = buf_span(&item->packed);
    return true;
}

static bool batch_exists(struct filter *filter, struct workspace *workspace, int64_t batch,
                         struct error *err)
{
    const struct ledger_query query = { .batch = batch, .kinds = 1 << ENTRY_BATCH };
    bool found = false;
    if (batch > 0 && !(workspace_connect(filter, workspace, err) &&
                       ledger_has(workspace->store, query, &found, err)))
        return false;
    return found || error_set(err, ERROR_MISSING, "there is no batch %lld", (long long)batch);
}

/* Some of a submission's messages, for one thread to prepare. */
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
    struct workspace *workspace = workspace_take(filter, &share->err);
    bool ok = workspace != NULL;
    for (size_t i = 0; ok && i < share->count; i++) {
        bool batch_known =
            requests[i].batch == 0 || (i > 0 && requests[i].batch == requests[i - 1].batch);
        ok = (batch_known || batch_exists(filter, workspace, requests[i].batch, &share->err)) &&
             prepare(filter, workspace, &requests[i], &share->items[i], &share->err);
    }
    filter_return(filter, workspace);
    share->ok = ok;
    return NULL;
}

/* Tokenizing and packing are a third of an import's work, and need no order, so a second thread
 * takes half of a large submission. */
static bool prepare_all(struct filter *filter, const struct feedback_request *requests,
                        const struct submission *submission)
{
    size_t count = submission->count, half = count / 2;
    struct share first = { filter, requests, submission->items, .count = count };
    struct share second = { filter, requests + half, submission->items + half, count - half,
                            .ok = true };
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
    *submission->err = first.ok ? second.err : first.err;
    return false;
}

/* The labels as they will stand after the entries so far in this transaction. */
struct draft {
    struct map opinions;
    /* During a rebuild the serving labels may be about to go, so a seeming repeat is written too.
     */
    bool write_all;
    int64_t now;
};

static bool append_item(struct filter *filter, struct draft *draft, struct item *item,
                        struct error *err)
{
    struct entry *entry = &item->entry;
    struct opinion_key key = opinion_key_of(item->user, &entry->fingerprint);
    struct opinion *opinion = map_get(&draft->opinions, &key);
    struct current_label standing =
        opinion != NULL ? opinion->standing
                        : knowledge_standing(filter->knowledge, item->user, &entry->fingerprint);
    item->result->outcome = outcome_of(standing, entry);
    if (!outcome_changes(item->result->outcome) && !draft->write_all)
        return true;

    entry->time = draft->now;
    if ((opinion = map_put(&draft->opinions, &key)) == NULL)
        return error_no_memory(err);
    opinion->standing = (struct current_label){ entry->label, entry->source, 0 };
    return writer_append(filter, entry, err);
}

static bool append_group(struct filter *filter, struct ticket *first, struct error *err)
{
    struct draft draft = { MAP_OF(struct opinion, key),
                           filter->writer.tutor.failed || rebuilder_pending(&filter->rebuilder),
                           filter_now(filter) };
    bool ok = true;
    for (struct ticket *ticket = first; ok && ticket != NULL; ticket = ticket->next) {
        const struct submission *submission = (const struct submission *)ticket;
        for (size_t i = 0; ok && i < submission->count; i++)
            ok = append_item(filter, &draft, &submission->items[i], err);
    }
    map_free(&draft.opinions);
    return ok;
}

static bool is_contrarian(const struct filter *filter, const struct entry *entry)
{
    const struct person *person = knowledge_person(filter->knowledge, entry->user);
    return person != NULL && record_is_contrarian(&person->record, entry->time);
}

/* The same as replay_entry(), with the features that the caller has already made. */
static void apply_item(struct filter *filter, const struct item *item)
{
    const struct entry *entry = &item->entry;
    struct feedback_result *result = item->result;
    struct reading reading = { .features = &item->features };
    result->after = result->before = judge_item(filter, item, &reading);
    result->entry = entry->seq;
    if (entry->seq == 0)
        return;

    bool labelled = entry->label != LABEL_NONE, was_contrarian = is_contrarian(filter, entry);
    pthread_rwlock_wrlock(&filter->model);
    knowledge_learn(filter->knowledge, &filter->writer.tutor, entry, labelled ? item->sample : NULL,
                    labelled ? &reading : NULL);
    filter->knowledge->tally.position = filter->writer.position = entry->seq;
    pthread_rwlock_unlock(&filter->model);
    writer_thin_model(filter);
    result->after = judge_item(filter, item, &reading);
    if (!was_contrarian && is_contrarian(filter, entry))
        log_event(LOG_LEVEL_WARNING, "contrarian", "user=%s warning=%s", entry->user,
                  "many of this user's reports go against everyone else's labels; see chaffctl "
                  "feedback list and chaffctl undo");
}

static void serve_group(struct filter *filter, struct ticket *first)
{
    struct error err;
    bool ok =
        writer_begin(filter, &err) && writer_end(filter, append_group(filter, first, &err), &err);
    for (struct ticket *ticket = first; ticket != NULL; ticket = ticket->next) {
        struct submission *submission = (struct submission *)ticket;
        submission->ok =
            ok || error_set(submission->err, err.kind, "the feedback was not stored: %s", err.text);
        for (size_t i = 0; ok && i < submission->count; i++)
            apply_item(filter, &submission->items[i]);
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
        item->scan.found ? digest_format(&item->scan.id, id) : "", result->before.score,
        result->after.score);
}

bool filter_feedback_many(struct filter *filter, const struct feedback_request *requests,
                          size_t count, struct feedback_result *results, struct error *err)
{
    if (count > FILTER_MAX_GROUP)
        return error_set(err, ERROR_TOO_LARGE, "more than %d messages at once", FILTER_MAX_GROUP);
    struct submission submission = { .items = calloc(count + 1, sizeof(struct item)),
                                     .count = count,
                                     .err = err };
    if (submission.items == NULL)
        return error_no_memory(err);
    for (size_t i = 0; i < count; i++)
        submission.items[i].result = &results[i];

    if (prepare_all(filter, requests, &submission))
        writer_join_group(filter, &submission.ticket, serve_group);
    for (size_t i = 0; i < count; i++) {
        struct item *item = &submission.items[i];
        if (submission.ok) {
            filter->outcomes[results[i].outcome]++;
            log_item(item);
        }
        sample_free(item->scan.sample);
        features_free(&item->features);
        buf_free(&item->packed);
    }
    free(submission.items);
    return submission.ok;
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

static bool append_batch(struct filter *filter, void *context, struct error *err)
{
    struct new_batch *batch = context;
    char note[BATCH_NOTE_SIZE];
    text_copy_printable(note, sizeof note, span_of(batch->note));
    return writer_append_json(filter, &batch->entry, json_pack("{ss}", "note", note), err);
}

bool filter_open_batch(struct filter *filter, enum source source, const char *note, int64_t *batch,
                       struct error *err)
{
    struct new_batch opened = { { .kind = ENTRY_BATCH, .user = "", .source = source }, note };
    bool ok = writer_change(filter, append_batch, &opened, err);
    *batch = opened.entry.seq;
    return ok;
}
