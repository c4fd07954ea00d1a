/* Weak labels are inferred from mail that anyone can send. So each sender, origin and campaign has
 * a quota of them, and cannot remake the model by sending more. */
#ifndef LEARN_WEAK_QUOTA_H
#define LEARN_WEAK_QUOTA_H
#include "base/map.h"
#include "tokenize/features.h"

enum quota_kind {
    QUOTA_SENDER,
    QUOTA_ORIGIN,
    QUOTA_CAMPAIGN,
    QUOTA_KIND_COUNT
};

struct weak_quota_claim {
    uint64_t origin;
    uint64_t keys[QUOTA_KIND_COUNT]; /* 0 where the message has none of that kind */
};

struct weak_quota_claim weak_quota_claim(const struct features *features, enum label label);

/* A map of what has been used. */
struct map weak_quota_empty(void);

/* False without memory. */
bool weak_quota_use(struct map *used, const struct weak_quota_claim *claim);

/* Notes the origin of a ham that a person has labelled. Where most of those share one, it is
 * the site's own gateway, and has no quota. False without memory. */
bool weak_quota_note_origin(struct map *used, const struct features *features);

/* Whether the claim fits beside what the two maps hold. Quotas grow with `total`, the number of all
 * weak labels so far, since a large site gets much honest mail from one place. */
bool weak_quota_allows(const struct map *used, const struct map *pending, int64_t total,
                       const struct weak_quota_claim *claim);
#endif
