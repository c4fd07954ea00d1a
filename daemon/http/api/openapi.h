/* openapi.json, embedded when chaffd is built. */
#ifndef DAEMON_HTTP_API_OPENAPI_H
#define DAEMON_HTTP_API_OPENAPI_H
#include "base/span.h"

extern const struct span openapi_document;
#endif
