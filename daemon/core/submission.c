#include "daemon/core/submission.h"

#include <stdlib.h>

#include "base/log.h"
#include "base/when.h"
#include "daemon/dovecot/spool.h"
#include "mail/attached.h"

struct submission {
    struct server *server;
    struct submission_request request;
    struct intake *intake;
    struct smtp_info smtp;
    struct submission_result result;
    double finished_at;
    bool under_way; /* from submission_finish() to done() */
    bool orphaned;
};

static bool check(struct submission *submission, const struct sample *sample, struct error *err)
{
    const struct smtp_info *smtp = &submission->smtp;
    const char *recipients[FILTER_MAX_RECIPIENTS + 1];
    struct span rest = buf_span(&smtp->recipients);
    for (size_t i = 0; i < smtp->recipient_count; i++)
        recipients[i] = span_cut(&rest, '\0').data;
    const struct scan_request request = {
        .sample = sample,
        .recipients = recipients,
        .recipient_count = smtp->recipient_count,
        .queue_id = smtp_info_get(smtp, SMTP_QUEUE_ID),
        .channel = submission->request.channel,
        .from_mta = submission->request.from_mta,
    };
    return filter_scan(submission->server->filter, &request, &submission->result.check, err);
}

static bool learn(struct submission *submission, const struct sample *sample, struct error *err)
{
    const struct smtp_info *smtp = &submission->smtp;
    const struct feedback_request request = {
        .user = smtp->recipient_count > 0 ? smtp->recipients.data : NULL,
        .label = submission->request.label,
        .sample = sample,
    };
    struct feedback_result result;
    if (!filter_feedback(submission->server->filter, &request, &result, err))
        return false;
    submission->result.outcome = result.outcome;
    return true;
}

struct attachments {
    struct filter *filter;
    struct sample *samples[SUBMISSION_MAX_ATTACHED];
    size_t count;
    bool ok;
    struct error *err;
};

static bool read_attached(void *context, struct span message)
{
    struct attachments *found = context;
    if (found->count == SUBMISSION_MAX_ATTACHED)
        return found->ok = error_set(found->err, ERROR_TOO_LARGE,
                                     "more than %d messages are attached", SUBMISSION_MAX_ATTACHED);
    struct mail_reader *reader = filter_reader(found->filter, false);
    if (reader == NULL)
        return found->ok = error_no_memory(found->err);
    mail_reader_feed(reader, message);
    found->samples[found->count] = mail_reader_finish(reader, NULL);
    if (found->samples[found->count++] == NULL)
        found->ok = error_no_memory(found->err);
    return found->ok;
}

static bool learn_all(const struct submission *submission, const struct attachments *found,
                      struct error *err)
{
    if (found->count == 0)
        return error_set(err, ERROR_INVALID,
                         "no message is attached; forward it as an attachment, not inline");
    struct feedback_request requests[SUBMISSION_MAX_ATTACHED];
    struct feedback_result results[SUBMISSION_MAX_ATTACHED];
    for (size_t i = 0; i < found->count; i++)
        requests[i] =
            (struct feedback_request){ .user = smtp_info_get(&submission->smtp, SMTP_LOGIN),
                                       .label = submission->request.label,
                                       .sample = found->samples[i] };
    return filter_feedback_many(found->filter, requests, found->count, results, err);
}

static bool learn_attached(const struct submission *submission, struct error *err)
{
    struct attachments found = { .filter = submission->server->filter, .ok = true, .err = err };
    if (!mail_each_attached(intake_kept(submission->intake), read_attached, &found))
        found.ok = error_no_memory(err);
    bool ok = found.ok && learn_all(submission, &found, err);
    for (size_t i = 0; i < found.count; i++)
        sample_free(found.samples[i]);
    return ok;
}

static bool carry_out(struct submission *submission, const struct sample *sample, struct error *err)
{
    if (smtp_info_failed(&submission->smtp))
        return error_no_memory(err);
    if (submission->request.task == TASK_CHECK)
        return check(submission, sample, err);
    if (!spool_await_older(submission->server->spool, false, err))
        return false;
    return submission->request.task == TASK_LEARN ? learn(submission, sample, err)
                                                  : learn_attached(submission, err);
}

static bool on_sample(void *context, struct sample *sample, struct error *err)
{
    bool ok = carry_out(context, sample, err);
    sample_free(sample);
    return ok;
}

static void on_resume(void *context)
{
    const struct submission *submission = context;
    submission->request.resume(submission->request.context);
}

static void on_done(void *context, const struct error *err)
{
    struct submission *submission = context;
    const struct submission_request *request = &submission->request;
    submission->under_way = false;
    if (request->keep && !submission->orphaned)
        submission->result.message = intake_kept(submission->intake);
    else
        submission->intake = NULL;
    if (submission->orphaned) {
        submission_free(submission);
        return;
    }
    if (request->task == TASK_CHECK && err == NULL)
        counters_add_scan(&submission->server->counters, request->channel,
                          submission->result.check.judgement.verdict, submission->finished_at);
    request->done(request->context, err == NULL ? &submission->result : NULL, err);
}

struct submission *submission_new(struct server *server, const struct submission_request *request)
{
    static const struct intake_calls calls = { on_resume, on_sample, on_done };
    struct submission *submission = calloc(1, sizeof *submission);
    if (submission == NULL ||
        (submission->intake = intake_new(server, false, &calls, submission)) == NULL) {
        free(submission);
        return NULL;
    }
    submission->server = server;
    submission->request = *request;
    submission->request.keep |= request->task == TASK_LEARN_ATTACHED;
    if (submission->request.keep)
        intake_keep(submission->intake);
    return submission;
}

bool submission_add(struct submission *submission, struct span bytes)
{
    return intake_add(submission->intake, bytes);
}

void submission_finish(struct submission *submission, const struct smtp_info *smtp)
{
    smtp_info_copy(&submission->smtp, smtp);
    const struct envelope envelope = {
        .client_address = smtp_info_get(&submission->smtp, SMTP_CLIENT_ADDRESS),
        .client_name = smtp_info_get(&submission->smtp, SMTP_CLIENT_NAME),
        .helo = smtp_info_get(&submission->smtp, SMTP_HELO),
        .mail_from = smtp_info_get(&submission->smtp, SMTP_MAIL_FROM),
    };
    submission->under_way = true;
    submission->finished_at = when_monotonic();
    intake_finish(submission->intake,
                  submission->request.task == TASK_CHECK ? LANE_SCAN : LANE_FEEDBACK, &envelope);
}

void submission_free(struct submission *submission)
{
    if (submission == NULL)
        return;
    intake_abandon(submission->intake);
    submission->orphaned = true;
    if (submission->under_way)
        return;
    smtp_info_free(&submission->smtp);
    free(submission);
}

void submission_note_unjudged(struct server *server, enum channel channel,
                              const struct smtp_info *smtp, const char *action, const char *why)
{
    server->counters.unjudged[channel]++;
    log_event(LOG_LEVEL_WARNING, "unjudged", "via=%s queue_id=%s action=%s error=%s",
              channel_names[channel], smtp_info_get(smtp, SMTP_QUEUE_ID), action, why);
}
