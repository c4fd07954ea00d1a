/* Applies one feedback entry: to its author's record and layer, to the vote on the message, and
 * through that vote to the site's model. */
#include <math.h>
#include <stdlib.h>

#include "filter/knowledge/knowledge.h"

/* A trusted report is one full vote. Any report outweighs silence, and the admin outweighs all. */
enum {
    VOTE_SILENCE = 1,
    VOTE_REPORT = 100,
    VOTE_ADMIN = 10000000,
};

/* A score this far on the other side is a sure verdict, once the site has this many of each. */
#define SURE_SCORE 0.6
#define SURE_AFTER 10

/* From here on, the site's model gets near-copies of a message right by itself. */
#define SETTLED_SCORE 1.2

/* The personal perceptron steps until the total score is this far on the right side. */
#define PERSONAL_MARGIN 1.0

/* One entry on its way in. */
struct step {
    struct knowledge *knowledge;
    struct tutor *tutor;
    const struct entry *entry;
    struct person *person;
    struct topic *topic;
    /* The message, and the entry that holds it. For a forget, those of the label that goes. */
    struct reading *reading;
    int64_t features_entry;
    struct sketch sketch;
    float weight; /* of its lesson to the site */
};

enum outcome outcome_of(struct current_label standing, const struct entry *entry)
{
    if (standing.label == LABEL_NONE)
        return entry->label == LABEL_NONE ? OUTCOME_UNKNOWN : OUTCOME_LEARNED;
    if (entry->label == LABEL_NONE)
        return OUTCOME_FORGOTTEN;
    if (entry->source == SOURCE_SILENCE)
        return OUTCOME_DUPLICATE;
    if (standing.source == SOURCE_SILENCE)
        return OUTCOME_LEARNED;
    return standing.label == entry->label ? OUTCOME_DUPLICATE : OUTCOME_RELABELLED;
}

bool outcome_changes(enum outcome outcome)
{
    return outcome != OUTCOME_DUPLICATE && outcome != OUTCOME_UNKNOWN;
}

static int sign_of(enum label label)
{
    return label == LABEL_SPAM ? 1 : -1;
}

static bool is_site(const struct step *step)
{
    return step->entry->user[0] == '\0';
}

static bool site_can_be_sure(const struct tally *tally)
{
    return tally->site[LABEL_SPAM] >= SURE_AFTER && tally->site[LABEL_HAM] >= SURE_AFTER;
}

/* The site's score, positive where it agrees with the entry. */
static double site_agreement(const struct step *step)
{
    return sign_of(step->entry->label) * model_read(step->knowledge->model, step->reading).score;
}

/* Adds an opinion to the counts (change 1) or takes it out (change -1). */
static void count_opinion(const struct step *step, const struct opinion *opinion, int change)
{
    struct tally *tally = &step->knowledge->tally;
    enum label label = opinion->standing.label;
    step->topic->votes += change * opinion->vote;
    if (opinion->standing.source == SOURCE_SILENCE) {
        step->topic->opinions[LABEL_NONE] += change;
        tally->silence += change;
        return;
    }
    tally->learned[label] -= step->topic->opinions[label] > 0;
    step->topic->opinions[label] += change;
    tally->learned[label] += step->topic->opinions[label] > 0;
    step->person->labels[label] += change;
}

static void withdraw_opinion(struct step *step, const struct opinion *opinion)
{
    struct features *features = &step->tutor->replaced;
    struct digest fingerprint;
    count_opinion(step, opinion, -1);
    personal_forget(&step->person->layer, opinion->standing.entry);
    lone_withdraw(&step->knowledge->lone, opinion->standing.entry);
    if (!tutor_fetch(step->tutor, opinion->standing.entry, features, &fingerprint))
        return;
    if (opinion->step != 0)
        personal_step_back(&step->person->layer, features, opinion->step);
    if (step->reading->features == NULL) {
        step->reading->features = features;
        step->features_entry = opinion->standing.entry;
    }
}

static bool goes_against_the_rest(const struct step *step, double agreement)
{
    const int32_t *opinions = step->topic->opinions;
    int32_t with = opinions[step->entry->label];
    int32_t against = opinions[LABEL_SPAM] + opinions[LABEL_HAM] - with;
    if (with + against > 0)
        return against > with;
    return site_can_be_sure(&step->knowledge->tally) && agreement < -SURE_SCORE;
}

