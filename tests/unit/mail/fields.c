/* Headers, addresses, parts, URLs in plain text, sender checks and the envelope. */
#include "mail/auth.h"
#include "mail/verdict_headers.h"
#include "tests/unit/mail/expect.h"

#define RESULTS "Authentication-Results: mx.example.org; "
#define FILE_NAME(parameters, name)                                                                \
    {                                                                                              \
        parameters, "Content-Disposition: attachment; " parameters, SAMPLE_PARTS,                  \
            "text/plain\t\t\t" name "\n"                                                           \
    }

static const struct field_case {
    const char *label, *message;
    enum sample_field field;
    const char *want;
} field_cases[] = {
    { "headers", "TO:  a,\r\n\tb \r\nX-A: =?latin1?q?=E9?=\nX-B:\n", SAMPLE_HEADERS,
      "to\ta, b\nx-a\té\nx-b\t\n" },
    { "verdicts",
      "X-Spam-Status: Yes\nx-filter-flag: YES\nX-Chaffd-Id: 1\nX-Rspamd-Score: 9\nX-Bogosity: S\n"
      "X-purgate: clean\nX-SA-Exim-Scanned: Yes\nX-SES-Virus-Verdict: PASS\nX-ESET-AS: R=SPAM\n"
      "Received-SPF: pass\n" RESULTS "spf=pass\nSubject: [SPAM] a\nX-Filter-Other: b\n",
      SAMPLE_HEADERS, "subject\ta\nx-filter-other\tb\n" },
    { "headers of a part", "Content-Type: message/rfc822\n\nSubject: a\n", SAMPLE_SUBJECT, "" },
    { "two Subjects", "Subject: a\nSubject: b\n", SAMPLE_SUBJECT, "a" },
    { "raw UTF-8", "Subject: café \xff\n", SAMPLE_SUBJECT, "café �" },
    { "encoded words", "Subject: a =?UTF-8?Q?b_c?=\n =?koi8-r*ru?B?zcnS?= d", SAMPLE_SUBJECT,
      "a b cмир d" },
    { "character across words", "Subject: =?utf-8?q?caf=C3?= =?UTF-8?b?qQ?=", SAMPLE_SUBJECT,
      "café" },
    { "GBK character across words", "Subject: =?gbk?q?=D6?= =?gbk?q?=D0?=", SAMPLE_SUBJECT, "中" },
    { "ISO 2022 words", "Subject: =?iso-2022-jp?b?GyRCRnwbKEI=?= =?iso-2022-jp?b?GyRCS1wbKEI=?=",
      SAMPLE_SUBJECT, "日本" },
    { "word inside a word", "Subject: a=?x?q?b c?\?=d", SAMPLE_SUBJECT, "ab c?d" },
    { "broken words", "Subject: =?a?x?b?= =?a?q?c", SAMPLE_SUBJECT, "=?a?x?b?= =?a?q?c" },
    { "encoded line end", "Subject: =?utf-8?q?a=0D=0Ab=09c=00?=", SAMPLE_SUBJECT, "a b c" },

    { "address", "From: Ann <Ann@Example.ORG>", SAMPLE_FROM, "ann@example.org" },
    { "bare address", "From: ann@example.org (Ann), b@c", SAMPLE_FROM, "ann@example.org" },
    { "name in a comment", "From: ann@example.org (Ann)", SAMPLE_FROM_NAME, "Ann" },
    { "address in the name", "From: \"<a@bank.example>\" (<c@d>) <e@f>", SAMPLE_FROM, "e@f" },
    { "unquoted address as name", "From: a@bank.example <e@f>", SAMPLE_FROM, "e@f" },
    { "encoded address in the name", "From: =?x?q?=3Ca=40b=3E?= <e@f>", SAMPLE_FROM, "e@f" },
    { "comma in the name", "From: Doe, Ann <a@b>", SAMPLE_FROM_NAME, "Doe, Ann" },
    { "quoted name", "From: \"A \\\"B\\\"\" <a@b>", SAMPLE_FROM_NAME, "A \"B\"" },
    { "encoded name", "From: \"=?latin1?q?Ren=E9?=\" <a@b>", SAMPLE_FROM_NAME, "René" },
    { "group", "From: team: a@b, c@d;", SAMPLE_FROM, "a@b" },
    { "no address", "From: Ann", SAMPLE_FROM, "" },
    { "Reply-To", "Reply-To: <A@B>", SAMPLE_REPLY_TO, "a@b" },
    { "Message-ID", "Message-Id: (x) <A@b> y", SAMPLE_MESSAGE_ID, "A@b" },

    { "part", "Content-Type: Text/X; Charset=UTF-8 (x); name=a\nContent-Transfer-Encoding: 8Bit",
      SAMPLE_PARTS, "text/x\tutf-8\t8bit\ta\n" },
    FILE_NAME("filename=\"a;\tb.exe\"", "a; b.exe"),
    FILE_NAME("filename=a b.exe; size=1", "a b.exe"),
    FILE_NAME("filename=\"=?utf-8?b?w6kuZXhl?=\"", "é.exe"),
    FILE_NAME("filename=a; filename*=iso-8859-1'fr'%E9%2", "é%2"),
    FILE_NAME("filename*1*=%A9; filename*0*=utf-8''%C3; filename*2=\"%41.exe\"", "é%41.exe"),
    FILE_NAME("filenames=a; filename*99999999999999999999=b", ""),

    { "URLs", "\n(http://a.example/x?y), <HTTPS://b.example>. www.c.example. awww.no http://",
      SAMPLE_LINKS,
      "text\thttp://a.example/x?y\t\ntext\tHTTPS://b.example\t\ntext\twww.c.example\t\n" },
    { "URL in Chinese prose", "\n见http://a.example/x了解", SAMPLE_LINKS,
      "text\thttp://a.example/x\t\n" },
    { "international host", "\nhttp://пример.рф/a http://bücher.example/b", SAMPLE_LINKS,
      "text\thttp://пример.рф/a\t\ntext\thttp://bücher.example/b\t\n" },
    { "URL in a decoy",
      "Content-Type: multipart/alternative; boundary=b\n\n--b\n\nhttp://a.example\n"
      "--b\nContent-Type: text/html\n\n<a href=x>",
      SAMPLE_LINKS, "a\tx\t\n" },

    { "results",
      "Authentication-Results: MX.example.org 1; SPF=Pass (a; dkim=pass) smtp.helo=h\n"
      " smtp.mailfrom=a@B.example; dkim/1 = fail reason=\"a; b\" header.i=@c.example;\n"
      " iprev=pass; dmarc=none header.from=d.example",
      SAMPLE_AUTH, "spf\tpass\tb.example\ndkim\tfail\tc.example\ndmarc\tnone\td.example\n" },
    { "another verifier", "Authentication-Results: mx.example.org.evil.example; spf=pass",
      SAMPLE_AUTH, "" },
    { "header that a bounce returns", "Content-Type: text/rfc822-headers\n\nMessage-Id: <a@b>\n",
      SAMPLE_ENCLOSED_ID, "<a@b>" },
    { "results inside an attachment", "Content-Type: message/rfc822\n\n" RESULTS "spf=pass",
      SAMPLE_AUTH, "" },
};

