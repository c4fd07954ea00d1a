#include <string.h>

#include "base/when.h"
#include "tests/unit/store/fixture.h"

/* With PostgreSQL, another node: it must find everything through the server. */
static struct store *open_observer(struct store *writer)
{
    struct store *store =
        store_is_shared(writer) ? open_node("b") : store_open_reader(writer, &err);
    MUST(store != NULL);
    return store;
}

static void check_judgement(const struct judgement *got, const struct judgement *want)
{
    ck_assert(got->verdict == want->verdict && got->rule == want->rule &&
              got->action == want->action && got->probability == want->probability &&
              got->threshold == want->threshold && got->score == want->score &&
              got->bayes == want->bayes && got->perceptron == want->perceptron &&
              got->personal == want->personal);
}

static bool check_same(void *context, const struct scan_record *got)
{
    const struct scan_record *want = context;
    ck_assert(digest_equal(&got->id, &want->id) &&
              digest_equal(&got->fingerprint, &want->fingerprint));
    ck_assert(got->time == want->time && got->channel == want->channel &&
              got->delivered == want->delivered && got->truncated == want->truncated);
    ck_assert_str_eq(got->queue_id, want->queue_id);
    ck_assert_str_eq(got->message_id, want->message_id);
    ck_assert_str_eq(got->sender, want->sender);
    ck_assert_str_eq(got->subject, want->subject);
    ck_assert_str_eq(got->sender_name, want->sender_name);
    ck_assert_str_eq(got->mail_from, want->mail_from);
    check_judgement(&got->judgement, &want->judgement);
    ck_assert_uint_eq(got->recipient_count, want->recipient_count);
    for (size_t i = 0; i < want->recipient_count; i++) {
        ck_assert_str_eq(got->recipients[i].user, want->recipients[i].user);
        check_judgement(&got->recipients[i].judgement, &want->recipients[i].judgement);
    }
    ck_assert_uint_eq(got->sample.len, want->sample.len);
    ck_assert_mem_eq(got->sample.data, want->sample.data, want->sample.len);
    return true;
}

START_TEST(records_come_back_whole)
{
    const struct scan_recipient recipients[] = {
        { "zoë@example.org",
          { VERDICT_SPAM,
            RULE_BLOCK,
            ACTION_REJECT,
            1,
            0.9,
            0.1,
            2,
            3,
            -4,
            { 0, -1.5, 0, -2.5 } } },
        { "", { VERDICT_HAM, RULE_ALLOW, ACTION_TAG, 0, 0.8, -1e-300, 5, 6, 7, { 7 } } },
    };
    struct scan_record record = scan_of(1, NOW);
    record.channel = CHANNEL_SPAMD;
    record.delivered = _i == 0;
    record.truncated = _i != 0;
    record.subject = "“Hi” '?1' 😀";
    record.judgement = recipients[0].judgement;
    record.recipients = recipients;
    record.recipient_count = COUNT_OF(recipients);
    record.sample = (struct span){ "\0\xff", 2 };
    struct store *store = open_node("a"), *observer = open_observer(store);
    write_scan(store, &record);

    struct history_query query = { .id = &record.id, .without_samples = _i != 0 };
    record.sample.len = _i != 0 ? 0 : record.sample.len;
    ck_assert_int_eq(count_scans(observer, query), 1);
    MUST(history_read(observer, &query, check_same, &record, &err));
    store_close(observer);
    store_close(store);
}
END_TEST

