#include "filter/unreported.h"

#include "filter/query.h"
#include "policy/inference.h"
#include "policy/unreported.h"

/* Where few scans are of use, it gives up after so many. */
#define MAX_SCANS 5000

/* An unreported message that may get a label. */
struct candidate {
    size_t index; /* in the mixture */
    char user[USER_SIZE];
    struct scan_record *scan;
};

struct mixture {
    struct weak_labels *weak;
    int64_t since;
    struct features scratch;
    ARRAY_OF(struct mixed_message) messages;
    size_t spam;
    ARRAY_OF(struct candidate) candidates;
};

static bool add_message(struct mixture *mixture, const struct sample *sample, bool spam)
{
    struct mixed_message message = { .spam = spam };
    if (sample == NULL || (sample->flags & SAMPLE_EMPTY) ||
        !filter_tokenize(mixture->weak->filter, sample, &mixture->scratch, NULL, NULL) ||
        !features_copy(&message.features, &mixture->scratch))
        return false;
    if (array_add(&mixture->messages, message))
        return true;
    features_free(&message.features);
    return false;
}

static bool add_spam(void *context, const struct entry *entry)
{
    struct mixture *mixture = context;
    struct filter *filter = mixture->weak->filter;
    struct filter_view view = filter_view_open(filter->core.state);
    const struct message_votes *votes = map_get(&view.learned->messages, &entry->fingerprint);
    bool is_spam =
        votes != NULL && votes->taught == LABEL_SPAM && votes->taught_entry == entry->seq;
    filter_view_close(filter->core.state, &view);
    struct sample *sample = is_spam ? filter_unpack(filter, entry->data) : NULL;
    mixture->spam += add_message(mixture, sample, true);
    sample_free(sample);
    return mixture->spam < UNREPORTED_MAX_SPAM;
}

/* Mail that is already ham stays in the mixture, or that would get ever richer in spam. */
static bool add_unreported(void *context, const struct scan_record *scan)
{
    struct mixture *mixture = context;
    struct filter *filter = mixture->weak->filter;
    const struct digest message = scan_message_key(scan);
    struct filter_view view = filter_view_open(filter->core.state);
    const struct message_votes *votes = map_get(&view.learned->messages, &message);
    const char *user = votes == NULL || votes->labels[LABEL_SPAM] + (votes->votes > 0) == 0
                           ? from_unreported.teacher(view.learned, scan, scan->time)
                           : NULL;
    bool is_open =
        scan->time >= mixture->since && weak_labels_open_to(mixture->weak, view.learned, scan);
    filter_view_close(filter->core.state, &view);
    struct sample *sample = user != NULL ? filter_unpack(filter, scan->sample) : NULL;
    struct candidate candidate = { .index = mixture->messages.count };
    if (sample != NULL && add_message(mixture, sample, false) && is_open) {
        snprintf(candidate.user, sizeof candidate.user, "%s", user);
        candidate.scan = scan_record_copy(scan, &(size_t){ 0 });
        if (candidate.scan == NULL || !array_add(&mixture->candidates, candidate))
            free(candidate.scan);
    }
    sample_free(sample);
    return mixture->messages.count - mixture->spam < UNREPORTED_MAX_OTHERS;
}

static bool read_mixture(struct mixture *mixture, int64_t until, struct error *err)
{
    const struct ledger_query feedback = { .kinds = 1 << ENTRY_FEEDBACK, .newest_first = true };
    const struct history_query scans = { .until = until, .limit = MAX_SCANS };
    return filter_read_ledger(mixture->weak->filter, &feedback, add_spam, mixture, err) &&
           filter_read_history(mixture->weak->filter, &scans, add_unreported, mixture, err);
}

static void offer(struct mixture *mixture, const struct candidate *candidate)
{
    const struct mixed_message *message = &mixture->messages.items[candidate->index];
    struct sample *sample =
        message->ham ? filter_unpack(mixture->weak->filter, candidate->scan->sample) : NULL;
    const struct feedback_request request = { candidate->user, LABEL_HAM, sample,
                                              .source = from_unreported.source };
    if (sample != NULL)
        weak_labels_offer(mixture->weak, &request, &message->features, candidate->scan);
    sample_free(sample);
}

bool unreported_offer_ham(struct weak_labels *weak, int64_t since, int64_t until, size_t most,
                          struct error *err)
{
    struct mixture mixture = { weak, .since = since };
    bool ok = read_mixture(&mixture, until, err) &&
              (unreported_find_ham(mixture.messages.items, mixture.messages.count) ||
               error_no_memory(err));
    size_t before = weak->labels.count;
    for (size_t i = mixture.candidates.count; i-- > 0;) {
        if (ok && weak->labels.count - before < most)
            offer(&mixture, &mixture.candidates.items[i]);
        free(mixture.candidates.items[i].scan);
    }
    for (size_t i = 0; i < mixture.messages.count; i++)
        features_free(&mixture.messages.items[i].features);
    array_free(&mixture.candidates);
    array_free(&mixture.messages);
    features_free(&mixture.scratch);
    return ok;
}
