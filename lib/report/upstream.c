#include "report/upstream.h"

#include "report/period.h"

struct counting {
    struct comparison *comparison;
    struct filter *filter;
};

/* The admin's label, or else that of the first recipient who gave one. */
static enum label given_label(struct filter *filter, const struct scan_record *scan)
{
    const struct digest message = scan_message_key(scan);
    for (size_t i = 0; i <= scan->recipient_count; i++) {
        struct current_label current =
            filter_current_label(filter, i == 0 ? "" : scan->recipients[i - 1].user, &message);
        if (current.label != LABEL_NONE && !source_is_weak(current.source))
            return current.label;
    }
    return LABEL_NONE;
}

static bool count_scan(void *context, const struct scan_record *scan)
{
    struct counting *counting = context;
    bool ours = scan->judgement.verdict == VERDICT_SPAM && scan->judgement.rule != RULE_UPSTREAM;
    bool theirs = scan->flagged;
    if (!scan->upstream || scan->judgement.rule == RULE_GTUBE)
        return true;
    enum label label = ours == theirs ? LABEL_NONE : given_label(counting->filter, scan);
    counting->comparison->scans[ours][theirs][label]++;
    return true;
}

bool comparison_count(struct comparison *comparison, struct filter *filter, int64_t since,
                      struct error *err)
{
    const struct history_query scans = { .since = since,
                                         .limit = STATS_MAX_SCANS,
                                         .without_samples = true,
                                         .without_follow_ups = true };
    return filter_read_history(filter, &scans, count_scan, &(struct counting){ comparison, filter },
                               err);
}

static json_t *difference_json(const int64_t scans[LABEL_COUNT])
{
    return json_pack("{sI sI sI}", "scans",
                     (json_int_t)scans[LABEL_NONE] + scans[LABEL_HAM] + scans[LABEL_SPAM],
                     "reported_spam", (json_int_t)scans[LABEL_SPAM], "reported_ham",
                     (json_int_t)scans[LABEL_HAM]);
}

json_t *comparison_json(const struct comparison *comparison)
{
    return json_pack("{sI sI so so}", "both", (json_int_t)comparison->scans[true][true][LABEL_NONE],
                     "neither", (json_int_t)comparison->scans[false][false][LABEL_NONE],
                     "only_chaffd", difference_json(comparison->scans[true][false]),
                     "only_upstream", difference_json(comparison->scans[false][true]));
}
