/* lower.c: which function lowers which kind of logical node, and finding columns in physical ones. */
#include "physical/lower.h"
#include "logical/explode.h"
#include "logical/reshape.h"

enum { NODE_FUEL = 3000, COLUMN_FUEL = 60 };

/* ---- Columns ---- */

uint32_t dt_locate(dt_lowering *lowering, const dt_schema *schema, uint32_t id) {
    uint32_t *positions = lowering->positions;
    if (positions[id] < schema->count && schema->fields[positions[id]].id == id) return positions[id];
    for (uint32_t i = schema->count; i-- > 0;) {
        if (schema->fields[i].id < lowering->logical->column_count) positions[schema->fields[i].id] = i;
    }
    assert(schema->fields[positions[id]].id == id);
    return positions[id];
}

dt_node *dt_pick_columns(dt_lowering *lowering, dt_node *input, dt_schema columns) {
    uint32_t *positions = dt_arena_alloc_raw(&lowering->plan->arena, columns.count, sizeof *positions);
    if (!input || !positions) return NULL;
    for (uint32_t i = 0; i < columns.count; i++)
        positions[i] = dt_locate(lowering, &input->schema, columns.fields[i].id);
    return dt_node_pick(lowering->plan, input, positions, columns);
}

dt_node *dt_narrow(dt_lowering *lowering, dt_node *input, const dt_logical *node) {
    uint32_t count = 0;
    for (uint32_t i = 0; input && i < input->schema.count; i++)
        count += dt_is_read_here_or_above(lowering, node, input->schema.fields[i].id);
    if (!input || count == input->schema.count) return input;
    dt_schema kept = dt_schema_with_room(lowering->plan, count);
    for (uint32_t i = 0; kept.fields && i < input->schema.count; i++) {
        if (dt_is_read_here_or_above(lowering, node, input->schema.fields[i].id))
            kept.fields[kept.count++] = input->schema.fields[i];
    }
    return kept.fields ? dt_pick_columns(lowering, input, kept) : NULL;
}

dt_schema dt_read_columns_from(dt_lowering *lowering, uint32_t first_id, uint32_t count, uint32_t **positions) {
    uint32_t read_count = 0;
    for (uint32_t i = 0; i < count; i++) read_count += dt_is_read(lowering->logical, first_id + i);
    *positions = dt_arena_alloc_raw(&lowering->plan->arena, read_count, sizeof **positions);
    dt_schema read = *positions ? dt_schema_with_room(lowering->plan, read_count) : (dt_schema){0};
    for (uint32_t i = 0; read.fields && i < count; i++) {
        if (!dt_is_read(lowering->logical, first_id + i)) continue;
        (*positions)[read.count] = i;
        read.fields[read.count++] = dt_field_of(lowering, first_id + i);
    }
    return read;
}

dt_window_call dt_locate_call(dt_lowering *lowering, uint32_t result, const dt_schema *input) {
    const dt_logical_call *logical = lowering->logical->columns[result].call;
    dt_window_call located = logical->spec;
    for (uint32_t i = 0; i < located.call.argument_count; i++)
        located.call.arguments[i] = dt_locate(lowering, input, logical->arguments[i]);
    located.call.filter = logical->filter ? dt_locate(lowering, input, logical->filter) : DT_NO_COLUMN;
    if (located.call.order_count) {
        dt_keys order = {(dt_sort_key *)located.call.order, located.call.order_count};
        located.call.order = dt_keys_by_position(lowering->plan, order, input).items;
        dt_logical_has(lowering->logical, located.call.order);
    }
    return located;
}

/* ---- The output ---- */

/* Whether its rows come from a source that labels them, through row-wise operators alone. */
static bool has_labels_of_source(const dt_node *node) {
    while (node->methods->input_count == 1 && !node->methods->holds_rows) node = node->inputs[0];
    return node->source && node->source->labels_rows;
}

static dt_node *lower_output(dt_lowering *lowering, const dt_logical *node, dt_node *const inputs[2]) {
    dt_plan *plan = lowering->plan;
    plan->schema = ((const dt_sink_node *)node)->columns;
    dt_node *root = dt_pick_columns(lowering, inputs[0], plan->schema);
    if (!root) return NULL;
    /* The outer plan parts an inner one's rows by the planner's partitions, which are not those of a source's labels.
     */
    bool labels = plan->inner_root ? root->distribution.partition_count > 1
                                   : plan->settings.labels_output && !has_labels_of_source(root);
    if (labels) root = dt_node_labelled(plan, root);
    if (!plan->inner_root && !plan->settings.is_for_cluster) root = dt_node_gather(plan, root, true);
    if (!dt_stage_new(plan, root)) return NULL;
    dt_plan_form_groups(plan);
    return root;
}

/* ---- Every node ---- */

static const struct {
    const dt_logical_class *kind;
    dt_lowerer *lower;
} lowerers[] = {
    {&dt_output_class, lower_output},
    {&dt_scan_class, dt_lower_scan},
    {&dt_cached_class, dt_lower_cached},
    {&dt_fill_cache_class, dt_lower_fill_cache},
    {&dt_shared_class, dt_lower_shared},
    {&dt_use_class, dt_lower_use},
    {&dt_union_class, dt_lower_union},
    {&dt_filter_class, dt_lower_filter},
    {&dt_skip_class, dt_lower_filter},
    {&dt_compute_class, dt_lower_compute},
    {&dt_explode_class, dt_lower_explode},
    {&dt_pivot_class, dt_lower_pivot},
    {&dt_unpivot_class, dt_lower_unpivot},
    {&dt_describe_class, dt_lower_describe},
    {&dt_session_class, dt_lower_session},
    {&dt_limit_class, dt_lower_limit},
    {&dt_sample_class, dt_lower_sample},
    {&dt_ordinal_class, dt_lower_ordinal},
    {&dt_repeat_class, dt_lower_repeat},
    {&dt_sort_class, dt_lower_sort},
    {&dt_repartition_class, dt_lower_repartition},
    {&dt_hash_repartition_class, dt_lower_repartition},
    {&dt_coalesce_class, dt_lower_coalesce},
    {&dt_aggregate_class, dt_lower_aggregate},
    {&dt_window_class, dt_lower_window},
    {&dt_join_class, dt_lower_join},
    {&dt_function_class, dt_lower_function},
};

static void lower_node(dt_lowering *lowering, const dt_logical *node) {
    dt_node *inputs[2] = {0};
    for (int side = 0; side < 2 && node->inputs[side]; side++)
        inputs[side] = lowering->lowered[node->inputs[side]->number - 1];
    size_t at = 0;
    while (lowerers[at].kind != node->kind) at++;
    dt_node *lowered = lowering->lowered[node->number - 1] = lowerers[at].lower(lowering, node, inputs);
    if (!dt_logical_has(lowering->logical, lowered)) return;
    lowered->distribution.rows = node->rows;
    dt_burn(lowering->logical->fuel, NODE_FUEL + COLUMN_FUEL * (uint64_t)lowered->schema.count);
}

void dt_lower(dt_lowering *lowering) {
    dt_logical_plan *logical = lowering->logical;
    if (!lowering->lowered) {
        lowering->lowered = dt_logical_alloc(logical, logical->node_count, sizeof *lowering->lowered);
        lowering->positions = dt_logical_alloc(logical, logical->column_count, sizeof *lowering->positions);
        lowering->plan->column_count = logical->column_count;
    }
    while (lowering->done_count < logical->node_count && dt_logical_has_fuel(logical)) {
        const dt_logical *node = logical->nodes[lowering->done_count++];
        if (!node->is_removed) lower_node(lowering, node);
    }
}
