/* What feedback does, alone and from many threads. */
#include <pthread.h>
#include <stdio.h>

#include "tests/unit/filter/site.h"

static const struct outcome_case {
    enum label first, second;
    enum outcome outcome;
    int64_t spam, ham;
} outcome_cases[] = {
    { LABEL_SPAM, LABEL_SPAM, OUTCOME_DUPLICATE, 1, 0 },
    { LABEL_SPAM, LABEL_HAM, OUTCOME_RELABELLED, 0, 1 },
    { LABEL_HAM, LABEL_NONE, OUTCOME_FORGOTTEN, 0, 0 },
    { LABEL_NONE, LABEL_NONE, OUTCOME_UNKNOWN, 0, 0 },
    { LABEL_NONE, LABEL_HAM, OUTCOME_LEARNED, 0, 1 },
};

START_TEST(a_second_report_repeats_replaces_or_takes_back)
{
    const struct outcome_case *c = &outcome_cases[_i];
    site_open("");
    site_report(ANN, c->first, spam(1));
    ck_assert_int_eq(site_report(ANN, c->second, spam(1)).outcome, c->outcome);
    for (int restarts = 0; restarts < 2; restarts++, site_open("")) {
        ck_assert_int_eq(site_status().counts.learned[LABEL_SPAM], c->spam);
        ck_assert_int_eq(site_status().counts.learned[LABEL_HAM], c->ham);
        ck_assert_int_eq(site_status().counts.site[LABEL_SPAM], c->spam);
    }
}
END_TEST

START_TEST(repeats_within_one_commit_are_seen)
{
    site_open("");
    struct sample *sample = site_read(spam(1), NULL);
    const struct feedback_request requests[] = { { ANN, LABEL_SPAM, .sample = sample },
                                                 { ANN, LABEL_SPAM, .sample = sample },
                                                 { ANN, LABEL_HAM, .sample = sample } };
    struct feedback_result results[COUNT_OF(requests)];
    ck_assert_ok(filter_feedback_many(site, requests, COUNT_OF(requests), results, &site_error));
    ck_assert_int_eq(results[0].outcome, OUTCOME_LEARNED);
    ck_assert_int_eq(results[1].outcome, OUTCOME_DUPLICATE);
    ck_assert_int_eq(results[1].entry, 0);
    ck_assert_int_eq(results[2].outcome, OUTCOME_RELABELLED);
    sample_free(sample);
}
END_TEST

START_TEST(the_site_counts_a_message_once)
{
    site_open("learning.trust_everyone=yes");
    site_train(0, 20);
    site_report(ANN, LABEL_SPAM, newsletter(1));
    struct judgement once = site_check(newsletter(2), NULL).judgement;
    site_report(BOB, LABEL_SPAM, newsletter(1));
    struct judgement twice = site_check(newsletter(2), NULL).judgement;
    ck_assert(twice.bayes == once.bayes && twice.perceptron == once.perceptron);
    ck_assert_int_eq(site_status().counts.site[LABEL_SPAM], 21);
}
END_TEST

START_TEST(the_site_takes_no_side_in_a_tie_and_the_admin_breaks_it)
{
    site_open("");
    site_report(ANN, LABEL_HAM, newsletter(1));
    site_report(BOB, LABEL_SPAM, newsletter(1));
    ck_assert_int_eq(site_status().counts.site[LABEL_SPAM] + site_status().counts.site[LABEL_HAM],
                     0);
    site_report("cat@example.org", LABEL_HAM, newsletter(1));
    ck_assert_int_eq(site_status().counts.site[LABEL_HAM], 1);
    site_report(NULL, LABEL_SPAM, newsletter(1));
    ck_assert_int_eq(site_status().counts.site[LABEL_SPAM], 1);
    site_report(NULL, LABEL_NONE, newsletter(1));
    ck_assert_int_eq(site_status().counts.site[LABEL_HAM], 1);
}
END_TEST

START_TEST(an_id_names_a_scan_for_its_recipients_alone)
{
    site_open("");
    struct scan_result scan = site_deliver(spam(1), ANN);
    if (_i == 1)
        site_open("");
    struct feedback_request request = { BOB, LABEL_SPAM, .id = scan.id };
    struct feedback_result result;
    ck_assert(!filter_feedback(site, &request, &result, &site_error));
    ck_assert_int_eq(site_error.kind, ERROR_MISSING);
    request.user = "Ann+shop@Example.ORG";
    ck_assert_ok(filter_feedback(site, &request, &result, &site_error));
    ck_assert_int_eq(site_report(ANN, LABEL_SPAM, spam(1)).outcome, OUTCOME_DUPLICATE);
}
END_TEST

