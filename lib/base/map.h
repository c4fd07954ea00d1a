/* A hash map of fixed-size records whose first bytes are the key. Records lie in one array, so
 * walking is by index and saving is one write. A pointer to a record lasts until the next
 * map_put() or map_remove(). Keys are hashed without a secret: use it for keys that are
 * themselves keyed hashes, or that no sender chooses. */
#ifndef BASE_MAP_H
#define BASE_MAP_H
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

struct map {
    size_t key_size, record_size;
    size_t count, capacity;
    char *records;
    uint32_t *slots; /* 2 * capacity record numbers from 1, probed linearly */
};

/* An empty map of `type`, whose first member `key` has no padding. */
#define MAP_OF(type, key)                                                                          \
    ((struct map){ .key_size = sizeof((type *)0)->key, .record_size = sizeof(type) })

/* The record with this key, or NULL. */
void *map_get(const struct map *map, const void *key);

/* The same, but adds a zeroed record if there is none. NULL without memory. */
void *map_put(struct map *map, const void *key);

/* The last record takes the place of the removed one. */
void map_remove(struct map *map, const void *key);

void *map_at(const struct map *map, size_t index);
size_t map_bytes(const struct map *map);

/* In the host's byte order. map_load() adds to the map. */
bool map_save(const struct map *map, FILE *out);
bool map_load(struct map *map, FILE *in);

/* Leaves it empty and usable. */
void map_free(struct map *map);
#endif
