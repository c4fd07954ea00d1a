/* The reports' likeness leads to candidates in the history's index, and only those are read and
 * judged again. Nothing is carried over from one search to the next, so an undo, an erasure or
 * another server's feedback needs no care here. */
#include "filter/findings.h"

#include "filter/internal.h"
#include "filter/query.h"
#include "filter/recent_reports.h"
#include "learn/likeness.h"
#include "policy/judge.h"

#define MAX_CANDIDATES 200000

/* Who has reported the mail that a key, or all the keys of a scan, lead to. */
struct reporters {
    size_t count; /* 0, 1, or SEVERAL_USERS, which the admin counts for too */
    struct digest first;
};

struct reported_key {
    uint32_t key;
    struct reporters by[LABEL_COUNT];
};

struct candidate {
    struct candidate_key {
        int64_t time, serial; /* not the id, which a follow-up shares with its scan */
    } key;
    struct reporters by[LABEL_COUNT];
    bool worth_judging;
};

/* What sweeps have done with one user's copy. */
struct swept_copy {
    struct digest key;
    enum label due; /* as for due_label() */
};

struct search {
    struct filter *filter;
    struct worker_context *worker;
    struct store *store; /* the worker's */
    recent_reports reports, near;
    struct map keys, candidates, swept;
    const struct reported_key *key;    /* that is being looked up */
    const struct candidate *candidate; /* that is being read */
    finding_list *findings;
    bool complete, failed;
};

static enum label opposite(enum label label)
{
    return label == LABEL_SPAM ? LABEL_HAM : LABEL_SPAM;
}

static struct digest copy_key(const char *user, const struct digest *id)
{
    char text[DIGEST_TEXT_SIZE];
    return name_key(user, digest_format(id, text));
}

static bool note_swept(void *context, const struct sweep_step *step)
{
    struct search *search = context;
    const struct digest key = copy_key(step->user, &step->id);
    struct swept_copy *copy = map_put(&search->swept, &key);
    if (copy != NULL)
        copy->due = step->outcome == SWEEP_MOVED    ? opposite(step->label)
                    : step->outcome == SWEEP_FAILED ? step->label
                                                    : LABEL_NONE;
    search->failed |= copy == NULL;
    return true;
}

/* The label that would call for moving this user's copy, or LABEL_NONE if it is to stay put. */
static enum label due_label(const struct search *search, const struct filter_view *view,
                            const struct scan_record *scan, const struct scan_recipient *recipient)
{
    const struct digest message = scan_message_key(scan),
                        key = copy_key(recipient->user, &scan->id);
    const struct current_label own = learned_label(view->learned, recipient->user, &message);
    const struct swept_copy *copy = map_get(&search->swept, &key);
    if (own.label != LABEL_NONE && !source_is_weak(own.source))
        return LABEL_NONE;
    if (copy != NULL)
        return copy->due;
    return recipient->judgement.verdict == VERDICT_SPAM ? LABEL_HAM : LABEL_SPAM;
}

static void add_reporters(struct reporters *to, struct reporters more)
{
    if (to->count == 0)
        *to = more;
    else if (more.count > 1 || (more.count == 1 && !digest_equal(&to->first, &more.first)))
        to->count = SEVERAL_USERS;
}

static void gather_keys(struct search *search)
{
    for (size_t i = 0; i < search->reports.count; i++) {
        const struct recent_report *recent = &search->reports.items[i];
        for (size_t k = 0; k < LIKENESS_KEYS; k++) {
            if (recent->likeness.keys[k] == 0)
                continue;
            struct reported_key *key = map_put(&search->keys, &recent->likeness.keys[k]);
            search->failed |= key == NULL;
            if (key != NULL)
                add_reporters(
                    &key->by[recent->report.spam ? LABEL_SPAM : LABEL_HAM],
                    (struct reporters){ recent->by_admin ? SEVERAL_USERS : 1, recent->user });
        }
    }
}

