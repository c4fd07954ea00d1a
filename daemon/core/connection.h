/* A milter or spamd client's socket, on the loop thread. Unlike a bufferevent it reads in large
 * pieces into one shared buffer and writes without a trip through the loop, so an idle client costs
 * next to no memory and a message few system calls. Only opened() is called from inside these
 * calls. */
#ifndef DAEMON_CORE_CONNECTION_H
#define DAEMON_CORE_CONNECTION_H
#include "daemon/core/server.h"
#include "daemon/core/sockets.h"

struct connection;

/* The context of each call is `context_size` bytes that come and go with the connection. */
struct protocol {
    enum channel channel;
    size_t context_size;
    int64_t first_timeout; /* seconds */
    const char *refusal;   /* for a client that there is no room for */
    /* The first call. It fills in the context. */
    void (*opened)(void *context, struct server *server, struct connection *connection);
    /* Returns how many bytes it took. The rest is offered again after connection_resume(). */
    size_t (*read)(void *context, struct span bytes);
    /* The client will send no more. It may still be listening. */
    void (*ended)(void *context);
    /* The time given to connection_set_timer() has passed. */
    void (*expired)(void *context);
    /* The last call. `why` is NULL after connection_finish() and at a shutdown. */
    void (*closed)(void *context, const char *why);
};

/* How much would be lost by closing it now. */
enum connection_state {
    CONNECTION_IDLE,
    CONNECTION_RECEIVING, /* a request has begun */
    CONNECTION_WORKING,   /* the client is waiting for chaffd */
};

/* Takes over the socket, and closes it in any case. */
void connection_accept(struct server *server, const struct accepted *accepted,
                       const struct protocol *protocol);

void connection_set_state(struct connection *connection, enum connection_state state);

/* Replaces the one timer. */
void connection_set_timer(struct connection *connection, int64_t seconds);

/* Nothing is read while output waits for a slow client. `more` follows `bytes`; it is not copied,
 * and must last until closed(). */
void connection_send(struct connection *connection, struct span bytes, struct span more);

void connection_resume(struct connection *connection);

/* Closes it once the output is sent. Only closed() follows. With `linger`, it first discards what
 * the client is still sending, since closing on unread bytes would destroy the answer. */
void connection_finish(struct connection *connection, bool linger);

/* Whether it came by a unix socket. */
bool connection_is_local(const struct connection *connection);

/* For logs. It lasts until the next call. */
const char *connection_peer(const struct connection *connection);

struct connections *connections_new(void);

/* Closes one connection of this channel: the oldest that has never sent a byte, or failing that,
 * and unless `only_unused`, the one silent longest. One that has just spoken or waits for chaffd is
 * spared. False if none was closed. */
bool connections_evict(struct connections *connections, enum channel channel, bool only_unused);

/* Closes the idle ones, and says whether any is left. */
bool connections_close_idle(struct connections *connections);

/* Closes them all. NULL is allowed. */
void connections_free(struct connections *connections);
#endif
