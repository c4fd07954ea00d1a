/* Padding takes no room from the text that is shown, and cuts make no difference. */
#include <malloc.h>
#include <string.h>

#include "mail/bounds.h"
#include "tests/unit/mail/expect.h"

#define MIXED "Content-Type: multipart/mixed; boundary=b\n\n"
#define EITHER "Content-Type: multipart/alternative; boundary=b\n\n"
#define HTML "Content-Type: text/html\n\n"

enum {
    PADDING = 300 * 1000
};

/* Each '@' in the filler stands for a counter. */
static const struct padded {
    const char *label, *before, *filler, *after;
    enum sample_field field;
    const char *want; /* in the first 100 bytes of text, or anywhere in another field */
    bool truncated;
} padded[] = {
    { "headers", "", "X-A: @\n", "\npitch", SAMPLE_TEXT, "pitch", true },
    { "headers before To", "", "X-A: @\n", "To: ann\n", SAMPLE_HEADERS, "to\tann", true },
    { "headers before the Subject", "", "To: @\n", "Subject: a\n", SAMPLE_SUBJECT, "a", true },
    { "headers before the type", "", "X-A: @\n", HTML "pi<b>tch", SAMPLE_TEXT, "pitch", true },
    { "one long header", "X-A: ", "a\n ", "a\n\npitch", SAMPLE_TEXT, "pitch", true },
    { "empty parts", MIXED, "--b\n\n", "--b\n\npitch", SAMPLE_TEXT, "pitch", false },
    { "parts before a file", MIXED, "--b\nContent-Type: a/@\n\n",
      "--b\nContent-Type: a/b; name=x.exe\n\n", SAMPLE_PARTS, "x.exe", true },
    { "preamble", MIXED, "word\n", "--b\n\npitch", SAMPLE_TEXT, "pitch", true },
    { "decoy first", EITHER "--b\n\n", "word ", "\n--b\n" HTML "pitch", SAMPLE_TEXT, "pitch",
      false },
    { "decoy's links", EITHER "--b\n\n", "http://a/@ ", "\n--b\n" HTML "<a href=x>", SAMPLE_LINKS,
      "a\tx", true },
    { "attached text", MIXED "--b\nContent-Disposition: attachment\n\n", "word ", "\n--b\n\npitch",
      SAMPLE_TEXT, "pitch", false },
    { "text of an odd type", MIXED "--b\nContent-Type: text/css\n\n", "word ", "\n--b\n\npitch",
      SAMPLE_TEXT, "pitch", false },
    { "nested messages", "", "Content-Type: message/rfc822\n\n", "\npitch", SAMPLE_TEXT, "pitch",
      false },
    { "white space", "\n", " \t\n\xc2\xa0", "pitch", SAMPLE_TEXT, "pitch", false },
    { "invisible characters", HTML, "&zwnj;&nbsp;\xe3\x85\xa4", "pitch", SAMPLE_TEXT, "pitch",
      false },
    { "hidden text", HTML "<p hidden>", "word ", "</p>pitch", SAMPLE_TEXT, "pitch", true },
    { "comment", HTML "<!--", "word ", "-->pitch", SAMPLE_TEXT, "pitch", false },
    { "attributes", HTML "<p ", "a@=b ", "hidden>x</p>pitch", SAMPLE_HIDDEN, "x", false },
    { "declarations", HTML "<p style='", "a:b;", "display:none'>x", SAMPLE_HIDDEN, "x", false },
    { "open tags", HTML, "<div>", "<div hidden><div></div>x</div>pitch", SAMPLE_TEXT, "pitch",
      true },
    { "open tags before hiding", HTML, "<b>", "<p hidden>x", SAMPLE_HIDDEN, "x", true },
    { "open tags inside hiding", HTML "<div hidden>", "<b>", "</div>pitch", SAMPLE_TEXT, "pitch",
      true },
    { "styled tags", HTML, "<i style=font-size:0><b style=font-size:9pt>", "pitch", SAMPLE_TEXT,
      "pitch", true },
    { "combining marks", "\na", "\xcc\x81", " pitch", SAMPLE_TEXT, "pitch", false },
    { "attached message",
      MIXED "--b\nContent-Type: message/rfc822\nContent-Disposition: attachment\n\n\n", "word ",
      "\n--b\n\npitch", SAMPLE_TEXT, "pitch", false },
    { "rules", HTML "<style>", ".a@{color:red}", ".x{display:none}</style><p class=x>x",
      SAMPLE_HIDDEN, "x", true },
    { "text before a sheet", HTML "<p class=x>x</p>", "<i></i>", "<style>.x{display:none}</style>",
      SAMPLE_HIDDEN, "x", false },
    { "many contexts", HTML "<style>.x{display:none}", ".a@ i{color:red}",
      "</style><i></i><i class=x>x", SAMPLE_HIDDEN, "x", true },
    { "images", HTML, "<img src=@>", "<a href=x>", SAMPLE_LINKS, "a\tx", true },
    { "long text", "\npitch ", "wörd ", "", SAMPLE_TEXT, "pitch", true },
};

