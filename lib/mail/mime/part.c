#include "mail/mime/part.h"

#include "mail/mime/encoded_words.h"
#include "mail/mime/syntax.h"

void part_add_header(struct part_headers *headers, struct span name, struct span value)
{
    struct buf *text = NULL;
    if (span_equal(name, LITERAL("content-type")))
        text = &headers->text[PART_CONTENT_TYPE];
    else if (span_equal(name, LITERAL("content-transfer-encoding")))
        text = &headers->text[PART_CONTENT_ENCODING];
    else if (span_equal(name, LITERAL("content-disposition")))
        text = &headers->text[PART_CONTENT_DISPOSITION];
    if (text != NULL && text->len == 0)
        buf_add(text, value.data, value.len);
}

/* The first word of a value, which is put in lower case where it stands. */
static struct span keyword(struct buf *value)
{
    struct span rest = buf_span(value), word = syntax_take_word(&rest);
    if (word.len >= 2 && word.data[0] == '"')
        word = (struct span){ word.data + 1, word.len - 2 };
    if (word.len > 0)
        ascii_lower_all(value->data + (word.data - value->data), word.len);
    return word;
}

static struct span file_name(struct buf *text)
{
    struct buf *raw = &text[PART_WORK];
    if (!syntax_add_parameter(raw, buf_span(&text[PART_CONTENT_DISPOSITION]), "filename"))
        syntax_add_parameter(raw, buf_span(&text[PART_CONTENT_TYPE]), "name");
    words_decode(&text[PART_FILE_NAME], buf_span(raw));
    return buf_span(&text[PART_FILE_NAME]);
}

struct part part_describe(struct part_headers *headers, const char *default_type)
{
    struct buf *text = headers->text;
    struct part part = {
        .type = keyword(&text[PART_CONTENT_TYPE]),
        .encoding = keyword(&text[PART_CONTENT_ENCODING]),
        .file_name = file_name(text),
        .content_type = buf_span(&text[PART_CONTENT_TYPE]),
        .is_attachment = span_is(keyword(&text[PART_CONTENT_DISPOSITION]), "attachment"),
    };
    if (!span_has(part.type, "/"))
        part.type = span_of(default_type);
    part.is_message = span_is(part.type, "message/rfc822") ||
                      span_is(part.type, "message/global") || span_is(part.type, "message/news");
    syntax_add_parameter(&text[PART_CHARSET], part.content_type, "charset");
    ascii_lower_all(text[PART_CHARSET].data, text[PART_CHARSET].len);
    part.charset = buf_span(&text[PART_CHARSET]);
    return part;
}

void part_reset(struct part_headers *headers)
{
    for (size_t i = 0; i < PART_TEXT_COUNT; i++)
        headers->text[i].len = 0;
}

bool part_free(struct part_headers *headers)
{
    bool failed = false;
    for (size_t i = 0; i < PART_TEXT_COUNT; i++) {
        failed |= headers->text[i].failed;
        buf_free(&headers->text[i]);
    }
    return !failed;
}
