/* The headers that carry a verdict, the same on every protocol that edits mail. */
#ifndef DAEMON_CORE_HEADER_EDITS_H
#define DAEMON_CORE_HEADER_EDITS_H
#include "filter/filter.h"

enum verdict_header {
    HEADER_FLAG,   /* X-Spam-Flag */
    HEADER_STATUS, /* X-Spam-Status */
    HEADER_ID,     /* X-Chaffd-Id */
    HEADER_COUNT
};

#define HEADER_NAME_SIZE 80
#define HEADER_VALUE_SIZE 160

/* `prefix` is policy.header_prefix. All three return out. */
const char *verdict_header_name(enum verdict_header header, const char *prefix,
                                char out[HEADER_NAME_SIZE]);

/* One line of ASCII, without a leading space. */
const char *verdict_header_value(enum verdict_header header, const struct scan_result *result,
                                 char out[HEADER_VALUE_SIZE]);

/* The name of what decided, for protocols that list symbols: CHAFFD_SPAM, CHAFFD_ALLOW, ... */
const char *verdict_symbol(const struct judgement *judgement, char out[HEADER_NAME_SIZE]);

/* Whether the Subject gets the tag. Mail that is held, or refused in vain, may be read too. */
bool verdict_tags_subject(const struct judgement *judgement, const struct config_policy *policy);

/* Which of them a header of this name would forge, or HEADER_COUNT. */
enum verdict_header verdict_header_find(struct span name, const char *prefix);
#endif
