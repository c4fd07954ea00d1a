/* Finds the mail in files and folders, labels it, and adds it to a plan. A file that cannot be
 * used is skipped and reported, so these calls fail only over the path that they were given. */
#ifndef MAILBOX_SURVEY_H
#define MAILBOX_SURVEY_H
#include "mailbox/folders.h"
#include "mailbox/plan.h"

#define SURVEY_MAX_DEPTH 32 /* folders within folders */

struct survey {
    struct plan *plan;
    struct folder_rules rules;
    const char *user; /* owns all the mail, if set; otherwise whoever is found, or the site */
    bool count_only;  /* the plan gets nothing */
    void *context;
    /* Called for each message, also for those that are left out. Returning false ends the survey.
     */
    bool (*sorted)(void *context, const char *user, const char *folder, struct sorting sorting,
                   struct error *err);
    /* `number` is that of a message within the file, or 0 for the whole file. */
    void (*skipped)(void *context, const char *path, size_t number, const char *reason);
    uint64_t first_owner; /* the survey's own: a hash of the first user found */
};

/* Gives one label to a message, an mbox, doveadm's output ("-" is standard input), a Maildir
 * without its subfolders, or a tree of those. Subfolders whose names contradict it are skipped. */
bool survey_labelled(struct survey *survey, const char *path, enum label label, struct error *err);

/* Finds users and labels under a mail root, in one mailbox, or in doveadm's output. Users control
 * their mailboxes, so symbolic links inside are not followed. */
bool survey_root(struct survey *survey, const char *path, struct error *err);

/* Takes each file of a corpus index as one message. A file that is missing is an error. */
bool survey_index(struct survey *survey, const char *path, struct error *err);
#endif
