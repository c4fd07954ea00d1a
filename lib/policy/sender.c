#include "policy/sender.h"

#include <math.h>

/* Enough for wanted mail that merely sounds commercial. Most spam scores higher still, so a
 * hijacked correspondent's is caught. */
#define OWN_CREDIT 1.5

/* The most that other users' labels add or take. Two users who agree give half of it. */
#define SITE_WEIGHT 1.0

static enum relation relation_of(const struct sender *sender,
                                 const struct sender_evidence *evidence, enum label own,
                                 struct contact_match match)
{
    bool proven = evidence->proof >= PROOF_FAMILIAR;
    if (own == LABEL_SPAM)
        return RELATION_JUNKED;
    /* Real bounces often fail DMARC, since they have no envelope sender for SPF to check. */
    if (match.answers && sender->key.bounce)
        return RELATION_BOUNCE;
    if (match.answers && (proven || (evidence->proof == PROOF_CLAIMED && !match.contradicted)))
        return RELATION_REPLY;
    if (match.written_to && proven)
        return RELATION_CORRESPONDENT;
    if (own == LABEL_HAM)
        return RELATION_WANTED;
    return evidence->wanted + evidence->junked > 0 ? RELATION_SITE : RELATION_NONE;
}

struct sender_evidence sender_evidence(const struct sender *sender, struct sender_record record,
                                       struct contact_match match)
{
    /* Whatever was earned at an origin that everyone has would go to a forger too. */
    if (record.shared_origin) {
        record.own = record.own == LABEL_HAM ? LABEL_NONE : record.own;
        record.wanted = 0;
    }
    struct sender_evidence evidence = {
        .wanted = record.wanted >= SEVERAL_USERS ? record.wanted : 0,
        .junked = record.junked >= SEVERAL_USERS ? record.junked : 0,
        .written_to = match.written_to,
        .shared_origin = record.shared_origin,
        .junked_at = record.own_spam,
    };
    bool familiar = record.own == LABEL_HAM || evidence.wanted > 0 || match.known_origin ||
                    (match.written_to && sender_is_at_own_domain(sender));
    evidence.proof = sender->key.auth == AUTH_FAILED     ? PROOF_FAILED
                     : sender->key.auth == AUTH_PASSED   ? PROOF_VERIFIED
                     : familiar && !record.shared_origin ? PROOF_FAMILIAR
                                                         : PROOF_CLAIMED;
    evidence.relation = relation_of(sender, &evidence, record.own, match);

    double site = SITE_WEIGHT * (evidence.junked - evidence.wanted) /
                  (evidence.junked + evidence.wanted + SEVERAL_USERS);
    if (evidence.relation == RELATION_JUNKED)
        evidence.score = fmax(site, 0);
    else
        evidence.score = evidence.relation < RELATION_SITE ? -OWN_CREDIT : site;
    evidence.known = evidence.score < 0;
    return evidence;
}
