/* What must hold for any bytes. A check that fails aborts. */
#ifndef TESTS_FUZZ_MAIL_CHECKS_H
#define TESTS_FUZZ_MAIL_CHECKS_H
#include "mail/sample.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

void require(bool holds, const char *failure);

/* The sample can be tokenized, and is the same after packing and unpacking. */
void check_sample(const struct sample *sample);

/* The message gives a well-formed sample, and the same one in small chunks. */
void check_message(struct span message);
#endif
