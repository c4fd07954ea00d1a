/* Cuts UTF-8 text into folded words, in time linear in its size. */
#ifndef TOKENIZE_WORDS_H
#define TOKENIZE_WORDS_H
#include "base/span.h"
#include "mail/block.h"
#include "tokenize/lookalike.h"

#define WORD_MAX_CHARS 40         /* the rest of a longer word is passed over */
#define WORD_PADDED sizeof(block) /* shorter text is followed by zeros up to here */
#define WORD_SIZE 256             /* holds that many folded characters, unless they expand wildly */

enum word_kind {
    WORD_SPACED,   /* letters and digits */
    WORD_UNSPACED, /* one character or cluster of a script that is written without spaces */
    WORD_SIGN,     /* a run of punctuation, or one symbol */
};

struct word {
    char text[WORD_SIZE];
    size_t len;
    enum word_kind kind;
    bool disguised;     /* it was written to look like this word without being it */
    struct span source; /* the bytes that it came from */
};

/* Takes the next word off *rest. False if there is none. */
bool word_take(const struct lookalikes *lookalikes, struct span *rest, struct word *word);
#endif
