#include "tools/chaffctl/host/dovecot.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "tools/chaffctl/host/program.h"

#define SAMPLE_FOLDER CHAFFD_DATADIR "/chaffd/dovecot/"
#define MAX_WORDS 24

/* "# 2.3.19.1 (9b53102964): /etc/dovecot/dovecot.conf" */
static void read_banner(struct dovecot *dovecot, struct span line)
{
    span_cut(&line, ' ');
    text_copy_printable(dovecot->version, sizeof dovecot->version, span_cut(&line, ' '));
    span_cut(&line, ':');
    text_copy_printable(dovecot->file, sizeof dovecot->file, span_trim(line));
    dovecot->old_syntax = span_starts_fold(span_of(dovecot->version), "2.3");
    if (dovecot->old_syntax)
        dovecot->sample = SAMPLE_FOLDER "95-chaffd.conf";
    else if (span_starts_fold(span_of(dovecot->version), "2.4"))
        dovecot->sample = SAMPLE_FOLDER "2.4/95-chaffd.conf";
}

/* Called at the end of a userdb section. In 2.4 its name stands for a driver that is not set. */
static void note_userdb(struct dovecot *dovecot)
{
    const char *driver = dovecot_setting(dovecot, "userdb/driver");
    if (strcmp(driver, "passwd") == 0)
        dovecot->system_users = true;
    else if (strcmp(driver, "static") == 0)
        dovecot->static_users = true;
    else if (strcmp(driver, "prefetch") != 0)
        dovecot->database_users = true;
}

/* A plugin section inside another keeps its name, so that its brace does not close the outer. */
static void open_section(struct dovecot *dovecot, struct buf *path, struct span name)
{
    struct span label = name, kind = span_cut(&label, ' ');
    if (span_is(kind, "plugin") && path->len == 0)
        return;
    if (span_is(kind, "userdb")) {
        json_object_set_new(dovecot->settings, "userdb/driver", text_json(label));
        name = kind;
    }
    /* A listener's name may hold a slash of its own. */
    for (size_t i = 0; i < name.len; i++)
        buf_add_char(path, name.data[i] == '/' ? '_' : name.data[i]);
    buf_add_char(path, '/');
}

/* `path` holds the open sections, each ended by a slash. */
static bool read_line(struct dovecot *dovecot, struct buf *path, struct span line)
{
    if (line.len == 0 || line.data[0] == '#')
        return true;
    struct span value = line, name = span_trim(span_cut(&value, '='));
    size_t sections = path->len;
    if (span_is(line, "}")) {
        if (span_is(buf_span(path), "userdb/"))
            note_userdb(dovecot);
        while (path->len > 0 && (path->len == sections || path->data[path->len - 1] != '/'))
            path->len--;
    } else if (name.len == line.len) {
        open_section(dovecot, path, span_trim(span_cut(&line, '{')));
    } else {
        buf_add(path, name.data, name.len);
        if (json_object_set_new_nocheck(dovecot->settings, buf_text(path),
                                        text_json(span_unquote(span_trim(value)))) != 0)
            return false;
        path->len = sections;
    }
    return !path->failed;
}

bool dovecot_read(struct dovecot *dovecot, const char *file, struct error *err)
{
    *dovecot = (struct dovecot){ .settings = json_object() };
    const char *words[] = { "doveconf", "-n", file != NULL ? "-c" : NULL, file, NULL };
    struct buf out = { 0 }, path = { 0 };
    bool ok = program_output(words, &out, err);
    struct span rest = buf_span(&out);
    read_banner(dovecot, span_cut(&rest, '\n'));
    while (ok && rest.len > 0)
        ok = read_line(dovecot, &path, span_trim(span_cut(&rest, '\n'))) || error_no_memory(err);
    buf_free(&out);
    buf_free(&path);
    return ok;
}

const char *dovecot_setting(const struct dovecot *dovecot, const char *name)
{
    const char *value = json_string_value(json_object_get(dovecot->settings, name));
    return value != NULL ? value : "";
}

const char *dovecot_mention(const struct dovecot *dovecot, const char *text)
{
    const char *name;
    json_t *value;
    json_object_foreach (dovecot->settings, name, value)
        if (strstr(json_string_value(value), text) != NULL)
            return json_string_value(value);
    return NULL;
}

const char *dovecot_script_setting(const struct dovecot *dovecot, const char *name)
{
    char setting[128];
    snprintf(setting, sizeof setting, "%schaffd_%s",
             dovecot->old_syntax ? "sieve_env_" : "sieve_environment/", name);
    return dovecot_setting(dovecot, setting);
}

bool dovecot_lists(const struct dovecot *dovecot, const char *name, const char *word)
{
    char member[128], added[128];
    snprintf(member, sizeof member, "%s/%s", name, word);
    snprintf(added, sizeof added, "+%s", word);
    const char *list = dovecot_setting(dovecot, name);
    return words_have(list, word) || words_have(list, added) ||
           strcmp(dovecot_setting(dovecot, member), "yes") == 0;
}

bool dovecot_is_remote(const struct dovecot *dovecot)
{
    return dovecot_script_setting(dovecot, "url")[0] != '\0';
}

struct span dovecot_user_field(const struct dovecot *dovecot, const char *name,
                               struct span otherwise)
{
    static const char *const lists[] = { "userdb/default_fields", "userdb/args",
                                         "userdb/override_fields" };
    static const char *const suffixes[] = { ":default", "" };
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        otherwise = words_value(dovecot_setting(dovecot, lists[i]), name, otherwise);
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        char setting[64];
        snprintf(setting, sizeof setting, "userdb/fields/%s%s", name, suffixes[i]);
        if (dovecot_setting(dovecot, setting)[0] != '\0')
            otherwise = span_of(dovecot_setting(dovecot, setting));
    }
    return otherwise;
}

bool dovecot_admin(const struct dovecot *dovecot, struct program_io *io, struct error *err, ...)
{
    const char *words[MAX_WORDS + 1] = { "doveadm", "-c", dovecot->file };
    va_list args;
    va_start(args, err);
    for (size_t i = 3; i < MAX_WORDS && (words[i] = va_arg(args, const char *)) != NULL;)
        i++;
    va_end(args);
    return program_run(words, io, err);
}
