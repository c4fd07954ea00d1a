#include "filter/recent.h"

#include <stdlib.h>
#include <string.h>

#include "filter/internal.h"

#define FLUSH_BATCH 1000
#define MAX_CANDIDATES 8

/* One allocation: the strings and the sample follow the recipients. */
struct pending {
    struct pending *next;
    size_t bytes;
    struct scan_record record;
    struct scan_recipient recipients[];
};

static const char *copy_text(char **room, const char *text)
{
    const char *copy = *room;
    *room = stpcpy(*room, text) + 1;
    return copy;
}

static struct pending *copy_record(const struct scan_record *record)
{
    const char *texts[] = { record->queue_id, record->message_id, record->sender, record->subject };
    size_t bytes = sizeof(struct pending) + record->sample.len;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        bytes += strlen(texts[i]) + 1;
    for (size_t i = 0; i < record->recipient_count; i++)
        bytes += sizeof *record->recipients + strlen(record->recipients[i].user) + 1;
    struct pending *pending = malloc(bytes);
    if (pending == NULL)
        return NULL;

    char *room = (char *)&pending->recipients[record->recipient_count];
    struct scan_record *copy = &pending->record;
    pending->next = NULL;
    pending->bytes = bytes;
    *copy = *record;
    copy->queue_id = copy_text(&room, record->queue_id);
    copy->message_id = copy_text(&room, record->message_id);
    copy->sender = copy_text(&room, record->sender);
    copy->subject = copy_text(&room, record->subject);
    copy->recipients = pending->recipients;
    for (size_t i = 0; i < record->recipient_count; i++)
        pending->recipients[i] =
            (struct scan_recipient){ copy_text(&room, record->recipients[i].user),
                                     record->recipients[i].judgement };
    if (record->sample.len > 0)
        copy->sample.data = memcpy(room, record->sample.data, record->sample.len);
    return pending;
}

void recent_add(struct recent *recent, const struct scan_record *record)
{
    struct pending *pending = copy_record(record);
    pthread_mutex_lock(&recent->lock);
    if (pending == NULL || recent->bytes + pending->bytes > RECENT_MAX_BYTES) {
        recent->dropped++;
        free(pending);
    } else {
        *(recent->first == NULL ? &recent->first : &recent->last->next) = pending;
        recent->last = pending;
        recent->count++;
        recent->bytes += pending->bytes;
    }
    pthread_mutex_unlock(&recent->lock);
}

static void drop_first(struct recent *recent, size_t count)
{
    pthread_mutex_lock(&recent->lock);
    for (; count > 0 && recent->first != NULL; count--) {
        struct pending *pending = recent->first;
        recent->first = pending->next;
        recent->count--;
        recent->bytes -= pending->bytes;
        free(pending);
    }
    pthread_mutex_unlock(&recent->lock);
}

bool recent_flush(struct recent *recent, struct store *store, struct error *err)
{
    const struct scan_record *records[FLUSH_BATCH];
    size_t count;
    do {
        count = 0;
        pthread_mutex_lock(&recent->lock);
        for (const struct pending *at = recent->first; at != NULL && count < FLUSH_BATCH;
             at = at->next)
            records[count++] = &at->record;
        pthread_mutex_unlock(&recent->lock);
        if (count > 0 && !history_write(store, records, count, err))
            return false;
        drop_first(recent, count);
    } while (count == FLUSH_BATCH);
    return true;
}

void recent_report(struct recent *recent, struct filter_status *status)
{
    pthread_mutex_lock(&recent->lock);
    status->history_queue = recent->count;
    status->history_dropped = recent->dropped;
    pthread_mutex_unlock(&recent->lock);
}

void recent_free(struct recent *recent)
{
    drop_first(recent, SIZE_MAX);
}

struct search {
    const struct history_query *query;
    struct earlier_scan *scan;
    struct buf packed;
    bool from_mta;
};

/* What the record told this user, or its client if none is named. NULL if it is not theirs. */
static const struct judgement *judgement_for(const struct scan_record *record, const char *user)
{
    if (user == NULL)
        return &record->judgement;
    for (size_t i = 0; i < record->recipient_count; i++)
        if (strcmp(record->recipients[i].user, user) == 0)
            return &record->recipients[i].judgement;
    return NULL;
}

/* Takes a matching record if it is better than the one in hand. */
static void consider(struct search *search, const struct scan_record *record, bool newer)
{
    const struct history_query *query = search->query;
    if ((query->id != NULL && !digest_equal(query->id, &record->id)) ||
        (query->fingerprint != NULL && !digest_equal(query->fingerprint, &record->fingerprint)))
        return;
    const struct judgement *judgement = judgement_for(record, query->user);
    bool from_mta = record->delivered || record->channel == CHANNEL_MILTER;
    if (judgement == NULL ||
        (search->scan->found && !(from_mta == search->from_mta ? newer : from_mta)))
        return;
    *search->scan =
        (struct earlier_scan){ true, record->id, record->fingerprint, judgement->verdict, NULL };
    search->from_mta = from_mta;
    buf_clear(&search->packed);
    buf_add(&search->packed, record->sample.data, record->sample.len);
}

static bool consider_stored(void *context, const struct scan_record *record)
{
    struct search *search = context;
    consider(search, record, false);
    return !search->from_mta;
}

bool recent_find(struct filter *filter, struct workspace *workspace,
                 const struct history_query *query, struct earlier_scan *scan, struct error *err)
{
    struct search search = { .query = query, .scan = scan };
    *scan = (struct earlier_scan){ 0 };
    /* Pending first: a record leaves that list only once it is in the store. */
    pthread_mutex_lock(&filter->recent.lock);
    for (const struct pending *at = filter->recent.first; at != NULL; at = at->next)
        consider(&search, &at->record, true);
    pthread_mutex_unlock(&filter->recent.lock);

    struct history_query stored = *query;
    stored.limit = MAX_CANDIDATES;
    bool settled = scan->found && (search.from_mta || query->id != NULL);
    bool ok = settled || (workspace_connect(filter, workspace, err) &&
                          history_read(workspace->store, &stored, consider_stored, &search, err));
    if (ok && search.packed.failed)
        ok = error_no_memory(err);
    if (ok && search.packed.len > 0)
        ok =
            (scan->sample = sample_unpack(workspace->codec, buf_span(&search.packed), err)) != NULL;
    buf_free(&search.packed);
    return ok;
}
