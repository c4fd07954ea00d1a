/* Verdicts and actions: thresholds, corrections, lists, several recipients. */
#include <stdio.h>

#include "tests/unit/filter/site.h"

static const char *gtube(void)
{
    return message("From: test@example.net", "test",
                   "XJS*C4JDBQADN1.NSBN3*2IDNEN*GTUBE-STANDARD-ANTI-UBE-TEST-EMAIL*C.34X");
}

static enum verdict verdict_of(const char *text, const char *user)
{
    return site_deliver(text, user).judgement.verdict;
}

START_TEST(an_untrained_site_calls_only_gtube_spam)
{
    site_open("");
    for (unsigned i = 0; i < 30; i++)
        site_report(NULL, LABEL_SPAM, spam(i));
    struct judgement judgement = site_check(spam(1), ANN).judgement;
    ck_assert_int_ne(judgement.verdict, VERDICT_SPAM);
    ck_assert_int_eq(judgement.rule, RULE_UNTRAINED);
    ck_assert(judgement_points(&judgement) < SPAM_POINTS);
    ck_assert_int_eq(verdict_of(gtube(), ANN), VERDICT_SPAM);
}
END_TEST

START_TEST(a_correction_sticks_for_its_mailbox_alone)
{
    site_open("");
    site_train(0, _i == 0 ? 0 : 40);
    site_report_from(&usual_host, ANN, LABEL_HAM, newsletter(1));
    struct feedback_result junked = site_report(BOB, LABEL_SPAM, newsletter(1));
    ck_assert(junked.after.score > junked.before.score);
    for (unsigned edition = 2; edition < 12; edition++) {
        ck_assert_int_eq(verdict_of(newsletter(edition), ANN), VERDICT_HAM);
        ck_assert_int_eq(verdict_of(newsletter(edition), BOB), VERDICT_SPAM);
        ck_assert(site_check(ham(edition + 100), BOB).judgement.personal == 0);
    }
    site_report(BOB, LABEL_NONE, newsletter(1));
    ck_assert(site_check(newsletter(2), BOB).judgement.personal == 0);
}
END_TEST

#define PINGS "From: no-reply@pings.example"
#define FOOTER                                                                                     \
    "\n-- \nGarden club mailing list. To leave it or change your settings, write to the "          \
    "secretary."

static const struct likeness_case {
    const char *label, *reported[3], *later[3];
    bool sticks;
} likeness_cases[] = {
    { "mostly date, count and id",
      { PINGS, "Bob, you have 19 notifications",
        "Hello Bob! Tuesday 5 January 2027 https://pings.example/n/49504d30ea2f" },
      { PINGS, "Bob, you have 32 notifications",
        "Dear Bob! Friday 12 February 2027 https://pings.example/n/ffe77a7423ee" },
      true },
    { "a campaign from another sender",
      { "From: a@one.example", "Your prize",
        "Dear Bob, you have won a luxury watch in our draw. Claim it today with code 88213 before "
        "it goes to someone else." },
      { "From: b@two.example", "Your prize",
        "Hi Robert, you have won a luxury watch in our draw. Claim it today with code 1907x before "
        "it goes to someone else." },
      true },
    { "only the footer",
      { "From: a@one.example", "Watches",
        "Cheap luxury watches, order now while stocks last." FOOTER },
      { "From: pat@example.net", "Tulips", "When should I plant them in heavy clay?" FOOTER },
      false },
    { "only the sender",
      { "From: pat@example.net", "Fwd: good luck",
        "Send this to ten friends today or bad luck will follow you all year." },
      { "From: pat@example.net", "Minutes",
        "Here are the notes from this morning. Could you check the budget figures?" },
      false },
};

START_TEST(short_mail_is_corrected_only_if_it_is_a_near_copy)
{
    const struct likeness_case *c = &likeness_cases[_i];
    site_open("");
    site_report(BOB, LABEL_SPAM, message(c->reported[0], c->reported[1], c->reported[2]));
    struct judgement later =
        site_check(message(c->later[0], c->later[1], c->later[2]), BOB).judgement;
    ck_assert_msg(c->sticks ? later.verdict == VERDICT_SPAM : later.personal < 0.1, "%s", c->label);
}
END_TEST

