/* A sample while it is being read. Each field has a budget of its own, so that padding in one
 * takes no room from another. */
#ifndef MAIL_DRAFT_H
#define MAIL_DRAFT_H
#include "mail/passage.h"
#include "mail/sample.h"

struct draft {
    struct passage field[SAMPLE_FIELD_COUNT];
    struct passage attached_text; /* follows SAMPLE_TEXT, where that leaves room */
    unsigned flags;
    bool failed; /* memory ran out */
};

void draft_init(struct draft *draft);
void draft_free(struct draft *draft);

/* Adds a record to a list, unless that already holds `budget` bytes or ends in the same record. */
void draft_add_record(struct draft *draft, enum sample_field list, size_t budget,
                      const struct span *columns, size_t count);

/* The kind is "a", "img" or "text". */
void draft_add_link(struct draft *draft, const char *kind, struct span url, struct span text);

/* Frees a working buffer, and notes whether it ran out of memory. */
void draft_release(struct draft *draft, struct buf *buf);

/* The sample, still without fingerprint and size. NULL without memory. */
struct sample *draft_finish(struct draft *draft);
#endif
