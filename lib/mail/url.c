#include "mail/url.h"

static bool is_slash(char c)
{
    return c == '/' || c == '\\';
}

static struct span take_scheme(struct span *text)
{
    size_t len = 0;
    while (len < text->len && ascii_is_letter(text->data[len]))
        len++;
    return span_take(text, len < text->len && text->data[len] == ':' ? len + 1 : 0);
}

struct url url_parse(struct span text, bool bare)
{
    struct url url = { .scheme = take_scheme(&text), .host = span_of("") };
    bool mail = span_is_fold(url.scheme, "mailto:");
    size_t slashes = 0, len = 0;
    while (slashes < text.len && is_slash(text.data[slashes]))
        slashes++;
    if (slashes >= 2 || mail || span_starts_fold(url.scheme, "http") ||
        (url.scheme.len == 0 && (bare || span_starts_fold(text, "www.")))) {
        span_take(&text, slashes);
        while (len < text.len && !is_slash(text.data[len]) && text.data[len] != '?' &&
               text.data[len] != '#')
            len++;
        url.host = span_after_last(span_take(&text, len), '@');
        url.has_user = url.host.len < len && !mail;
        if (url.host.len > 0 && url.host.data[0] != '[')
            url.host = span_cut(&url.host, ':');
    }
    url.path = text;
    return url;
}

void url_add_decoded(struct buf *out, struct span text)
{
    for (size_t i = 0; i < text.len; i++) {
        int high = text.data[i] == '%' && i + 2 < text.len ? ascii_hex_value(text.data[i + 1]) : -1;
        int low = high < 0 ? -1 : ascii_hex_value(text.data[i + 2]);
        buf_add_char(out, low < 0 ? text.data[i] : (char)(high * 16 + low));
        i += low < 0 ? 0 : 2;
    }
}
