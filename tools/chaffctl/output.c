#include "tools/chaffctl/output.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/text.h"
#include "base/when.h"

#define REDRAW_SECONDS 0.1
#define PROGRESS_WIDTH 72

static const char *const style_codes[] = {
    [STYLE_HEADING] = "1",  [STYLE_FAINT] = "2", [STYLE_GOOD] = "32",
    [STYLE_WARNING] = "33", [STYLE_BAD] = "31",
};

static bool wants_colour(void)
{
    const char *terminal = getenv("TERM");
    return span_of(getenv("NO_COLOR")).len == 0 && !span_is(span_of(terminal), "dumb") &&
           isatty(STDOUT_FILENO);
}

enum style style_of_verdict(const char *verdict)
{
    if (strcmp(verdict, "spam") == 0)
        return STYLE_BAD;
    if (strcmp(verdict, "ham") == 0)
        return STYLE_GOOD;
    return strcmp(verdict, "unsure") == 0 ? STYLE_WARNING : STYLE_PLAIN;
}

void add_printable(struct buf *out, const char *format, va_list args)
{
    char *text;
    if (vasprintf(&text, format, args) < 0) {
        out->failed = true;
        return;
    }
    text_add_printable(out, span_of(text));
    free(text);
}

__attribute__((format(printf, 2, 0))) static void print(FILE *out, const char *format, va_list args)
{
    struct buf line = { 0 };
    add_printable(&line, format, args);
    fputs(buf_text(&line), out);
    buf_free(&line);
}

void say(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    print(stdout, format, args);
    va_end(args);
    putchar('\n');
}

void say_part(enum style style, const char *format, ...)
{
    bool styled = style != STYLE_PLAIN && wants_colour();
    if (styled)
        printf("\033[%sm", style_codes[style]);
    va_list args;
    va_start(args, format);
    print(stdout, format, args);
    va_end(args);
    if (styled)
        fputs("\033[0m", stdout);
}

void say_heading(const char *heading)
{
    putchar('\n');
    say_part(STYLE_HEADING, "%s", heading);
    putchar('\n');
}

void complain(const char *format, ...)
{
    fflush(stdout);
    fputs("chaffctl: ", stderr);
    va_list args;
    va_start(args, format);
    print(stderr, format, args);
    va_end(args);
    fputc('\n', stderr);
}

bool say_json(json_t *value, struct error *err)
{
    if (value == NULL)
        return error_no_memory(err);
    /* ASCII alone, so that no C1 control or direction override from mail reaches a terminal. */
    json_dumpf(value, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_ENCODE_ANY);
    putchar('\n');
    json_decref(value);
    return true;
}

void add_shell_word(struct buf *out, const char *word)
{
    static const char harmless[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                   "0123456789@%+=:,./_-";
    if (word[0] != '\0' && word[strspn(word, harmless)] == '\0') {
        buf_add_text(out, word);
        return;
    }
    buf_add_char(out, '\'');
    for (; *word != '\0'; word++) {
        if (*word == '\'')
            buf_add_text(out, "'\\'");
        buf_add_char(out, *word);
    }
    buf_add_char(out, '\'');
}

const char *show_user(const char *user)
{
    return user[0] != '\0' ? user : "(site)";
}

const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

struct shown show_size(int64_t bytes)
{
    static const char *const units[] = { "bytes", "KB", "MB", "GB", "TB" };
    double size = (double)bytes;
    size_t unit = 0;
    for (; size >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        size /= 1024;
    struct shown shown;
    snprintf(shown.text, sizeof shown.text, "%.*f %s", unit > 0, size, units[unit]);
    return shown;
}

struct shown show_duration(int64_t seconds)
{
    static const struct {
        const char *name;
        int64_t seconds;
    } units[] = { { "day", WHEN_DAY }, { "hour", WHEN_HOUR }, { "minute", 60 }, { "second", 1 } };
    size_t unit = 0;
    while (unit + 1 < COUNT_OF(units) && seconds < 2 * units[unit].seconds)
        unit++;
    int64_t count = seconds > 0 ? seconds / units[unit].seconds : 0;
    struct shown shown;
    snprintf(shown.text, sizeof shown.text, "%" PRId64 " %s%s", count, units[unit].name,
             plural(count));
    return shown;
}

struct shown show_time(const char *stamp)
{
    struct shown shown = { "never" };
    struct error err;
    struct tm local;
    int64_t when;
    if (when_parse(span_of(stamp), 0, &when, &err) && localtime_r(&(time_t){ when }, &local))
        strftime(shown.text, sizeof shown.text, "%Y-%m-%d %H:%M", &local);
    return shown;
}

struct shown show_age(const char *stamp)
{
    struct shown shown = { "never" };
    struct error err;
    int64_t when;
    if (when_parse(span_of(stamp), 0, &when, &err))
        snprintf(shown.text, sizeof shown.text, "%.40s ago", show_duration(time(NULL) - when).text);
    return shown;
}

struct progress progress_start(const char *activity, size_t total)
{
    return (struct progress){ activity, total, isatty(STDERR_FILENO), .started = when_monotonic() };
}

void progress_update(struct progress *progress, size_t done)
{
    double now = progress->visible ? when_monotonic() : 0;
    if (now < progress->drawn + REDRAW_SECONDS || now <= progress->started || done == 0)
        return;
    progress->drawn = now;
    double rate = (double)done / (now - progress->started);
    int width = fprintf(stderr, "\r%s %zu", progress->activity, done);
    if (progress->total > 0)
        width += fprintf(stderr, " of %zu (%zu%%), %.0f a second, %s left", progress->total,
                         100 * done / progress->total, rate,
                         show_duration((int64_t)((double)(progress->total - done) / rate)).text);
    fprintf(stderr, "%*s", width < PROGRESS_WIDTH ? PROGRESS_WIDTH - width : 0, "");
}

void progress_end(const struct progress *progress)
{
    if (progress->drawn > 0)
        fprintf(stderr, "\r%*s\r", PROGRESS_WIDTH, "");
}
