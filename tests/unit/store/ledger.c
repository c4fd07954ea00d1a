#include <string.h>

#include "tests/unit/store/fixture.h"

static bool check_same(void *context, const struct entry *got)
{
    struct entry *want = context;
    ck_assert(got->seq == want->seq && got->time == want->time && got->kind == want->kind &&
              got->batch == want->batch && got->label == want->label &&
              got->source == want->source && got->was == want->was);
    ck_assert_str_eq(got->user, want->user);
    ck_assert(digest_equal(&got->fingerprint, &want->fingerprint));
    ck_assert_uint_eq(got->data.len, want->data.len);
    ck_assert_mem_eq(got->data.data, want->data.data, want->data.len);
    want->seq = 0;
    return true;
}

static void expect_entry(struct store *store, struct entry want, bool without_samples)
{
    struct ledger_query query = { .after = want.seq - 1,
                                  .limit = 1,
                                  .without_samples = without_samples };
    MUST(ledger_read(store, &query, check_same, &want, &err));
    ck_assert_int_eq(want.seq, 0);
}

/* With PostgreSQL the second opening is a new node, which has only what the server kept. */
static struct store *reopen(struct store *store)
{
    bool shared = store_is_shared(store);
    store_close(store);
    return open_node(shared ? "b" : "a");
}

START_TEST(entries_come_back_whole)
{
    struct entry taught = {
        .time = -5,
        .user = "zoë'; DROP TABLE ledger; --?1$1@example.org",
        .batch = INT64_MAX,
        .data = { "a\0\xff'b", 5 },
        .label = LABEL_SPAM,
        .source = SOURCE_SILENCE,
        .was = VERDICT_UNSURE,
        .fingerprint = digest_of(-2),
    };
    struct entry token = { .time = NOW, .kind = ENTRY_TOKEN, .user = "", .data = span_of("{}") };
    struct store *store = open_node("a");
    taught.seq = commit_one(store, taught);
    token.seq = commit_one(store, token);
    store = reopen(store);

    expect_entry(store, taught, false);
    expect_entry(store, token, false);
    taught.data.len = 0;
    expect_entry(store, taught, true);
    expect_entry(store, token, true);
    store_close(store);
}
END_TEST

START_TEST(only_commits_show)
{
    struct store *store = open_node("a");
    struct store *reader = store_open_reader(store, &err);
    MUST(reader != NULL && ledger_begin(store, &err));
    append(store, (struct entry){ .user = "ann", .data = span_of("lost") });
    ck_assert_str_eq(feedback(store), "1:ann:lost");
    ck_assert_str_eq(feedback(reader), "");
    ledger_rollback(store);
    MUST(ledger_begin(store, &err) && ledger_commit(store, &err));
    report(store, "bob", "kept");
    ck_assert_str_eq(feedback(reader), "1:bob:kept");
    store_close(reader);
    store = reopen(store);
    ck_assert_str_eq(feedback(store), "1:bob:kept");
    store_close(store);
}
END_TEST

static const struct entry mixed[] = {
    { .time = 10, .kind = ENTRY_KEY, .user = "" },
    { .time = 20, .kind = ENTRY_BATCH, .user = "", .source = SOURCE_IMPORT },
    { .time = 30, .user = "ann", .batch = 2, .source = SOURCE_IMPORT },
    { .time = 50, .user = "bob" },
    { .time = 40, .user = "", .batch = 2, .source = SOURCE_IMPORT },
    { .time = 60, .kind = ENTRY_TOKEN, .user = "ann" },
    { .time = 70, .user = "ann", .source = SOURCE_SILENCE },
};

