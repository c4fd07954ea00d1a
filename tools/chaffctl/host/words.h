/* Lists in the settings of Postfix and Dovecot. */
#ifndef CHAFFCTL_HOST_WORDS_H
#define CHAFFCTL_HOST_WORDS_H
#include "base/span.h"

/* Takes the next item off a list separated by commas or spaces. What stands in braces is one item,
 * braces included. False at the end. */
bool words_next(struct span *list, struct span *item);

bool words_have(const char *list, const char *word);
#endif
