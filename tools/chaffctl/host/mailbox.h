/* One user's mail in Dovecot, through doveadm, whose moves run no Sieve script and so teach
 * nothing. */
#ifndef CHAFFCTL_HOST_MAILBOX_H
#define CHAFFCTL_HOST_MAILBOX_H
#include "accounts/addresses.h"
#include "base/array.h"
#include "tools/chaffctl/host/dovecot.h"

#define MAILBOX_FOLDER_SIZE 1024
#define MAILBOX_MAX_COPIES 200 /* that one search gives */
#define MAILBOX_SLACK 120      /* seconds, for delivery and for clocks that differ */

struct mailbox {
    const struct dovecot *dovecot;
    char login[USER_SIZE];
    char junk[MAILBOX_FOLDER_SIZE]; /* the folder that the delivery script would choose */
    bool has_junk;
};

/* The login is the user's address, or else in the default domain its local part. ERROR_MISSING if
 * Dovecot knows neither. */
bool mailbox_open(struct mailbox *mailbox, const struct dovecot *dovecot, const char *user,
                  const char *default_domain, struct error *err);

struct mailbox_copy {
    char folder_guid[40], uid[16];
    bool in_inbox, in_junk;
    bool read; /* or flagged or answered, so that its user has attended to it */
    bool deleted;
};

typedef ARRAY_OF(struct mailbox_copy) mailbox_copies;

/* Appends the messages, in any folder, that may be that of a scan: those that claim its id, and
 * unless its message is surely `named` by it, those that came at about its time. Nothing that a
 * sender writes, such as a Message-ID, is searched for. */
bool mailbox_search(const struct mailbox *mailbox, const char *scan_id, int64_t scanned, bool named,
                    mailbox_copies *copies, struct error *err);

/* Sets *message to point into io->out, without marking it as read. Free `io` either way. */
bool mailbox_fetch(const struct mailbox *mailbox, const struct mailbox_copy *copy,
                   struct program_io *io, struct span *message, struct error *err);

/* To Junk, which is made if need be, or else to the Inbox. */
bool mailbox_move(const struct mailbox *mailbox, const struct mailbox_copy *copy, bool to_junk,
                  struct error *err);
#endif
