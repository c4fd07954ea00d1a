/* Text that is written backwards, and that a right-to-left override (UAX #9) shows forwards. */
#ifndef MAIL_REVERSED_H
#define MAIL_REVERSED_H
#include "mail/builder.h"

/* In UTF-8. The last ends either of the others, and so does the end of a line. */
#define OVERRIDE_RIGHT_TO_LEFT "\xe2\x80\xae"
#define OVERRIDE_LEFT_TO_RIGHT "\xe2\x80\xad"
#define OVERRIDE_END "\xe2\x80\xac"

/* Puts such text in the Subject, the sender's name and the two texts into the order in which it is
 * seen, and sets SAMPLE_REVERSED. A file name only sets the flag, since its real end still counts.
 * Scripts that run from right to left are left alone. */
void reversed_restore(struct sample_builder *builder);
#endif
