/* join_verb.c: the join verb: giving each pair of keys one type, and naming the output's columns. */
#include "logical/binders.h"
#include "plan/join.h"

enum { HOW_CROSS = DT_JOIN_ANTI + 1 };

typedef struct join_binding {
    dt_plan *plan;
    const dt_schema *sides[2];
    dt_projection keyed[2]; /* Each side, with its keys. */
    dt_joining joining;
    /* For each left column that is an `on` key, the position of the right one; and the other way round. */
    uint32_t *partners[2];
} join_binding;

/* An integer and a float meet as integers, where equality is exact. */
static bool unify_keys(dt_plan *plan, const dt_item items[2], const dt_expr *keys[2]) {
    dt_type left = dt_expr_type(keys[DT_LEFT]);
    dt_type right = dt_expr_type(keys[DT_RIGHT]);
    dt_type common;
    if (left != right && dt_type_is_number(left) && dt_type_is_number(right)) {
        int side = left == DT_FLOAT64 ? DT_LEFT : DT_RIGHT;
        keys[side] = dt_expr_exact_int(&plan->arena, keys[side]);
    } else if (dt_type_common(left, right, &common)) {
        for (int side = DT_LEFT; side <= DT_RIGHT; side++)
            keys[side] = dt_expr_convert(&plan->arena, keys[side], common);
    } else {
        for (int side = DT_LEFT; side <= DT_RIGHT; side++) {
            if (dt_expr_type(keys[!side]) == DT_TEXT) dt_inference_ask_for_spelling(dt_expr_inference(keys[side]));
        }
        return dt_plan_fail(plan, DT_BAD_EXPRESSION,
                            "join: the left key %s is %s and the right key %s is %s, so they can never be equal; read "
                            "both as one type with the `types` option of `read`, or cast one",
                            dt_quote(items[DT_LEFT].name).text, dt_type_name(left), dt_quote(items[DT_RIGHT].name).text,
                            dt_type_name(right));
    }
    return true;
}

static bool bind_key_pair(join_binding *b, const dt_option *const arguments[2], bool appears_once) {
    dt_plan *plan = b->plan;
    dt_item items[2];
    const dt_expr *keys[2];
    uint32_t positions[2];
    for (int side = DT_LEFT; side <= DT_RIGHT; side++) {
        keys[side] = dt_bind_key(plan, arguments[side], DT_ITEM_PLAIN, b->sides[side], &items[side]);
        if (!keys[side]) {
            dt_error_prepend(plan->context->error, "join, on the %s side: ", side == DT_LEFT ? "left" : "right");
            return false;
        }
        positions[side] = dt_schema_find_id(b->sides[side], dt_expr_column_id(keys[side]));
    }
    if (!unify_keys(plan, items, keys)) return false;
    for (int side = DT_LEFT; side <= DT_RIGHT; side++) {
        uint32_t id = dt_projection_require(plan, &b->keyed[side], items[side].name, keys[side]);
        if (!dt_keys_add(plan, &b->joining.keys[side], (dt_sort_key){.column = id})) return false;
        if (appears_once && positions[side] != DT_NO_COLUMN) b->partners[side][positions[side]] = positions[!side];
    }
    return true;
}

static bool bind_join_keys(join_binding *b, const dt_options *arguments) {
    for (const dt_option *o = dt_options_first(arguments, "on"); o; o = dt_options_next(o, "on")) {
        if (!bind_key_pair(b, (const dt_option *[]){o, o}, true)) return false;
    }
    const dt_option *pair[2] = {dt_options_first(arguments, "left_on"), dt_options_first(arguments, "right_on")};
    while (pair[DT_LEFT] && pair[DT_RIGHT]) {
        if (!bind_key_pair(b, pair, false)) return false;
        pair[DT_LEFT] = dt_options_next(pair[DT_LEFT], "left_on");
        pair[DT_RIGHT] = dt_options_next(pair[DT_RIGHT], "right_on");
    }
    if (!pair[DT_LEFT] && !pair[DT_RIGHT]) return true;
    return dt_plan_fail(b->plan, DT_BAD_OPTION, "join: `left_on` and `right_on` must list as many keys as each other");
}

static bool bind_join_condition(join_binding *b, const dt_option *where) {
    dt_plan *plan = b->plan;
    dt_scope scope = dt_plan_scope(plan, b->sides[DT_LEFT]);
    scope.right = b->sides[DT_RIGHT];
    dt_item item;
    return !where ||
           (dt_item_parse(&plan->arena, where, DT_ITEM_PLAIN, NULL, &item, plan->context->error) == DT_OK &&
            dt_expr_bind_condition(&scope, item.syntax, &b->joining.condition, plan->context->error) == DT_OK);
}

