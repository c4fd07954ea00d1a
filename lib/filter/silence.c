/* Learning from silence. People report only mistakes, so a confident verdict that a reporting
 * mailbox has left alone for the grace period was probably right. It becomes weak feedback. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/when.h"
#include "filter/expiry.h"
#include "filter/revision.h"

/* A mailbox counts as one that reports for this long after its last feedback. */
#define REPORTER_DAYS 90

/* Until the site has this much ham, whatever reached a reporting inbox and stayed is ham. */
#define COLD_START_HAM 100

/* A verdict is confident beyond the first score. Beyond the second, it has nothing to teach. */
#define CONFIDENT_SCORE 0.5
#define KNOWN_SCORE 2.5

/* One run adds at most this part of silence.max_entries. */
#define RUN_ONE_IN 10

struct candidate {
    struct digest fingerprint;
    char user[USER_SIZE];
    enum label label;
    struct sample *sample;
};

struct run {
    struct filter *filter;
    struct workspace *workspace;
    int64_t now, until;
    struct map candidates;
    size_t room;
    struct entry batch;
};

/* A recipient whose silence means something, or NULL. */
static const struct scan_recipient *find_witness(const struct run *run,
                                                 const struct knowledge *knowledge,
                                                 const struct scan_record *scan)
{
    if (map_get(&knowledge->topics, &scan->fingerprint) != NULL)
        return NULL;
    for (size_t i = 0; i < scan->recipient_count; i++) {
        const struct scan_recipient *recipient = &scan->recipients[i];
        const struct person *person = knowledge_person(knowledge, recipient->user);
        enum rule rule = recipient->judgement.rule;
        if (person != NULL && person->record.reports > 0 &&
            person->last_feedback > run->now - REPORTER_DAYS * WHEN_DAY &&
            knowledge_trust(knowledge, person, run->now) > 0 &&
            (rule == RULE_THRESHOLD || rule == RULE_UNTRAINED))
            return recipient;
    }
    return NULL;
}

/* From what the mailbox was told then, and the site's score now. */
static enum label infer_label(const struct knowledge *knowledge, const struct judgement *then,
                              double now)
{
    if (then->verdict != VERDICT_SPAM && knowledge->tally.site[LABEL_HAM] < COLD_START_HAM)
        return LABEL_HAM;
    if (fabs(now) > KNOWN_SCORE)
        return LABEL_NONE;
    if (then->verdict == VERDICT_SPAM && then->score > CONFIDENT_SCORE && now > 0)
        return LABEL_SPAM;
    if (then->verdict == VERDICT_HAM && then->score < -CONFIDENT_SCORE && now < 0)
        return LABEL_HAM;
    return LABEL_NONE;
}

static bool consider_scan(void *context, const struct scan_record *scan)
{
    struct run *run = context;
    struct workspace *workspace = run->workspace;
    struct error err;
    if (!scan->delivered || scan->sample.len == 0 ||
        map_get(&run->candidates, &scan->fingerprint) != NULL)
        return true;
    const struct scan_recipient *witness =
        find_witness(run, court_open(run->filter).knowledge, scan);
    court_close(run->filter);
    struct sample *sample =
        witness == NULL ? NULL : sample_unpack(workspace->codec, scan->sample, &err);
    if (sample == NULL)
        return true;

    enum label label = LABEL_NONE;
    if (!(sample->flags & SAMPLE_EMPTY) &&
        tokenize(workspace->tokenizer, sample, &workspace->features)) {
        const struct knowledge *knowledge = court_open(run->filter).knowledge;
        label = infer_label(knowledge, &witness->judgement,
                            model_score(knowledge->model, &workspace->features).score);
        court_close(run->filter);
    }
    struct candidate *candidate =
        label == LABEL_NONE ? NULL : map_put(&run->candidates, &scan->fingerprint);
    if (candidate == NULL) {
        sample_free(sample);
        return true;
    }
    snprintf(candidate->user, sizeof candidate->user, "%s", witness->user);
    candidate->label = label;
    candidate->sample = sample;
    return run->candidates.count < run->room && !run->filter->stopping;
}

