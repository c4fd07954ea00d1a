#include "mailbox/index.h"

#include <string.h>

#include "base/buf.h"
#include "tests/unit/unit.h"

static bool note_entry(void *context, const struct index_entry *entry, struct error *err)
{
    (void)err;
    const char *path = entry->path;
    if (strncmp(path, unit_scratch(), strlen(unit_scratch())) == 0)
        path += strlen(unit_scratch()) + 1;
    buf_printf(context, "%d[%s]", entry->label, path);
    return true;
}

static const struct {
    const char *name, *text, *want;
} readings[] = {
    { "clean", "ham a\nspam b/c\n", "1[a]2[b/c]" },
    { "as Windows saves it", "\xef\xbb\xbfHAM a \r\n\r\nSpam\tb/c\t\r\n", "1[a]2[b/c]" },
    { "indented, commented and unended", "# mine\n  ham   a", "1[a]" },
    { "spaces in a path", "ham old mail/a b.eml\n", "1[old mail/a b.eml]" },
    { "absolute", "spam /srv/a\n", "2[/srv/a]" },
    { "empty", "", "" },
};

START_TEST(an_index_reads_as_people_save_it)
{
    struct buf got = { 0 };
    struct error err;
    ck_assert(index_read(unit_write("index", span_of(readings[_i].text)), note_entry, &got, &err));
    ck_assert_msg(strcmp(buf_text(&got), readings[_i].want) == 0, "%s: %s", readings[_i].name,
                  buf_text(&got));
    buf_free(&got);
}
END_TEST

static const struct {
    const char *text, *want;
} faults[] = {
    { "\nspma a\n", "index:2: the label is \"spma\"" },
    { "a ham\n", "index:1: the label is \"a\"" },
    { "ham  \n", "index:1: a path must follow" },
};

START_TEST(a_bad_line_is_named)
{
    struct error err;
    ck_assert(!index_read(unit_write("index", span_of(faults[_i].text)), note_entry, NULL, &err));
    ck_assert_msg(strstr(err.text, faults[_i].want) != NULL, "%s", err.text);
}
END_TEST

static bool expect_topics(void *context, const struct index_entry *entry, struct error *err)
{
    (void)err;
    *(bool *)context = span_is(entry->label_text, "grain,wheat") && entry->label == LABEL_NONE;
    return true;
}

START_TEST(other_labels_come_as_written)
{
    bool seen = false;
    struct error err;
    ck_assert(index_read_any(unit_write("index", span_of("grain,wheat a\n")), expect_topics, &seen,
                             &err));
    ck_assert(seen);
}
END_TEST

void unit_register(TCase *tests)
{
    unit_add_table(tests, an_index_reads_as_people_save_it, readings);
    unit_add_table(tests, a_bad_line_is_named, faults);
    tcase_add_test(tests, other_labels_come_as_written);
}
