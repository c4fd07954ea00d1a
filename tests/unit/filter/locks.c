/* The rules that keep scans and reloads from waiting. */
#include "filter/core/locks.h"

#include <signal.h>

#include "filter/internal.h"
#include "tests/unit/filter/site.h"

START_TEST(a_reload_does_not_wait_for_the_writer)
{
    struct config config;
    site_open("");
    filter_config(site, &config);
    config.learning.daily_cap = 3;
    turn_take(writer_turn(site->writer));
    ck_assert_ok(filter_reconfigure(site, &config, &site_error));
    ck_assert(site_status().rebuilding && !site_status().needs_retrain);
    writer_follow(site->writer);
    turn_end(writer_turn(site->writer));
    ck_assert_ok(rebuilder_wait(site->core.rebuilder, &site_error));
    ck_assert_int_eq(state_learner_settings(site->core.state).daily_cap, 3);
    site_close();
}
END_TEST

static void remove_listed(void *context, const struct list_entry *entry)
{
    ++*(int *)context;
    ck_assert_ok(filter_list_remove(site, entry->owner, entry->sender, &site_error));
    ck_assert_str_eq(entry->sender, "pest.example");
}

START_TEST(lists_are_read_without_the_lock_that_scans_need)
{
    int listed = 0;
    struct added_entry added;
    site_open("");
    for (int i = 0; i < 2; i++) {
        const struct list_entry entry = { i == 0 ? ANN : BOB, "pest.example", .kind = LIST_BLOCK };
        ck_assert_ok(filter_list_add(site, &entry, &added, &site_error));
    }
    ck_assert_ok(filter_lists(site, _i == 0 ? ANN : NULL, remove_listed, &listed, &site_error));
    ck_assert_int_eq(listed, 1 + _i);
    site_close();
}
END_TEST

#ifndef NDEBUG
START_TEST(breaking_a_lock_rule_aborts)
{
    int64_t seq;
    site_open("");
    filter_view_open(site->core.state);
    if (_i == 0)
        filter_view_open(site->core.state);
    else if (_i == 1)
        turn_take(writer_turn(site->writer));
    else if (_i == 2)
        filter_ledger_first(site, LEDGER_ENTRY(1), &seq, NULL, &site_error);
    else
        writer_learned(site->writer);
}
END_TEST
#endif

void unit_register(TCase *tests)
{
    tcase_add_test(tests, a_reload_does_not_wait_for_the_writer);
    tcase_add_loop_test(tests, lists_are_read_without_the_lock_that_scans_need, 0, 2);
#ifndef NDEBUG
    tcase_add_loop_test_raise_signal(tests, breaking_a_lock_rule_aborts, SIGABRT, 0, 4);
#endif
}
