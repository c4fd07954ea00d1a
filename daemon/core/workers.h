/* Threads for whatever would hold up the event loop. Each lane has threads of its own, so that one
 * kind of work cannot starve another. Within a lane, each owner has a bounded queue, so that one
 * user cannot starve another: the site has every other turn, and users take the rest in rotation.
 * Call these on the loop thread. */
#ifndef DAEMON_CORE_WORKERS_H
#define DAEMON_CORE_WORKERS_H
#include <event2/event.h>
#include <sys/queue.h>

#include "base/error.h"

enum lane {
    LANE_SCAN,        /* parsing and scoring, which wait for nothing */
    LANE_DELIVERY,    /* scans that look up a uid or read history, but never wait for a write */
    LANE_FEEDBACK,    /* writes and quick listings; many threads, so that they share commits */
    LANE_ADMIN,       /* slow calls: reports, backup */
    LANE_REVISION,    /* calls that wait for a rebuild; many threads, so that they share one */
    LANE_RELOAD,      /* reading the files that a reload needs */
    LANE_SIGN_IN,     /* passwords, which wait for the IMAP server */
    LANE_ATTACHMENTS, /* messages that wait for the helper that reads documents */
    LANE_COUNT
};

extern const char *const lane_names[LANE_COUNT];

#define JOB_OF_SITE 0 /* the owner for mail servers, the admin and chaffd itself */

/* Lives in its caller's memory, which must last until done() is called, even if the client has
 * gone. done() may free it or submit it again. */
struct job {
    void (*run)(void *context);  /* on a worker */
    void (*done)(void *context); /* afterwards, on the loop thread */
    void *context;
    uint64_t owner;         /* a number that stands for one user, or JOB_OF_SITE */
    STAILQ_ENTRY(job) link; /* the workers' own */
};

struct workers *workers_new(struct event_base *base, size_t scan_threads, struct error *err);

/* ERROR_UNAVAILABLE at once if the owner's queue is full; neither function is then called. */
bool workers_submit(struct workers *workers, enum lane lane, struct job *job, struct error *err);

struct lane_load {
    size_t queued, running;
    int64_t refused; /* since the start */
};

struct lane_load workers_load(struct workers *workers, enum lane lane);

/* Whether some job has not had its done() yet. */
bool workers_busy(const struct workers *workers);

/* Waits for every job and calls its done(). From then on, submitting fails. */
void workers_drain(struct workers *workers);

/* Drains first. NULL is allowed. */
void workers_free(struct workers *workers);
#endif