/* One user's reports on a busy sender must not cost a judgement of everyone's mail from it. */
static bool is_worth_judging(const struct search *search, const struct candidate *candidate,
                             const struct scan_record *scan)
{
    struct filter_view view = filter_view_open(search->filter->core.state);
    bool worth = false;
    for (size_t i = 0; !worth && i < scan->recipient_count; i++) {
        const struct scan_recipient *recipient = &scan->recipients[i];
        const struct reporters *by = &candidate->by[due_label(search, &view, scan, recipient)];
        const struct digest user = reporter_key(recipient->user);
        worth = by->count > 1 || (by->count == 1 && digest_equal(&by->first, &user));
    }
    filter_view_close(search->filter->core.state, &view);
    return worth;
}

static bool note_candidate(void *context, const struct scan_record *scan)
{
    struct search *search = context;
    if (search->candidates.count == MAX_CANDIDATES)
        return search->complete = false;
    struct candidate *candidate =
        map_put(&search->candidates, &(struct candidate_key){ scan->time, scan->serial });
    if (candidate == NULL) {
        search->failed = true;
        return false;
    }
    for (enum label label = 0; label < LABEL_COUNT; label++)
        add_reporters(&candidate->by[label], search->key->by[label]);
    candidate->worth_judging =
        candidate->worth_judging || is_worth_judging(search, candidate, scan);
    return true;
}

/* A user's own allow entry that has no origin to go by would not decide a scan. But they have asked
 * for this sender's mail, so it stays unless it is known to be forged. */
static bool is_asked_for(const struct reason *reason, const char *user)
{
    const struct list_entry *entry = reason->unproven;
    return entry != NULL && strcmp(entry->owner, user) == 0 &&
           (span_of(entry->origins).len == 0 || reason->sender.shared_origin) &&
           reason->sender.proof != PROOF_FAILED;
}

static bool note_found(void *found, const struct scan_record *scan)
{
    (void)scan;
    *(bool *)found = true;
    return false;
}

/* Whether mail of this sender had been let in a day or more before. In doubt it had. */
static bool has_regular_sender(const struct search *search, const struct scan_record *scan)
{
    const struct history_query query = { .alike = scan->likeness.keys[LIKENESS_SENDER],
                                         .verdicts = 1U << VERDICT_HAM | 1U << VERDICT_UNSURE,
                                         .until = scan->time - WHEN_DAY,
                                         .limit = 1,
                                         .without_samples = true };
    bool found = false;
    return query.alike != 0 &&
           (!history_read(search->store, &query, note_found, &found, &(struct error){ 0 }) ||
            found);
}

static bool verdict_agrees(struct scoring *scoring, const struct finding *finding,
                           struct reason *reason)
{
    enum verdict verdict = judge(scoring, finding->user, reason).verdict;
    return finding->label == LABEL_HAM
               ? verdict == VERDICT_HAM
               : verdict == VERDICT_SPAM && !is_asked_for(reason, finding->user);
}

static void judge_recipients(struct search *search, const struct scan_record *scan,
                             const struct sample *sample, const struct outline *outline)
{
    bool regular = has_regular_sender(search, scan);
    struct filter_view view = filter_view_open(search->filter->core.state);
    struct tokenized message = { sample, .score.features = &search->worker->features };
    struct scoring scoring = scoring_start(&view, &message, false);
    for (size_t i = 0; i < scan->recipient_count; i++) {
        const struct scan_recipient *recipient = &scan->recipients[i];
        struct finding finding = { scan->id, .label = due_label(search, &view, scan, recipient) };
        struct reason reason;
        if (finding.label == LABEL_NONE)
            continue;
        snprintf(finding.user, sizeof finding.user, "%s", recipient->user);
        /* Only a judgement says whether the sender is known, and that is the costly part. So the
         * reports are first weighed with the answer that favours the finding. */
        recent_reports_weigh(&search->near, outline, finding.label == LABEL_HAM, regular, &finding);
        if (finding.grounds == GROUNDS_NONE || !verdict_agrees(&scoring, &finding, &reason))
            continue;
        recent_reports_weigh(&search->near, outline, reason.sender.known, regular, &finding);
        if (finding.grounds != GROUNDS_NONE)
            array_add(search->findings, finding);
    }
    filter_view_close(search->filter->core.state, &view);
}

