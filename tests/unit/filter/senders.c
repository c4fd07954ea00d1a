/* Credit and blame follow a sender's proof: rescues, forgeries and gateways. */
#include "tests/unit/filter/shop.h"

START_TEST(credit_is_no_free_pass_and_one_report_ends_it)
{
    open_trained();
    site_train(40, 200);
    ann_writes();
    const char *reply = message(ANSWER FROM, "Re", "Yes");
    site_deliver_from(&home, reply, ANN);
    ck_assert_int_eq(site_deliver_from(&home, offer(ANSWER FROM), ANN).judgement.verdict,
                     VERDICT_SPAM);
    site_report(ANN, LABEL_SPAM, reply);
    ann_writes();
    ck_assert(credit(&home, ANSWER FROM, ANN) == 0 && credit(&home, FROM, ANN) == 0);
    site_report(ANN, LABEL_NONE, message(ANSWER FROM, "Re", "Yes"));
    ck_assert(credit(&home, FROM, ANN) > 0);
}
END_TEST

static enum outcome teach_as(enum source source, enum label label, const char *text, bool if_junked)
{
    struct sample *sample = site_read(text, &home);
    const struct feedback_request request = { ANN, label, sample, .source = source,
                                              .if_junked = if_junked };
    struct feedback_result result;
    ck_assert_ok(filter_feedback(site, &request, &result, &site_error));
    sample_free(sample);
    return result.outcome;
}

START_TEST(an_implied_label_says_nothing_of_the_sender_until_a_report_repeats_it)
{
    open_trained();
    const char *text = message(FROM, "Hello", "May we help?");
    ck_assert_int_eq(teach_as(SOURCE_IMPLIED, LABEL_HAM, text, false), OUTCOME_LEARNED);
    ck_assert(credit(&home, FROM, ANN) == 0);
    ck_assert_int_eq(teach_as(SOURCE_REPORT, LABEL_HAM, text, false), OUTCOME_LEARNED);
    ck_assert_int_eq(teach_as(SOURCE_IMPLIED, LABEL_HAM, text, false), OUTCOME_DUPLICATE);
    teach_as(SOURCE_IMPLIED, LABEL_SPAM, message(FROM, "Other", "Something else"), false);
    ck_assert(credit(&home, FROM, ANN) > 0);
}
END_TEST

START_TEST(a_conditional_rescue_counts_only_for_junked_mail)
{
    open_trained();
    ck_assert_int_eq(teach_as(SOURCE_REPORT, LABEL_HAM, ham(90), true), OUTCOME_UNKNOWN);
    ck_assert_int_eq(teach_as(SOURCE_REPORT, LABEL_HAM, spam(90), true), OUTCOME_LEARNED);
    teach_as(SOURCE_REPORT, LABEL_SPAM, ham(90), false);
    ck_assert_int_eq(teach_as(SOURCE_REPORT, LABEL_HAM, ham(90), true), OUTCOME_RELABELLED);
}
END_TEST

/* The ways in which mail can claim this sender. */
static const struct way {
    const struct envelope *host;
    const char *headers;
} ways[] = {
    { &away, PASS FROM }, { &home, FROM },      { &away, FROM },
    { &home, FAIL FROM }, { &away, FAIL FROM },
};

/* By the way of the reported message, a mark for each way of a later one. */
static const char *const credited[] = { "x....", "cx...", "x.x..", "cx.x.", "x.x.x" };
static const char *const blamed[] = { "xxxxx", ".xtxt", "..x.x", "...xt", "....x" };

static const char *edition(const struct way *way, unsigned number)
{
    return message(way->headers, "This week", strstr(newsletter(number), "\r\n\r\n") + 4);
}

/* x: the sender has credit. c: only near-copies have. */
START_TEST(credit_never_goes_to_a_weaker_proof)
{
    open_trained();
    for (unsigned i = 10; i < 14; i++)
        site_report(BOB, LABEL_SPAM, newsletter(i));
    site_report(CAT, LABEL_SPAM, newsletter(14));
    site_report_from(ways[_i].host, ANN, LABEL_HAM, edition(&ways[_i], 1));
    for (size_t k = 0; k < COUNT_OF(ways); k++) {
        ck_assert_msg((credit(ways[k].host, ways[k].headers, ANN) > 0) == (credited[_i][k] == 'x'),
                      "%zu", k);
        struct judgement ann = site_deliver_from(ways[k].host, edition(&ways[k], 2), ANN).judgement;
        ck_assert_msg((ann.parts[PART_SENDER] + ann.parts[PART_CORRECTION] < 0) ==
                          (credited[_i][k] != '.'),
                      "%zu", k);
        ck_assert(credit(ways[k].host, ways[k].headers, BOB) == 0);
    }
}
END_TEST

