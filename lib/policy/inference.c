#include "policy/inference.h"

#include <math.h>

#include "base/when.h"
#include "policy/unreported.h"

/* A user counts as one who reports for this long after their last feedback. */
#define REPORTER_DAYS 90

/* A verdict is confident beyond the first score. Beyond the second, it has nothing to teach. */
#define CONFIDENT_SCORE 0.4
#define KNOWN_SCORE 2.5

/* From this score on, a correspondent's account may have been hijacked. */
#define SUSPECT_SCORE 1.0

/* Unreported mail is taken for ham until there is so much for each spam, or so much in all. */
#define HAM_FOR_EACH_SPAM 5
#define AMPLE_HAM 800

/* It is not needed where people have labelled this much ham, or half as much as spam. */
#define LABELLED_HAM 100

size_t ham_lacking(const struct learned_counts *counts, const struct config_policy *policy)
{
    int64_t spam = counts->site[LABEL_SPAM], labelled = counts->learned[LABEL_HAM];
    int64_t enough = HAM_FOR_EACH_SPAM * spam < AMPLE_HAM ? HAM_FOR_EACH_SPAM * spam : AMPLE_HAM;
    bool needless =
        labelled >= policy->min_learned && (labelled >= LABELLED_HAM || 2 * labelled >= spam);
    if (spam < UNREPORTED_MIN_SPAM || needless || counts->site[LABEL_HAM] >= enough)
        return 0;
    return (size_t)(enough - counts->site[LABEL_HAM]);
}

/* Lists and corrections speak for one user only, so what they decided says nothing of the site. */
static bool was_scored(const struct judgement *judgement)
{
    enum rule rule = judgement->rule;
    return rule == RULE_THRESHOLD || rule == RULE_UNTRAINED || rule == RULE_SENDER ||
           rule == RULE_UPSTREAM;
}

static bool would_report(const struct learned *learned, const char *name, int64_t now)
{
    const struct learned_user *user = learned_user(learned, name);
    return user != NULL && user->trust.count > 0 &&
           user->last_feedback > now - REPORTER_DAYS * WHEN_DAY &&
           learned_trust(learned, user, now) > 0;
}

static bool may_be_ham(const struct scan_record *scan, const char *user)
{
    return !scan->flagged && !scan->trapped &&
           scan_recipient(scan, user)->judgement.verdict != VERDICT_SPAM;
}

static bool is_correspondence(const struct user_score *score)
{
    enum relation relation = score->sender.relation;
    return (relation == RELATION_REPLY || relation == RELATION_CORRESPONDENT) &&
           score->site.score < SUSPECT_SCORE;
}

/* Someone must have vouched for the verdict: a user who reports mistakes, or an earlier filter. */
static const char *silent_recipient(const struct learned *learned, const struct scan_record *scan,
                                    int64_t now)
{
    for (size_t i = 0; scan->delivered && i < scan->recipient_count; i++) {
        const struct scan_recipient *recipient = &scan->recipients[i];
        const struct judgement *then = &recipient->judgement;
        bool has_credit = then->parts[PART_SENDER] + then->parts[PART_REPLY] < 0;
        bool vouched =
            then->verdict == VERDICT_SPAM
                ? !scan->shadow && would_report(learned, recipient->user, now)
                : has_credit || scan->upstream || would_report(learned, recipient->user, now);
        if (vouched && was_scored(then))
            return recipient->user;
    }
    return NULL;
}

static enum label silence_label(struct scoring *scoring, const struct scan_record *scan,
                                const char *user)
{
    const struct judgement *then = &scan_recipient(scan, user)->judgement;
    const struct user_score score = score_for_user(scoring, user);
    double now = score.site.score, was = then->rule == RULE_UNTRAINED ? now : then->score;
    if (fabs(now) > KNOWN_SCORE)
        return LABEL_NONE;
    if (!may_be_ham(scan, user))
        return then->rule == RULE_THRESHOLD && then->verdict == VERDICT_SPAM &&
                       was > CONFIDENT_SCORE && now > 0
                   ? LABEL_SPAM
                   : LABEL_NONE;
    /* Nobody may have read a stranger's mail, so no passage of it may be in doubt. Where an
     * earlier filter has passed it too, it is enough that none is confidently spam. */
    double doubt = scan->upstream ? CONFIDENT_SCORE : -CONFIDENT_SCORE;
    bool is_plain = is_trained(scoring->view, scoring->view->learned->counts.site) && was < doubt &&
                    now < fmax(doubt, 0) && scoring->message->score.worst_passage < doubt;
    return is_plain || is_correspondence(&score) ? LABEL_HAM : LABEL_NONE;
}

