#include <string.h>

#include "tests/unit/tokenize/names.h"
#include "tests/unit/unit.h"

#define HTML "Content-Type: text/html\n\n"
#define ALTERNATIVES "Content-Type: multipart/alternative; boundary=b\n\n--b\n\n"
#define OTHER_HOST "trick:link text names another host"

static const struct feature_case {
    const char *label, *message, *present, *absent;
} feature_cases[] = {
    { "words, pairs and stems", "\nCheap medicines now!",
      "cheap|medicines|cheap medicines|stem:medic|now !", "stem:cheap|trick:obfuscation" },
    { "stems count characters", "\nскидками", "stem:скидк", "" },
    { "subject", "Subject: Win big\n\ntoday", "win big|subject:win|subject:win big", "big today" },
    { "disguises", "\nv\u200Biagra ｆｒｅｅ", "viagra free|trick:obfuscation", "" },
    { "disguised sender", "From: P\u0430yPal <a@example.com>\n\nhi",
      "sender-name:paypal|trick:obfuscation", "" },
    { "Chinese", "\n代开发票", "发|发票|代开", "trick:obfuscation" },
    { "Thai", "\nราคาถูก", "ราคา", "trick:obfuscation" },
    { "hidden text", HTML "pills<div style=display:none>meeting pills</div>",
      "pills|~hidden:meeting", "meeting|~hidden:pills" },
    { "decoy alternative", ALTERNATIVES "agenda pills\n--b\n" HTML "<b>pills</b>\n--b--\n",
      "pills|~alternative:agenda|html:b", "agenda|~alternative:pills" },
    { "link", HTML "<a href='HTTPS://Shop.Example.CO.UK:8443/buy?id=7'>here</a>",
      "link:https:|link:shop.example.co.uk|link:example.co.uk|link:.uk|path:buy",
      "link:co.uk|" OTHER_HOST },
    { "link in text", "\nsee www.example.com/offer.", "link:example.com|path:offer", "" },
    { "link with odd slashes", HTML "<a href='http:\\\\example.com.\\x'>x</a>", "link:example.com",
      "" },
    { "link with escapes",
      HTML "<a href='http://%65xample%2ecom/'>x</a><a href='//%00%z%.org'>x</a>",
      "link:example.com|link:%00%z%.org", "" },
    { "relative link", HTML "<a href='page.html'>x</a>", "path:page", "link:page.html" },
    { "mail link", HTML "<a href='mailto:ann@example.com?subject=x'>x</a>",
      "link:mailto:|link:example.com", "trick:link with a user name" },
    { "link with a user", HTML "<a href='http://bank.example.org@example.com/'>x</a>",
      "link:example.com|trick:link with a user name", "link:example.org" },
    { "link to an address", HTML "<a href='http://192.0.2.7/'>x</a>",
      "link:192.0.2.7|link:192.0.2.|trick:link to an address", "" },
    { "link to IPv6", HTML "<a href='http://[2001:db8::1]:80/'>x</a>",
      "link:2001:db8::/64|trick:link to an address", "" },
    { "link that lies", HTML "<a href='http://example.com/'>Go to https://example.org/login</a>",
      OTHER_HOST, "" },
    { "link that names its owner", HTML "<a href='http://t.example.com/'>www.example.com</a>", "",
      OTHER_HOST },
    { "honest wrapped link",
      HTML "<a href='https://urldefense.com/v3/__https://example.org/__;'>example.org</a>",
      "link:example.org", OTHER_HOST },
    { "wrapped link that shows its wrapper",
      HTML "<a href='//google.com/url?q=//example.org'>https://google.com/url?q=</a>", "",
      OTHER_HOST },
    { "wrapped link that lies", HTML "<a href='//google.com/url?q=//example.com'>example.org</a>",
      "link:example.com|" OTHER_HOST, "" },
    { "link that only poses as wrapped",
      HTML "<a href='//example.com/?url=http://example.org'>example.org</a>", OTHER_HOST, "" },
    { "international link",
      HTML "<a href='http://xn--e1afmkfd.xn--p1ai/'>Пример.рф</a><a "
           "href='http://bücher.de'>xn--bcher-kva.de</a>",
      "link:xn--bcher-kva.de", OTHER_HOST },
    { "international link that lies", HTML "<a href='http://bücher.de/'>bucher.de</a>", OTHER_HOST,
      "" },
    { "reversed text", HTML "<bdo dir=rtl>sllip paehc", "cheap pills|trick:obfuscation", "" },
    { "Hebrew with a direction", HTML "<p dir=rtl>\xe2\x80\xabשלום 12 ok\xe2\x80\xac", "שלום",
      "trick:obfuscation" },
    { "address inside the name", "From: \"Desk <ceo@example.org> now\" <a@example.com>\n\n",
      "mismatch:sender-name", "" },
    { "address in a comment", "From: Desk (ceo@example.org) <a@example.com>\n\n",
      "mismatch:sender-name", "" },
    { "address in a last comment", "From: <a@example.com> (b@example.com, ceo@example.org)\n\n",
      "mismatch:sender-name", "" },
    { "own address in a comment", "From: Ann @ home (ann@mail.example.com) <a@example.com>\n\n", "",
      "mismatch:sender-name" },
    { "From as one encoded word", "From: =?utf-8?q?ceo=40example.org_=3Ca=40example.com=3E?=\n\n",
      "sender:a@example.com|mismatch:sender-name", "" },
    { "link that names a file", HTML "<a href='http://example.com/'>report.pdf, v1.2</a>", "",
      OTHER_HOST },
    { "image", HTML "<img src='http://cdn.example.com/a.gif' alt='Big sale'>",
      "image:example.com|image:big sale|html:img", "link:example.com" },
    { "attachment",
      "Content-Type: multipart/mixed; boundary=b\n\n--b\nContent-Type: application/zip\n"
      "Content-Disposition: attachment; filename=\"Invoice.pdf.ZIP\"\n\nx\n--b--\n",
      "part:application/zip|file:.zip|file:invoice|file:pdf zip", "" },
    { "sender", "From: Ann Lee <Ann@mail.example.org>\nReply-To: x@example.org\n\n",
      "sender:ann@mail.example.org|sender:example.org|sender-name:ann lee", "mismatch:reply-to" },
    { "replies go elsewhere", "From: a@example.org\nReply-To: a@example.com\n\n",
      "mismatch:reply-to", "" },
    { "name that is another address", "From: \"ceo@example.org\" <a@example.com>\n\n",
      "mismatch:sender-name", "" },
    { "other fields", "X-Mailer: Bulk Blaster\nDKIM-Signature: b=abc\n\n",
      "header:x-mailer|x-mailer:bulk blaster|header:dkim-signature", "dkim-signature:abc" },
    { "relays",
      "Received: from a.example (a.example [192.0.2.1]) by mx; Mon, 1 Jan 2024\n"
      "Received: from origin by a.example id 77ABC; Mon, 1 Jan 2024\n\n",
      "client:192.0.2.1|helo:a.example|received:origin", "received:77abc|received:jan" },
    { "fields named like our own checks", "Auth: aligned\nClient: unknown\n\n",
      "header-auth:aligned|header-client:unknown", "auth:aligned|client:unknown" },
    { "trusted results",
      "Authentication-Results: " TRUSTED_VERIFIER "; dkim=pass header.d=example.org; spf=fail\n"
      "From: a@example.org\n\n",
      "auth:dkim pass|auth:dkim pass example.org|auth:spf fail|auth:aligned", "" },
    { "others' results",
      "Authentication-Results: example.com; dkim=pass header.d=example.org\nFrom: "
      "a@example.org\n\n",
      "", "auth:dkim pass|auth:aligned|header:authentication-results" },
};

