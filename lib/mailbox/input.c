#include "mailbox/input.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "mailbox/emlx.h"

#define PIECE_SIZE 65536
#define MAGIC_SIZE 16
#define GZIP_WINDOW_BITS (MAX_WBITS + 16) /* zlib's way to ask for the gzip wrapper */
#define ZSTD_MAX_WINDOW_BITS 26           /* 64 MB; no level up to 21 needs more */

enum packing {
    PACKING_NONE,
    PACKING_GZIP,
    PACKING_ZSTD
};

struct input {
    int fd;
    enum packing packing;
    z_stream gzip;
    ZSTD_DCtx *zstd;
    bool file_ended, inside_frame;
    uint64_t bytes_in, bytes_out;
    struct span pending; /* the unused part of raw */
    char raw[PIECE_SIZE];
};

#define MAGIC(bytes) .magic = { (bytes), sizeof(bytes) - 1 }
#define USE_DOVEADM "; pipe it in from doveadm fetch"

static const struct format {
    struct span magic;
    enum packing packing;
    const char *refusal;
} formats[] = {
    { MAGIC("\x1f\x8b"), .packing = PACKING_GZIP },
    { MAGIC("\x28\xb5\x2f\xfd"), .packing = PACKING_ZSTD },
    { MAGIC("CRYPTED"), .refusal = "encrypted by Dovecot" USE_DOVEADM },
    { MAGIC("BZh"), .refusal = "compressed with bzip2" USE_DOVEADM },
    { MAGIC("\xfd\x37\x7a\x58\x5a\x00"), .refusal = "compressed with xz" USE_DOVEADM },
    { MAGIC("2 M1e C"), .refusal = "in Dovecot's dbox format" USE_DOVEADM },
    { MAGIC("Dovecot-LZ4"), .refusal = "compressed with lz4" USE_DOVEADM },
    { MAGIC("\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"),
      .refusal = "an Outlook .msg or another Office file; save the message as .eml" },
    { MAGIC("!BDN"), .refusal = "an Outlook data file; convert it to mbox, as readpst does" },
    { MAGIC("PK\x03\x04"), .refusal = "a zip archive; unpack it first" },
    { MAGIC("%PDF-"), .refusal = "a PDF; save the message as .eml" },
};

/* A pipe may give a byte at a time, so this reads on until there is enough to know a format by. */
static bool refill(struct input *input, struct error *err)
{
    size_t len = 0;
    while (len < MAGIC_SIZE && !input->file_ended) {
        ssize_t got = read(input->fd, input->raw + len, sizeof input->raw - len);
        if (got < 0)
            return error_set(err, ERROR_MISSING, "%s", strerror(errno));
        input->file_ended = got == 0;
        len += (size_t)got;
    }
    input->bytes_in += len;
    input->pending = (struct span){ input->raw, len };
    return true;
}

static bool choose_packing(struct input *input, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        struct span magic = formats[i].magic;
        if (input->pending.len < magic.len || memcmp(input->raw, magic.data, magic.len) != 0)
            continue;
        if (formats[i].refusal != NULL)
            return error_set(err, ERROR_INVALID, "%s", formats[i].refusal);
        input->packing = formats[i].packing;
    }
    if (input->packing == PACKING_GZIP && inflateInit2(&input->gzip, GZIP_WINDOW_BITS) != Z_OK)
        return error_no_memory(err);
    if (input->packing == PACKING_ZSTD) {
        input->zstd = ZSTD_createDCtx();
        if (input->zstd == NULL)
            return error_no_memory(err);
        ZSTD_DCtx_setParameter(input->zstd, ZSTD_d_windowLogMax, ZSTD_MAX_WINDOW_BITS);
    }
    return true;
}

struct input *input_adopt(int fd, struct error *err)
{
    struct input *input = fd < 0 ? NULL : malloc(sizeof *input);
    if (input == NULL) {
        error_format(err, ERROR_MISSING, "%s", strerror(errno));
        if (fd >= 0)
            close(fd);
        return NULL;
    }
    memset(input, 0, offsetof(struct input, raw));
    input->fd = fd;
    if (refill(input, err) && choose_packing(input, err))
        return input;
    input_close(input);
    return NULL;
}

struct input *input_open(const char *path, struct error *err)
{
    return input_adopt(strcmp(path, "-") == 0 ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                              : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY),
                       err);
}

