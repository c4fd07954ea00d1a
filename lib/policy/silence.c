#include "policy/silence.h"

#include <math.h>

#include "base/when.h"

/* A user counts as one who reports for this long after their last feedback. */
#define REPORTER_DAYS 90

/* Until the site has this much ham, whatever such a user left in their inbox is ham. */
#define COLD_START_HAM 100

/* A verdict is confident beyond the first score. Beyond the second, it has nothing to teach. */
#define CONFIDENT_SCORE 0.4
#define KNOWN_SCORE 2.5

const struct scan_recipient *silence_recipient(const struct learned *learned,
                                               const struct scan_record *scan, int64_t now)
{
    const struct digest key = scan_message_key(scan);
    if (map_get(&learned->messages, &key) != NULL)
        return NULL;
    for (size_t i = 0; i < scan->recipient_count; i++) {
        const struct scan_recipient *recipient = &scan->recipients[i];
        const struct learned_user *user = learned_user(learned, recipient->user);
        enum rule rule = recipient->judgement.rule;
        if (user != NULL && user->trust.count > 0 &&
            user->last_feedback > now - REPORTER_DAYS * WHEN_DAY &&
            learned_trust(learned, user, now) > 0 &&
            (rule == RULE_THRESHOLD || rule == RULE_UNTRAINED))
            return recipient;
    }
    return NULL;
}

enum label silence_label(const struct learned *learned, const struct scan_recipient *recipient,
                         const struct features *features)
{
    const struct judgement *then = &recipient->judgement;
    if (then->verdict != VERDICT_SPAM && learned->counts.site[LABEL_HAM] < COLD_START_HAM)
        return LABEL_HAM;
    struct cached_score cached = { .features = features };
    double now = model_score_cached(learned->model, &cached,
                                    learned_viewer(learned, learned_user(learned, recipient->user)))
                     .score;
    if (fabs(now) > KNOWN_SCORE)
        return LABEL_NONE;
    if (then->verdict == VERDICT_SPAM && then->score > CONFIDENT_SCORE && now > 0)
        return LABEL_SPAM;
    if (then->verdict == VERDICT_HAM && then->score < -CONFIDENT_SCORE && now < 0 &&
        cached.worst_passage < -CONFIDENT_SCORE)
        return LABEL_HAM;
    return LABEL_NONE;
}
