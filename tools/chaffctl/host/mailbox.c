#include "tools/chaffctl/host/mailbox.h"

#include <sysexits.h>

#include "base/text.h"
#include "mailbox/folders.h"

/* doveadm's words for one message. */
#define ONE_COPY(copy) "mailbox-guid", (copy)->folder_guid, "uid", (copy)->uid

/* The Inbox's namespace, as the start of its settings' names: "namespace inbox/". */
static struct span inbox_section(const struct dovecot *dovecot)
{
    const char *name;
    json_t *value;
    json_object_foreach (dovecot->settings, name, value) {
        struct span key = span_of(name);
        if (span_starts(key, "namespace") && span_ends(key, "/inbox") &&
            span_is(span_of(json_string_value(value)), "yes"))
            return span_take(&key, key.len - strlen("inbox"));
    }
    return span_of("namespace inbox/");
}

static const char *inbox_setting(const struct dovecot *dovecot, const char *name)
{
    const struct span section = inbox_section(dovecot);
    char key[2 * MAILBOX_FOLDER_SIZE];
    snprintf(key, sizeof key, "%.*s%s", (int)section.len, section.data, name);
    return dovecot_setting(dovecot, key);
}

/* doveconf quotes some names, and dovecot_read() turns their slashes into underscores. */
static bool has_junk_use(const struct dovecot *dovecot, struct span folder)
{
    static const char *const quotes[] = { "", "\"" };
    char name[MAILBOX_FOLDER_SIZE], key[MAILBOX_FOLDER_SIZE + 32];
    text_copy_printable(name, sizeof name, folder);
    for (char *slash = name; (slash = strchr(slash, '/')) != NULL;)
        *slash = '_';
    for (size_t i = 0; i < COUNT_OF(quotes); i++) {
        snprintf(key, sizeof key, "mailbox %s%s%s/special_use", quotes[i], name, quotes[i]);
        if (strstr(inbox_setting(dovecot, key), "\\Junk") != NULL)
            return true;
    }
    return false;
}

/* Why a folder would be the one for spam, in the delivery script's order, the weakest first. */
enum junk_sign {
    JUNK_NOT,
    JUNK_KNOWN_NAME,
    JUNK_CONFIGURED,
    JUNK_SPECIAL_USE
};

static enum junk_sign junk_sign_of(const struct dovecot *dovecot, const char *prefix,
                                   struct span whole_name)
{
    struct span configured = span_of(dovecot_script_setting(dovecot, "junk")), name = whole_name;
    struct folder_rules rules = { 0 };
    char text[MAILBOX_FOLDER_SIZE];
    if (!span_starts(name, prefix))
        return JUNK_NOT;
    span_take(&name, strlen(prefix));
    if (has_junk_use(dovecot, name))
        return JUNK_SPECIAL_USE;
    if (span_equal(name, span_cut(&configured, '|')))
        return JUNK_CONFIGURED;
    /* Only at the top level: below it may lie the shared Junk folder of another user. */
    text_copy_printable(text, sizeof text, name);
    return strpbrk(text, "./") == NULL && folder_role(&rules, text) == FOLDER_JUNK ? JUNK_KNOWN_NAME
                                                                                   : JUNK_NOT;
}

static void choose_junk(struct mailbox *mailbox, struct span folders)
{
    const char *prefix = inbox_setting(mailbox->dovecot, "prefix");
    enum junk_sign best = JUNK_NOT;
    snprintf(mailbox->junk, sizeof mailbox->junk, "%sJunk", prefix);
    while (folders.len > 0) {
        struct span folder = span_cut(&folders, '\n');
        enum junk_sign sign = junk_sign_of(mailbox->dovecot, prefix, folder);
        if (sign > best) {
            best = sign;
            snprintf(mailbox->junk, sizeof mailbox->junk, "%.*s", (int)folder.len, folder.data);
        }
    }
    mailbox->has_junk = best != JUNK_NOT;
}

