/* Rankings past their limits. */
#include "report/report.h"

#include "report/parts.h"
#include "tests/unit/report/site.h"

#define NEW_WORDS 300 /* in one message; with their pairs, twice as many features */

static struct error err;

/* Another word for each number. */
static void add_word(struct buf *text, size_t number)
{
    for (buf_add_text(text, " q"); number > 0; number /= 26)
        buf_add_char(text, (char)('a' + number % 26));
}

START_TEST(a_telling_word_keeps_its_counts_among_too_many_rare_ones)
{
    struct filter *filter = site_open();
    size_t messages = TOP_MAX_COUNTED / (2 * NEW_WORDS) * 5 / 4;
    struct buf text = { 0 };

    for (size_t i = 0; i < 2 * (messages / 2); i++) {
        buf_clear(&text);
        buf_add_text(&text, i % 2 ? "Subject: hi\n\nloot" : "Subject: hi\n\n");
        for (size_t j = 0; j < NEW_WORDS; j++)
            add_word(&text, i * NEW_WORDS + j);
        site_teach(filter, NULL, i % 2 ? LABEL_SPAM : LABEL_HAM, buf_text(&text));
    }
    json_t *top = report_top(filter, RANKING_CHI2, 1, &err);
    const json_t *best = json_array_get(json_object_get(top, "items"), 0);
    ck_assert_str_eq(json_string_value(json_object_get(best, "name")), "loot");
    ck_assert_int_eq(member(best, "spam"), messages / 2);
    json_decref(top);
    buf_free(&text);
    filter_close(filter);
}
END_TEST

START_TEST(a_flood_of_one_class_does_not_push_the_other_out)
{
    struct filter *filter = site_open();
    struct buf text = { 0 };

    site_teach(filter, NULL, LABEL_HAM, "Subject: old\n\nfriend");
    for (size_t i = 0; i <= LABELLED_PER_CLASS; i++) {
        buf_clear(&text);
        buf_printf(&text, "Subject: new\n\n%zu", i);
        site_teach(filter, NULL, LABEL_SPAM, buf_text(&text));
    }
    json_t *top = report_top(filter, RANKING_GAIN, 1, &err);
    ck_assert_int_eq(member(json_object_get(top, "messages"), "spam"), LABELLED_PER_CLASS);
    ck_assert_int_eq(member(json_object_get(top, "messages"), "ham"), 1);
    json_decref(top);
    buf_free(&text);
    filter_close(filter);
}
END_TEST

void unit_register(TCase *tests)
{
    tcase_add_test(tests, a_telling_word_keeps_its_counts_among_too_many_rare_ones);
    tcase_add_test(tests, a_flood_of_one_class_does_not_push_the_other_out);
}