START_TEST(fields_are_extracted)
{
    const struct field_case *c = &field_cases[_i];
    expect_reading(c->label, span_of(c->message), c->field, c->want);
}
END_TEST

static const struct alignment {
    const char *message;
    bool aligned;
} alignments[] = {
    { RESULTS "dkim=pass header.d=example.com\nFrom: a@news.example.com", true },
    { "From: a@example.co.uk\n" RESULTS "spf=pass smtp.mailfrom=b@x.Example.co.uk", true },
    { RESULTS "dkim=fail header.d=a.com; dmarc=pass header.from=a.com\nFrom: a@a.com", true },
    { RESULTS "dkim=pass header.d=other.co.uk\nFrom: a@example.co.uk", false },
    { RESULTS "dkim=pass header.d=co.uk\nFrom: a@example.co.uk", false },
    { RESULTS "dkim=fail header.d=example.com\nFrom: a@example.com", false },
    { RESULTS "dkim=pass header.d=b.com header.i=@a.com\nFrom: a@a.com", false },
    { RESULTS "spf=pass smtp.mailfrom=\"x@a.com\"@b.com\nFrom: a@a.com", false },
    { RESULTS "dkim=pass header.d=a.com\nFrom: a@a.com\nFrom: b@b.com", false },
    { RESULTS "dkim=pass header.d=a.com\nFrom: \"a@a.com\" <b@b.com>", false },
    { RESULTS "dkim=pass\nFrom: a@", false },
    { RESULTS "dkim=pass header.d=a.com\nFrom: a@a.com, b@b.com", false },
    { RESULTS "dkim=pass header.d=x.a.com; dmarc=fail header.from=a.com\nFrom: a@a.com", false },
    { RESULTS "spf=pass smtp.mailfrom=a.com\n" RESULTS "dmarc=fail\nFrom: a@a.com", false },
    { RESULTS "dkim=none\n" RESULTS "dmarc=pass header.from=a.com\nFrom: a@a.com", true },
    { RESULTS "dkim=fail header.d=b.com; dkim=pass header.d=a.com\nFrom: a@a.com", true },
    { RESULTS "spf=pass smtp.helo=a.com\nFrom: a@a.com", false },
    { RESULTS "dmarc=pass header.from=b.com\nFrom: a@a.com", false },
    { RESULTS "dmarc=pass\nFrom: a@a.com", true },
    { RESULTS "dmarc=pass header.from=gov.uk\nFrom: a@gov.uk", true },
    { RESULTS "dkim=pass header.d=x.gov.uk\nFrom: a@gov.uk", false },
    { RESULTS "dmarc=pass header.from=xn--bcher-kva.example\nFrom: a@Bücher.example", true },
    { RESULTS "dkim=pass header.d=a.com\nFrom: a@a.com.", true },
    { "Authentication-Results: mx.example.org/4F2A81; dmarc=pass header.from=a.com\nFrom: a@a.com",
      true },
};

