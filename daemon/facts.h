/* What a client says about a message, kept within bounds. Start from { 0 }. */
#ifndef DAEMON_FACTS_H
#define DAEMON_FACTS_H
#include "filter/filter.h"

#define FACT_MAX_LENGTH 400 /* longer values are cut; RFC 5321 allows 320 */

enum fact {
    FACT_CLIENT_ADDRESS,
    FACT_CLIENT_NAME,
    FACT_HELO,
    FACT_MAIL_FROM,
    FACT_QUEUE_ID,
    FACT_LOGIN, /* the name that SMTP AUTH proved */
    FACT_COUNT
};

struct facts {
    struct buf values[FACT_COUNT];
    struct buf recipients; /* each with a NUL after it */
    size_t recipient_count;
};

/* Values end at a NUL. An empty one unsets the fact. */
void facts_set(struct facts *facts, enum fact fact, struct span value);

/* NULL if it is unset. */
const char *facts_get(const struct facts *facts, enum fact fact);

/* Keeps one more than FILTER_MAX_RECIPIENTS, so that the filter sees the limit passed. */
void facts_add_recipient(struct facts *facts, struct span address);
void facts_clear_recipients(struct facts *facts);

/* Whether memory ran out, so that something is missing. */
bool facts_failed(const struct facts *facts);

void facts_copy(struct facts *to, const struct facts *from);
void facts_free(struct facts *facts);
#endif
