/* What a trusted verifier found out about the sender (RFC 8601). */
#ifndef MAIL_AUTH_H
#define MAIL_AUTH_H
#include "mail/builder.h"

/* Adds the SPF, DKIM and DMARC results of one Authentication-Results value to SAMPLE_AUTH, if it
 * bears this authserv-id. */
void auth_add_results(struct sample_builder *builder, struct span value, const char *authserv_id);

/* Whether SAMPLE_AUTH records hold a pass for the registrable domain of the address, which is
 * DMARC's relaxed alignment (RFC 7489, 3.1). */
bool auth_is_aligned(struct span records, struct span address);
#endif
