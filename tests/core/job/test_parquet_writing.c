/* Writing Parquet on a host that is slow or fails. tests/oracle has what other programs read of it. */
#include "jobs.h"
#include "support/faulty_storage.h"
#include "support/memory_storage.h"

#include <stdlib.h>

#define COLUMNS "expr=id % 5 as k;expr='a longer text ' || id as s;expr=[{a: 'k' || id % 3}, null] as l;expr=null as n"

typedef struct rig {
    dt_storage *files;
    faulty_storage faults;
    uint64_t allocations, refused_allocation, live_blocks;
} rig;

static void *allocate_unless_refused(void *context, size_t size) {
    rig *r = context;
    bool is_refused = ++r->allocations == r->refused_allocation;
    r->live_blocks += !is_refused;
    return is_refused ? NULL : malloc(size);
}

static void release(void *context, void *block, size_t size) {
    (void)size;
    ((rig *)context)->live_blocks--;
    free(block);
}

/* Refuses that allocation of the running job, if any. */
static dt_status write_rows(rig *r, const char *count, const char *options, uint32_t step_us, uint64_t refused) {
    dt_allocator allocator = {r, allocate_unless_refused, release};
    r->refused_allocation = 0;
    dt_engine *engine =
        engine_with("memory=8MB", &(dt_host){sizeof(dt_host), .allocator = &allocator, .storage = &r->faults.methods});
    dt_dataset *rows = apply("with", COLUMNS, apply("range", count, NULL, NULL), NULL);
    dt_job *job = job_of(engine, rows, options);
    dt_dataset_free(rows);
    dt_engine_free(engine);
    r->allocations = 0;
    r->refused_allocation = refused;
    dt_status status = outcome_of(job, step_us).error.code;
    ck_assert_uint_eq(r->live_blocks, 0);
    return status;
}

static dt_slice file_of(const rig *r, const char *path) { return dt_memory_storage_get(r->files, dt_slice_of(path)); }

START_TEST(a_row_group_that_spills_has_the_same_bytes_however_the_host_steps) {
    rig r = {.files = dt_memory_storage_new(NULL)};
    faulty_storage_wrap(&r.faults, r.files);
    ck_assert_int_eq(write_rows(&r, "count=90000", "write=a.parquet", 1000000, 0), DT_OK);
    ck_assert_uint_gt(r.faults.bytes_read, 0);
    r.faults.delays = true;
    r.faults.max_move = 9000;
    ck_assert_int_eq(write_rows(&r, "count=90000", "write=b.parquet;batch_size=100", 0, 0), DT_OK);
    ck_assert(dt_slice_equals(file_of(&r, "a.parquet"), file_of(&r, "b.parquet")));
    dt_memory_storage_free(r.files);
}
END_TEST

START_TEST(a_refused_allocation_gives_the_whole_file_or_none) {
    rig r = {.files = dt_memory_storage_new(NULL)};
    faulty_storage_wrap(&r.faults, r.files);
    ck_assert_int_eq(write_rows(&r, "count=60", "write=whole.parquet;row_group_rows=50", 1000, 0), DT_OK);
    for (uint64_t refused = r.allocations; refused; refused--) {
        char options[80], path[40];
        snprintf(path, sizeof path, "%u.parquet", (unsigned)refused);
        snprintf(options, sizeof options, "write=%s;row_group_rows=50", path);
        dt_status status = write_rows(&r, "count=60", options, 1000, refused);
        ck_assert(status == DT_OK ? dt_slice_equals(file_of(&r, path), file_of(&r, "whole.parquet"))
                                  : status == DT_NO_MEMORY && !file_of(&r, path).data);
    }
    dt_memory_storage_free(r.files);
}
END_TEST

static uint64_t prefetched_bytes;

static void count_prefetch(void *context, void *file, uint64_t offset, size_t size) {
    (void)context, (void)file, (void)offset;
    prefetched_bytes += size;
}

START_TEST(a_small_limit_prefetches_little_of_what_was_written) {
    rig r = {.files = dt_memory_storage_new(NULL)};
    faulty_storage_wrap(&r.faults, r.files);
    ck_assert_int_eq(write_rows(&r, "count=90000", "write=a.parquet;compression=none", 1000000, 0), DT_OK);
    r.faults.methods.prefetch = count_prefetch;
    dt_engine *engine = engine_with("memory=64MB", &(dt_host){sizeof(dt_host), .storage = &r.faults.methods});
    dt_dataset *rows = apply("limit", "count=5", apply("read", "path=a.parquet", NULL, NULL), NULL);
    dt_job *job = job_of(engine, rows, "write=b.csv");
    dt_dataset_free(rows);
    dt_engine_free(engine);
    ck_assert_int_eq(outcome_of(job, 1000000).error.code, DT_OK);
    ck_assert_uint_gt(prefetched_bytes, 0);
    ck_assert_uint_lt(prefetched_bytes, file_of(&r, "a.parquet").size / 2);
    dt_memory_storage_free(r.files);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("writing Parquet");
    TCase *tests = tcase_create("hosts");
    tcase_set_timeout(tests, 60);
    tcase_add_test(tests, a_row_group_that_spills_has_the_same_bytes_however_the_host_steps);
    tcase_add_test(tests, a_refused_allocation_gives_the_whole_file_or_none);
    tcase_add_test(tests, a_small_limit_prefetches_little_of_what_was_written);
    suite_add_tcase(suite, tests);
    return suite;
}
