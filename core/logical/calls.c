/* calls.c: the two nodes that are lists of calls: aggregates and windows. */
#include "logical/calls.h"

#include "base/hash.h"

/* ---- Binding ---- */

static dt_status choose_types(dt_arena *arena, dt_bound_call *bound, dt_error *error) {
    dt_aggregate_call *call = &bound->spec.call;
    if (call->argument_count && dt_aggregate_counts_distinct(call) &&
        !(bound->arguments[0] = dt_expr_key(arena, bound->arguments[0], DT_FOR_EQUALITY)))
        return dt_fail_memory(arena->memory, error);
    for (uint32_t i = 0; i < call->argument_count; i++) call->argument_types[i] = dt_expr_type(bound->arguments[i]);
    dt_status status = dt_aggregate_bind(arena->memory, call, error);
    for (uint32_t i = 0; i < call->argument_count; i++) {
        dt_inference *inference = dt_expr_inference(bound->arguments[i]);
        if (status == DT_OK && dt_aggregate_orders_by(call, i)) status = dt_inference_allows_order(inference, error);
        if (status != DT_OK) dt_inference_explain(inference, error);
    }
    return status;
}

dt_status dt_constant_value(dt_binding *binding, const dt_expr *expr, dt_type type, dt_vector **out) {
    *out = NULL;
    if (dt_expr_has_columns(expr) || dt_expr_uses_partition(expr)) return DT_OK;
    if (type != DT_NULL && !(expr = dt_expr_convert(binding->arena, expr, type))) return DT_NO_MEMORY;
    dt_status status = dt_expr_constant(expr, binding->context, out);
    if (*out && dt_vector_has_value(*out, 0)) return status;
    dt_vector_release(*out);
    *out = NULL;
    return status;
}

static dt_status check_fraction(dt_binding *rows, const dt_syntax *syntax, const dt_expr *fraction, dt_error *error) {
    dt_vector *value;
    dt_status status = dt_constant_value(rows, fraction, DT_FLOAT64, &value);
    bool is_valid = value && value->floats[0] >= 0 && value->floats[0] <= 1;
    dt_vector_release(value);
    if (is_valid || status != DT_OK) return status;
    return dt_syntax_fail(syntax, error, "the quantile must be from 0 to 1, such as 0.95, and the same for all rows");
}

/* The order is dropped, once it is checked, where the result does not depend on it. */
static dt_status bind_order(dt_binding *rows, const dt_syntax *syntax, dt_bound_call *call, dt_error *error) {
    dt_aggregate_call *spec = &call->spec.call;
    const dt_expr **order = dt_arena_alloc(rows->syntax, syntax->order_count, sizeof *order);
    if (!order) return DT_NO_MEMORY;
    bool matters = dt_aggregate_needs_order(spec);
    for (uint32_t i = 0; i < syntax->order_count; i++) {
        const dt_syntax *key = syntax->order[i].syntax;
        dt_status status = key->kind == DT_SYNTAX_LITERAL ? dt_fail_constant_key(key, error)
                                                          : dt_expr_bind(rows, key, &order[i], error);
        if (status == DT_OK) status = dt_check_order(order[i], key, error);
        if (status != DT_OK) return status;
        if (matters && dt_aggregate_finds_repeats(spec) && !dt_expr_equals(order[i], call->arguments[0]))
            return dt_syntax_fail(key, error, "%s can be ordered only by its own argument",
                                  spec->distinct ? "a call with distinct" : "mode");
    }
    call->order_items = syntax->order;
    call->order = order;
    spec->order_count = matters ? syntax->order_count : 0;
    return DT_OK;
}

