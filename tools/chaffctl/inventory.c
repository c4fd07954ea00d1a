#include "tools/chaffctl/inventory.h"

#include "base/text.h"
#include "tools/chaffctl/fields.h"
#include "tools/chaffctl/table.h"

bool inventory_start(struct inventory *inventory, struct error *err)
{
    inventory->found = json_pack("{s:i, s:i, s:i, s:[], s:[]}", "spam", 0, "ham", 0, "left_out", 0,
                                 "folders", "skipped");
    inventory->index = json_object();
    return (inventory->found != NULL && inventory->index != NULL) || error_no_memory(err);
}

void inventory_free(struct inventory *inventory)
{
    json_decref(inventory->found);
    json_decref(inventory->index);
}

static void count_in(json_t *object, const char *key)
{
    json_t *count = json_object_get(object, key);
    if (count != NULL)
        json_integer_set(count, json_integer_value(count) + 1);
    else
        json_object_set_new(object, key, json_integer(1));
}

/* Takes over the row. NULL without memory. */
static json_t *add_row(struct inventory *inventory, const char *list, const char *key, json_t *row)
{
    bool added = json_array_append_new(field(inventory->found, list), row) == 0 &&
                 json_object_set_nocheck(inventory->index, key, row) == 0;
    return added ? row : NULL;
}

bool inventory_sorted(void *context, const char *user, const char *folder, struct sorting sorting,
                      struct error *err)
{
    struct inventory *inventory = context;
    struct buf key = { 0 };
    buf_printf(&key, "%s\n%s", user, folder); /* no reason holds a newline */
    json_t *row = json_object_get(inventory->index, buf_text(&key));
    if (row == NULL && !key.failed)
        row = add_row(inventory, "folders", buf_text(&key),
                      json_pack("{s:o, s:o, s:i, s:i, s:{}}", "user", text_json(span_of(user)),
                                "folder", text_json(span_of(folder)), "spam", 0, "ham", 0,
                                "left_out"));
    buf_free(&key);
    if (row == NULL)
        return error_no_memory(err);
    if (sorting.label != LABEL_NONE)
        count_in(row, label_names[sorting.label]);
    else
        count_in(field(row, "left_out"), sorting.reason);
    count_in(inventory->found,
             sorting.label != LABEL_NONE ? label_names[sorting.label] : "left_out");
    progress_update(&inventory->progress, ++inventory->count);
    return true;
}

json_t *message_name(const char *path, size_t number)
{
    struct buf name = { 0 };
    buf_add_text(&name, path);
    if (number > 0)
        buf_printf(&name, " (message %zu)", number);
    json_t *text = text_json(buf_span(&name));
    buf_free(&name);
    return text;
}

void inventory_skipped(void *context, const char *path, size_t number, const char *reason)
{
    struct inventory *inventory = context;
    json_t *row = json_object_get(inventory->index, reason);
    if (row == NULL)
        row = add_row(inventory, "skipped", reason,
                      json_pack("{s:s, s:i, s:[]}", "reason", reason, "count", 0, "paths"));
    count_in(row, "count");
    if (json_array_size(field(row, "paths")) < INVENTORY_MAX_NAMED)
        json_array_append_new(field(row, "paths"), message_name(path, number));
}

static void add_left_out(struct table *table, json_t *reasons)
{
    struct buf text = { 0 };
    const char *reason;
    json_t *count;
    json_object_foreach (reasons, reason, count)
        buf_printf(&text, "%s%lld %s", text.len > 0 ? ", " : "", json_integer_value(count), reason);
    table_styled(table, STYLE_FAINT, "%s", buf_text(&text));
    buf_free(&text);
}

void inventory_show_folders(const json_t *found)
{
    if (json_array_size(field(found, "folders")) == 0)
        return;
    struct table table;
    table_start(&table, "User|Folder|>Spam|>Ham|Left out");
    const json_t *row;
    FOR_EACH (row, field(found, "folders")) {
        table_fields(&table, row, "user:user|folder|spam:int|ham:int");
        add_left_out(&table, field(row, "left_out"));
    }
    table_print(&table);
}

void inventory_show_skipped(const json_t *found, size_t paths_per_reason)
{
    if (json_array_size(field(found, "skipped")) > 0)
        say_heading("Skipped");
    const json_t *row;
    FOR_EACH (row, field(found, "skipped")) {
        const json_t *paths = field(row, "paths");
        size_t shown = 0;
        say("%s:", field_text(row, "reason"));
        for (; shown < json_array_size(paths) && shown < paths_per_reason; shown++)
            say("  %s", json_string_value(json_array_get(paths, shown)));
        if (field_int(row, "count") > (long long)shown)
            say("  and %lld more", field_int(row, "count") - (long long)shown);
    }
}

void inventory_show_totals(const json_t *found)
{
    long long skipped = 0;
    const json_t *row;
    FOR_EACH (row, field(found, "skipped"))
        skipped += field_int(row, "count");
    say("Found %lld spam and %lld ham; %lld left out, %lld skipped.", field_int(found, "spam"),
        field_int(found, "ham"), field_int(found, "left_out"), skipped);
}
