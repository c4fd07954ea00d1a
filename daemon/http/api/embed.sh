#!/bin/sh
# Prints the C definition of openapi_document for the file given.
set -eu

echo '#include "daemon/http/api/handlers.h"'
echo 'static const unsigned char bytes[] = {'
od -An -v -tu1 "$1" | sed 's/[0-9][0-9]*/&,/g'
echo '};'
echo 'const struct span openapi_document = { (const char *)bytes, sizeof bytes };'
