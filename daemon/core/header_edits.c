#include "daemon/core/header_edits.h"

#include <ctype.h>
#include <stdio.h>

#include "mail/subject.h"
#include "mail/verdict_headers.h"

void header_edits_begin(struct header_edits *edits, const struct config_policy *policy)
{
    snprintf(edits->prefix, sizeof edits->prefix, "%.*s", (int)sizeof edits->prefix - 1,
             policy->header_prefix);
}

bool header_edits_removes(const struct header_edits *edits, struct span name)
{
    return header_is_own_verdict(span_trim(name), edits->prefix);
}

static void note_forged(struct header_edits *edits, struct span name)
{
    edits->too_many |= ++edits->forged_count > EDITS_MAX_FORGED || name.len == EDITS_MAX_NAME;
    if (edits->too_many)
        return;
    for (size_t i = 0; i < edits->forged.count; i++)
        if (span_equal(buf_span(&edits->forged.items[i].name), name)) {
            edits->forged.items[i].count++;
            return;
        }
    edits->too_many = edits->forged.count == EDITS_MAX_SPELLINGS;
    if (!edits->too_many && array_add(&edits->forged, (struct forged_header){ .count = 1 })) {
        struct buf *copy = &edits->forged.items[edits->forged.count - 1].name;
        buf_add(copy, name.data, name.len);
        edits->forged.failed = copy->failed;
    }
}

void header_edits_keep_spam_verdict(struct header_edits *edits)
{
    for (size_t i = edits->forged.count; edits->flagged && i-- > 0;) {
        struct forged_header *header = &edits->forged.items[i];
        if (span_starts_fold(buf_span(&header->name), "X-Spam-")) {
            buf_free(&header->name);
            *header = edits->forged.items[--edits->forged.count];
        }
    }
}

void header_edits_feed_name(struct header_edits *edits, struct span bytes)
{
    bytes = span_take(&bytes, sizeof edits->name - edits->name_len);
    memcpy(edits->name + edits->name_len, bytes.data, bytes.len);
    edits->name_len += bytes.len;
}

void header_edits_end_name(struct header_edits *edits)
{
    struct span name = { edits->name, edits->name_len };
    edits->name_len = 0;
    edits->in_subject = edits->subject_name.len == 0 && span_is_fold(span_trim(name), "Subject");
    edits->in_flag = span_is_fold(span_trim(name), "X-Spam-Flag");
    if (edits->in_subject)
        buf_add(&edits->subject_name, name.data, name.len);
    else if (header_edits_removes(edits, name))
        note_forged(edits, name);
}

void header_edits_feed_value(struct header_edits *edits, struct span bytes)
{
    if (edits->in_flag && span_trim(bytes).len > 0) {
        edits->flagged |= span_starts_fold(span_trim(bytes), "y");
        edits->in_flag = false;
    }
    /* One byte past the limit is kept, to show that it was passed. */
    bytes = span_take(&bytes, edits->in_subject ? EDITS_MAX_SUBJECT + 1 - edits->subject.len : 0);
    if (bytes.len > 0)
        buf_add(&edits->subject, bytes.data, bytes.len);
}

/* Reads up to the colon, or to the end of a line that has none. */
static void read_name(struct header_edits *edits, struct span *bytes)
{
    struct span line = { bytes->data, span_find(*bytes, '\n') };
    header_edits_feed_name(edits, span_take(bytes, span_find(line, ':')));
    struct span end = span_take(bytes, 1);
    if (span_is(end, ":")) {
        header_edits_end_name(edits);
        edits->in_value = true;
    } else if (end.len > 0) {
        edits->in_body = edits->name_len == 0 || (edits->name_len == 1 && edits->name[0] == '\r');
        edits->in_subject = false;
        edits->name_len = 0;
    }
}

void header_edits_feed(struct header_edits *edits, struct span bytes)
{
    while (bytes.len > 0 && !edits->in_body) {
        bool folded = edits->name_len == 0 && (bytes.data[0] == ' ' || bytes.data[0] == '\t');
        if (edits->in_value || folded) {
            struct span line = span_take(&bytes, span_find(bytes, '\n') + 1);
            header_edits_feed_value(edits, line);
            edits->in_value = line.data[line.len - 1] != '\n';
        } else {
            read_name(edits, &bytes);
        }
    }
}

static void add_header(struct header_edits *edits, const char *prefix, const char *suffix,
                       const char *value)
{
    struct added_header *header = &edits->added[edits->added_count++];
    size_t len = strlen(prefix);
    memcpy(header->name, prefix, len);
    snprintf(header->name + len, sizeof header->name - len, "%s", suffix);
    snprintf(header->value, sizeof header->value, "%s", value);
}

/* Held mail may be released, and some clients ignore a rejection, so those get the tag too. */
static bool tags_subject(const struct judgement *judgement, const struct config_policy *policy)
{
    return judgement->action == ACTION_TAG || (judgement->action > ACTION_TAG && policy->tag > 0 &&
                                               judgement->probability >= policy->tag);
}

void header_edits_decide(struct header_edits *edits, const struct scan_result *result,
                         const struct config_policy *policy)
{
    char status[HEADER_VALUE_SIZE];
    add_header(edits, edits->prefix, "-Flag",
               result->judgement.verdict == VERDICT_SPAM ? "YES" : "NO");
    add_header(edits, edits->prefix, "-Status", verdict_status(result, status));
    add_header(edits, "X-Chaffd", "-Id", result->id);
    if (tags_subject(&result->judgement, policy) && edits->subject.len <= EDITS_MAX_SUBJECT &&
        !edits->subject.failed && !edits->subject_name.failed)
        subject_add_tag(&edits->new_subject, buf_span(&edits->subject), policy->subject_tag);
    if (edits->new_subject.failed)
        buf_free(&edits->new_subject);
}

void header_edits_free(struct header_edits *edits)
{
    for (size_t i = 0; i < edits->forged.count; i++)
        buf_free(&edits->forged.items[i].name);
    array_free(&edits->forged);
    buf_free(&edits->subject_name);
    buf_free(&edits->new_subject);
    buf_free(&edits->subject);
    *edits = (struct header_edits){ 0 };
}

const char *verdict_status(const struct scan_result *result, char out[HEADER_VALUE_SIZE])
{
    const struct judgement *judgement = &result->judgement;
    snprintf(out, HEADER_VALUE_SIZE,
             "%s, score=%.1f required=%.1f verdict=%s probability=%.4f rule=%s%s",
             judgement->verdict == VERDICT_SPAM ? "Yes" : "No", judgement_points(judgement),
             SPAM_POINTS, verdict_names[judgement->verdict], judgement->probability,
             rule_names[judgement->rule], result->truncated ? " truncated=yes" : "");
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
