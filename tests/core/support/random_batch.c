/* random_batch.c: each column draws one shape, so that it suits one encoding or just fails to. */
#include "support/random_batch.h"

#include "base/digits.h"

#define LONGEST_TEXT 300

static uint32_t below(uint64_t *seed, uint32_t bound) { return (uint32_t)((test_random(seed) >> 32) * bound >> 32); }

static uint64_t random_word(dt_type type, uint64_t shape, uint64_t *seed) {
    static const uint64_t oddities[] = {0, UINT64_C(1) << 63, INT64_MAX, UINT64_MAX, UINT64_C(0x7ff) << 52, 1};
    if (type == DT_BOOL) return below(seed, 2);
    if (shape % 5 == 0 && below(seed, 200) == 0) return oddities[below(seed, DT_COUNT_OF(oddities))];
    uint64_t spread = test_random(seed) >> 1 >> (shape >> 8) % 64;
    if (type != DT_FLOAT64 || shape % 7 == 0) return shape % 3 ? shape + spread : spread - 5;
    uint64_t decimals = (shape >> 16) % 14 + (shape % 4 == 0 && below(seed, 300) == 0);
    return dt_float_bits((double)((int64_t)spread - 1000) / dt_float_powers_of_ten[decimals]);
}

static void set_random_text(dt_vector *vector, uint32_t slot, uint64_t shape, uint64_t *seed) {
    static const uint32_t limits[] = {1, 6, 13, 14, 40, LONGEST_TEXT};
    uint64_t value = shape % 2 ? test_random(seed) : shape + below(seed, 1 + (shape >> 8) % 300);
    char text[LONGEST_TEXT + 8];
    size_t size = below(&value, limits[(shape >> 24) % DT_COUNT_OF(limits)]);
    for (size_t at = 0; at < size; at += 8) dt_store64(text + at, test_random(&value));
    if (!dt_vector_set_text(vector, slot, (dt_slice){text, size})) ck_abort_msg("no memory");
}

static void draw_rows(uint32_t *rows, uint32_t count, uint32_t bound, uint64_t *seed) {
    for (uint32_t i = 0; i < count; i++) rows[i] = below(seed, bound);
}

dt_type sample_type(dt_memory *memory, int32_t id) {
    static const char *const names[DT_TYPE_COUNT] = {[DT_DECIMAL64] = "decimal(18,2)",
                                                     [DT_DECIMAL128] = "decimal(38,4)",
                                                     [DT_LIST] = "list(text)",
                                                     [DT_STRUCT] = "struct(a int64, b list(float64))",
                                                     [DT_MAP] = "map(text, int64)"};
    dt_type type = id;
    if (names[id]) ck_assert_int_eq(dt_type_parse(memory, dt_slice_of(names[id]), &type, NULL), DT_OK);
    return type;
}

static dt_vector *random_vector(dt_memory *memory, uint32_t count, uint64_t *seed) {
    static const uint32_t null_percents[] = {0, 0, 0, 1, 50, 100};
    dt_type type = sample_type(memory, (int32_t)below(seed, DT_TYPE_COUNT));
    uint32_t form = below(seed, 6), null_percent = null_percents[below(seed, DT_COUNT_OF(null_percents))];
    uint64_t shape = test_random(seed);
    dt_vector *vector = form == 0 ? dt_vector_new_constant(memory, type) : dt_vector_new(memory, type, count);
    ck_assert_ptr_nonnull(vector);
    for (uint32_t slot = 0; slot < (form == 0 ? 1 : count); slot++) {
        if (type == DT_NULL || below(seed, 100) < null_percent) {
            dt_vector_set_null(vector, slot);
        } else if (dt_type_is_view(type)) {
            set_random_text(vector, slot, shape, seed);
        } else {
            vector->words[slot] = random_word(type, shape, seed);
        }
    }
    if (form != 1) return vector;
    uint32_t rows[DT_MAX_BATCH_ROWS];
    draw_rows(rows, count, 1 + below(seed, count), seed);
    dt_vector *dictionary = dt_vector_pick(vector, rows, count);
    ck_assert_ptr_nonnull(dictionary);
    dt_vector_release(vector);
    return dictionary;
}

dt_batch *random_batch(dt_memory *memory, uint64_t seed, uint32_t max_rows) {
    uint32_t count = below(&seed, 4) ? 1 + below(&seed, max_rows) : max_rows;
    dt_batch *batch = dt_batch_new(memory, below(&seed, 7), count);
    ck_assert_ptr_nonnull(batch);
    batch->partition = (uint32_t)test_random(&seed);
    for (uint32_t i = 0; i < batch->column_count; i++) batch->columns[i] = random_vector(memory, count, &seed);
    if (below(&seed, 4) == 0) {
        uint32_t rows[DT_MAX_BATCH_ROWS], kept = 1 + below(&seed, count);
        draw_rows(rows, kept, count, &seed);
        ck_assert(dt_batch_select(batch, rows, kept));
    }
    return batch;
}

static bool is_same_slot(const dt_vector *a, const dt_vector *b, uint32_t slot) {
    if (dt_vector_has_value(a, slot) != dt_vector_has_value(b, slot)) return false;
    return dt_type_is_view(a->type) ? dt_text_equals(&a->texts[slot], &b->texts[slot])
                                    : a->words[slot] == b->words[slot];
}

void assert_same_batch(const dt_batch *actual, const dt_batch *expected) {
    ck_assert(actual->row_count == expected->row_count && actual->column_count == expected->column_count &&
              actual->partition == expected->partition && !actual->selection);
    for (uint32_t i = 0; i < expected->column_count; i++) {
        dt_vector *wanted = dt_batch_column(expected, i);
        ck_assert(wanted && actual->columns[i]->form == DT_FORM_FLAT && actual->columns[i]->type == wanted->type);
        for (uint32_t row = 0; row < expected->row_count; row++) {
            if (!is_same_slot(actual->columns[i], wanted, row)) ck_abort_msg("column %u differs in row %u", i, row);
        }
        dt_vector_release(wanted);
    }
}
