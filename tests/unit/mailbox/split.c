#include "mailbox/split.h"

#include <string.h>

#include "tests/unit/unit.h"

#define FROM "From a@example.org Thu Dec 24 18:30:05 2026\n"
#define FROM_TIME 1798137000
#define LONG_MESSAGE 200

static bool note_mail(void *context, const struct stored_mail *mail, struct error *err)
{
    (void)err;
    struct buf *out = context, message = { 0 };
    buf_add(&message, mail->bytes.data, mail->bytes.len);
    if (mail->quoted)
        mbox_unquote(&message);
    if (mail->user != NULL)
        buf_printf(out, "%s/%s", mail->user, mail->folder != NULL ? mail->folder : "");
    if (mail->flags != 0)
        buf_printf(out, "+%u", mail->flags);
    if (mail->gmail_labels != NULL)
        buf_printf(out, "<%s>", mail->gmail_labels);
    if (mail->too_large)
        buf_add_text(out, "[too large]");
    else if (message.len > LONG_MESSAGE)
        buf_printf(out, "[%zu]", message.len);
    else
        buf_printf(out, "[%s]", buf_text(&message));
    buf_free(&message);
    return true;
}

static struct window window_on(struct span bytes)
{
    struct error err;
    return (struct window){ .input = input_open(unit_write("mail", bytes), &err) };
}

static void expect_split(const char *name, struct span bytes, const char *want)
{
    struct window window = window_on(bytes);
    struct buf got = { 0 };
    struct error err;
    if (!(split_format(&window) == FORMAT_MBOX ? split_mbox : split_doveadm)(&window, note_mail,
                                                                             &got, &err))
        buf_printf(&got, "%.*s", (int)strcspn(err.text, ";"), err.text);
    ck_assert_msg(strcmp(buf_text(&got), want) == 0, "%s: %s", name, buf_text(&got));
    ck_assert_uint_le(window.bytes.len, MAILBOX_MAX_MESSAGE + MAILBOX_MAX_MESSAGE / 4);
    window_close(&window);
    buf_free(&got);
}

