#include "mail/route.h"

#include <arpa/inet.h>
#include <stdio.h>

#define IPV4_IN_IPV6 12 /* the bytes before the IPv4 address in ::ffff:192.0.2.7 */
#define IPV4_NETWORK_BYTES 3
#define IPV6_NETWORK_BYTES 6
#define MAX_RELAY_HOPS 10 /* within one relay */

/* Takes "from HELO (...)" off a Received value. The HELO may itself be the word "by". */
static struct span take_from_clause(struct span *received)
{
    struct span rest = *received;
    span_cut(&rest, ' ');
    span_take(&rest, span_find(rest, ' '));
    return span_take(received, received->len - rest.len + span_search(rest, LITERAL(" by ")));
}

/* The word after "with". The sender chose much of the from clause, and the address after "for". */
static struct span protocol_of(struct span received)
{
    take_from_clause(&received);
    received.len = span_search(received, LITERAL("for <"));
    span_take(&received, span_search(received, LITERAL(" with ")) + strlen(" with "));
    received = span_cut(&received, ';');
    return span_cut(&received, ' ');
}

static struct hop parse_hop(struct span received)
{
    struct hop hop = { .protocol = protocol_of(received) };
    struct span rest = take_from_clause(&received);
    span_cut(&rest, ' ');
    hop.helo = span_cut(&rest, ' ');
    /* Exim writes "from NAME ([ADDRESS] helo=HELO)", or "from [ADDRESS] (helo=HELO)" without a
     * name. That HELO may look like an address too. */
    struct span claimed = rest;
    rest = span_take(&claimed, span_search(claimed, LITERAL("helo=")));
    struct span name = span_cut(&rest, '[');
    span_cut(&name, '(');
    hop.address = span_cut(&rest, ']');
    /* Sendmail puts an ident name in front, and marks a name that it could not confirm. */
    bool named = hop.address.len > 0 && !span_has(rest, "may be forged");
    hop.name = named ? span_after_last(span_trim(name), '@') : span_of("");
    if (claimed.len > 0) {
        span_cut(&claimed, '=');
        *(hop.address.len > 0 ? &hop.name : &hop.address) = hop.helo;
        hop.helo = span_cut(&claimed, ')');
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

/* The step from the server into the mailbox. */
static bool is_delivery(struct span received)
{
    return !span_starts_fold(received, "from ") || span_starts(protocol_of(received), "LMTP");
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
                          .name = field[SAMPLE_CLIENT_NAME] };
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

static void name_host(struct hop hop, char out[DOMAIN_SIZE])
{
    struct in6_addr address;
    char name[DOMAIN_SIZE];
    out[0] = '\0';
    if (domain_normalize(hop.name, name))
        snprintf(out, DOMAIN_SIZE, "%s", domain_registrable(name));
    else if (parse_address(hop.address, &address))
        name_network(address, out);
}

/* The host that brought the message to the site. *earlier is as for route_client(). */
static struct hop find_entry(const struct sample *sample, struct span *earlier)
{
    struct hop hop = route_client(sample, earlier);
    struct in6_addr address;
    bool has_address = parse_address(hop.address, &address);
    while (has_address && is_private(&address)) {
        struct span rest = *earlier;
        struct hop next = next_hop(&rest);
        if (!parse_address(next.address, &address))
            break;
        *earlier = rest;
        hop = next;
    }
    return hop;
}

/* SMTP without a login (RFC 3848), which is how one server hands mail to the next. */
static bool is_relayed(struct hop hop)
{
    static const char *const protocols[] = { "SMTP",   "SMTPS",    "ESMTP",
                                             "ESMTPS", "UTF8SMTP", "UTF8SMTPS" };
    bool relayed = false;
    for (size_t i = 0; i < COUNT_OF(protocols); i++)
        relayed |= span_is_fold(hop.protocol, protocols[i]);
    return relayed;
}

/* Whether the entry host says that it took the message from someone else's server, and which. The
 * search ends at a field that it cannot read, since what follows that may be the sender's own. */
static bool name_source(struct hop entry, const char *entry_name, struct span earlier,
                        char source[DOMAIN_SIZE])
{
    for (int hops = 0; hops < MAX_RELAY_HOPS; hops++) {
        struct hop hop = next_hop(&earlier);
        struct in6_addr address;
        if (!is_relayed(hop) || !parse_address(hop.address, &address))
            break;
        if (is_private(&address) || span_equal(hop.address, entry.address))
            continue;
        name_host(hop, source);
        if (strcmp(source, entry_name) != 0)
            return true;
    }
    return false;
}

void route_origin(const struct sample *sample, char origin[DOMAIN_SIZE])
{
    struct span earlier;
    struct hop entry = find_entry(sample, &earlier);
    char both[2 * DOMAIN_SIZE];
    name_host(entry, origin);
    if (origin[0] == '\0' || !name_source(entry, origin, earlier, both))
        return;
    stpcpy(stpcpy(both + strlen(both), ">"), origin);
    if (strlen(both) < DOMAIN_SIZE)
        stpcpy(origin, both);
}

struct span route_entry_of(const char *origin)
{
    return span_after_last(span_of(origin), '>');
}
