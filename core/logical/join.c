/* join.c: the node that joins, and its verb: giving each pair of keys one type, and naming the output's columns. */
#include "logical/asof.h"
#include "types/decimal.h"

enum { HOW_CROSS = DT_JOIN_ANTI + 1 };

/* ---- The node ---- */

static void mark_reads_of_join(dt_logical_plan *plan, const dt_logical *node) {
    const dt_join_node *join = (const dt_join_node *)node;
    for (uint32_t i = 0; i < join->keys[DT_LEFT].count; i++) {
        for (int side = DT_LEFT; side <= DT_RIGHT; side++) dt_mark_read(plan, node, join->keys[side].items[i].column);
    }
    for (uint32_t i = 0; i < join->inequality_count; i++) {
        for (int side = DT_LEFT; side <= DT_RIGHT; side++)
            dt_mark_read(plan, node, join->inequalities[i].columns[side]);
    }
    if (join->ordinal) dt_mark_read(plan, node, join->ordinal);
    dt_conditions_mark_read(plan, node, join->conditions);
}

/* Keys are taken to be unique on the smaller side. */
static double estimate_join(dt_logical_plan *plan, const dt_logical *node) {
    (void)plan;
    const dt_join_node *join = (const dt_join_node *)node;
    double left = node->inputs[DT_LEFT]->rows, right = node->inputs[DT_RIGHT]->rows;
    if (join->kind == DT_JOIN_SEMI || join->kind == DT_JOIN_ANTI) return left;
    if (join->ordinal && !dt_join_preserves(join->kind, DT_RIGHT)) return left;
    return join->keys[DT_LEFT].count || join->conditions || join->inequality_count
               ? DT_MAX(left, right)
               : DT_MAX(left, 1.0) * DT_MAX(right, 1.0);
}

const char *dt_join_kind_name(dt_join_kind kind) {
    static const char *const names[] = {"inner", "left", "right", "full", "semi", "anti"};
    return names[kind];
}

void dt_explain_join_term(dt_string *text, uint32_t index, dt_slice left, const dt_join_inequality *inequality,
                          dt_slice right) {
    dt_string_append_text(text, index ? ", " : " on ");
    dt_explain_label(text, left);
    dt_string_format(text, " %s%s ", inequality->lesser_side == DT_LEFT ? "<" : ">", inequality->is_strict ? "" : "=");
    dt_explain_label(text, right);
}

static void explain_join(const dt_logical_plan *plan, const dt_logical *node, dt_string *text) {
    const dt_join_node *join = (const dt_join_node *)node;
    dt_string_format(text, " %s%s", dt_join_kind_name(join->kind), join->ordinal ? " as-of" : "");
    for (uint32_t i = 0, count = join->keys[DT_LEFT].count; i < count && dt_explain_item(text, " on ", i, count); i++) {
        dt_explain_label(text, plan->columns[join->keys[DT_LEFT].items[i].column].field.name);
        dt_string_append_text(text, " = ");
        dt_explain_label(text, plan->columns[join->keys[DT_RIGHT].items[i].column].field.name);
    }
    for (uint32_t i = 0; i < join->inequality_count; i++) {
        const dt_join_inequality *each = &join->inequalities[i];
        dt_explain_join_term(text, join->keys[DT_LEFT].count + i, plan->columns[each->columns[DT_LEFT]].field.name,
                             each, plan->columns[each->columns[DT_RIGHT]].field.name);
    }
    dt_conditions_explain(join->conditions, " where ", text);
}

const dt_logical_class dt_join_class = {"join",        DT_PASSES_SOME_ROWS, DT_IGNORES_ORDER, NULL, mark_reads_of_join,
                                        estimate_join, explain_join};

