/* A rebuild that starts from a snapshot gives, bit for bit, what one from the ledger alone does. */
#include "filter/core/snapshots.h"

#include <stdlib.h>

#include "base/log.h"
#include "filter/internal.h"
#include "tests/unit/filter/site.h"

static const char *const users[] = { "", ANN, BOB };

/* Of the last rebuild: the position that it started from. */
static _Atomic int64_t started_from;

static void note_rebuild(enum log_level level, struct span line)
{
    const char *from = memmem(line.data, line.len, " from=", strlen(" from="));
    (void)level;
    if (from != NULL && memmem(line.data, line.len, "rebuilt", strlen("rebuilt")) != NULL)
        started_from = strtoll(from + strlen(" from="), NULL, 10);
}

static void open_site(void)
{
    log_set_sink(note_rebuild);
    site_open("users.daily_reports=100000 learning.max_features=5000");
}

static void save(void)
{
    replay_lock(site->core.rebuilder);
    snapshots_save_serving(site->writer, site->core.health);
    replay_unlock(site->core.rebuilder);
}

static double probe_all(void)
{
    const struct learned_counts counts = site_status().counts;
    return site_probe(ANN) + 3 * site_probe(BOB) + 5 * site_probe(NULL) +
           (double)(counts.steps + 7 * counts.learned[LABEL_SPAM] + 11 * counts.site[LABEL_HAM]);
}

static void assert_equals_a_full_replay(void)
{
    double before = probe_all();
    replay_lock(site->core.rebuilder);
    ck_assert_ok(snapshots_keep(site->writer, &(struct snapshots){ 0 }, &site_error));
    replay_unlock(site->core.rebuilder);
    rebuilder_note_built(site->core.rebuilder, 0);
    ck_assert_ok(rebuilder_wait(site->core.rebuilder, &site_error));
    ck_assert_int_eq(started_from, 0);
    ck_assert(probe_all() == before);
}

static int64_t undo_entry(int64_t entry)
{
    struct undo_result result;
    ck_assert_ok(filter_undo(site, &(struct undo_request){ .batch = entry }, NULL, NULL, &result,
                             &site_error));
    return result.batch;
}

static void retrain(void)
{
    ck_assert_ok(filter_retrain(site, true, &(struct retrain_result){ 0 }, &site_error));
}

START_TEST(random_undos_from_snapshots_are_exact)
{
    unsigned seed = (unsigned)_i;
    int64_t entries[1200], from_snapshot = 0;
    open_site();
    for (int i = 0; i < (int)COUNT_OF(entries); i++) {
        /* Mostly new messages, and else one that was reported lately or long ago. */
        int back = rand_r(&seed) % 4 != 0 ? 0 : rand_r(&seed) % (rand_r(&seed) % 8 ? 30 : 600);
        unsigned number = (unsigned)abs(i - back);
        enum label label = back != 0    ? (enum label)(rand_r(&seed) % LABEL_COUNT)
                           : number % 2 ? LABEL_SPAM
                                        : LABEL_HAM;
        site_time += rand_r(&seed) % 500;
        entries[i] =
            site_report(users[number % 3], label, number % 2 ? spam(number) : ham(number)).entry;
        if (rand_r(&seed) % 60 == 0)
            save();
        if (i == 800)
            retrain();
        int target = i - rand_r(&seed) % 150;
        if (i < 700 || rand_r(&seed) % 25 != 0 || entries[target] == 0)
            continue;
        entries[i] = undo_entry(entries[target]); /* so that it may be undone in its turn */
        from_snapshot += entries[i] != 0 && started_from != 0;
        if (rand_r(&seed) % 3 == 0)
            assert_equals_a_full_replay();
    }
    assert_equals_a_full_replay();
    ck_assert_int_gt(from_snapshot, 5);
}
END_TEST

/* As format 1 stored a report: under the bare fingerprint. */
static bool append_old_report(struct writer *writer, void *context, struct error *err)
{
    const struct sample *sample = context;
    struct sample_codec *codec = sample_codec_new();
    struct buf packed = { 0 };
    ck_assert_ok(sample_pack(codec, sample, &packed, &site_error));
    struct entry entry = { .user = ANN,
                           .label = LABEL_SPAM,
                           .fingerprint = sample->fingerprint,
                           .data = buf_span(&packed) };
    bool ok = writer_append(writer, &entry, err);
    buf_free(&packed);
    sample_codec_free(codec);
    return ok;
}

static const struct {
    bool old_format;
    enum label later;
} replacements[] = {
    { false, LABEL_HAM }, { false, LABEL_NONE }, { true, LABEL_HAM }, { true, LABEL_NONE }
};

START_TEST(an_undo_that_brings_an_old_label_back_goes_back_that_far)
{
    open_site();
    struct sample *sample = site_read(newsletter(1), NULL);
    if (replacements[_i].old_format)
        ck_assert_ok(writer_change(site->writer, append_old_report, sample, &site_error));
    else
        site_report(ANN, LABEL_SPAM, newsletter(1));
    sample_free(sample);
    site_train(0, 350);
    int64_t later = site_report(ANN, replacements[_i].later, newsletter(1)).entry;
    int64_t unrelated = site_report(ANN, LABEL_SPAM, ham(5000)).entry;
    retrain();

    undo_entry(unrelated);
    ck_assert_int_gt(started_from, 0);
    int64_t undo = undo_entry(later);
    ck_assert_int_eq(site_check(newsletter(2), ANN).judgement.verdict, VERDICT_SPAM);
    assert_equals_a_full_replay();
    undo_entry(undo);
    assert_equals_a_full_replay();
}
END_TEST

START_TEST(a_snapshot_stays_a_spacing_behind_however_often_one_is_saved)
{
    int64_t spacing = snapshots_spacing(0);
    open_site();
    for (unsigned i = 0; i < 40; i++) {
        site_train(i * 15, 15);
        save();
        struct snapshots kept;
        turn_take(writer_turn(site->writer));
        ck_assert_ok(snapshot_list(writer_store(site->writer), &kept, &site_error));
        turn_end(writer_turn(site->writer));
        int64_t steps = site_status().counts.steps,
                behind = steps - kept.items[kept.count - 1].steps;
        ck_assert_int_eq(kept.items[0].steps, steps);
        ck_assert(behind >= (steps < spacing ? steps : spacing) && behind < 2 * spacing + 30);
    }
}
END_TEST

void unit_register(TCase *tests)
{
    tcase_add_checked_fixture(tests, NULL, site_close);
    tcase_add_loop_test(tests, random_undos_from_snapshots_are_exact, 1, 3);
    unit_add_table(tests, an_undo_that_brings_an_old_label_back_goes_back_that_far, replacements);
    tcase_add_test(tests, a_snapshot_stays_a_spacing_behind_however_often_one_is_saved);
}
