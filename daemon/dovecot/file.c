#include "daemon/dovecot/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/dovecot/format.h"
#include "daemon/dovecot/peer.h"

enum {
    CHUNK_SIZE = 32 * 1024
};

struct opened {
    int fd;
    struct stat status;
    struct spool_head head;
};

static bool fail_on_errno(struct error *err)
{
    bool lasting = errno == EACCES || errno == ELOOP || errno == ENXIO || errno == ENOENT;
    return error_set(err, lasting ? ERROR_INVALID : ERROR_UNAVAILABLE, "%s", strerror(errno));
}

/* A file's owner is its author only if it was made in this folder. One that was linked or moved
 * here has another name too, or lacks the folder's group. */
static bool check_origin(struct opened *file, struct error *err)
{
    if (fstat(file->fd, &file->status) != 0)
        return fail_on_errno(err);
    if (!S_ISREG(file->status.st_mode) || file->status.st_nlink != 1 ||
        file->status.st_gid != getegid())
        return error_set(err, ERROR_DENIED, "not a plain file that was made in the spool");
    return true;
}

static bool read_head(struct opened *file, struct error *err)
{
    char head[SPOOL_HEAD_SIZE];
    ssize_t got = pread(file->fd, head, sizeof head, 0);
    if (got < 0)
        return fail_on_errno(err);
    return spool_head_parse((struct span){ head, (size_t)got }, &file->head) ||
           error_set(err, ERROR_DAMAGED, "its first line is not a report's");
}

static bool open_file(int folder, const char *name, struct opened *file, struct error *err)
{
    /* Its owner may have swapped it for a link or a FIFO since it was listed. */
    file->fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (file->fd < 0)
        return fail_on_errno(err);
    if (check_origin(file, err) && read_head(file, err))
        return true;
    close(file->fd);
    return false;
}

static bool feed(const struct opened *file, struct mail_reader *reader, struct error *err)
{
    char chunk[CHUNK_SIZE];
    for (int64_t done = 0; done < file->head.length;) {
        int64_t left = file->head.length - done;
        ssize_t got = pread(file->fd, chunk, left < CHUNK_SIZE ? (size_t)left : CHUNK_SIZE,
                            file->head.start + done);
        if (got < 0)
            return fail_on_errno(err);
        if (got == 0)
            return error_set(err, ERROR_DAMAGED, "it is cut short");
        mail_reader_feed(reader, (struct span){ chunk, (size_t)got });
        done += got;
    }
    return true;
}

static bool add_message(const struct opened *file, const char *user, struct filter *filter,
                        struct feedback_list *list, struct error *err)
{
    struct mail_reader *reader = filter_reader(filter, FORM_WHOLE);
    if (reader == NULL)
        return error_no_memory(err);
    if (!feed(file, reader, err)) {
        mail_reader_free(reader);
        return false;
    }
    const struct report_kind *kind = file->head.kind;
    list->source = kind->source;
    list->if_junked = kind->if_junked;
    return feedback_list_add(list, user, kind->label, mail_reader_finish(reader, NULL), err);
}

bool spool_file_read(int folder, const char *name, struct filter *filter,
                     struct feedback_list *list, struct error *err)
{
    struct opened file;
    if (!open_file(folder, name, &file, err))
        return false;
    struct caller owner;
    char user[USER_SIZE];
    bool ok = peer_identify(filter, file.status.st_uid, &owner, err) &&
              filter_acts_for(filter, &owner, file.head.user, user, err) &&
              add_message(&file, user, filter, list, err);
    close(file.fd);
    return ok;
}

bool spool_file_user(int folder, const char *name, struct filter *filter, char user[USER_SIZE],
                     struct error *err)
{
    struct opened file;
    if (!open_file(folder, name, &file, err))
        return false;
    close(file.fd);
    return filter_resolve(filter, file.head.user, user, err);
}