START_TEST(a_correction_outlasts_what_the_site_learns_later)
{
    site_open("");
    site_train(0, 40);
    site_report_from(&usual_host, ANN, LABEL_HAM, newsletter(1));
    for (unsigned edition = 2; edition < 12; edition++)
        site_report(NULL, LABEL_SPAM, newsletter(edition));
    ck_assert_int_eq(verdict_of(newsletter(20), BOB), VERDICT_SPAM);
    ck_assert_int_eq(verdict_of(newsletter(20), ANN), VERDICT_HAM);
    site_report_from(&usual_host, ANN, LABEL_SPAM, newsletter(21));
    ck_assert_int_eq(verdict_of(newsletter(22), ANN), VERDICT_SPAM);
}
END_TEST

START_TEST(one_users_word_junks_nothing_for_others_until_a_second_agrees)
{
    site_open("");
    site_train(0, 40);
    double before = site_check(newsletter(9), ANN).judgement.score;
    for (unsigned edition = 1; edition < 4; edition++)
        site_report(BOB, LABEL_SPAM, newsletter(edition));
    site_open("");
    struct judgement held = site_check(newsletter(9), ANN).judgement;
    ck_assert(held.score > before && held.verdict == VERDICT_UNSURE &&
              held.rule == RULE_UNCONFIRMED);
    ck_assert_int_ne(verdict_of(message("From: weekly@news.test", "This week", "Other news"), ANN),
                     VERDICT_SPAM);
    ck_assert_int_eq(verdict_of(spam(100), ANN), VERDICT_SPAM);
    site_report("cat@example.org", LABEL_SPAM, newsletter(4));
    ck_assert_int_eq(verdict_of(newsletter(9), ANN), VERDICT_SPAM);
}
END_TEST

static const char *shop_mail(unsigned shop, unsigned edition)
{
    char from[64];
    snprintf(from, sizeof from, "From: news@shop%u.test", shop);
    struct buf body = { 0 };
    buf_printf(&body, "View this in your browser. Unsubscribe or manage preferences. Edition %u. ",
               edition);
    for (unsigned i = 0; i < 12; i++)
        buf_printf(&body, "x%c%cq ", 'a' + shop, 'a' + i);
    const char *text = message(from, "Our newsletter", buf_text(&body));
    buf_free(&body);
    return text;
}

START_TEST(a_run_of_reports_by_one_user_is_still_one_users_word)
{
    site_open("");
    site_train(0, 40);
    for (unsigned shop = 0; shop < 6; shop++)
        site_deliver(shop_mail(shop, 1), BOB);
    for (unsigned shop = 0; shop < 6; shop++)
        site_report(BOB, LABEL_SPAM, shop_mail(shop, 1));
    for (unsigned shop = 0; shop < 6; shop++)
        ck_assert_int_ne(verdict_of(shop_mail(shop, 2), ANN), VERDICT_SPAM);
}
END_TEST

START_TEST(the_admins_report_changes_the_next_verdict)
{
    site_open("");
    site_train(0, 40);
    ck_assert_int_eq(site_check(ham(100), NULL).judgement.verdict, VERDICT_HAM);
    ck_assert_int_eq(site_report(NULL, LABEL_SPAM, ham(100)).after.verdict, VERDICT_SPAM);
    ck_assert_int_eq(site_check(ham(100), ANN).judgement.verdict, VERDICT_SPAM);
    ck_assert_int_eq(site_check(ham(101), ANN).judgement.verdict, VERDICT_HAM);
}
END_TEST

START_TEST(a_mailbox_on_its_own_learns_to_generalise)
{
    const struct user_change alone = { .personal_only = &(bool){ true } };
    site_open("");
    ck_assert_ok(filter_user_set(site, ANN, &alone, &site_error));
    for (unsigned i = 0; i < 60; i++) {
        site_report(ANN, LABEL_SPAM, spam(i));
        site_report(ANN, LABEL_HAM, ham(i));
    }
    ck_assert_int_eq(site_status().model_features, 0);
    unsigned caught = 0;
    for (unsigned i = 100; i < 120; i++) {
        caught += verdict_of(spam(i), ANN) == VERDICT_SPAM;
        ck_assert_int_eq(verdict_of(ham(i), ANN), VERDICT_HAM);
    }
    ck_assert_uint_ge(caught, 12);
}
END_TEST

