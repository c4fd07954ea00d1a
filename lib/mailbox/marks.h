/* The lines by which mail files are known and divided. Private to this folder. */
#ifndef MAILBOX_MARKS_H
#define MAILBOX_MARKS_H
#include "mailbox/window.h"

/* Past a byte-order mark and a few blank lines. */
uint64_t first_line_offset(struct window *window);

/* "From SENDER Thu Dec 24 18:30:05 2026", with or without seconds and a zone. */
bool is_mbox_separator(struct span line, int64_t *time);

bool is_header_field(struct span line);
bool is_doveadm_field(struct span line);
#endif
