#include <string.h>

#include "base/text.h"
#include "mailbox/split.h"

struct mbox {
    struct window *window;
    bool loose; /* its first separator has no date */
};

static bool is_blank(struct span line)
{
    return span_is(line, "\n") || span_is(line, "\r\n");
}

static bool ends_message(const struct mbox *mbox, uint64_t offset)
{
    int64_t time;
    struct span line = window_line(mbox->window, offset);
    return line.len == 0 || is_mbox_separator(line, &time) ||
           (mbox->loose && starts_with_loose_separator(
                               window_at(mbox->window, offset, (size_t)2 * WINDOW_MAX_LINE)));
}

static void add_labels(struct header_notes *notes, struct span text)
{
    size_t len = strlen(notes->gmail_labels);
    text.len -= span_ends(text, "\n");
    text.len -= span_ends(text, "\r");
    text_copy_printable(notes->gmail_labels + len, sizeof notes->gmail_labels - len, text);
}

static uint64_t read_header(const struct mbox *mbox, uint64_t offset, struct header_notes *notes,
                            struct stored_mail *mail)
{
    notes->length = -1;
    notes->folder_data = false;
    notes->gmail_labels[0] = '\0';
    for (bool received = false, in_labels = false; !ends_message(mbox, offset);) {
        struct span line = window_line(mbox->window, offset), value = line;
        if (is_blank(line))
            return offset + line.len;
        bool folded = ascii_is_space(line.data[0]);
        struct span name = folded ? span_of("") : span_cut(&value, ':');
        /* Whatever stands below a Received field may be the sender's own. */
        received |= span_is_fold(name, "Received");
        if (!folded)
            in_labels =
                !received && mail->gmail_labels == NULL && span_is_fold(name, "X-Gmail-Labels");
        if (in_labels) {
            add_labels(notes, value);
            mail->gmail_labels = notes->gmail_labels;
        }
        mail->flags |= header_flags(name, span_trim(value));
        notes->folder_data |= span_is_fold(name, "X-IMAP");
        if (span_is_fold(name, "Content-Length"))
            text_to_int(span_trim(value), 0, MAILBOX_MAX_MESSAGE, &notes->length);
        if (window_find(mbox->window, &offset, "\n"))
            offset++;
    }
    return offset;
}

uint64_t read_header_notes(struct window *window, uint64_t offset, struct header_notes *notes,
                           struct stored_mail *mail)
{
    return read_header(&(struct mbox){ .window = window }, offset, notes, mail);
}

/* Whether a message can end here. If so, *next is where the following one starts. */
static bool can_end_at(const struct mbox *mbox, uint64_t end, uint64_t *next)
{
    if (window_at(mbox->window, end - 1, 1).len == 0)
        return false;
    struct span line = window_line(mbox->window, end);
    *next = end + (is_blank(line) ? line.len : 0);
    return ends_message(mbox, *next);
}

static uint64_t find_separator(const struct mbox *mbox, uint64_t body)
{
    uint64_t offset = body - 1;
    while (window_find(mbox->window, &offset, "\nFrom "))
        if (ends_message(mbox, ++offset))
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
static uint64_t read_message(const struct mbox *mbox, uint64_t start, struct stored_mail *mail,
                             struct header_notes *notes)
{
    uint64_t body = read_header(mbox, start, notes, mail), next;
    uint64_t stated_end = body + (uint64_t)notes->length;
    mail->quoted = notes->length < 0 || stated_end - start > MAILBOX_MAX_MESSAGE ||
                   !can_end_at(mbox, stated_end, &next);
    if (mail->quoted)
        next = find_separator(mbox, body);
    split_take(mbox->window, start, mail->quoted ? next : stated_end, mail);
    if (mail->quoted)
        drop_last_blank_line(&mail->bytes);
    return next;
}

bool split_mbox(struct window *window, stored_mail_fn *each, void *context, struct error *err)
{
    uint64_t offset = first_line_offset(window);
    struct mbox mbox = { window, !is_mbox_separator(window_line(window, offset), &(int64_t){ 0 }) };
    for (size_t number = 1;; number++) {
        struct stored_mail mail = { .number = number };
        struct header_notes notes;
        window->keep = offset;
        struct span separator = window_line(window, offset);
        if (!span_starts(separator, "From "))
            break;
        is_mbox_separator(separator, &mail.time);
        offset = read_message(&mbox, offset + separator.len, &mail, &notes);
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
    span_take(&bytes, span_starts(bytes, "\xef\xbb\xbf") ? 3 : 0);
    bytes = span_trim(bytes);
    bool loose = starts_with_loose_separator(bytes);
    if (is_mbox_separator(span_cut(&bytes, '\n'), &time))
        loose = false;
    else if (!loose)
        return false;
    for (bool after_blank = false; bytes.len > 0;) {
        if (after_blank && loose && starts_with_loose_separator(bytes))
            return true;
        struct span line = span_cut(&bytes, '\n');
        if (after_blank && is_mbox_separator(line, &time) && is_header_field(bytes))
            return true;
        after_blank = span_trim(line).len == 0;
    }
    return false;
}
