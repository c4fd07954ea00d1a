#include "mailbox/folders.h"

#include <string.h>
#include <unicode/ucnv.h>
#include <unicode/ucol.h>
#include <xxhash.h>

#include "base/text.h"
#include "mailbox/flags.h"

#define MAX_LEVEL 1024 /* bytes of a decoded name; a longer one is left as it is */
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

static enum folder_role find_role(const struct folder_rules *rules, const char *folder)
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

enum folder_role folder_role(struct folder_rules *rules, const char *folder)
{
    uint64_t hash = XXH3_64bits(folder, strlen(folder));
    size_t slot = hash % COUNT_OF(rules->recent);
    if (rules->recent[slot].hash != hash) {
        rules->recent[slot].hash = hash;
        rules->recent[slot].role = find_role(rules, folder);
    }
    return rules->recent[slot].role;
}

static struct sorting left_out(const char *reason)
{
    return (struct sorting){ .reason = reason };
}

bool role_contradicts(enum folder_role role, enum label label)
{
    if (label == LABEL_NONE || role == FOLDER_OTHER)
        return false;
    return label == LABEL_SPAM ? role != FOLDER_JUNK
                               : role != FOLDER_ARCHIVE && role != FOLDER_INBOX;
}

struct sorting given_sort(enum label label, enum folder_role role, unsigned flags)
{
    if (flags & MAIL_DRAFT)
        return left_out("draft");
    /* A client that moves by copying leaves such a message behind, in the wrong folder. */
    if (flags & MAIL_DELETED)
        return left_out("deleted");
    if (label == LABEL_HAM && (flags & MAIL_JUNK))
        return left_out("marked as junk");
    return role_contradicts(role, label) ? left_out("labelled otherwise")
                                         : (struct sorting){ .label = label };
}

struct sorting folder_sort(const struct folder_rules *rules, enum folder_role role, unsigned flags,
                           int64_t time)
{
    if (role == FOLDER_TRASH)
        return left_out("in Trash");
    if (role == FOLDER_DRAFTS)
        return left_out("draft");
    if (role == FOLDER_JUNK && (flags & (MAIL_JUNK | MAIL_NOT_JUNK)) == MAIL_NOT_JUNK)
        return left_out("marked as not junk");
    struct sorting sorting =
        given_sort(role == FOLDER_JUNK ? LABEL_SPAM : LABEL_HAM, FOLDER_OTHER, flags);
    if (role == FOLDER_SENT && sorting.label != LABEL_NONE)
        return (struct sorting){ .reason = "sent", .sent = true };
    if (sorting.label != LABEL_HAM)
        return sorting;
    /* Where a filter only tags spam, people read it and archive it with the rest. */
    if (flags & MAIL_TAGGED)
        return left_out(REASON_TAGGED);
    if (role == FOLDER_ARCHIVE || (flags & MAIL_ANSWERED))
        return sorting;
    if (!(flags & MAIL_SEEN))
        return left_out("unread");
    if (role != FOLDER_INBOX)
        return left_out("unknown folder");
    return time < rules->inbox_before ? sorting : left_out("recent");
}

struct span folder_name(const char *file_name)
{
    static const char *const endings[] = { ".gz", ".zst", ".mbox", ".mbx", ".sbd" };
    struct span name = span_of(file_name);
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        size_t len = strlen(endings[i]);
        if (name.len > len &&
            span_is_fold((struct span){ name.data + name.len - len, len }, endings[i]))
            name.len -= len;
    }
    return name;
}
