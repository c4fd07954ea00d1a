#include "tokenize/lookalike.h"

#include <stdlib.h>
#include <unicode/uchar.h>
#include <unicode/uscript.h>
#include <unicode/uspoof.h>
#include <unicode/ustring.h>
#include <unicode/utf16.h>

#include "base/span.h"

#define ASCII_COUNT 128
#define SKELETON_SIZE 32

/* A word can be disguised as one in any of the first three. */
enum alphabet {
    LATIN,
    CYRILLIC,
    GREEK,
    OTHER,
    NO_LETTER
};

struct lookalikes {
    USpoofChecker *checker;
    UChar twin[OTHER][ASCII_COUNT]; /* the letter of each alphabet that looks like an ASCII one */
};

static enum alphabet alphabet_of(UChar32 code)
{
    UErrorCode status = U_ZERO_ERROR;
    if (!u_isalpha(code))
        return NO_LETTER;
    switch (uscript_getScript(code, &status)) {
    case USCRIPT_LATIN:
        return LATIN;
    case USCRIPT_CYRILLIC:
        return CYRILLIC;
    case USCRIPT_GREEK:
        return GREEK;
    case USCRIPT_COMMON:
        return NO_LETTER;
    default:
        return OTHER;
    }
}

/* The ASCII letter that this one looks like, or 0. */
static UChar ascii_twin(const struct lookalikes *lookalikes, UChar32 code)
{
    if (code < ASCII_COUNT)
        return (UChar)code;
    UChar text[U16_MAX_LENGTH], skeleton[SKELETON_SIZE];
    int32_t len = 0;
    U16_APPEND_UNSAFE(text, len, code);
    UErrorCode status = U_ZERO_ERROR;
    len = uspoof_getSkeleton(lookalikes->checker, 0, text, len, skeleton, SKELETON_SIZE, &status);
    if (U_FAILURE(status) || len != 1 || skeleton[0] >= ASCII_COUNT || !u_isalpha(skeleton[0]))
        return 0;
    /* Skeletons do not tell I from l. */
    return skeleton[0] == 'l' && u_isupper(code) ? 'I' : skeleton[0];
}

static void find_twins(struct lookalikes *lookalikes, enum alphabet alphabet, UChar first,
                       UChar last)
{
    for (UChar code = first; code <= last; code++) {
        UChar ascii = ascii_twin(lookalikes, code);
        if (ascii != 0 && lookalikes->twin[alphabet][ascii] == 0)
            lookalikes->twin[alphabet][ascii] = code;
    }
}

struct lookalikes *lookalikes_new(void)
{
    struct lookalikes *lookalikes = calloc(1, sizeof *lookalikes);
    if (lookalikes == NULL)
        return NULL;
    UErrorCode status = U_ZERO_ERROR;
    lookalikes->checker = uspoof_open(&status);
    if (U_FAILURE(status)) {
        lookalikes_free(lookalikes);
        return NULL;
    }
    find_twins(lookalikes, LATIN, u'A', u'z');
    find_twins(lookalikes, CYRILLIC, u'А', u'ј');
    find_twins(lookalikes, GREEK, u'Α', u'ω');
    return lookalikes;
}

void lookalikes_free(struct lookalikes *lookalikes)
{
    if (lookalikes != NULL)
        uspoof_close(lookalikes->checker);
    free(lookalikes);
}

/* Decorative alphabets that neither folding nor skeletons make plain. Else the code itself. */
static UChar32 undecorated(UChar32 code)
{
    static const UChar small_capitals[] =
        u"ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘꞯʀꜱᴛᴜᴠᴡxʏᴢ";
    static const UChar32 white_on_black[] = { U'🅐', U'🅰' };
    for (size_t i = 0; i < COUNT_OF(white_on_black); i++)
        if (code >= white_on_black[i] && code <= white_on_black[i] + ('z' - 'a'))
            return 'a' + code - white_on_black[i];
    const UChar *found = code >= u'ɢ' ? u_strchr32(small_capitals, code) : NULL;
    return found != NULL ? 'a' + (UChar32)(found - small_capitals) : code;
}

bool lookalike_is_styled(UChar32 code)
{
    int type = u_getIntPropertyValue(code, UCHAR_DECOMPOSITION_TYPE);
    if (type == U_DT_CIRCLE || type == U_DT_SQUARE)
        return u_hasBinaryProperty(code, UCHAR_CASED);
    return type == U_DT_FONT || type == U_DT_WIDE;
}

bool lookalike_is_alphabet(UChar32 code)
{
    return alphabet_of(code) < OTHER || (code >= '0' && code <= '9') || lookalike_is_styled(code);
}

/* How the character would be written in that alphabet, or 0. */
static UChar32 written_in(const struct lookalikes *lookalikes, enum alphabet alphabet, UChar32 code)
{
    enum alphabet own = alphabet_of(code);
    if (own == alphabet || own == NO_LETTER)
        return code;
    return lookalikes->twin[alphabet][ascii_twin(lookalikes, code)];
}

static bool rewrite(const struct lookalikes *lookalikes, enum alphabet alphabet, UChar32 *codes,
                    size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (written_in(lookalikes, alphabet, codes[i]) == 0)
            return false;
    for (size_t i = 0; i < count; i++)
        codes[i] = written_in(lookalikes, alphabet, codes[i]);
    return true;
}

bool lookalike_unmask(const struct lookalikes *lookalikes, UChar32 *codes, size_t count)
{
    size_t letters[NO_LETTER + 1] = { 0 };
    bool styled = false;
    for (size_t i = 0; i < count; i++) {
        UChar32 given = codes[i];
        codes[i] = undecorated(given);
        letters[alphabet_of(codes[i])]++;
        styled =
            styled || codes[i] != given || (lookalike_is_styled(codes[i]) && !u_isdigit(codes[i]));
    }
    /* The commonest alphabet in which the whole word can be written wins. */
    size_t total = count - letters[NO_LETTER];
    for (;;) {
        enum alphabet best = LATIN;
        for (enum alphabet alphabet = CYRILLIC; alphabet < OTHER; alphabet++)
            if (letters[alphabet] > letters[best])
                best = alphabet;
        if (letters[best] == 0 || letters[best] == total)
            return styled;
        if (rewrite(lookalikes, best, codes, count))
            return true;
        letters[best] = 0;
    }
}
