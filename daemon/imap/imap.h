/* Checks a user's password by logging in to the site's IMAP server. */
#ifndef DAEMON_IMAP_IMAP_H
#define DAEMON_IMAP_IMAP_H
#include <stdatomic.h>

#include "config/config.h"

/* Whether http.imap is empty, or names a server and nothing more. It connects to nothing. */
bool imap_check_config(const struct config_http *config, struct error *err);

struct imap_login {
    const char *name, *password;
    const atomic_bool *cancel; /* is looked at about once a second */
};

/* Waits for the server, for half a minute at most. The password travels only over TLS with a
 * verified certificate, or to a loopback address. ERROR_DENIED means that the server refused it,
 * and ERROR_UNAVAILABLE that it was not checked. No error quotes the name or the password. */
bool imap_log_in(const struct config_http *config, const struct imap_login *login,
                 struct error *err);
#endif
