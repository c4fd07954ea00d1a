#include "store/cluster/renumber.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdlib.h>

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

/* Every list in an edit is one of entries. */
static void renumber_edit(const move_list *moves, json_t *data)
{
    const char *name;
    json_t *list, *seq;
    size_t i;
    json_object_foreach (data, name, list)
        json_array_foreach(list, i, seq)
            json_integer_set(seq, new_number(moves, json_integer_value(seq)));
}

/* A range falls apart where its entries move by different amounts. False without memory. */
static bool renumber_undo(const move_list *moves, json_t *data, int64_t own)
{
    json_t *ranges = json_array(), *range, *end = NULL;
    size_t i;
    bool ok = true;
    json_array_foreach(json_object_get(data, "ranges"), i, range)
    {
        int64_t last = json_integer_value(json_array_get(range, 1));
        for (int64_t seq = json_integer_value(json_array_get(range, 0));
             ok && seq <= last && seq < own; seq++) {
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

static bool renumber_data(const move_list *moves, struct entry *entry, struct buf *room,
                          struct error *err)
{
    json_t *data = json_loadb(entry->data.data, entry->data.len, 0, NULL);
    if (data == NULL)
        return error_set(err, ERROR_DAMAGED, "cannot read ledger entry %" PRId64, entry->seq);
    if (entry->kind == ENTRY_EDIT)
        renumber_edit(moves, data);
    char *text = entry->kind == ENTRY_EDIT || renumber_undo(moves, data, entry->seq)
                     ? json_dumps(data, JSON_COMPACT)
                     : NULL;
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
    bool ok = (entry->kind != ENTRY_EDIT && entry->kind != ENTRY_UNDO) ||
              renumber_data(moves, entry, room, err);
    entry->seq = new_number(moves, entry->seq);
    entry->batch = new_number(moves, entry->batch);
    return ok;
}
