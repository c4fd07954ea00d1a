/* The tags that spam filters put in the Subject. */
#ifndef MAIL_SUBJECT_H
#define MAIL_SUBJECT_H
#include "base/buf.h"

/* Appends to out the raw Subject value that shows `tag`, which is one line of UTF-8, before the
 * old raw value; that is empty if the message has no Subject. The new value has no leading white
 * space, and keeps the old one's folds. False, with out unchanged, if the Subject already starts
 * with the tag or the tag is empty. */
bool subject_add_tag(struct buf *out, struct span raw, const char *tag);

/* Appends the decoded Subject without `tag`, which may be NULL, and without other filters' tags
 * such as [SPAM] and ***SPAM***. Fingerprints depend on the result. */
void subject_add_untagged(struct buf *out, struct span raw, const char *tag);

/* Whether the raw value starts with one of those usual tags. A reply's "Re: [SPAM]" does not. */
bool subject_has_spam_tag(struct span raw);
#endif
