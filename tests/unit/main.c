#include <errno.h>
#include <stdlib.h>

#include "tests/unit/unit.h"

int main(void)
{
    TCase *tests = tcase_create("all");
    /* A guard against hangs, not a measure of speed. */
    tcase_set_timeout(tests, 300);
    tcase_add_checked_fixture(tests, NULL, unit_scratch_remove);
    unit_register(tests);

    Suite *suite = suite_create(program_invocation_short_name);
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
