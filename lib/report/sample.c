/* A stored sample, field by field. */
#include "base/text.h"
#include "filter/users.h"
#include "report/parts.h"

#define MAX_COLUMNS 4
#define ANOTHER_ADDRESS "[withheld]"

/* A list's records become objects with these members. */
static const struct field {
    const char *name, *columns[MAX_COLUMNS];
} fields[] = {
    [SAMPLE_HEADERS] = { "headers", { "name", "value" } },
    [SAMPLE_SUBJECT] = { .name = "subject" },
    [SAMPLE_FROM] = { .name = "sender" },
    [SAMPLE_FROM_NAME] = { .name = "sender_name" },
    [SAMPLE_REPLY_TO] = { .name = "reply_to" },
    [SAMPLE_MESSAGE_ID] = { .name = "message_id" },
    [SAMPLE_TEXT] = { .name = NULL },
    [SAMPLE_HIDDEN] = { .name = "hidden" },
    [SAMPLE_ALTERNATIVE] = { .name = "alternative" },
    [SAMPLE_MARKUP] = { .name = "markup" },
    [SAMPLE_LINKS] = { "links", { "kind", "url", "text" } },
    [SAMPLE_PARTS] = { "parts", { "type", "charset", "encoding", "name" } },
    [SAMPLE_AUTH] = { "authentication", { "method", "result", "domain" } },
    [SAMPLE_CLIENT_ADDRESS] = { .name = "client" },
    [SAMPLE_CLIENT_NAME] = { .name = "client_name" },
    [SAMPLE_HELO] = { .name = "helo" },
    [SAMPLE_MAIL_FROM] = { .name = "envelope_sender" },
    [SAMPLE_OTHER_FROM] = { "other_senders", { "address" } },
    [SAMPLE_ENCLOSED_ID] = { .name = "enclosed_id" },
    [SAMPLE_USUAL_ORIGIN] = { .name = "usual_origin" },
    [SAMPLE_ATTACHED_TEXT] = { .name = "attached" },
    [SAMPLE_ATTACHED_LINKS] = { "attached_links", { "kind", "url", "text" } },
};

_Static_assert(COUNT_OF(fields) == SAMPLE_FIELD_COUNT, "an export must hold every field");

static json_t *record_members(struct span record, const char *const columns[MAX_COLUMNS])
{
    json_t *object = json_object();

    for (size_t i = 0; i < MAX_COLUMNS && columns[i] != NULL; i++) {
        bool last = i + 1 == MAX_COLUMNS || columns[i + 1] == NULL;
        object =
            report_merge(object, json_pack("{so}", columns[i],
                                           text_json(last ? record : span_cut(&record, '\t'))));
    }
    return object;
}

struct reader {
    struct filter *filter;
    const char *user;
};

/* Headers whose addresses and ids are not those of recipients. */
static bool is_about_sender(struct span name)
{
    static const char *const names[] = { "from",       "sender",      "reply-to",  "return-path",
                                         "message-id", "in-reply-to", "references" };
    return text_choice(name, names, COUNT_OF(names)) >= 0 || span_starts(name, "list-");
}

static bool is_own(const struct reader *reader, struct span address)
{
    char name[USER_SIZE], user[USER_SIZE];

    text_copy_printable(name, sizeof name, address);
    return filter_resolve(reader->filter, name, user, &(struct error){ 0 }) &&
           strcmp(user, reader->user) == 0;
}

/* Any header may name a recipient, as Received and X-Envelope-To do. */
static json_t *without_others(const struct reader *reader, struct span value)
{
    struct buf shown = { 0 };

    while (value.len > 0) {
        size_t len = 0;
        while (len < value.len && strchr(" \t<>,;:()\"", value.data[len]) == NULL)
            len++;
        struct span word = span_take(&value, len > 0 ? len : 1);
        if (span_has(word, "@") && !is_own(reader, word))
            word = span_of(ANOTHER_ADDRESS);
        buf_add(&shown, word.data, word.len);
    }
    json_t *json = shown.failed ? NULL : text_json(buf_span(&shown));
    buf_free(&shown);
    return json;
}

static json_t *header_json(const struct reader *reader, struct span value)
{
    struct span name = span_cut(&value, '\t');

    /* A scan may have seen these before the mail server took them out. */
    if (span_is(name, "bcc") || span_is(name, "resent-bcc"))
        value = span_of(ANOTHER_ADDRESS);
    return json_pack("{so so}", "name", text_json(name), "value",
                     is_about_sender(name) ? text_json(value) : without_others(reader, value));
}

static json_t *field_json(const struct reader *reader, const struct sample *sample,
                          enum sample_field field)
{
    struct span rest = sample->field[field];
    if (fields[field].columns[0] == NULL)
        return text_json(rest);

    json_t *list = json_array();
    while (rest.len > 0) {
        struct span record = span_cut(&rest, '\n');
        report_append(&list, field == SAMPLE_HEADERS
                                 ? header_json(reader, record)
                                 : record_members(record, fields[field].columns));
    }
    return list;
}

json_t *sample_json(struct filter *filter, const char *user, const struct sample *sample)
{
    const struct reader reader = { filter, user };
    json_t *json = json_pack("{sI}", "size", (json_int_t)sample->size);

    for (enum sample_field field = 0; field < SAMPLE_FIELD_COUNT; field++)
        if (fields[field].name != NULL)
            json = report_merge(
                json, json_pack("{so}", fields[field].name, field_json(&reader, sample, field)));
    return json;
}
