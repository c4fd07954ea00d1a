/* The half of a survey that reads files; survey.c walks the folders. */
#ifndef MAILBOX_GATHER_H
#define MAILBOX_GATHER_H
#include "mailbox/folders.h"
#include "mailbox/plan.h"

struct survey {
    struct plan *plan; /* NULL to count only */
    struct folder_rules rules;
    const char *user; /* owns all the mail, if set; otherwise whoever is found, or the site */
    void *context;
    /* Called for each message, also for those that are left out. Returning false ends the survey.
     */
    bool (*sorted)(void *context, const char *user, const char *folder, struct sorting sorting,
                   struct error *err);
    /* `number` is that of a message within the file, or 0 for the whole file. */
    void (*skipped)(void *context, const char *path, size_t number, const char *reason);
    uint64_t first_user; /* the survey's own: a hash of the first user found */
};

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
    int depth;          /* 0: the path was named, so trouble with it is an error */
};

bool gather_file(const struct place *place, const char *path, struct error *err);

/* Takes each file of a corpus index as one message. A file that is missing is an error. */
bool gather_index(struct survey *survey, const char *path, struct error *err);

/* Reports a file or folder that cannot be used. Yields true, as the survey goes on. */
bool gather_skip(const struct place *place, const char *path, const char *reason);

#endif
