#include "mailbox/split.h"

#include <time.h>

#include "base/text.h"
#include "mailbox/emlx.h"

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

static bool has_time_of_day(struct span line)
{
    for (size_t i = 1; i + 1 < line.len; i++)
        if (line.data[i] == ':' && ascii_is_digit(line.data[i - 1]) &&
            ascii_is_digit(line.data[i + 1]))
            return true;
    return false;
}

bool starts_with_loose_separator(struct span text)
{
    struct span line = span_cut(&text, '\n');
    return line.len + 1 < WINDOW_MAX_LINE && span_is(span_take(&line, strlen("From ")), "From ") &&
           (!span_has(span_trim(line), " ") || has_time_of_day(line)) && is_header_field(text);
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

    /* One line may come first: a "From " without a date, the length in an .emlx, or the user's name
     * from `doveadm -A`. */
    enum mail_format with_header = span_starts(line, "From ")        ? FORMAT_MBOX
                                   : span_starts_fold(line, "From ") ? FORMAT_MESSAGE
                                   : emlx_length(line) > 0           ? FORMAT_EMLX
                                                                     : FORMAT_OTHER;
    line = window_line(window, start + line.len);
    if (with_header != FORMAT_MBOX && is_doveadm_field(line))
        return FORMAT_DOVEADM;
    return is_header_field(line) ? with_header : FORMAT_OTHER;
}

void split_take(struct window *window, uint64_t start, uint64_t end, struct stored_mail *mail)
{
    mail->offset = start;
    mail->too_large = end - start > MAILBOX_MAX_MESSAGE;
    mail->bytes = window_at(window, start, mail->too_large ? 0 : (size_t)(end - start));
}

struct span message_header(struct span message)
{
    struct span rest = span_trim(message);
    const char *end = rest.data;
    for (bool blank = false; !blank && rest.len > 0;) {
        struct span line = span_take(&rest, span_find(rest, '\n') + 1);
        blank = span_is(line, "\n") || span_is(line, "\r\n");
        end = line.data + line.len;
    }
    return (struct span){ message.data, message.len > 0 ? (size_t)(end - message.data) : 0 };
}
