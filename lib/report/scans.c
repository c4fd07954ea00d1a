/* Searches recent mail. */
#include <inttypes.h>

#include "report/pager.h"
#include "report/parts.h"

static json_t *user_verdict_json(struct filter *filter, const struct scan_record *record,
                                 const char *user, const struct judgement *judgement)
{
    const struct digest message = scan_message_key(record);
    struct current_label current = filter_current_label(filter, user, &message);
    enum label label = source_is_weak(current.source) ? LABEL_NONE : current.label;

    return report_merge(
        json_pack("{so so}", "user", report_text(user), "label", report_label(label)),
        report_judgement(judgement));
}

static json_t *recipients_json(struct filter *filter, const struct scan_record *record)
{
    json_t *list = json_array();

    for (size_t i = 0; i < record->recipient_count; i++) {
        const struct scan_recipient *recipient = &record->recipients[i];
        report_append(&list,
                      user_verdict_json(filter, record, recipient->user, &recipient->judgement));
    }
    return json_pack("{so}", "recipients", list);
}

json_t *scan_json(struct filter *filter, const struct report_scope *scope,
                  const struct scan_record *record)
{
    const struct scan_recipient *recipient = scan_recipient(record, scope_user(scope));
    bool personal = recipient != NULL && scope_user(scope) != NULL;
    struct judgement judgement = personal ? recipient->judgement : record->judgement;
    char id[DIGEST_TEXT_SIZE];
    json_t *scan = json_pack(
        "{ss so ss so so so so so so sb sb}", "id", digest_format(&record->id, id), "time",
        report_time(record->time), "channel", channel_names[record->channel], "queue_id",
        report_text(record->queue_id), "message_id", report_text(record->message_id), "sender",
        report_text(record->sender), "sender_name", report_text(record->sender_name),
        "envelope_sender", report_text(record->mail_from), "subject", report_text(record->subject),
        "truncated", record->truncated, "has_text", record->sample.len > 0);

    judgement.action = record->judgement.action;
    scan =
        report_merge(scan, user_verdict_json(filter, record,
                                             recipient != NULL ? recipient->user : "", &judgement));
    if (!scope->admin)
        return scan;
    scan = report_merge(scan, json_pack("{so}", "login", report_text(record->login)));
    return report_merge(scan, recipients_json(filter, record));
}

struct scan_listing {
    struct filter *filter;
    const struct report_scope *scope;
    struct pager pager;
};

static bool list_scan(void *context, const struct scan_record *record)
{
    struct scan_listing *listing = context;
    struct pager *pager = &listing->pager;

    if (!pager_has_room(pager))
        return false;
    snprintf(pager->cursor, sizeof pager->cursor, "%" PRId64 ".%" PRId64, record->time,
             record->serial);
    return pager_add(pager, scan_json(listing->filter, listing->scope, record));
}

static const char *unless_empty(const char *text)
{
    return text != NULL && text[0] != '\0' ? text : NULL;
}

json_t *report_scans(struct filter *filter, const struct report_scope *scope,
                     const struct scan_search *search, struct report_page page, struct error *err)
{
    struct scan_listing listing = { .filter = filter, .scope = scope };
    struct buf message_id = { 0 };
    struct span bare_id = span_unbracket(span_of(search->message_id));
    int64_t past[2];

    if (!scope_check(scope, err) || !pager_open(&listing.pager, page, past, COUNT_OF(past), err))
        return NULL;
    buf_add(&message_id, bare_id.data, bare_id.len);
    struct history_query query = {
        .user = scope_user(scope),
        .queue_id = unless_empty(search->queue_id),
        .message_id = unless_empty(buf_text(&message_id)),
        .sender = unless_empty(search->sender),
        .text = unless_empty(search->text),
        .verdicts = search->verdicts,
        .since = search->since,
        .until = search->until,
        .past_time = past[0],
        .past_serial = past[1],
        .without_follow_ups = scope_user(scope) == NULL,
        .limit = listing.pager.limit + 1,
    };
    bool ok = message_id.failed ? error_no_memory(err)
                                : filter_read_history(filter, &query, list_scan, &listing, err);
    buf_free(&message_id);
    return pager_close(&listing.pager, ok, err);
}
