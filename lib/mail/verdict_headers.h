/* The headers in which spam filters state their verdicts. Letter case does not matter. */
#ifndef MAIL_VERDICT_HEADERS_H
#define MAIL_VERDICT_HEADERS_H
#include "base/span.h"

/* PREFIX-Flag, PREFIX-Status or X-Chaffd-*. The prefix is such as "X-Spam", which NULL means. */
bool header_is_own_verdict(struct span name, const char *prefix);

/* Those of other filters, with the results of sender checks that anyone could have written. */
bool header_is_foreign_verdict(struct span name);

enum stated_verdict {
    STATED_NOTHING, /* or ham */
    STATED_SPAM,    /* in a header of the filter's own */
    /* In X-Spam-Flag or X-Spam-Status, which several filters write. */
    STATED_FLAG, /* spam, with no score */
    STATED_BARELY_SPAM,
    STATED_CLEARLY_SPAM,
    STATED_BY_CHAFFD, /* a verdict that chaffd reached by itself */
};

/* Reads the headers of SpamAssassin, Rspamd, Amavis, bogofilter and DSPAM. */
enum stated_verdict header_stated_verdict(struct span name, struct span value);
#endif
