#include "store/snapshot.h"

#include <glob.h>
#include <unistd.h>

#include "store/files.h"
#include "tests/unit/store/fixture.h"

#define BLOCK (64 << 10)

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

static struct snapshot save(struct store *store, int64_t position, size_t size)
{
    struct snapshot snapshot = { .position = position };
    MUST(snapshot_write(store, &snapshot, write_pattern, &(struct pattern){ .size = size }, &err));
    MUST(snapshot_seal(store, &snapshot, &err));
    return snapshot;
}

/* The path of the one snapshot that there must be. */
static const char *only_file(void)
{
    glob_t found;
    ck_assert_int_eq(glob(path_of("a/chaffd.db.snapshot-*"), 0, NULL, &found), 0);
    ck_assert_uint_eq(found.gl_pathc, 1);
    const char *path = text_of("%s", found.gl_pathv[0]);
    globfree(&found);
    return path;
}

static const size_t sizes[] = { 0, 1, BLOCK, BLOCK + 1 };

START_TEST(only_listed_snapshots_are_found_and_kept)
{
    struct store *store = open_alone("a");
    struct pattern got = { 0 };
    struct snapshots list = { { save(store, 5, 10), save(store, 9, sizes[_i]) }, 2 };
    MUST(snapshot_set_list(store, &list, &err));
    save(store, 12, 10);
    REFUSED(snapshot_write(store, &(struct snapshot){ 0 }, write_pattern,
                           &(struct pattern){ 10, true }, &err),
            ERROR_UNAVAILABLE, "cannot write");
    MUST(snapshot_list(store, &list, &err));
    ck_assert(list.count == 2 && list.items[0].position == 9);

    list.count = 1;
    MUST(snapshot_sweep(store, &list, &err));
    ck_assert_int_eq(files_size(only_file(), ""), sizes[_i]);
    REFUSED(snapshot_load(store, &list.items[1], read_pattern, &got, &err), ERROR_MISSING,
            "snapshot");
    MUST(snapshot_load(store, &list.items[0], read_pattern, &got, &err));
    ck_assert_uint_eq(got.size, sizes[_i]);
    got.fails = true;
    REFUSED(snapshot_load(store, &list.items[0], read_pattern, &got, &err), ERROR_DAMAGED,
            "another version");
    store_close(store);
}
END_TEST

static const struct {
    long size, changed_byte;
} damage[] = { { 0, -1 },
               { 2L * BLOCK, -1 },
               { 3L * BLOCK + 1, -1 },
               { 3L * BLOCK, 1 },
               { 3L * BLOCK, 3L * BLOCK - 1 } };

START_TEST(damage_is_noticed)
{
    struct store *store = open_alone("a");
    const struct snapshot snapshot = save(store, 1, 3UL * BLOCK);
    ck_assert_int_eq(truncate(only_file(), damage[_i].size), 0);
    FILE *file = fopen(only_file(), "r+e");
    ck_assert_ptr_nonnull(file);
    if (damage[_i].changed_byte >= 0 && fseek(file, damage[_i].changed_byte, SEEK_SET) == 0)
        putc(255, file);
    fclose(file);
    REFUSED(snapshot_load(store, &snapshot, read_pattern, &(struct pattern){ 0 }, &err),
            ERROR_DAMAGED, "is damaged");
    store_close(store);
}
END_TEST

void register_snapshot(TCase *tests)
{
    unit_add_table(tests, only_listed_snapshots_are_found_and_kept, sizes);
    unit_add_table(tests, damage_is_noticed, damage);
}
