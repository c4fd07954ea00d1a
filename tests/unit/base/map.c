#include "base/map.h"

#include <stdlib.h>

#include "tests/unit/unit.h"

struct pair {
    uint32_t key, value;
};

enum {
    KEYS = 500
};

static void assert_same(const struct map *map, const uint32_t plain[KEYS])
{
    size_t count = 0;
    for (uint32_t key = 0; key < KEYS; key++) {
        const struct pair *pair = map_get(map, &key);
        if ((pair == NULL ? 0 : pair->value) != plain[key])
            ck_abort_msg("key %u", key);
        count += plain[key] != 0;
    }
    ck_assert_uint_eq(map->count, count);
}

START_TEST(it_behaves_like_an_array_and_survives_saving)
{
    struct map map = MAP_OF(struct pair, key), loaded = MAP_OF(struct pair, key);
    uint32_t plain[KEYS] = { 0 };
    unsigned seed = (unsigned)_i;
    for (uint32_t step = 1; step <= 5000; step++) {
        uint32_t key = (uint32_t)rand_r(&seed) % KEYS;
        plain[key] = rand_r(&seed) % 2 ? step : 0;
        if (plain[key] == 0)
            map_remove(&map, &key);
        else
            ((struct pair *)map_put(&map, &key))->value = step;
        if (step % 50 == 0)
            assert_same(&map, plain);
    }

    FILE *file = tmpfile();
    ck_assert(map_save(&map, file));
    rewind(file);
    ck_assert(map_load(&loaded, file));
    assert_same(&loaded, plain);
    ck_assert(!map_load(&loaded, file));
    fclose(file);
    map_free(&map);
    map_free(&loaded);
}
END_TEST

void unit_register(TCase *tests)
{
    tcase_add_loop_test(tests, it_behaves_like_an_array_and_survives_saving, 0, 4);
}
