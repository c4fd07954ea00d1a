#include "daemon/rspamd/reply.h"

static bool add_removal(json_t *removals, const struct buf *name)
{
    return json_object_setn_new(removals, name->data, name->len, json_integer(0)) == 0;
}

json_t *rspamd_removals(const struct header_edits *edits)
{
    json_t *removals = json_object();
    bool ok = !edits->too_many && !edits->forged.failed;
    for (size_t i = 0; ok && i < edits->forged.count; i++)
        ok = add_removal(removals, &edits->forged.items[i].name);
    if (!ok)
        json_decref(removals);
    return ok ? removals : NULL;
}

json_t *rspamd_reply_skipped(json_t *removals)
{
    return json_pack("{s:b, s:f, s:f, s:s, s:{}, s:{s:o*}}", "is_skipped", true, "score", 0.0,
                     "required_score", SPAM_POINTS, "action", "no action", "symbols", "milter",
                     "remove_headers", removals);
}

/* Without CRs, and with `unfold` on one line. NULL if there is none, or if it is not UTF-8: that
 * cannot travel in JSON, so the old Subject stays. */
static json_t *new_subject(const struct header_edits *edits, bool unfold)
{
    struct buf text = { 0 };
    for (size_t i = 0; i < edits->new_subject.len; i++) {
        char c = edits->new_subject.data[i];
        if (c != '\r' && (c != '\n' || !unfold))
            buf_add_char(&text, c);
    }
    json_t *string = text.len == 0 || text.failed ? NULL : json_stringn(text.data, text.len);
    buf_free(&text);
    return string;
}

static const char *choose_action(const struct scan_result *result, bool tagged)
{
    if (result->shadow || result->judgement.verdict != VERDICT_SPAM)
        return "no action";
    if (result->judgement.action == ACTION_REJECT)
        return "reject";
    /* The protocol cannot hold mail, so mail that would be held is delivered as spam. */
    return tagged ? "rewrite subject" : "add header";
}

json_t *rspamd_reply_verdict(json_t *removals, const struct header_edits *edits,
                             const struct scan_result *result, const char *message_id,
                             const char *reject_text)
{
    json_t *additions = json_object(), *subject = new_subject(edits, true);
    /* opensmtpd-filter-rspamd rewrites only the first line of a Subject, and adds none that is
     * missing, so the old one is removed and the new one added. */
    bool ok = subject == NULL ||
              (json_object_set_new(additions, "Subject", new_subject(edits, false)) == 0 &&
               (edits->subject_name.len == 0 || add_removal(removals, &edits->subject_name)));
    /* With "add header" it writes an X-Spam-Status of its own. */
    bool client_adds_status = result->judgement.verdict == VERDICT_SPAM && subject == NULL;
    for (size_t i = 0; ok && i < edits->added_count; i++) {
        const struct added_header *header = &edits->added[i];
        if (!client_adds_status || !span_is_fold(span_of(header->name), "X-Spam-Status"))
            ok = json_object_set_new(additions, header->name, json_string(header->value)) == 0;
    }

    char symbol[HEADER_NAME_SIZE];
    verdict_symbol(&result->judgement, symbol);
    double points = judgement_points(&result->judgement);
    json_t *answer = json_pack(
        "{s:b, s:f, s:f, s:s, s:o*, s:{s:{s:s, s:f, s:[s]}}, s:s, s:{s:s*},"
        " s:{s:O, s:o}}",
        "is_skipped", false, "score", points, "required_score", SPAM_POINTS, "action",
        choose_action(result, subject != NULL), "subject", subject, "symbols", symbol, "name",
        symbol, "score", points, "options", result->id, "message-id", message_id, "messages",
        "smtp_message", result->judgement.action == ACTION_REJECT ? reject_text : NULL, "milter",
        "add_headers", ok ? additions : NULL, "remove_headers", removals);
    json_decref(additions);
    return answer;
}
