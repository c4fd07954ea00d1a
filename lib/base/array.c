#include "base/array.h"

#define FIRST_CAPACITY 16

void *array_grow(void *items, size_t item_size, size_t *capacity, bool *failed)
{
    if (*failed)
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

bool array_write(const void *items, size_t item_size, size_t count, FILE *out)
{
    return count == 0 || fwrite(items, item_size, count, out) == count;
}

void *array_read(size_t item_size, size_t count, FILE *in)
{
    void *items = count == 0 ? NULL : calloc(count, item_size);
    if (items != NULL && fread(items, item_size, count, in) != count) {
        free(items);
        return NULL;
    }
    return items;
}
