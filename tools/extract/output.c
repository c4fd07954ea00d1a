#include "tools/extract/output.h"

#include <unistd.h>

#include "mail/bounds.h"

enum {
    MOST_LINKS = 100,
    MOST_NAMES = 100,
    MOST_HTML = LIMIT_HTML_HELD,
    HTML_FOR_TEXT = MOST_HTML / LIMIT_ATTACHED_SEARCH /* so many bytes of it count as one of text */
};

static void write_all(int fd, struct span bytes)
{
    for (ssize_t len; bytes.len > 0 && (len = write(fd, bytes.data, bytes.len)) > 0;)
        span_take(&bytes, (size_t)len);
}

static void write_record(const struct output *output, enum record_kind kind, struct span bytes)
{
    char head[RECORD_HEAD_SIZE] = { (char)kind };
    uint32_t len = (uint32_t)bytes.len;
    memcpy(head + 1, &len, sizeof len);
    write_all(output->fd, (struct span){ head, sizeof head });
    write_all(output->fd, bytes);
}

size_t output_text_room(const struct output *output)
{
    return output->text_size < LIMIT_ATTACHED_SEARCH ? LIMIT_ATTACHED_SEARCH - output->text_size
                                                     : 0;
}

void output_text(struct output *output, enum record_kind kind, const char *charset,
                 struct span text)
{
    size_t scale = kind == RECORD_HTML ? HTML_FOR_TEXT : 1;
    text = span_take(&text, output_text_room(output) * scale);
    if (text.len == 0)
        return;
    output->text_size += text.len / scale + 2 * RECORD_HEAD_SIZE + strlen(charset);
    if (charset[0] != '\0')
        write_record(output, RECORD_CHARSET, span_of(charset));
    write_record(output, kind, text);
}

void output_link(struct output *output, struct span url)
{
    if (url.len > 0 && output->links++ < MOST_LINKS)
        write_record(output, RECORD_LINK, span_take(&url, LIMIT_WRAPPED_URL));
}

bool output_wants_names(const struct output *output)
{
    return output->names < MOST_NAMES;
}

/* Of a long one the end is kept, as that says what the file is. */
void output_name(struct output *output, struct span name)
{
    span_take(&name, name.len > LIMIT_URL ? name.len - LIMIT_URL : 0);
    if (name.len > 0 && output->names++ < MOST_NAMES)
        write_record(output, RECORD_NAME, name);
}
