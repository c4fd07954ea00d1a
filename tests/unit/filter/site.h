/* A filter on a scratch folder with a clock that the test moves, and mail to feed it. */
#ifndef TESTS_UNIT_FILTER_SITE_H
#define TESTS_UNIT_FILTER_SITE_H
#include <stdio.h>

#include "filter/query.h"
#include "filter/revise.h"
#include "filter/users.h"
#include "tests/unit/unit.h"

#define ANN "ann@example.org"
#define BOB "bob@example.org"

#define ck_assert_ok(call) ck_assert_msg(call, "%s: %s", #call, site_error.text)

extern struct filter *site;
extern struct error site_error;
extern _Atomic int64_t site_time;

/* Settings are "SECTION.KEY=VALUE", parted by spaces. Opening again closes first. */
void site_open(const char *settings);
void site_open_in(const char *folder, const char *settings);
void site_close(void);

/* Each text lasts until eight more have been made. The same number gives the same message. */
const char *body_of(const char *text);
const char *spam(unsigned number);
const char *ham(unsigned number);
const char *newsletter(unsigned edition);
const char *message(const char *headers, const char *subject, const char *body);

struct sample *site_read(const char *text, const struct envelope *envelope);

/* Recipients are parted by spaces; NULL for none. site_deliver() scans as an MTA would. */
struct scan_result site_check(const char *text, const char *recipients);
struct scan_result site_deliver(const char *text, const char *recipients);

extern const struct envelope usual_host; /* that site_deliver() takes mail from */
struct scan_result site_deliver_from(const struct envelope *host, const char *text,
                                     const char *recipients);

/* The second reports a copy that shows which host it came from. */
struct feedback_result site_report(const char *user, enum label label, const char *text);
struct feedback_result site_report_from(const struct envelope *host, const char *user,
                                        enum label label, const char *text);

/* Imports spam and ham numbered from `first`, `count` of each, as a batch, which it returns. */
int64_t site_train(unsigned first, unsigned count);

/* The same from the mailboxes of two further users, so that what the hams share is not private. */
void site_train_for_users(unsigned first, unsigned count);

/* A sum over probe messages that changes with any of their scores. */
double site_probe(const char *user);

struct filter_status site_status(void);
#endif