bool input_is_packed(const struct input *input)
{
    return input->packing != PACKING_NONE;
}

/* Each of the next two turns pending bytes into at most PIECE_SIZE at `room`. */

static bool unpack_gzip(struct input *input, char *room, size_t *used, size_t *made,
                        struct error *err)
{
    z_stream *stream = &input->gzip;
    stream->next_in = (const Bytef *)input->pending.data;
    stream->avail_in = (uInt)input->pending.len;
    stream->next_out = (Bytef *)room;
    stream->avail_out = PIECE_SIZE;
    int status = inflate(stream, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
        return error_set(err, ERROR_DAMAGED, "damaged gzip data");
    *used = input->pending.len - stream->avail_in;
    *made = PIECE_SIZE - stream->avail_out;
    input->inside_frame = status != Z_STREAM_END;
    if (status == Z_STREAM_END)
        inflateReset(stream);
    return true;
}

static bool unpack_zstd(struct input *input, void *room, size_t *used, size_t *made,
                        struct error *err)
{
    ZSTD_inBuffer in = { input->pending.data, input->pending.len, 0 };
    ZSTD_outBuffer out = { room, PIECE_SIZE, 0 };
    size_t hint = ZSTD_decompressStream(input->zstd, &out, &in);
    if (ZSTD_isError(hint))
        return error_set(err, ERROR_DAMAGED, "damaged zstd data");
    *used = in.pos;
    *made = out.pos;
    input->inside_frame = hint != 0;
    return true;
}

static bool unpack(struct input *input, char *room, size_t *made, struct error *err)
{
    size_t used = input->pending.len;
    *made = used;
    if (input->packing == PACKING_NONE)
        memcpy(room, input->pending.data, used);
    else if (!(input->packing == PACKING_GZIP ? unpack_gzip(input, room, &used, made, err)
                                              : unpack_zstd(input, room, &used, made, err)))
        return false;
    if (used == 0 && *made == 0)
        return error_set(err, ERROR_DAMAGED, "the compressed data is cut short");
    span_take(&input->pending, used);
    input->bytes_out += *made;
    if (input->bytes_out > MAILBOX_MAX_MESSAGE + input->bytes_in * INPUT_MAX_EXPANSION)
        return error_set(err, ERROR_TOO_LARGE, "expands more than %d times", INPUT_MAX_EXPANSION);
    return true;
}

bool input_read(struct input *input, struct buf *out, bool *ended, struct error *err)
{
    char *room = buf_reserve(out, PIECE_SIZE);
    if (room == NULL)
        return error_no_memory(err);
    size_t made = 0;
    while (made == 0) {
        if (input->pending.len == 0 && !refill(input, err))
            return false;
        if (input->pending.len == 0 && !input->inside_frame)
            break;
        if (!unpack(input, room, &made, err))
            return false;
    }
    out->len += made;
    *ended = made == 0;
    return true;
}

void input_close(struct input *input)
{
    if (input == NULL)
        return;
    if (input->packing == PACKING_GZIP)
        inflateEnd(&input->gzip);
    ZSTD_freeDCtx(input->zstd);
    close(input->fd);
    free(input);
}

bool input_read_all(struct input *input, struct buf *message, struct error *err)
{
    buf_clear(message);
    for (bool ended = false; !ended;) {
        if (!input_read(input, message, &ended, err))
            return false;
        if (message->len > MAILBOX_MAX_MESSAGE)
            return error_set(err, ERROR_TOO_LARGE, MAILBOX_TOO_LARGE);
    }
    struct emlx emlx;
    if (emlx_read(buf_span(message), &emlx)) {
        memmove(message->data, emlx.message.data, emlx.message.len);
        message->len = emlx.message.len;
    } else if (emlx_length(buf_span(message)) > 0 && span_has(buf_span(message), "<plist")) {
        return error_set(err, ERROR_DAMAGED, EMLX_DAMAGED);
    }
    return true;
}

bool mailbox_read_message(const char *path, struct buf *message, struct error *err)
{
    struct input *input = input_open(path, err);
    bool ok = input != NULL && input_read_all(input, message, err);
    input_close(input);
    return ok || error_set(err, err->kind, "cannot read %s: %s", path, err->text);
}
