/* Writes the helper's answer. Each record goes out at once, so a crash loses only what follows. */
#ifndef TOOLS_EXTRACT_OUTPUT_H
#define TOOLS_EXTRACT_OUTPUT_H
#include "base/buf.h"
#include "mail/attachments/answer.h"

/* Start from { .fd }. Text, links and names each have a limit, past which they are dropped. */
struct output {
    int fd;
    size_t text_size, links, names;
};

/* The kind is RECORD_TEXT or RECORD_HTML. The charset is a label, or "" for UTF-8. */
void output_text(struct output *output, enum record_kind kind, const char *charset,
                 struct span text);
void output_link(struct output *output, struct span url);
void output_name(struct output *output, struct span name);

/* How many more bytes of text are wanted. */
size_t output_text_room(const struct output *output);
bool output_wants_names(const struct output *output);
#endif
