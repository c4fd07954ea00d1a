/* A message keeps its fingerprint through tagging, delivery and forwarding. */
#include "mail/attached.h"
#include "mail/mime/encoded_words.h"
#include "mail/subject.h"
#include "tests/unit/mail/expect.h"

#define BODY "\nHello\nFrom Ann\n"
#define ORIGINAL "Subject: Lunch today\n" BODY
#define ORIGINAL_BASE64 "U3ViamVjdDogTHVuY2ggdG9kYXkKCkhlbGxvCkZyb20gQW5uCg==\n"
#define REPORT "Subject: Fwd\nContent-Type: multipart/mixed; boundary=b\n\n--b\n\nSee this\n--b\n"

static struct digest fingerprint(const struct mail_options *options, struct span message)
{
    struct sample *sample = mail_read(options, message, NULL);
    struct digest digest = sample->fingerprint;
    sample_free(sample);
    return digest;
}

static bool same_message(const struct mail_options *options, struct span a, const char *b)
{
    struct digest first = fingerprint(options, a), second = fingerprint(options, span_of(b));
    return digest_equal(&first, &second);
}

static const struct copy {
    const char *label, *message;
    bool same;
} copies[] = {
    { "CRLF", "Subject: Lunch today\r\n\r\nHello\r\nFrom Ann\r\n", true },
    { "trace headers", "Return-Path: <a@b>\nReceived: x\n\ty\nMessage-Id: <1>\n" ORIGINAL, true },
    { "our headers", "X-Filter-Flag: YES\nX-Chaffd-Id: 1\n" ORIGINAL, true },
    { "our tag", "Subject: [Junk mail] Lunch today\n" BODY, true },
    { "several tags", "Subject: ***SPAM*** [Junk mail] {Spam?} Lunch today\n" BODY, true },
    { "refolded", "subject:\n Lunch\n\ttoday\n" BODY, true },
    { "encoded", "Subject: =?utf-8?q?Lunch_today?=\n" BODY, true },
    { "mbox", "From a@b Mon Jan  1 10:00:00 2024\nSubject: Lunch today\n\nHello\n>From Ann\n\n",
      true },
    { "byte-order mark", "\xef\xbb\xbf" ORIGINAL, true },
    { "blank line missing", "Subject: Lunch today\nHello\nFrom Ann", true },
    { "another Subject", "Subject: Lunch Today\n" BODY, false },
    { "a reply", "Subject: Re: Lunch today\n" BODY, false },
    { "another body", ORIGINAL ".", false },
    { "text moved to the Subject", "Subject: Ann Lunch today\n\nHello\nFrom\n", false },
};

START_TEST(a_delivered_copy_is_the_same_message)
{
    const struct copy *c = &copies[_i];
    sample_free(read_checked(c->label, span_of(c->message)));
    ck_assert_msg(same_message(&sample_options, span_of(c->message), ORIGINAL) == c->same, "%s",
                  c->label);
}
END_TEST

/* Python: blake2b(b"HelloFromAnn\0Lunchtoday", digest_size=16, key=bytes([1, 2, 3] + [0] * 29),
 * person=b"chaffd mail 1"). Ledgers hold such values, so this must not change. */
START_TEST(version_1_is_keyed_blake2b)
{
    char text[DIGEST_TEXT_SIZE];
    struct digest digest = fingerprint(&sample_options, span_of(ORIGINAL));
    ck_assert_str_eq(digest_format(&digest, text), "b83cc952eced4d73b1a9ff8eb4e54ebe");
}
END_TEST

/* The body is read in blocks, so blanks and quoting are tried at every place in them. */
START_TEST(a_body_counts_without_its_blanks_and_quoting)
{
    static const char *const alphabets[] = {
        "\n> a", "\n>>>\r abcdefghijklmnopqrstuvwxyz\xe2",
        "\n>abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
    };
    uint64_t state = 1;
    for (size_t round = 0; round < 600; round++) {
        const char *alphabet = alphabets[round % COUNT_OF(alphabets)];
        struct buf whole = { 0 }, bare = { 0 };
        buf_add_text(&whole, "Subject: a\n\nb");
        buf_add_text(&bare, "Subject: a\n\nb");
        bool at_line_start = false;
        for (size_t left = round * 8; left > 0; left--) {
            char c = alphabet[next_random(&state) % strlen(alphabet)];
            bool quotes = at_line_start && c == '>';
            buf_add_char(&whole, c);
            if ((unsigned char)c > ' ' && !quotes)
                buf_add_char(&bare, c);
            at_line_start = quotes || c == '\n';
        }
        ck_assert(same_message(&sample_options, buf_span(&whole), buf_text(&bare)));
        buf_free(&whole);
        buf_free(&bare);
    }
}
END_TEST

