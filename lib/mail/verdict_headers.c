#include "mail/verdict_headers.h"

#include "base/text.h"

#define CLEAR_POINTS 2 /* above a filter's threshold */

enum {
    NAME_SIZE = 128
};

/* What follows "X-". */
static const char *const filter_prefixes[] = {
    "amavis",
    "assp",
    "av-",
    "barracuda",
    "bayes",
    "bogosity",
    "brightmail",
    "canit",
    "clamav",
    "classification",
    "cmae",
    "crm114",
    "ctch",
    "dcc",
    "eset",
    "feas-",
    "forefront",
    "getmail-filter",
    "gmx-anti",
    "greylist",
    "ironport",
    "junk",
    "klms-",
    "kse-",
    "me-vs",
    "mimecast",
    "ms-exchange-organization-",
    "osbf",
    "perlmx",
    "pmx",
    "policyd",
    "proofpoint",
    "pstn-",
    "purgate",
    "pyzor",
    "razor",
    "rbl",
    "sa-exim",
    "scanned-by",
    "sophos",
    "text-classification",
    "tm-as",
    "ui-filter",
    "ui-junk",
    "vade",
    "vr-s",
    "yahoofilteredbulk",
};

/* Anywhere in the name. */
static const char *const filter_words[] = { "spam", "virus", "mailscanner",
                                            "authentication-results" };

bool header_is_own_verdict(struct span name, const char *prefix)
{
    if (span_starts_fold(name, "X-Chaffd-"))
        return true;
    if (prefix == NULL)
        prefix = "X-Spam";
    if (!span_starts_fold(name, prefix))
        return false;
    span_take(&name, strlen(prefix));
    return span_is_fold(name, "-Flag") || span_is_fold(name, "-Status");
}

bool header_is_foreign_verdict(struct span name)
{
    char lower[NAME_SIZE];
    size_t len = name.len < sizeof lower ? name.len : sizeof lower - 1;
    for (size_t i = 0; i < len; i++)
        lower[i] = ascii_lower(name.data[i]);
    lower[len] = '\0';

    for (size_t i = 0; i < COUNT_OF(filter_words); i++)
        if (strstr(lower, filter_words[i]) != NULL)
            return true;
    if (len < 3 || lower[0] != 'x' || lower[1] != '-')
        return strcmp(lower, "received-spf") == 0;
    for (size_t i = 0; i < COUNT_OF(filter_prefixes); i++)
        if (filter_prefixes[i][0] == lower[2] &&
            strncmp(lower + 2, filter_prefixes[i], strlen(filter_prefixes[i])) == 0)
            return true;
    return false;
}

/* A header, and how its value begins for spam. */
static const char *const spam_headers[][2] = {
    { "x-spam", "yes" },
    { "x-spam", "true" },
    { "x-spamd-result", "default: true" },
    { "x-rspamd-action", "add header" },
    { "x-rspamd-action", "rewrite subject" },
    { "x-rspamd-action", "reject" },
    { "x-bogosity", "spam" },
    { "x-bogosity", "yes" },
    { "x-dspam-result", "spam" },
};

static bool number_after(struct span value, const char *key, double *number)
{
    size_t len = 0;
    span_take(&value, span_search(value, span_of(key)) + strlen(key));
    while (len < value.len && (ascii_is_digit(value.data[len]) || value.data[len] == '.'))
        len++;
    return text_to_double(span_take(&value, len), 0, 1e6, number);
}

static enum stated_verdict stated_status(struct span value)
{
    double score, required;
    if (!span_starts_fold(value, "yes"))
        return STATED_NOTHING;
    if (span_has(value, " probability=") && !span_has(value, " rule=upstream"))
        return STATED_BY_CHAFFD;
    if (!number_after(value, "score=", &score) || !number_after(value, "required=", &required))
        return STATED_FLAG;
    return score >= required + CLEAR_POINTS ? STATED_CLEARLY_SPAM : STATED_BARELY_SPAM;
}

enum stated_verdict header_stated_verdict(struct span name, struct span value)
{
    if (!span_starts_fold(name, "x-"))
        return STATED_NOTHING;
    value = span_trim(value);
    if (span_is_fold(name, "x-spam-status"))
        return stated_status(value);
    if (span_is_fold(name, "x-spam-flag"))
        return span_starts_fold(value, "yes") ? STATED_FLAG : STATED_NOTHING;
    for (size_t i = 0; i < COUNT_OF(spam_headers); i++)
        if (span_is_fold(name, spam_headers[i][0]) && span_starts_fold(value, spam_headers[i][1]))
            return STATED_SPAM;
    return STATED_NOTHING;
}