static bool open_login(struct mailbox *mailbox, struct span login, struct error *err)
{
    struct program_io io = { 0 };
    snprintf(mailbox->login, sizeof mailbox->login, "%.*s", (int)login.len, login.data);
    /* A sender chooses the recipient's name, and to doveadm these would mean many users. */
    bool is_pattern = strpbrk(mailbox->login, "*?") != NULL;
    bool ok = !is_pattern && dovecot_admin(mailbox->dovecot, &io, err, "mailbox", "list", "-u",
                                           mailbox->login, NULL);
    if (ok)
        choose_junk(mailbox, buf_span(&io.out));
    else if (is_pattern || io.exit_status == EX_NOUSER)
        error_format(err, ERROR_MISSING, "Dovecot has no user %s", mailbox->login);
    else
        err->kind = ERROR_UNAVAILABLE;
    program_io_free(&io);
    return ok;
}

bool mailbox_open(struct mailbox *mailbox, const struct dovecot *dovecot, const char *user,
                  const char *default_domain, struct error *err)
{
    struct span domain = span_of(user), local_part = span_cut(&domain, '@');
    *mailbox = (struct mailbox){ .dovecot = dovecot };
    return open_login(mailbox, span_of(user), err) ||
           (err->kind == ERROR_MISSING && domain.len > 0 && span_is_fold(domain, default_domain) &&
            open_login(mailbox, local_part, err));
}

/* Passes over the line of headings. */
static void read_copy(const struct mailbox *mailbox, struct span line, mailbox_copies *copies)
{
    struct span uid = span_cut(&line, '\t'), guid = span_cut(&line, '\t');
    char flags[MAILBOX_FOLDER_SIZE];
    text_copy_printable(flags, sizeof flags, span_cut(&line, '\t'));
    struct mailbox_copy copy = {
        .in_inbox = span_is(line, "INBOX"),
        .in_junk = span_is(line, mailbox->junk),
        .read = words_have(flags, "\\Seen") || words_have(flags, "\\Flagged") ||
                words_have(flags, "\\Answered"),
        .deleted = words_have(flags, "\\Deleted"),
    };
    text_copy_printable(copy.uid, sizeof copy.uid, uid);
    text_copy_printable(copy.folder_guid, sizeof copy.folder_guid, guid);
    if (text_to_int(uid, 1, UINT32_MAX, &(int64_t){ 0 }))
        array_add(copies, copy);
}

bool mailbox_search(const struct mailbox *mailbox, const char *scan_id, int64_t scanned, bool named,
                    mailbox_copies *copies, struct error *err)
{
    char since[24], until[24];
    snprintf(since, sizeof since, "%lld", (long long)scanned - MAILBOX_SLACK);
    snprintf(until, sizeof until, "%lld",
             (long long)scanned + (named ? -MAILBOX_SLACK : MAILBOX_SLACK));
    struct program_io io = { 0 };
    bool ok = dovecot_admin(mailbox->dovecot, &io, err, "-f", "tab", "fetch", "-u", mailbox->login,
                            "uid mailbox-guid flags mailbox", "since", since, "(", "before", until,
                            "or", "header", "X-Chaffd-Id", scan_id, ")", NULL);
    for (struct span rest = buf_span(&io.out);
         ok && rest.len > 0 && copies->count < MAILBOX_MAX_COPIES;)
        read_copy(mailbox, span_cut(&rest, '\n'), copies);
    program_io_free(&io);
    return ok && (!copies->failed || error_no_memory(err));
}

bool mailbox_fetch(const struct mailbox *mailbox, const struct mailbox_copy *copy,
                   struct program_io *io, struct span *message, struct error *err)
{
    bool ok = dovecot_admin(mailbox->dovecot, io, err, "-f", "pager", "fetch", "-u", mailbox->login,
                            "text", ONE_COPY(copy), NULL);
    *message = buf_span(&io->out);
    span_cut(message, '\n'); /* the field's name */
    return ok;
}

bool mailbox_move(const struct mailbox *mailbox, const struct mailbox_copy *copy, bool to_junk,
                  struct error *err)
{
    struct program_io made = { 0 }, moved = { 0 };
    bool ok = (!to_junk || mailbox->has_junk ||
               dovecot_admin(mailbox->dovecot, &made, err, "mailbox", "create", "-u",
                             mailbox->login, "-s", mailbox->junk, NULL)) &&
              dovecot_admin(mailbox->dovecot, &moved, err, "move", "-u", mailbox->login,
                            to_junk ? mailbox->junk : "INBOX", ONE_COPY(copy), NULL);
    program_io_free(&made);
    program_io_free(&moved);
    return ok;
}
