/* Reads one plain text or HTML document into the sample, from its bytes in any charset. */
#ifndef MAIL_TEXT_PART_H
#define MAIL_TEXT_PART_H
#include "mail/mime/charset.h"
#include "mail/mime/part.h"
#include "mail/plain.h"

/* The string that every filter takes for spam. */
#define GTUBE "XJS*C4JDBQADN1.NSBN3*2IDNEN*GTUBE-STANDARD-ANTI-UBE-TEST-EMAIL*C.34X"

struct text_part {
    struct sample_builder *builder;
    struct bounded_text *out;
    bool finds_gtube; /* the caller may set it after text_part_begin() */
    size_t gtube_matched;
    bool awaits_meta; /* HTML without a charset: `head` is searched for one */
    struct buf head;
    struct charset charset;
    struct plain plain;
    struct html *html; /* NULL for plain text */
};

/* Of the part, its type, charset and content_type count. False without memory; else
 * text_part_finish() must follow. */
bool text_part_begin(struct text_part *text, struct sample_builder *builder,
                     struct bounded_text *out, const struct part *part);
void text_part_feed(struct text_part *text, struct span chunk);
void text_part_finish(struct text_part *text);
#endif
