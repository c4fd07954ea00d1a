/* The half of a survey that reads files; survey.c walks the folders. Private to this folder. */
#ifndef MAILBOX_GATHER_H
#define MAILBOX_GATHER_H
#include "mailbox/survey.h"

/* What a walk knows about the files of one folder. */
struct place {
    struct survey *survey;
    enum label label;   /* LABEL_NONE: by folder and flags */
    const char *user;   /* as found; "" if none was */
    const char *folder; /* "" at the top of a mailbox */
    bool in_maildir;    /* cur/ or new/: each file is one message, with flags in its name */
    bool is_folder;     /* an mbox here is `folder` itself, whatever its name */
    int depth;          /* 0: the path was named, so trouble with it is an error */
};

bool gather_file(const struct place *place, const char *path, struct error *err);

/* Reports a file or folder that cannot be used. Yields true, as the survey goes on. */
bool gather_skip(const struct place *place, const char *path, const char *reason);

const char *last_name(const char *path);
#endif
