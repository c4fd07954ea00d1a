/* The filter's side of one milter connection, versions 2 to 6. It does no I/O: bytes go in, and
 * out come replies, the facts of each message, and the message as it would look in a file. */
#ifndef DAEMON_MILTER_SESSION_H
#define DAEMON_MILTER_SESSION_H
#include "daemon/core/header_edits.h"
#include "daemon/core/smtp_info.h"
#include "daemon/milter/wire.h"

#define MILTER_MAX_SUBJECT 60000 /* Postfix cuts headers there too */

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

/* What the edits need to know of a message's header. */
struct milter_message {
    char prefix[HEADER_NAME_SIZE]; /* as it was at the start, since the counts depend on it */
    size_t forged[HEADER_COUNT];
    size_t subjects;
    bool keeps_subject;
    struct buf subject; /* the first one */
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
    struct milter_message message;
    uint32_t actions, flags; /* as negotiated */

    struct milter_decoder decoder;
    struct smtp_info announced; /* by the macros that come before MAIL */
    struct {
        enum {
            FIELD_NAME,
            FIELD_VALUE,
            FIELD_ENDED
        } part;
        char name[2 * HEADER_NAME_SIZE];
        size_t name_len;
        bool is_kept;
    } field;
};

/* Takes bytes off *input until it is empty, or the session is paused, waits or has quit. After an
 * error the connection must be closed. */
bool milter_session_read(struct milter_session *session, struct span *input, struct error *err);

/* Forgets the message, and keeps what is known of the client. */
void milter_session_reset(struct milter_session *session);

void milter_session_free(struct milter_session *session);
#endif