/* Counts a user's report in their record, and gives the weight of the entry's lesson. */
static double weigh(const struct step *step, double agreement)
{
    const struct entry *entry = step->entry;
    const struct recipe *recipe = &step->knowledge->recipe;
    struct person *person = step->person;
    if (is_site(step) || entry->source == SOURCE_IMPORT)
        return person->personal_only ? 0 : 1;
    if (entry->source == SOURCE_REPORT) {
        record_add(&person->record, entry->time, goes_against_the_rest(step, agreement));
        if (!recipe->trust_everyone && person->record.today > recipe->daily_cap)
            return 0;
    }
    return knowledge_trust(step->knowledge, person, entry->time);
}

static int32_t vote_of(const struct step *step)
{
    if (step->entry->source == SOURCE_SILENCE)
        return step->weight > 0 ? VOTE_SILENCE : 0;
    return is_site(step) ? VOTE_ADMIN : (int32_t)lroundf(step->weight * VOTE_REPORT);
}

static const struct features *recall_lesson(void *context, int64_t ref)
{
    const struct step *step = context;
    struct digest fingerprint;
    if (!tutor_fetch(step->tutor, ref, &step->tutor->recalled, &fingerprint))
        return NULL;
    const struct topic *topic = map_get(&step->knowledge->topics, &fingerprint);
    bool stands = topic != NULL && topic->taught != LABEL_NONE && topic->taught_entry == ref;
    return stands ? &step->tutor->recalled : NULL;
}

static void unteach_site(struct step *step)
{
    struct topic *topic = step->topic;
    const struct features *features = recall_lesson(step, topic->taught_entry);
    if (features != NULL)
        model_unlearn(step->knowledge->model, features, &topic->receipt);
    step->knowledge->tally.site[topic->taught]--;
    topic->taught = LABEL_NONE;
}

/* Brings the site's model into line with the vote on this message. */
static void teach_site(struct step *step)
{
    struct topic *topic = step->topic;
    enum label wanted = topic->votes > 0 ? LABEL_SPAM : topic->votes < 0 ? LABEL_HAM : LABEL_NONE;
    float weight = fminf(1, (float)llabs(topic->votes) / VOTE_REPORT);
    /* A lesson is given again only when it now has twice the backing. */
    if (wanted == topic->taught && (wanted == LABEL_NONE || weight < 2 * topic->taught_weight))
        return;
    if (topic->taught != LABEL_NONE)
        unteach_site(step);
    if (wanted == LABEL_NONE || step->reading->features == NULL)
        return;

    bool weak = topic->opinions[wanted] == 0;
    const struct lesson lesson = {
        .spam = wanted == LABEL_SPAM,
        .weight = weak && step->weight > 0 ? step->weight : weight,
        .weak = weak,
        .unbiased = step->entry->source == SOURCE_IMPORT && wanted == step->entry->label,
        .ref = step->features_entry,
    };
    topic->taught = wanted;
    topic->taught_entry = lesson.ref;
    topic->taught_weight = weight;
    step->knowledge->tally.site[wanted]++;
    const struct recall recall = { recall_lesson, step };
    if (!model_learn(step->knowledge->model, step->reading, &lesson, &recall, &topic->receipt))
        tutor_out_of_memory(step->tutor);
}

static void remember(const struct step *step)
{
    bool spam = step->entry->label == LABEL_SPAM;
    if (!personal_remember(&step->person->layer, &step->sketch, spam, step->entry->seq))
        tutor_out_of_memory(step->tutor);
}

/* The verdict on arrival counts too: a user who junks one newsletter after another makes the site
 * sure of the next by themselves. */
static bool site_knew_spam(const struct step *step, double agreement)
{
    return step->entry->was == VERDICT_SPAM && agreement >= SURE_SCORE;
}

/* A spam label confirms others' lone reports, or may be one itself. */
static void note_spam_voice(const struct step *step, double agreement)
{
    struct knowledge *knowledge = step->knowledge;
    const struct lone_report report = { step->sketch, step->entry->seq, step->person->key };
    if (!lone_confirm(&knowledge->lone, &report.sketch, report.person) && !is_site(step) &&
        step->entry->source == SOURCE_REPORT && !knowledge->recipe.trust_everyone &&
        step->topic->opinions[LABEL_SPAM] == 1 && !site_knew_spam(step, agreement))
        lone_add(&knowledge->lone, &report);
}

