/* Tokens, and the sign-in links that carry one. */

#include "base/text.h"
#include "base/when.h"
#include "config/address.h"
#include "daemon/http/api/handlers.h"
#include "report/pager.h"

#define LINK_DEFAULT_TTL WHEN_HOUR
#define LINK_MAX_TTL (30 * WHEN_DAY)

static void list_token(void *pager, const struct token *token)
{
    char key[PAGER_KEY_SIZE];
    snprintf(key, sizeof key, "%019lld", (long long)token->id);
    if (pager_wants(pager, key))
        pager_add(pager, report_token(token));
}

bool handle_tokens(struct request *request, struct error *err)
{
    struct pager pager;
    if (!pager_open_keyed(&pager, request_page(request), err))
        return false;
    bool listed = filter_tokens(request->filter, list_token, &pager, err);
    return reply_report(request, pager_close(&pager, listed, err), err);
}

static bool read_holder(const struct request *request, struct caller *holder, struct error *err)
{
    if (!request_user(request, holder->user, err))
        return false;
    bool named = holder->user[0] != '\0';
    if (request_text(request, PARAM_ROLE) == NULL) {
        holder->role = ROLE_USER;
        return named || error_set(err, ERROR_INVALID, "give role or user");
    }
    holder->role = (enum role)request_number(request, PARAM_ROLE);
    return named == (holder->role == ROLE_USER) ||
           error_set(err, ERROR_INVALID, "user: required for the role user, and for no other");
}

bool handle_token_add(struct request *request, struct error *err)
{
    struct token token = { 0 };
    if (!read_holder(request, &token.caller, err))
        return false;
    struct span note = span_of(request_text(request, PARAM_NOTE));
    if (note.len >= sizeof token.note)
        return error_set(err, ERROR_INVALID, "note: longer than %d bytes", TOKEN_NOTE_SIZE - 1);
    text_copy_printable(token.note, sizeof token.note, note);
    int64_t ttl = request_number(request, PARAM_TTL);
    if (ttl > 0)
        token.caller.expires = filter_now(request->filter) + ttl;

    char secret[TOKEN_SECRET_SIZE];
    if (!filter_token_add(request->filter, &token, secret, err))
        return false;
    json_t *answer = report_merge(report_token(&token), json_pack("{s:s}", "token", secret));
    return reply_json(request, answer, err);
}

bool handle_token_revoke(struct request *request, struct error *err)
{
    json_int_t id = request_number(request, PARAM_TOKEN);
    return filter_token_revoke(request->filter, id, err) &&
           reply_json(request, json_pack("{s:I}", "revoked", id), err);
}

/* Where people reach the page, without a final slash. */
static bool find_page(struct filter *filter, struct buf *url, struct error *err)
{
    struct config config;
    filter_config(filter, &config);
    struct listen_address address;
    if (config.http.public_url[0] != '\0')
        buf_add_text(url, config.http.public_url);
    else if (listen_address_parse(config.server.http, &address, err) && address.kind == ADDRESS_TCP)
        buf_printf(url, "%s://%s", config.http.tls_certificate[0] != '\0' ? "https" : "http",
                   config.server.http);
    else
        return error_set(err, ERROR_CONFLICT, "set http.public_url to the address of the page");
    while (url->len > 0 && url->data[url->len - 1] == '/')
        url->len--;
    return true;
}

bool handle_link(struct request *request, struct error *err)
{
    int64_t ttl = request_text(request, PARAM_TTL) != NULL ? request_number(request, PARAM_TTL)
                                                           : LINK_DEFAULT_TTL;
    if (ttl <= 0 || ttl > LINK_MAX_TTL)
        return error_set(err, ERROR_INVALID, "ttl: a link lasts from 1s to %dd",
                         (int)(LINK_MAX_TTL / WHEN_DAY));
    struct token token = { .caller.expires = filter_now(request->filter) + ttl,
                           .note = "sign-in link" };
    char secret[TOKEN_SECRET_SIZE];
    struct buf url = { 0 };
    bool ok = read_holder(request, &token.caller, err) && find_page(request->filter, &url, err) &&
              filter_token_add(request->filter, &token, secret, err);
    if (ok) {
        /* Browsers keep a fragment to themselves, so the secret reaches no proxy's log. */
        buf_printf(&url, "/#token=%s", secret);
        json_t *answer =
            json_pack("{s:o, s:I, s:s, s:o}", "url", url.failed ? NULL : text_json(buf_span(&url)),
                      "id", (json_int_t)token.id, "user", token.caller.user, "expires",
                      report_time(token.caller.expires));
        ok = reply_json(request, answer, err);
    }
    buf_free(&url);
    return ok;
}
