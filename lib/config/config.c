#include "config/config.h"

#include <assert.h>
#include <ini.h>
#include <stdio.h>
#include <string.h>

#include "base/buf.h"
#include "base/lines.h"
#include "base/text.h"
#include "config/keys.h"

#define MAX_FILE_SIZE (1 << 20)

void config_defaults(struct config *config)
{
    memset(config, 0, sizeof *config);
    for (size_t i = 0; i < config_key_count; i++) {
        struct error err;
        bool ok = key_parse(&config_keys[i], span_of(config_keys[i].initial), config, &err);
        assert(ok);
        (void)ok;
    }
}

static bool unknown_key(struct span name, struct error *err)
{
    struct span last = span_after_last(name, '.');
    for (size_t i = 0; i < config_key_count; i++)
        if (span_is_fold(last, strchr(config_keys[i].name, '.') + 1))
            return error_set(err, ERROR_INVALID, "unknown key %.*s; did you mean %s?",
                             (int)name.len, name.data, config_keys[i].name);
    return error_set(err, ERROR_INVALID, "unknown key %.*s", (int)name.len, name.data);
}

static bool set_key(struct config *config, struct span name, struct span value, struct error *err)
{
    for (size_t i = 0; i < config_key_count; i++) {
        const struct key *key = &config_keys[i];
        if (span_is_fold(name, key->name))
            return key_parse(key, span_unquote(value), config, err) ||
                   error_set(err, err->kind, "%s: %s", key->name, err->text);
    }
    return unknown_key(name, err);
}

bool config_assign(struct config *config, const char *assignment, struct error *err)
{
    const char *equals = strchr(assignment, '=');
    if (equals == NULL)
        return error_set(err, ERROR_INVALID, "\"%s\" is not SECTION.KEY=VALUE", assignment);
    struct span name = { assignment, (size_t)(equals - assignment) };
    return set_key(config, span_trim(name), span_trim(span_of(equals + 1)), err);
}

struct parse {
    struct config *config;
    struct span rest, line;
    int number, refused_number;
    struct error *err;
};

static bool collect_line(void *context, struct span line, unsigned number, struct error *err)
{
    (void)number;
    struct buf *text = context;
    buf_add(text, line.data, line.len);
    buf_add_char(text, '\n');
    if (text->len > MAX_FILE_SIZE)
        return error_set(err, ERROR_TOO_LARGE, "the file is larger than %d bytes", MAX_FILE_SIZE);
    return !text->failed || error_no_memory(err);
}

/* inih tells its handler no line numbers, so they are counted here. It gets only as much of a line
 * as it has room for, which is enough for a section or a key. */
static char *next_line(char *out, int size, void *context)
{
    struct parse *parse = context;
    if (parse->rest.len == 0 || parse->refused_number != 0)
        return NULL;
    /* Trimmed, because inih takes an indented line to continue the one before. */
    parse->line = span_trim(span_cut(&parse->rest, '\n'));
    int room = size - (int)sizeof "\n", len = (int)parse->line.len;
    snprintf(out, (size_t)size, "%.*s\n", len < room ? len : room, parse->line.data);
    parse->number++;
    return out;
}

/* From the whole line: inih's own value ends at 200 bytes, and at a comment sign inside quotes. */
static struct span value_of(struct span line)
{
    span_take(&line, strcspn(line.data, "=:") + 1);
    line = span_trim(line);
    size_t end = 0;
    if (span_starts_fold(line, "\""))
        for (end = 1; end < line.len && line.data[end] != '"';)
            end++;
    for (; end < line.len; end++)
        if ((line.data[end] == '#' || line.data[end] == ';') &&
            (end == 0 || ascii_is_space(line.data[end - 1])))
            break;
    return span_trim(span_take(&line, end));
}

static int take_pair(void *context, const char *section, const char *name, const char *value)
{
    (void)value;
    struct parse *parse = context;
    struct span trimmed = span_trim(span_of(section));
    char key[128];
    snprintf(key, sizeof key, "%.*s%s%s", (int)trimmed.len, trimmed.data,
             trimmed.len > 0 ? "." : "", name);
    if (set_key(parse->config, span_of(key), value_of(parse->line), parse->err))
        return 1;
    parse->refused_number = parse->number;
    return 0;
}

