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
#include "tools/milter/client.h"

#define MAX_GROUPS 256
#define PROBE_ADDRESS "chaffctl-doctor@doctor.invalid"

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

struct probe {
    const char *header_name;
    struct probe_result *result;
};

static void note_edit(void *context, struct span name, struct span value, bool added)
{
    const struct probe *probe = context;
    struct probe_result *result = probe->result;
    if (!span_is_fold(name, probe->header_name))
        return;
    result->removed_header |= !added;
    if (result->added[0] == '\0')
        text_copy_printable(result->added, sizeof result->added, span_trim(value));
}

bool probe_milter(const struct listen_address *address, const struct probe_message *message,
                  struct probe_result *result, struct error *err)
{
    *result = (struct probe_result){ 0 };
    int fd = open_socket(address, err);
    if (fd < 0)
        return false;
    FILE *socket = fdopen(fd, "r");
    if (socket == NULL) {
        close(fd);
        return error_no_memory(err);
    }
    struct buf text = { 0 };
    buf_printf(&text, "%s: %s\nFrom: " PROBE_ADDRESS "\nSubject: A test by chaffctl doctor\n\n%s",
               message->header_name, message->header_value, message->body);
    struct probe probe = { message->header_name, result };
    const struct milter_mail mail = {
        message->server_name, "doctor.invalid", "DOCTOR",  PROBE_ADDRESS,
        PROBE_ADDRESS,        buf_span(&text),  note_edit, &probe
    };
    char verdict = milter_client_send(socket, &mail);
    fclose(socket);
    buf_free(&text);
    result->refused = verdict != 0 && verdict != 'c' && verdict != 'a';
    return verdict != 0 || error_set(err, ERROR_UNAVAILABLE, "it does not answer as a milter");
}
