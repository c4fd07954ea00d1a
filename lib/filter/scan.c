/* One scan: find the users, judge for each, agree on one answer, record and log it. */
#include <sodium.h>

#include "base/log.h"
#include "base/text.h"
#include "filter/internal.h"
#include "filter/outgoing.h"
#include "filter/query.h"
#include "learn/likeness.h"
#include "mail/route.h"
#include "policy/judge.h"

#define FIELD_SIZE KEPT_FROM_SIZE /* of the subject, sender and ids in history */

struct first_reply {
    const char *user;
    uint64_t reply, origin; /* contacts to add; the second may be 0 */
    uint32_t proof;
};

struct scan {
    const struct scan_request *request;
    const struct sample *sample;
    struct settings *settings;
    struct worker_context *worker;
    struct user_set users;
    char login[USER_SIZE];
    struct scan_recipient *recipients; /* one for each user */
    struct digest id;
    struct found_scan earlier; /* of this very message, on its way in */
    bool is_back;              /* a content filter has handed it back as spam */
    ARRAY_OF(struct first_reply) first_replies;
};

static enum auth_scope scope_of_passes(const struct config_policy *policy, enum message_form form)
{
    if (policy->authserv_stripped && form != FORM_IMPORTED)
        return AUTH_ANYWHERE;
    return form == FORM_MILTER ? AUTH_NOWHERE : AUTH_ABOVE_ENTRY;
}

struct mail_reader *filter_reader(struct filter *filter, enum message_form form)
{
    struct settings *settings = state_settings(filter->core.state);
    const struct config_policy *policy = &settings->config.policy;
    struct mail_options options = {
        .subject_tag = policy->subject_tag,
        .header_prefix = policy->header_prefix,
        .authserv_id = policy->authserv_id[0] == '\0' ? NULL : policy->authserv_id,
        .auth_scope = scope_of_passes(policy, form),
    };
    memcpy(options.key, filter->core.keys.fingerprint, sizeof options.key);
    struct mail_reader *reader = mail_reader_new(&options);
    settings_release(settings);
    return reader;
}

static void find_users(struct scan *scan)
{
    const struct scan_request *request = scan->request;
    const struct addresses *addresses = scan->settings->addresses;
    login_user(addresses, request->login, scan->login);
    /* Mail on its way in follows every alias. Otherwise a name that is a user means that user. */
    bool one_user = request->recipient_count == 1 && (request->at_delivery || !request->from_mta);
    if (!one_user || !addresses_add_resolved(addresses, request->recipients[0], &scan->users))
        for (size_t i = 0; i < request->recipient_count; i++)
            addresses_expand(addresses, request->recipients[i], &scan->users);
}

static const char *user_at(const struct scan *scan, size_t index)
{
    return ((const struct set_member *)map_at(&scan->users.map, index))->user;
}

static bool judge_all(struct filter *filter, struct scan *scan, struct scan_result *result,
                      struct error *err)
{
    size_t count = scan->users.map.count;
    struct features *features = &scan->worker->features;
    scan->recipients = calloc(count + 1, sizeof *scan->recipients);
    if (scan->recipients == NULL || !tokenize(scan->worker->tokenizer, scan->sample, features))
        return error_no_memory(err);

    struct filter_view view = filter_view_open(filter->core.state);
    struct tokenized message = { scan->sample, .score.features = features };
    struct scoring scoring = scoring_start(
        &view, &message, scan->request->recipient_count == 0 && !scan->request->from_mta);
    for (size_t i = 0; i < count; i++) {
        struct reason reason;
        const char *user = user_at(scan, i);
        scan->recipients[i] = (struct scan_recipient){ user, judge(&scoring, user, &reason) };
        if (reason.sender.relation != RELATION_REPLY || reason.contact.first_reply == 0 ||
            scan->recipients[i].judgement.verdict == VERDICT_SPAM)
            continue;
        const struct contact_query *query = &scoring.contact_query;
        bool shows_origin = reason.contact.written_to && reason.sender.proof != PROOF_VERIFIED;
        array_add(&scan->first_replies,
                  (struct first_reply){ user, reason.contact.first_reply,
                                        shows_origin ? query->origin : 0, query->proof });
    }
    *result = (struct scan_result){
        .judgement = judge_for_all(&scoring, scan->recipients, count, scan->users.incomplete),
        .truncated = (scan->sample->flags & SAMPLE_TRUNCATED) != 0,
        .shadow = view.settings->config.policy.shadow,
    };
    filter_view_close(filter->core.state, &view);
    return true;
}

