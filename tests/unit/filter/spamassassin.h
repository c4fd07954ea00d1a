/* The SpamAssassin corpus, read anew for each test. */
#ifndef TESTS_UNIT_FILTER_SPAMASSASSIN_H
#define TESTS_UNIT_FILTER_SPAMASSASSIN_H
#include "tests/unit/filter/site.h"

#define MESSAGES 6046

extern struct sample *samples[MESSAGES];
extern enum label labels[MESSAGES];
extern size_t count;

/* Makes it the tests' fixture, or skips them all if it is missing. */
void use_corpus(TCase *tests);

void report(size_t at, const char *user, enum label label);
#endif