START_TEST(queries_select_what_they_name)
{
    struct store *store = open_node("a"), *observer = open_observer(store);
    deliver(store, 1, NOW, "ann");
    deliver(store, 3, NOW + 20, "bob");
    deliver(store, 2, NOW + 10, "bob,ann");
    struct scan_record copy = scan_of(4, NOW + 20);
    copy.fingerprint = digest_of(-2);
    copy.sender = "Bank_1@Example.com";
    copy.sender_name = "Zoë Müller";
    copy.mail_from = "return@relay.example";
    copy.subject = "100% FREE! É Привет 日本 \\^$.|?*+()[]{}";
    copy.judgement.verdict = VERDICT_UNSURE;
    write_scan(store, &copy);

    const struct digest id = digest_of(3), unknown = digest_of(9);
    const struct {
        struct history_query query;
        const char *want;
    } rows[] = {
        { { 0 }, "4 3:bob 2:bob,ann 1:ann" },
        { { .oldest_first = true, .limit = 2 }, "1:ann 2:bob,ann" },
        { { .id = &id }, "3:bob" },
        { { .id = &id, .user = "ann" }, "" },
        { { .id = &unknown }, "" },
        { { .fingerprint = &copy.fingerprint }, "4 2:bob,ann" },
        { { .fingerprint = &copy.fingerprint, .user = "ann" }, "2:bob,ann" },
        { { .queue_id = "Q1" }, "1:ann" },
        { { .queue_id = "Q1", .message_id = "3@example.org" }, "" },
        { { .message_id = "3@example.org" }, "3:bob" },
        { { .user = "ann", .verdicts = 1 << VERDICT_HAM, .limit = 1 }, "1:ann" },
        { { .verdicts = 1 << VERDICT_UNSURE | 1 << VERDICT_SPAM }, "4 2:bob,ann" },
        { { .verdicts = 1 << VERDICT_SPAM, .user = "bob" }, "" },
        { { .since = NOW + 10, .until = NOW + 20 }, "2:bob,ann" },
        { { .user = "bob", .since = NOW + 11 }, "3:bob" },
        { { .sender = "bANK_" }, "4" },
        { { .sender = "s_op" }, "" },
        { { .sender = "free" }, "" },
        { { .text = "% free! É" }, "4" },
        { { .text = "é пРИВЕТ 日" }, "4" },
        { { .text = "приват" }, "" },
        { { .text = "%" }, "4" },
        { { .text = "\\^$.|?*+()[]{}" }, "4" },
        { { .text = "*" }, "4" },
        { { .text = "1?0" }, "" },
        { { .text = "1.0" }, "" },
        { { .text = "[0-9]" }, "" },
        { { .text = "\xff" }, "" },
        { { .text = "example.COM" }, "4" },
        { { .text = "MÜLLER" }, "4" },
        { { .text = "@relay" }, "4" },
        { { .text = " free  " }, "4" },
        { { .text = "日本 100% zoë" }, "4" },
        { { .text = "zoë shop" }, "" },
        { { .text = "Zoë Müller <bank_1@example.com>" }, "4" },
        { { .text = "e e e e e e e e e 100% free!" }, "4" },
        { { .text = "e e e e e e e e e free! 100%" }, "" },
    };
    for (size_t i = 0; i < COUNT_OF(rows) * 2; i++) {
        const char *got = scans(i % 2 ? store : observer, rows[i / 2].query);
        ck_assert_msg(strcmp(got, rows[i / 2].want) == 0, "query %zu gave \"%s\"", i / 2, got);
    }
    store_close(observer);
    store_close(store);
}
END_TEST

static void write_many(struct store *store, int count, int per_second)
{
    static struct scan_record records[1500];
    static const struct scan_record *batch[COUNT_OF(records)];
    static const struct scan_recipient ann = { .user = "ann" };
    for (int i = 0; i < count; i++) {
        records[i] = scan_of(i + 1, NOW + i / per_second);
        records[i].queue_id = records[i].message_id = records[i].subject = "";
        records[i].recipients = &ann;
        records[i].recipient_count = 1;
        batch[i] = &records[i];
    }
    MUST(history_write(store, batch, (size_t)count, INT64_MAX, &(struct trimmed){ 0 }, &err));
    for (int sent = 0; sent < count; sent += DB_SLICE)
        follow_to(store, 0);
}

struct paging {
    struct history_query query;
    int64_t next;
};