static void add_filler(struct buf *message, const char *filler, size_t size)
{
    for (size_t n = 0; message->len < size; n++) {
        for (const char *c = filler; *c != '\0'; c++) {
            if (*c == '@')
                buf_printf(message, "%zu", n);
            else
                buf_add_char(message, *c);
        }
    }
}

START_TEST(padding_displaces_nothing)
{
    const struct padded *c = &padded[_i];
    struct buf message = { 0 };
    buf_add_text(&message, c->before);
    add_filler(&message, c->filler, PADDING);
    buf_add_text(&message, c->after);
    struct sample *sample = read_checked(c->label, buf_span(&message));
    const char *field = sample->field[c->field].data, *found = strstr(field, c->want);
    ck_assert_msg(found != NULL && (c->field != SAMPLE_TEXT || found - field < 100), "%s: %.100s",
                  c->label, field);
    ck_assert_msg(((sample->flags & SAMPLE_TRUNCATED) != 0) == c->truncated, "%s: flags %#x",
                  c->label, sample->flags);
    sample_free(sample);
    buf_free(&message);
}
END_TEST

START_TEST(text_nested_too_deeply_is_still_read)
{
    struct buf message = { 0 };
    for (int depth = 0; depth <= LIMIT_MIME_DEPTH; depth++)
        buf_printf(&message, "Content-Type: multipart/mixed; boundary=%d\n\n--%d\n", depth, depth);
    buf_add_text(&message, "\npitch");
    struct sample *sample = read_checked("deep", buf_span(&message));
    ck_assert_ptr_nonnull(strstr(sample->field[SAMPLE_TEXT].data, "pitch"));
    ck_assert(sample->flags & SAMPLE_TRUNCATED);
    sample_free(sample);
    buf_free(&message);
}
END_TEST

START_TEST(gtube_counts_past_the_limit)
{
    struct buf message = { 0 };
    add_filler(&message, "word ", PADDING);
    buf_add_text(&message, "XJS*C4JDBQADN1.NSBN3*2IDNEN*GTUBE-STANDARD-ANTI-UBE-TEST-EMAIL*C.34X");
    struct sample *sample = read_checked("GTUBE", buf_span(&message));
    ck_assert_uint_eq(sample->flags, SAMPLE_GTUBE | SAMPLE_TRUNCATED);
    sample_free(sample);
    buf_free(&message);
}
END_TEST

static size_t heap_in_use(void)
{
    struct mallinfo2 info = mallinfo2();
    return info.uordblks + info.hblkhd;
}

