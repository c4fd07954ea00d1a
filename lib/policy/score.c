#include "policy/score.h"

#include <math.h>
#include <xxhash.h>

/* A near-copy of a reported message is at least this sure to have its label. */
#define CORRECTED_PROBABILITY 0.99

/* Only mail that the model is sure of as ham gets past an earlier filter's sure verdict. */
#define UPSTREAM_WEIGHT 1.5

/* What a score loses while all ham is inferred, and the labelled hams that halve it. */
#define CAUTION 0.2
#define CAUTION_HALF_AT 30

struct scoring scoring_start(const struct filter_view *view, struct tokenized *message,
                             bool for_admin)
{
    return (struct scoring){ view, message->sample, message->score.features, message,
                             .for_admin = for_admin };
}

bool is_trained(const struct filter_view *view, const int64_t counts[LABEL_COUNT])
{
    int64_t needed = view->settings->config.policy.min_learned;
    return !learned_is_stand_in(view->learned) && counts[LABEL_SPAM] >= needed &&
           counts[LABEL_HAM] >= needed;
}

bool is_mature(const struct filter_view *view)
{
    const int64_t *counts = view->learned->counts.site;
    return is_trained(view, counts) && counts[LABEL_SPAM] >= MATURE_AT &&
           counts[LABEL_HAM] >= MATURE_AT;
}

static struct contact_match match_contacts(struct scoring *scoring, const char *name)
{
    const struct contacts *contacts = scoring->view->contacts;
    const struct user_contacts *own = contacts_of(contacts, name);
    if (own == NULL)
        return (struct contact_match){ 0 };
    if (!scoring->has_contact_query)
        contact_query_make(&scoring->contact_query, contacts, scoring->sample,
                           &scoring->features->sender);
    scoring->has_contact_query = true;
    return contacts_match(own, &scoring->contact_query, &scoring->view->learned->undone);
}

static uint64_t key_of(const struct user_score *score)
{
    return score->user != NULL ? score->user->key : 0;
}

/* Each part says how much it adds, which may depend on the total so far. */
typedef double part_fn(struct scoring *scoring, struct user_score *score);

static double score_without(struct scoring *scoring, const struct user_score *score,
                            const struct withheld *withheld)
{
    uint64_t hash = XXH3_64bits_withSeed(withheld->changes, withheld->count * sizeof(void *),
                                         score->viewer.owner);
    if (hash != scoring->withheld_hash)
        scoring->without = model_score_without(scoring->view->learned->model, scoring->features,
                                               score->viewer, withheld->changes, withheld->count);
    scoring->withheld_hash = hash;
    return scoring->without;
}

/* A forger gains nothing from the words that a rescue of the real sender has taught. Spam reports
 * that must not count for this message can then make it unsure, but not spam. What it would have
 * scored without them stands, so a report never lets spam through. */
static double withheld_part(struct scoring *scoring, struct user_score *score)
{
    const struct learned *learned = scoring->view->learned;
    double unsure = fmin(scoring->view->settings->config.policy.unsure, score->threshold / 2);
    double ceiling = model_score_at(learned->model, (unsure + score->threshold) / 2);
    double total = score->total;
    struct withheld withheld;
    if (learned->contributions.count == 0 || (total <= ceiling && score->user == NULL))
        return 0;
    withheld.count = 0;
    withheld.personal = 0;
    if (!score->sender.known)
        contributions_withhold_ham(&learned->contributions, tokenized_outline(scoring->message),
                                   key_of(score), &withheld);
    size_t rescues = withheld.count;
    if (rescues > 0)
        total = fmax(total, score_without(scoring, score, &withheld));
    contributions_withhold_spam(&learned->contributions, tokenized_outline(scoring->message),
                                key_of(score), score->sender.known, total <= ceiling, &withheld);
    score->withheld_personal = withheld.personal;
    if (withheld.count > rescues && total > ceiling)
        total = fmax(score_without(scoring, score, &withheld), ceiling);
    return total - score->total;
}

static double personal_part(struct scoring *scoring, struct user_score *score)
{
    return score->user == NULL ? 0
                               : personal_score(&score->user->personal, scoring->features) -
                                     score->withheld_personal;
}

static bool is_answer(const struct user_score *score)
{
    return score->sender.relation == RELATION_REPLY || score->sender.relation == RELATION_BOUNCE;
}

