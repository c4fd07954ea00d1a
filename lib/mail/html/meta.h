/* The values in `content` that a meta element can give a meaning. */
#ifndef MAIL_HTML_META_H
#define MAIL_HTML_META_H
#include "base/span.h"

/* The URL in "0; url='...'", or an empty span. */
struct span meta_refresh_url(struct span content);

/* The label in "text/html; charset=...", likewise. */
struct span meta_charset(struct span content);
#endif
