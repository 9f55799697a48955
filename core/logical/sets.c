/* sets.c: union, intersect and except, which match their inputs' columns by name. */
#include "logical/calls.h"

/* Asks for the spelling of a column that a reader has typed, if the other is text. */
bool dt_check_common_type(dt_verb_call *verb, const char *what, const dt_field *left, const dt_field *right) {
    dt_type common;
    if (dt_find_common_type(verb->plan, left->type, right->type, &common)) return true;
    if (right->type == DT_TEXT) dt_inference_ask_for_spelling(left->inference);
    if (left->type == DT_TEXT) dt_inference_ask_for_spelling(right->inference);
    dt_logical_fail(verb->plan, DT_BAD_EXPRESSION,
                    "%s: %s %s is %s on the left and %s on the right; read both as one type with the `types` option of "
                    "`read`, or cast one",
                    verb->entry->dataset->verb->name, what, dt_quote(left->name).text, dt_spell_type(left->type).text,
                    dt_spell_type(right->type).text);
    return false;
}

/* It goes on after a failure, so that one more plan settles all the columns whose types are disputed. */
static void check_common_types(dt_verb_call *verb) {
    dt_schema left = verb->inputs[DT_LEFT].scope.columns;
    for (uint32_t i = 0; i < left.count; i++) {
        const dt_field *right = dt_scope_find(&verb->inputs[DT_RIGHT].scope, left.fields[i].name);
        if (right) dt_check_common_type(verb, "column", &left.fields[i], right);
    }
    dt_burn(verb->plan->fuel, UINT64_C(60) * left.count);
}

/* Turns a column of each side, or 0 for NULLs, into one of their common type. Returns that, as a field with no id. */
static dt_field unify_columns(dt_verb_call *verb, dt_slice name, uint32_t ids[2]) {
    dt_logical_plan *plan = verb->plan;
    dt_field fields[2] = {plan->columns[ids[DT_LEFT]].field, plan->columns[ids[DT_RIGHT]].field};
    dt_field common = {name,
                       .inference = dt_inference_of_either(fields[DT_LEFT].inference, fields[DT_RIGHT].inference)};
    if (plan->status != DT_OK) return common;
    dt_find_common_type(plan, fields[DT_LEFT].type, fields[DT_RIGHT].type, &common.type);
    for (int side = DT_LEFT; side <= DT_RIGHT; side++) {
        if (ids[side] && fields[side].type == common.type) continue;
        const dt_expr *value = ids[side]
                                   ? dt_expr_convert(plan->lasting, dt_column_reference(plan, ids[side]), common.type)
                                   : dt_expr_null(plan->lasting, common.type);
        ids[side] = dt_compute(plan, &verb->computed[side], name, value);
    }
    return common;
}

/* The ids of the result's column `index` on each side: the left's columns come first, and then all of the right's.
 * False for one of those that the left has too. */
static bool find_sources(const dt_verb_call *verb, uint32_t index, dt_slice *name, uint32_t ids[2]) {
    uint32_t left_count = verb->inputs[DT_LEFT].scope.columns.count;
    int side = index >= left_count;
    const dt_field *own = &verb->inputs[side].scope.columns.fields[side ? index - left_count : index];
    const dt_field *other = dt_scope_find(&verb->inputs[!side].scope, own->name);
    *name = own->name;
    ids[side] = own->id;
    ids[!side] = other ? other->id : 0;
    return side == DT_LEFT || !other;
}

static uint32_t count_sources(const dt_verb_call *verb) {
    return verb->inputs[DT_LEFT].scope.columns.count + verb->inputs[DT_RIGHT].scope.columns.count;
}

/* ---- Union ---- */

static void mark_reads_of_union(dt_logical_plan *plan, const dt_logical *node) {
    const dt_union_node *both = (const dt_union_node *)node;
    for (uint32_t i = 0; i < both->sources[DT_LEFT].count; i++) {
        for (int side = DT_LEFT; side <= DT_RIGHT && dt_is_read(plan, both->first_id + i); side++)
            dt_mark_read(plan, node, both->sources[side].items[i]);
    }
}

static double estimate_union(dt_logical_plan *plan, const dt_logical *node) {
    (void)plan;
    return node->inputs[DT_LEFT]->rows + node->inputs[DT_RIGHT]->rows;
}

const dt_logical_class dt_union_class = {"union", DT_PASSES_ALL_ROWS, .mark_reads = mark_reads_of_union,
                                         .estimate = estimate_union};

void dt_add_to_union(dt_verb_call *verb, dt_union_node *node, dt_slice name, const uint32_t sources[2]) {
    uint32_t ids[2] = {sources[DT_LEFT], sources[DT_RIGHT]};
    dt_field common = unify_columns(verb, name, ids);
    for (int side = DT_LEFT; side <= DT_RIGHT; side++) dt_ids_add(verb->plan, &node->sources[side], ids[side]);
    if (verb->plan->status == DT_OK && !dt_schema_add(&node->columns, &verb->plan->arena, common))
        verb->plan->status = DT_NO_MEMORY;
}

void dt_apply_union(dt_verb_call *verb, dt_union_node *node) {
    for (uint32_t i; dt_next_index(verb, node->columns.count, &i);) {
        node->columns.fields[i].id = dt_define_column(verb->plan, &node->node, node->columns.fields[i]);
        node->first_id = node->columns.fields[0].id;
    }
    if (dt_next_step(verb)) dt_apply_to_both(verb, &node->node);
}

