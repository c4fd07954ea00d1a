/* Tries whether a sender could write Authentication-Results that chaffd would believe. */
#ifndef CHAFFCTL_HOST_FORGERIES_H
#define CHAFFCTL_HOST_FORGERIES_H
#include "tools/chaffctl/host/host.h"

/* The first method whose forged pass would get past header_checks and the first
 * `milters` milters, which get test messages. NULL if there is none. */
const char *forgeable_method(const struct host *host, const char *authserv_id, size_t milters);
#endif
