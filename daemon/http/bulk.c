#include "daemon/http/bulk.h"

#include <stdio.h>

#include "base/text.h"
#include "daemon/core/feedback_list.h"
#include "filter/users.h"

enum {
    MAX_LINE = USER_SIZE + 64
};

struct bulk {
    struct filter *filter;
    struct buf line;
    /* Of the message whose bytes are coming. */
    struct mail_reader *reader;
    enum label label;
    char user[USER_SIZE];
    size_t remaining;
    bool failed;
    struct error failure;
    size_t count;
    json_t *answers;           /* for each message so far, an error or null */
    struct feedback_list list; /* those with a null */
};

struct bulk *bulk_new(struct filter *filter)
{
    struct bulk *bulk = malloc(sizeof *bulk);
    if (bulk != NULL)
        *bulk = (struct bulk){ filter, .answers = json_array(), .list.source = SOURCE_IMPORT };
    return bulk;
}

void bulk_free(struct bulk *bulk)
{
    if (bulk == NULL)
        return;
    feedback_list_free(&bulk->list);
    json_decref(bulk->answers);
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
        line.len >= USER_SIZE || span_find(line, '\0') < line.len)
        return refuse_line(bulk, err);

    bulk->label = (enum label)label;
    snprintf(bulk->user, sizeof bulk->user, "%.*s", (int)line.len, line.len > 0 ? line.data : "");
    bulk->remaining = (size_t)length;
    bulk->reader = filter_reader(bulk->filter, FORM_IMPORTED);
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

/* One bad message must not stop the rest, so each is checked before they are learned as one. */
static bool end_message(struct bulk *bulk, struct error *err)
{
    struct sample *sample = mail_reader_finish(bulk->reader, NULL);
    bulk->reader = NULL;
    bulk->count++;
    char user[USER_SIZE];
    struct error why;
    bool good = sample != NULL && sample->flags & SAMPLE_EMPTY
                    ? error_set(&why, ERROR_INVALID, "the message is empty")
                    : filter_resolve(bulk->filter, bulk->user, user, &why);
    if (!good)
        sample_free(sample);
    else if (!feedback_list_add(&bulk->list, bulk->user, bulk->label, sample, err))
        return false;
    json_t *answer = good ? json_null() : json_pack("{s:s}", "error", why.text);
    return json_array_append_new(bulk->answers, answer) == 0 || error_no_memory(err);
}

static bool read_message(struct bulk *bulk, struct span *bytes, struct error *err)
{
    struct span part = span_take(bytes, bulk->remaining);
    if (part.len > 0)
        mail_reader_feed(bulk->reader, part);
    bulk->remaining -= part.len;
    return bulk->remaining > 0 || end_message(bulk, err);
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

json_t *bulk_learn(struct bulk *bulk, int64_t batch, struct error *err)
{
    struct feedback_list *list = &bulk->list;
    list->batch = batch;
    if (!is_whole(bulk, err) ||
        !feedback_list_learn(list, 0, list->messages.count, bulk->filter, err))
        return NULL;
    bool ok = true;
    for (size_t i = 0, learned = 0; ok && i < bulk->count; i++) {
        if (!json_is_null(json_array_get(bulk->answers, i)))
            continue;
        const struct feedback_result *result = &list->messages.items[learned++].result;
        json_t *answer = json_pack("{s:s, s:f, s:f, s:f, s:b}", "outcome",
                                   outcome_names[result->outcome], "before", result->before.score,
                                   "after", result->after.score, "probability_before",
                                   result->before.probability, "new_sender", result->new_sender);
        ok = json_array_set_new(bulk->answers, i, answer) == 0;
    }
    return or_no_memory(ok ? json_pack("{s:O}", "items", bulk->answers) : NULL, err);
}
