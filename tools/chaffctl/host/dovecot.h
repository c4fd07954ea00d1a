/* Dovecot 2.3 or 2.4: its settings as `doveconf -n` gives them, and its users as doveadm does. */
#ifndef CHAFFCTL_HOST_DOVECOT_H
#define CHAFFCTL_HOST_DOVECOT_H
#include <jansson.h>

#include "config/config.h"
#include "tools/chaffctl/host/program.h"

#define DOVECOT_REPORT_SCRIPT "chaffd-report.sieve"
#define DOVECOT_DELIVER_SCRIPT "chaffd-deliver.sieve"

struct dovecot {
    json_t *settings;
    char version[32];
    char file[1024];    /* of its configuration */
    bool old_syntax;    /* that of 2.3 */
    const char *sample; /* the path of our 95-chaffd.conf for it; NULL for an unknown version */
    bool system_users, static_users, database_users; /* the kinds of userdb that it has */
};

/* `file` is NULL for the default. ERROR_MISSING if Dovecot is not installed. Release its settings
 * either way. */
bool dovecot_read(struct dovecot *dovecot, const char *file, struct error *err);

/* Sections stand before the name, as in "protocol imap/mail_plugins". Left out are "plugin", which
 * only 2.3 has, and the name of a userdb. "" if it is not set. */
const char *dovecot_setting(const struct dovecot *dovecot, const char *name);

/* The scripts' setting chaffd_NAME. */
const char *dovecot_script_setting(const struct dovecot *dovecot, const char *name);

/* Whether a list has this word, written as "NAME = WORD" or as "NAME { WORD = yes }". */
bool dovecot_lists(const struct dovecot *dovecot, const char *name, const char *word);

/* The value of the first setting that holds the text, or NULL. */
const char *dovecot_mention(const struct dovecot *dovecot, const char *text);

/* Whether the scripts reach chaffd by a URL, and not by its socket. */
bool dovecot_is_remote(const struct dovecot *dovecot);

/* What the userdb's own settings give for a field such as "uid", or else `otherwise`. */
struct span dovecot_user_field(const struct dovecot *dovecot, const char *name,
                               struct span otherwise);

/* Runs doveadm as program_run() does, with the words up to NULL. Start `io` from { 0 }. */
bool dovecot_admin(const struct dovecot *dovecot, struct program_io *io, struct error *err, ...)
    __attribute__((sentinel));

/* The system users that Dovecot runs the hook as, among those whose reports chaffd refuses. */
struct refused_users {
    bool known; /* false if the uids are in a database that could not be asked */
    size_t count;
    char names[8][256]; /* or uids, for those without a name */
};

/* Looks up `mailbox`, if it is not NULL, and a sample of all users. */
void dovecot_find_refused(const struct dovecot *dovecot, const struct config *config,
                          const char *mailbox, struct refused_users *refused);
#endif
