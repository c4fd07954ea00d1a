/* A request as its handler sees it: who asks, with what, and the reply. Nothing here knows of
 * connections. */
#ifndef DAEMON_HTTP_REQUEST_H
#define DAEMON_HTTP_REQUEST_H
#include "daemon/core/header_edits.h"
#include "daemon/core/submission.h"
#include "daemon/http/params.h"
#include "daemon/http/shared.h"
#include "report/report.h"

/* Start from { 0 }. The body is the file if there is one, else `constant` if set, else `text`. */
struct reply {
    unsigned status; /* 0 for 200 */
    const char *content_type;
    struct buf text;
    struct span constant;
    FILE *file;
    struct export *export; /* whose further parts follow `text` */
};

struct request {
    struct server *server;            /* on a worker, only as server.h allows */
    const struct http_shared *shared; /* on the loop thread only */
    struct attempts *attempts;
    struct filter *filter;
    struct sockaddr_storage client; /* behind a proxy on this host, the proxy's client */
    bool confidential;              /* it came over TLS, or from this host */
    struct caller caller;
    bool anonymous; /* let in by rspamd.anonymous_scan */
    bool from_hook;
    bool taught; /* its feedback changed a label, which has a daily limit of its own */
    const char *path;
    struct params params;
    struct smtp_info smtp;         /* from the parameters, or a dialect's headers */
    struct submission *submission; /* of a route that takes a message */
    struct bulk *bulk;             /* of a route that takes many */
    struct header_edits edits;     /* with ROUTE_EDITS */
    struct counters counters;      /* a copy, from prepare_stats() */
    struct reply reply;
    unsigned refusal;     /* the status of a failure, where the error's kind does not give it */
    unsigned retry_after; /* seconds, with 429 */
};

/* Fills request->reply, or fails. */
typedef bool handler_fn(struct request *request, struct error *err);

/* Runs on the loop thread before a handler that needs something from there. False if it has made
 * the whole reply, so that the handler is not needed. */
typedef bool prepare_fn(struct request *request);

/* A parameter's value: NULL or 0 if it was not given. */
const char *request_text(const struct request *request, enum param param);
int64_t request_number(const struct request *request, enum param param);

/* From `limit` and `cursor`. */
struct report_page request_page(const struct request *request);

bool request_is_admin(const struct request *request);

/* The user that `user` names, if the caller may act for them. */
bool request_user(const struct request *request, char user[USER_SIZE], struct error *err);

/* Fails with a clear error if the body held no message. */
bool request_needs_message(const struct request *request, struct error *err);

/* Scans the message into request->submission->scan. A user may scan only for themselves. */
bool request_scan(struct request *request, struct error *err);

/* Learns it for its sole recipient, or else the caller. NULL on failure. */
const struct feedback_result *request_learn(struct request *request, struct error *err);

/* On the loop thread. The request itself stays. */
void request_free(struct request *request);

/* Takes over the value. NULL stands for a lack of memory. */
bool reply_json(struct request *request, json_t *value, struct error *err);

/* The same for the result of a report, which has filled `err` if it is NULL. */
bool reply_report(struct request *request, json_t *report, struct error *err);

void reply_constant(struct request *request, const char *content_type, struct span content);

/* Leaves it empty and usable. */
void reply_free(struct reply *reply);
#endif
