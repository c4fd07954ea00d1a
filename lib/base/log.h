/* One key=value line for each event. Values are made printable and quoted, so that text from
 * mail cannot forge a key or a line. Safe on any thread.
 *
 *     log_event(LOG_LEVEL_INFO, "reload", "file=%s users=%d", path, count);
 *
 * The format is checked as printf's, and knows %s, %d, %u, %zu, %ld, %lu, %lld and %.Nf. Each %s
 * is one whole value; NULL is an empty one. */
#ifndef BASE_LOG_H
#define BASE_LOG_H
#include "base/span.h"

#define LOG_MAX_VALUE 600 /* bytes; longer values are cut */

enum log_level {
    LOG_LEVEL_ERROR,
    LOG_LEVEL_WARNING,
    LOG_LEVEL_INFO,
};

/* Gets each line, with its newline. */
typedef void log_sink_fn(enum log_level level, struct span line);

/* Nothing is logged until a sink is set. Set it before starting threads. */
void log_set_sink(log_sink_fn *sink);

void log_event(enum log_level level, const char *event, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
#endif
