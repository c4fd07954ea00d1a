/* Conjunctive rules by sequential covering: grow a rule word by word with FOIL's gain (Quinlan
 * 1990), set aside the documents that it covers, and start again. */
#include <math.h>

#include "tools/compare/learners/subset.h"

enum {
    MAX_WORDS = 4,
    MIN_COVERED = 2,
};

/* A model is a list that ends with a rule of no words. */
struct conjunction {
    size_t columns[MAX_WORDS], count;
    struct class_counts covered;
};

static double precision(struct class_counts counts)
{
    return (double)counts.positive / (counts.positive + counts.negative);
}

static double foil_gain(struct class_counts with, struct class_counts all)
{
    return with.positive < MIN_COVERED ? 0 : with.positive * log2(precision(with) / precision(all));
}

/* Takes the documents that the new rule covers out of *rest. Splits put them at its end. */
static struct conjunction grow(struct subset *rest)
{
    struct conjunction rule = { 0 };
    struct subset covered = *rest;
    while (rule.count < MAX_WORDS &&
           subset_best_column(&covered, foil_gain, &rule.columns[rule.count]))
        covered = subset_split(&covered, rule.columns[rule.count++]);
    rule.covered = subset_classes(&covered);
    rest->count -= covered.count;
    return rule;
}

static bool holds(const struct conjunction *rule, const struct row *row)
{
    for (size_t i = 0; i < rule->count; i++)
        if (!row_has(row, rule->columns[i]))
            return false;
    return true;
}

/* By the surest rule that holds, with Laplace's correction. */
static double score(const struct conjunction *rules, const struct row *row)
{
    double best = 0;
    for (const struct conjunction *rule = rules; rule->count > 0; rule++)
        if (holds(rule, row))
            best = fmax(best, precision((struct class_counts){ rule->covered.positive + 1,
                                                               rule->covered.negative + 1 }));
    return best - 0.5;
}

static void describe(const struct conjunction *rule, char *const *names, struct buf *out)
{
    for (size_t i = 0; i < rule->count; i++)
        buf_printf(out, "%s \"%s\"", i == 0 ? "if" : " and", names[rule->columns[i]]);
    buf_printf(out, " (%u right, %u wrong)\n", rule->covered.positive, rule->covered.negative);
}

static void run(struct task *task)
{
    struct subset rest = subset_all(&task->vectors[TRAIN], task->labels);
    struct conjunction *rules = allocate(rest.count + 1, sizeof *rules);
    for (size_t count = 0;; count++) {
        struct conjunction rule = grow(&rest);
        if (rule.count == 0 || precision(rule.covered) <= 0.5)
            break;
        rules[count] = rule;
        describe(&rule, task->names, &task->rules);
    }
    free(rest.members);
    task->trained = clock();
    for (size_t i = 0; i < task->vectors[TEST].count; i++)
        task->scores[i] = score(rules, &task->vectors[TEST].rows[i]);
    free(rules);
}

const struct learner learner_rules = {
    "rules",
    "rules of up to four words that must all occur",
    { .weights = WEIGHTS_BINARY },
    .needs_words = true,
    .run = run,
    .has_rules = true,
};
