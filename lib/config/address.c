#include "config/address.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"

static bool parse_path(const char *path, struct listen_address *address, struct error *err)
{
    size_t len = strlen(path);
    if (len == 0 || len > ADDRESS_MAX_PATH)
        return error_set(err, ERROR_INVALID, "a socket's path must have 1 to %d bytes",
                         ADDRESS_MAX_PATH);
    address->kind = ADDRESS_UNIX;
    memcpy(address->name, path, len);
    return true;
}

bool listen_address_parse(const char *text, struct listen_address *address, struct error *err)
{
    *address = (struct listen_address){ .kind = ADDRESS_OFF };
    if (text[0] == '\0' || span_is_fold(span_of(text), "off"))
        return true;
    if (span_starts_fold(span_of(text), "unix:"))
        return parse_path(text + strlen("unix:"), address, err);

    const char *colon = strrchr(text, ':');
    struct span host = { text, colon != NULL ? (size_t)(colon - text) : 0 };
    bool bracketed = host.len > 2 && text[0] == '[' && text[host.len - 1] == ']';
    if (bracketed)
        host = (struct span){ text + 1, host.len - 2 };
    int64_t port = 0;
    if (host.len == 0 || host.len >= sizeof address->name ||
        strcspn(host.data, bracketed ? " /[]" : " /[]:") != host.len ||
        !text_to_int(span_of(colon + 1), 0, UINT16_MAX, &port))
        return error_set(err, ERROR_INVALID,
                         "\"%s\" is not HOST:PORT, [IPV6]:PORT, unix:PATH or off", text);
    address->kind = ADDRESS_TCP;
    address->port = (unsigned)port;
    memcpy(address->name, host.data, host.len);
    return true;
}

bool short_path_open(struct short_path *name, const char *path)
{
    name->folder = -1;
    int len = snprintf(name->text, sizeof name->text, "%s", path);
    const char *slash = strrchr(path, '/');
    if (len > ADDRESS_MAX_PATH && len < PATH_MAX && slash != NULL) {
        char folder[PATH_MAX];
        snprintf(folder, sizeof folder, "%.*s/", (int)(slash - path), path);
        if ((name->folder = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC)) < 0)
            return false;
        len = snprintf(name->text, sizeof name->text, "/proc/self/fd/%d%s", name->folder, slash);
    }
    if (len > ADDRESS_MAX_PATH)
        errno = ENAMETOOLONG;
    return len <= ADDRESS_MAX_PATH;
}

void short_path_close(struct short_path *name)
{
    if (name->folder >= 0)
        close(name->folder);
    name->folder = -1;
}
