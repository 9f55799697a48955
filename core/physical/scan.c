/* scan.c: the node that reads a source. Its partitions are runs of splits. */
#include "physical/lower.h"

typedef struct dt_scan_to_preview {
    dt_node node;
    dt_scan_spec spec; /* All but its splits. */
    struct dt_scan_to_preview *next_to_preview;
} scan_node;

void dt_warn_of_columns(dt_context *context, const dt_schema *columns) {
    for (uint32_t i = 0; i < columns->count; i++) {
        const char *warning = dt_inference_warning(columns->fields[i].inference);
        if (warning) context->warn(context, warning);
    }
}

static dt_operator *build_scan(const dt_node *node, dt_assignment work) {
    dt_scan_spec spec = ((const scan_node *)node)->spec;
    spec.first_split = dt_piece_start(node->source->split_count, node->distribution.partition_count, work.first);
    spec.end_split = dt_piece_start(node->source->split_count, node->distribution.partition_count, work.end);
    node->source->was_scanned = true;
    dt_warn_of_columns(work.context, &node->schema);
    return node->source->methods->scan(node->source, &spec);
}

dt_poll dt_plan_preview(dt_plan *plan, dt_operator **scan, dt_fuel *fuel) {
    for (; plan->to_preview; plan->to_preview = plan->to_preview->next_to_preview) {
        dt_source *source = plan->to_preview->node.source;
        dt_scan_spec spec = plan->to_preview->spec;
        spec.end_split = source->split_count;
        spec.is_preview = true;
        if (!*scan && !(*scan = source->methods->scan(source, &spec))) return dt_poll_no_memory(plan->context);
        dt_poll poll = dt_pull(*scan, fuel, &(dt_batch *){0});
        if (poll != DT_POLL_DONE) return poll;
        dt_operator_free(*scan);
        *scan = NULL;
    }
    return DT_POLL_DONE;
}

static void explain_scan(const dt_node *node, dt_string *text) {
    dt_string_append_text(text, " ");
    node->source->methods->explain(node->source, text);
    dt_string_append_text(text, node->schema.count ? "; columns" : "; no columns");
    dt_schema_explain(&node->schema, text);
}

/* The conditions of the filters right above the scan, as far as they are on its own columns. */
static bool gather_conditions(dt_lowering *lowering, const dt_logical *scan, dt_scan_filter *filter) {
    const dt_expr **conditions = NULL;
    for (const dt_logical *node = scan->parent; node->kind == &dt_filter_class || node->kind == &dt_compute_class;
         node = node->parent) {
        const dt_condition *each = node->kind == &dt_filter_class ? ((const dt_filter_node *)node)->conditions : NULL;
        for (; each; each = each->next) {
            if (dt_expr_uses_partition(each->expr) || !dt_expr_is_from(lowering->logical, each->expr, scan)) continue;
            conditions = dt_arena_extend(&lowering->plan->arena, conditions, filter->count, sizeof *conditions);
            if (!conditions) return false;
            conditions[filter->count++] = each->expr;
        }
    }
    filter->conditions = conditions;
    return true;
}

/* Leaves `uses` NULL unless some column is used only in part. */
static bool gather_uses(dt_lowering *lowering, const dt_schema *columns, const dt_member_use **uses) {
    dt_member_use *all = NULL;
    for (uint32_t i = 0; i < columns->count; i++) {
        const dt_member_use *use = lowering->logical->columns[columns->fields[i].id].use;
        if (!use || use->is_whole) continue;
        if (!all) {
            if (!(*uses = all = dt_arena_alloc(&lowering->plan->arena, columns->count, sizeof *all))) return false;
            for (uint32_t c = 0; c < columns->count; c++) all[c].is_whole = true;
        }
        all[i] = *use;
    }
    return true;
}

/* The rows of an inner plan arrive as one stream, each batch with its label, so several partitions take an exchange to
 * part again. */
static dt_node *partition_as_inner(dt_plan *plan, dt_node *rows, const dt_distribution *inner) {
    if (inner->partition_count > 1) {
        rows->distribution.is_labelled = true;
        rows = dt_node_shuffle(plan, rows, (dt_shuffle){DT_PLACE_BY_LABEL, .partition_count = inner->partition_count});
        if (rows && inner->is_ordered) rows = dt_node_in_partition_order(plan, rows);
        if (!rows) return NULL;
    } else {
        rows->distribution.is_placed = inner->is_placed;
        rows->distribution.placement = DT_PLACE_SINGLE;
    }
    rows->distribution.is_ordered = inner->is_ordered;
    return rows;
}

dt_node *dt_lower_scan(dt_lowering *lowering, const dt_logical *node, dt_node *const inputs[2]) {
    static const dt_node_class methods = {"scan", .build = build_scan, .explain = explain_scan};
    dt_plan *plan = lowering->plan;
    const dt_scan_node *logical = (const dt_scan_node *)node;
    dt_source *source = logical->source;
    scan_node *scan = dt_node_new(plan, &methods, sizeof *scan, inputs[0], NULL);
    if (!scan) return NULL;
    uint32_t *positions,
        tasks = (uint32_t)dt_clamp(DT_MAX(plan->settings.map_tasks, source->wanted_tasks), 1, source->split_count);
    scan->node.source = source;
    scan->node.opens_files = source == logical->entry->source && dt_verb_is(logical->entry->dataset->verb, "read");
    scan->node.schema = dt_read_columns_from(lowering, logical->first_id, logical->count, &positions);
    scan->node.distribution = (dt_distribution){tasks, tasks, .is_ordered = true, .rows = node->rows};
    if (source->rows) scan->node.value_bytes = (double)source->size / (double)source->rows / DT_MAX(logical->count, 1);
    scan->spec = (dt_scan_spec){.columns = positions,
                                .column_count = scan->node.schema.count,
                                .filter = {.layout = &scan->node.schema},
                                .limit = logical->limit == DT_NO_LIMIT ? 0 : logical->limit};
    if (!scan->node.schema.fields || !gather_conditions(lowering, node, &scan->spec.filter)) return NULL;
    if (!gather_uses(lowering, &scan->node.schema, &scan->spec.uses)) return NULL;
    if (source->can_preview && scan->spec.filter.count) {
        scan->next_to_preview = plan->to_preview;
        plan->to_preview = scan;
    }
    if (source->methods->skip_files) source->methods->skip_files(source, &scan->spec.filter);
    if (source != logical->entry->inner) return &scan->node;
    return partition_as_inner(plan, &scan->node, &logical->entry->inner_plan->last_stage->root->distribution);
}