START_TEST(a_60_mb_attachment_streams_past)
{
    struct buf lines = { 0 };
    add_filler(&lines, "QUJDREVGR0hJSktMTU5PUFFSU1RVVldYWVphYmNkZWZnaGlqa2xtbm9wcXJzdHV2\r\n",
               60000);
    size_t heap_before = heap_in_use();
    struct mail_reader *reader = mail_reader_new(&sample_options);
    mail_reader_feed(reader, span_of(MIXED "--b\n\nbefore\n--b\nContent-Type: application/zip\n"
                                           "Content-Transfer-Encoding: base64\n\n"));
    for (int i = 0; i < 1000; i++)
        mail_reader_feed(reader, buf_span(&lines));
    ck_assert_uint_le(heap_in_use(), heap_before + 100000);
    mail_reader_feed(reader, span_of("--b\n\nafter\n--b--\n"));
    struct sample *sample = mail_reader_finish(reader, NULL);
    expect_field("attachment", sample, SAMPLE_TEXT, "before after");
    ck_assert_uint_gt(sample->size, 60000000);
    ck_assert_uint_eq(sample->flags, 0);
    sample_free(sample);
    buf_free(&lines);
}
END_TEST

/* Random messages are strung together from these. */
static const char *const pieces[] = {
    MIXED,
    EITHER,
    HTML,
    "\n--b\n",
    "\r\n--b\r\n",
    "\n--b--\n",
    "\n",
    "\r\n",
    "\r",
    " ",
    "  ",
    "-",
    "Content-Type: message/rfc822\n",
    "Content-Transfer-Encoding: base64\n",
    "Content-Transfer-Encoding: quoted-printable\n",
    "Content-Type: text/html; charset=gbk\n",
    "Content-Type: text/plain; format=flowed; delsp=yes\n",
    "Content-Type: text/x; charset=utf-7\n",
    "Subject: ",
    "From: ",
    "=?utf-8?q?",
    "?=",
    "=",
    "=C3",
    "=\n",
    "w6k",
    "word",
    "é",
    "\xf0\x9f",
    "\x98\x80",
    "\xe2\x80\x8b",
    "\xef\xbb\xbf",
    "<",
    ">",
    "</",
    "<p",
    "<a href=",
    "<font color=",
    " style=",
    "'",
    "display:none",
    ";",
    "/*",
    "*/",
    "<!--",
    "-->",
    "<style>",
    "</style>",
    "p{",
    "}",
    "&",
    "amp",
    "#x41",
    "http://",
    "www.",
};

START_TEST(cutting_anywhere_gives_the_same_sample)
{
    uint64_t random = 0x9e3779b97f4a7c15 * (uint64_t)(_i + 1);
    struct buf message = { 0 };
    for (int round = 0; round < 10; round++) {
        buf_clear(&message);
        buf_add_text(&message, pieces[next_random(&random) % 4]);
        for (int i = 0; i < 50; i++)
            buf_add_text(&message, pieces[next_random(&random) % COUNT_OF(pieces)]);
        sample_free(read_checked(buf_text(&message), buf_span(&message)));
    }
    buf_free(&message);
}
END_TEST

START_TEST(a_message_can_be_abandoned)
{
    struct mail_reader *reader = mail_reader_new(&sample_options);
    ck_assert_ptr_nonnull(reader);
    mail_reader_feed(reader, span_of(MIXED "--b\nContent-Type: text/html; charset=gbk\n\n<a \xd6"));
    mail_reader_free(reader); /* the leak checker is the judge */
    mail_reader_free(NULL);
}
END_TEST

void unit_register(TCase *tests)
{
    unit_add_table(tests, padding_displaces_nothing, padded);
    tcase_add_test(tests, text_nested_too_deeply_is_still_read);
    tcase_add_test(tests, gtube_counts_past_the_limit);
    tcase_add_test(tests, a_60_mb_attachment_streams_past);
    tcase_add_loop_test(tests, cutting_anywhere_gives_the_same_sample, 0, 20);
    tcase_add_test(tests, a_message_can_be_abandoned);
}
