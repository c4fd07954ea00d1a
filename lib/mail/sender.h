/* Who a message is from, and what the message itself shows of whether that is true. Corrections,
 * lists, correspondents and the senders' records all use this one notion. */
#ifndef MAIL_SENDER_H
#define MAIL_SENDER_H
#include "mail/auth.h"
#include "mail/domain.h"

/* A sender as keyed hashes, for keeping in memory. Plain bytes without padding. */
struct sender_key {
    /* The From address without its extension; for list mail, the list together with the author.
     * 0 for a bounce, and for mail without a From address. */
    uint64_t who;
    uint32_t origin; /* 0 if there is none */
    uint16_t list;   /* a hash of the mailing list, or 0 */
    uint8_t auth;    /* enum auth */
    bool bounce;
};

struct sender {
    struct sender_key key;
    uint32_t entry_host;        /* the hash of route_entry_of() the origin */
    uint32_t usual_origin;      /* the hash of SAMPLE_USUAL_ORIGIN */
    char address[ADDRESS_SIZE]; /* of From, normalized; "" if `who` is 0 */
    char origin[DOMAIN_SIZE];   /* see route_origin() */
};

void sender_of(const struct sample *sample, uint64_t hash_key, struct sender *sender);

/* Whether it came straight from a host in the From address's domain. The host's name was confirmed
 * in the DNS, so only the domain's owner can have given it. */
bool sender_is_at_own_domain(const struct sender *sender);

/* Whether a program sent it on someone's behalf: a bounce, an automatic reply or a redirect. */
bool sample_is_automatic(const struct sample *sample);

#define KEPT_FROM_SIZE 400 /* as much of a From address as history keeps */

/* What labels are kept under: a fingerprint together with the From address, since two senders may
 * send the same text. Without an address, it is the fingerprint itself. */
struct digest message_key(const struct digest *fingerprint, struct span from);
struct digest sample_key(const struct sample *sample);

/* Calls `each` with the Message-IDs of the mail that this message answers or returns. */
typedef void reference_fn(void *context, struct span id);
void sample_each_reference(const struct sample *sample, bool bounce, reference_fn *each,
                           void *context);
#endif
