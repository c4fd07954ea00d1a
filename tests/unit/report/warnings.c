#include "report/warnings.h"

#include <string.h>

#include "tests/unit/unit.h"

#define NOW (1000 * WHEN_DAY)
#define GIGABYTE (INT64_C(1) << 30)

static struct site_facts healthy(void)
{
    static struct config config;
    config_defaults(&config);
    return (struct site_facts){
        .now = NOW,
        .config = &config,
        .status = { .trained = true,
                    .scanned = 1,
                    .counts.last_feedback = NOW - WARN_QUIET_TIME + 1 },
        .usage = { .free_disk_bytes = WARN_FREE_BYTES, .database_bytes = WARN_FREE_BYTES },
    };
}

/* `text` is a part of the first warning's. */
static void assert_warns(const struct site_facts *facts, const char *codes, const char *text)
{
    json_t *list = warnings_json(facts);
    struct buf got = { 0 };

    ck_assert_ptr_nonnull(list);
    for (size_t i = 0; i < json_array_size(list); i++)
        buf_printf(&got, "%s%s", i > 0 ? " " : "",
                   json_string_value(json_object_get(json_array_get(list, i), "code")));
    ck_assert_str_eq(buf_text(&got), codes);
    if (text != NULL)
        ck_assert_ptr_nonnull(
            strstr(json_string_value(json_object_get(json_array_get(list, 0), "text")), text));
    buf_free(&got);
    json_decref(list);
}

START_TEST(a_site_just_within_every_limit_has_no_warning)
{
    struct site_facts facts = healthy();

    assert_warns(&facts, "", NULL);
}
END_TEST

START_TEST(the_disk_is_low_under_the_floor_or_without_room_for_a_backup)
{
    struct site_facts facts = healthy();

    facts.usage = (struct store_usage){ .free_disk_bytes = WARN_FREE_BYTES - 1 };
    assert_warns(&facts, "low_disk", "255 MB");
    facts.usage =
        (struct store_usage){ .free_disk_bytes = GIGABYTE, .database_bytes = GIGABYTE + 1 };
    assert_warns(&facts, "low_disk", "1024 MB");
}
END_TEST

START_TEST(an_unreadable_store_is_not_taken_for_a_full_disk)
{
    struct site_facts facts = healthy();

    facts.read_error = "I/O error";
    facts.usage = (struct store_usage){ 0 };
    assert_warns(&facts, "store_unreadable", "I/O error");
}
END_TEST

START_TEST(a_quiet_week_matters_only_where_mail_is_scanned)
{
    struct site_facts facts = healthy();

    facts.status.counts.last_feedback--;
    assert_warns(&facts, "no_feedback", "7 days");
    facts.status.counts.last_feedback = 0;
    assert_warns(&facts, "no_feedback", "ever");
    facts.status.scanned = 0;
    assert_warns(&facts, "", NULL);
}
END_TEST

START_TEST(each_contrarian_is_named)
{
    struct site_facts facts = healthy();

    snprintf(facts.contrarians[0], USER_SIZE, "ann@example.org");
    snprintf(facts.contrarians[1], USER_SIZE, "bob@example.org");
    facts.contrarian_count = 2;
    assert_warns(&facts, "contrarian contrarian", "ann@example.org");
}
END_TEST

START_TEST(the_gravest_comes_first)
{
    struct site_facts facts = healthy();

    facts.status = (struct filter_status){ .needs_retrain = true,
                                           .history_dropped = 1,
                                           .store_error.text = "disk full" };
    facts.nodes_behind = 1;
    assert_warns(&facts, "store_failing history_dropped node_behind untrained needs_retrain",
                 "disk full");
}
END_TEST

void unit_register(TCase *tests)
{
    tcase_add_test(tests, a_site_just_within_every_limit_has_no_warning);
    tcase_add_test(tests, the_disk_is_low_under_the_floor_or_without_room_for_a_backup);
    tcase_add_test(tests, an_unreadable_store_is_not_taken_for_a_full_disk);
    tcase_add_test(tests, a_quiet_week_matters_only_where_mail_is_scanned);
    tcase_add_test(tests, each_contrarian_is_named);
    tcase_add_test(tests, the_gravest_comes_first);
}
