#include "mail/recipients.h"

#include "mail/mime/syntax.h"

void sample_each_recipient(const struct sample *sample, recipient_fn *each, void *context)
{
    static const char *const names[] = { "to", "cc", "bcc" };
    struct buf address = { 0 }, name = { 0 };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        for (struct span list = sample_header(sample, names[i]); list.len > 0;) {
            address.len = name.len = 0;
            syntax_take_mailbox(&address, &name, &list);
            each(context, span_trim(buf_span(&address)));
        }
    buf_free(&address);
    buf_free(&name);
}
