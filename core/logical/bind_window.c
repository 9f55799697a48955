/* bind_window.c: from the syntax of window calls to sets of calls that share a sort.
 *
 * Sets wait for more calls until the verb is bound, or until a call takes the result of one. Rows that tie stay in
 * input order in every set, so a result does not depend on which other windows there are. */
#include "logical/bind_window.h"

#include "logical/bind_frame.h"
#include "logical/calls.h"

typedef struct window_function {
    const char *name;
    dt_window_kind kind;
    uint32_t least_arguments, most_arguments;
    const char *takes;
    int direction;     /* Of a value: whether it counts forwards (1) or backwards (-1). */
    bool has_no_frame; /* It counts from the row itself. */
} window_function;

#define RANKS_BY_ORDER .takes = "no arguments; say what to rank by in over (order by ...)"
#define NEIGHBOUR DT_WINDOW_VALUE, 1, 3, "a value, and then may take an offset and a default", .has_no_frame = true

static const window_function functions[] = {
    {"row_number", DT_WINDOW_ROW_NUMBER, RANKS_BY_ORDER},
    {"rank", DT_WINDOW_RANK, RANKS_BY_ORDER},
    {"dense_rank", DT_WINDOW_DENSE_RANK, RANKS_BY_ORDER},
    {"percent_rank", DT_WINDOW_PERCENT_RANK, RANKS_BY_ORDER},
    {"cume_dist", DT_WINDOW_CUME_DIST, RANKS_BY_ORDER},
    {"ntile", DT_WINDOW_NTILE, 1, 1, .takes = "a number of tiles, as in ntile(4)"},
    {"lag", NEIGHBOUR, .direction = -1},
    {"lead", NEIGHBOUR, .direction = 1},
    {"first_value", DT_WINDOW_VALUE, 1, 1, "one value", .direction = 1},
    {"last_value", DT_WINDOW_VALUE, 1, 1, "one value", .direction = -1},
    {"nth_value", DT_WINDOW_VALUE, 2, 2, "a value and a position, as in nth_value(x, 2)", .direction = 1},
};

const char *dt_window_name(uint32_t index) { return index < DT_COUNT_OF(functions) ? functions[index].name : NULL; }

static const window_function *find_function(dt_slice name) {
    for (size_t i = 0; i < DT_COUNT_OF(functions); i++) {
        if (dt_slice_is(name, functions[i].name)) return &functions[i];
    }
    return NULL;
}

/* A call whose expressions are bound, and not yet columns. */
typedef struct bound_call {
    const dt_syntax *syntax;
    const window_function *function; /* NULL for an aggregate. */
    dt_bound_call call;
    const dt_expr *keys[]; /* Of the partition, then of the order. */
} bound_call;

static const dt_item *key_item(const dt_syntax_window *window, uint32_t index) {
    return index < window->partition_count ? &window->partition[index]
                                           : &window->order[index - window->partition_count];
}

static uint32_t key_count_of(const dt_syntax_window *window) { return window->partition_count + window->order_count; }

/* ---- Arguments ---- */

static dt_status bind_count(dt_binding *binding, const dt_syntax *syntax, bool is_positive, int64_t *count,
                            dt_error *error) {
    const dt_expr *expr;
    dt_vector *value = NULL;
    dt_status status = dt_expr_bind(binding, syntax, &expr, error);
    if (status == DT_OK && dt_expr_type(expr) == DT_INT64) status = dt_constant_value(binding, expr, DT_NULL, &value);
    bool is_valid = value && (!is_positive || value->ints[0] > 0);
    if (is_valid) *count = dt_bounded_offset(value->ints[0]);
    dt_vector_release(value);
    if (is_valid || status != DT_OK) return status;
    return dt_syntax_fail(syntax, error, "%s integer that is the same for all rows, such as 2",
                          is_positive ? "this must be a positive" : "the offset must be an");
}

/* Makes the call give the value that is `count` from the start of its frame, or from the end if that is negative. */
static void aim_at_value(dt_window_call *spec, int64_t count, bool is_from_row) {
    spec->n = count > 0 ? count - 1 : count;
    if (!is_from_row) return;
    if (count != 0 && spec->ignores_nulls) {
        spec->frame = (dt_frame){count > 0 ? 1 : -DT_UNBOUNDED, count > 0 ? DT_UNBOUNDED : -1, .by_rows = true};
    } else {
        *spec = (dt_window_call){spec->kind, {count, count, .by_rows = true}, .call = spec->call};
    }
}

