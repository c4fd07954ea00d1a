#include "policy/judge.h"

/* Under this probability, even a young model may overrule an earlier filter. */
#define SURELY_HAM 0.02

struct decision {
    const struct scoring *scoring;
    const char *user;
    struct user_score score;
    struct judgement judgement; /* starts with the verdict of the thresholds alone */
    struct reason reason;
};

/* A rule returns whether it has decided. */
typedef bool rule_fn(struct decision *decision);

static bool decide_certain(struct decision *decision, enum rule rule, bool spam)
{
    decision->judgement.rule = rule;
    decision->judgement.verdict = spam ? VERDICT_SPAM : VERDICT_HAM;
    decision->judgement.probability = spam;
    return true;
}

static bool by_gtube(struct decision *decision)
{
    return (decision->scoring->sample->flags & SAMPLE_GTUBE) &&
           decide_certain(decision, RULE_GTUBE, true);
}

static bool by_list_of(struct decision *decision, const char *owner)
{
    const struct scoring *scoring = decision->scoring;
    const struct sender_evidence *sender = &decision->score.sender;
    const struct list_query query = { scoring->sample, &scoring->features->sender, sender->proof,
                                      sender->shared_origin, sender->junked_at };
    const struct list_entry *listed = decision->reason.listed = list_match(
        &accounts_get(scoring->view->accounts, owner)->list, &query, &decision->reason.unproven);
    bool block = listed != NULL && listed->kind == LIST_BLOCK;
    return listed != NULL && decide_certain(decision, block ? RULE_BLOCK : RULE_ALLOW, block);
}

static bool by_own_list(struct decision *decision)
{
    return decision->user[0] != '\0' && by_list_of(decision, decision->user);
}

static bool by_domain_list(struct decision *decision)
{
    const char *domain = strrchr(decision->user, '@');
    return domain != NULL && by_list_of(decision, domain);
}

static bool by_site_list(struct decision *decision)
{
    return by_list_of(decision, "");
}

static bool by_correction(struct decision *decision, const struct nearest_correction *nearest)
{
    enum verdict verdict = nearest->spam ? VERDICT_SPAM : VERDICT_HAM;
    if (nearest->closeness < 1)
        return false;
    /* The rule is named only where the thresholds would not have given this verdict anyway. */
    if (decision->score.parts[PART_CORRECTION] != 0 || decision->score.sender.score != 0 ||
        decision->judgement.verdict != verdict)
        decision->judgement.rule = RULE_CORRECTION;
    decision->judgement.verdict = verdict;
    decision->reason.correction = nearest->entry;
    return true;
}

static bool by_own_correction(struct decision *decision)
{
    return by_correction(decision, &decision->score.own_correction);
}

static bool by_site_correction(struct decision *decision)
{
    return by_correction(decision, &decision->score.site_correction);
}

/* The probability without the earlier filter's part. */
static double own_probability(const struct decision *decision)
{
    return model_probability(decision->scoring->view->learned->model,
                             decision->score.total - decision->score.parts[PART_UPSTREAM]);
}

static bool is_admins_ham(const struct scoring *scoring)
{
    const struct digest message = sample_key(scoring->sample);
    return learned_label(scoring->view->learned, "", &message).label == LABEL_HAM;
}

/* Installing chaffd must not let in what the site's old filter stops. */
static bool by_upstream(struct decision *decision)
{
    const struct scoring *scoring = decision->scoring;
    struct judgement *judgement = &decision->judgement;
    if (!(scoring->sample->flags & SAMPLE_FLAGGED) || is_admins_ham(scoring))
        return false;
    bool decides = judgement->verdict == VERDICT_SPAM
                       ? own_probability(decision) < judgement->threshold
                       : judgement->rule == RULE_UNTRAINED ||
                             (!is_mature(scoring->view) && judgement->probability > SURELY_HAM);
    if (decides) {
        judgement->verdict = VERDICT_SPAM;
        judgement->rule = RULE_UPSTREAM;
    }
    return decides;
}

/* Names the rule if that part of the score is all that keeps the message from being spam. */
static bool spared_by(struct decision *decision, double part, enum rule rule)
{
    struct judgement *judgement = &decision->judgement;
    const struct model *model = decision->scoring->view->learned->model;
    bool spared = part < 0 && judgement->rule == RULE_THRESHOLD &&
                  judgement->verdict != VERDICT_SPAM &&
                  model_probability(model, judgement->score - part) >= judgement->threshold;
    if (spared)
        judgement->rule = rule;
    return spared;
}

