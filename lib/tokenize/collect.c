#include "tokenize/collect.h"

#include <stdio.h>
#include <unicode/utf8.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/text.h"

#define STEM_CHARS 5

/* A word is a code from so many digits, or from two if it is so long. */
#define CODE_DIGITS 3
#define CODE_LENGTH 6
#define LONGEST_NUMBER 12

static const char *const family_names[FAMILY_COUNT] = {
    [FAMILY_AUTH] = "auth",
    [FAMILY_CLIENT] = "client",
    [FAMILY_FAILED_SENDER] = "failed-sender",
    [FAMILY_HEADER] = "header",
    [FAMILY_HELO] = "helo",
    [FAMILY_MAIL_FROM] = "mail-from",
    [FAMILY_MISMATCH] = "mismatch",
    [FAMILY_RECEIVED] = "received",
    [FAMILY_SENDER] = "sender",
    [FAMILY_SENDER_NAME] = "sender-name",
    [FAMILY_PROSE] = "",
    [FAMILY_ALTERNATIVE] = "alternative",
    [FAMILY_FILE] = "file",
    [FAMILY_HIDDEN] = "hidden",
    [FAMILY_HTML] = "html",
    [FAMILY_IMAGE] = "image",
    [FAMILY_LINK] = "link",
    [FAMILY_PART] = "part",
    [FAMILY_PATH] = "path",
    [FAMILY_STEM] = "stem",
    [FAMILY_SUBJECT] = "subject",
    [FAMILY_TRICK] = "trick",
};

/* What a feature is called and where it stood. Only tokenize_named() looks at it. */
struct naming {
    const struct word *before; /* the first of a pair, or NULL */
    const struct word *word;
};

/* A bijection of the sum (MurmurHash3's finalizer), so keyed inputs give a keyed result. */
static uint64_t combine(uint64_t first, uint64_t second)
{
    uint64_t hash = first * 0x9E3779B97F4A7C15U + second;
    hash = (hash ^ (hash >> 33)) * 0xFF51AFD7ED558CCDU;
    hash ^= hash >> 33;
    return hash != 0 ? hash : 1;
}

static __attribute__((noinline)) uint64_t hash_text(struct span text, uint64_t salt)
{
    return XXH3_64bits_withSeed(text.data, text.len, salt);
}

/* At one fixed length, the hash function has no branch to mispredict. */
static inline __attribute__((flatten)) uint64_t hash_word(const struct family *family,
                                                          const struct word *word)
{
    uint64_t hash = word->len <= WORD_PADDED
                        ? XXH3_64bits_withSeed(word->text, WORD_PADDED, family->salt)
                        : hash_text((struct span){ word->text, word->len }, family->salt);
    return hash != 0 ? hash : 1;
}

static struct family family_of(const struct tokenizer *tokenizer, enum view view, struct span name)
{
    uint64_t salt = hash_text(name, tokenizer->key);
    return (struct family){ .name = name, .salt = combine(salt, view), .view = (uint8_t)view };
}

void collect_init(struct tokenizer *tokenizer)
{
    for (size_t i = 0; i < FAMILY_COUNT; i++)
        tokenizer->families[i] = family_of(tokenizer, i < FAMILY_PROSE ? VIEW_HEADER : VIEW_BODY,
                                           span_of(family_names[i]));
}

struct family family_of_field(const struct tokenizer *tokenizer, struct span name,
                              char room[FIELD_FAMILY_SIZE])
{
    for (size_t i = 0; i < FAMILY_COUNT; i++)
        if (span_equal(name, tokenizer->families[i].name)) {
            snprintf(room, FIELD_FAMILY_SIZE, "header-%s", family_names[i]);
            return family_of(tokenizer, VIEW_HEADER, span_of(room));
        }
    return family_of(tokenizer, VIEW_HEADER, name);
}

void collect_allow(struct tokenizer *tokenizer, size_t features)
{
    size_t limit = tokenizer->out->count + features;
    tokenizer->limit = limit < TOKENIZE_MAX_FEATURES ? limit : TOKENIZE_MAX_FEATURES;
}

bool collect_is_full(const struct tokenizer *tokenizer)
{
    return tokenizer->out->count >= tokenizer->limit;
}

static uint16_t *find_slot(struct tokenizer *tokenizer, uint64_t hash)
{
    const struct feature *items = tokenizer->out->items;
    size_t at = hash % COLLECT_SLOTS;
    while (tokenizer->slots[at] != 0 && items[tokenizer->slots[at] - 1].hash != hash)
        at = (at + 1) % COLLECT_SLOTS;
    return &tokenizer->slots[at];
}

