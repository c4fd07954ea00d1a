#include "report/training.h"

#include <inttypes.h>

#include "policy/score.h"
#include "policy/unreported.h"

enum stage {
    STAGE_UNTRAINED,
    STAGE_YOUNG,
    STAGE_MATURE
};

static enum stage stage_of(const struct filter_status *status)
{
    return status->mature ? STAGE_MATURE : status->trained ? STAGE_YOUNG : STAGE_UNTRAINED;
}

/* Of each class, to leave that stage. */
static int64_t needed_in(enum stage stage, const struct config *config)
{
    return stage == STAGE_UNTRAINED ? config->policy.min_learned : MATURE_AT;
}

json_t *training_text(const struct filter_status *status, const struct config *config)
{
    enum stage stage = stage_of(status);
    int64_t spam = status->counts.site[LABEL_SPAM], ham = status->counts.site[LABEL_HAM];
#define LEARNED "The site's model has learned %" PRId64 " spam and %" PRId64 " wanted messages"
    if (stage == STAGE_MATURE)
        return json_sprintf(LEARNED ".", spam, ham);
    return json_sprintf(LEARNED ", and needs %" PRId64 " of each before it %s.", spam, ham,
                        needed_in(stage, config),
                        stage == STAGE_UNTRAINED ? "calls anything spam" : "is at its best");
}

const char *training_advice(const struct filter_status *status, const struct config *config)
{
    enum stage stage = stage_of(status);
    int64_t spam = status->counts.site[LABEL_SPAM];
    bool lacks_spam = spam < needed_in(stage, config) || spam < UNREPORTED_MIN_SPAM;
    if (stage == STAGE_MATURE)
        return "";
    if (!config->history.text || !config->silence.enabled)
        return "Teach it from your mailboxes with chaffctl import. With history.text and "
               "silence.enabled on, it would find wanted mail by itself.";
    if (!lacks_spam)
        return "It finds wanted mail by itself as more arrives. chaffctl import is quicker.";
    if (config->policy.upstream)
        return "It learns from the earlier filter as mail arrives. chaffctl import is quicker.";
    return "Teach it from your mailboxes with chaffctl import. With nothing to import, ask users "
           "to move spam to Junk, and see learning.traps and policy.upstream.";
}

json_t *training_json(const struct filter_status *status, const struct config *config)
{
    static const char *const names[] = { "untrained", "young", "mature" };
    const int64_t *weak = status->counts.weak;
    return json_pack("{ss so ss s{sI sI sI}}", "stage", names[stage_of(status)], "text",
                     training_text(status, config), "advice", training_advice(status, config),
                     "inferred", "silence", (json_int_t)weak[SOURCE_SILENCE], "upstream",
                     (json_int_t)weak[SOURCE_UPSTREAM], "trap", (json_int_t)weak[SOURCE_TRAP]);
}
