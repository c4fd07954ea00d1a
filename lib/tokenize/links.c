#include <sodium.h>

#include "mail/url.h"
#include "tokenize/host.h"
#include "tokenize/parts.h"

#define TARGET_FEATURES 100
#define PATH_FEATURES 80
#define PATH_WORDS 8
#define PART_FEATURES 100
#define FILE_NAME_WORDS 8

/* Browsers undo percent escapes in a host. */
static void parse_escaped_host(struct span text, struct host *host)
{
    char plain[3 * HOST_SIZE];
    size_t len = 0;
    span_take(&text, text.len > sizeof plain ? text.len - sizeof plain : 0);
    for (; text.len > 0; len++) {
        bool escaped = text.len >= 3 && text.data[0] == '%' &&
                       sodium_hex2bin((unsigned char *)&plain[len], 1, text.data + 1, 2, NULL, NULL,
                                      NULL) == 0 &&
                       plain[len] != '\0';
        if (!escaped)
            plain[len] = text.data[0];
        span_take(&text, escaped ? 3 : 1);
    }
    host_parse((struct span){ plain, len }, host);
}

static bool names_another_host(struct span text, const struct host *target)
{
    if (!span_has(text, "."))
        return false;
    while (text.len > 0) {
        struct span word = span_cut(&text, ' ');
        if (!span_has(word, "."))
            continue;
        struct host shown;
        host_parse(url_parse(word, true).host, &shown);
        if (hosts_differ(&shown, target) && host_is_public(&shown))
            return true;
    }
    return false;
}

struct link {
    struct url url;
    struct span text;
    bool anchor, image;
};

static struct link next_link(struct span *rest)
{
    struct span text = span_cut(rest, '\n'), kind = span_cut(&text, '\t');
    struct url url = url_parse(span_cut(&text, '\t'), span_is(kind, "text"));
    return (struct link){ url, text, span_is(kind, "a"), span_is(kind, "img") };
}

static void collect_targets(struct tokenizer *tokenizer, struct span rest)
{
    struct family links = tokenizer->families[FAMILY_LINK];
    struct family images = tokenizer->families[FAMILY_IMAGE];
    struct span last = span_of("");
    struct host host = { .len = 0 };
    while (rest.len > 0 && !collect_is_full(tokenizer)) {
        struct link link = next_link(&rest);
        if (!span_equal(link.url.host, last))
            parse_escaped_host(link.url.host, &host);
        last = link.url.host;
        collect_value(tokenizer, link.image ? &images : &links, link.url.scheme);
        collect_host(tokenizer, link.image ? &images : &links, &host);
        if (host.numeric)
            collect_trick(tokenizer, "link to an address");
        if (link.url.has_user)
            collect_trick(tokenizer, "link with a user name");
        if (link.anchor && names_another_host(link.text, &host))
            collect_trick(tokenizer, "link text names another host");
    }
}

void collect_links(struct tokenizer *tokenizer, enum sample_field list)
{
    struct span rest = tokenizer->sample->field[list];
    size_t share = list == SAMPLE_LINKS ? 1 : 4;
    collect_allow(tokenizer, TARGET_FEATURES / share);
    collect_targets(tokenizer, rest);

    struct family paths = tokenizer->families[FAMILY_PATH];
    struct family images = tokenizer->families[FAMILY_IMAGE];
    collect_allow(tokenizer, PATH_FEATURES / share);
    while (rest.len > 0 && !collect_is_full(tokenizer)) {
        struct link link = next_link(&rest);
        collect_words(tokenizer, &paths, link.url.path, PATH_WORDS);
        if (link.image)
            collect_words(tokenizer, &images, link.text, PATH_WORDS);
    }
}

void collect_attachments(struct tokenizer *tokenizer)
{
    struct family parts = tokenizer->families[FAMILY_PART];
    struct family files = tokenizer->families[FAMILY_FILE];
    collect_allow(tokenizer, PART_FEATURES);
    for (struct span rest = tokenizer->sample->field[SAMPLE_PARTS]; rest.len > 0;) {
        struct span name = span_cut(&rest, '\n');
        collect_value(tokenizer, &parts, span_cut(&name, '\t'));
        collect_value(tokenizer, &parts, span_cut(&name, '\t'));
        collect_value(tokenizer, &parts, span_cut(&name, '\t'));
        struct span suffix = span_after_last(name, '.');
        if (suffix.len < name.len)
            collect_value(tokenizer, &files, (struct span){ suffix.data - 1, suffix.len + 1 });
        collect_words(tokenizer, &files, name, FILE_NAME_WORDS);
    }
}
