/* unify.c: brings operands to one type, for a choice among them or to compare them. */
#include "expr/binder.h"
#include "types/convert.h"
#include "types/decimal.h"
#include "types/ticks.h"

/* ---- Common types ---- */

bool dt_text_reads_as_json(dt_slice text) {
    dt_json_scanner scanner = dt_json_scan(text.data, text.size);
    dt_json_value value;
    return dt_json_read_document(&scanner, &value) && value.kind >= DT_JSON_STRING;
}

const dt_expr *dt_bind_adapt(dt_binder *binder, const dt_expr *expr, dt_type type) {
    if (!expr || !dt_expr_is_text_constant(expr) || type == DT_NULL) return expr;
    if (expr->value.is_null) return dt_bind_null(binder, type);
    if (type == DT_JSON && dt_text_reads_as_json(expr->value.text)) return dt_bind_cast(binder, expr, type, false);
    if (dt_type_is_text(type)) return expr;
    if (dt_type_is_nested(type)) {
        const dt_expr *read = dt_bind_exact_cast(binder, expr, type);
        return read && dt_expr_is_null(read) ? expr : read;
    }
    dt_value value = expr->value;
    char room[DT_PACKED_MAX];
    if (dt_value_read(&value, type, room)) return dt_bind_constant(binder, value);
    const char *example = dt_type_is_datetime(type) ? "; write it as '2026-01-31' or '2026-01-31 08:00:00'"
                          : type == DT_TIME         ? "; write it as '08:00:00'"
                          : type == DT_INTERVAL     ? "; write it as '90 minutes' or '1 month 2 days'"
                                                    : "";
    return dt_bind_fail(binder, "cannot read %s as %s%s", dt_quote(value.text).text, dt_spell_type(type).text, example);
}

static const dt_expr *fail_mismatch(dt_binder *binder, const char *verb, dt_type a, dt_type b) {
    const char *other_cure = "";
    if ((dt_type_id(a) == DT_LIST) != (dt_type_id(b) == DT_LIST)) {
        other_cure = ", or look for an element with `in ?` or list_contains";
    } else if (a == DT_TEXT || b == DT_TEXT) {
        other_cure = ", or give read the column's type in `types`";
    } else if (dt_type_is_datetime(a) || dt_type_is_datetime(b)) {
        other_cure = ", or write a date in single quotes, as '2026-01-31'";
    }
    return dt_bind_fail(binder, "cannot %s %s with %s; convert one with cast(x as type)%s", verb, dt_spell_type(a).text,
                        dt_spell_type(b).text, other_cure);
}

/* JSON holds any number with no loss, so those meet as JSON. A bool or a time tells what the JSON must be. */
static bool find_common_type(dt_binder *binder, const char *verb, dt_type a, dt_type b, dt_type *common) {
    dt_type other = a == DT_JSON ? b : b == DT_JSON ? a : DT_NULL;
    if (other == DT_BOOL || dt_type_is_temporal(other) || dt_type_is_number(other)) {
        *common = dt_type_is_number(other) ? DT_JSON : other;
        return true;
    }
    dt_error problem;
    dt_status status = dt_type_unify(a == DT_BOOL && dt_type_is_number(b) ? b : a,
                                     b == DT_BOOL && dt_type_is_number(a) ? a : b, common, &problem);
    return status == DT_BAD_DATA ? fail_mismatch(binder, verb, a, b) != NULL : dt_bind_check(binder, status, &problem);
}

static bool may_go_on(dt_binder *binder, const dt_unification *progress, bool has_work) {
    enum { LOOK_FUEL = 20, CONVERSION_FUEL = 600 };
    return !progress || dt_bind_spend(binder, has_work ? CONVERSION_FUEL : LOOK_FUEL);
}

