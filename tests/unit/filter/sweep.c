/* What the second look finds, and how it follows the steps of a sweep. */
#include <string.h>

#include "filter/expiry.h"
#include "filter/sweep.h"
#include "tests/unit/filter/site.h"

#define CAT "cat@example.org"
#define DAN "dan@example.org"

/* Near-copies in the words of wanted mail, each from an address of its own. */
static const char *phish(unsigned copy)
{
    char from[64], subject[64];
    snprintf(from, sizeof from, "From: desk%u@help.test", copy);
    snprintf(subject, sizeof subject, "Ticket %u", copy);
    return message(from, subject, body_of(newsletter(copy)));
}

static struct scan_result cats_copy;

static void deliver_campaign(void)
{
    site_open("");
    site_train(0, 30);
    cats_copy = site_deliver(phish(3), CAT);
    ck_assert_int_ne(cats_copy.judgement.verdict, VERDICT_SPAM);
    site_deliver(ham(100), ANN " " BOB " " CAT);
}

static void two_report(void)
{
    site_report(ANN, LABEL_SPAM, phish(1));
    site_report(BOB, LABEL_SPAM, phish(2));
}

static void describe(void *text, const struct finding *finding)
{
    buf_printf(text, "%.3s %s %s;", finding->user, label_names[finding->label],
               grounds_names[finding->grounds]);
}

static const char *found(void)
{
    static char copy[256];
    struct buf text = { 0 };
    ck_assert_ok(filter_second_look(site, true, describe, &text, &site_error));
    snprintf(copy, sizeof copy, "%s", buf_text(&text));
    buf_free(&text);
    return copy;
}

static bool note(enum label label, enum sweep_outcome outcome)
{
    struct sweep_step step = { .user = CAT, .label = label, .outcome = outcome };
    ck_assert(digest_parse(cats_copy.id, &step.id));
    return filter_note_step(site, &step, &site_error);
}

START_TEST(one_users_word_moves_only_their_own_mail)
{
    site_deliver(phish(4), ANN);
    for (unsigned copy = 10; copy < 20; copy++)
        site_report(ANN, LABEL_SPAM, phish(copy));
    site_report("Ann+again@example.org", LABEL_SPAM, phish(3));
    ck_assert_str_eq(found(), "ann spam own;");
    site_report(BOB, LABEL_SPAM, phish(2));
    ck_assert_str_eq(found(), "ann spam users;cat spam users;");
}
END_TEST

START_TEST(a_regular_senders_mail_takes_three_users)
{
    site_deliver(message("From: desk5@help.test", "Hi", body_of(ham(101))), ANN);
    site_time += 2 * WHEN_DAY;
    site_deliver(phish(5), DAN);
    two_report();
    ck_assert_str_eq(found(), "cat spam users;");
    site_report("eve@example.org", LABEL_SPAM, phish(6));
    ck_assert_str_eq(found(), "cat spam users;dan spam users;");
}
END_TEST

START_TEST(the_admins_word_is_enough)
{
    site_report(NULL, LABEL_SPAM, phish(1));
    ck_assert_str_eq(found(), "cat spam admin;");
}
END_TEST

START_TEST(nothing_but_a_report_is_a_second_voice)
{
    struct sample *sample = site_read(phish(3), NULL);
    site_report(ANN, LABEL_SPAM, phish(1));
    const char *const users[] = { BOB, DAN, NULL };
    for (size_t i = 0; i < COUNT_OF(users); i++) {
        const struct feedback_request request = { users[i], LABEL_SPAM, sample,
                                                  .source = (enum source)_i };
        ck_assert_ok(filter_feedback(site, &request, &(struct feedback_result){ 0 }, &site_error));
    }
    ck_assert_str_eq(found(), _i == SOURCE_REPORT ? "cat spam users;" : "");
    sample_free(sample);
}
END_TEST

START_TEST(a_users_own_label_wins_even_just_before_the_move)
{
    two_report();
    ck_assert_str_eq(found(), "cat spam users;");
    site_report(CAT, LABEL_HAM, phish(3));
    ck_assert(!note(LABEL_SPAM, SWEEP_MOVED) && site_error.kind == ERROR_CONFLICT);
    ck_assert_str_eq(found(), "");
}
END_TEST

START_TEST(a_users_allow_entry_wins)
{
    const struct list_entry entry = { CAT, "desk3@help.test", .kind = LIST_ALLOW };
    two_report();
    site_report(NULL, LABEL_SPAM, phish(3));
    ck_assert_str_eq(found(), "cat spam users;");
    ck_assert_ok(
        filter_list_add(site, &entry, &(struct added_entry){ .waits = false }, &site_error));
    ck_assert_str_eq(found(), "");
}
END_TEST

START_TEST(a_forger_gains_nothing_from_an_allow_entry)
{
    const struct list_entry entry = { DAN, "desk5@help.test", .kind = LIST_ALLOW };
    const struct envelope elsewhere = { "198.51.100.9", "pc.other.test", "other.test", "" };
    site_deliver_from(&elsewhere, message("From: desk5@help.test", "Hi", body_of(ham(101))), DAN);
    ck_assert_ok(
        filter_list_add(site, &entry, &(struct added_entry){ .waits = false }, &site_error));
    site_deliver(phish(5), DAN);
    two_report();
    ck_assert_str_eq(found(), "cat spam users;dan spam users;");
}
END_TEST