static bool is_finer(dt_type a, dt_type b) {
    if (a == DT_FLOAT64 || b == DT_FLOAT64) return a == DT_FLOAT64;
    if (a == DT_TIMESTAMP_NS || b == DT_TIMESTAMP_NS) return a == DT_TIMESTAMP_NS;
    uint32_t a_scale = dt_decimal_scale(a), b_scale = dt_decimal_scale(b);
    return a_scale != b_scale ? a_scale > b_scale : dt_decimal_precision(a) > dt_decimal_precision(b);
}

/* Numbers meet in the coarser of their types, where equality is exact, and so does a timestamp_ns with another time.
 * A decimal meets a float as `=` has it, as one. */
bool dt_unify_join_keys(dt_arena *arena, const dt_expr *keys[2]) {
    dt_type left = dt_expr_type(keys[DT_LEFT]), right = dt_expr_type(keys[DT_RIGHT]), common;
    if (dt_type_needs_key(left, DT_FOR_ORDER) || dt_type_needs_key(right, DT_FOR_ORDER))
        return dt_expr_make_comparable(arena, keys);
    int finer = is_finer(left, right) ? DT_LEFT : DT_RIGHT;
    dt_type coarser = dt_expr_type(keys[!finer]);
    bool is_exact = (dt_type_is_exact(left) && dt_type_is_exact(right)) ||
                    (dt_type_is_datetime(coarser) && dt_expr_type(keys[finer]) == DT_TIMESTAMP_NS);
    if (left != right && (is_exact || (coarser == DT_INT64 && dt_expr_type(keys[finer]) == DT_FLOAT64))) {
        keys[finer] = dt_expr_convert_exactly(arena, keys[finer], coarser);
        return true;
    }
    if (!dt_type_common(left, right, &common)) return false;
    for (int side = DT_LEFT; side <= DT_RIGHT; side++) keys[side] = dt_expr_convert(arena, keys[side], common);
    return true;
}

bool dt_split_inequality(const dt_expr *condition, dt_comparison *out) {
    if (!dt_expr_split_call(condition, "<,<=,>,>=", out->operands)) return false;
    out->lesser = dt_expr_split_call(condition, ">,>=", out->operands);
    out->is_strict = dt_expr_split_call(condition, "<,>", out->operands);
    return true;
}

/* The binder leaves two types only where they are numbers or times, which have a common one. */
bool dt_unify_comparison(dt_arena *arena, dt_comparison *comparison) {
    const dt_expr **operands = comparison->operands;
    dt_type left = dt_expr_type(operands[0]), right = dt_expr_type(operands[1]), common;
    if (left == right || !dt_type_common(left, right, &common)) return false;
    for (int side = DT_LEFT; side <= DT_RIGHT; side++) operands[side] = dt_expr_convert(arena, operands[side], common);
    return true;
}

dt_slice dt_name_of_bound(dt_logical_plan *plan, const dt_expr *bound) {
    dt_string text = {.memory = plan->context->memory};
    if (bound) dt_expr_explain(bound, &text);
    dt_slice name = text.failed ? (dt_slice){0} : dt_arena_copy(plan->lasting, dt_string_slice(&text));
    dt_string_clear(&text);
    dt_logical_has(plan, name.data);
    return name;
}

/* ---- The verb ---- */

typedef struct join_key {
    const dt_expr *expr;
    dt_slice name;
    bool is_column;
} join_key;

typedef struct join_binding {
    dt_binding both;   /* For `where` and `asof`. */
    join_key *keys[2]; /* Those of `on` come first. */
    uint32_t key_counts[2];
} join_binding;

static void bind_keys_of_side(dt_verb_call *verb, join_binding *b, const char *option, int side) {
    dt_logical_plan *plan = verb->plan;
    bool had_failed = plan->status != DT_OK;
    while (dt_next_item(verb, option, DT_ITEM_PLAIN, &verb->rows[side])) {
        join_key key = {dt_bind_key(verb, &verb->rows[side]), dt_item_name(verb, &verb->inputs[side].scope),
                        verb->item.syntax->kind == DT_SYNTAX_COLUMN};
        join_key *keys =
            key.expr ? dt_arena_extend(&plan->arena, b->keys[side], b->key_counts[side], sizeof key) : NULL;
        dt_logical_has(plan, keys);
        if (!keys) break;
        keys[b->key_counts[side]++] = key;
        b->keys[side] = keys;
    }
    if (!had_failed && plan->status == DT_BAD_EXPRESSION)
        dt_error_prepend(plan->context->error, "join, on the %s side: ", side == DT_LEFT ? "left" : "right");
}

