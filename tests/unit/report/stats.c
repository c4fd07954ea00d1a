/* Stats over days that a simulated clock makes pass. */
#include "report/report.h"

#include "base/when.h"
#include "tests/unit/report/site.h"

#define ANN "ann@example.org"

static struct error err;

/* Scans a message, which an untrained site lets through, and reports it as spam. */
static void miss(struct filter *filter, const char *user, int64_t time, const char *message)
{
    site_now = time;
    site_scan(filter, user, message);
    site_teach(filter, user, LABEL_SPAM, message);
}

static void assert_day(const json_t *stats, size_t index, const char *name, json_int_t count)
{
    const json_t *day = json_array_get(json_object_get(stats, "days"), index);

    ck_assert_str_eq(json_string_value(json_object_get(day, "day")), name);
    ck_assert_int_eq(member(day, "ham") + member(day, "unsure"), count);
    ck_assert_int_eq(member(day, "misses"), count);
}

static const char *const scopes[] = { NULL, ANN };

START_TEST(days_part_at_midnight_and_quiet_ones_are_listed)
{
    struct filter *filter = site_open();

    miss(filter, ANN, NEW_YEAR - 1, "Subject: before\n\nthe period starts\n");
    miss(filter, ANN, NEW_YEAR, "Subject: first\n\nsecond of a day\n");
    miss(filter, ANN, NEW_YEAR + WHEN_DAY - 1, "Subject: last\n\nmoment before midnight\n");
    miss(filter, ANN, NEW_YEAR + 3 * WHEN_DAY, "Subject: ahead\n\nwhile the clock is wrong\n");
    miss(filter, ANN, NEW_YEAR + 2 * WHEN_DAY, "Subject: today\n\nthat ends it all\n");

    json_t *stats = report_stats(filter, scopes[_i], 3, &err);
    ck_assert_uint_eq(json_array_size(json_object_get(stats, "days")), 3);
    assert_day(stats, 0, "2026-01-01", 2);
    assert_day(stats, 1, "2026-01-02", 0);
    assert_day(stats, 2, "2026-01-03", 1);
    ck_assert_int_eq(member(json_object_get(stats, "period"), "reports"), 3);
    json_decref(stats);
    filter_close(filter);
}
END_TEST

START_TEST(only_the_busiest_users_are_listed)
{
    struct filter *filter = site_open();
    char user[USER_SIZE];

    for (int i = 0; i <= STATS_MAX_USERS; i++) {
        snprintf(user, sizeof user, "user%03d@example.org", i);
        miss(filter, user, NEW_YEAR, "Subject: for all\n\nof them\n");
    }
    miss(filter, user, NEW_YEAR, "Subject: another\n\nfor the last one\n");
    site_now = NEW_YEAR + WHEN_HOUR;

    json_t *stats = report_stats(filter, NULL, 0, &err);
    const json_t *users = json_object_get(stats, "feedback_by_user");
    ck_assert_uint_eq(json_array_size(users), STATS_MAX_USERS);
    ck_assert_str_eq(json_string_value(json_object_get(json_array_get(users, 0), "user")), user);
    ck_assert_int_eq(member(stats, "seconds_since_feedback"), WHEN_HOUR);
    json_decref(stats);

    ck_assert_ptr_null(report_stats(filter, NULL, STATS_MAX_DAYS + 1, &err));
    ck_assert_int_eq(err.kind, ERROR_INVALID);
    filter_close(filter);
}
END_TEST

void unit_register(TCase *tests)
{
    unit_add_table(tests, days_part_at_midnight_and_quiet_ones_are_listed, scopes);
    tcase_add_test(tests, only_the_busiest_users_are_listed);
}
