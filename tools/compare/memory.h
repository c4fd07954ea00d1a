/* chaff-compare runs once and keeps nothing, so it ends when memory does. */
#ifndef COMPARE_MEMORY_H
#define COMPARE_MEMORY_H
#include <stdbool.h>
#include <stddef.h>

_Noreturn void out_of_memory(void);

/* Ends the program unless an allocation succeeded. */
static inline void need_memory(bool succeeded)
{
    if (!succeeded)
        out_of_memory();
}

/* Zeroed, and never NULL, even for a count of 0. */
void *allocate(size_t count, size_t size);
#endif
