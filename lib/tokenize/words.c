#include "tokenize/words.h"

#include <string.h>
#include <unicode/uchar.h>
#include <unicode/unorm2.h>
#include <unicode/ustring.h>
#include <unicode/utf16.h>
#include <unicode/utf8.h>

#include "tokenize/marks.h"

#define SIGN_MAX_CHARS 3
#define COMBINING_OVERLAY 1

_Static_assert(WORD_MAX_CHARS <= MARKS_MAX_CHARS, "marks_drop() must take any word");

enum char_class {
    CHAR_SPACE,
    CHAR_LETTER, /* or digit */
    CHAR_MARK,
    CHAR_UNSPACED,
    CHAR_INVISIBLE,
    CHAR_SIGN,
};

/* One character and where the next begins. */
struct glyph {
    UChar32 code;
    enum char_class class;
    const char *next;
};

/* The characters of a word before folding. The cap also bounds each call to ICU, whose
 * normalizer is quadratic in a run of combining marks. */
struct letters {
    UChar32 codes[WORD_MAX_CHARS];
    size_t count;
};

static bool is_ascii_letter(char c)
{
    return ((unsigned)((c | 0x20) - 'a') < 26) | ((unsigned)(c - '0') < 10);
}

static bool is_ascii_sign(char c)
{
    return c > ' ' && c < 0x7F && !is_ascii_letter(c);
}

static bool is_ascii(char c)
{
    return (unsigned char)c < 0x80;
}

static enum char_class classify(UChar32 code)
{
    if (code < 0)
        return CHAR_SPACE;
    if (code < 0x80) {
        if (is_ascii_letter((char)code))
            return CHAR_LETTER;
        return is_ascii_sign((char)code) ? CHAR_SIGN : CHAR_SPACE;
    }
    if (u_hasBinaryProperty(code, UCHAR_DEFAULT_IGNORABLE_CODE_POINT))
        return CHAR_INVISIBLE;
    uint32_t category = U_GET_GC_MASK(code);
    if (category & (U_GC_Z_MASK | U_GC_CC_MASK))
        return CHAR_SPACE;
    /* Strike-through marks are decoration: no language spells with them. */
    if (category & U_GC_M_MASK)
        return u_getCombiningClass(code) == COMBINING_OVERLAY ? CHAR_INVISIBLE : CHAR_MARK;
    if (!(category & U_GC_ND_MASK) && !u_isUAlphabetic(code))
        return CHAR_SIGN;
    if (lookalike_is_styled(code))
        return CHAR_LETTER;
    /* UAX #14: ideographs, kana, and Thai and its neighbours. */
    int breaking = u_getIntPropertyValue(code, UCHAR_LINE_BREAK);
    bool unspaced = breaking == U_LB_IDEOGRAPHIC || breaking == U_LB_COMPLEX_CONTEXT ||
                    breaking == U_LB_CONDITIONAL_JAPANESE_STARTER || breaking == U_LB_NONSTARTER;
    return unspaced ? CHAR_UNSPACED : CHAR_LETTER;
}

/* The end of the text reads as a space. */
static struct glyph glyph_at(const char *at, const char *end)
{
    if (at == end)
        return (struct glyph){ ' ', CHAR_SPACE, end };
    int32_t used = 0, len = end - at < U8_MAX_LENGTH ? (int32_t)(end - at) : U8_MAX_LENGTH;
    UChar32 code;
    U8_NEXT((const uint8_t *)at, used, len, code);
    return (struct glyph){ code, classify(code), at + used };
}

static void letters_add(struct letters *letters, UChar32 code)
{
    if (letters->count < WORD_MAX_CHARS)
        letters->codes[letters->count++] = code;
}

/* NFKC_Casefold. A word that ICU cannot fold into the buffer becomes U+FFFD. */
static void fold(const struct letters *letters, struct word *word)
{
    UChar raw[2 * WORD_MAX_CHARS], folded[WORD_SIZE];
    int32_t raw_len = 0, len = 0;
    for (size_t i = 0; i < letters->count; i++)
        U16_APPEND_UNSAFE(raw, raw_len, letters->codes[i]);
    UErrorCode status = U_ZERO_ERROR;
    const UNormalizer2 *normalizer = unorm2_getNFKCCasefoldInstance(&status);
    int32_t folded_len = unorm2_normalize(normalizer, raw, raw_len, folded, WORD_SIZE, &status);
    u_strToUTF8(word->text, WORD_SIZE, &len, folded, folded_len, &status);
    if (U_FAILURE(status)) {
        len = 0;
        memset(word->text, 0, WORD_PADDED);
        U8_APPEND_UNSAFE(word->text, len, 0xFFFD);
    }
    word->len = (size_t)len;
}

/* Invisible characters shape Arabic and Indic letters, and set the direction of text. */
static bool is_needless_between(UChar32 before, UChar32 after)
{
    return lookalike_is_alphabet(before) && lookalike_is_alphabet(after);
}

static const char *read_spaced(const struct lookalikes *lookalikes, const char *at, const char *end,
                               struct word *word)
{
    struct letters letters = { .count = 0 };
    const char *stop = at;
    UChar32 last = 0;
    bool marked = false, decorated = false;
    struct glyph glyph;
    for (;; at = glyph.next) {
        glyph = glyph_at(at, end);
        if (glyph.class == CHAR_INVISIBLE)
            continue;
        if (glyph.class != CHAR_LETTER && glyph.class != CHAR_MARK)
            break;
        if (at != stop && is_needless_between(last, glyph.code))
            word->disguised = true;
        marked |= glyph.class == CHAR_MARK && lookalike_is_alphabet(last);
        if (marked && glyph.class == CHAR_MARK &&
            mark_is_decoration(letters.codes, letters.count, glyph.code))
            decorated = true;
        else
            letters_add(&letters, glyph.code);
        last = glyph.code;
        stop = glyph.next;
    }
    if (marked && marks_drop(letters.codes, &letters.count, decorated))
        word->disguised = true;
    /* Amid Japanese or Chinese, full-width letters are ordinary. */
    if (lookalike_unmask(lookalikes, letters.codes, letters.count) && glyph.class != CHAR_UNSPACED)
        word->disguised = true;
    fold(&letters, word);
    return stop;
}

