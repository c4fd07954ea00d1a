#include "mail/html/meta.h"

static void skip_any(struct span *rest, const char *set)
{
    while (rest->len > 0 && rest->data[0] != '\0' && strchr(set, rest->data[0]) != NULL)
        span_take(rest, 1);
}

/* Takes "NAME =" off the front, if it is there. */
static bool take_name(struct span *rest, const char *name)
{
    struct span after = *rest;
    if (!span_is_fold(span_take(&after, strlen(name)), name))
        return false;
    after = span_trim(after);
    if (!span_is(span_take(&after, 1), "="))
        return false;
    *rest = span_trim(after);
    return true;
}

static struct span unquote(struct span value)
{
    if (!span_starts(value, "'") && !span_starts(value, "\""))
        return value;
    char quote = span_take(&value, 1).data[0];
    return span_trim(span_cut(&value, quote));
}

struct span meta_refresh_url(struct span content)
{
    skip_any(&content, " \t\r\n0123456789.");
    skip_any(&content, " \t\r\n;,");
    take_name(&content, "url");
    return unquote(span_trim(content));
}

struct span meta_charset(struct span content)
{
    while (content.len > 0 && !take_name(&content, "charset"))
        span_take(&content, 1);
    content = unquote(content);
    content = span_cut(&content, ';');
    return span_cut(&content, ' ');
}
