/* function_groups.c: the verbs that call a function on groups: map_groups, reduce and cogroup.
 * Groups are runs of sorted rows, so one may be of any size. A cogroup sorts the union of its sides. */
#include "logical/binders.h"
#include "plan/function.h"

#include <stdio.h>

typedef struct groups_node {
    dt_function_node function;
    dt_keys order, positions; /* The keys, then the secondary sort. */
    uint32_t side_id;
    bool combines; /* It sorts its own input, in chunks. */
} groups_node;

static dt_operator *build_groups(const dt_node *node, dt_assignment work) {
    const groups_node *groups = (const groups_node *)node;
    dt_call_spec *spec = groups->function.spec;
    dt_keys keys = groups->positions;
    dt_operator *rows = dt_node_build(node->inputs[0], work);
    if (rows && groups->combines) {
        dt_sort_spec sort = {&node->inputs[0]->schema, keys.items, keys.count, DT_NO_LIMIT, work.share};
        rows = dt_sort_in_chunks_new(work.context, &sort, rows);
    }
    if (rows) rows = dt_number_groups_new(work.context, keys.items, spec->call.key_count, rows);
    return rows ? dt_call_new(work.context, spec, work.first, rows) : NULL;
}

static dt_keys group_keys(const groups_node *groups) {
    return (dt_keys){groups->order.items, groups->function.spec->call.key_count};
}

static void explain_groups(const dt_node *node, dt_string *text) {
    dt_explain_function(node, text);
    dt_keys_explain(group_keys((const groups_node *)node), &node->inputs[0]->schema, text);
}

static dt_node *add_combiner(dt_plan *plan, const groups_node *groups, dt_node *input) {
    static const dt_node_class methods = {"combine",
                                          1,
                                          true,
                                          .build = build_groups,
                                          .explain = explain_groups,
                                          .is_opaque = true,
                                          .calls_function = true};
    groups_node *combiner = dt_node_new(plan, &methods, sizeof *combiner, input, NULL);
    if (!combiner) return NULL;
    *combiner = (groups_node){
        {combiner->function.node, groups->function.spec}, groups->order, groups->positions, .combines = true};
    combiner->function.node.flow.is_labelled = false;
    return &combiner->function.node;
}

static dt_node *distribute_groups(dt_plan *plan, dt_node *node) {
    groups_node *groups = (groups_node *)node;
    dt_call_spec *spec = groups->function.spec;
    dt_node *input = node->inputs[0];
    groups->positions = dt_keys_by_position(plan, groups->order, &input->schema);
    spec->side_column = dt_schema_find_id(&input->schema, groups->side_id);
    if (!groups->positions.items || !dt_call_spec_locate(plan, spec, &input->schema)) return NULL;

    bool moves_rows = !dt_flow_keeps_together(&input->flow, group_keys(groups));
    /* An exchange keeps the order of each producer's rows, so with one producer each group keeps its own. */
    if (moves_rows && input->flow.is_ordered && !plan->settings.is_for_cluster) input->flow.task_count = 1;
    if (moves_rows && spec->call.shape == DT_CALL_REDUCE && plan->settings.combine) {
        input = add_combiner(plan, groups, input);
    }
    input = dt_node_bring_together(plan, input, group_keys(groups));
    node->inputs[0] = dt_node_sort_as_built(plan, input, groups->order);
    if (!node->inputs[0]) return NULL;
    node->flow = node->inputs[0]->flow;
    node->flow.is_ordered = false;
    if (spec->call.shape != DT_CALL_REDUCE) dt_flow_forget_keys(&node->flow);
    node = dt_node_by_parts(plan, node);
    /* Partitions that nobody asked for are not worth an exchange to carry them out of an inner plan. */
    bool are_incidental = node && moves_rows && !plan->settings.partitions && node->flow.task_count == 1;
    return are_incidental ? dt_node_coalesce(plan, node, 1) : node;
}