/* Thai and Lao vowels that are written after their consonant, as letters of their own. */
static bool is_trailing_vowel(UChar32 code)
{
    UChar32 thai = code >= 0xE80 ? code - 0x80 : code;
    return thai == 0xE30 || thai == 0xE32 || thai == 0xE33;
}

/* A character with its marks and vowels: about a syllable, so that a pair is about a word. */
static const char *read_unspaced(struct glyph first, const char *end, struct word *word)
{
    struct letters letters = { { first.code }, 1 };
    const char *at = first.next;
    bool leading_vowel = u_hasBinaryProperty(first.code, UCHAR_LOGICAL_ORDER_EXCEPTION);
    for (;;) {
        struct glyph glyph = glyph_at(at, end);
        bool joins = glyph.class == CHAR_MARK || is_trailing_vowel(glyph.code) ||
                     (leading_vowel && glyph.class == CHAR_UNSPACED) ||
                     u_hasBinaryProperty(glyph.code, UCHAR_GRAPHEME_EXTEND);
        if (!joins)
            break;
        leading_vowel = false;
        letters_add(&letters, glyph.code);
        at = glyph.next;
    }
    fold(&letters, word);
    return at;
}

/* Repeats of a symbol count as one. */
static const char *read_symbol(struct glyph first, const char *end, struct word *word)
{
    const char *at = first.next;
    for (struct glyph glyph; (glyph = glyph_at(at, end)).code == first.code;)
        at = glyph.next;
    int32_t len = 0;
    U8_APPEND_UNSAFE(word->text, len, first.code);
    word->len = (size_t)len;
    return at;
}

static const char *read_ascii_signs(const char *at, const char *end, struct word *word)
{
    size_t len = 0;
    for (; at < end && is_ascii_sign(*at); at++)
        if (len < SIGN_MAX_CHARS)
            word->text[len++] = *at;
    word->len = len;
    return at;
}

/* Writes the ASCII letters and digits with which the block starts, in lower case and with zeros
 * after them. Gives their number. */
static size_t word_fold_ascii(block bytes, char out[WORD_PADDED])
{
    const block places = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 };
    block lower = bytes | 0x20;
    size_t len = block_first(~(((lower >= 'a') & (lower <= 'z')) | block_digits(bytes)));
    lower &= places < (signed char)len;
    memcpy(out, &lower, sizeof lower);
    return len;
}

/* NULL if the word may go on beyond ASCII. */
static inline const char *read_ascii_word(const char *at, const char *end, struct word *word)
{
    size_t len = 0, taken;
    do {
        block bytes = { 0 };
        if ((size_t)(end - at) >= sizeof bytes)
            bytes = block_at(at);
        else
            memcpy(&bytes, at, (size_t)(end - at));
        taken = word_fold_ascii(bytes, word->text + len);
        len = len + taken < WORD_MAX_CHARS ? len + taken : WORD_MAX_CHARS;
        at += taken;
    } while (taken == sizeof(block));
    word->len = len;
    return at < end && !is_ascii(*at) ? NULL : at;
}

/* Kept out of line, so that the path for ASCII stays small. */
static __attribute__((noinline)) const char *read_unicode(const struct lookalikes *lookalikes,
                                                          const char *at, const char *end,
                                                          struct word *word)
{
    struct glyph first = glyph_at(at, end);
    memset(word->text, 0, WORD_PADDED);
    if (first.class == CHAR_LETTER)
        return read_spaced(lookalikes, at, end, word);
    word->kind = first.class == CHAR_UNSPACED ? WORD_UNSPACED : WORD_SIGN;
    return first.class == CHAR_UNSPACED ? read_unspaced(first, end, word)
                                        : read_symbol(first, end, word);
}

/* The end of the word that starts at `at`, which is not blank. */
static const char *read_word(const struct lookalikes *lookalikes, const char *at, const char *end,
                             struct word *word)
{
    word->disguised = false;
    word->kind = WORD_SPACED;
    memset(word->text, 0, WORD_PADDED);
    if (is_ascii_sign(*at)) {
        word->kind = WORD_SIGN;
        return read_ascii_signs(at, end, word);
    }
    const char *stop = read_ascii_word(at, end, word);
    return stop != NULL ? stop : read_unicode(lookalikes, at, end, word);
}

static const char *skip_blanks(const char *at, const char *end)
{
    while (at < end) {
        if (is_ascii(*at)) {
            if (*at > ' ' && *at != 0x7F)
                break;
            at++;
            continue;
        }
        struct glyph glyph = glyph_at(at, end);
        if (glyph.class != CHAR_SPACE && glyph.class != CHAR_INVISIBLE && glyph.class != CHAR_MARK)
            break;
        at = glyph.next;
    }
    return at;
}

bool word_take(const struct lookalikes *lookalikes, struct span *rest, struct word *word)
{
    if (rest->len == 0)
        return false;
    const char *end = rest->data + rest->len, *start = skip_blanks(rest->data, end);
    const char *stop = start < end ? read_word(lookalikes, start, end, word) : end;
    word->source = (struct span){ start, (size_t)(stop - start) };
    *rest = (struct span){ stop, (size_t)(end - stop) };
    return start < end;
}
