/* HTTP over the hook socket. libcurl would take longer to load than the whole run does. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/buf.h"
#include "tools/hook/post.h"

enum {
    /* Together under the ten seconds after which Dovecot kills the hook. */
    CONTINUE_SECONDS = 1,
    ANSWER_SECONDS = 3,
    MAX_REPLY = 8192,
    STATUS_CONTINUE = 100
};

static struct answer no_answer(int failure)
{
    struct answer answer = { 0 };
    error_format(&answer.why, ERROR_UNAVAILABLE, "%s",
                 strerror(failure == EAGAIN ? ETIMEDOUT : failure));
    return answer;
}

static bool set_timeout(int fd, int seconds)
{
    struct timeval limit = { .tv_sec = seconds };
    return setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit) == 0 &&
           setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit) == 0;
}

static bool connect_to(int fd, const char *path)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    if (strlen(path) >= sizeof address.sun_path) {
        errno = ENAMETOOLONG;
        return false;
    }
    memcpy(address.sun_path, path, strlen(path) + 1);
    return set_timeout(fd, CONTINUE_SECONDS) &&
           connect(fd, (const struct sockaddr *)&address, sizeof address) == 0;
}

/* A blocking send comes back short only when its time is up or the peer has gone. */
static bool send_whole(int fd, struct span bytes)
{
    errno = EAGAIN;
    return send(fd, bytes.data, bytes.len, MSG_NOSIGNAL) == (ssize_t)bytes.len;
}

static bool send_head(int fd, const char *target, size_t length)
{
    struct buf head = { 0 };
    buf_printf(
        &head,
        "POST %s HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nExpect: 100-continue\r\n"
        "Content-Type: message/rfc822\r\nContent-Length: %zu\r\n\r\n",
        target, length);
    bool sent = !head.failed && send_whole(fd, buf_span(&head));
    buf_free(&head);
    return sent;
}

/* Reads an interim reply to its blank line, and a final one to the end of the stream. */
static struct answer receive(int fd)
{
    static const char version[] = "HTTP/1.1 ";
    char reply[MAX_REPLY];
    size_t len = 0;
    const char *blank = NULL;
    int status = 0;
    ssize_t got = 0;
    while (status != STATUS_CONTINUE &&
           (got = recv(fd, reply + len, sizeof reply - 1 - len, 0)) > 0) {
        len += (size_t)got;
        reply[len] = '\0';
        blank = strstr(reply, "\r\n\r\n");
        if (blank != NULL && strncmp(reply, version, strlen(version)) == 0)
            status = (int)strtol(reply + strlen(version), NULL, 10);
    }
    if (status == 0)
        return no_answer(got < 0 ? errno : ECONNRESET);
    return (struct answer){ .status = status, .body = json_loads(blank, 0, NULL) };
}

/* The message is sent only after "100 Continue". Otherwise a chaffd that hangs would find it when
 * it wakes, and learn it after the reports that were spooled meanwhile. */
static struct answer exchange(int fd, const char *target, struct span message)
{
    if (!send_head(fd, target, message.len))
        return no_answer(errno);
    struct answer answer = receive(fd);
    if (answer.status != STATUS_CONTINUE)
        return answer;
    json_decref(answer.body);
    if (!set_timeout(fd, ANSWER_SECONDS))
        return no_answer(errno);
    /* A refusal may end the upload early, so the answer counts even if sending fails. */
    send_whole(fd, message);
    return receive(fd);
}

struct answer post_to_socket(const char *path, const char *target, struct span message)
{
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return no_answer(errno);
    struct answer answer = connect_to(fd, path) ? exchange(fd, target, message) : no_answer(errno);
    close(fd);
    return answer;
}
