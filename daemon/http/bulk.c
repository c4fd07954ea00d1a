#include "daemon/http/bulk.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "daemon/http/api/handlers.h"

enum {
    MAX_LINE = USER_SIZE + 64
};

struct item {
    enum label label;
    char user[USER_SIZE]; /* as it was given */
    struct sample *sample;
};

struct bulk {
    struct filter *filter;
    struct buf line;
    struct mail_reader *reader; /* of items[count], while its bytes come */
    size_t remaining;
    bool failed;
    struct error failure;
    size_t count;
    struct item items[FILTER_MAX_GROUP];
};

struct bulk *bulk_new(struct filter *filter)
{
    struct bulk *bulk = calloc(1, sizeof *bulk);
    if (bulk != NULL)
        bulk->filter = filter;
    return bulk;
}

void bulk_free(struct bulk *bulk)
{
    if (bulk == NULL)
        return;
    for (size_t i = 0; i < bulk->count; i++)
        sample_free(bulk->items[i].sample);
    mail_reader_free(bulk->reader);
    buf_free(&bulk->line);
    free(bulk);
}

static bool refuse_line(const struct bulk *bulk, struct error *err)
{
    return error_set(err, ERROR_INVALID, "message %zu: expected a line \"spam|ham LENGTH USER\"",
                     bulk->count + 1);
}

static bool begin_message(struct bulk *bulk, struct span line, struct error *err)
{
    if (bulk->count == FILTER_MAX_GROUP)
        return error_set(err, ERROR_TOO_LARGE, "more than %d messages in one request",
                         FILTER_MAX_GROUP);
    int label = text_choice(span_cut(&line, ' '), label_names, LABEL_COUNT);
    int64_t length;
    if (label <= LABEL_NONE || !text_to_int(span_cut(&line, ' '), 0, INT64_MAX, &length) ||
        line.len >= USER_SIZE)
        return refuse_line(bulk, err);

    struct item *item = &bulk->items[bulk->count];
    item->label = (enum label)label;
    if (line.len > 0)
        memcpy(item->user, line.data, line.len);
    if (strlen(item->user) != line.len)
        return refuse_line(bulk, err);
    bulk->remaining = (size_t)length;
    bulk->reader = filter_reader(bulk->filter, true);
    return bulk->reader != NULL || error_no_memory(err);
}

static bool read_line(struct bulk *bulk, struct span *bytes, struct error *err)
{
    size_t before = bytes->len;
    struct span part = span_cut(bytes, '\n');
    if (bulk->line.len + part.len > MAX_LINE)
        return refuse_line(bulk, err);
    buf_add(&bulk->line, part.data, part.len);
    if (bulk->line.failed)
        return error_no_memory(err);
    if (part.len == before)
        return true;
    struct span line = span_trim(buf_span(&bulk->line));
    bool ok = line.len == 0 || begin_message(bulk, line, err);
    buf_clear(&bulk->line);
    return ok;
}

static bool read_message(struct bulk *bulk, struct span *bytes, struct error *err)
{
    size_t len = bytes->len < bulk->remaining ? bytes->len : bulk->remaining;
    if (len > 0) {
        mail_reader_feed(bulk->reader, (struct span){ bytes->data, len });
        *bytes = (struct span){ bytes->data + len, bytes->len - len };
        bulk->remaining -= len;
    }
    if (bulk->remaining > 0)
        return true;
    struct sample *sample = mail_reader_finish(bulk->reader, NULL);
    bulk->reader = NULL;
    bulk->items[bulk->count++].sample = sample;
    return sample != NULL || error_no_memory(err);
}

void bulk_feed(struct bulk *bulk, struct span bytes)
{
    while (bytes.len > 0 && !bulk->failed) {
        bulk->failed = (bulk->reader == NULL && !read_line(bulk, &bytes, &bulk->failure)) ||
                       (bulk->reader != NULL && !read_message(bulk, &bytes, &bulk->failure));
    }
}

static bool is_whole(const struct bulk *bulk, struct error *err)
{
    if (bulk->failed) {
        *err = bulk->failure;
        return false;
    }
    if (bulk->reader != NULL)
        return error_set(err, ERROR_INVALID, "message %zu: the body ends %zu bytes early",
                         bulk->count + 1, bulk->remaining);
    if (bulk->line.len > 0)
        return refuse_line(bulk, err);
    return bulk->count > 0 || error_set(err, ERROR_INVALID, "the body holds no messages");
}

/* One bad message must not stop the rest, so each is checked before they go as one. */
static bool is_learnable(const struct bulk *bulk, const struct item *item, struct error *err)
{
    char user[USER_SIZE];
    if (item->sample->flags & SAMPLE_EMPTY)
        return error_set(err, ERROR_INVALID, "the message is empty");
    return filter_resolve(bulk->filter, item->user, user, err);
}

struct group {
    size_t count;
    size_t places[FILTER_MAX_GROUP]; /* of each request among the items */
    struct feedback_request requests[FILTER_MAX_GROUP];
    struct feedback_result results[FILTER_MAX_GROUP];
};

/* Gives `answers` an error or a null for each item. */
static bool gather(const struct bulk *bulk, int64_t batch, struct group *group, json_t *answers)
{
    for (size_t i = 0; i < bulk->count; i++) {
        const struct item *item = &bulk->items[i];
        struct error why;
        bool good = is_learnable(bulk, item, &why);
        if (json_array_append_new(answers,
                                  good ? json_null() : json_pack("{s:s}", "error", why.text)) != 0)
            return false;
        if (!good)
            continue;
        group->places[group->count] = i;
        group->requests[group->count++] = (struct feedback_request){ .user = item->user,
                                                                     .label = item->label,
                                                                     .sample = item->sample,
                                                                     .source = SOURCE_IMPORT,
                                                                     .batch = batch };
    }
    return true;
}

static bool teach(struct filter *filter, struct group *group, json_t *answers, struct error *err)
{
    if (group->count > 0 &&
        !filter_feedback_many(filter, group->requests, group->count, group->results, err))
        return false;
    for (size_t i = 0; i < group->count; i++) {
        const struct feedback_result *result = &group->results[i];
        json_t *answer =
            json_pack("{s:s, s:f, s:f, s:f}", "outcome", outcome_names[result->outcome], "before",
                      result->before.score, "after", result->after.score, "probability_before",
                      result->before.probability);
        if (json_array_set_new(answers, group->places[i], answer) != 0)
            return error_no_memory(err);
    }
    return true;
}

bool handle_bulk(struct request *request, struct error *err)
{
    if (!is_whole(request->bulk, err))
        return false;
    struct group *group = calloc(1, sizeof *group);
    json_t *answers = json_array();
    bool gathered = group != NULL &&
                    gather(request->bulk, request_number(request, PARAM_BATCH), group, answers);
    bool ok = gathered ? teach(request->filter, group, answers, err) &&
                             reply_json(&request->reply, json_pack("{s:O}", "items", answers), err)
                       : error_no_memory(err);
    json_decref(answers);
    free(group);
    return ok;
}
