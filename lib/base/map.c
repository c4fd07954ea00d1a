#include "base/map.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

void *map_at(const struct map *map, size_t index)
{
    return map->records + index * map->record_size;
}

static size_t home_of(const struct map *map, const void *key)
{
    return XXH3_64bits(key, map->key_size) & (2 * map->capacity - 1);
}

/* The slot that holds the key, or the empty one where it belongs. */
static uint32_t *find_slot(const struct map *map, const void *key)
{
    size_t at = home_of(map, key);
    while (map->slots[at] != 0 && memcmp(map_at(map, map->slots[at] - 1), key, map->key_size) != 0)
        at = (at + 1) & (2 * map->capacity - 1);
    return &map->slots[at];
}

void *map_get(const struct map *map, const void *key)
{
    uint32_t number = map->count == 0 ? 0 : *find_slot(map, key);
    return number == 0 ? NULL : map_at(map, number - 1);
}

static bool grow(struct map *map)
{
    size_t capacity = map->capacity == 0 ? 8 : 2 * map->capacity;
    char *records =
        capacity > INT32_MAX ? NULL : reallocarray(map->records, capacity, map->record_size);
    if (records == NULL)
        return false;
    map->records = records;
    uint32_t *slots = calloc(2 * capacity, sizeof *slots);
    if (slots == NULL)
        return false;
    free(map->slots);
    map->slots = slots;
    map->capacity = capacity;
    for (size_t i = 0; i < map->count; i++)
        *find_slot(map, map_at(map, i)) = (uint32_t)i + 1;
    return true;
}

void *map_put(struct map *map, const void *key)
{
    void *record = map_get(map, key);
    if (record != NULL || (map->count == map->capacity && !grow(map)))
        return record;
    *find_slot(map, key) = (uint32_t)map->count + 1;
    record = map_at(map, map->count++);
    memset(record, 0, map->record_size);
    return memcpy(record, key, map->key_size);
}

/* Empties a slot and moves later ones back, so that no probe stops short. */
static void close_gap(struct map *map, size_t gap)
{
    size_t mask = 2 * map->capacity - 1;
    for (size_t at = (gap + 1) & mask; map->slots[at] != 0; at = (at + 1) & mask) {
        size_t home = home_of(map, map_at(map, map->slots[at] - 1));
        if (((at - home) & mask) >= ((at - gap) & mask)) {
            map->slots[gap] = map->slots[at];
            gap = at;
        }
    }
    map->slots[gap] = 0;
}

void map_remove(struct map *map, const void *key)
{
    if (map_get(map, key) == NULL)
        return;
    const uint32_t *slot = find_slot(map, key);
    uint32_t number = *slot;
    close_gap(map, (size_t)(slot - map->slots));
    if (number != map->count) {
        const void *last = map_at(map, map->count - 1);
        *find_slot(map, last) = number;
        memcpy(map_at(map, number - 1), last, map->record_size);
    }
    map->count--;
}

size_t map_bytes(const struct map *map)
{
    return map->count * map->record_size + 2 * map->capacity * sizeof *map->slots;
}

bool map_save(const struct map *map, FILE *out)
{
    uint64_t count = map->count;
    return fwrite(&count, sizeof count, 1, out) == 1 &&
           (count == 0 || fwrite(map->records, map->record_size, count, out) == count);
}

bool map_load(struct map *map, FILE *in)
{
    uint64_t count = 0;
    void *saved = malloc(map->record_size);
    bool ok = saved != NULL && fread(&count, sizeof count, 1, in) == 1;
    for (uint64_t i = 0; ok && i < count; i++) {
        void *record = fread(saved, map->record_size, 1, in) == 1 ? map_put(map, saved) : NULL;
        ok = record != NULL;
        if (ok)
            memcpy(record, saved, map->record_size);
    }
    free(saved);
    return ok;
}

void map_free(struct map *map)
{
    free(map->records);
    free(map->slots);
    *map = (struct map){ .key_size = map->key_size, .record_size = map->record_size };
}
