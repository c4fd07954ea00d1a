#include "base/when.h"

#include <stdlib.h>
#include <time.h>

#include "tests/unit/unit.h"

#define NOW INT64_C(1798243200) /* 2026-12-26T00:00:00Z */

static const struct when_case {
    const char *text, *want; /* NULL: refused */
} when_cases[] = {
    { "2026-12-24", "2026-12-23T22:00:00Z" },
    { "2026-12-24 18:30", "2026-12-24T16:30:00Z" },
    { "2026-12-24t18:30:05.25z", "2026-12-24T18:30:05Z" },
    { " 2026-12-24T18:30:05+01:00 ", "2026-12-24T17:30:05Z" },
    { "2026-12-24 18:30:05 -0500", "2026-12-24T23:30:05Z" },
    { "3d", "2026-12-23T00:00:00Z" },
    { "2W", "2026-12-12T00:00:00Z" },
    { "1798243200", "2026-12-26T00:00:00Z" },
    { "2026-02-30", NULL },
    { "24/12/2026", NULL },
    { "20261224", NULL },
    { "2026-12-24T25:00", NULL },
    { "2026-12-24 soon", NULL },
    { "3", NULL },
    { "-3d", NULL },
    { "", NULL },
};

START_TEST(times_are_read_as_people_type_them)
{
    const struct when_case *c = &when_cases[_i];
    char text[WHEN_TEXT_SIZE];
    struct error err;
    int64_t time;
    setenv("TZ", "EET-2", 1);
    tzset();
    ck_assert_msg(when_parse(span_of(c->text), NOW, &time, &err) == (c->want != NULL), "%s",
                  c->text);
    if (c->want != NULL)
        ck_assert_str_eq(when_format(time, text), c->want);
}
END_TEST

void unit_register(TCase *tests)
{
    unit_add_table(tests, times_are_read_as_people_type_them, when_cases);
}
