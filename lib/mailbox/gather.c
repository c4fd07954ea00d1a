#include "mailbox/survey.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h> /* its basename(), unlike that of libgen.h, changes nothing */
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "mailbox/emlx.h"
#include "mailbox/gmail.h"
#include "mailbox/index.h"

/* How much of a file that is one message is searched for a filter's verdict. */
#define SEARCHED_HEADER ((size_t)64 * 1024)

struct mail_file {
    const struct place *place;
    const char *folder;
    struct plan_item item; /* what all messages of the file share */
    bool fatal;            /* the error is not this file's fault */
};

bool gather_skip(const struct place *place, const char *path, const char *reason)
{
    place->survey->skipped(place->survey->context, path, 0, reason);
    return true;
}

static bool choose_user(struct survey *survey, const char *found, const char **user,
                        struct error *err)
{
    *user = survey->user != NULL ? survey->user : found;
    if (survey->user == NULL || found[0] == '\0')
        return true;
    uint64_t hash = XXH3_64bits(found, strlen(found));
    if (survey->first_user == 0)
        survey->first_user = hash;
    return hash == survey->first_user ||
           error_set(err, ERROR_INVALID,
                     "this is the mail of several users, %s among them, so it "
                     "cannot all be %s's",
                     found, survey->user);
}

/* Gmail's labels stand for the folder, unless the message has since been filed in a real one. */
static struct sorting sort_by_place(const struct place *place, const struct stored_mail *mail,
                                    struct gmail_labels *labels, const char **folder)
{
    struct folder_rules *rules = &place->survey->rules;
    if (mail->gmail_labels != NULL)
        *labels = gmail_labels(rules, mail->gmail_labels);
    unsigned flags = mail->flags | labels->flags;
    if (place->label != LABEL_NONE)
        return given_sort(place->label, labels->role, flags);
    enum folder_role role = folder_role(rules, *folder);
    if (mail->gmail_labels != NULL && role <= FOLDER_INBOX) {
        role = labels->role;
        *folder = role != FOLDER_OTHER ? buf_text(&labels->folder) : "other Gmail labels";
    }
    return folder_sort(rules, role, flags | tagged_flag(mail->bytes), mail->time);
}

static bool add_to_plan(const struct survey *survey, struct plan_item *item, bool sent,
                        struct error *err)
{
    struct plan *plan = sent ? survey->sent : item->label != LABEL_NONE ? survey->plan : NULL;
    if (sent)
        item->mail.bytes = message_header(item->mail.bytes);
    return plan == NULL || plan_add(plan, item, err);
}

static bool sort_mail(struct mail_file *file, const struct stored_mail *mail, struct error *err)
{
    const struct place *place = file->place;
    struct survey *survey = place->survey;
    const char *folder = mail->folder != NULL ? mail->folder : file->folder;
    struct plan_item item = file->item;
    item.mail = *mail;
    if (!choose_user(survey, mail->user != NULL ? mail->user : place->user, &item.user, err))
        return false;

    struct gmail_labels labels = { 0 };
    struct sorting sorting = sort_by_place(place, mail, &labels, &folder);
    if (sorting.sent && item.user[0] == '\0')
        sorting = (struct sorting){ .reason = "sent by no known user" };
    else if (sorting.sent && mail->time != 0 && mail->time < survey->sent_since)
        sorting = (struct sorting){ .reason = "sent long ago" };
    item.label = sorting.label;
    bool ok = survey->sorted(survey->context, item.user, folder, sorting, err) &&
              add_to_plan(survey, &item, sorting.sent, err);
    buf_free(&labels.folder);
    return ok;
}

static bool take_mail(void *context, const struct stored_mail *mail, struct error *err)
{
    struct mail_file *file = context;
    const struct survey *survey = file->place->survey;
    if (mail->too_large)
        survey->skipped(survey->context, file->item.path, mail->number, MAILBOX_TOO_LARGE);
    else
        file->fatal = !sort_mail(file, mail, err);
    return !file->fatal;
}

static bool take_fetched_mail(void *context, const struct stored_mail *mail, struct error *err)
{
    const struct mail_file *file = context;
    if (mail->folder == NULL && file->place->label == LABEL_NONE)
        return error_set(err, ERROR_INVALID,
                         "doveadm's output names no mailbox, so it needs --spam or --ham");
    return take_mail(context, mail, err);
}

static bool take_whole_file(struct mail_file *file, struct window *window, const struct stat *info,
                            struct error *err)
{
    struct stored_mail mail = { .time = info->st_mtime };
    struct header_notes notes;
    const char *name = basename(file->item.path);
    /* Thunderbird's Maildir has flags in the header. In any other, that could be a forgery. */
    if (!file->place->in_maildir || span_ends(span_of(name), ".eml")) {
        read_header_notes(window, first_line_offset(window), &notes, &mail);
    } else {
        /* Moving a message gives it a new name, and copying a tree gives it a new mtime. */
        int64_t named = maildir_time(name);
        mail.time = named != 0 && named < mail.time ? named : mail.time;
        mail.flags = maildir_flags(name, &file->place->keywords);
    }
    if (S_ISREG(info->st_mode) && strcmp(file->item.path, "-") != 0) {
        file->item.storage = PLAN_WHOLE_FILE;
        mail.too_large = (uint64_t)info->st_size > MAILBOX_MAX_MESSAGE;
        mail.flags |= tagged_flag(window_at(window, 0, SEARCHED_HEADER));
    } else {
        mail.bytes = window_at(window, 0, MAILBOX_MAX_MESSAGE + 1);
        mail.too_large = mail.bytes.len > MAILBOX_MAX_MESSAGE || window->base > 0;
    }
    return window_check(window, err) && take_mail(file, &mail, err);
}

