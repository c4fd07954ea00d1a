/* The local file: who may open it, its versions, and faults of the disk. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/files.h"
#include "store/handle.h"
#include "store/old_format.h"
#include "store/schema.h"
#include "store/scrub.h"
#include "store/sqlite.h"
#include "tests/unit/store/fixture.h"

#define DATABASE path_of("a/chaffd.db")
#define PAGE_BYTES 8192

START_TEST(files_are_private_and_the_folder_is_locked)
{
    umask(0);
    struct store *store = open_alone("a");
    report(store, "ann", "one");
    const char *const names[] = { "a", "a/chaffd.db", "a/chaffd.db-wal", "a/chaffd.db-shm" };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct stat status;
        ck_assert_int_eq(stat(path_of(names[i]), &status), 0);
        ck_assert_msg((status.st_mode & 077) == 0, "%s is open to others", names[i]);
    }
    REFUSED(try_open("a", NULL), ERROR_CONFLICT, "in use");
    store_close(store);
    store_close(open_alone("a"));
    REFUSED(try_open("missing/a", NULL), ERROR_UNAVAILABLE, "No such file");
}
END_TEST

static void overwrite(off_t offset, const char *text)
{
    int fd = open(DATABASE, O_WRONLY);
    ck_assert_int_eq(pwrite(fd, text, strlen(text), offset), strlen(text));
    close(fd);
}

static void make_newer(void)
{
    change_file(DATABASE, "PRAGMA user_version = 99");
}

/* As a newer chaffd leaves it when it is killed. */
static void make_newer_in_log(void)
{
    struct db *other = sqlite_open(DATABASE, true, &err);
    MUST(other != NULL && db_script(other, "PRAGMA user_version = 99", &err));
    struct buf log = read_file(path_of("a/chaffd.db-wal")), file = read_file(DATABASE);
    db_close(other);
    unit_write("a/chaffd.db", buf_span(&file));
    unit_write("a/chaffd.db-wal", buf_span(&log));
    buf_free(&log);
    buf_free(&file);
}

static void make_foreign(void)
{
    change_file(unit_write("a/chaffd.db", span_of("")), "CREATE TABLE recipes (name)");
}

static void spoil_header(void)
{
    overwrite(0, "Dear Sir,");
}

static void spoil_page(void)
{
    overwrite(3 * PAGE_BYTES, "not a page at all");
}

static void cut_short(void)
{
    ck_assert_int_eq(truncate(DATABASE, 5 * PAGE_BYTES), 0);
}

static void leave_only_the_log(void)
{
    make_newer_in_log();
    ck_assert_int_eq(truncate(DATABASE, 0), 0);
}

static void spoil_large_file(void)
{
    change_file(DATABASE, "INSERT INTO ledger_samples VALUES (0, zeroblob(34000000), NULL)");
    spoil_page();
}

static const struct {
    void (*spoil)(void);
    enum error_kind kind;
    const char *words;
} spoiled[] = {
    { make_newer, ERROR_CONFLICT, "newer chaffd" },
    { make_newer_in_log, ERROR_CONFLICT, "newer chaffd" },
    { make_foreign, ERROR_DAMAGED, "not a chaffd database" },
    { spoil_header, ERROR_DAMAGED, "damaged" },
    { spoil_page, ERROR_DAMAGED, "damaged" },
    { cut_short, ERROR_DAMAGED, "damaged" },
    { leave_only_the_log, ERROR_DAMAGED, "damaged" },
    { spoil_large_file, ERROR_DAMAGED, "damaged" },
};

static struct buf file_and_log(void)
{
    struct buf both = read_file(DATABASE), log = read_file(path_of("a/chaffd.db-wal"));
    buf_add(&both, log.data, log.len);
    buf_free(&log);
    return both;
}

START_TEST(a_bad_file_is_refused_and_left_untouched)
{
    struct store *store = open_alone("a");
    report(store, "ann", "one");
    store_close(store);
    spoiled[_i].spoil();

    struct buf before = file_and_log();
    REFUSED(try_open("a", NULL), spoiled[_i].kind, spoiled[_i].words);
    struct buf after = file_and_log();
    ck_assert(before.len == after.len && memcmp(before.data, after.data, before.len) == 0);
    buf_free(&before);
    buf_free(&after);
}
END_TEST

