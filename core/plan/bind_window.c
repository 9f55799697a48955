/* bind_window.c: from the syntax of window calls to sets of calls that share a sort.
 *
 * Sets wait for more calls until the verb is bound, or until a call takes the result of one. Rows that tie stay in
 * input order in every set, so a result does not depend on which other windows there are. */
#include "plan/aggregate.h"
#include "plan/window.h"

/* A call whose expressions are bound, and not yet columns. */
typedef struct bound_call {
    const dt_syntax *syntax;
    dt_window_call call;
    const dt_expr *arguments[DT_MAX_AGGREGATE_ARGUMENTS];
    const dt_expr *filter;
    const dt_expr **keys; /* Of the partition, then of the order. */
    uint32_t key_count;
} bound_call;

static const dt_item *key_item(const dt_syntax_window *window, uint32_t index) {
    return index < window->partition_count ? &window->partition[index]
                                           : &window->order[index - window->partition_count];
}

static int64_t bounded(int64_t offset) { return DT_MIN(DT_MAX(offset, -DT_UNBOUNDED), DT_UNBOUNDED); }

/* ---- Arguments ---- */

static bool find_kind(dt_slice name, dt_window_kind *kind) {
    static const char *const rankings[] = {
        [DT_WINDOW_ROW_NUMBER] = "row_number", [DT_WINDOW_RANK] = "rank", [DT_WINDOW_DENSE_RANK] = "dense_rank"};
    for (*kind = DT_WINDOW_ROW_NUMBER; *kind < DT_COUNT_OF(rankings); (*kind)++) {
        if (dt_slice_is(name, rankings[*kind])) return true;
    }
    *kind = dt_slice_is(name, "lag") || dt_slice_is(name, "lead") ? DT_WINDOW_NEIGHBOUR : DT_WINDOW_AGGREGATE;
    return *kind == DT_WINDOW_NEIGHBOUR || dt_aggregate_find(name);
}

static dt_status bind_offset(dt_plan *plan, dt_scope *scope, const dt_syntax *syntax, int64_t *offset,
                             dt_error *error) {
    const dt_expr *expr;
    dt_vector *value = NULL;
    dt_status status = dt_expr_bind(scope, syntax, &expr, error);
    if (status == DT_OK && dt_expr_type(expr) == DT_INT64 && dt_expr_fits(expr, &(dt_schema){0})) {
        status = dt_expr_constant(expr, plan->context, &value);
    }
    bool is_integer = value && dt_vector_has_value(value, 0);
    if (is_integer) *offset = bounded(value->ints[0]);
    dt_vector_release(value);
    if (is_integer || status != DT_OK) return status;
    return dt_syntax_fail(syntax, error, "the offset must be an integer that is the same for all rows, such as 2");
}

static dt_status bind_neighbour(dt_plan *plan, dt_scope *scope, bound_call *bound, dt_error *error) {
    const dt_syntax *syntax = bound->syntax;
    dt_aggregate_call *call = &bound->call.call;
    if (syntax->argument_count < 1 || syntax->argument_count > 3) {
        return dt_syntax_fail(syntax, error, "%.*s takes a value, and then may take an offset and a default",
                              DT_SLICE_ARGS(syntax->name));
    }
    int64_t offset = 1;
    call->argument_count = syntax->argument_count == 3 ? 2 : 1;
    dt_status status = dt_expr_bind(scope, syntax->arguments[0], &bound->arguments[0], error);
    if (status == DT_OK && syntax->argument_count > 1)
        status = bind_offset(plan, scope, syntax->arguments[1], &offset, error);
    if (status == DT_OK && syntax->argument_count > 2)
        status = dt_expr_bind(scope, syntax->arguments[2], &bound->arguments[1], error);
    if (status != DT_OK) return status;
    if (dt_slice_is(syntax->name, "lag")) offset = -offset;
    bound->call.frame = (dt_frame){offset, offset, true};
    dt_type value = dt_expr_type(bound->arguments[0]);
    dt_type fallback = dt_expr_type(bound->arguments[call->argument_count - 1]);
    if (dt_type_common(value, fallback, &call->type)) return DT_OK;
    return dt_syntax_fail(syntax->arguments[2], error, "the default is %s, but the value is %s; convert one with cast",
                          dt_type_name(fallback), dt_type_name(value));
}