static bool turn_page(void *context, const struct scan_record *record)
{
    struct paging *paging = context;
    struct digest want = digest_of(paging->next);
    ck_assert(digest_equal(&record->id, &want));
    paging->next += paging->query.oldest_first ? 1 : -1;
    paging->query.past_time = record->time;
    paging->query.past_serial = record->serial;
    return true;
}

START_TEST(pages_neither_skip_nor_repeat)
{
    const int total = 400;
    struct store *store = open_node("a"), *observer = open_observer(store);
    write_many(store, total, 70);
    for (int way = 0; way < 4; way++) {
        struct paging paging = { { .limit = DB_SLICE + 9, .oldest_first = way & 1 }, 1 };
        paging.query.user = way & 2 ? "ann" : NULL;
        paging.next = paging.query.oldest_first ? 1 : total;
        for (int page = 0; page < 4; page++) {
            struct history_query query = paging.query;
            MUST(history_read(observer, &query, turn_page, &paging, &err));
        }
        ck_assert_int_eq(paging.next, paging.query.oldest_first ? total + 1 : 0);
    }
    store_close(observer);
    store_close(store);
}
END_TEST

static int trim(struct store *store, int64_t before, int64_t max_bytes)
{
    int calls = 0;
    for (struct trimmed trimmed = { .more = true }; trimmed.more; calls++)
        MUST(history_trim(store, before, max_bytes, &trimmed, &err));
    return calls;
}

static int64_t history_bytes(struct store *store)
{
    struct store_usage usage;
    MUST(store_usage(store, &usage, &err));
    return usage.history_bytes;
}

START_TEST(trimming_takes_the_oldest_by_age_and_by_size)
{
    struct store *store = open_node("a"), *observer = open_observer(store);
    write_many(store, 1300, 100);
    ck_assert_int_gt(trim(store, NOW + 11, INT64_MAX), 1);
    ck_assert_int_eq(count_scans(observer, (struct history_query){ .user = "ann" }), 200);

    trim(store, 0, history_bytes(store) / 100);
    ck_assert_str_eq(scans(observer, (struct history_query){ 0 }), "1300:ann 1299:ann");
    trim(store, INT64_MAX, INT64_MAX);
    ck_assert_int_eq(history_bytes(store), 0);
    ck_assert_int_eq(total_traffic(observer), 1300);
    store_close(observer);
    store_close(store);
}
END_TEST

START_TEST(a_write_makes_room_for_itself)
{
    struct store *store = open_node("a");
    write_many(store, 100, 100);
    const int64_t cap = history_bytes(store);
    size_t displaced = 0;
    for (int i = 0; i < 50; i++) {
        const struct scan_record record = scan_of(1000 + i, NOW + 1);
        struct trimmed trimmed;
        MUST(
            history_write(store, &(const struct scan_record *){ &record }, 1, cap, &trimmed, &err));
        ck_assert_int_le(history_bytes(store), cap);
        displaced += trimmed.early;
    }
    ck_assert_int_eq(count_scans(store, (struct history_query){ .local = true }),
                     150 - (int64_t)displaced);
    ck_assert_int_eq(count_scans(store, (struct history_query){ .since = NOW + 1, .local = true }),
                     50);
    store_close(store);
}
END_TEST

START_TEST(scans_of_the_future_go_once_they_have_been_so_for_long_enough)
{
    const int64_t keep = 1000, past = NOW - 100000;
    const struct {
        int64_t now, left;
    } runs[] = {
        { past, 1300 }, /* this clock is the wrong one, and is put right */
        { NOW, 1300 },      { past + keep, 1300 }, { past - keep, 1300 },
        { past - 1, 1300 }, { past, 0 },
    };
    struct store *store = open_node("a"), *observer = open_observer(store);
    write_many(store, 1300, 100);
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        for (bool more = true; more;)
            MUST(history_trim_future(store, runs[i].now, keep, &more, &err));
        ck_assert_int_eq(count_scans(observer, (struct history_query){ 0 }), runs[i].left);
    }
    ck_assert_int_eq(history_bytes(store), 0);
    store_close(observer);
    store_close(store);
}
END_TEST

