/* The headers in which spam filters state their verdicts. Letter case does not matter. */
#ifndef MAIL_VERDICT_HEADERS_H
#define MAIL_VERDICT_HEADERS_H
#include "base/span.h"

/* PREFIX-Flag, PREFIX-Status or X-Chaffd-*. The prefix is such as "X-Spam", which NULL means. */
bool header_is_own_verdict(struct span name, const char *prefix);

/* Those of other filters, with the results of sender checks that anyone could have written. */
bool header_is_foreign_verdict(struct span name);
#endif
