#include "mailbox/folders.h"

#include <string.h>

#include "base/text.h"
#include "mailbox/split.h"

#define EARLIEST_MAILDIR_TIME 788918400 /* 1995: a smaller number in a name is no time */

static const struct {
    const char *name;
    enum folder_role role;
} known_names[] = {
    { "inbox", FOLDER_INBOX },         { "archive", FOLDER_ARCHIVE },
    { "archives", FOLDER_ARCHIVE },    { "ham", FOLDER_ARCHIVE },
    { "not spam", FOLDER_ARCHIVE },    { "notspam", FOLDER_ARCHIVE },
    { "junk", FOLDER_JUNK },           { "junk e-mail", FOLDER_JUNK },
    { "junk email", FOLDER_JUNK },     { "junk mail", FOLDER_JUNK },
    { "spam", FOLDER_JUNK },           { "trash", FOLDER_TRASH },
    { "deleted items", FOLDER_TRASH }, { "deleted messages", FOLDER_TRASH },
    { "drafts", FOLDER_DRAFTS },       { "templates", FOLDER_DRAFTS },
    { "sent", FOLDER_SENT },           { "sent items", FOLDER_SENT },
    { "sent mail", FOLDER_SENT },      { "sent messages", FOLDER_SENT },
    { "outbox", FOLDER_SENT },
};

static bool is_listed(const char *const *names, struct span name)
{
    for (; names != NULL && *names != NULL; names++)
        if (span_is_fold(name, *names))
            return true;
    return false;
}

static enum folder_role chosen_role(const struct folder_rules *rules, struct span name)
{
    if (is_listed(rules->junk, name))
        return FOLDER_JUNK;
    return is_listed(rules->archive, name) ? FOLDER_ARCHIVE : FOLDER_OTHER;
}

static enum folder_role role_of_level(const struct folder_rules *rules, struct span name)
{
    enum folder_role role = chosen_role(rules, name);
    for (size_t i = 0; role == FOLDER_OTHER && i < COUNT_OF(known_names); i++)
        if (span_is_fold(name, known_names[i].name))
            role = known_names[i].role;
    return role;
}

static bool is_left_out(enum folder_role role)
{
    return role == FOLDER_TRASH || role == FOLDER_DRAFTS || role == FOLDER_SENT;
}

enum folder_role folder_role(const struct folder_rules *rules, const char *folder)
{
    enum folder_role role = chosen_role(rules, span_of(folder));
    if (role != FOLDER_OTHER)
        return role;
    while (*folder != '\0' && !is_left_out(role)) {
        struct span name = { folder, strcspn(folder, "./") };
        enum folder_role own = role_of_level(rules, name);
        if (own != FOLDER_OTHER || role == FOLDER_INBOX)
            role = own;
        folder += name.len + (folder[name.len] != '\0');
    }
    return role;
}

static struct sorting left_out(const char *reason)
{
    return (struct sorting){ LABEL_NONE, reason };
}

struct sorting folder_sort(const struct folder_rules *rules, enum folder_role role, unsigned flags,
                           int64_t time)
{
    if (role == FOLDER_TRASH)
        return left_out("in Trash");
    if (role == FOLDER_SENT)
        return left_out("sent");
    if (role == FOLDER_DRAFTS || (flags & MAIL_DRAFT))
        return left_out("draft");
    /* A client that moves by copying leaves such a message behind, in the wrong folder. */
    if (flags & MAIL_DELETED)
        return left_out("deleted");
    if (role == FOLDER_JUNK)
        return (struct sorting){ .label = LABEL_SPAM };
    if (role == FOLDER_ARCHIVE || (flags & MAIL_ANSWERED))
        return (struct sorting){ .label = LABEL_HAM };
    if (!(flags & MAIL_SEEN))
        return left_out("unread");
    if (role != FOLDER_INBOX)
        return left_out("unknown folder");
    return time < rules->inbox_before ? (struct sorting){ .label = LABEL_HAM } : left_out("recent");
}

unsigned maildir_flags(const char *name)
{
    const char *letters = strstr(name, ":2,");
    if (letters == NULL)
        return 0;
    return (strchr(letters, 'S') ? MAIL_SEEN : 0) | (strchr(letters, 'R') ? MAIL_ANSWERED : 0) |
           (strchr(letters, 'D') ? MAIL_DRAFT : 0) | (strchr(letters, 'T') ? MAIL_DELETED : 0);
}

int64_t maildir_time(const char *name)
{
    int64_t time = 0;
    text_to_int((struct span){ name, strcspn(name, ".") }, EARLIEST_MAILDIR_TIME, INT64_MAX, &time);
    return time;
}
