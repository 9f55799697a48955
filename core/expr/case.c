/* case.c: binding `case`, an arm at a time.
 * A long one is mostly a table: `when code = 1 then 'one' when code = 2 then ...`. As far as its arms are of that
 * shape, they become one lookup by hash, which takes no node for a key and no time for an arm that a row does not
 * reach. */
#include "expr/value_set.h"

typedef struct case_binding {
    dt_argument_cursor arguments;
    const dt_expr *subject;     /* Of `case x when`. */
    const dt_expr **conditions; /* One for each arm, but for those of the table. */
    const dt_expr **values;     /* One for each arm, and then that of `else`. */
    uint32_t arm_count, arm;
    bool has_condition; /* The present arm's is bound. */
    dt_unification unification;

    bool is_table; /* So far. */
    const dt_expr *table_subject;
    dt_value_set *table;
    dt_value key; /* Of the present arm. */
    char key_room[DT_PACKED_MAX];
} case_binding;

/* Sets `key` if the condition compares the table's subject with a literal. */
static DT_NO_INLINE bool fits_table(dt_binder *binder, case_binding *c, const dt_syntax *condition) {
    bool is_equation = condition->kind == DT_SYNTAX_CALL && dt_slice_is(condition->name, "=");
    const dt_syntax *literal = c->subject ? condition : is_equation ? condition->arguments[1] : NULL;
    if (!literal || literal->kind != DT_SYNTAX_LITERAL) return false;
    if (!dt_value_of_option(literal->value, literal->name, &c->key, c->key_room)) return false;
    const dt_expr *subject = c->subject ? c->subject : dt_bind(binder, condition->arguments[0]);
    if (!subject) return false;
    if (c->table) return dt_expr_equals(subject, c->table_subject);
    c->table_subject = subject;
    c->table = dt_value_set_new(binder->arena, subject->type, c->arm_count);
    if (!c->table) return dt_bind_no_memory(binder);
    while (!dt_value_set_clear_some(c->table)) continue;
    return true;
}

static bool bind_condition(dt_binder *binder, case_binding *c, const dt_syntax *syntax) {
    bool fits = c->is_table && fits_table(binder, c, syntax);
    if (fits || binder->status != DT_OK) return fits;
    c->is_table = false;
    const dt_expr *expr = dt_bind(binder, syntax);
    binder->syntax = c->arguments.call;
    c->conditions[c->arm] =
        c->subject ? dt_bind_comparison(binder, "=", c->subject, expr) : dt_bind_condition(binder, expr);
    if (expr && !c->conditions[c->arm]) dt_inference_explain(expr->inference, binder->error);
    return c->conditions[c->arm] != NULL;
}

static bool bind_value(dt_binder *binder, case_binding *c, const dt_syntax *syntax) {
    const dt_expr *value = c->values[c->arm] = dt_bind(binder, syntax);
    binder->syntax = c->arguments.call;
    if (!value || !c->is_table || c->arm == c->arm_count) return value != NULL;
    c->is_table = value->kind == DT_EXPR_CONSTANT && dt_value_set_add(c->table, c->key);
    if (c->is_table) return true;
    c->conditions[c->arm] = dt_bind_comparison(binder, "=", c->table_subject, dt_bind_constant(binder, c->key));
    return c->conditions[c->arm] != NULL;
}

static bool bind_arms(dt_binder *binder, case_binding *c) {
    for (const dt_syntax *syntax; (syntax = dt_bind_argument(binder, &c->arguments)); dt_argument_next(&c->arguments)) {
        bool is_value = c->has_condition || c->arm == c->arm_count;
        if (!(is_value ? bind_value : bind_condition)(binder, c, syntax)) return false;
        c->arm += is_value;
        c->has_condition = !is_value;
    }
    return binder->status == DT_OK;
}

static DT_NO_INLINE const dt_expr *make_branch(dt_binder *binder, case_binding *c) {
    uint32_t first = c->table ? dt_value_set_size(c->table) : 0, count = 0;
    if (first > 0) {
        const dt_expr *lookup = dt_bind_lookup(binder, c->table_subject, c->table, c->values);
        c->conditions[--first] = dt_bind_membership(binder, c->table_subject, c->table);
        c->values[first] = lookup;
    }
    const dt_expr **operands =
        dt_arena_alloc_raw(binder->binding->syntax, 2 * (c->arm_count - first) + 1, sizeof *operands);
    if (!operands) return dt_bind_no_memory(binder);
    for (uint32_t arm = first; arm <= c->arm_count; arm++) {
        if (arm < c->arm_count) operands[count++] = c->conditions[arm];
        operands[count++] = c->values[arm];
    }
    return dt_bind_branch(binder, DT_EXPR_CASE, operands, count);
}

static DT_NO_INLINE bool start_case(dt_binder *binder, case_binding *c, const dt_syntax *call) {
    c->arguments = dt_arguments_of(call);
    if (c->arguments.count % 2 == 0) {
        if (!(c->subject = dt_bind(binder, call->arguments[0]))) return false;
        dt_argument_next(&c->arguments);
    }
    c->arm_count = (c->arguments.count - 1) / 2;
    c->is_table = call->tail != NULL;
    c->conditions = dt_arena_alloc_raw(binder->binding->syntax, c->arm_count, sizeof *c->conditions);
    c->values = dt_arena_alloc_raw(binder->binding->syntax, c->arm_count + 1, sizeof *c->values);
    return (c->conditions && c->values) || dt_bind_no_memory(binder);
}

DT_NO_INLINE const dt_expr *dt_bind_case(dt_binder *binder, const dt_syntax *call) {
    case_binding *c = dt_bind_progress(binder->binding, call, sizeof *c);
    if (!c) return dt_bind_no_memory(binder);
    if (!c->values && !start_case(binder, c, call)) return NULL;
    bool has_arms = bind_arms(binder, c);
    if (has_arms && dt_bind_unify(binder, c->values, c->arm_count + 1, &c->unification)) return make_branch(binder, c);
    if (binder->status != DT_BAD_EXPRESSION) return NULL;
    const dt_expr *subject = c->subject ? c->subject : c->table_subject;
    if (subject && !has_arms) dt_inference_explain(subject->inference, binder->error);
    for (uint32_t i = 0; has_arms && i <= c->arm_count; i++)
        dt_inference_explain(c->values[i]->inference, binder->error);
    return NULL;
}
