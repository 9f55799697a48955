/* forms.c: calls that are not one kernel. They bring their operands to a common type, and become a branch or a few
 * simpler calls. */
#include "expr/binder.h"
#include "types/decimal.h"
#include "types/ticks.h"

/* ---- Common types ---- */

static bool is_text_constant(const dt_expr *expr) { return expr->kind == DT_EXPR_CONSTANT && expr->type == DT_TEXT; }

/* A constant text takes on the type of what it meets. Anything else stays as it is. */
static const dt_expr *adapt(dt_binder *binder, const dt_expr *expr, dt_type type) {
    if (!expr || !is_text_constant(expr) || type == DT_NULL) return expr;
    if (expr->value.is_null) return dt_bind_null(binder, type);
    if (dt_type_is_text(type)) return expr;
    dt_value value = expr->value;
    char room[DT_PACKED_MAX];
    if (dt_value_read(&value, type, room)) return dt_bind_constant(binder, value);
    const char *example = dt_type_is_datetime(type) ? "; write it as '2026-01-31' or '2026-01-31 08:00:00'"
                          : type == DT_TIME         ? "; write it as '08:00:00'"
                          : type == DT_INTERVAL     ? "; write it as '90 minutes' or '1 month 2 days'"
                                                    : "";
    return dt_bind_fail(binder, "cannot read %s as %s%s", dt_quote(value.text).text, dt_spell_type(type).text, example);
}

static bool common_type(dt_type a, dt_type b, dt_type *common) {
    if (a == DT_BOOL && dt_type_is_number(b)) a = b;
    if (b == DT_BOOL && dt_type_is_number(a)) b = a;
    return dt_type_common(a, b, common);
}

static const dt_expr *fail_mismatch(dt_binder *binder, const char *verb, dt_type a, dt_type b) {
    const char *other_cure = "";
    if (a == DT_TEXT || b == DT_TEXT) {
        other_cure = ", or give read the column's type in `types`";
    } else if (dt_type_is_datetime(a) || dt_type_is_datetime(b)) {
        other_cure = ", or write a date in single quotes, as '2026-01-31'";
    }
    return dt_bind_fail(binder, "cannot %s %s with %s; convert one with cast(x as type)%s", verb, dt_spell_type(a).text,
                        dt_spell_type(b).text, other_cure);
}

static bool may_go_on(dt_binder *binder, const dt_unification *progress, bool has_work) {
    enum { LOOK_FUEL = 20, CONVERSION_FUEL = 600 };
    return !progress || dt_bind_spend(binder, has_work ? CONVERSION_FUEL : LOOK_FUEL);
}

bool dt_bind_unify(dt_binder *binder, const dt_expr **operands, uint32_t count, dt_unification *progress) {
    dt_unification unpaused = {0}, *u = progress ? progress : &unpaused;
    for (uint32_t i = 0; i < count && u->type == DT_NULL && u->adapted_count == 0; i++)
        if (!is_text_constant(operands[i])) u->type = operands[i]->type;
    for (; u->adapted_count < count; u->adapted_count++) {
        const dt_expr *operand = operands[u->adapted_count];
        dt_type so_far = u->type;
        if (!may_go_on(binder, progress, operand->type != so_far)) return false;
        if (!(operand = adapt(binder, operand, so_far == DT_TEXT ? DT_NULL : so_far))) return false;
        operands[u->adapted_count] = operand;
        if (!common_type(so_far, operand->type, &u->type)) return fail_mismatch(binder, "mix", so_far, operand->type);
        dt_type narrowest = operand->type == DT_BOOL ? dt_decimal_type(1, 0) : dt_narrowest_type(operand);
        if (dt_type_is_exact(narrowest)) u->decimal = dt_decimal_common(u->decimal, narrowest);
    }
    if (dt_type_is_decimal(u->type)) u->type = u->decimal;
    for (; u->converted_count < count; u->converted_count++) {
        const dt_expr *operand = operands[u->converted_count];
        if (!may_go_on(binder, progress, operand->type != u->type)) return false;
        if (!(operand = dt_bind_cast(binder, operand, u->type, false))) return false;
        operands[u->converted_count] = operand;
    }
    return true;
}

