/* Builds a sample. Each field has a budget of its own, so that padding in one takes no room from
 * another. */
#ifndef MAIL_BUILDER_H
#define MAIL_BUILDER_H
#include "mail/bounded_text.h"
#include "mail/sample.h"

struct sample_builder {
    struct bounded_text field[SAMPLE_FIELD_COUNT];
    unsigned flags;
    bool failed; /* memory ran out */
};

void builder_init(struct sample_builder *builder);
void builder_free(struct sample_builder *builder);

/* Adds a record to a list, unless that already holds `budget` bytes or ends in the same record. */
void builder_add_record(struct sample_builder *builder, enum sample_field list, size_t budget,
                        const struct span *columns, size_t count);

/* Frees a working buffer, and notes whether it ran out of memory. */
void builder_release(struct sample_builder *builder, struct buf *buf);

/* The sample, still without fingerprint and size. NULL without memory. */
struct sample *builder_finish(struct sample_builder *builder);
#endif
