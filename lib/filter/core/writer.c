#include "filter/core/writer.h"

#include <assert.h>

#include "base/log.h"
#include "filter/core/locks.h"

struct writer {
    struct core *core;
    struct turn *turn;
    _Atomic int64_t reloads, reloads_recorded;

    /* For the holder of the turn. */
    struct store *store;
    struct worker_context *worker;
    struct error inexact;   /* why an entry was applied only in part; kind 0 if none was */
    int64_t saved_at;       /* the position of this model's newest snapshot, or 0 */
    bool settings_due;      /* PostgreSQL was down when they were to be recorded */
    bool appended, revises; /* in the open transaction */
};

struct turn *writer_turn(const struct writer *writer)
{
    return writer->turn;
}

const struct store *writer_files(const struct writer *writer)
{
    return writer->store;
}

struct store *writer_store(const struct writer *writer)
{
    assert(lock_is_held(LOCK_TURN) && !lock_is_held_from(LOCK_ACCOUNTS));
    return writer->store;
}

const struct accounts *writer_accounts(const struct writer *writer)
{
    return state_accounts(writer->core->state);
}

const struct learned *writer_learned(const struct writer *writer)
{
    return state_learned(writer->core->state);
}

bool writer_is_exact(const struct writer *writer)
{
    return writer->inexact.kind == 0 && !rebuilder_is_pending(writer->core->rebuilder);
}

static int64_t now(const struct writer *writer)
{
    return writer->core->clock(writer->core->clock_context);
}

static bool is_revision(const struct entry *entry)
{
    return entry->kind == ENTRY_REBUILD || entry->kind == ENTRY_UNDO;
}

bool writer_append(struct writer *writer, struct entry *entry, struct error *err)
{
    writer->appended = true;
    entry->time = now(writer);
    return ledger_append(writer_store(writer), entry, err);
}

bool writer_append_json(struct writer *writer, struct entry *entry, json_t *data, struct error *err)
{
    writer->appended = true;
    writer->revises |= is_revision(entry);
    entry->time = now(writer);
    return ledger_append_json(writer_store(writer), entry, data, err);
}

bool writer_append_rebuild(struct writer *writer, const struct learner_settings *settings,
                           struct error *err)
{
    struct replay in_force;
    struct entry entry = { .kind = ENTRY_REBUILD, .user = "" };
    return (settings != NULL || replay_find_newest(writer->store, &in_force, err)) &&
           writer_append_json(writer, &entry,
                              learner_to_json(settings != NULL ? settings : &in_force.settings),
                              err);
}

bool writer_end(struct writer *writer, bool ok, struct error *err)
{
    if (ok)
        ok = ledger_commit(writer->store, err);
    else
        ledger_rollback(writer->store);
    /* Neither a refused request nor an empty commit says anything of the disk. */
    if (ok ? writer->appended : err->kind == ERROR_UNAVAILABLE || err->kind == ERROR_DAMAGED)
        health_note(writer->core->health, ACTIVITY_LEDGER, ok, err);
    return ok;
}

struct reader {
    struct writer *writer;
    struct accounts accounts; /* these two while they are being loaded */
    struct contacts contacts;
    bool ok;
    struct error *err;
};

static bool load_account_entry(void *context, const struct entry *entry)
{
    struct reader *reader = context;
    return reader->ok = entry->kind == ENTRY_CONTACTS
                            ? contacts_apply(&reader->contacts, entry, reader->err)
                            : accounts_apply(&reader->accounts, entry, reader->err);
}

/* Replaces the accounts and contacts with those of the entries before this one; with 0, of all. */
static bool load_accounts(struct writer *writer, int64_t before, struct error *err)
{
    const struct ledger_query query = { .before = before,
                                        .kinds = ACCOUNTS_ENTRY_KINDS | 1U << ENTRY_CONTACTS };
    struct reader reader = { writer, ACCOUNTS_EMPTY, contacts_empty(writer->core->keys.contacts),
                             true, err };
    bool ok = ledger_read(writer->store, &query, load_account_entry, &reader, err) && reader.ok;
    if (ok) {
        struct accounts *serving = state_write_accounts(writer->core->state), old = *serving;
        *serving = reader.accounts;
        state_unlock_accounts(writer->core->state);
        reader.accounts = old;

        struct contacts *contacts = state_write_contacts(writer->core->state),
                        old_contacts = *contacts;
        contacts_keep_unsaved(&reader.contacts, contacts);
        *contacts = reader.contacts;
        state_unlock_contacts(writer->core->state);
        reader.contacts = old_contacts;
    }
    contacts_free(&reader.contacts);
    accounts_free(&reader.accounts);
    return ok;
}

