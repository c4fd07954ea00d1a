/* Whom a message's headers address. */
#ifndef MAIL_RECIPIENTS_H
#define MAIL_RECIPIENTS_H
#include "mail/sample.h"

/* Calls `each` with the addresses in To, Cc and Bcc, as far as the sample holds them. */
typedef void recipient_fn(void *context, struct span address);
void sample_each_recipient(const struct sample *sample, recipient_fn *each, void *context);
#endif
