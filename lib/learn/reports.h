/* Which other mail a report speaks for. Credit that was earned under one proof never goes to mail
 * with a weaker one, and blame never goes to mail with a stronger one. */
#ifndef LEARN_REPORTS_H
#define LEARN_REPORTS_H
#include "model/sketch.h"

/* Enough of a message to compare it with reported ones. Plain bytes without padding. */
struct outline {
    struct sketch sketch;
    struct sender_key sender;
    struct digest message; /* its sample_key() */
};

void outline_make(struct outline *outline, const struct sample *sample,
                  const struct features *features);

struct report {
    struct outline outline;
    int64_t entry;
    /* Where this sender's earlier mail had come from, if not from where the reported message did.
     * That message may have been a forgery, so mail from there is not blamed. */
    uint32_t usual_origin;
    uint32_t spam;
};

/* Whether the two name one sender, with whatever proof. */
bool report_has_sender(const struct report *report, const struct outline *message);

/* Whether the report may count for or against this message at all. `known` says that the message's
 * sender, with its proof, is one whom this user or several others want. */
bool report_applies(const struct report *report, const struct outline *message, bool known);

/* Whether the message names the sender of this ham report, but shows signs of not being theirs. */
bool report_doubts_sender(const struct report *report, const struct outline *message);

/* The share of text that they have in common, and something more for the same sender. 0 where the
 * report does not apply. */
double report_similarity(const struct report *report, const struct outline *message, bool known);
#endif