START_TEST(only_an_aligned_pass_authenticates)
{
    const struct alignment *c = &alignments[_i];
    struct sample *sample = read_checked(c->message, span_of(c->message));
    ck_assert_msg((auth_result(sample) == AUTH_PASSED) == c->aligned, "%s", c->message);
    sample_free(sample);
}
END_TEST

START_TEST(no_verifier_is_trusted_by_default)
{
    struct sample *sample =
        mail_read(&(struct mail_options){ 0 }, span_of(alignments[0].message), NULL);
    expect_field("default", sample, SAMPLE_AUTH, "");
    ck_assert_uint_eq(sample->flags, 0);
    sample_free(sample);
}
END_TEST

START_TEST(the_envelope_is_made_safe)
{
    struct envelope envelope = { "192.0.2.1", NULL, "a\r\nb\xff", "<a@b>" };
    struct sample *sample = mail_read(&sample_options, span_of("x"), &envelope);
    expect_field("address", sample, SAMPLE_CLIENT_ADDRESS, "192.0.2.1");
    expect_field("name", sample, SAMPLE_CLIENT_NAME, "");
    expect_field("HELO", sample, SAMPLE_HELO, "a b�");
    expect_field("sender", sample, SAMPLE_MAIL_FROM, "a@b");
    sample_free(sample);
    sample = mail_read(&sample_options, span_of("x"), &(struct envelope){ .mail_from = "" });
    expect_field("null sender", sample, SAMPLE_MAIL_FROM, "<>");
    sample_free(sample);
}
END_TEST

START_TEST(own_verdict_headers_follow_the_prefix)
{
    ck_assert(header_is_own_verdict(span_of("x-spam-FLAG"), NULL));
    ck_assert(header_is_own_verdict(span_of("X-Filter-Status"), "X-Filter"));
    ck_assert(header_is_own_verdict(span_of("X-Chaffd-Id"), "X-Filter"));
    ck_assert(!header_is_own_verdict(span_of("X-Spam-Flag"), "X-Filter"));
    ck_assert(!header_is_own_verdict(span_of("X-Spam-Flagged"), "X-Spam"));
    ck_assert(!header_is_own_verdict(span_of("X-Spam"), "X-Spam"));
}
END_TEST

void unit_register(TCase *tests)
{
    unit_add_table(tests, fields_are_extracted, field_cases);
    unit_add_table(tests, only_an_aligned_pass_authenticates, alignments);
    tcase_add_test(tests, no_verifier_is_trusted_by_default);
    tcase_add_test(tests, the_envelope_is_made_safe);
    tcase_add_test(tests, own_verdict_headers_follow_the_prefix);
}
