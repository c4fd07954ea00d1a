#include "daemon/imap/imap.h"

#include <curl/curl.h>

#include "daemon/core/sockets.h"

/* After failed logins from one address, Dovecot delays its answer by up to 17 seconds. */
#define TIMEOUT_SECONDS 30L

static bool part_is(CURLU *url, CURLUPart part, const char *wanted)
{
    char *text = NULL;
    curl_url_get(url, part, &text, 0);
    bool same = span_is(span_of(text), wanted);
    curl_free(text);
    return same;
}

/* The error does not quote the setting, in which someone may have put a password. */
static CURLU *parse_url(const char *text, struct error *err)
{
    CURLU *url = curl_url();
    if (url != NULL && curl_url_set(url, CURLUPART_URL, text, 0) == CURLUE_OK &&
        (part_is(url, CURLUPART_SCHEME, "imap") || part_is(url, CURLUPART_SCHEME, "imaps")) &&
        part_is(url, CURLUPART_PATH, "/") && strpbrk(text, "@?#") == NULL)
        return url;
    curl_url_cleanup(url);
    error_format(err, ERROR_INVALID,
                 "http.imap: expected imap://HOST or imaps://HOST, with or without :PORT");
    return NULL;
}

bool imap_check_config(const struct config_http *config, struct error *err)
{
    if (config->imap[0] == '\0')
        return true;
    CURLU *url = parse_url(config->imap, err);
    bool ok = url != NULL;
    curl_url_cleanup(url);
    return ok;
}

/* libcurl takes "localhost" for loopback without asking the DNS. */
static bool names_loopback(CURLU *url)
{
    char *host = NULL;
    struct sockaddr_storage address;
    curl_url_get(url, CURLUPART_HOST, &host, 0);
    bool loopback =
        span_is_fold(span_of(host), "localhost") ||
        (socket_parse_ip(span_of(host), &address) && socket_is_local((struct sockaddr *)&address));
    curl_free(host);
    return loopback;
}

/* What libcurl's result leaves out. It calls a login good that was never asked for, and one refused
 * that could not be tried. */
struct dialogue {
    const atomic_bool *cancel;
    bool preauthenticated, offers_plain, unavailable;
};

/* NOLINTNEXTLINE(readability-non-const-parameter): libcurl sets the type. */
static size_t read_line(char *data, size_t size, size_t count, void *context)
{
    struct dialogue *dialogue = context;
    struct span line = { data, size * count };
    dialogue->preauthenticated |= span_starts_fold(line, "* PREAUTH");
    dialogue->offers_plain |= span_has(line, "AUTH=PLAIN");
    dialogue->unavailable |= span_has(line, "[UNAVAILABLE]"); /* RFC 5530 */
    return line.len;
}

static int is_cancelled(void *context, curl_off_t a, curl_off_t b, curl_off_t c, curl_off_t d)
{
    (void)a, (void)b, (void)c, (void)d;
    const struct dialogue *dialogue = context;
    return atomic_load(dialogue->cancel);
}

static bool set_options(CURL *curl, CURLU *url, const struct config_http *config,
                        const struct imap_login *login, struct dialogue *dialogue)
{
    long tls = names_loopback(url) ? CURLUSESSL_NONE : CURLUSESSL_ALL;
    const char *ca_file = config->imap_ca_file;
    return !(curl_easy_setopt(curl, CURLOPT_CURLU, url) ||
             curl_easy_setopt(curl, CURLOPT_PROXY, "") || /* not the environment's */
             curl_easy_setopt(curl, CURLOPT_USE_SSL, tls) ||
             (ca_file[0] != '\0' && (curl_easy_setopt(curl, CURLOPT_CAINFO, ca_file) ||
                                     curl_easy_setopt(curl, CURLOPT_CAPATH, NULL))) ||
             /* Other mechanisms, such as GSSAPI, can succeed without the password. */
             curl_easy_setopt(curl, CURLOPT_LOGIN_OPTIONS, "AUTH=PLAIN") ||
             curl_easy_setopt(curl, CURLOPT_USERNAME, login->name) ||
             curl_easy_setopt(curl, CURLOPT_PASSWORD, login->password) ||
             curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, "NOOP") ||
             curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, read_line) ||
             curl_easy_setopt(curl, CURLOPT_WRITEDATA, dialogue) ||
             curl_easy_setopt(curl, CURLOPT_HEADERDATA, dialogue) ||
             curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, is_cancelled) ||
             curl_easy_setopt(curl, CURLOPT_XFERINFODATA, dialogue) ||
             curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L) ||
             curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L) ||
             curl_easy_setopt(curl, CURLOPT_TIMEOUT, TIMEOUT_SECONDS));
}

static bool read_result(CURLcode code, const struct dialogue *dialogue, struct error *err)
{
    const char *cause = curl_easy_strerror(code);
    if (dialogue->preauthenticated)
        cause = "it lets clients in without one";
    else if (code == CURLE_OK)
        return true;
    else if (dialogue->unavailable)
        cause = "it reports a temporary failure";
    else if (code == CURLE_LOGIN_DENIED && !dialogue->offers_plain)
        cause = "it does not offer AUTH=PLAIN";
    else if (code == CURLE_LOGIN_DENIED)
        return error_set(err, ERROR_DENIED, "the IMAP server refused the login");
    return error_set(err, ERROR_UNAVAILABLE, "the IMAP server could not check the password: %s",
                     cause);
}

bool imap_log_in(const struct config_http *config, const struct imap_login *login,
                 struct error *err)
{
    struct dialogue dialogue = { .cancel = login->cancel };
    CURLU *url = parse_url(config->imap, err);
    if (url == NULL)
        return false;
    CURL *curl = curl_easy_init();
    bool ready = curl != NULL && set_options(curl, url, config, login, &dialogue);
    bool ok = read_result(ready ? curl_easy_perform(curl) : CURLE_FAILED_INIT, &dialogue, err);
    curl_easy_cleanup(curl);
    curl_url_cleanup(url);
    return ok;
}
