/* A second opinion on the text of a message, from GMime and gumbo. For real mail only: both
 * recurse without limit. */
#ifndef TESTS_MAIL_PEER_H
#define TESTS_MAIL_PEER_H
#include <glib.h>

#include "base/span.h"

/* The text of the parts that a client shows, hidden or not, as valid UTF-8. */
GString *peer_text(struct span message);
#endif
