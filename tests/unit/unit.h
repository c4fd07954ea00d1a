/* What every unit test program shares: main() and a scratch folder. */
#ifndef TESTS_UNIT_H
#define TESTS_UNIT_H
#include <check.h>

#include "base/span.h"

/* Each test program defines this, and adds its tests to the case. */
void unit_register(TCase *tests);

/* Registers a table-driven test so that each row passes or fails alone. */
#define unit_add_table(tests, test, table) tcase_add_loop_test(tests, test, 0, (int)COUNT_OF(table))

/* A folder of the running test's own, removed after it. */
const char *unit_scratch(void);

/* Writes a file under that folder. The path lasts until the next call. */
const char *unit_write(const char *name, struct span content);

void unit_scratch_remove(void);
#endif
