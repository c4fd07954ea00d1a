#include "filter/origins.h"

#include "filter/internal.h"
#include "filter/query.h"

#define MAX_SCANS_FOR_FIRST 4
#define MAX_SCANS_FOR_ALL 500

struct search {
    struct filter *filter;
    const char *user; /* NULL for anyone */
    const struct digest *apart_from;
    const char *listed; /* the sender of a list entry, or NULL */
    char *origins;
    size_t count, most;
    bool verified;
};

static bool is_reported_as_spam(const struct search *search, const struct scan_record *scan,
                                const struct digest *message)
{
    bool spam = filter_current_label(search->filter, "", message).label == LABEL_SPAM;
    for (size_t i = 0; i < scan->recipient_count; i++) {
        const char *user = scan->recipients[i].user;
        struct current_label label = search->user == NULL || strcmp(user, search->user) == 0
                                         ? filter_current_label(search->filter, user, message)
                                         : (struct current_label){ 0 };
        spam |= label.label == LABEL_SPAM && !source_is_weak(label.source);
    }
    return spam;
}

static void add_origin(struct search *search, const char *origin)
{
    char *end = search->origins + strlen(search->origins);
    if (search->listed == NULL) {
        stpcpy(end, origin);
    } else if (!list_has_origin(search->origins, origin)) {
        stpcpy(stpcpy(end, search->count > 0 ? " " : ""), origin[0] != '\0' ? origin : NO_ORIGIN);
    } else {
        return;
    }
    search->count++;
}

static bool consider(void *context, const struct scan_record *scan)
{
    struct search *search = context;
    const struct scan_recipient *recipient = scan_recipient(scan, search->user);
    const struct digest message = scan_message_key(scan);
    bool ham =
        (recipient != NULL ? &recipient->judgement : &scan->judgement)->verdict == VERDICT_HAM;
    if ((search->apart_from != NULL && digest_equal(search->apart_from, &message)) ||
        is_reported_as_spam(search, scan, &message))
        return true;
    struct sample *sample = filter_unpack(search->filter, scan->sample);
    if (sample == NULL)
        return true;
    struct sender sender;
    sender_of(sample, 0, &sender);
    sample_free(sample);
    /* A user can make up the envelope of a scan that they ask for, so it counts for them alone. */
    bool believed = search->user != NULL || scan_is_from_mta(scan) || sender.origin[0] == '\0';
    if (!believed || sender.key.auth == AUTH_FAILED ||
        (search->listed != NULL && !list_sender_covers(search->listed, sender.address)))
        return true;
    search->verified |= sender.key.auth == AUTH_PASSED;
    if (search->count < search->most && (search->count == 0 || ham))
        add_origin(search, sender.origin);
    return search->listed != NULL;
}

void origins_find_first(struct filter *filter, const char *user, const char *address,
                        const struct digest *apart_from, char origin[DOMAIN_SIZE])
{
    struct search search = { filter, user, apart_from, .origins = origin, .most = 1 };
    const struct history_query query = { .user = search.user,
                                         .from = address,
                                         .limit = MAX_SCANS_FOR_FIRST,
                                         .oldest_first = true,
                                         .local = true };
    origin[0] = '\0';
    if (user[0] != '\0')
        filter_search_history(filter, &query, consider, &search, &(struct error){ 0 });
}

void origins_find_all(struct filter *filter, const struct list_entry *entry,
                      char origins[LIST_ORIGINS_SIZE])
{
    bool of_user = entry->owner[0] != '\0' && entry->owner[0] != '@';
    struct search search = { filter, of_user ? entry->owner : NULL, .listed = entry->sender,
                             .origins = origins, .most = LIST_MAX_ORIGINS };
    /* History has From as it was written, which for an international domain may be in Unicode. */
    const struct history_query query = { .user = search.user,
                                         .sender =
                                             strstr(entry->sender, "xn--") ? NULL : entry->sender,
                                         .limit =
                                             strstr(entry->sender, "xn--") ? 0 : MAX_SCANS_FOR_ALL,
                                         .oldest_first = true };
    origins[0] = '\0';
    filter_read_history(filter, &query, consider, &search, &(struct error){ 0 });
    if (search.verified)
        origins[0] = '\0';
}
