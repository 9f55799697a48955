/* range.c: counts from 0, in splits of equal length. */
/* Optimise: rows */
#include "ops/source/range.h"

enum { MOST_RANGE_SPLITS = 4096 };

typedef struct range_source {
    dt_source source;
    dt_field id;
} range_source;

typedef struct range_scan {
    dt_operator op;
    dt_source *source;
    dt_schema columns;
    uint64_t next, end;
} range_scan;

static dt_poll range_scan_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    range_scan *scan = (range_scan *)op;
    uint32_t count = (uint32_t)DT_MIN(scan->end - scan->next, op->context->batch_rows);
    if (count == 0) return DT_POLL_DONE;
    dt_batch *batch = dt_batch_new_flat(op->context->memory, &scan->columns, count);
    if (!batch) return dt_poll_no_memory(op->context);
    for (uint32_t row = 0; batch->column_count && row < count; row++) batch->columns[0]->words[row] = scan->next + row;
    batch->row_count = count;
    scan->next += count;
    scan->source->done += count;
    dt_burn(fuel, count);
    *out = batch;
    return DT_POLL_READY;
}

static uint64_t split_start(const dt_source *source, uint64_t split) {
    return source->total / source->split_count * split + DT_MIN(split, source->total % source->split_count);
}

static dt_operator *scan_range(dt_source *source, const dt_scan_spec *spec) {
    static const dt_operator_class methods = {.next = range_scan_next, .starts_stage = true};
    range_scan *scan = dt_operator_new(source->context, &methods, sizeof *scan, NULL, NULL);
    if (!scan) return NULL;
    scan->source = source;
    scan->columns = (dt_schema){source->schema.fields, spec->column_count};
    scan->next = split_start(source, spec->first_split);
    scan->end = split_start(source, spec->end_split);
    return &scan->op;
}

static dt_poll describe_range(dt_source *source, bool can_restart, dt_fuel *fuel) {
    (void)source;
    (void)can_restart;
    (void)fuel;
    return DT_POLL_READY;
}

static void explain_range(const dt_source *source, dt_string *text) {
    dt_string_format(text, "range of %llu rows", (unsigned long long)source->total);
}

static void free_range(dt_source *source) { dt_free(source); }

dt_source *dt_range_source_new(dt_context *context, uint64_t count) {
    static const dt_source_class methods = {describe_range, scan_range, explain_range, .free = free_range};
    range_source *range = dt_alloc(context->memory, sizeof *range);
    if (!range) return NULL;
    range->id = (dt_field){.name = dt_slice_of("id"), .type = DT_INT64};
    range->source = (dt_source){.methods = &methods,
                                .context = context,
                                .schema = {&range->id, 1},
                                .split_count = (uint32_t)DT_MAX(DT_MIN(count, MOST_RANGE_SPLITS), 1),
                                .repeatable = true,
                                .is_identified = true,
                                .size = 8 * DT_MIN(count, UINT64_C(1) << 56) + 1, /* 0 would be unknown. */
                                .total = count};
    return &range->source;
}
