/* The layout of a page is that of https://sqlite.org/fileformat2.html, section 1.6. */
#include "store/scrub.h"

#include <sqlite3.h>
#include <string.h>

#include "store/copies.h"
#include "store/files.h"
#include "store/handle.h"
#include "store/sql/facts.h"
#include "store/sqlite.h"

#define SLICE_BYTES (8 << 20)
#define MAX_PAGE_BYTES 65536
#define FILE_HEADER_BYTES 100 /* at the start of page 1 */

/* The first byte of a b-tree page. */
enum {
    INTERIOR_INDEX = 2,
    INTERIOR_TABLE = 5,
    LEAF_INDEX = 10,
    LEAF_TABLE = 13
};

/* Overflow and free pages start with the top byte of a page number. With fewer pages than this,
 * that is never one of the above. */
#define MAX_PAGES ((int64_t)INTERIOR_INDEX << 24)

static size_t read_16(const uint8_t *bytes)
{
    return (size_t)bytes[0] << 8 | bytes[1];
}

/* Returns whether that changed anything. */
static bool zero(uint8_t *bytes, size_t count)
{
    if (count == 0 || (bytes[0] == 0 && memcmp(bytes, bytes + 1, count - 1) == 0))
        return false;
    memset(bytes, 0, count);
    return true;
}

/* Zeroes the gap between the cell pointers and the cells, and the free blocks among the cells.
 * Returns whether that changed anything. */
static bool clear_page(uint8_t *page, size_t size, size_t header_at)
{
    const uint8_t *header = page + header_at;
    bool leaf = header[0] == LEAF_INDEX || header[0] == LEAF_TABLE;
    if (!leaf && header[0] != INTERIOR_INDEX && header[0] != INTERIOR_TABLE)
        return false;
    size_t gap = header_at + (leaf ? 8 : 12) + 2 * read_16(header + 3);
    size_t cells = read_16(header + 5) != 0 ? read_16(header + 5) : MAX_PAGE_BYTES;
    if (gap > cells || cells > size)
        return false;
    bool changed = zero(page + gap, cells - gap);
    /* A free block starts with the offset of the next, which is higher, and its own size. */
    for (size_t block = read_16(header + 1), least = cells; block >= least && block + 4 <= size;
         block = read_16(page + block)) {
        least = block + read_16(page + block + 2);
        if (least < block + 4 || least > size)
            break;
        changed |= zero(page + block + 4, least - block - 4);
    }
    return changed;
}

/* Through SQLite's own descriptor, since closing another would drop its locks. Only bytes that
 * mean nothing change, so neither a reader nor a power cut can meet half a page. */
static bool clear_pages(sqlite3 *handle, int64_t first, int64_t end, int size, struct error *err)
{
    uint8_t page[MAX_PAGE_BYTES];
    sqlite3_file *file;
    int code = sqlite3_file_control(handle, "main", SQLITE_FCNTL_FILE_POINTER, (void *)&file);
    for (int64_t number = first; code == SQLITE_OK && number < end; number++) {
        code = file->pMethods->xRead(file, page, size, (number - 1) * size);
        if (code == SQLITE_OK &&
            clear_page(page, (size_t)size, number == 1 ? FILE_HEADER_BYTES : 0))
            code = file->pMethods->xWrite(file, page, size, (number - 1) * size);
    }
    if (code == SQLITE_OK)
        code = file->pMethods->xSync(file, SQLITE_SYNC_NORMAL);
    return code == SQLITE_OK ||
           error_set(err, ERROR_UNAVAILABLE, "%s: %s", sqlite3_db_filename(handle, "main"),
                     sqlite3_errstr(code));
}

/* For a file whose pages cannot be told apart: a vast one, or one that was given auto_vacuum. */
static bool rewrite_file(struct db *db, int64_t *page, struct error *err)
{
    bool emptied = false;
    bool ok = db_script(db, "VACUUM", err) && sqlite_empty_log(db, &emptied, err);
    if (emptied)
        *page = 0;
    return ok;
}

/* Empties the write-ahead log, and clears some pages from *page on; the first is 1. Sets *page to
 * the next one, or to 0 after the last. It stays as it is while a reader holds the log. */
static bool scrub_pages(struct db *db, int64_t *page, struct error *err)
{
    sqlite3 *handle = sqlite_handle(db);
    int64_t count, size, auto_vacuum;
    bool emptied;
    if (!sqlite_empty_log(db, &emptied, err) ||
        !db_number(db, "SELECT * FROM pragma_page_count", DB_NO_ARGS, &count, err) ||
        !db_number(db, "SELECT * FROM pragma_page_size", DB_NO_ARGS, &size, err) ||
        !db_number(db, "SELECT * FROM pragma_auto_vacuum", DB_NO_ARGS, &auto_vacuum, err))
        return false;
    if (!emptied)
        return true;
    if (count >= MAX_PAGES || auto_vacuum != 0)
        return rewrite_file(db, page, err);

    /* With the write lock and an empty log, no other program can change the file meanwhile. */
    int64_t end = *page + SLICE_BYTES / size <= count ? *page + SLICE_BYTES / size : count + 1;
    bool ok = db_begin(db, DB_WRITE, err);
    if (ok && files_size(sqlite3_db_filename(handle, "main"), "-wal") <= 0 &&
        (ok = clear_pages(handle, *page, end, (int)size, err)))
        *page = end <= count ? end : 0;
    db_rollback(db);
    sqlite3_db_release_memory(handle); /* or a cached page would bring its old bytes back */
    return ok;
}

bool store_scrub(struct store *store, enum scrub_state *state, struct error *err)
{
    int64_t first, next;
    *state = SCRUB_DONE;
    if (!fact_get(store->local, FACT_UNSCRUBBED, &first, err))
        return false;
    /* The copies come last, since an upgrade's holds the scrubbing up until it is complete. */
    if ((next = first) != 0 &&
        !(scrub_pages(store->local, &next, err) && (next != 0 || copies_drop_unerased(store, err))))
        return false;
    *state = next == 0 ? SCRUB_DONE : next == first ? SCRUB_HELD_UP : SCRUB_UNDER_WAY;
    return next == first || fact_set(store->local, FACT_UNSCRUBBED, next, err);
}