static const struct {
    const char *name, *text, *want;
} files[] = {
    { "mboxo", FROM "A: 1\n\n>From me\n\n" FROM "A: 2\n\nb\n\n",
      "[A: 1\n\nFrom me\n][A: 2\n\nb\n]" },
    { "mboxrd", FROM "A: 1\n\n>>From me\n> From\n", "[A: 1\n\n>From me\n> From\n]" },
    { "mboxcl2", FROM "Content-Length: 52\n\n" FROM ">From x\n\n" FROM "A: 2\n",
      "[Content-Length: 52\n\n" FROM ">From x\n][A: 2\n]" },
    { "a length that is short", FROM "Content-Length: 2\n\nabcd\n\n" FROM "A: 2\n",
      "[Content-Length: 2\n\nabcd\n][A: 2\n]" },
    { "a length past the end", FROM "Content-Length: 999\n\na\n\n" FROM "A: 2\n",
      "[Content-Length: 999\n\na\n][A: 2\n]" },
    { "From without a date", FROM "A: 1\n\nFrom 10:30 on, in 2026\n",
      "[A: 1\n\nFrom 10:30 on, in 2026\n]" },
    { "no blank line", FROM "A: 1\n" FROM "A: 2\n\nb\n" FROM "A: 3",
      "[A: 1\n][A: 2\n\nb\n][A: 3]" },
    { "as Windows saves it",
      "\xef\xbb\xbf\r\nFrom - Thu Dec 24 18:30:05 2026\r\nA: 1\r\n\r\nb\r\n\r\n"
      "From 1@xxx Thu Dec  3 18:30:05 +0000 2026\r\nA: 2\r\n",
      "[A: 1\r\n\r\nb\r\n][A: 2\r\n]" },
    { "flags", FROM "Status: RO\nx-status: A\n\nX-Status: D\n",
      "+3[Status: RO\nx-status: A\n\nX-Status: D\n]" },
    { "Thunderbird's flags", FROM "X-Mozilla-Status: 0009\n", "+9[X-Mozilla-Status: 0009\n]" },
    { "deleted over IMAP", FROM "X-Mozilla-Status2: 00200000\n",
      "+8[X-Mozilla-Status2: 00200000\n]" },
    { "keywords", FROM "X-Keywords: $Label1,$junk  \n" FROM "X-Mozilla-Keys: nonjunk   \r\n",
      "+16[X-Keywords: $Label1,$junk  \n]+32[X-Mozilla-Keys: nonjunk   \r\n]" },
    { "folded labels", FROM "X-Gmail-Labels: A,B\r\n C\r\nD: e\r\n f\r\n",
      "< A,B C>[X-Gmail-Labels: A,B\r\n C\r\nD: e\r\n f\r\n]" },
    { "labels that the sender wrote",
      FROM "Received: by x\nX-Gmail-Labels: B\n" FROM "X-Gmail-Labels: A\nX-Gmail-Labels: B\n",
      "[Received: by x\nX-Gmail-Labels: B\n]< A>[X-Gmail-Labels: A\nX-Gmail-Labels: B\n]" },
    { "separators without dates",
      "From 1@xxx\nA: 1\n\nFrom my side\nNote: x\n\nFrom here\non\n\nFrom \nA: 2\n\n"
      "From a 2026-01-05T10:00Z\r\nA: 3\n" FROM "A: 4\n",
      "[A: 1\n\nFrom my side\nNote: x\n\nFrom here\non\n][A: 2\n][A: 3\n][A: 4\n]" },
    { "only where the first has none", FROM "A: 1\n\nFrom me\nPS: x\n",
      "[A: 1\n\nFrom me\nPS: x\n]" },
    { "the folder's own data", FROM "X-IMAP: 1 2\n\nx\n\n" FROM "A: 2\n", "[A: 2\n]" },
    { "text alone", "text:\nA: 1\n\ntext:\nb\ntext:\nA: 2\n", "[A: 1\n\ntext:\nb\n][A: 2\n]" },
    { "a form feed in the text", "uid: 1\ntext:\nA: 1\n\n\f\nb\n\f\nuid: 2\ntext:\nA: 2",
      "[A: 1\n\n\f\nb\n][A: 2]" },
    { "all users",
      "ann\nmailbox: Junk\nflags: \\Seen \\Recent\nsize.physical: 4\ntext:\nA: 1\f\n"
      "bob\nmailbox: INBOX\nflags: \nsize.physical: 4\ntext:\nA: 2",
      "ann/Junk+1[A: 1]bob/INBOX[A: 2]" },
    { "a record inside a sized text",
      "user: ann\nsize.physical: 25\ntext:\nA: 1\n\f\nuser: bob\ntext:\nB:",
      "ann/[A: 1\n\f\nuser: bob\ntext:\nB:]" },
    { "a record inside an unsized text",
      "uid: 1\ntext:\nA: 1\n\f\nuser: bob\nsize.physical: 2\ntext:\nB:",
      "[A: 1\n]doveadm's record 2 has other fields than the first" },
    { "a user without a size", "user: ann\ntext:\nA: 1\n",
      "doveadm's record 1 has no size.physical before its text" },
    { "no text", "uid: 1\n\f\nuid: 2\n", "doveadm's record 1 has no text" },
    { "cut short", "size.physical: 9\ntext:\nA: 1", "doveadm's record 1 is cut short" },
    { "text is not last", "size.physical: 4\ntext:\nA: 1flags: \n",
      "doveadm's record 1 does not end where its size says" },
};

START_TEST(files_are_cut_into_their_messages)
{
    expect_split(files[_i].name, span_of(files[_i].text), files[_i].want);
}
END_TEST

static void add_long_message(struct buf *out, size_t len)
{
    buf_add_text(out, "A: 1\n\n");
    memset(buf_reserve(out, len), 'x', len - 7);
    out->len += len - 7;
    buf_add_char(out, '\n');
}