static bool ignore_entry(void *context, const struct entry *entry)
{
    (void)context, (void)entry;
    return true;
}

static bool ignore_scan(void *context, const struct scan_record *record)
{
    (void)context, (void)record;
    return true;
}

START_TEST(rows_that_make_no_sense_are_errors_and_still_expire)
{
    struct store *store = open_alone("a");
    report(store, "ann", "one");
    deliver(store, 1, NOW, "ann");
    change_file(DATABASE, "UPDATE ledger SET label = 7;"
                          "UPDATE history SET judgements = substr(judgements, 1, 60)");
    REFUSED(ledger_read(store, &(struct ledger_query){ 0 }, ignore_entry, NULL, &err),
            ERROR_DAMAGED, "entry 1");
    REFUSED(history_read(store, &(struct history_query){ 0 }, ignore_scan, NULL, &err),
            ERROR_DAMAGED, "history record");
    MUST(history_trim(store, NOW + 1, INT64_MAX, &(struct trimmed){ 0 }, &err));
    ck_assert_str_eq(scans(store, (struct history_query){ 0 }), "");
    store_close(store);
}
END_TEST

static int64_t version_of(const char *path, const struct schema *schema)
{
    int64_t version = -1;
    struct db *db = sqlite_open(path, false, &err);
    MUST(db != NULL && schema_identify(db, path, schema, &version, &err));
    db_close(db);
    return version;
}

START_TEST(an_upgrade_keeps_a_copy_and_is_whole_or_nothing)
{
    const char *steps[] = { schema_local.steps[0], schema_local.steps[1],
                            "UPDATE ledger SET mailbox = upper(mailbox)", "no such statement" };
    const struct schema future = { steps, COUNT_OF(steps) };
    struct store *store = open_alone("a");
    report(store, "ann", "one");
    MUST((store->old_format = old_format_keep(store->local, DATABASE, 2, &err)) != NULL);

    REFUSED(schema_upgrade(store->local, &future, 2, &err), ERROR_UNAVAILABLE, "syntax");
    ck_assert_int_eq(version_of(DATABASE, &future), 2);
    ck_assert_str_eq(feedback(store), "1:ann:one");

    steps[3] = "UPDATE ledger SET mailbox = mailbox || '!'";
    MUST(schema_upgrade(store->local, &future, 2, &err));
    ck_assert_int_eq(version_of(DATABASE, &future), 4);
    ck_assert_str_eq(feedback(store), "1:ANN!:one");
    store_close(store);

    ck_assert_int_eq(rename(path_of("a/chaffd.db.v2"), DATABASE), 0);
    store = open_alone("a");
    ck_assert_str_eq(feedback(store), "1:ann:one");
    store_close(store);
}
END_TEST

static void limit_files(rlim_t bytes)
{
    struct rlimit limit;
    signal(SIGXFSZ, SIG_IGN);
    ck_assert_int_eq(getrlimit(RLIMIT_FSIZE, &limit), 0);
    limit.rlim_cur = bytes < limit.rlim_max ? bytes : limit.rlim_max;
    ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &limit), 0);
}

START_TEST(a_failing_disk_loses_nothing_and_needs_no_restart)
{
    static const char large[200000];
    struct store *store = open_alone("a");
    report(store, "ann", "one");
    if (_i == 0)
        limit_files((rlim_t)files_size(DATABASE, "-wal"));
    else
        MUST(db_script(store->local, "PRAGMA max_page_count = 1", &err));

    /* Even a caller that overlooks the first failure must not get a part committed. */
    MUST(ledger_begin(store, &err));
    ledger_append(store, &(struct entry){ .data = { large, sizeof large } }, &err);
    ledger_append(store, &(struct entry){ .user = "lost" }, &err);
    REFUSED(ledger_commit(store, &err), ERROR_UNAVAILABLE, "chaffd.db");
    struct scan_record record = scan_of(1, NOW);
    record.sample = (struct span){ large, sizeof large };
    REFUSED(history_write(store, &(const struct scan_record *){ &record }, 1, INT64_MAX,
                          &(struct trimmed){ 0 }, &err),
            ERROR_UNAVAILABLE, _i == 0 ? "I/O error" : "full");
    ck_assert_str_eq(feedback(store), "1:ann:one");

    limit_files(RLIM_INFINITY);
    MUST(db_script(store->local, "PRAGMA max_page_count = 1000000", &err));
    report(store, "bob", "two");
    write_scan(store, &record);
    ck_assert_str_eq(feedback(store), "1:ann:one 2:bob:two");
    ck_assert_int_eq(total_traffic(store), 1);
    store_close(store);
}
END_TEST