static bool parse_text(struct config *config, const char *path, struct span text, struct error *err)
{
    struct parse parse = { .config = config, .rest = text, .err = err };
    int bad_line = ini_parse_stream(next_line, &parse, take_pair, &parse);
    if (bad_line == 0)
        return true;
    return error_set(err, ERROR_INVALID, "%s:%d: %s", path, bad_line,
                     bad_line == parse.refused_number ? err->text
                                                      : "expected [SECTION] or KEY = VALUE");
}

bool config_read(struct config *config, const char *path, struct error *err)
{
    struct buf text = { 0 };
    bool ok = lines_read(path, collect_line, &text, err) &&
              parse_text(config, path, span_of(buf_text(&text)), err);
    buf_free(&text);
    return ok;
}

static bool check_traps(const struct config *config, struct error *err)
{
    for (struct span rest = span_of(config->learning.traps), trap;
         config_list_next(&rest, &trap);) {
        if (!span_has(trap, "@") || span_ends(trap, "@") || span_has(trap, "<"))
            return error_set(err, ERROR_INVALID,
                             "learning.traps takes plain addresses and @domains, not %.*s",
                             (int)trap.len, trap.data);
        if (!config->history.text)
            return error_set(err, ERROR_INVALID, "learning.traps needs history.text");
    }
    return true;
}

bool config_check(const struct config *config, struct error *err)
{
    const struct config_policy *policy = &config->policy;
    if (policy->unsure > policy->spam)
        return error_set(err, ERROR_INVALID, "policy.unsure (%g) is above policy.spam (%g)",
                         policy->unsure, policy->spam);
    if ((config->http.tls_certificate[0] == '\0') != (config->http.tls_key[0] == '\0'))
        return error_set(err, ERROR_INVALID,
                         "http.tls_certificate and http.tls_key must be set together");
    struct span spam = span_of(config->report.spam), address;
    while (config_list_next(&spam, &address))
        if (config_list_has(span_of(config->report.ham), address))
            return error_set(err, ERROR_INVALID, "%.*s is in both report.spam and report.ham",
                             (int)address.len, address.data);
    return check_traps(config, err);
}

static void tell(const struct key *key, const struct config *config, config_setting_fn *each,
                 void *context)
{
    char value[CONFIG_TEXT_SIZE];
    key_format(key, config, value);
    each(context, &(struct config_setting){
                      .key = key->name, .value = value, .secret = (key->flags & KEY_SECRET) != 0 });
}

void config_walk(const struct config *config, config_setting_fn *each, void *context)
{
    for (size_t i = 0; i < config_key_count; i++)
        tell(&config_keys[i], config, each, context);
}

void config_keep_fixed(struct config *next, const struct config *running, config_setting_fn *each,
                       void *context)
{
    for (size_t i = 0; i < config_key_count; i++) {
        const struct key *key = &config_keys[i];
        char *asked = (char *)next + key->offset;
        const char *kept = (const char *)running + key->offset;
        if ((key->flags & KEY_FIXED) != 0 && memcmp(asked, kept, key->size) != 0) {
            tell(key, next, each, context);
            memcpy(asked, kept, key->size);
        }
    }
}

static bool is_separator(char c)
{
    return c == ',' || ascii_is_space(c);
}

bool config_list_next(struct span *list, struct span *item)
{
    while (list->len > 0 && is_separator(list->data[0]))
        span_take(list, 1);
    size_t len = 0;
    while (len < list->len && !is_separator(list->data[len]))
        len++;
    *item = span_take(list, len);
    return len > 0;
}

bool config_list_has(struct span list, struct span wanted)
{
    for (struct span item; config_list_next(&list, &item);)
        if (item.len == wanted.len && strncasecmp(item.data, wanted.data, item.len) == 0)
            return true;
    return false;
}

bool config_list_has_user(struct span list, int64_t uid, const char *name)
{
    for (struct span item; config_list_next(&list, &item);) {
        struct span end = item, start = span_cut(&end, '-');
        int64_t first, last;
        if (text_to_int(start, 0, UINT32_MAX, &first) &&
                    text_to_int(start.len < item.len ? end : start, 0, UINT32_MAX, &last)
                ? first <= uid && uid <= last
                : name != NULL && span_is(item, name))
            return true;
    }
    return false;
}
