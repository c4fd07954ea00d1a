/* Undoes a Content-Transfer-Encoding (RFC 2045, 6) as forgivingly as mail clients do. */
#ifndef MAIL_MIME_TRANSFER_H
#define MAIL_MIME_TRANSFER_H
#include "mail/stream.h"

enum transfer_encoding {
    TRANSFER_IDENTITY,
    TRANSFER_BASE64,
    TRANSFER_QUOTED_PRINTABLE,
    TRANSFER_UUENCODE
};

/* Start from { .encoding, .out }. */
struct transfer {
    enum transfer_encoding encoding;
    struct sink out;
    unsigned bits, bit_count; /* digits that are not yet a whole byte */
    char escape[2];           /* the start of a quoted-printable escape */
    size_t escape_len;
    bool in_line; /* past the length that starts a uuencoded line */
    unsigned line_left;
};

/* An unknown label means that the bytes stand for themselves. */
enum transfer_encoding transfer_encoding_of(struct span label);

void transfer_feed(struct transfer *transfer, struct span chunk);
void transfer_finish(struct transfer *transfer);
#endif
