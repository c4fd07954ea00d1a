/* A scan with the recipients that aliases led to, whom its follow-ups name. */
#include "filter/users.h"
#include "report/parts.h"

struct gathering {
    struct scan_record *scan;
    ARRAY_OF(struct scan_record *) follow_ups;
};

static bool keep_record(void *context, const struct scan_record *record)
{
    struct gathering *all = context;
    struct scan_record *copy = scan_record_copy(record, &(size_t){ 0 });
    if (!record->follow_up && all->scan == NULL)
        all->scan = copy;
    else if (copy == NULL || !array_add(&all->follow_ups, copy))
        free(copy);
    return true;
}

static struct scan_record *merge(struct filter *filter, const struct gathering *all)
{
    struct scan_record whole = *all->scan;
    ARRAY_OF(struct scan_recipient) recipients = { 0 };
    /* A sole recipient who is a user got the message too, and the others only a copy. One who is
     * not is taken for the alias. */
    bool sole = whole.recipient_count == 1;
    if (sole && filter_user(filter, whole.recipients[0].user, &(struct user_info){ 0 }))
        return scan_record_copy(&whole, &(size_t){ 0 });
    for (size_t i = 0; !sole && i < whole.recipient_count; i++)
        array_add(&recipients, whole.recipients[i]);
    for (size_t i = 0; i < all->follow_ups.count; i++)
        for (size_t k = 0; k < all->follow_ups.items[i]->recipient_count; k++)
            array_add(&recipients, all->follow_ups.items[i]->recipients[k]);
    whole.recipients = recipients.items;
    whole.recipient_count = recipients.count;
    struct scan_record *copy = recipients.failed ? NULL : scan_record_copy(&whole, &(size_t){ 0 });
    array_free(&recipients);
    return copy;
}

void add_follow_ups(struct filter *filter, struct found_scan *found)
{
    if (found->record == NULL || !found->record->follow_up)
        return;
    const struct history_query query = { .id = &found->record->id,
                                         .limit = MAX_RECIPIENTS + 1,
                                         .oldest_first = true,
                                         .without_samples = true };
    struct gathering all = { 0 };
    filter_read_history(filter, &query, keep_record, &all, &(struct error){ 0 });
    if (all.scan != NULL)
        all.scan->sample = found->record->sample;
    struct scan_record *whole = all.scan != NULL ? merge(filter, &all) : NULL;
    if (whole != NULL) {
        free(found->record);
        found->record = whole;
    }
    for (size_t i = 0; i < all.follow_ups.count; i++)
        free(all.follow_ups.items[i]);
    array_free(&all.follow_ups);
    free(all.scan);
}
