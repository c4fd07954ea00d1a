#include "mail/verdict_headers.h"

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
