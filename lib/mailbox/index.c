#include "mailbox/index.h"

#include <string.h>

#include "base/lines.h"
#include "base/text.h"

struct index_reader {
    struct span folder; /* with its final slash */
    bool any_label;
    index_fn *each;
    void *context;
    struct buf path;
};

static bool read_line(void *context, struct span line, unsigned number, struct error *err)
{
    (void)number;
    struct index_reader *reader = context;
    line = span_trim(line);
    if (line.len == 0 || line.data[0] == '#')
        return true;

    struct span label = { line.data, strcspn(line.data, " \t") };
    struct span path = span_trim((struct span){ line.data + label.len, line.len - label.len });
    int choice = text_choice(label, label_names, LABEL_COUNT);
    struct index_entry entry = { label, .label = choice < 0 ? LABEL_NONE : (enum label)choice };
    if (entry.label == LABEL_NONE && !reader->any_label)
        return error_set(err, ERROR_INVALID, "the label is \"%.*s\", but must be spam or ham",
                         (int)label.len, label.data);
    if (path.len == 0)
        return error_set(err, ERROR_INVALID, "a path must follow the label");

    buf_clear(&reader->path);
    if (path.data[0] != '/')
        buf_add(&reader->path, reader->folder.data, reader->folder.len);
    buf_add(&reader->path, path.data, path.len);
    entry.path = buf_text(&reader->path);
    return reader->path.failed ? error_no_memory(err) : reader->each(reader->context, &entry, err);
}

static bool read_index(const char *path, struct index_reader reader, struct error *err)
{
    const char *slash = strrchr(path, '/');
    /* With a folder in front, an entry named "-" is not taken for standard input. */
    reader.folder =
        slash != NULL ? (struct span){ path, (size_t)(slash + 1 - path) } : span_of("./");
    bool ok = lines_read(path, read_line, &reader, err);
    buf_free(&reader.path);
    return ok;
}

bool index_read(const char *path, index_fn *each, void *context, struct error *err)
{
    return read_index(path, (struct index_reader){ .each = each, .context = context }, err);
}

bool index_read_any(const char *path, index_fn *each, void *context, struct error *err)
{
    struct index_reader reader = { .any_label = true, .each = each, .context = context };
    return read_index(path, reader, err);
}