static double sender_part(struct scoring *scoring, struct user_score *score)
{
    (void)scoring;
    return is_answer(score) ? 0 : score->sender.score;
}

static double reply_part(struct scoring *scoring, struct user_score *score)
{
    (void)scoring;
    return is_answer(score) ? score->sender.score : 0;
}

/* Inferred ham is the kind that is easy to tell from spam. A model that has seen little else is too
 * quick to suspect the rest. */
static double caution_part(struct scoring *scoring, struct user_score *score)
{
    const struct learned_counts *counts = &scoring->view->learned->counts;
    double all = (double)counts->site[LABEL_HAM], labelled = (double)counts->learned[LABEL_HAM];
    (void)score;
    if (all <= labelled)
        return 0;
    return -CAUTION * (1 - labelled / all) * CAUTION_HALF_AT / (CAUTION_HALF_AT + labelled);
}

static double upstream_part(struct scoring *scoring, struct user_score *score)
{
    unsigned flags = scoring->sample->flags;
    (void)score;
    if (!scoring->view->settings->config.policy.upstream || !(flags & SAMPLE_FLAGGED))
        return 0;
    return flags & SAMPLE_SURELY_FLAGGED ? UPSTREAM_WEIGHT : UPSTREAM_WEIGHT / 2;
}

/* Moves the total towards the label of this user's most similar report. */
static double correct(struct scoring *scoring, const struct learned_user *user, bool known,
                      double total, struct nearest_correction *nearest)
{
    if (user == NULL || user->corrections.count == 0)
        return 0;
    *nearest = corrections_nearest(&user->corrections, tokenized_outline(scoring->message), known);
    double target =
        model_score_at(scoring->view->learned->model,
                       nearest->spam ? CORRECTED_PROBABILITY : 1 - CORRECTED_PROBABILITY);
    bool falls_short = nearest->spam ? total < target : total > target;
    return falls_short ? nearest->closeness * (target - total) : 0;
}

/* The user's own reports come last, so that they outweigh the admin's. */
static double correction_part(struct scoring *scoring, struct user_score *score)
{
    const struct learned *learned = scoring->view->learned;
    bool known = score->sender.known;
    double site = is_trained(scoring->view, learned->counts.site)
                      ? correct(scoring, learned_user(learned, ""), known, score->total,
                                &score->site_correction)
                      : 0;
    return site + correct(scoring, score->user, known, score->total + site, &score->own_correction);
}

struct user_score score_for_user(struct scoring *scoring, const char *name)
{
    static part_fn *const parts[PART_COUNT] = {
        [PART_WITHHELD] = withheld_part,     [PART_PERSONAL] = personal_part,
        [PART_SENDER] = sender_part,         [PART_REPLY] = reply_part,
        [PART_CAUTION] = caution_part,       [PART_UPSTREAM] = upstream_part,
        [PART_CORRECTION] = correction_part,
    };
    const struct filter_view *view = scoring->view;
    const struct sender *sender = &scoring->features->sender;
    double own_threshold = accounts_get(view->accounts, name)->settings.threshold;
    struct user_score score = {
        .user = name[0] == '\0' ? NULL : learned_user(view->learned, name),
        .threshold = own_threshold > 0 ? own_threshold : view->settings->config.policy.spam,
        .contact = match_contacts(scoring, name),
    };
    score.sender = sender_evidence(
        sender, senders_find(&view->learned->senders, key_of(&score), &sender->key), score.contact);
    score.viewer = learned_viewer(view->learned, name[0] == '\0' && scoring->for_admin
                                                     ? learned_user(view->learned, "")
                                                     : score.user);
    score.site = model_score_cached(view->learned->model, &scoring->message->score, score.viewer);
    score.parts[PART_BAYES] = score.site.bayes;
    score.parts[PART_PERCEPTRON] = score.site.perceptron;
    score.parts[PART_PASSAGE] = score.site.passage;
    score.parts[PART_STARTER] = score.site.starter;
    score.parts[PART_UNFAMILIAR] = score.site.unfamiliar;
    score.total = score.site.score;
    for (size_t i = PART_WITHHELD; i < PART_COUNT; i++)
        score.total += score.parts[i] = parts[i](scoring, &score);
    return score;
}
