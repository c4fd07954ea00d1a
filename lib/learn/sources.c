#include "learn/sources.h"

/* Any report outweighs silence, and the admin outweighs all users together. */
#define WEAK_VOTE 1
#define ADMIN_VOTE 10000000

/* By source, and then by whose label it is: a user's, or the admin's for the whole site. */
static const struct {
    struct source_rules user, site;
} rules[SOURCE_COUNT] = {
    [SOURCE_REPORT].user = { FULL_VOTE, .weighed_by_trust = true, .affects_trust = true,
                             .trains_personal = true, .can_be_withheld = true,
                             .needs_confirming = true, .sender_weight = 1,
                             .corrects = CORRECTS_ALWAYS },
    [SOURCE_REPORT].site = { ADMIN_VOTE, .can_be_withheld = true, .sender_weight = 2,
                             .corrects = CORRECTS_IF_UNSURE },
    [SOURCE_IMPORT].user = { FULL_VOTE, .calibrates = true, .sender_weight = 1,
                             .trains_personal = true, .corrects = CORRECTS_IF_WRONG },
    [SOURCE_IMPORT].site = { ADMIN_VOTE, .calibrates = true, .sender_weight = 1 },
    [SOURCE_SILENCE].user = { WEAK_VOTE, .weighed_by_trust = true, .weak = true },
    [SOURCE_SILENCE].site = { WEAK_VOTE, .weak = true },
    [SOURCE_UPSTREAM].user = { WEAK_VOTE, .weighed_by_trust = true, .weak = true },
    [SOURCE_UPSTREAM].site = { WEAK_VOTE, .weak = true },
    [SOURCE_TRAP].user = { WEAK_VOTE, .weak = true },
    [SOURCE_TRAP].site = { WEAK_VOTE, .weak = true },
    [SOURCE_IMPLIED].user = { FULL_VOTE / 4, .weighed_by_trust = true, .affects_trust = true,
                              .trains_personal = true, .can_be_withheld = true,
                              .needs_confirming = true, .corrects = CORRECTS_ALWAYS },
    [SOURCE_IMPLIED].site = { .vote = FULL_VOTE / 4 },
};

const char *const outcome_names[] = { "learned", "relabelled", "duplicate", "forgotten",
                                      "unknown" };

const struct source_rules *source_rules(const struct entry *entry)
{
    return entry->user[0] == '\0' ? &rules[entry->source].site : &rules[entry->source].user;
}

bool source_is_weak(enum source source)
{
    return rules[source].user.weak;
}

enum outcome outcome_of(struct current_label current, const struct entry *entry)
{
    if (current.label == LABEL_NONE)
        return entry->label == LABEL_NONE ? OUTCOME_UNKNOWN : OUTCOME_LEARNED;
    if (entry->label == LABEL_NONE)
        return OUTCOME_FORGOTTEN;
    if (source_is_weak(entry->source))
        return OUTCOME_DUPLICATE;
    if (source_is_weak(current.source))
        return OUTCOME_LEARNED;
    if (current.label != entry->label)
        return OUTCOME_RELABELLED;
    bool confirms = current.source == SOURCE_IMPLIED && entry->source == SOURCE_REPORT;
    return confirms ? OUTCOME_LEARNED : OUTCOME_DUPLICATE;
}

bool outcome_changes(enum outcome outcome)
{
    return outcome != OUTCOME_DUPLICATE && outcome != OUTCOME_UNKNOWN;
}

struct current_label label_after(struct current_label current, const struct entry *entry)
{
    if (outcome_changes(outcome_of(current, entry)))
        current = (struct current_label){ entry->label, entry->source, entry->seq, 0 };
    if (current.label != LABEL_NONE && !source_is_weak(entry->source))
        current.sources |= 1U << entry->source;
    return current;
}
