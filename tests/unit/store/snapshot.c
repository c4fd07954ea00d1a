#include "store/snapshot.h"

#include "tests/unit/store/fixture.h"

#define PAGE (256 << 10)

struct pattern {
    size_t size;
    bool fails;
};

static int byte_at(size_t offset)
{
    return (int)(offset % 251);
}

static bool write_pattern(void *context, FILE *stream)
{
    const struct pattern *pattern = context;
    for (size_t i = 0; i < pattern->size; i++)
        putc_unlocked(byte_at(i), stream);
    return !pattern->fails;
}

/* It takes any end for the right one, so that the store alone must notice a wrong one. */
static bool read_pattern(void *context, FILE *stream)
{
    struct pattern *pattern = context;
    pattern->size = 0;
    for (int byte; (byte = getc_unlocked(stream)) != EOF; pattern->size++) {
        if (byte != byte_at(pattern->size))
            ck_abort_msg("a wrong byte got through");
    }
    return !pattern->fails;
}

static const size_t sizes[] = { 0, 1, PAGE, PAGE + 1 };

START_TEST(a_snapshot_is_replaced_wholly_or_not_at_all)
{
    struct store *store = open_alone("a");
    struct pattern got = { 0 };
    REFUSED(snapshot_load(store, read_pattern, &got, &err), ERROR_MISSING, "no snapshot");
    MUST(snapshot_save(store, write_pattern, &(struct pattern){ .size = PAGE * 3 }, &err));
    MUST(snapshot_save(store, write_pattern, &(struct pattern){ .size = sizes[_i] }, &err));
    REFUSED(snapshot_save(store, write_pattern, &(struct pattern){ PAGE * 2, true }, &err),
            ERROR_UNAVAILABLE, "model");
    MUST(snapshot_load(store, read_pattern, &got, &err));
    ck_assert_uint_eq(got.size, sizes[_i]);
    got.fails = true;
    REFUSED(snapshot_load(store, read_pattern, &got, &err), ERROR_DAMAGED, "cannot be read");
    store_close(store);
}
END_TEST

static const char *const damage[] = {
    "UPDATE snapshot SET data = zeroblob(length(data)) WHERE page = 1",
    "UPDATE snapshot SET data = x'' WHERE page = 1",
    "DELETE FROM snapshot WHERE page = 0",
    "DELETE FROM snapshot WHERE page > 1",
    "DELETE FROM snapshot WHERE page = 1; UPDATE snapshot SET page = 1 WHERE page = 2",
};

START_TEST(damage_is_noticed)
{
    struct store *store = open_alone("a");
    struct pattern pattern = { .size = PAGE * 3 };
    MUST(snapshot_save(store, write_pattern, &pattern, &err));
    change_file(path_of("a/chaffd.db"), damage[_i]);
    REFUSED(snapshot_load(store, read_pattern, &pattern, &err), ERROR_DAMAGED, "of the snapshot");
    store_close(store);
}
END_TEST

void register_snapshot(TCase *tests)
{
    unit_add_table(tests, a_snapshot_is_replaced_wholly_or_not_at_all, sizes);
    unit_add_table(tests, damage_is_noticed, damage);
}
