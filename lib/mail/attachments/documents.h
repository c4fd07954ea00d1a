/* Holds the documents of one message until its end, and then puts what the helper finds in them
 * into the sample. All messages share one budget for this memory, apart from any other: past it a
 * document is lost, and never a message. */
#ifndef MAIL_ATTACHMENTS_DOCUMENTS_H
#define MAIL_ATTACHMENTS_DOCUMENTS_H
#include "base/array.h"
#include "mail/attachments/helper.h"
#include "mail/builder.h"

struct document {
    enum file_format format;
    struct buf bytes;
};

/* Start from { 0 }. */
struct documents {
    ARRAY_OF(struct document) held;
    size_t size;             /* of those, and of the next one */
    struct document next;    /* between documents_begin() and documents_end() */
    enum extraction problem; /* why that one was given up; else EXTRACTION_READ */
};

void documents_begin(struct documents *documents, enum file_format format);

/* For a struct sink, whose context is the documents. */
void documents_feed(void *context, struct span chunk);
void documents_end(struct documents *documents);

/* Reads those that are held, in order, and lets them go. */
void documents_extract(struct documents *documents, struct sample_builder *builder,
                       extract_fn *extract, double deadline);

/* Lets them go unread. */
void documents_free(struct documents *documents);
#endif