/* Shows the function the keys and the group's number after each input's own columns. */
static bool show_keys(dt_plan *plan, dt_call_spec *spec, const dt_schema *keys) {
    spec->call.key_count = keys->count;
    for (dt_call_input *input = spec->inputs; input < spec->inputs + spec->call.input_count; input++) {
        dt_field number = {dt_slice_of("group"), DT_INT64, .id = DT_NO_COLUMN};
        const dt_schema parts[] = {input->columns, *keys, {&number, 1}};
        input->columns = (dt_schema){0};
        for (size_t part = 0; part < DT_COUNT_OF(parts); part++) {
            if (!dt_plan_append_columns(plan, &input->columns, parts[part])) return false;
        }
    }
    return true;
}

/* `keys` are columns of `input`, under the names that the function knows them by. */
static groups_node *new_groups(dt_plan *plan, const dt_options *arguments, dt_call_spec *spec, dt_node *input,
                               const dt_schema *keys) {
    static const dt_node_class methods = {"call",
                                          1,
                                          .prune = dt_prune_function,
                                          .distribute = distribute_groups,
                                          .build = build_groups,
                                          .explain = explain_groups,
                                          .is_opaque = true,
                                          .calls_function = true};
    if (!spec || !input || !show_keys(plan, spec, keys)) return NULL;
    dt_keys order = {0};
    for (uint32_t i = 0; i < keys->count; i++) {
        if (!dt_keys_add(plan, &order, (dt_sort_key){.column = keys->fields[i].id})) return NULL;
    }
    input = dt_bind_keys(plan, arguments, "sort", DT_ITEM_ORDERED, input, &order);
    groups_node *groups = dt_node_new(plan, &methods, sizeof *groups, input, NULL);
    if (groups) *groups = (groups_node){{groups->function.node, spec}, order, .side_id = DT_NO_COLUMN};
    return groups;
}

/* Returns `input` with a column for each key that is not one, and lists the keys in `keys`. */
static dt_node *bind_named_keys(dt_plan *plan, const dt_options *arguments, const char *option, dt_node *input,
                                dt_schema *keys) {
    dt_projection columns = {0};
    if (!dt_projection_add_all(plan, &columns, &input->schema)) return NULL;
    for (const dt_option *o = dt_options_first(arguments, option); o; o = dt_options_next(o, option)) {
        dt_item item = {0};
        const dt_expr *expr = dt_bind_key(plan, o, DT_ITEM_NAMED, &input->schema, &item);
        dt_slice name = dt_item_name(&item, expr, &input->schema);
        uint32_t id = dt_projection_require(plan, &columns, name, expr);
        if (id == DT_NO_COLUMN || !dt_schema_add(keys, &plan->arena, (dt_field){name, dt_expr_type(expr), .id = id})) {
            return NULL;
        }
    }
    return dt_node_project(plan, input, columns);
}

dt_node *dt_verb_map_groups(dt_plan *plan, const dt_options *arguments, dt_node *const inputs[2]) {
    const dt_schema *columns = &inputs[0]->schema;
    dt_schema keys = {0};
    dt_node *input = bind_named_keys(plan, arguments, "key", inputs[0], &keys);
    dt_call_spec *spec = dt_call_spec_new(plan, arguments, "map_groups", DT_CALL_GROUPS, columns);
    groups_node *groups = new_groups(plan, arguments, spec, input, &keys);
    return groups ? dt_bind_function_result(plan, arguments, &groups->function, columns) : NULL;
}

/* ---- Reduce: rows go in and come out with the same columns, among which are the keys ---- */

