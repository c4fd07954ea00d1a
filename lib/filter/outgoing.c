#include "filter/outgoing.h"

#include "base/log.h"
#include "filter/internal.h"
#include "filter/query.h"
#include "policy/judge.h"

void login_user(const struct addresses *addresses, const char *login, char user[USER_SIZE])
{
    /* A login that is also an alias for several people is watched under its own name. */
    struct error ignored;
    if (!addresses_resolve(addresses, login, user, &ignored) &&
        !addresses_plain(addresses, login, user, &ignored))
        user[0] = '\0';
}

/* The unsaved come first, since an alarm leaves them only once it is in the accounts. */
static bool has_alarm(struct filter *filter, const char *user)
{
    if (watch_has_unsaved(filter->watch, user))
        return true;
    bool found = accounts_get(state_read_accounts(filter->core.state), user)->alarm != 0;
    state_unlock_accounts(filter->core.state);
    return found;
}

static enum outgoing_policy restraint_of(const struct config_policy *policy, bool alarm)
{
    return alarm && !policy->shadow && policy->outgoing > OUTGOING_WARN ? policy->outgoing
                                                                        : OUTGOING_OFF;
}

enum outgoing_policy filter_restraint(struct filter *filter, const char *login)
{
    char user[USER_SIZE];
    struct settings *settings = state_settings(filter->core.state);
    login_user(settings->addresses, login, user);
    enum outgoing_policy restraint =
        restraint_of(&settings->config.policy, has_alarm(filter, user));
    settings_release(settings);
    return restraint;
}

struct sent_score {
    double probability;
    bool spam;
    size_t strangers; /* recipients whom the user has not written to before */
};

static size_t count_strangers(const struct filter_view *view, const char *user,
                              const struct sent_request *request)
{
    const struct user_contacts *own = contacts_of(view->contacts, user);
    size_t count = 0;
    for (size_t i = 0; i < request->recipient_count; i++) {
        char address[ADDRESS_SIZE] = "", recipient[USER_SIZE];
        address_normalize(span_unbracket(span_of(request->recipients[i])), address);
        login_user(view->settings->addresses, request->recipients[i], recipient);
        uint64_t hash = contact_hash(view->contacts, CONTACT_ADDRESS, span_of(address), "");
        count += strcmp(recipient, user) != 0 &&
                 contacts_find(own, hash, &view->learned->undone) == NULL;
    }
    return count;
}

/* Only what the message says counts. The sender's good name is what a hijacker has stolen, lists
 * are meant for incoming mail, and users send from home networks, where incoming ham never starts.
 */
static bool score_sent(struct filter *filter, const char *user, const struct sent_request *request,
                       struct sent_score *score, struct error *err)
{
    struct sample sample = *request->sample;
    sample.field[SAMPLE_CLIENT_ADDRESS] = sample.field[SAMPLE_CLIENT_NAME] =
        sample.field[SAMPLE_HELO] = span_of("");
    struct worker_context *worker = worker_take(filter->core.workers, err);
    bool ok = worker != NULL &&
              (tokenize(worker->tokenizer, &sample, &worker->features) || error_no_memory(err));
    if (ok) {
        struct filter_view view = filter_view_open(filter->core.state);
        struct tokenized message = { &sample, .score.features = &worker->features };
        struct scoring scoring = scoring_start(&view, &message, false);
        const struct judgement site = judge(&scoring, "", NULL);
        score->probability =
            site.rule == RULE_GTUBE
                ? 1
                : model_probability(view.learned->model, site.score - site.parts[PART_SENDER]);
        score->spam = score->probability >= site.threshold;
        score->strangers = count_strangers(&view, user, request);
        filter_view_close(filter->core.state, &view);
    }
    worker_put(worker);
    return ok;
}

