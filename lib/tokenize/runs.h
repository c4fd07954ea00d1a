/* Cuts prose into runs of words, for judging passages. A run has each feature once. */
#ifndef TOKENIZE_RUNS_H
#define TOKENIZE_RUNS_H
#include "tokenize/features.h"
#include "tokenize/words.h"

#define RUN_WORDS 40
#define RUN_MAX_FEATURES 250 /* ends a run early where it has more signs than words */
#define RUN_SLOTS 1024

struct run_cutter {
    struct features *out;
    enum sample_field field;
    struct span text;
    bool skips_quotes, in_quote;
    const char *last_end; /* of the word before */
    size_t first_run;     /* of this field */
    struct run run;       /* the one in hand */
    size_t words;
    uint8_t slots[RUN_SLOTS]; /* its features' numbers from 1, probed linearly */
};

/* Starts on SAMPLE_TEXT or SAMPLE_ATTACHED_TEXT. Without memory, out->runs.failed is set. */
void runs_start(struct run_cutter *cutter, const struct sample *sample, enum sample_field field,
                struct features *out);

/* The next word, with its feature and that of the pair that it ends, whose hash may be 0. */
void runs_add(struct run_cutter *cutter, const struct word *word, struct feature single,
              struct feature pair);
void runs_end(struct run_cutter *cutter);
#endif
