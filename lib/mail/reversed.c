#include "mail/reversed.h"

#include <stdlib.h>
#include <unicode/ubidi.h>
#include <unicode/ustring.h>
#include <unicode/utf8.h>

/* An override and what it holds for. */
struct run {
    struct span text;
    bool is_reversed; /* most of its letters run from left to right by nature */
};

static struct run take_run(struct span *rest)
{
    const uint8_t *bytes = (const uint8_t *)rest->data;
    size_t len = 0, depth = 0, left = 0, right = 0;
    do {
        UChar32 c;
        U8_NEXT_UNSAFE(bytes, len, c);
        UCharDirection direction = u_charDirection(c);
        depth += direction == U_RIGHT_TO_LEFT_OVERRIDE || direction == U_LEFT_TO_RIGHT_OVERRIDE ||
                 direction == U_RIGHT_TO_LEFT_EMBEDDING || direction == U_LEFT_TO_RIGHT_EMBEDDING;
        depth -= direction == U_POP_DIRECTIONAL_FORMAT;
        if (u_isalpha(c))
            ++*(direction == U_LEFT_TO_RIGHT ? &left : &right);
    } while (depth > 0 && len < rest->len && bytes[len] != '\n');
    return (struct run){ span_take(rest, len), left > 1 && left > right };
}

/* ICU pairs brackets in quadratic time, and an override makes that idle. So they pass for commas.
 */
static UCharDirection class_of(const void *context, UChar32 c)
{
    (void)context;
    bool is_bracket = u_getIntPropertyValue(c, UCHAR_BIDI_PAIRED_BRACKET_TYPE) != U_BPT_NONE;
    return is_bracket ? U_COMMON_NUMBER_SEPARATOR : u_charDirection(c);
}

/* False without memory. */
static bool add_reordered(struct buf *out, struct span text)
{
    int32_t size = (int32_t)text.len, len = 0;
    UErrorCode status = U_ZERO_ERROR;
    UChar *logical = malloc(2 * text.len * sizeof *logical);
    char *room = buf_reserve(out, text.len);
    if (logical == NULL || room == NULL) {
        free(logical);
        return false;
    }
    UChar *visual = logical + size;
    UBiDi *bidi = ubidi_openSized(0, 0, &status);
    ubidi_setClassCallback(bidi, class_of, NULL, NULL, NULL, &status);
    u_strFromUTF8(logical, size, &len, text.data, size, &status);
    ubidi_setPara(bidi, logical, len, UBIDI_LTR, NULL, &status);
    len = ubidi_writeReordered(
        bidi, visual, size,
        UBIDI_KEEP_BASE_COMBINING | UBIDI_DO_MIRRORING | UBIDI_REMOVE_BIDI_CONTROLS, &status);
    u_strToUTF8(room, size, &len, visual, len, &status);
    if (U_SUCCESS(status))
        out->len += (size_t)len;
    else
        buf_add(out, text.data, text.len);
    ubidi_close(bidi);
    free(logical);
    return status != U_MEMORY_ALLOCATION_ERROR;
}

static struct span take_before_override(struct span *rest)
{
    return span_take(rest, span_search(*rest, LITERAL(OVERRIDE_RIGHT_TO_LEFT)));
}

static void restore(struct sample_builder *builder, enum sample_field field)
{
    struct bounded_text *text = &builder->field[field];
    struct span rest = buf_span(&text->buf), before = take_before_override(&rest);
    struct buf seen = { 0 };
    if (rest.len == 0)
        return;
    for (; rest.len > 0; before = take_before_override(&rest)) {
        struct run run = take_run(&rest);
        buf_add(&seen, before.data, before.len);
        builder->flags |= run.is_reversed ? SAMPLE_REVERSED : 0;
        if (run.is_reversed)
            builder->failed |= !add_reordered(&seen, run.text);
        else
            buf_add(&seen, run.text.data, run.text.len);
    }
    buf_add(&seen, before.data, before.len);
    if (field != SAMPLE_PARTS) {
        bounded_rewind(text, 0);
        bounded_add_lines(text, buf_span(&seen));
    }
    builder_release(builder, &seen);
}

void reversed_restore(struct sample_builder *builder)
{
    static const enum sample_field fields[] = { SAMPLE_SUBJECT, SAMPLE_FROM_NAME, SAMPLE_TEXT,
                                                SAMPLE_ATTACHED_TEXT, SAMPLE_PARTS };
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        restore(builder, fields[i]);
}