static void add_key_pair(dt_verb_call *verb, dt_join_node *join, const join_key *left, const join_key *right) {
    dt_logical_plan *plan = verb->plan;
    const dt_expr *keys[2] = {left->expr, right->expr};
    bool have_one_type = dt_unify_join_keys(plan->lasting, keys);
    for (int side = DT_LEFT; side <= DT_RIGHT; side++) {
        if (have_one_type) {
            uint32_t id = dt_compute(plan, &verb->computed[side], (side ? right : left)->name, keys[side]);
            dt_keys_add(plan, &join->keys[side], (dt_sort_key){.column = id});
        } else if (dt_expr_type(keys[!side]) == DT_TEXT) {
            dt_inference_ask_for_spelling(dt_expr_inference(keys[side]));
        }
    }
    if (have_one_type) return;
    dt_logical_fail(plan, DT_BAD_EXPRESSION,
                    "join: the left key %s is %s and the right key %s is %s, so they can never be equal; read both as "
                    "one type with the `types` option of `read`, or cast one",
                    dt_quote(left->name).text, dt_spell_type(dt_expr_type(left->expr)).text, dt_quote(right->name).text,
                    dt_spell_type(dt_expr_type(right->expr)).text);
}

static void check_matching(dt_verb_call *verb, const dt_join_node *join, int how) {
    bool has_keys = join->keys[DT_LEFT].count > 0;
    if (how == HOW_CROSS && has_keys)
        dt_logical_fail(verb->plan, DT_BAD_OPTION, "join: a cross join has no keys; leave out either them or `how`");
    if (how == HOW_CROSS && join->ordinal)
        dt_logical_fail(verb->plan, DT_BAD_OPTION, "join: a cross join has no `asof`; leave out either that or `how`");
    if (how != HOW_CROSS && !has_keys && !join->conditions && !join->ordinal) {
        dt_logical_fail(verb->plan, DT_BAD_OPTION,
                        "join: say which rows match with `on`, `left_on` and `right_on`, or `where`; for every pair of "
                        "rows, pass how = \"cross\"");
    }
}

/* A column of `on` appears once, on the left, with its value from whichever side has the row. The first of the verb's
 * `names` gets the right one, which is left out. */
static void merge_key_columns(dt_verb_call *verb, dt_join_kind kind, const join_key *left, const join_key *right) {
    dt_logical_plan *plan = verb->plan;
    dt_arena *arena = plan->lasting;
    if (!right->is_column || dt_expr_column_id(right->expr) == DT_NO_COLUMN) return;
    if (dt_expr_column_id(left->expr) == DT_NO_COLUMN) return; /* An input with no columns. */
    dt_name_column(plan, &verb->names[0], right->name, dt_expr_column_id(right->expr));
    if (kind != DT_JOIN_RIGHT && kind != DT_JOIN_FULL) return;
    const dt_expr *value = right->expr;
    dt_type common;
    if (kind == DT_JOIN_FULL) {
        /* Keys that match and have no common type are JSON and a scalar. */
        if (!dt_find_common_type(plan, dt_expr_type(left->expr), dt_expr_type(value), &common)) common = DT_JSON;
        value =
            dt_expr_coalesce(arena, dt_expr_convert(arena, left->expr, common), dt_expr_convert(arena, value, common));
    }
    dt_name_or_replace_column(plan, &verb->inputs[DT_LEFT].scope, left->name,
                              dt_compute(plan, &verb->computed[0], left->name, value));
}