/* An `on` key takes its value from whichever side has the row. */
static const dt_expr *left_column(const join_binding *b, uint32_t position) {
    dt_arena *arena = &b->plan->arena;
    const dt_field *left = &b->sides[DT_LEFT]->fields[position];
    uint32_t partner = b->partners[DT_LEFT][position];
    dt_join_kind kind = b->joining.kind;
    if (partner == DT_NO_COLUMN || (kind != DT_JOIN_RIGHT && kind != DT_JOIN_FULL)) return dt_expr_column(arena, left);
    const dt_field *right = &b->sides[DT_RIGHT]->fields[partner];
    if (kind == DT_JOIN_RIGHT) return dt_expr_column(arena, right);
    dt_type common;
    dt_type_common(left->type, right->type, &common);
    return dt_expr_coalesce(arena, dt_expr_convert(arena, dt_expr_column(arena, left), common),
                            dt_expr_convert(arena, dt_expr_column(arena, right), common));
}

/* Adds the suffix until the name is free. Its data is NULL when there is no memory. */
static dt_slice right_name(const join_binding *b, const dt_schema *taken, dt_slice name, dt_slice suffix) {
    bool clashes = dt_schema_find(taken, name) != DT_NO_COLUMN;
    while (clashes && suffix.size) {
        char *longer = dt_arena_alloc(&b->plan->arena, name.size + suffix.size + 1, 1);
        if (!longer) return (dt_slice){0};
        memcpy(longer, name.data, name.size);
        memcpy(longer + name.size, suffix.data, suffix.size);
        name = (dt_slice){longer, name.size + suffix.size};
        clashes =
            dt_schema_find(taken, name) != DT_NO_COLUMN || dt_schema_find(b->sides[DT_RIGHT], name) != DT_NO_COLUMN;
    }
    return name;
}

static dt_node *name_output(const join_binding *b, dt_node *join, dt_slice suffix) {
    dt_plan *plan = b->plan;
    dt_projection output = {0};
    for (uint32_t i = 0; i < b->sides[DT_LEFT]->count; i++) {
        dt_slice name = b->sides[DT_LEFT]->fields[i].name;
        if (dt_projection_add(plan, &output, name, left_column(b, i)) == DT_NO_COLUMN) return NULL;
    }
    bool has_right = b->joining.kind != DT_JOIN_SEMI && b->joining.kind != DT_JOIN_ANTI;
    for (uint32_t i = 0; has_right && i < b->sides[DT_RIGHT]->count; i++) {
        if (b->partners[DT_RIGHT][i] != DT_NO_COLUMN) continue;
        const dt_field *field = &b->sides[DT_RIGHT]->fields[i];
        dt_slice name = right_name(b, &output.schema, field->name, suffix);
        const dt_expr *column = name.data ? dt_expr_column(&plan->arena, field) : NULL;
        if (dt_projection_add(plan, &output, name, column) == DT_NO_COLUMN) return NULL;
    }
    return dt_node_check_names(plan, dt_node_project(plan, join, output), "join");
}

dt_node *dt_verb_join(dt_plan *plan, const dt_options *arguments, dt_node *const inputs[2]) {
    join_binding b = {plan, .sides = {&inputs[DT_LEFT]->schema, &inputs[DT_RIGHT]->schema}};
    int how = dt_options_choice(arguments, "how", DT_JOIN_CHOICES, DT_JOIN_INNER);
    b.joining.kind = how == HOW_CROSS ? DT_JOIN_INNER : (dt_join_kind)how;
    b.joining.strategy = (dt_join_strategy)dt_options_choice(arguments, "strategy", DT_JOIN_STRATEGY_CHOICES, 0);
    for (int side = DT_LEFT; side <= DT_RIGHT; side++) {
        b.partners[side] = dt_arena_alloc(&plan->arena, b.sides[side]->count, sizeof(uint32_t));
        if (!b.partners[side] || !dt_projection_add_all(plan, &b.keyed[side], b.sides[side])) return NULL;
        for (uint32_t i = 0; i < b.sides[side]->count; i++) b.partners[side][i] = DT_NO_COLUMN;
    }
    if (!bind_join_keys(&b, arguments) || !bind_join_condition(&b, dt_options_last(arguments, "where"))) return NULL;
    bool has_keys = b.joining.keys[DT_LEFT].count > 0;
    if (how == HOW_CROSS && has_keys) {
        return dt_plan_fail(plan, DT_BAD_OPTION, "join: a cross join has no keys; leave out either them or `how`");
    }
    if (how != HOW_CROSS && !has_keys && !b.joining.condition) {
        return dt_plan_fail(plan, DT_BAD_OPTION,
                            "join: say which rows match with `on`, `left_on` and `right_on`, or `where`; for every "
                            "pair of rows, pass how = \"cross\"");
    }
    dt_node *left = dt_node_project(plan, inputs[DT_LEFT], b.keyed[DT_LEFT]);
    dt_node *right = dt_node_project(plan, inputs[DT_RIGHT], b.keyed[DT_RIGHT]);
    return name_output(&b, dt_node_join(plan, left, right, &b.joining), dt_options_text(arguments, "suffix", "_right"));
}
