#include "tools/chaffctl/inventory.h"

#include "base/text.h"
#include "tools/chaffctl/fields.h"
#include "tools/chaffctl/table.h"

#define SHOWN 5 /* users, and skipped files for each reason */

bool inventory_start(struct inventory *inventory, struct error *err)
{
    inventory->found = json_pack("{s:i, s:i, s:i, s:i, s:[], s:[]}", "spam", 0, "ham", 0, "sent", 0,
                                 "left_out", 0, "folders", "skipped");
    inventory->index = json_object();
    return (inventory->found != NULL && inventory->index != NULL) || error_no_memory(err);
}

void inventory_free(struct inventory *inventory)
{
    json_decref(inventory->found);
    json_decref(inventory->index);
}

static void count_in(json_t *object, const char *key, json_int_t more)
{
    json_t *count = json_object_get(object, key);
    if (count != NULL)
        json_integer_set(count, json_integer_value(count) + more);
    else
        json_object_set_new(object, key, json_integer(more));
}

static json_t *new_folder_row(const char *user, const char *folder)
{
    struct buf name = { 0 };
    folder_decode(&name, folder);
    json_t *row = json_pack("{s:o, s:s, s:i, s:i, s:i, s:{}}", "user", text_json(span_of(user)),
                            "folder", buf_text(&name), "spam", 0, "ham", 0, "sent", 0, "left_out");
    buf_free(&name);
    return row;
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
        row = add_row(inventory, "folders", buf_text(&key), new_folder_row(user, folder));
    buf_free(&key);
    if (row == NULL)
        return error_no_memory(err);
    const char *use = sorting.label != LABEL_NONE ? label_names[sorting.label]
                      : sorting.sent              ? "sent"
                                                  : NULL;
    count_in(use != NULL ? row : field(row, "left_out"), use != NULL ? use : sorting.reason, 1);
    count_in(inventory->found, use != NULL ? use : "left_out", 1);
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
    count_in(row, "count", 1);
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

/* Adds the numbers among one object's members to another's. */
static void add_counts(json_t *total, json_t *counts)
{
    const char *key;
    json_t *count;
    json_object_foreach (counts, key, count)
        if (json_is_integer(count))
            count_in(total, key, json_integer_value(count));
}

static void show_users(json_t *users)
{
    size_t count = 0;
    const char *user;
    json_t *value;
    say_part(STYLE_PLAIN, "Mail of");
    json_object_foreach (users, user, value)
        if (count++ < SHOWN)
            say_part(STYLE_PLAIN, "%s %s", count > 1 ? "," : "", show_user(user));
    if (count > SHOWN)
        say_part(STYLE_PLAIN, " and %zu more", count - SHOWN);
    fputs("\n\n", stdout);
}

void inventory_show_folders(const json_t *found)
{
    if (json_array_size(field(found, "folders")) == 0)
        return;
    json_t *totals = json_object(), *users = json_object(), *row;
    FOR_EACH (row, field(found, "folders")) {
        const char *name = field_text(row, "folder");
        if (json_object_get(totals, name) == NULL)
            json_object_set_new(totals, name, json_pack("{s:s, s:{}}", "folder", name, "left_out"));
        json_t *total = json_object_get(totals, name);
        add_counts(total, row);
        add_counts(field(total, "left_out"), field(row, "left_out"));
        count_in(total, "users", 1);
        count_in(users, field_text(row, "user"), 1);
    }
    show_users(users);
    struct table table;
    table_start(&table, "Folder|>Users|>Spam|>Ham|>Sent|Left out");
    const char *name;
    json_object_foreach (totals, name, row) {
        table_fields(&table, row, "folder|users:int|spam:int|ham:int|sent:int");
        add_left_out(&table, field(row, "left_out"));
    }
    table_print(&table);
    json_decref(totals);
    json_decref(users);
}

void inventory_show_skipped(const json_t *found)
{
    if (json_array_size(field(found, "skipped")) > 0)
        say_heading("Skipped");
    const json_t *row;
    FOR_EACH (row, field(found, "skipped")) {
        const json_t *paths = field(row, "paths");
        size_t shown = 0;
        say("%s:", field_text(row, "reason"));
        for (; shown < json_array_size(paths) && shown < SHOWN; shown++)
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
    say("Found %lld spam, %lld ham and %lld sent; %lld left out, %lld skipped.",
        field_int(found, "spam"), field_int(found, "ham"), field_int(found, "sent"),
        field_int(found, "left_out"), skipped);
    long long tagged = 0;
    FOR_EACH (row, field(found, "folders"))
        tagged += field_int(field(row, "left_out"), REASON_TAGGED);
    if (tagged > 0)
        say("Left out %lld message%s outside Junk that a filter had tagged as spam.", tagged,
            plural(tagged));
}
