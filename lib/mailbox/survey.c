#include "mailbox/survey.h"

#include <dirent.h>
#include <errno.h>
#include <libpsl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h> /* its basename(), unlike that of libgen.h, changes nothing */
#include <sys/stat.h>

#include "base/text.h"

#define INBOX "INBOX"
#define CONTRARY_NAME "its name speaks against this label"

/* Where a home folder keeps its mail. */
static const char *const store_names[] = { "Maildir", ".maildir", "mail", "Mail" };

struct entry_seen {
    const char *path, *name;
    bool is_folder;
};

typedef bool visit_fn(const struct place *place, const struct entry_seen *entry, struct error *err);

static bool is_one_of(const char *name, const char *const *names, size_t count)
{
    return text_choice(span_of(name), names, count) >= 0;
}

static bool has_folder(const char *path, const char *name)
{
    char full[PATH_MAX];
    struct stat info;
    return snprintf(full, sizeof full, "%s/%s", path, name) < (int)sizeof full &&
           stat(full, &info) == 0 && S_ISDIR(info.st_mode);
}

static bool is_maildir(const char *path)
{
    return has_folder(path, "cur") ||
           (has_folder(path, "new") && (has_folder(path, "tmp") || basename(path)[0] == '.'));
}

static bool is_bundle(const char *name)
{
    return span_ends(span_of(name), ".mbox");
}

/* The role of a file or folder by its name on disk. */
static enum folder_role role_of_entry(struct survey *survey, const char *name)
{
    char bare[NAME_MAX + 1];
    text_copy_printable(bare, sizeof bare, folder_name(name));
    return folder_role(&survey->rules, bare);
}

static bool is_home(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(store_names); i++)
        if (has_folder(path, store_names[i]))
            return true;
    return false;
}

static bool is_bookkeeping(const char *name)
{
    static const char *const starts[] = {
        "dovecot",           "courier", "maildirsize", "maildirfolder", "subscriptions",
        "table_of_contents", "."
    };
    static const char *const ends[] = { ".msf", ".lock", ".sieve", ".svbin", ".plist" };
    const char *end = strrchr(name, '.');
    if (end != NULL && strcmp(end, ".eml") == 0 && name[0] != '.')
        return false;
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (span_starts(span_of(name), starts[i]))
            return true;
    return end != NULL && is_one_of(end, ends, COUNT_OF(ends));
}

static bool visit_entry(const struct place *place, const char *path, visit_fn *visit,
                        struct error *err)
{
    struct stat info;
    if (lstat(path, &info) != 0)
        return gather_skip(place, path, strerror(errno));
    if (S_ISLNK(info.st_mode) &&
        (place->label == LABEL_NONE || stat(path, &info) != 0 || !S_ISREG(info.st_mode)))
        return gather_skip(place, path, "a symbolic link");
    struct entry_seen entry = { path, basename(path), S_ISDIR(info.st_mode) };
    if (!entry.is_folder && !S_ISREG(info.st_mode))
        return gather_skip(place, path, "not a regular file");
    if (!entry.is_folder && is_bookkeeping(entry.name))
        return gather_skip(place, path, "an index or settings file");
    return visit(place, &entry, err);
}

