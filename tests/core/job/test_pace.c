/* No quantum grows with the input. The simulation checks that for any plan, and this for inputs so large that one pass
 * over them, or over a table that holds them, could not hide in a quantum. Work is counted, and never timed. */
#include "jobs.h"
#include "support/memory_storage.h"
#include "support/meter.h"

#include <stdlib.h>

static const struct {
    const char *verb, *arguments, *options;
} jobs[] = {
    {"aggregate", "key=s;expr=sum(id);expr=max(k)", ""},
    {"aggregate", "key=id % 2;expr=median(k);expr=count(distinct k)", ""},
    {"sort", "key=k", ""},
    {"sort", "key=id % 2;key=s desc", "mode=staged"},
    {"with", "expr=sum(k % 7) over (order by k rows between 100000 preceding and current row) as w", ""},
    {"join", "on=k", ""},
    {"join", "on=k;how=full;strategy=merge", ""},
    {"repartition", "count=10000;key=k", "mode=staged"},
    {"repartition_by_range", "count=500;key=s", "transport=stream"},
    {"cache", "", "write=rows.dvt"},
};

static dt_dataset *many_rows(void) {
    return apply("with", "expr=hash(id) as k;expr='a longer text ' || id as s",
                 apply("range", "count=600000", NULL, NULL), NULL);
}

/* Takes the dataset. */
static void check_pace(dt_engine *engine, dt_dataset *dataset, const char *options) {
    dt_job *job = job_of(engine, dataset, options);
    dt_dataset_free(dataset);
    uint64_t most = 0;
    for (int32_t why = DT_STEP_MORE; why != DT_STEP_ENDED;) {
        uint64_t before = blocks_entered();
        dt_error error;
        if (dt_job_step(job, 0, &why, &error) != DT_OK) ck_abort_msg("%s", error.message);
        most = DT_MAX(most, blocks_entered() - before);
        for (dt_batch *batch; dt_job_poll(job, &batch, NULL) == DT_OK;) dt_batch_free(batch);
    }
    dt_job_free(job);
    ck_assert_uint_gt(most, 0);
    ck_assert_uint_le(most, MOST_BLOCKS_IN_A_QUANTUM);
}

START_TEST(no_quantum_of_an_operator_grows_with_its_input) {
    dt_storage *files = dt_memory_storage_new(NULL);
    dt_engine *engine = engine_with(_i % 2 ? "memory=8MB" : "", &(dt_host){sizeof(dt_host), .storage = files});
    const char *verb = jobs[_i / 2].verb;
    dt_dataset *other = strcmp(verb, "join") == 0 ? many_rows() : NULL;
    check_pace(engine, apply(verb, jobs[_i / 2].arguments, many_rows(), other), jobs[_i / 2].options);
    dt_engine_free(engine);
    dt_memory_storage_free(files);
}
END_TEST

static const struct {
    const char *columns, *write, *read;
} formats[] = {
    {"expr=*", "write=rows.csv", "path=rows.csv"},
    {"expr=*", "write=rows.json", "path=rows.json"},
    {"expr=*", "write=rows.dvt", "path=rows.dvt"},
    {"expr=*;expr=[k, id % 9] as l;expr='k' || k % 9000 as d", "write=rows.parquet", "path=rows.parquet"},
    {"expr=s", "write=rows.txt;format=lines", "path=rows.txt;format=lines"},
};

START_TEST(no_quantum_of_a_reader_or_a_writer_grows_with_its_file) {
    dt_storage *files = dt_memory_storage_new(NULL);
    dt_engine *engine = engine_with("", &(dt_host){sizeof(dt_host), .storage = files});
    check_pace(engine, apply("select", formats[_i].columns, many_rows(), NULL), formats[_i].write);
    check_pace(engine, apply("read", formats[_i].read, NULL, NULL), "");
    dt_engine_free(engine);
    dt_memory_storage_free(files);
}
END_TEST

/* A join repeats one text of 200 KB, which takes a batch no room. */
static const struct {
    const char *verb, *arguments;
} long_texts[] = {
    {"filter", "expr=s like '%b_d%x' || id or s like '%cd%'"},
    {"select", "expr=s like '%ab_b_c%' as found"},
    {"select", "expr=length(upper(s)) as n"},
    {"select", "expr=regexp_matches(s, '[ab]+[cd]') as found"},
    {"filter", "expr=regexp_extract(s, '(a|b)[cd]', 1) = 'b'"},
    {"select", "expr=s ->> '$.last' as last"},
    {"extract", "column=s;pattern=(?<last>\\d+)}"},
    {"join", "how=cross;where=contains(left.s, right.id || 'c')"},
};

