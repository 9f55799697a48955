/* Two engines share nothing. `./dev test` also runs this under the thread sanitizer, which reports any byte that both
 * threads touch, whatever their timing. So the jobs go through as many parts of the core as they can. */
#define _POSIX_C_SOURCE 200809L
#include "jobs.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum { ROWS = 6000, GROUPS = 100 };

static const char *const endings[] = {"csv.gz", "jsonl", "dvt"};

typedef struct tour {
    char folder[32];
    outcome outcomes[sizeof endings / sizeof *endings];
} tour;

static dt_dataset *rows_of_each_type(void) {
    char count[32];
    snprintf(count, sizeof count, "count=%d", ROWS);
    return apply("with",
                 "expr=id % 100 as k;expr=id / 8 as f;expr=upper('row number ' || id) as s;"
                 "expr=to_timestamp(id * 1000) as t;expr=id % 2 = 0 as b",
                 apply("range", count, NULL, NULL), NULL);
}

static dt_dataset *summary_of(const char *path_argument) {
    dt_dataset *rows = apply("filter", "expr=s like 'ROW%'", apply("read", path_argument, NULL, NULL), NULL);
    rows = apply("with", "expr=row_number() over (partition by k order by t) as place", rows, NULL);
    rows = apply("join", "on=id", rows, apply("select", "expr=id", rows_of_each_type(), NULL));
    rows = apply("aggregate", "key=k;expr=max(place);expr=median(f)", rows, NULL);
    return apply("sort", "key=k", rows, NULL);
}

static void *run_tour(void *argument) {
    tour *t = argument;
    dt_engine *engine = engine_with("memory=8MB;partitions=3;shuffle_to_disk=true;trace=true", NULL);
    dt_dataset *rows = rows_of_each_type();
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
        char path[64], option[80];
        snprintf(path, sizeof path, "%s/rows.%s", t->folder, endings[i]);
        snprintf(option, sizeof option, "write=%s", path);
        outcome_of(job_of(engine, rows, option), 1000);
        snprintf(option, sizeof option, "path=%s", path);
        dt_dataset *summary = summary_of(option);
        t->outcomes[i] = outcome_of(job_of(engine, summary, i ? "mode=staged" : "transport=stream"), 1000);
        dt_dataset_free(summary);
        unlink(path);
    }
    dt_dataset_free(rows);
    dt_engine_free(engine);
    return NULL;
}

START_TEST(two_engines_run_on_two_threads) {
    tour tours[2] = {{.folder = "/tmp/dovetail-XXXXXX"}, {.folder = "/tmp/dovetail-XXXXXX"}};
    pthread_t threads[2];
    for (int i = 0; i < 2; i++) ck_assert_ptr_nonnull(mkdtemp(tours[i].folder));
    for (int i = 0; i < 2; i++) ck_assert_int_eq(pthread_create(&threads[i], NULL, run_tour, &tours[i]), 0);
    for (int i = 0; i < 2; i++) {
        ck_assert_int_eq(pthread_join(threads[i], NULL), 0);
        ck_assert_int_eq(rmdir(tours[i].folder), 0);
        for (size_t at = 0; at < sizeof endings / sizeof *endings; at++) {
            const outcome *o = &tours[i].outcomes[at];
            ck_assert_str_eq(o->error.message, "");
            ck_assert_uint_eq(o->row_count, GROUPS);
            ck_assert_ptr_eq(strstr(o->rows, "0|60|368.75;1|60|368.875;"), o->rows);
        }
    }
}
END_TEST

Suite *test_suite(void) {
    TCase *tests = tcase_create("threads");
    tcase_add_test(tests, two_engines_run_on_two_threads);
    Suite *suite = suite_create("threads");
    suite_add_tcase(suite, tests);
    return suite;
}
