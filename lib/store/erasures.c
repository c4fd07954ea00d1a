#include "store/erasures.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/array.h"
#include "store/handle.h"
#include "store/ledger.h"
#include "store/sql/facts.h"

struct edit_key {
    int64_t user_hash, time;
};

/* An erasure or a rename. Erasing a user turns the renames that led to their name into erasures. */
struct user_edit {
    struct edit_key key;
    bool erases;
};

/* One name can be edited twice in a second. */
struct edit_count {
    struct edit_key key;
    int64_t count;
    int64_t matched; /* with edits of another ledger */
};

struct user_edits {
    ARRAY_OF(struct user_edit) list; /* oldest first */
    struct map counts;
};

#define NO_EDITS ((struct user_edits){ .counts = MAP_OF(struct edit_count, key) })

static void free_edits(struct user_edits *edits)
{
    array_free(&edits->list);
    map_free(&edits->counts);
}

static int64_t count_of(const struct user_edits *edits, const struct edit_key *key)
{
    const struct edit_count *count = map_get(&edits->counts, key);
    return count != NULL ? count->count : 0;
}

static bool add_edit(struct user_edits *edits, struct user_edit edit)
{
    struct edit_count *count = map_put(&edits->counts, &edit.key);
    edits->list.failed |= count == NULL;
    if (count != NULL)
        count->count++;
    return count != NULL && array_add(&edits->list, edit);
}

static bool note_edit(void *edits, const struct entry *entry)
{
    const struct user_edit edit = { { ledger_edited_user(entry), entry->time },
                                    entry->user[0] == '\0' };
    return edit.key.user_hash == 0 || add_edit(edits, edit);
}

static bool read_edits(struct store *store, struct user_edits *edits, struct error *err)
{
    const struct ledger_query query = { .kinds = 1 << ENTRY_EDIT, .without_samples = true };
    return ledger_read(store, &query, note_edit, edits, err) &&
           (!edits->list.failed || error_no_memory(err));
}

/* Adds the due erasures that are not among the store's own edits. */
static bool read_due(struct store *store, struct user_edits *edits, struct error *err)
{
    struct db_rows rows = { 0 };
    bool ok =
        db_select(store->local, "SELECT name, value FROM facts WHERE name GLOB '" FACT_ERASE "*_*'",
                  DB_NO_ARGS, &rows, err);
    for (size_t i = 0; ok && i < rows.count; i++) {
        const struct db_value *row = db_row(&rows, i);
        struct user_edit edit = { .erases = true };
        char *end;
        edit.key.user_hash = strtoll(row[0].bytes.data + sizeof FACT_ERASE - 1, &end, 10);
        edit.key.time = strtoll(end + 1, NULL, 10);
        while (ok && count_of(edits, &edit.key) < row[1].number)
            ok = add_edit(edits, edit) || error_no_memory(err);
    }
    db_rows_free(&rows);
    return ok;
}

/* Whether `edits` has such an edit that no earlier call has matched. */
static bool match(struct user_edits *edits, const struct edit_key *key)
{
    struct edit_count *count = map_get(&edits->counts, key);
    return count != NULL && count->matched++ < count->count;
}

bool erasures_are_all_in(struct store *store, struct store *copy, bool *all, struct error *err)
{
    struct user_edits own = NO_EDITS, copied = NO_EDITS;
    bool ok = read_edits(store, &own, err);
    read_edits(copy, &copied, &(struct error){ 0 });
    *all = true;
    for (size_t i = 0; i < own.list.count; i++)
        *all &= match(&copied, &own.list.items[i].key) || !own.list.items[i].erases;
    free_edits(&own);
    free_edits(&copied);
    return ok;
}

static bool make_due(struct store *store, const struct edit_key *key, int64_t count,
                     struct error *err)
{
    char name[64];
    snprintf(name, sizeof name, FACT_ERASE "%" PRId64 "_%" PRId64, key->user_hash, key->time);
    return fact_set(store->local, name, count, err);
}

/* What has become of a name since the backup. */
struct fate {
    int64_t user_hash;
    bool erased;
    bool renamed; /* so a later erasure of the name is that of someone else */
};

bool erasures_carry_over(struct store *restored, struct store *replaced, size_t *users, bool *known,
                         struct error *err)
{
    struct user_edits backup = NO_EDITS, later = NO_EDITS;
    struct map fates = MAP_OF(struct fate, user_hash);
    bool ok = read_edits(restored, &backup, err);
    *known = read_edits(replaced, &later, &(struct error){ 0 }) &&
             read_due(replaced, &later, &(struct error){ 0 });
    *users = 0;
    for (size_t i = 0; ok && i < later.list.count; i++) {
        const struct user_edit *edit = &later.list.items[i];
        if (match(&backup, &edit->key))
            continue;
        struct fate *fate = or_no_memory(map_put(&fates, &edit->key.user_hash), err);
        if (!(ok = fate != NULL))
            break;
        fate->renamed |= !edit->erases && !fate->erased;
        if (fate->renamed || !edit->erases)
            continue;
        *users += !fate->erased;
        fate->erased = true;
        ok = make_due(restored, &edit->key, count_of(&later, &edit->key), err);
    }
    free_edits(&backup);
    free_edits(&later);
    map_free(&fates);
    return ok;
}

bool erasures_any_due(struct store *store, bool *any, struct error *err)
{
    int64_t count = 0;
    bool ok =
        db_number(store->local, "SELECT count(*) FROM facts WHERE name GLOB '" FACT_ERASE "*'",
                  DB_NO_ARGS, &count, err);
    *any = count > 0;
    return ok;
}

bool erasures_repeat(struct store *store, size_t *count, struct error *err)
{
    struct user_edits edits = NO_EDITS;
    bool ok = read_edits(store, &edits, err);
    size_t done = edits.list.count;
    ok = ok && read_due(store, &edits, err);
    *count = edits.list.count - done;
    for (size_t i = done; ok && i < edits.list.count; i++) {
        const struct edit_key *key = &edits.list.items[i].key;
        ok = ledger_erase_hash(store, key->user_hash, key->time, err);
    }
    free_edits(&edits);
    return ok && db_run(store->local, "DELETE FROM facts WHERE name GLOB '" FACT_ERASE "*'",
                        DB_NO_ARGS, err);
}
