#include "mail/display.h"

#include "mail/syntax.h"

enum rank {
    RANK_NONE,
    RANK_OTHER, /* a calendar entry, for one */
    RANK_PLAIN,
    RANK_HTML
};

struct choice {
    size_t depth;
    bool first_wins;          /* among children of the same rank */
    enum rank shown;          /* the best part of the child that is shown so far */
    bool shows_current;       /* that child is the one being read */
    size_t text_at, links_at; /* where it starts in the sample */
};

static struct choice *choices(const struct display *display, size_t *count)
{
    *count = display->choices.len / sizeof(struct choice);
    return (struct choice *)(void *)display->choices.data;
}

/* The innermost open multipart, if that offers a choice. */
static struct choice *innermost(const struct display *display)
{
    size_t count;
    struct choice *all = choices(display, &count);
    return count > 0 && all[count - 1].depth == display->depth ? &all[count - 1] : NULL;
}

void display_message(struct display *display, const struct part *message)
{
    if (message->is_attachment && !display->in_attachment) {
        display->in_attachment = true;
        display->attachment_depth = display->depth;
    }
}

/* The other children of such a multipart are what the root refers to (RFC 2387). */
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
        buf_add(&display->choices, &choice, sizeof choice);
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
        display->choices.len -= sizeof(struct choice);
    display->depth--;
}

static void show_current(struct draft *draft, struct passage *text, struct choice *choice)
{
    struct passage *links = &draft->field[SAMPLE_LINKS];
    if (choice->shown == RANK_NONE) {
        choice->text_at = text->buf.len;
        choice->links_at = links->buf.len;
    } else if (text->buf.len > choice->text_at) {
        passage_break(&draft->field[SAMPLE_ALTERNATIVE], '\n');
        passage_add_lines(&draft->field[SAMPLE_ALTERNATIVE], passage_since(text, choice->text_at));
        passage_rewind(text, choice->text_at);
    }
    passage_rewind(links, choice->links_at);
    choice->shows_current = true;
}

struct passage *display_place(struct display *display, const struct part *part)
{
    struct draft *draft = display->draft;
    if (part->is_attachment)
        return &draft->attached_text;
    enum rank rank = span_is(part->type, "text/html")    ? RANK_HTML
                     : span_is(part->type, "text/plain") ? RANK_PLAIN
                                                         : RANK_OTHER;
    size_t count, first = 0;
    struct choice *all = choices(display, &count);
    while (display->in_attachment && first < count && all[first].depth <= display->attachment_depth)
        first++;
    for (size_t i = first; i < count; i++)
        if (!all[i].shows_current && all[i].shown + all[i].first_wins > rank)
            return &draft->field[SAMPLE_ALTERNATIVE];
    if (rank == RANK_OTHER)
        return count > first ? &draft->field[SAMPLE_ALTERNATIVE] : &draft->attached_text;

    struct passage *text =
        display->in_attachment ? &draft->attached_text : &draft->field[SAMPLE_TEXT];
    for (size_t i = first; i < count; i++) {
        if (!all[i].shows_current)
            show_current(draft, text, &all[i]);
        if (all[i].shown < rank)
            all[i].shown = rank;
    }
    return text;
}

void display_free(struct display *display)
{
    draft_release(display->draft, &display->choices);
}
