#include "daemon/milter/wire.h"

#include <arpa/inet.h>
#include <string.h>

#define LENGTH_SIZE 4

uint32_t milter_read_number(const void *bytes)
{
    uint32_t number = 0;
    memcpy(&number, bytes, sizeof number);
    return ntohl(number);
}

/* Checks each field as soon as it is whole, so that a client of another protocol is refused at
 * once. */
static bool read_head(struct milter_decoder *decoder, struct span *input, struct error *err)
{
    struct span more = span_take(input, sizeof decoder->head - decoder->head_len);
    memcpy(decoder->head + decoder->head_len, more.data, more.len);
    decoder->head_len += more.len;
    if (decoder->head_len < LENGTH_SIZE)
        return true;
    uint32_t length = milter_read_number(decoder->head);
    if (length == 0 || length > MILTER_MAX_PACKET)
        return error_set(err, ERROR_INVALID, "a packet's length is %u, not 1 to %d", length,
                         MILTER_MAX_PACKET);
    if (decoder->head_len == LENGTH_SIZE)
        return true;
    uint8_t command = decoder->head[LENGTH_SIZE];
    if (command == '\0' || strchr("ABCDEHKLMNOQRTU", command) == NULL)
        return error_set(err, ERROR_INVALID, "unknown command 0x%02x", command);
    decoder->remaining = length - 1;
    buf_clear(&decoder->payload);
    return true;
}

static bool is_streamed(enum milter_command command)
{
    return command == MILTER_HEADER || command == MILTER_BODY || command == MILTER_END;
}

/* Collects a payload. One that is too long is cut, and still ends in its last byte. */
static struct span assemble(struct buf *payload, struct span data, bool last)
{
    if (last && payload->len == 0 && data.len <= MILTER_MAX_COMMAND)
        return data;
    size_t room = MILTER_MAX_COMMAND - payload->len;
    buf_add(payload, data.data, data.len < room ? data.len : room);
    if (data.len > room && !payload->failed)
        payload->data[payload->len - 1] = data.data[data.len - 1];
    return buf_span(payload);
}

enum milter_decoded milter_decode(struct milter_decoder *decoder, struct span *input,
                                  struct milter_piece *piece, struct error *err)
{
    if (input->len == 0)
        return MILTER_NEEDS_INPUT;
    if (decoder->head_len < sizeof decoder->head && !read_head(decoder, input, err))
        return MILTER_BROKEN;
    if (decoder->head_len < sizeof decoder->head)
        return MILTER_NEEDS_INPUT;

    piece->command = decoder->head[LENGTH_SIZE];
    piece->data = span_take(input, decoder->remaining);
    decoder->remaining -= piece->data.len;
    piece->last = decoder->remaining == 0;
    if (piece->last)
        decoder->head_len = 0;
    if (is_streamed(piece->command))
        return MILTER_GOT_PIECE;
    piece->data = assemble(&decoder->payload, piece->data, piece->last);
    if (decoder->payload.failed) {
        error_no_memory(err);
        return MILTER_BROKEN;
    }
    return piece->last ? MILTER_GOT_PIECE : MILTER_NEEDS_INPUT;
}

bool milter_decoder_is_midway(const struct milter_decoder *decoder)
{
    return decoder->head_len > 0;
}

size_t milter_reply_begin(struct buf *out, enum milter_reply reply)
{
    size_t start = out->len;
    milter_reply_number(out, 0);
    buf_add_char(out, (char)reply);
    return start;
}

void milter_reply_number(struct buf *out, uint32_t number)
{
    number = htonl(number);
    buf_add(out, &number, sizeof number);
}

void milter_reply_string(struct buf *out, const char *text)
{
    buf_add(out, text, strlen(text) + 1);
}

void milter_reply_end(struct buf *out, size_t start)
{
    uint32_t length = htonl((uint32_t)(out->len - start - LENGTH_SIZE));
    if (!out->failed)
        memcpy(out->data + start, &length, sizeof length);
}

void milter_reply_bare(struct buf *out, enum milter_reply reply)
{
    milter_reply_end(out, milter_reply_begin(out, reply));
}
