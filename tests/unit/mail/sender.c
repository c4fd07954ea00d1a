/* Who a message is from, and where it entered the site. */
#include "mail/sender.h"

#include <stdio.h>

#include "mail/reader.h"
#include "tests/unit/unit.h"

static struct sample *read_text(const char *text, const struct envelope *envelope)
{
    struct sample *sample = mail_read(&(struct mail_options){ 0 }, span_of(text), envelope);
    ck_assert_ptr_nonnull(sample);
    return sample;
}

static struct sender sender_in(const char *text, const struct envelope *envelope)
{
    struct sender sender;
    struct sample *sample = read_text(text, envelope);
    sender_of(sample, 1, &sender);
    sample_free(sample);
    return sender;
}

#define HOP(from) "Received: from " from " by mx.example.org with ESMTP\n"
#define SHOP_HOP HOP("x (mx.shop.example [198.51.100.7])")
#define GATE_HOP HOP("x (out.gate.example [192.0.2.1])")

static const struct origin_case {
    const char *headers;
    struct envelope envelope;
    const char *origin;
} origin_cases[] = {
    { "", { .client_address = "198.51.100.7", "Out-3.Mail.Shop.co.uk." }, "shop.co.uk" },
    { "", { .client_address = "198.51.100.7", "unknown", "shop.example" }, "198.51.100.0/24" },
    { "", { .client_address = "198.51.100.7", "[198.51.100.7]" }, "198.51.100.0/24" },
    { "", { .client_address = "IPv6:2001:db8:1:2::3" }, "2001:db8:1::/48" },
    { "", { .client_address = "::ffff:198.51.100.7" }, "198.51.100.0/24" },
    { "", { 0 }, "" },
    { HOP("x (mx.shop.example [198.51.100.7])"), { 0 }, "shop.example" },
    { HOP("shop.example (unknown [198.51.100.7])"), { 0 }, "198.51.100.0/24" },
    { HOP("x (mx.shop.example [198.51.100.7] (may be forged))"), { 0 }, "198.51.100.0/24" },
    { HOP("x (root@mx.shop.example [198.51.100.7])"), { 0 }, "shop.example" },
    { HOP("mx.shop.example ([198.51.100.7] helo=x)"), { 0 }, "shop.example" },
    { HOP("[198.51.100.7] (helo=shop.example)"), { 0 }, "198.51.100.0/24" },
    { HOP("[203.0.113.9] (helo=[198.51.100.7])"), { 0 }, "203.0.113.0/24" },
    /* What a public host says of the hop before it only adds to its own name. */
    { SHOP_HOP, { .client_address = "203.0.113.9" }, "shop.example>203.0.113.0/24" },
    { GATE_HOP SHOP_HOP, { 0 }, "shop.example>gate.example" },
    { GATE_HOP HOP("x (localhost [127.0.0.1])") GATE_HOP SHOP_HOP,
      { 0 },
      "shop.example>gate.example" },
    { GATE_HOP SHOP_HOP, { .client_address = "192.0.2.1" }, "shop.example>192.0.2.0/24" },
    /* A forger's own fields stand below the gateway's, and are never reached. */
    { GATE_HOP HOP("x (unknown [203.0.113.9])") SHOP_HOP, { 0 }, "203.0.113.0/24>gate.example" },
    { GATE_HOP HOP("x.gate.example (203.0.113.9)") SHOP_HOP, { 0 }, "gate.example" },
    { GATE_HOP "Received: from x ([203.0.113.9]) by gate with esmtp (envelope-from <\"a with "
               "LMTP\"@b>)\n" SHOP_HOP,
      { 0 },
      "203.0.113.0/24>gate.example" },
    { GATE_HOP HOP("by (unknown [203.0.113.9])") SHOP_HOP, { 0 }, "203.0.113.0/24>gate.example" },
    { HOP("x (203.0.113.9)") SHOP_HOP, { .client_address = "10.0.0.2" }, "10.0.0.0/24" },
    /* A provider's own users write from anywhere. */
    { GATE_HOP "Received: from x (cafe.example [203.0.113.9]) by gate with ESMTPSA id 1\n",
      { 0 },
      "gate.example" },
    { GATE_HOP "Received: from x ([203.0.113.9]) by gate with HTTP; today\n",
      { 0 },
      "gate.example" },
    /* The site's own relay is believed. */
    { HOP("x (mx.shop.example [198.51.100.7])"),
      { .client_address = "10.0.0.2", "gate.example.org" },
      "shop.example" },
    { HOP("localhost (localhost [127.0.0.1])") HOP("x (unknown [203.0.113.9])")
          HOP("x (mx.shop.example [198.51.100.7])"),
      { 0 },
      "shop.example>203.0.113.0/24" },
    { "", { .client_address = "192.168.4.2" }, "192.168.4.0/24" },
};

START_TEST(the_origin_is_the_first_host_outside)
{
    const struct origin_case *c = &origin_cases[_i];
    ck_assert_str_eq(sender_in(c->headers, &c->envelope).origin, c->origin);
}
END_TEST

#define PASS "Authentication-Results: mx; dkim=pass header.d=shop.example\n"
#define OUTSIDE HOP("x (unknown [203.0.113.9])")

