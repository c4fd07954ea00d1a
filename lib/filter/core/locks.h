/* The order of the locks that are held across calls. A thread takes them from first to last, and
 * none twice; builds with assertions check that. Every other lock is private to one struct, which
 * takes no further lock while it holds it. */
#ifndef FILTER_CORE_LOCKS_H
#define FILTER_CORE_LOCKS_H
#include <stdbool.h>

enum lock {
    LOCK_REVISION, /* rebuilder.h */
    LOCK_REPLAY,   /* rebuilder.h */
    LOCK_TURN,     /* turn.h */
    LOCK_ACCOUNTS, /* state.h. Scans need this one and the rest, so no holder may use the disk. */
    LOCK_LEARNED,
    LOCK_CONTACTS,
};

void lock_note_taken(enum lock lock);
void lock_note_released(enum lock lock);

/* Whether this thread holds that lock; and that one or any later one. */
bool lock_is_held(enum lock lock);
bool lock_is_held_from(enum lock lock);
#endif
