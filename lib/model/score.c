/* docs/learning.md gives the formulas and their reasons. */
#include "model/score.h"

#include <math.h>

/* A long message has many passages, and some will score high by chance. So one counts for this
 * much less than a whole message, and only if it is then still this far into spam. */
#define PASSAGE_DISCOUNT 0.4
#define PASSAGE_DECIDES 0.5

/* Headers that point to ham by more than this are those of a known list or correspondent, whose
 * digests and forwards may hold spam. The rest is taken off each passage. */
#define KNOWN_HEADERS 0.7

const struct run *passage_start(const struct features *features, size_t run)
{
    const struct run *last = &features->runs.items[run];
    return run > 0 && last[-1].field == last->field ? last - 1 : last;
}

struct feature_span passage_features(const struct features *features, size_t run)
{
    const struct run *first = passage_start(features, run), *last = &features->runs.items[run];
    return (struct feature_span){ features->run_features.items + first->first,
                                  last->first + last->count - first->first, .even = true };
}

/* Whether this run is only the first half of the next passage. */
static bool only_starts_passage(const struct features *features, size_t run)
{
    const struct run *runs = features->runs.items;
    return passage_start(features, run) == &runs[run] && run + 1 < features->runs.count &&
           runs[run + 1].field == runs[run].field;
}

/* The less of a message the model knows, the nearer to undecided it is. */
static double shrink(double score, const struct joined *joined)
{
    return score * sqrt(joined->known);
}

/* `raw` is the learners' score of these features. The starter examples are all ham, so they can
 * make a message unsure, but cannot make it ham. */
static struct model_score finish(const struct scorer *scorer, const struct features *features,
                                 double raw, const struct joined *joined,
                                 const struct feature_span *spans, size_t span_count)
{
    struct model_score score = { .score = raw + scorer->allowance };
    if (score.score > 0 && !features->deceptive) {
        double likeness =
            starter_score(scorer->starter, spans, span_count, scorer->reading.deductions);
        score.starter = fmin(0, fmax(likeness, -score.score));
    }
    score.score = scorer->maturity * shrink(score.score + score.starter, joined);
    score.unfamiliar = score.score - score.starter - raw;
    return score;
}

static void score_passages(const struct scorer *scorer, const struct view_sums *headers,
                           struct cached_score *cached)
{
    const struct features *features = cached->features;
    const struct feature_span head = { features->items,
                                       features->header_count + features->subject_count, false };
    const struct feature_span subject = { features->items + features->header_count,
                                          features->subject_count, .even = true };
    double known = headers->count > 0 ? -headers->ratio / headers->emphasis - KNOWN_HEADERS : 0;
    struct view_sums of_subject[SCORED_VIEWS] = { 0 }, before = { 0 };
    ensemble_sum(&scorer->reading, subject, of_subject);
    for (size_t i = 0; i < features->runs.count; i++) {
        const struct run *run = &features->runs.items[i];
        struct view_sums sums[SCORED_VIEWS] = { [VIEW_HEADER] = *headers };
        ensemble_sum(
            &scorer->reading,
            (struct feature_span){ features->run_features.items + run->first, run->count, true },
            sums);
        const struct view_sums own = sums[VIEW_BODY];
        view_sums_add(&sums[VIEW_BODY], &of_subject[VIEW_BODY]);
        if (passage_start(features, i) != run)
            view_sums_add(&sums[VIEW_BODY], &before);
        before = own;
        if (only_starts_passage(features, i))
            continue;

        const struct joined joined = ensemble_join(sums);
        double raw = joined.bayes + joined.perceptron - PASSAGE_DISCOUNT - fmax(0, known);
        double plain = shrink(raw + scorer->allowance, &joined);
        if (cached->worst_run == SIZE_MAX || plain > cached->worst_passage) {
            cached->worst_run = i;
            cached->worst_passage = plain;
        }
        double needed = fmax(PASSAGE_DECIDES, cached->score.score);
        if (scorer->maturity * plain <= needed)
            continue;
        const struct feature_span spans[] = { head, passage_features(features, i) };
        struct model_score score = finish(scorer, features, raw, &joined, spans, COUNT_OF(spans));
        score.passage = raw - cached->whole.bayes - cached->whole.perceptron;
        score.run = i;
        if (score.score > needed)
            cached->score = score;
    }
}

void score_message(const struct scorer *scorer, struct cached_score *cached)
{
    const struct features *features = cached->features;
    const struct feature_span all = { features->items, features->count, false };
    struct view_sums sums[SCORED_VIEWS] = { 0 };
    ensemble_sum(&scorer->reading, all, sums);
    const struct joined *whole = &cached->whole;
    cached->whole = ensemble_join(sums);
    cached->score = finish(scorer, features, whole->bayes + whole->perceptron, whole, &all, 1);
    cached->worst_run = SIZE_MAX;
    cached->worst_passage = -INFINITY;
    if (features->runs.count > 0)
        score_passages(scorer, &sums[VIEW_HEADER], cached);
    cached->score.bayes = whole->bayes;
    cached->score.perceptron = whole->perceptron;
}
