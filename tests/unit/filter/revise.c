/* Undo, retraining, renaming, erasing and expiry: afterwards, scores are those of a replay. */
#include <stdlib.h>

#include "base/log.h"
#include "base/when.h"
#include "filter/core/replay.h"
#include "filter/expiry.h"
#include "tests/unit/filter/site.h"

static struct undo_result undo(struct undo_request request)
{
    struct undo_result result;
    ck_assert_ok(filter_undo(site, &request, NULL, NULL, &result, &site_error));
    return result;
}

static void poison(const char *user)
{
    for (unsigned i = 100; i < 110; i++)
        site_report(user, LABEL_SPAM, ham(i));
}

START_TEST(undo_restores_the_scores_and_can_be_undone)
{
    site_open("");
    site_train(0, 20);
    site_report(ANN, LABEL_HAM, newsletter(1));
    double clean = site_probe(ANN);
    site_time += 100;
    poison(BOB);
    double poisoned = site_probe(ANN);
    ck_assert(poisoned != clean);

    struct undo_result result = undo(_i == 0 ? (struct undo_request){ .user = "BOB@example.org" }
                                             : (struct undo_request){ .since = site_time });
    ck_assert_uint_eq(result.entries, 10);
    ck_assert(site_probe(ANN) == clean);
    ck_assert_uint_eq(undo((struct undo_request){ .user = BOB }).entries, 0);
    ck_assert_uint_eq(undo((struct undo_request){ .user = BOB, .batch = result.batch }).entries, 0);

    result = undo((struct undo_request){ .batch = result.batch });
    ck_assert(site_probe(ANN) == poisoned);
    undo((struct undo_request){ .batch = result.batch });
    site_open("");
    ck_assert(site_probe(ANN) == clean);
    ck_assert_int_eq(site_report(BOB, LABEL_SPAM, ham(100)).outcome, OUTCOME_LEARNED);
}
END_TEST

START_TEST(undoing_a_batch_equals_never_having_learned_it)
{
    site_open_in("other", "");
    site_train(0, 15);
    site_train(30, 15);
    double expected = site_probe(NULL);
    site_open("");
    site_train(0, 15);
    int64_t batch = site_train(15, 15);
    site_train(30, 15);
    ck_assert_uint_eq(undo((struct undo_request){ .batch = batch }).entries, 30);
    ck_assert(site_probe(NULL) == expected);
}
END_TEST

START_TEST(a_crowded_model_is_pruned_as_a_replay_prunes_it)
{
    site_open("learning.max_features=1000");
    size_t drops = 0;
    for (unsigned i = 0; i < 200; i++) {
        char body[100];
        snprintf(body, sizeof body, "a%u b%u c%u d%u e%u f%u g%u h%u", i, i, i, i, i, i, i, i);
        size_t before = site_status().model_features;
        site_report(i % 3 == 0 ? ANN : NULL, i % 2 ? LABEL_SPAM : LABEL_HAM,
                    message("", "News", body));
        ck_assert_uint_le(site_status().model_features, 1000);
        drops += site_status().model_features < before;
    }
    ck_assert_uint_gt(drops, 1);
    double live = site_probe(ANN);
    struct retrain_result result;
    ck_assert_ok(filter_retrain(site, true, &result, &site_error));
    ck_assert(result.promoted && site_probe(ANN) == live);
}
END_TEST

START_TEST(undoing_a_relabel_brings_the_first_label_back)
{
    site_open("");
    site_report(ANN, LABEL_SPAM, newsletter(1));
    undo((struct undo_request){ .batch = site_report(ANN, LABEL_HAM, newsletter(1)).entry });
    ck_assert_int_eq(site_check(newsletter(2), ANN).judgement.verdict, VERDICT_SPAM);
}
END_TEST

static void count_change(void *context, const struct scan_record *scan, const char *user,
                         const struct judgement *now, const struct judgement *then)
{
    ck_assert_str_eq(scan->subject, "This week");
    ck_assert_str_eq(user, BOB);
    ck_assert(now->verdict == VERDICT_SPAM && then->verdict != VERDICT_SPAM);
    ++*(int *)context;
}