/* Adds the suffix until the name is free. */
static void name_right_column(dt_verb_call *verb, dt_field field, dt_slice suffix) {
    dt_scope *taken = &verb->inputs[DT_LEFT].scope;
    dt_slice name = field.name;
    for (bool clashes = dt_scope_find(taken, name); clashes && suffix.size;) {
        char *longer = dt_arena_alloc(verb->plan->lasting, name.size + suffix.size + 1, 1);
        if (!dt_logical_has(verb->plan, longer)) return;
        memcpy(longer, name.data, name.size);
        memcpy(longer + name.size, suffix.data, suffix.size);
        name = (dt_slice){longer, name.size + suffix.size};
        clashes = dt_scope_find(taken, name) || dt_scope_find(&verb->inputs[DT_RIGHT].scope, name);
        dt_burn(verb->plan->fuel, 100 + 3 * name.size);
    }
    dt_name_new_column(verb, taken, name, field.id);
}

static void name_output(dt_verb_call *verb, const join_binding *b, dt_join_kind kind) {
    for (uint32_t i, count = dt_options_count(verb->arguments, "on"); dt_next_index(verb, count, &i);)
        merge_key_columns(verb, kind, &b->keys[DT_LEFT][i], &b->keys[DT_RIGHT][i]);
    if (dt_next_step(verb)) dt_apply_computed(verb, 0);
    dt_schema right = verb->inputs[DT_RIGHT].scope.columns;
    dt_slice suffix = dt_options_text(verb->arguments, "suffix", "_right");
    for (uint32_t i; kind != DT_JOIN_SEMI && kind != DT_JOIN_ANTI && dt_next_index(verb, right.count, &i);) {
        if (!dt_scope_find(&verb->names[0], right.fields[i].name)) name_right_column(verb, right.fields[i], suffix);
    }
}

void dt_verb_join(dt_verb_call *verb) {
    dt_logical_plan *plan = verb->plan;
    dt_join_node *join = dt_verb_node(verb, &dt_join_class, sizeof *join);
    join_binding *b = dt_verb_state(verb, sizeof *b);
    if (!join || !b) return;
    int how = dt_options_choice(verb->arguments, "how", DT_JOIN_CHOICES, DT_JOIN_INNER);
    if (dt_next_step(verb)) {
        join->kind = how == HOW_CROSS ? DT_JOIN_INNER : (dt_join_kind)how;
        join->strategy = (dt_join_strategy)dt_options_choice(verb->arguments, "strategy", DT_JOIN_STRATEGY_CHOICES, 0);
        b->both = verb->rows[DT_LEFT];
        b->both.right = &verb->inputs[DT_RIGHT].scope;
    }
    bind_keys_of_side(verb, b, "on", DT_LEFT);
    bind_keys_of_side(verb, b, "on", DT_RIGHT);
    bind_keys_of_side(verb, b, "left_on", DT_LEFT);
    bind_keys_of_side(verb, b, "right_on", DT_RIGHT);
    if (dt_next_step(verb) && b->key_counts[DT_LEFT] != b->key_counts[DT_RIGHT])
        dt_logical_fail(plan, DT_BAD_OPTION, "join: `left_on` and `right_on` must list as many keys as each other");
    for (uint32_t i; dt_next_index(verb, b->key_counts[DT_LEFT], &i);)
        add_key_pair(verb, join, &b->keys[DT_LEFT][i], &b->keys[DT_RIGHT][i]);
    while (dt_next_item(verb, "where", DT_ITEM_PLAIN, NULL)) {
        if (dt_options_next(verb->argument, "where")) continue; /* The last counts. */
        dt_conditions_add(plan, &join->conditions,
                          dt_has_blank_input(verb) ? dt_expr_null(plan->lasting, DT_BOOL)
                                                   : dt_bind_item_condition(verb, &b->both));
    }
    dt_bind_asof(verb, join, &b->both);
    if (dt_next_step(verb)) {
        check_matching(verb, join, how);
        dt_apply_to_both(verb, &join->node);
    }
    name_output(verb, b, join->kind);
}
