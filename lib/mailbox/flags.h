/* What mail programs note about a stored message, in the several ways that they write it. */
#ifndef MAILBOX_FLAGS_H
#define MAILBOX_FLAGS_H
#include <stdint.h>

#include "base/span.h"

enum mail_flag {
    MAIL_SEEN = 1 << 0,
    MAIL_ANSWERED = 1 << 1,
    MAIL_DRAFT = 1 << 2,
    MAIL_DELETED = 1 << 3,
    /* A client's own filter sets these two as well, so they never give a label. */
    MAIL_JUNK = 1 << 4,
    MAIL_NOT_JUNK = 1 << 5,
    MAIL_TAGGED = 1 << 6, /* a spam filter on its way called it spam */
};

/* Of IMAP flags and keywords, such as "\Seen $Junk". Commas separate them too. */
unsigned imap_flags(struct span words);

/* Of one header field, as mbox programs and Thunderbird write them. */
unsigned header_flags(struct span name, struct span value);

/* MAIL_TAGGED if the header of this message has a filter's spam verdict, or its Subject starts with
 * a tag such as [SPAM]. Otherwise 0. */
unsigned tagged_flag(struct span message);

/* The flags that the letters a to z stand for in one Maildir. */
struct keywords {
    unsigned flags[26];
};

/* Reads dovecot-keywords in that folder. Without it, no letter means anything. */
struct keywords maildir_keywords(const char *folder);

/* The flags in the name of a Maildir file, and the time there, or 0. */
unsigned maildir_flags(const char *name, const struct keywords *keywords);
int64_t maildir_time(const char *name);
#endif
