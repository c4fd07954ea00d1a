/* Converts text to UTF-8 by its byte order mark or else its declared label. No label, or one that
 * mail clients do not know, means UTF-8. Chunks come out cut between characters; bad bytes in UTF-8
 * are passed on. */
#ifndef MAIL_MIME_CHARSET_H
#define MAIL_MIME_CHARSET_H
#include <unicode/ucnv.h>

#include "mail/stream.h"

struct charset {
    const struct encoding *encoding; /* NULL for UTF-8 */
    struct sink out;
    UConverter *from, *to; /* opened when first needed */
    UChar pivot[256], *pivot_source, *pivot_target;
    char partial[4]; /* the first bytes; once started, a character that a chunk left unfinished */
    size_t partial_len;
    bool started, failed;
};

bool charset_is_known(struct span label);

/* The label that holds when a page names this one for itself. Such a page was read as ASCII to
 * find it, so it is in no UTF but UTF-8 (HTML standard, 13.2.3.2). */
struct span charset_of_meta(struct span label);

void charset_begin(struct charset *charset, struct span label, struct sink out);
void charset_feed(struct charset *charset, struct span chunk);

/* Must follow each charset_begin(). False if memory ran out. */
bool charset_finish(struct charset *charset);
#endif
