#include "filter/judge.h"

#include <math.h>
#include <string.h>

/* A near-copy of a reported message is at least this sure to have its label. */
#define CORRECTED_PROBABILITY 0.99

/* With this many reports of its rarer label, half of a mailbox's perceptron counts. */
#define TASTE_HALF_AT 5

struct hearing hearing_open(const struct court *court, const struct sample *sample,
                            const struct features *features)
{
    return hearing_reopen(court, sample, &(struct reading){ .features = features });
}

struct hearing hearing_reopen(const struct court *court, const struct sample *sample,
                              struct reading *reading)
{
    return (struct hearing){ court, sample, reading->features,
                             model_read(court->knowledge->model, reading), .sketched = false };
}

bool judge_is_trained(const struct config_policy *policy, const int64_t counts[LABEL_COUNT])
{
    return counts[LABEL_SPAM] >= policy->min_learned && counts[LABEL_HAM] >= policy->min_learned;
}

/* A perceptron that has seen one class only has learned that all mail is of that class. */
double judge_taste_share(const struct person *person)
{
    double rarer = fmin((double)person->labels[LABEL_SPAM], (double)person->labels[LABEL_HAM]);
    return rarer / (rarer + TASTE_HALF_AT);
}

static const struct sketch *sketch_of(struct hearing *hearing)
{
    if (!hearing->sketched)
        sketch_make(&hearing->sketch, hearing->features, hearing->sample->field[SAMPLE_FROM]);
    hearing->sketched = true;
    return &hearing->sketch;
}

/* The site's score, held below the threshold where it rests on one other user's word. */
static double site_score_for(struct hearing *hearing, const struct person *person, double threshold)
{
    const struct knowledge *knowledge = hearing->court->knowledge;
    double doubt = (fmin(hearing->court->policy->unsure, threshold / 2) + threshold) / 2;
    double ceiling = model_score_at(knowledge->model, doubt);
    bool held = hearing->site.score > ceiling && knowledge->lone.count > 0 &&
                lone_covers(&knowledge->lone, sketch_of(hearing), person != NULL ? person->key : 0);
    return held ? ceiling : hearing->site.score;
}

/* Draws the score towards the label of the person's nearest report. */
static struct likeness correct(struct hearing *hearing, const struct person *person, double *score)
{
    if (person == NULL || person->layer.correction_count == 0)
        return (struct likeness){ 0 };
    struct likeness near = personal_nearest(&person->layer, sketch_of(hearing));
    double target = model_score_at(hearing->court->knowledge->model,
                                   near.spam ? CORRECTED_PROBABILITY : 1 - CORRECTED_PROBABILITY);
    if (near.spam ? *score < target : *score > target)
        *score += near.closeness * (target - *score);
    return near;
}

static void rule_by_list(struct judgement *judgement, const struct listed *listed)
{
    bool block = listed->kind == LIST_BLOCK;
    judgement->rule = block ? RULE_BLOCK : RULE_ALLOW;
    judgement->verdict = block ? VERDICT_SPAM : VERDICT_HAM;
    judgement->probability = block;
}

/* A correction is named only where the threshold alone would not do. */
static void rule_by_correction(struct judgement *judgement, bool spam, bool moved)
{
    enum verdict verdict = spam ? VERDICT_SPAM : VERDICT_HAM;
    if (moved || judgement->verdict != verdict)
        judgement->rule = RULE_CORRECTION;
    judgement->verdict = verdict;
}

static void rule_by_threshold(struct judgement *judgement, const struct config_policy *policy,
                              bool trained)
{
    judgement->rule = trained ? RULE_THRESHOLD : RULE_UNTRAINED;
    if (judgement->probability >= judgement->threshold)
        judgement->verdict = trained ? VERDICT_SPAM : VERDICT_UNSURE;
    else
        judgement->verdict =
            judgement->probability >= policy->unsure ? VERDICT_UNSURE : VERDICT_HAM;
}

