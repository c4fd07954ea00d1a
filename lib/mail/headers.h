/* Puts the headers of the outermost message into the sample. */
#ifndef MAIL_HEADERS_H
#define MAIL_HEADERS_H
#include "mail/builder.h"

/* Start from { .builder } and the three strings. */
struct headers {
    struct sample_builder *builder;
    const char *subject_tag, *header_prefix, *authserv_id; /* as in struct mail_options */
    unsigned seen; /* a bit for each of the essential headers */
    struct buf decoded, address, name;
};

/* The name is in lower case and the value is unfolded. */
void headers_add(struct headers *headers, struct span name, struct span value);

/* Frees the working memory. */
void headers_finish(struct headers *headers);
#endif
