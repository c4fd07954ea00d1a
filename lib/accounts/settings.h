/* The config and the alias map that it names, as one value that never changes. A reload makes a new
 * one; the old one lasts until its last holder releases it. Safe on any thread. */
#ifndef ACCOUNTS_SETTINGS_H
#define ACCOUNTS_SETTINGS_H
#include <stdatomic.h>

#include "accounts/addresses.h"

struct settings {
    struct config config;
    struct addresses *addresses;
    atomic_size_t holders;
};

/* The caller is its first holder. */
struct settings *settings_new(const struct config *config, struct error *err);
struct settings *settings_hold(struct settings *settings);

/* NULL is allowed. */
void settings_release(struct settings *settings);
#endif
