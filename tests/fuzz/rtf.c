/* Any bytes as the rich text of a winmail.dat. */
#include "tools/extract/rtf.h"

#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    rtf_extract(&(struct output){ .fd = -1 }, (struct span){ (const char *)data, size });
    return 0;
}
