/* Finds the mail in files and folders, labels it, and adds it to a plan. A file that cannot be
 * used is skipped and reported, so these calls fail only over the path that they were given. */
#ifndef MAILBOX_SURVEY_H
#define MAILBOX_SURVEY_H
#include "mailbox/flags.h"
#include "mailbox/folders.h"
#include "mailbox/plan.h"

#define SURVEY_MAX_DEPTH 32 /* folders within folders */

struct survey {
    struct plan *plan;  /* NULL to count only */
    struct plan *sent;  /* the same for the headers of sent mail */
    int64_t sent_since; /* older sent mail is left out */
    struct folder_rules rules;
    const char *user; /* owns all the mail, if set; otherwise whoever is found, or the site */
    void *context;
    /* Gets each message, also those that are left out. Returning false ends the survey. */
    bool (*sorted)(void *context, const char *user, const char *folder, struct sorting sorting,
                   struct error *err);
    /* `number` is that of a message within the file, or 0 for the whole file. */
    void (*skipped)(void *context, const char *path, size_t number, const char *reason);
    uint64_t first_user; /* the survey's own: a hash of the first user found */
};

/* Gives one label to a message, an mbox, doveadm's output ("-" is standard input), a Maildir
 * without its subfolders, or a tree of those. Subfolders whose names contradict it are skipped, and
 * messages whose flags or Gmail labels do are left out. */
bool survey_labelled(struct survey *survey, const char *path, enum label label, struct error *err);

/* Finds users and labels under a mail root, in one mailbox, or in doveadm's output. Users control
 * their mailboxes, so symbolic links inside are not followed. */
bool survey_root(struct survey *survey, const char *path, struct error *err);

/* Takes each file of a corpus index as one message. A file that is missing is an error. */
bool gather_index(struct survey *survey, const char *path, struct error *err);

/* The rest joins survey.c, which walks the folders, to gather.c, which reads the files. */

/* What a walk knows about the files of one folder. */
struct place {
    struct survey *survey;
    enum label label;   /* LABEL_NONE: by folder and flags */
    const char *user;   /* as found; "" if none was */
    const char *folder; /* "" at the top of a mailbox */
    const char *domain; /* in a folder of users: theirs, or "" */
    bool is_maildir;    /* its cur/ and new/ hold the messages */
    bool in_maildir;    /* cur/ or new/: each file is one message, with flags in its name */
    bool is_folder;     /* an mbox here is `folder` itself, whatever its name */
    bool in_bundle;     /* under Apple's NAME.mbox, where only another such folder adds a level */
    struct keywords keywords; /* of the Maildir */
    int depth;                /* 0: the path was named, so trouble with it is an error */
};

bool gather_file(const struct place *place, const char *path, struct error *err);

/* Reports a file or folder that cannot be used. Yields true, as the survey goes on. */
bool gather_skip(const struct place *place, const char *path, const char *reason);
#endif
