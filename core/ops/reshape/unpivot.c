/* unpivot.c: walks the cells of each batch row by row, and can pause between any two. */
/* Optimise: rows */
#include "ops/reshape/unpivot.h"

enum { MOST_CELLS_AT_ONCE = 4 * DT_MAX_BATCH_ROWS, CELL_FUEL = 20 };

typedef struct unpivot {
    dt_operator op;
    const dt_unpivot_spec *spec;
    dt_batch *input; /* Flat. */
    uint32_t row, name;
} unpivot;

/* What each copy of the row adds, once a spillable has copied the kept columns. */
static size_t kept_bytes(const unpivot *u) {
    size_t bytes = 0;
    for (uint32_t i = 0; i < u->spec->kept_count; i++) {
        const dt_vector *kept = u->input->columns[i];
        bytes += dt_type_width(kept->type) + (kept->heap ? kept->texts[u->row].size : 0);
    }
    return bytes;
}

static bool fill_batch(unpivot *u, dt_batch *batch, dt_fuel *fuel) {
    const dt_unpivot_spec *spec = u->spec;
    const dt_context *context = u->op.context;
    dt_vector *const *cells = &u->input->columns[spec->kept_count];
    dt_vector *names = batch->columns[spec->kept_count] = dt_vector_new(context->memory, DT_TEXT, context->batch_rows);
    dt_vector *values = batch->columns[spec->kept_count + 1] =
        dt_vector_new(context->memory, cells[0]->type, context->batch_rows);
    if (!names || !values) return false;
    uint32_t rows[DT_MAX_BATCH_ROWS], count = 0, visited = 0;
    size_t bytes = 0, row_bytes = 0;
    for (; u->row < u->input->row_count && count < context->batch_rows && bytes < context->batch_bytes / 2 &&
           visited < MOST_CELLS_AT_ONCE;
         visited++) {
        if (!visited || !u->name) row_bytes = kept_bytes(u);
        dt_value value = dt_vector_value(cells[u->name], u->row);
        if (!value.is_null || spec->keeps_nulls) {
            if (!dt_vector_set_text(names, count, spec->names[u->name]) || !dt_vector_set_value(values, count, &value))
                return false;
            bytes += row_bytes + spec->names[u->name].size + (values->heap ? values->texts[count].size : 0);
            rows[count++] = u->row;
        }
        if (++u->name < spec->name_count) continue;
        u->name = 0;
        u->row++;
    }
    dt_burn(fuel, visited * (CELL_FUEL + (uint64_t)spec->kept_count / spec->name_count) + bytes / 4);
    batch->row_count = count;
    batch->partition = u->input->partition;
    for (uint32_t i = 0; count && i < spec->kept_count; i++) {
        if (!(batch->columns[i] = dt_vector_pick(u->input->columns[i], rows, count))) return false;
    }
    return true;
}

/* Not inlined, so that its scratch is not on the stack while the input is pulled. YIELD if the cells were all NULL. */
static DT_NO_INLINE dt_poll make_batch(unpivot *u, dt_fuel *fuel, dt_batch **out) {
    dt_batch *batch = dt_batch_new(u->op.context->memory, u->spec->kept_count + 2, 0);
    bool has_memory = batch && dt_batch_flatten(u->input) && fill_batch(u, batch, fuel);
    if (has_memory && batch->row_count) {
        *out = batch;
        return DT_POLL_READY;
    }
    dt_batch_free(batch);
    return has_memory ? DT_POLL_YIELD : dt_poll_no_memory(u->op.context);
}

static void unpivot_clear(dt_operator *op) {
    unpivot *u = (unpivot *)op;
    dt_batch_free(u->input);
    u->input = NULL;
    u->row = 0;
}

static dt_poll unpivot_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    unpivot *u = (unpivot *)op;
    dt_poll poll;
    do {
        poll = u->input ? DT_POLL_READY : dt_pull(op->inputs[0], fuel, &u->input);
        if (poll != DT_POLL_READY) return poll;
        poll = make_batch(u, fuel, out);
        if (u->row == u->input->row_count) unpivot_clear(op);
    } while (poll == DT_POLL_YIELD && dt_fuel_remains(fuel));
    return poll;
}

dt_operator *dt_unpivot_new(dt_context *context, const dt_unpivot_spec *spec, dt_operator *input) {
    static const dt_operator_class methods = {.next = unpivot_next, .clear = unpivot_clear};
    unpivot *u = dt_operator_new(context, &methods, sizeof *u, input, NULL);
    if (u) u->spec = spec;
    return (dt_operator *)u;
}
