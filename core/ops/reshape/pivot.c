/* pivot.c: turns each run of rows with equal keys into one wide row. It holds only the batch that it is making. */
#include "ops/reshape/pivot.h"

enum { VECTOR_FUEL = 100, CELL_FUEL = 20 };

typedef struct pivot {
    dt_operator op;
    const dt_pivot_spec *spec;
    dt_batch *input, *previous; /* Flat. The last row of `previous` came before the first of `input`. */
    uint32_t row;
    dt_batch *wide;
    uint32_t capacity, made_columns;
    size_t text_bytes;
    dt_string scratch;
} pivot;

/* A batch starts as NULLs, a few columns at a time. */
static dt_poll prepare_batch(pivot *p, dt_fuel *fuel) {
    dt_context *context = p->op.context;
    const dt_schema *output = p->spec->output;
    if (!p->wide && !(p->wide = dt_batch_new(context->memory, output->count, 0))) return dt_poll_no_memory(context);
    for (; p->made_columns < output->count; p->made_columns++) {
        if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
        dt_vector *column = dt_vector_new_of_nulls(context->memory, output->fields[p->made_columns].type, p->capacity);
        if (!(p->wide->columns[p->made_columns] = column)) return dt_poll_no_memory(context);
        dt_burn(fuel, VECTOR_FUEL + p->capacity);
    }
    return DT_POLL_READY;
}

/* From the present row of the input to the newest wide row. */
static bool copy_value(pivot *p, uint32_t from, uint32_t to, dt_fuel *fuel) {
    dt_value value = dt_vector_value(p->input->columns[from], p->row);
    dt_vector *column = p->wide->columns[to];
    uint32_t slot = p->wide->row_count - 1;
    size_t size = !value.is_null && dt_type_is_view(value.type) ? value.text.size : 0;
    p->text_bytes += size > DT_TEXT_INLINE ? size : 0;
    dt_burn(fuel, CELL_FUEL + size / 4);
    column->validity[slot / 64] |= UINT64_C(1) << slot % 64;
    return dt_vector_set_value(column, slot, &value);
}

static bool copy_cell(pivot *p, uint32_t from, uint32_t position, uint32_t aggregate, dt_fuel *fuel) {
    uint32_t cell = p->spec->cells[position * p->spec->aggregate_count + aggregate];
    return !cell || copy_value(p, from, cell - 1, fuel);
}

static bool start_group(pivot *p, dt_fuel *fuel) {
    const dt_pivot_spec *spec = p->spec;
    bool has_memory = true;
    p->wide->row_count++;
    for (uint32_t i = 0; i < spec->shown_count; i++) has_memory &= copy_value(p, i, i, fuel);
    for (uint32_t aggregate = 0; aggregate < spec->aggregate_count; aggregate++) {
        uint32_t fill = spec->shown_count + 1 + spec->aggregate_count + aggregate;
        if (!dt_vector_has_value(p->input->columns[fill], p->row)) continue;
        for (uint32_t i = 0; i < spec->values->count; i++) has_memory &= copy_cell(p, fill, i, aggregate, fuel);
        dt_burn(fuel, spec->values->count);
    }
    return has_memory;
}

static bool set_cells(pivot *p, dt_fuel *fuel) {
    const dt_pivot_spec *spec = p->spec;
    dt_value value = dt_vector_value(p->input->columns[spec->shown_count], p->row);
    const dt_pivot_value *found = dt_pivot_values_find(spec->values, &value, &p->scratch, fuel);
    for (uint32_t aggregate = 0; found && aggregate < spec->aggregate_count; aggregate++) {
        if (!copy_cell(p, spec->shown_count + 1 + aggregate, found->position, aggregate, fuel)) return false;
    }
    return !p->scratch.failed;
}

static bool is_first_of_group(const pivot *p) {
    const dt_batch *before = p->row ? p->input : p->previous;
    return !before || dt_compare_rows(p->spec->keys, p->spec->key_count, before,
                                      (p->row ? p->row : before->row_count) - 1, p->input, p->row) != 0;
}

static dt_poll give_batch(pivot *p, dt_batch **out) {
    *out = p->wide;
    p->wide = NULL;
    p->made_columns = 0;
    p->text_bytes = 0;
    return DT_POLL_READY;
}

static dt_poll pivot_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    pivot *p = (pivot *)op;
    for (;;) {
        dt_poll poll = p->input ? DT_POLL_READY : dt_pull(op->inputs[0], fuel, &p->input);
        if (poll == DT_POLL_DONE && p->wide) return give_batch(p, out);
        if (poll == DT_POLL_READY) poll = prepare_batch(p, fuel);
        if (poll != DT_POLL_READY) return poll;
        if (!dt_batch_flatten(p->input)) return dt_poll_no_memory(op->context);
        for (; p->row < p->input->row_count; p->row++) {
            if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
            bool is_first = is_first_of_group(p);
            if (is_first && (p->wide->row_count == p->capacity || p->text_bytes > op->context->batch_bytes))
                return give_batch(p, out);
            if ((is_first && !start_group(p, fuel)) || !set_cells(p, fuel)) return dt_poll_no_memory(op->context);
        }
        dt_batch_free(p->previous);
        p->previous = p->input;
        p->input = NULL;
        p->row = 0;
    }
}

static void pivot_clear(dt_operator *op) {
    pivot *p = (pivot *)op;
    dt_batch_free(p->input);
    dt_batch_free(p->previous);
    dt_batch_free(p->wide);
    dt_string_clear(&p->scratch);
}

dt_operator *dt_pivot_new(dt_context *context, const dt_pivot_spec *spec, dt_operator *input) {
    static const dt_operator_class methods = {.next = pivot_next, .clear = pivot_clear};
    pivot *p = dt_operator_new(context, &methods, sizeof *p, input, NULL);
    uint32_t capacity = dt_batch_rows_for(context, DT_MAX(dt_schema_row_width(spec->output), (size_t)1));
    if (p) *p = (pivot){p->op, spec, .capacity = capacity, .scratch = {.memory = context->memory}};
    return (dt_operator *)p;
}