START_TEST(a_message_gives_its_features)
{
    const struct feature_case *c = &feature_cases[_i];
    expect_features(c->label, c->message, NULL, c->present, c->absent);
}
END_TEST

static const struct envelope_case {
    struct envelope envelope;
    const char *present;
} envelope_cases[] = {
    { { "192.0.2.7", "out.example.com", "Mail.Example.NET", "<news@b.example.org>" },
      "client:192.0.2.7|client:192.0.2.|client:192.0.|client:example.com|helo:example.net|"
      "mail-from:example.org|mail-from:news" },
    { { "IPv6:2001:db8:1:2::9", NULL, NULL, "<>" },
      "client:2001:db8:1:2::/64|client:2001:db8:1::/48|client:unknown|mail-from:<>" },
    { { "::ffff:192.0.2.7", "[192.0.2.7]", "[192.0.2.7]", NULL },
      "client:192.0.2.7|client:unknown|helo:192.0.2.7" },
};

START_TEST(the_envelope_gives_features)
{
    const struct envelope_case *c = &envelope_cases[_i];
    expect_features("envelope", "\n", &c->envelope, c->present, "");
}
END_TEST

#define AS_SENT "Received: from pc by out.example.com; 1 Jan\nFrom: a@example.com\n"

/* What stands before AS_SENT in a mailbox. */
static const struct delivery {
    const char *label, *fields;
} deliveries[] = {
    { "Postfix and LMTP",
      "Return-Path: <a@example.com>\nX-Original-To: ann@example.org\nDelivered-To: "
      "ann@example.org\n"
      "Received: from mx.example.org by store with LMTP id 1 for <ann@example.org>; 2 Jan\n"
      "Received: from helo.example.com (out.example.com [192.0.2.7])\n\t(using TLSv1.3)\n"
      "\tby mx.example.org (Postfix) with ESMTPS id 4F; 2 Jan\n" },
    { "mbox, with marks and verdicts",
      "From a@example.com Tue Jan  2 10:00:00 2024\nReturn-Path: a@example.com\nStatus: RO\n"
      "X-Status: A\nX-Keywords: Junk\nX-UID: 7\nContent-Length: 9\nX-Mozilla-Status: 0001\n"
      "Received: by mx.example.org (Postfix, from userid 8) id 5A; 2 Jan\n"
      "Received: from helo.example.com (out.example.com [192.0.2.7]) by mx.example.org; 2 Jan\n"
      "X-Spam-Flag: YES\nX-Chaffd-Id: 0123\nX-Bogosity: Spam\nX-Rspamd-Score: 9\n" },
    { "Exim", "Return-path: <a@example.com>\nEnvelope-to: ann@example.org\nDelivery-date: 2 Jan\n"
              "Received: from out.example.com ([192.0.2.7] helo=helo.example.com)\n"
              "\tby mx.example.org with esmtp (Exim 4.96) id 1r; 2 Jan\n" },
    { "Exim with a port",
      "Return-Path: <a@example.com>\n"
      "Received: from out.example.com ([192.0.2.7]:4711 helo=helo.example.com) by mx; 2 Jan\n" },
};

