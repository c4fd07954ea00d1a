/* The writer's turn: a lock that also lets waiting callers be served as a group, so that many
 * reports share one sync of the disk. */
#ifndef FILTER_CORE_TURN_H
#define FILTER_CORE_TURN_H
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

struct turn;

/* NULL without memory. free() frees it. */
struct turn *turn_new(void);

/* A turn of one's own. These go before groups. */
void turn_take(struct turn *turn);
void turn_end(struct turn *turn);

/* A caller's place in a group. */
struct ticket {
    struct ticket *next;
    bool done;
    pthread_cond_t wake;
};

/* Returns when this ticket has been served. One of the waiting callers takes the turn and serves
 * all of them, in the order of their coming, with one call to `serve`. */
typedef void turn_group_fn(void *context, struct ticket *first);
void turn_join_group(struct turn *turn, struct ticket *ticket, turn_group_fn *serve, void *context);

/* How many tickets are not yet served. */
size_t turn_queued(struct turn *turn);
#endif
