#include "mail/wrappers.h"

#include "mail/mime/transfer.h"

/* Each of these gets what follows the wrapper's `path`, or the value of its `parameter`. */
typedef void decode_fn(struct buf *out, struct span text);

/* Version 2 writes '-' for '%' and '_' for '/'. */
static void add_proofpoint_2(struct buf *out, struct span text)
{
    struct buf escaped = { 0 };
    for (size_t i = 0; i < text.len; i++)
        buf_add_char(&escaped, text.data[i] == '-'   ? '%'
                               : text.data[i] == '_' ? '/'
                                                     : text.data[i]);
    url_add_decoded(out, buf_span(&escaped));
    out->failed |= escaped.failed;
    buf_free(&escaped);
}

/* Version 3 writes the URL out, with asterisks for a few signs that no host name holds. */
static void add_proofpoint_3(struct buf *out, struct span text)
{
    buf_add(out, text.data, span_search(text, LITERAL("__;")));
}

/* "s/example.org/page" stands for https. */
static void add_amp(struct buf *out, struct span text)
{
    bool secure = span_starts(text, "s/");
    span_take(&text, secure ? 2 : 0);
    buf_add_text(out, secure ? "https://" : "http://");
    url_add_decoded(out, text);
}

/* "a1" and base64 in its alphabet for URLs. */
static void add_bing(struct buf *out, struct span text)
{
    struct transfer transfer = { .encoding = TRANSFER_BASE64, .out = sink_to_buf(out) };
    for (size_t i = 2; i < text.len; i++) {
        char digit = text.data[i] == '-' ? '+' : text.data[i] == '_' ? '/' : text.data[i];
        transfer_feed(&transfer, (struct span){ &digit, 1 });
    }
}

static void add_last_segment(struct buf *out, struct span text)
{
    url_add_decoded(out, span_after_last(text, '/'));
}

#define GOOGLE "google.com google.?? google.co.?? google.com.??"
#define PROOFPOINT "urldefense.com urldefense.us urldefense.proofpoint.com"

static const struct wrapper {
    const char *domains; /* each with its subdomains; '?' is any letter */
    const char *path, *parameter;
    decode_fn *decode;
} wrappers[] = {
    { "safelinks.protection.outlook.com safelinks.protection.office365.us", "", "url",
      url_add_decoded },
    { PROOFPOINT, "/v1/url", "u", url_add_decoded },
    { PROOFPOINT, "/v2/url", "u", add_proofpoint_2 },
    { PROOFPOINT, "/v3/__", NULL, add_proofpoint_3 },
    { "linkprotect.cudasvc.com", "/url", "a", url_add_decoded },
    { "secure-web.cisco.com", "/", NULL, add_last_segment },
    { "clicktime.symantec.com", "/", "u", url_add_decoded },
    { "trendmicro.com", "/wis/clicktime/", "url", url_add_decoded },
    { GOOGLE, "/url?", "q", url_add_decoded },
    { GOOGLE, "/url?", "url", url_add_decoded },
    { GOOGLE, "/amp/", NULL, add_amp },
    { "bing.com", "/ck/a", "u", add_bing },
    { "youtube.com", "/redirect", "q", url_add_decoded },
    { "facebook.com", "/l.php", "u", url_add_decoded },
};

static bool is_within(struct span host, struct span domain)
{
    if (host.len < domain.len)
        return false;
    struct span before = span_take(&host, host.len - domain.len);
    for (size_t i = domain.len; i-- > 0;)
        if (domain.data[i] == '?' ? !ascii_is_letter(host.data[i])
                                  : domain.data[i] != ascii_lower(host.data[i]))
            return false;
    return before.len == 0 || span_ends(before, ".");
}

static bool serves(const struct wrapper *wrapper, struct url url)
{
    if (url.has_user || !span_starts(url.path, wrapper->path))
        return false;
    for (struct span domains = span_of(wrapper->domains); domains.len > 0;)
        if (is_within(url.host, span_cut(&domains, ' ')))
            return true;
    return false;
}

static struct span parameter_value(struct span path, const char *name)
{
    struct span query = span_cut(&path, '#');
    span_cut(&query, '?');
    while (query.len > 0) {
        struct span value = span_cut(&query, '&');
        if (span_is(span_cut(&value, '='), name))
            return value;
    }
    return query;
}

/* Drops what was added after `start`, unless that is a URL with a host. */
static bool keep_url(struct buf *out, size_t start)
{
    struct span added = buf_span(out);
    span_take(&added, start);
    bool is_url = url_parse(added, false).host.len > 0;
    out->len = is_url ? out->len : start;
    return is_url;
}

bool wrapper_add_target(struct buf *out, struct url url)
{
    size_t start = out->len;
    for (size_t i = 0; i < COUNT_OF(wrappers); i++) {
        const struct wrapper *wrapper = &wrappers[i];
        struct span text = url.path;
        if (!serves(wrapper, url))
            continue;
        if (wrapper->parameter != NULL)
            text = parameter_value(text, wrapper->parameter);
        else
            span_take(&text, strlen(wrapper->path));
        wrapper->decode(out, text);
        if (keep_url(out, start))
            return true;
    }
    return false;
}

bool wrapper_add_embedded(struct buf *out, struct url url)
{
    size_t start = out->len;
    for (struct span rest = url.path; rest.len > 0; span_take(&rest, 1)) {
        span_take(&rest, span_search(rest, LITERAL("http")));
        struct span after = rest;
        span_take(&after, span_starts(rest, "https") ? 5 : 4);
        if (span_starts(after, ":/") || span_starts_fold(after, ":%2f") ||
            span_starts_fold(after, "%3a%2f") || span_starts_fold(after, "%3a/")) {
            url_add_decoded(out, span_cut(&rest, '&'));
            return keep_url(out, start);
        }
    }
    return false;
}
