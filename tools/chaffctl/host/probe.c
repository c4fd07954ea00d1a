#include "tools/chaffctl/host/probe.h"

#include <errno.h>
#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <string.h>
#include <sys/stat.h>

#include "base/buf.h"
#include "tools/chaffctl/host/postfix.h"

#define MAX_GROUPS 256

static FILE *open_socket(const struct listen_address *address, struct error *err)
{
    struct listen_address reachable = *address;
    snprintf(reachable.name, sizeof reachable.name, "%s", reachable_host(address));
    return socket_open(&reachable, PROBE_SECONDS, err);
}

bool probe_connect(const struct listen_address *address, struct error *err)
{
    FILE *socket = open_socket(address, err);
    if (socket != NULL)
        fclose(socket);
    return socket != NULL;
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
                             (unsigned)(info.st_mode & ~S_IFMT), user ? user : "mail users");
        char *slash = strrchr(part, '/');
        *(slash != NULL ? slash : part) = '\0';
    }
    return true;
}

bool probe_milter(const struct listen_address *address, const struct probe_message *message,
                  struct milter_result *result, struct error *err)
{
    FILE *socket = open_socket(address, err);
    if (socket == NULL)
        return false;
    struct buf text = { 0 };
    buf_printf(&text, "%s: %s\nFrom: " PROBE_ADDRESS "\nSubject: A test by chaffctl doctor\n\n%s",
               message->header_name, message->header_value, message->body);
    const struct milter_mail mail = { message->server_name, "doctor.invalid", "DOCTOR",
                                      PROBE_ADDRESS,        PROBE_ADDRESS,    buf_span(&text),
                                      message->header_name };
    bool ok = milter_client_send(socket, &mail, result, err);
    fclose(socket);
    buf_free(&text);
    return ok;
}