static int64_t sync_level(struct store *store)
{
    int64_t level;
    MUST(db_number(store->local, "SELECT * FROM pragma_synchronous", DB_NO_ARGS, &level, &err));
    return level;
}

START_TEST(only_the_ledger_is_synced_at_each_commit)
{
    enum {
        NORMAL = 1,
        FULL
    };
    struct store *store = store_open(&(struct store_options){ .folder = path_of("a") }, &err);
    MUST(store != NULL);
    for (int i = 0; i < 2; i++) {
        report(store, "ann", "one");
        ck_assert_int_eq(sync_level(store), FULL);
        deliver(store, i, NOW, "ann");
        ck_assert_int_eq(sync_level(store), NORMAL);
    }
    store_close(store);
}
END_TEST

static bool on_disk(const char *text)
{
    struct buf both = file_and_log();
    bool found = memmem(both.data, both.len, text, strlen(text)) != NULL;
    buf_free(&both);
    return found;
}

/* Returns the number of slices. */
static int scrub(struct store *store)
{
    int slices = 0;
    for (enum scrub_state state = SCRUB_UNDER_WAY; state != SCRUB_DONE; slices++) {
        MUST(store_scrub(store, &state, &err));
        ck_assert(state != SCRUB_HELD_UP);
    }
    return slices;
}

START_TEST(erasure_leaves_no_trace)
{
    struct store *store = open_alone("a");
    for (int i = 0; i < 150; i++) {
        report(store, i % 3 ? text_of("user%d", i) : "maiden-name", i % 3 ? "other" : "private");
        deliver(store, i, NOW, i % 2 ? "maiden-name" : "bob,maiden-name");
    }
    rename_user(store, "maiden-name", "married-name");
    erase_user(store, "married-name");
    ck_assert(on_disk("maiden-name") && on_disk("married-name") && on_disk("private"));
    if (_i == 1) {
        struct store *reader = store_open_reader(store, &err);
        ck_assert_int_eq(count_scans(reader, (struct history_query){ 0 }), 75);
        store_close(store); /* with a reader open the log stays, as after a crash */
        store_close(reader);
        ck_assert(on_disk("private"));
        store = open_alone("a");
    }
    scrub(store);
    ck_assert(!on_disk("maiden-name") && !on_disk("married-name") && !on_disk("private"));
    ck_assert_int_eq(count_scans(store, (struct history_query){ .user = "bob" }), 75);
    store_close(store);
}
END_TEST

/* Entries of many sizes under names in no order, so that rows move between pages. */
static void churn(struct store *store, unsigned *seed, int count, const char *suffix)
{
    static char text[20000];
    MUST(ledger_begin(store, &err));
    for (int i = 0; i < count; i++) {
        char user[32];
        snprintf(user, sizeof user, "%c%d-%s", 'a' + rand_r(seed) % 26, rand_r(seed) % 4,
                 rand_r(seed) % 2 == 0 ? suffix : "other");
        struct entry entry = { .user = user, .label = LABEL_HAM };
        entry.data = (struct span){ text, 40 + (size_t)rand_r(seed) % (i % 8 ? 900 : 19000) };
        for (size_t at = 0; at < entry.data.len; at++)
            text[at] = entry.user[at % strlen(entry.user)];
        MUST(ledger_append(store, &entry, &err));
    }
    MUST(ledger_commit(store, &err));
}

