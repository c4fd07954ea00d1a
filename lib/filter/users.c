/* Users: their names and settings, renaming and erasing. */
#include "filter/users.h"

#include <unistd.h>

#include "base/log.h"
#include "base/when.h"
#include "filter/contacts.h"
#include "filter/internal.h"
#include "filter/query.h"
#include "filter/quota.h"
#include "filter/revise.h"
#include "store/erasures.h"
#include "store/scrub.h"

#define SCRUB_PATIENCE 5.0             /* seconds without progress */
#define SCRUB_PAUSE_MICROSECONDS 10000 /* lets feedback in between slices */

bool filter_resolve(struct filter *filter, const char *name, char user[USER_SIZE],
                    struct error *err)
{
    struct settings *settings = state_settings(filter->core.state);
    bool ok = addresses_resolve(settings->addresses, name, user, err);
    settings_release(settings);
    return ok;
}

static bool resolve_user(struct filter *filter, const char *name, char user[USER_SIZE],
                         struct error *err)
{
    return filter_resolve(filter, name, user, err) &&
           (user[0] != '\0' || error_set(err, ERROR_INVALID, "name a user"));
}

bool filter_acts_for(struct filter *filter, const struct caller *caller, const char *name,
                     char user[USER_SIZE], struct error *err)
{
    if (caller->role != ROLE_USER)
        return filter_resolve(filter, name, user, err);
    /* The same answer for every other name, so that it tells nothing of the aliases. */
    char own[USER_SIZE];
    if (!resolve_user(filter, caller->user, own, err) ||
        (name != NULL && name[0] != '\0' &&
         (!filter_resolve(filter, name, user, err) || strcmp(user, own) != 0)))
        return error_set(err, ERROR_DENIED, "this caller may act only for %s", caller->user);
    snprintf(user, USER_SIZE, "%s", own);
    return true;
}

static struct user_info describe(const struct filter_view *view, const char *name, int64_t now)
{
    const struct learned_user *user = learned_user(view->learned, name);
    struct user_info info = { .settings = accounts_get(view->accounts, name)->settings,
                              .trust = 1 };
    snprintf(info.user, sizeof info.user, "%s", name);
    if (user != NULL) {
        info.spam = user->labels[LABEL_SPAM];
        info.ham = user->labels[LABEL_HAM];
        info.last_feedback = user->last_feedback;
        info.trust = learned_trust(view->learned, user, now);
        info.contrarian = trust_is_contrarian(&user->trust, now);
    }
    return info;
}

static bool has_account(const struct filter_view *view, const char *name)
{
    return accounts_get(view->accounts, name)->name[0] != '\0';
}

bool filter_user(struct filter *filter, const char *user, struct user_info *info)
{
    struct filter_view view = filter_view_open(filter->core.state);
    bool known = has_account(&view, user) || learned_user(view.learned, user) != NULL;
    *info = describe(&view, user, filter_now(filter));
    filter_view_close(filter->core.state, &view);
    return known;
}

static int by_user(const void *a, const void *b)
{
    return strcmp(((const struct user_info *)a)->user, ((const struct user_info *)b)->user);
}

/* And neither the site nor a domain. */
static bool is_user(const char *name)
{
    return name[0] != '\0' && name[0] != '@';
}

bool filter_users(struct filter *filter, user_fn *each, void *context, struct error *err)
{
    ARRAY_OF(struct user_info) users = { 0 };
    int64_t now = filter_now(filter);
    struct filter_view view = filter_view_open(filter->core.state);
    for (size_t i = 0; i < view.accounts->accounts.count; i++) {
        const struct account *account = map_at(&view.accounts->accounts, i);
        if (is_user(account->name))
            array_add(&users, describe(&view, account->name, now));
    }
    for (size_t i = 0; i < view.learned->users.count; i++) {
        const struct learned_user *user = map_at(&view.learned->users, i);
        if (is_user(user->name) && !has_account(&view, user->name))
            array_add(&users, describe(&view, user->name, now));
    }
    filter_view_close(filter->core.state, &view);

    bool ok = !users.failed || error_no_memory(err);
    array_sort(&users, by_user);
    for (size_t i = 0; ok && i < users.count; i++)
        each(context, &users.items[i]);
    array_free(&users);
    return ok;
}

