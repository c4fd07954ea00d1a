/* What the place and flags of stored mail say about its label. */
#ifndef MAILBOX_FOLDERS_H
#define MAILBOX_FOLDERS_H
#include "base/buf.h"
#include "base/verdict.h"

/* Of several roles that one message has, the later one counts. */
enum folder_role {
    FOLDER_OTHER,
    FOLDER_INBOX,
    FOLDER_ARCHIVE,
    FOLDER_SENT,
    FOLDER_JUNK,
    FOLDER_DRAFTS,
    FOLDER_TRASH,
};

struct folder_rules {
    const char *const *junk, *const *archive; /* further names, each list ending in NULL; or NULL */
    int64_t inbox_before; /* read mail in the Inbox is ham if it came before this */
    /* The roles of recent names, by their hashes, since each message asks. Start from zero. */
    struct {
        uint64_t hash;
        enum folder_role role;
    } recent[256];
};

/* Appends a folder's name as printable UTF-8. Levels in IMAP's modified UTF-7 are decoded. */
void folder_decode(struct buf *out, const char *folder);

/* Goes by folder_names.txt. Levels are separated by "." or "/", are in UTF-8 or modified UTF-7, and
 * letter case does not matter. A subfolder has its parent's role, except the Inbox's, unless its
 * own name has one. All that is under Trash, Drafts or Sent has that role. */
enum folder_role folder_role(struct folder_rules *rules, const char *folder);

#define REASON_TAGGED "tagged as spam"

struct sorting {
    enum label label;
    const char *reason; /* why there is none; static */
    bool sent;          /* it has none, but shows whom its user writes to */
};

/* `flags` are those of enum mail_flag. A time of 0, for unknown, counts as old. */
struct sorting folder_sort(const struct folder_rules *rules, enum folder_role role, unsigned flags,
                           int64_t time);

/* The same for mail that the admin has given a label. */
struct sorting given_sort(enum label label, enum folder_role role, unsigned flags);

/* Whether mail with this label does not belong in such a folder. */
bool role_contradicts(enum folder_role role, enum label label);

/* A file's or folder's name, without the endings that say only how the mail in it is stored. */
struct span folder_name(const char *file_name);
#endif
