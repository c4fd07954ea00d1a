#include "filter/core/state.h"

#include <assert.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/rwlock.h"
#include "filter/core/locks.h"

struct state {
    pthread_mutex_t settings_lock;
    struct rwlock accounts_lock, learned_lock, contacts_lock;
    struct settings *settings;
    struct accounts accounts;
    struct learned *learned;
    struct contacts contacts;
};

struct state *state_new(struct settings *settings, struct error *err)
{
    struct state *state = malloc(sizeof *state);
    if (state == NULL) {
        settings_release(settings);
        error_no_memory(err);
        return NULL;
    }
    *state = (struct state){ PTHREAD_MUTEX_INITIALIZER,
                             RWLOCK_INITIALIZER,
                             RWLOCK_INITIALIZER,
                             RWLOCK_INITIALIZER,
                             settings,
                             ACCOUNTS_EMPTY,
                             .learned = NULL };
    return state;
}

void state_free(struct state *state)
{
    if (state == NULL)
        return;
    settings_release(state->settings);
    accounts_free(&state->accounts);
    learned_free(state->learned);
    contacts_free(&state->contacts);
    free(state);
}

struct settings *state_settings(struct state *state)
{
    pthread_mutex_lock(&state->settings_lock);
    struct settings *settings = settings_hold(state->settings);
    pthread_mutex_unlock(&state->settings_lock);
    return settings;
}

void state_replace_settings(struct state *state, struct settings *settings)
{
    pthread_mutex_lock(&state->settings_lock);
    struct settings *old = state->settings;
    state->settings = settings;
    pthread_mutex_unlock(&state->settings_lock);
    settings_release(old);
}

const struct accounts *state_read_accounts(struct state *state)
{
    lock_note_taken(LOCK_ACCOUNTS);
    rwlock_read(&state->accounts_lock);
    return &state->accounts;
}

struct accounts *state_write_accounts(struct state *state)
{
    assert(lock_is_held(LOCK_TURN));
    lock_note_taken(LOCK_ACCOUNTS);
    rwlock_write(&state->accounts_lock);
    return &state->accounts;
}

void state_unlock_accounts(struct state *state)
{
    rwlock_unlock(&state->accounts_lock);
    lock_note_released(LOCK_ACCOUNTS);
}

struct learned *state_write_learned(struct state *state)
{
    assert(lock_is_held(LOCK_TURN));
    lock_note_taken(LOCK_LEARNED);
    rwlock_write(&state->learned_lock);
    return state->learned;
}

void state_unlock_learned(struct state *state)
{
    rwlock_unlock(&state->learned_lock);
    lock_note_released(LOCK_LEARNED);
}

const struct contacts *state_read_contacts(struct state *state)
{
    lock_note_taken(LOCK_CONTACTS);
    rwlock_read(&state->contacts_lock);
    return &state->contacts;
}

struct contacts *state_write_contacts(struct state *state)
{
    lock_note_taken(LOCK_CONTACTS);
    rwlock_write(&state->contacts_lock);
    return &state->contacts;
}

void state_unlock_contacts(struct state *state)
{
    rwlock_unlock(&state->contacts_lock);
    lock_note_released(LOCK_CONTACTS);
}

struct learned *state_swap_learned(struct state *state, struct learned *learned)
{
    struct learned *old = state_write_learned(state);
    state->learned = learned;
    state_unlock_learned(state);
    return old;
}

struct filter_view filter_view_open(struct state *state)
{
    const struct accounts *accounts = state_read_accounts(state);
    lock_note_taken(LOCK_LEARNED);
    rwlock_read(&state->learned_lock);
    return (struct filter_view){ state_settings(state), accounts, state->learned,
                                 state_read_contacts(state) };
}

void filter_view_close(struct state *state, const struct filter_view *view)
{
    state_unlock_contacts(state);
    state_unlock_learned(state);
    state_unlock_accounts(state);
    settings_release(view->settings);
}

struct learner_settings state_learner_settings(struct state *state)
{
    struct filter_view view = filter_view_open(state);
    struct learner_settings settings = view.learned->settings;
    filter_view_close(state, &view);
    return settings;
}

struct learned_counts state_counts(struct state *state)
{
    struct filter_view view = filter_view_open(state);
    struct learned_counts counts = view.learned->counts;
    filter_view_close(state, &view);
    return counts;
}

const struct accounts *state_accounts(const struct state *state)
{
    assert(lock_is_held(LOCK_TURN));
    return &state->accounts;
}

const struct learned *state_learned(const struct state *state)
{
    assert(lock_is_held(LOCK_TURN));
    return state->learned;
}
