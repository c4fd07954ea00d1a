#include "mail/route.h"

#include "tokenize/host.h"
#include "tokenize/parts.h"

#define CLIENT_FEATURES 32
#define RELAY_FEATURES 300
#define RELAY_WORDS 60

static void collect_named_host(struct tokenizer *tokenizer, enum family_id id, struct span text)
{
    struct host host;
    host_parse(text, &host);
    collect_host(tokenizer, &tokenizer->families[id], &host);
}

static void collect_client(struct tokenizer *tokenizer, struct hop hop)
{
    collect_named_host(tokenizer, FAMILY_HELO, hop.helo);
    collect_named_host(tokenizer, FAMILY_CLIENT, hop.address);
    if (hop.address.len > 0)
        collect_named_host(tokenizer, FAMILY_CLIENT,
                           hop.name.len > 0 ? hop.name : span_of("unknown"));
}

static void collect_return_path(struct tokenizer *tokenizer, struct span address)
{
    struct family family = tokenizer->families[FAMILY_MAIL_FROM];
    if (span_is(address, "<>"))
        collect_value(tokenizer, &family, address);
    struct host host;
    host_of_address(address, &host);
    collect_host(tokenizer, &family, &host);
    collect_words(tokenizer, &family, address, CLIENT_FEATURES / 4);
}

void collect_route(struct tokenizer *tokenizer)
{
    struct span headers, value;
    collect_allow(tokenizer, CLIENT_FEATURES);
    collect_return_path(tokenizer, route_return_path(tokenizer->sample));
    collect_allow(tokenizer, CLIENT_FEATURES);
    collect_client(tokenizer, route_client(tokenizer->sample, &headers));

    collect_allow(tokenizer, RELAY_FEATURES);
    while (!collect_is_full(tokenizer) && sample_next_header(&headers, "received", &value)) {
        value = span_cut(&value, ';');
        value.len = span_search(value, LITERAL(" id "));
        collect_words(tokenizer, &tokenizer->families[FAMILY_RECEIVED], value, RELAY_WORDS);
    }
}
