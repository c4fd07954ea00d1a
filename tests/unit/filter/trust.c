/* How far the site listens: records, daily caps, and silence. */
#include "base/when.h"
#include "filter/expiry.h"
#include "tests/unit/filter/site.h"

static struct user_info account_of(const char *user)
{
    struct user_info account;
    ck_assert(filter_user(site, user, &account));
    return account;
}

START_TEST(a_user_against_everyone_loses_their_say_until_they_mend)
{
    site_open("");
    site_train_for_users(0, 90);
    for (unsigned i = 100; i < 130; i++) {
        site_report(BOB, LABEL_SPAM, ham(i));
        site_report(ANN, LABEL_SPAM, spam(i));
    }
    ck_assert(account_of(BOB).trust == 0 && account_of(BOB).contrarian);
    ck_assert(account_of(ANN).trust == 1 && !account_of(ANN).contrarian);
    ck_assert_uint_eq(site_status().contrarians, 1);
    double before = site_probe(NULL);
    ck_assert_int_eq(site_report(BOB, LABEL_SPAM, ham(200)).after.verdict, VERDICT_SPAM);
    ck_assert(site_probe(NULL) == before);
    site_time += 60 * WHEN_DAY;
    ck_assert(account_of(BOB).trust == 1);
}
END_TEST

START_TEST(the_daily_cap_holds_unless_everyone_is_trusted)
{
    site_open("learning.daily_cap=5");
    for (unsigned i = 0; i < 8; i++)
        site_report(ANN, LABEL_SPAM, spam(i));
    ck_assert_int_eq(site_status().counts.site[LABEL_SPAM], 5);
    site_time += WHEN_DAY;
    site_report(ANN, LABEL_SPAM, spam(8));
    ck_assert_int_eq(site_status().counts.site[LABEL_SPAM], 6);
    site_open("learning.daily_cap=5 learning.trust_everyone=yes");
    ck_assert_int_eq(site_status().counts.site[LABEL_SPAM], 9);
}
END_TEST

START_TEST(past_the_daily_limit_a_users_reports_are_refused)
{
    site_open("users.daily_reports=3");
    for (unsigned i = 0; i < 3; i++) {
        site_report(ANN, LABEL_SPAM, spam(i));
        site_report(NULL, LABEL_HAM, ham(i));
    }
    struct sample *sample = site_read(spam(3), NULL);
    const struct feedback_request request = { ANN, LABEL_SPAM, .sample = sample };
    struct feedback_result result;
    ck_assert(!filter_feedback(site, &request, &result, &site_error));
    ck_assert_int_eq(site_error.kind, ERROR_TOO_LARGE);
    ck_assert_int_eq(site_report(ANN, LABEL_NONE, spam(0)).outcome, OUTCOME_FORGOTTEN);
    ck_assert_int_eq(site_report(BOB, LABEL_SPAM, spam(3)).outcome, OUTCOME_LEARNED);
    ck_assert_int_eq(site_report(NULL, LABEL_HAM, ham(3)).outcome, OUTCOME_LEARNED);
    site_time += WHEN_DAY;
    ck_assert_ok(filter_feedback(site, &request, &result, &site_error));
    sample_free(sample);
}
END_TEST

static size_t wait_out_grace(void)
{
    size_t learned;
    site_time += 3 * WHEN_DAY;
    ck_assert_ok(filter_learn_from_silence(site, &learned, &site_error));
    return learned;
}

START_TEST(only_delivered_mail_of_a_reporter_teaches_by_silence)
{
    size_t learned;
    site_open("");
    site_report(ANN, LABEL_SPAM, spam(0));
    site_deliver(ham(1), ANN);
    site_deliver(ham(1), ANN);
    site_deliver(ham(2), BOB);
    site_check(ham(3), ANN);
    site_deliver(spam(4), ANN);
    site_report(ANN, LABEL_SPAM, spam(4));
    ck_assert_ok(filter_learn_from_silence(site, &learned, &site_error));
    ck_assert_uint_eq(learned, 0);
    ck_assert_uint_eq(wait_out_grace(), 1);
    ck_assert(site_status().counts.silence == 1 && site_status().counts.site[LABEL_HAM] == 1);
    ck_assert_int_eq(site_status().counts.learned[LABEL_HAM], 0);

    ck_assert_int_eq(site_report(ANN, LABEL_SPAM, ham(1)).outcome, OUTCOME_LEARNED);
    ck_assert(site_status().counts.silence == 0 && site_status().counts.site[LABEL_HAM] == 0);
}
END_TEST

