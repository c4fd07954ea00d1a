#include "learn/reports.h"

/* Enough for the next edition of a newsletter, but never enough alone: people send all sorts. */
#define SAME_SENDER 0.3

/* More than any other message can reach. */
#define SAME_MESSAGE 2

/* Short posts to a list are mostly its footer, so there only a real copy counts. */
#define COPY_ON_A_LIST 0.95

void outline_make(struct outline *outline, const struct sample *sample,
                  const struct features *features)
{
    sketch_make(&outline->sketch, features);
    outline->sender = features->sender.key;
    outline->message = sample_key(sample);
}

static bool same_sender(const struct sender_key *a, const struct sender_key *b)
{
    return a->who != 0 && a->who == b->who;
}

bool report_has_sender(const struct report *report, const struct outline *message)
{
    return same_sender(&report->outline.sender, &message->sender);
}

static bool credit_applies(const struct sender_key *earned, const struct sender_key *sender)
{
    return sender->who == earned->who &&
           (sender->auth == AUTH_PASSED ||
            (sender->auth >= earned->auth && sender->origin == earned->origin));
}

/* Whether the reported message surely came from whoever sent this one, or from the real sender. */
static bool shares_proof(const struct sender_key *reported, const struct sender_key *sender)
{
    return reported->auth == AUTH_PASSED || reported->origin == sender->origin;
}

static bool blame_applies(const struct report *report, const struct outline *message, bool known)
{
    const struct sender_key *reported = &report->outline.sender, *sender = &message->sender;
    /* Bounces differ in little but the message that they return. */
    if (sender->auth > reported->auth || (reported->bounce && sender->bounce))
        return false;
    if (same_sender(reported, sender))
        return shares_proof(reported, sender) ||
               !(known || (report->usual_origin != 0 && report->usual_origin == sender->origin));
    return !known &&
           (reported->list == 0 || sender->list == 0 ||
            sketch_similarity(&report->outline.sketch, &message->sketch) >= COPY_ON_A_LIST);
}

bool report_applies(const struct report *report, const struct outline *message, bool known)
{
    if (digest_equal(&report->outline.message, &message->message))
        return true;
    return report->spam ? blame_applies(report, message, known)
                        : credit_applies(&report->outline.sender, &message->sender);
}

bool report_doubts_sender(const struct report *report, const struct outline *message)
{
    const struct sender_key *reported = &report->outline.sender, *sender = &message->sender;
    /* A copy without an origin says nothing of where the sender's mail comes from. */
    return same_sender(reported, sender) && !report_applies(report, message, false) &&
           (sender->auth == AUTH_FAILED || (reported->origin != 0 && sender->origin != 0));
}

double report_similarity(const struct report *report, const struct outline *message, bool known)
{
    const struct sender_key *reported = &report->outline.sender, *sender = &message->sender;
    if (digest_equal(&report->outline.message, &message->message))
        return SAME_MESSAGE;
    if (!report_applies(report, message, known))
        return 0;
    /* Mail without an origin gives no reason to doubt its From address. */
    bool same = same_sender(reported, sender) && (!report->spam || shares_proof(reported, sender) ||
                                                  reported->origin == 0 || sender->origin == 0);
    return sketch_similarity(&report->outline.sketch, &message->sketch) + (same ? SAME_SENDER : 0);
}
