#include "tools/chaffctl/host/advice.h"

#include "base/text.h"
#include "tools/chaffctl/fields.h"
#include "tools/chaffctl/output.h"

void advise_step(struct advice *advice, const char *title)
{
    json_array_append_new(advice->steps,
                          json_pack("{s:s, s:[], s:[]}", "title", title, "notes", "commands"));
}

static void add_to_step(struct advice *advice, const char *list, struct span text)
{
    const json_t *step = json_array_get(advice->steps, json_array_size(advice->steps) - 1);
    json_array_append_new(field(step, list), text_json(text));
}

void advise_note(struct advice *advice, const char *format, ...)
{
    struct buf note = { 0 };
    va_list args;
    va_start(args, format);
    add_printable(&note, format, args);
    va_end(args);
    add_to_step(advice, "notes", buf_span(&note));
    buf_free(&note);
}

void advise_line(struct advice *advice, const char *line)
{
    add_to_step(advice, "commands", span_of(line));
}

void advise_command(struct advice *advice, const char *word, ...)
{
    struct buf line = { 0 };
    va_list args;
    va_start(args, word);
    for (; word != NULL; word = va_arg(args, const char *)) {
        if (word[0] == '\0')
            continue;
        buf_add_text(&line, line.len > 0 ? " " : "");
        add_shell_word(&line, word);
    }
    va_end(args);
    advise_line(advice, buf_text(&line));
    buf_free(&line);
}

void advise_setting(struct advice *advice, const char *key, const char *value)
{
    if (value[0] != '\0')
        field_set_text(advice->settings, key, value);
}