static int is_real_entry(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static bool is_empty(const char *path)
{
    DIR *folder = opendir(path);
    if (folder == NULL)
        return false;
    const struct dirent *entry = readdir(folder);
    while (entry != NULL && !is_real_entry(entry))
        entry = readdir(folder);
    bool empty = entry == NULL;
    closedir(folder);
    return empty;
}

/* Visits a folder's files and subfolders by name, one level deeper than `place`. */
static bool visit_all(struct place place, const char *path, visit_fn *visit, struct error *err)
{
    if (place.depth == SURVEY_MAX_DEPTH)
        return gather_skip(&place, path, "nested too deeply");
    struct dirent **entries;
    int count = scandir(path, &entries, is_real_entry, versionsort);
    if (count < 0 && place.depth == 0)
        return error_set(err, ERROR_MISSING, "cannot read %s: %s", path, strerror(errno));
    if (count < 0)
        return gather_skip(&place, path, strerror(errno));

    place.depth++;
    struct buf full = { 0 };
    bool ok = true;
    for (int i = 0; i < count; i++) {
        buf_clear(&full);
        buf_printf(&full, "%s%s%s", path, basename(path)[0] != '\0' ? "/" : "", entries[i]->d_name);
        ok = ok && (full.failed ? error_no_memory(err)
                                : visit_entry(&place, buf_text(&full), visit, err));
        free(entries[i]);
    }
    free(entries);
    buf_free(&full);
    return ok;
}

static bool visit_message(const struct place *place, const struct entry_seen *entry,
                          struct error *err)
{
    return entry->is_folder ? gather_skip(place, entry->path, "not a regular file")
                            : gather_file(place, entry->path, err);
}

static bool walk_messages(struct place place, const char *path, struct error *err)
{
    place.in_maildir = true;
    if (place.folder[0] == '\0')
        place.folder = INBOX;
    return visit_all(place, path, visit_message, err);
}

/* Whether the name of a subfolder or an mbox contradicts the label that its path was given. */
static bool contradicts_label(const struct place *place, const char *name)
{
    return role_contradicts(role_of_entry(place->survey, name), place->label);
}

/* As Junk and Junk.mbox do, but not spam.eml. */
static bool names_a_folder(const char *file_name)
{
    const char *suffix = strchr(file_name, '.');
    return suffix == NULL || span_starts_fold(span_of(suffix), ".mbox");
}

static bool walk_folder(struct place place, const char *path, struct error *err);

/* Goes into a folder whose name is a further level of the mail folder's. */
static bool walk_level(struct place place, const char *path, const char *name, struct error *err)
{
    struct buf folder = { 0 };
    struct span level = folder_name(name);
    buf_printf(&folder, "%s%s%.*s", place.folder, place.folder[0] != '\0' ? "/" : "",
               (int)level.len, level.data);
    place.folder = buf_text(&folder);
    place.in_bundle = is_bundle(name) && !is_maildir(path);
    bool ok = folder.failed ? error_no_memory(err) : walk_folder(place, path, err);
    buf_free(&folder);
    return ok;
}

static bool enter_subfolder(struct place place, const struct entry_seen *entry, struct error *err)
{
    const char *name = entry->name + (entry->name[0] == '.');
    if (name != entry->name && !is_maildir(entry->path))
        return gather_skip(&place, entry->path, "an index or settings folder");
    if (strcmp(name, "Attachments") == 0 && has_folder(entry->path, "../Messages"))
        return gather_skip(&place, entry->path, "Apple Mail's attachments");
    if (place.label != LABEL_NONE) {
        if (place.is_maildir || name != entry->name)
            return gather_skip(&place, entry->path, "a Maildir's subfolder; name it on its own");
        if (contradicts_label(&place, name))
            return gather_skip(&place, entry->path, CONTRARY_NAME);
        return walk_folder(place, entry->path, err);
    }
    return place.in_bundle && !is_bundle(name) ? walk_folder(place, entry->path, err)
                                               : walk_level(place, entry->path, name, err);
}

static bool visit_in_folder(const struct place *place, const struct entry_seen *entry,
                            struct error *err)
{
    if (!entry->is_folder)
        return names_a_folder(entry->name) && contradicts_label(place, entry->name)
                   ? gather_skip(place, entry->path, CONTRARY_NAME)
                   : gather_file(place, entry->path, err);
    if (place->is_maildir && strcmp(entry->name, "tmp") == 0)
        return is_empty(entry->path) || gather_skip(place, entry->path, "deliveries under way");
    if (place->is_maildir && (strcmp(entry->name, "cur") == 0 || strcmp(entry->name, "new") == 0))
        return walk_messages(*place, entry->path, err);
    return enter_subfolder(*place, entry, err);
}

/* A mail folder of any kind, with those inside it. */
static bool walk_folder(struct place place, const char *path, struct error *err)
{
    place.is_maildir = is_maildir(path);
    if (place.is_maildir)
        place.keywords = maildir_keywords(path);
    return visit_all(place, path, visit_in_folder, err);
}

static bool is_folder(const char *path)
{
    return strcmp(path, "-") != 0 && has_folder(path, ".");
}

bool survey_labelled(struct survey *survey, const char *path, enum label label, struct error *err)
{
    struct place place = { .survey = survey, .label = label, .user = "", .folder = path };
    return is_folder(path) ? walk_folder(place, path, err) : gather_file(&place, path, err);
}

/* A name such as "vmail.old" is no domain. */
static bool is_domain(const char *name)
{
    static const char *const reserved[] = { "test", "example", "local", "lan", "internal" };
    const char *dot = strrchr(name, '.');
    return dot != NULL && name[0] != '.' && strchr(name, '@') == NULL &&
           (is_one_of(dot + 1, reserved, COUNT_OF(reserved)) ||
            psl_is_public_suffix2(psl_builtin(), dot + 1, PSL_TYPE_ANY | PSL_TYPE_NO_STAR_RULE));
}

/* Whether it is a Maildir, or holds a mail folder with a name such as Junk. A mailbox called
 * "spam" among others is no such folder. */
static bool is_mailbox(struct survey *survey, const char *path)
{
    bool found = is_maildir(path);
    DIR *folder = found ? NULL : opendir(path);
    for (const struct dirent *entry; !found && folder != NULL && (entry = readdir(folder));) {
        char full[PATH_MAX];
        snprintf(full, sizeof full, "%s/%s", path, entry->d_name);
        found = !is_bookkeeping(entry->d_name + (entry->d_name[0] == '.')) &&
                (role_of_entry(survey, entry->d_name) != FOLDER_OTHER ||
                 (is_bundle(entry->d_name) && has_folder(full, "."))) &&
                strchr(entry->d_name, '@') == NULL && !is_domain(entry->d_name) && !is_home(full);
    }
    if (folder != NULL)
        closedir(folder);
    return found;
}

/* A folder with another owner is a home, whose owner could make a folder in any user's name. */
static bool shares_parents_owner(const char *path)
{
    char parent[PATH_MAX];
    struct stat own, above;
    return snprintf(parent, sizeof parent, "%s/..", path) < (int)sizeof parent &&
           stat(path, &own) == 0 && stat(parent, &above) == 0 && own.st_uid == above.st_uid;
}

static bool visit_in_home(const struct place *place, const struct entry_seen *entry,
                          struct error *err)
{
    return !entry->is_folder || !is_one_of(entry->name, store_names, COUNT_OF(store_names)) ||
           walk_folder(*place, entry->path, err);
}

static bool walk_users(struct place place, const char *path, const char *name, struct error *err);

/* An entry of a folder of users. */
static bool visit_user(const struct place *parent, const struct entry_seen *entry,
                       struct error *err)
{
    const char *domain = strchr(entry->name, '@') != NULL ? "" : parent->domain;
    if (entry->name[0] == '.')
        return gather_skip(parent, entry->path, "an index or settings folder");
    char user[2 * (NAME_MAX + 1)];
    snprintf(user, sizeof user, "%s%s%s", entry->name, domain[0] != '\0' ? "@" : "", domain);
    struct place place = *parent;
    place.user = user;
    if (entry->is_folder)
        return walk_users(place, entry->path, entry->name, err);
    place.folder = INBOX;
    place.is_folder = true;
    return gather_file(&place, entry->path, err);
}

/* A mailbox, a home folder with one in it, or a folder of those, perhaps named after a domain. */
static bool walk_users(struct place place, const char *path, const char *name, struct error *err)
{
    if (is_maildir(path))
        return walk_folder(place, path, err);
    if (has_folder(path, store_names[0]) || (!is_domain(name) && is_home(path)))
        return visit_all(place, path, visit_in_home, err);
    if (!is_domain(name) && is_mailbox(place.survey, path))
        return walk_folder(place, path, err);
    if (place.depth > 0 && !is_domain(name) && !shares_parents_owner(path))
        return gather_skip(&place, path, "holds no mailbox");
    place.domain = is_domain(name) ? name : "";
    return visit_all(place, path, visit_user, err);
}

bool survey_root(struct survey *survey, const char *path, struct error *err)
{
    struct place place = { .survey = survey, .user = "", .folder = "" };
    char real[PATH_MAX];
    const char *name = basename(realpath(path, real) != NULL ? real : path);
    bool has_role = role_of_entry(survey, name) != FOLDER_OTHER && !is_domain(name);
    if (!is_folder(path)) {
        place.is_folder = !has_role;
        place.folder = has_role ? "" : INBOX;
        return gather_file(&place, path, err);
    }
    if (is_bundle(name))
        return walk_level(place, path, name, err);
    /* One folder of a mailbox, such as Maildir/.Junk, must not pass for an Inbox. */
    if (is_maildir(path) && (has_role || (name[0] == '.' && strcmp(name, ".maildir") != 0)))
        place.folder = name + (name[0] == '.');
    return walk_users(place, path, name, err);
}