static const struct action_case {
    const char *settings;
    enum action action;
} action_cases[] = {
    { "", ACTION_ACCEPT },
    { "policy.tag=0.9", ACTION_TAG },
    { "policy.tag=0.9 policy.hold=0.95", ACTION_HOLD },
    { "policy.hold=0.95 policy.reject=0.99", ACTION_REJECT },
    { "policy.reject=0.99 policy.shadow=yes", ACTION_ACCEPT },
};

START_TEST(actions_are_opt_in_and_for_spam_only)
{
    site_open(action_cases[_i].settings);
    ck_assert_int_eq(site_deliver(gtube(), ANN).judgement.action, action_cases[_i].action);
    ck_assert_int_eq(site_deliver(ham(1), ANN).judgement.action, ACTION_ACCEPT);
}
END_TEST

START_TEST(several_recipients_must_agree_to_reject)
{
    site_open("policy.reject=0.98");
    site_report(BOB, LABEL_SPAM, newsletter(1));
    ck_assert_int_eq(site_deliver(newsletter(2), BOB " Bob+x@example.org").judgement.action,
                     ACTION_REJECT);
    struct judgement one = site_deliver(newsletter(2), ANN " " BOB).judgement;
    struct judgement other = site_deliver(newsletter(2), BOB " " ANN).judgement;
    ck_assert_int_eq(one.action, ACTION_ACCEPT);
    ck_assert(one.verdict == other.verdict && one.action == other.action &&
              one.score == other.score);
    ck_assert_int_eq(site_deliver(newsletter(2), BOB " \x01@example.org").judgement.action,
                     ACTION_ACCEPT);

    site_report(ANN, LABEL_SPAM, newsletter(1));
    struct judgement both = site_deliver(newsletter(2), ANN " " BOB).judgement;
    ck_assert_int_eq(both.action, ACTION_REJECT);
    ck_assert_int_eq(both.verdict, VERDICT_SPAM);
    ck_assert(both.personal == 0);
    ck_assert_uint_eq(site_status().users, 2);
}
END_TEST

START_TEST(a_user_threshold_moves_only_their_verdicts)
{
    site_open("");
    site_train(0, 20);
    struct judgement before = site_check(ham(100), ANN).judgement;
    const struct user_change strict = { .threshold = &before.probability };
    ck_assert_ok(filter_user_set(site, ANN, &strict, &site_error));
    struct judgement after = site_check(ham(100), ANN).judgement;
    ck_assert_int_eq(after.verdict, VERDICT_SPAM);
    ck_assert(judgement_points(&after) == SPAM_POINTS);
    ck_assert_int_eq(site_check(ham(100), BOB).judgement.verdict, VERDICT_HAM);
}
END_TEST

#define FROM "From: Pat@Mail.Shop.example"
#define PASSED "Authentication-Results: mx.test; dkim=pass header.d=shop.example\r\n" FROM

static const struct list_case {
    const char *label;
    struct list_entry entries[2];
    const char *headers;
    enum rule rule;
} list_cases[] = {
    { "address",
      { { ANN, "pat@mail.shop.example", LIST_BLOCK, .unauthenticated = false } },
      FROM,
      RULE_BLOCK },
    { "parent domain",
      { { "", "*@SHOP.example", LIST_BLOCK, .unauthenticated = false } },
      FROM,
      RULE_BLOCK },
    { "not a mere suffix",
      { { "", "hop.example", LIST_BLOCK, .unauthenticated = false } },
      FROM,
      RULE_UNTRAINED },
    { "envelope sender",
      { { "", "relay.test", LIST_BLOCK, .unauthenticated = false } },
      FROM,
      RULE_BLOCK },
    { "envelope never allows",
      { { "", "relay.test", LIST_ALLOW, .unauthenticated = true } },
      PASSED,
      RULE_UNTRAINED },
    { "another's list",
      { { BOB, "shop.example", LIST_BLOCK, .unauthenticated = false } },
      FROM,
      RULE_UNTRAINED },
    { "domain's list",
      { { "@example.org", "shop.example", LIST_BLOCK, .unauthenticated = false } },
      FROM,
      RULE_BLOCK },
    { "allow needs a pass",
      { { ANN, "shop.example", LIST_ALLOW, .unauthenticated = false } },
      FROM,
      RULE_UNTRAINED },
    { "allow with a pass",
      { { ANN, "shop.example", LIST_ALLOW, .unauthenticated = false } },
      PASSED,
      RULE_ALLOW },
    { "allow that asks none",
      { { ANN, "shop.example", LIST_ALLOW, .unauthenticated = true } },
      FROM,
      RULE_ALLOW },
    { "user before site",
      { { "", "pat@mail.shop.example", LIST_BLOCK, .unauthenticated = false },
        { ANN, ".example", LIST_ALLOW, .unauthenticated = false } },
      PASSED,
      RULE_ALLOW },
    { "address before domain",
      { { ANN, "shop.example", LIST_ALLOW, .unauthenticated = false },
        { ANN, "pat@mail.shop.example", LIST_BLOCK, .unauthenticated = false } },
      PASSED,
      RULE_BLOCK },
    { "the later replaces",
      { { ANN, "shop.example", LIST_BLOCK, .unauthenticated = false },
        { ANN, "shop.example", LIST_ALLOW, .unauthenticated = true } },
      FROM,
      RULE_ALLOW },
};

