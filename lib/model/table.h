/* What the model knows of each feature: 16 bytes, probed linearly, so that a look-up is one cache
 * miss that can be started early. Nothing that it does depends on where an entry lies. */
#ifndef MODEL_TABLE_H
#define MODEL_TABLE_H
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Counts are in eighths of a message, so that an example can count in part. */
#define COUNT_UNIT 8

/* Most probes end within so many slots, which may lie in the next cache line. */
#define TABLE_LOOKAHEAD 3

/* A tag is the hash's upper 42 bits, the owner, two flags and the age. */
#define TAG_HASH (~UINT64_C(0) << 22)
#define TAG_OWNER_SHIFT 6
#define TAG_ASIDE 0x20U /* some owner has an entry of their own for this feature */
#define TAG_TAKEN 0x10U
#define TAG_AGE 0xFU /* evictions since the feature was last in an example */

struct table_entry {
    uint64_t tag; /* 0 in a free slot */
    float weight;
    uint16_t count[2]; /* in ham, in spam */
};

struct feature_table {
    struct table_entry *slots;
    size_t count, capacity;
    unsigned shift; /* from a hash to its slot */
};

/* Makes room for `more` entries, starting from { 0 }. False without memory. */
bool feature_table_reserve(struct feature_table *table, size_t more);
bool feature_table_copy(struct feature_table *copy, const struct feature_table *table);
void feature_table_free(struct feature_table *table);

/* GCC finds no effect in this function, and drops the calls unless they are inlined first. */
static inline __attribute__((always_inline)) void
feature_table_prefetch(const struct feature_table *table, uint64_t hash)
{
    size_t at = hash >> table->shift;
    __builtin_prefetch(&table->slots[at]);
    __builtin_prefetch(&table->slots[(at + TABLE_LOOKAHEAD) & (table->capacity - 1)]);
}

/* Whether a probe must go past this slot. Free or found is a matter of chance, so this is worked
 * out without a branch. */
static inline bool is_of_another(const struct table_entry *slot, uint64_t hash)
{
    uint64_t difference = (slot->tag ^ hash) & TAG_HASH;
    return (difference < slot->tag ? difference : slot->tag) != 0;
}

/* The feature's entry, or the free slot, all zeros, that it would take. */
static inline struct table_entry *feature_table_find(const struct feature_table *table,
                                                     uint64_t hash)
{
    size_t at = hash >> table->shift;
    at = (at + is_of_another(&table->slots[at], hash)) & (table->capacity - 1); /* likewise */
    while (is_of_another(&table->slots[at], hash))
        at = (at + 1) & (table->capacity - 1);
    return &table->slots[at];
}

/* The feature's entry, made if need be and marked as fresh. There must be room. */
static inline struct table_entry *feature_table_put(struct feature_table *table, uint64_t hash)
{
    struct table_entry *entry = feature_table_find(table, hash);
    table->count += entry->tag == 0;
    entry->tag = ((hash & TAG_HASH) | entry->tag | TAG_TAKEN) & ~(uint64_t)TAG_AGE;
    return entry;
}

/* Drops the least useful entries until at most `keep` remain. Equals go or stay together. */
void feature_table_evict(struct feature_table *table, size_t keep);

void feature_table_halve(struct feature_table *table, bool spam);

/* In the host's byte order. Loading needs an empty table, and refuses more than max_count. */
bool feature_table_save(const struct feature_table *table, FILE *out);
bool feature_table_load(struct feature_table *table, FILE *in, size_t max_count);
#endif
