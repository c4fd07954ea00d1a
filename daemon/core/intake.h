/* Takes a message from a connection to a sample, in bounded memory. A small message makes one trip
 * to a worker; a large one is parsed in batches as it arrives. One with documents makes two more,
 * so that only LANE_ATTACHMENTS waits for the helper. Call these on the loop thread. No callback is
 * ever called from inside one of these calls.
 *
 * All intakes share one budget. Past it, the one that has been silent longest loses its message:
 * it discards further bytes, and fails at the end with ERROR_UNAVAILABLE. */
#ifndef DAEMON_CORE_INTAKE_H
#define DAEMON_CORE_INTAKE_H
#include "daemon/core/server.h"
#include "daemon/core/workers.h"

#define INTAKE_BATCH (256 << 10)
#define INTAKE_BUDGET (64 << 20)
#define INTAKE_MAX_KEPT (32 << 20)

struct intake_calls {
    /* On the loop thread, once after intake_add() has returned false. */
    void (*resume)(void *context);
    /* On a worker, with the whole message. It owns the sample. */
    bool (*work)(void *context, struct sample *sample, struct error *err);
    /* On the loop thread, exactly once after intake_finish(). `err` is NULL if work() succeeded;
     * otherwise it is work()'s error, or says why work() was never called. */
    void (*done)(void *context, const struct error *err);
};

/* `calls` must outlast the intake. NULL without memory. */
struct intake *intake_new(struct server *server, enum message_form form,
                          const struct intake_calls *calls, void *context);

/* Before the first bytes: keeps the whole message, which fails with ERROR_TOO_LARGE past
 * INTAKE_MAX_KEPT. Such an intake outlives done(), until intake_abandon(). */
void intake_keep(struct intake *intake);

/* Before the first bytes: has its jobs wait in that owner's queues, in place of the site's. */
void intake_set_owner(struct intake *intake, uint64_t owner);

/* Those bytes, from work() onwards. */
struct span intake_kept(const struct intake *intake);

/* From then on too: when the reading of documents must end, for the answer to come in time. */
double intake_deadline(const struct intake *intake);

/* Copies all the bytes. False asks for no more until resume(); finishing is still allowed. */
bool intake_add(struct intake *intake, struct span bytes);

/* Ends the message and runs work() in that lane. The envelope may be NULL; its strings and the
 * context must last until done(), even if the client goes. The intake frees itself after done(). */
void intake_finish(struct intake *intake, enum lane lane, const struct envelope *envelope);

/* Before intake_finish(): frees the intake, and no callback follows. After it and before done():
 * skips work() unless that has begun, and done() still follows. NULL is allowed. */
void intake_abandon(struct intake *intake);

/* The shared budget, for server->intakes. Free it after the workers have drained. */
struct intakes *intakes_new(struct event_base *base);
size_t intakes_bytes(const struct intakes *intakes);

/* Calls done() now for the intakes that failed before reaching a worker. NULL is allowed. */
void intakes_flush(struct intakes *intakes);
void intakes_free(struct intakes *intakes);
#endif
