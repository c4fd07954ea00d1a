/* Users: their names, settings and records, renaming and erasing. */
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "filter/revise.h"
#include "filter/revision.h"

bool filter_resolve(struct filter *filter, const char *name, char user[USER_SIZE],
                    struct error *err)
{
    char resolved[USER_SIZE]; /* name and user may be the same string */
    pthread_rwlock_rdlock(&filter->rules);
    bool ok = names_resolve(filter->names, name, resolved, err);
    pthread_rwlock_unlock(&filter->rules);
    if (ok)
        snprintf(user, USER_SIZE, "%s", resolved);
    return ok;
}

static bool resolve_mailbox(struct filter *filter, const char *name, char user[USER_SIZE],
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
    if (!resolve_mailbox(filter, caller->user, own, err) ||
        (name != NULL && name[0] != '\0' &&
         (!filter_resolve(filter, name, user, err) || strcmp(user, own) != 0)))
        return error_set(err, ERROR_DENIED, "this caller may act only for %s", caller->user);
    snprintf(user, USER_SIZE, "%s", own);
    return true;
}

static bool describe(const struct court *court, const char *user, int64_t now,
                     struct user_info *account)
{
    const struct owner *owner = directory_owner(court->directory, user);
    const struct person *person = knowledge_person(court->knowledge, user);
    *account = (struct user_info){ .trust = 1 };
    snprintf(account->user, sizeof account->user, "%s", user);
    if (owner != NULL)
        account->settings = owner->settings;
    if (person != NULL) {
        account->spam = person->labels[LABEL_SPAM];
        account->ham = person->labels[LABEL_HAM];
        account->last_feedback = person->last_feedback;
        account->trust = knowledge_trust(court->knowledge, person, now);
        account->contrarian = record_is_contrarian(&person->record, now);
    }
    return owner != NULL || person != NULL;
}

bool filter_user(struct filter *filter, const char *user, struct user_info *account)
{
    struct court court = court_open(filter);
    bool known = describe(&court, user, filter_now(filter), account);
    court_close(filter);
    return known;
}

static int by_user(const void *a, const void *b)
{
    return strcmp(((const struct user_info *)a)->user, ((const struct user_info *)b)->user);
}

static bool is_mailbox(const char *name)
{
    return name[0] != '\0' && name[0] != '@';
}

bool filter_users(struct filter *filter, user_fn *each, void *context, struct error *err)
{
    struct court court = court_open(filter);
    const struct map *owners = &court.directory->owners, *people = &court.knowledge->people;
    struct user_info *accounts = calloc(owners->count + people->count + 1, sizeof *accounts);
    int64_t now = filter_now(filter);
    size_t count = 0;
    for (size_t i = 0; accounts != NULL && i < owners->count; i++) {
        const char *name = ((const struct owner *)map_at(owners, i))->name;
        if (is_mailbox(name))
            describe(&court, name, now, &accounts[count++]);
    }
    for (size_t i = 0; accounts != NULL && i < people->count; i++) {
        const char *name = ((const struct person *)map_at(people, i))->name;
        if (is_mailbox(name) && directory_owner(court.directory, name) == NULL)
            describe(&court, name, now, &accounts[count++]);
    }
    court_close(filter);
    if (accounts == NULL)
        return error_no_memory(err);

    qsort(accounts, count, sizeof *accounts, by_user);
    for (size_t i = 0; i < count; i++)
        each(context, &accounts[i]);
    free(accounts);
    return true;
}

struct setting {
    char user[USER_SIZE];
    const struct user_change *change;
    bool rebuilds;
};

static bool append_settings(struct filter *filter, void *context, struct error *err)
{
    struct setting *setting = context;
    const struct user_change *change = setting->change;
    const struct owner *owner = directory_owner(filter->directory, setting->user);
    struct user_settings settings = owner != NULL ? owner->settings : (struct user_settings){ 0 };
    if (change->threshold != NULL)
        settings.threshold = *change->threshold;
    if (change->personal_only != NULL) {
        setting->rebuilds = settings.personal_only != *change->personal_only;
        settings.personal_only = *change->personal_only;
    }
    struct entry entry = { .kind = ENTRY_SETTINGS, .user = setting->user };
    return writer_append_json(filter, &entry, directory_account_data(&settings), err) &&
           (!setting->rebuilds || rebuild_append(filter, NULL, err));
}

bool filter_user_set(struct filter *filter, const char *user, const struct user_change *change,
                     struct error *err)
{
    struct setting setting = { .change = change };
    if (change->threshold != NULL && !(*change->threshold >= 0 && *change->threshold <= 1))
        return error_set(err, ERROR_INVALID, "a threshold is a probability, between 0 and 1");
    return resolve_mailbox(filter, user, setting.user, err) &&
           writer_change(filter, append_settings, &setting, err) &&
           (!setting.rebuilds || revision_wait(filter, err));
}

struct edit {
    char user[USER_SIZE], new_name[USER_SIZE]; /* no new name: erase */
};

static bool append_edit(struct filter *filter, void *context, struct error *err)
{
    const struct edit *edit = context;
    struct store *store = filter->writer.store;
    if (edit->new_name[0] == '\0')
        return ledger_erase_user(store, edit->user, filter_now(filter), err);
    return ledger_rename_user(store, edit->user, edit->new_name, filter_now(filter), err);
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
    const struct history_query scans = { .user = user, .limit = 1, .without_samples = true };
    struct workspace *workspace = filter_borrow(filter, err);
    bool ok = workspace != NULL &&
              ledger_has(workspace->store, (struct ledger_query){ .user = user }, found, err) &&
              history_read(workspace->store, &scans, note_scan, found, err);
    filter_return(filter, workspace);
    return ok;
}

bool filter_stored_user(struct filter *filter, const char *name, char user[USER_SIZE],
                        struct error *err)
{
    char plain[USER_SIZE];
    bool found = false;
    pthread_rwlock_rdlock(&filter->rules);
    bool ok = names_fold(filter->names, span_of(name), user, err) &&
              names_plain(filter->names, name, plain, err);
    pthread_rwlock_unlock(&filter->rules);
    /* As typed comes first: it may date from before the present delimiters or default domain. */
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
    filter_flush(filter);
    bool ok = revision_begin(filter, err) && find_stored_user(filter, name, edit->user, err) &&
              (strcmp(edit->user, edit->new_name) != 0 ||
               error_set(err, ERROR_INVALID, "both names mean %s", edit->user)) &&
              revision_commit(filter, append_edit, edit, NULL, err);
    revision_end(filter);
    return ok;
}

bool filter_rename_user(struct filter *filter, const char *from, const char *to, struct error *err)
{
    struct edit edit;
    if (!resolve_mailbox(filter, to, edit.new_name, err) || !edit_user(filter, from, &edit, err))
        return false;
    log_event(LOG_LEVEL_INFO, "rename", "user=%s to=%s", edit.user, edit.new_name);
    return true;
}

bool filter_erase_user(struct filter *filter, const char *user, struct error *err)
{
    struct edit edit = { 0 };
    if (!edit_user(filter, user, &edit, err))
        return false;
    /* The rebuild does this too, but tells nobody if it fails, and puts it off if another is due.
     */
    writer_enter(&filter->writer);
    bool ok = store_scrub(filter->writer.store, err);
    writer_leave(&filter->writer);
    if (!ok)
        return error_set(err, err->kind,
                         "the user is erased, but traces remain on disk until chaffd can write: %s",
                         err->text);
    log_event(LOG_LEVEL_INFO, "erase", "users=%d", 1);
    return true;
}
