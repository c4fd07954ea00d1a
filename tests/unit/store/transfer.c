#include "store/transfer.h"

#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/unit/store/fixture.h"

#define BACKUP path_of("my backup?.db")

static struct transfer_summary summary;

/* Leaves site "a" one entry ahead of its backup. */
static struct store *back_up(void)
{
    struct store *store = open_alone("a");
    struct store *reader = store_open_reader(store, &err);
    report(store, "ann", "one");
    deliver(store, 1, NOW, "ann");
    MUST(ledger_begin(store, &err));
    append(store, (struct entry){ .user = "bob", .data = span_of("two") });
    MUST(store_backup(reader, BACKUP, &summary, &err) && ledger_commit(store, &err));
    store_close(reader);
    return store;
}

START_TEST(a_backup_is_private_and_restores_elsewhere)
{
    umask(0);
    store_close(back_up());
    struct stat status;
    ck_assert_int_eq(stat(BACKUP, &status), 0);
    ck_assert_int_eq(status.st_mode & 077, 0);
    ck_assert(summary.entries == 1 && summary.scans == 1 && summary.bytes == status.st_size);

    MUST(store_restore(BACKUP, path_of("b"), NULL, NULL, &summary, &err));
    struct store *store = open_alone("b");
    ck_assert_str_eq(feedback(store), "1:ann:one");
    ck_assert_str_eq(scans(store, (struct history_query){ .user = "ann" }), "1:ann");
    ck_assert_int_eq(total_traffic(store), 1);
    store_close(store);
}
END_TEST

START_TEST(nothing_is_overwritten)
{
    struct store *store = back_up();
    REFUSED(store_backup(store, BACKUP, &summary, &err), ERROR_CONFLICT, "already exists");
    REFUSED(store_backup(store, path_of("no/folder"), &summary, &err), ERROR_UNAVAILABLE,
            "No such file");
    REFUSED(store_restore(BACKUP, path_of("a"), NULL, NULL, &summary, &err), ERROR_CONFLICT,
            "in use");
    store_close(store);

    MUST(store_restore(BACKUP, path_of("a"), NULL, NULL, &summary, &err));
    MUST(store_restore(BACKUP, path_of("a"), NULL, NULL, &summary, &err));
    glob_t kept;
    ck_assert_int_eq(glob(path_of("a/chaffd.db.*"), 0, NULL, &kept), 0);
    ck_assert_uint_eq(kept.gl_pathc, 2);
    MUST(store_verify(kept.gl_pathv[0], &summary, &err));
    ck_assert_int_eq(summary.entries, 2);
    globfree(&kept);
}
END_TEST

START_TEST(a_bad_backup_changes_nothing)
{
    store_close(back_up());
    const char *folder = path_of("b");
    REFUSED(store_restore(path_of("none"), folder, NULL, NULL, &summary, &err), ERROR_MISSING,
            "none");
    REFUSED(store_restore(unit_write("empty", span_of("")), folder, NULL, NULL, &summary, &err),
            ERROR_DAMAGED, "empty");
    change_file(BACKUP, "PRAGMA user_version = 99");
    REFUSED(store_restore(BACKUP, folder, NULL, NULL, &summary, &err), ERROR_CONFLICT, "newer");
    /* An index that disagrees with its table shows only in the thorough check. */
    change_file(BACKUP, "PRAGMA user_version = 1; PRAGMA writable_schema = ON;"
                        "UPDATE sqlite_schema SET sql = replace(sql, '(mailbox)', '(time)')");
    REFUSED(store_restore(BACKUP, folder, NULL, NULL, &summary, &err), ERROR_DAMAGED,
            "ledger_by_mailbox");
    ck_assert_int_ne(access(folder, F_OK), 0);
}
END_TEST

static const off_t cuts[] = { 1, 5000, 8191, 8192, 8193 };

START_TEST(a_file_without_its_end_is_refused)
{
    store_close(back_up());
    const char *const paths[] = { BACKUP, path_of("a/chaffd.db") };
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        struct stat status;
        ck_assert(stat(paths[i], &status) == 0 &&
                  truncate(paths[i], status.st_size - cuts[_i]) == 0);
    }
    REFUSED(store_verify(BACKUP, &summary, &err), ERROR_DAMAGED, "damaged");
    REFUSED(try_open("a", NULL), ERROR_DAMAGED, "damaged");
}
END_TEST

void register_transfer(TCase *tests)
{
    unit_add_table(tests, a_file_without_its_end_is_refused, cuts);
    tcase_add_test(tests, a_backup_is_private_and_restores_elsewhere);
    tcase_add_test(tests, nothing_is_overwritten);
    tcase_add_test(tests, a_bad_backup_changes_nothing);
}
