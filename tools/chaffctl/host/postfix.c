#include "tools/chaffctl/host/postfix.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/text.h"
#include "tools/chaffctl/fields.h"
#include "tools/chaffctl/host/program.h"

#define MAX_WORDS 8

/* Runs one of Postfix's programs on this instance, with up to three arguments. */
static bool ask(const struct postfix *postfix, const char *program, const char *const arguments[3],
                struct buf *out, struct error *err)
{
    const char *words[MAX_WORDS] = { program, "-c", postfix->folder };
    memcpy((void *)(words + (postfix->folder != NULL ? 3 : 1)), (const void *)arguments,
           3 * sizeof *arguments);
    return program_output(words, out, err);
}

/* The service's own value, or NULL. */
static const char *service_setting(const struct postfix *postfix, const char *name)
{
    char key[512];
    snprintf(key, sizeof key, "%s/%s", postfix->service, name);
    return json_string_value(json_object_get(postfix->settings, key));
}

bool postfix_overrides(const struct postfix *postfix, const char *name)
{
    return service_setting(postfix, name) != NULL;
}

const char *postfix_setting(const struct postfix *postfix, const char *name)
{
    const char *own = service_setting(postfix, name);
    return own != NULL ? own : field_text(postfix->settings, name);
}

/* Port 25 is best, or the smtpd behind postscreen, and failing those the first. */
static void consider_service(struct postfix *postfix, struct span name, struct span command)
{
    if (!span_ends(name, "/command") || !span_is(span_cut(&command, ' '), "smtpd"))
        return;
    bool public = span_starts_fold(name, "smtp/inet") || span_starts_fold(name, "25/inet") ||
                  span_has(name, ":25/inet") || span_has(name, ":smtp/inet") ||
                  span_has(name, "/pass/");
    if (public || postfix->service[0] == '\0')
        snprintf(postfix->service, sizeof postfix->service, "%.*s",
                 (int)(name.len - strlen("/command")), name.data);
}

static bool read_settings(struct postfix *postfix, struct error *err)
{
    /* main.cf, then master.cf's columns, then its -o options. */
    static const char *const listings[] = { "-x", "-F", "-xP" };
    struct buf out = { 0 };
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT_OF(listings); i++)
        ok = ask(postfix, "postconf", (const char *[3]){ listings[i] }, &out, err);
    for (struct span rest = buf_span(&out); ok && rest.len > 0;) {
        struct span value = span_cut(&rest, '\n'), name = span_trim(span_cut(&value, '='));
        value = span_trim(value);
        consider_service(postfix, name, value);
        ok = json_object_setn_new_nocheck(postfix->settings, name.data, name.len,
                                          text_json(value)) == 0 ||
             error_no_memory(err);
    }
    buf_free(&out);
    return ok;
}

static void read_endpoint(const struct postfix *postfix, struct span endpoint,
                          struct listen_address *address)
{
    struct span kind = span_cut(&endpoint, ':');
    if (endpoint.len == 0)
        return;
    if (span_is(kind, "inet")) {
        char text[sizeof address->name];
        struct error ignored;
        text_copy_printable(text, sizeof text, endpoint);
        if (!listen_address_parse(text, address, &ignored))
            address->kind = ADDRESS_OFF;
        return;
    }
    bool absolute = endpoint.data[0] == '/';
    address->kind = ADDRESS_UNIX;
    snprintf(address->name, sizeof address->name, "%s%s%.*s",
             absolute && !postfix->chroot ? "" : postfix_setting(postfix, "queue_directory"),
             absolute ? "" : "/", (int)endpoint.len, endpoint.data);
}

/* The ports are those of Debian's files and of the two programs' own examples. */
static bool is_verifier(const struct postfix_milter *milter)
{
    unsigned port = milter->address.port;
    return span_has(milter->text, "dkim") || span_has(milter->text, "dmarc") || port == 8891 ||
           port == 8893 || port == 12301 || port == 12345 || port == 54321;
}

static bool is_spam_filter(const struct postfix_milter *milter)
{
    return milter->address.port == 11332 || span_has(milter->text, "rspamd") ||
           span_has(milter->text, "spamass") || span_has(milter->text, "amavis") ||
           span_has(milter->text, "mimedefang");
}

bool postfix_milter_informs(const struct postfix_milter *milter)
{
    return milter->verifies || milter->filters;
}

const struct postfix_milter *postfix_find_filter(const struct postfix *postfix)
{
    for (size_t i = 0; i < postfix->milter_count; i++)
        if (postfix->milters[i].filters)
            return &postfix->milters[i];
    return NULL;
}

