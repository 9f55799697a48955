/* test_spool.c: spools and the spill file under them, against batches that are made again from their seeds. */
#include "storage/spill_file.h"
#include "storage/spool.h"
#include "support/fixture_storage.h"
#include "support/random_batch.h"

#define ROWS 300

static fixture *f;
static fixture_storage *storage;

static void set_up(void) {
    f = fixture_new(8 * DT_MIB);
    storage = fixture_add_storage(f);
}

static void tear_down(void) { fixture_free(f); }

static dt_fuel *quantum(void) {
    static dt_fuel fuel;
    if (fuel.left < -2 * DT_QUANTUM_FUEL) ck_abort_msg("a quantum overran by %lld", (long long)-fuel.left);
    fuel.left = DT_QUANTUM_FUEL;
    return &fuel;
}

static bool is_pause(dt_poll poll) { return poll == DT_POLL_YIELD || poll == DT_POLL_WAIT_STORAGE; }

static void relieve(void) {
    dt_poll poll;
    while (is_pause(poll = dt_spillables_relieve(&f->spillables, quantum(), &f->error))) continue;
    ck_assert_msg(poll == DT_POLL_DONE, "%s", f->error.message);
}

static dt_poll evict(dt_spool *spool) {
    dt_poll poll;
    while (is_pause(poll = dt_spool_evict(spool, quantum()))) continue;
    return poll;
}

static dt_poll pop(dt_spool *spool, dt_batch **batch) {
    dt_poll poll;
    while (is_pause(poll = dt_spool_pop(spool, quantum(), batch))) continue;
    return poll;
}

static void check_and_free(dt_batch *batch, uint64_t seed) {
    dt_batch *expected = random_batch(f->context.memory, seed, ROWS);
    ck_assert(dt_batch_flatten(batch));
    assert_same_batch(batch, expected);
    dt_batch_free(expected);
    dt_batch_free(batch);
}

static dt_spool *spool_of(uint64_t batch_count) {
    dt_spool *spool = dt_spool_new(&f->context);
    for (uint64_t i = 0; i < batch_count; i++) dt_spool_push(spool, random_batch(f->context.memory, i, ROWS));
    return spool;
}

/* Returns the answer that ended it. */
static dt_poll check_rest(dt_spool *spool, uint64_t *next_seed) {
    dt_batch *batch;
    dt_poll poll;
    while ((poll = pop(spool, &batch)) == DT_POLL_READY) check_and_free(batch, (*next_seed)++);
    return poll;
}

/* Each action gets one sip of fuel, so they interrupt one another everywhere. */
START_TEST(rows_keep_their_order_however_pushes_pops_and_spills_interleave) {
    uint64_t seed = (uint64_t)_i, pushed = 0, popped = 0, rows = 0;
    f->context.compression = (dt_compression)(_i % 3);
    storage->faults.delays = true;
    storage->faults.max_move = _i % 2 ? 20000 : 0;
    dt_spool *spool = spool_of(0);
    while (pushed < 120) {
        dt_fuel fuel = {(int64_t)(1 + test_random(&seed) % 20000)};
        dt_batch *batch;
        uint64_t action = test_random(&seed) % 16;
        if (action == 0) {
            batch = random_batch(f->context.memory, pushed++, ROWS);
            rows += batch->row_count;
            dt_spool_push(spool, batch);
        } else if (action < 10) {
            ck_assert_int_ne(dt_spool_evict(spool, &fuel), DT_POLL_FAILED);
        } else if (dt_spool_pop(spool, &fuel, &batch) == DT_POLL_READY) {
            rows -= batch->row_count;
            check_and_free(batch, popped++);
        }
        ck_assert_uint_eq(dt_spool_rows(spool), rows);
    }
    ck_assert_int_eq(check_rest(spool, &popped), DT_POLL_DONE);
    ck_assert_uint_eq(popped, pushed);
    ck_assert_uint_eq(dt_spool_bytes(spool), 0);
    ck_assert_uint_gt(f->context.spilled_bytes, 0);
    ck_assert_uint_eq(f->context.spilled_bytes, storage->faults.bytes_written);
    dt_spool_free(spool);
}
END_TEST