bool writer_apply(struct writer *writer, const struct entry *entry, struct tokenized *message,
                  struct error *err)
{
    struct state *state = writer->core->state;
    struct error failure;
    bool ok = true;
    if (is_revision(entry)) {
        rebuilder_note_wanted(writer->core->rebuilder, entry->seq);
    } else if (entry->kind == ENTRY_EDIT) {
        ok = load_accounts(writer, entry->seq, err); /* earlier entries were dropped or renamed */
    } else if (entry->kind == ENTRY_CONTACTS) {
        ok = contacts_apply(state_write_contacts(state), entry, err);
        state_unlock_contacts(state);
    } else if (ACCOUNTS_ENTRY_KINDS >> entry->kind & 1) {
        ok = accounts_apply(state_write_accounts(state), entry, err);
        state_unlock_accounts(state);
    }
    if (ok && !replay_entry(writer->worker, NULL, state, entry, message, &failure))
        writer->inexact = failure;
    return ok;
}

static bool apply_stored(void *context, const struct entry *entry)
{
    struct reader *reader = context;
    return reader->ok = writer_apply(reader->writer, entry, NULL, reader->err);
}

/* Applies the entries in the store that memory has not seen. */
static bool catch_up(struct writer *writer, struct error *err)
{
    const struct ledger_query query = { .after = writer_learned(writer)->counts.position };
    struct reader reader = { writer, .ok = true, .err = err };
    return ledger_read(writer->store, &query, apply_stored, &reader, err) && reader.ok;
}

/* The trust settings, the starter examples and a new version of the learner take effect at once.
 * Settings that can cost accuracy wait for a retrain and its test, unless nothing is learned yet.
 */
static bool append_configured_settings(struct writer *writer, struct error *err)
{
    const struct ledger_query feedback = { .kinds = 1 << ENTRY_FEEDBACK };
    struct settings *settings = state_settings(writer->core->state);
    struct learner_settings wanted = learner_from_config(&settings->config, now(writer));
    struct replay in_force;
    int64_t any_feedback;
    settings_release(settings);
    if (!replay_find_newest(writer->store, &in_force, err) ||
        !ledger_first(writer->store, feedback, &any_feedback, NULL, err))
        return false;
    /* A shared ledger's other settings change only by a retrain, so that one node's config cannot
     * overrule the others'. */
    if (store_is_shared(writer->store)) {
        wanted.trust_everyone = in_force.settings.trust_everyone;
        wanted.daily_cap = in_force.settings.daily_cap;
        wanted.starter = in_force.settings.starter;
    }
    if (any_feedback != 0 || store_is_shared(writer->store)) {
        wanted.max_features = in_force.settings.max_features;
        wanted.max_age = in_force.settings.max_age;
        wanted.cutoff = in_force.settings.cutoff;
    }
    return learner_equal(&wanted, &in_force.settings) ||
           (ledger_begin(writer->store, err) &&
            writer_end(writer, writer_append_rebuild(writer, &wanted, err), err));
}

/* If the disk fails, the old settings stay, and stats asks for a retrain. */
static void record_settings(struct writer *writer)
{
    struct error err;
    bool ok = append_configured_settings(writer, &err);
    writer->settings_due = !ok && store_is_shared(writer->store);
    if (!ok)
        log_event(LOG_LEVEL_WARNING, "settings_not_recorded", "error=%s", err.text);
}

void writer_note_reload(struct writer *writer)
{
    writer->reloads++;
}

bool writer_reload_is_pending(const struct writer *writer)
{
    return writer->reloads != writer->reloads_recorded;
}

static void record_reload(struct writer *writer)
{
    int64_t reloads = writer->reloads;
    struct error met_again; /* by the caller's own catch_up() */
    if (reloads == writer->reloads_recorded)
        return;
    record_settings(writer);
    catch_up(writer, &met_again);
    writer->reloads_recorded = reloads;
}

