/* describe.c: the columns are summarised in groups of as many as the share holds. The first group takes the rows as
 * they come, and each other one has its columns wait in a spool. So the result does not depend on the memory. */
#include "ops/reshape/describe.h"

#include "storage/spool.h"
#include "types/key.h"

enum { COLUMN_FUEL = 100, ROW_FUEL = 20000 };

typedef struct describer {
    dt_operator op;
    const dt_schema *columns;
    uint32_t group_size, group_count, group;
    dt_summary **summaries; /* Of the present group. Each is made when it is first needed. */
    dt_spool **spools;      /* By group. Likewise. */
    dt_batch *batch;        /* Flat. */
    uint32_t column;        /* The next one to take from the batch, or to give a row for. */
    uint32_t position;      /* Of that column in the batch. */
    bool has_read_group;
} describer;

static uint32_t group_start(const describer *d, uint32_t group) {
    return DT_MIN(group * d->group_size, d->columns->count);
}

static uint32_t width_of(const describer *d, uint32_t column) {
    return 1 + dt_type_needs_key(d->columns->fields[column].type, DT_FOR_ORDER);
}

static dt_summary *present_summary(describer *d) {
    dt_summary **summary = &d->summaries[d->column % d->group_size];
    return *summary ? *summary : (*summary = dt_summary_new(d->op.context->memory));
}

static bool summarise_column(describer *d, dt_fuel *fuel) {
    dt_summary *summary = present_summary(d);
    dt_vector *const *vectors = &d->batch->columns[d->position];
    uint32_t width = width_of(d, d->column++);
    d->position += width;
    dt_burn(fuel, COLUMN_FUEL);
    return summary && dt_summary_add(summary, vectors[0], vectors[width - 1], d->batch->row_count, fuel);
}

static bool set_group_aside(describer *d, dt_fuel *fuel) {
    uint32_t group = d->column / d->group_size, width = 0;
    while (d->column < group_start(d, group + 1)) width += width_of(d, d->column++);
    if (!d->spools[group] && !(d->spools[group] = dt_spool_new(d->op.context))) return false;
    dt_batch *part = dt_batch_new(d->op.context->memory, width, d->batch->row_count);
    if (!part) return false;
    for (uint32_t i = 0; i < width; i++) part->columns[i] = dt_vector_retain(d->batch->columns[d->position++]);
    dt_spool_push(d->spools[group], part);
    dt_burn(fuel, (uint64_t)COLUMN_FUEL * width);
    return true;
}

static dt_poll next_batch(describer *d, dt_fuel *fuel) {
    if (d->group == 0) return dt_pull(d->op.inputs[0], fuel, &d->batch);
    if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
    return d->spools[d->group] ? dt_spool_pop(d->spools[d->group], fuel, &d->batch) : DT_POLL_DONE;
}

/* DONE once the present group has seen every row. */
static dt_poll read_group(describer *d, dt_fuel *fuel) {
    for (;;) {
        dt_poll poll = d->batch ? DT_POLL_READY : next_batch(d, fuel);
        if (poll != DT_POLL_READY) return poll;
        if (!d->position && !dt_batch_flatten(d->batch)) return dt_poll_no_memory(d->op.context);
        while (d->position < d->batch->column_count) {
            if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
            bool is_present = d->column < group_start(d, d->group + 1);
            if (!(is_present ? summarise_column(d, fuel) : set_group_aside(d, fuel)))
                return dt_poll_no_memory(d->op.context);
        }
        dt_batch_free(d->batch);
        d->batch = NULL;
        d->column = group_start(d, d->group);
        d->position = 0;
    }
}

static dt_poll describer_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    describer *d = (describer *)op;
    if (group_start(d, d->group) == d->columns->count) return DT_POLL_DONE;
    dt_poll poll = d->has_read_group ? DT_POLL_DONE : read_group(d, fuel);
    if (poll != DT_POLL_DONE) return poll;
    dt_summary *summary = present_summary(d);
    *out = summary ? dt_summary_row(summary, &d->columns->fields[d->column]) : NULL;
    dt_summary_free(summary);
    d->summaries[d->column++ % d->group_size] = NULL;
    d->has_read_group = d->column < group_start(d, d->group + 1);
    d->group += !d->has_read_group;
    dt_burn(fuel, ROW_FUEL);
    return *out ? DT_POLL_READY : dt_poll_no_memory(op->context);
}

static void describer_clear(dt_operator *op) {
    describer *d = (describer *)op;
    for (uint32_t i = 0; d->summaries && i < d->group_size; i++) dt_summary_free(d->summaries[i]);
    for (uint32_t i = 0; d->spools && i < d->group_count; i++) dt_spool_free(d->spools[i]);
    dt_free(d->summaries);
    dt_free(d->spools);
    dt_batch_free(d->batch);
}

dt_operator *dt_describe_new(dt_context *context, const dt_schema *columns, size_t share, dt_operator *input) {
    static const dt_operator_class methods = {.next = describer_next, .clear = describer_clear};
    describer *d = dt_operator_new(context, &methods, sizeof *d, input, NULL);
    if (!d) return NULL;
    d->columns = columns;
    d->group_size = (uint32_t)dt_clamp(share / DT_SUMMARY_BYTES, 1, columns->count + 1);
    d->group_count = columns->count / d->group_size + 1;
    d->summaries = dt_alloc_zeroed(context->memory, d->group_size * sizeof *d->summaries);
    d->spools = dt_alloc_zeroed(context->memory, d->group_count * sizeof *d->spools);
    if (d->summaries && d->spools) return &d->op;
    dt_operator_free(&d->op);
    return NULL;
}
