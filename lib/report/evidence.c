/* Ties the parts of a score to the words and names that a person can read. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/array.h"
#include "base/text.h"
#include "report/parts.h"

#define EXPLAIN_FEATURES 15 /* on each side */

struct occurrence {
    size_t index; /* of the feature */
    size_t name;  /* an offset into the names */
    enum sample_field field;
    size_t offset, len;
};

/* One message's features, and where each occurred. */
struct evidence {
    const struct sample *sample;
    struct features features;
    double *shares; /* by feature */
    ARRAY_OF(struct occurrence) occurrences;
    struct buf names; /* each ends in a NUL */
};

/* Header features that speak of the sender or the form alone. Any other field might hold a
 * recipient: To and Cc, but also Received and whatever an MTA invents. */
static const char *const harmless_families[] = {
    "from",         "sender",
    "reply-to",     "subject",
    "list-id",      "precedence",
    "organization", "x-mailer",
    "user-agent",   "x-priority",
    "importance",   "mime-version",
    "content-type", "content-transfer-encoding",
    "auth",         "client",
    "helo",         "header",
    "sender-name",  "mismatch",
};

static void note_occurrence(void *context, const struct feature_origin *origin)
{
    struct evidence *evidence = context;
    struct occurrence occurrence = { origin->index, evidence->names.len, origin->field,
                                     origin->offset, origin->len };

    buf_add(&evidence->names, origin->name, strlen(origin->name) + 1);
    array_add(&evidence->occurrences, occurrence);
}

struct named_weight {
    const char *name; /* NULL if it may not be shown */
    double weight;
};

static bool is_harmless(const struct feature *feature, const char *name)
{
    struct span rest = span_of(name);

    return feature->view != VIEW_HEADER ||
           text_choice(span_cut(&rest, ':'), harmless_families, COUNT_OF(harmless_families)) >= 0;
}

static int strongest_first(const void *left, const void *right)
{
    const struct named_weight *a = left;
    const struct named_weight *b = right;

    if (fabs(a->weight) != fabs(b->weight))
        return fabs(a->weight) > fabs(b->weight) ? -1 : 1;
    return (a->name > b->name) - (a->name < b->name);
}

/* `side` is 1 for spam and -1 for ham. */
static json_t *side_json(const struct named_weight *sorted, size_t count, double side)
{
    json_t *list = json_array();

    for (size_t i = 0; i < count && json_array_size(list) < EXPLAIN_FEATURES; i++)
        if (sorted[i].name != NULL && sorted[i].weight * side > 0)
            report_append(&list, json_pack("{so sf}", "name", report_text(sorted[i].name), "weight",
                                           sorted[i].weight));
    return list;
}

static json_t *features_json(const struct evidence *evidence, bool discreet)
{
    size_t count = evidence->features.count;
    struct named_weight *named = calloc(count + 1, sizeof *named);

    if (named == NULL)
        return NULL;
    for (size_t i = 0; i < evidence->occurrences.count; i++) {
        const struct occurrence *at = &evidence->occurrences.items[i];
        const char *name = evidence->names.data + at->name;
        if (!discreet || is_harmless(&evidence->features.items[at->index], name))
            named[at->index] = (struct named_weight){ name, evidence->shares[at->index] };
    }
    qsort(named, count, sizeof *named, strongest_first);

    json_t *json = json_pack("{sI so so}", "count", (json_int_t)count, "spam",
                             side_json(named, count, 1), "ham", side_json(named, count, -1));
    free(named);
    return json;
}

/* What starts and ends before one byte of a text. Each feature gives half of its weight to where
 * it starts and half to where it ends, so a word gets its own and half of each of its pairs'. */
struct boundary {
    double starting, ending;
    size_t word_len; /* of the word that starts here, or 0 */
};

static void mark_boundaries(const struct evidence *evidence, enum sample_field field,
                            struct boundary *boundaries)
{
    for (size_t i = 0; i < evidence->occurrences.count; i++) {
        const struct occurrence *at = &evidence->occurrences.items[i];
        if (at->len == 0 || at->field != field)
            continue;
        struct boundary *start = &boundaries[at->offset];
        start->starting += evidence->shares[at->index] / 2;
        start[at->len].ending += evidence->shares[at->index] / 2;
        if (start->word_len == 0 || at->len < start->word_len)
            start->word_len = at->len;
    }
}

static void add_segment(json_t **list, const char *text, size_t len, double weight)
{
    if (len > 0)
        report_append(list, json_pack("{so sf}", "text", text_json((struct span){ text, len }),
                                      "weight", weight));
}

static json_t *segments_json(const struct evidence *evidence, enum sample_field field)
{
    struct span text = evidence->sample->field[field];
    struct boundary *boundaries = calloc(text.len + 1, sizeof *boundaries);
    size_t written = 0;

    if (boundaries == NULL)
        return NULL;
    mark_boundaries(evidence, field, boundaries);

    json_t *list = json_array();
    for (size_t at = 0; at < text.len; at++) {
        size_t len = boundaries[at].word_len;
        double weight = boundaries[at].starting + boundaries[at + len].ending;
        if (len == 0 || weight == 0 || at < written)
            continue;
        add_segment(&list, text.data + written, at - written, 0);
        add_segment(&list, text.data + at, len, weight);
        written = at + len;
    }
    add_segment(&list, text.data + written, text.len - written, 0);
    free(boundaries);
    return list;
}

static json_t *passage_json(const struct sample *sample, const struct run *passage)
{
    const char *text = sample->field[passage->field].data;
    if (passage->text_end == 0)
        return json_null();
    return json_pack("{so sb}", "text",
                     text_json((struct span){ text + passage->text_start,
                                              passage->text_end - passage->text_start }),
                     "attached", passage->field == SAMPLE_ATTACHED_TEXT);
}

json_t *evidence_json(struct filter *filter, const char *user, const struct sample *sample,
                      bool discreet, struct explanation *explanation)
{
    struct evidence evidence = { .sample = sample };
    json_t *json = NULL;
    if (filter_tokenize(filter, sample, &evidence.features, note_occurrence, &evidence) &&
        !evidence.occurrences.failed && !evidence.names.failed &&
        (evidence.shares = calloc(evidence.features.count + 1, sizeof(double))) != NULL) {
        filter_explain(filter, user, sample, &evidence.features, explanation, evidence.shares);
        json = json_pack(
            "{so so s{so so so so}}", "passage", passage_json(sample, &explanation->passage),
            "features", features_json(&evidence, discreet), "text", "subject",
            segments_json(&evidence, SAMPLE_SUBJECT), "body", segments_json(&evidence, SAMPLE_TEXT),
            "hidden", text_json(sample->field[SAMPLE_HIDDEN]), "attached",
            text_json(sample->field[SAMPLE_ATTACHED_TEXT]));
    }
    free(evidence.shares);
    features_free(&evidence.features);
    array_free(&evidence.occurrences);
    buf_free(&evidence.names);
    return json;
}