static dt_status bind_arguments(dt_plan *plan, dt_scope *scope, bound_call *bound, dt_error *error) {
    const dt_syntax *syntax = bound->syntax;
    if (bound->call.kind == DT_WINDOW_AGGREGATE) {
        return dt_bind_aggregate_call(scope, syntax, &bound->call.call, bound->arguments, &bound->filter, error);
    }
    if (syntax->distinct || syntax->filter) {
        return dt_syntax_fail(syntax, error, "%.*s is not an aggregate, so it takes neither distinct nor filter",
                              DT_SLICE_ARGS(syntax->name));
    }
    bound->call.call = (dt_aggregate_call){.type = DT_INT64, .label = syntax->span, .filter = DT_NO_COLUMN};
    if (bound->call.kind == DT_WINDOW_NEIGHBOUR) return bind_neighbour(plan, scope, bound, error);
    if (syntax->argument_count == 0) return DT_OK;
    return dt_syntax_fail(syntax, error, "%.*s takes no arguments; say what to rank by in over (order by ...)",
                          DT_SLICE_ARGS(syntax->name));
}

static dt_status bind_call(dt_plan *plan, dt_scope *scope, bound_call *bound, dt_error *error) {
    const dt_syntax_window *window = bound->syntax->window;
    bool all_are_peers = !window->by_rows && window->order_count == 0;
    bound->call.frame = all_are_peers ? (dt_frame){-DT_UNBOUNDED, DT_UNBOUNDED, true}
                                      : (dt_frame){bounded(window->first), bounded(window->last), window->by_rows};
    bound->key_count = window->partition_count + window->order_count;
    bound->keys = dt_arena_alloc(&plan->arena, bound->key_count, sizeof *bound->keys);
    if (!bound->keys) return dt_fail_memory(plan->arena.memory, error);
    dt_status status = bind_arguments(plan, scope, bound, error);
    for (uint32_t i = 0; status == DT_OK && i < bound->key_count; i++) {
        const dt_syntax *key = key_item(window, i)->syntax;
        /* A number is SQL's idiom for no key at all. */
        if (key->kind == DT_SYNTAX_LITERAL && key->span.data[0] == '\'') return dt_fail_constant_key(key, error);
        status = dt_expr_bind(scope, key, &bound->keys[i], error);
        if (status == DT_OK && i >= window->partition_count) status = dt_check_order(bound->keys[i], key, error);
    }
    return status;
}

/* ---- Sets ---- */

static bool make_nodes(dt_windows *windows) {
    dt_plan *plan = windows->plan;
    if (windows->set_count) windows->node = dt_node_project(plan, windows->node, windows->columns);
    /* Those with no keys go first, since they need no sort while the rows are still in order. */
    for (int has_keys = 0; has_keys < 2; has_keys++) {
        for (uint32_t i = 0; i < windows->set_count && windows->node; i++) {
            if ((windows->sets[i].keys.count > 0) != has_keys) continue;
            uint32_t ties = windows->is_shuffled ? windows->ordinal_id : DT_NO_COLUMN;
            if (has_keys && !windows->is_shuffled) {
                dt_node *numbered = windows->node = dt_node_ordinal(plan, windows->node);
                if (numbered) windows->ordinal_id = numbered->schema.fields[numbered->schema.count - 1].id;
                windows->is_shuffled = true;
            }
            windows->node = dt_node_window(plan, windows->node, &windows->sets[i], ties);
        }
    }
    windows->columns = (dt_projection){0};
    windows->sets = NULL;
    windows->set_count = 0;
    return windows->node != NULL;
}

