/* Postfix's settings as postconf gives them, seen from the smtpd that takes mail from outside. */
#ifndef CHAFFCTL_HOST_POSTFIX_H
#define CHAFFCTL_HOST_POSTFIX_H
#include <jansson.h>

#include "base/buf.h"
#include "config/address.h"

#define POSTFIX_MAX_MILTERS 32

struct postfix_milter {
    struct span text;              /* as written, with any braces */
    struct span default_action;    /* its own, or else milter_default_action */
    struct listen_address address; /* a path is the one that smtpd reaches, seen from outside */
    bool verifies;                 /* by its name or port, it is OpenDKIM or OpenDMARC */
    bool filters;                  /* likewise, it is Rspamd, Amavis or a milter for SpamAssassin */
};

struct postfix {
    const char *folder; /* of main.cf; NULL for the default */
    json_t *settings;
    char service[256]; /* in master.cf, as smtp/inet; empty if no smtpd runs */
    bool chroot;
    size_t milter_count;
    struct postfix_milter milters[POSTFIX_MAX_MILTERS];
};

/* ERROR_MISSING if Postfix is not installed. Release its settings either way. */
bool postfix_read(struct postfix *postfix, const char *folder, struct error *err);

/* The expanded value, after the service's own -o. "" if there is none. */
const char *postfix_setting(const struct postfix *postfix, const char *name);
bool postfix_overrides(const struct postfix *postfix, const char *name);

/* Whether chaffd must come after it, to see what it adds. */
bool postfix_milter_informs(const struct postfix_milter *milter);

/* The first milter that filters spam, or NULL. */
const struct postfix_milter *postfix_find_filter(const struct postfix *postfix);

/* The place in smtpd_milters of the one that leads to this listener, or -1. */
int postfix_find_milter(const struct postfix *postfix, const struct listen_address *listener);

/* The same, but also one that names the socket in a way that the chroot defeats. */
int postfix_find_meant_milter(const struct postfix *postfix, const struct listen_address *listener);

/* Appends how smtpd must name the listener. False if the chroot puts it out of reach. */
bool postfix_name_milter(const struct postfix *postfix, const struct listen_address *listener,
                         struct buf *out);

/* Whether header_checks takes this header out of arriving mail, or refuses the mail. */
bool postfix_strips_header(const struct postfix *postfix, const char *header);

/* Whether chaffd knows each of Postfix's recipient delimiters. */
bool postfix_delimiters_known(const struct postfix *postfix, const char *known);

/* The address at which a client on this host reaches a listener. */
const char *reachable_host(const struct listen_address *listener);
#endif
