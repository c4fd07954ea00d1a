#include "accounts/addresses.h"

#include <stdlib.h>
#include <string.h>
#include <unicode/ucasemap.h>
#include <xxhash.h>

#include "base/lines.h"
#include "base/text.h"

/* Aliases of aliases, and the names that one recipient may lead through. */
#define MAX_EXPANSION (4 * (size_t)MAX_RECIPIENTS)

/* As delimiters these are ambiguous, since mailboxes are called mary-jane too. */
#define IN_NAMES "-._"

#define NO_MAP                                                                                     \
    "; users.aliases takes the path of a text file of addresses, as in virtual(5). Without one, "  \
    "aliases are followed when Dovecot delivers"

/* A name in the map. Bare ones are kept as they are written. */
struct alias {
    struct digest key;
    struct buf targets; /* each ends in a NUL */
    bool is_pattern, is_target;
};

struct addresses {
    struct config_users config;
    UCaseMap *case_map;
    struct map aliases;
    char sure_delimiters[sizeof((struct config_users *)0)->delimiters]; /* not those IN_NAMES */
    char own_domain[USER_SIZE]; /* "@" and the default domain, folded; or "" */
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

/* Folds a name, and takes the quotation marks and backslashes out of its local part. */
static bool spell_plainly(const struct addresses *addresses, struct span name, char out[USER_SIZE],
                          struct error *err)
{
    if (!addresses_fold(addresses, name, out, err))
        return false;
    const char *from = out;
    char *to = out;
    for (bool quoted = false; *from != '\0'; from++) {
        if (*from == '"') {
            quoted = !quoted;
            continue;
        }
        from += quoted && from[0] == '\\' && from[1] != '\0' && from[1] != '"';
        *to++ = *from;
    }
    *to = '\0';
    return out[0] != '\0' || error_set(err, ERROR_INVALID, "an address is empty");
}

/* Also gives a bare name the default domain. */
static bool qualify(const struct addresses *addresses, struct span name, char out[USER_SIZE],
                    struct error *err)
{
    char whole[USER_SIZE + CONFIG_TEXT_SIZE];
    if (!spell_plainly(addresses, name, out, err))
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

static void drop_extension(const char *delimiters, const char *address, char out[USER_SIZE])
{
    size_t local = local_length(address), base = strcspn(address, delimiters);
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
    drop_extension(addresses->sure_delimiters, address, user);
    return true;
}

struct alias_file {
    struct addresses *addresses;
    struct digest last; /* the pattern that an indented line continues */
    bool started, repeated;
};

/* Takes what stands before the next separator outside quotation marks, and the separators after. */
static struct span take_word(const char **text, const char *separators)
{
    struct span word = { *text, 0 };
    for (bool quoted = false; **text != '\0' && (quoted || !strchr(separators, **text)); ++*text)
        quoted ^= **text == '"';
    word.len = (size_t)(*text - word.data);
    *text += strspn(*text, separators);
    return word;
}

static struct alias *put_alias(struct addresses *addresses, struct digest key, struct error *err)
{
    return or_no_memory(map_put(&addresses->aliases, &key), err);
}

static bool add_targets(const struct alias_file *file, const char *text, struct error *err)
{
    static const char separators[] = ", \t";
    for (text += strspn(text, separators); *text != '\0';) {
        char target[USER_SIZE], whole[USER_SIZE];
        struct span word = take_word(&text, separators);
        struct alias *alias;
        if (!spell_plainly(file->addresses, word, target, err) ||
            !qualify(file->addresses, word, whole, err) ||
            (alias = put_alias(file->addresses, name_key(whole, ""), err)) == NULL)
            return false;
        alias->is_target = true;
        alias = map_get(&file->addresses->aliases, &file->last);
        buf_add(&alias->targets, target, strlen(target) + 1);
        if (alias->targets.failed)
            return error_no_memory(err);
    }
    return true;
}

/* The errors quote nothing, since a map's definition holds a password. */
static bool check_pattern(struct span pattern, const char *rest, struct error *err)
{
    if (rest[0] == '=' || (span_has(pattern, "=") && (rest[0] == '\0' || !span_has(pattern, "@"))))
        return error_set(err, ERROR_INVALID, "this defines an SQL or LDAP map" NO_MAP);
    if (span_starts(pattern, "/") || span_starts(pattern, "!/"))
        return error_set(err, ERROR_INVALID, "this is a table of regular expressions" NO_MAP);
    return !span_ends(pattern, ":") ||
           error_set(err, ERROR_INVALID,
                     "this is the format of aliases(5); users.aliases takes that of virtual(5), "
                     "without the colon");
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
        struct span word = take_word(&targets, " \t");
        if (!check_pattern(word, targets, err) ||
            !spell_plainly(file->addresses, word, pattern, err))
            return false;
        file->last = name_key(pattern, "");
        struct alias *alias = put_alias(file->addresses, file->last, err);
        if (alias == NULL)
            return false;
        file->repeated = alias->is_pattern;
        file->started = alias->is_pattern = true;
    }
    if (!file->started)
        return error_set(err, ERROR_INVALID, "an indented line continues no alias");
    return file->repeated || add_targets(file, targets, err);
}

static bool read_aliases(struct addresses *addresses, const char *path, struct error *err)
{
    struct alias_file file = { .addresses = addresses };
    if (path[strcspn(path, ":/")] == ':')
        return error_set(err, ERROR_INVALID, "%s names a Postfix map" NO_MAP, path);
    return path[0] == '\0' || lines_read(path, read_alias_line, &file, err);
}

struct addresses *addresses_new(const struct config_users *config, struct error *err)
{
    UErrorCode status = U_ZERO_ERROR;
    struct addresses *addresses = malloc(sizeof *addresses);
    if (addresses == NULL) {
        error_no_memory(err);
        return NULL;
    }
    *addresses = (struct addresses){ *config, ucasemap_open("", 0, &status),
                                     .aliases = MAP_OF(struct alias, key) };
    char *sure = addresses->sure_delimiters, anyone[USER_SIZE];
    for (const char *delimiter = config->delimiters; *delimiter != '\0'; delimiter++)
        if (strchr(IN_NAMES, *delimiter) == NULL)
            *sure++ = *delimiter;
    if ((U_SUCCESS(status) || error_no_memory(err)) &&
        qualify(addresses, span_of("x"), anyone, err) &&
        read_aliases(addresses, config->aliases, err)) {
        snprintf(addresses->own_domain, sizeof addresses->own_domain, "%s", domain_of(anyone));
        return addresses;
    }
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

static const struct alias *get_alias(const struct addresses *addresses, const char *pattern)
{
    struct digest key = name_key(pattern, "");
    const struct alias *alias = map_get(&addresses->aliases, &key);
    return alias != NULL && alias->targets.len > 0 ? alias : NULL;
}

/* A bare pattern stands for the site's own domain, after those that name it. Gives the index of the
 * address that matched, in *which. */
static const struct alias *find_alias(const struct addresses *addresses,
                                      const char *const *candidates, size_t count, size_t *which)
{
    bool own = strcmp(domain_of(candidates[0]), addresses->own_domain) == 0;
    for (size_t i = 0; addresses->aliases.count > 0 && i < (own ? 2 * count : count); i++) {
        char pattern[USER_SIZE];
        const char *address = candidates[ *which = i % count];
        snprintf(pattern, sizeof pattern, "%.*s%s", (int)local_length(address), address,
                 i < count ? domain_of(address) : "");
        const struct alias *alias = get_alias(addresses, pattern);
        if (alias != NULL)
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

struct expansion {
    const struct addresses *addresses;
    struct user_set to_visit, *users;
};

/* Postfix passes an extension on to the target, where it matters only if it has an alias too. */
static void add_target(struct expansion *expansion, const char *target, struct span extension)
{
    char extended[2 * USER_SIZE], whole[USER_SIZE];
    snprintf(extended, sizeof extended, "%.*s%.*s%s", (int)local_length(target), target,
             (int)extension.len, extension.data, domain_of(target));
    bool matters = extension.len > 0 &&
                   qualify(expansion->addresses, span_of(extended), whole, &(struct error){ 0 }) &&
                   find_alias(expansion->addresses, &(const char *){ whole }, 1, &(size_t){ 0 });
    add_user(&expansion->to_visit, matters ? extended : target, MAX_EXPANSION);
}

/* `matched` is the address without the extension that the pattern lacks, and `self` the user that
 * it is if the alias leads back to it. */
static void follow(struct expansion *expansion, const struct alias *alias, const char *address,
                   const char *matched, const char *self)
{
    struct span extension = { address + local_length(matched),
                              local_length(address) - local_length(matched) };
    for (struct span rest = buf_span(&alias->targets); rest.len > 0;) {
        const char *target = span_cut(&rest, '\0').data;
        char moved[2 * USER_SIZE], whole[USER_SIZE];
        /* "@other" means the same user in that domain. */
        snprintf(moved, sizeof moved, "%.*s%s", target[0] == '@' ? (int)local_length(matched) : 0,
                 matched, target);
        if (!qualify(expansion->addresses, span_of(moved), whole, &(struct error){ 0 }))
            expansion->users->incomplete = true;
        else if (strcmp(whole, matched) == 0 || strcmp(whole, self) == 0)
            add_user(expansion->users, self, MAX_RECIPIENTS);
        else
            add_target(expansion, moved, extension);
    }
}

/* Adds the name to the users, or its alias's targets to those still to visit. With `is_login` it is
 * known to name a user, and is not merely an address that mail was sent to. */
static bool visit(struct expansion *expansion, const char *name, bool is_login, struct error *err)
{
    const struct addresses *addresses = expansion->addresses;
    char address[USER_SIZE], user[USER_SIZE], shortest[USER_SIZE];
    if (!read_address(addresses, name, address, err))
        return false;
    drop_extension(addresses->sure_delimiters, address, user);
    drop_extension(addresses->config.delimiters, address, shortest);

    /* mary-jane is mary with an extension only if the map knows mary, and not mary-jane. */
    struct digest key = name_key(user, "");
    const struct alias *known = map_get(&addresses->aliases, &key);
    const char *const candidates[] = { address, user, shortest };
    size_t which, count = is_login || (known != NULL && known->is_target) ? 2 : 3;
    const struct alias *alias = find_alias(addresses, candidates, count, &which);
    if (alias != NULL) {
        follow(expansion, alias, address, candidates[which], which == 2 ? shortest : user);
        return true;
    }
    /* A bare name is a local account, whose mail no catch-all takes. Nor does one take the reports
     * of those accounts, which bear the default domain here. */
    bool local = strchr(name, '@') == NULL ||
                 (is_login && strcmp(domain_of(address), addresses->own_domain) == 0);
    alias = get_alias(addresses, domain_of(address));
    if (alias != NULL && (!local || alias->targets.data[0] == '@'))
        follow(expansion, alias, address, address, user);
    else
        add_user(expansion->users, user, MAX_RECIPIENTS);
    return true;
}

static bool expand(const struct addresses *addresses, const char *name, bool is_login,
                   struct user_set *set, struct error *err)
{
    struct expansion expansion = { addresses, USER_SET_EMPTY, set };
    bool ok = visit(&expansion, name, is_login, err);
    for (size_t i = 0; i < expansion.to_visit.map.count; i++) {
        struct set_member next = *(const struct set_member *)map_at(&expansion.to_visit.map, i);
        set->incomplete |= !visit(&expansion, next.user, false, &(struct error){ 0 });
    }
    set->incomplete |= expansion.to_visit.incomplete;
    map_free(&expansion.to_visit.map);
    return ok;
}

void addresses_expand(const struct addresses *addresses, const char *name, struct user_set *set)
{
    if (!expand(addresses, name, false, set, &(struct error){ 0 }))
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
    bool ok =
        read_address(addresses, name, address, err) && expand(addresses, name, true, &set, err);
    if (ok) {
        drop_extension(addresses->sure_delimiters, address, user);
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
