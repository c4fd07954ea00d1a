#include "daemon/dovecot/format.h"

static const struct report_kind kinds[] = {
    { "spam", LABEL_SPAM, SOURCE_REPORT, false },
    { "ham", LABEL_HAM, SOURCE_REPORT, false },
    { "forget", LABEL_NONE, SOURCE_REPORT, false },
    { "unjunk", LABEL_HAM, SOURCE_REPORT, true },
    { "implied-spam", LABEL_SPAM, SOURCE_IMPLIED, false },
    { "implied-ham", LABEL_HAM, SOURCE_IMPLIED, false },
    { "implied-unjunk", LABEL_HAM, SOURCE_IMPLIED, true },
};

const struct report_kind *report_kind_find(struct span name)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (span_is(name, kinds[i].name))
            return &kinds[i];
    return NULL;
}

/* 0 if it is no number, or too large. text_to_int() would make the hook load ICU. */
static int64_t read_length(struct span digits)
{
    int64_t length = 0;
    for (size_t i = 0; i < digits.len; i++) {
        length = length * 10 + (digits.data[i] - '0');
        if (!ascii_is_digit(digits.data[i]) || length > SPOOL_MAX_MESSAGE)
            return 0;
    }
    return length;
}

bool spool_head_parse(struct span bytes, struct spool_head *head)
{
    struct span line = span_cut(&bytes, '\n');
    head->start = (int64_t)line.len + 1;
    bool known = span_is(span_cut(&line, ' '), SPOOL_MAGIC);
    head->kind = report_kind_find(span_cut(&line, ' '));
    head->length = read_length(span_cut(&line, ' '));
    if (!known || head->kind == NULL || head->length == 0 || line.len == 0 ||
        line.len >= USER_SIZE || memchr(line.data, '\0', line.len) != NULL)
        return false;
    memcpy(head->user, line.data, line.len);
    head->user[line.len] = '\0';
    return true;
}