static dt_status bind_value(dt_logical_plan *plan, dt_binding *binding, bound_call *bound, dt_error *error) {
    const dt_syntax *syntax = bound->syntax;
    const window_function *function = bound->function;
    dt_aggregate_call *call = &bound->call.spec.call;
    int64_t count = 1;
    call->argument_count = syntax->argument_count == 3 ? 2 : 1;
    dt_status status = dt_expr_bind(binding, syntax->arguments[0], &bound->call.arguments[0], error);
    if (status == DT_OK && syntax->argument_count > 1)
        status = bind_count(binding, syntax->arguments[1], !function->has_no_frame, &count, error);
    if (status == DT_OK && syntax->argument_count > 2)
        status = dt_expr_bind(binding, syntax->arguments[2], &bound->call.arguments[1], error);
    if (status != DT_OK) return status;
    bound->call.spec.ignores_nulls = syntax->ignores_nulls;
    aim_at_value(&bound->call.spec, count * function->direction, function->has_no_frame);
    dt_type value = dt_expr_type(bound->call.arguments[0]);
    const dt_expr **given = &bound->call.arguments[1];
    if (call->argument_count == 2 && !(*given = dt_expr_adapt(binding->arena, *given, value))) return DT_NO_MEMORY;
    dt_type fallback = dt_expr_type(bound->call.arguments[call->argument_count - 1]);
    bool have_one_type = dt_find_common_type(plan, value, fallback, &call->type);
    call->argument_types[0] = call->argument_types[1] = call->type;
    if (have_one_type || plan->status != DT_OK) return plan->status;
    return dt_syntax_fail(syntax->arguments[2], error, "the default is %s, but the value is %s; convert one with cast",
                          dt_spell_type(fallback).text, dt_spell_type(value).text);
}

static dt_status bind_arguments(dt_logical_plan *plan, dt_binding *binding, bound_call *bound, dt_error *error) {
    const dt_syntax *syntax = bound->syntax;
    const window_function *function = bound->function;
    if (!function) return dt_bind_aggregate_call(binding, syntax, &bound->call, error);
    dt_window_kind kind = function->kind;
    if (syntax->distinct || syntax->filter || syntax->order)
        return dt_syntax_fail(syntax, error, "%s is not an aggregate, so it takes no distinct, filter or order by",
                              function->name);
    if (syntax->argument_count < function->least_arguments || syntax->argument_count > function->most_arguments)
        return dt_syntax_fail(syntax, error, "%s takes %s", function->name, function->takes);
    bool is_share = kind == DT_WINDOW_PERCENT_RANK || kind == DT_WINDOW_CUME_DIST;
    bound->call.spec.kind = kind;
    bound->call.spec.call = (dt_aggregate_call){.type = is_share ? DT_FLOAT64 : DT_INT64, .label = syntax->span};
    if (kind == DT_WINDOW_VALUE) return bind_value(plan, binding, bound, error);
    if (syntax->ignores_nulls) return dt_syntax_fail(syntax, error, "%s takes no ignore nulls", function->name);
    bound->call.spec.frame = (dt_frame){0};
    return kind == DT_WINDOW_NTILE ? bind_count(binding, syntax->arguments[0], true, &bound->call.spec.n, error)
                                   : DT_OK;
}

static dt_status bind_call(dt_logical_plan *plan, dt_binding *binding, bound_call *bound, dt_error *error) {
    const dt_syntax_window *window = bound->syntax->window;
    dt_status status = DT_OK;
    for (uint32_t i = 0; status == DT_OK && i < key_count_of(window); i++) {
        const dt_syntax *key = key_item(window, i)->syntax;
        /* A number is SQL's idiom for no key at all. */
        if (key->kind == DT_SYNTAX_LITERAL && key->span.data[0] == '\'') return dt_fail_constant_key(key, error);
        status = dt_expr_bind(binding, key, &bound->keys[i], error);
        if (status == DT_OK && i >= window->partition_count) status = dt_check_order(bound->keys[i], key, error);
    }
    if (status == DT_OK)
        status = dt_bind_frame(binding, window, bound->keys + window->partition_count, &bound->call.spec.frame, error);
    return status == DT_OK ? bind_arguments(plan, binding, bound, error) : status;
}

/* ---- Sets ---- */

