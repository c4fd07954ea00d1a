#include "learn/apply.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

/* A score this far from 0 is a sure verdict, once the site has this many of each class. */
#define SURE_SCORE 0.6
#define SURE_AFTER 10
#define OTHERS_LABELS 100

/* From this score on, the site's model gets near-copies of a message right by itself. */
#define SETTLED_SCORE 1.2

/* The personal model steps until the total score is this far on the right side. */
#define PERSONAL_MARGIN 1.0
#define PERSONAL_DOUBT 4.0
#define PERSONAL_LEAST_STEP 0.08

/* With this many labels of their rarer class, a user's personal model takes half of each step. */
#define PERSONAL_HALF_AT 5

/* One entry while it is being applied. */
struct update {
    struct learned *learned;
    const struct entry *entry;
    const struct source_rules *rules;
    const struct earlier_messages *earlier;
    struct learned_user *user;
    struct message_votes *votes;
    /* The message, and the entry that holds it. For a forget, those of the label that goes. */
    struct cached_score *score;
    int64_t sample_entry;
    float weight;                /* of its example in the site's model */
    struct model_change *change; /* if set, gets what a spam example changes in that model */
    bool ok;
};

const struct outline *tokenized_outline(struct tokenized *message)
{
    if (!message->has_outline)
        outline_make(&message->outline, message->sample, message->score.features);
    message->has_outline = true;
    return &message->outline;
}

static void list_entry(struct earlier_messages *earlier, int64_t entry)
{
    for (size_t i = 0; i < earlier->count; i++)
        if (earlier->items[i].entry == entry)
            return;
    earlier->items[earlier->count++].entry = entry;
}

void learned_list_earlier(const struct learned *learned, const struct entry *entry,
                          struct earlier_messages *earlier)
{
    struct current_label current = learned_label(learned, entry->user, &entry->fingerprint);
    const struct message_votes *votes = map_get(&learned->messages, &entry->fingerprint);
    /* A first label that only adds to a clear vote changes nothing in the site's model. */
    bool only_adds = current.label == LABEL_NONE && votes != NULL &&
                     votes->taught == entry->label && votes->taught_weight > 0.5F;
    earlier->count = 0;
    if (only_adds || !outcome_changes(outcome_of(current, entry)))
        return;
    if (current.label != LABEL_NONE)
        list_entry(earlier, current.entry);
    int64_t refs[MODEL_MAX_REHEARSALS];
    if (votes != NULL && votes->taught != LABEL_NONE) {
        list_entry(earlier, votes->taught_entry);
        for (size_t n = model_past_rehearsals(learned->model, &votes->applied, refs); n > 0;)
            list_entry(earlier, refs[--n]);
    }
    /* With other votes on the message, either label may win. At most one of them ends a run. */
    for (enum label label = LABEL_HAM; label <= LABEL_SPAM; label++) {
        if (votes != NULL || label == entry->label)
            for (size_t n = model_next_rehearsals(learned->model, label == LABEL_SPAM, refs);
                 n > 0;)
                list_entry(earlier, refs[--n]);
    }
}

static const struct earlier_message *find_earlier(const struct update *update, int64_t entry)
{
    for (size_t i = 0; i < update->earlier->count; i++)
        if (update->earlier->items[i].entry == entry)
            return update->earlier->items[i].found ? &update->earlier->items[i] : NULL;
    assert(!"learned_list_earlier() has missed an entry");
    return NULL;
}

static int sign_of(enum label label)
{
    return label == LABEL_SPAM ? 1 : -1;
}

static bool site_can_be_sure(const struct learned_counts *counts)
{
    return counts->site[LABEL_SPAM] >= SURE_AFTER && counts->site[LABEL_HAM] >= SURE_AFTER;
}

/* The site's score at this moment, positive where it agrees with the entry. */
static double site_agreement(const struct update *update)
{
    return sign_of(update->entry->label) *
           model_score_cached(update->learned->model, update->score,
                              learned_viewer(update->learned, update->user))
               .score;
}

