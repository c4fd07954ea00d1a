/* A mailbox copy has no envelope, but its server wrote the same facts into Return-Path and the
 * first Received field. Both forms give the same features. */
#include <string.h>

#include "tokenize/host.h"
#include "tokenize/parts.h"

#define CLIENT_FEATURES 32
#define RELAY_FEATURES 300
#define RELAY_WORDS 60

/* "from HELO (NAME [ADDRESS]) by ...", RFC 5321, 4.4. */
struct hop {
    struct span helo, name, address;
};

static struct span before(struct span text, const char *marker)
{
    return span_take(&text, span_search(text, span_of(marker)));
}

static struct hop parse_hop(struct span received)
{
    struct span rest = before(received, " by ");
    struct hop hop;
    span_cut(&rest, ' ');
    hop.helo = span_cut(&rest, ' ');
    struct span name = span_cut(&rest, '[');
    span_cut(&name, '(');
    hop.name = span_trim(name);
    hop.address = span_cut(&rest, ']');
    if (hop.address.len == 0)
        hop.name.len = 0;
    /* Exim writes "from NAME ([ADDRESS] helo=HELO)". */
    if (span_has(rest, "helo=")) {
        span_cut(&rest, '=');
        hop.name = hop.helo;
        hop.helo = span_cut(&rest, ')');
    }
    return hop;
}

/* The step from the server into the mailbox. */
static bool is_delivery(struct span received)
{
    return !span_starts_fold(received, "from ") || span_has(received, " with LMTP");
}

static void collect_named_host(struct tokenizer *tokenizer, const char *family_name,
                               struct span text)
{
    struct host host;
    struct family family = family_of(tokenizer, VIEW_HEADER, span_of(family_name));
    host_parse(tokenizer, text, &host);
    collect_host(tokenizer, &family, &host);
}

static void collect_client(struct tokenizer *tokenizer, struct hop hop)
{
    collect_named_host(tokenizer, "helo", hop.helo);
    collect_named_host(tokenizer, "client", hop.address);
    /* Servers spell a failed look-up in several ways. */
    bool named = hop.name.len > 0 && hop.name.data[0] != '[';
    if (hop.address.len > 0)
        collect_named_host(tokenizer, "client", named ? hop.name : span_of("unknown"));
}

static void collect_return_path(struct tokenizer *tokenizer, struct span address)
{
    struct family family = family_of(tokenizer, VIEW_HEADER, span_of("mail-from"));
    if (address.len > strlen("<>") && address.data[0] == '<') {
        span_cut(&address, '<');
        address = span_cut(&address, '>');
    }
    if (span_is(address, "<>"))
        collect_value(tokenizer, &family, address);
    struct host host;
    host_of_address(tokenizer, address, &host);
    collect_host(tokenizer, &family, &host);
    collect_words(tokenizer, &family, address, CLIENT_FEATURES / 4);
}

/* The value of the next field with this name, taken off *headers. */
static bool next_field(struct span *headers, const char *name, struct span *value)
{
    while (headers->len > 0) {
        *value = span_cut(headers, '\n');
        if (span_is(span_cut(value, '\t'), name))
            return true;
    }
    return false;
}

void collect_route(struct tokenizer *tokenizer)
{
    const struct span *field = tokenizer->sample->field;
    struct span headers = field[SAMPLE_HEADERS], value = field[SAMPLE_MAIL_FROM];
    collect_allow(tokenizer, CLIENT_FEATURES);
    if (value.len > 0 || next_field(&headers, "return-path", &value))
        collect_return_path(tokenizer, value);

    headers = field[SAMPLE_HEADERS];
    struct hop client = { field[SAMPLE_HELO], field[SAMPLE_CLIENT_NAME],
                          field[SAMPLE_CLIENT_ADDRESS] };
    while (client.address.len + client.helo.len == 0 && next_field(&headers, "received", &value))
        if (!is_delivery(value))
            client = parse_hop(value);
    collect_allow(tokenizer, CLIENT_FEATURES);
    collect_client(tokenizer, client);

    struct family relays = family_of(tokenizer, VIEW_HEADER, span_of("received"));
    collect_allow(tokenizer, RELAY_FEATURES);
    while (!collect_is_full(tokenizer) && next_field(&headers, "received", &value))
        collect_words(tokenizer, &relays, before(span_cut(&value, ';'), " id "), RELAY_WORDS);
}
