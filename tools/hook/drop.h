/* Leaves a report in chaffd's spool. */
#ifndef HOOK_DROP_H
#define HOOK_DROP_H
#include "base/span.h"

/* True once it is on disk; otherwise errno says why, and nothing is left behind. */
bool drop_report(const char *spool, const char *label, const char *user, struct span message);
#endif
