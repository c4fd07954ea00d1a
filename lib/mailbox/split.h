/* Tells what a mail file holds, and cuts it into messages, in linear time and with one message in
 * memory. */
#ifndef MAILBOX_SPLIT_H
#define MAILBOX_SPLIT_H
#include "mailbox/window.h"

enum mail_flag {
    MAIL_SEEN = 1 << 0,
    MAIL_ANSWERED = 1 << 1,
    MAIL_DRAFT = 1 << 2,
    MAIL_DELETED = 1 << 3,
};

enum mail_format {
    FORMAT_EMPTY,
    FORMAT_OTHER, /* no mail */
    FORMAT_MESSAGE,
    FORMAT_MBOX,
    FORMAT_DOVEADM,
};

/* Goes by the first lines. */
enum mail_format split_format(struct window *window);

struct stored_mail {
    size_t number; /* in its file, from 1 */
    uint64_t offset;
    struct span bytes;
    bool too_large; /* past MAILBOX_MAX_MESSAGE; bytes is then empty */
    bool quoted;    /* the bytes still need mbox_unquote() */
    unsigned flags;
    int64_t time;              /* of arrival; 0 if unknown */
    const char *user, *folder; /* NULL unless doveadm names them */
};

/* The mail lasts for the call. Return false to stop with an error. */
typedef bool stored_mail_fn(void *context, const struct stored_mail *mail, struct error *err);

/* Reads mboxo, mboxrd and mboxcl2. A message ends where its Content-Length says, if another one or
 * the end of the file follows there, and otherwise at the next "From " line that has a date. */
bool split_mbox(struct window *window, stored_mail_fn *each, void *context, struct error *err);

/* Takes one ">" off each ">From ", ">>From " and so on at the start of a line. */
void mbox_unquote(struct buf *message);

/* Whether what was taken for one message is plainly an mbox of several. */
bool mbox_holds_several(struct span bytes);

/* Reads what `doveadm fetch` prints, with `text` as the last field. That format quotes nothing, so
 * a message could pose as the next record. A user or folder is therefore taken only beside
 * size.physical, which leaves no doubt where each message ends. */
bool split_doveadm(struct window *window, stored_mail_fn *each, void *context, struct error *err);

/* The rest is for the two splitters. */

/* Sets the mail's offset and bytes, or too_large. */
void split_take(struct window *window, uint64_t start, uint64_t end, struct stored_mail *mail);

/* Past a byte-order mark and a few blank lines. */
uint64_t first_line_offset(struct window *window);

/* "From SENDER Thu Dec 24 18:30:05 2026", with or without seconds and a zone. */
bool is_mbox_separator(struct span line, int64_t *time);

bool is_header_field(struct span line);
bool is_doveadm_field(struct span line);
#endif
