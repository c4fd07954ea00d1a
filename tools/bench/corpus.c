#include "tools/bench/corpus.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define READ_BYTES 16384

bool corpus_read_message(const char *path, struct buf *message, struct error *err)
{
    int fd = open(path, O_RDONLY);
    if (fd < 0)
        return error_set(err, ERROR_MISSING, "cannot open %s: %s", path, strerror(errno));
    char chunk[READ_BYTES];
    ssize_t got;
    while ((got = read(fd, chunk, sizeof chunk)) > 0)
        buf_add(message, chunk, (size_t)got);
    bool ok =
        got == 0 || error_set(err, ERROR_INVALID, "cannot read %s: %s", path, strerror(errno));
    close(fd);
    return ok && (!message->failed || error_no_memory(err));
}
