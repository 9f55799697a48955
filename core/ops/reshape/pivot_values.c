/* pivot_values.c: the distinct values of a pivot's `on`, kept sorted by their keys. */
#include "ops/reshape/pivot.h"
#include "types/convert.h"

enum { SEARCH_FUEL = 150, ADDITION_FUEL = 500 };

/* How many of the values come before the key. */
static uint32_t count_below(const dt_pivot_values *values, dt_slice key) {
    uint32_t first = 0, end = values->count;
    while (first < end) {
        uint32_t middle = first + (end - first) / 2;
        dt_slice other = values->items[middle]->key; /* No key is the start of another. */
        if (memcmp(other.data, key.data, DT_MIN(other.size, key.size)) < 0) {
            first = middle + 1;
        } else {
            end = middle;
        }
    }
    return first;
}

static dt_slice key_of(const dt_value *value, dt_string *scratch) {
    scratch->size = 0;
    dt_key_append(scratch, value);
    return dt_string_slice(scratch);
}

dt_pivot_value *dt_pivot_values_find(const dt_pivot_values *values, const dt_value *value, dt_string *scratch,
                                     dt_fuel *fuel) {
    dt_slice key = key_of(value, scratch);
    uint32_t at = count_below(values, key);
    dt_burn(fuel, SEARCH_FUEL + 4 * (uint64_t)key.size);
    return at < values->count && dt_slice_equals(values->items[at]->key, key) ? values->items[at] : NULL;
}

dt_pivot_value *dt_pivot_values_add(dt_pivot_values *values, const dt_value *value, dt_string *scratch, dt_fuel *fuel) {
    dt_pivot_value *added = dt_arena_alloc(values->arena, 1, sizeof *added);
    dt_pivot_value **items = dt_arena_extend(values->arena, values->items, values->count, sizeof added);
    if (!added || !items) return NULL;
    values->items = items;
    added->key = dt_arena_copy(values->arena, key_of(value, scratch));
    added->name = dt_arena_copy(values->arena, dt_value_label(value, scratch));
    if (!added->key.data || !added->name.data || scratch->failed) return NULL;
    uint32_t at = count_below(values, added->key);
    memmove(items + at + 1, items + at, (values->count - at) * sizeof added);
    items[at] = added;
    dt_burn(fuel, ADDITION_FUEL + values->count++ - at);
    return added;
}

typedef struct finder {
    dt_operator op;
    dt_pivot_values *values;
    dt_batch *batch;
    uint32_t row;
    dt_string scratch;
} finder;

static dt_poll note_value(finder *f, dt_value value, dt_fuel *fuel) {
    dt_context *context = f->op.context;
    bool is_null = value.is_null || (value.type == DT_JSON && dt_slice_is(value.text, "null"));
    if (is_null || dt_pivot_values_find(f->values, &value, &f->scratch, fuel)) return DT_POLL_READY;
    if (!dt_pivot_values_add(f->values, &value, &f->scratch, fuel)) return dt_poll_no_memory(context);
    if (f->values->count <= DT_MOST_PIVOT_COLUMNS) return DT_POLL_READY;
    return dt_poll_fail(context, DT_BAD_DATA,
                        "pivot: `on` has more than %d values, the most columns that a pivot makes; filter the rows, or "
                        "list those that you want in `values`",
                        DT_MOST_PIVOT_COLUMNS);
}

static dt_poll finder_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    finder *f = (finder *)op;
    dt_poll poll = f->batch ? DT_POLL_READY : dt_pull(op->inputs[0], fuel, &f->batch);
    if (poll != DT_POLL_READY) return poll;
    if (!dt_batch_flatten(f->batch)) return dt_poll_no_memory(op->context);
    for (; f->row < f->batch->row_count; f->row++) {
        poll =
            dt_fuel_remains(fuel) ? note_value(f, dt_vector_value(f->batch->columns[0], f->row), fuel) : DT_POLL_YIELD;
        if (poll != DT_POLL_READY) return poll;
    }
    *out = f->batch;
    f->batch = NULL;
    f->row = 0;
    return DT_POLL_READY;
}

static void finder_clear(dt_operator *op) {
    dt_batch_free(((finder *)op)->batch);
    dt_string_clear(&((finder *)op)->scratch);
}

dt_operator *dt_pivot_finder_new(dt_context *context, dt_pivot_values *values, dt_operator *input) {
    static const dt_operator_class methods = {.next = finder_next, .clear = finder_clear};
    finder *f = dt_operator_new(context, &methods, sizeof *f, input, NULL);
    if (f) *f = (finder){f->op, values, .scratch = {.memory = context->memory}};
    return (dt_operator *)f;
}
