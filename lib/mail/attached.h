/* Finds the messages that someone forwarded as attachments. */
#ifndef MAIL_ATTACHED_H
#define MAIL_ATTACHED_H
#include "base/span.h"

/* The bytes last for the call. Return false to stop. */
typedef bool mail_attached_fn(void *context, struct span message);

/* Calls `each` with the raw bytes of every message attached to the report, in order: parts of type
 * message/rfc822 or message/global, members of a digest and files named *.eml, with any transfer
 * encoding undone. Each has the fingerprint of its original. What is attached to those in turn
 * stays inside them, and empty ones are passed over. False only without memory. */
bool mail_each_attached(struct span report, mail_attached_fn *each, void *context);
#endif
