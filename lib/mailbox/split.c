#include "mailbox/split.h"

#include <time.h>

#include "base/text.h"

#define MAX_DATE_WORDS 8 /* tried as the start of a date; a quoted sender may hold spaces */

uint64_t first_line_offset(struct window *window)
{
    struct span start = window_at(window, 0, WINDOW_MAX_LINE);
    size_t offset = span_starts_fold(start, "\xef\xbb\xbf") ? 3 : 0;
    while (offset < start.len && ascii_is_space(start.data[offset]))
        offset++;
    return offset;
}

/* A zone may stand before or after the year. It is passed over: the time only orders the mail. */
static bool read_date(const char *text, int64_t *time)
{
    struct tm date = { 0 };
    struct span rest = span_trim(span_of(strptime(text, " %a %b %d %H:%M", &date)));
    while (rest.len > 0) {
        struct span word = span_cut(&rest, ' ');
        int64_t year;
        if (word.len == 4 && text_to_int(word, 1900, 9999, &year)) {
            date.tm_year = (int)year - 1900;
            *time = timegm(&date);
            return true;
        }
    }
    return false;
}

bool is_mbox_separator(struct span line, int64_t *time)
{
    if (line.len >= WINDOW_MAX_LINE || !span_starts(line, "From "))
        return false;
    char text[WINDOW_MAX_LINE];
    memcpy(text, line.data, line.len);
    text[line.len] = '\0';
    const char *space = strchr(text, ' ');
    for (int words = 0; space != NULL && words < MAX_DATE_WORDS; words++) {
        if (read_date(space, time))
            return true;
        space = strchr(space + 1, ' ');
    }
    return false;
}

bool is_header_field(struct span line)
{
    size_t len = 0;
    while (len < line.len && line.data[len] > ' ' && line.data[len] <= '~' && line.data[len] != ':')
        len++;
    return len > 0 && len < line.len && line.data[len] == ':';
}

bool is_doveadm_field(struct span line)
{
    static const char *const starts[] = { "text:", "user:", "mailbox:", "mailbox-guid:", "flags:",
                                          "uid:",  "guid:", "seq:",     "date.",         "size." };
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (span_starts(line, starts[i]))
            return true;
    return false;
}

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