/* Adds a label to the counts (change 1) or takes it out (change -1). */
static void count_label(const struct update *update, const struct user_label *given, int change)
{
    struct learned_counts *counts = &update->learned->counts;
    int32_t *labels = update->votes->labels;
    enum label label = given->current.label;
    update->votes->votes += change * given->vote;
    if (source_is_weak(given->current.source)) {
        labels[LABEL_NONE] += change;
        counts->weak[given->current.source] += change;
        return;
    }
    counts->learned[label] -= labels[label] > 0;
    labels[label] += change;
    counts->learned[label] += labels[label] > 0;
    update->user->labels[label] += change;
}

static void withdraw_label(struct update *update, const struct user_label *given)
{
    const struct earlier_message *message = find_earlier(update, given->current.entry);
    count_label(update, given, -1);
    map_remove(&update->learned->current, &given->current.entry);
    trust_withdraw_report(&update->user->trust, given->current.entry);
    contributions_unconfirm(&update->learned->contributions, given->current.entry);
    corrections_remove(&update->user->corrections, given->current.entry);
    if (message == NULL)
        return;
    senders_remove_label(&update->learned->senders, update->user->key,
                         &message->features.sender.key, message->entry);
    if (given->step != 0)
        personal_step_back(&update->user->personal, &message->features, given->step);
    if (update->score->features == NULL) {
        update->score->features = &message->features;
        update->sample_entry = message->entry;
    }
}

static bool goes_against_the_rest(const struct update *update, double agreement)
{
    const int32_t *labels = update->votes->labels;
    int32_t with = labels[update->entry->label];
    int32_t against = labels[LABEL_SPAM] + labels[LABEL_HAM] - with;
    if (with + against > 0)
        return against > with;
    return site_can_be_sure(&update->learned->counts) && agreement < -SURE_SCORE;
}

/* Whether the site's model is more than this user's own work. */
static bool others_have_taught(const struct update *update)
{
    const int64_t *site = update->learned->counts.site, *own = update->user->labels;
    return site[LABEL_SPAM] - own[LABEL_SPAM] >= OTHERS_LABELS &&
           site[LABEL_HAM] - own[LABEL_HAM] >= OTHERS_LABELS;
}

/* Updates the user's trust, and gives the weight of this label in the site's model. */
static double weigh(const struct update *update, double agreement)
{
    const struct learner_settings *settings = &update->learned->settings;
    struct learned_user *user = update->user;
    int64_t time = update->entry->time;
    double share = 1;
    if (update->rules->affects_trust) {
        trust_count_report(&user->trust, update->entry->seq, time,
                           goes_against_the_rest(update, agreement),
                           agreement < SURE_SCORE && others_have_taught(update));
        if (!settings->trust_everyone)
            share = user->trust.today > settings->daily_cap ? 0 : trust_daily_weight(&user->trust);
    }
    return update->rules->weighed_by_trust ? share * learned_trust(update->learned, user, time)
                                           : !user->personal_only;
}

/* The features that the site's model learned from this entry, or NULL if it has unlearned them. A
 * starter example has a negative number. */
static const struct features *taught_features(void *context, int64_t entry)
{
    const struct update *update = context;
    const struct earlier_message *message = find_earlier(update, entry);
    if (message != NULL && entry < 0)
        return &message->features;
    const struct message_votes *votes =
        message == NULL ? NULL : map_get(&update->learned->messages, &message->message);
    bool taught = votes != NULL && votes->taught != LABEL_NONE && votes->taught_entry == entry;
    return taught ? &message->features : NULL;
}

static void unteach_site(struct update *update)
{
    struct message_votes *votes = update->votes;
    const struct features *features = taught_features(update, votes->taught_entry);
    if (features != NULL)
        model_unlearn(update->learned->model, features, &votes->applied,
                      &(struct example_source){ taught_features, update });
    contributions_remove(&update->learned->contributions, votes->taught_entry);
    update->learned->counts.site[votes->taught]--;
    struct learned_user *teacher = map_get(&update->learned->users, &votes->teacher);
    learned_count_ham(update->learned, teacher, -(votes->taught == LABEL_HAM));
    votes->taught = LABEL_NONE;
}

