/* A growing array of one type. Start from { 0 }. As with struct buf, `failed` is set when memory
 * runs out and later additions do nothing, so a caller may check once, at the end.
 *
 *     ARRAY_OF(int64_t) entries = { 0 };
 *     array_add(&entries, entry->seq);
 *     array_free(&entries);
 *
 * The macros evaluate their array more than once. */
#ifndef BASE_ARRAY_H
#define BASE_ARRAY_H
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#define ARRAY_OF(type)                                                                             \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count, capacity;                                                                    \
        bool failed;                                                                               \
    }

/* Appends a value, which is evaluated only if there is room. Yields false without memory. */
#define array_add(array, ...)                                                                      \
    ((array)->items = (array)->count < (array)->capacity                                           \
                          ? (array)->items                                                         \
                          : array_grow((array)->items, sizeof(__typeof__(*(array)->items)),        \
                                       &(array)->capacity, &(array)->failed),                      \
     (array)->failed ? false                                                                       \
                     : ((array)->items[(array)->count] = (__VA_ARGS__), ++(array)->count > 0))

/* With a function as for qsort(). */
#define array_sort(array, compare)                                                                 \
    ((array)->count > 1 ? qsort((array)->items, (array)->count, sizeof *(array)->items, compare)   \
                        : (void)0)

/* Leaves it empty and usable. */
#define array_free(array) (free((array)->items), *(array) = (__typeof__(*(array))){ 0 })

/* Plain items, in the host's byte order. Reading gives NULL for none, and on failure. */
bool array_write(const void *items, size_t item_size, size_t count, FILE *out);
void *array_read(size_t item_size, size_t count, FILE *in);

/* For array_add(): the items, moved to where more fit. */
void *array_grow(void *items, size_t item_size, size_t *capacity, bool *failed);
#endif