START_TEST(a_separator_is_found_across_the_edge_of_a_read)
{
    for (size_t len = 65536 - 120; len < 65536 + 20; len++) {
        struct buf file = { 0 }, want = { 0 };
        buf_add_text(&file, FROM);
        add_long_message(&file, len);
        buf_add_text(&file, "\n" FROM "A: 2\n");
        buf_printf(&want, "[%zu][A: 2\n]", len);
        expect_split("edge", buf_span(&file), buf_text(&want));
        buf_free(&file);
        buf_free(&want);
    }
}
END_TEST

static const struct {
    const char *before, *after;
} giants[] = {
    { FROM, "\n" FROM "A: 2\n" },
    { "text:\n", "text:\nA: 2\n" },
    { "size.physical: 100000000\ntext:\n", "\f\nsize.physical: 5\ntext:\nA: 2\n" },
};

START_TEST(a_giant_is_passed_over_in_bounded_memory)
{
    struct buf file = { 0 };
    buf_add_text(&file, giants[_i].before);
    add_long_message(&file, 100000000);
    buf_add_text(&file, giants[_i].after);
    expect_split("giant", buf_span(&file), "[too large][A: 2\n]");
    buf_free(&file);
}
END_TEST

static const struct {
    const char *text;
    enum mail_format want;
} formats[] = {
    { "", FORMAT_EMPTY },
    { " \r\n", FORMAT_EMPTY },
    { "Subject: a\n", FORMAT_MESSAGE },
    { "\xef\xbb\xbf"
      "Date: today\r\n",
      FORMAT_MESSAGE },
    { "From somebody\nSubject: a\n", FORMAT_MBOX },
    { "From somebody\nwith love\n", FORMAT_OTHER },
    { "11        \nSubject: a\n", FORMAT_EMLX },
    { "11\n12\n", FORMAT_OTHER },
    { FROM, FORMAT_MBOX },
    { "ann@example.org\ntext:\n", FORMAT_DOVEADM },
    { "Dear diary: today\n", FORMAT_OTHER },
    { "\x89PNG\r\n", FORMAT_OTHER },
};

START_TEST(the_first_lines_tell_the_format)
{
    struct window window = window_on(span_of(formats[_i].text));
    ck_assert_int_eq(split_format(&window), formats[_i].want);
    window_close(&window);
}
END_TEST

static bool note_time(void *context, const struct stored_mail *mail, struct error *err)
{
    (void)err;
    *(int64_t *)context = mail->time;
    return true;
}

START_TEST(the_separator_gives_the_time)
{
    struct window window = window_on(span_of(FROM "A: 1\n"));
    int64_t time = 0;
    struct error err;
    ck_assert(split_mbox(&window, note_time, &time, &err));
    ck_assert_int_eq(time, FROM_TIME);
    window_close(&window);
}
END_TEST

START_TEST(one_message_with_an_envelope_line_is_no_mbox_of_several)
{
    ck_assert(!mbox_holds_several(span_of(FROM "A: 1\n\n" FROM "said the log\n")));
    ck_assert(!mbox_holds_several(span_of("A: 1\n\n" FROM "A: 2\n")));
    ck_assert(mbox_holds_several(span_of("\r\nFrom a\r\nA: 1\r\n\r\nFrom b\r\nA: 2\r\n")));
    ck_assert(mbox_holds_several(span_of(FROM "A: 1\n\nb\n\n" FROM "A: 2\n")));
}
END_TEST

void unit_register(TCase *tests)
{
    unit_add_table(tests, files_are_cut_into_their_messages, files);
    unit_add_table(tests, a_giant_is_passed_over_in_bounded_memory, giants);
    unit_add_table(tests, the_first_lines_tell_the_format, formats);
    tcase_add_test(tests, a_separator_is_found_across_the_edge_of_a_read);
    tcase_add_test(tests, the_separator_gives_the_time);
    tcase_add_test(tests, one_message_with_an_envelope_line_is_no_mbox_of_several);
}
