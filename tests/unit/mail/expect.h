/* Tables of messages, each with what one field of its sample must be. */
#ifndef TESTS_MAIL_EXPECT_H
#define TESTS_MAIL_EXPECT_H
#include "tests/unit/mail/samples.h"
#include "tests/unit/unit.h"

/* Initializes a span with a literal, which may hold NULs. */
#define BYTES(text)                                                                                \
    {                                                                                              \
        text, sizeof(text) - 1                                                                     \
    }

/* Reads a message, and fails the test unless its sample is well formed and is the same for a cut
 * at each byte and for single bytes. Long messages are cut at random instead. */
struct sample *read_checked(const char *label, struct span message);

/* In the fields of text, line ends compare as spaces. */
void expect_field(const char *label, const struct sample *sample, enum sample_field field,
                  const char *want);

void expect_reading(const char *label, struct span message, enum sample_field field,
                    const char *want);
#endif
