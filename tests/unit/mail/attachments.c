/* Which parts are read as what, and what becomes of the helper's answers. */
#include "mail/bounds.h"
#include "tests/unit/mail/expect.h"

#define MIXED "Content-Type: multipart/mixed; boundary=b\n\n--b\n\nbody\n--b\n"
#define PART(type, content) MIXED "Content-Type: " type "\n\n" content "\n--b--\n"
#define NAMED(name, content) PART("application/octet-stream; name=\"" name "\"", content)
#define PDF "Content-Type: application/pdf\n\n"

/* Answers with the format's name and the file's first line. */
static enum extraction name_format(enum file_format format, struct span file, double deadline,
                                   struct buf *answer)
{
    (void)deadline;
    add_record(answer, RECORD_TEXT, span_of(format_name(format)));
    add_record(answer, RECORD_TEXT, span_cut(&file, '\n'));
    return EXTRACTION_READ;
}

static const struct file_case {
    const char *label, *message, *text;
} files[] = {
    { "by type", PART("application/PDF", "x"), "pdf x" },
    { "by name", NAMED("A.b.PDF", "x"), "pdf x" },
    { "name that Windows trims", NAMED("a.docx. ", "x"), "office x" },
    { "the name before the type", PART("application/zip; name=a.odt", "x"), "office x" },
    { "picture that is a page", PART("image/png; name=a.shtml", "<b>x"), "x" },
    { "by its start", NAMED("scan", "%PDF-1.7 and so on"), "pdf %PDF-1.7 and so on" },
    { "page by its start", NAMED("scan", "<!DOCTYPE html><p>x"), "x" },
    { "unknown", NAMED("a.bin", "nothing that is known"), "" },
    { "name without a dot", NAMED("pdf", "x"), "" },
    { "empty", PART("application/pdf", ""), "" },
    { "office type", PART("application/vnd.oasis.opendocument.text", "x"), "office x" },
    { "SVG", PART("image/svg+xml", "x"), "svg x" },
    { "winmail.dat",
      NAMED("winmail.dat", "\x78\x9f\x3e\x22"
                           "0123456789abcdef"),
      "tnef x\xef\xbf\xbd>\"0123456789abcdef" },
    { "archive", NAMED("a.tar.gz", "x"), "archive x" },
    { "calendar in its charset", PART("text/calendar; charset=latin1", "caf\xe9"),
      "calendar café" },
    { "calendar as an alternative",
      "Content-Type: multipart/alternative; boundary=b\n\n--b\n\nbody\n--b\nContent-Type: "
      "text/calendar\n\nx",
      "calendar x" },
    { "page", NAMED("a.htm", "<p>x<p hidden>y"), "x" },
    { "page sent as text", PART("text/plain; name=a.html\nContent-Disposition: attachment", "<b>x"),
      "x" },
    { "message", NAMED("a.eml", "Subject: s\nContent-Transfer-Encoding: base64\n\neA=="), "x" },
    { "document in a message", NAMED("a.eml", PDF "x"), "pdf x" },
    { "two documents", MIXED PDF "x\n--b\nContent-Type: image/svg+xml\n\ny", "pdf x svg y" },
    { "text files come first", MIXED PDF "x\n--b\nContent-Disposition: attachment\n\ny",
      "y pdf x" },
};

static struct sample *read_with(extract_fn *extract, struct span message)
{
    struct mail_options options = sample_options;
    options.extract = extract;
    return mail_read(&options, message, NULL);
}

START_TEST(a_file_is_read_as_what_opens_it)
{
    const struct file_case *c = &files[_i];
    struct sample *sample = read_with(name_format, span_of(c->message));
    expect_field(c->label, sample, SAMPLE_TEXT, "body");
    expect_field(c->label, sample, SAMPLE_ATTACHED_TEXT, c->text);
    sample_free(sample);
    sample_free(read_checked(c->label, span_of(c->message)));
}
END_TEST

START_TEST(a_name_takes_no_text_out_of_the_body)
{
    expect_reading("plain", LITERAL("Content-Type: text/plain; name=a.pdf\n\nx"), SAMPLE_TEXT, "x");
    expect_reading("HTML", LITERAL("Content-Type: text/html; name=a.zip\n\n<b>x"), SAMPLE_TEXT,
                   "x");
}
END_TEST

/* '|' parts the records, and the first byte of each is its kind. */
static const struct answer_case {
    const char *records;
    enum sample_field field;
    const char *want;
} answers[] = {
    { "tone|ttwo", SAMPLE_ATTACHED_TEXT, "one two" },
    { "ccp1251|t\xec\xe8\xf0|t\xff", SAMPLE_ATTACHED_TEXT, "мир �" },
    { "h<p>one<p hidden>two", SAMPLE_ATTACHED_TEXT, "one" },
    { "?what|tone", SAMPLE_ATTACHED_TEXT, "one" },
    { "tsee www.a.example.|l http://b.example/\tx\ny", SAMPLE_ATTACHED_LINKS,
      "text\twww.a.example\t\na\thttp://b.example/ x y\t\n" },
    { "h<a href=x>y</a>", SAMPLE_LINKS, "" },
    { "nd/a.exe|nd\\b\t.js|nd/", SAMPLE_PARTS,
      "application/pdf\t\t\t\n\t\t\ta.exe\n\t\t\tb .js\n" },
};

