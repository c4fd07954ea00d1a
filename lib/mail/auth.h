/* What a trusted verifier found out about the sender (RFC 8601). */
#ifndef MAIL_AUTH_H
#define MAIL_AUTH_H
#include "mail/builder.h"

/* Which results of one message are believed. Start from the first three members. */
struct auth_reader {
    const char *authserv_id; /* NULL believes none */
    unsigned ignored;        /* from auth_methods_except() */
    /* It may be older than the removal of forgeries. So only results above the Received field with
     * which it entered the site count, since no sender can write there. */
    bool imported;
    unsigned given; /* the methods that earlier headers had a result for */
};

/* The set of methods that a list such as "spf, dkim" does not name. */
unsigned auth_methods_except(const char *list);

/* Takes each header in turn, by its lower-case name, and adds the SPF, DKIM and DMARC results to
 * SAMPLE_AUTH. A verifier writes above what it was sent, so only the first header with a method can
 * give it a pass. */
void auth_read_header(struct auth_reader *reader, struct sample_builder *builder, struct span name,
                      struct span value);

/* Whether an Authentication-Results value bears this authserv-id, and has a result of the method.
 */
bool auth_has_result(struct span value, const char *authserv_id, const char *method);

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