START_TEST(a_forger_gains_nothing_from_the_words_of_a_rescue)
{
    open_trained();
    const struct way *forged = &ways[_i];
    double before = site_deliver_from(forged->host, edition(forged, 2), ANN).judgement.score;
    site_report_from(&home, ANN, LABEL_HAM, edition(&ways[1], 1));
    struct judgement after = site_deliver_from(forged->host, edition(forged, 2), ANN).judgement;
    ck_assert(after.parts[PART_WITHHELD] > 0.2);
    ck_assert_double_eq_tol(after.score, before, 0.05);
}
END_TEST

/* x and t: the next edition is junked, by its sender or by its text alone. The sender's earlier
 * mail came from home. */
START_TEST(blame_never_goes_to_a_stronger_proof)
{
    open_trained();
    site_deliver_from(&home, message(FROM, "Hello", "May we help?"), ANN);
    site_report_from(ways[_i].host, ANN, LABEL_SPAM, edition(&ways[_i], 1));
    for (size_t k = 0; k < COUNT_OF(ways); k++) {
        struct judgement ann = site_deliver_from(ways[k].host, edition(&ways[k], 2), ANN).judgement;
        ck_assert_msg((ann.verdict == VERDICT_SPAM) == (blamed[_i][k] != '.'), "%zu", k);
    }
}
END_TEST

START_TEST(several_users_are_evidence_for_all)
{
    enum label label = _i == 0 ? LABEL_HAM : LABEL_SPAM;
    open_trained();
    site_report_from(&home, ANN, label, message(FROM, "One", "first"));
    site_report_from(&home, ANN, label, message(FROM, "Two", "second"));
    ck_assert(credit(&home, FROM, CAT) == 0);
    site_report_from(&home, BOB, label, message(FROM, "Three", "third"));
    double given = credit(&home, FROM, CAT);
    ck_assert(label == LABEL_HAM ? given > 0 : given < 0);
    ck_assert(credit(&away, FROM, CAT) == 0);
    site_report_from(&home, DAN, label == LABEL_HAM ? LABEL_SPAM : LABEL_HAM,
                     message(FROM, "Four", "fourth"));
    ck_assert(label == LABEL_HAM ? credit(&home, FROM, DAN) == 0 : credit(&home, FROM, DAN) > 0);
}
END_TEST

#define FOOTER                                                                                     \
    "\n-- \nThis mail reaches you as a member of the tulip growers' circle. To leave the circle, " \
    "change how often you hear from it or read what was written before, visit the members' pages " \
    "or write to the secretary."
#define LIST "List-Id: <tulips.circle.test>\r\n"

START_TEST(a_report_spares_mail_that_only_shares_its_frame)
{
    const char *const pairs[][4] = {
        { LIST "From: a@one.test", "Cheap watches." FOOTER, LIST "From: b@two.test",
          "Plant them deep." FOOTER },
        { BOUNCE, RETURNING("text/plain", "x1") FOOTER, BOUNCE,
          RETURNING("text/plain", "x2") FOOTER },
    };
    open_trained();
    const char *const *pair = pairs[_i];
    site_report(ANN, LABEL_SPAM, message(pair[0], "Note", pair[1]));
    ck_assert_int_eq(site_check(message(pair[0], "Note", pair[1]), ANN).judgement.verdict,
                     VERDICT_SPAM);
    ck_assert_int_ne(site_check(message(pair[2], "Note", pair[3]), ANN).judgement.verdict,
                     VERDICT_SPAM);
}
END_TEST

START_TEST(the_same_text_from_two_senders_is_two_messages)
{
    site_open(_i == 0 ? "" : "history.text=no");
    const char *real = message(FROM, "Invoice", "Please pay."),
               *fake = message("From: orders@sh0p.test", "Invoice", "Please pay.");
    site_deliver_from(&home, real, ANN);
    struct scan_result scan = site_deliver_from(&away, fake, ANN);
    ck_assert_int_eq(site_report(ANN, LABEL_HAM, real).outcome, OUTCOME_LEARNED);
    ck_assert_int_eq(site_report(ANN, LABEL_SPAM, fake).outcome, OUTCOME_LEARNED);
    struct feedback_result result;
    ck_assert_ok(filter_feedback(site, &(struct feedback_request){ ANN, LABEL_NONE, .id = scan.id },
                                 &result, &site_error));
    ck_assert(site_status().counts.learned[LABEL_HAM] == 1 &&
              site_status().counts.learned[LABEL_SPAM] == 0);
}
END_TEST

