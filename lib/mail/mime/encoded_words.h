/* Encoded words in headers (RFC 2047). */
#ifndef MAIL_MIME_ENCODED_WORDS_H
#define MAIL_MIME_ENCODED_WORDS_H
#include "base/buf.h"

/* Appends the value with its encoded words in UTF-8, and other bytes as they are. */
void words_decode(struct buf *out, struct span value);

/* Appends UTF-8 text as encoded words, separated by spaces. */
void words_encode(struct buf *out, struct span text);

bool words_start_encoded(struct span value);
#endif
