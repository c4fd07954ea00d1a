#include "model/owners.h"

#include <math.h>
#include <stddef.h>

#define TAG_OWNER ((uint64_t)UINT16_MAX << TAG_OWNER_SHIFT)

static void set_owner(struct table_entry *entry, unsigned owner)
{
    entry->tag = (entry->tag & ~TAG_OWNER) | (uint64_t)owner << TAG_OWNER_SHIFT;
}

static bool is_user(unsigned owner)
{
    return owner != OWNER_SITE && owner != OWNER_NOBODY;
}

/* A much doubted example moves weights without being counted. One that was taken back leaves
 * rounding errors. */
static bool is_untaught(const struct table_entry *entry)
{
    return entry->count[false] + entry->count[true] == 0 && fabsf(entry->weight) < 1e-6F;
}

static void set_aside(struct feature_table *table, uint64_t hash, struct table_entry *entry)
{
    struct table_entry *aside = feature_table_put(table, aside_hash(hash, entry_owner(entry)));
    unsigned count = (unsigned)aside->count[false] + entry->count[false];
    aside->weight += entry->weight;
    aside->count[false] = (uint16_t)(count < UINT16_MAX ? count : UINT16_MAX);
    *entry = (struct table_entry){ .tag = entry->tag | TAG_ASIDE };
}

/* Only an import shows others what the holder has taught. Otherwise a user could report their
 * guesses, and see which of them someone else had taught before. Gives the new owner. */
static unsigned take_over(struct feature_table *table, uint64_t hash, struct table_entry *entry,
                          struct teacher teacher)
{
    unsigned holder = entry_owner(entry);
    bool second_user = holder != teacher.owner && is_user(holder) && is_user(teacher.owner);
    bool has_changed_hands = (entry->tag & TAG_ASIDE) != 0;
    if (teacher.imported && (teacher.spam || second_user))
        return OWNER_PUBLIC;
    set_aside(table, hash, entry);
    return teacher.spam || (second_user && has_changed_hands) ? OWNER_PUBLIC : teacher.owner;
}

struct table_entry *entry_to_teach(struct feature_table *table, uint64_t hash,
                                   struct teacher teacher, const struct feature_table *common)
{
    struct table_entry *entry = feature_table_put(table, hash);
    if (entry_owner(entry) != OWNER_PUBLIC) {
        if (teacher.spam || entry_owner(entry) != teacher.owner)
            set_owner(entry, take_over(table, hash, entry, teacher));
    } else if (!teacher.spam && is_untaught(entry) && feature_table_find(common, hash)->tag == 0) {
        set_owner(entry, teacher.owner);
    }
    return entry;
}

struct table_entry *entry_taught(const struct feature_table *table, uint64_t hash,
                                 struct teacher teacher)
{
    struct table_entry *entry = feature_table_find(table, hash);
    bool is_theirs = entry_owner(entry) == OWNER_PUBLIC || entry_owner(entry) == teacher.owner;
    if (!teacher.spam && (entry->tag & TAG_ASIDE) &&
        (!is_theirs || entry->count[false] < teacher.units)) {
        struct table_entry *aside = feature_table_find(table, aside_hash(hash, teacher.owner));
        if (aside->tag != 0)
            return aside;
    }
    return entry->tag != 0 && is_theirs ? entry : NULL;
}
