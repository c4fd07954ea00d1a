/* A shop that writes to the site's users, for the tests of who is writing. */
#ifndef TESTS_FILTER_SHOP_H
#define TESTS_FILTER_SHOP_H
#include "tests/unit/filter/site.h"

#define CAT "cat@example.org"
#define DAN "dan@example.org"
#define SHOP "orders@shop.test"
#define FROM "From: " SHOP
#define PASS "Authentication-Results: mx; dmarc=pass header.from=shop.test\r\n"
#define FAIL "Authentication-Results: mx; dmarc=fail header.from=shop.test\r\n"
#define ANSWER "In-Reply-To: <q1@example.org>\r\n"

#define BOUNCE "From: MAILER-DAEMON@far.test\r\nContent-Type: multipart/report; boundary=b"
#define RETURNING(type, id)                                                                        \
    "--b\r\n\r\nNot delivered.\r\n--b\r\nContent-Type: " type "\r\n\r\nMessage-ID: <" id           \
    "@example.org>\r\n\r\nHi\r\n--b--"

/* Where its mail comes from, and where a forger's does. */
extern const struct envelope home, away;

/* Opens the site with a verifier, and trains it. */
void open_trained(void);

/* A message that reads like spam. Each call gives other words. */
const char *offer(const char *headers);

/* What an offer() gains from its sender and from being a reply. */
double credit(const struct envelope *host, const char *headers, const char *user);

void send_as(const char *user, const char *headers, const char *to);

/* She sends the shop the message that ANSWER answers. */
void ann_writes(void);

/* Leaves its result in `added`. */
bool add_entry(const char *owner, const char *sender, enum list_kind kind);
extern struct added_entry added;

/* Whether an allow entry decides an offer() to Ann. */
bool is_allowed(const struct envelope *host, const char *headers);
#endif