struct setting {
    struct filter *filter;
    char user[USER_SIZE];
    const struct user_change *change;
};

static bool append_settings(struct writer *writer, void *context, struct error *err)
{
    const struct setting *setting = context;
    const struct user_change *change = setting->change;
    const struct account *account = accounts_get(writer_accounts(writer), setting->user);
    const struct user_settings old = account->settings;
    const struct user_settings new = {
        change->threshold != NULL ? *change->threshold : old.threshold,
        change->personal_only != NULL ? *change->personal_only : old.personal_only,
    };
    struct entry entry = { .kind = ENTRY_SETTINGS, .user = setting->user };
    /* A first entry makes the user known, even with the defaults. */
    if (account->name[0] != '\0' &&
        new.threshold == old.threshold &&new.personal_only == old.personal_only)
        return true;
    /* Only the admin makes a user personal-only, and must be able to whatever they have used. */
    if (new.personal_only == old.personal_only &&
        !quota_allows(setting->filter, entry.user, ADD_SETTING, err))
        return false;
    return writer_append_json(writer, &entry, user_settings_data(&new), err) &&
           (new.personal_only == old.personal_only || writer_append_rebuild(writer, NULL, err));
}

bool filter_user_set(struct filter *filter, const char *user, const struct user_change *change,
                     struct error *err)
{
    struct setting setting = { filter, .change = change };
    if (change->threshold != NULL && !(*change->threshold >= 0 && *change->threshold <= 1))
        return error_set(err, ERROR_INVALID, "a threshold is a probability, between 0 and 1");
    return resolve_user(filter, user, setting.user, err) &&
           writer_change(filter->writer, append_settings, &setting, err);
}

struct edit {
    char user[USER_SIZE], new_name[USER_SIZE]; /* no new name: erase */
    int64_t time;
};

static bool append_edit(struct writer *writer, void *context, struct error *err)
{
    const struct edit *edit = context;
    struct store *store = writer_store(writer);
    return (edit->new_name[0] == '\0'
                ? ledger_erase_user(store, edit->user, edit->time, err)
                : ledger_rename_user(store, edit->user, edit->new_name, edit->time, err)) &&
           writer_append_rebuild(writer, NULL, err);
}

static bool note_scan(void *context, const struct scan_record *record)
{
    (void)record;
    *(bool *)context = true;
    return false;
}

/* Whether anything is stored under exactly this name. */
static bool has_traces(struct filter *filter, const char *user, bool *found, struct error *err)
{
    const struct history_query received = { .user = user, .limit = 1, .without_samples = true };
    struct history_query sent = received;
    sent.sent = true;
    int64_t entry = 0;
    bool ok = filter_ledger_first(filter, (struct ledger_query){ .user = user }, &entry, NULL, err);
    *found = entry != 0;
    return ok && filter_read_history(filter, &received, note_scan, found, err) &&
           filter_read_history(filter, &sent, note_scan, found, err);
}

bool filter_stored_user(struct filter *filter, const char *name, char user[USER_SIZE],
                        struct error *err)
{
    char plain[USER_SIZE];
    bool found = false;
    struct settings *settings = state_settings(filter->core.state);
    bool ok = addresses_fold(settings->addresses, span_of(name), user, err) &&
              addresses_plain(settings->addresses, name, plain, err);
    settings_release(settings);
    /* The name as typed comes first: it may date from before the present delimiters or default
     * domain. */
    if (!ok || (strcmp(user, plain) != 0 && !has_traces(filter, user, &found, err)))
        return false;
    if (!found)
        snprintf(user, USER_SIZE, "%s", plain);
    return true;
}

static bool find_stored_user(struct filter *filter, const char *name, char user[USER_SIZE],
                             struct error *err)
{
    bool found = false;
    return filter_stored_user(filter, name, user, err) && has_traces(filter, user, &found, err) &&
           (found || error_set(err, ERROR_MISSING, "nothing is stored for %s", user));
}