/* Only the recipient of a message knows its Message-ID, so the first reply shows where they write
 * from. Later mail gets credit only from there. */
static void note_first_replies(struct filter *filter, const struct scan *scan)
{
    if (scan->first_replies.count == 0)
        return;
    struct contacts *contacts = state_write_contacts(filter->core.state);
    for (size_t i = 0; i < scan->first_replies.count; i++) {
        const struct first_reply *first = &scan->first_replies.items[i];
        contacts_add(contacts, first->user, (struct contact){ first->reply, .proof = first->proof },
                     filter_now(filter));
        if (first->origin != 0)
            contacts_add(contacts, first->user, (struct contact){ .hash = first->origin },
                         filter_now(filter));
    }
    state_unlock_contacts(filter->core.state);
}

/* By cron or a web site, as against mail that fetchmail or a redirect hands in. */
static bool is_made_here(const struct scan *scan)
{
    return scan->request->queued && sample_header(scan->sample, "received").len == 0;
}

static void soften_action(const struct scan *scan, struct judgement *judgement)
{
    double tag = scan->settings->config.policy.tag;
    if (scan->request->login != NULL)
        judgement->action = ACTION_ACCEPT;
    if (scan->request->queued && judgement->action != ACTION_ACCEPT)
        judgement->action = !is_made_here(scan) && tag > 0 && judgement->probability >= tag
                                ? ACTION_TAG
                                : ACTION_ACCEPT;
}

static struct span shown_sender(const struct sample *sample)
{
    return sample->field[sample->field[SAMPLE_FROM].len > 0 ? SAMPLE_FROM : SAMPLE_MAIL_FROM];
}

/* Before aliases, since one may lead from a trap to someone's real mailbox. */
static bool is_trap(const struct settings *settings, const char *recipient)
{
    struct span traps = span_of(settings->config.learning.traps);
    char address[USER_SIZE];
    if (traps.len == 0 ||
        !addresses_plain(settings->addresses, recipient, address, &(struct error){ 0 }))
        return false;
    return config_list_has(traps, span_unbracket(span_of(recipient))) ||
           config_list_has(traps, span_of(address)) ||
           (strchr(address, '@') != NULL && config_list_has(traps, span_of(strrchr(address, '@'))));
}

/* Whether this is the message's first scan on its way in from outside. */
static bool is_arrival(const struct scan *scan)
{
    return scan->request->from_mta && scan->earlier.record == NULL && !scan->is_back &&
           !is_made_here(scan);
}

/* Mail that a real person gets too is theirs to judge. */
static bool is_trapped(const struct scan *scan)
{
    for (size_t i = 0; i < scan->request->recipient_count; i++)
        if (!is_trap(scan->settings, scan->request->recipients[i]))
            return false;
    return scan->request->recipient_count > 0 && is_arrival(scan);
}