static bool can_evaluate(const dt_windows *windows, const dt_expr *const *exprs, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        if (exprs[i] && !dt_expr_fits(exprs[i], &windows->node->schema)) return false;
    }
    return true;
}

/* Computes any windows that the call takes, and then has `columns` ready for its own. */
static bool make_way(dt_windows *windows, const bound_call *bound) {
    bool can = can_evaluate(windows, bound->arguments, DT_MAX_AGGREGATE_ARGUMENTS) &&
               can_evaluate(windows, &bound->filter, 1) && can_evaluate(windows, bound->keys, bound->key_count);
    if (!can && !make_nodes(windows)) return false;
    return windows->columns.schema.count ||
           dt_projection_add_all(windows->plan, &windows->columns, &windows->node->schema);
}

static bool sorts_alike(const dt_syntax_window *a, const dt_syntax_window *b) {
    if (!a || a->partition_count != b->partition_count || a->order_count != b->order_count) return false;
    for (uint32_t i = 0; i < a->partition_count + a->order_count; i++) {
        const dt_item *left = key_item(a, i);
        const dt_item *right = key_item(b, i);
        if (left->descending != right->descending || left->nulls_first != right->nulls_first) return false;
        if (!dt_syntax_equals(left->syntax, right->syntax)) return false;
    }
    return true;
}

static bool add_key(dt_windows *windows, dt_window_set *set, const dt_item *item, const dt_expr *expr) {
    uint32_t id = dt_projection_require(windows->plan, &windows->columns, item->name, expr);
    return dt_keys_add(windows->plan, &set->keys, (dt_sort_key){id, item->descending, item->nulls_first});
}

/* With the call's keys, and `more` partition keys before them. */
static dt_window_set *new_set(dt_windows *windows, const bound_call *bound, const dt_expr *const *more,
                              uint32_t more_count) {
    const dt_syntax_window *window = bound->syntax->window;
    dt_window_set set = {more_count ? NULL : window, .partition_key_count = more_count + window->partition_count};
    for (uint32_t i = 0; i < more_count; i++) {
        if (!add_key(windows, &set, &(dt_item){.name = dt_slice_of("value")}, more[i])) return NULL;
    }
    for (uint32_t i = 0; i < bound->key_count; i++) {
        if (!add_key(windows, &set, key_item(window, i), bound->keys[i])) return NULL;
    }
    dt_window_set *sets = dt_arena_extend(&windows->plan->arena, windows->sets, windows->set_count, sizeof set);
    if (!sets) return NULL;
    windows->sets = sets;
    sets[windows->set_count] = set;
    return &sets[windows->set_count++];
}

static dt_window_set *find_set(dt_windows *windows, const bound_call *bound) {
    for (uint32_t i = 0; i < windows->set_count; i++) {
        if (sorts_alike(windows->sets[i].spelling, bound->syntax->window)) return &windows->sets[i];
    }
    return new_set(windows, bound, NULL, 0);
}

static dt_field *add_to_set(dt_plan *plan, dt_window_set *set, dt_window_call call) {
    dt_window_call *calls = set ? dt_arena_extend(&plan->arena, set->calls, set->results.count, sizeof call) : NULL;
    if (!calls) return NULL;
    set->calls = calls;
    calls[set->results.count] = call;
    if (!dt_schema_add(&set->results, &plan->arena, dt_plan_new_field(plan, call.call.label, call.call.type)))
        return NULL;
    return &set->results.fields[set->results.count - 1];
}