bool writer_begin(struct writer *writer, struct error *err)
{
    record_reload(writer);
    writer->appended = writer->revises = false;
    if (ledger_begin(writer_store(writer), err)) {
        if (catch_up(writer, err))
            return true;
        ledger_rollback(writer->store);
    }
    return health_note(writer->core->health, ACTIVITY_LEDGER, false, err);
}

static bool record_change(struct writer *writer, writer_change_fn *append, void *context,
                          bool *revises, struct error *err)
{
    turn_take(writer->turn);
    bool ok = writer_begin(writer, err) && writer_end(writer, append(writer, context, err), err) &&
              catch_up(writer, err);
    *revises = writer->revises;
    turn_end(writer->turn);
    return ok;
}

bool writer_record(struct writer *writer, writer_change_fn *append, void *context,
                   struct error *err)
{
    return record_change(writer, append, context, &(bool){ false }, err);
}

bool writer_await_model(struct writer *writer, struct error *err)
{
    return rebuilder_wait(writer->core->rebuilder, err) ||
           error_set(err, err->kind, "the change is recorded, but %s", err->text);
}

bool writer_change(struct writer *writer, writer_change_fn *append, void *context,
                   struct error *err)
{
    bool revises;
    return record_change(writer, append, context, &revises, err) &&
           (!revises || writer_await_model(writer, err));
}

void writer_follow(struct writer *writer)
{
    struct error err;
    record_reload(writer);
    bool ok = ledger_follow(writer_store(writer), &err) && catch_up(writer, &err);
    health_note(writer->core->health, ACTIVITY_FOLLOW, ok, &err);
    if (ok && writer->settings_due)
        record_settings(writer);
    if (writer->inexact.kind != 0 && !rebuilder_is_pending(writer->core->rebuilder)) {
        log_event(LOG_LEVEL_WARNING, "model_inexact", "error=%s remedy=%s", writer->inexact.text,
                  "rebuilding from the ledger");
        rebuilder_note_built(writer->core->rebuilder, 0);
    }
}

void writer_flush_history(struct writer *writer)
{
    struct core *core = writer->core;
    struct error err;
    if (history_queue_length(core->history) == 0)
        return;
    struct settings *settings = state_settings(core->state);
    int64_t max_bytes = settings->config.history.max_size;
    settings_release(settings);
    turn_take(writer->turn);
    if (history_queue_length(core->history) > 0)
        health_note(core->health, ACTIVITY_HISTORY,
                    history_queue_write(core->history, writer->store, max_bytes, &err), &err);
    turn_end(writer->turn);
}

int64_t writer_unsaved(const struct writer *writer)
{
    const struct learned_counts *counts = &writer_learned(writer)->counts;
    bool fit = writer->inexact.kind == 0 && counts->revised_at != 0;
    return fit ? counts->position - writer->saved_at : 0;
}

void writer_note_saved(struct writer *writer, int64_t position)
{
    turn_take(writer->turn);
    writer->saved_at = position;
    turn_end(writer->turn);
}

bool writer_install(struct writer *writer, struct learned **learned, int64_t saved_at,
                    struct error *err)
{
    size_t applied;
    turn_take(writer->turn);
    bool ok = (writer_learned(writer) == NULL || catch_up(writer, err)) &&
              replay_catch_up(writer->worker, *learned, &applied, err);
    if (ok) {
        *learned = state_swap_learned(writer->core->state, *learned);
        rebuilder_note_built(writer->core->rebuilder, writer_learned(writer)->counts.revised_at);
        writer->inexact.kind = 0;
        writer->saved_at = saved_at;
    }
    turn_end(writer->turn);
    return ok;
}

struct writer *writer_new(struct core *core, struct store *store, struct error *err)
{
    struct writer *writer = malloc(sizeof *writer);
    if (writer == NULL) {
        error_no_memory(err);
        return NULL;
    }
    *writer = (struct writer){ core, turn_new(), .store = store,
                               .worker = worker_take_for_writer(core->workers, err) };
    bool ok = (writer->turn != NULL && writer->worker != NULL) || error_no_memory(err);
    if (ok) {
        turn_take(writer->turn);
        record_settings(writer);
        ok = load_accounts(writer, 0, err);
        turn_end(writer->turn);
    }
    if (ok)
        return writer;
    writer_free(writer);
    return NULL;
}

void writer_free(struct writer *writer)
{
    if (writer == NULL)
        return;
    worker_put(writer->worker);
    free(writer->turn);
    free(writer);
}
