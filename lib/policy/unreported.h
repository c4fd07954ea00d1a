/* People report spam, and seldom ham. So a young site finds its first ham among the mail that
 * nobody reported: that which is least like the spam. */
#ifndef POLICY_UNREPORTED_H
#define POLICY_UNREPORTED_H
#include "tokenize/features.h"

/* It needs so many spams, and reads no more than the newest so many of each kind. */
#define UNREPORTED_MIN_SPAM 20
#define UNREPORTED_MAX_SPAM 300
#define UNREPORTED_MAX_OTHERS 600

struct mixed_message {
    struct features features;
    bool spam; /* otherwise it is unreported */
    /* Results. */
    bool ham;
    double score;
};

/* Sets `ham` for those unreported messages that are unlike the spam. False without memory. */
bool unreported_find_ham(struct mixed_message *messages, size_t count);
#endif