static void record_scan(struct filter *filter, const struct scan *scan,
                        const struct scan_result *result)
{
    const struct sample *sample = scan->sample;
    bool keep_text = scan->settings->config.history.text;
    const struct scan_record *earlier = scan->earlier.record;
    char queue_id[FIELD_SIZE], message_id[FIELD_SIZE], sender[FIELD_SIZE], subject[FIELD_SIZE];
    char sender_name[FIELD_SIZE], mail_from[FIELD_SIZE];
    text_copy_printable(queue_id, sizeof queue_id,
                        span_of(earlier != NULL ? earlier->queue_id : scan->request->queue_id));
    text_copy_printable(message_id, sizeof message_id, sample->field[SAMPLE_MESSAGE_ID]);
    text_copy_printable(sender, sizeof sender, shown_sender(sample));
    text_copy_printable(subject, sizeof subject,
                        keep_text ? sample->field[SAMPLE_SUBJECT] : span_of(""));
    text_copy_printable(sender_name, sizeof sender_name,
                        keep_text ? sample->field[SAMPLE_FROM_NAME] : span_of(""));
    text_copy_printable(mail_from, sizeof mail_from, route_return_path(sample));

    struct buf packed = { 0 };
    struct error err;
    if (keep_text && !sample_pack(scan->worker->codec, sample, &packed, &err))
        buf_clear(&packed);
    struct scan_record record = {
        .id = scan->id,
        .fingerprint = sample->fingerprint,
        .time = filter_now(filter),
        .channel = scan->request->channel,
        .follow_up = earlier != NULL,
        .delivered = scan->request->from_mta && !is_made_here(scan) &&
                     (scan->request->at_delivery || result->judgement.action < ACTION_HOLD),
        .truncated = result->truncated,
        .shadow = result->shadow,
        .trapped = is_trapped(scan),
        .flagged = (sample->flags & SAMPLE_FLAGGED) != 0,
        .upstream = scan->settings->config.policy.upstream && is_arrival(scan),
        .no_from = sample->field[SAMPLE_FROM].len == 0,
        .queue_id = queue_id,
        .message_id = message_id,
        .sender = sender,
        .subject = subject,
        .sender_name = sender_name,
        .mail_from = mail_from,
        .login = scan->login,
        .judgement = result->judgement,
        .recipients = scan->recipients,
        .recipient_count = scan->users.map.count,
        .sample = buf_span(&packed),
    };
    if (earlier != NULL)
        record.judgement.action = earlier->judgement.action;
    if (record.delivered && record.sample.len > 0)
        record.likeness = likeness_of(&scan->worker->features);
    history_queue_add(filter->core.history, &record);
    buf_free(&packed);
    filter->scanned += earlier == NULL;
}

static void log_scan(const struct scan *scan, const struct scan_result *result)
{
    const struct judgement *judgement = &result->judgement;
    size_t count = scan->users.map.count;
    log_event(LOG_LEVEL_INFO, scan->request->at_delivery ? "delivery" : "verdict",
              "id=%s verdict=%s probability=%.4f score=%.3f action=%s rule=%s via=%s queue_id=%s "
              "from=%s user=%s recipients=%zu size=%lu truncated=%d shadow=%d login=%s",
              result->id, verdict_names[judgement->verdict], judgement->probability,
              judgement->score, action_names[judgement->action], rule_names[judgement->rule],
              channel_names[scan->request->channel], scan->request->queue_id,
              shown_sender(scan->sample).data, count == 1 ? user_at(scan, 0) : "", count,
              (unsigned long)scan->sample->size, result->truncated, result->shadow, scan->login);
}

/* The scan that the message names in its header. Nobody can guess an id, so that ties the two even
 * where an alias has changed the recipient. */
static void find_named_scan(struct filter *filter, struct scan *scan)
{
    char id[DIGEST_TEXT_SIZE];
    const struct scan_lookup lookup = { digest_format(&scan->sample->scan_id, id), .local = true };
    if (digest_equal(&scan->sample->scan_id, &(struct digest){ 0 }))
        return;
    filter_find_scan(filter, &lookup, &scan->earlier, &(struct error){ 0 });
    if (scan->earlier.record == NULL)
        return;
    const struct digest ours = sample_key(scan->sample),
                        theirs = scan_message_key(scan->earlier.record);
    if (!digest_equal(&ours, &theirs) || !scan_is_from_mta(scan->earlier.record))
        found_scan_free(&scan->earlier);
}

