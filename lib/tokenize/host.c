#include "tokenize/host.h"

#include <arpa/inet.h>
#include <libpsl.h>
#include <stdio.h>
#include <string.h>

#define IPV6_NETWORK_BYTES 8
#define IPV6_SITE_BYTES 6
#define IPV6_PROVIDER_BYTES 4

/* Browsers take a name whose last label is a number for an address, also in hex. */
static bool is_numeric(const char *name)
{
    const char *dot = strrchr(name, '.'), *last = dot != NULL ? dot + 1 : name;
    return ascii_is_digit(*last) || strchr(name, ':') != NULL;
}

void host_parse(struct span text, struct host *host)
{
    char a_labels[DOMAIN_SIZE];
    if (!span_is_ascii(text) && domain_normalize(text, a_labels))
        text = span_of(a_labels);
    if (text.len > 0 && text.data[0] == '[') {
        span_cut(&text, '[');
        text = span_cut(&text, ']');
    }
    if (span_starts_fold(text, "ipv6:"))
        span_cut(&text, ':');
    while (text.len > 0 && text.data[text.len - 1] == '.')
        text.len--;
    host->len = text.len < HOST_SIZE ? text.len : HOST_SIZE - 1;
    for (size_t i = 0; i < host->len; i++)
        host->name[i] = ascii_lower(text.data[text.len - host->len + i]);
    host->name[host->len] = '\0';
    host->numeric = is_numeric(host->name);
    host->domain = host->numeric ? 0 : (size_t)(domain_registrable(host->name) - host->name);
}

void host_of_address(struct span address, struct host *host)
{
    struct span name = span_after_last(address, '@');
    host_parse(name.len < address.len ? name : span_of(""), host);
}

bool host_is_public(const struct host *host)
{
    const char *dot = strrchr(host->name, '.');
    return dot != NULL && dot > host->name && !host->numeric &&
           psl_is_public_suffix2(psl_builtin(), dot + 1, PSL_TYPE_ANY | PSL_TYPE_NO_STAR_RULE);
}

bool hosts_differ(const struct host *a, const struct host *b)
{
    return a->len > 0 && b->len > 0 && strcmp(a->name + a->domain, b->name + b->domain) != 0;
}

static void collect_ipv6(struct tokenizer *tokenizer, const struct family *family,
                         struct in6_addr address)
{
    static const size_t prefixes[] = { IPV6_NETWORK_BYTES, IPV6_SITE_BYTES, IPV6_PROVIDER_BYTES };
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        char plain[INET6_ADDRSTRLEN], network[INET6_ADDRSTRLEN + sizeof "/128"];
        memset(address.s6_addr + prefixes[i], 0, sizeof address - prefixes[i]);
        inet_ntop(AF_INET6, &address, plain, sizeof plain);
        snprintf(network, sizeof network, "%s/%zu", plain, 8 * prefixes[i]);
        collect_value(tokenizer, family, span_of(network));
    }
}

/* 192.0.2.7 also gives "192.0.2." and "192.0.". */
static void collect_address(struct tokenizer *tokenizer, const struct family *family,
                            const struct host *host)
{
    struct in6_addr address;
    if (strchr(host->name, ':') != NULL && inet_pton(AF_INET6, host->name, &address) == 1 &&
        !IN6_IS_ADDR_V4MAPPED(&address)) {
        collect_ipv6(tokenizer, family, address);
        return;
    }
    const char *colon = strrchr(host->name, ':'), *start = colon != NULL ? colon + 1 : host->name;
    collect_value(tokenizer, family, span_of(start));
    for (size_t i = 0, dots = 0; start[i] != '\0' && dots < 3; i++)
        if (start[i] == '.' && ++dots > 1)
            collect_value(tokenizer, family, (struct span){ start, i + 1 });
}

void collect_host(struct tokenizer *tokenizer, const struct family *family, const struct host *host)
{
    if (host->numeric) {
        collect_address(tokenizer, family, host);
        return;
    }
    collect_value(tokenizer, family, (struct span){ host->name, host->len });
    if (host->domain > 0)
        collect_value(tokenizer, family, span_of(host->name + host->domain));
    collect_value(tokenizer, family, span_of(strrchr(host->name, '.')));
}