dt_status dt_bind_aggregate_call(dt_binding *rows, const dt_syntax *syntax, dt_bound_call *call, dt_error *error) {
    bool counts_rows = dt_slice_is(syntax->name, "count") && syntax->argument_count == 1 && !syntax->distinct &&
                       syntax->arguments[0]->kind == DT_SYNTAX_STAR;
    uint32_t count = counts_rows ? 0 : syntax->argument_count;
    call->spec.kind = DT_WINDOW_AGGREGATE;
    call->spec.call = (dt_aggregate_call){dt_aggregate_find(syntax->name), count, .distinct = syntax->distinct,
                                          .label = syntax->span};
    if (count > DT_MAX_AGGREGATE_ARGUMENTS)
        return dt_syntax_fail(syntax, error, "%.*s does not take so many arguments", DT_SLICE_ARGS(syntax->name));
    if (syntax->ignores_nulls)
        return dt_syntax_fail(syntax, error, "an aggregate takes no ignore nulls; add filter (where ... is not null)");
    dt_status status = syntax->filter ? dt_expr_bind_condition(rows, syntax->filter, &call->filter, error) : DT_OK;
    for (uint32_t i = 0; i < count && status == DT_OK; i++)
        status = dt_expr_bind(rows, syntax->arguments[i], &call->arguments[i], error);
    /* Any pause comes here, before the order takes room. */
    for (uint32_t i = 0; i < syntax->order_count && status == DT_OK; i++)
        status = dt_expr_bind(rows, syntax->order[i].syntax, &(const dt_expr *){NULL}, error);
    if (status != DT_OK) return status;
    status = choose_types(rows->arena, call, error);
    if (status != DT_OK) return status == DT_NO_MEMORY ? status : dt_syntax_blame(syntax, error);
    if (dt_aggregate_takes_fraction(&call->spec.call))
        status = check_fraction(rows, syntax->arguments[1], call->arguments[1], error);
    return status == DT_OK && syntax->order ? bind_order(rows, syntax, call, error) : status;
}

static bool frames_are_equal(dt_frame a, dt_frame b) {
    if (a.first != b.first || a.last != b.last || a.by_rows != b.by_rows || !a.range != !b.range) return false;
    for (int side = 0; a.range && side < 2; side++) {
        const dt_distance *x = &a.range->distances[side], *y = &b.range->distances[side];
        if (dt_int128_compare(x->steps, y->steps) || x->months != y->months || x->real != y->real) return false;
    }
    return !a.range || a.range->day == b.range->day;
}

static bool orders_are_equal(const dt_aggregate_call *a, const dt_aggregate_call *b) {
    return a->descending == b->descending && a->nulls_first == b->nulls_first && a->order_count == b->order_count &&
           dt_sort_keys_equal(a->order, b->order, a->order_count);
}

static bool calls_are_equal(const dt_logical_call *a, const dt_logical_call *b) {
    const dt_window_call *x = &a->spec, *y = &b->spec;
    return x->kind == y->kind && frames_are_equal(x->frame, y->frame) && x->n == y->n &&
           x->ignores_nulls == y->ignores_nulls && x->call.function == y->call.function &&
           x->call.distinct == y->call.distinct && orders_are_equal(&x->call, &y->call) && a->filter == b->filter &&
           memcmp(a->arguments, b->arguments, sizeof a->arguments) == 0;
}

static uint32_t define_result(dt_logical_plan *plan, dt_calls_node *node, dt_logical_call call) {
    const dt_aggregate_call *spec = &call.spec.call;
    uint32_t *bucket = dt_alike_bucket(plan, dt_hash_bytes(call.filter, call.arguments, sizeof call.arguments));
    for (uint32_t id = *bucket; node->results.count && id >= node->results.items[0];
         id = plan->columns[id].next_alike) {
        if (plan->columns[id].definer == &node->node && calls_are_equal(plan->columns[id].call, &call)) return id;
    }
    /* A call that gives one of its argument's values, as `first` and `lag` do, leaves those as doubtful as they were.
     */
    bool passes_values = spec->argument_count > 0 && (!spec->function || dt_aggregate_picks_a_value(spec));
    dt_field field = {spec->label, spec->type,
                      .inference = passes_values ? plan->columns[call.arguments[0]].field.inference : NULL};
    bool has_default = !spec->function && spec->argument_count > 1;
    if (has_default) field.inference = dt_inference_of_changed(field.inference);
    dt_logical_call *kept = dt_logical_alloc(plan, 1, sizeof call);
    uint32_t id = kept ? dt_define_column(plan, &node->node, field) : 0;
    if (!id) return 0;
    *kept = call;
    plan->columns[id].call = kept;
    plan->columns[id].next_alike = *bucket;
    *bucket = id;
    dt_ids_add(plan, &node->results, id);
    if (node->node.kind == &dt_aggregate_class && dt_aggregate_needs_order(spec)) node->node.order_use = DT_NEEDS_ORDER;
    return id;
}

