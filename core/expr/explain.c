/* explain.c: a bound expression as text, with its conversions shown and its constants folded. */
#include "base/utf8.h"
#include "expr/value_set.h"
#include "sql/lexer.h"

enum { MOST_BYTES = 1000 };

/* Once the text has reached the size `stop`, an operand is written as three dots. */
static void append_expr(dt_string *text, const dt_expr *expr, size_t stop);

static void append_quoted(dt_string *text, dt_slice content, char quote) {
    dt_slice mark = {&quote, 1};
    dt_string_append(text, mark);
    for (size_t i = 0; i < content.size; i++) {
        if (content.data[i] == quote) dt_string_append(text, mark);
        dt_string_append(text, (dt_slice){content.data + i, 1});
    }
    dt_string_append(text, mark);
}

static DT_NO_INLINE void append_value(dt_string *text, const dt_value *value) {
    char scratch[DT_SPELLING_MAX];
    if (!value->is_null && dt_type_is_nested(value->type)) {
        dt_value_append_json(text, value);
        return;
    }
    switch (value->is_null ? DT_NULL : dt_type_id(value->type)) {
    case DT_NULL: dt_string_append_text(text, "null"); return;
    case DT_BOOL:
    case DT_INT64:
    case DT_DECIMAL64:
    case DT_DECIMAL128:
    case DT_FLOAT64: dt_string_append(text, dt_value_spell(value, scratch)); return;
    case DT_BYTES: dt_string_format(text, "bytes %s", dt_quote(value->text).text); return;
    default: break;
    }
    if (value->type != DT_TEXT) dt_string_format(text, "%s ", dt_spell_type(value->type).text);
    append_quoted(text, dt_value_spell(value, scratch), '\'');
}

static DT_NO_INLINE void append_column(dt_string *text, dt_slice name) {
    if (dt_is_bare_name(name)) {
        dt_string_append(text, name);
    } else {
        append_quoted(text, name, '"');
    }
}

static dt_slice name_of(const dt_expr *expr) {
    if (expr->kind == DT_EXPR_CALL) return dt_names_first(expr->function->names);
    static const char *const names[] = {
        [DT_EXPR_AND] = "and", [DT_EXPR_OR] = "or", [DT_EXPR_COALESCE] = "coalesce", [DT_EXPR_TRY] = "try"};
    return dt_slice_of(names[expr->kind]);
}

static bool is_operator(const dt_expr *expr) {
    if (!expr->operand_count || expr->kind == DT_EXPR_CASE) return false;
    dt_slice name = name_of(expr);
    return (!dt_ascii_is_letter(name.data[0]) && name.data[0] != '[') ||
           dt_names_include("and,or,not,like,in,is null", name);
}

static void append_operand(dt_string *text, const dt_expr *parent, uint32_t position, size_t stop) {
    const dt_expr *operand = parent->operands[position];
    bool is_logic = parent->kind != DT_EXPR_CALL;
    bool bracketed =
        is_operator(operand) && !(is_logic && (operand->kind == DT_EXPR_CALL || operand->kind == parent->kind));
    if (bracketed) dt_string_append_text(text, "(");
    append_expr(text, operand, stop);
    if (bracketed) dt_string_append_text(text, ")");
}

static void append_operator(dt_string *text, const dt_expr *expr, size_t stop) {
    dt_slice name = name_of(expr);
    bool is_prefix = expr->operand_count == 1 && dt_names_include("-,~,not", name);
    if (is_prefix) dt_string_format(text, "%.*s ", DT_SLICE_ARGS(name));
    append_operand(text, expr, 0, stop);
    if (!is_prefix) dt_string_format(text, " %.*s", DT_SLICE_ARGS(name));
    if (dt_slice_is(name, "in")) dt_string_format(text, " (%u listed)", (unsigned)dt_value_set_size(expr->prepared));
    for (uint32_t i = 1; i < expr->operand_count; i++) {
        dt_string_append_text(text, i == 1 ? " " : " escape ");
        append_operand(text, expr, i, stop);
    }
}

static void append_case(dt_string *text, const dt_expr *expr, size_t stop) {
    dt_string_append_text(text, "case");
    for (uint32_t i = 0; i < expr->operand_count && text->size < stop + 8; i++) {
        dt_string_append_text(text, i + 1 == expr->operand_count ? " else " : i % 2 ? " then " : " when ");
        append_expr(text, expr->operands[i], stop);
    }
    dt_string_append_text(text, " end");
}

static DT_NO_INLINE void append_target(dt_string *text, dt_type type) {
    dt_string_format(text, " as %s", dt_spell_type(type).text);
}

static void append_call(dt_string *text, const dt_expr *expr, size_t stop) {
    dt_string_append(text, name_of(expr));
    dt_string_append_text(text, "(");
    for (uint32_t i = 0; i < expr->operand_count && text->size < stop + 8; i++) {
        if (i) dt_string_append_text(text, ", ");
        append_expr(text, expr->operands[i], stop);
    }
    if (dt_names_include("cast,try_cast,json scalar", name_of(expr))) append_target(text, expr->type);
    dt_string_append_text(text, ")");
}

static void append_subscript(dt_string *text, const dt_expr *expr, size_t stop) {
    append_operand(text, expr, 0, stop);
    dt_string_append_text(text, "[");
    append_expr(text, expr->operands[1], stop);
    dt_string_append_text(text, "]");
}

static void append_expr(dt_string *text, const dt_expr *expr, size_t stop) {
    if (text->size >= stop) {
        dt_string_append_text(text, "...");
    } else if (expr->kind == DT_EXPR_CONSTANT) {
        append_value(text, &expr->value);
    } else if (expr->kind == DT_EXPR_COLUMN) {
        append_column(text, expr->label);
    } else if (expr->kind == DT_EXPR_CASE) {
        append_case(text, expr, stop);
    } else if (dt_slice_is(name_of(expr), "[]")) {
        append_subscript(text, expr, stop);
    } else if (is_operator(expr)) {
        append_operator(text, expr, stop);
    } else {
        append_call(text, expr, stop);
    }
}

void dt_expr_explain(const dt_expr *expr, dt_string *text) { append_expr(text, expr, text->size + MOST_BYTES); }