START_TEST(without_text_an_id_can_only_be_forgotten)
{
    site_open("history.text=no");
    struct scan_result scan = site_deliver(spam(1), ANN);
    struct feedback_request request = { ANN, LABEL_SPAM, .id = scan.id };
    struct feedback_result result;
    ck_assert(!filter_feedback(site, &request, &result, &site_error));
    ck_assert_int_eq(site_error.kind, ERROR_CONFLICT);
    site_report(ANN, LABEL_SPAM, spam(1));
    request.label = LABEL_NONE;
    ck_assert_ok(filter_feedback(site, &request, &result, &site_error));
    ck_assert_int_eq(result.outcome, OUTCOME_FORGOTTEN);
}
END_TEST

START_TEST(a_mailbox_copy_is_learned_with_the_envelope_of_its_scan)
{
    site_open("");
    site_train(0, 20);
    site_deliver(ham(50), ANN);
    site_report(ANN, LABEL_HAM, ham(50));
    site_deliver(newsletter(1), ANN);
    site_report(ANN, LABEL_SPAM, newsletter(1));
    ck_assert(site_deliver(spam(51), NULL).judgement.score !=
              site_check(spam(51), NULL).judgement.score);

    double scanned = site_deliver(newsletter(2), BOB).judgement.score;
    site_check(newsletter(2), BOB);
    ck_assert(site_report(BOB, LABEL_SPAM, newsletter(2)).before.score == scanned);
}
END_TEST

START_TEST(bad_feedback_is_refused_whole)
{
    site_open("");
    struct sample *good = site_read(spam(1), NULL), *empty = site_read("\r\n", NULL);
    const struct feedback_request bad[] = {
        { ANN, LABEL_SPAM, .sample = empty },
        { ANN, LABEL_SPAM, .id = "not hex" },
        { "a\x01@b", LABEL_SPAM, .sample = good },
        { "@example.org", LABEL_SPAM, .sample = good },
        { ANN, LABEL_SPAM, .sample = good, .batch = 1 },
        { ANN, LABEL_SPAM, .sample = good, .batch = -4 },
    };
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        const struct feedback_request requests[] = { { ANN, LABEL_SPAM, .sample = good }, bad[i] };
        struct feedback_result results[2];
        ck_assert_msg(!filter_feedback_many(site, requests, 2, results, &site_error), "row %zu", i);
    }
    ck_assert_int_eq(site_status().counts.learned[LABEL_SPAM], 0);
    sample_free(good);
    sample_free(empty);
}
END_TEST

enum {
    THREADS = 6,
    EACH = 40
};

static void *report_many(void *context)
{
    unsigned thread = *(const unsigned *)context;
    char user[32];
    snprintf(user, sizeof user, "user%u@example.org", thread);
    for (unsigned i = 0; i < EACH; i++) {
        unsigned number = 100 + thread * EACH + i;
        site_deliver(spam(number), user);
        site_report(user, i % 2 ? LABEL_SPAM : LABEL_HAM, i % 2 ? spam(number) : ham(number));
    }
    return NULL;
}

START_TEST(feedback_during_rebuilds_equals_a_replay)
{
    pthread_t threads[THREADS];
    unsigned numbers[THREADS];
    struct retrain_result retrained;
    site_open("");
    site_train(0, 20);
    for (unsigned i = 0; i < THREADS; i++) {
        numbers[i] = i;
        ck_assert_int_eq(pthread_create(&threads[i], NULL, report_many, &numbers[i]), 0);
    }
    for (int i = 0; i < 3; i++)
        ck_assert_ok(filter_retrain(site, true, &retrained, &site_error));
    for (unsigned i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);

    ck_assert_int_eq(site_status().counts.learned[LABEL_SPAM], 20 + THREADS * EACH / 2);
    double live = site_probe("user1@example.org");
    site_open("");
    ck_assert(site_probe("user1@example.org") == live);
    ck_assert_ok(filter_retrain(site, true, &retrained, &site_error));
    ck_assert(site_probe("user1@example.org") == live);
}
END_TEST

void unit_register(TCase *tests)
{
    tcase_add_checked_fixture(tests, NULL, site_close);
    unit_add_table(tests, a_second_report_repeats_replaces_or_takes_back, outcome_cases);
    tcase_add_test(tests, repeats_within_one_commit_are_seen);
    tcase_add_test(tests, the_site_counts_a_message_once);
    tcase_add_test(tests, the_site_takes_no_side_in_a_tie_and_the_admin_breaks_it);
    tcase_add_loop_test(tests, an_id_names_a_scan_for_its_recipients_alone, 0, 2);
    tcase_add_test(tests, without_text_an_id_can_only_be_forgotten);
    tcase_add_test(tests, a_mailbox_copy_is_learned_with_the_envelope_of_its_scan);
    tcase_add_test(tests, bad_feedback_is_refused_whole);
    tcase_add_test(tests, feedback_during_rebuilds_equals_a_replay);
}
