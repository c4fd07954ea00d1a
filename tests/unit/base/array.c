#include "base/array.h"

#include <stdint.h>

#include "tests/unit/unit.h"

START_TEST(items_keep_their_order_while_it_grows)
{
    struct pair {
        int number, square;
    };
    ARRAY_OF(struct pair) pairs = { 0 };
    for (int i = 0; i < 1000; i++)
        ck_assert(array_add(&pairs, (struct pair){ i, i * i }));
    ck_assert_uint_eq(pairs.count, 1000);
    for (int i = 0; i < 1000; i++)
        ck_assert_int_eq(pairs.items[i].square, i * i);
    array_free(&pairs);
    ck_assert_uint_eq(pairs.count, 0);
}
END_TEST

START_TEST(nothing_is_added_after_a_failure)
{
    ARRAY_OF(int64_t) numbers = { 0 };
    array_add(&numbers, 1);
    numbers.failed = true;
    ck_assert(!array_add(&numbers, 2));
    ck_assert_uint_eq(numbers.count, 1);
    array_free(&numbers);
    ck_assert(!numbers.failed);
}
END_TEST

void unit_register(TCase *tests)
{
    tcase_add_test(tests, items_keep_their_order_while_it_grows);
    tcase_add_test(tests, nothing_is_added_after_a_failure);
}
