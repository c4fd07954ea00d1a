#include "daemon/core/feedback_list.h"

bool feedback_list_add(struct feedback_list *list, const char *user, enum label label,
                       struct sample *sample, struct error *err)
{
    struct feedback_item item = { strdup(user != NULL ? user : ""), label, sample, list->source,
                                  .if_junked = list->if_junked };
    if (item.user != NULL && sample != NULL && array_add(&list->messages, item))
        return true;
    free(item.user);
    sample_free(sample);
    return error_no_memory(err);
}

bool feedback_list_learn(struct feedback_list *list, size_t first, size_t count,
                         struct filter *filter, struct error *err)
{
    if (count == 0)
        return true;
    struct feedback_item *items = list->messages.items + first;
    struct feedback_request *requests = calloc(count, sizeof *requests);
    struct feedback_result *results = calloc(count, sizeof *results);
    bool ok = (requests != NULL && results != NULL) || error_no_memory(err);
    for (size_t i = 0; ok && i < count; i++)
        requests[i] = (struct feedback_request){
            .user = items[i].user,
            .label = items[i].label,
            .sample = list->scan_id == NULL ? items[i].sample : NULL,
            .id = list->scan_id,
            .source = items[i].source,
            .if_junked = items[i].if_junked,
            .batch = list->batch,
        };
    ok = ok && filter_feedback_many(filter, requests, count, results, err);
    for (size_t i = 0; ok && i < count; i++)
        items[i].result = results[i];
    free(requests);
    free(results);
    return ok;
}

void feedback_list_free(struct feedback_list *list)
{
    for (size_t i = 0; i < list->messages.count; i++) {
        free(list->messages.items[i].user);
        sample_free(list->messages.items[i].sample);
    }
    array_free(&list->messages);
}