START_TEST(the_narrowest_list_entry_decides)
{
    const struct list_case *c = &list_cases[_i];
    site_open("policy.authserv_id=mx.test");
    for (size_t i = 0; i < COUNT_OF(c->entries) && c->entries[i].sender != NULL; i++)
        ck_assert_ok(filter_list_add(site, &c->entries[i], &(struct added_entry){ .waits = false },
                                     &site_error));
    for (int restarts = 0; restarts < 2; restarts++, site_open("policy.authserv_id=mx.test")) {
        enum rule rule =
            site_deliver(message(c->headers, "hello", "some words"), ANN).judgement.rule;
        ck_assert_msg(rule == c->rule, "%s: %s", c->label, rule_names[rule]);
    }
}
END_TEST

START_TEST(delivery_takes_up_the_earlier_scan)
{
    site_open("");
    site_report(BOB, LABEL_SPAM, newsletter(1));
    struct scan_result scan = site_deliver(newsletter(2), ANN " " BOB), again;
    struct sample *copy = site_read(newsletter(2), NULL);
    const char *user = BOB;
    const struct scan_request request = { copy, &user, 1, .from_mta = true, .at_delivery = true };
    ck_assert_ok(filter_scan(site, &request, &again, &site_error));
    ck_assert_int_ne(scan.judgement.verdict, VERDICT_SPAM);
    ck_assert_int_eq(again.judgement.verdict, VERDICT_SPAM);
    ck_assert_str_eq(again.id, scan.id);
    ck_assert_int_eq(site_status().scanned, 1);

    user = "cat@example.org";
    ck_assert_ok(filter_scan(site, &request, &again, &site_error));
    ck_assert_str_ne(again.id, scan.id);
    sample_free(copy);
}
END_TEST

START_TEST(points_never_contradict_the_verdict)
{
    for (int thousandths = 0; thousandths <= 1000; thousandths++)
        for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++) {
            const struct judgement judgement = { verdict, .probability = thousandths / 1000.0,
                                                 .threshold = 0.8 };
            ck_assert((judgement_points(&judgement) >= SPAM_POINTS) == (verdict == VERDICT_SPAM));
        }
}
END_TEST

void unit_register(TCase *tests)
{
    tcase_add_checked_fixture(tests, NULL, site_close);
    tcase_add_test(tests, an_untrained_site_calls_only_gtube_spam);
    tcase_add_loop_test(tests, a_correction_sticks_for_its_mailbox_alone, 0, 2);
    unit_add_table(tests, short_mail_is_corrected_only_if_it_is_a_near_copy, likeness_cases);
    tcase_add_test(tests, a_correction_outlasts_what_the_site_learns_later);
    tcase_add_test(tests, one_users_word_junks_nothing_for_others_until_a_second_agrees);
    tcase_add_test(tests, a_run_of_reports_by_one_user_is_still_one_users_word);
    tcase_add_test(tests, the_admins_report_changes_the_next_verdict);
    tcase_add_test(tests, a_mailbox_on_its_own_learns_to_generalise);
    unit_add_table(tests, actions_are_opt_in_and_for_spam_only, action_cases);
    tcase_add_test(tests, several_recipients_must_agree_to_reject);
    tcase_add_test(tests, a_user_threshold_moves_only_their_verdicts);
    unit_add_table(tests, the_narrowest_list_entry_decides, list_cases);
    tcase_add_test(tests, delivery_takes_up_the_earlier_scan);
    tcase_add_test(tests, points_never_contradict_the_verdict);
}
