/* Allow and block entries: how they are spelled, and which origins they hold for. */
#include "tests/unit/filter/shop.h"

START_TEST(an_allow_entry_holds_for_the_origin_of_earlier_mail)
{
    site_open("");
    site_train(0, 40);
    const char *reported = offer(FROM);
    site_deliver_from(&away, reported, ANN);
    site_report(ANN, LABEL_SPAM, reported);
    ck_assert_int_eq(site_deliver_from(&away, offer(FROM), ANN).judgement.verdict, VERDICT_SPAM);
    site_deliver_from(&home, message(FROM, "Hello", "May we help?"), ANN);
    site_deliver_from(&away, offer(FROM), ANN);
    ck_assert_ok(add_entry(_i == 0 ? ANN : "", _i == 0 ? SHOP : "shop.test", LIST_ALLOW));
    ck_assert_str_eq(added.origins, "mailer.test");
    site_open("");
    ck_assert(!added.waits && is_allowed(&home, FROM) && !is_allowed(&away, FROM));
}
END_TEST

START_TEST(an_allow_entry_for_a_stranger_waits_for_a_ham_label)
{
    site_open("");
    ck_assert_ok(add_entry(ANN, SHOP, LIST_ALLOW));
    ck_assert(added.waits && !is_allowed(&home, FROM) && !is_allowed(&home, FROM));
    site_report_from(&home, ANN, LABEL_HAM, offer(FROM));
    ck_assert(is_allowed(&home, FROM) && !is_allowed(&away, FROM));
}
END_TEST

START_TEST(junked_mail_shows_an_origin_only_if_rescued_or_from_its_own_domain)
{
    const struct envelope own = { "192.0.2.7", "mx.shop.test", "shop.test", SHOP };
    const char *const expected[] = { "", "mailer.test", "shop.test" };
    open_trained();
    site_train(40, 200);
    const char *text = offer(FROM);
    ck_assert_int_eq(site_deliver_from(_i == 2 ? &own : &home, text, BOB).judgement.verdict,
                     VERDICT_SPAM);
    if (_i == 1)
        site_report(BOB, LABEL_HAM, text);
    ck_assert_ok(add_entry("", SHOP, LIST_ALLOW));
    ck_assert_str_eq(added.origins, expected[_i]);
}
END_TEST

START_TEST(a_spam_report_ends_an_origin_of_an_older_allow_entry)
{
    open_trained();
    site_deliver_from(&away, message(FROM, "Hello", "May we help?"), ANN);
    ck_assert_ok(add_entry(ANN, SHOP, LIST_ALLOW));
    ck_assert(is_allowed(&away, FROM));
    site_report_from(&away, ANN, LABEL_SPAM, offer(FROM));
    ck_assert(!is_allowed(&away, FROM));
    ck_assert_ok(add_entry(ANN, SHOP, LIST_ALLOW));
    site_open("");
    ck_assert(is_allowed(&away, FROM));
}
END_TEST

static const struct spelling {
    const char *typed, *stored; /* NULL: refused */
    const char *headers;        /* that it blocks */
} spellings[] = {
    { "The Shop <Orders@Shop.test>", SHOP, FROM "." },
    { " mailto:" SHOP " ", SHOP, "From: =?utf-8?q?Shop_=3Corders=40shop=2Etest=3E?=" },
    { "*@shop.test.", "shop.test", "From: a@ok.test, B <b@x.shop.test>" },
    { "shop.test", "shop.test", "From: a@ok.test\r\n" FROM },
    { "Bücher.test", "xn--bcher-kva.test", "From: a@xn--bcher-kva.test" },
    { "a@xn--bcher-kva.test", "a@xn--bcher-kva.test", "From: a@BÜCHER.test" },
    { ".xyz", "xyz", "From: a@b.xyz" },
    { "ru", "ru", "From: a@b.ru" },
    { .typed = "Amazon" },
    { .typed = ".nosuchending" },
    { .typed = "https://shop.test/a" },
    { .typed = "shop.test/a" },
    { .typed = "a@b..test" },
    { .typed = "a@" },
    { .typed = "a@b@c.test" },
    { .typed = "sh*p.test" },
    { .typed = "a b@c.test" },
    { .typed = "a@b.test, c@d.test" },
    { .typed = "A <a@b.test>, C <c@d.test>" },
    { .typed = "" },
    { .typed = "a\x01@b.test" },
};

START_TEST(an_entry_is_cleaned_up_or_refused)
{
    const struct spelling *c = &spellings[_i];
    site_open("");
    ck_assert_msg(add_entry(ANN, c->typed, LIST_BLOCK) == (c->stored != NULL), "%s", c->typed);
    if (c->stored == NULL) {
        ck_assert_int_eq(site_error.kind, ERROR_INVALID);
        return;
    }
    ck_assert_str_eq(added.sender, c->stored);
    ck_assert_int_eq(site_check(offer(c->headers), ANN).judgement.rule, RULE_BLOCK);
    ck_assert_ok(filter_list_remove(site, ANN, c->typed, &site_error));
}
END_TEST

START_TEST(a_domain_without_its_at_sign_invents_no_user)
{
    site_open("users.default_domain=example.org");
    ck_assert(!add_entry("example.org", SHOP, LIST_BLOCK));
    ck_assert_ok(add_entry("mary.jane", SHOP, LIST_BLOCK));
    site_report("ann.li", LABEL_HAM, ham(1));
    ck_assert_ok(add_entry("ann.li", SHOP, LIST_BLOCK));
}
END_TEST

void unit_register(TCase *tests)
{
    tcase_add_checked_fixture(tests, NULL, site_close);
    tcase_add_loop_test(tests, an_allow_entry_holds_for_the_origin_of_earlier_mail, 0, 2);
    tcase_add_test(tests, an_allow_entry_for_a_stranger_waits_for_a_ham_label);
    tcase_add_loop_test(tests, junked_mail_shows_an_origin_only_if_rescued_or_from_its_own_domain,
                        0, 3);
    tcase_add_test(tests, a_spam_report_ends_an_origin_of_an_older_allow_entry);
    unit_add_table(tests, an_entry_is_cleaned_up_or_refused, spellings);
    tcase_add_test(tests, a_domain_without_its_at_sign_invents_no_user);
}