static bool by_sender(struct decision *decision)
{
    return spared_by(decision, decision->score.sender.score, RULE_SENDER);
}

static bool by_withheld(struct decision *decision)
{
    return spared_by(decision, decision->score.parts[PART_WITHHELD], RULE_UNCONFIRMED);
}

/* The first that applies decides. If none does, the verdict of the thresholds stands. */
static rule_fn *const rules[] = {
    by_gtube,           by_own_list, by_own_correction, by_domain_list, by_site_list,
    by_site_correction, by_upstream, by_sender,         by_withheld,
};

static struct judgement by_thresholds(const struct scoring *scoring, const struct user_score *score)
{
    const struct filter_view *view = scoring->view;
    double probability = model_probability(view->learned->model, score->total);
    bool trained = is_trained(view, view->learned->counts.site) ||
                   (score->user != NULL && is_trained(view, score->user->labels));
    enum verdict verdict =
        probability >= view->settings->config.policy.unsure ? VERDICT_UNSURE : VERDICT_HAM;
    if (probability >= score->threshold || learned_is_stand_in(view->learned))
        verdict = trained ? VERDICT_SPAM : VERDICT_UNSURE;
    return (struct judgement){
        .verdict = verdict,
        .rule = trained ? RULE_THRESHOLD : RULE_UNTRAINED,
        .probability = probability,
        .threshold = score->threshold,
        .score = score->total,
        .bayes = score->site.bayes,
        .perceptron = score->site.score - score->site.bayes,
        .personal = score->total - score->site.score,
    };
}

/* An earlier filter has chosen its own action, so its verdict makes none here harsher. */
static enum action action_for(const struct decision *decision)
{
    const struct config_policy *policy = &decision->scoring->view->settings->config.policy;
    const struct judgement *judgement = &decision->judgement;
    bool inflated = judgement->parts[PART_UPSTREAM] != 0 && judgement->rule == RULE_THRESHOLD;
    double probability = inflated ? own_probability(decision) : judgement->probability;
    const double thresholds[ACTION_COUNT] = {
        [ACTION_TAG] = policy->tag, [ACTION_HOLD] = policy->hold, [ACTION_REJECT] = policy->reject
    };
    if (judgement->verdict != VERDICT_SPAM || judgement->rule == RULE_UPSTREAM || policy->shadow)
        return ACTION_ACCEPT;
    for (enum action action = ACTION_REJECT; action > ACTION_ACCEPT; action--)
        if (thresholds[action] > 0 && probability >= thresholds[action])
            return action;
    return ACTION_ACCEPT;
}

struct judgement judge(struct scoring *scoring, const char *user, struct reason *reason)
{
    struct decision decision = { scoring, user, .score = score_for_user(scoring, user) };
    decision.judgement = by_thresholds(scoring, &decision.score);
    decision.reason = (struct reason){ .sender = decision.score.sender,
                                       .contact = decision.score.contact,
                                       .viewer = decision.score.viewer,
                                       .run = decision.score.site.run };
    memcpy(decision.judgement.parts, decision.score.parts, sizeof decision.score.parts);
    for (size_t i = 0; i < COUNT_OF(rules) && !rules[i](&decision); i++)
        continue;
    decision.judgement.action = action_for(&decision);
    if (reason != NULL)
        *reason = decision.reason;
    return decision.judgement;
}

struct judgement judge_for_all(struct scoring *scoring, const struct scan_recipient *recipients,
                               size_t count, bool incomplete)
{
    if (count == 1 && !incomplete)
        return recipients[0].judgement;
    struct judgement shared = judge(scoring, "", NULL);
    if (incomplete && shared.action > ACTION_TAG)
        shared.action = ACTION_ACCEPT; /* one who was not asked may want it */
    if (incomplete || count == 0)
        return shared;

    const struct judgement *first = &recipients[0].judgement;
    bool agree = true;
    shared.action = first->action;
    for (size_t i = 1; i < count; i++) {
        const struct judgement *other = &recipients[i].judgement;
        agree = agree && other->verdict == first->verdict;
        shared.action = other->action < shared.action ? other->action : shared.action;
    }
    if (agree && shared.verdict != first->verdict) {
        shared.verdict = first->verdict;
        shared.rule = RULE_MAILBOXES;
    }
    return shared;
}
