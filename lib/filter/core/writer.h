/* The one writing connection. Threads take turns with it, and whoever has the turn also applies
 * new ledger entries, so that they reach memory in order. */
#ifndef FILTER_CORE_WRITER_H
#define FILTER_CORE_WRITER_H
#include "filter/core/core.h"
#include "filter/core/turn.h"

struct writer;

/* Records the configured learner settings, if they may take effect, and loads the accounts. The
 * connection stays the caller's to close. writer_install() must follow. */
struct writer *writer_new(struct core *core, struct store *store, struct error *err);
void writer_free(struct writer *writer);

struct turn *writer_turn(const struct writer *writer);

/* The store, for the calls that do not use its connection. */
const struct store *writer_files(const struct writer *writer);

/* Has the next holder of the turn record the learner settings of the config. It does not wait. */
void writer_note_reload(struct writer *writer);
bool writer_reload_is_pending(const struct writer *writer);

/* These take the turn themselves. */

/* Runs `append` inside a transaction. On success, its entries are durable and applied. If one
 * is a revision, this returns when the new model serves. */
typedef bool writer_change_fn(struct writer *writer, void *context, struct error *err);
bool writer_change(struct writer *writer, writer_change_fn *append, void *context,
                   struct error *err);

/* The same in two halves, so that a revision can let the next one in before it waits. */
bool writer_record(struct writer *writer, writer_change_fn *append, void *context,
                   struct error *err);
bool writer_await_model(struct writer *writer, struct error *err);

/* Returns when the scans so far are in the store, or writing them has failed. */
void writer_flush_history(struct writer *writer);

/* Brings *learned up to date, and swaps it with the one that serves. `saved_at` is the position
 * of the snapshot that it started from, or 0. */
bool writer_install(struct writer *writer, struct learned **learned, int64_t saved_at,
                    struct error *err);
void writer_note_saved(struct writer *writer, int64_t position);

/* The rest need the turn. */

struct store *writer_store(const struct writer *writer);
const struct accounts *writer_accounts(const struct writer *writer);
const struct learned *writer_learned(const struct writer *writer);

/* False while a rebuild is due, so that the labels in memory may not be those of the ledger. */
bool writer_is_exact(const struct writer *writer);

/* Opens a transaction, with memory up to date. */
bool writer_begin(struct writer *writer, struct error *err);

/* These set the entry's time and number. The second takes over `data`, which may be NULL after a
 * failed allocation. For the third, NULL keeps the settings in force. */
bool writer_append(struct writer *writer, struct entry *entry, struct error *err);
bool writer_append_json(struct writer *writer, struct entry *entry, json_t *data,
                        struct error *err);
bool writer_append_rebuild(struct writer *writer, const struct learner_settings *settings,
                           struct error *err);

/* Commits if `ok`, else rolls back. The entries are not applied yet. */
bool writer_end(struct writer *writer, bool ok, struct error *err);

/* Applies the next entry. `message` is as for replay_entry(). Feedback never fails. */
bool writer_apply(struct writer *writer, const struct entry *entry, struct tokenized *message,
                  struct error *err);

/* Applies what other nodes have appended, and has a model that a failure left inexact rebuilt. */
void writer_follow(struct writer *writer);

/* How many entries the newest snapshot lacks; 0 for a model that is not fit to be saved. */
int64_t writer_unsaved(const struct writer *writer);
#endif
