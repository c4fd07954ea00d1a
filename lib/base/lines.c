#include "base/lines.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* False at the end of the file. It stops one byte past the limit. */
static bool next_line(FILE *file, struct buf *line)
{
    int c = EOF;
    buf_clear(line);
    while (line->len <= LINES_MAX_LENGTH && (c = getc(file)) != EOF && c != '\n')
        buf_add_char(line, (char)c);
    return c != EOF || line->len > 0;
}

static bool take_line(struct buf *line, unsigned number, lines_fn *each, void *context,
                      struct error *err)
{
    if (line->failed)
        return error_no_memory(err);
    if (line->len > LINES_MAX_LENGTH)
        return error_set(err, ERROR_INVALID, "line is longer than %d bytes", LINES_MAX_LENGTH);
    while (line->len > 0 && ascii_is_space(line->data[line->len - 1]))
        line->len--;
    const char *text = buf_text(line);
    if (strlen(text) != line->len)
        return error_set(err, ERROR_INVALID, "line holds a NUL byte; save the file as UTF-8");
    if (strchr(text, '\r') != NULL)
        return error_set(err, ERROR_INVALID,
                         "line holds a carriage return; save the file with LF or CRLF line ends");
    if (number == 1 && strncmp(text, "\xef\xbb\xbf", 3) == 0)
        text += 3;
    return each(context, span_of(text), number, err);
}

bool lines_read(const char *path, lines_fn *each, void *context, struct error *err)
{
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
    if (file == NULL)
        return error_set(err, ERROR_MISSING, "cannot read %s: %s", path, strerror(errno));

    struct buf line = { 0 };
    bool ok = true;
    for (unsigned number = 1; ok && next_line(file, &line); number++)
        if (!take_line(&line, number, each, context, err))
            ok = error_set(err, err->kind, "%s:%u: %s", path, number, err->text);
    if (ok && ferror(file))
        ok = error_set(err, ERROR_MISSING, "cannot read %s: %s", path, strerror(errno));
    buf_free(&line);
    if (file != stdin)
        fclose(file);
    return ok;
}

static bool take_token(void *context, struct span line, unsigned number, struct error *err)
{
    (void)number;
    struct buf *token = context;
    line = span_trim(line);
    for (size_t i = 0; i < line.len; i++)
        if (token->len > 0 || line.data[i] <= ' ' || line.data[i] > '~')
            return error_set(err, ERROR_INVALID, "the file must hold a token and nothing else");
    buf_add(token, line.data, line.len);
    return true;
}

bool lines_read_token(const char *path, struct buf *token, struct error *err)
{
    return lines_read(path, take_token, token, err) &&
           (token->len > 0 || error_set(err, ERROR_INVALID, "%s holds no token", path));
}