START_TEST(a_mailbox_copy_has_the_features_of_the_scanned_message)
{
    const struct envelope envelope = { "192.0.2.7", "out.example.com", "helo.example.com",
                                       "<a@example.com>" };
    struct buf scanned = { 0 }, stored = { 0 }, copy = { 0 };
    name_features(&scanned, AS_SENT "Date: 1 Jan\nSubject: Hello\n\nText\n", &envelope);
    buf_printf(&copy, "%s" AS_SENT "Date: 9 May\nSubject: [SPAM] Hello\r\n\r\nText\r\n",
               deliveries[_i].fields);
    name_features(&stored, buf_text(&copy), NULL);
    ck_assert_msg(strcmp(buf_text(&stored), buf_text(&scanned)) == 0, "%s: %s",
                  deliveries[_i].label, buf_text(&stored));
    buf_free(&scanned);
    buf_free(&stored);
    buf_free(&copy);
}
END_TEST

/* The padding is before, a number, after; 3,000 times. */
static const struct padding_case {
    const char *label, *head, *before, *after, *tail;
} padding_cases[] = {
    { "headers", "", "X-Pad-", ": a b c\n", HTML },
    { "relays", "", "Received: from h", " by x\n", HTML },
    { "subject", "Subject:", " s", "", "\n" HTML },
    { "hidden text", HTML "<div style='display:none'>", " w", "", "</div>" },
    { "alternative", ALTERNATIVES, " w", "", "\n--b\n" HTML },
    { "markup", HTML, "<font color=#", "></font>", "" },
    { "one word again and again", HTML, "a <!--", "-->", "" },
    { "links to one place", HTML, "<a href='http://example.org/p", "'></a>", "" },
};