/* The scan on the way in had the envelope. If it cannot be found, this copy is judged. */
static void find_scan_to_deliver(struct filter *filter, struct scan *scan)
{
    const char *user = user_at(scan, 0);
    find_named_scan(filter, scan);
    const struct scan_record *named = scan->earlier.record;
    if (named != NULL && scan_recipient(named, user) != NULL)
        return;
    struct found_scan own;
    filter_find_scan(filter, &(struct scan_lookup){ NULL, scan->sample, user, true }, &own,
                     &(struct error){ 0 });
    bool better =
        named == NULL || (own.record != NULL && digest_equal(&own.record->id, &named->id));
    found_scan_free(better ? &scan->earlier : &own);
    if (better)
        scan->earlier = own;
}

static bool is_newly_flagged(const struct scan *scan)
{
    const struct scan_record *earlier = scan->earlier.record;
    return earlier != NULL && !earlier->flagged && earlier->judgement.verdict != VERDICT_SPAM &&
           (scan->sample->flags & SAMPLE_FLAGGED);
}

/* Mail that a content filter has found spam since its scan is judged anew. */
static void find_scan_to_repeat(struct filter *filter, struct scan *scan)
{
    find_named_scan(filter, scan);
    scan->is_back = is_newly_flagged(scan);
    if (scan->is_back)
        found_scan_free(&scan->earlier);
}

static void repeat_verdict(const struct scan *scan, struct scan_result *result)
{
    const struct scan_record *record = scan->earlier.record;
    *result = (struct scan_result){ .judgement = record->judgement,
                                    .truncated = record->truncated,
                                    .shadow = scan->settings->config.policy.shadow,
                                    .repeated = true };
    result->judgement.action = ACTION_ACCEPT;
    log_event(LOG_LEVEL_INFO, "repeat", "id=%s queue_id=%s", digest_format(&record->id, result->id),
              scan->request->queue_id);
}

static bool judge_and_record(struct filter *filter, struct scan *scan, struct scan_result *result,
                             struct error *err)
{
    const struct scan_record *earlier = scan->earlier.record;
    bool newly_flagged = is_newly_flagged(scan);
    if (scan->earlier.sample != NULL) {
        if (newly_flagged)
            scan->earlier.sample->flags |=
                scan->sample->flags & (SAMPLE_FLAGGED | SAMPLE_SURELY_FLAGGED);
        scan->sample = scan->earlier.sample;
    }
    if (earlier != NULL)
        scan->id = earlier->id;
    else
        randombytes_buf(&scan->id, sizeof scan->id);
    if (!judge_all(filter, scan, result, err))
        return false;
    soften_action(scan, &result->judgement);
    if (scan->request->unrecorded)
        return true;
    digest_format(&scan->id, result->id);
    if (earlier == NULL || newly_flagged || scan_recipient(earlier, user_at(scan, 0)) == NULL)
        record_scan(filter, scan, result);
    note_first_replies(filter, scan);
    log_scan(scan, result);
    return true;
}

bool filter_scan(struct filter *filter, const struct scan_request *request,
                 struct scan_result *result, struct error *err)
{
    struct scan scan = { request, request->sample, .users = USER_SET_EMPTY,
                         .worker = worker_take(filter->core.workers, err) };
    if (scan.worker == NULL)
        return false;
    scan.settings = state_settings(filter->core.state);
    find_users(&scan);
    if (request->may_be_back)
        find_scan_to_repeat(filter, &scan);
    else if (request->at_delivery && scan.users.map.count == 1)
        find_scan_to_deliver(filter, &scan);

    bool ok = true;
    if (request->may_be_back && scan.earlier.record != NULL)
        repeat_verdict(&scan, result);
    else
        ok = judge_and_record(filter, &scan, result, err);
    found_scan_free(&scan.earlier);
    free(scan.recipients);
    array_free(&scan.first_replies);
    map_free(&scan.users.map);
    settings_release(scan.settings);
    worker_put(scan.worker);
    return ok;
}
