/* What the tests and the fuzzers of the reader ask of samples. */
#ifndef TESTS_MAIL_SAMPLES_H
#define TESTS_MAIL_SAMPLES_H
#include "mail/attachments/answer.h"
#include "mail/reader.h"

/* With the tag "[Junk mail]", the prefix "X-Filter" and the authserv-id "mx.example.org". No helper
 * is run: each document stands for the answer to it. */
extern const struct mail_options sample_options;

/* Appends one record of such an answer. */
void add_record(struct buf *answer, char kind, struct span bytes);

/* Steps a xorshift generator, whose state must not be 0. */
uint64_t next_random(uint64_t *state);

/* Feeds the message in chunks of 1 to `longest` bytes, each in memory of its own. */
struct sample *read_in_chunks(struct span message, size_t longest, uint64_t seed);

/* The first way in which two samples differ, or NULL. */
const char *sample_difference(const struct sample *a, const struct sample *b);

/* The first promise of mail/sample.h that a sample from the reader breaks, or NULL. */
const char *sample_flaw(const struct sample *sample);
#endif
