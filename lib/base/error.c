#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"

void error_format(struct error *err, enum error_kind kind, const char *format, ...)
{
    /* A buffer of its own lets the arguments quote err->text. */
    char text[sizeof err->text];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    err->kind = kind;
    text_copy_printable(err->text, sizeof err->text, span_of(text));
}
