/* Gathers what selectors can ask about the start tag that is being read. */
#ifndef MAIL_HTML_FACTS_H
#define MAIL_HTML_FACTS_H
#include "mail/html/sheet.h"

/* Start from { 0 }. */
struct facts {
    ARRAY_OF(struct fact)
    all; /* the attributes first; until facts_style() their values have only a length */
    struct buf values; /* of those, one after another */
    bool keeps_value;
};

void facts_begin_tag(struct facts *facts);
void facts_begin_attribute(struct facts *facts, const struct sheet *sheet, struct span name);
void facts_add_value(struct facts *facts, struct span text);

struct element_names {
    struct span tag, classes, id;
    bool is_link;
};

/* Adds the rest, and asks the sheet. */
struct style facts_style(struct facts *facts, struct sheet *sheet, struct element_names names,
                         struct position position);

/* False if memory ran out at any time. */
bool facts_free(struct facts *facts);
#endif
