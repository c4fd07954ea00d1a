#include "mail/attached.h"

#include "mail/mime/walker.h"

struct search {
    mail_attached_fn *each;
    void *context;
    struct buf message;
    bool stopped;
};

static bool is_wanted(void *context, const struct part *part)
{
    const struct search *search = context;
    struct span extension = span_trim(part->file_name);
    if (extension.len > 4)
        span_take(&extension, extension.len - 4);
    return !search->stopped && (part->is_message || span_is_fold(extension, ".eml"));
}

static void add_data(void *context, struct span chunk)
{
    struct search *search = context;
    buf_add(&search->message, chunk.data, chunk.len);
}

static void end_message(void *context)
{
    struct search *search = context;
    struct span message = buf_span(&search->message);
    if (!search->message.failed && span_trim(message).len > 0)
        search->stopped = !search->each(search->context, message);
    search->message.len = 0;
}

bool mail_each_attached(struct span report, mail_attached_fn *each, void *context)
{
    static const struct walker_events events = { .begin = is_wanted,
                                                 .data = add_data,
                                                 .end = end_message };
    struct search search = { .each = each, .context = context };
    struct walker *walker = walker_new(&events, &search);
    if (walker == NULL)
        return false;
    walker_feed(walker, report);
    bool failed = walker_finish(walker).failed || search.message.failed;
    buf_free(&search.message);
    return !failed;
}
