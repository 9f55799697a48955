/* reshape.c: the nodes of pivot, unpivot, describe and session. All but unpivot see their rows in one task. */
#include "logical/reshape.h"
#include "ops/reshape/describe.h"
#include "ops/reshape/unpivot.h"
#include "ops/window/session.h"
#include "physical/lower.h"

static void append_columns(const dt_lowering *lowering, dt_schema *columns, const uint32_t *ids, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) columns->fields[columns->count++] = dt_field_of(lowering, ids[i]);
}

static dt_node *sort_by_keys(dt_plan *plan, dt_node *input, const dt_logical *node) {
    return dt_node_gather(plan, node->keys.count ? dt_node_sort(plan, input, node->keys, DT_NO_LIMIT) : input, false);
}

/* ---- Pivot ---- */

typedef struct pivot_node {
    dt_node node;
    dt_pivot_spec spec;
} pivot_node;

static dt_operator *build_pivot(const dt_node *node, dt_assignment work) {
    dt_operator *input = dt_node_build(node->inputs[0], work);
    return input ? dt_pivot_new(work.context, &((const pivot_node *)node)->spec, input) : NULL;
}

static dt_node *arrange_for_pivot(dt_lowering *lowering, const dt_pivot_node *logical, dt_node *input) {
    const dt_logical *node = &logical->node;
    dt_schema columns = dt_schema_with_room(lowering->plan, 2 * (size_t)node->keys.count + node->reads.count);
    if (!columns.fields) return NULL;
    append_columns(lowering, &columns, logical->shown_keys.items, logical->shown_keys.count);
    append_columns(lowering, &columns, node->reads.items, node->reads.count);
    for (uint32_t i = 0; i < node->keys.count; i++) {
        uint32_t key = node->keys.items[i].column;
        if (key != logical->shown_keys.items[i]) append_columns(lowering, &columns, &key, 1);
    }
    return sort_by_keys(lowering->plan, dt_pick_columns(lowering, input, columns), node);
}

dt_node *dt_lower_pivot(dt_lowering *lowering, const dt_logical *node, dt_node *const inputs[2]) {
    static const dt_node_class methods = {"pivot", 1, .build = build_pivot};
    dt_plan *plan = lowering->plan;
    const dt_pivot_node *logical = (const dt_pivot_node *)node;
    uint32_t shown_count = logical->shown_keys.count, cell_count = logical->values->count * logical->aggregate_count;
    dt_node *input = arrange_for_pivot(lowering, logical, inputs[0]);
    pivot_node *pivot = dt_node_new(plan, &methods, sizeof *pivot, input, NULL);
    uint32_t *read, *cells = dt_arena_alloc(&plan->arena, cell_count, sizeof *cells);
    dt_schema made = dt_read_columns_from(lowering, logical->first_id, cell_count, &read);
    if (!pivot || !cells || !made.fields) return NULL;
    for (uint32_t i = 0; i < made.count; i++) cells[read[i]] = shown_count + i + 1;
    dt_keys keys = dt_keys_by_position(plan, node->keys, &input->schema);
    pivot->node.schema = dt_schemas_concat(plan, (dt_schema){input->schema.fields, shown_count}, made);
    pivot->spec = (dt_pivot_spec){&pivot->node.schema,      shown_count,     keys.items, keys.count,
                                  logical->aggregate_count, logical->values, cells};
    return keys.items && pivot->node.schema.fields ? &pivot->node : NULL;
}

/* ---- Unpivot ---- */

typedef struct unpivot_node {
    dt_node node;
    dt_unpivot_spec spec;
} unpivot_node;

static dt_operator *build_unpivot(const dt_node *node, dt_assignment work) {
    dt_operator *input = dt_node_build(node->inputs[0], work);
    return input ? dt_unpivot_new(work.context, &((const unpivot_node *)node)->spec, input) : NULL;
}

