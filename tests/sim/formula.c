/* formula.c: the forms of expression that are drawn. */
#include "sim/formula.h"

#include "sim/kinds.h"

#include <math.h>

typedef value (*rule)(const formula *f, const value *row);

static const formula *make(const char *text, int32_t type, rule how, const formula *a, const formula *b) {
    formula *f = scratch(sizeof *f);
    *f = (formula){text, type, how, a, .b = b};
    return f;
}

static value truth(bool is_true) { return number_value(DT_INT64, is_true); }
static value of_column(const formula *f, const value *row) { return row[f->position]; }

static value of_constant(const formula *f, const value *row) {
    (void)row;
    return f->constant;
}

static value of_remainder(const formula *f, const value *row) {
    value a = evaluate(f->a, row);
    return a.type ? number_value(DT_INT64, fmod(a.number, f->b->constant.number)) : a;
}

static value of_sum(const formula *f, const value *row) {
    value a = evaluate(f->a, row), b = evaluate(f->b, row);
    return a.type && b.type ? number_value(f->type, a.number + b.number) : (value){0};
}

static value of_coalesce(const formula *f, const value *row) {
    value a = evaluate(f->a, row);
    return a.type ? a : evaluate(f->b, row);
}

static value of_case(const formula *f, const value *row) { return holds(f->a, row) ? evaluate(f->b, row) : (value){0}; }

static value of_length(const formula *f, const value *row) {
    value a = evaluate(f->a, row);
    return a.type ? number_value(DT_INT64, a.size) : a;
}

static value of_prefix(const formula *f, const value *row) {
    value a = evaluate(f->a, row);
    a.size = DT_MIN(a.size, (uint32_t)f->b->constant.number);
    return a;
}

static value of_less(const formula *f, const value *row) {
    value a = evaluate(f->a, row), b = evaluate(f->b, row);
    return a.type && b.type ? truth(compare_values(a, b) < 0) : (value){0};
}

static value of_is_null(const formula *f, const value *row) { return truth(evaluate(f->a, row).type == DT_NULL); }

static value of_not(const formula *f, const value *row) {
    value a = evaluate(f->a, row);
    return a.type ? truth(a.number == 0) : a;
}

static value of_and(const formula *f, const value *row) {
    value a = evaluate(f->a, row), b = evaluate(f->b, row);
    if ((a.type && a.number == 0) || (b.type && b.number == 0)) return truth(false);
    return a.type && b.type ? truth(true) : (value){0};
}

static const formula *constant(const char *text, value v) {
    formula *f = scratch(sizeof *f);
    *f = (formula){text, v.type, of_constant, .constant = v};
    return f;
}

static const formula *whole_number(uint32_t number) {
    return constant(format("(%u)", number), number_value(DT_INT64, number));
}

static const formula *any_constant(dice *d, int32_t type) {
    uint32_t number = any_size(d, 2000);
    if (type == DT_INT64) return whole_number(number);
    if (type == DT_FLOAT64) return constant(format("(%u / 4)", number), number_value(type, number / 4.0));
    if (is_ranked(type)) {
        value v = ranked_value(type, number);
        return constant(format("'%s'::%s", spell_ranked(v), declaration_of_type(type)), v);
    }
    const char *text = format("k%u", number);
    return constant(format("'%s'", text), text_value(text, strlen(text)));
}

/* One that may be a key, which a bare constant may not. */
static const formula *any_computed_constant(dice *d, int32_t type) {
    const formula *bare = any_constant(d, type);
    return constant(format("coalesce(%s)", bare->text), bare->constant);
}

const formula *column_formula(const table *t, uint32_t position) {
    formula *f = scratch(sizeof *f);
    *f = (formula){t->columns[position].name, t->columns[position].type, of_column, .position = position};
    return f;
}

const formula *any_column_of(dice *d, const table *t, int32_t type) {
    for (uint32_t tries = 0; tries < 4 * t->column_count; tries++) {
        uint32_t position = below(d, t->column_count);
        if (t->columns[position].type == type) return column_formula(t, position);
    }
    return any_computed_constant(d, type);
}

const formula *any_formula(dice *d, const table *t) {
    const formula *a = column_formula(t, below(d, t->column_count));
    const formula *b;
    switch (below(d, 14)) {
    case 0: return any_computed_constant(d, a->type);
    case 1:
        b = one_in(d, 2) ? any_constant(d, a->type) : any_column_of(d, t, a->type);
        return make(format("coalesce(%s, %s)", a->text, b->text), a->type, of_coalesce, a, b);
    case 2:
        b = any_condition(d, t);
        return make(format("case when %s then %s end", b->text, a->text), a->type, of_case, b, a);
    case 3:
        if (a->type == DT_TEXT) return make(format("length(%s)", a->text), DT_INT64, of_length, a, NULL);
        if (is_ranked(a->type)) return a;
        b = any_column_of(d, t, DT_INT64);
        return make(format("(%s + %s)", a->text, b->text), a->type, of_sum, a, b);
    case 4:
    case 5:
        b = whole_number(any_size(d, 500));
        if (a->type == DT_TEXT) return make(format("substr(%s, 1, %s)", a->text, b->text), DT_TEXT, of_prefix, a, b);
        return a->type == DT_INT64 ? make(format("(%s %% %s)", a->text, b->text), DT_INT64, of_remainder, a, b) : a;
    default: return a;
    }
}

const formula *any_condition(dice *d, const table *t) {
    const formula *a, *b;
    switch (below(d, 8)) {
    case 0:
    case 1:
    case 2: a = any_condition(d, t); return make(format("(not %s)", a->text), DT_INT64, of_not, a, NULL);
    case 3:
        a = any_condition(d, t);
        b = any_condition(d, t);
        return make(format("(%s and %s)", a->text, b->text), DT_INT64, of_and, a, b);
    case 4:
        a = column_formula(t, below(d, t->column_count));
        return make(format("(%s is null)", a->text), DT_INT64, of_is_null, a, NULL);
    default:
        a = column_formula(t, below(d, t->column_count));
        b = one_in(d, 3) ? any_column_of(d, t, a->type) : any_constant(d, a->type);
        return make(format("(%s < %s)", b->text, a->text), DT_INT64, of_less, b, a);
    }
}

table *evaluate_all(const table *input, const formula *const *formulas, uint32_t count) {
    table *output = table_like(NULL);
    output->is_ordered = input->is_ordered;
    for (uint32_t i = 0; i < count; i++) add_column(output, formulas[i]->text, formulas[i]->type);
    for (uint32_t row = 0; row < input->row_count; row++) {
        value *values = add_row(output, NULL);
        for (uint32_t i = 0; i < count; i++) values[i] = evaluate(formulas[i], row_at(input, row));
    }
    return output;
}