/* ---- Comparisons ---- */

/* Whether converting an operand to float64 could change its value. */
static bool is_wide_int(const dt_expr *expr) {
    const int64_t exact = INT64_C(1) << 53;
    if (expr->type != DT_INT64) return false;
    return expr->kind != DT_EXPR_CONSTANT || expr->value.integer > exact || expr->value.integer < -exact;
}

/* A json value is compared with a number, a bool or a time by what it holds. */
static const dt_expr *unwrap(dt_binder *binder, const dt_expr *expr, dt_type other) {
    if (!expr || expr->type != DT_JSON || other == DT_NULL || dt_type_is_text(other)) return expr;
    return dt_bind_cast(binder, expr, dt_type_is_number(other) ? DT_FLOAT64 : other, false);
}

/* Exact numbers, and a timestamp_ns and any other time, are compared as they are. But one type is quickest. */
static const dt_expr *match_constant(dt_binder *binder, const dt_expr *expr, dt_type other) {
    if (expr->kind != DT_EXPR_CONSTANT) return expr;
    bool is_exact = dt_type_is_datetime(other)
                        ? dt_datetime_convert(expr->value.integer, expr->type, other, &(int64_t){0}) == DT_TIMESTAMP_EXACT
                        : dt_decimal_from_value(&expr->value, other, &(dt_int128){0}) == DT_DECIMAL_EXACT;
    return is_exact ? dt_bind_cast(binder, expr, other, false) : expr;
}

const dt_expr *dt_bind_comparison(dt_binder *binder, const char *name, const dt_expr *left, const dt_expr *right) {
    if (!left || !right) return NULL;
    dt_type left_type = left->type, type;
    left = unwrap(binder, adapt(binder, left, right->type), right->type);
    right = unwrap(binder, adapt(binder, right, left_type), left_type);
    if (!left || !right) return NULL;
    if (!common_type(left->type, right->type, &type)) return fail_mismatch(binder, "compare", left->type, right->type);
    bool has_nanos = type == DT_TIMESTAMP_NS && left->type != DT_NULL && right->type != DT_NULL;
    if (has_nanos || (dt_type_is_exact(left->type) && dt_type_is_exact(right->type))) {
        right = match_constant(binder, right, left->type);
        return dt_bind_binary(binder, name, right ? match_constant(binder, left, right->type) : NULL, right);
    }
    if (type == DT_FLOAT64 && (is_wide_int(left) || is_wide_int(right)))
        return dt_bind_binary(binder, name, left, right);
    left = dt_bind_cast(binder, left, type, false);
    right = dt_bind_cast(binder, right, type, false);
    if (type != DT_INTERVAL) return dt_bind_binary(binder, name, left, right);
    return dt_bind_binary(binder, name, dt_bind_unary(binder, "interval key", left),
                          dt_bind_unary(binder, "interval key", right));
}

/* The name of the call being bound. The parser ends it with a zero. */
static const char *own_name(const dt_binder *binder) { return binder->syntax->name.data; }

static const dt_expr *bind_comparison(dt_binder *binder, const dt_expr **operands, uint32_t count) {
    (void)count;
    return dt_bind_comparison(binder, own_name(binder), operands[0], operands[1]);
}

static const dt_expr *bind_between(dt_binder *binder, const dt_expr **operands, uint32_t count) {
    operands[1] = dt_bind_comparison(binder, ">=", operands[0], operands[1]);
    operands[2] = dt_bind_comparison(binder, "<=", operands[0], operands[2]);
    return dt_bind_branch(binder, DT_EXPR_AND, operands + 1, count - 1);
}