START_TEST(cursors_see_every_row_while_the_spool_grows_and_spills) {
    uint64_t seed = (uint64_t)_i, pushed = 0, seen[3] = {0};
    storage->faults.delays = true;
    dt_spool *spool = spool_of(0);
    dt_spool_cursor *cursors[3];
    for (int i = 0; i < 3; i++) cursors[i] = dt_spool_cursor_new(spool);
    while (seen[0] + seen[1] + seen[2] < 180) {
        dt_fuel fuel = {(int64_t)(1 + test_random(&seed) % 20000)};
        dt_batch *batch;
        uint64_t action = test_random(&seed) % 24, which = action < 8 ? 0 : action < 16 ? 1 : 2;
        if (action > 19) {
            if (pushed < 60) dt_spool_push(spool, random_batch(f->context.memory, pushed++, ROWS));
        } else if (action == 19) {
            ck_assert_int_ne(dt_spool_evict(spool, &fuel), DT_POLL_FAILED);
        } else if (dt_spool_cursor_next(cursors[which], &fuel, &batch) == DT_POLL_READY) {
            check_and_free(batch, seen[which]++);
        }
    }
    for (int i = 0; i < 3; i++) dt_spool_cursor_free(cursors[i]);
    uint64_t popped = 0;
    ck_assert_int_eq(check_rest(spool, &popped), DT_POLL_DONE);
    ck_assert_uint_eq(popped, 60);
    dt_spool_free(spool);
}
END_TEST

START_TEST(a_spool_touches_no_storage_while_there_is_room) {
    dt_spool *spool = spool_of(20);
    relieve();
    ck_assert_uint_eq(dt_spool_bytes(spool), dt_spool_resident_bytes(spool));
    ck_assert_int_eq(check_rest(spool, &(uint64_t){0}), DT_POLL_DONE);
    ck_assert_uint_eq(storage->faults.calls, 0);
    dt_spool_free(spool);
}
END_TEST

static dt_batch *wide_row(const dt_schema *schema, uint64_t seed) {
    static char text[DT_MIB];
    for (size_t at = 0; at < sizeof text; at += 1000) text[at] = (char)test_random(&seed);
    dt_batch *batch = dt_batch_new_flat(f->context.memory, schema, 1);
    ck_assert(dt_vector_set_text(batch->columns[0], batch->row_count++, (dt_slice){text, sizeof text}));
    return batch;
}

START_TEST(rows_of_a_megabyte_pass_through_with_one_copy_alive) {
    const dt_schema *schema = fixture_schema(f, "s text");
    f->context.compression = (dt_compression)_i;
    dt_spool *spool = spool_of(0);
    for (uint64_t i = 0; i < 10; i++) {
        dt_spool_push(spool, wide_row(schema, i));
        ck_assert_int_eq(evict(spool), DT_POLL_READY);
    }
    dt_batch *batch;
    ck_assert_int_eq(pop(spool, &batch), DT_POLL_READY);
    dt_batch_free(batch);
    ck_assert_uint_lt(dt_memory_peak(f->context.memory), 2 * DT_MIB);
    for (uint64_t i = 1; i < 10; i++) {
        dt_batch *expected = wide_row(schema, i);
        ck_assert_int_eq(pop(spool, &batch), DT_POLL_READY);
        assert_same_batch(batch, expected);
        dt_batch_free(batch);
        dt_batch_free(expected);
    }
    dt_spool_free(spool);
}
END_TEST

START_TEST(spools_larger_than_the_budget_spill_by_themselves) {
    dt_spool *spools[20];
    for (size_t i = 0; i < DT_COUNT_OF(spools); i++) spools[i] = spool_of(0);
    for (uint64_t seed = 0; seed < 50; seed++) {
        for (size_t i = 0; i < DT_COUNT_OF(spools); i++) {
            dt_spool_push(spools[i], random_batch(f->context.memory, seed, ROWS));
        }
        relieve();
    }
    ck_assert_uint_gt(f->context.spilled_bytes, 0);
    for (size_t i = 0; i < DT_COUNT_OF(spools); i++) {
        uint64_t popped = 0;
        dt_spool_prefetch(spools[i], DT_MIB);
        ck_assert_int_eq(check_rest(spools[i], &popped), DT_POLL_DONE);
        ck_assert_uint_eq(popped, 50);
        dt_spool_free(spools[i]);
    }
}
END_TEST