START_TEST(a_dry_run_shows_changes_and_makes_none)
{
    site_open("");
    site_report(BOB, LABEL_SPAM, newsletter(1));
    site_deliver(newsletter(2), BOB);
    int64_t position = site_status().counts.position;
    const struct undo_request request = { .user = BOB, .dry_run = true };
    struct undo_result result;
    int changes = 0;
    ck_assert_ok(filter_undo(site, &request, count_change, &changes, &result, &site_error));
    ck_assert(changes == 1 && result.entries == 1 && result.rechecked == 1 && result.batch == 0);
    ck_assert_int_eq(site_status().counts.position, position);
    ck_assert(!filter_undo(site, &(struct undo_request){ 0 }, NULL, NULL, &result, &site_error));
}
END_TEST

START_TEST(retraining_leaves_no_trace_of_what_was_forgotten)
{
    struct retrain_result result;
    site_open("");
    site_train(0, 20);
    double clean = site_probe(ANN);
    site_report(ANN, LABEL_SPAM, ham(100));
    site_report(ANN, LABEL_HAM, ham(100));
    site_report(ANN, LABEL_NONE, ham(100));
    ck_assert_ok(filter_retrain(site, false, &result, &site_error));
    ck_assert(result.promoted && result.entries == 40);
    ck_assert(site_probe(ANN) == clean);
}
END_TEST

START_TEST(a_worse_model_is_promoted_only_by_force)
{
    struct retrain_result result;
    site_open("");
    site_train(0, 80);
    double good = site_probe(NULL);
    ck_assert_ok(filter_retrain(site, false, &result, &site_error));
    ck_assert(result.promoted && result.tested == 0); /* the same settings need no test */
    site_time += 2 * WHEN_DAY;
    site_open("learning.max_age=1d");
    ck_assert(site_status().needs_retrain);
    ck_assert_ok(filter_retrain(site, false, &result, &site_error));
    ck_assert(!result.promoted && result.tested == 32 && result.new_error > result.old_error);
    ck_assert(site_probe(NULL) == good);
    ck_assert_ok(filter_retrain(site, true, &result, &site_error));
    ck_assert(result.promoted && result.entries == 0 && !site_status().needs_retrain);
}
END_TEST

START_TEST(old_feedback_ages_out)
{
    site_open("learning.max_age=30d");
    site_train(0, 5);
    site_time += 20 * WHEN_DAY;
    site_train(5, 3);
    int64_t position = site_status().counts.position;
    ck_assert_ok(expiry_run(site, &site_error));
    ck_assert_int_eq(site_status().counts.position, position);
    site_time += 20 * WHEN_DAY;
    ck_assert_ok(expiry_run(site, &site_error));
    ck_assert_int_eq(site_status().counts.learned[LABEL_SPAM], 3);
}
END_TEST

START_TEST(what_is_reported_again_after_ageing_out_survives_a_rebuild)
{
    const enum label again = _i == 0 ? LABEL_SPAM : LABEL_HAM;
    struct retrain_result result;
    site_open("learning.max_age=30d");
    site_report(ANN, LABEL_SPAM, newsletter(1));
    site_time += 40 * WHEN_DAY;
    ck_assert_ok(expiry_run(site, &site_error));
    ck_assert_int_eq(site_report(ANN, again, newsletter(1)).outcome, OUTCOME_LEARNED);
    double live = site_probe(ANN);
    ck_assert_ok(filter_retrain(site, true, &result, &site_error));
    ck_assert_int_eq(site_status().counts.learned[again], 1);
    ck_assert(site_probe(ANN) == live);
}
END_TEST

static void add_token(const char *user, int64_t expires, char secret[TOKEN_SECRET_SIZE],
                      int64_t *id)
{
    struct token token = { .caller = { .role = ROLE_USER, .expires = expires } };
    snprintf(token.caller.user, USER_SIZE, "%s", user);
    ck_assert_ok(filter_token_add(site, &token, secret, &site_error));
    *id = token.id;
}