/* In a frame that only grows, `distinct` is a filter for the first row with each value, which one more window finds. */
static bool filter_out_repeats(dt_windows *windows, bound_call *bound) {
    dt_plan *plan = windows->plan;
    const dt_expr *values[DT_MAX_AGGREGATE_ARGUMENTS + 1];
    uint32_t count = bound->call.call.argument_count;
    memcpy(values, bound->arguments, sizeof bound->arguments);
    if (bound->filter) values[count++] = bound->filter;
    dt_window_call numbering = {DT_WINDOW_ROW_NUMBER,
                                .call = {.type = DT_INT64, .label = dt_slice_of("occurrence"), .filter = DT_NO_COLUMN}};
    dt_window_set *set = new_set(windows, bound, values, count);
    const dt_field *number = add_to_set(plan, set, numbering);
    if (!number) return false;
    dt_field fields[] = {*number, {dt_slice_of("passes"), DT_BOOL, .id = set->keys.items[count - 1].column}};
    dt_schema schema = {fields, bound->filter ? 2 : 1};
    bound->filter = dt_bind_text(plan, bound->filter ? "occurrence = 1 and passes" : "occurrence = 1", &schema);
    bound->call.call.distinct = false;
    return bound->filter && make_way(windows, bound);
}

static bool place_aggregate(dt_windows *windows, bound_call *bound) {
    dt_aggregate_call *call = &bound->call.call;
    bool grows = bound->call.frame.first == -DT_UNBOUNDED && bound->call.frame.last != DT_UNBOUNDED;
    if (call->distinct && call->argument_count && grows && !filter_out_repeats(windows, bound)) return false;
    dt_grouping grouping = {.input = windows->columns};
    if (!dt_grouping_add_call(windows->plan, &grouping, *call, bound->arguments, bound->filter)) return false;
    windows->columns = grouping.input;
    *call = grouping.calls[0];
    return true;
}

/* Gives the call a column for each thing that it takes. */
static bool place_arguments(dt_windows *windows, bound_call *bound) {
    if (bound->call.kind == DT_WINDOW_AGGREGATE) return place_aggregate(windows, bound);
    dt_plan *plan = windows->plan;
    dt_aggregate_call *call = &bound->call.call;
    for (uint32_t i = 0; i < call->argument_count; i++) {
        const dt_expr *argument = dt_expr_convert(&plan->arena, bound->arguments[i], call->type);
        call->arguments[i] = dt_projection_require(plan, &windows->columns, dt_slice_of("argument"), argument);
        if (call->arguments[i] == DT_NO_COLUMN) return false;
    }
    return true;
}

dt_status dt_windows_intercept(dt_scope *scope, const dt_syntax *syntax, const dt_expr **out, dt_error *error) {
    dt_windows *windows = (dt_windows *)scope;
    dt_plan *plan = windows->plan;
    dt_window_kind kind;
    if (!syntax->window || !find_kind(syntax->name, &kind)) return DT_OK;
    bound_call *bound = dt_arena_alloc(&plan->arena, 1, sizeof *bound); /* Binding recurses, so not on the stack. */
    if (!bound) return dt_fail_memory(plan->arena.memory, error);
    bound->syntax = syntax;
    bound->call.kind = kind;
    dt_status status = bind_call(plan, scope, bound, error);
    if (status != DT_OK) return status;
    if (make_way(windows, bound) && place_arguments(windows, bound)) {
        dt_field *result = add_to_set(plan, find_set(windows, bound), bound->call);
        if (result && bound->arguments[0])
            result->inference = dt_inference_of_result(&bound->call.call, bound->arguments[0]);
        if (result && (*out = dt_expr_column(&plan->arena, result))) return DT_OK;
    }
    return error->code != DT_OK ? dt_syntax_blame(syntax, error) : dt_fail_memory(plan->arena.memory, error);
}

dt_windows dt_windows_over(dt_plan *plan, dt_node *input) {
    dt_windows windows = {dt_plan_scope(plan, &input->schema), plan, .node = input};
    windows.scope.intercept = dt_windows_intercept;
    return windows;
}

dt_node *dt_windows_finish(dt_windows *windows) {
    if (!make_nodes(windows) || !windows->is_shuffled) return windows->node;
    return dt_node_restore_order(windows->plan, windows->node, windows->ordinal_id);
}
