/* One spelling for each domain and address, so that they can be compared. */
#ifndef MAIL_DOMAIN_H
#define MAIL_DOMAIN_H
#include "base/span.h"

#define DOMAIN_SIZE 256  /* RFC 1035, and a NUL */
#define ADDRESS_SIZE 321 /* RFC 5321, and a NUL */

/* In lower case and A-labels (UTS #46), without dots at its end. Returns whether it is a valid host
 * name. If not, `out` still gets as much of its end as fits. */
bool domain_normalize(struct span domain, char out[DOMAIN_SIZE]);

/* The same for what follows the last @. What precedes it is put in lower case, and cut to fit.
 * Without an @, the text is taken for a domain. */
bool address_normalize(struct span address, char out[ADDRESS_SIZE]);

/* The end of a normalized domain that its owner has registered: all of it if it is itself a public
 * suffix. DMARC calls this the organizational domain. */
const char *domain_registrable(const char *domain);

/* Whether anyone can register a domain under it, as under com and co.uk. */
bool domain_is_public_suffix(const char *domain);

/* Whether its last label is a top-level domain that exists, or one that RFC 2606 reserves. */
bool domain_has_known_end(const char *domain);
#endif