bool dt_bind_unify(dt_binder *binder, const dt_expr **operands, uint32_t count, dt_unification *progress) {
    dt_unification unpaused = {0}, *u = progress ? progress : &unpaused;
    for (uint32_t i = 0; i < count && u->type == DT_NULL && u->adapted_count == 0; i++)
        if (!dt_expr_is_text_constant(operands[i])) u->type = operands[i]->type;
    for (; u->adapted_count < count; u->adapted_count++) {
        const dt_expr *operand = operands[u->adapted_count];
        dt_type so_far = u->type;
        if (!may_go_on(binder, progress, operand->type != so_far)) return false;
        if (!(operand = dt_bind_adapt(binder, operand, so_far == DT_TEXT ? DT_NULL : so_far))) return false;
        operands[u->adapted_count] = operand;
        if (!find_common_type(binder, "mix", so_far, operand->type, &u->type)) return false;
        dt_type narrowest = operand->type == DT_BOOL ? dt_decimal_type(1, 0) : dt_narrowest_type(operand);
        if (dt_type_is_exact(narrowest)) u->decimal = dt_decimal_common(u->decimal, narrowest);
    }
    if (dt_type_is_decimal(u->type)) u->type = u->decimal;
    for (; u->converted_count < count; u->converted_count++) {
        const dt_expr *operand = operands[u->converted_count];
        if (!may_go_on(binder, progress, operand->type != u->type)) return false;
        if (!(operand = dt_bind_conversion(binder, operand, u->type))) return false;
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

/* JSON is compared with a number, a bool or a time as a cast reads it, but keeps all its digits for an exact number,
 * and its time of day for a date. */
static void unwrap(dt_binder *binder, const dt_expr **json, const dt_expr **other) {
    dt_type type = (*other)->type;
    if (dt_type_is_exact(type)) {
        *json = dt_bind_unary(binder, "number key", *json);
        *other = dt_bind_unary(binder, "number key", *other);
    } else if (type != DT_NULL && !dt_type_is_view(type)) {
        *json = dt_bind_cast(binder, *json, type == DT_DATE ? DT_TIMESTAMP : type, false);
    }
}

/* Exact numbers, and a timestamp_ns and any other time, are compared as they are. But one type is quickest. */
static const dt_expr *match_constant(dt_binder *binder, const dt_expr *expr, dt_type other) {
    if (expr->kind != DT_EXPR_CONSTANT) return expr;
    bool is_exact =
        dt_type_is_datetime(other)
            ? dt_datetime_convert(expr->value.integer, expr->type, other, &(int64_t){0}) == DT_TIMESTAMP_EXACT
            : dt_decimal_from_value(&expr->value, other, &(dt_int128){0}) == DT_DECIMAL_EXACT;
    return is_exact ? dt_bind_cast(binder, expr, other, false) : expr;
}

bool dt_bind_comparable(dt_binder *binder, const dt_expr *pair[2], dt_key_use use) {
    if (!pair[0] || !pair[1]) return false;
    dt_type types[2] = {pair[0]->type, pair[1]->type}, type;
    for (int side = 0; side < 2; side++) pair[side] = dt_bind_adapt(binder, pair[side], types[!side]);
    for (int side = 0; side < 2 && pair[0] && pair[1]; side++)
        if (pair[side]->type == DT_JSON) unwrap(binder, &pair[side], &pair[!side]);
    if (!pair[0] || !pair[1]) return false;
    dt_type left = pair[0]->type, right = pair[1]->type;
    if (!find_common_type(binder, "compare", left, right, &type)) return false;
    const dt_expr *list = pair[dt_type_is_nested(right)];
    bool is_slip_for_in = type == DT_TEXT && dt_type_is_nested(list->type) && list->kind == DT_EXPR_CONSTANT;
    if (is_slip_for_in || (type == DT_JSON && dt_type_is_nested(left) && dt_type_is_nested(right)))
        return fail_mismatch(binder, "compare", left, right);
    bool has_nanos = type == DT_TIMESTAMP_NS && left != DT_NULL && right != DT_NULL;
    if (has_nanos || (dt_type_is_exact(left) && dt_type_is_exact(right))) {
        pair[1] = match_constant(binder, pair[1], left);
        if (pair[1]) pair[0] = match_constant(binder, pair[0], pair[1]->type);
    } else if (type != DT_FLOAT64 || !(is_wide_int(pair[0]) || is_wide_int(pair[1]))) {
        for (int side = 0; side < 2; side++)
            pair[side] = dt_bind_key_of(binder, dt_bind_conversion(binder, pair[side], type), use);
    }
    return pair[0] && pair[1];
}

const dt_expr *dt_bind_comparison(dt_binder *binder, const char *name, const dt_expr *left, const dt_expr *right) {
    const dt_expr *pair[2] = {left, right};
    dt_key_use use = dt_names_include("=,<>", dt_slice_of(name)) ? DT_FOR_EQUALITY : DT_FOR_ORDER;
    return dt_bind_comparable(binder, pair, use) ? dt_bind_binary(binder, name, pair[0], pair[1]) : NULL;
}