static const struct tagging {
    const char *tag, *raw;
    const char *shown; /* NULL if the Subject stays */
} taggings[] = {
    { "[SPAM]", " Hello", "[SPAM] Hello" },
    { "[SPAM] ", "", "[SPAM]" },
    { "[SPAM]", "=?utf-8?q?caf=C3=A9?=", "[SPAM] café" },
    { "[SPAM]", "\r\n a\r\n b", "[SPAM] a\r\n b" },
    { "[SPAM]", "Re: [SPAM] a", "[SPAM] Re: [SPAM] a" },
    { "[SPAM]", "[SPAM] a", NULL },
    { "[SPAM]", "=?utf-8?q?=5BSPAM=5D_a?=", NULL },
    { "JUNK", "JUNKET", "JUNK JUNKET" },
    { "", "a", NULL },
    { "[СПАМ]", "Hello", "[СПАМ] Hello" },
    { "[СПАМ]", "", "[СПАМ]" },
    { "[СПАМ]", "=?utf-8?q?caf=C3=A9?=", "[СПАМ] café" },
    { "[СПАМ]", "=?utf-8?q?=A9_a?=", "[СПАМ] \xa9 a" },
    { "[СПАМ]", "[СПАМ] a", NULL },
    { "[=?a?q?b?=]", "c", "[=?a?q?b?=] c" },
    { "[迷惑メールの可能性があります・ご注意ください]", "a",
      "[迷惑メールの可能性があります・ご注意ください] a" },
};

START_TEST(a_tag_shows_once_and_keeps_the_fingerprint)
{
    const struct tagging *c = &taggings[_i];
    struct buf value = { 0 }, shown = { 0 }, before = { 0 }, after = { 0 };
    ck_assert(subject_add_tag(&value, span_of(c->raw), c->tag) == (c->shown != NULL));
    words_decode(&shown, buf_span(&value));
    ck_assert_str_eq(buf_text(&shown), c->shown == NULL ? "" : c->shown);
    if (c->shown != NULL) {
        for (size_t i = 0; i < value.len; i++)
            ck_assert_uint_lt((unsigned char)value.data[i], 0x80);
        ck_assert(!subject_add_tag(&shown, buf_span(&value), c->tag));
        buf_printf(&before, "%s%s\n" BODY, c->raw[0] == '\0' ? "To: a" : "Subject:", c->raw);
        buf_printf(&after, "Subject: %s\n" BODY, buf_text(&value));
        ck_assert(same_message(&(struct mail_options){ .subject_tag = c->tag }, buf_span(&before),
                               buf_text(&after)));
    }
    buf_free(&value);
    buf_free(&shown);
    buf_free(&before);
    buf_free(&after);
}
END_TEST

START_TEST(a_tag_keeps_the_fingerprint_of_a_very_long_subject)
{
    struct buf before = { 0 }, after = { 0 };
    buf_printf(&before, "Subject: %05000d\n" BODY, 1);
    buf_printf(&after, "Subject: [Junk mail] %05000d\n" BODY, 1);
    ck_assert(same_message(&sample_options, buf_span(&before), buf_text(&after)));
    buf_free(&before);
    buf_free(&after);
}
END_TEST

static const char *const untagged[][2] = {
    { "[SPAM]a", "a" },
    { "*****SPAM***** a", "a" },
    { "*** Spam *** a", "a" },
    { "[Possible SPAM] [spam: 12.5] a", "a" },
    { "SPAM: a", "a" },
    { "Re: [Junk mail] [SPAM] a", "Re: a" },
    { "[Spambayes] spam [list] (spam filters)", "[Spambayes] spam [list] (spam filters)" },
};

