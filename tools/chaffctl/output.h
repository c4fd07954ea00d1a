/* Everything that reaches the terminal. Text is made printable here, so it may come from mail. */
#ifndef CHAFFCTL_OUTPUT_H
#define CHAFFCTL_OUTPUT_H
#include <jansson.h>
#include <stdarg.h>
#include <stdint.h>

#include "base/buf.h"
#include "base/error.h"

/* Styles show only on a terminal, and not with NO_COLOR. */
enum style {
    STYLE_PLAIN,
    STYLE_HEADING,
    STYLE_FAINT,
    STYLE_GOOD,
    STYLE_WARNING,
    STYLE_BAD
};

/* The style of "spam", "unsure" or "ham". */
enum style style_of_verdict(const char *verdict);

/* One line on standard output. The format has no newline of its own. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A piece of a line, which say() or putchar('\n') ends. */
void say_part(enum style style, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* A blank line, then a heading. */
void say_heading(const char *heading);

/* One line on standard error, after the program's name. */
void complain(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Prints the value and takes over the reference. NULL stands for a lack of memory. */
bool say_json(json_t *value, struct error *err);

/* Appends formatted text as one printable line. */
void add_printable(struct buf *out, const char *format, va_list args)
    __attribute__((format(printf, 2, 0)));

/* Appends a word so that a shell reads it back as it is. */
void add_shell_word(struct buf *out, const char *word);

/* A short text that is returned by value, so that show_size(n).text can be an argument. */
struct shown {
    char text[48];
};

struct shown show_size(int64_t bytes);       /* 3.2 MB */
struct shown show_duration(int64_t seconds); /* 5 minutes */
struct shown show_time(const char *stamp);   /* the API's time as a local one; NULL is "never" */
struct shown show_age(const char *stamp);    /* 5 minutes ago */

/* A user's name, where "" is the site. */
const char *show_user(const char *user);

/* "s", unless the count is 1. */
const char *plural(int64_t count);

/* A line on standard error that is redrawn in place. It shows only on a terminal. */
struct progress {
    const char *activity;
    size_t total; /* 0 if unknown */
    bool visible;
    double started, drawn;
};

struct progress progress_start(const char *activity, size_t total);
void progress_update(struct progress *progress, size_t done);

/* Wipes the line. */
void progress_end(const struct progress *progress);
#endif
