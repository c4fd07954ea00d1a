/* Host names and addresses, as they stand in links and headers. */
#ifndef TOKENIZE_HOST_H
#define TOKENIZE_HOST_H
#include "tokenize/collect.h"

#define HOST_SIZE 254 /* RFC 1035, and a NUL */

struct host {
    char name[HOST_SIZE]; /* in lower case and A-labels; of a longer one, the end */
    size_t len;
    size_t domain; /* where the registrable domain starts; 0 if there is none */
    bool numeric;
};

void host_parse(struct span text, struct host *host);

/* The host of a mail address; empty without an @. */
void host_of_address(struct span address, struct host *host);

/* Whether the name ends in a known public suffix, as "example.org" does and "report.pdf" not. */
bool host_is_public(const struct host *host);

/* Whether both have names, and these belong to two owners. */
bool hosts_differ(const struct host *a, const struct host *b);

/* The name, its registrable domain and its last label; or the address and its networks. */
void collect_host(struct tokenizer *tokenizer, const struct family *family,
                  const struct host *host);
#endif
