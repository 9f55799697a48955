/* main.h: what a C test and the shared `main` offer each other. */
#ifndef DT_TESTS_SUPPORT_MAIN_H
#define DT_TESTS_SUPPORT_MAIN_H

#include <check.h>

/* Each test file defines this. */
Suite *test_suite(void);

/* Ends the running test, which is then reported as skipped, with the reason. */
_Noreturn void skip_test(const char *reason);

#endif
