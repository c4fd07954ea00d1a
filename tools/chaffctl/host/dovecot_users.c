/* Which uids Dovecot runs the hook as, and whether chaffd lets them report. */
#include <pwd.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "tools/chaffctl/host/dovecot.h"
#include "tools/chaffctl/host/program.h"

#define SAMPLE_SIZE 20 /* users, each of whom takes one run of doveadm */

struct search {
    const struct dovecot *dovecot;
    const struct config *config;
    struct refused_users *refused;
};

/* Whether chaffd takes the two logins for one user. */
static bool is_own_mailbox(const struct config *config, const char *system_name, struct span login)
{
    struct span domain = login, local = span_cut(&domain, '@');
    return span_is_fold(login, system_name) ||
           (span_is_fold(local, system_name) && span_is_fold(domain, config->users.default_domain));
}

/* `user` is a system user's name or uid, and `login` is empty if all mailboxes have that one. */
static void note_uid(struct search *search, struct span user, struct span login)
{
    struct refused_users *refused = search->refused;
    char name[sizeof refused->names[0]];
    text_copy_printable(name, sizeof name, user);
    int64_t uid = -1;
    const struct passwd *entry =
        text_to_int(user, 0, UINT32_MAX, &uid) ? getpwuid((uid_t)uid) : getpwnam(name);
    if (entry != NULL) {
        uid = entry->pw_uid;
        snprintf(name, sizeof name, "%s", entry->pw_name);
    }
    if (config_list_has_user(span_of(search->config->hook.mailstore), uid, name) ||
        (entry != NULL && is_own_mailbox(search->config, name, login)))
        return;
    for (size_t i = 0; i < refused->count; i++)
        if (strcmp(refused->names[i], name) == 0)
            return;
    if (refused->count < COUNT_OF(refused->names))
        memcpy(refused->names[refused->count++], name, sizeof name);
}

static bool look_up(struct search *search, struct span login)
{
    char name[CONFIG_TEXT_SIZE];
    snprintf(name, sizeof name, "%.*s", (int)login.len, login.data);
    struct program_io io = { 0 };
    struct error ignored;
    bool found =
        dovecot_admin(search->dovecot, &io, &ignored, "user", "-f", "uid", "--", name, NULL) &&
        span_trim(buf_span(&io.out)).len > 0;
    if (found)
        note_uid(search, span_trim(buf_span(&io.out)), login);
    program_io_free(&io);
    return found;
}

/* Spread over the whole list, since its users may come from several userdbs or domains. */
static bool look_up_sample(struct search *search)
{
    struct program_io io = { 0 };
    struct error ignored;
    bool listed = dovecot_admin(search->dovecot, &io, &ignored, "user", "*", NULL), found = false;
    size_t count = 0, number = 0;
    for (struct span rest = buf_span(&io.out); span_cut(&rest, '\n').len > 0;)
        count++;
    for (struct span rest = buf_span(&io.out); number < count; number++) {
        struct span login = span_cut(&rest, '\n');
        if ((count - 1 - number) % (count / SAMPLE_SIZE + 1) == 0)
            found |= look_up(search, login);
    }
    program_io_free(&io);
    return listed && found;
}

void dovecot_find_refused(const struct dovecot *dovecot, const struct config *config,
                          const char *mailbox, struct refused_users *refused)
{
    *refused = (struct refused_users){ .known = !dovecot->database_users };
    struct search search = { dovecot, config, refused };
    if (mailbox != NULL && look_up(&search, span_of(mailbox)))
        refused->known = true;
    if (dovecot->database_users && look_up_sample(&search))
        refused->known = true;
    /* A database may override the settings' uid, so where it has answered, that does not count. */
    if (dovecot->database_users && refused->known && !dovecot->static_users)
        return;
    struct span user =
        dovecot_user_field(dovecot, "uid", span_of(dovecot_setting(dovecot, "mail_uid")));
    if (user.len > 0 && !span_has(user, "%"))
        note_uid(&search, user, span_of(""));
}