static enum action action_for(const struct judgement *judgement, const struct config_policy *policy)
{
    const double thresholds[ACTION_COUNT] = {
        [ACTION_TAG] = policy->tag, [ACTION_HOLD] = policy->hold, [ACTION_REJECT] = policy->reject
    };
    if (judgement->verdict != VERDICT_SPAM || policy->shadow)
        return ACTION_ACCEPT;
    for (enum action action = ACTION_REJECT; action > ACTION_ACCEPT; action--)
        if (thresholds[action] > 0 && judgement->probability >= thresholds[action])
            return action;
    return ACTION_ACCEPT;
}

static const struct listed *shared_list_match(const struct hearing *hearing, const char *user)
{
    const struct directory *directory = hearing->court->directory;
    const char *domain = strrchr(user, '@');
    const struct listed *listed =
        domain == NULL ? NULL : directory_match(directory, domain, hearing->sample);
    return listed != NULL ? listed : directory_match(directory, "", hearing->sample);
}

/* The mailbox's own word comes before the site's; of each, a list comes before a correction. */
static struct grounds find_grounds(const struct hearing *hearing, const char *user,
                                   const struct likeness *own, const struct likeness *site)
{
    struct grounds grounds = { 0 };
    if (user[0] != '\0')
        grounds.listed = directory_match(hearing->court->directory, user, hearing->sample);
    if (grounds.listed == NULL && own->closeness < 1)
        grounds.listed = shared_list_match(hearing, user);
    if (grounds.listed == NULL)
        grounds.correction = own->closeness == 1 ? own->ref : site->closeness == 1 ? site->ref : 0;
    return grounds;
}

static double threshold_for(const struct court *court, const char *user)
{
    const struct owner *owner = directory_owner(court->directory, user);
    return owner != NULL && owner->settings.threshold > 0 ? owner->settings.threshold
                                                          : court->policy->spam;
}

struct judgement judge(struct hearing *hearing, const char *user, struct grounds *grounds)
{
    const struct court *court = hearing->court;
    const struct knowledge *knowledge = court->knowledge;
    const struct person *person = user[0] == '\0' ? NULL : knowledge_person(knowledge, user);
    bool site_trained = judge_is_trained(court->policy, knowledge->tally.site);

    double threshold = threshold_for(court, user);
    double site_score = site_score_for(hearing, person, threshold), uncorrected = site_score;
    if (person != NULL && judge_taste_share(person) > 0)
        uncorrected += judge_taste_share(person) * personal_lean(&person->layer, hearing->features);
    double score = uncorrected;
    struct likeness site =
        correct(hearing, site_trained ? knowledge_person(knowledge, "") : NULL, &score);
    struct likeness own = correct(hearing, person, &score);

    struct judgement judgement = {
        .probability = model_probability(knowledge->model, score),
        .threshold = threshold,
        .score = score,
        .bayes = hearing->site.bayes,
        .perceptron = hearing->site.perceptron,
        .personal = score - hearing->site.score,
    };
    rule_by_threshold(&judgement, court->policy,
                      site_trained ||
                          (person != NULL && judge_is_trained(court->policy, person->labels)));

    struct grounds found = find_grounds(hearing, user, &own, &site);
    if (hearing->sample->flags & SAMPLE_GTUBE) {
        judgement.rule = RULE_GTUBE;
        judgement.verdict = VERDICT_SPAM;
        judgement.probability = 1;
    } else if (found.listed != NULL) {
        rule_by_list(&judgement, found.listed);
    } else if (found.correction != 0) {
        rule_by_correction(&judgement, found.correction == own.ref ? own.spam : site.spam,
                           score != uncorrected);
    } else if (site_score < hearing->site.score && judgement.rule == RULE_THRESHOLD &&
               judgement.verdict != VERDICT_SPAM) {
        judgement.rule = RULE_UNCONFIRMED;
    }
    judgement.action = action_for(&judgement, court->policy);
    if (grounds != NULL)
        *grounds = found;
    return judgement;
}
