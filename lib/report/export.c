/* Everything that is kept about one user. */
#include <errno.h>
#include <inttypes.h>

#include "base/text.h"
#include "base/when.h"
#include "report/parts.h"

struct exporting {
    struct filter *filter;
    struct report_scope scope;
    FILE *out;
    const char *separator; /* before the next item of the open list */
    bool failed;
};

static void write_value(struct exporting *job, const char *before, json_t *value)
{
    fputs(before, job->out);
    if (value == NULL || json_dumpf(value, job->out, JSON_ENCODE_ANY) != 0)
        job->failed = true;
    json_decref(value);
}

static void open_list(struct exporting *job, const char *before, const char *name)
{
    fprintf(job->out, "%s,\n\"%s\": [", before, name);
    job->separator = "\n";
}

static bool write_item(struct exporting *job, json_t *item)
{
    write_value(job, job->separator, item);
    job->separator = ",\n";
    return !job->failed;
}

static void write_list_entry(void *context, const struct list_entry *entry)
{
    write_item(context, report_list_entry(entry));
}

static void write_token(void *context, const struct token *token)
{
    struct exporting *job = context;

    if (strcmp(token->caller.user, job->scope.user) == 0)
        write_item(job, report_token(token));
}

static void write_contact(void *context, const struct contact *contact)
{
    write_item(context, json_pack("{ss so so}", "kind",
                                  contact_kind_names[contact->hash % CONTACT_KIND_COUNT], "hash",
                                  json_sprintf("%016" PRIx64, contact->hash), "expires",
                                  report_time((contact->expires + 1) * WHEN_DAY)));
}

static json_t *with_text(json_t *item, const struct sample *sample)
{
    json_t *text = sample != NULL ? text_json(sample->field[SAMPLE_TEXT]) : json_null();

    return report_merge(item, json_pack("{so}", "text", text));
}

static bool write_feedback(void *context, const struct entry *entry)
{
    struct exporting *job = context;
    struct sample *sample = filter_unpack(job->filter, entry->data);
    json_t *item = with_text(feedback_json(job->filter, entry, sample), sample);

    sample_free(sample);
    return write_item(job, item);
}

static bool write_scan(void *context, const struct scan_record *record)
{
    struct exporting *job = context;
    struct sample *sample = filter_unpack(job->filter, record->sample);
    json_t *item = with_text(scan_json(job->filter, &job->scope, record), sample);

    sample_free(sample);
    return write_item(job, item);
}

bool report_export(struct filter *filter, const char *user, FILE *out, struct error *err)
{
    struct exporting *job = &(struct exporting){ filter, { .user = user }, .out = out };
    if (scope_user(&job->scope) == NULL)
        return error_set(err, ERROR_INVALID, "an export is of one user; name one");
    struct ledger_query feedback = { .user = user, .kinds = 1U << ENTRY_FEEDBACK };
    struct history_query scans = { .user = user, .oldest_first = true };
    struct user_info account;

    filter_user(filter, user, &account);
    write_value(job, "{\"user\": ", report_text(user));
    write_value(job, ",\n\"exported\": ", report_time(filter_now(filter)));
    write_value(job, ",\n\"account\": ", report_user(&account));

    open_list(job, "", "lists");
    if (!filter_lists(filter, user, write_list_entry, job, err))
        return false;
    open_list(job, "]", "tokens");
    if (!filter_tokens(filter, write_token, job, err))
        return false;
    open_list(job, "]", "contacts");
    if (!filter_contacts(filter, user, write_contact, job, err))
        return false;
    open_list(job, "]", "feedback");
    if (!filter_read_ledger(filter, &feedback, write_feedback, job, err))
        return false;
    open_list(job, "]", "history");
    if (!filter_read_history(filter, &scans, write_scan, job, err))
        return false;
    fputs("]}\n", out);

    if (fflush(out) != 0 || ferror(out))
        return error_set(err, ERROR_UNAVAILABLE, "cannot write the export: %s", strerror(errno));
    return !job->failed || error_no_memory(err);
}
