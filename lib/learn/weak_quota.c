#include "learn/weak_quota.h"

#include <xxhash.h>

/* Two messages are one campaign if so many MinHash values of their word pairs agree. A band of
 * learn/likeness.h will not do: it sees a sixth of the pairs, and so often none of a short text. */
#define CAMPAIGN_HASHES 3

#define GATEWAY_LABELS 3
#define ANY_ORIGIN 1 /* the key of the total */

static const struct {
    int64_t least, one_in; /* the quota is the first, plus this part of the total */
} quotas[QUOTA_KIND_COUNT] = {
    [QUOTA_SENDER] = { 8, 200 },
    [QUOTA_ORIGIN] = { 40, 10 },
    [QUOTA_CAMPAIGN] = { 4, 1000 },
};

struct use {
    uint64_t key;
    int64_t count;
};

static uint64_t campaign_of(const struct features *features)
{
    uint64_t least[CAMPAIGN_HASHES] = { 0 }, any = 0;
    for (size_t i = 0; i < features->count; i++) {
        const struct feature *feature = &features->items[i];
        uint64_t *bin = &least[feature->hash % CAMPAIGN_HASHES];
        if (feature->flags == FEATURE_PAIR && (*bin == 0 || feature->hash < *bin))
            any = *bin = feature->hash;
    }
    return any == 0 ? 0 : XXH3_64bits(least, sizeof least);
}

struct weak_quota_claim weak_quota_claim(const struct features *features, enum label label)
{
    /* A sender can make up the rest of an origin, and would get a new quota each time. */
    const struct sender *sender = &features->sender;
    struct weak_quota_claim claim = {
        sender->entry_host, { sender->key.who, sender->entry_host, campaign_of(features) }
    };
    for (size_t kind = 0; kind < QUOTA_KIND_COUNT; kind++)
        if (claim.keys[kind] != 0)
            claim.keys[kind] = XXH3_64bits_withSeed(&claim.keys[kind], sizeof *claim.keys,
                                                    kind * LABEL_COUNT + label);
    return claim;
}

struct map weak_quota_empty(void)
{
    return MAP_OF(struct use, key);
}

static bool count_use(struct map *used, uint64_t key)
{
    struct use *use = key != 0 ? map_put(used, &key) : NULL;
    if (use != NULL)
        use->count++;
    return use != NULL || key == 0;
}

bool weak_quota_use(struct map *used, const struct weak_quota_claim *claim)
{
    bool ok = true;
    for (size_t kind = 0; kind < QUOTA_KIND_COUNT; kind++)
        ok &= count_use(used, claim->keys[kind]);
    return ok;
}

bool weak_quota_note_origin(struct map *used, const struct features *features)
{
    uint64_t origin = features->sender.entry_host;
    return origin == 0 || (count_use(used, origin) && count_use(used, ANY_ORIGIN));
}

static int64_t used_in(const struct map *used, uint64_t key)
{
    const struct use *use = map_get(used, &key);
    return use != NULL ? use->count : 0;
}

static bool is_gateway(const struct map *used, uint64_t origin)
{
    int64_t labels = used_in(used, origin);
    return labels >= GATEWAY_LABELS && 2 * labels > used_in(used, ANY_ORIGIN);
}

bool weak_quota_allows(const struct map *used, const struct map *pending, int64_t total,
                       const struct weak_quota_claim *claim)
{
    for (size_t kind = 0; kind < QUOTA_KIND_COUNT; kind++)
        if (!(kind == QUOTA_ORIGIN && is_gateway(used, claim->origin)) &&
            used_in(used, claim->keys[kind]) + used_in(pending, claim->keys[kind]) >=
                quotas[kind].least + total / quotas[kind].one_in)
            return false;
    return true;
}
