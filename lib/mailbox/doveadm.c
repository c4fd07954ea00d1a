/* doveadm's "pager" format: a line `NAME: VALUE` for each field, then `text:` and the message.
 * A form feed line ends each record but the last, unless text is the only field. With -A or a
 * wildcard, each record starts with a bare line that names the user. */
#include <string.h>

#include "base/text.h"
#include "base/when.h"
#include "mailbox/split.h"

#define MAX_FIELDS 32
#define RECORD_BREAK "\f\n"
#define TEXT_FIELD "text:\n"
#define ADVICE "; fetch 'user mailbox flags date.received size.physical text'"

struct record {
    struct stored_mail mail;
    char user[WINDOW_MAX_LINE], folder[WINDOW_MAX_LINE];
    int64_t size;  /* -1 if not given */
    size_t fields; /* before the text */
};

static void read_field(struct record *record, struct span line)
{
    bool bare = record->fields == 0 && !is_doveadm_field(line);
    struct span name = bare ? span_of("user") : span_cut(&line, ':'), value = span_trim(line);
    struct error ignored;
    if (span_is(name, "user")) {
        text_copy_printable(record->user, sizeof record->user, value);
        record->mail.user = record->user;
    } else if (span_is(name, "mailbox")) {
        text_copy_printable(record->folder, sizeof record->folder, value);
        record->mail.folder = record->folder;
    } else if (span_is(name, "flags")) {
        record->mail.flags = imap_flags(value);
    } else if (span_is(name, "size.physical")) {
        text_to_int(value, 0, INT64_MAX / 2, &record->size);
    } else if (span_starts_fold(name, "date.received")) {
        when_parse(value, 0, &record->mail.time, &ignored);
    }
}

/* Moves *offset to the start of the text. */
static bool read_fields(struct window *window, uint64_t *offset, struct record *record,
                        struct error *err)
{
    for (;; record->fields++) {
        struct span line = window_line(window, *offset);
        *offset += line.len;
        if (span_is(line, TEXT_FIELD))
            break;
        if (line.len == 0 || span_is(line, RECORD_BREAK) || record->fields == MAX_FIELDS)
            return error_set(err, ERROR_INVALID, "has no text" ADVICE);
        read_field(record, line);
    }
    if (record->size < 0 && (record->mail.user != NULL || record->mail.folder != NULL))
        return error_set(err, ERROR_INVALID, "has no size.physical before its text" ADVICE);
    return true;
}

/* Each of the next two moves *offset from the start of the text to the next record. */

static bool read_sized_text(struct window *window, uint64_t *offset, struct record *record,
                            struct error *err)
{
    uint64_t start = *offset, end = start + (uint64_t)record->size;
    if (window_at(window, end - 1, 1).len == 0)
        return error_set(err, ERROR_INVALID, "is cut short");
    struct span after = window_line(window, end);
    if (after.len > 0 && !span_is(after, RECORD_BREAK))
        return error_set(err, ERROR_INVALID, "does not end where its size says" ADVICE);
    *offset = end + after.len;
    split_take(window, start, end, &record->mail);
    return true;
}

static void read_unsized_text(struct window *window, uint64_t *offset, struct record *record)
{
    uint64_t start = *offset, end = start;
    bool alone = record->fields == 0, found;
    while ((found = window_find(window, &end, alone ? "\n" TEXT_FIELD : RECORD_BREAK))) {
        if (alone ? is_header_field(window_line(window, ++end + strlen(TEXT_FIELD)))
                  : is_doveadm_field(window_line(window, end + strlen(RECORD_BREAK))))
            break;
        end++;
    }
    *offset = end + (found && !alone ? strlen(RECORD_BREAK) : 0);
    split_take(window, start, end, &record->mail);
}

static bool read_record(struct window *window, uint64_t *offset, bool sized, struct record *record,
                        struct error *err)
{
    if (!read_fields(window, offset, record, err))
        return false;
    if (record->mail.number > 1 && sized != (record->size >= 0))
        return error_set(err, ERROR_INVALID, "has other fields than the first" ADVICE);
    if (record->size >= 0)
        return read_sized_text(window, offset, record, err);
    read_unsized_text(window, offset, record);
    return true;
}

bool split_doveadm(struct window *window, stored_mail_fn *each, void *context, struct error *err)
{
    uint64_t offset = first_line_offset(window);
    bool sized = false;
    for (size_t number = 1; window_at(window, offset, 1).len > 0; number++) {
        struct record record = { .mail.number = number, .size = -1 };
        window->keep = offset;
        bool ok = read_record(window, &offset, sized, &record, err);
        if (window->failed)
            break;
        if (!ok)
            return error_set(err, err->kind, "doveadm's record %zu %s", number, err->text);
        sized = record.size >= 0;
        if (!each(context, &record.mail, err))
            return false;
    }
    return window_check(window, err);
}