static const dt_expr *bind_distinct(dt_binder *binder, const dt_expr **operands, uint32_t count) {
    const dt_expr *differ = dt_bind_comparison(binder, "<>", operands[0], operands[1]);
    const dt_expr *one_is_null = dt_bind_binary(binder, "<>", dt_bind_unary(binder, "is null", operands[0]),
                                                dt_bind_unary(binder, "is null", operands[1]));
    return dt_bind_branch(binder, DT_EXPR_COALESCE, (const dt_expr *[]){differ, one_is_null}, count);
}

static const dt_expr *bind_ilike(dt_binder *binder, const dt_expr **operands, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (operands[i]->type == DT_TEXT || operands[i]->type == DT_JSON)
            operands[i] = dt_bind_unary(binder, "lower", operands[i]);
    return dt_bind_function(binder, dt_slice_of("like"), operands, count);
}

/* ---- Branches ---- */

const dt_expr *dt_bind_condition(dt_binder *binder, const dt_expr *operand) {
    if (!operand) return NULL;
    if (operand->type == DT_BOOL || operand->type == DT_NULL) return dt_bind_cast(binder, operand, DT_BOOL, false);
    return dt_bind_fail(binder, "a condition must be a bool, but %s is %s; compare it with something",
                        dt_quote(operand->label).text, dt_spell_type(operand->type).text);
}

const dt_expr *dt_bind_logic(dt_binder *binder, dt_expr_kind kind, const dt_expr *const *operands, uint32_t count) {
    if (count == 1) return dt_bind_condition(binder, operands[0]);
    const dt_expr *halves[2] = {dt_bind_logic(binder, kind, operands, count / 2)};
    halves[1] = dt_bind_logic(binder, kind, operands + count / 2, count - count / 2);
    return dt_bind_branch(binder, kind, halves, 2);
}

static const dt_expr *bind_logic(dt_binder *binder, const dt_expr **operands, uint32_t count) {
    return dt_bind_logic(binder, dt_slice_is(binder->syntax->name, "and") ? DT_EXPR_AND : DT_EXPR_OR, operands, count);
}

static const dt_expr *bind_if(dt_binder *binder, const dt_expr **operands, uint32_t count) {
    if (!dt_bind_unify(binder, operands + 1, 2, NULL)) return NULL;
    operands[0] = dt_bind_condition(binder, operands[0]);
    return dt_bind_branch(binder, DT_EXPR_CASE, operands, count);
}

static const dt_expr *bind_coalesce(dt_binder *binder, const dt_expr **operands, uint32_t count) {
    if (!dt_bind_unify(binder, operands, count, NULL)) return NULL;
    return count == 1 ? operands[0] : dt_bind_branch(binder, DT_EXPR_COALESCE, operands, count);
}

static const dt_expr *bind_nullif(dt_binder *binder, const dt_expr **operands, uint32_t count) {
    const dt_expr *equal = dt_bind_comparison(binder, "=", operands[0], operands[1]);
    const dt_expr *parts[] = {equal, dt_bind_null(binder, operands[0]->type), operands[0]};
    return dt_bind_branch(binder, DT_EXPR_CASE, parts, count + 1);
}

/* ---- Any number of operands, as a balanced tree of pairs ---- */

static const dt_expr *pair_up(dt_binder *binder, const char *name, const dt_expr **operands, uint32_t count) {
    if (count == 1) return operands[0];
    const dt_expr *left = pair_up(binder, name, operands, count / 2);
    return dt_bind_binary(binder, name, left, pair_up(binder, name, operands + count / 2, count - count / 2));
}

static const dt_expr *bind_extreme(dt_binder *binder, const dt_expr **operands, uint32_t count) {
    if (!dt_bind_unify(binder, operands, count, NULL)) return NULL;
    if (operands[0]->type == DT_NULL) return bind_coalesce(binder, operands, count);
    return pair_up(binder, own_name(binder), operands, count);
}

