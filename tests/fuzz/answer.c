/* Any bytes as the helper's answer, which a hostile document may have written. */
#include "tests/fuzz/mail_checks.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct buf message = { 0 };
    buf_add_text(&message, "Content-Type: application/pdf\n\n");
    buf_add(&message, data, size);
    check_message(buf_span(&message));
    buf_free(&message);
    return 0;
}
