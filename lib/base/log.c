#include "base/log.h"

#include <assert.h>
#include <stdarg.h>
#include <string.h>

#include "base/text.h"

static log_sink_fn *current_sink;

void log_set_sink(log_sink_fn *sink)
{
    current_sink = sink;
}

static void add_value(struct buf *line, const char *value)
{
    char clean[LOG_MAX_VALUE + 1];
    text_copy_printable(clean, sizeof clean, span_of(value));
    if (clean[0] != '\0' && strpbrk(clean, " \"\\=") == NULL)
        buf_add_text(line, clean);
    else
        text_add_quoted(line, clean);
}

/* Writes the next argument as the conversion after a % asks. */
static void add_argument(struct buf *line, struct span conversion, va_list *args)
{
    if (span_is(conversion, "s"))
        add_value(line, va_arg(*args, const char *));
    else if (span_is(conversion, "d"))
        buf_printf(line, "%d", va_arg(*args, int));
    else if (span_is(conversion, "u"))
        buf_printf(line, "%u", va_arg(*args, unsigned));
    else if (span_is(conversion, "zu"))
        buf_printf(line, "%zu", va_arg(*args, size_t));
    else if (span_is(conversion, "ld"))
        buf_printf(line, "%ld", va_arg(*args, long));
    else if (span_is(conversion, "lu"))
        buf_printf(line, "%lu", va_arg(*args, unsigned long));
    else if (span_is(conversion, "lld"))
        buf_printf(line, "%lld", va_arg(*args, long long));
    else {
        assert(conversion.len == 3 && conversion.data[0] == '.' && conversion.data[2] == 'f');
        buf_printf(line, "%.*f", conversion.data[1] - '0', va_arg(*args, double));
    }
}

void log_event(enum log_level level, const char *event, const char *format, ...)
{
    static const char *const prefixes[] = { "level=error event=", "level=warning event=",
                                            "level=info event=" };
    if (current_sink == NULL)
        return;

    struct buf line = { 0 };
    buf_reserve(&line, 511);
    buf_add_text(&line, prefixes[level]);
    buf_add_text(&line, event);
    buf_add_char(&line, ' ');
    va_list args;
    va_start(args, format);
    while (*format != '\0') {
        size_t plain = strcspn(format, "%");
        buf_add(&line, format, plain);
        format += plain;
        if (*format == '%') {
            struct span conversion = { format + 1, strcspn(format + 1, "sduf") + 1 };
            add_argument(&line, conversion, &args);
            format += 1 + conversion.len;
        }
    }
    va_end(args);
    buf_add_char(&line, '\n');
    if (!line.failed)
        current_sink(level, buf_span(&line));
    buf_free(&line);
}
