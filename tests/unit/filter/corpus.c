/* Personal learning on real mail: the SpamAssassin corpus. Each test prints what it measured. */
#include "model/measure.h"
#include "tests/unit/filter/spamassassin.h"

#define USERS 20

static struct judgement check(size_t at, const char *user)
{
    const struct scan_request request = { samples[at], &user, user != NULL, .unrecorded = true };
    struct scan_result result;
    if (!filter_scan(site, &request, &result, &site_error))
        ck_abort_msg("%s", site_error.text);
    return result.judgement;
}

static double ham_called_spam(size_t from, const char *user)
{
    size_t hams = 0, flagged = 0;
    for (size_t i = from; i < count; i++)
        if (labels[i] == LABEL_HAM) {
            hams++;
            flagged += check(i, user).verdict == VERDICT_SPAM;
        }
    return 100.0 * (double)flagged / (double)hams;
}

static const size_t trained_on[] = { 0, 200, 3000 };

START_TEST(fifty_spam_reports_do_not_drag_ham_along)
{
    size_t at = 0;
    site_open("");
    for (; at < trained_on[_i]; at++)
        report(at, NULL, labels[at]);
    size_t from = at;
    double before = ham_called_spam(from, ANN);
    for (int reports = 0; reports < 50; at++)
        if (labels[at] == LABEL_SPAM) {
            report(at, ANN, LABEL_SPAM);
            reports++;
        }
    double after = ham_called_spam(from, ANN);
    printf("site taught %zu: ham called spam %.2f%% before 50 spam reports, %.2f%% after\n", from,
           before, after);
    ck_assert_double_le(after - before, 0.5);
    ck_assert_double_le(before, trained_on[_i] > 200 ? 0.3 : 1);
}
END_TEST

enum last_user {
    ADMIN_TEACHES_ALL,
    LAST_IS_SILENT,
    LAST_LIES
};

/* Deals the corpus to the users in turn, all in one day. The (1-ROCA)% of all but the last. */
static double deal(const char *folder, enum last_user last)
{
    static struct scored rows[MESSAGES];
    size_t scored = 0;
    site_open_in(folder, "");
    for (size_t i = 0; i < count; i++) {
        char user[32];
        bool is_last = i % USERS == USERS - 1;
        snprintf(user, sizeof user, "user%zu@example.org", i % USERS);
        if (!is_last)
            rows[scored++] = (struct scored){ check(i, user).score, labels[i] == LABEL_SPAM };
        if (last == ADMIN_TEACHES_ALL || !is_last)
            report(i, last == ADMIN_TEACHES_ALL ? NULL : user, labels[i]);
        else if (last == LAST_LIES)
            report(i, user, labels[i] == LABEL_SPAM ? LABEL_HAM : LABEL_SPAM);
    }
    ck_assert_uint_eq(site_status().contrarians, last == LAST_LIES);
    return measure_roca_error(rows, scored);
}

START_TEST(one_liar_in_twenty_does_little_harm)
{
    double admin = deal("admin", ADMIN_TEACHES_ALL), silent = deal("silent", LAST_IS_SILENT),
           lying = deal("lying", LAST_LIES);
    printf("(1-ROCA)%%: admin teaches %.4f, one user silent %.4f, one user lying %.4f\n", admin,
           silent, lying);
    ck_assert_double_le(lying, 1.5 * silent);
    ck_assert_double_le(silent, 2 * admin);
}
END_TEST

void unit_register(TCase *tests)
{
    use_corpus(tests);
    unit_add_table(tests, fifty_spam_reports_do_not_drag_ham_along, trained_on);
    tcase_add_test(tests, one_liar_in_twenty_does_little_harm);
}