/* Brings the site's model into line with the votes on this message. */
static void teach_site(struct update *update)
{
    struct message_votes *votes = update->votes;
    enum label winner = votes->votes > 0 ? LABEL_SPAM : votes->votes < 0 ? LABEL_HAM : LABEL_NONE;
    float weight = fminf(1, (float)llabs(votes->votes) / FULL_VOTE);
    /* The same label is taught again only when its votes have doubled. */
    if (winner == votes->taught && (winner == LABEL_NONE || weight < 2 * votes->taught_weight))
        return;
    if (votes->taught != LABEL_NONE)
        unteach_site(update);
    if (winner == LABEL_NONE || update->score->features == NULL)
        return;

    bool weak = votes->labels[winner] == 0;
    const struct example example = {
        .spam = winner == LABEL_SPAM,
        .weight = weak && update->weight > 0 ? update->weight : weight,
        .weak = weak,
        .unbiased = update->rules->calibrates && winner == update->entry->label,
        .ref = update->sample_entry,
        .teacher = { update->user->owner, learned_viewer(update->learned, update->user).share },
        .change = winner == update->entry->label ? update->change : NULL,
    };
    votes->taught = winner;
    votes->taught_entry = example.ref;
    votes->taught_weight = weight;
    update->learned->counts.site[winner]++;
    const struct example_source source = { taught_features, update };
    update->ok &=
        model_learn(update->learned->model, update->score, &example, &source, &votes->applied);
    votes->teacher = update->user->key;
    learned_count_ham(update->learned, update->user, winner == LABEL_HAM);
}

/* A spam label confirms other users' reports of such mail. Takes over the change. */
static void note_contribution(const struct update *update, const struct report *report,
                              struct model_change change, float personal_step)
{
    struct learned *learned = update->learned;
    int64_t agrees = report->spam
                         ? contributions_confirm(&learned->contributions, report, update->user->key)
                         : report->entry;
    if (!update->rules->needs_confirming || learned->settings.trust_everyone ||
        update->votes->labels[LABEL_SPAM] > 1)
        agrees = report->entry;
    if (change.weights.items != NULL)
        contributions_add(
            &learned->contributions,
            &(struct contribution){ *report, update->user->key, agrees, personal_step, change });
}

/* Call it after the site's model has learned the label. `was_unsure` is about the time before. */
static bool leaves_correction(const struct update *update, bool was_unsure)
{
    switch (update->rules->corrects) {
    case CORRECTS_IF_WRONG:
        return site_agreement(update) <= 0;
    case CORRECTS_IF_UNSURE:
        /* The model takes only a small step on a surprising label. Where that step was enough, a
         * correction would only affect unrelated mail that shares a footer with this message. */
        return was_unsure && site_agreement(update) < SETTLED_SCORE;
    default:
        return update->rules->corrects == CORRECTS_ALWAYS;
    }
}

/* The personal model learns what the site's score still lacks. `agreement` is from before the site
 * learned the label. Returns the step that it took. */
static float teach_personal(struct update *update, double agreement)
{
    struct personal_model *personal = &update->user->personal;
    const struct features *features = update->score->features;
    int sign = sign_of(update->entry->label);
    double own = sign * personal_score(personal, features);
    double missing = PERSONAL_MARGIN - agreement - own;
    if (missing <= 0)
        return 0;
    float loss = (float)(PERSONAL_MARGIN - site_agreement(update) - own);
    /* A perceptron that sees one class only would learn that all mail is of that class. */
    const int64_t *labels = update->user->labels;
    float rarer = fminf((float)labels[LABEL_SPAM], (float)labels[LABEL_HAM]);
    /* A report against a sure score may be a slip. Its correction sticks either way, but only
     * repeated ones change how other mail is scored. */
    loss *= (float)fmax(PERSONAL_LEAST_STEP,
                        1 / (1 + exp(PERSONAL_DOUBT * (missing - 2 * PERSONAL_MARGIN))));
    loss *= rarer / (rarer + PERSONAL_HALF_AT);
    bool stepped = loss > 0 && personal_step(personal, features, sign * loss);
    update->ok &= stepped || loss <= 0;
    return stepped ? sign * loss : 0;
}

