#include "report/parts.h"

json_t *report_merge(json_t *object, json_t *more)
{
    if (json_object_update_new(object, more) == 0)
        return object;
    json_decref(object);
    return NULL;
}

bool report_append(json_t **array, json_t *item)
{
    if (json_array_append_new(*array, item) == 0)
        return true;
    json_decref(*array);
    *array = NULL;
    return false;
}

json_t *report_finish(json_t *report, struct error *err)
{
    if (report == NULL)
        (void)error_no_memory(err);
    return report;
}

json_t *report_label(enum label label)
{
    return label == LABEL_NONE ? json_null() : json_string(label_names[label]);
}

const char *scope_user(const struct report_scope *scope)
{
    return scope->user != NULL && scope->user[0] != '\0' ? scope->user : NULL;
}

bool scope_check(const struct report_scope *scope, struct error *err)
{
    return scope->admin || scope_user(scope) != NULL ||
           error_set(err, ERROR_DENIED, "only the admin may see everyone's mail");
}

bool feedback_is_current(struct filter *filter, const struct entry *entry)
{
    return entry->label != LABEL_NONE &&
           filter_current_label(filter, entry->user, &entry->fingerprint).entry == entry->seq;
}
