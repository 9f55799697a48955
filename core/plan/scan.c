/* scan.c: the verbs that open a source, and the node that reads one. Its partitions are runs of splits. */
#include "format/reader.h"
#include "logical/binders.h"
#include "ops/source/host_source.h"
#include "ops/source/inlet.h"
#include "ops/source/range.h"
#include "plan/node.h"

typedef struct scan_node {
    dt_node node;
    uint32_t first_id;
    uint32_t *columns;
} scan_node;

static dt_node *prune_scan(dt_plan *plan, dt_node *node, bool order_matters) {
    (void)order_matters;
    scan_node *scan = (scan_node *)node;
    scan->columns = dt_prune_leaf(plan, node, scan->first_id);
    return scan->columns ? node : NULL;
}

static dt_node *distribute_scan(dt_plan *plan, dt_node *node) {
    const dt_source *source = node->source;
    uint32_t tasks = (uint32_t)dt_clamp(DT_MAX(plan->settings.map_tasks, source->wanted_tasks), 1, source->split_count);
    uint64_t column_size = source->size / DT_MAX(source->schema.count, 1);
    node->flow = (dt_flow){.partition_count = tasks,
                           .task_count = tasks,
                           .is_ordered = true,
                           .size = source->size ? column_size * node->schema.count : DT_UNKNOWN_SIZE};
    return node;
}

static dt_operator *build_scan(const dt_node *node, dt_assignment work) {
    const scan_node *scan = (const scan_node *)node;
    uint32_t splits = node->source->split_count;
    uint32_t partitions = node->flow.partition_count;
    dt_scan_spec spec = {dt_piece_start(splits, partitions, work.first), dt_piece_start(splits, partitions, work.end),
                         scan->columns, .column_count = node->schema.count};
    node->source->was_scanned = true;
    dt_warn_of_columns(work.context, &node->schema);
    return node->source->methods->scan(node->source, &spec);
}

static void explain_scan(const dt_node *node, dt_string *text) {
    const dt_source *source = node->source;
    dt_string_append_text(text, " ");
    source->methods->explain(source, text);
    dt_string_append_text(text, node->schema.count ? "; columns" : "; no columns");
    for (uint32_t i = 0; i < node->schema.count; i++) {
        const dt_field *field = &node->schema.fields[i];
        dt_string_format(text, "%s %.*s %s", i ? "," : "", DT_SLICE_ARGS(field->name), dt_type_name(field->type));
    }
}

dt_node *dt_node_scan(dt_plan *plan, dt_source *source) {
    static const dt_node_class methods = {"scan", .prune = prune_scan, .distribute = distribute_scan,
                                          .build = build_scan, .explain = explain_scan};
    scan_node *scan = dt_node_new(plan, &methods, sizeof *scan, NULL, NULL);
    if (!scan) return NULL;
    scan->node.source = source;
    scan->first_id = plan->column_count;
    return dt_node_adopt_columns(plan, &scan->node, &source->schema);
}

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