/* ENDPOINT, or { ENDPOINT, NAME=VALUE, { NAME = VALUE }, ... } */
static struct postfix_milter read_milter(const struct postfix *postfix, struct span text)
{
    struct postfix_milter milter = {
        .text = text, .default_action = span_of(postfix_setting(postfix, "milter_default_action"))
    };
    struct span rest = text, item = { 0 };
    if (text.len > 1 && text.data[0] == '{')
        rest = (struct span){ text.data + 1, text.len - 2 };
    words_next(&rest, &item);
    read_endpoint(postfix, item, &milter.address);
    while (words_next(&rest, &item)) {
        if (item.len > 1 && item.data[0] == '{')
            item = (struct span){ item.data + 1, item.len - 2 };
        if (span_is(span_trim(span_cut(&item, '=')), "default_action"))
            milter.default_action = span_trim(item);
    }
    milter.verifies = is_verifier(&milter);
    milter.filters = is_spam_filter(&milter);
    return milter;
}

bool postfix_read(struct postfix *postfix, const char *folder, struct error *err)
{
    *postfix = (struct postfix){ .folder = folder, .settings = json_object() };
    if (!read_settings(postfix, err))
        return false;
    /* Before compatibility level 1, "-" in that column meant yes. */
    const char *chroot = postfix_setting(postfix, "chroot");
    postfix->chroot =
        chroot[0] == 'y' ||
        (chroot[0] == '-' && postfix_setting(postfix, "compatibility_level")[0] == '0');

    struct span rest = span_of(postfix_setting(postfix, "smtpd_milters")), item;
    while (words_next(&rest, &item)) {
        if (postfix->milter_count == POSTFIX_MAX_MILTERS)
            return error_set(err, ERROR_TOO_LARGE, "smtpd_milters lists more than %d milters",
                             POSTFIX_MAX_MILTERS);
        postfix->milters[postfix->milter_count++] = read_milter(postfix, item);
    }
    return true;
}

const char *reachable_host(const struct listen_address *listener)
{
    if (strcmp(listener->name, "0.0.0.0") == 0 || strcmp(listener->name, "localhost") == 0)
        return "127.0.0.1";
    return strcmp(listener->name, "::") == 0 ? "::1" : listener->name;
}

static bool leads_to(const struct listen_address *named, const struct listen_address *listener)
{
    if (named->kind != listener->kind || named->kind == ADDRESS_OFF)
        return false;
    if (named->kind == ADDRESS_TCP)
        return named->port == listener->port &&
               (strcmp(reachable_host(named), reachable_host(listener)) == 0 ||
                strcmp(listener->name, "0.0.0.0") == 0 || strcmp(listener->name, "::") == 0);
    struct stat a, b;
    return strcmp(named->name, listener->name) == 0 ||
           (stat(named->name, &a) == 0 && stat(listener->name, &b) == 0 && a.st_dev == b.st_dev &&
            a.st_ino == b.st_ino);
}

int postfix_find_milter(const struct postfix *postfix, const struct listen_address *listener)
{
    for (size_t i = 0; i < postfix->milter_count; i++)
        if (leads_to(&postfix->milters[i].address, listener))
            return (int)i;
    return -1;
}

int postfix_find_meant_milter(const struct postfix *postfix, const struct listen_address *listener)
{
    for (size_t i = 0; i < postfix->milter_count; i++)
        if (listener->kind == ADDRESS_UNIX && span_has(postfix->milters[i].text, listener->name))
            return (int)i;
    return postfix_find_milter(postfix, listener);
}

bool postfix_name_milter(const struct postfix *postfix, const struct listen_address *listener,
                         struct buf *out)
{
    if (listener->kind == ADDRESS_TCP) {
        const char *host = reachable_host(listener);
        bool v6 = strchr(host, ':') != NULL;
        buf_printf(out, "inet:%s%s%s:%u", v6 ? "[" : "", host, v6 ? "]" : "", listener->port);
        return true;
    }
    const char *queue = postfix_setting(postfix, "queue_directory");
    size_t len = strlen(queue);
    bool inside = strncmp(listener->name, queue, len) == 0 && listener->name[len] == '/';
    if (listener->kind == ADDRESS_OFF || (postfix->chroot && !inside))
        return false;
    buf_printf(out, "unix:%s", listener->name + (inside ? len + 1 : 0));
    return true;
}

bool postfix_strips_header(const struct postfix *postfix, const char *header)
{
    static const char *const actions[] = { "IGNORE", "STRIP", "REPLACE", "REJECT", "DISCARD" };
    if (words_have(postfix_setting(postfix, "receive_override_options"), "no_header_body_checks"))
        return false;
    struct span rest = span_of(postfix_setting(postfix, "header_checks")), item;
    struct buf action = { 0 };
    /* The first table with an answer decides. postmap fails if it has none. */
    for (bool answered = false; !answered && words_next(&rest, &item);) {
        char table[PATH_MAX];
        struct error ignored;
        text_copy_printable(table, sizeof table, item);
        answered =
            ask(postfix, "postmap", (const char *[3]){ "-q", header, table }, &action, &ignored);
    }
    struct span words = buf_span(&action);
    bool strips = words_next(&words, &item) && text_choice(item, actions, COUNT_OF(actions)) >= 0;
    buf_free(&action);
    return strips;
}

bool postfix_delimiters_known(const struct postfix *postfix, const char *known)
{
    const char *delimiters = postfix_setting(postfix, "recipient_delimiter");
    return delimiters[strspn(delimiters, known)] == '\0';
}
