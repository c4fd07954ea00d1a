#ifndef BASE_HEAP_H
#define BASE_HEAP_H
#include <malloc.h>

/* Makes large blocks come straight from the system. glibc otherwise comes to keep them among the
 * small ones, where a growing table leaves a hole each time that it moves. */
static inline void heap_prepare(void)
{
#ifdef __GLIBC__
    enum {
        LARGE = 1 << 20
    };
    mallopt(M_MMAP_THRESHOLD, LARGE);
    mallopt(M_TRIM_THRESHOLD, 2 * LARGE); /* as glibc would set it */
#endif
}

/* Gives freed memory back to the system. Only glibc's allocator has to be asked. */
static inline void heap_trim(void)
{
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}
#endif
