#ifndef CHAFFCTL_USERS_H
#define CHAFFCTL_USERS_H
#include "tools/chaffctl/client.h"

/* Prints an array of the API's users as a table. */
void show_users(const struct call *call, const json_t *users);
#endif
