#include "mailbox/emlx.h"

#include "base/text.h"

enum apple_flag {
    APPLE_READ = 1 << 0,
    APPLE_DELETED = 1 << 1,
    APPLE_ANSWERED = 1 << 2,
    APPLE_DRAFT = 1 << 6,
    APPLE_JUNK = 1 << 24,
    APPLE_NOT_JUNK = 1 << 25,
};

int64_t emlx_length(struct span file)
{
    int64_t length = -1;
    text_to_int(span_trim(span_cut(&file, '\n')), 1, INT32_MAX, &length);
    return length;
}

/* The whole part of the number in "<key>KEY</key> <integer>NUMBER</integer>" or <real>; or 0. */
static int64_t property(struct span list, struct span key)
{
    int64_t number = 0;
    span_take(&list, span_search(list, key) + key.len);
    span_cut(&list, '>');
    struct span value = span_cut(&list, '<');
    text_to_int(span_cut(&value, '.'), 0, INT64_MAX, &number);
    return number;
}

bool emlx_read(struct span file, struct emlx *emlx)
{
    int64_t length = emlx_length(file);
    span_cut(&file, '\n');
    if (length < 0 || (size_t)length > file.len)
        return false;
    emlx->message = span_take(&file, (size_t)length);
    int64_t bits = property(file, LITERAL("<key>flags</key>"));
    emlx->flags = (bits & APPLE_READ ? MAIL_SEEN : 0) | (bits & APPLE_DELETED ? MAIL_DELETED : 0) |
                  (bits & APPLE_ANSWERED ? MAIL_ANSWERED : 0) |
                  (bits & APPLE_DRAFT ? MAIL_DRAFT : 0) | (bits & APPLE_JUNK ? MAIL_JUNK : 0) |
                  (bits & APPLE_NOT_JUNK ? MAIL_NOT_JUNK : 0);
    emlx->time = property(file, LITERAL("<key>date-received</key>"));
    file = span_trim(file);
    return file.len == 0 || span_starts(file, "<?xml") || span_starts(file, "<plist");
}
