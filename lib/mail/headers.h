/* Puts the headers of the outermost message into the sample. */
#ifndef MAIL_HEADERS_H
#define MAIL_HEADERS_H
#include "mail/auth.h"

/* Start from { .builder }, the two strings and `auth`. */
struct headers {
    struct sample_builder *builder;
    const char *subject_tag, *header_prefix; /* as in struct mail_options */
    struct auth_reader auth;
    struct digest scan_id;
    unsigned seen;   /* a bit for each of the essential headers */
    unsigned stated; /* a bit for each enum stated_verdict that was found */
    struct buf decoded, address, name;
};

/* The name is in lower case and the value is unfolded. */
void headers_add(struct headers *headers, struct span name, struct span value);

/* Sets the flags, and frees the working memory. Call it once the envelope is in the sample. */
void headers_finish(struct headers *headers);
#endif
