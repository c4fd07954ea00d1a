/* Puts links into the sample. `place` is the field of the text that they stand in, which decides
 * their list. Those of an alternative that is not shown are left out. */
#ifndef MAIL_LINKS_H
#define MAIL_LINKS_H
#include "mail/builder.h"

/* The list for links in that text, which is SAMPLE_TEXT or SAMPLE_ATTACHED_TEXT. */
enum sample_field links_list(const struct sample_builder *builder,
                             const struct bounded_text *place);

/* The kind is "a", "img" or "text". A wrapped link is listed as its target. */
void links_add(struct sample_builder *builder, const struct bounded_text *place, const char *kind,
               struct span url, struct span text);

/* Adds the URLs that are written out in the text, from an offset on. */
void links_add_bare(struct sample_builder *builder, const struct bounded_text *place,
                    size_t offset);
#endif