START_TEST(a_scrub_in_slices_misses_nothing_though_writes_go_on)
{
    struct store *store = open_alone("a");
    unsigned seed = (unsigned)_i;
    enum scrub_state state;
    int slices = 0;
    if (_i == 0)
        MUST(db_script(store->local, "PRAGMA auto_vacuum = FULL; VACUUM", &err));
    churn(store, &seed, 6000, "erased");
    churn(store, &seed, 6000, "kept");
    for (int i = 0; i < 26 * 4; i++)
        erase_user(store, text_of("%c%d-erased", 'a' + i / 4, i % 4));
    bool emptied;
    MUST(sqlite_empty_log(store->local, &emptied, &err));
    ck_assert(_i == 0 || (emptied && on_disk("erased"))); /* secure_delete alone is not enough */

    struct store *reader = store_open_reader(store, &err);
    churn(store, &seed, 10, "kept");
    MUST(db_script(reader->local, "BEGIN; SELECT count(*) FROM facts", &err));
    MUST(store_scrub(store, &state, &err));
    ck_assert(state == SCRUB_HELD_UP);
    store_close(reader);

    for (; state != SCRUB_DONE; slices++) {
        churn(store, &seed, 300, "kept");
        MUST(store_scrub(store, &state, &err));
    }
    churn(store, &seed, 300, "kept");
    ck_assert(!on_disk("erased") && on_disk("kept") && (_i == 0 || slices > 2));
    MUST(schema_check(store->local, DATABASE, true, &err));
    store_close(store);
}
END_TEST

static bool write_meanwhile(void *writer, const struct entry *entry)
{
    static char large[1 << 20];
    (void)entry;
    for (int i = 0; i < (SQLITE_WAL_CAP >> 20) + 4; i++) {
        large[0]++; /* or it would be stored only once */
        commit_one(writer, (struct entry){ .data = { large, sizeof large } });
        ck_assert_int_le(files_size(DATABASE, "-wal"), SQLITE_WAL_CAP);
    }
    return false;
}

START_TEST(a_slow_reader_does_not_let_the_log_grow)
{
    struct store *store = open_alone("a");
    struct store *reader = store_open_reader(store, &err);
    report(store, "ann", "one");
    report(store, "ann", "two");
    MUST(ledger_read(reader, &(struct ledger_query){ 0 }, write_meanwhile, store, &err));
    struct store_usage usage;
    MUST(store_usage(reader, &usage, &err));
    ck_assert_int_gt(usage.database_bytes + usage.wal_bytes, SQLITE_WAL_CAP);
    store_close(reader);
    store_close(store);
}
END_TEST

START_TEST(the_size_counts_what_is_still_in_the_log)
{
    static const char large[1 << 20];
    struct store *store = open_alone("a");
    commit_one(store, (struct entry){ .data = { large, sizeof large } });
    ck_assert_int_lt(files_size(DATABASE, ""), sizeof large);
    struct store_usage usage;
    MUST(store_usage(store, &usage, &err));
    ck_assert_int_gt(usage.database_bytes, sizeof large);
    store_close(store);
}
END_TEST

void register_file(TCase *tests)
{
    tcase_add_test(tests, files_are_private_and_the_folder_is_locked);
    unit_add_table(tests, a_bad_file_is_refused_and_left_untouched, spoiled);
    tcase_add_test(tests, rows_that_make_no_sense_are_errors_and_still_expire);
    tcase_add_test(tests, an_upgrade_keeps_a_copy_and_is_whole_or_nothing);
    tcase_add_loop_test(tests, a_failing_disk_loses_nothing_and_needs_no_restart, 0, 2);
    tcase_add_test(tests, only_the_ledger_is_synced_at_each_commit);
    tcase_add_loop_test(tests, erasure_leaves_no_trace, 0, 2);
    tcase_add_loop_test(tests, a_scrub_in_slices_misses_nothing_though_writes_go_on, 0, 3);
    tcase_add_test(tests, a_slow_reader_does_not_let_the_log_grow);
    tcase_add_test(tests, the_size_counts_what_is_still_in_the_log);
}
