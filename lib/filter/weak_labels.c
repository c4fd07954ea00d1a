#include "filter/weak_labels.h"

#include "base/log.h"
#include "filter/query.h"
#include "filter/sweep.h"

#define MAX_COPIES 50 /* scans of one text that are looked at */
#define GROUP 50      /* labels that are committed together */

static const char *const notes[SOURCE_COUNT] = {
    [SOURCE_SILENCE] = "mail that nobody reported",
    [SOURCE_UPSTREAM] = "spam that an earlier filter found",
    [SOURCE_TRAP] = "mail to traps",
};

struct weak_label {
    struct digest message;
    char user[USER_SIZE];
    enum label label;
    enum source source;
    struct sample *sample;
};

struct weak_labels weak_labels_start(struct filter *filter)
{
    return (struct weak_labels){ filter, .labels = MAP_OF(struct weak_label, message),
                                 .quota = weak_quota_empty() };
}

void weak_labels_free(struct weak_labels *weak)
{
    for (size_t i = 0; i < weak->labels.count; i++)
        sample_free(((struct weak_label *)map_at(&weak->labels, i))->sample);
    map_free(&weak->labels);
    map_free(&weak->quota);
}

bool weak_labels_open_to(const struct weak_labels *weak, const struct learned *learned,
                         const struct scan_record *scan)
{
    const struct digest message = scan_message_key(scan);
    return scan->sample.len <= WEAK_MAX_BYTES && map_get(&learned->messages, &message) == NULL &&
           map_get(&weak->labels, &message) == NULL;
}

static bool note_suspicion(void *suspected, const struct scan_record *scan)
{
    *(bool *)suspected = scan->flagged || scan->trapped;
    return !*(bool *)suspected;
}

/* A filter that comes after chaffd shows its verdict only in a later scan. */
static bool is_contradicted(struct filter *filter, const struct feedback_request *request,
                            const struct scan_record *scan)
{
    const struct history_query copies = { .fingerprint = &scan->fingerprint,
                                          .limit = MAX_COPIES,
                                          .without_samples = true };
    bool suspected = false;
    return filter_swept_as(filter, scan, request->user) != LABEL_NONE ||
           (request->label == LABEL_HAM &&
            (!filter_read_history(filter, &copies, note_suspicion, &suspected,
                                  &(struct error){ 0 }) ||
             suspected));
}

static bool is_within_quota(const struct weak_labels *weak, const struct weak_quota_claim *claim)
{
    struct filter_view view = filter_view_open(weak->filter->core.state);
    int64_t total = learned_weak_count(&view.learned->counts) + (int64_t)weak->labels.count;
    bool within = weak_quota_allows(&view.learned->quota, &weak->quota, total, claim);
    filter_view_close(weak->filter->core.state, &view);
    return within;
}

void weak_labels_offer(struct weak_labels *weak, const struct feedback_request *request,
                       const struct features *features, const struct scan_record *scan)
{
    const struct digest message = sample_key(request->sample);
    const struct weak_quota_claim claim = weak_quota_claim(features, request->label);
    if (weak->labels.count >= weak->room || map_get(&weak->labels, &message) != NULL ||
        !is_within_quota(weak, &claim) || is_contradicted(weak->filter, request, scan))
        return;
    struct sample *sample = sample_copy(request->sample);
    struct weak_label *label = sample != NULL && weak_quota_use(&weak->quota, &claim)
                                   ? map_put(&weak->labels, &message)
                                   : NULL;
    if (label == NULL) {
        sample_free(sample);
        return;
    }
    snprintf(label->user, sizeof label->user, "%s", request->user);
    label->label = request->label;
    label->source = request->source;
    label->sample = sample;
    weak->of_source[request->source]++;
}

struct teaching {
    const struct weak_labels *weak;
    json_t *progress;
    int64_t batches[SOURCE_COUNT];
    size_t taken[SOURCE_COUNT], next[SOURCE_COUNT]; /* how many, and where to look for one more */
};

static bool open_batches(struct writer *writer, void *context, struct error *err)
{
    struct teaching *teaching = context;
    for (enum source source = 0; source < SOURCE_COUNT; source++) {
        struct entry batch = { .kind = ENTRY_BATCH, .user = "", .source = source };
        if (teaching->weak->of_source[source] == 0)
            continue;
        json_t *data = json_pack("{ss}", "note", notes[source]);
        if (json_object_update(data, teaching->progress) != 0) {
            json_decref(data);
            return error_no_memory(err);
        }
        if (!writer_append_json(writer, &batch, data, err))
            return false;
        teaching->batches[source] = batch.seq;
    }
    return true;
}

/* From the source that is furthest behind, since a long run of one class would bias the model. */
static struct feedback_request take_next(struct teaching *teaching)
{
    const struct weak_labels *weak = teaching->weak;
    enum source chosen = SOURCE_SILENCE;
    double least = 1;
    for (enum source source = 0; source < SOURCE_COUNT; source++) {
        size_t all = weak->of_source[source];
        double done = all > 0 ? (double)teaching->taken[source] / (double)all : 1;
        if (done < least) {
            least = done;
            chosen = source;
        }
    }
    const struct weak_label *label;
    do
        label = map_at(&weak->labels, teaching->next[chosen]++);
    while (label->source != chosen);
    teaching->taken[chosen]++;
    return (struct feedback_request){ label->user, label->label, label->sample, .source = chosen,
                                      .batch = teaching->batches[chosen] };
}

bool weak_labels_teach(struct weak_labels *weak, json_t *progress, struct error *err)
{
    struct feedback_request requests[GROUP];
    struct feedback_result results[GROUP];
    struct teaching teaching = { weak, .progress = progress };
    if (!writer_change(weak->filter->writer, open_batches, &teaching, err))
        return false;
    for (size_t left = weak->labels.count, count; left > 0; left -= count) {
        for (count = 0; count < GROUP && count < left; count++)
            requests[count] = take_next(&teaching);
        if (!filter_feedback_many(weak->filter, requests, count, results, err))
            return false;
    }
    for (enum source source = 0; source < SOURCE_COUNT; source++)
        if (weak->of_source[source] > 0)
            log_event(LOG_LEVEL_INFO, source_names[source], "learned=%zu batch=%lld",
                      weak->of_source[source], (long long)teaching.batches[source]);
    return true;
}