static const struct envelope gateway = { "192.0.2.1", "out.gate.test", "gate.test", SHOP };

#define TAKEN_FROM(host) "Received: from x (" host ") by in.gate.test with ESMTPS\r\n"
#define REAL TAKEN_FROM("out.mailer.test [198.51.100.7]")
#define FORGED TAKEN_FROM("unknown [203.0.113.9]") REAL

START_TEST(a_gateway_passes_on_where_mail_came_from)
{
    open_trained();
    site_deliver_from(&gateway, message(REAL FROM, "Hello", "May we help?"), ANN);
    ann_writes();
    ck_assert(credit(&gateway, REAL FROM, ANN) > 0 && credit(&gateway, FORGED FROM, ANN) == 0);
    ck_assert(credit(&away, REAL FROM, ANN) == 0);
    ck_assert_ok(add_entry("", SHOP, LIST_ALLOW));
    ck_assert(is_allowed(&gateway, REAL FROM) && !is_allowed(&gateway, FORGED FROM));
}
END_TEST

static void admin_labels_stranger(const struct envelope *host, enum label label, unsigned number)
{
    char from[64];
    snprintf(from, sizeof from, "From: a@stranger%u.test", number);
    site_report_from(
        host, "", label,
        message(from, "Note", body_of(label == LABEL_HAM ? ham(number) : spam(number))));
}

/* As a gateway; as a provider that brings all the spam but only some of the ham; and as one that
 * brings all the spam while hardly any ham is labelled. */
START_TEST(an_origin_that_nearly_all_senders_have_proves_nothing)
{
    bool provider = _i > 0;
    open_trained();
    const char *hello = message(FROM, "Hello", "May we help?");
    site_deliver_from(&gateway, hello, ANN);
    site_report_from(&gateway, BOB, LABEL_HAM, hello);
    ann_writes();
    ck_assert_ok(add_entry(ANN, SHOP, LIST_ALLOW));
    for (unsigned i = 0; _i < 2 && i < 9; i++)
        admin_labels_stranger(provider ? &home : &gateway, LABEL_HAM, 50 + i);
    for (unsigned i = 0; i < 20; i++)
        admin_labels_stranger(&gateway, LABEL_SPAM, 60 + i);
    for (int restarts = 0; restarts < 2; restarts++, site_open("policy.authserv_id=mx")) {
        ck_assert((credit(&gateway, FROM, ANN) > 0) == provider &&
                  (credit(&gateway, FROM, BOB) > 0) == provider);
        ck_assert(is_allowed(&gateway, FROM) == provider);
    }
    ck_assert_ok(add_entry("", SHOP, LIST_ALLOW));
    ck_assert_str_eq(added.origins, provider ? "gate.test" : "");
    ck_assert(credit(&gateway, PASS FROM, BOB) > 0 && credit(&gateway, ANSWER FROM, ANN) > 0);
    admin_labels_stranger(&gateway, LABEL_NONE, 60);
    ck_assert(credit(&gateway, FROM, BOB) > 0);
}
END_TEST

void unit_register(TCase *tests)
{
    tcase_add_checked_fixture(tests, NULL, site_close);
    tcase_add_test(tests, credit_is_no_free_pass_and_one_report_ends_it);
    tcase_add_test(tests, an_implied_label_says_nothing_of_the_sender_until_a_report_repeats_it);
    tcase_add_test(tests, a_conditional_rescue_counts_only_for_junked_mail);
    unit_add_table(tests, credit_never_goes_to_a_weaker_proof, ways);
    tcase_add_loop_test(tests, a_forger_gains_nothing_from_the_words_of_a_rescue, 2,
                        COUNT_OF(ways));
    unit_add_table(tests, blame_never_goes_to_a_stronger_proof, ways);
    tcase_add_loop_test(tests, several_users_are_evidence_for_all, 0, 2);
    tcase_add_loop_test(tests, a_report_spares_mail_that_only_shares_its_frame, 0, 2);
    tcase_add_loop_test(tests, the_same_text_from_two_senders_is_two_messages, 0, 2);
    tcase_add_test(tests, a_gateway_passes_on_where_mail_came_from);
    tcase_add_loop_test(tests, an_origin_that_nearly_all_senders_have_proves_nothing, 0, 3);
}
