/* One scan: find the mailboxes, judge for each, agree on one answer, record and log it. */
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "base/text.h"
#include "filter/internal.h"

#define FIELD_SIZE 400 /* of the subject, sender and ids in history */

struct scan {
    const struct scan_request *request;
    const struct sample *sample;
    struct workspace *workspace;
    struct mailboxes mailboxes;
    struct scan_recipient *recipients; /* one for each mailbox */
    struct digest id;
    bool keep_text;
};

static void find_mailboxes(struct filter *filter, struct scan *scan)
{
    const struct scan_request *request = scan->request;
    /* Mail on its way in follows every alias. Otherwise a name that is a mailbox means itself. */
    bool one_mailbox =
        request->recipient_count == 1 && (request->at_delivery || !request->from_mta);
    pthread_rwlock_rdlock(&filter->rules);
    if (!one_mailbox ||
        !names_add_resolved(filter->names, request->recipients[0], &scan->mailboxes))
        for (size_t i = 0; i < request->recipient_count; i++)
            names_expand(filter->names, request->recipients[i], &scan->mailboxes);
    pthread_rwlock_unlock(&filter->rules);
}

static const char *user_at(const struct scan *scan, size_t index)
{
    return ((const struct mailbox *)map_at(&scan->mailboxes.map, index))->user;
}

/* The sample of this message's way in, which has the envelope. Without it, the copy is judged. */
static struct sample *earlier_sample(struct filter *filter, struct scan *scan)
{
    const struct history_query query = { .fingerprint = &scan->sample->fingerprint,
                                         .user = user_at(scan, 0),
                                         .local = true };
    struct earlier_scan earlier;
    struct error err;
    if (!recent_find(filter, scan->workspace, &query, &earlier, &err) || earlier.sample == NULL)
        return NULL;
    /* The fingerprint leaves out the sender, on whom lists depend. */
    if (!span_is(earlier.sample->field[SAMPLE_FROM], scan->sample->field[SAMPLE_FROM].data)) {
        sample_free(earlier.sample);
        return NULL;
    }
    scan->id = earlier.id;
    return earlier.sample;
}

static struct judgement shared_judgement(const struct scan *scan, struct hearing *hearing)
{
    size_t count = scan->mailboxes.map.count;
    if (count == 1 && !scan->mailboxes.incomplete)
        return scan->recipients[0].judgement;

    struct judgement shared = judge(hearing, "", NULL);
    if (count > 0 && !scan->mailboxes.incomplete) {
        const struct judgement *first = &scan->recipients[0].judgement;
        bool agree = true;
        shared.action = first->action;
        for (size_t i = 1; i < count; i++) {
            const struct judgement *other = &scan->recipients[i].judgement;
            agree = agree && other->verdict == first->verdict;
            shared.action = other->action < shared.action ? other->action : shared.action;
        }
        if (agree && shared.verdict != first->verdict) {
            shared.verdict = first->verdict;
            shared.rule = RULE_MAILBOXES;
        }
    } else if (scan->mailboxes.incomplete && shared.action > ACTION_TAG) {
        shared.action = ACTION_ACCEPT; /* not everyone could be asked */
    }
    return shared;
}

static bool judge_all(struct filter *filter, struct scan *scan, struct scan_result *result,
                      struct error *err)
{
    size_t count = scan->mailboxes.map.count;
    struct features *features = &scan->workspace->features;
    scan->recipients = calloc(count + 1, sizeof *scan->recipients);
    if (scan->recipients == NULL || !tokenize(scan->workspace->tokenizer, scan->sample, features))
        return error_no_memory(err);

    struct court court = court_open(filter);
    struct hearing hearing = hearing_open(&court, scan->sample, features);
    for (size_t i = 0; i < count; i++)
        scan->recipients[i] =
            (struct scan_recipient){ user_at(scan, i), judge(&hearing, user_at(scan, i), NULL) };
    *result = (struct scan_result){
        .judgement = shared_judgement(scan, &hearing),
        .truncated = (scan->sample->flags & SAMPLE_TRUNCATED) != 0,
        .shadow = court.policy->shadow,
    };
    scan->keep_text = filter->config.history.text;
    court_close(filter);
    return true;
}