static const struct {
    struct ledger_query query;
    const char *want;
} queries[] = {
    { { 0 }, "1 2 3 4 5 6 7" },
    { { .after = 2, .before = 5 }, "3 4" },
    { { .newest_first = true, .limit = 2 }, "7 6" },
    { { .since = 40, .until = 60 }, "4 5" },
    { { .since = 30, .until = 41 }, "3 5" },
    { { .since = 71 }, "" },
    { { .until = 20 }, "1" },
    { { .kinds = 1 << ENTRY_FEEDBACK }, "3 4 5 7" },
    { { .kinds = 1 << ENTRY_KEY | 1 << ENTRY_TOKEN, .newest_first = true }, "6 1" },
    { { .kinds = 1 << ENTRY_FEEDBACK | 1 << ENTRY_KEY, .limit = 2 }, "1 3" },
    { { .sources = 1 << SOURCE_REPORT | 1 << SOURCE_SILENCE }, "4 7" },
    { { .sources = 1 << SOURCE_IMPORT, .kinds = 1 << ENTRY_FEEDBACK | 1 << ENTRY_TOKEN }, "3 5 6" },
    { { .sources = 1 << SOURCE_IMPORT, .kinds = 1 << ENTRY_BATCH }, "2" },
    { { .sources = 1 << SOURCE_SILENCE, .kinds = 1 << ENTRY_BATCH }, "" },
    { { .user = "ann" }, "3 6 7" },
    { { .user = "ann", .kinds = 1 << ENTRY_TOKEN }, "6" },
    { { .user = "" }, "1 2 5" },
    { { .user = "", .kinds = 1 << ENTRY_TOKEN | 1 << ENTRY_KEY }, "1" },
    { { .user = "nobody" }, "" },
    { { .batch = 2 }, "2 3 5" },
    { { .batch = 2, .user = "ann" }, "3" },
    { { .batch = 2, .newest_first = true, .limit = 2 }, "5 3" },
    { { .batch = 4 }, "4" },
};

START_TEST(queries_select_what_they_name)
{
    struct store *store = open_node("a");
    for (size_t i = 0; i < COUNT_OF(mixed); i++)
        commit_one(store, mixed[i]);
    for (size_t i = 0; i < COUNT_OF(queries); i++) {
        const char *got = seqs(store, queries[i].query);
        ck_assert_msg(strcmp(got, queries[i].want) == 0, "query %zu gave \"%s\"", i, got);
    }
    store_close(store);
}
END_TEST

struct counting {
    struct store *store;
    int64_t next, step, stop;
};

static bool count_with_nested_read(void *context, const struct entry *entry)
{
    struct counting *counting = context;
    ck_assert_int_eq(entry->seq, counting->next);
    ck_assert_str_eq(seqs(counting->store, (struct ledger_query){ .limit = 1 }), "1");
    counting->next += counting->step;
    return entry->seq != counting->stop;
}

START_TEST(long_reads_cross_slices_nest_and_stop)
{
    const int64_t total = DB_SLICE * 5;
    struct store *store = open_node("a");
    MUST(ledger_begin(store, &err));
    for (int64_t i = 0; i < total; i++)
        append(store, (struct entry){ .user = "ann", .data = span_of("x") });
    MUST(ledger_commit(store, &err));
    store = reopen(store);

    const struct {
        struct ledger_query query;
        int64_t stop, end;
    } reads[] = {
        { { 0 }, 0, total + 1 },
        { { .newest_first = true }, 0, 0 },
        { { .limit = DB_SLICE + 3 }, 0, DB_SLICE + 4 },
        { { 0 }, DB_SLICE, DB_SLICE + 1 },
    };
    for (size_t i = 0; i < COUNT_OF(reads); i++) {
        bool back = reads[i].query.newest_first;
        struct counting counting = { store, back ? total : 1, back ? -1 : 1, reads[i].stop };
        MUST(ledger_read(store, &reads[i].query, count_with_nested_read, &counting, &err));
        ck_assert_int_eq(counting.next, reads[i].end);
    }
    store_close(store);
}
END_TEST

START_TEST(dropping_spares_keys_and_edits_and_reuses_no_number)
{
    struct store *store = open_node("a");
    commit_one(store, (struct entry){ .kind = ENTRY_KEY });
    report(store, "ann", "one");
    rename_user(store, "ann", "bob");
    report(store, "bob", "two");
    MUST(ledger_begin(store, &err) &&
         ledger_drop(store, (const int64_t[]){ 1, 3, 4, 99 }, 4, NOW, &err) &&
         ledger_commit(store, &err));
    ck_assert_int_eq(report(store, "bob", "three"), 6);
    store = reopen(store);
    ck_assert_str_eq(seqs(store, (struct ledger_query){ 0 }), "1 2 3 5 6");
    ck_assert_str_eq(feedback(store), "2:bob:one 6:bob:three");
    store_close(store);
}
END_TEST

