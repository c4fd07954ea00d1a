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
    bool verified, shared;
};

/* What people have said of the message. One spam label outweighs the rest. */
static enum label given_label(const struct search *search, const struct scan_record *scan,
                              const struct digest *message)
{
    struct current_label site = filter_current_label(search->filter, "", message);
    bool spam = site.label == LABEL_SPAM,
         ham = site.label == LABEL_HAM && !source_is_weak(site.source);
    for (size_t i = 0; i < scan->recipient_count; i++) {
        const char *user = scan->recipients[i].user;
        struct current_label label = search->user == NULL || strcmp(user, search->user) == 0
                                         ? filter_current_label(search->filter, user, message)
                                         : (struct current_label){ 0 };
        spam |= label.label == LABEL_SPAM && !source_is_weak(label.source);
        ham |= label.label == LABEL_HAM && !source_is_weak(label.source);
    }
    return spam ? LABEL_SPAM : ham ? LABEL_HAM : LABEL_NONE;
}

static bool is_shared(struct filter *filter, uint32_t origin)
{
    struct filter_view view = filter_view_open(filter->core.state);
    bool shared = senders_share_origin(&view.learned->senders, origin);
    filter_view_close(filter->core.state, &view);
    return shared;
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
    enum verdict verdict = (recipient != NULL ? &recipient->judgement : &scan->judgement)->verdict;
    enum label label = given_label(search, scan, &message);
    if ((search->apart_from != NULL && digest_equal(search->apart_from, &message)) ||
        label == LABEL_SPAM)
        return true;
    struct sample *sample = filter_unpack(search->filter, scan->sample);
    if (sample == NULL)
        return true;
    struct sender sender;
    sender_of(sample, search->filter->core.keys.features, &sender);
    sample_free(sample);
    /* A user can make up the envelope of a scan that they ask for, so it counts for them alone. */
    bool believed = search->user != NULL || scan_is_from_mta(scan) || sender.origin[0] == '\0';
    if (!believed || sender.key.auth == AUTH_FAILED ||
        (search->listed != NULL && !list_sender_covers(search->listed, sender.address)))
        return true;
    search->verified |= sender.key.auth == AUTH_PASSED;
    bool shared = search->listed != NULL && is_shared(search->filter, sender.key.origin);
    search->shared |= shared;
    bool fits =
        label == LABEL_HAM || verdict == VERDICT_HAM ||
        (search->count == 0 && (verdict != VERDICT_SPAM || sender_is_at_own_domain(&sender)));
    if (fits && !shared && search->count < search->most)
        add_origin(search, sender.origin);
    return search->listed != NULL || search->count == 0;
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
                      char origins[LIST_ORIGINS_SIZE], bool *shared)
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
    *shared = search.shared;
    if (search.verified)
        origins[0] = '\0';
}
