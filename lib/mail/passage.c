#include "mail/passage.h"

#include <stdint.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include "mail/block.h"
#include "mail/bounds.h"
#include "mail/stream.h"

enum {
    BYTE_ORDER_MARK = 0xfeff,
    BLANK_BRAILLE = 0x2800
};

void passage_begin(struct passage *passage, size_t room)
{
    passage_rewind(passage, passage->buf.len);
    passage->start = passage->buf.len;
    passage->limit = passage->start + room;
}

void passage_break(struct passage *passage, char gap)
{
    if (passage->gap != '\n')
        passage->gap = gap;
}

void passage_rewind(struct passage *passage, size_t len)
{
    passage->buf.len = len;
    passage->gap = 0;
    passage->invisible = 0;
    passage->full = false;
}

struct span passage_since(const struct passage *passage, size_t offset)
{
    struct span text = buf_span(&passage->buf);
    span_take(&text, offset);
    return text;
}

static bool is_graphic(char c)
{
    return c > ' ' && c < 0x7f;
}

/* The length of the ASCII words, parted by single spaces, with which text starts. */
static size_t clean_run(struct span text)
{
    size_t len = 0;
    for (; len + sizeof(block) < text.len; len += sizeof(block)) {
        block here = block_at(text.data + len), next = block_at(text.data + len + 1);
        size_t stop = block_first((here < ' ') | (here == 0x7f) | ((here == ' ') & (next == ' ')));
        if (stop < sizeof(block))
            return len + stop;
    }
    while (len < text.len && (is_graphic(text.data[len]) ||
                              (text.data[len] == ' ' && len > 0 && text.data[len - 1] != ' ')))
        len++;
    return len;
}

/* Writes the pending gap and the text, or as much of it as fits if it may be cut. */
static inline void put(struct passage *passage, struct span text, bool may_cut)
{
    struct buf *buf = &passage->buf;
    size_t gap = passage->gap != 0 && buf->len > passage->start;
    size_t room = buf->len + gap < passage->limit ? passage->limit - buf->len - gap : 0;
    if (text.len > room) {
        passage->full = true;
        text.len = may_cut ? room : 0;
    }
    bool ends_in_space = text.len > 0 && text.data[text.len - 1] == ' ';
    text.len -= ends_in_space;
    if (text.len == 0 ||
        (buf->len + gap + text.len >= buf->capacity && buf_reserve(buf, gap + text.len) == NULL))
        return;
    char *out = buf->data + buf->len;
    out[0] = passage->gap;
    memcpy(out + gap, text.data, text.len);
    buf->len += gap + text.len;
    passage->gap = ends_in_space ? ' ' : 0;
}

static bool takes_room(UChar32 c)
{
    return (U_GET_GC_MASK(c) & (U_GC_MN_MASK | U_GC_ME_MASK)) == 0 &&
           !u_hasBinaryProperty(c, UCHAR_DEFAULT_IGNORABLE_CODE_POINT);
}

/* Takes one character that is not ASCII off *rest. */
static void put_character(struct passage *passage, struct span *rest)
{
    const uint8_t *bytes = (const uint8_t *)rest->data;
    int32_t used = 0, available = rest->len < U8_MAX_LENGTH ? (int32_t)rest->len : U8_MAX_LENGTH;
    UChar32 c;
    U8_NEXT(bytes, used, available, c);
    struct span character = span_take(rest, (size_t)used);
    bool starts_word = passage->gap != 0 || passage->buf.len == passage->start;

    if (c < 0) {
        put(passage, LITERAL("\xef\xbf\xbd"), false);
    } else if (u_isUWhiteSpace(c) || c == BLANK_BRAILLE) {
        passage_break(passage, ' ');
    } else if (c < 0xa0 || (c == BYTE_ORDER_MARK && starts_word)) {
        return;
    } else if (takes_room(c)) {
        passage->invisible = 0;
        put(passage, character, false);
    } else if (passage->invisible < LIMIT_INVISIBLE_RUN) {
        passage->invisible++;
        put(passage, character, false);
    }
}

/* Takes white space and control characters off *rest. */
static void skip_blanks(struct passage *passage, struct span *rest, char line_end)
{
    const uint64_t spaces = 1ULL << ' ' | 1 << '\t' | 1 << '\v' | 1 << '\f' | 1 << '\r';
    const unsigned char *bytes = (const unsigned char *)rest->data;
    uint64_t seen = 0;
    size_t len = bytes[0] == 0x7f;
    for (; len < rest->len && bytes[len] <= ' '; len++)
        seen |= 1ULL << bytes[len];
    span_take(rest, len);
    if ((seen & 1 << '\n') != 0)
        passage_break(passage, line_end);
    else if ((seen & spaces) != 0)
        passage_break(passage, ' ');
}

static void add(struct passage *passage, struct span text, char line_end)
{
    while (text.len > 0 && !passage->full) {
        if (is_graphic(text.data[0])) {
            passage->invisible = 0;
            put(passage, span_take(&text, clean_run(text)), true);
        } else if ((unsigned char)text.data[0] > 0x7f) {
            put_character(passage, &text);
        } else {
            skip_blanks(passage, &text, line_end);
        }
    }
}

void passage_add(struct passage *passage, struct span text)
{
    add(passage, text, ' ');
}

void passage_add_lines(struct passage *passage, struct span text)
{
    add(passage, text, '\n');
}
