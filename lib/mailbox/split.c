#include "mailbox/split.h"

#include "mailbox/marks.h"

enum mail_format split_format(struct window *window)
{
    uint64_t start = first_line_offset(window);
    struct span line = window_line(window, start);
    int64_t time;
    if (line.len == 0)
        return FORMAT_EMPTY;
    if (span_find(line, '\0') < line.len)
        return FORMAT_OTHER;
    if (is_mbox_separator(line, &time))
        return FORMAT_MBOX;
    if (is_doveadm_field(line))
        return FORMAT_DOVEADM;
    if (is_header_field(line))
        return FORMAT_MESSAGE;

    /* One line may come first: a "From " without a date, or the user's name from `doveadm -A`. */
    bool envelope = span_starts_fold(line, "From ");
    line = window_line(window, start + line.len);
    if (envelope)
        return is_header_field(line) ? FORMAT_MESSAGE : FORMAT_OTHER;
    return is_doveadm_field(line) ? FORMAT_DOVEADM : FORMAT_OTHER;
}

void split_take(struct window *window, uint64_t start, uint64_t end, struct stored_mail *mail)
{
    mail->offset = start;
    mail->too_large = end - start > MAILBOX_MAX_MESSAGE;
    mail->bytes = window_at(window, start, mail->too_large ? 0 : (size_t)(end - start));
}
