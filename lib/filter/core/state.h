/* What scans read, shared between threads: the settings, the accounts, the learned state and the
 * contacts. */
#ifndef FILTER_CORE_STATE_H
#define FILTER_CORE_STATE_H
#include "policy/score.h"

struct state;

/* Takes over the hold on the settings. It has no learned state until one is swapped in. */
struct state *state_new(struct settings *settings, struct error *err);
void state_free(struct state *state);

/* The settings in force, for settings_release(). Neither call waits for a reader. */
struct settings *state_settings(struct state *state);
void state_replace_settings(struct state *state, struct settings *settings);

/* Keeps all four from changing until the view is closed. Views do not nest. */
struct filter_view filter_view_open(struct state *state);
void filter_view_close(struct state *state, const struct filter_view *view);

/* Copies of the settings that the serving model was built with, and of its counts. */
struct learner_settings state_learner_settings(struct state *state);
struct learned_counts state_counts(struct state *state);

/* As a view, but of the accounts alone, which does not wait while feedback is being applied. */
const struct accounts *state_read_accounts(struct state *state);
void state_unlock_accounts(struct state *state);

/* The contacts alone. Any thread may change them. */
const struct contacts *state_read_contacts(struct state *state);
struct contacts *state_write_contacts(struct state *state);
void state_unlock_contacts(struct state *state);

/* The rest need the writer's turn. Only its holder changes these, so it reads without locks. */
const struct accounts *state_accounts(const struct state *state);
const struct learned *state_learned(const struct state *state);

/* For changing them. Readers wait until they are unlocked. */
struct accounts *state_write_accounts(struct state *state);
struct learned *state_write_learned(struct state *state);
void state_unlock_learned(struct state *state);

/* Returns the one that it replaces. */
struct learned *state_swap_learned(struct state *state, struct learned *learned);
#endif