START_TEST(renaming_and_erasing_reach_ledger_and_history)
{
    struct store *store = open_node("a");
    report(store, "ann", "one");
    report(store, "bob", "two");
    report(store, "cat", "three");
    deliver(store, 1, NOW, "ann");
    deliver(store, 2, NOW, "ann,bob");
    deliver(store, 3, NOW, "cat,ann");
    rename_user(store, "ann", "bob");
    ck_assert_str_eq(feedback(store), "1:bob:one 2:bob:two 3:cat:three");
    ck_assert_str_eq(scans(store, (struct history_query){ .user = "bob" }),
                     "3:cat,bob 2:bob 1:bob");
    ck_assert_str_eq(
        scans(store, (struct history_query){ .user = "bob", .verdicts = 1 << VERDICT_SPAM }),
        "3:cat,bob 2:bob");
    ck_assert_str_eq(scans(store, (struct history_query){ .user = "ann" }), "");

    erase_user(store, "bob");
    store = reopen(store);
    ck_assert_str_eq(feedback(store), "3:cat:three");
    ck_assert_str_eq(seqs(store, (struct ledger_query){ .user = "bob" }), "");
    ck_assert_str_eq(scans(store, (struct history_query){ 0 }), "3:cat");
    store_close(store);
}
END_TEST

START_TEST(the_site_cannot_be_erased)
{
    struct store *store = open_node("a");
    MUST(ledger_begin(store, &err));
    REFUSED(ledger_erase_user(store, "", NOW, &err), ERROR_INVALID, "site");
    REFUSED(ledger_rename_user(store, "ann", "", NOW, &err), ERROR_INVALID, "empty");
    ledger_rollback(store);
    store_close(store);
}
END_TEST

static bool claim(struct store *store, const char *job, int64_t now)
{
    bool claimed;
    MUST(store_claim_job(store, job, now, 100, &claimed, &err));
    return claimed;
}

START_TEST(a_job_is_claimed_once_an_interval)
{
    struct store *store = open_node("a");
    ck_assert(claim(store, "silence", NOW));
    store = reopen(store);
    ck_assert(!claim(store, "silence", NOW + 99));
    ck_assert(!claim(store, "silence", NOW - 5));
    ck_assert(claim(store, "other", NOW + 99));
    ck_assert(claim(store, "silence", NOW + 100));
    ck_assert_msg(claim(store, "silence", NOW - 5000), "a wrong clock blocks the job");
    store_close(store);
}
END_TEST

static int64_t bytes_of(struct store *store, const char *user)
{
    struct ledger_usage usage;
    MUST(ledger_usage(store, user, NOW, &usage, &err));
    return usage.bytes;
}

/* Whichever entries of one sample go, and in whichever order, the others keep it. */
START_TEST(a_sample_is_stored_and_counted_once)
{
    static const char *const users[] = { "ann", "bob", "ann" };
    struct store *store = open_node("a");
    for (size_t i = 0; i < COUNT_OF(users); i++)
        report(store, users[i], "text");
    int64_t row = bytes_of(store, "bob"), sample = (int64_t)strlen("text");
    ck_assert_int_eq(bytes_of(store, "ann"), 2 * row + sample);

    int64_t first = _i % 3 + 1, second = (first + _i / 3) % 3 + 1, last = 6 - first - second;
    MUST(ledger_begin(store, &err) &&
         ledger_drop(store, (const int64_t[]){ first, second }, 2, NOW, &err) &&
         ledger_commit(store, &err));
    rename_user(store, users[last - 1], "cat");
    ck_assert_str_eq(feedback(store), text_of("%d:cat:text", (int)last));
    ck_assert_int_eq(bytes_of(store, "cat"), row + sample);
    ck_assert_int_eq(bytes_of(store, "ann") + bytes_of(store, "bob"), 0);
    if (store_is_shared(store)) {
        struct store *fresh = open_node("b");
        ck_assert_str_eq(feedback(fresh), feedback(store));
        ck_assert_int_eq(bytes_of(fresh, "cat"), row + sample);
        store_close(fresh);
    }

    erase_user(store, "cat");
    report(store, "dan", "text");
    ck_assert_int_eq(bytes_of(store, "dan"), row + sample);
    store_close(store);
}
END_TEST

void register_ledger(TCase *tests)
{
    tcase_add_test(tests, entries_come_back_whole);
    tcase_add_test(tests, only_commits_show);
    tcase_add_test(tests, queries_select_what_they_name);
    tcase_add_test(tests, long_reads_cross_slices_nest_and_stop);
    tcase_add_test(tests, dropping_spares_keys_and_edits_and_reuses_no_number);
    tcase_add_test(tests, renaming_and_erasing_reach_ledger_and_history);
    tcase_add_loop_test(tests, a_sample_is_stored_and_counted_once, 0, 6);
    tcase_add_test(tests, the_site_cannot_be_erased);
    tcase_add_test(tests, a_job_is_claimed_once_an_interval);
}