START_TEST(tokens_end_by_revocation_and_by_time)
{
    char kept[TOKEN_SECRET_SIZE], revoked[TOKEN_SECRET_SIZE], brief[TOKEN_SECRET_SIZE],
        user[USER_SIZE];
    struct caller caller;
    int64_t id;
    site_open("");
    add_token("Ann+x@example.org", 0, kept, &id);
    add_token(ANN, site_time + 60, brief, &id);
    add_token(ANN, 0, revoked, &id);
    ck_assert_ok(filter_token_revoke(site, id, &site_error));
    ck_assert(!filter_token_revoke(site, id, &site_error));
    ck_assert(filter_authenticate(site, brief, &caller));
    site_time += 60;
    ck_assert(!filter_authenticate(site, brief, &caller));
    ck_assert_ok(expiry_run(site, &site_error));
    site_open("");
    ck_assert(!filter_authenticate(site, revoked, &caller) &&
              !filter_authenticate(site, "", &caller));
    ck_assert(filter_authenticate(site, kept, &caller));
    ck_assert(filter_acts_for(site, &caller, NULL, user, &site_error));
    ck_assert_str_eq(user, ANN);
    ck_assert(!filter_acts_for(site, &caller, BOB, user, &site_error) &&
              site_error.kind == ERROR_DENIED);
}
END_TEST

START_TEST(renaming_moves_everything_and_erasing_takes_it)
{
    char secret[TOKEN_SECRET_SIZE];
    struct caller caller;
    struct user_info account;
    int64_t id;
    site_open("");
    site_train(0, 20);
    double clean = site_probe(BOB);
    add_token(ANN, 0, secret, &id);
    site_report(ANN, LABEL_SPAM, newsletter(1));
    double own = site_probe(ANN);

    ck_assert_ok(filter_rename_user(site, ANN, BOB, &site_error));
    ck_assert(site_probe(BOB) == own && !filter_user(site, ANN, &account));
    ck_assert(filter_authenticate(site, secret, &caller));
    ck_assert_str_eq(caller.user, BOB);

    ck_assert_ok(filter_erase_user(site, BOB, &site_error));
    ck_assert(!filter_erase_user(site, BOB, &site_error) && site_error.kind == ERROR_MISSING);
    ck_assert(!filter_authenticate(site, secret, &caller) && !filter_user(site, BOB, &account));
    ck_assert(site_probe(BOB) == clean);
}
END_TEST

static const char *const alias_maps[] = { ANN " " BOB, "@example.org " BOB "\n" BOB " " BOB };

START_TEST(erasing_and_renaming_follow_no_alias)
{
    char settings[256];
    site_open("");
    site_report(ANN, LABEL_SPAM, spam(1));
    site_report(BOB, LABEL_SPAM, spam(2));
    snprintf(settings, sizeof settings, "users.aliases=%s",
             unit_write("virtual", span_of(alias_maps[_i])));
    site_open(settings);
    ck_assert_ok(filter_erase_user(site, "Ann+x@example.org", &site_error));
    ck_assert(!filter_erase_user(site, ANN, &site_error) && site_error.kind == ERROR_MISSING);
    ck_assert(!filter_rename_user(site, ANN, "cat@example.net", &site_error));
    ck_assert_int_eq(site_report(BOB, LABEL_SPAM, spam(2)).outcome, OUTCOME_DUPLICATE);
}
END_TEST

START_TEST(random_histories_replay_exactly)
{
    static const char *const users[] = { NULL, ANN, BOB };
    unsigned seed = (unsigned)_i;
    site_open("");
    site_train(0, 12);
    for (int i = 0; i < 150; i++) {
        const char *user = users[rand_r(&seed) % 3];
        unsigned number = (unsigned)rand_r(&seed) % 20;
        site_time += rand_r(&seed) % 5000;
        int64_t entry = site_report(user, (enum label)(rand_r(&seed) % LABEL_COUNT),
                                    number % 2 ? spam(number) : newsletter(number))
                            .entry;
        if (entry != 0 && rand_r(&seed) % 40 == 0)
            undo((struct undo_request){ .batch = entry });
    }
    double live = site_probe(ANN) + site_probe(BOB);
    struct filter_status status = site_status();
    site_open("");
    ck_assert(site_probe(ANN) + site_probe(BOB) == live);
    struct retrain_result result;
    ck_assert_ok(filter_retrain(site, true, &result, &site_error));
    ck_assert_int_eq(site_status().counts.learned[LABEL_SPAM], status.counts.learned[LABEL_SPAM]);
    ck_assert_int_eq(site_status().counts.learned[LABEL_HAM], status.counts.learned[LABEL_HAM]);
}
END_TEST

