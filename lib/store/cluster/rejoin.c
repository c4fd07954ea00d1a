#include "store/cluster/rejoin.h"

#include <stdio.h>

#include "base/map.h"
#include "store/cluster/commits.h"
#include "store/cluster/renumber.h"
#include "store/sql/edit.h"
#include "store/sql/entries.h"
#include "store/sql/history_row.h"

struct report_key {
    struct digest message;
    int64_t user_hash;
};

struct later_report {
    struct report_key key;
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
    struct map reports; /* struct later_report */
    ARRAY_OF(struct later_edit) edits;
    struct buf settings; /* the data of its last rebuild entry, or else of the local one */
};

static struct report_key key_of(const struct entry *entry)
{
    return (struct report_key){ entry->fingerprint, scan_user_hash(entry->user) };
}

static bool note_later(void *context, const struct entry *entry, struct error *err)
{
    struct merge *merge = context;
    if (entry->kind == ENTRY_FEEDBACK) {
        const struct report_key key = key_of(entry);
        struct later_report *report = or_no_memory(map_put(&merge->reports, &key), err);
        if (report != NULL && entry->time > report->time)
            report->time = entry->time;
        return report != NULL;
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
 * follows a later rename or erasure of its user, and yields to their later word on its message. */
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
    const struct report_key key = key_of(entry);
    const struct later_report *later = map_get(&merge->reports, &key);
    return entry->kind != ENTRY_FEEDBACK || later == NULL || later->time < entry->time;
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
                           .reports = MAP_OF(struct later_report, key) };
    commit_list lost = { 0 };
    bool ok = read_later(&merge, common, err) && commits_read(merge.local, common, &lost, err);
    for (size_t i = 0; ok && i < lost.count; i++)
        ok = send_commit(&merge, i > 0 ? lost.items[i - 1].seq : common, &lost.items[i], err);
    ok = ok && (merge.head == head || send_ending(&merge, err));
    array_free(&lost);
    array_free(&merge.moves);
    array_free(&merge.edits);
    map_free(&merge.commits);
    map_free(&merge.reports);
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