/* The mailbox learns what the site, having had its lesson, still lacks. Returns the step. */
static float teach_mailbox(const struct step *step)
{
    struct personal *layer = &step->person->layer;
    int sign = sign_of(step->entry->label);
    double agreement = site_agreement(step);
    if (step->entry->source == SOURCE_REPORT || agreement <= 0)
        remember(step);

    float loss =
        (float)(PERSONAL_MARGIN - agreement - sign * personal_lean(layer, step->reading->features));
    if (loss <= 0)
        return 0;
    if (personal_step(layer, step->reading->features, sign * loss))
        return sign * loss;
    tutor_out_of_memory(step->tutor);
    return 0;
}

static void note_trial(const struct step *step, double agreement)
{
    struct knowledge *knowledge = step->knowledge;
    enum label label = step->entry->label;
    knowledge->trials[knowledge->tally.trials++ % FILTER_MAX_TRIALS] =
        (struct trial){ (float)(sign_of(label) * agreement), label == LABEL_SPAM };
}

static void add_opinion(struct step *step, struct opinion *opinion, const struct sample *sample)
{
    const struct entry *entry = step->entry;
    bool site_was_sure = site_can_be_sure(&step->knowledge->tally);
    double agreement = site_agreement(step);
    if (entry->source == SOURCE_IMPORT && site_was_sure && step->topic->taught == LABEL_NONE)
        note_trial(step, agreement);

    step->weight = (float)weigh(step, agreement);
    opinion->standing = (struct current_label){ entry->label, entry->source, entry->seq };
    opinion->vote = sign_of(entry->label) * vote_of(step);
    opinion->step = 0;
    count_opinion(step, opinion, 1);
    teach_site(step);

    if (entry->source == SOURCE_SILENCE)
        return;
    sketch_make(&step->sketch, step->reading->features, sample->field[SAMPLE_FROM]);
    if (entry->label == LABEL_SPAM && step->weight > 0 && site_was_sure)
        note_spam_voice(step, agreement);
    if (!is_site(step))
        opinion->step = teach_mailbox(step);
    /* The model takes only a small step on a surprising label. The admin's must stick. Where the
     * lesson was enough, a correction would only drag along mail that shares a footer with it. */
    else if (entry->source == SOURCE_REPORT && site_was_sure && agreement < SURE_SCORE &&
             site_agreement(step) < SETTLED_SCORE)
        remember(step);
}

void knowledge_learn(struct knowledge *knowledge, struct tutor *tutor, const struct entry *entry,
                     const struct sample *sample, struct reading *reading)
{
    struct current_label standing = knowledge_standing(knowledge, entry->user, &entry->fingerprint);
    if (!outcome_changes(outcome_of(standing, entry)))
        return;

    struct opinion_key key = opinion_key_of(entry->user, &entry->fingerprint);
    struct reading withdrawn = { 0 };
    struct step step = {
        .knowledge = knowledge,
        .tutor = tutor,
        .entry = entry,
        .person = knowledge_enrol(knowledge, entry->user),
        .topic = map_put(&knowledge->topics, &entry->fingerprint),
        .reading = reading != NULL ? reading : &withdrawn,
        .features_entry = entry->seq,
    };
    struct opinion *opinion = map_put(&knowledge->opinions, &key);
    if (step.person == NULL || step.topic == NULL || opinion == NULL) {
        tutor_out_of_memory(tutor);
        return;
    }
    if (entry->source != SOURCE_SILENCE)
        knowledge->tally.last_feedback = step.person->last_feedback = entry->time;
    if (standing.label != LABEL_NONE)
        withdraw_opinion(&step, opinion);
    if (entry->label != LABEL_NONE) {
        add_opinion(&step, opinion, sample);
        return;
    }

    teach_site(&step);
    map_remove(&knowledge->opinions, &key);
    const int32_t *left = step.topic->opinions;
    if (left[LABEL_NONE] + left[LABEL_HAM] + left[LABEL_SPAM] == 0)
        map_remove(&knowledge->topics, &entry->fingerprint);
}
