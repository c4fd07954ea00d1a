/* From the names that clients give to users. One person is one user, whatever the letter case,
 * quotation marks, address extension, bare login name or alias. A struct addresses never changes
 * once it is made. */
#ifndef ACCOUNTS_ADDRESSES_H
#define ACCOUNTS_ADDRESSES_H
#include "base/map.h"
#include "base/verdict.h"
#include "config/config.h"

#define MAX_RECIPIENTS 1000 /* after aliases; past it, mail is neither held nor rejected */

struct addresses;

/* Copies the settings, and reads the alias map if there is one. */
struct addresses *addresses_new(const struct config_users *config, struct error *err);
void addresses_free(struct addresses *addresses);

/* An address or domain without brackets and in lower case; nothing else is done to it. */
bool addresses_fold(const struct addresses *addresses, struct span name, char out[USER_SIZE],
                    struct error *err);

/* The user that a name means if no alias is followed. */
bool addresses_plain(const struct addresses *addresses, const char *name, char user[USER_SIZE],
                     struct error *err);

/* The one user that a name stands for: "" for NULL or "". An alias for several is ERROR_INVALID,
 * unless it also delivers to itself. The name may be a login, so a delimiter that names hold too,
 * such as "-", starts no extension in it, and the default domain's catch-all does not apply. `name`
 * and `user` may be the same string. */
bool addresses_resolve(const struct addresses *addresses, const char *name, char user[USER_SIZE],
                       struct error *err);

struct set_member {
    struct digest key;
    char user[USER_SIZE];
};

/* Start from USER_SET_EMPTY, and end with map_free(&set.map). */
struct user_set {
    struct map map;  /* of struct set_member */
    bool incomplete; /* a name was unusable, or there were more than MAX_RECIPIENTS */
};

#define USER_SET_EMPTY ((struct user_set){ .map = MAP_OF(struct set_member, key) })

/* Adds the users that mail to this name reaches. */
void addresses_expand(const struct addresses *addresses, const char *name, struct user_set *set);

/* Adds the one user that addresses_resolve() gives, or returns false. */
bool addresses_add_resolved(const struct addresses *addresses, const char *name,
                            struct user_set *set);

/* A map key for one text or a pair. */
struct digest name_key(const char *first, const char *second);
#endif
