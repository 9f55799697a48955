/* job.c: runs one job, for the tests of other systems. Each line of job.txt is a verb to apply, "engine" or "job", or
 * a KEY=VALUE for the next of those. The file keeps text in UTF-8, which a command line on Windows does not. */
#include "../../bindings/examples/example.h"

#include <string.h>

int main(void) {
    FILE *script = fopen("job.txt", "rb");
    dt_options *options = dt_options_new(NULL);
    dt_engine *engine = NULL;
    dt_dataset *rows = NULL;
    for (char line[2048]; script && fgets(line, sizeof line, script) && strcmp(line, "job\n") != 0;) {
        line[strcspn(line, "\n")] = 0;
        size_t key_size = strcspn(line, "=");
        if (line[key_size]) {
            dt_options_add_text(options, line, key_size, line + key_size + 1, SIZE_MAX);
            continue;
        }
        if (strcmp(line, "engine") == 0) {
            engine = make_engine(options, NULL);
        } else {
            rows = apply(rows, line, options);
        }
        options = dt_options_new(NULL);
    }
    if (script) fclose(script);
    dt_job *job = start(engine, rows, options);
    for (int32_t why = DT_STEP_MORE; why != DT_STEP_ENDED;) {
        if (why == DT_STEP_INPUT) dt_job_sleep(job, 100000);
        check(dt_job_step(job, 10000, &why, &error));
    }
    const char *status;
    size_t size;
    check(dt_job_status(job, &status, &size, &error));
    fputs(status, stderr);
    dt_job_free(job);
    dt_engine_free(engine);
    return 0;
}
