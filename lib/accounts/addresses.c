#include "accounts/addresses.h"

#include <stdlib.h>
#include <string.h>
#include <unicode/ucasemap.h>
#include <xxhash.h>

#include "base/lines.h"
#include "base/text.h"

/* Aliases of aliases, and the names that one recipient may lead through. */
#define MAX_EXPANSION (4 * (size_t)MAX_RECIPIENTS)

struct alias {
    struct digest key;
    struct buf targets; /* each ends in a NUL */
};

struct addresses {
    struct config_users config;
    UCaseMap *case_map;
    struct map aliases;
};

struct digest name_key(const char *first, const char *second)
{
    XXH128_hash_t hash =
        XXH3_128bits_withSeed(first, strlen(first), XXH3_64bits(second, strlen(second)));
    struct digest key;
    memcpy(key.bytes, &hash, sizeof key.bytes);
    return key;
}

bool addresses_fold(const struct addresses *addresses, struct span name, char out[USER_SIZE],
                    struct error *err)
{
    name = span_unbracket(name);
    if (name.len > 0 && name.data[name.len - 1] == '.')
        name.len--;
    if (name.len == 0)
        return error_set(err, ERROR_INVALID, "an address is empty");

    UErrorCode status = U_ZERO_ERROR;
    char printable[USER_SIZE];
    int32_t len = name.len >= USER_SIZE
                      ? USER_SIZE
                      : ucasemap_utf8ToLower(addresses->case_map, out, USER_SIZE, name.data,
                                             (int32_t)name.len, &status);
    if (len >= USER_SIZE || U_FAILURE(status))
        return error_set(err, ERROR_INVALID, "an address is longer than %d bytes", USER_SIZE - 1);
    struct span folded = { out, (size_t)len };
    text_copy_printable(printable, sizeof printable, folded);
    return span_is(folded, printable) ||
           error_set(err, ERROR_INVALID,
                     "the address \"%s\" holds control characters or is not UTF-8", printable);
}

/* Folds a name, and gives a bare one the default domain. */
static bool qualify(const struct addresses *addresses, struct span name, char out[USER_SIZE],
                    struct error *err)
{
    char whole[USER_SIZE + CONFIG_TEXT_SIZE];
    if (!addresses_fold(addresses, name, out, err))
        return false;
    if (strchr(out, '@') != NULL || addresses->config.default_domain[0] == '\0')
        return true;
    snprintf(whole, sizeof whole, "%s@%s", out, addresses->config.default_domain);
    return addresses_fold(addresses, span_of(whole), out, err);
}

/* "@domain", or "" for a bare name. */
static const char *domain_of(const char *address)
{
    const char *at = strrchr(address, '@');
    return at != NULL ? at : "";
}

static size_t local_length(const char *address)
{
    return strlen(address) - strlen(domain_of(address));
}

static void drop_extension(const struct addresses *addresses, const char *address,
                           char out[USER_SIZE])
{
    size_t local = local_length(address), base = strcspn(address, addresses->config.delimiters);
    snprintf(out, USER_SIZE, "%.*s%s", (int)(base > 0 && base < local ? base : local), address,
             domain_of(address));
}

static bool read_address(const struct addresses *addresses, const char *name,
                         char address[USER_SIZE], struct error *err)
{
    return qualify(addresses, span_of(name), address, err) &&
           (address[0] != '@' ||
            error_set(err, ERROR_INVALID, "\"%s\" is a domain, not a mailbox", address));
}

bool addresses_plain(const struct addresses *addresses, const char *name, char user[USER_SIZE],
                     struct error *err)
{
    char address[USER_SIZE];
    if (!read_address(addresses, name, address, err))
        return false;
    drop_extension(addresses, address, user);
    return true;
}

struct alias_file {
    struct addresses *addresses;
    struct digest last; /* the pattern that an indented line continues */
    bool started, repeated;
};

static bool add_targets(const struct addresses *addresses, struct alias *alias, const char *text,
                        struct error *err)
{
    static const char separators[] = ", \t";
    for (text += strspn(text, separators); *text != '\0'; text += strspn(text, separators)) {
        char target[USER_SIZE];
        struct span word = { text, strcspn(text, separators) };
        if (!qualify(addresses, word, target, err))
            return false;
        buf_add(&alias->targets, target, strlen(target) + 1);
        text += word.len;
    }
    return !alias->targets.failed || error_no_memory(err);
}

/* The format of Postfix's virtual(5). As for postmap, the first of two equal patterns wins. */
static bool read_alias_line(void *context, struct span line, unsigned number, struct error *err)
{
    struct alias_file *file = context;
    struct span text = span_trim(line);
    (void)number;
    if (text.len == 0 || text.data[0] == '#')
        return true;

    const char *targets = text.data;
    if (text.data == line.data) {
        char pattern[USER_SIZE];
        targets += strcspn(targets, " \t");
        if (targets[-1] == ':')
            return error_set(err, ERROR_INVALID,
                             "this is the format of aliases(5); users.aliases takes that of "
                             "virtual(5), without the colon");
        if (!qualify(file->addresses, (struct span){ text.data, (size_t)(targets - text.data) },
                     pattern, err))
            return false;
        file->last = name_key(pattern, "");
        file->started = true;
        file->repeated = map_get(&file->addresses->aliases, &file->last) != NULL;
    }
    if (!file->started)
        return error_set(err, ERROR_INVALID, "an indented line continues no alias");
    struct alias *alias = map_put(&file->addresses->aliases, &file->last);
    if (alias == NULL)
        return error_no_memory(err);
    return file->repeated || add_targets(file->addresses, alias, targets, err);
}

