#include "mail/sample.h"

#include <stdlib.h>
#include <string.h>

void sample_free(struct sample *sample)
{
    free(sample);
}

struct sample *sample_copy(const struct sample *sample)
{
    size_t size = sizeof *sample;
    for (size_t i = 0; i < SAMPLE_FIELD_COUNT; i++)
        size += sample->field[i].len + 1;
    struct sample *copy = malloc(size);
    if (copy == NULL)
        return NULL;
    *copy = *sample;
    char *out = (char *)(copy + 1);
    for (size_t i = 0; i < SAMPLE_FIELD_COUNT; i++) {
        struct span field = sample->field[i];
        if (field.len > 0)
            memcpy(out, field.data, field.len);
        out[field.len] = '\0';
        copy->field[i].data = out;
        out += field.len + 1;
    }
    return copy;
}
