/* Where a listener is: HOST:PORT, [IPV6]:PORT, unix:PATH, or "off". */
#ifndef CONFIG_ADDRESS_H
#define CONFIG_ADDRESS_H
#include "base/error.h"

#define ADDRESS_MAX_PATH 107 /* what sockaddr_un holds */

struct listen_address {
    enum {
        ADDRESS_OFF,
        ADDRESS_TCP,
        ADDRESS_UNIX
    } kind;
    char name[256]; /* the host, without brackets, or the path */
    unsigned port;
};

/* Checks the form only; it looks nothing up. Empty text is ADDRESS_OFF. */
bool listen_address_parse(const char *text, struct listen_address *address, struct error *err);

/* A name for a socket's path that fits sockaddr_un, however deep its folder lies. */
struct short_path {
    char text[ADDRESS_MAX_PATH + 1];
    int folder; /* a descriptor that `text` leads through, or -1 */
};

/* Sets errno on failure. Close it either way. */
bool short_path_open(struct short_path *name, const char *path);
void short_path_close(struct short_path *name);
#endif
