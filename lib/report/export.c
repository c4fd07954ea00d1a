/* Everything that is kept about one user. */
#include <inttypes.h>

#include "base/text.h"
#include "base/when.h"
#include "report/parts.h"

#define PART_BYTES (256 << 10) /* after which a part ends with its present item */
#define READ_AT_ONCE 16        /* records */

struct export
{
    struct filter *filter;
    char user[USER_SIZE];
    size_t section;              /* that is being written */
    int64_t entry, time, serial; /* of its last item */
    const char *separator;       /* before its next one */

    /* Of the present part. */
    struct buf *out;
    size_t items;
};

static int add_json_text(const char *bytes, size_t len, void *out)
{
    buf_add(out, bytes, len);
    return 0;
}

static void write_value(struct export *job, const char *before, json_t *value)
{
    buf_add_text(job->out, before);
    if (value == NULL || json_dump_callback(value, add_json_text, job->out, JSON_ENCODE_ANY) != 0)
        job->out->failed = true;
    json_decref(value);
}

static bool has_room(const struct export *job)
{
    return job->out->len < PART_BYTES && !job->out->failed;
}

static bool write_item(struct export *job, json_t *item)
{
    write_value(job, job->separator, item);
    job->separator = ",\n";
    job->items++;
    return has_room(job);
}

static void write_list_entry(void *context, const struct list_entry *entry)
{
    write_item(context, report_list_entry(entry));
}

static void write_token(void *context, const struct token *token)
{
    struct export *job = context;

    if (strcmp(token->caller.user, job->user) == 0)
        write_item(job, report_token(token));
}

static void write_contact(void *context, const struct contact *contact)
{
    write_item(context, json_pack("{ss so so}", "kind",
                                  contact_kind_names[contact->hash % CONTACT_KIND_COUNT], "hash",
                                  json_sprintf("%016" PRIx64, contact->hash), "expires",
                                  report_time((contact->expires + 1) * WHEN_DAY)));
}

static json_t *with_sample(const struct export *job, json_t *item, const struct sample *sample)
{
    json_t *text = sample != NULL ? text_json(sample->field[SAMPLE_TEXT]) : json_null();

    return report_merge(item, json_pack("{so so}", "text", text, "message",
                                        sample != NULL ? sample_json(job->filter, job->user, sample)
                                                       : json_null()));
}

static bool write_change(void *context, const struct entry *entry)
{
    struct export *job = context;
    json_t *data = entry_data(entry, &(struct error){ 0 });

    job->entry = entry->seq;
    return write_item(job, json_pack("{sI so ss so?}", "entry", (json_int_t)entry->seq, "time",
                                     report_time(entry->time), "kind",
                                     entry_kind_names[entry->kind], "data", data));
}

static bool write_feedback(void *context, const struct entry *entry)
{
    struct export *job = context;
    struct sample *sample = filter_unpack(job->filter, entry->data);
    json_t *item = with_sample(job, feedback_json(job->filter, entry, sample), sample);

    sample_free(sample);
    job->entry = entry->seq;
    return write_item(job, item);
}

static bool write_scan(void *context, const struct scan_record *record)
{
    struct export *job = context;
    const struct report_scope scope = { .user = job->user };
    struct sample *sample = filter_unpack(job->filter, record->sample);
    json_t *item = with_sample(job, scan_json(job->filter, &scope, record), sample);

    sample_free(sample);
    job->time = record->time;
    job->serial = record->serial;
    return write_item(job, item);
}

/* Without the verdict, which would tell of the recipients' lists and reports. */
static bool write_sent(void *context, const struct scan_record *record)
{
    struct export *job = context;
    struct sample *sample = filter_unpack(job->filter, record->sample);
    json_t *item =
        json_pack("{so so so so so}", "time", report_time(record->time), "queue_id",
                  report_text(record->queue_id), "message_id", report_text(record->message_id),
                  "sender", report_text(record->sender), "subject", report_text(record->subject));

    item = with_sample(job, item, sample);
    sample_free(sample);
    job->time = record->time;
    job->serial = record->serial;
    return write_item(job, item);
}

