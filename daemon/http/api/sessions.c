/* Signing in with a mail password, and signing out. A session is a user's token that expires. */
#include "base/when.h"
#include "daemon/http/api/handlers.h"
#include "daemon/imap/imap.h"

#define SESSION_TTL (12 * WHEN_HOUR)
#define PROBE_DOMAIN "chaffd-probe.invalid"
#define PROBE_INTERVAL WHEN_DAY
#define STATUS_UNAUTHORIZED 401
#define STATUS_TOO_MANY_REQUESTS 429

static bool takes_passwords(const struct request *request, const struct config *config,
                            struct error *err)
{
    if (config->http.imap[0] == '\0')
        return error_set(err, ERROR_CONFLICT, "this site takes no passwords; http.imap is not set");
    return request->confidential ||
           error_set(err, ERROR_DENIED, "a password is taken only over TLS or from this host");
}

bool handle_sign_in_ways(struct request *request, struct error *err)
{
    bool password = takes_passwords(request, &request->server->config, &(struct error){ 0 });
    return reply_json(request, json_pack("{s:b}", "password", password), err);
}

/* One answer for every cause. It names nobody, since people type passwords in the wrong field. */
static bool refuse(struct request *request, struct error *err)
{
    request->refusal = STATUS_UNAUTHORIZED;
    return error_set(err, ERROR_DENIED, "the address or the password is wrong");
}

/* The server is asked about the very user that the session is for, never about an alias or an
 * extension that leads to them. A name that was typed without the default domain goes without it,
 * for servers that know users by their system names. */
static void name_login(const char *typed, const char *user, const struct config *config,
                       char login[USER_SIZE])
{
    const char *at = strrchr(user, '@');
    bool bare = strchr(typed, '@') == NULL && at != NULL &&
                span_is_fold(span_of(at + 1), config->users.default_domain);
    snprintf(login, USER_SIZE, "%.*s", bare ? (int)(at - user) : USER_SIZE - 1, user);
}

/* Whether the password also opens this name at a domain that cannot exist. A refusal is slow and
 * is logged as a failed login, so it is remembered. */
static bool ignores_domains(struct request *request, const struct config *config,
                            struct imap_login login, const char *bare)
{
    _Atomic int64_t *next_probe = &request->attempts->next_probe;
    int64_t now = filter_now(request->filter);
    if (now < *next_probe)
        return false;
    char name[USER_SIZE + sizeof PROBE_DOMAIN];
    struct error err;
    snprintf(name, sizeof name, "%s@" PROBE_DOMAIN, bare);
    login.name = name;
    if (imap_log_in(&config->http, &login, &err))
        return true;
    if (err.kind == ERROR_DENIED)
        *next_probe = now + PROBE_INTERVAL;
    return false;
}

/* A server that drops the domain has checked the password of the bare name, and the address may be
 * someone else's. The user is then that of the bare name, as in the server's own reports. */
static bool settle_user(struct request *request, const struct config *config,
                        const struct imap_login *login, char user[USER_SIZE])
{
    const char *at = strrchr(login->name, '@');
    if (at == NULL || span_is_fold(span_of(at + 1), config->users.default_domain))
        return true;
    char bare[USER_SIZE], own_login[USER_SIZE];
    snprintf(bare, sizeof bare, "%.*s", (int)(at - login->name), login->name);
    if (!ignores_domains(request, config, *login, bare))
        return true;
    if (!filter_resolve(request->filter, bare, user, &(struct error){ 0 }))
        return false;
    name_login(bare, user, config, own_login);
    return strcmp(own_login, bare) == 0;
}

static bool check_password(struct request *request, const struct config *config,
                           char user[USER_SIZE], struct error *err)
{
    const struct sockaddr *client = (const struct sockaddr *)&request->client;
    request->retry_after = attempts_take(request->attempts, client, user, when_monotonic());
    if (request->retry_after > 0) {
        request->refusal = STATUS_TOO_MANY_REQUESTS;
        return error_set(err, ERROR_DENIED, "too many wrong passwords; try again in %u seconds",
                         request->retry_after);
    }
    char name[USER_SIZE];
    name_login(request_text(request, PARAM_USER), user, config, name);
    const struct imap_login login = { name, request_text(request, PARAM_PASSWORD),
                                      &request->server->stopping };
    bool ok = imap_log_in(&config->http, &login, err);
    if (!ok && err->kind == ERROR_DENIED)
        return refuse(request, err);
    attempts_give_back(request->attempts, client, user);
    return ok && (settle_user(request, config, &login, user) || refuse(request, err));
}

/* No login holds these, and they could end a line of IMAP. */
static bool has_line_break(const char *text)
{
    return strpbrk(text, "\r\n") != NULL;
}

bool handle_sign_in(struct request *request, struct error *err)
{
    struct config config;
    struct token token = { .caller.role = ROLE_USER, .session = true, .note = "session" };
    char *user = token.caller.user, secret[TOKEN_SECRET_SIZE];
    filter_config(request->filter, &config);
    if (!takes_passwords(request, &config, err))
        return false;
    if (!filter_resolve(request->filter, request_text(request, PARAM_USER), user, err) ||
        has_line_break(request_text(request, PARAM_PASSWORD)))
        return refuse(request, err);
    if (!check_password(request, &config, user, err))
        return false;
    token.caller.expires = filter_now(request->filter) + SESSION_TTL;
    return filter_token_add(request->filter, &token, secret, err) &&
           reply_json(request,
                      json_pack("{s:s, s:s, s:o}", "token", secret, "user", user, "expires",
                                report_time(token.caller.expires)),
                      err);
}

bool handle_sign_out(struct request *request, struct error *err)
{
    int64_t session = request->caller.session;
    return (session == 0 || filter_token_revoke(request->filter, session, err)) &&
           reply_json(request, json_pack("{s:b}", "ended", session != 0), err);
}