static struct store *busy_store;

/* Each damaged entry is logged as it is replayed, which is the cue for one more to arrive. */
static void append_damaged(enum log_level level, struct span line)
{
    static int left = 1000;
    struct entry entry = { .kind = ENTRY_FEEDBACK, .user = "", .label = LABEL_SPAM, .data = line };
    (void)level;
    if (left-- > 0)
        ck_assert_ok(ledger_begin(busy_store, &site_error) &&
                     ledger_append(busy_store, &entry, &site_error) &&
                     ledger_commit(busy_store, &site_error));
}

START_TEST(catching_up_ends_though_entries_keep_coming)
{
    const struct store_options options = { unit_scratch(), .scratch = true };
    struct learned *learned = learned_new(&(struct learner_settings){ .max_features = 10000 });
    size_t applied;
    ck_assert_ok((busy_store = store_open(&options, &site_error)) != NULL);
    struct worker_pool *pool = worker_pool_new(busy_store, 1);
    struct worker_context *worker = worker_take_for_writer(pool, &site_error);
    ck_assert_ok(worker != NULL);
    for (int i = 0; i < 300; i++)
        append_damaged(LOG_LEVEL_INFO, span_of("no sample"));
    log_set_sink(append_damaged);
    ck_assert_ok(replay_catch_up(worker, learned, &applied, &site_error));
    log_set_sink(NULL);
    ck_assert_uint_eq(applied, 300);
    worker_put(worker);
    worker_pool_free(pool);
    store_close(busy_store);
    learned_free(learned);
}
END_TEST

START_TEST(undoing_one_source_leaves_the_others_label)
{
    struct sample *sample;
    struct feedback_result first, second;
    struct undo_result undone;
    site_open("");
    const struct feedback_request report = { ANN, LABEL_SPAM,
                                             .sample = sample = site_read(spam(1), NULL) };
    const struct feedback_request import = { ANN, LABEL_SPAM, sample, .source = SOURCE_IMPORT };
    ck_assert_ok(filter_feedback(site, _i == 0 ? &import : &report, &first, &site_error));
    for (int repeats = 0; repeats < 2; repeats++) {
        ck_assert_ok(filter_feedback(site, _i == 0 ? &report : &import, &second, &site_error));
        ck_assert(second.outcome == OUTCOME_DUPLICATE && (second.entry == 0) == repeats);
    }
    ck_assert_ok(filter_undo(site, &(struct undo_request){ .batch = first.entry }, NULL, NULL,
                             &undone, &site_error));
    ck_assert_int_eq(site_status().counts.learned[LABEL_SPAM], 1);
    sample_free(sample);
}
END_TEST

void unit_register(TCase *tests)
{
    tcase_add_checked_fixture(tests, NULL, site_close);
    tcase_add_loop_test(tests, undo_restores_the_scores_and_can_be_undone, 0, 2);
    tcase_add_test(tests, undoing_a_batch_equals_never_having_learned_it);
    tcase_add_test(tests, a_crowded_model_is_pruned_as_a_replay_prunes_it);
    tcase_add_test(tests, undoing_a_relabel_brings_the_first_label_back);
    tcase_add_test(tests, a_dry_run_shows_changes_and_makes_none);
    tcase_add_test(tests, retraining_leaves_no_trace_of_what_was_forgotten);
    tcase_add_test(tests, a_worse_model_is_promoted_only_by_force);
    tcase_add_test(tests, old_feedback_ages_out);
    tcase_add_loop_test(tests, what_is_reported_again_after_ageing_out_survives_a_rebuild, 0, 2);
    tcase_add_test(tests, tokens_end_by_revocation_and_by_time);
    tcase_add_test(tests, renaming_moves_everything_and_erasing_takes_it);
    unit_add_table(tests, erasing_and_renaming_follow_no_alias, alias_maps);
    tcase_add_test(tests, catching_up_ends_though_entries_keep_coming);
    tcase_add_loop_test(tests, random_histories_replay_exactly, 1, 6);
    tcase_add_loop_test(tests, undoing_one_source_leaves_the_others_label, 0, 2);
}
