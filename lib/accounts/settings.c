#include "accounts/settings.h"

#include <stdlib.h>

struct settings *settings_new(const struct config *config, struct error *err)
{
    struct settings *settings = malloc(sizeof *settings);
    if (settings == NULL) {
        error_no_memory(err);
        return NULL;
    }
    *settings = (struct settings){ *config, addresses_new(&config->users, err), 1 };
    if (settings->addresses != NULL)
        return settings;
    free(settings);
    return NULL;
}

struct settings *settings_hold(struct settings *settings)
{
    settings->holders++;
    return settings;
}

void settings_release(struct settings *settings)
{
    if (settings == NULL || --settings->holders > 0)
        return;
    addresses_free(settings->addresses);
    free(settings);
}