static void apply_pending(dt_window_binding *windows) {
    dt_relation *relation = &windows->verb->inputs[0];
    dt_apply(relation, (dt_logical *)windows->operands);
    /* Those with no keys go first, since they need no sort while the rows are still in order. */
    for (int has_keys = 0; has_keys < 2; has_keys++) {
        for (uint32_t i = 0; i < windows->pending_count; i++) {
            dt_calls_node *set = windows->pending[i];
            if ((set->node.keys.count > 0) != has_keys) continue;
            set->ordinal = windows->ordinal;
            if (has_keys && !windows->ordinal) windows->ordinal = dt_apply_ordinal(windows->verb->plan, relation);
            dt_apply(relation, &set->node);
        }
    }
    windows->operands = NULL;
    windows->pending = NULL;
    windows->pending_count = 0;
}

static bool is_computed_already(void *plan, uint32_t id) {
    const dt_logical *definer = ((dt_logical_plan *)plan)->columns[id].definer;
    return definer->kind != &dt_window_class || definer->inputs[0];
}

static void make_way_for(dt_window_binding *windows, const dt_expr *const *exprs, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        if (exprs[i] && !dt_expr_all_columns(exprs[i], is_computed_already, windows->verb->plan))
            apply_pending(windows);
    }
}

/* Computes the pending sets if the call takes one of their results. */
static void make_way(dt_window_binding *windows, const bound_call *bound) {
    make_way_for(windows, bound->call.arguments, DT_MAX_AGGREGATE_ARGUMENTS);
    make_way_for(windows, &bound->call.filter, 1);
    make_way_for(windows, bound->call.order, bound->call.spec.call.order_count);
    make_way_for(windows, bound->keys, key_count_of(bound->syntax->window));
}

static bool sorts_alike(const dt_logical *set, dt_keys keys, uint32_t partition_key_count) {
    return set->keys.count == keys.count && set->grouping_keys == partition_key_count &&
           dt_sort_keys_equal(set->keys.items, keys.items, keys.count);
}

/* The set with the call's keys, and `more` partition keys before them. */
static dt_calls_node *find_set(dt_window_binding *windows, const bound_call *bound, const dt_expr *const *more,
                               uint32_t more_count) {
    dt_logical_plan *plan = windows->verb->plan;
    const dt_syntax_window *window = bound->syntax->window;
    uint32_t partition_key_count = more_count + window->partition_count;
    dt_keys keys = {0};
    for (uint32_t i = 0; i < more_count + key_count_of(window); i++) {
        const dt_item *item =
            i < more_count ? &(dt_item){.name = dt_slice_of("value")} : key_item(window, i - more_count);
        uint32_t id =
            dt_compute(plan, &windows->operands, item->name, i < more_count ? more[i] : bound->keys[i - more_count]);
        id = dt_compute_key(plan, &windows->operands, id, i < partition_key_count ? DT_FOR_EQUALITY : DT_FOR_ORDER);
        dt_keys_add(plan, &keys, (dt_sort_key){id, item->descending, item->nulls_first});
    }
    for (uint32_t i = 0; i < windows->pending_count; i++) {
        if (sorts_alike(&windows->pending[i]->node, keys, partition_key_count)) return windows->pending[i];
    }
    dt_calls_node *set = dt_logical_new(plan, &dt_window_class, sizeof *set);
    dt_calls_node **pending = dt_arena_extend(&plan->arena, windows->pending, windows->pending_count, sizeof set);
    if (!dt_logical_has(plan, pending)) return NULL;
    set->node.keys = keys;
    set->node.grouping_keys = partition_key_count;
    windows->pending = pending;
    return pending[windows->pending_count++] = set;
}

/* In a frame that only grows, `distinct` is a filter for the first row with each value, which one more window finds. */
static void filter_out_repeats(dt_window_binding *windows, bound_call *bound) {
    dt_logical_plan *plan = windows->verb->plan;
    dt_bound_call *call = &bound->call;
    const dt_expr *values[DT_MAX_AGGREGATE_ARGUMENTS + 1];
    uint32_t count = call->spec.call.argument_count;
    memcpy(values, call->arguments, sizeof call->arguments);
    if (call->filter) values[count++] = call->filter;
    dt_slice name = dt_slice_of("occurrence");
    dt_bound_call numbering = {.spec = {DT_WINDOW_ROW_NUMBER, .call = {.type = DT_INT64, .label = name}}};
    uint32_t number = dt_add_call(plan, find_set(windows, bound, values, count), &windows->operands, &numbering);
    const dt_expr *is_first =
        dt_expr_from_text(plan->lasting, "occurrence = 1", &(dt_field){name, DT_INT64, .id = number}, 1);
    call->filter = call->filter ? dt_expr_and(plan->lasting, is_first, call->filter) : is_first;
    call->spec.call.distinct = false;
    if (dt_logical_has(plan, call->filter)) make_way(windows, bound);
}

