#include "tools/compare/experiment.h"

#include "base/text.h"

static int highest_first(const void *a, const void *b)
{
    double first = ((const struct scored *)a)->score, second = ((const struct scored *)b)->score;
    return (first < second) - (first > second);
}

static double right_among_first(const struct scored *sorted, size_t count, size_t first)
{
    double cut = sorted[first - 1].score, above = 0, right_above = 0, tied = 0, right_tied = 0;
    for (size_t i = 0; i < count && sorted[i].score >= cut; i++) {
        *(sorted[i].score > cut ? &above : &tied) += 1;
        *(sorted[i].score > cut ? &right_above : &right_tied) += sorted[i].spam;
    }
    return right_above + ((double)first - above) * right_tied / tied;
}

void totals_add(struct totals *totals, struct scored *rows, size_t count)
{
    size_t positives = 0;
    for (size_t i = 0; i < count; i++) {
        positives += rows[i].spam;
        totals->called += rows[i].score > 0;
        totals->right += rows[i].score > 0 && rows[i].spam;
    }
    qsort(rows, count, sizeof *rows, highest_first);
    double pairs = (double)positives * (double)(count - positives);
    totals->positives += (double)positives;
    totals->right_at_break_even += right_among_first(rows, count, positives);
    totals->pairs += pairs;
    totals->pairs_wrong += pairs * measure_roca_error(rows, count) / 100;
}

struct experiment {
    const struct learner *learner;
    struct task task;
    struct totals totals;
    clock_t ticks[PARTS];
    json_t *rules;
};

static void collect_rules(struct experiment *experiment, const struct topic *topic)
{
    struct buf line = { 0 };
    for (struct span rest = buf_span(&experiment->task.rules); rest.len > 0; buf_clear(&line)) {
        text_add_printable(&line, span_of(topic->name));
        buf_add_char(&line, ' ');
        text_add_printable(&line, span_cut(&rest, '\n'));
        need_memory(json_array_append_new(experiment->rules, text_json(buf_span(&line))) == 0);
    }
    buf_free(&experiment->task.rules);
    buf_free(&line);
}

static void run_topic(struct experiment *experiment, const struct topic *topic)
{
    struct task *task = &experiment->task;
    size_t count = task->vectors[TEST].count;
    task->labels = topic->has[TRAIN];
    task->scores = allocate(count, sizeof *task->scores);
    clock_t start = clock();
    experiment->learner->run(task);
    experiment->ticks[TRAIN] += task->trained - start;
    experiment->ticks[TEST] += clock() - task->trained;

    struct scored *rows = allocate(count, sizeof *rows);
    for (size_t i = 0; i < count; i++)
        rows[i] = (struct scored){ task->scores[i], topic->has[TEST][i] };
    totals_add(&experiment->totals, rows, count);
    collect_rules(experiment, topic);
    free(rows);
    free(task->scores);
}

static double percent(double part, double whole)
{
    return whole > 0 ? 100 * part / whole : 0;
}

json_t *experiment_run(const struct corpus *corpus, const struct learner *learner,
                       const struct representation *how)
{
    struct matrix vectors[PARTS];
    struct experiment experiment = { learner,
                                     { vectors, corpus->features, .names = corpus->names },
                                     .rules = learner->has_rules ? json_array() : NULL };
    clock_t start = clock();
    represent(corpus, how, vectors);
    if (learner->prepare != NULL)
        experiment.task.shared = learner->prepare(&vectors[TRAIN]);
    experiment.ticks[TRAIN] = clock() - start;
    for (size_t i = 0; i < corpus->topic_count; i++)
        run_topic(&experiment, &corpus->topics[i]);
    if (learner->finish != NULL)
        learner->finish(experiment.task.shared);
    matrix_free(&vectors[TRAIN]);
    matrix_free(&vectors[TEST]);

    const struct totals *totals = &experiment.totals;
    json_t *result = json_pack(
        "{ss sI sf sf sf sf sf sf sf so*}", "learner", learner->name, "topics",
        (json_int_t)corpus->topic_count, "roca_error", percent(totals->pairs_wrong, totals->pairs),
        "precision", percent(totals->right, totals->called), "recall",
        percent(totals->right, totals->positives), "f1",
        percent(2 * totals->right, totals->called + totals->positives), "break_even",
        percent(totals->right_at_break_even, totals->positives), "train_seconds",
        (double)experiment.ticks[TRAIN] / CLOCKS_PER_SEC, "test_seconds",
        (double)experiment.ticks[TEST] / CLOCKS_PER_SEC, "rules", experiment.rules);
    need_memory(result != NULL);
    return result;
}