START_TEST(thousands_of_spilled_spools_take_little_memory) {
    static dt_spool *spools[3000];
    const dt_schema *schema = fixture_schema(f, "k int64");
    size_t before = dt_memory_used(f->context.memory);
    for (size_t i = 0; i < DT_COUNT_OF(spools); i++) {
        spools[i] = spool_of(0);
        dt_spool_push(spools[i], fixture_batch(f, schema, "1;2"));
        if (evict(spools[i]) != DT_POLL_READY) ck_abort_msg("%s", f->error.message);
    }
    ck_assert_uint_lt((dt_memory_used(f->context.memory) - before) / DT_COUNT_OF(spools), 256);
    for (size_t i = 0; i < DT_COUNT_OF(spools); i++) dt_spool_free(spools[i]);
}
END_TEST

START_TEST(a_queue_that_is_read_as_it_is_written_reuses_its_disk) {
    ck_assert(dt_spill_file_configure(f->context.spill_file, dt_slice_of(""), DT_MIB));
    dt_spool *spool = spool_of(10);
    for (uint64_t seed = 0; f->context.spilled_bytes < 4 * DT_MIB; seed++) {
        dt_batch *batch;
        dt_spool_push(spool, random_batch(f->context.memory, seed + 10, ROWS));
        ck_assert_msg(evict(spool) == DT_POLL_READY && pop(spool, &batch) == DT_POLL_READY, "%s", f->error.message);
        check_and_free(batch, seed);
    }
    dt_spool_free(spool);
}
END_TEST

START_TEST(max_spill_is_used_up_and_then_named_in_the_error) {
    ck_assert(dt_spill_file_configure(f->context.spill_file, dt_slice_of(""), 400 * DT_KIB));
    dt_spool *spool = spool_of(200);
    ck_assert_int_eq(evict(spool), DT_POLL_FAILED);
    ck_assert_int_eq(f->error.code, DT_IO_ERROR);
    ck_assert_ptr_nonnull(strstr(f->error.message, "max_spill, which is 400KB"));
    ck_assert_uint_eq(dt_memory_storage_bytes(storage->files), 400 * DT_KIB);
    dt_spool_free(spool);
}
END_TEST

START_TEST(a_failure_of_any_storage_call_is_reported_and_leaks_nothing) {
    for (uint64_t call = 1;; call++) {
        storage->faults.failing_call = storage->faults.calls + call;
        storage->faults.has_failed = false;
        f->error.code = DT_OK;
        dt_spool *spool = spool_of(20);
        dt_poll poll = evict(spool);
        if (poll == DT_POLL_READY) poll = check_rest(spool, &(uint64_t){0});
        dt_spool_free(spool);
        relieve();
        if (!storage->faults.has_failed) break;
        ck_assert_int_eq(poll, DT_POLL_FAILED);
        ck_assert_ptr_nonnull(strstr(f->error.message, "injected failure"));
    }
}
END_TEST

START_TEST(running_out_of_memory_anywhere_is_reported_and_leaks_nothing) {
    dt_memory *roomy = f->context.memory;
    dt_poll poll = DT_POLL_FAILED;
    f->context.compression = DT_COMPRESSION_ZLIB;
    for (size_t limit = 2 * DT_KIB; poll == DT_POLL_FAILED; limit += limit / 12) {
        dt_memory *scarce = dt_memory_new(NULL, limit, false);
        dt_spool *spool = spool_of(6);
        dt_batch *batch;
        if (_i) ck_assert_int_eq(evict(spool), DT_POLL_READY);
        f->context.memory = scarce;
        for (poll = evict(spool); poll == DT_POLL_READY && (poll = pop(spool, &batch)) == DT_POLL_READY;)
            dt_batch_free(batch);
        ck_assert_int_eq(f->error.code, poll == DT_POLL_DONE ? DT_OK : DT_NO_MEMORY);
        f->error.code = DT_OK;
        f->context.memory = roomy;
        dt_spool_free(spool);
        ck_assert_uint_eq(dt_memory_used(scarce), 0);
        dt_memory_release(scarce);
    }
}
END_TEST

START_TEST(a_flipped_bit_never_reaches_a_row) {
    f->context.compression = (dt_compression)_i;
    for (uint64_t byte = 1; byte < 5000; byte += 1 + byte / 20) {
        f->error.code = DT_OK;
        dt_spool *spool = spool_of(8);
        ck_assert_int_eq(evict(spool), DT_POLL_READY);
        uint64_t first = storage->faults.bytes_read, popped = 0;
        storage->faults.flipped_byte = first + byte;
        if (check_rest(spool, &popped) == DT_POLL_FAILED) {
            ck_assert_int_eq(f->error.code, DT_CORRUPT);
            ck_assert_ptr_nonnull(strstr(f->error.message, "the temporary file, at byte "));
        } else {
            ck_assert_uint_eq(popped, 8); /* A header is read twice, and only its size is used the first time. */
        }
        dt_spool_free(spool);
        ck_assert(f->error.code == DT_CORRUPT || byte > 4);
    }
}
END_TEST

