/* The milter protocol's packets: a big-endian length, a command byte and a payload. */
#ifndef DAEMON_MILTER_WIRE_H
#define DAEMON_MILTER_WIRE_H
#include <stdint.h>

#include "base/buf.h"
#include "base/error.h"

#define MILTER_MAX_PACKET (1 << 20) /* the most that the protocol can negotiate */
#define MILTER_MAX_COMMAND 8192     /* what is kept of a packet that is not part of the message */
#define MILTER_MAX_REPLY 65535

enum milter_command {
    MILTER_ABORT = 'A',
    MILTER_BODY = 'B',
    MILTER_CONNECT = 'C',
    MILTER_MACROS = 'D',
    MILTER_END = 'E',
    MILTER_HELO = 'H',
    MILTER_NEW_SESSION = 'K',
    MILTER_HEADER = 'L',
    MILTER_MAIL = 'M',
    MILTER_END_OF_HEADERS = 'N',
    MILTER_OPTIONS = 'O',
    MILTER_QUIT = 'Q',
    MILTER_RCPT = 'R',
    MILTER_DATA = 'T',
    MILTER_UNKNOWN = 'U',
};

enum milter_reply {
    MILTER_DELETE_RECIPIENT = '-',
    MILTER_OPTIONS_REPLY = 'O',
    MILTER_CONTINUE = 'c',
    MILTER_DISCARD = 'd',
    MILTER_ADD_HEADER = 'h',
    MILTER_CHANGE_HEADER = 'm',
    MILTER_QUARANTINE = 'q',
    MILTER_REPLY_CODE = 'y',
};

/* Edits that the MTA permits. */
enum {
    MILTER_MAY_ADD_HEADER = 0x01,
    MILTER_MAY_DELETE_RECIPIENT = 0x08,
    MILTER_MAY_CHANGE_HEADER = 0x10,
    MILTER_MAY_QUARANTINE = 0x20,
    MILTER_MAY_LIST_MACROS = 0x100,
};

/* Headers and body come in pieces as they arrive, and any other packet in one. */
struct milter_piece {
    enum milter_command command;
    struct span data; /* lasts until the next call */
    bool last;
};

/* Start from { 0 }, and free `payload`. */
struct milter_decoder {
    uint8_t head[5];
    size_t head_len, remaining;
    struct buf payload;
};

enum milter_decoded {
    MILTER_NEEDS_INPUT,
    MILTER_GOT_PIECE,
    MILTER_BROKEN
};

/* Takes bytes off *input, up to the end of the next piece. */
enum milter_decoded milter_decode(struct milter_decoder *decoder, struct span *input,
                                  struct milter_piece *piece, struct error *err);

bool milter_decoder_is_midway(const struct milter_decoder *decoder);

uint32_t milter_read_number(const void *bytes);

/* Writes a reply: begin, add numbers and strings, then end with what begin returned. */
size_t milter_reply_begin(struct buf *out, enum milter_reply reply);
void milter_reply_number(struct buf *out, uint32_t number);
void milter_reply_string(struct buf *out, const char *text);
void milter_reply_end(struct buf *out, size_t start);

/* A reply without a payload. */
void milter_reply_bare(struct buf *out, enum milter_reply reply);
#endif
