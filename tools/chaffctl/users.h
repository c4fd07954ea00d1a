#ifndef CHAFFCTL_USERS_H
#define CHAFFCTL_USERS_H
#include "tools/chaffctl/client.h"

/* Prints an array of the API's accounts as a table. */
void show_accounts(const struct call *call, const json_t *accounts);
#endif