static dt_status forget_write(void *context, void *file, uint64_t offset, const void *bytes, size_t size, size_t *moved,
                              dt_error *error) {
    (void)context, (void)file, (void)offset, (void)bytes, (void)error;
    *moved = size;
    return DT_OK;
}

START_TEST(a_hundred_gigabytes_need_little_bookkeeping_and_little_more_file) {
    static dt_chain chains[100];
    static char bytes[16 * DT_MIB];
    const uint64_t total = UINT64_C(100) << 30;
    storage->files->write = forget_write;
    ck_assert(dt_spill_file_configure(f->context.spill_file, dt_slice_of(""), total / 2 * 3));
    size_t before = dt_memory_used(f->context.memory);
    for (size_t size = 8 * DT_KIB; f->context.spilled_bytes < total; size = DT_MIN(size * 2, sizeof bytes)) {
        for (size_t i = 0; i < DT_COUNT_OF(chains); i++) {
            dt_poll poll = dt_chain_append(&chains[i], &f->context, bytes, size, &(size_t){0}, &(dt_fuel){INT64_MAX});
            if (poll != DT_POLL_READY) ck_abort_msg("%s", f->error.message);
        }
    }
    ck_assert_uint_lt(dt_memory_used(f->context.memory) - before, 128 * DT_KIB);
    for (size_t i = 0; i < DT_COUNT_OF(chains); i++) dt_chain_drop_before(&chains[i], &f->context, chains[i].end);
}
END_TEST

START_TEST(the_disk_is_given_back_in_slices_once_no_spool_needs_it) {
    const dt_schema *schema = fixture_schema(f, "s text");
    dt_spool *spool = spool_of(0);
    for (uint64_t i = 0; i < 8; i++) {
        dt_spool_push(spool, wide_row(schema, i));
        ck_assert_int_eq(evict(spool), DT_POLL_READY);
    }
    ck_assert(!dt_spill_file_shrink(f->context.spill_file, quantum()));
    dt_spool_free(spool);
    ck_assert(dt_spill_file_shrink(f->context.spill_file, quantum()));
    ck_assert_uint_gt(dt_memory_storage_bytes(storage->files), 4 * DT_MIB);

    spool = spool_of(30); /* The file is usable half way through. */
    ck_assert_int_eq(evict(spool), DT_POLL_READY);
    ck_assert_int_eq(check_rest(spool, &(uint64_t){0}), DT_POLL_DONE);
    while (dt_spill_file_shrink(f->context.spill_file, quantum())) continue;
    ck_assert_uint_eq(dt_memory_storage_bytes(storage->files), 0);
    dt_spool_free(spool);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("spool");
    TCase *cases = tcase_create("spool");
    tcase_add_checked_fixture(cases, set_up, tear_down);
    tcase_add_loop_test(cases, rows_keep_their_order_however_pushes_pops_and_spills_interleave, 0, 6);
    tcase_add_loop_test(cases, cursors_see_every_row_while_the_spool_grows_and_spills, 0, 4);
    tcase_add_test(cases, a_spool_touches_no_storage_while_there_is_room);
    tcase_add_loop_test(cases, rows_of_a_megabyte_pass_through_with_one_copy_alive, 0, 3);
    tcase_add_test(cases, spools_larger_than_the_budget_spill_by_themselves);
    tcase_add_test(cases, thousands_of_spilled_spools_take_little_memory);
    tcase_add_test(cases, a_queue_that_is_read_as_it_is_written_reuses_its_disk);
    tcase_add_test(cases, max_spill_is_used_up_and_then_named_in_the_error);
    tcase_add_test(cases, a_failure_of_any_storage_call_is_reported_and_leaks_nothing);
    tcase_add_loop_test(cases, running_out_of_memory_anywhere_is_reported_and_leaks_nothing, 0, 2);
    tcase_add_loop_test(cases, a_flipped_bit_never_reaches_a_row, 0, 3);
    tcase_add_test(cases, a_hundred_gigabytes_need_little_bookkeeping_and_little_more_file);
    tcase_add_test(cases, the_disk_is_given_back_in_slices_once_no_spool_needs_it);
    suite_add_tcase(suite, cases);
    return suite;
}
