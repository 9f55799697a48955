/* The budget: its limit, its pages and its life. */
#include "os/os.h"
#include "support/fixture.h"

#include <stdlib.h>

typedef struct ledger {
    size_t bytes, peak, calls;
} ledger;

static void *ledger_allocate(void *context, size_t size) {
    ledger *book = context;
    book->bytes += size;
    book->peak = DT_MAX(book->peak, book->bytes);
    book->calls++;
    return malloc(size);
}

static void ledger_release(void *context, void *block, size_t size) {
    ((ledger *)context)->bytes -= size;
    free(block);
}

START_TEST(blocks_never_overlap_and_the_host_never_holds_more_than_the_limit) {
    enum { SLOTS = 600 };
    ledger book = {0};
    dt_memory *memory = dt_memory_new(&(dt_allocator){&book, ledger_allocate, ledger_release}, 8 * DT_MIB, _i);
    uint8_t *blocks[SLOTS] = {0};
    size_t sizes[SLOTS] = {0};
    size_t refusals = 0;
    size_t damaged = 0;
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        size_t slot = test_random(&seed) % SLOTS;
        for (size_t i = 0; blocks[slot] && i < sizes[slot]; i += 13) damaged += blocks[slot][i] != (uint8_t)slot;
        dt_free(blocks[slot]);
        size_t bits = test_random(&seed) % 20;
        sizes[slot] = test_random(&seed) % ((size_t)1 << bits);
        blocks[slot] = dt_alloc(memory, sizes[slot]);
        if (blocks[slot]) memset(blocks[slot], (int)slot, sizes[slot]);
        refusals += !blocks[slot];
    }
    ck_assert_uint_eq(damaged, 0);
    ck_assert_uint_gt(refusals, 0);
    ck_assert_uint_le(book.peak, 8 * DT_MIB);
    ck_assert_uint_eq(book.peak, dt_memory_peak(memory));
    for (size_t slot = 0; slot < SLOTS; slot++) dt_free(blocks[slot]);
    ck_assert_uint_eq(dt_memory_used(memory), 0);
    void *nearly_all = dt_alloc(memory, 8 * DT_MIB - 16 * DT_KIB);
    ck_assert_ptr_nonnull(nearly_all);
    dt_memory_release(memory);
    dt_free(nearly_all);
    ck_assert_uint_eq(book.bytes, 0);
}
END_TEST

START_TEST(a_hot_loop_reuses_its_pages) {
    ledger book = {0};
    dt_memory *memory = dt_memory_new(&(dt_allocator){&book, ledger_allocate, ledger_release}, 8 * DT_MIB, true);
    size_t calls_after_first_round = 0;
    for (int round = 0; round < 50; round++) {
        void *blocks[40];
        for (size_t i = 0; i < DT_COUNT_OF(blocks); i++) blocks[i] = dt_alloc(memory, 16 * DT_KIB + 100);
        for (size_t i = 0; i < DT_COUNT_OF(blocks); i++) dt_free(blocks[i]);
        if (round == 0) calls_after_first_round = book.calls;
    }
    ck_assert_uint_eq(book.calls, calls_after_first_round);
    dt_memory_release(memory);
    ck_assert_uint_eq(book.bytes, 0);
}
END_TEST

START_TEST(the_budget_is_tight_well_before_it_refuses) {
    dt_memory *memory = dt_memory_new(NULL, 8 * DT_MIB, true);
    dt_arena arena = {.memory = memory};
    while (!dt_memory_is_tight(memory, 0)) ck_assert_ptr_nonnull(dt_arena_alloc(&arena, 1, 20000));
    ck_assert_uint_gt(dt_memory_used(memory), 4 * DT_MIB);
    ck_assert_ptr_nonnull(dt_arena_alloc(&arena, 1, DT_MIB));
    ck_assert_ptr_null(dt_arena_alloc(&arena, 1, 4 * DT_MIB));
    dt_error error;
    ck_assert_int_eq(dt_fail_memory(memory, &error), DT_NO_MEMORY);
    ck_assert_ptr_nonnull(strstr(error.message, "of the 8MB limit"));
    dt_arena_clear(&arena);
    dt_memory_release(memory);
}
END_TEST

