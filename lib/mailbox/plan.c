#include "mailbox/plan.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/array.h"

#define SHORT_RUN 10 /* never counts as long */
#define CHANGED "moved or changed during the import"

/* In the file. The user, the path and any copy follow it. */
struct record {
    struct plan_item item; /* its pointers mean nothing there */
    size_t user_size, path_size;
    uint64_t hash; /* of a part of a file */
};

struct slot {
    uint64_t position; /* of the record */
    uint32_t time;     /* enough for ordering, until 2106 */
    enum label label;
};

struct plan {
    FILE *file;
    uint64_t size;
    ARRAY_OF(struct slot) slots;
    size_t counts[LABEL_COUNT];
    struct record current;
    struct buf names; /* of the current record */
};

const char *temporary_folder(void)
{
    return span_of(getenv("TMPDIR")).len > 0 ? getenv("TMPDIR") : "/var/tmp";
}

static bool file_failed(struct error *err)
{
    return error_set(err, ERROR_UNAVAILABLE,
                     "cannot use a temporary file in %s: %s; TMPDIR can name another folder",
                     temporary_folder(), strerror(errno));
}

static FILE *open_nameless(void)
{
    char *path;
    if (asprintf(&path, "%s/chaffctl-XXXXXX", temporary_folder()) < 0)
        return NULL;
    int fd = mkostemp(path, O_CLOEXEC);
    FILE *file = fd >= 0 && unlink(path) == 0 ? fdopen(fd, "w") : NULL;
    if (file == NULL && fd >= 0)
        close(fd);
    free(path);
    return file;
}

struct plan *plan_new(struct error *err)
{
    struct plan *plan = calloc(1, sizeof *plan);
    if (plan != NULL)
        plan->file = open_nameless();
    if (plan != NULL && plan->file != NULL)
        return plan;
    file_failed(err);
    free(plan);
    return NULL;
}

void plan_free(struct plan *plan)
{
    if (plan == NULL)
        return;
    fclose(plan->file);
    array_free(&plan->slots);
    buf_free(&plan->names);
    free(plan);
}

static void append(struct plan *plan, const void *data, size_t len)
{
    plan->size += fwrite(data, 1, len, plan->file);
}

bool plan_add(struct plan *plan, const struct plan_item *item, struct error *err)
{
    int64_t time = item->mail.time < UINT32_MAX ? item->mail.time : UINT32_MAX;
    struct slot slot = { plan->size, time > 0 ? (uint32_t)time : 0, item->label };
    if (!array_add(&plan->slots, slot))
        return error_no_memory(err);
    plan->counts[item->label]++;

    struct span bytes = item->mail.bytes;
    struct record record = { *item, strlen(item->user) + 1, strlen(item->path) + 1,
                             XXH3_64bits(bytes.data, bytes.len) };
    append(plan, &record, sizeof record);
    append(plan, item->user, record.user_size);
    append(plan, item->path, record.path_size);
    if (item->storage == PLAN_COPY && bytes.len > 0)
        append(plan, bytes.data, bytes.len);
    return !ferror(plan->file) || file_failed(err);
}

size_t plan_count(const struct plan *plan)
{
    return plan->slots.count;
}

static bool has_long_run(const struct plan *plan)
{
    const struct slot *slots = plan->slots.items;
    for (size_t i = 0, run = 0; i < plan->slots.count; i++) {
        run = i > 0 && slots[i].label == slots[i - 1].label ? run + 1 : 1;
        if (run > PLAN_LONG_RUN || (run > SHORT_RUN && run > plan->counts[slots[i].label] / 2))
            return true;
    }
    return false;
}

static int by_label_and_time(const void *left, const void *right)
{
    const struct slot *a = left, *b = right;
    if (a->label != b->label)
        return a->label == LABEL_HAM ? -1 : 1;
    if (a->time != b->time)
        return a->time < b->time ? -1 : 1;
    return (a->position > b->position) - (a->position < b->position);
}

