/* example.h: what the longer examples share. They end the program on a failure, which a real host would report. */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <dovetail.h>
#include <stdio.h>
#include <stdlib.h>

static dt_error error;

/* Lets DT_OK, DT_AGAIN and DT_DONE through. */
static inline dt_status check(dt_status status) {
    if (status >= DT_OK) return status;
    fprintf(stderr, "%s: %s\n", dt_status_name(status), error.message);
    exit(1);
}

/* From keys and values in turn, as OPTIONS("key", "city", "count", "4"). */
#define OPTIONS(...) options_from((const char *const[]){__VA_ARGS__, NULL})

static inline dt_options *options_from(const char *const *texts) {
    dt_options *options = dt_options_new(NULL);
    for (; *texts; texts += 2) dt_options_add_text(options, texts[0], SIZE_MAX, texts[1], SIZE_MAX);
    return options;
}

/* These three free the options and the dataset that they are given. What they make keeps what it needs. */

static inline dt_engine *make_engine(dt_options *options, const dt_host *host) {
    dt_engine *engine;
    check(dt_engine_new(options, host, &engine, &error));
    dt_options_free(options);
    return engine;
}

static inline dt_dataset *apply(dt_dataset *input, const char *verb, dt_options *arguments) {
    dt_dataset *dataset;
    check(dt_dataset_new(verb, SIZE_MAX, arguments, input, NULL, &dataset, &error));
    dt_options_free(arguments);
    dt_dataset_free(input);
    return dataset;
}

static inline dt_job *start(dt_engine *engine, dt_dataset *dataset, dt_options *options) {
    dt_job *job;
    check(dt_job_new(engine, dataset, options, &job, &error));
    dt_options_free(options);
    dt_dataset_free(dataset);
    return job;
}

#endif
