#include "mail/display.h"

#include "mail/links.h"
#include "mail/mime/syntax.h"

/* The innermost open multipart, if that offers a choice. */
static struct choice *innermost(const struct display *display)
{
    size_t count = display->choices.count;
    struct choice *all = display->choices.items;
    return count > 0 && all[count - 1].depth == display->depth ? &all[count - 1] : NULL;
}

void display_message(struct display *display, const struct part *message)
{
    if (message->is_attachment && !display->in_attachment) {
        display->in_attachment = true;
        display->attachment_depth = display->depth;
    }
}

/* In multipart/related the first child is the root, unless "start" names another (RFC 2387). */
static bool has_first_for_root(const struct part *multipart)
{
    if (!span_is(multipart->type, "multipart/related"))
        return false;
    struct buf start = { 0 };
    bool names_root = syntax_add_parameter(&start, multipart->content_type, "start");
    buf_free(&start);
    return !names_root;
}

void display_open(struct display *display, const struct part *multipart)
{
    display_message(display, multipart);
    struct choice choice = { .depth = ++display->depth,
                             .first_wins = has_first_for_root(multipart) };
    if (choice.first_wins || span_is(multipart->type, "multipart/alternative"))
        array_add(&display->choices, choice);
}

void display_child(struct display *display)
{
    struct choice *choice = innermost(display);
    if (choice != NULL)
        choice->shows_current = false;
    display->in_attachment &= display->depth > display->attachment_depth;
}

void display_close(struct display *display)
{
    if (innermost(display) != NULL)
        display->choices.count--;
    display->depth--;
}

static void show_current(struct sample_builder *builder, struct bounded_text *text,
                         struct choice *choice)
{
    struct bounded_text *links = &builder->field[links_list(builder, text)];
    if (choice->shown == RANK_NONE) {
        choice->text_at = text->buf.len;
        choice->links_at = links->buf.len;
    } else if (text->buf.len > choice->text_at) {
        bounded_break(&builder->field[SAMPLE_ALTERNATIVE], '\n');
        bounded_add_lines(&builder->field[SAMPLE_ALTERNATIVE],
                          bounded_since(text, choice->text_at));
        bounded_rewind(text, choice->text_at);
    }
    bounded_rewind(links, choice->links_at);
    choice->shows_current = true;
}

struct bounded_text *display_place(struct display *display, const struct part *part)
{
    struct sample_builder *builder = display->builder;
    if (part->is_attachment)
        return &builder->field[SAMPLE_ATTACHED_TEXT];
    enum rank rank = span_is(part->type, "text/html")    ? RANK_HTML
                     : span_is(part->type, "text/plain") ? RANK_PLAIN
                                                         : RANK_OTHER;
    size_t count = display->choices.count, first = 0;
    struct choice *all = display->choices.items;
    while (display->in_attachment && first < count && all[first].depth <= display->attachment_depth)
        first++;
    for (size_t i = first; i < count; i++)
        if (!all[i].shows_current && all[i].shown + all[i].first_wins > rank)
            return &builder->field[SAMPLE_ALTERNATIVE];
    /* Clients offer other kinds of text as files, unless the message has nothing else. */
    if (rank == RANK_OTHER && display->depth > 0)
        return &builder->field[count > first ? SAMPLE_ALTERNATIVE : SAMPLE_ATTACHED_TEXT];

    struct bounded_text *text =
        &builder->field[display->in_attachment ? SAMPLE_ATTACHED_TEXT : SAMPLE_TEXT];
    for (size_t i = first; i < count; i++) {
        if (!all[i].shows_current)
            show_current(builder, text, &all[i]);
        if (all[i].shown < rank)
            all[i].shown = rank;
    }
    return text;
}

void display_free(struct display *display)
{
    display->builder->failed |= display->choices.failed;
    array_free(&display->choices);
}
