/* Finds the mail in files and folders, labels it, and adds it to a plan. A file that cannot be
 * used is skipped and reported, so these calls fail only over the path that they were given. */
#ifndef MAILBOX_SURVEY_H
#define MAILBOX_SURVEY_H
#include "mailbox/gather.h"

#define SURVEY_MAX_DEPTH 32 /* folders within folders */

/* Gives one label to a message, an mbox, doveadm's output ("-" is standard input), a Maildir
 * without its subfolders, or a tree of those. Subfolders whose names contradict it are skipped. */
bool survey_labelled(struct survey *survey, const char *path, enum label label, struct error *err);

/* Finds users and labels under a mail root, in one mailbox, or in doveadm's output. Users control
 * their mailboxes, so symbolic links inside are not followed. */
bool survey_root(struct survey *survey, const char *path, struct error *err);
#endif
