/* One message that a milter or spamd client hands in, to be judged or learned. It holds all that
 * the worker needs, so the client may go at any time. Call these on the loop thread. */
#ifndef DAEMON_CORE_SUBMISSION_H
#define DAEMON_CORE_SUBMISSION_H
#include "daemon/core/intake.h"
#include "daemon/core/smtp_info.h"

#define SUBMISSION_MAX_ATTACHED 200

enum task {
    TASK_CHECK,
    TASK_LEARN,          /* the message, for the sole recipient or else the site */
    TASK_LEARN_ATTACHED, /* the messages attached to it, for SMTP_LOGIN */
};

struct submission_result {
    struct scan_result check; /* TASK_CHECK */
    enum outcome outcome;     /* TASK_LEARN */
    struct span message;      /* with `keep` */
};

struct submission_request {
    enum task task;
    enum channel channel;
    enum label label;
    bool from_mta;
    bool keep; /* the answer needs the message's bytes */
    void (*resume)(void *context);
    /* Gets a result or an error, once, after submission_finish(). */
    void (*done)(void *context, const struct submission_result *result, const struct error *err);
    void *context;
};

/* NULL without memory. */
struct submission *submission_new(struct server *server, const struct submission_request *request);

/* False asks for no more until resume(). */
bool submission_add(struct submission *submission, struct span bytes);

void submission_finish(struct submission *submission, const struct smtp_info *smtp);

/* At any time, in done() too. No callback follows. NULL is allowed. */
void submission_free(struct submission *submission);

/* Counts and logs a message that got no verdict. `action` is what becomes of it. */
void submission_note_unjudged(struct server *server, enum channel channel,
                              const struct smtp_info *smtp, const char *action, const char *why);
#endif
