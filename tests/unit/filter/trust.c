/* How far the site listens: trust and daily caps. */
#include "base/when.h"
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

void unit_register(TCase *tests)
{
    tcase_add_checked_fixture(tests, NULL, site_close);
    tcase_add_test(tests, a_user_against_everyone_loses_their_say_until_they_mend);
    tcase_add_test(tests, the_daily_cap_holds_unless_everyone_is_trusted);
    tcase_add_test(tests, past_the_daily_limit_a_users_reports_are_refused);
}
