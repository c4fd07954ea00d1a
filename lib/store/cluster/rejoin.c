#include "store/cluster/rejoin.h"

#include <jansson.h>
#include <sodium.h>
#include <stdio.h>

#include "base/map.h"
#include "store/cluster/commits.h"
#include "store/cluster/renumber.h"
#include "store/sql/edit.h"
#include "store/sql/entries.h"
#include "store/sql/history_row.h"

/* What an entry decides for a user: a message's label, a sender's place on their list, their
 * settings or their alarm. */
struct choice_key {
    struct digest subject;
    int64_t user_hash, kind;
};

#define CHOICE_KINDS                                                                               \
    (1U << ENTRY_FEEDBACK | 1U << ENTRY_LIST | 1U << ENTRY_SETTINGS | 1U << ENTRY_ALARM)

struct later_choice {
    struct choice_key key;
    int64_t time;
};

struct later_edit {
    int64_t user_hash, time;
    char to[USER_SIZE];
};

struct placed_commit {
    int64_t origin, seq;
};

struct merge {
    struct db *local, *shared;
    int64_t head; /* of the shared ledger */
    int64_t time; /* of the last lost entry */
    move_list moves;
    struct buf room;

    /* What the shared ledger has after the fork. */
    struct map commits; /* struct placed_commit */
    struct map choices; /* struct later_choice */
    ARRAY_OF(struct later_edit) edits;
    struct buf settings; /* the data of its last rebuild entry, or else of the local one */
};

static struct choice_key key_of(const struct entry *entry)
{
    struct choice_key key = { entry->fingerprint, scan_user_hash(entry->user), entry->kind };
    if (entry->kind == ENTRY_LIST) {
        json_t *data = json_loadb(entry->data.data, entry->data.len, 0, NULL);
        const json_t *sender = json_object_get(data, "sender");
        crypto_generichash(key.subject.bytes, sizeof key.subject.bytes,
                           (const uint8_t *)json_string_value(sender), json_string_length(sender),
                           NULL, 0);
        json_decref(data);
    }
    return key;
}

static bool note_later(void *context, const struct entry *entry, struct error *err)
{
    struct merge *merge = context;
    if (CHOICE_KINDS >> entry->kind & 1) {
        const struct choice_key key = key_of(entry);
        struct later_choice *choice = or_no_memory(map_put(&merge->choices, &key), err);
        if (choice != NULL && entry->time > choice->time)
            choice->time = entry->time;
        return choice != NULL;
    }
    if (entry->kind == ENTRY_EDIT) {
        struct later_edit edit = { edit_user_hash(entry), entry->time, "" };
        snprintf(edit.to, sizeof edit.to, "%s", entry->user);
        return edit.user_hash == 0 || array_add(&merge->edits, edit) || error_no_memory(err);
    }
    if (entry->kind == ENTRY_REBUILD) {
        buf_clear(&merge->settings);
        buf_add(&merge->settings, entry->data.data, entry->data.len);
    }
    return !merge->settings.failed || error_no_memory(err);
}

static bool read_later(struct merge *merge, int64_t common, struct error *err)
{
    commit_list later = { 0 };
    int64_t rebuilt_at;
    bool ok = db_number(merge->local, "SELECT max(seq) FROM ledger WHERE kind = ?1 AND kind <> 0",
                        DB_ARGS(db_int(ENTRY_REBUILD)), &rebuilt_at, err) &&
              entries_each(merge->local, rebuilt_at - 1, rebuilt_at, note_later, merge, err) &&
              entries_each(merge->shared, common, INT64_MAX, note_later, merge, err) &&
              commits_read(merge->shared, common, &later, err);
    for (size_t i = 0; ok && i < later.count; i++) {
        struct placed_commit *placed =
            or_no_memory(map_put(&merge->commits, &later.items[i].origin), err);
        if ((ok = placed != NULL))
            placed->seq = later.items[i].seq;
    }
    array_free(&later);
    return ok;
}

/* A lost entry comes after those that were made in its absence, but must not overrule them: it
 * follows a later rename or erasure of its user, and yields to a later choice on the same thing. */
