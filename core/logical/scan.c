/* scan.c: where rows enter a plan, from a source or a cache, and where they leave it, for the output or a cache. */
#include "format/reader.h"
#include "logical/reshape.h"
#include "ops/source/host_source.h"
#include "ops/source/inlet.h"
#include "ops/source/range.h"

dt_source *dt_open_files(dt_context *context, const dt_dataset *dataset) {
    const dt_dataset *input = dataset->inputs[0];
    dt_source *chunks = input ? input->verb->open(context, input) : NULL;
    return input && !chunks ? NULL : dt_reader_new(context, dataset->arguments, chunks);
}

dt_source *dt_open_range(dt_context *context, const dt_dataset *dataset) {
    return dt_range_source_new(context, (uint64_t)dt_options_int(dataset->arguments, "count", 0));
}

dt_source *dt_open_host(dt_context *context, const dt_dataset *dataset) {
    return dt_host_source_new(context, dataset->arguments);
}

dt_source *dt_open_inlet(dt_context *context, const dt_dataset *dataset) {
    return dt_inlet_source_new(context, dataset->inlet);
}

/* Most sources know their bytes and not their rows. The guess cancels out when lowering turns rows back into bytes. */
static double estimate_scan(dt_logical_plan *plan, const dt_logical *node) {
    (void)plan;
    const dt_scan_node *scan = (const dt_scan_node *)node;
    if (scan->source && !scan->source->size) return __builtin_inf();
    if (scan->source && scan->source->rows) return (double)scan->source->rows;
    uint64_t bytes = scan->source ? scan->source->size : dt_cache_bytes(scan->entry->cache);
    return (double)bytes / DT_GUESSED_VALUE_BYTES / DT_MAX(scan->count, 1);
}

static void explain_scan(const dt_logical_plan *plan, const dt_logical *node, dt_string *text) {
    const dt_scan_node *scan = (const dt_scan_node *)node;
    uint32_t read_count = 0;
    for (uint32_t i = 0; i < scan->count; i++) read_count += dt_is_read(plan, scan->first_id + i);
    dt_string_format(text, " %u of %u columns", (unsigned)read_count, (unsigned)scan->count);
}

const dt_logical_class dt_scan_class = {"scan", .estimate = estimate_scan, .explain = explain_scan};
const dt_logical_class dt_cached_class = {"cached", .estimate = estimate_scan, .explain = explain_scan};

static void bind_leaf(dt_verb_call *verb, dt_source *source) {
    const dt_schema *columns = source ? &source->schema : dt_cache_schema(verb->entry->cache);
    dt_scan_node *scan = dt_verb_node(verb, source ? &dt_scan_class : &dt_cached_class, sizeof *scan);
    if (!scan) return;
    uint32_t first_id = dt_adopt_columns(verb, &scan->node, columns);
    if (!dt_next_step(verb)) return;
    *scan = (dt_scan_node){scan->node, verb->entry, source, first_id, columns->count, DT_NO_LIMIT};
    verb->inputs[0].node = &scan->node;
}

void dt_bind_scan(dt_verb_call *verb) { bind_leaf(verb, verb->entry->source); }
void dt_bind_cached(dt_verb_call *verb) { bind_leaf(verb, NULL); }

void dt_bind_inner(dt_verb_call *verb) {
    bind_leaf(verb, verb->entry->inner);
    if (verb->entry->found_values) dt_bind_pivot_columns(verb);
}

/* A cache is filled whole, with no filter or choice of columns from above it. */
const dt_logical_class dt_fill_cache_class = {"fill cache", DT_STOPS_FILTERS, .order_use = DT_NEEDS_ORDER};
const dt_logical_class dt_output_class = {"output", DT_STOPS_FILTERS, .order_use = DT_NEEDS_ORDER};

static void bind_sink(dt_verb_call *verb, const dt_logical_class *kind) {
    dt_sink_node *sink = dt_next_step(verb) ? dt_logical_new(verb->plan, kind, sizeof *sink) : NULL;
    if (!sink) return;
    sink->columns = dt_read_columns(verb->plan, &sink->node, verb->inputs[0].scope.columns);
    sink->entry = verb->entry;
    dt_apply(&verb->inputs[0], &sink->node);
}

void dt_bind_fill_cache(dt_verb_call *verb) { bind_sink(verb, &dt_fill_cache_class); }

static void sort_for_writer(dt_verb_call *verb, const dt_option *name) {
    dt_error *error = verb->plan->context->error;
    dt_sort_node *sort = dt_logical_new(verb->plan, &dt_sort_class, sizeof *sort);
    if (!sort) return;
    sort->limit = DT_NO_LIMIT;
    for (; name; name = dt_options_next(name, "partition_by")) {
        const dt_field *field = dt_scope_resolve(&verb->inputs[0].scope, name->text, error);
        if (!field) {
            dt_error_prepend(error, "write: `partition_by`: ");
            dt_logical_check(verb->plan, DT_BAD_EXPRESSION);
            return;
        }
        dt_keys_add(verb->plan, &sort->node.keys, (dt_sort_key){.column = field->id});
    }
    dt_apply(&verb->inputs[0], &sort->node);
}

void dt_bind_output(dt_verb_call *verb) {
    if (verb->state && dt_next_step(verb)) sort_for_writer(verb, verb->state);
    bind_sink(verb, &dt_output_class);
}
