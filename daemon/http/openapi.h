/* openapi.json, embedded when chaffd is built. */
#ifndef HTTP_OPENAPI_H
#define HTTP_OPENAPI_H
#include "base/span.h"

extern const struct span openapi_document;
#endif
