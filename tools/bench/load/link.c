#include "tools/bench/load/link.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <unistd.h>

static bool link_open(struct link *link, struct error *err)
{
    const struct sockaddr_in address = { .sin_family = AF_INET,
                                         .sin_port = htons(link->port),
                                         .sin_addr = { htonl(INADDR_LOOPBACK) } };
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    if (fd >= 0 && setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int)) == 0 &&
        connect(fd, (const struct sockaddr *)&address, sizeof address) == 0 &&
        (link->in = fdopen(fd, "r")) != NULL)
        return true;
    error_format(err, ERROR_UNAVAILABLE, "cannot connect: %s", strerror(errno));
    if (fd >= 0)
        close(fd);
    return false;
}

bool link_send(struct link *link, struct error *err)
{
    if (link->out.failed)
        return error_no_memory(err);
    if (link->in == NULL && !link_open(link, err))
        return false;
    size_t len = link->out.len;
    ssize_t sent = send(fileno(link->in), link->out.data, len, MSG_NOSIGNAL);
    buf_clear(&link->out);
    return (size_t)sent == len || error_set(err, ERROR_UNAVAILABLE, "the server stopped reading");
}

bool link_read(struct link *link, void *to, size_t len, struct error *err)
{
    char skipped[BUFSIZ];
    while (len > 0) {
        size_t part = to != NULL || len < sizeof skipped ? len : sizeof skipped;
        if (fread(to != NULL ? to : skipped, 1, part, link->in) != part)
            return error_set(err, ERROR_UNAVAILABLE, "the answer was cut short");
        len -= part;
    }
    return true;
}

void link_close(struct link *link)
{
    if (link->in != NULL)
        fclose(link->in);
    link->in = NULL;
}
