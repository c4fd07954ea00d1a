/* The keys under which history files a message, so that a report finds its near-copies without
 * reading the rest. */
#ifndef LEARN_LIKENESS_H
#define LEARN_LIKENESS_H
#include "store/ledger.h"
#include "tokenize/features.h"

#define LIKENESS_SENDER                                                                            \
    0 /* the index of the key that names the sender; the others are of the text */

struct likeness likeness_of(const struct features *features);
#endif
