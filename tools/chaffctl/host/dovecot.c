#include "tools/chaffctl/host/dovecot.h"

#include <pwd.h>
#include <string.h>

#include "base/text.h"
#include "tools/chaffctl/fields.h"
#include "tools/chaffctl/host/program.h"

/* "# 2.3.19.1 (9b53102964): /etc/dovecot/dovecot.conf" */
static void read_banner(struct dovecot *dovecot, struct span line)
{
    span_cut(&line, ' ');
    text_copy_printable(dovecot->version, sizeof dovecot->version, span_cut(&line, ' '));
    span_cut(&line, ':');
    text_copy_printable(dovecot->file, sizeof dovecot->file, span_trim(line));
}

/* `path` holds the open sections, each ended by a slash. */
static bool read_line(struct dovecot *dovecot, struct buf *path, struct span line)
{
    if (line.len == 0 || line.data[0] == '#')
        return true;
    struct span value = line, name = span_trim(span_cut(&value, '='));
    size_t sections = path->len;
    if (span_is(line, "}")) {
        while (path->len > 0 && (path->len == sections || path->data[path->len - 1] != '/'))
            path->len--;
    } else if (name.len == line.len) {
        name = span_trim(span_cut(&line, '{'));
        /* A listener's name may hold a slash of its own. */
        for (size_t i = 0; i < name.len; i++)
            buf_add_char(path, name.data[i] == '/' ? '_' : name.data[i]);
        buf_add_char(path, '/');
    } else {
        buf_add(path, name.data, name.len);
        if (json_object_set_new_nocheck(dovecot->settings, buf_text(path),
                                        text_json(span_trim(value))) != 0)
            return false;
        path->len = sections;
    }
    return !path->failed;
}

static void find_mail_user(struct dovecot *dovecot)
{
    static const char *const lists[] = { "userdb/default_fields", "userdb/args",
                                         "userdb/override_fields" };
    struct span user = span_of(dovecot_setting(dovecot, "mail_uid"));
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        user = words_value(dovecot_setting(dovecot, lists[i]), "uid", user);
    if (!span_has(user, "%"))
        text_copy_printable(dovecot->mail_user, sizeof dovecot->mail_user, user);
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
    find_mail_user(dovecot);
    buf_free(&out);
    buf_free(&path);
    return ok;
}

const char *dovecot_setting(const struct dovecot *dovecot, const char *name)
{
    return field_text(dovecot->settings, name);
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

bool dovecot_is_supported(const struct dovecot *dovecot)
{
    return span_starts_fold(span_of(dovecot->version), "2.3");
}

/* -1 for a name that this host does not know. */
static int64_t uid_of(struct span user)
{
    int64_t uid = -1;
    char name[256];
    text_copy_printable(name, sizeof name, user);
    const struct passwd *entry = text_to_int(user, 0, UINT32_MAX, &uid) ? NULL : getpwnam(name);
    return entry != NULL ? entry->pw_uid : uid;
}

bool dovecot_is_trusted(const struct dovecot *dovecot, const struct config *config)
{
    int64_t uid = uid_of(span_of(dovecot->mail_user));
    for (struct span rest = span_of(config->hook.mailstore), item; words_next(&rest, &item);)
        if (span_is(item, dovecot->mail_user) || (uid >= 0 && uid_of(item) == uid))
            return true;
    return dovecot->mail_user[0] == '\0';
}
