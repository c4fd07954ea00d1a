/* HTTP and HTTPS, through libcurl. Loading it takes several times as long as a whole run over the
 * socket, so it is loaded only here. */
#include <curl/curl.h>
#include <dlfcn.h>

#include "base/lines.h"
#include "tools/hook/post.h"

enum {
    /* Dovecot kills the hook after ten seconds, in which it may make two requests that fail. */
    CONNECT_SECONDS = 2,
    TOTAL_SECONDS = 4,
    PATIENT_SECONDS = 300,
    MAX_REPLY = 8192
};

/* One handle, so that all requests of a run share a connection. */
static struct {
    CURL *(*init)(void);
    CURLcode (*set)(CURL *handle, CURLoption option, ...);
    CURLcode (*perform)(CURL *handle);
    CURLcode (*get)(CURL *handle, CURLINFO info, ...);
    CURL *handle;
    char problem[CURL_ERROR_SIZE];
} curl;

/* The message is sent only after "100 Continue", for the reason given in socket.c. */
static char expect_line[] = "Expect: 100-continue", type_line[] = "Content-Type: message/rfc822";
static struct curl_slist expect = { expect_line, NULL }, headers = { type_line, &expect };

static bool load_curl(struct error *err)
{
    void *library = dlopen("libcurl.so.4", RTLD_LAZY);
    return (library != NULL && (curl.init = dlsym(library, "curl_easy_init")) != NULL &&
            (curl.set = dlsym(library, "curl_easy_setopt")) != NULL &&
            (curl.perform = dlsym(library, "curl_easy_perform")) != NULL &&
            (curl.get = dlsym(library, "curl_easy_getinfo")) != NULL) ||
           error_set(err, ERROR_MISSING, "--url needs libcurl: %s", dlerror());
}

static size_t receive(const char *data, size_t size, size_t count, void *context)
{
    struct buf *reply = context;
    buf_add(reply, data, size * count);
    return reply->failed || reply->len > MAX_REPLY ? 0 : size * count;
}

static void configure(CURL *handle, const struct server *server, const char *token)
{
    long seconds = server->patient ? PATIENT_SECONDS : TOTAL_SECONDS;
    curl.set(handle, CURLOPT_PROTOCOLS_STR, "http,https");
    curl.set(handle, CURLOPT_PROXY, "");
    curl.set(handle, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl.set(handle, CURLOPT_XOAUTH2_BEARER, token);
    curl.set(handle, CURLOPT_HTTPHEADER, &headers);
    curl.set(handle, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl.set(handle, CURLOPT_TIMEOUT, seconds);
    curl.set(handle, CURLOPT_EXPECT_100_TIMEOUT_MS, 1000 * (seconds + 1));
    /* Or a name server that hangs would hold the hook past its timeout. */
    curl.set(handle, CURLOPT_QUICK_EXIT, 1L);
    curl.set(handle, CURLOPT_ERRORBUFFER, curl.problem);
    curl.set(handle, CURLOPT_WRITEFUNCTION, receive);
    if (server->ca_file != NULL) {
        curl.set(handle, CURLOPT_CAINFO, server->ca_file);
        curl.set(handle, CURLOPT_CAPATH, NULL);
    }
}

static bool open_handle(const struct server *server, struct error *err)
{
    struct buf token = { 0 };
    bool ok = lines_read_token(server->token_file, &token, err) && load_curl(err) &&
              (curl.handle = or_no_memory(curl.init(), err)) != NULL;
    if (ok)
        configure(curl.handle, server, buf_text(&token));
    buf_free(&token);
    return ok;
}

struct answer post_to_url(const struct server *server, const char *target, struct span message)
{
    struct answer answer = { 0 };
    if (curl.handle == NULL && !open_handle(server, &answer.why))
        return answer;
    struct buf url = { 0 }, reply = { 0 };
    buf_add_text(&url, server->url);
    while (span_ends(buf_span(&url), "/"))
        url.len--;
    buf_add_text(&url, target);
    curl.set(curl.handle, CURLOPT_URL, buf_text(&url));
    curl.set(curl.handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)message.len);
    curl.set(curl.handle, CURLOPT_POSTFIELDS, message.data);
    curl.set(curl.handle, CURLOPT_WRITEDATA, &reply);

    long status = 0;
    if (curl.perform(curl.handle) == CURLE_OK)
        curl.get(curl.handle, CURLINFO_RESPONSE_CODE, &status);
    else
        error_format(&answer.why, ERROR_UNAVAILABLE, "%s", curl.problem);
    answer.status = (int)status;
    answer.body = json_loads(buf_text(&reply), 0, NULL);
    buf_free(&url);
    buf_free(&reply);
    return answer;
}
