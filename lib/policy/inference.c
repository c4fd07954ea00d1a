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

size_t ham_lacking(const struct learned_counts *counts)
{
    int64_t spam = counts->site[LABEL_SPAM], labelled = counts->learned[LABEL_HAM];
    int64_t enough = HAM_FOR_EACH_SPAM * spam < AMPLE_HAM ? HAM_FOR_EACH_SPAM * spam : AMPLE_HAM;
    if (spam < UNREPORTED_MIN_SPAM || labelled >= LABELLED_HAM || 2 * labelled >= spam ||
        counts->site[LABEL_HAM] >= enough)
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

static bool may_be_ham(const struct scoring *scoring, const struct scan_record *scan,
                       const char *user)
{
    return !(scoring->sample->flags & SAMPLE_FLAGGED) && !scan->trapped &&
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
        bool vouched = then->verdict == VERDICT_SPAM
                           ? !scan->shadow && would_report(learned, recipient->user, now)
                           : has_credit || scan->upstream == LABEL_HAM ||
                                 would_report(learned, recipient->user, now);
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
    if (!may_be_ham(scoring, scan, user))
        return then->rule == RULE_THRESHOLD && then->verdict == VERDICT_SPAM &&
                       was > CONFIDENT_SCORE && now > 0
                   ? LABEL_SPAM
                   : LABEL_NONE;
    /* Nobody may have read a stranger's mail, so no passage of it may be in doubt. Where an
     * earlier filter has passed it too, it is enough that none is confidently spam. */
    double doubt = scan->upstream == LABEL_HAM ? CONFIDENT_SCORE : -CONFIDENT_SCORE;
    bool is_plain = is_trained(scoring->view, scoring->view->learned->counts.site) && was < doubt &&
                    now < fmax(doubt, 0) && scoring->cached->worst_passage < doubt;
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
    const char *user = scan->delivered && !scan->trapped && scan->upstream != LABEL_SPAM
                           ? first_scored(scan)
                           : NULL;
    return user != NULL && scan_recipient(scan, user)->judgement.verdict != VERDICT_SPAM ? user
                                                                                         : NULL;
}

static enum label unreported_label(struct scoring *scoring, const struct scan_record *scan,
                                   const char *user)
{
    const struct user_score score = score_for_user(scoring, user);
    return may_be_ham(scoring, scan, user) && is_correspondence(&score) ? LABEL_HAM : LABEL_NONE;
}

const struct inference from_unreported = { SOURCE_SILENCE, unreported_recipient, unreported_label };

/* Whether anyone at the site wants this sender's mail, or writes to them. */
static bool is_good_sender(const struct scoring *scoring, const struct scan_record *scan)
{
    const struct contacts *contacts = scoring->view->contacts;
    const struct sender *sender = &scoring->features->sender;
    struct contact_query query;
    if (scan->judgement.rule == RULE_ALLOW ||
        senders_find(&scoring->view->learned->senders, 0, &sender->key).wanted > 0)
        return true;
    contact_query_make(&query, contacts, scoring->sample, sender);
    for (size_t i = 0; i < contacts->users.count; i++) {
        const struct contact_match match =
            contacts_match(map_at(&contacts->users, i), &query, &scoring->view->learned->undone);
        if (match.written_to || match.answers)
            return true;
    }
    return false;
}

/* Bounces and automatic replies are left out: those to forged mail look just like wanted ones. */
static bool can_teach_spam(const struct scoring *scoring, const struct scan_record *scan,
                           double score)
{
    return !sample_is_automatic(scoring->sample) &&
           !(is_mature(scoring->view) && score > KNOWN_SCORE) && !is_good_sender(scoring, scan);
}

static const char *flagged_recipient(const struct learned *learned, const struct scan_record *scan,
                                     int64_t now)
{
    (void)learned, (void)now;
    return scan->upstream == LABEL_SPAM ? first_scored(scan) : NULL;
}

/* The other filter has false positives too, and a sender can forge its header. */
static enum label upstream_label(struct scoring *scoring, const struct scan_record *scan,
                                 const char *user)
{
    double score = score_for_user(scoring, user).site.score;
    bool disputed = is_mature(scoring->view) && score < -SUSPECT_SCORE;
    return (scoring->sample->flags & SAMPLE_SURELY_FLAGGED) && !disputed &&
                   can_teach_spam(scoring, scan, score)
               ? LABEL_SPAM
               : LABEL_NONE;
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
    return can_teach_spam(scoring, scan, score_for_user(scoring, user).site.score) ? LABEL_SPAM
                                                                                   : LABEL_NONE;
}

const struct inference from_trap = { SOURCE_TRAP, trap_teacher, trap_label };
