/* Any bytes as a message, as a forwarded report and as a Subject. */
#include "mail/attached.h"
#include "mail/subject.h"
#include "tests/fuzz/mail_checks.h"

static bool check_attached(void *context, struct span message)
{
    require(message.len <= *(const size_t *)context, "an attachment is larger than its report");
    return true;
}

static void check_tagging(struct span subject, const char *tag)
{
    struct buf once = { 0 }, twice = { 0 };
    if (subject_add_tag(&once, subject, tag))
        require(!subject_add_tag(&twice, buf_span(&once), tag), "a Subject is tagged twice");
    buf_free(&once);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct span message = { (const char *)data, size };
    check_message(message);
    require(mail_each_attached(message, check_attached, &size), "no memory");
    check_tagging(span_cut(&message, '\n'), size % 2 == 0 ? "[SPAM]" : "[СПАМ]");
    return 0;
}
