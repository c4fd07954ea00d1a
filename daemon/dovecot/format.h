/* The spool, as chaffd-hook writes it and chaffd reads it.
 *
 * Like Postfix's maildrop, it is a folder that anyone can add to and only chaffd can list. Sticky,
 * it keeps users from each other's files; setgid, it gives each file chaffd's group. The kernel
 * records a file's owner, so the writer needs no secret.
 *
 * A file is the line "chaffd-report-1 LABEL LENGTH USER" and then LENGTH bytes of message. It is
 * written as a draft, and renamed to "report-NANOSECONDS-RANDOM", so that names sort by age. */
#ifndef DAEMON_DOVECOT_FORMAT_H
#define DAEMON_DOVECOT_FORMAT_H

#define SPOOL_FOLDER_MODE 03733
#define SPOOL_FILE_MODE 0640
#define SPOOL_MAGIC "chaffd-report-1"
#define SPOOL_REPORT_PREFIX "report-"
#define SPOOL_MAX_MESSAGE (256L * 1024 * 1024)
#endif