START_TEST(silence_can_be_turned_off_and_stays_undone)
{
    site_open("silence.enabled=no");
    site_report(ANN, LABEL_SPAM, spam(0));
    site_deliver(ham(1), ANN);
    ck_assert_uint_eq(wait_out_grace(), 0);
    site_open("");
    const struct undo_request request = { .batch = site_status().counts.position + 1 };
    struct undo_result result;
    ck_assert_uint_eq(wait_out_grace(), 1);
    ck_assert_ok(filter_undo(site, &request, NULL, NULL, &result, &site_error));
    ck_assert_uint_eq(result.entries, 1);
    int64_t import;
    ck_assert_ok(filter_open_batch(site, SOURCE_IMPORT, "a newer batch", &import, &site_error));
    site_open("");
    ck_assert_uint_eq(wait_out_grace(), 0);
}
END_TEST

START_TEST(silence_ends_the_cold_start)
{
    site_open("");
    for (unsigned i = 0; i < 30; i++) {
        site_deliver(ham(i), ANN);
        site_report(ANN, LABEL_SPAM, spam(i));
    }
    ck_assert_int_ne(site_check(spam(100), BOB).judgement.verdict, VERDICT_SPAM);
    wait_out_grace();
    ck_assert_int_eq(site_check(spam(100), BOB).judgement.verdict, VERDICT_SPAM);
    ck_assert_int_ne(site_check(ham(100), BOB).judgement.verdict, VERDICT_SPAM);
}
END_TEST

static bool count_entry(void *context, const struct entry *entry)
{
    (void)entry;
    ++*(size_t *)context;
    return true;
}

static size_t stored(enum entry_kind kind, enum source source)
{
    const struct ledger_query query = { .kinds = 1U << kind, .sources = 1U << source };
    size_t count = 0;
    ck_assert_ok(filter_read_ledger(site, &query, count_entry, &count, &site_error));
    return count;
}

START_TEST(silence_is_capped_and_expires)
{
    site_open("silence.max_entries=20 silence.keep=60d");
    site_train(1000, 1);
    site_report(ANN, LABEL_SPAM, spam(0));
    size_t learned = 0;
    for (unsigned round = 0; round < 14; round++) {
        for (unsigned i = 0; i < 3; i++)
            site_deliver(ham(3 * round + i), ANN);
        learned += wait_out_grace();
        ck_assert_uint_le(stored(ENTRY_FEEDBACK, SOURCE_SILENCE), 20);
    }
    ck_assert_uint_gt(learned, 20);
    site_time += 61 * WHEN_DAY;
    ck_assert_ok(expiry_run(site, &site_error));
    ck_assert_uint_eq(stored(ENTRY_FEEDBACK, SOURCE_SILENCE), 0);
    ck_assert_uint_eq(stored(ENTRY_BATCH, SOURCE_IMPORT), 1);
    ck_assert(site_status().counts.silence == 0 && site_status().counts.learned[LABEL_SPAM] == 2);
}
END_TEST

void unit_register(TCase *tests)
{
    tcase_add_checked_fixture(tests, NULL, site_close);
    tcase_add_test(tests, a_user_against_everyone_loses_their_say_until_they_mend);
    tcase_add_test(tests, the_daily_cap_holds_unless_everyone_is_trusted);
    tcase_add_test(tests, past_the_daily_limit_a_users_reports_are_refused);
    tcase_add_test(tests, only_delivered_mail_of_a_reporter_teaches_by_silence);
    tcase_add_test(tests, silence_can_be_turned_off_and_stays_undone);
    tcase_add_test(tests, silence_ends_the_cold_start);
    tcase_add_test(tests, silence_is_capped_and_expires);
}
