#include "tokenize/marks.h"

#include <unicode/uchar.h>
#include <unicode/unorm2.h>
#include <unicode/ustring.h>

#include "base/span.h"
#include "tokenize/lookalike.h"

#define MOST_MARKS 3 /* on one letter, as in polytonic Greek */

static bool is_mark(UChar32 code)
{
    return (U_GET_GC_MASK(code) & U_GC_M_MASK) != 0;
}

/* Marks on a digit make a keycap, and those in other scripts are vowels and tones. */
static bool is_alphabet_letter(UChar32 code)
{
    return u_isalpha(code) && lookalike_is_alphabet(code);
}

bool mark_is_decoration(const UChar32 *codes, size_t count, UChar32 mark)
{
    /* Those that precomposed letters hold, and a few more of Taiwanese, Yoruba and transcriptions.
     */
    static const UChar for_spelling[] = u"\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u0309"
                                        u"\u030a\u030b\u030c\u030d\u030f\u0311"
                                        u"\u0313\u0314\u031b\u0323\u0324\u0325\u0326\u0327\u0328"
                                        u"\u0329\u032d\u032e\u0330\u0331\u0340"
                                        u"\u0341\u0342\u0345\u0358\u0361\ufe20\ufe21";
    size_t marks = 0;
    while (marks < count && is_mark(codes[count - 1 - marks]))
        marks++;
    return marks < count && is_alphabet_letter(codes[count - 1 - marks]) &&
           (marks >= MOST_MARKS || u_strchr32(for_spelling, mark) == NULL);
}

/* Takes the marks off the letters of the alphabets, and gives how many ASCII letters had some. */
static size_t strip(UChar32 *codes, size_t *count)
{
    size_t kept = 0, on_ascii = 0;
    UChar32 before = 0;
    for (size_t i = 0; i < *count; i++) {
        UChar32 code = codes[i];
        if (kept > 0 && is_mark(code) && is_alphabet_letter(codes[kept - 1]))
            on_ascii += before < 0x80;
        else
            codes[kept++] = code;
        before = code;
    }
    *count = kept;
    return on_ascii;
}

bool marks_drop(UChar32 *codes, size_t *count, bool decorated)
{
    UChar raw[2 * MARKS_MAX_CHARS], normal[2 * MARKS_MAX_CHARS];
    UChar32 composed[MARKS_MAX_CHARS];
    int32_t len = 0;
    UErrorCode status = U_ZERO_ERROR;
    u_strFromUTF32(raw, COUNT_OF(raw), &len, codes, (int32_t)*count, &status);
    const UNormalizer2 *normalizer = unorm2_getNFCInstance(&status);
    len = unorm2_normalize(normalizer, raw, len, normal, COUNT_OF(normal), &status);
    u_strToUTF32(composed, COUNT_OF(composed), &len, normal, len, &status);
    size_t composed_count = U_SUCCESS(status) ? (size_t)len : 0;
    if (strip(composed, &composed_count) > 1 || decorated) {
        strip(codes, count);
        return true;
    }
    if (U_SUCCESS(status)) {
        memcpy(codes, composed, composed_count * sizeof *codes);
        *count = composed_count;
    }
    return false;
}
