/* Letters that pass for others (UTS #39). */
#ifndef TOKENIZE_LOOKALIKE_H
#define TOKENIZE_LOOKALIKE_H
#include <stdbool.h>
#include <stddef.h>
#include <unicode/umachine.h>

struct lookalikes;

/* NULL without memory. */
struct lookalikes *lookalikes_new(void);
void lookalikes_free(struct lookalikes *lookalikes);

/* Whether this is a full-width, mathematical or enclosed form of a letter or digit. */
bool lookalike_is_styled(UChar32 code);

/* Whether it is a Latin, Greek or Cyrillic letter or an ASCII digit, plain or styled. */
bool lookalike_is_alphabet(UChar32 code);

/* Rewrites a word that mixes scripts in the one that it pretends to be in. True if it did, or if
 * the word has styled letters, which folding makes plain. */
bool lookalike_unmask(const struct lookalikes *lookalikes, UChar32 *codes, size_t count);
#endif
