/* The daemon's life: start, serve, reload on SIGHUP, and stop on SIGTERM or SIGINT. */
#ifndef DAEMON_SERVICE_H
#define DAEMON_SERVICE_H
#include "daemon/core/identity.h"
#include "daemon/options.h"

/* Returns after a clean stop, or false if it cannot start. */
bool service_run(const struct options *options, const struct config *config,
                 const struct identity *identity, struct error *err);
#endif
