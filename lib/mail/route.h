/* The hosts that a message came through. A mailbox copy has no envelope, but its server wrote the
 * same facts into Return-Path and the first Received field, and both forms read alike here. */
#ifndef MAIL_ROUTE_H
#define MAIL_ROUTE_H
#include "mail/domain.h"
#include "mail/sample.h"

/* "from HELO (NAME [ADDRESS]) by ...", RFC 5321, 4.4. */
struct hop {
    struct span helo, address;
    struct span name;     /* empty unless the server confirmed it by a look-up in both directions */
    struct span protocol; /* such as ESMTPS; empty for an envelope */
};

/* The host that handed the message to this server; all empty if that is unknown. *earlier gets the
 * headers in which to look for the hops before it. */
struct hop route_client(const struct sample *sample, struct span *earlier);

/* Whether a Received value tells of a step within the site: from a private address, or into the
 * mailbox. */
bool route_is_internal(struct span received);

/* The envelope sender without brackets: "<>" for the null sender, and empty if it is unknown. */
struct span route_return_path(const struct sample *sample);

/* Where the message entered the site: the registrable domain of that host's name, or else its
 * network, as 192.0.2.0/24 or 2001:db8::/48. Relays with private addresses are the site's own, so
 * what they wrote of the host before them is believed. Empty if no host is known.
 *
 * A gateway or forwarder carries anyone's mail. So if that entry host says that it took the message
 * from someone else's server, the origin names both, as in "shop.example>gateway.example". A host
 * that lies about this still cannot have the origin of another entry host's mail. */
void route_origin(const struct sample *sample, char origin[DOMAIN_SIZE]);

/* The entry host of an origin, which is the part that no sender can make up. */
struct span route_entry_of(const char *origin);
#endif
