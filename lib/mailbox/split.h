/* Tells what a mail file holds, and cuts it into messages, in linear time and with one message in
 * memory. */
#ifndef MAILBOX_SPLIT_H
#define MAILBOX_SPLIT_H
#include "mailbox/flags.h"
#include "mailbox/window.h"

#define MAX_GMAIL_LABELS 4096 /* bytes that are read of them */

enum mail_format {
    FORMAT_EMPTY,
    FORMAT_OTHER, /* no mail */
    FORMAT_MESSAGE,
    FORMAT_MBOX,
    FORMAT_DOVEADM,
    FORMAT_EMLX,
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
    const char *gmail_labels;  /* NULL unless Google Takeout wrote them */
};

/* The mail lasts for the call. Return false to stop with an error. */
typedef bool stored_mail_fn(void *context, const struct stored_mail *mail, struct error *err);

/* Reads mboxo, mboxrd and mboxcl2. A message ends where its Content-Length says, if another one or
 * the end of the file follows there, and otherwise at the next "From " line that has a date. If the
 * first one has none, the others need none either, but a header field must follow them. */
bool split_mbox(struct window *window, stored_mail_fn *each, void *context, struct error *err);

/* What mail programs have noted in a message's header. */
struct header_notes {
    int64_t length;   /* of the body; -1 if not given */
    bool folder_data; /* no mail, but the state that an IMAP server keeps in a first message */
    char gmail_labels[MAX_GMAIL_LABELS];
};

/* Reads the header at `offset`, gives the mail its flags and labels, and returns the offset of the
 * body. The labels lie in the notes. */
uint64_t read_header_notes(struct window *window, uint64_t offset, struct header_notes *notes,
                           struct stored_mail *mail);

/* Takes one ">" off each ">From ", ">>From " and so on at the start of a line. */
void mbox_unquote(struct buf *message);

/* Whether what was taken for one message is plainly an mbox of several. */
bool mbox_holds_several(struct span bytes);

/* Reads what `doveadm fetch` prints, with `text` as the last field. That format quotes nothing, so
 * a message could pose as the next record. A user or folder is therefore taken only beside
 * size.physical, which leaves no doubt where each message ends. */
bool split_doveadm(struct window *window, stored_mail_fn *each, void *context, struct error *err);

/* Up to and with the first empty line. */
struct span message_header(struct span message);

/* The rest is for the two splitters. */

/* Sets the mail's offset and bytes, or too_large. */
void split_take(struct window *window, uint64_t start, uint64_t end, struct stored_mail *mail);

/* Past a byte-order mark and a few blank lines. */
uint64_t first_line_offset(struct window *window);

/* "From SENDER Thu Dec 24 18:30:05 2026", with or without seconds and a zone. */
bool is_mbox_separator(struct span line, int64_t *time);

/* Whether the text starts with a "From " line that has a lone sender, or a time in some other form,
 * and then a header field. */
bool starts_with_loose_separator(struct span text);

bool is_header_field(struct span line);
bool is_doveadm_field(struct span line);
#endif
