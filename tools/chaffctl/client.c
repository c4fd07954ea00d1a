#include "tools/chaffctl/client.h"

#include <curl/curl.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/lines.h"
#include "config/address.h"
#include "tools/chaffctl/fields.h"
#include "tools/chaffctl/output.h"

#define CONNECT_TIMEOUT 10L
#define MAX_ANSWER ((size_t)1 << 30)
#define PAGE_ITEMS 200
#define NEVER_PROXIED "localhost,127.0.0.0/8,::1"

struct client {
    CURL *curl;
    const char *url;    /* NULL for the control socket */
    struct buf socket;  /* its path */
    struct buf token;   /* for the URL */
    struct buf answer;  /* the body, unless it goes to: */
    FILE *download;     /* which gets only that of a success */
    int download_errno; /* why writing there failed */
    struct short_path socket_name;
    char problem[CURL_ERROR_SIZE];
};

static long status_of(const struct client *client)
{
    long status = 0;
    curl_easy_getinfo(client->curl, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

static size_t receive(const char *data, size_t size, size_t count, void *context)
{
    struct client *client = context;
    size_t len = size * count;
    if (client->download != NULL && status_of(client) == 200) {
        size_t written = fwrite(data, 1, len, client->download);
        client->download_errno = written < len ? errno : 0;
        return written;
    }
    buf_add(&client->answer, data, len);
    return client->answer.failed || client->answer.len > MAX_ANSWER ? 0 : len;
}

static bool use_url(struct client *client, const char *token_file, struct error *err)
{
    if (!lines_read_token(token_file, &client->token, err))
        return false;
    curl_easy_setopt(client->curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(client->curl, CURLOPT_XOAUTH2_BEARER, buf_text(&client->token));

    /* This option replaces the environment's list of exceptions, so that list is added to it. */
    struct buf direct = { 0 };
    const char *listed = getenv("no_proxy") != NULL ? getenv("no_proxy") : getenv("NO_PROXY");
    if (span_is(span_of(listed), "*"))
        buf_add_text(&direct, listed);
    else
        buf_printf(&direct, NEVER_PROXIED ",%s", listed != NULL ? listed : "");
    curl_easy_setopt(client->curl, CURLOPT_NOPROXY, buf_text(&direct));
    if (getenv("CURL_CA_BUNDLE") != NULL)
        curl_easy_setopt(client->curl, CURLOPT_CAINFO, getenv("CURL_CA_BUNDLE"));
    bool ok = !direct.failed || error_no_memory(err);
    buf_free(&direct);
    return ok;
}

static bool explain_no_socket(const char *place, long cause, struct error *err)
{
    if (cause == EACCES)
        return error_set(err, ERROR_DENIED,
                         "no permission to use %s. Run chaffctl as root or as chaffd's user, or "
                         "give --url and --token-file",
                         place);
    return error_set(err, ERROR_UNAVAILABLE,
                     "chaffd is not running: nothing listens at %s. Start it with `systemctl "
                     "start chaffd`, or name its folder with --state",
                     place);
}

static bool use_socket(struct client *client, const char *state, struct error *err)
{
    buf_printf(&client->socket, "%s/control.sock", state);
    const char *path = buf_text(&client->socket);
    if (client->socket.failed)
        return error_no_memory(err);
    if (!short_path_open(&client->socket_name, path))
        return explain_no_socket(path, errno, err);
    curl_easy_setopt(client->curl, CURLOPT_UNIX_SOCKET_PATH, client->socket_name.text);
    curl_easy_setopt(client->curl, CURLOPT_PROXY, "");
    return true;
}

static bool set_up(struct client *client, const struct call *call, struct error *err)
{
    client->socket_name.folder = -1;
    client->curl = curl_easy_init();
    if (client->curl == NULL)
        return error_no_memory(err);
    curl_easy_setopt(client->curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(client->curl, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(client->curl, CURLOPT_USERAGENT, "chaffctl/" CHAFFD_VERSION);
    curl_easy_setopt(client->curl, CURLOPT_CONNECTTIMEOUT, CONNECT_TIMEOUT);
    curl_easy_setopt(client->curl, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(client->curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(client->curl, CURLOPT_ERRORBUFFER, client->problem);
    curl_easy_setopt(client->curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(client->curl, CURLOPT_WRITEDATA, client);

    client->url = call_option(call, "url");
    if (client->url != NULL)
        return use_url(client, call_option(call, "token-file"), err);
    return use_socket(client, call_state(call), err);
}

static struct client *client_of(struct call *call, struct error *err)
{
    if (call->client != NULL)
        return call->client;
    struct client *client = calloc(1, sizeof *client);
    if (client == NULL)
        error_no_memory(err);
    else if (set_up(client, call, err))
        call->client = client;
    else
        client_free(client);
    return call->client;
}

struct client *client_clone(struct call *call, struct error *err)
{
    const struct client *first = client_of(call, err);
    if (first == NULL)
        return NULL;
    struct client *clone = calloc(1, sizeof *clone);
    if (clone == NULL || (clone->curl = curl_easy_duphandle(first->curl)) == NULL) {
        free(clone);
        error_no_memory(err);
        return NULL;
    }
    clone->url = first->url;
    clone->socket_name.folder = -1;
    buf_add(&clone->socket, first->socket.data, first->socket.len);
    curl_easy_setopt(clone->curl, CURLOPT_ERRORBUFFER, clone->problem);
    curl_easy_setopt(clone->curl, CURLOPT_WRITEDATA, clone);
    return clone;
}

void client_free(struct client *client)
{
    if (client == NULL)
        return;
    curl_easy_cleanup(client->curl);
    buf_free(&client->socket);
    short_path_close(&client->socket_name);
    buf_free(&client->token);
    buf_free(&client->answer);
    free(client);
}

static bool explain_failure(struct client *client, CURLcode code, struct error *err)
{
    const char *problem = client->problem[0] ? client->problem : curl_easy_strerror(code);
    const char *place = client->url != NULL ? client->url : buf_text(&client->socket);
    if (client->download_errno != 0)
        return error_set(err, ERROR_UNAVAILABLE, "cannot save the download: %s",
                         strerror(client->download_errno));
    if (code == CURLE_URL_MALFORMAT || code == CURLE_UNSUPPORTED_PROTOCOL)
        return error_set(err, ERROR_INVALID, "%s is no http or https URL", place);
    if (code != CURLE_COULDNT_CONNECT)
        return error_set(err, ERROR_UNAVAILABLE, "no answer from chaffd at %s: %s", place, problem);
    if (client->url != NULL)
        return error_set(err, ERROR_UNAVAILABLE,
                         "chaffd is not running at %s. Start it there with `systemctl start "
                         "chaffd`, and see that server.http is that address",
                         place);

    long cause = 0;
    curl_easy_getinfo(client->curl, CURLINFO_OS_ERRNO, &cause);
    return explain_no_socket(place, cause, err);
}

static enum error_kind kind_of(long status)
{
    switch (status) {
    case 401:
    case 403:
        return ERROR_DENIED;
    case 404:
        return ERROR_MISSING;
    case 409:
    case 429:
        return ERROR_CONFLICT;
    case 413:
        return ERROR_TOO_LARGE;
    default:
        return status >= 500 ? ERROR_UNAVAILABLE : ERROR_INVALID;
    }
}

static json_t *parse_answer(const struct client *client)
{
    return json_loadb(client->answer.data, client->answer.len, 0, NULL);
}

static bool check_status(const struct client *client, struct error *err)
{
    long status = status_of(client);
    if (status >= 200 && status < 300)
        return true;
    json_t *answer = parse_answer(client);
    if (field(answer, "error") != NULL)
        error_format(err, kind_of(status), "%s", field_text(answer, "error"));
    else
        error_format(err, ERROR_UNAVAILABLE, "the answer, HTTP %ld, is not chaffd's", status);
    json_decref(answer);
    return false;
}

static size_t send_held_body(char *out, size_t size, size_t count, void *context)
{
    struct request *request = context;
    struct span *rest = &request->body;
    if (rest->len == 1 && !request->await_turn(request->context))
        return CURL_READFUNC_ABORT;
    size_t len = rest->len > 1 ? rest->len - 1 : rest->len;
    len = len < size * count ? len : size * count;
    memcpy(out, span_take(rest, len).data, len);
    return len;
}

static bool exchange(struct client *client, struct request *request, struct error *err)
{
    CURL *curl = client->curl;
    char *json = request->json != NULL ? json_dumps(request->json, JSON_COMPACT) : NULL;
    struct span body = json != NULL ? span_of(json) : request->body;
    struct curl_slist *headers = curl_slist_append(
        NULL, json != NULL ? "Content-Type: application/json" : "Content-Type: message/rfc822");
    struct buf url = { 0 };
    buf_add_text(&url, client->url != NULL ? client->url : "http://localhost");
    while (span_ends(buf_span(&url), "/"))
        url.len--;
    buf_add_text(&url, buf_text(&request->target));
    curl_easy_setopt(curl, CURLOPT_URL, buf_text(&url));
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, request->timeout);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)body.len);
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, body.len > 0 ? body.data : "");
    if (request->await_turn != NULL) {
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, NULL);
        curl_easy_setopt(curl, CURLOPT_READFUNCTION, send_held_body);
        curl_easy_setopt(curl, CURLOPT_READDATA, request);
    }
    if (strcmp(request->method, "GET") == 0)
        curl_easy_setopt(curl, CURLOPT_HTTPGET, 1L);

    buf_clear(&client->answer);
    bool ready =
        headers != NULL && !url.failed && !request->target.failed && (json || !request->json);
    CURLcode code = ready ? curl_easy_perform(curl) : CURLE_OUT_OF_MEMORY;
    curl_slist_free_all(headers);
    buf_free(&url);
    free(json);
    return code == CURLE_OK ? check_status(client, err) : explain_failure(client, code, err);
}

static json_t *send_by(struct client *client, struct request *request, struct error *err)
{
    json_t *answer = NULL;
    if (client != NULL && exchange(client, request, err)) {
        answer = status_of(client) == 204 ? json_object() : parse_answer(client);
        if (answer == NULL)
            error_format(err, ERROR_UNAVAILABLE, "the answer is not JSON, so it is not chaffd's");
    }
    request_free(request);
    return answer;
}

json_t *client_send(struct call *call, struct request *request, struct error *err)
{
    return send_by(client_of(call, err), request, err);
}

bool client_is_admin(const struct call *call)
{
    struct request request = request_to("GET", "/v1/me");
    struct error ignored;
    json_t *me = send_by(call->client, &request, &ignored);
    bool admin = strcmp(field_text(me, "role"), "admin") == 0;
    json_decref(me);
    return admin;
}

bool client_download(struct call *call, struct request *request, FILE *out, struct error *err)
{
    struct client *client = client_of(call, err);
    bool ok = client != NULL;
    if (ok) {
        client->download = out;
        ok = exchange(client, request, err);
        client->download = NULL;
    }
    request_free(request);
    return ok;
}

/* The page after `previous`, or with NULL the first. */
static json_t *fetch_page(struct call *call, struct request *list, const json_t *previous,
                          int64_t size, struct error *err)
{
    struct request request = request_to(list->method, buf_text(&list->target));
    request.target.failed |= list->target.failed;
    request_param_int(&request, "limit", size);
    if (json_is_integer(field(previous, "next")))
        request_param_int(&request, "cursor", field_int(previous, "next"));
    else
        request_param(&request, "cursor", field_text_or(previous, "next", NULL));
    return client_send(call, &request, err);
}

json_t *client_list(struct call *call, struct request *request, int64_t limit, struct error *err)
{
    json_t *items = json_array(), *page = NULL;
    int64_t wanted = limit > 0 ? limit : INT64_MAX;
    bool ok;
    do {
        json_t *previous = page;
        page = fetch_page(call, request, previous, wanted < PAGE_ITEMS ? wanted : PAGE_ITEMS, err);
        json_decref(previous);
        ok = page != NULL &&
             (json_array_extend(items, field(page, "items")) == 0 ||
              error_set(err, ERROR_UNAVAILABLE, "the answer is no list, so it is not chaffd's"));
        wanted -= (int64_t)json_array_size(field(page, "items"));
    } while (ok && wanted > 0 && field(page, "next") != NULL);
    json_decref(page);
    request_free(request);
    if (!ok)
        json_decref(items);
    return ok ? items : NULL;
}

bool show_json(const struct call *call, json_t *value, show_fn *show, struct error *err)
{
    if (value == NULL || call->json)
        return say_json(value, err);
    show(call, value);
    json_decref(value);
    return true;
}

bool show_answer(const struct call *call, json_t *answer, show_fn *show, struct error *err)
{
    return answer != NULL && show_json(call, answer, show, err);
}

bool client_show(struct call *call, struct request *request, show_fn *show, struct error *err)
{
    return show_answer(call, client_send(call, request, err), show, err);
}

bool client_show_list(struct call *call, struct request *request, int64_t limit, show_fn *show,
                      struct error *err)
{
    return show_answer(call, client_list(call, request, limit, err), show, err);
}