dt_node *dt_lower_unpivot(dt_lowering *lowering, const dt_logical *node, dt_node *const inputs[2]) {
    static const dt_node_class methods = {"unpivot", 1, .build = build_unpivot};
    dt_plan *plan = lowering->plan;
    const dt_unpivot_node *logical = (const dt_unpivot_node *)node;
    const dt_schema *all = &inputs[0]->schema;
    dt_schema columns = dt_schema_with_room(plan, (size_t)all->count + node->reads.count);
    if (!columns.fields) return NULL;
    for (uint32_t i = 0; i < all->count; i++) {
        if (dt_is_read_above(lowering, node, all->fields[i].id)) columns.fields[columns.count++] = all->fields[i];
    }
    dt_schema kept = columns;
    append_columns(lowering, &columns, node->reads.items, node->reads.count);
    unpivot_node *unpivot =
        dt_node_new(plan, &methods, sizeof *unpivot, dt_pick_columns(lowering, inputs[0], columns), NULL);
    if (!unpivot) return NULL;
    dt_field made[] = {dt_field_of(lowering, logical->name), dt_field_of(lowering, logical->value)};
    unpivot->node.schema = dt_schemas_concat(plan, kept, (dt_schema){made, 2});
    unpivot->spec = (dt_unpivot_spec){kept.count, logical->names, node->reads.count, logical->keeps_nulls};
    return unpivot->node.schema.fields ? &unpivot->node : NULL;
}

/* ---- Describe ---- */

typedef struct describe_node {
    dt_node node;
    dt_schema columns;
} describe_node;

static dt_operator *build_describe(const dt_node *node, dt_assignment work) {
    dt_operator *input = dt_node_build(node->inputs[0], work);
    return input ? dt_describe_new(work.context, &((const describe_node *)node)->columns, work.share, input) : NULL;
}

dt_node *dt_lower_describe(dt_lowering *lowering, const dt_logical *node, dt_node *const inputs[2]) {
    static const dt_node_class methods = {"describe", 1, true, .build = build_describe};
    dt_plan *plan = lowering->plan;
    const dt_describe_node *logical = (const dt_describe_node *)node;
    dt_schema columns = dt_schema_with_room(plan, node->reads.count);
    dt_schema made = dt_schema_with_room(plan, dt_summary_schema.count);
    if (!columns.fields || !made.fields) return NULL;
    append_columns(lowering, &columns, node->reads.items, node->reads.count);
    for (; made.count < dt_summary_schema.count; made.count++)
        made.fields[made.count] = dt_field_of(lowering, logical->first_id + made.count);
    dt_node *input = dt_node_gather(plan, dt_pick_columns(lowering, inputs[0], columns), false);
    describe_node *describe = dt_node_new(plan, &methods, sizeof *describe, input, NULL);
    if (!describe) return NULL;
    describe->columns = logical->columns;
    describe->node.schema = made;
    describe->node.distribution = (dt_distribution){1, 1, true, DT_PLACE_SINGLE, .is_ordered = true};
    return &describe->node;
}

/* ---- Session ---- */

typedef struct session_node {
    dt_node node;
    dt_session_spec spec;
} session_node;

static dt_operator *build_session(const dt_node *node, dt_assignment work) {
    dt_operator *input = dt_node_build(node->inputs[0], work);
    return input ? dt_session_new(work.context, &((const session_node *)node)->spec, input) : NULL;
}

dt_node *dt_lower_session(dt_lowering *lowering, const dt_logical *node, dt_node *const inputs[2]) {
    static const dt_node_class methods = {"session", 1, .build = build_session};
    dt_plan *plan = lowering->plan;
    const dt_session_node *logical = (const dt_session_node *)node;
    dt_node *input = sort_by_keys(plan, dt_narrow(lowering, inputs[0], node), node);
    session_node *session = dt_node_new(plan, &methods, sizeof *session, input, NULL);
    if (!session) return NULL;
    dt_keys keys = dt_keys_by_position(plan, node->keys, &input->schema);
    dt_field bounds[] = {dt_field_of(lowering, logical->start), dt_field_of(lowering, logical->end)};
    session->spec = (dt_session_spec){keys.items, keys.count, logical->gap};
    session->node.schema = dt_schemas_concat(plan, input->schema, (dt_schema){bounds, 2});
    return keys.items && session->node.schema.fields ? &session->node : NULL;
}