static bool export_lists(struct export *job, struct error *err)
{
    return filter_lists(job->filter, job->user, write_list_entry, job, err);
}

static bool export_tokens(struct export *job, struct error *err)
{
    return filter_tokens(job->filter, write_token, job, err);
}

static bool export_contacts(struct export *job, struct error *err)
{
    return filter_contacts(job->filter, job->user, write_contact, job, err);
}

static struct ledger_query next_entries(const struct export *job, unsigned kinds)
{
    return (struct ledger_query){
        .after = job->entry, .kinds = kinds, .user = job->user, .limit = READ_AT_ONCE
    };
}

static bool export_changes(struct export *job, struct error *err)
{
    const struct ledger_query query =
        next_entries(job, 1U << ENTRY_SETTINGS | 1U << ENTRY_LIST | 1U << ENTRY_UNDO |
                              1U << ENTRY_ALARM | 1U << ENTRY_SWEEP);

    return filter_read_ledger(job->filter, &query, write_change, job, err);
}

static bool export_feedback(struct export *job, struct error *err)
{
    const struct ledger_query query = next_entries(job, 1U << ENTRY_FEEDBACK);

    return filter_read_ledger(job->filter, &query, write_feedback, job, err);
}

static struct history_query next_scans(const struct export *job, bool sent)
{
    return (struct history_query){ .user = job->user,
                                   .past_time = job->time,
                                   .past_serial = job->serial,
                                   .limit = READ_AT_ONCE,
                                   .sent = sent,
                                   .oldest_first = true };
}

static bool export_history(struct export *job, struct error *err)
{
    const struct history_query query = next_scans(job, false);

    return filter_read_history(job->filter, &query, write_scan, job, err);
}

static bool export_sent(struct export *job, struct error *err)
{
    const struct history_query query = next_scans(job, true);

    return filter_read_history(job->filter, &query, write_sent, job, err);
}

static const struct section {
    const char *name;
    bool (*write)(struct export *job, struct error *err);
    bool stored; /* it has no bound, so each call writes only the next few items */
} sections[] = {
    { "lists", export_lists, false },       { "tokens", export_tokens, false },
    { "contacts", export_contacts, false }, { "changes", export_changes, true },
    { "feedback", export_feedback, true },  { "history", export_history, true },
    { "sent", export_sent, true },
};

static void write_account(struct export *job)
{
    struct user_info account;

    filter_user(job->filter, job->user, &account);
    write_value(job, "{\"user\": ", report_text(job->user));
    write_value(job, ",\n\"exported\": ", report_time(filter_now(job->filter)));
    write_value(job, ",\n\"account\": ", report_user(&account));
}

static bool write_more(struct export *job, struct error *err)
{
    const struct section *section = &sections[job->section];

    if (job->separator == NULL) {
        if (job->section == 0)
            write_account(job);
        buf_printf(job->out, ",\n\"%s\": [", section->name);
        job->separator = "\n";
        job->entry = job->time = job->serial = 0;
    }
    job->items = 0;
    if (!section->write(job, err))
        return false;
    if (!section->stored || job->items == 0) {
        buf_add_text(job->out, ++job->section < COUNT_OF(sections) ? "]" : "]}\n");
        job->separator = NULL;
    }
    return true;
}

struct export *report_export_new(struct filter *filter, const char *user, struct error *err)
{
    if (user[0] == '\0') {
        error_format(err, ERROR_INVALID, "an export is of one user; name one");
        return NULL;
    }
    struct export *job = or_no_memory(calloc(1, sizeof *job), err);
    if (job != NULL) {
        job->filter = filter;
        snprintf(job->user, sizeof job->user, "%s", user);
    }
    return job;
}

bool report_export_next(struct export *job, struct buf *out, struct error *err)
{
    buf_clear(out);
    job->out = out;
    while (job->section < COUNT_OF(sections) && has_room(job))
        if (!write_more(job, err))
            return false;
    return !out->failed || error_no_memory(err);
}

void report_export_free(struct export *job)
{
    free(job);
}
