#include "tests/unit/filter/shop.h"

const struct envelope home = { "198.51.100.7", "out.mailer.test", "mailer.test", SHOP };
const struct envelope away = { "203.0.113.9", "unknown", "mailer.test", SHOP };

void open_trained(void)
{
    site_open("policy.authserv_id=mx");
    site_train(0, 40);
}

const char *offer(const char *headers)
{
    static unsigned number = 100;
    return message(headers, "Your order", strstr(spam(number++), "\r\n\r\n") + 4);
}

double credit(const struct envelope *host, const char *headers, const char *user)
{
    const struct judgement judgement = site_deliver_from(host, offer(headers), user).judgement;
    return -(judgement.parts[PART_SENDER] + judgement.parts[PART_REPLY]);
}

void send_as(const char *user, const char *headers, const char *to)
{
    struct sample *sample = site_read(message(headers, "Leaflets", "Could you quote?"), NULL);
    const struct sent_request request = { user, sample, &to, to != NULL, .time = 0 };
    ck_assert_ok(filter_note_sent(site, &request, &site_error));
    sample_free(sample);
}

void ann_writes(void)
{
    send_as(ANN, "Message-ID: <q1@example.org>", "<Orders@Shop.test>");
}

struct added_entry added;

bool add_entry(const char *owner, const char *sender, enum list_kind kind)
{
    return filter_list_add(site, &(struct list_entry){ owner, sender, .kind = kind }, &added,
                           &site_error);
}

bool is_allowed(const struct envelope *host, const char *headers)
{
    return site_deliver_from(host, offer(headers), ANN).judgement.rule == RULE_ALLOW;
}
