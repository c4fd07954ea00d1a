/* Untrusted text on its way to terminals, logs and JSON, and text files on their way in. */
#include "base/text.h"

#include <string.h>

#include "base/lines.h"
#include "base/log.h"
#include "tests/unit/unit.h"

static const struct printable_case {
    const char *text;
    size_t size;
    const char *want;
} printable_cases[] = {
    { "a\x1b[2Jb\r\n", 32, "a [2Jb  " }, { "a\xc2\x9bz", 32, "a z" },
    { "a\xe2\x80\xa8z", 32, "a z" },     { "a\xffz\xc3", 32, "a\xef\xbf\xbdz\xef\xbf\xbd" },
    { "ab\xc3\xa9", 4, "ab" },           { "ab\xc3\xa9", 5, "ab\xc3\xa9" },
};

START_TEST(printable_text_is_one_clean_line)
{
    char out[32];
    text_copy_printable(out, printable_cases[_i].size, span_of(printable_cases[_i].text));
    ck_assert_str_eq(out, printable_cases[_i].want);
}
END_TEST

START_TEST(any_bytes_make_a_json_string)
{
    json_t *string = text_json((struct span){ "a\0\n\xff", 4 });
    ck_assert_str_eq(json_string_value(string), "a\xef\xbf\xbd\n\xef\xbf\xbd");
    json_decref(string);
}
END_TEST

static const char *const bad_numbers[] = {
    "", " 1", "1x", "11", "-1", "nan", "99999999999999999999"
};

START_TEST(numbers_are_whole_and_in_range)
{
    int64_t integer;
    double real;
    ck_assert(!text_to_int(span_of(bad_numbers[_i]), 0, 10, &integer));
    ck_assert(!text_to_double(span_of(bad_numbers[_i]), 0, 10, &real));
    ck_assert(text_to_int((struct span){ "105", 2 }, 0, 10, &integer) && integer == 10);
}
END_TEST

static struct buf heard;

static void hear(enum log_level level, struct span line)
{
    (void)level;
    buf_add(&heard, line.data, line.len);
}

START_TEST(a_logged_value_forges_no_key_and_no_line)
{
    log_set_sink(hear);
    log_event(LOG_LEVEL_INFO, "scan", "a=%s b=%s c=%s n=%zu x=%.2f", "plain", "x\" y=1\nz\\", "",
              (size_t)3, 0.5);
    ck_assert_str_eq(buf_text(&heard),
                     "level=info event=scan a=plain b=\"x\\\" y=1 z\\\\\" c=\"\" n=3 x=0.50\n");
    buf_free(&heard);
}
END_TEST

static bool join(void *context, struct span line, unsigned number, struct error *err)
{
    buf_printf(context, "%u:%s|", number, line.data);
    return !span_is(line, "bad") || error_set(err, ERROR_INVALID, "no good");
}

static const char *const saved_forms[] = { "a b\n\n c\n", "a b\r\n\r\n c\r\n",
                                           "\357\273\277a b \t\n \n c" };

START_TEST(a_file_reads_the_same_however_it_was_saved)
{
    struct buf lines = { 0 };
    struct error err;
    ck_assert(lines_read(unit_write("file", span_of(saved_forms[_i])), join, &lines, &err));
    ck_assert_str_eq(buf_text(&lines), "1:a b|2:|3: c|");
    buf_free(&lines);
}
END_TEST

START_TEST(a_bad_file_is_named_with_its_line)
{
    struct buf lines = { 0 };
    struct error err;
    ck_assert(!lines_read(unit_write("file", span_of("a\nbad\n")), join, &lines, &err));
    ck_assert_ptr_nonnull(strstr(err.text, "/file:2: no good"));
    ck_assert(!lines_read(unit_write("file", (struct span){ "a\0b\0", 4 }), join, &lines, &err));
    ck_assert_ptr_nonnull(strstr(err.text, "UTF-8"));
    ck_assert(!lines_read(unit_write("file", span_of("# a\rb\r")), join, &lines, &err));
    ck_assert_ptr_nonnull(strstr(err.text, "carriage return"));
    ck_assert(!lines_read("/dev/zero", join, &lines, &err));
    ck_assert_ptr_nonnull(strstr(err.text, "longer than"));
    ck_assert(!lines_read(unit_scratch(), join, &lines, &err));
    buf_free(&lines);
}
END_TEST

START_TEST(formatted_text_is_whole_wherever_the_room_ends)
{
    struct buf text = { 0 };
    for (int width = 1; width < 1100; width++) {
        buf_add_char(&text, '<');
        buf_printf(&text, "%*d", width, 7);
        ck_assert_uint_eq(strlen(buf_text(&text)), 1 + width);
        ck_assert(span_ends(buf_span(&text), "7"));
        buf_free(&text);
    }
}
END_TEST

void unit_register(TCase *tests)
{
    unit_add_table(tests, printable_text_is_one_clean_line, printable_cases);
    tcase_add_test(tests, any_bytes_make_a_json_string);
    unit_add_table(tests, numbers_are_whole_and_in_range, bad_numbers);
    tcase_add_test(tests, a_logged_value_forges_no_key_and_no_line);
    unit_add_table(tests, a_file_reads_the_same_however_it_was_saved, saved_forms);
    tcase_add_test(tests, formatted_text_is_whole_wherever_the_room_ends);
    tcase_add_test(tests, a_bad_file_is_named_with_its_line);
}
