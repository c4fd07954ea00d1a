/* Cuts HTML into tags and text by the tokenizer rules of the HTML standard, and hands them to a
 * page. */
#ifndef MAIL_HTML_SCANNER_H
#define MAIL_HTML_SCANNER_H
#include "mail/html/entity.h"
#include "mail/html/page.h"

struct scanner;
typedef void state_fn(struct scanner *scanner, struct span *rest);

struct scanner {
    state_fn *state, *after_entity;
    union name name; /* of the tag or attribute being read */
    size_t name_len;
    union name tag;
    bool is_end_tag;
    char quote;      /* around the attribute value, or 0 */
    unsigned dashes; /* just read in a comment or at its start */
    bool raw_has_entities;
    char raw_end[sizeof(union name) + 2]; /* what may be the end tag of raw text, so far */
    size_t raw_end_len;
    struct entity entity;
    struct page *page;
};

void scanner_init(struct scanner *scanner, struct page *page);
void scanner_feed(struct scanner *scanner, struct span text);

/* Finishes the page too. */
void scanner_finish(struct scanner *scanner);
#endif
