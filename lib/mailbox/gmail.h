/* Google Takeout puts all mail into one mbox, and names each message's folders in a header. */
#ifndef MAILBOX_GMAIL_H
#define MAILBOX_GMAIL_H
#include "mailbox/folders.h"

struct gmail_labels {
    enum folder_role role; /* the one that counts, of those that the labels have */
    struct buf folder; /* the label with that role; empty for FOLDER_OTHER. The caller frees it */
    unsigned flags;
};

/* Reads the unfolded value of X-Gmail-Labels. */
struct gmail_labels gmail_labels(struct folder_rules *rules, const char *value);
#endif