static bool judge_again(void *context, const struct scan_record *scan)
{
    struct search *search = context;
    struct features *features = &search->worker->features;
    if (scan->serial != search->candidate->key.serial)
        return true; /* it has been erased meanwhile */
    struct sample *sample =
        worker_unpack(search->worker, scan->sample, features, &(struct error){ 0 });
    if (sample == NULL)
        return true;
    struct outline outline;
    outline_make(&outline, sample, features);
    recent_reports_near(&search->reports, &outline, &search->near);
    if (search->near.count > 0)
        judge_recipients(search, scan, sample, &outline);
    sample_free(sample);
    return true;
}

static bool goes_on(const struct search *search, struct error *err)
{
    if (search->failed || search->near.failed || search->findings->failed)
        return error_no_memory(err);
    return !search->filter->core.stopping ||
           error_set(err, ERROR_UNAVAILABLE, "chaffd is stopping");
}

static bool search_history(struct search *search, int64_t since, struct error *err)
{
    struct store *store = search->store = worker_store(search->worker, err);
    bool ok = store != NULL;
    writer_flush_history(search->filter->writer);
    gather_keys(search);
    for (size_t i = 0; ok && i < search->keys.count; i++) {
        search->key = map_at(&search->keys, i);
        const struct history_query query = { .alike = search->key->key,
                                             .since = since,
                                             .without_samples = true };
        ok = goes_on(search, err) && history_read(store, &query, note_candidate, search, err);
    }
    for (size_t i = 0; ok && i < search->candidates.count; i++) {
        const struct candidate *candidate = search->candidate = map_at(&search->candidates, i);
        const struct history_query query = { .since = candidate->key.time,
                                             .past_time = candidate->key.time,
                                             .past_serial = candidate->key.serial + 1,
                                             .limit = 1 };
        if (!candidate->worth_judging)
            continue;
        if (search->findings->count >= SECOND_LOOK_MAX_FINDINGS)
            search->complete = false;
        else
            ok = goes_on(search, err) && history_read(store, &query, judge_again, search, err);
    }
    return ok && goes_on(search, err);
}

static int by_campaign(const void *left, const void *right)
{
    const struct finding *a = left, *b = right;
    int users = strcmp(a->user, b->user);
    if (a->campaign != b->campaign)
        return a->campaign < b->campaign ? -1 : 1;
    return users != 0 ? users : memcmp(&a->id, &b->id, sizeof a->id);
}

bool findings_search(struct filter *filter, finding_list *findings, bool *complete,
                     struct error *err)
{
    int64_t since = filter_now(filter) - SECOND_LOOK_SECONDS;
    struct search search = { filter, .keys = MAP_OF(struct reported_key, key),
                             .candidates = MAP_OF(struct candidate, key),
                             .swept = MAP_OF(struct swept_copy, key), .findings = findings };
    bool ok = recent_reports_read(filter, since, &search.reports, &search.complete, err);
    if (ok && search.reports.count > 0)
        ok = filter_read_steps(filter, (struct ledger_query){ .since = since }, note_swept, &search,
                               err) &&
             (search.worker = worker_take(filter->core.workers, err)) != NULL &&
             search_history(&search, since, err);
    array_sort(findings, by_campaign);
    *complete = search.complete;
    worker_put(search.worker);
    array_free(&search.reports);
    array_free(&search.near);
    map_free(&search.keys);
    map_free(&search.candidates);
    map_free(&search.swept);
    return ok;
}
