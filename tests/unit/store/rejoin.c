/* Nodes whose PostgreSQL database has lost entries, as after a failover. */
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "store/cluster/renumber.h"
#include "store/handle.h"
#include "tests/unit/store/fixture.h"

static const struct history_query everything = { .oldest_first = true };

static const char *const tables[] = { "ledger",         "ledger_samples",  "commits",
                                      "history",        "history_samples", "history_keys",
                                      "history_shares", "traffic",         "facts",
                                      "nodes" };

static void copy_tables(const char *from, const char *to)
{
    struct buf sql = { 0 };
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        const char *source = text_of("%s%s", from, tables[i]),
                   *target = text_of("%s%s", to, tables[i]);
        buf_printf(
            &sql,
            "CREATE TABLE IF NOT EXISTS %s (LIKE %s); DELETE FROM %s; INSERT INTO %s TABLE %s;",
            target, source, target, target, source);
    }
    change_database("main", buf_text(&sql));
    buf_free(&sql);
}

static void save_database(void)
{
    copy_tables("", "old_");
}

static void restore_database(void)
{
    copy_tables("old_", "");
}

START_TEST(lost_entries_and_scans_return_as_they_were)
{
    struct store *a = open_node("a"), *b = open_node("b");
    report(a, "ann", "one");
    for (int number = 0; number < 20; number++) {
        if (number == 9)
            save_database();
        deliver(a, number, NOW + number, "ann");
    }
    report(b, "bob", "two");
    report(a, "ann", "three");
    store_close(a);
    restore_database();
    REFUSED(ledger_begin(b, &err), ERROR_UNAVAILABLE, "lacks entries");
    while (!ledger_follow(b, &err))
        usleep(1000);
    a = open_node("a");
    follow_to(b, 3);
    ck_assert_str_eq(feedback(b), "1:ann:one 2:bob:two 3:ann:three");
    expect_same_ledger(a, b);
    ck_assert(count_scans(b, everything) == 20 && total_traffic(b) == 20);
    store_close(a);
    store_close(b);
}
END_TEST

static void say(struct store *store, const char *user, int message, const char *sample,
                int64_t batch)
{
    commit_one(store, (struct entry){ .time = NOW,
                                      .user = user,
                                      .batch = batch,
                                      .fingerprint = digest_of(message),
                                      .data = span_of(sample) });
}

START_TEST(after_a_fork_lost_entries_return_once_and_overrule_nothing)
{
    struct store *a = open_node("a"), *b = open_node("b");
    say(a, "ann", 1, "kept", 0);
    say(a, "gone", 2, "erased before", 0);
    save_database();
    say(a, "ann", 3, "lost", commit_one(a, (struct entry){ .kind = ENTRY_BATCH }));
    say(a, "gone", 5, "erased before", 0);
    follow_to(b, 5);
    erase_user(a, "gone");
    commit_one(a, (struct entry){ .kind = ENTRY_UNDO, .data = span_of("{\"ranges\":[[1,4]]}") });
    say(a, "bob", 8, "erased after", 0);
    say(a, "cat", 9, "renamed after", 0);
    say(a, "ann", 10, "said again", 0);
    store_close(a);
    store_close(b);
    restore_database();

    struct store *c = open_node("c");
    erase_user(c, "bob");
    rename_user(c, "cat", "dan");
    say(c, "ann", 10, "last word", 0);
    b = open_node("b"); /* 3 to 5 become 6 to 8, and an edit and a rebuild entry follow */
    a = open_node("a"); /* 6 to 10 become 11 to 15 */
    follow_to(b, 17);
    follow_to(c, 17);
    ck_assert_str_eq(feedback(a), "1:ann:kept 5:ann:last word 7:ann:lost 14:dan:renamed after");
    ck_assert_str_eq(seqs(a, (struct ledger_query){ .batch = 6 }), "6 7");
    json_t *undo, *wanted = json_pack("{s[[ii][ii]]}", "ranges", 1, 2, 6, 7);
    MUST(ledger_first(a, LEDGER_ENTRY(12), &(int64_t){ 0 }, &undo, &err));
    ck_assert(json_equal(undo, wanted));
    json_decref(undo);
    json_decref(wanted);
    expect_same_ledger(a, b);
    expect_same_ledger(a, c);
    store_close(a);
    store_close(b);
    store_close(c);
}
END_TEST

START_TEST(numbers_in_an_entrys_data_move_with_their_entries)
{
    static const struct {
        enum entry_kind kind;
        const char *before, *after;
    } cases[] = {
        { ENTRY_UNDO, "{\"ranges\":[[9,13]]}", "{\"ranges\":[[9,10],[16,17],[33,33]]}" },
        { ENTRY_EDIT, "{\"user_hash\":11,\"entries\":[10,11],\"batches\":[13]}",
          "{\"user_hash\":11,\"entries\":[10,16],\"batches\":[33]}" },
        { ENTRY_CONTACTS, "{\"contacts\":\"b:b:b:b c:0:c:0 \"}",
          "{\"contacts\":\"b:b:b:10 c:0:c:0 \"}" },
        { ENTRY_SWEEP, "{\"sweep\":12}", "{\"sweep\":17}" },
    };
    struct move two[] = { { 10, 5 }, { 12, 20 } };
    struct buf room = { 0 };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct entry entry = { 14, .kind = cases[i].kind, .data = span_of(cases[i].before) };
        MUST(renumber_entry(&(move_list){ .items = two, .count = COUNT_OF(two) }, &entry, &room,
                            &err));
        ck_assert_str_eq(buf_text(&room), cases[i].after);
        ck_assert_int_eq(entry.seq, 34);
    }
    buf_free(&room);
}
END_TEST

static bool count_entry(void *count, const struct entry *entry)
{
    (void)entry;
    ++*(size_t *)count;
    return true;
}

START_TEST(nodes_agree_after_any_series_of_losses)
{
    static const char *const names[] = { "a", "b", "c" };
    const struct ledger_query counted = { .user = "counted" };
    unsigned state = 1;
    const int steps = 30;
    for (int step = 0; step < steps; step++) {
        struct store *store = open_node(names[pick(&state, COUNT_OF(names))]);
        const char *user = pick(&state, 2) ? "ann" : "bob";
        say(store, user, step, "x", 0);
        say(store, "counted", step, "x", 0);
        unsigned edit = pick(&state, 6);
        if (edit == 0)
            erase_user(store, user);
        else if (edit == 1)
            rename_user(store, user, user[0] == 'a' ? "bob" : "ann");
        store_close(store);
        unsigned fate = step == 0 ? 0 : pick(&state, 8);
        if (fate == 0)
            save_database();
        else if (fate < 4)
            restore_database();
    }
    for (size_t i = 0; i < COUNT_OF(names); i++)
        store_close(open_node(names[i]));
    struct store *late = open_node("late");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct store *store = open_node(names[i]);
        expect_same_ledger(store, late);
        store_close(store);
    }
    size_t found = 0;
    MUST(ledger_read(late, &counted, count_entry, &found, &err));
    ck_assert_uint_eq(found, steps);
    store_close(late);
}
END_TEST

void register_rejoin(TCase *tests)
{
    tcase_add_test(tests, lost_entries_and_scans_return_as_they_were);
    tcase_add_test(tests, after_a_fork_lost_entries_return_once_and_overrule_nothing);
    tcase_add_test(tests, numbers_in_an_entrys_data_move_with_their_entries);
    tcase_add_test(tests, nodes_agree_after_any_series_of_losses);
}
