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

bool sample_next_header(struct span *headers, const char *name, struct span *value)
{
    size_t len = strlen(name);
    while (headers->len > 0) {
        *value = span_cut(headers, '\n');
        if (value->len > len && value->data[len] == '\t' && memcmp(value->data, name, len) == 0) {
            span_take(value, len + 1);
            return true;
        }
    }
    return false;
}

struct span sample_header(const struct sample *sample, const char *name)
{
    struct span headers = sample->field[SAMPLE_HEADERS], value;
    return sample_next_header(&headers, name, &value) ? value : span_of("");
}
