/* Lets tests speak of features by name. */
#ifndef TESTS_TOKENIZE_NAMES_H
#define TESTS_TOKENIZE_NAMES_H
#include "mail/reader.h"
#include "tokenize/tokenize.h"

#define TRUSTED_VERIFIER "mx.example.org"

/* Appends "|first|second|...|": each feature's name, with "~" in front if it is unseen. */
void name_features(struct buf *names, const char *message, const struct envelope *envelope);

/* Each list is like "one|two". Fails the test unless all of the first are there, and none of the
 * second. */
void expect_features(const char *label, const char *message, const struct envelope *envelope,
                     const char *present, const char *absent);
#endif
