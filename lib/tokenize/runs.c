#include "tokenize/runs.h"

#include <string.h>

/* Text of up to two runs is no longer than a passage, so the whole message speaks for it. */
#define MIN_TEXT_RUNS 3

#define MAX_PREFIX 4 /* letters in "Re", "Fwd" or "Antw" */

static bool is_reply(const struct sample *sample)
{
    struct span subject = sample->field[SAMPLE_SUBJECT];
    size_t letters = 0;
    while (letters < subject.len && ascii_is_letter(subject.data[letters]))
        letters++;
    return (letters > 0 && letters <= MAX_PREFIX && subject.data[letters] == ':') ||
           sample_header(sample, "in-reply-to").len > 0 ||
           sample_header(sample, "references").len > 0;
}

static void begin_run(struct run_cutter *cutter)
{
    cutter->run =
        (struct run){ .first = (uint32_t)cutter->out->run_features.count, .field = cutter->field };
    cutter->words = 0;
    memset(cutter->slots, 0, sizeof cutter->slots);
}

void runs_start(struct run_cutter *cutter, const struct sample *sample, enum sample_field field,
                struct features *out)
{
    cutter->out = out;
    cutter->field = field;
    cutter->text = sample->field[field];
    cutter->skips_quotes = field == SAMPLE_TEXT && is_reply(sample);
    cutter->in_quote = false;
    cutter->last_end = NULL;
    cutter->first_run = out->runs.count;
    begin_run(cutter);
}

static inline void add_feature(struct run_cutter *cutter, struct feature feature)
{
    const struct feature *items = cutter->out->run_features.items;
    size_t at = feature.hash % RUN_SLOTS;
    for (; cutter->slots[at] != 0; at = (at + 1) % RUN_SLOTS)
        if (items[cutter->run.first + cutter->slots[at] - 1].hash == feature.hash)
            return;
    if (array_add(&cutter->out->run_features, feature))
        cutter->slots[at] = (uint8_t)++cutter->run.count;
    else
        cutter->out->runs.failed = true;
}

/* What a reply quotes is not its sender's, and may well be spam that they ask about. */
static bool is_quoted(struct run_cutter *cutter, const struct word *word)
{
    const char *start = word->source.data, *last = cutter->last_end;
    while (last != NULL && last < start && *last != '\n')
        last++;
    if (last != start)
        cutter->in_quote = *start == '>';
    cutter->last_end = start + word->source.len;
    return cutter->in_quote;
}

void runs_add(struct run_cutter *cutter, const struct word *word, struct feature single,
              struct feature pair)
{
    if (cutter->skips_quotes && is_quoted(cutter, word))
        return;
    if (cutter->words == RUN_WORDS || cutter->run.count + 2 > RUN_MAX_FEATURES) {
        array_add(&cutter->out->runs, cutter->run);
        begin_run(cutter);
    }
    uint32_t offset = (uint32_t)(word->source.data - cutter->text.data);
    if (cutter->run.count == 0)
        cutter->run.text_start = offset;
    cutter->run.text_end = offset + (uint32_t)word->source.len;
    cutter->words += word->kind != WORD_SIGN;
    add_feature(cutter, single);
    if (pair.hash != 0)
        add_feature(cutter, pair);
}

void runs_end(struct run_cutter *cutter)
{
    struct features *out = cutter->out;
    size_t before = out->runs.count - cutter->first_run;
    /* A few last words join the run before them, since a short passage scores wildly. */
    if (cutter->words < RUN_WORDS / 2 && before >= MIN_TEXT_RUNS) {
        struct run *last = &out->runs.items[out->runs.count - 1];
        last->count += cutter->run.count;
        last->text_end = cutter->run.text_end;
    } else if (cutter->run.count > 0) {
        array_add(&out->runs, cutter->run);
    }
    bool whole_is_short =
        cutter->field == SAMPLE_TEXT && out->runs.count - cutter->first_run < MIN_TEXT_RUNS;
    if (whole_is_short)
        out->runs.count = cutter->first_run;
}
