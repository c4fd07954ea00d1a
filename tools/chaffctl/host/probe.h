/* Tries sockets as their real clients would. */
#ifndef CHAFFCTL_HOST_PROBE_H
#define CHAFFCTL_HOST_PROBE_H
#include "tools/milter/client.h"

#define PROBE_SECONDS 10 /* for each step */
#define PROBE_ADDRESS "chaffctl-doctor@doctor.invalid"
#define GTUBE "XJS*C4JDBQADN1.NSBN3*2IDNEN*GTUBE-STANDARD-ANTI-UBE-TEST-EMAIL*C.34X\r\n"

bool probe_connect(const struct listen_address *address, struct error *err);

/* Whether the modes of a socket and of the folders above it let a system user connect. NULL stands
 * for anyone. Folders from `root` upwards do not count, as after a chroot; it may be "". */
bool probe_permits(const char *path, const char *root, const char *user, struct error *err);

struct probe_message {
    const char *server_name;                /* the MTA's own */
    const char *header_name, *header_value; /* beside the usual ones */
    const char *body;
};

/* Plays the MTA for one message, to a recipient that does not exist. */
bool probe_milter(const struct listen_address *address, const struct probe_message *message,
                  struct milter_result *result, struct error *err);
#endif