/* The batch entry says how far its run got, so that no node or restart looks at a scan twice. */
static bool read_progress(void *context, const struct entry *entry)
{
    struct filter *filter = context;
    json_t *data = json_loadb(entry->data.data, entry->data.len, 0, NULL);
    int64_t until = json_integer_value(json_object_get(data, "until"));
    if (until > filter->silence_until)
        filter->silence_until = until;
    json_decref(data);
    return true;
}

static bool collect(struct run *run, struct error *err)
{
    struct filter *filter = run->filter;
    const struct ledger_query last_batch = {
        .kinds = 1 << ENTRY_BATCH, .sources = 1 << SOURCE_SILENCE, .newest_first = true, .limit = 1
    };
    filter_flush(filter);
    run->workspace = filter_borrow(filter, err);
    bool ok = run->workspace != NULL &&
              ledger_read(run->workspace->store, &last_batch, read_progress, filter, err);
    const struct history_query ripe = { .since = filter->silence_until,
                                        .until = run->until,
                                        .oldest_first = true };
    ok = ok && (ripe.until <= ripe.since ||
                history_read(run->workspace->store, &ripe, consider_scan, run, err));
    filter_return(filter, run->workspace);
    return ok;
}

static bool append_batch(struct filter *filter, void *context, struct error *err)
{
    struct run *run = context;
    run->batch = (struct entry){ .kind = ENTRY_BATCH, .user = "", .source = SOURCE_SILENCE };
    return writer_append_json(filter, &run->batch,
                              json_pack("{ss sI}", "note", "verdicts that nobody corrected",
                                        "until", (json_int_t)run->until),
                              err);
}

static bool teach(struct run *run, size_t *learned, struct error *err)
{
    enum {
        GROUP = 50
    };
    struct feedback_request requests[GROUP];
    struct feedback_result results[GROUP];
    if (!writer_change(run->filter, append_batch, run, err))
        return false;
    while (*learned < run->candidates.count) {
        size_t count = 0;
        for (; count < GROUP && *learned + count < run->candidates.count; count++) {
            const struct candidate *candidate = map_at(&run->candidates, *learned + count);
            requests[count] =
                (struct feedback_request){ candidate->user, candidate->label, candidate->sample,
                                           .source = SOURCE_SILENCE, .batch = run->batch.seq };
        }
        if (!filter_feedback_many(run->filter, requests, count, results, err))
            return false;
        *learned += count;
    }
    log_event(LOG_LEVEL_INFO, "silence", "learned=%zu batch=%lld", *learned,
              (long long)run->batch.seq);
    return true;
}

bool filter_learn_from_silence(struct filter *filter, size_t *learned, struct error *err)
{
    pthread_rwlock_rdlock(&filter->rules);
    const struct config_silence settings = filter->config.silence;
    pthread_rwlock_unlock(&filter->rules);
    *learned = 0;
    if (!settings.enabled || settings.max_entries == 0)
        return true;

    struct run run = { filter, .now = filter_now(filter),
                       .candidates = MAP_OF(struct candidate, fingerprint) };
    run.until = run.now - settings.grace + 1;
    run.room = (size_t)(settings.max_entries + RUN_ONE_IN - 1) / RUN_ONE_IN;
    bool ok = revision_begin(filter, err) && collect(&run, err) &&
              (run.candidates.count == 0 ||
               (expiry_make_room(filter, run.candidates.count, err) && teach(&run, learned, err)));
    if (ok && run.until > filter->silence_until)
        filter->silence_until = run.until;
    revision_end(filter);

    for (size_t i = 0; i < run.candidates.count; i++)
        sample_free(((struct candidate *)map_at(&run.candidates, i))->sample);
    map_free(&run.candidates);
    return ok;
}
