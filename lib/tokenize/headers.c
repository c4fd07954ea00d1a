#include <stdlib.h>
#include <string.h>

#include "tokenize/parts.h"

#define FIELD_WORDS 12
#define HEADER_FEATURES 800

/* Sorted. What delivery, mail stores and clients add, and what has features of another kind. */
static const char *const left_out[] = {
    "content-length",
    "delivered-to",
    "envelope-to",
    "lines",
    "original-recipient",
    "received",
    "return-path",
    "status",
    "subject",
    "x-account-key",
    "x-apparently-to",
    "x-delivered-to",
    "x-envelope-from",
    "x-envelope-to",
    "x-folder",
    "x-gmail-labels",
    "x-imap",
    "x-imapbase",
    "x-keywords",
    "x-label",
    "x-original-to",
    "x-originalarrivaltime",
    "x-resolved-to",
    "x-status",
    "x-tuid",
    "x-uid",
    "x-uidl",
};

static const char *const left_out_prefixes[] = { "x-evolution", "x-gm-", "x-kmail-", "x-mozilla-",
                                                 "x-sieve" };

/* Fields whose values are signatures, keys or times: only their presence counts. */
static const char *const opaque_endings[] = { "signature", "seal", "autocrypt", "face",
                                              "expires",   "time", "timestamp", "reply-by" };

static int compare_name(const void *key, const void *member)
{
    const struct span *name = key;
    const char *other = *(const char *const *)member;
    int order = strncmp(name->data, other, name->len);
    return order != 0 ? order : -(other[name->len] != '\0');
}

static bool is_left_out(struct span name)
{
    if (name.len == 0 || span_is(name, "date") || span_ends(name, "-date"))
        return true;
    for (size_t i = 0; name.data[0] == 'x' && i < COUNT_OF(left_out_prefixes); i++)
        if (span_starts_fold(name, left_out_prefixes[i]))
            return true;
    return bsearch(&name, left_out, COUNT_OF(left_out), sizeof *left_out, compare_name) != NULL;
}

static bool is_opaque(struct span name)
{
    for (size_t i = 0; i < COUNT_OF(opaque_endings); i++)
        if (span_ends(name, opaque_endings[i]))
            return true;
    return false;
}

void collect_headers(struct tokenizer *tokenizer)
{
    struct family names = tokenizer->families[FAMILY_HEADER];
    collect_allow(tokenizer, HEADER_FEATURES);
    for (struct span rest = tokenizer->sample->field[SAMPLE_HEADERS]; rest.len > 0;) {
        struct span value = span_cut(&rest, '\n'), name = span_cut(&value, '\t');
        if (is_left_out(name))
            continue;
        collect_value(tokenizer, &names, name);
        if (is_opaque(name))
            continue;
        char room[FIELD_FAMILY_SIZE];
        struct family family = family_of_field(tokenizer, name, room);
        collect_words(tokenizer, &family, value, FIELD_WORDS);
    }
}
