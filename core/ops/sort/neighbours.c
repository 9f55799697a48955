/* neighbours.c: integers with no NULLs have a loop of their own. */
/* Optimise: kernel */
#include "ops/sort/neighbours.h"

#include "column/sort_key.h"

enum { MOST_FOLLOWED_KEYS = 64 };

void dt_compare_neighbours(dt_sort_key key, const dt_batch *before, const dt_batch *batch, int8_t *restrict orders) {
    const dt_vector *vector = batch->columns[key.column];
    uint32_t count = batch->row_count;
    int order = before ? dt_compare_rows(&key, 1, before, 0, batch, 0) : 0;
    if (order) orders[0] = (int8_t)order;
    if (vector->validity || vector->type == DT_FLOAT64 || dt_type_is_view(vector->type)) {
        for (uint32_t row = 1; row < count; row++) {
            order = dt_compare_rows(&key, 1, batch, row - 1, batch, row);
            if (order) orders[row] = (int8_t)order;
        }
        return;
    }
    const int64_t *values = vector->ints;
    int8_t rising = key.descending ? 1 : -1;
    for (uint32_t row = 1; row < count; row++) {
        if (values[row - 1] != values[row]) orders[row] = (int8_t)(values[row - 1] < values[row] ? rising : -rising);
    }
}

bool dt_input_order_add(dt_input_order *order, const dt_sort_spec *spec, const dt_batch *batch, dt_fuel *fuel) {
    size_t bytes = dt_batch_bytes(batch);
    /* An outsize row is not worth holding a copy of. */
    if (spec->key_count > MOST_FOLLOWED_KEYS || bytes > spec->share / 2) order->needed_keys = spec->key_count;
    int8_t orders[DT_MAX_BATCH_ROWS] = {0};
    for (uint32_t key = spec->key_count; key-- > order->needed_keys;) {
        dt_compare_neighbours(spec->keys[key], order->last_keys, batch, orders);
        if (memchr(orders, 1, batch->row_count)) order->unordered |= UINT64_C(1) << key;
        dt_burn(fuel, 100 + UINT64_C(4) * batch->row_count);
    }
    while (order->needed_keys < spec->key_count && order->unordered >> order->needed_keys & 1) order->needed_keys++;
    dt_batch_free(order->last_keys);
    order->last_keys = NULL;
    if (order->needed_keys == spec->key_count) return true;
    dt_burn(fuel, bytes / 16);
    order->last_keys = dt_copy_last_keys(spec->keys + order->needed_keys, spec->key_count - order->needed_keys, batch);
    return order->last_keys != NULL;
}
