#ifndef BASE_HEAP_H
#define BASE_HEAP_H
#include <malloc.h>

/* Gives freed memory back to the system. Only glibc's allocator has to be asked. */
static inline void heap_trim(void)
{
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}
#endif