static bool watch_message(struct filter *filter, const struct config_policy *policy,
                          const char *user, struct sent_request request, const char *queue_id,
                          struct error *err)
{
    struct sent_score score = { 0 };
    if (!score_sent(filter, user, &request, &score, err))
        return false;
    bool alarm = has_alarm(filter, user);
    bool raises = !alarm && score.strangers > 0 &&
                  watch_count(filter->watch, user, score.spam, filter_now(filter));
    enum outgoing_policy restraint = restraint_of(policy, alarm || raises);
    filter->outgoing[score.spam]++;
    log_event(
        LOG_LEVEL_INFO, "outgoing",
        "login=%s spam=%d probability=%.4f action=%s queue_id=%s recipients=%zu strangers=%zu",
        user, score.spam, score.probability,
        restraint == OUTGOING_OFF ? "accept" : outgoing_names[restraint], queue_id,
        request.recipient_count, score.strangers);
    if (raises)
        log_event(LOG_LEVEL_WARNING, "alarm", "login=%s policy=%s warning=%s", user,
                  outgoing_names[policy->outgoing],
                  "this login has sent a burst of spam to strangers; change its password, then run "
                  "chaffctl alarm clear");
    /* Or the victims of one wave would be no strangers for the next. */
    request.replies_only = alarm || (score.spam && score.strangers > 0);
    return filter_note_sent(filter, &request, err);
}

bool filter_watch_sent(struct filter *filter, const struct sent_request *request,
                       const char *queue_id, struct error *err)
{
    char user[USER_SIZE];
    struct settings *settings = state_settings(filter->core.state);
    const struct config_policy *policy = &settings->config.policy;
    login_user(settings->addresses, request->user, user);
    bool ok = policy->outgoing == OUTGOING_OFF || user[0] == '\0'
                  ? filter_note_sent(filter, request, err)
                  : watch_message(filter, policy, user, *request, queue_id, err);
    settings_release(settings);
    return ok;
}

static int by_login(const void *a, const void *b)
{
    return strcmp(((const struct alarm *)a)->login, ((const struct alarm *)b)->login);
}

bool filter_alarms(struct filter *filter, alarm_list *alarms, struct error *err)
{
    watch_list_unsaved(filter->watch, alarms);
    const struct map *accounts = &state_read_accounts(filter->core.state)->accounts;
    for (size_t i = 0; i < accounts->count; i++) {
        const struct account *account = map_at(accounts, i);
        if (account->alarm != 0 && array_add(alarms, (struct alarm){ .raised = account->alarm }))
            memcpy(alarms->items[alarms->count - 1].login, account->name, USER_SIZE);
    }
    state_unlock_accounts(filter->core.state);

    /* One that is being saved is in both places. */
    size_t kept = 0;
    array_sort(alarms, by_login);
    for (size_t i = 0; i < alarms->count; i++)
        if (kept == 0 || by_login(&alarms->items[kept - 1], &alarms->items[i]) != 0)
            alarms->items[kept++] = alarms->items[i];
    alarms->count = kept;
    return !alarms->failed || error_no_memory(err);
}

static bool append_alarm(struct writer *writer, const char *user, int64_t raised, struct error *err)
{
    struct entry entry = { .kind = ENTRY_ALARM, .user = user };
    return writer_append_json(writer, &entry, json_pack("{sI}", "raised", (json_int_t)raised), err);
}

static bool append_alarms(struct writer *writer, void *context, struct error *err)
{
    const alarm_list *alarms = context;
    bool ok = true;
    for (size_t i = 0; ok && i < alarms->count; i++)
        ok = append_alarm(writer, alarms->items[i].login, alarms->items[i].raised, err);
    return ok;
}

static bool write_alarms(void *writer, alarm_list *alarms, struct error *err)
{
    return writer_change(writer, append_alarms, alarms, err);
}

bool alarms_save(struct filter *filter, struct error *err)
{
    return watch_save(filter->watch, write_alarms, filter->writer, err);
}

static bool append_clearing(struct writer *writer, void *context, struct error *err)
{
    const char *user = context;
    return accounts_get(writer_accounts(writer), user)->alarm != 0
               ? append_alarm(writer, user, 0, err)
               : error_set(err, ERROR_MISSING, "there is no alarm for %s", user);
}

bool filter_clear_alarm(struct filter *filter, const char *login, char user[USER_SIZE],
                        struct error *err)
{
    /* The name as it is listed comes first, since the aliases may have changed since. */
    struct settings *settings = state_settings(filter->core.state);
    bool ok = addresses_fold(settings->addresses, span_of(login), user, err);
    if (ok && !has_alarm(filter, user))
        login_user(settings->addresses, login, user);
    settings_release(settings);
    if (!ok || !alarms_save(filter, err) ||
        !writer_change(filter->writer, append_clearing, user, err))
        return false;
    log_event(LOG_LEVEL_INFO, "alarm_cleared", "login=%s", user);
    return true;
}