static bool edit_user(struct filter *filter, const char *name, struct edit *edit, struct error *err)
{
    contacts_save(filter);
    edit->time = filter_now(filter);
    revision_lock(filter->core.rebuilder);
    bool ok = find_stored_user(filter, name, edit->user, err) &&
              (strcmp(edit->user, edit->new_name) != 0 ||
               error_set(err, ERROR_INVALID, "both names mean %s", edit->user)) &&
              writer_record(filter->writer, append_edit, edit, err);
    revision_end(filter->core.rebuilder);
    return ok && writer_await_model(filter->writer, err);
}

bool filter_rename_user(struct filter *filter, const char *from, const char *to, struct error *err)
{
    struct edit edit;
    if (!resolve_user(filter, to, edit.new_name, err) || !edit_user(filter, from, &edit, err))
        return false;
    log_event(LOG_LEVEL_INFO, "rename", "user=%s to=%s", edit.user, edit.new_name);
    return true;
}

/* Maintenance scrubs too, but would not tell this caller of a failure. */
static bool await_scrub(struct filter *filter, struct error *err)
{
    enum scrub_state state = SCRUB_UNDER_WAY;
    for (double give_up = 0; state != SCRUB_DONE;) {
        if (state == SCRUB_UNDER_WAY)
            give_up = when_monotonic() + SCRUB_PATIENCE;
        if (filter->core.stopping)
            return error_set(err, ERROR_UNAVAILABLE, "chaffd is stopping");
        if (when_monotonic() > give_up)
            return error_set(err, ERROR_UNAVAILABLE,
                             "a backup or another reader holds the write-ahead log");
        turn_take(writer_turn(filter->writer));
        bool ok = store_scrub(writer_store(filter->writer), &state, err);
        turn_end(writer_turn(filter->writer));
        if (!ok)
            return false;
        if (state != SCRUB_DONE)
            usleep(SCRUB_PAUSE_MICROSECONDS);
    }
    return true;
}

/* The rebuild has tried this too. */
static bool sweep_snapshots(struct filter *filter, struct error *err)
{
    struct snapshots kept;
    replay_lock(filter->core.rebuilder);
    turn_take(writer_turn(filter->writer));
    bool ok = snapshot_list(writer_store(filter->writer), &kept, err);
    turn_end(writer_turn(filter->writer));
    ok = ok && snapshot_sweep(writer_files(filter->writer), &kept, err);
    replay_unlock(filter->core.rebuilder);
    return ok;
}

bool filter_erase_user(struct filter *filter, const char *user, struct error *err)
{
    struct edit edit = { 0 };
    if (!edit_user(filter, user, &edit, err))
        return false;
    if (!sweep_snapshots(filter, err) || !await_scrub(filter, err))
        return error_set(err, err->kind,
                         "the user is erased, but traces remain on disk until chaffd can write: %s",
                         err->text);
    log_event(LOG_LEVEL_INFO, "erase", "users=%d", 1);
    return true;
}

static bool append_due_erasures(struct writer *writer, void *context, struct error *err)
{
    size_t *count = context;
    return erasures_repeat(writer_store(writer), count, err) &&
           (*count == 0 || writer_append_rebuild(writer, NULL, err));
}

bool users_finish_restore(struct filter *filter, struct error *err)
{
    bool due;
    size_t count = 0;
    turn_take(writer_turn(filter->writer));
    bool ok = erasures_any_due(writer_store(filter->writer), &due, err);
    turn_end(writer_turn(filter->writer));
    if (!ok || (due && !writer_record(filter->writer, append_due_erasures, &count, err)))
        return error_set(err, err->kind, "cannot erase the users that a restore brought back: %s",
                         err->text);
    if (count > 0)
        log_event(LOG_LEVEL_INFO, "erase", "users=%zu", count);
    return true;
}

bool filter_contacts(struct filter *filter, const char *user, contact_fn *each, void *context,
                     struct error *err)
{
    ARRAY_OF(struct contact) copy = { 0 };
    const struct user_contacts *own = contacts_of(state_read_contacts(filter->core.state), user);
    for (size_t i = 0; own != NULL && i < own->contacts.count; i++)
        array_add(&copy, *(const struct contact *)map_at(&own->contacts, i));
    state_unlock_contacts(filter->core.state);

    bool ok = !copy.failed || error_no_memory(err);
    for (size_t i = 0; ok && i < copy.count; i++)
        each(context, &copy.items[i]);
    array_free(&copy);
    return ok;
}
