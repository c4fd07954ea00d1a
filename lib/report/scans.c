#include "report/scans.h"

#include <inttypes.h>
#include <string.h>

#include "report/pager.h"
#include "report/parts.h"

const struct scan_recipient *scan_recipient(const struct scan_record *record, const char *user)
{
    if (user == NULL)
        return record->recipient_count == 1 ? &record->recipients[0] : NULL;
    for (size_t i = 0; i < record->recipient_count; i++)
        if (strcmp(record->recipients[i].user, user) == 0)
            return &record->recipients[i];
    return NULL;
}

static json_t *opinion_json(struct filter *filter, const struct scan_record *record,
                            const char *user, const struct judgement *judgement)
{
    struct current_label standing = filter_current_label(filter, user, &record->fingerprint);
    enum label label = standing.source == SOURCE_SILENCE ? LABEL_NONE : standing.label;

    return report_merge(
        json_pack("{so so}", "user", report_text(user), "label", report_label(label)),
        report_judgement(judgement));
}

static json_t *recipients_json(struct filter *filter, const struct scan_record *record)
{
    json_t *list = json_array();

    for (size_t i = 0; i < record->recipient_count; i++) {
        const struct scan_recipient *recipient = &record->recipients[i];
        report_append(&list, opinion_json(filter, record, recipient->user, &recipient->judgement));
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
    json_t *scan =
        json_pack("{ss so ss so so so so sb sb}", "id", digest_format(&record->id, id), "time",
                  report_time(record->time), "channel", channel_names[record->channel], "queue_id",
                  report_text(record->queue_id), "message_id", report_text(record->message_id),
                  "sender", report_text(record->sender), "subject", report_text(record->subject),
                  "truncated", record->truncated, "has_text", record->sample.len > 0);

    judgement.action = record->judgement.action;
    scan = report_merge(
        scan, opinion_json(filter, record, recipient != NULL ? recipient->user : "", &judgement));
    return scope->admin ? report_merge(scan, recipients_json(filter, record)) : scan;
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

/* As history keeps it: without angle brackets. */
static const char *bare_message_id(const char *given, struct buf *room)
{
    struct span id = span_trim(span_of(given));

    if (id.len >= 2 && id.data[0] == '<' && id.data[id.len - 1] == '>')
        id = (struct span){ id.data + 1, id.len - 2 };
    buf_add(room, id.data, id.len);
    return unless_empty(buf_text(room));
}

json_t *report_scans(struct filter *filter, const struct report_scope *scope,
                     const struct scan_search *search, const struct report_page *page,
                     struct error *err)
{
    struct scan_listing listing = { .filter = filter, .scope = scope };
    struct buf message_id = { 0 };
    int64_t past[2];

    if (!scope_check(scope, err) || !pager_open(&listing.pager, page, past, COUNT_OF(past), err))
        return NULL;
    struct history_query query = {
        .user = scope_user(scope),
        .queue_id = unless_empty(search->queue_id),
        .message_id = bare_message_id(search->message_id, &message_id),
        .sender = unless_empty(search->sender),
        .text = unless_empty(search->text),
        .verdicts = search->verdicts,
        .since = search->since,
        .until = search->until,
        .past_time = past[0],
        .past_serial = past[1],
        .limit = listing.pager.limit + 1,
    };
    filter_flush(filter);
    struct workspace *workspace = filter_borrow(filter, err);
    bool ok = workspace != NULL;

    if (ok) {
        ok = message_id.failed ? error_no_memory(err)
                               : history_read(workspace->store, &query, list_scan, &listing, err);
        filter_return(filter, workspace);
    }
    buf_free(&message_id);
    return pager_close(&listing.pager, ok, err);
}
