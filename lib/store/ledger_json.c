/* Ledger entries whose data is JSON. */
#include <stdlib.h>

#include "store/ledger.h"

bool ledger_append_json(struct store *store, struct entry *entry, json_t *data, struct error *err)
{
    char *text = data == NULL ? NULL : json_dumps(data, JSON_COMPACT);
    json_decref(data);
    entry->data = span_of(text);
    bool ok = text != NULL ? ledger_append(store, entry, err) : error_no_memory(err);
    entry->data = (struct span){ 0 };
    free(text);
    return ok;
}

json_t *entry_data(const struct entry *entry, struct error *err)
{
    json_t *data = json_loadb(entry->data.data, entry->data.len, 0, NULL);
    if (data == NULL)
        error_format(err, ERROR_DAMAGED, "ledger entry %lld cannot be read", (long long)entry->seq);
    return data;
}

struct first {
    int64_t *seq;
    json_t **data;
};

static bool take_first(void *context, const struct entry *entry)
{
    const struct first *first = context;
    struct error unreadable;
    *first->seq = entry->seq;
    if (first->data != NULL)
        *first->data = entry_data(entry, &unreadable);
    return false;
}

bool ledger_first(struct store *store, struct ledger_query query, int64_t *seq, json_t **data,
                  struct error *err)
{
    query.limit = 1;
    query.without_samples = true;
    *seq = 0;
    if (data != NULL)
        *data = NULL;
    return ledger_read(store, &query, take_first, &(struct first){ seq, data }, err);
}

const char *entry_text(const json_t *data, const char *name)
{
    const char *text = json_string_value(json_object_get(data, name));
    return text != NULL ? text : "";
}

int64_t entry_number(const json_t *data, const char *name)
{
    return json_integer_value(json_object_get(data, name));
}

bool entry_flag(const json_t *data, const char *name)
{
    return json_is_true(json_object_get(data, name));
}
