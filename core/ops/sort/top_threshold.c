/* top_threshold.c: most rows are turned away by their first digit. */
/* Optimise: rows */
#include "ops/sort/top_threshold.h"

#include "column/sort_key.h"

static uint32_t list_better_rows(const dt_sort_spec *spec, const dt_batch *threshold, const dt_batch *batch,
                                 uint32_t *rows, dt_fuel *fuel) {
    const dt_sort_key key = spec->keys[0];
    const dt_vector vector = *batch->columns[key.column];
    uint64_t bound = dt_key_digit(key, threshold->columns[key.column], 0, 0);
    uint32_t count = 0;
    for (uint32_t row = 0, end = batch->row_count; row < end; row++) {
        uint64_t digit = dt_key_digit(key, &vector, row, 0);
        if (DT_LIKELY(digit > bound)) continue;
        rows[count] = row;
        count += digit < bound || dt_compare_rows(spec->keys, spec->key_count, batch, row, threshold, 0) < 0;
        dt_burn(fuel, UINT64_C(10) * spec->key_count);
    }
    dt_burn(fuel, UINT64_C(3) * batch->row_count);
    return count;
}

bool dt_threshold_filter(const dt_sort_spec *spec, const dt_batch *threshold, dt_batch *batch, dt_fuel *fuel) {
    uint32_t rows[DT_MAX_BATCH_ROWS];
    uint32_t count = spec->key_count ? list_better_rows(spec, threshold, batch, rows, fuel) : 0;
    if (count == 0) batch->row_count = 0;
    return count == batch->row_count || (dt_batch_select(batch, rows, count) && dt_batch_flatten(batch));
}
