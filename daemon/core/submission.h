/* One message that a client hands in, by any protocol, from its first byte until it is scanned or
 * learned. It holds all that the worker needs, so the client may go at any time. */
#ifndef DAEMON_CORE_SUBMISSION_H
#define DAEMON_CORE_SUBMISSION_H
#include "daemon/core/feedback_list.h"
#include "daemon/core/intake.h"
#include "daemon/core/smtp_info.h"

#define SUBMISSION_MAX_ATTACHED 200
#define RESTRAINT_TEXT "This account has sent spam, and may not send until the postmaster clears it"

struct submission;

/* Runs on a worker, with the whole message. It is or calls one of the tasks below. */
typedef bool submission_task_fn(struct submission *submission, struct error *err);

/* Called once, after submission_finish(). `err` is NULL if the task succeeded. */
typedef void submission_done_fn(void *context, const struct error *err);

struct submission {
    /* The protocol sets these. */
    struct server *server;
    enum channel channel;
    enum lane lane; /* scans for Dovecot go to LANE_DELIVERY instead */
    submission_task_fn *task;
    void (*resume)(void *context);
    submission_done_fn *done;
    void *context;
    uint64_t owner; /* as in struct job */
    bool keep;      /* the task or the answer needs the message's bytes */
    bool from_hook; /* it came by hook.socket */
    bool by_user;   /* a user asks, who may not vouch for a login */
    bool from_mta, at_delivery, may_be_back, queued, unrecorded; /* as in struct scan_request */
    enum label label;
    struct feedback_list feedback; /* its source, batch and scan_id; the task adds the messages */

    /* For the task, and for done(). */
    struct smtp_info smtp;
    struct sample *sample; /* for the task alone */
    struct scan_result scan;
    struct intake *intake; /* with `keep`, intake_kept() gives the bytes */

    /* Private. */
    double finished_at;
    bool scanned, under_way, abandoned;
};

/* These five are for the loop thread. The first gives a copy of `settings`, or NULL without
 * memory. */
struct submission *submission_new(const struct submission *settings);

/* False asks for no more until resume(). */
bool submission_add(struct submission *submission, struct span bytes);

void submission_finish(struct submission *submission, const struct smtp_info *smtp);

/* At any time, in done() too. No callback follows. NULL is allowed. */
void submission_free(struct submission *submission);

/* Counts and logs a message that got no verdict. `action` is what becomes of it. */
void submission_note_unjudged(struct server *server, enum channel channel,
                              const struct smtp_info *smtp, const char *action, const char *why);

/* As filter_restraint(), for the login of this message if it has one. On any thread. */
enum outgoing_policy submission_restraint(struct server *server, const struct smtp_info *smtp);

/* If an MTA brought it from a user who had logged in, does what filter_watch_sent() does. */
submission_task_fn submission_note_sent;

/* Scans the message for its recipients, and does the same. */
submission_task_fn submission_scan;

/* Learns it for its first recipient, or without one for the site. */
submission_task_fn submission_learn;

/* Learns the messages that are attached to it, for SMTP_LOGIN. It needs `keep`. */
submission_task_fn submission_learn_attached;
#endif
