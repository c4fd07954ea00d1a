/* The answers to the end of a message. Each but the last two appends a verdict to the
 * session's output and makes it ready for the next message. In shadow mode they all leave the
 * message alone. */
#ifndef DAEMON_MILTER_ANSWER_H
#define DAEMON_MILTER_ANSWER_H
#include "daemon/milter/session.h"

/* Sends the header edits and acts on the result, which is NULL for unjudged mail. */
void milter_answer(struct milter_session *session, const struct scan_result *result);

/* `code` is as "550 5.7.1". The text may hold anything. */
void milter_refuse(struct milter_session *session, const char *code, const char *text);

void milter_discard(struct milter_session *session);

/* Edits, to come before milter_answer(). */
void milter_drop_recipient(struct milter_session *session, const char *recipient);
void milter_hold(struct milter_session *session, const char *reason);
#endif
