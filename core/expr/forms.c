/* forms.c: calls that are not one kernel. They bring their operands to a common type, and become a branch or a few
 * simpler calls. */
#include "expr/binder.h"

/* ---- Comparisons ---- */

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

/* Makes a JSON null NULL. */
static const dt_expr *by_value(dt_binder *binder, const dt_expr *operand) {
    return operand->type == DT_JSON ? dt_bind_unary(binder, "json value", operand) : operand;
}

static const dt_expr *bind_distinct(dt_binder *binder, const dt_expr **operands, uint32_t count) {
    const dt_expr *differ = dt_bind_comparison(binder, "<>", operands[0], operands[1]);
    const dt_expr *one_is_null =
        dt_bind_binary(binder, "<>", dt_bind_unary(binder, "is null", by_value(binder, operands[0])),
                       dt_bind_unary(binder, "is null", by_value(binder, operands[1])));
    return dt_bind_branch(binder, DT_EXPR_COALESCE, (const dt_expr *[]){differ, one_is_null}, count);
}

static const dt_expr *bind_ilike(dt_binder *binder, const dt_expr **operands, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (operands[i]->type == DT_TEXT || operands[i]->type == DT_JSON || dt_type_id(operands[i]->type) == DT_LIST)
            operands[i] = dt_bind_unary(binder, "lower", operands[i]);
    return dt_bind_function(binder, dt_slice_of("like"), operands, count);
}

/* ---- Branches ---- */

const dt_expr *dt_bind_condition(dt_binder *binder, const dt_expr *operand) {
    if (!operand) return NULL;
    if (operand->type == DT_BOOL || operand->type == DT_NULL || operand->type == DT_JSON)
        return dt_bind_conversion(binder, operand, DT_BOOL);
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
    for (uint32_t i = 0; i + 1 < count; i++) operands[i] = by_value(binder, operands[i]);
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
    if (!dt_type_needs_key(operands[0]->type, DT_FOR_ORDER)) return pair_up(binder, own_name(binder), operands, count);
    return pair_up(binder, dt_slice_is(binder->syntax->name, "least") ? "least by key" : "greatest by key", operands,
                   count);
}

static const dt_expr *bind_concat(dt_binder *binder, const dt_expr **operands, uint32_t count) {
    const dt_expr *empty = dt_bind_constant(binder, (dt_value){.type = DT_TEXT, .text = {"", 0}});
    for (uint32_t i = 0; i < count; i++) {
        const dt_expr *text = dt_bind_conversion(binder, operands[i], DT_TEXT);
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
    if (!dt_expr_is_text_constant(operands[0]) || operands[0]->value.is_null ||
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
    return dt_bind_cast(binder, dt_bind_adapt(binder, operands[0], binder->syntax->type), binder->syntax->type, false);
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
    {0},
};

static const dt_form_rule *const tables[] = {forms,           dt_pack_forms,     dt_element_forms, dt_list_forms,
                                             dt_regexp_forms, dt_calendar_forms, dt_compose_forms, dt_printf_forms};

const dt_form_rule *dt_form_find(dt_slice name) {
    for (size_t i = 0; i < DT_COUNT_OF(tables); i++) {
        for (const dt_form_rule *form = tables[i]; form->names; form++)
            if (dt_names_include(form->names, name)) return form;
    }
    return NULL;
}

void dt_form_offer_names(dt_suggestion *suggestion) {
    for (size_t i = 0; i < DT_COUNT_OF(tables); i++)
        for (const dt_form_rule *form = tables[i]; form->names; form++) dt_names_offer(form->names, suggestion);
}
