#include "filter/core/turn.h"

#include <pthread.h>
#include <stdlib.h>

#include "filter/core/locks.h"

struct turn {
    pthread_mutex_t lock;
    pthread_cond_t free; /* for those who wait for a turn of their own */
    bool busy;
    size_t waiting; /* for a turn of their own */
    struct ticket *first, *last;
    size_t queued;
};

struct turn *turn_new(void)
{
    struct turn *turn = malloc(sizeof *turn);
    if (turn != NULL)
        *turn = (struct turn){ PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, .busy = false };
    return turn;
}

void turn_take(struct turn *turn)
{
    lock_note_taken(LOCK_TURN);
    pthread_mutex_lock(&turn->lock);
    turn->waiting++;
    while (turn->busy)
        pthread_cond_wait(&turn->free, &turn->lock);
    turn->waiting--;
    turn->busy = true;
    pthread_mutex_unlock(&turn->lock);
}

/* Wakes only the one who is next. */
static void pass_on(struct turn *turn)
{
    turn->busy = false;
    if (turn->waiting > 0)
        pthread_cond_signal(&turn->free);
    else if (turn->first != NULL)
        pthread_cond_signal(&turn->first->wake);
}

void turn_end(struct turn *turn)
{
    pthread_mutex_lock(&turn->lock);
    pass_on(turn);
    pthread_mutex_unlock(&turn->lock);
    lock_note_released(LOCK_TURN);
}

void turn_join_group(struct turn *turn, struct ticket *ticket, turn_group_fn *serve, void *context)
{
    *ticket = (struct ticket){ .wake = PTHREAD_COND_INITIALIZER };
    lock_note_taken(LOCK_TURN);
    pthread_mutex_lock(&turn->lock);
    *(turn->first == NULL ? &turn->first : &turn->last->next) = ticket;
    turn->last = ticket;
    turn->queued++;
    while (!ticket->done && (turn->busy || turn->waiting > 0))
        pthread_cond_wait(&ticket->wake, &turn->lock);

    if (!ticket->done) {
        struct ticket *group = turn->first;
        turn->first = turn->last = NULL;
        turn->busy = true;
        pthread_mutex_unlock(&turn->lock);
        serve(context, group);
        pthread_mutex_lock(&turn->lock);
        pass_on(turn);
        for (; group != NULL; group = group->next) {
            group->done = true;
            turn->queued--;
            pthread_cond_signal(&group->wake);
        }
    }
    pthread_mutex_unlock(&turn->lock);
    lock_note_released(LOCK_TURN);
}

size_t turn_queued(struct turn *turn)
{
    pthread_mutex_lock(&turn->lock);
    size_t queued = turn->queued;
    pthread_mutex_unlock(&turn->lock);
    return queued;
}
