/* Parses CSS selectors. Those with pseudo-elements, and with pseudo-classes other than :link and
 * :first-child, are refused, and so match nothing. */
#ifndef MAIL_HTML_SELECTOR_H
#define MAIL_HTML_SELECTOR_H
#include <stdint.h>

#include "base/array.h"
#include "base/buf.h"
#include "mail/html/style.h"

/* Names one thing that an element may have. The mark is ' ' for a tag, or the sign that the name
 * has in a selector: '*', '.', '#', '[' or ':'. */
uint64_t selector_key(char mark, struct span name);

struct condition {
    uint64_t key;
    bool is_attribute;
    char operation;               /* for an attribute's value: one of "=~|^$*". Else 0 */
    uint32_t value_at, value_len; /* in `values` */
};

/* What one element must be, as in "p.a[b]". A selector is a run of steps, outermost first. */
struct step {
    char combinator; /* how it stands to the step before: one of " >+~". 0 in the first */
    bool is_last;
    uint32_t conditions_at, condition_count; /* at least one */
    uint32_t specificity;                    /* of the selector up to here */
    struct style style;                      /* of the rule */
    uint32_t expected;                       /* the sheet's own */
};

/* Start from { 0 }. */
struct selectors {
    ARRAY_OF(struct step) steps;
    ARRAY_OF(struct condition) conditions;
    struct buf values;
};

/* Adds one selector, given in lower case and with single spaces. One that is refused adds nothing.
 */
void selectors_add(struct selectors *all, struct span text);

/* Drops all but the first `count` steps. */
void selectors_rewind(struct selectors *all, size_t count);

/* False if memory ran out at any time. */
bool selectors_free(struct selectors *all);
#endif
