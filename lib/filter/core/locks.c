#include "filter/core/locks.h"

#include <assert.h>

static _Thread_local unsigned held;

bool lock_is_held(enum lock lock)
{
    return held >> lock & 1;
}

bool lock_is_held_from(enum lock lock)
{
    return held >> lock != 0;
}

void lock_note_taken(enum lock lock)
{
    assert(!lock_is_held_from(lock));
    held |= 1U << lock;
}

void lock_note_released(enum lock lock)
{
    assert(lock_is_held(lock));
    held &= ~(1U << lock);
}