START_TEST(no_quantum_of_an_expression_grows_with_a_batch_of_long_texts) {
    dt_dataset *text = apply("select", "expr='{\"a\":\"' || repeat('ab', 100000 + id) || '\",\"last\":1}' as s",
                             apply("range", "count=1", NULL, NULL), NULL);
    bool is_join = strcmp(long_texts[_i].verb, "join") == 0;
    dt_dataset *ids = apply("range", "count=100", NULL, NULL),
               *rows = is_join ? text : apply("join", "how=cross", ids, text);
    dt_engine *engine = engine_with("", NULL);
    rows = apply(long_texts[_i].verb, long_texts[_i].arguments, rows, is_join ? ids : NULL);
    check_pace(engine, rows, "disable_rules=push_filters");
    dt_engine_free(engine);
}
END_TEST

/* Each # in `item` is its number. */
static const struct {
    const char *verb, *start, *item, *end;
    int count;
} long_arguments[] = {
    {"select", "expr=id", ";expr=id as c#", "", 20000},
    {"select", "expr=id", ";expr=id + # as c#", "", 2000},
    {"select", "expr=case", " when id = # then 'v#'", " end", 20000},
    {"select", "expr=case", " when id < # then 'v#'", " end", 20000},
    {"filter", "expr='key' || id in (''", ", 'key#'", ")", 200000},
};

START_TEST(no_quantum_of_planning_grows_with_the_arguments) {
    char *text = malloc(4 * DT_MIB), *end = text + sprintf(text, "%s", long_arguments[_i].start);
    for (int number = 1; number <= long_arguments[_i].count; number++) {
        for (const char *c = long_arguments[_i].item; *c; c++)
            end += sprintf(end, *c == '#' ? "%d" : "%c", *c == '#' ? number : *c);
    }
    sprintf(end, "%s", long_arguments[_i].end);
    dt_engine *engine = engine_with("memory=8MB", NULL);
    check_pace(engine, apply(long_arguments[_i].verb, text, apply("range", "count=3", NULL, NULL), NULL), "");
    dt_engine_free(engine);
    free(text);
}
END_TEST

START_TEST(no_quantum_of_planning_grows_with_the_chain) {
    dt_dataset *rows = apply("range", "count=3", NULL, NULL);
    for (int i = 0; i < (_i ? 100 : 300); i++) {
        char expr[40];
        snprintf(expr, sizeof expr, "expr=id + %d as c%d", i, i);
        if (_i) {
            rows = apply("join", "on=id", rows, apply("with", expr, apply("range", "count=3", NULL, NULL), NULL));
        } else {
            rows = apply("with", expr, rows, NULL);
        }
    }
    dt_engine *engine = engine_with("memory=8MB", NULL);
    check_pace(engine, rows, "");
    dt_engine_free(engine);
}
END_TEST

START_TEST(work_is_counted) { skip_test("only Zig's plain build counts its work"); }
END_TEST

Suite *test_suite(void) {
    TCase *tests = tcase_create("pace");
    dt_version();
    if (blocks_entered()) {
        tcase_add_loop_test(tests, no_quantum_of_an_operator_grows_with_its_input, 0, 2 * DT_COUNT_OF(jobs));
        tcase_add_loop_test(tests, no_quantum_of_a_reader_or_a_writer_grows_with_its_file, 0, DT_COUNT_OF(formats));
        tcase_add_loop_test(tests, no_quantum_of_an_expression_grows_with_a_batch_of_long_texts, 0,
                            DT_COUNT_OF(long_texts));
        tcase_add_loop_test(tests, no_quantum_of_planning_grows_with_the_arguments, 0, DT_COUNT_OF(long_arguments));
        tcase_add_loop_test(tests, no_quantum_of_planning_grows_with_the_chain, 0, 2);
    } else {
        tcase_add_test(tests, work_is_counted);
    }
    Suite *suite = suite_create("pace");
    suite_add_tcase(suite, tests);
    return suite;
}
