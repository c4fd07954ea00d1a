/* The filter's side of one milter connection, versions 2 to 6. It does no I/O: bytes go in, and
 * out come replies, the SMTP info of each message, and the message as it would look in a file. */
#ifndef DAEMON_MILTER_SESSION_H
#define DAEMON_MILTER_SESSION_H
#include "daemon/core/header_edits.h"
#include "daemon/core/smtp_info.h"
#include "daemon/milter/wire.h"

struct milter_events {
    /* The envelope is complete, and the message follows. */
    void (*open)(void *context);
    /* False pauses the session. */
    bool (*content)(void *context, struct span bytes);
    /* The session waits for one of the calls in answer.h. */
    void (*end)(void *context);
    /* The MTA gave up on a message that was open. */
    void (*abort)(void *context);
};

enum milter_stage {
    STAGE_NEW,
    STAGE_IDLE,
    STAGE_ENVELOPE,
    STAGE_HEADERS,
    STAGE_BODY,
    STAGE_WAITING,
    STAGE_QUIT,
};

/* Set the first three members, and zero the rest. */
struct milter_session {
    const struct config_policy *policy;
    const struct milter_events *events;
    void *context;

    enum milter_stage stage;
    bool paused;       /* the caller clears it */
    struct buf output; /* the caller sends and clears it */
    struct smtp_info smtp;
    bool from_this_host, by_sendmail; /* of the client */
    struct header_edits edits;
    uint32_t actions, flags; /* as negotiated */

    struct milter_decoder decoder;
    struct smtp_info announced; /* by the macros that come before MAIL */
    enum {
        FIELD_NAME,
        FIELD_VALUE,
        FIELD_ENDED
    } field_part;
};

/* Takes bytes off *input until it is empty, or the session is paused, waits or has quit. After an
 * error the connection must be closed. */
bool milter_session_read(struct milter_session *session, struct span *input, struct error *err);

/* Forgets the message, and keeps what is known of the client. */
void milter_session_reset(struct milter_session *session);

void milter_session_free(struct milter_session *session);
#endif
