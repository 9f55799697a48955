/* bounds.c: gives each node the bounds of its values, from those of its operands. A condition's run from false to true.
 * Bounds are compared and converted by the kernels that rows would be, so the two cannot disagree. */
#include "expr/bounds.h"

#include "expr/function.h"
#include "expr/value_set.h"

#include <math.h>

enum { NODE_FUEL = 50, CALL_FUEL = 300 };

typedef struct walk {
    dt_bounds_finder *find;
    void *state;
    dt_memory *memory;
    dt_fuel *fuel;
} walk;

static dt_bounds bounds_of(const walk *w, const dt_expr *expr);

static dt_bounds truths(bool may_be_false, bool may_be_true, bool has_no_null) {
    return (dt_bounds){has_no_null,
                       .has_only_nulls = !may_be_false && !may_be_true,
                       .has_no_nan = true,
                       true,
                       {DT_BOOL, .word = !may_be_false},
                       {DT_BOOL, .word = may_be_true}};
}

static bool may_be(dt_bounds bounds, bool truth) {
    return !bounds.has_only_nulls && (!bounds.has_range || (truth ? bounds.high : bounds.low).word == truth);
}

/* False if the call fails, or gives NULL or a view. */
static bool apply(const walk *w, const dt_expr *call, const dt_value *operands, dt_value *out) {
    dt_error ignored = {0};
    dt_evaluation evaluation = {w->memory, .error = &ignored};
    dt_vector *vectors[DT_MAX_OPERANDS] = {0}, *result = NULL;
    bool has_all = !dt_type_is_view(call->type);
    for (uint32_t i = 0; has_all && i < call->operand_count; i++) {
        vectors[i] = dt_vector_new_constant(w->memory, operands[i].type);
        has_all = vectors[i] && dt_vector_set_value(vectors[i], 0, &operands[i]);
    }
    if (has_all) result = dt_evaluate_function(&evaluation, call, vectors, 1);
    *out = result ? dt_vector_value(result, 0) : (dt_value){.is_null = true};
    dt_vector_release(result);
    for (uint32_t i = 0; i < DT_MAX_OPERANDS; i++) dt_vector_release(vectors[i]);
    dt_burn(w->fuel, CALL_FUEL + evaluation.work);
    return !out->is_null;
}

/* ---- Comparisons ---- */

/* For values of the types of the comparison's operands. True if that cannot be told. */
static bool may_compare(const walk *w, const dt_expr *comparison, dt_value a, const char *name, dt_value b) {
    dt_expr other = *comparison;
    for (other.function = dt_compare_functions; !dt_call_is_named(&other, name);) other.function++;
    dt_value holds;
    return !apply(w, &other, (dt_value[DT_MAX_OPERANDS]){a, b}, &holds) || holds.word;
}

static bool is_comparison(const dt_expr *call) {
    const char *name = call->function->names;
    return name && call->operand_count == 2 && !name[strspn(name, "<=>")];
}

/* NaN is above every number, and equals itself. */
static dt_bounds compare(const walk *w, const dt_expr *call, dt_bounds a, dt_bounds b) {
    bool may[] = {!b.has_no_nan || may_compare(w, call, a.low, "<", b.high),
                  (!a.has_no_nan && !b.has_no_nan) ||
                      (may_compare(w, call, a.low, "<=", b.high) && may_compare(w, call, a.high, ">=", b.low)),
                  !a.has_no_nan || may_compare(w, call, a.high, ">", b.low)};
    bool outcomes[2] = {false, false};
    for (size_t i = 0; i < DT_COUNT_OF(may); i++) outcomes[strchr(call->function->names, "<=>"[i]) != NULL] |= may[i];
    return truths(outcomes[false], outcomes[true], a.has_no_null && b.has_no_null);
}

/* A match starts with what the pattern has before its first wildcard. */
static bool may_be_like(dt_bounds text, dt_slice pattern) {
    dt_slice prefix = {pattern.data, 0};
    while (prefix.size < pattern.size && !strchr("%_", pattern.data[prefix.size])) prefix.size++;
    dt_slice start = {text.low.text.data, DT_MIN(text.low.text.size, prefix.size)};
    return dt_slice_compare(start, prefix) <= 0 && dt_slice_compare(text.high.text, prefix) >= 0;
}

/* ---- Other calls ---- */