static struct span sender_of(const struct sample *sample)
{
    return sample->field[sample->field[SAMPLE_FROM].len > 0 ? SAMPLE_FROM : SAMPLE_MAIL_FROM];
}

static void record_scan(struct filter *filter, const struct scan *scan,
                        const struct scan_result *result)
{
    const struct sample *sample = scan->sample;
    char queue_id[FIELD_SIZE], message_id[FIELD_SIZE], sender[FIELD_SIZE], subject[FIELD_SIZE];
    text_copy_printable(queue_id, sizeof queue_id, span_of(scan->request->queue_id));
    text_copy_printable(message_id, sizeof message_id, sample->field[SAMPLE_MESSAGE_ID]);
    text_copy_printable(sender, sizeof sender, sender_of(sample));
    text_copy_printable(subject, sizeof subject,
                        scan->keep_text ? sample->field[SAMPLE_SUBJECT] : span_of(""));

    struct buf packed = { 0 };
    struct error err;
    if (scan->keep_text && !sample_pack(scan->workspace->codec, sample, &packed, &err))
        buf_clear(&packed);
    const struct scan_record record = {
        .id = scan->id,
        .fingerprint = sample->fingerprint,
        .time = filter_now(filter),
        .channel = scan->request->channel,
        .delivered = scan->request->from_mta &&
                     (scan->request->at_delivery || result->judgement.action < ACTION_HOLD),
        .truncated = result->truncated,
        .queue_id = queue_id,
        .message_id = message_id,
        .sender = sender,
        .subject = subject,
        .judgement = result->judgement,
        .recipients = scan->recipients,
        .recipient_count = scan->mailboxes.map.count,
        .sample = buf_span(&packed),
    };
    recent_add(&filter->recent, &record);
    buf_free(&packed);
    filter->scanned++;
}

static void log_scan(const struct scan *scan, const struct scan_result *result)
{
    const struct judgement *judgement = &result->judgement;
    size_t count = scan->mailboxes.map.count;
    log_event(LOG_LEVEL_INFO, scan->request->at_delivery ? "delivery" : "verdict",
              "id=%s verdict=%s probability=%.4f score=%.3f action=%s rule=%s via=%s queue_id=%s "
              "from=%s user=%s recipients=%zu size=%lu truncated=%d shadow=%d",
              result->id, verdict_names[judgement->verdict], judgement->probability,
              judgement->score, action_names[judgement->action], rule_names[judgement->rule],
              channel_names[scan->request->channel], scan->request->queue_id,
              sender_of(scan->sample).data, count == 1 ? user_at(scan, 0) : "", count,
              (unsigned long)scan->sample->size, result->truncated, result->shadow);
}

bool filter_scan(struct filter *filter, const struct scan_request *request,
                 struct scan_result *result, struct error *err)
{
    struct scan scan = { request, request->sample, workspace_take(filter, err), MAILBOXES_EMPTY,
                         .recipients = NULL };
    if (scan.workspace == NULL)
        return false;
    find_mailboxes(filter, &scan);
    struct sample *earlier = request->at_delivery && scan.mailboxes.map.count == 1
                                 ? earlier_sample(filter, &scan)
                                 : NULL;
    if (earlier != NULL)
        scan.sample = earlier;
    else
        randombytes_buf(&scan.id, sizeof scan.id);

    bool ok = judge_all(filter, &scan, result, err);
    if (ok && !request->unrecorded) {
        digest_format(&scan.id, result->id);
        if (earlier == NULL)
            record_scan(filter, &scan, result);
        log_scan(&scan, result);
    }
    sample_free(earlier);
    free(scan.recipients);
    map_free(&scan.mailboxes.map);
    filter_return(filter, scan.workspace);
    return ok;
}
