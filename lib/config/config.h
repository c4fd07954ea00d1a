/* Fills the settings, by one table of keys, from defaults, an INI file and --set. */
#ifndef CONFIG_CONFIG_H
#define CONFIG_CONFIG_H
#include "base/error.h"
#include "base/span.h"
#include "config/settings.h"

void config_defaults(struct config *config);

/* Errors name file, line and key. On failure the config is partly changed. */
bool config_read(struct config *config, const char *path, struct error *err);

/* Applies one "SECTION.KEY=VALUE". */
bool config_assign(struct config *config, const char *assignment, struct error *err);

/* Checks what no key shows alone, such as the order of the thresholds. */
bool config_check(const struct config *config, struct error *err);

struct config_setting {
    const char *key;   /* SECTION.NAME */
    const char *value; /* as it would be written in the file */
    bool secret;       /* it may hold a password: do not show it */
};

typedef void config_setting_fn(void *context, const struct config_setting *setting);

/* Every key, in the order of the manual. */
void config_walk(const struct config *config, config_setting_fn *each, void *context);

/* Gives `next` the running values of the keys that need a restart. `each` is called for those that
 * differed, with the value that was asked for. */
void config_keep_fixed(struct config *next, const struct config *running, config_setting_fn *each,
                       void *context);

/* Takes the next item off a list. False at its end. */
bool config_list_next(struct span *list, struct span *item);
/* In any ASCII letter case. */
bool config_list_has(struct span list, struct span wanted);
/* A list of login names, uids and ranges such as 5000-5999. `name` may be NULL. */
bool config_list_has_user(struct span list, int64_t uid, const char *name);
#endif
