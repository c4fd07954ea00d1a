/* Keeps the words of one user's wanted mail from everyone else. A feature that only their ham has
 * had is private: others score it as unknown. docs/learning.md says when it becomes public. */
#ifndef MODEL_OWNERS_H
#define MODEL_OWNERS_H
#include "model/table.h"

/* Users have the numbers between the last two. */
enum {
    OWNER_PUBLIC,
    OWNER_SITE,               /* mail that was taught without a user, and may be anyone's */
    OWNER_NOBODY = UINT16_MAX /* reads only what is public */
};

static inline unsigned entry_owner(const struct table_entry *entry)
{
    return (uint16_t)(entry->tag >> TAG_OWNER_SHIFT);
}

/* The hash under which an owner's entry for a feature is set aside. */
static inline uint64_t aside_hash(uint64_t hash, unsigned owner)
{
    return hash + owner * 0x9E3779B97F4A7C15U;
}

struct teacher {
    unsigned owner;
    bool spam;
    bool imported; /* by the admin, so no user has chosen its words in order to probe the model */
    uint8_t units; /* for an earlier example: what it was counted as */
};

/* The entry that a new example changes. The table must have room for two more. Features that are
 * also in `common` are public from the start. */
struct table_entry *entry_to_teach(struct feature_table *table, uint64_t hash,
                                   struct teacher teacher, const struct feature_table *common);

/* The entry that an earlier example changed, or NULL if it is gone. */
struct table_entry *entry_taught(const struct feature_table *table, uint64_t hash,
                                 struct teacher teacher);
#endif