static dt_node *convert_to_declared(dt_plan *plan, const dt_options *arguments, const dt_call_spec *spec,
                                    dt_node *input) {
    dt_arena *arena = &plan->arena;
    dt_schema declared;
    dt_projection columns = {0};
    if (!input ||
        !dt_bind_declaration(plan, spec, dt_options_text(arguments, "schema", "*"), &input->schema, &declared))
        return NULL;
    for (const dt_field *field = declared.fields; field && field < declared.fields + declared.count; field++) {
        uint32_t at = dt_schema_find(&input->schema, field->name);
        const dt_field *given = at == DT_NO_COLUMN ? NULL : &input->schema.fields[at];
        dt_type common;
        if (given && !(dt_type_common(given->type, field->type, &common) && common == field->type)) {
            return dt_plan_fail(plan, DT_BAD_EXPRESSION,
                                "reduce: column %s is %s, and the schema option makes it %s; cast it with `with` first",
                                dt_quote(field->name).text, dt_type_name(given->type), dt_type_name(field->type));
        }
        const dt_expr *value = given ? dt_expr_convert(arena, dt_expr_column(arena, given), field->type)
                                     : dt_expr_null(arena, field->type);
        if (dt_projection_add(plan, &columns, field->name, value) == DT_NO_COLUMN) return NULL;
    }
    return dt_node_project(plan, input, columns);
}

/* Makes each key a column under its own name, in place of any other of that name. */
static dt_node *with_keys(dt_plan *plan, dt_node *keyed, const dt_schema *columns, const dt_schema *keys) {
    dt_schema picked = {0};
    for (uint32_t i = 0; i < columns->count + keys->count; i++) {
        dt_field field = i < columns->count ? columns->fields[i] : keys->fields[i - columns->count];
        uint32_t at = dt_schema_find(&picked, field.name);
        if (at < picked.count) {
            picked.fields[at] = field;
        } else if (!dt_schema_add(&picked, &plan->arena, field)) {
            return NULL;
        }
    }
    return dt_node_pick(plan, keyed, &picked);
}

dt_node *dt_verb_reduce(dt_plan *plan, const dt_options *arguments, dt_node *const inputs[2]) {
    dt_schema keys = {0};
    dt_call_spec *spec = dt_call_spec_new(plan, arguments, "reduce", DT_CALL_REDUCE, &inputs[0]->schema);
    dt_node *input = spec ? bind_named_keys(plan, arguments, "key", inputs[0], &keys) : NULL;
    if (input) input = convert_to_declared(plan, arguments, spec, with_keys(plan, input, &inputs[0]->schema, &keys));
    if (!input) return NULL;
    for (uint32_t i = 0; i < keys.count; i++) {
        uint32_t at = dt_schema_find(&input->schema, keys.fields[i].name);
        if (at == DT_NO_COLUMN) {
            return dt_plan_fail(plan, DT_BAD_OPTION, "reduce: the schema option lacks the key %s; add it, or *",
                                dt_quote(keys.fields[i].name).text);
        }
        keys.fields[i] = input->schema.fields[at];
    }
    spec->inputs[0].columns = input->schema;
    return dt_call_spec_expect(plan, spec, input->schema) ? (dt_node *)new_groups(plan, arguments, spec, input, &keys)
                                                          : NULL;
}

/* ---- Cogroup: the union has the keys, the left's columns, the right's, and a last that is true on the right ---- */

/* A union matches columns by name, so each gets one that says where in it the column goes. */
static bool add_numbered(dt_plan *plan, dt_projection *projection, uint32_t number, const dt_field *field,
                         const dt_expr *value) {
    char prefix[16];
    int prefix_size = snprintf(prefix, sizeof prefix, "%u:", (unsigned)number);
    char *name = dt_arena_alloc(&plan->arena, (size_t)prefix_size + field->name.size + 1, 1);
    if (!name) return false;
    memcpy(name, prefix, (size_t)prefix_size);
    memcpy(name + prefix_size, field->name.data, field->name.size);
    return dt_projection_add(plan, projection, (dt_slice){name, (size_t)prefix_size + field->name.size}, value) !=
           DT_NO_COLUMN;
}

