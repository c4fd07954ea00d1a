/* What a trusted verifier found out about the sender (RFC 8601). */
#ifndef MAIL_AUTH_H
#define MAIL_AUTH_H
#include "mail/builder.h"

/* Adds the SPF, DKIM and DMARC results of one Authentication-Results value to SAMPLE_AUTH, if it
 * bears this authserv-id. */
void auth_add_results(struct sample_builder *builder, struct span value, const char *authserv_id);

/* Weakest first. */
enum auth {
    AUTH_FAILED,
    AUTH_NONE,
    AUTH_PASSED
};

/* What those results say of the From address. A DMARC result decides, since only the verifier knows
 * the domain's policy. Without one, DKIM or SPF must have passed for the same registrable domain,
 * which is DMARC's relaxed alignment (RFC 7489, 3.1). */
enum auth auth_result(const struct sample *sample);
#endif