START_TEST(an_answer_goes_into_the_sample)
{
    struct buf message = { 0 };
    buf_add_text(&message, PDF);
    for (struct span rest = span_of(answers[_i].records); rest.len > 0;) {
        char kind = span_take(&rest, 1).data[0];
        add_record(&message, kind, span_cut(&rest, '|'));
    }
    expect_reading(answers[_i].records, buf_span(&message), answers[_i].field, answers[_i].want);
    buf_free(&message);
}
END_TEST

START_TEST(the_excerpt_is_short_and_links_come_from_beyond_it)
{
    struct buf message = { 0 };
    buf_add_text(&message, "Content-Disposition: attachment\n\n");
    while (message.len < LIMIT_ATTACHED_SEARCH / 2)
        buf_add_text(&message, "äöü ");
    buf_add_text(&message, "http://a.example/");
    struct sample *sample = read_checked("long", buf_span(&message));
    ck_assert_uint_le(sample->field[SAMPLE_ATTACHED_TEXT].len, LIMIT_ATTACHED_TEXT);
    ck_assert_uint_gt(sample->field[SAMPLE_ATTACHED_TEXT].len, LIMIT_ATTACHED_TEXT - 4);
    expect_field("long", sample, SAMPLE_ATTACHED_LINKS, "text\thttp://a.example/\t\n");
    ck_assert_uint_eq(sample->flags, 0);
    sample_free(sample);
    buf_free(&message);
}
END_TEST

static enum extraction crash(enum file_format format, struct span file, double deadline,
                             struct buf *answer)
{
    (void)format, (void)file, (void)deadline, (void)answer;
    return EXTRACTION_CRASHED;
}

START_TEST(a_failure_costs_only_the_text_and_is_counted)
{
    struct span message = LITERAL(PART("application/pdf", "x"));
    int64_t before = extraction_count(FILE_PDF, EXTRACTION_CRASHED);
    struct sample *read = read_with(name_format, message), *failed = read_with(crash, message);
    ck_assert_int_eq(extraction_count(FILE_PDF, EXTRACTION_CRASHED), before + 1);
    expect_field("failed", failed, SAMPLE_ATTACHED_TEXT, "");
    failed->field[SAMPLE_ATTACHED_TEXT] = read->field[SAMPLE_ATTACHED_TEXT];
    ck_assert_ptr_null(sample_difference(read, failed));
    sample_free(read);
    sample_free(failed);
}
END_TEST

static struct mail_reader *begin_pdf(size_t size)
{
    static char block[1 << 20];
    struct mail_options options = { .extract = crash };
    struct mail_reader *reader = mail_reader_new(&options);
    mail_reader_feed(reader, LITERAL(PDF));
    for (size_t fed = 0; fed < size; fed += sizeof block)
        mail_reader_feed(reader, (struct span){ memset(block, 'x', sizeof block), sizeof block });
    return reader;
}

static bool holds_pdf(size_t size)
{
    struct mail_reader *reader = begin_pdf(size);
    bool held = mail_reader_end(reader);
    mail_reader_free(reader);
    return held;
}

START_TEST(documents_are_held_within_limits)
{
    const size_t size = 16 << 20;
    int64_t run = extraction_count(FILE_PDF, EXTRACTION_CRASHED),
            large = extraction_count(FILE_PDF, EXTRACTION_TOO_LARGE),
            busy = extraction_count(FILE_PDF, EXTRACTION_BUSY);
    ck_assert(holds_pdf(LIMIT_DOCUMENT_BYTES) && !holds_pdf(LIMIT_DOCUMENT_BYTES + 1));
    ck_assert_int_eq(extraction_count(FILE_PDF, EXTRACTION_TOO_LARGE), large + 1);

    struct mail_reader *others[LIMIT_ALL_DOCUMENT_BYTES / (16 << 20)];
    for (size_t i = 0; i < COUNT_OF(others); i++)
        others[i] = begin_pdf(size);
    ck_assert(!holds_pdf(1));
    ck_assert_int_eq(extraction_count(FILE_PDF, EXTRACTION_BUSY), busy + 1);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        mail_reader_free(others[i]);
    ck_assert(holds_pdf(size));
    ck_assert_msg(extraction_count(FILE_PDF, EXTRACTION_CRASHED) == run,
                  "an abandoned message ran the helper");

    struct buf message = { 0 };
    buf_add_text(&message, MIXED);
    for (int i = 0; i < LIMIT_DOCUMENTS + 3; i++)
        buf_add_text(&message, PDF "x\n--b\n");
    sample_free(read_with(crash, buf_span(&message)));
    ck_assert_int_eq(extraction_count(FILE_PDF, EXTRACTION_CRASHED), run + LIMIT_DOCUMENTS);
    ck_assert_int_eq(extraction_count(FILE_PDF, EXTRACTION_TOO_LARGE), large + 4);
    buf_free(&message);
}
END_TEST

void unit_register(TCase *tests)
{
    unit_add_table(tests, a_file_is_read_as_what_opens_it, files);
    tcase_add_test(tests, a_name_takes_no_text_out_of_the_body);
    unit_add_table(tests, an_answer_goes_into_the_sample, answers);
    tcase_add_test(tests, the_excerpt_is_short_and_links_come_from_beyond_it);
    tcase_add_test(tests, a_failure_costs_only_the_text_and_is_counted);
    tcase_add_test(tests, documents_are_held_within_limits);
}
