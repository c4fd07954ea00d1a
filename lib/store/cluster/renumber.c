#include "store/cluster/renumber.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

static int64_t new_number(const move_list *moves, int64_t seq)
{
    size_t low = 0, high = moves->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (moves->items[middle].after < seq)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 ? seq + moves->items[low - 1].by : seq;
}

static void renumber_value(const move_list *moves, json_t *seq)
{
    json_integer_set(seq, new_number(moves, json_integer_value(seq)));
}

/* These change one kind of data in place. False without memory. */
typedef bool renumber_fn(const move_list *moves, json_t *data);

/* Every list in an edit is one of entries. */
static bool renumber_edit(const move_list *moves, json_t *data)
{
    for (void *at = json_object_iter(data); at != NULL; at = json_object_iter_next(data, at)) {
        const json_t *list = json_object_iter_value(at);
        for (size_t i = 0; i < json_array_size(list); i++)
            renumber_value(moves, json_array_get(list, i));
    }
    return true;
}

static bool renumber_sweep(const move_list *moves, json_t *data)
{
    renumber_value(moves, json_object_get(data, "sweep"));
    return true;
}

/* Each contact is a word, whose last field is an entry's number in hexadecimal. */
static bool renumber_contacts(const move_list *moves, json_t *data)
{
    struct buf text = { 0 };
    const char *word = json_string_value(json_object_get(data, "contacts"));
    for (const char *end; word != NULL && (end = strchr(word, ' ')) != NULL; word = end + 1) {
        const char *colon = memrchr(word, ':', (size_t)(end - word));
        if (colon != NULL)
            buf_printf(&text, "%.*s:%" PRIx64 " ", (int)(colon - word), word,
                       (uint64_t)new_number(moves, strtoll(colon + 1, NULL, 16)));
    }
    bool ok =
        json_object_set_new(data, "contacts", json_string(buf_text(&text))) == 0 && !text.failed;
    buf_free(&text);
    return ok;
}

/* A range falls apart where its entries move by different amounts. */
static bool renumber_undo(const move_list *moves, json_t *data)
{
    json_t *ranges = json_array(), *range, *end = NULL;
    size_t i;
    bool ok = true;
    json_array_foreach(json_object_get(data, "ranges"), i, range)
    {
        int64_t last = json_integer_value(json_array_get(range, 1));
        for (int64_t seq = json_integer_value(json_array_get(range, 0)); ok && seq <= last; seq++) {
            json_int_t number = new_number(moves, seq);
            if (end == NULL || number != json_integer_value(end) + 1) {
                ok = json_array_append_new(ranges, json_pack("[II]", number, number)) == 0;
                end = json_array_get(json_array_get(ranges, json_array_size(ranges) - 1), 1);
            }
            json_integer_set(end, number);
        }
    }
    return json_object_set_new(data, "ranges", ranges) == 0 && ok;
}

static renumber_fn *const renumberers[ENTRY_KIND_COUNT] = {
    [ENTRY_UNDO] = renumber_undo,
    [ENTRY_EDIT] = renumber_edit,
    [ENTRY_CONTACTS] = renumber_contacts,
    [ENTRY_SWEEP] = renumber_sweep,
};

static bool renumber_data(const move_list *moves, struct entry *entry, struct buf *room,
                          struct error *err)
{
    json_t *data = json_loadb(entry->data.data, entry->data.len, 0, NULL);
    if (data == NULL)
        return error_set(err, ERROR_DAMAGED, "cannot read ledger entry %" PRId64, entry->seq);
    char *text = renumberers[entry->kind](moves, data) ? json_dumps(data, JSON_COMPACT) : NULL;
    buf_clear(room);
    if (text != NULL)
        buf_add_text(room, text);
    entry->data = buf_span(room);
    bool ok = (text != NULL && !room->failed) || error_no_memory(err);
    free(text);
    json_decref(data);
    return ok;
}

bool renumber_entry(const move_list *moves, struct entry *entry, struct buf *room,
                    struct error *err)
{
    bool ok = renumberers[entry->kind] == NULL || renumber_data(moves, entry, room, err);
    entry->seq = new_number(moves, entry->seq);
    entry->batch = new_number(moves, entry->batch);
    return ok;
}