/* A call that compares the values of its last argument is given their keys, where they need any. */
static void compare_by_keys(dt_logical_plan *plan, dt_compute_node **inputs, dt_logical_call *call) {
    dt_aggregate_call *spec = &call->spec.call;
    if (!spec->function || !spec->argument_count) return;
    uint32_t last = spec->argument_count - 1, values = call->arguments[last];
    bool orders = dt_aggregate_orders_by(spec, last);
    if (!orders && (!dt_aggregate_finds_repeats(spec) || last > 0)) return;
    uint32_t keys = dt_compute_key(plan, inputs, values, orders ? DT_FOR_ORDER : DT_FOR_EQUALITY);
    if (keys != values && dt_aggregate_take_keys(spec)) call->arguments[1] = keys;
}

/* Gives the call its order, by ids. A quantile whose values need keys is ordered by those. */
static void compute_order(dt_logical_plan *plan, dt_compute_node **inputs, const dt_bound_call *bound,
                          dt_logical_call *call) {
    dt_aggregate_call *spec = &call->spec.call;
    dt_keys keys = {0};
    for (uint32_t i = 0; i < spec->order_count; i++) {
        const dt_item *item = &bound->order_items[i];
        uint32_t id = dt_compute_key(plan, inputs, dt_compute(plan, inputs, item->name, bound->order[i]), DT_FOR_ORDER);
        dt_keys_add(plan, &keys, (dt_sort_key){id, item->descending, item->nulls_first});
    }
    if (spec->function && dt_aggregate_takes_fraction(spec) && dt_aggregate_orders_by(spec, 0)) {
        uint32_t id = dt_compute_key(plan, inputs, call->arguments[0], DT_FOR_ORDER);
        if (id != call->arguments[0]) dt_keys_add(plan, &keys, (dt_sort_key){.column = id});
    }
    spec->order = keys.items;
    spec->order_count = keys.count;
    if (keys.count && plan->status == DT_OK &&
        dt_aggregate_take_order(spec, plan->columns[keys.items->column].field.type))
        call->arguments[1] = keys.items->column;
}

uint32_t dt_add_call(dt_logical_plan *plan, dt_calls_node *node, dt_compute_node **inputs, const dt_bound_call *bound) {
    dt_logical_call call = {bound->spec, .filter = 0};
    for (uint32_t i = 0; i < call.spec.call.argument_count; i++) {
        const dt_expr *argument = dt_expr_convert(plan->lasting, bound->arguments[i], call.spec.call.argument_types[i]);
        call.arguments[i] = dt_compute(plan, inputs, dt_slice_of("argument"), argument);
    }
    compare_by_keys(plan, inputs, &call);
    compute_order(plan, inputs, bound, &call);
    if (bound->filter) call.filter = dt_compute(plan, inputs, dt_slice_of("filter"), bound->filter);
    return node && plan->status == DT_OK ? define_result(plan, node, call) : 0;
}

uint32_t dt_add_plain_call(dt_logical_plan *plan, dt_calls_node *node, const char *function, uint32_t column) {
    dt_field field = plan->columns[column].field;
    dt_logical_call call = {{DT_WINDOW_AGGREGATE, .call = {dt_aggregate_find(dt_slice_of(function)),
                                                           column != 0,
                                                           {field.type},
                                                           .label = column ? field.name : dt_slice_of("count(*)")}},
                            .arguments = {column}};
    if (plan->status != DT_OK ||
        !dt_logical_check(plan, dt_aggregate_bind(plan->context->memory, &call.spec.call, plan->context->error)))
        return 0;
    return define_result(plan, node, call);
}

dt_status dt_stand_for_column(dt_logical_plan *plan, uint32_t id, const dt_expr **out) {
    *out = dt_column_reference(plan, id);
    return plan->status;
}

/* The terms that a decimal holds are summed exactly, and only the others as floats. */
static const dt_expr *sum_json(dt_logical_plan *plan, dt_calls_node *node, dt_compute_node **inputs,
                               const dt_bound_call *bound) {
    const dt_expr *terms =
        dt_column_reference(plan, dt_compute(plan, inputs, bound->spec.call.label, bound->arguments[0]));
    const dt_expr *sums[2];
    for (int is_float = 0; is_float < 2; is_float++) {
        dt_bound_call part = *bound;
        part.arguments[0] = dt_expr_call(plan->lasting, is_float ? "float term" : "exact term", &terms, 1);
        if (!dt_logical_has(plan, part.arguments[0])) return NULL;
        dt_logical_check(plan, choose_types(plan->lasting, &part, plan->context->error));
        sums[is_float] = dt_column_reference(plan, dt_add_call(plan, node, inputs, &part));
    }
    return dt_expr_call(plan->lasting, "add sums", sums, 2);
}

