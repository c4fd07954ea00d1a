/* What the place and flags of stored mail say about its label. */
#ifndef MAILBOX_FOLDERS_H
#define MAILBOX_FOLDERS_H
#include "base/buf.h"
#include "base/verdict.h"

enum folder_role {
    FOLDER_OTHER,
    FOLDER_INBOX,
    FOLDER_ARCHIVE,
    FOLDER_JUNK,
    FOLDER_TRASH,
    FOLDER_DRAFTS,
    FOLDER_SENT,
};

struct folder_rules {
    const char *const *junk, *const *archive; /* further names, each list ending in NULL; or NULL */
    int64_t inbox_before; /* read mail in the Inbox is ham if it came before this */
};

/* Appends a folder's name as printable UTF-8. Levels in IMAP's modified UTF-7 are decoded. */
void folder_decode(struct buf *out, const char *folder);

/* Goes by folder_names.txt. Levels are separated by "." or "/", are in UTF-8 or modified UTF-7, and
 * letter case does not matter. A subfolder has its parent's role, except the Inbox's, unless its
 * own name has one. All that is under Trash, Drafts or Sent has that role. */
enum folder_role folder_role(const struct folder_rules *rules, const char *folder);

struct sorting {
    enum label label;
    const char *reason; /* why there is none; static */
};

/* `flags` are those of enum mail_flag. A time of 0, for unknown, counts as old. */
struct sorting folder_sort(const struct folder_rules *rules, enum folder_role role, unsigned flags,
                           int64_t time);

/* The flags in the name of a Maildir file, and the time there, or 0. */
unsigned maildir_flags(const char *name);
int64_t maildir_time(const char *name);
#endif