START_TEST(a_report_that_is_taken_back_counts_no_more)
{
    two_report();
    ck_assert_str_eq(found(), "cat spam users;");
    if (_i == 0)
        site_report(BOB, LABEL_NONE, phish(2));
    else if (_i == 1)
        site_report(BOB, LABEL_HAM, phish(2));
    else if (_i == 2)
        ck_assert_ok(filter_undo(site, &(struct undo_request){ .user = BOB }, NULL, NULL,
                                 &(struct undo_result){ 0 }, &site_error));
    else
        ck_assert_ok(filter_erase_user(site, BOB, &site_error));
    ck_assert_str_eq(found(), "");
}
END_TEST

START_TEST(reports_still_count_after_a_rebuild)
{
    two_report();
    ck_assert_ok(filter_retrain(site, true, &(struct retrain_result){ 0 }, &site_error));
    ck_assert_ok(filter_rename_user(site, CAT, DAN, &site_error));
    ck_assert_str_eq(found(), "dan spam users;");
}
END_TEST

START_TEST(only_mail_delivered_in_the_last_days_is_found)
{
    site_time += SECOND_LOOK_SECONDS;
    site_check(phish(4), DAN);
    two_report();
    ck_assert_str_eq(found(), "cat spam users;");
    site_time++;
    ck_assert_str_eq(found(), "");
}
END_TEST

START_TEST(only_a_failed_step_is_tried_again)
{
    two_report();
    ck_assert_ok(note(LABEL_SPAM, SWEEP_MOVED) && note(LABEL_SPAM, (enum sweep_outcome)_i));
    ck_assert_str_eq(found(), _i == SWEEP_FAILED ? "cat spam users;" : "");
}
END_TEST

START_TEST(swept_mail_comes_back_if_the_reporters_do)
{
    two_report();
    ck_assert_ok(note(LABEL_SPAM, SWEEP_MOVED));
    site_report(ANN, LABEL_HAM, phish(3));
    site_report(BOB, LABEL_HAM, phish(3));
    site_report(ANN, LABEL_NONE, phish(1));
    site_report(BOB, LABEL_NONE, phish(2));
    ck_assert_str_eq(found(), "cat ham users;");
}
END_TEST

/* As when a mail client moves it by uploading a copy. */
START_TEST(swept_mail_counts_as_junked)
{
    const struct feedback_request request = { CAT, LABEL_HAM, .id = cats_copy.id,
                                              .if_junked = true };
    struct feedback_result result;
    if (_i)
        ck_assert_ok(note(LABEL_SPAM, SWEEP_MOVED));
    ck_assert_ok(filter_feedback(site, &request, &result, &site_error));
    ck_assert_int_eq(result.outcome, _i ? OUTCOME_LEARNED : OUTCOME_UNKNOWN);
}
END_TEST

START_TEST(silence_does_not_call_swept_spam_ham)
{
    size_t learned;
    site_open_in("trained", "");
    site_train_for_users(1000, 40);
    site_report(CAT, LABEL_SPAM, spam(100));
    cats_copy = site_deliver(ham(1), CAT);
    if (_i)
        ck_assert_ok(note(LABEL_SPAM, SWEEP_MOVED));
    site_time += 10 * WHEN_DAY;
    ck_assert_ok(filter_infer_labels(site, &learned, &site_error));
    ck_assert_uint_eq(learned, !_i);
}
END_TEST

START_TEST(steps_last_as_long_as_the_history)
{
    const struct ledger_query steps = { .kinds = 1U << ENTRY_SWEEP };
    int64_t first;
    ck_assert_ok(note(LABEL_SPAM, SWEEP_MOVED));
    site_time += (_i ? 400 : 1) * WHEN_DAY;
    ck_assert_ok(expiry_run(site, &site_error) &&
                 filter_ledger_first(site, steps, &first, NULL, &site_error));
    ck_assert_int_eq(first == 0, _i);
}
END_TEST

void unit_register(TCase *tests)
{
    tcase_add_checked_fixture(tests, deliver_campaign, site_close);
    tcase_add_test(tests, one_users_word_moves_only_their_own_mail);
    tcase_add_test(tests, a_regular_senders_mail_takes_three_users);
    tcase_add_test(tests, the_admins_word_is_enough);
    tcase_add_loop_test(tests, nothing_but_a_report_is_a_second_voice, 0, SOURCE_COUNT);
    tcase_add_test(tests, a_users_own_label_wins_even_just_before_the_move);
    tcase_add_test(tests, a_users_allow_entry_wins);
    tcase_add_test(tests, a_forger_gains_nothing_from_an_allow_entry);
    tcase_add_loop_test(tests, a_report_that_is_taken_back_counts_no_more, 0, 4);
    tcase_add_test(tests, reports_still_count_after_a_rebuild);
    tcase_add_test(tests, only_mail_delivered_in_the_last_days_is_found);
    tcase_add_loop_test(tests, only_a_failed_step_is_tried_again, 0, SWEEP_OUTCOME_COUNT);
    tcase_add_test(tests, swept_mail_comes_back_if_the_reporters_do);
    tcase_add_loop_test(tests, swept_mail_counts_as_junked, 0, 2);
    tcase_add_loop_test(tests, silence_does_not_call_swept_spam_ham, 0, 2);
    tcase_add_loop_test(tests, steps_last_as_long_as_the_history, 0, 2);
}
