/* The three programs of a mail host, as setup and doctor see them. */
#ifndef CHAFFCTL_HOST_HOST_H
#define CHAFFCTL_HOST_HOST_H
#include "tools/chaffctl/command.h"
#include "tools/chaffctl/host/dovecot.h"
#include "tools/chaffctl/host/postfix.h"

#define HOST_OPTIONS                                                                               \
    OPTION("postfix-config", "DIR", "the folder of main.cf, if it is not the usual one"),          \
        OPTION("dovecot-config", "FILE", "dovecot.conf, if it is not the usual one"),              \
        OPTION("mailbox", "USER", "a login of Dovecot's, to look up and for doctor to test")

#define DAEMON_TIMEOUT 30 /* seconds */
#define USUAL_HOOK_SOCKET "/run/chaffd/hook.sock"
#define USUAL_HOOK_SPOOL "/var/spool/chaffd"

/* Start from { 0 }. */
struct host {
    struct config config; /* chaffd's */
    struct listen_address milter;
    const char *mailbox; /* from --mailbox, or NULL */
    /* Each of the next two is valid if its error's kind is 0. ERROR_MISSING: not installed. */
    struct postfix postfix;
    struct dovecot dovecot;
    struct error postfix_error, dovecot_error;
};

/* Fills host->config with the settings that the running daemon has in force. */
bool host_ask_daemon(struct host *host, struct call *call, struct error *err);

/* Reads the rest, once host->config is filled. Free it afterwards. */
void host_read(struct host *host, const struct call *call);
void host_free(struct host *host);
#endif
