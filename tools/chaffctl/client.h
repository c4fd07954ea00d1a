/* Calls the daemon's HTTP API, over the state folder's control.sock or at --url. */
#ifndef CHAFFCTL_CLIENT_H
#define CHAFFCTL_CLIENT_H
#include <jansson.h>
#include <stdio.h>

#include "base/buf.h"
#include "tools/chaffctl/command.h"

struct request {
    const char *method;
    struct buf target;
    struct span body; /* borrowed, and sent as it is */
    json_t *json;     /* from request_json(); sent in place of the body */
    long timeout;     /* seconds; 0 waits for as long as the daemon works on it */
    /* If set, the body's last byte waits for this call, and false abandons the request. */
    bool (*await_turn)(void *context);
    void *context;
};

struct request request_to(const char *method, const char *path);

/* Adds one step to the path. Call it before adding parameters. */
void request_step(struct request *request, const char *step);

/* A NULL value adds nothing. */
void request_param(struct request *request, const char *name, const char *value);
void request_param_int(struct request *request, const char *name, int64_t value);

/* Passes on the option of this name, if it was given. */
void request_option(struct request *request, const struct call *call, const char *name);

/* As absolute times, so that the daemon's zone does not matter. */
void request_period(struct request *request, struct period period);

/* Takes over the reference. NULL stands for a lack of memory. */
void request_json(struct request *request, json_t *body);

void request_free(struct request *request);

/* Each of these frees the request. The caller owns the answer. An error keeps the daemon's words,
 * and its kind follows the HTTP status. */
json_t *client_send(struct call *call, struct request *request, struct error *err);

/* Follows the pages of a list, and gives an array of up to `limit` items; 0 means all. */
json_t *client_list(struct call *call, struct request *request, int64_t limit, struct error *err);

bool client_download(struct call *call, struct request *request, FILE *out, struct error *err);

/* Prints an answer and frees it: as it is with --json, else through `show`. False for NULL. */
typedef void show_fn(const struct call *call, const json_t *answer);
bool show_answer(const struct call *call, json_t *answer, show_fn *show, struct error *err);

/* The same for JSON that this program made, where NULL stands for a lack of memory. */
bool show_json(const struct call *call, json_t *value, show_fn *show, struct error *err);

/* These send, then do that. */
bool client_show(struct call *call, struct request *request, show_fn *show, struct error *err);
bool client_show_list(struct call *call, struct request *request, int64_t limit, show_fn *show,
                      struct error *err);

/* For a show_fn whose advice depends on who asks. A failure gives false. */
bool client_is_admin(const struct call *call);

/* Another connection to the same daemon, for another thread. Free it before the first. */
struct client *client_clone(struct call *call, struct error *err);

/* NULL is allowed. */
void client_free(struct client *client);
#endif
