#include "tools/chaffctl/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "base/when.h"
#include "tools/chaffctl/output.h"

#define REDRAW_SECONDS 0.1
#define LINE_WIDTH 72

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
    fprintf(stderr, "%*s", width < LINE_WIDTH ? LINE_WIDTH - width : 0, "");
}

void progress_end(const struct progress *progress)
{
    if (progress->drawn > 0)
        fprintf(stderr, "\r%*s\r", LINE_WIDTH, "");
}