bool plan_order(struct plan *plan, bool keep, struct error *err)
{
    if (fflush(plan->file) != 0)
        return file_failed(err);
    size_t hams = plan->counts[LABEL_HAM], spams = plan->counts[LABEL_SPAM];
    if (hams + spams == 0 || (keep && !has_long_run(plan)))
        return true;

    struct slot *sorted = plan->slots.items;
    qsort(sorted, hams + spams, sizeof *sorted, by_label_and_time);
    struct slot *mixed = calloc(hams + spams, sizeof *mixed);
    if (mixed == NULL)
        return error_no_memory(err);
    for (size_t ham = 0, spam = 0; ham + spam < hams + spams;) {
        /* Next comes the class of which the smaller share has gone. */
        bool ham_is_due = spam == spams || (2 * ham + 1) * spams <= (2 * spam + 1) * hams;
        struct slot *next = &mixed[ham + spam];
        *next = sorted[ham < hams && ham_is_due ? ham++ : hams + spam++];
    }
    memcpy(sorted, mixed, (hams + spams) * sizeof *mixed);
    free(mixed);
    return true;
}

static bool read_at(int fd, uint64_t offset, size_t len, struct buf *out)
{
    buf_clear(out);
    char *room = buf_reserve(out, len);
    ssize_t got = room != NULL ? pread(fd, room, len, (off_t)offset) : -1;
    out->len = got > 0 ? (size_t)got : 0;
    return got == (ssize_t)len;
}

bool plan_get(struct plan *plan, size_t place, struct plan_item *item, struct error *err)
{
    struct record *record = &plan->current;
    uint64_t position = plan->slots.items[place].position;
    int fd = fileno(plan->file);
    if (pread(fd, record, sizeof *record, (off_t)position) != sizeof *record ||
        !read_at(fd, position + sizeof *record, record->user_size + record->path_size,
                 &plan->names))
        return file_failed(err);

    record->item.user = plan->names.data;
    record->item.path = plan->names.data + record->user_size;
    if (record->item.storage == PLAN_COPY)
        record->item.mail.offset = position + sizeof *record + plan->names.len;
    *item = record->item;
    item->mail = (struct stored_mail){ .number = item->mail.number, .time = item->mail.time };
    return true;
}

/* The owner of a mailbox could put a link to someone else's file in its place. */
static int open_same_file(const struct plan_item *item, struct error *err)
{
    int fd = open(item->path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    struct stat info;
    if (fd >= 0 && fstat(fd, &info) == 0 && info.st_dev == item->device &&
        info.st_ino == item->inode)
        return fd;
    error_format(err, ERROR_MISSING, "%s", fd < 0 && errno != ENOENT ? strerror(errno) : CHANGED);
    if (fd >= 0)
        close(fd);
    return -1;
}

static bool read_from_file(const struct record *record, struct buf *message, struct error *err)
{
    const struct plan_item *item = &record->item;
    int fd = open_same_file(item, err);
    if (fd < 0)
        return false;
    if (item->storage == PLAN_WHOLE_FILE) {
        struct input *input = input_adopt(fd, err);
        bool ok = input != NULL && input_read_all(input, message, err);
        input_close(input);
        return ok;
    }
    bool same = read_at(fd, item->mail.offset, item->mail.bytes.len, message) &&
                XXH3_64bits(message->data, message->len) == record->hash;
    close(fd);
    return same || error_set(err, ERROR_MISSING, CHANGED);
}

bool plan_read(struct plan *plan, struct buf *message, struct error *err)
{
    const struct stored_mail *mail = &plan->current.item.mail;
    if (plan->current.item.storage != PLAN_COPY) {
        if (!read_from_file(&plan->current, message, err))
            return false;
    } else if (!read_at(fileno(plan->file), mail->offset, mail->bytes.len, message)) {
        return file_failed(err);
    }
    if (mail->quoted)
        mbox_unquote(message);
    return true;
}
