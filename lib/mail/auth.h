/* What a trusted verifier found out about the sender (RFC 8601). */
#ifndef MAIL_AUTH_H
#define MAIL_AUTH_H
#include "mail/builder.h"

/* Where in the header a pass is believed. A forger gains nothing from other results. */
enum auth_scope {
    /* Above the Received field with which the message entered the site, where no sender can write.
     */
    AUTH_ABOVE_ENTRY,
    AUTH_ANYWHERE,
    AUTH_NOWHERE
};

struct auth_reader {
    const char *authserv_id; /* NULL believes none */
    enum auth_scope scope;
};

/* Takes each header in turn, by its lower-case name, and adds the SPF, DKIM and DMARC results to
 * SAMPLE_AUTH. */
void auth_read_header(struct auth_reader *reader, struct sample_builder *builder, struct span name,
                      struct span value);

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
