/* The structure inside header values: comments, quoted strings, parameters and addresses. */
#ifndef MAIL_MIME_SYNTAX_H
#define MAIL_MIME_SYNTAX_H
#include "base/buf.h"

/* Takes what stands before the first of `separators` outside quotes and comments off *rest, and
 * that separator too. */
struct span syntax_cut(struct span *rest, const char *separators);

/* Takes the first word after any white space and comments. It ends at either, or a semicolon. */
struct span syntax_take_word(struct span *rest);

/* Appends a parameter of a Content-Type or Content-Disposition value, joined and converted to
 * UTF-8 as RFC 2231 says. False if it has none of that name. */
bool syntax_add_parameter(struct buf *out, struct span value, const char *name);

/* Takes the first mailbox off a list, and appends its address and its display name, which is still
 * in encoded words. */
void syntax_take_mailbox(struct buf *address, struct buf *name, struct span *list);
#endif
