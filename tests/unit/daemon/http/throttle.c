#include "daemon/http/throttle.h"

#include <arpa/inet.h>

#include "tests/unit/unit.h"

static struct throttle throttle;

static unsigned take_all(const char *address, double now)
{
    struct sockaddr_in6 client = { .sin6_family = AF_INET6 };
    ck_assert_int_eq(inet_pton(AF_INET6, address, &client.sin6_addr), 1);
    unsigned taken = 0;
    while (taken <= THROTTLE_BURST && throttle_take(&throttle, (struct sockaddr *)&client, now))
        taken++;
    return taken;
}

START_TEST(an_allowance_fills_up_again_and_no_further)
{
    ck_assert_uint_eq(take_all("::1", 100), THROTTLE_BURST);
    ck_assert_uint_eq(take_all("::1", 100 + THROTTLE_INTERVAL - 0.5), 0);
    ck_assert_uint_eq(take_all("::1", 100 + 2 * THROTTLE_INTERVAL), 2);
    ck_assert_uint_eq(take_all("::1", 1e6), THROTTLE_BURST);
}
END_TEST

START_TEST(a_client_is_an_ipv4_address_or_an_ipv6_network)
{
    ck_assert_uint_eq(take_all("2001:db8::1", 0), THROTTLE_BURST);
    ck_assert_uint_eq(take_all("2001:db8::2", 0), 0);
    ck_assert_uint_eq(take_all("2001:db8:0:1::1", 0), THROTTLE_BURST);
    ck_assert_uint_eq(take_all("::ffff:192.0.2.1", 0), THROTTLE_BURST);
    ck_assert_uint_eq(take_all("::ffff:192.0.2.2", 0), THROTTLE_BURST);
}
END_TEST

void unit_register(TCase *tests)
{
    tcase_add_test(tests, an_allowance_fills_up_again_and_no_further);
    tcase_add_test(tests, a_client_is_an_ipv4_address_or_an_ipv6_network);
}
