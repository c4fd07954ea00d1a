/* What the benchmark drivers share. */
#ifndef TOOLS_BENCH_CORPUS_H
#define TOOLS_BENCH_CORPUS_H
#include "base/buf.h"
#include "base/error.h"

/* Appends the file's bytes. */
bool corpus_read_message(const char *path, struct buf *message, struct error *err);
#endif