struct addresses *addresses_new(const struct config_users *config, struct error *err)
{
    UErrorCode status = U_ZERO_ERROR;
    struct addresses *addresses = malloc(sizeof *addresses);
    if (addresses == NULL) {
        error_no_memory(err);
        return NULL;
    }
    *addresses =
        (struct addresses){ *config, ucasemap_open("", 0, &status), MAP_OF(struct alias, key) };
    struct alias_file file = { .addresses = addresses };
    if (U_FAILURE(status))
        error_no_memory(err);
    else if (config->aliases[0] == '\0' || lines_read(config->aliases, read_alias_line, &file, err))
        return addresses;
    addresses_free(addresses);
    return NULL;
}

void addresses_free(struct addresses *addresses)
{
    if (addresses == NULL)
        return;
    for (size_t i = 0; i < addresses->aliases.count; i++)
        buf_free(&((struct alias *)map_at(&addresses->aliases, i))->targets);
    map_free(&addresses->aliases);
    ucasemap_close(addresses->case_map);
    free(addresses);
}

/* In Postfix's order: with the extension, without it, and the whole domain. */
static const struct alias *find_alias(const struct addresses *addresses, const char *address,
                                      const char *base)
{
    const char *patterns[] = { address, base, domain_of(address) };
    for (size_t i = 0; addresses->aliases.count > 0 && i < COUNT_OF(patterns); i++) {
        struct digest key = name_key(patterns[i], "");
        const struct alias *alias = map_get(&addresses->aliases, &key);
        if (alias != NULL && alias->targets.len > 0)
            return alias;
    }
    return NULL;
}

static void add_user(struct user_set *set, const char *user, size_t limit)
{
    struct digest key = name_key(user, "");
    struct set_member *member =
        set->map.count < limit ? map_put(&set->map, &key) : map_get(&set->map, &key);
    if (member == NULL)
        set->incomplete = true;
    else
        snprintf(member->user, sizeof member->user, "%s", user);
}

/* Adds the address to the users, or its alias's targets to those still to visit. */
static void visit(const struct addresses *addresses, const char *address, struct user_set *to_visit,
                  struct user_set *set)
{
    char base[USER_SIZE], moved[2 * USER_SIZE];
    drop_extension(addresses, address, base);
    const struct alias *alias = find_alias(addresses, address, base);
    if (alias == NULL) {
        add_user(set, base, MAX_RECIPIENTS);
        return;
    }
    for (size_t at = 0; at < alias->targets.len; at += strlen(alias->targets.data + at) + 1) {
        const char *target = alias->targets.data + at;
        /* "@other" means the same user in that domain. */
        int local = target[0] == '@' ? (int)local_length(address) : 0;
        if (snprintf(moved, sizeof moved, "%.*s%s", local, address, target) >= USER_SIZE)
            set->incomplete = true;
        else if (strcmp(moved, address) == 0 || strcmp(moved, base) == 0)
            add_user(set, base, MAX_RECIPIENTS);
        else
            add_user(to_visit, moved, MAX_EXPANSION);
    }
}

static bool expand(const struct addresses *addresses, const char *name, char address[USER_SIZE],
                   struct user_set *set, struct error *err)
{
    if (!read_address(addresses, name, address, err))
        return false;

    struct user_set to_visit = USER_SET_EMPTY;
    visit(addresses, address, &to_visit, set);
    for (size_t i = 0; i < to_visit.map.count; i++) {
        struct set_member next = *(const struct set_member *)map_at(&to_visit.map, i);
        visit(addresses, next.user, &to_visit, set);
    }
    set->incomplete |= to_visit.incomplete;
    map_free(&to_visit.map);
    return true;
}

void addresses_expand(const struct addresses *addresses, const char *name, struct user_set *set)
{
    char address[USER_SIZE];
    struct error err;
    if (!expand(addresses, name, address, set, &err))
        set->incomplete = true;
}

static bool choose(const struct user_set *set, const char *address, char user[USER_SIZE],
                   struct error *err)
{
    struct digest self = name_key(user, "");
    if (map_get(&set->map, &self) != NULL)
        return true;
    if (set->map.count != 1)
        return error_set(err, ERROR_INVALID, "%s is an alias for %zu mailboxes; name one mailbox",
                         address, set->map.count);
    memcpy(user, ((const struct set_member *)map_at(&set->map, 0))->user, USER_SIZE);
    return true;
}

bool addresses_resolve(const struct addresses *addresses, const char *name, char user[USER_SIZE],
                       struct error *err)
{
    if (name == NULL || name[0] == '\0') {
        user[0] = '\0';
        return true;
    }
    char address[USER_SIZE];
    struct user_set set = USER_SET_EMPTY;
    bool ok = expand(addresses, name, address, &set, err);
    if (ok) {
        drop_extension(addresses, address, user);
        ok = choose(&set, address, user, err);
    }
    map_free(&set.map);
    return ok;
}

bool addresses_add_resolved(const struct addresses *addresses, const char *name,
                            struct user_set *set)
{
    char user[USER_SIZE];
    struct error err;
    if (!addresses_resolve(addresses, name, user, &err))
        return false;
    if (user[0] != '\0')
        add_user(set, user, MAX_RECIPIENTS);
    return true;
}
