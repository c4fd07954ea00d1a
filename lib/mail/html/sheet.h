/* The style rules of one page, and which of them hold for each element as it opens.
 *
 * Selectors are matched from left to right, so that no tree is needed. When an element matches a
 * step, the next step is noted as expected among its descendants or its later siblings. An element
 * then looks only at the steps that name something it has. Each such look is paid from a budget
 * that grows with the page, so the time is linear whatever the rules are. */
#ifndef MAIL_HTML_SHEET_H
#define MAIL_HTML_SHEET_H
#include "mail/html/selector.h"

/* One thing that an element has. */
struct fact {
    uint64_t key;      /* from selector_key() */
    struct span value; /* of an attribute */
};

/* Places are depths of nesting, with 0 for the document. */
struct position {
    size_t parent, place;
    uint32_t ordinal; /* among the parent's children, from 1 */
};

struct step_entry {
    uint64_t key;
    uint32_t step;
};

struct expectation {
    uint32_t step, outer; /* the expectation of that step before this one, from 1 */
    uint32_t place;       /* it holds among the descendants of this element */
    uint32_t after;       /* the ordinal of the sibling that raised it */
};

struct step_match {
    uint32_t specificity, step;
};

/* Start from { 0 }. */
struct sheet {
    struct selectors selectors;
    size_t kept;                       /* the steps after these belong to the rule being read */
    ARRAY_OF(struct step_entry) index; /* in the order of the keys */
    uint64_t attribute_bits;           /* for sheet_tests_attribute() */
    ARRAY_OF(struct expectation) expectations; /* outermost first */
    ARRAY_OF(struct step_match) matches;       /* of the element in hand */
    size_t budget;
    bool truncated;
};

/* A rule is its selectors, as for selectors_add(), and then its style. */
void sheet_add_selector(struct sheet *sheet, struct span selector);
void sheet_end_rule(struct sheet *sheet, struct style style);

/* Before the first element of a page of at least `size` bytes. More rules may follow. */
void sheet_start(struct sheet *sheet, size_t size);

/* False only if no rule asks about this attribute. */
static inline bool sheet_tests_attribute(const struct sheet *sheet, uint64_t key)
{
    return (sheet->attribute_bits >> key % 64 & 1) != 0;
}

/* What the rules say of the next element. Whatever was open below its parent has ended. */
struct style sheet_style(struct sheet *sheet, const struct fact *facts, size_t count,
                         struct position position);

/* False if memory ran out at any time. */
bool sheet_free(struct sheet *sheet);
#endif
