/* How chaffd and its helper program talk. The helper gets a format's name as its argument and the
 * file as its standard input. It answers in records: a byte for the kind, a uint32_t for the length
 * and that many bytes. A file may have taken the helper over, so the answer is not trusted. */
#ifndef MAIL_ATTACHMENTS_ANSWER_H
#define MAIL_ATTACHMENTS_ANSWER_H
#include <stdint.h>

#include "base/span.h"

enum {
    ANSWER_FD = 3, /* not standard output, where libraries print their complaints */
    ANSWER_SIZE = 1024 * 1024,

    /* The helper's exit statuses besides 0. */
    EXIT_UNREADABLE = 3,  /* damaged or encrypted; what could be read was still answered */
    EXIT_CANNOT_RUN = 127 /* it has no sandbox, or the dynamic linker lacks a library */
};

enum record_kind {
    RECORD_CHARSET = 'c', /* the label of the next text or HTML, which is otherwise UTF-8 */
    RECORD_TEXT = 't',
    RECORD_HTML = 'h',
    RECORD_LINK = 'l',
    RECORD_NAME = 'n' /* of a file inside this one */
};

#define RECORD_HEAD_SIZE (1 + sizeof(uint32_t))

/* Takes the next record off *answer. One that is cut short gives the bytes that it has. */
static inline bool answer_take(struct span *answer, char *kind, struct span *bytes)
{
    uint32_t len;
    struct span head = span_take(answer, RECORD_HEAD_SIZE);
    if (head.len < RECORD_HEAD_SIZE)
        return false;
    *kind = head.data[0];
    memcpy(&len, head.data + 1, sizeof len);
    *bytes = span_take(answer, len);
    return true;
}
#endif
