/* rows.h: rows that are a function of their producer and their number, so a reader can check each one on its own. */
#ifndef DT_TESTS_SHUFFLE_ROWS_H
#define DT_TESTS_SHUFFLE_ROWS_H

#include "support/fixture_storage.h"

#define ROW_SCHEMA "producer int64, number int64, k int64, s text"
enum { PRODUCER, NUMBER, KEY, TEXT };

/* Check logs every assertion that passes, which is too slow for each row. */
#define require(condition) ((condition) ? (void)0 : (void)ck_abort_msg("%s", #condition))

typedef struct row_maker {
    uint32_t producer;
    uint32_t key_count; /* 0 makes each row's key its number. */
    size_t text_bytes;  /* At most. */
} row_maker;

static inline uint64_t row_bits(uint64_t producer, uint64_t number) {
    return test_random(&(uint64_t){producer << 40 | number});
}

static inline int64_t row_key(const row_maker *maker, uint64_t producer, uint64_t number) {
    return maker->key_count ? (int64_t)(row_bits(producer, number) >> 20 & INT32_MAX) % maker->key_count - 3
                            : (int64_t)number;
}

static inline bool row_key_is_null(const row_maker *maker, uint64_t bits) { return maker->key_count && bits % 97 == 0; }

/* Its data is NULL for a NULL. */
static inline dt_slice row_text(const row_maker *maker, uint64_t bits) {
    static char letters[DT_MIB + 1024];
    for (size_t i = letters[0] ? sizeof letters : 0; i < sizeof letters; i++) {
        letters[i] = (char)('a' + test_random(&(uint64_t){i}) % 4);
    }
    size_t size = maker->text_bytes - (bits >> 8) % DT_MIN(maker->text_bytes + 1, (size_t)40);
    return bits % 13 ? (dt_slice){letters + (bits >> 54), size} : (dt_slice){0};
}

static inline void fill_row(void *state, uint64_t number, dt_batch *batch, uint32_t slot) {
    const row_maker *maker = state;
    uint64_t bits = row_bits(maker->producer, number);
    batch->columns[PRODUCER]->words[slot] = maker->producer;
    batch->columns[NUMBER]->words[slot] = number;
    batch->columns[KEY]->ints[slot] = row_key(maker, maker->producer, number);
    if (row_key_is_null(maker, bits)) dt_vector_set_null(batch->columns[KEY], slot);
    dt_slice text = row_text(maker, bits);
    if (text.data) {
        require(dt_vector_set_text(batch->columns[TEXT], slot, text));
    } else {
        dt_vector_set_null(batch->columns[TEXT], slot);
    }
    for (uint32_t i = TEXT + 1; i < batch->column_count; i++) batch->columns[i]->words[slot] = bits + i;
}

static inline void check_row(const row_maker *maker, const dt_batch *batch, uint32_t row) {
    uint64_t producer = batch->columns[PRODUCER]->words[row];
    uint64_t number = batch->columns[NUMBER]->words[row];
    uint64_t bits = row_bits(producer, number);
    bool has_key = !row_key_is_null(maker, bits);
    require(dt_vector_has_value(batch->columns[KEY], row) == has_key);
    require(batch->columns[KEY]->ints[row] == (has_key ? row_key(maker, producer, number) : 0));
    dt_slice text = row_text(maker, bits);
    require(dt_vector_has_value(batch->columns[TEXT], row) == (text.data != NULL));
    require(dt_slice_equals(dt_text_slice(&batch->columns[TEXT]->texts[row]), text));
    for (uint32_t i = TEXT + 1; i < batch->column_count; i++) require(batch->columns[i]->words[row] == bits + i);
}

/* ROW_SCHEMA, and integers up to that many columns. */
static inline const dt_schema *row_schema(fixture *f, uint32_t column_count) {
    dt_schema *schema = (dt_schema *)fixture_schema(f, ROW_SCHEMA);
    while (schema->count < column_count) {
        require(dt_schema_add(schema, &f->arena, (dt_field){dt_slice_of("more"), DT_INT64, .id = ++f->last_column_id}));
    }
    return schema;
}

#endif
