#include "mail/route.h"

#include <arpa/inet.h>
#include <stdio.h>

#define IPV4_IN_IPV6 12 /* the bytes before the IPv4 address in ::ffff:192.0.2.7 */
#define IPV4_NETWORK_BYTES 3
#define IPV6_NETWORK_BYTES 6

static struct hop parse_hop(struct span received)
{
    struct span rest = span_take(&received, span_search(received, LITERAL(" by ")));
    struct hop hop;
    span_cut(&rest, ' ');
    hop.helo = span_cut(&rest, ' ');
    struct span before_address = span_cut(&rest, '['), name = before_address;
    span_cut(&name, '(');
    hop.address = span_cut(&rest, ']');
    /* Sendmail puts an ident name in front, and marks a name that it could not confirm. */
    bool named = hop.address.len > 0 && !span_has(rest, "may be forged");
    hop.name = named ? span_after_last(span_trim(name), '@') : span_of("");
    /* Exim writes "from NAME ([ADDRESS] helo=HELO)", or without a name "from [ADDRESS] (helo=". */
    struct span with_helo = hop.address.len > 0 ? rest : before_address;
    if (span_has(with_helo, "helo=")) {
        span_cut(&with_helo, '=');
        *(hop.address.len > 0 ? &hop.name : &hop.address) = hop.helo;
        hop.helo = span_cut(&with_helo, ')');
    }
    return hop;
}

/* Servers spell a failed look-up in several ways. */
static struct hop without_unknown_name(struct hop hop)
{
    if (span_starts(hop.name, "[") || !span_has(hop.name, "."))
        hop.name.len = 0;
    return hop;
}

/* The step from the server into the mailbox. The sender chose the address that follows "for". */
static bool is_delivery(struct span received)
{
    received.len = span_search(received, LITERAL("for <"));
    return !span_starts_fold(received, "from ") || span_has(received, " with LMTP");
}

static struct hop next_hop(struct span *headers)
{
    struct hop hop = { 0 };
    struct span value;
    while (hop.address.len + hop.helo.len == 0 && sample_next_header(headers, "received", &value))
        if (!is_delivery(value))
            hop = parse_hop(value);
    return without_unknown_name(hop);
}

struct hop route_client(const struct sample *sample, struct span *earlier)
{
    const struct span *field = sample->field;
    struct hop client = { field[SAMPLE_HELO], field[SAMPLE_CLIENT_ADDRESS],
                          field[SAMPLE_CLIENT_NAME] };
    *earlier = field[SAMPLE_HEADERS];
    return client.address.len + client.helo.len > 0 ? without_unknown_name(client)
                                                    : next_hop(earlier);
}

struct span route_return_path(const struct sample *sample)
{
    struct span address = sample->field[SAMPLE_MAIL_FROM];
    if (address.len == 0)
        address = sample_header(sample, "return-path");
    if (address.len > strlen("<>") && address.data[0] == '<') {
        span_cut(&address, '<');
        address = span_cut(&address, '>');
    }
    return address;
}

static bool parse_address(struct span text, struct in6_addr *address)
{
    char plain[INET6_ADDRSTRLEN + sizeof "::ffff:"];
    if (span_starts(text, "[")) {
        span_take(&text, 1);
        text = span_cut(&text, ']');
    }
    if (span_starts_fold(text, "ipv6:"))
        span_cut(&text, ':');
    if (text.len == 0 || text.len >= INET6_ADDRSTRLEN)
        return false;
    memcpy(mempcpy(stpcpy(plain, span_has(text, ":") ? "" : "::ffff:"), text.data, text.len), "",
           1);
    return inet_pton(AF_INET6, plain, address) == 1;
}

/* Loopback, and the ranges of RFC 1918 and RFC 4193. */
static bool is_private(const struct in6_addr *address)
{
    const uint8_t *four = address->s6_addr + IPV4_IN_IPV6;
    if (!IN6_IS_ADDR_V4MAPPED(address))
        return IN6_IS_ADDR_LOOPBACK(address) || (address->s6_addr[0] & 0xFE) == 0xFC;
    return four[0] == 10 || four[0] == 127 || (four[0] == 172 && four[1] >> 4 == 1) ||
           (four[0] == 192 && four[1] == 168);
}

bool route_is_internal(struct span received)
{
    struct in6_addr address;
    return is_delivery(received) ||
           (parse_address(parse_hop(received).address, &address) && is_private(&address));
}

static void name_network(struct in6_addr address, char out[DOMAIN_SIZE])
{
    char text[INET6_ADDRSTRLEN];
    bool four = IN6_IS_ADDR_V4MAPPED(&address);
    size_t start = four ? IPV4_IN_IPV6 : 0, kept = four ? IPV4_NETWORK_BYTES : IPV6_NETWORK_BYTES;
    memset(address.s6_addr + start + kept, 0, sizeof address - start - kept);
    inet_ntop(four ? AF_INET : AF_INET6, address.s6_addr + start, text, sizeof text);
    snprintf(out, DOMAIN_SIZE, "%s/%zu", text, 8 * kept);
}

void route_origin(const struct sample *sample, char origin[DOMAIN_SIZE])
{
    struct span earlier;
    struct hop hop = route_client(sample, &earlier);
    struct in6_addr address, before;
    char name[DOMAIN_SIZE];
    origin[0] = '\0';
    bool has_address = parse_address(hop.address, &address);
    while (has_address && is_private(&address)) {
        struct hop next = next_hop(&earlier);
        if (!parse_address(next.address, &before))
            break;
        hop = next;
        address = before;
    }
    if (domain_normalize(hop.name, name))
        snprintf(origin, DOMAIN_SIZE, "%s", domain_registrable(name));
    else if (has_address)
        name_network(address, origin);
}
