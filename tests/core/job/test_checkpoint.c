/* A checkpoint on storage that delays, fails and damages: each job ends with the right rows or a failure of storage,
 * and the next one on the same files ends with the right rows. tests/lua/test_checkpoint.lua has the rest. */
#include "jobs.h"
#include "support/faulty_storage.h"
#include "support/memory_storage.h"

#include <stdlib.h>

enum { ROWS = 4000 };
static const char *const RIGHT_ROWS = "0|3998000;1|4000000;";

typedef struct rig {
    dt_storage *files;
    faulty_storage faults;
    uint64_t input_bytes;
    uint64_t allocations, refused_allocation, live_blocks;
} rig;

static void *allocate(void *context, size_t size) {
    rig *r = context;
    if (++r->allocations == r->refused_allocation) return NULL;
    r->live_blocks++;
    return malloc(size);
}

static void release(void *context, void *block, size_t size) {
    (void)size;
    ((rig *)context)->live_blocks--;
    free(block);
}

static void set_up(rig *r) {
    static char csv[ROWS * 8];
    size_t size = (size_t)snprintf(csv, 8, "id\n");
    for (int id = 0; id < ROWS; id++) size += (size_t)snprintf(csv + size, 8, "%d\n", id);
    *r = (rig){.files = dt_memory_storage_new(NULL), .input_bytes = size};
    dt_memory_storage_put(r->files, dt_slice_of("in.csv"), (dt_slice){csv, size});
    faulty_storage_wrap(&r->faults, r->files);
}

static dt_job *start(rig *r, dt_allocator *allocator) {
    *allocator = (dt_allocator){r, allocate, release};
    dt_host host = {sizeof host, .allocator = allocator, .storage = &r->faults.methods};
    dt_engine *engine = engine_with("checkpoint=kept;map_tasks=3;reduce_tasks=2", &host);
    dt_dataset *rows = apply("repartition", "count=2", apply("read", "path=in.csv", NULL, NULL), NULL);
    rows = apply("sort", "key=k", apply("aggregate", "key=id % 2 as k;expr=sum(id)", rows, NULL), NULL);
    dt_job *job = job_of(engine, rows, "collect=true");
    dt_dataset_free(rows);
    dt_engine_free(engine);
    return job;
}

static dt_status count_file(void *count, const char *path, size_t size) {
    (void)path, (void)size;
    ++*(int *)count;
    return DT_OK;
}

/* Leaves the first stage's files, and one of the second's. */
static void interrupt(rig *r) {
    dt_allocator allocator;
    dt_job *job = start(r, &allocator);
    for (int count = 0; count < 4;) {
        int32_t why;
        dt_job_step(job, 0, &why, NULL);
        ck_assert_int_ne(why, DT_STEP_ENDED);
        count = 0;
        r->files->list(r->files->context, "kept/*", SIZE_MAX, count_file, &count, NULL);
    }
    dt_job_free(job);
}

static void run_to_the_end_and_tear_down(rig *r) {
    dt_allocator allocator;
    faulty_storage_wrap(&r->faults, r->files);
    r->refused_allocation = 0;
    outcome o = outcome_of(start(r, &allocator), 1000);
    ck_assert_str_eq(o.rows, RIGHT_ROWS);
    ck_assert_uint_eq(dt_memory_storage_bytes(r->files), r->input_bytes);
    ck_assert_uint_eq(dt_memory_storage_open_count(r->files), 0);
    ck_assert_uint_eq(r->live_blocks, 0);
    dt_memory_storage_free(r->files);
}

START_TEST(whichever_storage_call_fails_the_next_job_is_right) {
    bool has_failed = true;
    for (uint64_t call = 1; has_failed; call++) {
        rig r;
        set_up(&r);
        if (_i & 1) interrupt(&r);
        r.faults.failing_call = r.faults.calls + call;
        r.faults.keeps_failing = _i & 2;
        dt_allocator allocator;
        outcome o = outcome_of(start(&r, &allocator), 1000);
        ck_assert_msg(o.error.code == DT_IO_ERROR || strcmp(o.rows, RIGHT_ROWS) == 0, "%s", o.error.message);
        has_failed = r.faults.has_failed;
        run_to_the_end_and_tear_down(&r);
    }
}
END_TEST

START_TEST(whichever_allocation_is_refused_the_next_job_is_right) {
    bool was_refused = true;
    for (uint64_t allocation = 1; was_refused; allocation += 7) {
        rig r;
        set_up(&r);
        interrupt(&r);
        dt_allocator allocator;
        dt_job *job = start(&r, &allocator);
        r.refused_allocation = r.allocations + allocation;
        outcome o = outcome_of(job, 1000);
        ck_assert_msg(o.error.code == DT_NO_MEMORY || strcmp(o.rows, RIGHT_ROWS) == 0, "%s", o.error.message);
        was_refused = r.allocations >= r.refused_allocation;
        run_to_the_end_and_tear_down(&r);
    }
}
END_TEST

START_TEST(slow_storage_that_moves_a_few_bytes_at_a_time_resumes) {
    rig r;
    set_up(&r);
    r.faults.delays = true;
    r.faults.max_move = 1 + 300 * (size_t)_i;
    interrupt(&r);
    dt_allocator allocator;
    outcome o = outcome_of(start(&r, &allocator), 1000);
    ck_assert_str_eq(o.rows, RIGHT_ROWS);
    run_to_the_end_and_tear_down(&r);
}
END_TEST

static dt_status damage_file(void *context, const char *path, size_t size) {
    dt_slice content = dt_memory_storage_get(context, (dt_slice){path, size});
    ((char *)content.data)[20] ^= 1;
    return DT_OK;
}

START_TEST(a_job_ends_right_though_every_file_is_damaged) {
    rig r;
    set_up(&r);
    interrupt(&r);
    dt_allocator allocator;
    dt_job *job = start(&r, &allocator);
    r.files->list(r.files->context, "kept/*", SIZE_MAX, damage_file, r.files, NULL);
    outcome o = outcome_of(job, 1000);
    ck_assert_str_eq(o.rows, RIGHT_ROWS);
    run_to_the_end_and_tear_down(&r);
}
END_TEST

START_TEST(storage_that_cannot_remove_files_is_refused) {
    rig r;
    set_up(&r);
    r.faults.methods.remove = NULL;
    dt_allocator allocator;
    ck_assert_int_eq(outcome_of(start(&r, &allocator), 1000).error.code, DT_BAD_OPTION);
    run_to_the_end_and_tear_down(&r);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("checkpoint");
    TCase *tests = tcase_create("checkpoint");
    tcase_set_timeout(tests, 120);
    tcase_add_loop_test(tests, whichever_storage_call_fails_the_next_job_is_right, 0, 4);
    tcase_add_test(tests, whichever_allocation_is_refused_the_next_job_is_right);
    tcase_add_loop_test(tests, slow_storage_that_moves_a_few_bytes_at_a_time_resumes, 0, 3);
    tcase_add_test(tests, a_job_ends_right_though_every_file_is_damaged);
    tcase_add_test(tests, storage_that_cannot_remove_files_is_refused);
    suite_add_tcase(suite, tests);
    return suite;
}
