#include "base/array.h"

#define FIRST_CAPACITY 16

void *array_grow(void *items, size_t item_size, size_t count, size_t *capacity, bool *failed)
{
    if (count < *capacity || *failed)
        return items;
    size_t wanted = *capacity == 0 ? FIRST_CAPACITY : 2 * *capacity;
    void *moved = reallocarray(items, wanted, item_size);
    if (moved == NULL) {
        *failed = true;
        return items;
    }
    *capacity = wanted;
    return moved;
}
