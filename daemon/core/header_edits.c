#include "daemon/core/header_edits.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#define ID_HEADER "X-Chaffd-Id"

static const char *const suffixes[] = { [HEADER_FLAG] = "-Flag", [HEADER_STATUS] = "-Status" };

const char *verdict_header_name(enum verdict_header header, const char *prefix,
                                char out[HEADER_NAME_SIZE])
{
    if (header == HEADER_ID)
        snprintf(out, HEADER_NAME_SIZE, ID_HEADER);
    else
        snprintf(out, HEADER_NAME_SIZE, "%s%s", prefix, suffixes[header]);
    return out;
}

const char *verdict_header_value(enum verdict_header header, const struct scan_result *result,
                                 char out[HEADER_VALUE_SIZE])
{
    const struct judgement *judgement = &result->judgement;
    bool spam = judgement->verdict == VERDICT_SPAM;
    if (header == HEADER_STATUS)
        snprintf(out, HEADER_VALUE_SIZE,
                 "%s, score=%.1f required=%.1f verdict=%s probability=%.4f rule=%s%s",
                 spam ? "Yes" : "No", judgement_points(judgement), SPAM_POINTS,
                 verdict_names[judgement->verdict], judgement->probability,
                 rule_names[judgement->rule], result->truncated ? " truncated=yes" : "");
    else if (header == HEADER_FLAG)
        snprintf(out, HEADER_VALUE_SIZE, "%s", spam ? "YES" : "NO");
    else
        snprintf(out, HEADER_VALUE_SIZE, "%s", result->id);
    return out;
}

const char *verdict_symbol(const struct judgement *judgement, char out[HEADER_NAME_SIZE])
{
    snprintf(out, HEADER_NAME_SIZE, "chaffd_%s",
             judgement->rule == RULE_THRESHOLD ? verdict_names[judgement->verdict]
                                               : rule_names[judgement->rule]);
    for (char *c = out; *c != '\0'; c++)
        *c = (char)toupper((unsigned char)*c);
    return out;
}

bool verdict_tags_subject(const struct judgement *judgement, const struct config_policy *policy)
{
    return judgement->action == ACTION_TAG || (judgement->action > ACTION_TAG && policy->tag > 0 &&
                                               judgement->probability >= policy->tag);
}

enum verdict_header verdict_header_find(struct span name, const char *prefix)
{
    name = span_trim(name);
    if (span_is_fold(name, ID_HEADER))
        return HEADER_ID;
    if (!span_starts_fold(name, prefix))
        return HEADER_COUNT;
    struct span suffix = { name.data + strlen(prefix), name.len - strlen(prefix) };
    for (size_t i = 0; i < COUNT_OF(suffixes); i++)
        if (span_is_fold(suffix, suffixes[i]))
            return (enum verdict_header)i;
    return HEADER_COUNT;
}
