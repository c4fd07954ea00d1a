#include "tools/chaffctl/host/probe.h"

#include <errno.h>
#include <grp.h>
#include <limits.h>
#include <netdb.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/buf.h"
#include "base/text.h"
#include "tools/chaffctl/host/postfix.h"

#define MAX_GROUPS 256
#define MAX_REPLY 65536
#define MAX_REPLIES 1000
#define PROBE_ADDRESS "chaffctl-doctor@doctor.invalid"

/* The milter protocol's numbers. Only "do not send" flags are offered, so each step is answered. */
enum {
    PROTOCOL_VERSION = 6,
    ALL_ACTIONS = 0x1ff,
    NO_CONNECT = 0x01,
    NO_HELO = 0x02,
    NO_MAIL = 0x04,
    NO_RCPT = 0x08,
    NO_BODY = 0x10,
    NO_HEADERS = 0x20,
    NO_END_OF_HEADERS = 0x40,
    OFFERED_FLAGS = 0x7f,
};

static int connect_to(const struct sockaddr *address, socklen_t len)
{
    struct timeval limit = { .tv_sec = PROBE_SECONDS };
    int fd = socket(address->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -1;
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
    if (connect(fd, address, len) == 0)
        return fd;
    int cause = errno;
    close(fd);
    errno = cause;
    return -1;
}

static int open_socket(const struct listen_address *address, struct error *err)
{
    int fd = -1;
    errno = EHOSTUNREACH;
    if (address->kind == ADDRESS_UNIX) {
        struct sockaddr_un path = { .sun_family = AF_UNIX };
        snprintf(path.sun_path, sizeof path.sun_path, "%.*s", ADDRESS_MAX_PATH, address->name);
        fd = connect_to((const struct sockaddr *)&path, sizeof path);
    } else {
        char port[16];
        snprintf(port, sizeof port, "%u", address->port);
        struct addrinfo hints = { .ai_socktype = SOCK_STREAM }, *found;
        if (getaddrinfo(reachable_host(address), port, &hints, &found) == 0) {
            for (const struct addrinfo *each = found; fd < 0 && each; each = each->ai_next)
                fd = connect_to(each->ai_addr, each->ai_addrlen);
            freeaddrinfo(found);
        }
    }
    if (fd < 0)
        error_format(err, ERROR_UNAVAILABLE, "cannot connect: %s", strerror(errno));
    return fd;
}

bool probe_connect(const struct listen_address *address, struct error *err)
{
    int fd = open_socket(address, err);
    if (fd >= 0)
        close(fd);
    return fd >= 0;
}

/* `bit` is S_IWOTH or S_IXOTH. */
static bool mode_permits(const struct stat *info, const struct passwd *user, mode_t bit)
{
    if (user != NULL && user->pw_uid == info->st_uid)
        return info->st_mode & (bit << 6);
    gid_t groups[MAX_GROUPS];
    int count = MAX_GROUPS;
    if (user == NULL || getgrouplist(user->pw_name, user->pw_gid, groups, &count) < 0)
        count = 0;
    for (int i = 0; i < count; i++)
        if (groups[i] == info->st_gid)
            return info->st_mode & (bit << 3);
    return info->st_mode & bit;
}

bool probe_permits(const char *path, const char *root, const char *user, struct error *err)
{
    const struct passwd *account = user != NULL ? getpwnam(user) : NULL;
    char part[PATH_MAX];
    snprintf(part, sizeof part, "%s", path);
    for (mode_t bit = S_IWOTH; part[0] != '\0' && strcmp(part, root) != 0; bit = S_IXOTH) {
        struct stat info;
        if (stat(part, &info) != 0)
            return error_set(err, ERROR_MISSING, "%s: %s", part, strerror(errno));
        if (!mode_permits(&info, account, bit))
            return error_set(err, ERROR_DENIED, "%s, with mode %04o, is closed to %s", part,
                             (unsigned)(info.st_mode & ALLPERMS), user ? user : "mail users");
        char *slash = strrchr(part, '/');
        *(slash != NULL ? slash : part) = '\0';
    }
    return true;
}

struct session {
    int fd;
    uint32_t unwanted; /* the flags that the milter chose */
    bool decided;      /* it wants no more of this message */
    const struct probe_message *message;
    struct probe_result *result;
    struct buf reply; /* its command byte, then its payload */
};

static bool broken(struct error *err)
{
    return error_set(err, ERROR_UNAVAILABLE, "it does not answer as a milter");
}

static bool send_packet(const struct session *session, char command, struct span payload)
{
    struct buf packet = { 0 };
    buf_add(&packet, &(uint32_t){ htonl((uint32_t)payload.len + 1) }, sizeof(uint32_t));
    buf_add_char(&packet, command);
    buf_add(&packet, payload.data, payload.len);
    bool ok = !packet.failed &&
              send(session->fd, packet.data, packet.len, MSG_NOSIGNAL) == (ssize_t)packet.len;
    buf_free(&packet);
    return ok;
}

static bool receive_packet(struct session *session)
{
    uint32_t length;
    if (recv(session->fd, &length, sizeof length, MSG_WAITALL) != sizeof length)
        return false;
    length = ntohl(length);
    buf_clear(&session->reply);
    char *room = length > 0 && length <= MAX_REPLY ? buf_reserve(&session->reply, length) : NULL;
    if (room == NULL || recv(session->fd, room, length, MSG_WAITALL) != (ssize_t)length)
        return false;
    session->reply.len = length;
    return true;
}

static bool negotiate(struct session *session)
{
    uint32_t terms[] = { htonl(PROTOCOL_VERSION), htonl(ALL_ACTIONS), htonl(OFFERED_FLAGS) };
    if (!send_packet(session, 'O', (struct span){ (const char *)terms, sizeof terms }) ||
        !receive_packet(session) || session->reply.len <= sizeof terms ||
        session->reply.data[0] != 'O')
        return false;
    memcpy(terms, session->reply.data + 1, sizeof terms);
    session->unwanted = ntohl(terms[2]);
    return true;
}

static void note_edit(struct session *session, char command)
{
    size_t start = command == 'h' ? 1 : 1 + sizeof(uint32_t);
    if (session->reply.len < start)
        return;
    struct span rest = { session->reply.data + start, session->reply.len - start };
    struct span name = span_cut(&rest, '\0'), value = span_trim(span_cut(&rest, '\0'));
    struct probe_result *result = session->result;
    if (!span_is_fold(name, session->message->header_name))
        return;
    result->removed_header |= command == 'm';
    if (result->added[0] == '\0')
        text_copy_printable(result->added, sizeof result->added, value);
}

/* Sends a command, unless the milter declined it, and reads on to its verdict. */
static bool step(struct session *session, uint32_t flag, char command, struct span payload)
{
    if (session->decided || (session->unwanted & flag))
        return true;
    if (!send_packet(session, command, payload))
        return false;
    for (int replies = 0; replies < MAX_REPLIES && receive_packet(session); replies++) {
        char reply = session->reply.data[0];
        if (reply == 'h' || reply == 'i' || reply == 'm')
            note_edit(session, reply);
        if (reply == 'r' || reply == 'y' || reply == 't' || reply == 'd')
            session->decided = session->result->refused = true;
        session->decided |= reply == 'a';
        if (session->decided || reply == 'c')
            return true;
    }
    return false;
}

static bool send_pair(struct session *session, char command, const char *name, const char *value)
{
    struct buf pair = { 0 };
    buf_printf(&pair, "%s%c%s%c", name, '\0', value, '\0');
    bool ok = command == 'D' ? send_packet(session, command, buf_span(&pair))
                             : step(session, NO_HEADERS, command, buf_span(&pair));
    buf_free(&pair);
    return ok;
}

#define WITH_NUL(text) ((struct span){ (text), sizeof(text) })

/* A macro's name follows the byte of the command that it belongs to. The client is on port 25 of
 * an address that is reserved for examples. */
static bool converse(struct session *session)
{
    const struct probe_message *message = session->message;
    return negotiate(session) && send_pair(session, 'D', "Cj", message->server_name) &&
           step(session, NO_CONNECT, 'C',
                WITH_NUL("doctor.invalid\0"
                         "4"
                         "\0\031"
                         "192.0.2.1")) &&
           step(session, NO_HELO, 'H', WITH_NUL("doctor.invalid")) &&
           send_pair(session, 'D', "Mi", "DOCTOR") &&
           step(session, NO_MAIL, 'M', WITH_NUL("<" PROBE_ADDRESS ">")) &&
           step(session, NO_RCPT, 'R', WITH_NUL("<" PROBE_ADDRESS ">")) &&
           send_pair(session, 'L', message->header_name, message->header_value) &&
           send_pair(session, 'L', "From", PROBE_ADDRESS) &&
           send_pair(session, 'L', "Subject", "A test by chaffctl doctor") &&
           step(session, NO_END_OF_HEADERS, 'N', span_of("")) &&
           step(session, NO_BODY, 'B', span_of(message->body)) &&
           step(session, 0, 'E', span_of(""));
}

bool probe_milter(const struct listen_address *address, const struct probe_message *message,
                  struct probe_result *result, struct error *err)
{
    *result = (struct probe_result){ 0 };
    struct session session = { open_socket(address, err), .message = message, .result = result };
    if (session.fd < 0)
        return false;
    bool ok = converse(&session) || broken(err);
    send_packet(&session, 'Q', span_of(""));
    close(session.fd);
    buf_free(&session.reply);
    return ok;
}