const struct inference from_silence = { SOURCE_SILENCE, silent_recipient, silence_label };

static const char *first_scored(const struct scan_record *scan)
{
    for (size_t i = 0; i < scan->recipient_count; i++)
        if (was_scored(&scan->recipients[i].judgement))
            return scan->recipients[i].user;
    return NULL;
}

static const char *unreported_recipient(const struct learned *learned,
                                        const struct scan_record *scan, int64_t now)
{
    (void)learned, (void)now;
    const char *user = scan->delivered ? first_scored(scan) : NULL;
    return user != NULL && may_be_ham(scan, user) ? user : NULL;
}

static enum label unreported_label(struct scoring *scoring, const struct scan_record *scan,
                                   const char *user)
{
    const struct user_score score = score_for_user(scoring, user);
    (void)scan;
    return is_correspondence(&score) ? LABEL_HAM : LABEL_NONE;
}

const struct inference from_unreported = { SOURCE_SILENCE, unreported_recipient, unreported_label };

static bool is_allowed_by_anyone(const struct scoring *scoring)
{
    const struct map *accounts = &scoring->view->accounts->accounts;
    const struct list_query query = { scoring->sample, &scoring->features->sender,
                                      .proof = PROOF_VERIFIED };
    for (size_t i = 0; i < accounts->count; i++) {
        const struct account *account = map_at(accounts, i);
        const struct list_entry *unproven = NULL;
        const struct list_entry *entry = list_match(&account->list, &query, &unproven);
        if (unproven != NULL || (entry != NULL && entry->kind == LIST_ALLOW))
            return true;
    }
    return false;
}

static bool is_anyones_correspondent(const struct scoring *scoring)
{
    const struct contacts *contacts = scoring->view->contacts;
    struct contact_query query;
    contact_query_make(&query, contacts, scoring->sample, &scoring->features->sender);
    for (size_t i = 0; i < contacts->users.count; i++) {
        const struct contact_match match =
            contacts_match(map_at(&contacts->users, i), &query, &scoring->view->learned->undone);
        if (match.written_to || match.answers)
            return true;
    }
    return false;
}

static bool has_good_sender(const struct scoring *scoring)
{
    const struct sender_key *sender = &scoring->features->sender.key;
    return senders_find(&scoring->view->learned->senders, 0, sender).wanted > 0 ||
           is_allowed_by_anyone(scoring) || is_anyones_correspondent(scoring);
}

/* Anyone can send mail to a trap or forge a filter's header, so this must not teach that wanted
 * mail is spam. Bounces, automatic replies and list posts share most of their features with wanted
 * ones, and so does whatever the model takes for ham as a whole. */
static enum label spam_label(struct scoring *scoring, const char *user)
{
    const struct model_score site = score_for_user(scoring, user).site;
    bool disputed = is_trained(scoring->view, scoring->view->learned->counts.site) &&
                    site.bayes + site.perceptron < 0;
    bool known = is_mature(scoring->view) && site.score > KNOWN_SCORE;
    return disputed || known || scoring->features->sender.key.list != 0 ||
                   sample_is_automatic(scoring->sample) || has_good_sender(scoring)
               ? LABEL_NONE
               : LABEL_SPAM;
}

static const char *flagged_recipient(const struct learned *learned, const struct scan_record *scan,
                                     int64_t now)
{
    (void)learned, (void)now;
    return scan->upstream && scan->flagged ? first_scored(scan) : NULL;
}

static enum label upstream_label(struct scoring *scoring, const struct scan_record *scan,
                                 const char *user)
{
    (void)scan;
    return scoring->sample->flags & SAMPLE_SURELY_FLAGGED ? spam_label(scoring, user) : LABEL_NONE;
}

const struct inference from_upstream = { SOURCE_UPSTREAM, flagged_recipient, upstream_label };

static const char *trap_teacher(const struct learned *learned, const struct scan_record *scan,
                                int64_t now)
{
    (void)learned, (void)now;
    return scan->trapped ? "" : NULL;
}

static enum label trap_label(struct scoring *scoring, const struct scan_record *scan,
                             const char *user)
{
    (void)scan;
    return spam_label(scoring, user);
}

const struct inference from_trap = { SOURCE_TRAP, trap_teacher, trap_label };