/* Whether the result never falls as the last operand rises, while the others are constants. */
static bool keeps_order(const dt_expr *call) {
    dt_type from = call->operands[call->operand_count - 1]->type, to = call->type;
    if (dt_call_is_named(call, "cast"))
        return (dt_type_is_number(from) && dt_type_is_number(to)) ||
               (dt_type_is_datetime(from) && dt_type_is_datetime(to));
    bool has_constant = call->operand_count == 2 && call->operands[0]->kind == DT_EXPR_CONSTANT;
    return dt_type_is_datetime(from) &&
           (dt_call_is_named(call, "year") || (has_constant && dt_call_is_named(call, "date_trunc")));
}

static dt_bounds bounds_of_call(const walk *w, const dt_expr *call) {
    if (!call->operand_count || call->operand_count > 2) return (dt_bounds){0};
    dt_bounds a = bounds_of(w, call->operands[0]), b = call->operand_count == 2 ? bounds_of(w, call->operands[1]) : a;
    if (dt_call_is_named(call, "is null")) return truths(!a.has_only_nulls, !a.has_no_null, true);
    if (call->function->flags & DT_SEES_NULLS) return (dt_bounds){0};
    if (a.has_only_nulls || b.has_only_nulls) return (dt_bounds){.has_only_nulls = true};
    if (dt_call_is_named(call, "not")) return truths(may_be(a, true), may_be(a, false), a.has_no_null);
    if (!a.has_range || !b.has_range) return (dt_bounds){0};
    if (is_comparison(call)) return compare(w, call, a, b);
    if (dt_call_is_named(call, "in"))
        return truths(true, dt_value_set_may_meet(call->prepared, a.low, a.high, w->fuel), false);
    if (dt_call_is_named(call, "like") && call->operands[1]->kind == DT_EXPR_CONSTANT)
        return truths(true, may_be_like(a, b.low.text), a.has_no_null);
    dt_bounds result = {.has_no_null = a.has_no_null && b.has_no_null, .has_no_nan = true, .has_range = true};
    dt_value lows[DT_MAX_OPERANDS] = {a.low, b.low}, highs[DT_MAX_OPERANDS] = {a.high, b.high};
    bool is_known =
        b.has_no_nan && keeps_order(call) && apply(w, call, lows, &result.low) && apply(w, call, highs, &result.high);
    return is_known ? result : (dt_bounds){0};
}

/* `decisive` is the value of one operand that settles the result: false for `and`, and true for `or`. */
static dt_bounds bounds_of_logic(const walk *w, const dt_expr *expr, bool decisive) {
    bool may_settle = false, may_not = true, has_no_null = true;
    for (uint32_t i = 0; i < expr->operand_count; i++) {
        dt_bounds operand = bounds_of(w, expr->operands[i]);
        may_settle |= may_be(operand, decisive);
        may_not &= may_be(operand, !decisive);
        has_no_null &= operand.has_no_null;
    }
    return decisive ? truths(may_not, may_settle, has_no_null) : truths(may_settle, may_not, has_no_null);
}

static dt_bounds bounds_of(const walk *w, const dt_expr *expr) {
    dt_bounds bounds = {0};
    dt_burn(w->fuel, NODE_FUEL);
    switch ((dt_expr_kind)expr->kind) {
    case DT_EXPR_CONSTANT: {
        dt_value value = expr->value;
        return (dt_bounds){!value.is_null, value.is_null, value.type != DT_FLOAT64 || !isnan(value.real),
                           true,           value,         value};
    }
    case DT_EXPR_COLUMN:
        bounds = w->find(w->state, expr->column_id);
        bounds.has_no_nan |= expr->type != DT_FLOAT64;
        break;
    case DT_EXPR_CALL: return bounds_of_call(w, expr);
    case DT_EXPR_AND:
    case DT_EXPR_OR: return bounds_of_logic(w, expr, expr->kind == DT_EXPR_OR);
    case DT_EXPR_TRY: /* The rows for which it fails are NULL, or are kept only so that they fail later. */
        bounds = bounds_of(w, expr->operands[0]);
        bounds.has_no_null = false;
        break;
    case DT_EXPR_CASE:
    case DT_EXPR_COALESCE: break;
    }
    return bounds;
}

bool dt_expr_may_hold(const dt_expr *condition, dt_bounds_finder *find, void *state, dt_memory *memory, dt_fuel *fuel) {
    return condition->size > DT_MAX_BOUNDED_NODES ||
           may_be(bounds_of(&(walk){find, state, memory, fuel}, condition), true);
}
