#include "daemon/facts.h"

static void add_value(struct buf *out, struct span value)
{
    value = span_cut(&value, '\0');
    buf_add(out, value.data, value.len < FACT_MAX_LENGTH ? value.len : FACT_MAX_LENGTH);
    buf_add_char(out, '\0');
}

void facts_set(struct facts *facts, enum fact fact, struct span value)
{
    buf_clear(&facts->values[fact]);
    if (value.len > 0)
        add_value(&facts->values[fact], value);
}

const char *facts_get(const struct facts *facts, enum fact fact)
{
    const struct buf *value = &facts->values[fact];
    return value->len > 1 && !value->failed ? value->data : NULL;
}

void facts_add_recipient(struct facts *facts, struct span address)
{
    if (facts->recipient_count > FILTER_MAX_RECIPIENTS)
        return;
    add_value(&facts->recipients, address);
    facts->recipient_count++;
}

void facts_clear_recipients(struct facts *facts)
{
    buf_free(&facts->recipients);
    facts->recipient_count = 0;
}

bool facts_failed(const struct facts *facts)
{
    for (size_t i = 0; i < FACT_COUNT; i++)
        if (facts->values[i].failed)
            return true;
    return facts->recipients.failed;
}

static void copy(struct buf *to, const struct buf *from)
{
    *to = (struct buf){ .failed = from->failed };
    if (from->len > 0)
        buf_add(to, from->data, from->len);
}

void facts_copy(struct facts *to, const struct facts *from)
{
    for (size_t i = 0; i < FACT_COUNT; i++)
        copy(&to->values[i], &from->values[i]);
    copy(&to->recipients, &from->recipients);
    to->recipient_count = from->recipient_count;
}

void facts_free(struct facts *facts)
{
    for (size_t i = 0; i < FACT_COUNT; i++)
        buf_free(&facts->values[i]);
    facts_clear_recipients(facts);
}