START_TEST(padding_pushes_nothing_out)
{
    const struct padding_case *c = &padding_cases[_i];
    struct buf message = { 0 };
    buf_printf(&message, "From: a@example.com\n%s", c->head);
    for (int i = 0; i < (strstr(c->label, "links") != NULL ? 300 : 3000); i++)
        buf_printf(&message, "%s%d%s", c->before, i, c->after);
    buf_printf(&message, "%s cheap pills <a href='http://example.net/'>here</a>", c->tail);
    expect_features(c->label, buf_text(&message), NULL,
                    "cheap pills|link:example.net|sender:example.com", "");
    buf_free(&message);
}
END_TEST

static void check_origin(void *context, const struct feature_origin *origin)
{
    const struct sample *sample = context;
    struct span source = { sample->field[origin->field].data + origin->offset, origin->len };
    if (strcmp(origin->name, "cheap pills") == 0)
        ck_assert(origin->field == SAMPLE_TEXT && span_is(source, "CHEAP pi\u00ADlls"));
    else if (strcmp(origin->name, "offer") == 0)
        ck_assert(origin->field == SAMPLE_SUBJECT && span_is(source, "Offer"));
    else
        ck_assert((origin->len == 0) == (strchr(origin->name, ':') != NULL));
}

START_TEST(names_and_keys_change_nothing_but_the_hashes)
{
    const struct mail_options options = { .subject_tag = NULL };
    struct sample *sample =
        mail_read(&options, span_of("Subject: An Offer\n\nso CHEAP pi\u00ADlls so so"), NULL);
    struct tokenizer *one = tokenizer_new(1), *two = tokenizer_new(2);
    struct features plain = { 0 }, named = { 0 }, other = { 0 };
    ck_assert(tokenize(one, sample, &plain) && tokenize(two, sample, &other));
    ck_assert(tokenize_named(one, sample, &named, check_origin, sample));
    ck_assert(plain.count == named.count && plain.count == other.count);
    ck_assert_uint_lt(plain.header_count + plain.subject_count, plain.count);
    size_t thrice = 0;
    for (size_t i = 0; i < plain.count; i++) {
        ck_assert(plain.items[i].hash == named.items[i].hash);
        ck_assert(plain.items[i].hash != other.items[i].hash);
        ck_assert(plain.items[i].flags == other.items[i].flags);
        thrice += plain.items[i].count == 3 && plain.items[i].flags == FEATURE_WORD;
    }
    ck_assert_uint_eq(thrice, 1);
    features_free(&plain);
    features_free(&named);
    features_free(&other);
    tokenizer_free(one);
    tokenizer_free(two);
    sample_free(sample);
}
END_TEST

void unit_register(TCase *tests)
{
    unit_add_table(tests, a_message_gives_its_features, feature_cases);
    unit_add_table(tests, the_envelope_gives_features, envelope_cases);
    unit_add_table(tests, a_mailbox_copy_has_the_features_of_the_scanned_message, deliveries);
    unit_add_table(tests, padding_pushes_nothing_out, padding_cases);
    tcase_add_test(tests, names_and_keys_change_nothing_but_the_hashes);
}
