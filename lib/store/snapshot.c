/* Pages are numbered from 0, and an empty one ends them. */
#include "store/snapshot.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

#include "store/handle.h"

#define PAGE_BYTES (256 << 10)

struct pages {
    struct db *db;
    int64_t number; /* of the next page */
    struct error *err;
    bool failed;
    struct buf unsaved;
    struct db_rows loaded;
    struct span unread;
    bool ended;
};

static int64_t checksum(int64_t number, struct span data)
{
    return (int64_t)XXH3_64bits_withSeed(data.data, data.len, (uint64_t)number);
}

static bool save_page(struct pages *pages)
{
    if (pages->unsaved.failed)
        return error_no_memory(pages->err);
    struct span data = buf_span(&pages->unsaved);
    int64_t number = pages->number++;
    bool ok =
        db_run(pages->db, "INSERT INTO snapshot VALUES (?1, ?2, ?3)",
               DB_ARGS(db_int(number), db_int(checksum(number, data)), db_blob(data)), pages->err);
    buf_clear(&pages->unsaved);
    return ok;
}

static ssize_t write_bytes(void *cookie, const char *data, size_t size)
{
    struct pages *pages = cookie;
    for (struct span rest = { data, size }; rest.len > 0 && !pages->failed;) {
        size_t room = PAGE_BYTES - pages->unsaved.len;
        struct span taken = span_take(&rest, room);
        buf_add(&pages->unsaved, taken.data, taken.len);
        if (taken.len == room)
            pages->failed = !save_page(pages);
    }
    return pages->failed ? 0 : (ssize_t)size;
}

static bool save_pages(struct pages *pages, snapshot_fn *write, void *context)
{
    FILE *stream = fopencookie(pages, "w", (cookie_io_functions_t){ .write = write_bytes });
    if (stream == NULL)
        return error_no_memory(pages->err);
    bool written = write(context, stream);
    fclose(stream);
    if (pages->failed)
        return false;
    if (!written)
        return error_set(pages->err, ERROR_UNAVAILABLE, "the model could not be written out");
    return (pages->unsaved.len == 0 || save_page(pages)) && save_page(pages);
}

bool snapshot_save(struct store *store, snapshot_fn *write, void *context, struct error *err)
{
    struct pages pages = { .db = store->local, .err = err };
    bool ok = db_begin(pages.db, DB_WRITE, err) &&
              db_run(pages.db, "DELETE FROM snapshot", DB_NO_ARGS, err) &&
              save_pages(&pages, write, context);
    buf_free(&pages.unsaved);
    return db_end(pages.db, ok, err);
}

static bool load_page(struct pages *pages)
{
    int64_t number = pages->number++;
    if (!db_select(pages->db, "SELECT checksum, data FROM snapshot WHERE page = ?1",
                   DB_ARGS(db_int(number)), &pages->loaded, pages->err))
        return false;
    const struct db_value *row = pages->loaded.count > 0 ? db_row(&pages->loaded, 0) : NULL;
    if (row == NULL || row[0].number != checksum(number, row[1].bytes))
        return error_set(pages->err, ERROR_DAMAGED, "page %" PRId64 " of the snapshot is %s",
                         number, row == NULL ? "missing" : "damaged");
    pages->unread = row[1].bytes;
    pages->ended = pages->unread.len == 0;
    return true;
}

static ssize_t read_bytes(void *cookie, char *data, size_t size)
{
    struct pages *pages = cookie;
    if (pages->unread.len == 0 && !pages->ended && !pages->failed)
        pages->failed = !load_page(pages);
    if (pages->failed)
        return -1;
    struct span taken = span_take(&pages->unread, size);
    memcpy(data, taken.data, taken.len);
    return (ssize_t)taken.len;
}

bool snapshot_load(struct store *store, snapshot_fn *read, void *context, struct error *err)
{
    struct pages pages = { .db = store->local, .err = err };
    int64_t exists;
    if (!db_number(pages.db, "SELECT 1 FROM snapshot LIMIT 1", DB_NO_ARGS, &exists, err))
        return false;
    if (exists == 0)
        return error_set(err, ERROR_MISSING, "there is no snapshot");
    FILE *stream = fopencookie(&pages, "r", (cookie_io_functions_t){ .read = read_bytes });
    if (stream == NULL)
        return error_no_memory(err);
    bool understood = read(context, stream);
    fclose(stream);
    db_rows_free(&pages.loaded);
    return !pages.failed &&
           (understood || error_set(err, ERROR_DAMAGED, "the snapshot cannot be read"));
}