/* ---- Ranges of months ---- */

enum { DAY_COUNT = DT_LONGEST_MONTH - DT_SHORTEST_MONTH + 1 };

static bool put_part(void *parts, const dt_expr *expr, const dt_expr **out) {
    uint32_t id = dt_expr_column_id(expr);
    if (id != DT_NO_COLUMN) *out = ((const dt_expr **)parts)[id];
    return id != DT_NO_COLUMN;
}

/* Adds a call for each `day` that a range can have, and stands for the one that is right for the row. */
static dt_status stand_for_each_day(dt_window_binding *windows, dt_calls_node *set, bound_call *bound,
                                    const dt_expr **out) {
    static const char choice[] = "case day(key) when 29 then b when 30 then c when 31 then d else a end";
    dt_logical_plan *plan = windows->verb->plan;
    dt_frame_range *ranges = dt_arena_alloc(plan->lasting, DAY_COUNT, sizeof *ranges);
    if (!dt_logical_has(plan, ranges) || !set) return plan->status;
    const dt_expr *parts[DAY_COUNT + 1];
    dt_field fields[DAY_COUNT + 1];
    for (uint32_t i = 0; i < DAY_COUNT; i++) {
        ranges[i] = *bound->call.spec.frame.range;
        ranges[i].day = DT_SHORTEST_MONTH + i;
        bound->call.spec.frame.range = &ranges[i];
        if (dt_stand_for_call(plan, set, &windows->operands, &bound->call, &parts[i]) != DT_OK) return plan->status;
        fields[i] = (dt_field){{&"abcd"[i], 1}, dt_expr_type(parts[i]), .id = i};
    }
    parts[DAY_COUNT] = dt_column_reference(plan, set->node.keys.items[set->node.grouping_keys].column);
    if (!parts[DAY_COUNT]) return plan->status;
    fields[DAY_COUNT] = (dt_field){dt_slice_of("key"), dt_expr_type(parts[DAY_COUNT]), .id = DAY_COUNT};
    const dt_expr *chosen = dt_expr_from_text(plan->lasting, choice, fields, DAY_COUNT + 1);
    dt_logical_has(plan, *out = chosen ? dt_expr_rewrite(plan->lasting, chosen, put_part, parts) : NULL);
    return plan->status;
}

/* ---- The binding ---- */

dt_status dt_windows_intercept(dt_binding *binding, const dt_syntax *syntax, const dt_expr **out, dt_error *error) {
    dt_window_binding *windows = (dt_window_binding *)binding;
    dt_logical_plan *plan = windows->verb->plan;
    const window_function *function = syntax->window ? find_function(syntax->name) : NULL;
    if (!syntax->window || (!function && !dt_aggregate_find(syntax->name))) return DT_OK;
    bound_call *bound =
        dt_bind_progress(binding, syntax, sizeof *bound + key_count_of(syntax->window) * sizeof *bound->keys);
    if (!bound) return DT_NO_MEMORY;
    bound->syntax = syntax;
    bound->function = function;
    dt_status status = bind_call(plan, binding, bound, error);
    if (status != DT_OK) return status;
    make_way(windows, bound);
    const dt_window_call *spec = &bound->call.spec;
    bool grows = spec->frame.first == -DT_UNBOUNDED && spec->frame.last != DT_UNBOUNDED;
    if (spec->call.distinct && spec->call.argument_count && grows) filter_out_repeats(windows, bound);
    dt_calls_node *set = find_set(windows, bound, NULL, 0);
    if (spec->frame.range && spec->frame.range->day) return stand_for_each_day(windows, set, bound, out);
    return dt_stand_for_call(plan, set, &windows->operands, &bound->call, out);
}

void dt_windows_start(dt_window_binding *windows, dt_verb_call *verb) {
    *windows = (dt_window_binding){verb->rows[0], .verb = verb};
    windows->binding.intercept = dt_windows_intercept;
}

void dt_windows_finish(dt_window_binding *windows) {
    apply_pending(windows);
    if (windows->ordinal) dt_restore_order(windows->verb->plan, &windows->verb->inputs[0], windows->ordinal);
    windows->ordinal = 0;
}