static dt_node *lay_out_side(dt_plan *plan, dt_node *keyed, const dt_schema *own_keys, const dt_schema *keys,
                             const dt_schema *columns, uint32_t first_number, bool is_right) {
    dt_projection side = {0};
    for (uint32_t i = 0; i < keys->count; i++) {
        const dt_expr *key = dt_expr_column(&plan->arena, &own_keys->fields[i]);
        if (!add_numbered(plan, &side, i, &keys->fields[i], key)) return NULL;
    }
    for (uint32_t i = 0; i < columns->count; i++) {
        const dt_field *field = &columns->fields[i];
        if (!add_numbered(plan, &side, first_number + i, field, dt_expr_column(&plan->arena, field))) return NULL;
    }
    const dt_expr *mark = is_right ? dt_bind_text(plan, "true", &(dt_schema){0}) : NULL;
    if (is_right && dt_projection_add(plan, &side, dt_slice_of("side"), mark) == DT_NO_COLUMN) return NULL;
    return dt_node_project(plan, keyed, side);
}

static bool check_key_types(dt_plan *plan, const dt_schema keys[2]) {
    for (uint32_t i = 0; i < keys[0].count; i++) {
        dt_type common;
        if (dt_type_common(keys[0].fields[i].type, keys[1].fields[i].type, &common)) continue;
        return dt_plan_fail(plan, DT_BAD_EXPRESSION,
                            "cogroup: the key %s is %s on the left and %s on the right; read both as one type with "
                            "the `types` option of `read`, or cast one",
                            dt_quote(keys[0].fields[i].name).text, dt_type_name(keys[0].fields[i].type),
                            dt_type_name(keys[1].fields[i].type));
    }
    return true;
}

/* Sets `found` to the next columns of the union, under the names that `columns` have. */
static bool take_columns(dt_plan *plan, const dt_field **next, dt_schema columns, dt_schema *found) {
    *found = (dt_schema){0};
    for (uint32_t i = 0; i < columns.count; i++, ++*next) {
        dt_field field = {columns.fields[i].name, (*next)->type, .id = (*next)->id};
        if (!dt_schema_add(found, &plan->arena, field)) return false;
    }
    return true;
}

dt_node *dt_verb_cogroup(dt_plan *plan, const dt_options *arguments, dt_node *const inputs[2]) {
    if (!dt_options_first(arguments, "on")) return dt_plan_fail(plan, DT_BAD_OPTION, "cogroup: `on` is missing");
    dt_schema keys[2] = {0};
    dt_node *sides[2];
    for (int side = 0; side < 2; side++) {
        dt_node *keyed = bind_named_keys(plan, arguments, "on", inputs[side], &keys[side]);
        uint32_t first_number = keys[0].count + (side ? inputs[0]->schema.count : 0);
        sides[side] =
            keyed ? lay_out_side(plan, keyed, &keys[side], keys, &inputs[side]->schema, first_number, side) : NULL;
        if (!sides[side]) return NULL;
    }
    dt_node *both = check_key_types(plan, keys) ? dt_verb_union(plan, NULL, sides) : NULL;
    dt_call_spec *spec = both ? dt_call_spec_new(plan, arguments, "cogroup", DT_CALL_GROUPS, keys) : NULL;
    if (!spec) return NULL;
    spec->call.input_count = 2;
    const dt_field *next = both->schema.fields;
    if (!take_columns(plan, &next, keys[0], &keys[0]) ||
        !take_columns(plan, &next, inputs[0]->schema, &spec->inputs[0].columns) ||
        !take_columns(plan, &next, inputs[1]->schema, &spec->inputs[1].columns)) {
        return NULL;
    }
    groups_node *groups = new_groups(plan, arguments, spec, both, keys);
    if (!groups) return NULL;
    groups->side_id = next->id;
    return dt_bind_function_result(plan, arguments, &groups->function, &inputs[0]->schema);
}
