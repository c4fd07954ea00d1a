/* Any bytes as SVG, for the helper's part in reading XML. */
#include <stdint.h>

#include "tools/extract/extract.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    extract_svg(&(struct output){ .fd = -1 }, (struct span){ (const char *)data, size });
    return 0;
}
