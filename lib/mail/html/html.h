/* Reads HTML in bounded memory, without building a tree.
 * Visible text goes to `out`; hidden text, markup and links go to their fields. */
#ifndef MAIL_HTML_HTML_H
#define MAIL_HTML_HTML_H
#include "mail/builder.h"

/* NULL without memory. */
struct html *html_new(struct sample_builder *builder, struct bounded_text *out);

/* UTF-8 that is not cut inside a character. */
void html_feed(struct html *html, struct span text);

/* Ends the document and frees the scanner. */
void html_finish(struct html *html);

/* Appends the charset that a meta element names in the start of a page, which is still in it. */
void html_add_charset(struct buf *label, struct span start);
#endif
