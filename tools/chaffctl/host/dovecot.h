/* Dovecot's settings as `doveconf -n` gives them. */
#ifndef CHAFFCTL_HOST_DOVECOT_H
#define CHAFFCTL_HOST_DOVECOT_H
#include <jansson.h>

#include "config/config.h"

#define DOVECOT_SAMPLE CHAFFD_DATADIR "/chaffd/dovecot/95-chaffd.conf"
#define DOVECOT_REPORT_SCRIPT "chaffd-report.sieve"
#define DOVECOT_DELIVER_SCRIPT "chaffd-deliver.sieve"

struct dovecot {
    json_t *settings;
    char version[32];
    char file[1024];     /* of its configuration */
    char mail_user[256]; /* the system user who owns all mail; empty if there is none */
};

/* `file` is NULL for the default. ERROR_MISSING if Dovecot is not installed. Release its settings
 * either way. */
bool dovecot_read(struct dovecot *dovecot, const char *file, struct error *err);

/* Sections stand before the name, as in "protocol imap/mail_plugins". "" if it is not set. */
const char *dovecot_setting(const struct dovecot *dovecot, const char *name);

/* The value of the first setting that holds the text, or NULL. */
const char *dovecot_mention(const struct dovecot *dovecot, const char *text);

bool dovecot_is_supported(const struct dovecot *dovecot);

/* Whether chaffd lets Dovecot's shared mail user, if it has one, act for every user. */
bool dovecot_is_trusted(const struct dovecot *dovecot, const struct config *config);
#endif
