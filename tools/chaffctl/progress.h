/* A line on standard error that is redrawn in place. It shows only on a terminal. */
#ifndef CHAFFCTL_PROGRESS_H
#define CHAFFCTL_PROGRESS_H
#include <stdbool.h>
#include <stddef.h>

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