static const dt_expr *bind_concat(dt_binder *binder, const dt_expr **operands, uint32_t count) {
    const dt_expr *empty = dt_bind_constant(binder, (dt_value){.type = DT_TEXT, .text = {"", 0}});
    for (uint32_t i = 0; i < count; i++) {
        const dt_expr *text = dt_bind_cast(binder, operands[i], DT_TEXT, false);
        operands[i] = dt_bind_branch(binder, DT_EXPR_COALESCE, (const dt_expr *[]){text, empty}, 2);
    }
    return pair_up(binder, "||", operands, count);
}

static const dt_expr *bind_hash(dt_binder *binder, const dt_expr **operands, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) operands[i] = dt_bind_unary(binder, "hash", operands[i]);
    return pair_up(binder, "hash pair", operands, count);
}

/* date_part('year', x) is year(x). */
static const dt_expr *bind_date_part(dt_binder *binder, const dt_expr **operands, uint32_t count) {
    static const char parts[] =
        "year,quarter,month,week,day,hour,minute,second,millisecond,microsecond,nanosecond,dayofweek,dow,isodow,"
        "dayofyear,doy,isoyear,epoch";
    if (!is_text_constant(operands[0]) || operands[0]->value.is_null ||
        !dt_names_include(parts, operands[0]->value.text))
        return dt_bind_fail(binder, "the part must be one of %s", parts);
    return dt_bind_function(binder, operands[0]->value.text, operands + 1, count - 1);
}

/* From microseconds, or from six fields. */
static const dt_expr *bind_make_timestamp(dt_binder *binder, const dt_expr **operands, uint32_t count) {
    if (count == 1) return dt_bind_function(binder, binder->syntax->name, operands, count);
    if (count != 6) return dt_bind_fail(binder, "make_timestamp takes 1 or 6 arguments, not %u", (unsigned)count);
    const dt_expr *date = dt_bind_function(binder, dt_slice_of("make_date"), operands, 3);
    return dt_bind_binary(binder, "+", date, dt_bind_function(binder, dt_slice_of("make_time"), operands + 3, 3));
}

/* ---- Casts ---- */

static const dt_expr *bind_cast(dt_binder *binder, const dt_expr **operands, uint32_t count) {
    (void)count;
    return dt_bind_cast(binder, operands[0], binder->syntax->type, dt_slice_is(binder->syntax->name, "try_cast"));
}

static const dt_expr *bind_typed_literal(dt_binder *binder, const dt_expr **operands, uint32_t count) {
    (void)count;
    return dt_bind_cast(binder, adapt(binder, operands[0], binder->syntax->type), binder->syntax->type, false);
}

static const dt_form_rule forms[] = {
    {"=,<>,<,<=,>,>=", 2, 2, bind_comparison},
    {"between", 3, 3, bind_between},
    {"is distinct from", 2, 2, bind_distinct},
    {"ilike", 2, 3, bind_ilike},
    {"and,or", 2, UINT32_MAX, bind_logic},
    {"if", 3, 3, bind_if},
    {"coalesce,ifnull", 1, UINT32_MAX, bind_coalesce},
    {"nullif", 2, 2, bind_nullif},
    {"least,greatest", 1, UINT32_MAX, bind_extreme},
    {"concat", 1, UINT32_MAX, bind_concat},
    {"hash", 1, UINT32_MAX, bind_hash},
    {"date_part", 2, 2, bind_date_part},
    {"make_timestamp", 0, UINT32_MAX, bind_make_timestamp},
    {"cast,try_cast", 1, 1, bind_cast},
    {"typed literal", 1, 1, bind_typed_literal},
};

const dt_form_rule *dt_form_find(dt_slice name) {
    for (size_t i = 0; i < DT_COUNT_OF(forms); i++)
        if (dt_names_include(forms[i].names, name)) return &forms[i];
    return NULL;
}

void dt_form_offer_names(dt_suggestion *suggestion) {
    for (size_t i = 0; i < DT_COUNT_OF(forms); i++) dt_names_offer(forms[i].names, suggestion);
}