static void add_label(struct update *update, struct user_label *given, struct tokenized *message)
{
    const struct entry *entry = update->entry;
    const struct source_rules *rules = update->rules;
    struct learned *learned = update->learned;
    int sign = sign_of(entry->label);
    bool spam = entry->label == LABEL_SPAM, experienced = site_can_be_sure(&learned->counts);
    double agreement = site_agreement(update);
    if (rules->calibrates && experienced && update->votes->taught == LABEL_NONE)
        learned->validation[learned->counts.validation++ % MAX_VALIDATION_SCORES] =
            (struct validation_score){ (float)(sign * agreement), spam };

    update->weight = (float)weigh(update, agreement);
    float vote = update->weight * (float)rules->vote;
    given->vote = sign * (int32_t)(rules->weak ? ceilf(vote) : roundf(vote));
    count_label(update, given, 1);
    update->ok &= map_put(&learned->current, &entry->seq) != NULL;

    bool contributes = update->weight > 0 && (experienced || spam);
    struct model_change change = { 0 };
    update->change = contributes && rules->can_be_withheld ? &change : NULL;
    teach_site(update);
    update->change = NULL;
    given->step = rules->trains_personal ? teach_personal(update, agreement) : 0;
    const struct features *features = update->score->features;
    if (rules->weak) {
        const struct weak_quota_claim claim = weak_quota_claim(features, entry->label);
        update->ok &= weak_quota_use(&learned->quota, &claim);
        return;
    }

    update->ok &= spam || weak_quota_note_origin(&learned->quota, features);
    const struct report report = { *tokenized_outline(message), .entry = entry->seq,
                                   .usual_origin = features->sender.usual_origin, .spam = spam };
    update->ok &=
        rules->sender_weight == 0 ||
        senders_add_label(&learned->senders, update->user->key, &features->sender.key, entry->seq,
                          spam, update->weight > 0 ? rules->sender_weight : 0);
    if (contributes)
        note_contribution(update, &report, change, given->step);
    if (leaves_correction(update, experienced && agreement < SURE_SCORE))
        update->ok &= corrections_add(&update->user->corrections, &report);
}

bool learned_apply(struct learned *learned, const struct entry *entry, struct tokenized *message,
                   const struct earlier_messages *earlier)
{
    struct current_label current = learned_label(learned, entry->user, &entry->fingerprint);
    struct label_key key = label_key_of(entry->user, &entry->fingerprint);
    if (!outcome_changes(outcome_of(current, entry))) {
        if (current.label != LABEL_NONE)
            ((struct user_label *)map_get(&learned->labels, &key))->current =
                label_after(current, entry);
        return true;
    }

    struct cached_score withdrawn = { 0 };
    struct update update = {
        .learned = learned,
        .entry = entry,
        .rules = source_rules(entry),
        .earlier = earlier,
        .user = learned_add_user(learned, entry->user),
        .votes = map_put(&learned->messages, &entry->fingerprint),
        .score = entry->label != LABEL_NONE ? &message->score : &withdrawn,
        .sample_entry = entry->seq,
        .ok = true,
    };
    struct user_label *given = map_put(&learned->labels, &key);
    if (update.user == NULL || update.votes == NULL || given == NULL)
        return false;
    if (!update.rules->weak)
        learned->counts.last_feedback = update.user->last_feedback = entry->time;
    if (current.label != LABEL_NONE)
        withdraw_label(&update, given);
    if (entry->label != LABEL_NONE) {
        given->current = label_after(current, entry);
        add_label(&update, given, message);
        return update.ok;
    }

    teach_site(&update);
    map_remove(&learned->labels, &key);
    const int32_t *left = update.votes->labels;
    if (left[LABEL_NONE] + left[LABEL_HAM] + left[LABEL_SPAM] == 0)
        map_remove(&learned->messages, &entry->fingerprint);
    return update.ok;
}
