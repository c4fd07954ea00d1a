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
#ifndef NDEBUG
    tcase_add_loop_test_raise_signal(tests, breaking_a_lock_rule_aborts, SIGABRT, 0, 4);
#endif
}
