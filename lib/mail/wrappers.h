/* Reads where a redirecting URL leads from the URL itself. Nothing is fetched. */
#ifndef MAIL_WRAPPERS_H
#define MAIL_WRAPPERS_H
#include "mail/url.h"

/* If this is the URL of a known link scanner or redirector, appends its target and gives true. */
bool wrapper_add_target(struct buf *out, struct url url);

/* The same for the first URL inside any other. Its host may ignore that, and go elsewhere. */
bool wrapper_add_embedded(struct buf *out, struct url url);
#endif