static void locate(const struct sample *sample, struct naming naming, struct feature_origin *origin)
{
    const char *start = (naming.before != NULL ? naming.before : naming.word)->source.data;
    struct span subject = sample->field[SAMPLE_SUBJECT], last = naming.word->source;
    bool in_subject = (uintptr_t)start - (uintptr_t)subject.data < subject.len;
    struct span text = sample->field[SAMPLE_TEXT];
    bool in_text = (uintptr_t)start - (uintptr_t)text.data < text.len;
    origin->field = in_subject ? SAMPLE_SUBJECT : in_text ? SAMPLE_TEXT : SAMPLE_ATTACHED_TEXT;
    origin->offset = (size_t)(start - sample->field[origin->field].data);
    origin->len = (size_t)(last.data + last.len - start);
}

static void announce(struct tokenizer *tokenizer, const struct family *family, size_t index,
                     struct naming naming)
{
    struct buf *name = &tokenizer->name;
    name->len = 0;
    if (family->name.len > 0) {
        text_add_printable(name, family->name);
        buf_add_char(name, ':');
    }
    if (naming.before != NULL) {
        text_add_printable(name, (struct span){ naming.before->text, naming.before->len });
        if (naming.before->kind != WORD_UNSPACED || naming.word->kind != WORD_UNSPACED)
            buf_add_char(name, ' ');
    }
    text_add_printable(name, (struct span){ naming.word->text, naming.word->len });
    struct feature_origin origin = { .index = index, .name = buf_text(name) };
    if (family->name.len == 0)
        locate(tokenizer->sample, naming, &origin);
    if (!name->failed)
        tokenizer->each(tokenizer->context, &origin);
}

/* True if the feature is new. */
static inline bool add(struct tokenizer *tokenizer, const struct family *family, uint64_t hash,
                       unsigned flags, struct naming naming)
{
    struct features *out = tokenizer->out;
    uint16_t *slot = find_slot(tokenizer, hash);
    bool is_new = *slot == 0;
    if (is_new) {
        if (out->count >= tokenizer->limit)
            return false;
        out->items[out->count++] =
            (struct feature){ hash, family->view,
                              (uint8_t)(tokenizer->flags != 0 ? tokenizer->flags : flags), 1 };
        *slot = (uint16_t)out->count;
    } else if (out->items[*slot - 1].count < UINT16_MAX) {
        out->items[*slot - 1].count++;
    }
    if (tokenizer->each != NULL)
        announce(tokenizer, family, *slot - 1U, naming);
    return is_new;
}

static inline size_t count_digits(const struct word *word)
{
    size_t digits = block_count(block_digits(block_at(word->text)));
    for (size_t i = WORD_PADDED; i < word->len; i++)
        digits += ascii_is_digit(word->text[i]);
    return digits;
}

void collect_value(struct tokenizer *tokenizer, const struct family *family, struct span text)
{
    if (text.len == 0)
        return;
    struct word word;
    word.len = text.len < WORD_SIZE ? text.len : WORD_SIZE;
    word.source = text;
    memset(word.text, 0, WORD_PADDED);
    memcpy(word.text, text.data, word.len);
    for (size_t i = 0; i < WORD_PADDED; i++) /* of a fixed length, so that it is vectorized */
        word.text[i] = ascii_lower(word.text[i]);
    for (size_t i = WORD_PADDED; i < word.len; i++)
        word.text[i] = ascii_lower(word.text[i]);
    add(tokenizer, family, hash_word(family, &word), 0, (struct naming){ NULL, &word });
}

void collect_trick(struct tokenizer *tokenizer, const char *name)
{
    tokenizer->out->deceptive = true;
    collect_value(tokenizer, &tokenizer->families[FAMILY_TRICK], span_of(name));
}

/* Codes and account numbers are secrets, and never come again, so only their shape is kept. Years
 * are no codes. Gives whether the word had a digit. */
static inline bool mask_code(struct word *word)
{
    size_t digits = count_digits(word), len = word->len;
    if (digits < 2 || (digits < CODE_DIGITS && len < CODE_LENGTH) ||
        (len == 4 && (memcmp(word->text, "19", 2) == 0 || memcmp(word->text, "20", 2) == 0)))
        return digits > 0;
    memset(word->text, 0, WORD_PADDED);
    word->len = digits < len ? 2 : len < LONGEST_NUMBER ? len : LONGEST_NUMBER;
    memset(word->text, '#', word->len);
    if (digits < len)
        word->text[0] = 'a';
    return true;
}