void dt_verb_union(dt_verb_call *verb) {
    dt_union_node *node = dt_verb_node(verb, &dt_union_class, sizeof *node);
    if (!node) return;
    if (dt_next_step(verb)) check_common_types(verb);
    for (uint32_t i, ids[2]; dt_next_index(verb, count_sources(verb), &i);) {
        dt_slice name;
        if (find_sources(verb, i, &name, ids)) dt_add_to_union(verb, node, name, ids);
    }
    dt_apply_union(verb, node);
    for (uint32_t i; dt_next_index(verb, node->columns.count, &i);)
        dt_name_column(verb->plan, &verb->names[0], node->columns.fields[i].name, node->columns.fields[i].id);
    if (dt_next_step(verb)) dt_take_names(verb, &verb->names[0]);
}

/* ---- Intersect and except: a join of the left's distinct rows, in which NULLs match ---- */

const dt_logical_class dt_repeat_class = {"repeat", .passage = DT_PASSES_SOME_ROWS};

static void add_matched_column(dt_verb_call *verb, dt_join_node *join, dt_slice name, uint32_t ids[2]) {
    int lacking = !ids[DT_LEFT] ? DT_LEFT : DT_RIGHT;
    if (!ids[lacking] && verb->inputs[lacking].scope.columns.count) {
        dt_logical_fail(verb->plan, DT_BAD_EXPRESSION, "%s: only the %s side has a column %s; drop or rename it",
                        verb->entry->dataset->verb->name, lacking == DT_RIGHT ? "left" : "right", dt_quote(name).text);
    }
    unify_columns(verb, name, ids);
    for (int side = DT_LEFT; side <= DT_RIGHT; side++) {
        uint32_t key = dt_compute_key(verb->plan, &verb->computed[side], ids[side], DT_FOR_EQUALITY);
        dt_keys_add(verb->plan, &join->keys[side], (dt_sort_key){.column = key});
    }
    dt_name_column(verb->plan, &verb->names[0], name, ids[DT_LEFT]);
}

/* Leaves one row for each distinct row of a side. With `all`, it returns the column that says how many there were. */
static uint32_t group_side(dt_verb_call *verb, int side, dt_keys keys, bool all) {
    dt_apply_computed(verb, side);
    if (keys.count == 0 && !all) {
        dt_apply_limit(verb->plan, &verb->inputs[side], 1);
        return 0;
    }
    dt_calls_node *aggregate = dt_logical_new(verb->plan, &dt_aggregate_class, sizeof *aggregate);
    if (!aggregate) return 0;
    aggregate->node.keys = keys;
    aggregate->node.grouping_keys = keys.count;
    dt_field *shown = verb->names[0].columns.fields;
    for (uint32_t i = 0; side == DT_LEFT && i < keys.count; i++)
        if (shown[i].id != keys.items[i].column)
            shown[i].id = dt_add_plain_call(verb->plan, aggregate, "first", shown[i].id);
    dt_apply(&verb->inputs[side], &aggregate->node);
    return all ? dt_add_plain_call(verb->plan, aggregate, "count", 0) : 0;
}

/* `times` is an expression over the two counts, as `l` and `r`. */
static void repeat_rows(dt_verb_call *verb, const uint32_t counts[2], const char *times) {
    dt_logical_plan *plan = verb->plan;
    dt_field fields[] = {{dt_slice_of("l"), DT_INT64, .id = counts[DT_LEFT]},
                         {dt_slice_of("r"), DT_INT64, .id = counts[DT_RIGHT]}};
    uint32_t copies =
        dt_compute(plan, &verb->computed[0], dt_slice_of("copies"), dt_expr_from_text(plan->lasting, times, fields, 2));
    dt_logical *repeat = dt_logical_new(plan, &dt_repeat_class, sizeof *repeat);
    if (repeat) dt_ids_add(plan, &repeat->reads, copies);
    dt_apply_computed(verb, 0);
    dt_apply(&verb->inputs[0], repeat);
}

static void bind_set_operation(dt_verb_call *verb, bool intersects) {
    dt_join_node *join = dt_verb_node(verb, &dt_join_class, sizeof *join);
    if (dt_next_step(verb)) check_common_types(verb);
    for (uint32_t i, ids[2]; dt_next_index(verb, count_sources(verb), &i);) {
        dt_slice name;
        if (find_sources(verb, i, &name, ids)) add_matched_column(verb, join, name, ids);
    }
    if (!dt_next_step(verb)) return;
    bool all = dt_options_bool(verb->arguments, "all", false);
    uint32_t counts[2];
    for (int side = DT_LEFT; side <= DT_RIGHT; side++) counts[side] = group_side(verb, side, join->keys[side], all);
    join->kind = all ? (intersects ? DT_JOIN_INNER : DT_JOIN_LEFT) : (intersects ? DT_JOIN_SEMI : DT_JOIN_ANTI);
    join->nulls_match = true;
    dt_apply_to_both(verb, &join->node);
    if (all) repeat_rows(verb, counts, intersects ? "least(l, r)" : "l - coalesce(r, 0)");
    dt_take_names(verb, &verb->names[0]);
}

void dt_verb_intersect(dt_verb_call *verb) { bind_set_operation(verb, true); }
void dt_verb_except(dt_verb_call *verb) { bind_set_operation(verb, false); }