static const struct pass_case {
    const char *headers;
    bool believed;
} pass_cases[] = {
    { "Received: from mx ([203.0.113.1]) by store with LMTP\n" PASS OUTSIDE, true },
    { HOP("localhost (localhost [127.0.0.1])") PASS OUTSIDE, true },
    { OUTSIDE PASS, false },
    { OUTSIDE HOP("localhost (localhost [127.0.0.1])") PASS OUTSIDE, false },
    { HOP("nowhere") PASS, false },
    { "Received: from x (x [203.0.113.9]) by mx\n\tfor <\"a+ with LMTP\"@example.org>\n" PASS,
      false },
    { OUTSIDE "Authentication-Results: mx; dmarc=fail\n", true },
};

START_TEST(passes_count_only_where_no_sender_can_write)
{
    const struct mail_options options = { .authserv_id = "mx" };
    struct sample *sample = mail_read(&options, span_of(pass_cases[_i].headers), NULL);
    ck_assert_int_eq(sample->field[SAMPLE_AUTH].len > 0, pass_cases[_i].believed);
    sample_free(sample);
}
END_TEST

#define LIST "List-Id: Tulips <tulips.lists.example.net>\n"

static const struct pair_case {
    const char *first, *second;
    bool same;
} pair_cases[] = {
    { "From: A <Pat@Shop.Example.>", "From: pat@shop.example (B)", true },
    { "From: pat@bücher.example", "From: pat@xn--bcher-kva.example", true },
    { "From: =?utf-8?q?Pat_=3Cpat=40shop=2Eexample=3E?=", "From: pat@shop.example", true },
    { "From: =?utf-8?q?pat@shop.example?=", "From: pat@shop.example", true },
    { "From: reply+1@shop.example", "From: reply+2@shop.example", true },
    { "From: =?utf-8?q?pat=40shop=2Eexample?= <x@bad.example>", "From: pat@shop.example", false },
    { "From: pat@shop.example", "From: sam@shop.example", false },
    { LIST "From: A <pat@shop.example>", LIST "From: B <pat@shop.example>", true },
    { LIST "From: pat@shop.example", "From: pat@shop.example", false },
    { LIST "From: Pat <tulips@lists.example.net>", LIST "From: Sam <tulips@lists.example.net>",
      false },
    { LIST "From: Pat via Tulips <t@x.example>", LIST "From: Sam via Tulips <t@x.example>", false },
};

START_TEST(one_sender_has_one_name)
{
    const struct pair_case *c = &pair_cases[_i];
    uint64_t first = sender_in(c->first, NULL).key.who, second = sender_in(c->second, NULL).key.who;
    ck_assert(first != 0 && second != 0);
    ck_assert_msg((first == second) == c->same, "%s / %s", c->first, c->second);
}
END_TEST

static const struct kind_case {
    const char *headers;
    bool bounce, automatic;
} kind_cases[] = {
    { "Return-Path: <>\nFrom: MAILER-DAEMON@mx.example", true, true },
    { "From: MAILER-DAEMON@mx.example", true, true },
    { "Return-Path: <>\nFrom: a@b.example\nContent-Type: multipart/report; boundary=b", true,
      true },
    { "Return-Path: <>\nFrom: deals@b.example", false, true },
    { "Return-Path: <x@b.example>\nFrom: mailer-daemon@b.example", false, false },
    { "From: a@b.example\nAuto-Submitted: auto-replied (vacation)", false, true },
    { "From: a@b.example\nAuto-Submitted: No", false, false },
    { "From: a@b.example\nX-Sieve-Redirected-From: ann@example.org", false, true },
    { "From: a@b.example\nPrecedence: auto_reply", false, true },
};

START_TEST(bounces_and_automatic_mail_are_known)
{
    const struct kind_case *c = &kind_cases[_i];
    struct sample *sample = read_text(c->headers, NULL);
    struct sender_key key = sender_in(c->headers, NULL).key;
    ck_assert_msg(key.bounce == c->bounce && (key.who == 0) == c->bounce, "%s", c->headers);
    ck_assert_msg(sample_is_automatic(sample) == c->automatic, "%s", c->headers);
    sample_free(sample);
}
END_TEST

/* The ledger holds these keys, so a change here would lose every stored label. */
START_TEST(a_message_key_never_changes)
{
    const struct digest fingerprint = { { 1, 2, 3 } };
    const struct digest key = message_key(&fingerprint, span_of("pat@bücher.example."));
    const struct digest without = message_key(&fingerprint, span_of(""));
    char text[DIGEST_TEXT_SIZE];
    ck_assert_str_eq(digest_format(&key, text), "315b9d5a891b3ea881949aae73b1c93f");
    ck_assert(digest_equal(&without, &fingerprint));
}
END_TEST

START_TEST(a_registrable_domain_does_not_depend_on_earlier_ones)
{
    for (int i = 0; i < 2000; i++) {
        char name[DOMAIN_SIZE];
        bool british = i / 2 % 2;
        const char *domain = british ? "example.co.uk" : "example.org";
        snprintf(name, sizeof name, "h%0*d.%s", i / 2 % 70, i / 2, domain);
        ck_assert_str_eq(domain_registrable(name), domain);
    }
    ck_assert_str_eq(domain_registrable("co.uk"), "co.uk");
    ck_assert_str_eq(domain_registrable(""), "");
}
END_TEST

void unit_register(TCase *tests)
{
    tcase_add_test(tests, a_registrable_domain_does_not_depend_on_earlier_ones);
    unit_add_table(tests, the_origin_is_the_first_host_outside, origin_cases);
    unit_add_table(tests, passes_count_only_where_no_sender_can_write, pass_cases);
    unit_add_table(tests, one_sender_has_one_name, pair_cases);
    unit_add_table(tests, bounces_and_automatic_mail_are_known, kind_cases);
    tcase_add_test(tests, a_message_key_never_changes);
}
