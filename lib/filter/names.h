/* One person is one user: letter case, address extensions, bare login names and aliases. */
#ifndef FILTER_NAMES_H
#define FILTER_NAMES_H
#include "base/map.h"
#include "filter/filter.h"

struct names;

/* Copies the settings, and reads the alias map if there is one. */
struct names *names_new(const struct config_users *config, struct error *err);
void names_free(struct names *names);

/* An address or domain without brackets and in lower case; nothing else is done to it. */
bool names_fold(const struct names *names, struct span name, char out[USER_SIZE],
                struct error *err);

/* The mailbox that a name means if no alias is followed. */
bool names_plain(const struct names *names, const char *name, char user[USER_SIZE],
                 struct error *err);

/* A set of mailboxes. Start from MAILBOXES_EMPTY, and end with map_free(&set.map). */
struct mailbox {
    struct digest key;
    char user[USER_SIZE];
};

struct mailboxes {
    struct map map;  /* of struct mailbox */
    bool incomplete; /* a name was unusable, or there were more than FILTER_MAX_RECIPIENTS */
};

#define MAILBOXES_EMPTY ((struct mailboxes){ .map = MAP_OF(struct mailbox, key) })

/* Adds the mailboxes that mail to this name reaches. */
void names_expand(const struct names *names, const char *name, struct mailboxes *set);

/* Adds the one mailbox that names_resolve() gives, or returns false. */
bool names_add_resolved(const struct names *names, const char *name, struct mailboxes *set);

/* As filter_resolve(). A mailbox whose alias also forwards elsewhere stands for itself. */
bool names_resolve(const struct names *names, const char *name, char user[USER_SIZE],
                   struct error *err);

/* A map key for one text or a pair. */
struct digest name_key(const char *first, const char *second);
#endif