static bool take_emlx(struct mail_file *file, struct window *window, const struct stat *info,
                      struct error *err)
{
    struct span bytes = window_at(window, 0, MAILBOX_MAX_MESSAGE + 1);
    struct emlx emlx;
    if (!window_check(window, err))
        return false;
    if (bytes.len > MAILBOX_MAX_MESSAGE)
        return error_set(err, ERROR_TOO_LARGE, MAILBOX_TOO_LARGE);
    if (!emlx_read(bytes, &emlx))
        return error_set(err, ERROR_INVALID, EMLX_DAMAGED);
    const struct stored_mail mail = { .offset = (uint64_t)(emlx.message.data - bytes.data),
                                      .bytes = emlx.message,
                                      .flags = emlx.flags,
                                      .time = emlx.time != 0 ? emlx.time : info->st_mtime };
    return take_mail(file, &mail, err);
}

/* An mbox is a folder, named after its file. */
static bool take_mbox(struct mail_file *file, struct window *window, struct error *err)
{
    const struct place *place = file->place;
    struct span name = folder_name(basename(file->item.path));
    struct buf folder = { 0 };
    buf_printf(&folder, "%s%s%.*s", place->folder, place->folder[0] != '\0' ? "/" : "",
               (int)name.len, name.data);
    if (place->label == LABEL_NONE && !place->is_folder && !place->in_bundle)
        file->folder = buf_text(&folder);
    bool ok = folder.failed ? error_no_memory(err) : split_mbox(window, take_mail, file, err);
    file->folder = place->folder;
    buf_free(&folder);
    return ok;
}

static bool take_contents(struct mail_file *file, struct window *window, const struct stat *info,
                          struct error *err)
{
    const struct place *place = file->place;
    enum mail_format format = split_format(window);
    if (!window_check(window, err))
        return false;
    if (format == FORMAT_EMPTY)
        return gather_skip(place, file->item.path, "empty");
    if (format == FORMAT_OTHER)
        return error_set(err, ERROR_INVALID, "binary, or otherwise not mail");
    if (format == FORMAT_MBOX && !place->in_maildir)
        return take_mbox(file, window, err);
    /* In a folder of users, a file stands for a user only if it is an mbox. */
    if (place->is_folder && place->depth > 0)
        return error_set(err, ERROR_INVALID, "in no mailbox; give its folder to --spam or --ham");
    /* doveadm's records name any user, so a file inside a mailbox is never read as such. */
    if (format == FORMAT_DOVEADM && place->depth == 0)
        return split_doveadm(window, take_fetched_mail, file, err);
    return (format == FORMAT_EMLX ? take_emlx : take_whole_file)(file, window, info, err);
}

static int open_for_survey(const struct place *place, const char *path)
{
    if (place->depth == 0 && strcmp(path, "-") == 0)
        return fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    int flags = O_RDONLY | O_CLOEXEC | O_NOCTTY;
    if (place->depth > 0)
        flags |= O_NONBLOCK | (place->label == LABEL_NONE ? O_NOFOLLOW : 0);
    return open(path, flags);
}

bool gather_file(const struct place *place, const char *path, struct error *err)
{
    int fd = open_for_survey(place, path);
    struct stat info = { 0 };
    if (fd >= 0)
        fstat(fd, &info);
    struct mail_file file = {
        .place = place,
        .folder = place->folder,
        .item = { .path = path, .storage = PLAN_COPY, .device = info.st_dev, .inode = info.st_ino },
    };
    struct window window = { .input = input_adopt(fd, err) };
    bool ok = window.input != NULL;
    if (ok && S_ISREG(info.st_mode) && !input_is_packed(window.input) && strcmp(path, "-") != 0)
        file.item.storage = PLAN_PART_OF_FILE;
    ok = ok && take_contents(&file, &window, &info, err);
    window_close(&window);

    if (ok || file.fatal)
        return ok;
    /* A shell's wildcard may name one bad file among many good ones. */
    bool stream = !S_ISREG(info.st_mode) || strcmp(path, "-") == 0;
    if (place->depth == 0 && (stream || place->label == LABEL_NONE))
        return error_set(err, err->kind, "cannot read %s: %s", path, err->text);
    return gather_skip(place, path, err->text);
}

static bool take_entry(void *context, const struct index_entry *entry, struct error *err)
{
    struct place place = *(const struct place *)context;
    place.label = entry->label;
    struct stat info;
    if (stat(entry->path, &info) != 0)
        return error_set(err, ERROR_MISSING, "cannot read %s: %s", entry->path, strerror(errno));
    if (!S_ISREG(info.st_mode))
        return error_set(err, ERROR_INVALID, "%s is not a file", entry->path);
    struct mail_file file = {
        .place = &place,
        .folder = place.folder,
        .item = { .path = entry->path,
                  .storage = PLAN_WHOLE_FILE,
                  .device = info.st_dev,
                  .inode = info.st_ino },
    };
    return sort_mail(&file, &(struct stored_mail){ 0 }, err);
}

bool gather_index(struct survey *survey, const char *path, struct error *err)
{
    struct place place = { .survey = survey, .user = "", .folder = path };
    return index_read(path, take_entry, &place, err);
}