/* The next word that is no sign. */
static bool next_plain_word(struct tokenizer *tokenizer, struct span *text, struct word *word)
{
    while (word_take(tokenizer->lookalikes, text, word))
        if (word->kind != WORD_SIGN) {
            mask_code(word);
            return true;
        }
    return false;
}

void collect_words(struct tokenizer *tokenizer, const struct family *family, struct span text,
                   size_t max_words)
{
    struct word words[2];
    const struct word *before = NULL;
    uint64_t before_hash = 0;
    for (size_t turn = 0, spent = 0; spent < max_words && !collect_is_full(tokenizer); turn ^= 1) {
        struct word *word = &words[turn];
        if (!next_plain_word(tokenizer, &text, word))
            break;
        tokenizer->disguised |= word->disguised;
        uint64_t hash = hash_word(family, word);
        bool is_new = add(tokenizer, family, hash, 0, (struct naming){ NULL, word });
        if (before != NULL)
            is_new |= add(tokenizer, family, combine(before_hash, hash), 0,
                          (struct naming){ before, word });
        before = word;
        before_hash = hash;
        spent += is_new;
    }
}

/* A word's first letters stand for its inflections and misspellings, in any language. */
static void collect_stem(struct tokenizer *tokenizer, const struct family *stems,
                         const struct word *word)
{
    size_t len = 0;
    for (size_t chars = 0; chars < STEM_CHARS && len < word->len; chars++)
        U8_FWD_1_UNSAFE(word->text, len);
    if (len < word->len)
        collect_value(tokenizer, stems, (struct span){ word->text, len });
}

/* True if the word or its pair is new. */
static inline bool add_prose(struct tokenizer *tokenizer, const struct family *prose,
                             const struct family *stems, struct feature single, struct feature pair,
                             struct naming naming)
{
    const struct word *word = naming.word;
    bool is_new = add(tokenizer, prose, single.hash, single.flags, (struct naming){ NULL, word });
    if (is_new && word->kind == WORD_SPACED && word->len > STEM_CHARS)
        collect_stem(tokenizer, stems, word);
    return (pair.hash != 0 && add(tokenizer, prose, pair.hash, pair.flags, naming)) || is_new;
}

void collect_prose(struct tokenizer *tokenizer, enum sample_field field, size_t max_words)
{
    struct family prose = tokenizer->families[FAMILY_PROSE];
    struct family stems = tokenizer->families[FAMILY_STEM];
    struct span text = tokenizer->sample->field[field];
    struct word words[2];
    struct feature last = { 0 };
    bool in_runs = field != SAMPLE_SUBJECT && text.len > 0;
    if (field == SAMPLE_ATTACHED_TEXT)
        prose.view = stems.view = VIEW_ATTACHED;
    if (in_runs)
        runs_start(&tokenizer->cutter, tokenizer->sample, field, tokenizer->out);
    collect_allow(tokenizer, 3 * max_words);
    for (size_t turn = 0, spent = 0; in_runs || spent < max_words; turn ^= 1) {
        struct word *word = &words[turn];
        if (!word_take(tokenizer->lookalikes, &text, word))
            break;
        tokenizer->disguised |= word->disguised;
        unsigned flags = word->kind == WORD_SIGN ? 0
                         : mask_code(word)       ? FEATURE_WORD | FEATURE_DIGITS
                                                 : FEATURE_WORD;
        struct feature single = { hash_word(&prose, word), VIEW_BODY, (uint8_t)flags, 1 };
        struct feature pair = { last.hash != 0 ? combine(last.hash, single.hash) : 0, VIEW_BODY, 0,
                                1 };
        if (flags & last.flags & FEATURE_WORD)
            pair.flags = FEATURE_PAIR | ((flags | last.flags) & FEATURE_DIGITS);
        if (spent < max_words)
            spent += add_prose(tokenizer, &prose, &stems, single, pair,
                               (struct naming){ &words[turn ^ 1], word });
        if (in_runs)
            runs_add(&tokenizer->cutter, word, single, pair);
        last = single;
    }
    if (in_runs)
        runs_end(&tokenizer->cutter);
}

void collect_unseen(struct tokenizer *tokenizer, enum family_id id, struct span text)
{
    struct family prose = tokenizer->families[FAMILY_PROSE];
    struct family family = tokenizer->families[id];
    struct word word;
    while (!collect_is_full(tokenizer) && next_plain_word(tokenizer, &text, &word)) {
        uint64_t hash = hash_word(&prose, &word);
        if (*find_slot(tokenizer, hash) == 0)
            add(tokenizer, &family, hash, FEATURE_UNSEEN, (struct naming){ NULL, &word });
    }
}
