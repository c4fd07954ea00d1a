#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "mailbox/split.h"

enum mozilla_status {
    MOZILLA_READ = 0x1,
    MOZILLA_REPLIED = 0x2,
    MOZILLA_EXPUNGED = 0x8,
};

/* What mail programs note in the header. */
struct notes {
    unsigned flags;
    int64_t length;   /* of the body; -1 if not given */
    bool folder_data; /* no mail, but the state that an IMAP server keeps in a first message */
};

static unsigned flag_if(struct span letters, char letter, enum mail_flag flag)
{
    return span_find(letters, letter) < letters.len ? flag : 0;
}

static unsigned mozilla_flags(struct span value)
{
    char digits[8];
    text_copy_printable(digits, sizeof digits, value);
    unsigned long status = strtoul(digits, NULL, 16);
    return (status & MOZILLA_READ ? MAIL_SEEN : 0) |
           (status & MOZILLA_REPLIED ? MAIL_ANSWERED : 0) |
           (status & MOZILLA_EXPUNGED ? MAIL_DELETED : 0);
}

static void note_field(struct notes *notes, struct span line)
{
    struct span name = span_cut(&line, ':'), value = span_trim(line);
    if (span_is_fold(name, "Status"))
        notes->flags |= flag_if(value, 'R', MAIL_SEEN);
    else if (span_is_fold(name, "X-Status"))
        notes->flags |= flag_if(value, 'A', MAIL_ANSWERED) | flag_if(value, 'T', MAIL_DRAFT) |
                        flag_if(value, 'D', MAIL_DELETED);
    else if (span_is_fold(name, "X-Mozilla-Status"))
        notes->flags |= mozilla_flags(value);
    else if (span_is_fold(name, "X-IMAP"))
        notes->folder_data = true;
    else if (span_is_fold(name, "Content-Length"))
        text_to_int(value, 0, MAILBOX_MAX_MESSAGE, &notes->length);
}

static bool is_blank(struct span line)
{
    return span_is(line, "\n") || span_is(line, "\r\n");
}

static bool ends_message(struct span line)
{
    int64_t time;
    return line.len == 0 || is_mbox_separator(line, &time);
}

/* Returns the offset of the body. */
static uint64_t read_header(struct window *window, uint64_t offset, struct notes *notes)
{
    for (;;) {
        struct span line = window_line(window, offset);
        if (ends_message(line))
            return offset;
        if (is_blank(line))
            return offset + line.len;
        note_field(notes, line);
        if (window_find(window, &offset, "\n"))
            offset++;
    }
}

/* Whether a message can end here. If so, *next is where the following one starts. */
static bool can_end_at(struct window *window, uint64_t end, uint64_t *next)
{
    if (window_at(window, end - 1, 1).len == 0)
        return false;
    struct span line = window_line(window, end);
    *next = end + (is_blank(line) ? line.len : 0);
    return ends_message(window_line(window, *next));
}

static uint64_t find_separator(struct window *window, uint64_t body)
{
    uint64_t offset = body - 1;
    while (window_find(window, &offset, "\nFrom "))
        if (ends_message(window_line(window, ++offset)))
            break;
    return offset;
}

/* The empty line before a separator belongs to the mbox. */
static void drop_last_blank_line(struct span *bytes)
{
    if (span_ends(*bytes, "\n\n"))
        bytes->len -= 1;
    else if (span_ends(*bytes, "\n\r\n"))
        bytes->len -= 2;
}

/* Reads the message that starts after a separator, and returns the offset of the next separator. */
static uint64_t read_message(struct window *window, uint64_t start, struct stored_mail *mail,
                             struct notes *notes)
{
    uint64_t body = read_header(window, start, notes), next;
    uint64_t stated_end = body + (uint64_t)notes->length;
    mail->flags = notes->flags;
    mail->quoted = notes->length < 0 || stated_end - start > MAILBOX_MAX_MESSAGE ||
                   !can_end_at(window, stated_end, &next);
    if (mail->quoted)
        next = find_separator(window, body);
    split_take(window, start, mail->quoted ? next : stated_end, mail);
    if (mail->quoted)
        drop_last_blank_line(&mail->bytes);
    return next;
}

bool split_mbox(struct window *window, stored_mail_fn *each, void *context, struct error *err)
{
    uint64_t offset = first_line_offset(window);
    for (size_t number = 1;; number++) {
        struct stored_mail mail = { .number = number };
        struct notes notes = { .length = -1 };
        window->keep = offset;
        struct span separator = window_line(window, offset);
        if (!is_mbox_separator(separator, &mail.time))
            break;
        offset = read_message(window, offset + separator.len, &mail, &notes);
        /* A failed read may have cut the last message short. */
        if (window->failed && offset >= window->base + window->bytes.len)
            break;
        if (!(number == 1 && notes.folder_data) && !each(context, &mail, err))
            return false;
    }
    return window_check(window, err);
}

void mbox_unquote(struct buf *message)
{
    struct span rest = buf_span(message);
    message->len = 0;
    while (rest.len > 0) {
        struct span line = span_take(&rest, span_find(rest, '\n') + 1), text = line;
        while (text.len > 0 && text.data[0] == '>')
            span_take(&text, 1);
        span_take(&line, text.len < line.len && span_starts(text, "From "));
        memmove(message->data + message->len, line.data, line.len);
        message->len += line.len;
    }
}

bool mbox_holds_several(struct span bytes)
{
    int64_t time;
    if (!is_mbox_separator(span_cut(&bytes, '\n'), &time))
        return false;
    for (bool after_blank = false; bytes.len > 0;) {
        struct span line = span_cut(&bytes, '\n');
        if (after_blank && is_mbox_separator(line, &time) && is_header_field(bytes))
            return true;
        after_blank = span_trim(line).len == 0;
    }
    return false;
}
