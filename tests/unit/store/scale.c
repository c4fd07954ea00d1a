/* Queries must cost the same in a store ten times the size. The measure is steps of SQLite's
 * virtual machine, which do not depend on the load. */
#include "store/handle.h"
#include "store/sqlite.h"
#include "tests/unit/store/fixture.h"

#define SMALL 200

static const struct ledger_query ledger_queries[] = {
    { .after = 50, .limit = 1 },
    { .newest_first = true, .limit = 5 },
    { .kinds = 1 << ENTRY_TOKEN },
    { .kinds = 1 << ENTRY_TOKEN | 1 << ENTRY_SETTINGS, .limit = 5 },
    { .kinds = 1 << ENTRY_REBUILD, .newest_first = true, .limit = 1 },
    { .kinds = 1 << ENTRY_TOKEN, .user = "" },
    { .sources = 1 << SOURCE_SILENCE | 1 << SOURCE_IMPORT },
    { .user = "ann" },
    { .user = "ann", .since = 1 },
    { .batch = 7 },
    { .since = 20, .until = 30 },
    { .since = 1, .newest_first = true, .limit = 5 },
    { .since = 1, .limit = 5 },
};

static void fill(struct store *store, int size)
{
    MUST(ledger_begin(store, &err));
    for (int i = 1; i <= size; i++) {
        append(store, (struct entry){
                          .time = i,
                          .kind = i == 3 ? ENTRY_TOKEN : (i % 4 ? ENTRY_FEEDBACK : ENTRY_SETTINGS),
                          .user = i == 5 ? "ann" : "",
                          .batch = i < 10 ? 7 : i / 10 * 10,
                          .source = i == 6 ? SOURCE_SILENCE : SOURCE_REPORT,
                      });
    }
    MUST(ledger_commit(store, &err));
    for (int i = 1; i <= size; i++) {
        /* One campaign reached everybody. */
        struct scan_recipient recipient = { .user = i == 5 ? "ann" : "bob" };
        struct scan_record record = scan_of(i, NOW + i);
        record.fingerprint = digest_of(i == 9 ? 9 : 0);
        record.recipients = &recipient;
        record.recipient_count = 1;
        write_scan(store, &record);
    }
}

static int64_t steps_since(struct store *store, int64_t *mark)
{
    int64_t before = *mark;
    *mark = sqlite_steps(store->local);
    return *mark - before;
}

static size_t measure(const char *folder, int size, int64_t *costs)
{
    const struct digest nine = digest_of(9), campaign = digest_of(0);
    const struct history_query history_queries[] = {
        { .id = &nine },
        { .fingerprint = &nine },
        { .fingerprint = &campaign, .limit = 1 },
        { .fingerprint = &campaign, .user = "ann" },
        { .queue_id = "Q9" },
        { .message_id = "9@example.org" },
        { .user = "ann" },
        { .user = "bob", .limit = 5 },
        { .user = "bob", .since = NOW + 20, .until = NOW + 30 },
        { .past_time = NOW + 50, .limit = 5 },
    };
    struct store *store = open_alone(folder);
    fill(store, size);
    size_t count = 0;
    int64_t mark = sqlite_steps(store->local);
    for (size_t i = 0; i < COUNT_OF(ledger_queries); i++) {
        seqs(store, ledger_queries[i]);
        costs[count++] = steps_since(store, &mark);
    }
    for (size_t i = 0; i < COUNT_OF(history_queries); i++) {
        ck_assert_int_gt(count_scans(store, history_queries[i]), 0);
        costs[count++] = steps_since(store, &mark);
    }
    deliver(store, 0, NOW + size, "ann");
    report(store, "ann", "one");
    MUST(history_trim(store, NOW + 3, INT64_MAX, &(struct trimmed){ 0 }, &err));
    costs[count++] = steps_since(store, &mark);
    store_close(store);
    return count;
}

START_TEST(costs_stay_flat)
{
    int64_t small[32] = { 0 }, large[32] = { 0 };
    size_t count = measure("small", SMALL, small);
    measure("large", SMALL * 10, large);
    for (size_t i = 0; i < count; i++)
        ck_assert_msg(small[i] > 0 && large[i] <= small[i] * 5 / 4,
                      "query %zu takes %ld steps, up from %ld", i, (long)large[i], (long)small[i]);
}
END_TEST

void register_scale(TCase *tests)
{
    tcase_add_test(tests, costs_stay_flat);
}
