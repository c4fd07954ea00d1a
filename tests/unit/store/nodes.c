/* Several nodes on one PostgreSQL database. */
#include <inttypes.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/handle.h"
#include "store/transfer.h"
#include "tests/unit/store/fixture.h"

static const struct history_query everything = { .oldest_first = true };
static struct transfer_summary summary;

/* A server of the test's own: one that refuses connections, or takes them and says nothing. */
static const char *dead_server(bool hung)
{
    struct sockaddr_in address = { .sin_family = AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
    socklen_t size = sizeof address;
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    ck_assert(bind(fd, (struct sockaddr *)&address, size) == 0 &&
              getsockname(fd, (struct sockaddr *)&address, &size) == 0 &&
              (!hung || listen(fd, 16) == 0));
    return text_of("host=127.0.0.1 port=%d password=hunter2", ntohs(address.sin_port));
}

static struct store *open_cut_off(const char *folder)
{
    struct store *store = try_open(folder, dead_server(false));
    MUST(store != NULL);
    return store;
}

static void list_node(void *list, const struct store_node *node)
{
    buf_printf(list, "%s:%" PRId64 "+%" PRId64 " ", node->name, node->position, node->lag);
}

static const char *nodes(struct store *store)
{
    struct buf list = { 0 };
    MUST(store_nodes(store, list_node, &list, &err));
    const char *text = text_of("%s", buf_text(&list));
    buf_free(&list);
    return text;
}

START_TEST(writers_see_each_other_and_show_their_lag)
{
    struct store *a = open_node("a"), *b = open_node("b");
    report(a, "ann", "one");
    ck_assert_int_eq(report(b, "bob", "two"), 2);
    ck_assert_str_eq(feedback(b), "1:ann:one 2:bob:two");
    store_close(b);
    b = open_node("b");
    ck_assert_str_eq(nodes(b), "a:0+2 b:2+0 ");

    a->cluster->next_poll = 1e18; /* only a notification can bring it */
    follow_to(a, 2);
    report(b, "bob", "three");
    follow_to(a, 3);
    ck_assert_str_eq(feedback(a), feedback(b));
    store_close(a);
    store_close(b);
}
END_TEST

START_TEST(polling_finds_what_was_not_announced)
{
    struct store *a = open_node("a"), *b = open_node("b");
    MUST(db_run(b->cluster->db, "UNLISTEN *", DB_NO_ARGS, &err));
    follow_to(b, report(a, "ann", "one"));
    ck_assert_str_eq(feedback(b), "1:ann:one");
    store_close(a);
    store_close(b);
}
END_TEST

START_TEST(edits_come_out_the_same_on_current_lagging_and_new_nodes)
{
    struct store *writer = open_node("writer"), *lagging = open_node("lagging");
    struct history_query own = { .local = true };
    unsigned state = 1;
    for (int round = 0; round < 25; round++) {
        for (int i = 0; i < 2; i++) {
            deliver(i ? writer : lagging, round, NOW + round, "ann");
            deliver(i ? writer : lagging, round + 100, NOW + round, "bob,cat");
        }
        int64_t head = 0;
        for (int i = 0; i < 5; i++)
            head = random_step(writer, &state);
        follow_to(lagging, head);
        expect_same_ledger(writer, lagging);
        ck_assert_str_eq(scans(lagging, own), scans(writer, own));
    }
    struct store *late = open_node("late");
    expect_same_ledger(writer, late);
    ck_assert_int_eq(count_scans(late, everything), 2 * count_scans(writer, own));
    store_close(late);
    store_close(lagging);
    store_close(writer);
}
END_TEST

static bool ignore_scan(void *context, const struct scan_record *record)
{
    (void)context, (void)record;
    return true;
}

START_TEST(a_node_works_from_its_copy_in_an_outage)
{
    struct store *a = open_node("a");
    report(a, "ann", "one");
    store_close(a);
    a = try_open("a", dead_server(_i == 1));
    MUST(a != NULL);
    ck_assert_str_eq(feedback(a), "1:ann:one");
    REFUSED(ledger_begin(a, &err), ERROR_UNAVAILABLE, _i == 1 ? "does not answer" : "refused");
    ck_assert_ptr_null(strstr(err.text, "hunter2"));
    REFUSED(ledger_follow(a, &err), ERROR_UNAVAILABLE, "PostgreSQL");

    const struct digest own = digest_of(1), other = digest_of(2);
    deliver(a, 1, NOW, "ann");
    ck_assert_str_eq(scans(a, (struct history_query){ .id = &own }), "1:ann");
    ck_assert_str_eq(scans(a, (struct history_query){ .queue_id = "Q1" }), "1:ann");
    ck_assert_int_eq(total_traffic(a), 1);
    REFUSED(history_read(a, &(struct history_query){ .id = &other }, ignore_scan, NULL, &err),
            ERROR_UNAVAILABLE, "PostgreSQL");
    REFUSED(history_read(a, &everything, ignore_scan, NULL, &err), ERROR_UNAVAILABLE, "PostgreSQL");
    store_close(a);
}
END_TEST

START_TEST(scans_from_an_outage_arrive_once_and_obey_erasure)
{
    struct store *a = open_node("a"), *b = open_node("b");
    deliver(b, 1, NOW, "bob");
    store_close(b);
    b = open_cut_off("b");
    deliver(b, 2, NOW, "ann");
    deliver(b, 3, NOW + 1, "ann,bob");
    store_close(b);
    /* As if an acknowledgement had been lost. */
    change_file(path_of("b/chaffd.db"), "INSERT OR IGNORE INTO outbox SELECT place FROM history");
    erase_user(a, "ann");
    b = open_node("b");
    ck_assert_str_eq(scans(a, everything), "1:bob 3:bob");
    ck_assert_int_eq(total_traffic(a), 3);

    erase_user(a, "bob");
    deliver(b, 4, NOW + 2, "bob");
    deliver(a, 5, NOW + 1, "cat");
    ck_assert_str_eq(scans(a, everything), "5:cat");
    follow_to(b, 2);
    ck_assert_str_eq(scans(b, everything), "5:cat");
    store_close(a);
    store_close(b);
}
END_TEST

static void cut_connection(struct store *store)
{
    int64_t pid;
    MUST(db_number(store->cluster->db, "SELECT pg_backend_pid()", DB_NO_ARGS, &pid, &err));
    change_database("main", text_of("SELECT pg_terminate_backend(%" PRId64 ", 2000)", pid));
}

START_TEST(a_lost_connection_fails_its_transaction_and_no_other)
{
    struct store *a = open_node("a");
    MUST(ledger_begin(a, &err));
    append(a, (struct entry){ .user = "lost" });
    cut_connection(a);
    history_read(a, &everything, ignore_scan, NULL, &err);
    history_read(a, &everything, ignore_scan, NULL, &err);
    ledger_append(a, &(struct entry){ .user = "lost" }, &err);
    REFUSED(ledger_commit(a, &err), ERROR_UNAVAILABLE, "PostgreSQL");
    follow_to(a, 0);
    report(a, "ann", "one");
    struct store *b = open_node("b");
    ck_assert_str_eq(feedback(b), "1:ann:one");
    cut_connection(b);
    ck_assert_int_eq(report(b, "bob", "two"), 2);
    store_close(a);
    store_close(b);
}
END_TEST

START_TEST(what_only_the_server_committed_arrives_by_following)
{
    struct store *a = open_node("a");
    MUST(ledger_begin(a, &err));
    append(a, (struct entry){ .user = "ann", .data = span_of("one") });
    MUST(cluster_commit(a->cluster, a->head, &err));
    ledger_rollback(a);
    ck_assert_str_eq(feedback(a), "");
    follow_to(a, 1);
    ck_assert_str_eq(feedback(a), "1:ann:one");
    store_close(a);
}
END_TEST

START_TEST(another_ledger_is_never_joined)
{
    struct store *a = open_node("a"), *alone = open_alone("alone");
    report(a, "ann", "one");
    report(alone, "ann", "one");
    store_close(alone);
    REFUSED(try_open("alone", database("main")), ERROR_CONFLICT, "not a copy");
    REFUSED(try_open("alone", database("empty")), ERROR_CONFLICT, "chaffctl migrate");
    store_close(open_alone("alone"));
    store_close(a);
    REFUSED(try_open("a", NULL), ERROR_CONFLICT, "store.postgres");

    struct store *other = try_open("other", database("other"));
    report(other, "bob", "one");
    store_close(other);
    for (int empty = 0; empty < 2; empty++) {
        MUST((a = try_open("a", database(empty ? "empty" : "other"))) != NULL);
        REFUSED(ledger_begin(a, &err), ERROR_UNAVAILABLE,
                empty ? "has none" : "no commit in common");
        ck_assert_str_eq(feedback(a), "1:ann:one");
        store_close(a);
    }
}
END_TEST

START_TEST(clones_keep_scans_that_took_the_same_place)
{
    struct store *a = open_node("a");
    deliver(a, 1, NOW, "ann");
    store_close(a);
    MUST(mkdir(path_of("b"), 0700) == 0);
    change_file(path_of("a/chaffd.db"), text_of("VACUUM INTO '%s'", path_of("b/chaffd.db")));
    for (int i = 0; i < 2; i++) {
        struct store *clone = open_cut_off(i ? "b" : "a");
        deliver(clone, 2 + 2 * i, NOW, "ann");
        deliver(clone, 3 + 2 * i, NOW, "ann");
        store_close(clone);
    }
    a = open_node("a");
    struct store *b = open_node("b");
    ck_assert_str_eq(scans(a, everything), "1:ann 2:ann 3:ann 4:ann 5:ann");
    ck_assert_str_eq(scans(b, everything), scans(a, everything));
    ck_assert_int_eq(total_traffic(a), 5);
    store_close(a);
    store_close(b);
}
END_TEST

START_TEST(a_newer_database_and_a_bad_string_are_refused)
{
    store_close(open_node("a"));
    change_database("main", "UPDATE facts SET value = 99 WHERE name = 'format'");
    REFUSED(try_open("a", database("main")), ERROR_CONFLICT, "newer chaffd");
    const char *const strings[] = { "password=my hunter2",
                                    "postgresql://ann:hunter2%zz@localhost" };
    for (size_t i = 0; i < COUNT_OF(strings); i++) {
        REFUSED(try_open("b", strings[i]), ERROR_INVALID, "connection string");
        ck_assert_ptr_null(strstr(err.text, "hunter2"));
    }
}
END_TEST

START_TEST(a_site_moves_to_postgres_and_back)
{
    struct store *a = open_alone("a");
    report(a, "ann", "one");
    deliver(a, 1, NOW, "ann");
    rename_user(a, "ann", "bob");
    deliver(a, 2, NOW, "ann");
    REFUSED(store_migrate_to_postgres(path_of("a"), database("main"), &summary, &err),
            ERROR_CONFLICT, "in use");
    store_close(a);
    REFUSED(store_migrate_to_sqlite(path_of("a"), database("main"), &summary, &err), ERROR_CONFLICT,
            "no ledger");
    MUST(store_migrate_to_postgres(path_of("a"), database("main"), &summary, &err));
    ck_assert(summary.entries == 2 && summary.scans == 2);
    REFUSED(store_migrate_to_postgres(path_of("a"), database("main"), &summary, &err),
            ERROR_CONFLICT, "already holds");

    store_close(open_node("a"));
    struct store *b = open_node("b");
    report(b, "cat", "two");
    deliver(b, 3, NOW + 1, "cat");
    MUST(store_migrate_to_sqlite(path_of("a"), database("main"), &summary, &err));
    a = open_alone("a");
    expect_same_ledger(a, b);
    ck_assert_str_eq(scans(a, everything), "1:bob 2:ann 3:cat");
    ck_assert(total_traffic(a) == 3 && total_traffic(b) == 3);
    ck_assert_ptr_null(strstr(nodes(b), "a:"));
    store_close(a);
    store_close(b);
}
END_TEST

START_TEST(a_backup_of_a_node_rejoins_or_stands_alone)
{
    struct store *a = open_node("a");
    report(a, "ann", "one");
    MUST(store_backup(a, path_of("backup"), &summary, &err));
    report(a, "ann", "two");
    MUST(store_restore(path_of("backup"), path_of("b"), NULL, NULL, &summary, &err));
    MUST(store_restore(path_of("backup"), path_of("c"), NULL, NULL, &summary, &err));
    struct store *b = open_node("b"), *c = open_alone("c");
    expect_same_ledger(a, b);
    ck_assert_int_ne(a->identity, b->identity);
    report(c, "cat", "two");
    store_close(c);
    REFUSED(try_open("c", database("main")), ERROR_CONFLICT, "not a copy");
    store_close(a);
    store_close(b);
}
END_TEST

void register_nodes(TCase *tests)
{
    tcase_add_test(tests, writers_see_each_other_and_show_their_lag);
    tcase_add_test(tests, polling_finds_what_was_not_announced);
    tcase_add_test(tests, edits_come_out_the_same_on_current_lagging_and_new_nodes);
    tcase_add_loop_test(tests, a_node_works_from_its_copy_in_an_outage, 0, 2);
    tcase_add_test(tests, scans_from_an_outage_arrive_once_and_obey_erasure);
    tcase_add_test(tests, a_lost_connection_fails_its_transaction_and_no_other);
    tcase_add_test(tests, what_only_the_server_committed_arrives_by_following);
    tcase_add_test(tests, another_ledger_is_never_joined);
    tcase_add_test(tests, clones_keep_scans_that_took_the_same_place);
    tcase_add_test(tests, a_newer_database_and_a_bad_string_are_refused);
    tcase_add_test(tests, a_site_moves_to_postgres_and_back);
    tcase_add_test(tests, a_backup_of_a_node_rejoins_or_stands_alone);
}