START_TEST(tags_are_left_out_of_the_subject)
{
    struct buf message = { 0 };
    buf_printf(&message, "Subject: %s\n", untagged[_i][0]);
    expect_reading(untagged[_i][0], buf_span(&message), SAMPLE_SUBJECT, untagged[_i][1]);
    buf_free(&message);
}
END_TEST

static const struct report {
    const char *label, *message;
    int count;
} reports[] = {
    { "inline", REPORT "Content-Type: message/rfc822\n\n" ORIGINAL "\n--b--\n", 1 },
    { "base64",
      REPORT "Content-Type: Message/RFC822\nContent-Transfer-Encoding: base64\n\n" ORIGINAL_BASE64
             "--b--\n",
      1 },
    { "file",
      REPORT "Content-Type: application/octet-stream; name=\"a.EML\"\n"
             "Content-Transfer-Encoding: base64\n\n" ORIGINAL_BASE64,
      1 },
    { "digest",
      REPORT "Content-Type: multipart/digest; boundary=c\n\n--c\n\n" ORIGINAL "--c\n\n" ORIGINAL
             "--c--\n--b--\n",
      2 },
    { "the whole body", "Content-Type: message/rfc822\n\n" ORIGINAL, 1 },
    { "empty", REPORT "Content-Type: message/rfc822\n\n\n--b--\n", 0 },
    { "quoted only", REPORT "\n" ORIGINAL "--b--\n", 0 },
};

struct tally {
    const char *original;
    int count, most;
};

static bool count_original(void *context, struct span message)
{
    struct tally *tally = context;
    ck_assert(same_message(&sample_options, message, tally->original));
    return ++tally->count != tally->most;
}

START_TEST(attached_messages_are_their_originals)
{
    struct tally all = { .original = ORIGINAL }, first = { .original = ORIGINAL, .most = 1 };
    ck_assert(mail_each_attached(span_of(reports[_i].message), count_original, &all));
    ck_assert_msg(all.count == reports[_i].count, "%s: %d", reports[_i].label, all.count);
    ck_assert(mail_each_attached(span_of(reports[_i].message), count_original, &first));
    ck_assert_int_eq(first.count, all.count > 0);
}
END_TEST

#define NESTED                                                                                     \
    "Content-Type: multipart/mixed; boundary=bb\n\n--bb\nContent-Type: "                           \
    "message/rfc822\n\n" ORIGINAL "--bb--\n"

START_TEST(an_attached_message_keeps_its_own_attachments)
{
    struct tally tally = { .original = NESTED };
    ck_assert(mail_each_attached(span_of(REPORT "Content-Type: message/rfc822\n\n" NESTED "--b--"),
                                 count_original, &tally));
    ck_assert_int_eq(tally.count, 1);
}
END_TEST

/* The Subject is kept as it is seen, but these two were sent differently. */
START_TEST(a_reversed_subject_is_hashed_as_it_was_sent)
{
    struct sample *plain = mail_read(&sample_options, LITERAL("Subject: one\n\n"), NULL);
    struct sample *reversed = mail_read(&sample_options,
                                        LITERAL("Subject: \xe2\x80\xae"
                                                "eno\n\n"),
                                        NULL);
    ck_assert_str_eq(reversed->field[SAMPLE_SUBJECT].data, "one");
    ck_assert(!digest_equal(&plain->fingerprint, &reversed->fingerprint));
    sample_free(plain);
    sample_free(reversed);
}
END_TEST

void unit_register(TCase *tests)
{
    tcase_add_test(tests, a_reversed_subject_is_hashed_as_it_was_sent);
    unit_add_table(tests, a_delivered_copy_is_the_same_message, copies);
    tcase_add_test(tests, version_1_is_keyed_blake2b);
    tcase_add_test(tests, a_body_counts_without_its_blanks_and_quoting);
    unit_add_table(tests, a_tag_shows_once_and_keeps_the_fingerprint, taggings);
    tcase_add_test(tests, a_tag_keeps_the_fingerprint_of_a_very_long_subject);
    unit_add_table(tests, tags_are_left_out_of_the_subject, untagged);
    unit_add_table(tests, attached_messages_are_their_originals, reports);
    tcase_add_test(tests, an_attached_message_keeps_its_own_attachments);
}