static void deliver_large(struct store *store, int number, const char *first, const char *second)
{
    static const char text[100 << 10];
    const struct scan_recipient recipients[] = { { .user = first }, { .user = second } };
    struct scan_record record = scan_of(number, NOW + number);
    record.sample = (struct span){ text, sizeof text };
    record.recipients = recipients;
    record.recipient_count = second != NULL ? 2 : 1;
    write_scan(store, &record);
}

START_TEST(past_the_size_those_who_take_most_lose_first)
{
    struct store *store = open_node("a"), *observer = open_observer(store);
    struct store_usage usage;
    deliver(store, 1, NOW, "ann");
    deliver(store, 2, NOW, "ann,info");
    for (int i = 10; i < 50; i++) {
        deliver_large(store, i, i % 2 ? "info" : "sales", i % 2 ? "sales" : "info");
        if (i < 30)
            deliver_large(store, 100 + i, "former", NULL);
    }
    rename_user(store, "former", "eve");
    MUST(store_usage(store, &usage, &err));
    ck_assert_uint_eq(usage.in_history.others, 1);

    trim(store, 0, 7 << 19);
    ck_assert_int_le(history_bytes(store), 7 << 19);
    ck_assert_int_eq(count_scans(observer, (struct history_query){ .user = "eve" }), 20);
    trim(store, 0, (2 << 20) + 1000);
    ck_assert_str_eq(scans(observer, (struct history_query){ .user = "ann" }), "2:ann,info 1:ann");
    ck_assert_int_eq(count_scans(observer, (struct history_query){ .user = "eve" }), 10);
    ck_assert_int_eq(count_scans(observer, (struct history_query){ .user = "sales" }), 10);

    trim(store, INT64_MAX, INT64_MAX);
    MUST(store_usage(store, &usage, &err));
    ck_assert_int_eq(usage.in_history.bytes, 0);
    store_close(observer);
    store_close(store);
}
END_TEST

static void keep_day(void *days, const struct traffic_day *day)
{
    buf_add(days, day, sizeof *day);
}

START_TEST(traffic_is_counted_by_day)
{
    struct store *store = open_node("a"), *observer = open_observer(store);
    const double probabilities[] = { 0, 0.049, 0.05, 1 };
    for (int i = 0; i < 4; i++) {
        struct scan_record record = scan_of(i, i < 3 ? WHEN_DAY * 8 : WHEN_DAY * 8 - 1);
        record.judgement.probability = probabilities[i];
        record.judgement.verdict = i < 3 ? VERDICT_HAM : VERDICT_SPAM;
        write_scan(store, &record);
    }
    const struct traffic_day want[] = {
        { .day = 7, .verdicts[VERDICT_SPAM] = 1, .buckets[TRAFFIC_BUCKETS - 1] = 1 },
        { .day = 8, .verdicts[VERDICT_HAM] = 3, .buckets = { 2, 1 } },
    };
    struct buf days = { 0 };
    MUST(history_traffic(observer, keep_day, &days, &err));
    ck_assert_uint_eq(days.len, sizeof want);
    ck_assert_mem_eq(days.data, want, sizeof want);
    buf_free(&days);
    store_close(observer);
    store_close(store);
}
END_TEST

void register_history(TCase *tests)
{
    tcase_add_loop_test(tests, records_come_back_whole, 0, 2);
    tcase_add_test(tests, queries_select_what_they_name);
    tcase_add_test(tests, pages_neither_skip_nor_repeat);
    tcase_add_test(tests, trimming_takes_the_oldest_by_age_and_by_size);
    tcase_add_test(tests, a_write_makes_room_for_itself);
    tcase_add_test(tests, scans_of_the_future_go_once_they_have_been_so_for_long_enough);
    tcase_add_test(tests, past_the_size_those_who_take_most_lose_first);
    tcase_add_test(tests, traffic_is_counted_by_day);
}
