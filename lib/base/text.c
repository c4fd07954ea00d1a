#include "base/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unicode/utf8.h>

static const char replacement[] = "\xef\xbf\xbd";

static bool is_control(UChar32 c)
{
    return c < 0x20 || (c >= 0x7f && c < 0xa0) || (c >= 0x2028 && c <= 0x202e) ||
           (c >= 0x2066 && c <= 0x2069);
}

/* Takes one character off *rest, and gives the bytes that stand for it. */
static struct span next_character(struct span *rest, bool keep_controls)
{
    const uint8_t *bytes = (const uint8_t *)rest->data;
    int32_t used = 0, available = rest->len < U8_MAX_LENGTH ? (int32_t)rest->len : U8_MAX_LENGTH;
    UChar32 c;
    U8_NEXT(bytes, used, available, c);
    struct span character = span_take(rest, (size_t)used);
    if (c < 0 || (c == 0 && keep_controls))
        return span_of(replacement);
    return !keep_controls && is_control(c) ? span_of(" ") : character;
}

static void add_characters(struct buf *out, struct span text, bool keep_controls)
{
    while (text.len > 0) {
        struct span character = next_character(&text, keep_controls);
        buf_add(out, character.data, character.len);
    }
}

void text_add_printable(struct buf *out, struct span text)
{
    add_characters(out, text, false);
}

void text_copy_printable(char *out, size_t size, struct span text)
{
    size_t len = 0;
    for (; len < text.len && len + 1 < size && text.data[len] >= ' ' && text.data[len] <= '~';
         len++)
        out[len] = text.data[len];
    span_take(&text, len);
    while (text.len > 0) {
        struct span character = next_character(&text, false);
        if (len + character.len >= size)
            break;
        for (size_t i = 0; i < character.len; i++)
            out[len++] = character.data[i];
    }
    out[len] = '\0';
}

void text_add_quoted(struct buf *out, const char *text)
{
    buf_add_char(out, '"');
    for (; *text != '\0'; text++) {
        if (*text == '"' || *text == '\\')
            buf_add_char(out, '\\');
        buf_add_char(out, *text);
    }
    buf_add_char(out, '"');
}

json_t *text_json(struct span text)
{
    struct buf clean = { 0 };
    add_characters(&clean, text, true);
    json_t *string = clean.failed ? NULL : json_string(buf_text(&clean));
    buf_free(&clean);
    return string;
}

#define NUMBER_SIZE 64

static bool copy_number(char out[NUMBER_SIZE], struct span text)
{
    if (text.len == 0 || text.len >= NUMBER_SIZE || ascii_is_space(text.data[0]))
        return false;
    memcpy(out, text.data, text.len);
    out[text.len] = '\0';
    return true;
}

bool text_to_int(struct span text, int64_t min, int64_t max, int64_t *value)
{
    char digits[NUMBER_SIZE], *end;
    if (!copy_number(digits, text))
        return false;
    errno = 0;
    long long number = strtoll(digits, &end, 10);
    if (errno != 0 || end != digits + text.len || number < min || number > max)
        return false;
    *value = number;
    return true;
}

bool text_to_double(struct span text, double min, double max, double *value)
{
    char digits[NUMBER_SIZE], *end;
    if (!copy_number(digits, text))
        return false;
    double number = strtod(digits, &end);
    if (end != digits + text.len || !(number >= min && number <= max))
        return false;
    *value = number;
    return true;
}

int text_choice(struct span text, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (names[i] != NULL && span_is_fold(text, names[i]))
            return (int)i;
    return -1;
}
