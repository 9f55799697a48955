/* main.c: runs a test file's suite, and ends with the line that `./dev test` adds up.
 * Check's own variables work: CK_RUN_CASE=name picks one test case, and CK_FORK=no suits a debugger. */
#define _POSIX_C_SOURCE 200809L

#include "support/main.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Check has no skipped state, so a skip travels as a failure whose message starts with this. */
#define SKIP_MARK "skipped: "

void skip_test(const char *reason) {
    ck_abort_msg(SKIP_MARK "%s", reason);
    abort();
}

int main(void) {
    /* The limit is there to catch hangs; Check's 4 s is too short for sanitizers on a busy machine. */
    setenv("CK_DEFAULT_TIMEOUT", "120", 0);
    SRunner *runner = srunner_create(test_suite());
    srunner_run_all(runner, CK_SILENT);

    int unfinished = srunner_ntests_failed(runner), skipped = 0;
    TestResult **results = srunner_failures(runner);
    for (int i = 0; i < unfinished; i++) {
        const char *message = tr_msg(results[i]);
        if (strncmp(message, SKIP_MARK, strlen(SKIP_MARK)) != 0) continue;
        printf("%s (%s)\n", message, tr_tcname(results[i]));
        skipped++;
    }
    free(results);

    int failed = unfinished - skipped;
    if (failed > 0) srunner_print(runner, CK_NORMAL);
    printf("%d passed, %d failed, %d skipped\n", srunner_ntests_run(runner) - unfinished, failed, skipped);
    srunner_free(runner);
    return failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