dt_status dt_stand_for_call(dt_logical_plan *plan, dt_calls_node *node, dt_compute_node **inputs,
                            const dt_bound_call *bound, const dt_expr **out) {
    if (bound->spec.call.function != dt_aggregate_find(dt_slice_of("sum")) ||
        !dt_expr_is_json_number(bound->arguments[0]))
        return dt_stand_for_column(plan, dt_add_call(plan, node, inputs, bound), out);
    dt_logical_has(plan, *out = sum_json(plan, node, inputs, bound));
    return plan->status;
}

uint32_t dt_add_group_key(dt_logical_plan *plan, dt_calls_node *aggregate, dt_compute_node **inputs, uint32_t id) {
    uint32_t key = dt_compute_key(plan, inputs, id, DT_FOR_EQUALITY);
    dt_keys_add(plan, &aggregate->node.keys, (dt_sort_key){.column = key});
    aggregate->node.grouping_keys = aggregate->node.keys.count;
    return key == id ? id : dt_add_plain_call(plan, aggregate, "first", id);
}

/* ---- The nodes ---- */

static bool prune_window(dt_logical_plan *plan, dt_logical *node) {
    dt_ids *results = &((dt_calls_node *)node)->results;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < results->count; i++) {
        if (dt_is_read(plan, results->items[i])) results->items[kept++] = results->items[i];
    }
    results->count = kept;
    return kept > 0;
}

static bool prune_aggregate(dt_logical_plan *plan, dt_logical *node) {
    const dt_ids *results = &((dt_calls_node *)node)->results;
    prune_window(plan, node);
    node->order_use = DT_IGNORES_ORDER;
    for (uint32_t i = 0; i < results->count; i++) {
        if (dt_aggregate_needs_order(&plan->columns[results->items[i]].call->spec.call))
            node->order_use = DT_NEEDS_ORDER;
    }
    return true;
}

static void mark_reads_of_calls(dt_logical_plan *plan, const dt_logical *node) {
    const dt_calls_node *calls = (const dt_calls_node *)node;
    for (uint32_t i = 0; i < calls->results.count; i++) {
        const dt_logical_call *call = plan->columns[calls->results.items[i]].call;
        for (uint32_t a = 0; a < call->spec.call.argument_count; a++) dt_mark_read(plan, node, call->arguments[a]);
        for (uint32_t k = 0; k < call->spec.call.order_count; k++)
            dt_mark_read(plan, node, call->spec.call.order[k].column);
        if (call->filter) dt_mark_read(plan, node, call->filter);
    }
    if (calls->ordinal) dt_mark_read(plan, node, calls->ordinal);
}

/* Where the keys do not tell, a group is taken to have two rows. */
static double estimate_aggregate(dt_logical_plan *plan, const dt_logical *node) {
    double groups = 1;
    for (uint32_t i = 0; i < node->keys.count; i++)
        groups *= DT_MAX(plan->columns[node->keys.items[i].column].distinct, 1.0F);
    return node->keys.count ? DT_MIN(groups, node->inputs[0]->rows / 2) : 1;
}

static void explain_calls(const dt_logical_plan *plan, const dt_logical *node, dt_string *text) {
    dt_ids results = ((const dt_calls_node *)node)->results;
    for (uint32_t i = 0; i < results.count && dt_explain_item(text, " ", i, results.count); i++)
        dt_explain_label(text, plan->columns[results.items[i]].field.name);
    uint32_t limit = ((const dt_calls_node *)node)->limit;
    if (limit) dt_string_format(text, ", for the top %u of each partition", (unsigned)limit);
}

const dt_logical_class dt_aggregate_class = {"aggregate",         DT_PASSES_GROUPS,   DT_IGNORES_ORDER, prune_aggregate,
                                             mark_reads_of_calls, estimate_aggregate, explain_calls};
const dt_logical_class dt_window_class = {"window",     DT_PASSES_GROUPS,    DT_NEEDS_ORDER,
                                          prune_window, mark_reads_of_calls, .explain = explain_calls};
