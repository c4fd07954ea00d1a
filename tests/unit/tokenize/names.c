#include "tests/unit/tokenize/names.h"

#include <string.h>

#include "tests/unit/unit.h"

struct listing {
    struct buf *names;
    struct features features;
    size_t count;
};

static void add_name(void *context, const struct feature_origin *origin)
{
    struct listing *listing = context;
    if (origin->index < listing->count)
        return;
    listing->count++;
    bool unseen = listing->features.items[origin->index].flags & FEATURE_UNSEEN;
    buf_printf(listing->names, "%s%s|", unseen ? "~" : "", origin->name);
}

void name_features(struct buf *names, const char *message, const struct envelope *envelope)
{
    const struct mail_options options = { .authserv_id = TRUSTED_VERIFIER,
                                          .subject_tag = "[SPAM]" };
    struct sample *sample = mail_read(&options, span_of(message), envelope);
    struct tokenizer *tokenizer = tokenizer_new(1);
    struct listing listing = { .names = names };
    buf_add_char(names, '|');
    ck_assert(tokenize_named(tokenizer, sample, &listing.features, add_name, &listing));
    ck_assert_uint_eq(listing.count, listing.features.count);
    features_free(&listing.features);
    tokenizer_free(tokenizer);
    sample_free(sample);
}

static void expect_each(const char *label, const char *names, const char *list, bool wanted)
{
    struct buf needle = { 0 };
    for (struct span rest = span_of(list); rest.len > 0; buf_clear(&needle)) {
        struct span name = span_cut(&rest, '|');
        buf_printf(&needle, "|%.*s|", (int)name.len, name.data);
        ck_assert_msg((strstr(names, buf_text(&needle)) != NULL) == wanted, "%s: %s %s in %.1500s",
                      label, wanted ? "missing" : "unwanted", buf_text(&needle), names);
    }
    buf_free(&needle);
}

void expect_features(const char *label, const char *message, const struct envelope *envelope,
                     const char *present, const char *absent)
{
    struct buf names = { 0 };
    name_features(&names, message, envelope);
    expect_each(label, buf_text(&names), present, true);
    expect_each(label, buf_text(&names), absent, false);
    buf_free(&names);
}
