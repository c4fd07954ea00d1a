#include "policy/score.h"

#include <math.h>

/* A near-copy of a reported message is at least this sure to have its label. */
#define CORRECTED_PROBABILITY 0.99

/* With this many labels of their rarer class, half of a user's personal score counts. */
#define PERSONAL_HALF_AT 5

struct scoring scoring_start(const struct filter_view *view, struct tokenized *message)
{
    return (struct scoring){ view, message->sample, message->score.features,
                             model_score_cached(view->learned->model, &message->score),
                             .sketched = false };
}

bool is_trained(const struct filter_view *view, const int64_t counts[LABEL_COUNT])
{
    int64_t needed = view->settings->config.policy.min_learned;
    return counts[LABEL_SPAM] >= needed && counts[LABEL_HAM] >= needed;
}

static const struct sketch *sketch_of(struct scoring *scoring)
{
    if (!scoring->sketched)
        sketch_make(&scoring->sketch, scoring->features, scoring->sample->field[SAMPLE_FROM]);
    scoring->sketched = true;
    return &scoring->sketch;
}

/* Each part returns the total with itself added. */
typedef double part_fn(struct scoring *scoring, struct user_score *score);

static double add_site(struct scoring *scoring, struct user_score *score)
{
    (void)score;
    return scoring->site.score;
}

static double add_unconfirmed(struct scoring *scoring, struct user_score *score)
{
    const struct learned *learned = scoring->view->learned;
    double unsure = fmin(scoring->view->settings->config.policy.unsure, score->threshold / 2);
    double ceiling = model_score_at(learned->model, (unsure + score->threshold) / 2);
    bool held = score->total > ceiling && learned->unconfirmed.count > 0 &&
                unconfirmed_covers(&learned->unconfirmed, sketch_of(scoring),
                                   score->user != NULL ? score->user->key : 0);
    return held ? ceiling : score->total;
}

/* A perceptron that has seen one class only has learned that all mail is of that class. */
static double add_personal(struct scoring *scoring, struct user_score *score)
{
    const struct learned_user *user = score->user;
    double rarer =
        user == NULL ? 0 : fmin((double)user->labels[LABEL_SPAM], (double)user->labels[LABEL_HAM]);
    if (rarer == 0)
        return score->total;
    return score->total +
           rarer / (rarer + PERSONAL_HALF_AT) * personal_score(&user->personal, scoring->features);
}

/* Moves the total towards the label of this user's most similar report. */
static double correct(struct scoring *scoring, const struct learned_user *user, double total,
                      struct nearest_correction *nearest)
{
    if (user == NULL || user->personal.correction_count == 0)
        return total;
    *nearest = personal_nearest(&user->personal, sketch_of(scoring));
    double target =
        model_score_at(scoring->view->learned->model,
                       nearest->spam ? CORRECTED_PROBABILITY : 1 - CORRECTED_PROBABILITY);
    bool falls_short = nearest->spam ? total < target : total > target;
    return falls_short ? total + nearest->closeness * (target - total) : total;
}

static double add_site_correction(struct scoring *scoring, struct user_score *score)
{
    const struct learned *learned = scoring->view->learned;
    if (!is_trained(scoring->view, learned->counts.site))
        return score->total;
    return correct(scoring, learned_user(learned, ""), score->total, &score->site_correction);
}

static double add_own_correction(struct scoring *scoring, struct user_score *score)
{
    return correct(scoring, score->user, score->total, &score->own_correction);
}

struct user_score score_for_user(struct scoring *scoring, const char *name)
{
    static part_fn *const parts[PART_COUNT] = {
        [PART_SITE] = add_site,
        [PART_UNCONFIRMED] = add_unconfirmed,
        [PART_PERSONAL] = add_personal,
        [PART_SITE_CORRECTION] = add_site_correction,
        [PART_OWN_CORRECTION] = add_own_correction,
    };
    const struct filter_view *view = scoring->view;
    double own_threshold = accounts_get(view->accounts, name)->settings.threshold;
    struct user_score score = {
        .user = name[0] == '\0' ? NULL : learned_user(view->learned, name),
        .threshold = own_threshold > 0 ? own_threshold : view->settings->config.policy.spam,
    };
    for (size_t i = 0; i < PART_COUNT; i++) {
        double total = parts[i](scoring, &score);
        score.parts[i] = total - score.total;
        score.total = total;
    }
    return score;
}