static bool is_still_wanted(const struct merge *merge, struct entry *entry)
{
    for (size_t i = 0; i < merge->edits.count; i++) {
        const struct later_edit *edit = &merge->edits.items[i];
        if (edit->time < entry->time || edit->user_hash != scan_user_hash(entry->user))
            continue;
        entry->user = edit->to;
        if (edit->to[0] == '\0')
            return entry->kind == ENTRY_EDIT; /* see edit.h */
    }
    const struct choice_key key = key_of(entry);
    const struct later_choice *later = map_get(&merge->choices, &key);
    return later == NULL || later->time < entry->time;
}

static bool send_entry(void *context, const struct entry *lost, struct error *err)
{
    struct merge *merge = context;
    struct entry entry = *lost;
    merge->time = entry.time;
    if (!is_still_wanted(merge, &entry))
        return true;
    return renumber_entry(&merge->moves, &entry, &merge->room, err) &&
           entries_add(merge->shared, &entry, err);
}

/* The commit holds the entries after `after`. */
static bool send_commit(struct merge *merge, int64_t after, const struct commit *lost,
                        struct error *err)
{
    const struct placed_commit *placed = map_get(&merge->commits, &lost->origin);
    const struct move move = { after,
                               placed != NULL ? placed->seq - lost->seq : merge->head - after };
    if (!array_add(&merge->moves, move))
        return error_no_memory(err);
    if (placed != NULL)
        return true;
    merge->head = lost->seq + move.by;
    return entries_each(merge->local, after, lost->seq, send_entry, merge, err) &&
           commits_add(merge->shared, commit_new(merge->head, lost->origin), err);
}

static bool send_ending(struct merge *merge, struct error *err)
{
    buf_clear(&merge->room);
    if (!edit_describe(&(struct edit){ 0 }, &merge->room, err))
        return false;
    const struct entry edit = { merge->head + 1, merge->time, ENTRY_EDIT, "",
                                .data = buf_span(&merge->room) },
                       rebuild = { merge->head + 2, merge->time, ENTRY_REBUILD, "",
                                   .data = buf_span(&merge->settings) };
    return entries_add(merge->shared, &edit, err) && entries_add(merge->shared, &rebuild, err) &&
           commits_add(merge->shared, commit_new(rebuild.seq, 0), err);
}

static bool send_fork(struct cluster *cluster, int64_t common, int64_t head, struct error *err)
{
    struct merge merge = { cluster->local, cluster->db, head,
                           .commits = MAP_OF(struct placed_commit, origin),
                           .choices = MAP_OF(struct later_choice, key) };
    commit_list lost = { 0 };
    bool ok = read_later(&merge, common, err) && commits_read(merge.local, common, &lost, err);
    for (size_t i = 0; ok && i < lost.count; i++)
        ok = send_commit(&merge, i > 0 ? lost.items[i - 1].seq : common, &lost.items[i], err);
    ok = ok && (merge.head == head || send_ending(&merge, err));
    array_free(&lost);
    array_free(&merge.moves);
    array_free(&merge.edits);
    map_free(&merge.commits);
    map_free(&merge.choices);
    buf_free(&merge.room);
    buf_free(&merge.settings);
    return ok;
}

bool rejoin_send(struct cluster *cluster, int64_t common, bool *forked, struct error *err)
{
    int64_t head;
    if (!cluster_lock(cluster->db, LOCK_HISTORY, err) || !entries_head(cluster->db, &head, err))
        return false;
    *forked = head > common;
    return *forked ? send_fork(cluster, common, head, err)
                   : commits_copy(cluster->local, cluster->db, err);
}

bool rejoin_rewind(struct cluster *cluster, int64_t common, struct error *err)
{
    struct db *local = cluster->local, *shared = cluster->db;
    bool ok = db_begin(shared, DB_READ, err) && db_begin(local, DB_WRITE, err) &&
              entries_rewind(local, common, err) &&
              db_run(local, "DELETE FROM commits WHERE seq > ?1", DB_ARGS(db_int(common)), err) &&
              commits_copy(shared, local, err);
    return db_end(shared, db_end(local, ok, err), err);
}