START_TEST(gaps_that_cannot_be_given_back_make_the_budget_cramped) {
    dt_memory *memory = dt_memory_new(NULL, 8 * DT_MIB, true);
    void *blocks[300];
    for (size_t i = 0; i < DT_COUNT_OF(blocks); i++) blocks[i] = dt_alloc(memory, 10000);
    ck_assert(!dt_memory_is_cramped(memory));
    for (size_t i = 0; i < DT_COUNT_OF(blocks); i++) dt_free(i % 10 ? blocks[i] : NULL);
    ck_assert(dt_memory_is_cramped(memory));
    for (size_t i = 0; i < DT_COUNT_OF(blocks); i += 10) dt_free(blocks[i]);
    ck_assert(!dt_memory_is_cramped(memory));
    dt_memory_release(memory);
}
END_TEST

START_TEST(a_few_blocks_on_every_page_leave_room_for_an_outsize_row) {
    dt_memory *memory = dt_memory_new(dt_os_allocator(), 8 * DT_MIB, true);
    dt_memory_set_pager(memory, dt_os_pager());
    char *blocks[512];
    size_t count = 0;
    for (int round = 0; round < 2; round++) { /* The second finds the gaps usable again. */
        for (count = 0; (blocks[count] = dt_alloc(memory, 20000)); count++) memset(blocks[count], 7, 20000);
        ck_assert_uint_gt(count, 300);
        for (size_t i = 0; i < count; i++) {
            if (i % 8) dt_free(blocks[i]);
        }
        void *row = dt_alloc(memory, 4 * DT_MIB);
        ck_assert_ptr_nonnull(row);
        dt_free(row);
        for (size_t i = 0; i < count; i += 8) {
            ck_assert(blocks[i][0] == 7 && blocks[i][19999] == 7);
            dt_free(blocks[i]);
        }
    }
    ck_assert_uint_le(dt_memory_peak(memory), 8 * DT_MIB);
    while (dt_memory_trim(memory)) continue;
    ck_assert(!dt_memory_is_tight(memory, 5 * DT_MIB));
    dt_memory_release(memory);
}
END_TEST

START_TEST(small_blocks_that_live_long_do_not_keep_the_pages_of_large_ones) {
    enum { COUNT = 100 };
    dt_memory *memory = dt_memory_new(NULL, 8 * DT_MIB, true);
    void *small[COUNT], *large[COUNT];
    for (int i = 0; i < COUNT; i++) {
        large[i] = dt_alloc(memory, 60000);
        small[i] = dt_alloc(memory, 4000);
    }
    for (int i = 0; i < COUNT; i++) dt_free(large[i]);
    void *row = dt_alloc(memory, 6 * DT_MIB);
    ck_assert_ptr_nonnull(row);
    dt_free(row);
    for (int i = 0; i < COUNT; i++) dt_free(small[i]);
    dt_memory_release(memory);
}
END_TEST

Suite *test_suite(void) {
    Suite *suite = suite_create("memory");
    TCase *tests = tcase_create("memory");
    tcase_add_loop_test(tests, blocks_never_overlap_and_the_host_never_holds_more_than_the_limit, 0, 2);
    tcase_add_test(tests, a_hot_loop_reuses_its_pages);
    tcase_add_test(tests, the_budget_is_tight_well_before_it_refuses);
    tcase_add_test(tests, gaps_that_cannot_be_given_back_make_the_budget_cramped);
    tcase_add_test(tests, a_few_blocks_on_every_page_leave_room_for_an_outsize_row);
    tcase_add_test(tests, small_blocks_that_live_long_do_not_keep_the_pages_of_large_ones);
    suite_add_tcase(suite, tests);
    return suite;
}
