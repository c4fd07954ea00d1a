#include "mail/bounded_text.h"

#include <stdint.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include "mail/block.h"
#include "mail/bounds.h"

enum {
    BYTE_ORDER_MARK = 0xfeff,
    BLANK_BRAILLE = 0x2800
};

void bounded_begin(struct bounded_text *out, size_t room)
{
    bounded_rewind(out, out->buf.len);
    out->start = out->buf.len;
    out->limit = out->start + room;
}

void bounded_break(struct bounded_text *out, char gap)
{
    if (out->gap != '\n')
        out->gap = gap;
}

void bounded_rewind(struct bounded_text *out, size_t len)
{
    out->buf.len = len;
    out->gap = 0;
    out->invisible = 0;
    out->full = false;
}

void bounded_shorten(struct bounded_text *out, size_t len)
{
    if (len >= out->buf.len)
        return;
    while (len > 0 && (U8_IS_TRAIL(out->buf.data[len]) || ascii_is_space(out->buf.data[len - 1])))
        len--;
    bounded_rewind(out, len);
}

struct span bounded_since(const struct bounded_text *out, size_t offset)
{
    struct span text = buf_span(&out->buf);
    span_take(&text, offset);
    return text;
}

static bool is_graphic(char c)
{
    return c > ' ' && c < 0x7f;
}

/* The length of the ASCII words, separated by single spaces, with which text starts. */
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
static inline void put(struct bounded_text *out, struct span text, bool may_cut)
{
    struct buf *buf = &out->buf;
    size_t gap = out->gap != 0 && buf->len > out->start;
    size_t room = buf->len + gap < out->limit ? out->limit - buf->len - gap : 0;
    if (text.len > room) {
        out->full = true;
        text.len = may_cut ? room : 0;
    }
    bool ends_in_space = text.len > 0 && text.data[text.len - 1] == ' ';
    text.len -= ends_in_space;
    if (text.len == 0 ||
        (buf->len + gap + text.len >= buf->capacity && buf_reserve(buf, gap + text.len) == NULL))
        return;
    char *end = buf->data + buf->len;
    end[0] = out->gap;
    memcpy(end + gap, text.data, text.len);
    buf->len += gap + text.len;
    out->gap = ends_in_space ? ' ' : 0;
}

static bool takes_room(UChar32 c)
{
    return (U_GET_GC_MASK(c) & (U_GC_MN_MASK | U_GC_ME_MASK)) == 0 &&
           !u_hasBinaryProperty(c, UCHAR_DEFAULT_IGNORABLE_CODE_POINT);
}

/* Other invisible characters leave room for those that reverse text. */
static bool is_override(UChar32 c)
{
    return c >= 0x202c && c <= 0x202e;
}

/* Takes one character that is not ASCII off *rest. */
static void put_character(struct bounded_text *out, struct span *rest)
{
    const uint8_t *bytes = (const uint8_t *)rest->data;
    int32_t used = 0, available = rest->len < U8_MAX_LENGTH ? (int32_t)rest->len : U8_MAX_LENGTH;
    UChar32 c;
    U8_NEXT(bytes, used, available, c);
    struct span character = span_take(rest, (size_t)used);
    bool starts_word = out->gap != 0 || out->buf.len == out->start;

    if (c < 0) {
        put(out, LITERAL("\xef\xbf\xbd"), false);
    } else if (u_isUWhiteSpace(c) || c == BLANK_BRAILLE) {
        bounded_break(out, ' ');
    } else if (c < 0xa0 || (c == BYTE_ORDER_MARK && starts_word)) {
        return;
    } else if (takes_room(c)) {
        out->invisible = 0;
        put(out, character, false);
    } else if (out->invisible < (is_override(c) ? 2 : 1) * (unsigned)LIMIT_INVISIBLE_RUN) {
        out->invisible++;
        put(out, character, false);
    }
}

/* Takes white space and control characters off *rest. */
static void skip_blanks(struct bounded_text *out, struct span *rest, char line_end)
{
    const uint64_t spaces = 1ULL << ' ' | 1 << '\t' | 1 << '\v' | 1 << '\f' | 1 << '\r';
    const unsigned char *bytes = (const unsigned char *)rest->data;
    uint64_t seen = 0;
    size_t len = bytes[0] == 0x7f;
    for (; len < rest->len && bytes[len] <= ' '; len++)
        seen |= 1ULL << bytes[len];
    span_take(rest, len);
    if ((seen & 1 << '\n') != 0)
        bounded_break(out, line_end);
    else if ((seen & spaces) != 0)
        bounded_break(out, ' ');
}

static void add(struct bounded_text *out, struct span text, char line_end)
{
    while (text.len > 0 && !out->full) {
        if (is_graphic(text.data[0])) {
            out->invisible = 0;
            put(out, span_take(&text, clean_run(text)), true);
        } else if ((unsigned char)text.data[0] > 0x7f) {
            put_character(out, &text);
        } else {
            skip_blanks(out, &text, line_end);
        }
    }
}

void bounded_add(struct bounded_text *out, struct span text)
{
    add(out, text, ' ');
}

void bounded_add_lines(struct bounded_text *out, struct span text)
{
    add(out, text, '\n');
}
