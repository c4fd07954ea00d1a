/* A scan's record in memory. */
#include <stdlib.h>

#include "mail/sender.h"
#include "store/history.h"

static const char *copy_text(char **room, const char *text)
{
    const char *copy = *room;
    *room = stpcpy(*room, text) + 1;
    return copy;
}

struct scan_record *scan_record_copy(const struct scan_record *record, size_t *bytes)
{
    const char *texts[] = { record->queue_id, record->message_id,  record->sender,
                            record->subject,  record->sender_name, record->mail_from,
                            record->login };
    struct {
        struct scan_record record;
        struct scan_recipient recipients[]; /* and after them the strings and the sample */
    } * copy;
    *bytes = sizeof *copy + record->sample.len;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *bytes += strlen(texts[i]) + 1;
    for (size_t i = 0; i < record->recipient_count; i++)
        *bytes += sizeof *record->recipients + strlen(record->recipients[i].user) + 1;
    if ((copy = malloc(*bytes)) == NULL)
        return NULL;

    char *room = (char *)&copy->recipients[record->recipient_count];
    copy->record = *record;
    copy->record.queue_id = copy_text(&room, record->queue_id);
    copy->record.message_id = copy_text(&room, record->message_id);
    copy->record.sender = copy_text(&room, record->sender);
    copy->record.subject = copy_text(&room, record->subject);
    copy->record.sender_name = copy_text(&room, record->sender_name);
    copy->record.mail_from = copy_text(&room, record->mail_from);
    copy->record.login = copy_text(&room, record->login);
    copy->record.recipients = copy->recipients;
    for (size_t i = 0; i < record->recipient_count; i++)
        copy->recipients[i] = (struct scan_recipient){ copy_text(&room, record->recipients[i].user),
                                                       record->recipients[i].judgement };
    if (record->sample.len > 0)
        copy->record.sample.data = memcpy(room, record->sample.data, record->sample.len);
    return &copy->record;
}

const struct scan_recipient *scan_recipient(const struct scan_record *record, const char *user)
{
    if (user == NULL)
        return record->recipient_count == 1 ? &record->recipients[0] : NULL;
    for (size_t i = 0; i < record->recipient_count; i++)
        if (strcmp(record->recipients[i].user, user) == 0)
            return &record->recipients[i];
    return NULL;
}

struct digest scan_message_key(const struct scan_record *record)
{
    return message_key(&record->fingerprint, span_of(record->no_from ? "" : record->sender));
}

bool scan_is_from_mta(const struct scan_record *record)
{
    return record->delivered || record->channel == CHANNEL_MILTER;
}
