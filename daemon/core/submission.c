#include "daemon/core/submission.h"

#include "base/log.h"
#include "base/when.h"
#include "filter/outgoing.h"
#include "mail/attached.h"

static void list_recipients(const struct smtp_info *smtp,
                            const char *recipients[MAX_RECIPIENTS + 1])
{
    struct span rest = buf_span(&smtp->recipients);
    for (size_t i = 0; i < smtp->recipient_count; i++)
        recipients[i] = span_cut(&rest, '\0').data;
}

bool submission_note_sent(struct submission *submission, struct error *err)
{
    const struct smtp_info *smtp = &submission->smtp;
    const char *recipients[MAX_RECIPIENTS + 1];
    const struct sent_request request = { smtp_info_get(smtp, SMTP_LOGIN), submission->sample,
                                          recipients, smtp->recipient_count, .time = 0 };
    if (!smtp_info_check(smtp, err))
        return false;
    list_recipients(smtp, recipients);
    return !submission->from_mta || request.user == NULL ||
           filter_watch_sent(submission->server->filter, &request,
                             smtp_info_get(smtp, SMTP_QUEUE_ID), err);
}

bool submission_scan(struct submission *submission, struct error *err)
{
    const struct smtp_info *smtp = &submission->smtp;
    if (!smtp_info_check(smtp, err))
        return false;
    const char *recipients[MAX_RECIPIENTS + 1];
    list_recipients(smtp, recipients);
    const struct scan_request request = {
        .sample = submission->sample,
        .recipients = recipients,
        .recipient_count = smtp->recipient_count,
        .queue_id = smtp_info_get(smtp, SMTP_QUEUE_ID),
        .login = submission->by_user ? NULL : smtp_info_get(smtp, SMTP_LOGIN),
        .channel = submission->channel,
        /* Outgoing mail reaches no user of ours who could correct its verdict. */
        .from_mta = submission->from_mta && smtp_info_get(smtp, SMTP_LOGIN) == NULL,
        .at_delivery = submission->at_delivery,
        .may_be_back = submission->may_be_back,
        .queued = submission->queued,
        .unrecorded = submission->unrecorded,
    };
    submission->scanned = filter_scan(submission->server->filter, &request, &submission->scan, err);
    if (submission->scanned)
        submission_note_sent(submission, &(struct error){ 0 });
    return submission->scanned;
}

static bool learn_list(struct submission *submission, struct error *err)
{
    struct server *server = submission->server;
    struct feedback_list *list = &submission->feedback;
    return smtp_info_check(&submission->smtp, err) &&
           server->await_older(server->spool, submission->from_hook, err) &&
           feedback_list_learn(list, 0, list->messages.count, server->filter, err);
}

bool submission_learn(struct submission *submission, struct error *err)
{
    struct sample *sample = submission->sample;
    submission->sample = NULL;
    return feedback_list_add(&submission->feedback, submission->smtp.recipients.data,
                             submission->label, sample, err) &&
           learn_list(submission, err);
}

struct attachments {
    struct submission *submission;
    bool ok;
    struct error *err;
};

static bool add_attached(void *context, struct span message)
{
    struct attachments *found = context;
    struct submission *submission = found->submission;
    if (submission->feedback.messages.count == SUBMISSION_MAX_ATTACHED)
        return found->ok = error_set(found->err, ERROR_TOO_LARGE,
                                     "more than %d messages are attached", SUBMISSION_MAX_ATTACHED);
    struct mail_reader *reader = filter_reader(submission->server->filter, FORM_WHOLE);
    if (reader == NULL)
        return found->ok = error_no_memory(found->err);
    mail_reader_feed(reader, message);
    mail_reader_extract(reader, intake_deadline(submission->intake));
    return found->ok = feedback_list_add(
               &submission->feedback, smtp_info_get(&submission->smtp, SMTP_LOGIN),
               submission->label, mail_reader_finish(reader, NULL), found->err);
}

bool submission_learn_attached(struct submission *submission, struct error *err)
{
    struct attachments found = { submission, true, err };
    if (!mail_each_attached(intake_kept(submission->intake), add_attached, &found))
        return error_no_memory(err);
    if (found.ok && submission->feedback.messages.count == 0)
        return error_set(err, ERROR_INVALID,
                         "no message is attached; forward it as an attachment, not inline");
    return found.ok && learn_list(submission, err);
}

static bool on_sample(void *context, struct sample *sample, struct error *err)
{
    struct submission *submission = context;
    submission->sample = sample;
    bool ok = submission->task(submission, err);
    sample_free(submission->sample);
    submission->sample = NULL;
    return ok;
}

static void on_resume(void *context)
{
    const struct submission *submission = context;
    submission->resume(submission->context);
}

static void on_done(void *context, const struct error *err)
{
    struct submission *submission = context;
    submission->under_way = false;
    if (!submission->keep || submission->abandoned)
        submission->intake = NULL; /* it frees itself after this call */
    if (submission->abandoned) {
        submission_free(submission);
        return;
    }
    if (submission->scanned && !submission->scan.repeated)
        counters_add_scan(&submission->server->counters, submission->channel,
                          submission->scan.judgement.verdict, submission->finished_at);
    submission->done(submission->context, err);
}

struct submission *submission_new(const struct submission *settings)
{
    static const struct intake_calls calls = { on_resume, on_sample, on_done };
    struct submission *submission = malloc(sizeof *submission);
    if (submission == NULL)
        return NULL;
    *submission = *settings;
    enum message_form form = settings->channel == CHANNEL_MILTER          ? FORM_MILTER
                             : settings->feedback.source == SOURCE_IMPORT ? FORM_IMPORTED
                                                                          : FORM_WHOLE;
    submission->intake = intake_new(settings->server, form, &calls, submission);
    if (submission->intake == NULL) {
        free(submission);
        return NULL;
    }
    intake_set_owner(submission->intake, settings->owner);
    if (settings->keep)
        intake_keep(submission->intake);
    if (settings->lane == LANE_SCAN && (settings->at_delivery || settings->from_hook))
        submission->lane = LANE_DELIVERY;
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
    intake_finish(submission->intake, submission->lane, &envelope);
}

void submission_free(struct submission *submission)
{
    if (submission == NULL)
        return;
    intake_abandon(submission->intake);
    submission->abandoned = true;
    if (submission->under_way)
        return; /* on_done() frees it */
    feedback_list_free(&submission->feedback);
    smtp_info_free(&submission->smtp);
    free(submission);
}

enum outgoing_policy submission_restraint(struct server *server, const struct smtp_info *smtp)
{
    const char *login = smtp_info_get(smtp, SMTP_LOGIN);
    return login != NULL ? filter_restraint(server->filter, login) : OUTGOING_OFF;
}

void submission_note_unjudged(struct server *server, enum channel channel,
                              const struct smtp_info *smtp, const char *action, const char *why)
{
    server->counters.unjudged[channel]++;
    log_event(LOG_LEVEL_WARNING, "unjudged", "via=%s queue_id=%s action=%s error=%s",
              channel_names[channel], smtp_info_get(smtp, SMTP_QUEUE_ID), action, why);
}
