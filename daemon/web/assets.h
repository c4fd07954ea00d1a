/* The web page's files, embedded when chaffd is built. */
#ifndef DAEMON_WEB_ASSETS_H
#define DAEMON_WEB_ASSETS_H
#include "base/span.h"

/* The page needs no more than this: it has no inline script or style, and builds no HTML from
 * strings. */
#define WEB_CONTENT_SECURITY_POLICY                                                                \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "                    \
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "            \
    "require-trusted-types-for 'script'"

struct web_asset {
    const char *path; /* "/" for the page itself, or such as "/app.js" */
    const char *content_type;
    struct span content;
};

/* Written by embed.sh. */
extern const struct web_asset web_assets[];
extern const size_t web_asset_count;

#endif
