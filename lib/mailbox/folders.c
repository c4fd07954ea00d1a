#include "mailbox/folders.h"

#include <string.h>
#include <unicode/ucnv.h>
#include <unicode/ucol.h>

#include "base/text.h"
#include "mailbox/split.h"

#define EARLIEST_MAILDIR_TIME 788918400 /* 1995: a smaller number in a name is no time */
#define MAX_LEVEL 1024                  /* bytes of a decoded name; a longer one is left as it is */
#define SEPARATORS "./"

static const struct {
    const char *name;
    enum folder_role role;
} known_names[] = {
#include "lib/mailbox/folder_names.inc"
};

static void add_decoded_level(struct buf *out, struct span level)
{
    char text[MAX_LEVEL];
    UErrorCode status = U_ZERO_ERROR;
    UConverter *utf7 = ucnv_open("IMAP-mailbox-name", &status);
    ucnv_setToUCallBack(utf7, UCNV_TO_U_CALLBACK_STOP, NULL, NULL, NULL, &status);
    int32_t len = ucnv_toAlgorithmic(UCNV_UTF8, utf7, text, sizeof text, level.data,
                                     (int32_t)level.len, &status);
    ucnv_close(utf7);
    text_add_printable(out, U_SUCCESS(status) ? (struct span){ text, (size_t)len } : level);
}

void folder_decode(struct buf *out, const char *folder)
{
    while (*folder != '\0') {
        struct span level = { folder, strcspn(folder, SEPARATORS) };
        add_decoded_level(out, level);
        folder += level.len;
        if (*folder != '\0')
            buf_add_char(out, *folder++);
    }
}

static bool is_same_name(const UCollator *collator, struct span name, const char *other)
{
    UErrorCode status = U_ZERO_ERROR;
    return ucol_strcollUTF8(collator, name.data, (int32_t)name.len, other, -1, &status) ==
               UCOL_EQUAL &&
           U_SUCCESS(status);
}

static bool is_listed(const UCollator *collator, const char *const *names, struct span name)
{
    struct buf listed = { 0 };
    bool found = false;
    for (; !found && names != NULL && *names != NULL; names++) {
        buf_clear(&listed);
        folder_decode(&listed, *names);
        found = is_same_name(collator, name, buf_text(&listed));
    }
    buf_free(&listed);
    return found;
}

static enum folder_role chosen_role(const UCollator *collator, const struct folder_rules *rules,
                                    struct span name)
{
    if (is_listed(collator, rules->junk, name))
        return FOLDER_JUNK;
    return is_listed(collator, rules->archive, name) ? FOLDER_ARCHIVE : FOLDER_OTHER;
}

static enum folder_role role_of_level(const UCollator *collator, const struct folder_rules *rules,
                                      struct span name)
{
    enum folder_role role = chosen_role(collator, rules, name);
    for (size_t i = 0; role == FOLDER_OTHER && i < COUNT_OF(known_names); i++)
        if (is_same_name(collator, name, known_names[i].name))
            role = known_names[i].role;
    return role;
}

static bool is_left_out(enum folder_role role)
{
    return role == FOLDER_TRASH || role == FOLDER_DRAFTS || role == FOLDER_SENT;
}

static enum folder_role role_of_path(const UCollator *collator, const struct folder_rules *rules,
                                     const char *path)
{
    enum folder_role role = chosen_role(collator, rules, span_of(path));
    if (role != FOLDER_OTHER)
        return role;
    while (*path != '\0' && !is_left_out(role)) {
        struct span name = { path, strcspn(path, SEPARATORS) };
        enum folder_role own = role_of_level(collator, rules, span_trim(name));
        if (own != FOLDER_OTHER || role == FOLDER_INBOX)
            role = own;
        path += name.len + (path[name.len] != '\0');
    }
    return role;
}

enum folder_role folder_role(const struct folder_rules *rules, const char *folder)
{
    UErrorCode status = U_ZERO_ERROR;
    UCollator *collator = ucol_open("", &status);
    if (U_FAILURE(status))
        return FOLDER_OTHER;
    /* At this strength accents matter, but not case, width or how a letter is composed. */
    ucol_setStrength(collator, UCOL_SECONDARY);
    struct buf path = { 0 };
    folder_decode(&path, folder);
    enum folder_role role = role_of_path(collator, rules, buf_text(&path));
    buf_free(&path);
    ucol_close(collator);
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
