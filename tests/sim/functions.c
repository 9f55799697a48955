/* functions.c: the verbs that call a user's function, and the functions that they call. */
#include "sim/kinds.h"
#include "sim/scenario.h"

static step *add_call(recipe *r, const char *verb_name, const step *input, const step *other, user_function f) {
    step *s = add_step(r, verb_name, input, other);
    s->function = memcpy(scratch(sizeof f), &f, sizeof f);
    set(&s->arguments, "handle", format("%u", s->number));
    return s;
}

/* Whether rows can tell their columns' types. */
static bool show_their_types(const table *t) {
    for (uint32_t i = 0; i < t->column_count; i++) {
        if (is_ranked(t->columns[i].type)) return false;
    }
    return t->row_count > 0;
}

/* Under a *, a decimal may come back as a float, which has no rank. */
static bool has_ranked_decimals(const table *t) {
    for (uint32_t i = 0; i < t->column_count; i++) {
        if (t->columns[i].type == DT_DECIMAL64 || t->columns[i].type == DT_DECIMAL128) return true;
    }
    return false;
}

/* ---- Functions of rows ---- */

static table *judge_rows(const user_function *f, const table *const inputs[2]) {
    table *verdicts = table_like(f->results);
    for (uint32_t row = 0; row < inputs[0]->row_count; row++) {
        add_row(verdicts, NULL)[0] = number_value(DT_BOOL, holds(f->formula, row_at(inputs[0], row)));
    }
    return verdicts;
}

static const step *draw_filter_by(recipe *r, const step *input) {
    table *verdicts = table_like(NULL), *rows = table_like(input->rows);
    add_column(verdicts, "keep", DT_BOOL);
    user_function f = {judge_rows, any_condition(&r->dice, input->rows), {input->rows}, verdicts};
    for (uint32_t row = 0; row < input->rows->row_count; row++) {
        if (holds(f.formula, row_at(input->rows, row))) add_row(rows, row_at(input->rows, row));
    }
    step *s = add_call(r, "filter_by", input, NULL, f);
    s->rows = rows;
    return s;
}

/* A row comes twice where the condition holds, once where it fails, and not at all where it is NULL. */
static table *repeat_rows(const user_function *f, const table *const inputs[2]) {
    table *rows = table_like(f->results);
    for (uint32_t row = 0; row < inputs[0]->row_count; row++) {
        value verdict = evaluate(f->formula, row_at(inputs[0], row));
        if (verdict.type) add_row(rows, row_at(inputs[0], row));
        if (verdict.number != 0) add_row(rows, row_at(inputs[0], row));
    }
    return rows;
}

const step *draw_row_function(recipe *r, const step *input, const step *other) {
    if (one_in(&r->dice, 4)) return draw_filter_by(r, input);
    user_function f = {repeat_rows, any_condition(&r->dice, input->rows), {input->rows}, input->rows};
    step *s = add_call(r, any_word(&r->dice, "map|map_partitions"), input, other, f);
    s->rows = repeat_rows(&f, f.inputs);
    bool declares = !show_their_types(s->rows) || one_in(&r->dice, 2);
    if (declares)
        set(&s->arguments, "schema",
            one_in(&r->dice, 2) && !has_ranked_decimals(s->rows) ? "*" : declaration_of(s->rows));
    return s;
}

/* ---- Functions of groups ---- */

/* The rows as a function of groups sees them, with one key. Ties keep their order, unless `sorts_within` is set.
 * `all_keys` has the key of each group that there is, in order. */
static table *grouped(const table *input, const formula *key, const table *all_keys, bool sorts_within) {
    const formula *formulas[MOST_COLUMNS] = {key};
    for (uint32_t i = 0; i < input->column_count; i++) formulas[i + 1] = column_formula(input, i);
    const uint32_t *order =
        sorted_order(evaluate_all(input, formulas, sorts_within ? input->column_count + 1 : 1), NULL);
    table *rows = table_like(input);
    add_column(rows, NULL, key->type);
    add_column(rows, NULL, DT_INT64);
    for (uint32_t i = 0, group = 0; i < input->row_count; i++) {
        value *row = memcpy(add_row(rows, NULL), row_at(input, order[i]), input->column_count * sizeof *row);
        row[input->column_count] = evaluate(key, row);
        while (compare_values(*row_at(all_keys, group), row[input->column_count]) != 0) group++;
        row[input->column_count + 1] = number_value(DT_INT64, group);
    }
    return rows;
}

static table *sorted_keys(const table *const inputs[2], const formula *const keys[2]) {
    table *all = evaluate_all(inputs[0], keys, 1), *sorted = table_like(all);
    for (uint32_t row = 0; inputs[1] && row < inputs[1]->row_count; row++) {
        add_row(all, NULL)[0] = evaluate(keys[1], row_at(inputs[1], row));
    }
    const uint32_t *order = sorted_order(all, NULL);
    for (uint32_t i = 0; i < all->row_count; i++) add_row(sorted, row_at(all, order[i]));
    return sorted;
}

static double group_of(const table *t, uint32_t row) {
    return row < t->row_count ? row_at(t, row)[t->column_count - 1].number : 1e18;
}

static uint32_t end_of_group(const table *t, uint32_t row, double group) {
    while (group_of(t, row) == group) row++;
    return row;
}

static table *number_within_groups(const user_function *f, const table *const inputs[2]) {
    table *rows = table_like(f->results);
    for (uint32_t row = 0, start = 0; row < inputs[0]->row_count; row++) {
        if (group_of(inputs[0], row) != group_of(inputs[0], start)) start = row;
        add_row(rows, row_at(inputs[0], row))[rows->column_count - 1] = number_value(DT_INT64, row - start);
    }
    return rows;
}

static table *keep_greatest_of_groups(const user_function *f, const table *const inputs[2]) {
    const table *in = inputs[0];
    table *rows = table_like(f->results);
    for (uint32_t start = 0, end; start < in->row_count; start = end) {
        end = end_of_group(in, start, group_of(in, start));
        const value *greatest = row_at(in, start);
        for (uint32_t row = start; row < end; row++) {
            if (compare_rows(row_at(in, row), greatest, rows->column_count) > 0) greatest = row_at(in, row);
        }
        add_row(rows, greatest);
    }
    return rows;
}

const step *draw_group_function(recipe *r, const step *input, const step *other) {
    dice *d = &r->dice;
    const table *in = input->rows;
    bool reduces = one_in(d, 2), sorts_within = !reduces && (!in->is_ordered || one_in(d, 2));
    const formula *key = reduces ? column_formula(in, below(d, in->column_count)) : any_formula(d, in);
    const table *keys = sorted_keys((const table *[]){in, NULL}, (const formula *[]){key, NULL});
    if (widest_row(in) + widest_row(keys) > r->memory / 8) return NULL;
    table *results = table_like(in);
    results->is_ordered = false;
    if (!reduces) add_column(results, fresh_name(r), DT_INT64);
    user_function f = {reduces ? keep_greatest_of_groups : number_within_groups,
                       .inputs = {grouped(in, key, keys, sorts_within)}, .results = results};
    step *s = add_call(r, reduces ? "reduce" : "map_groups", input, other, f);
    s->rows = f.apply(&f, f.inputs);
    set(&s->arguments, "key", reduces ? key->text : format("%s as %s", key->text, fresh_name(r)));
    for (uint32_t i = 0; sorts_within && i < in->column_count; i++) set(&s->arguments, "sort", in->columns[i].name);
    if (reduces ? has_ranked_decimals(in) : !show_their_types(in) || one_in(d, 2))
        set(&s->arguments, "schema", declaration_of(results));
    return s;
}

/* Each group's key, and its rows on either side. */
static table *count_both_sides(const user_function *f, const table *const inputs[2]) {
    table *rows = table_like(f->results);
    for (uint32_t at[2] = {0}; at[0] < inputs[0]->row_count || at[1] < inputs[1]->row_count;) {
        double group = DT_MIN(group_of(inputs[0], at[0]), group_of(inputs[1], at[1]));
        value *row = add_row(rows, NULL);
        for (int side = 0; side < 2; side++) {
            uint32_t end = end_of_group(inputs[side], at[side], group);
            if (end > at[side]) row[0] = row_at(inputs[side], at[side])[inputs[side]->column_count - 2];
            row[1 + side] = number_value(DT_INT64, end - at[side]);
            at[side] = end;
        }
    }
    return rows;
}

const step *draw_cogroup(recipe *r, const step *input, const step *other) {
    const table *sides[] = {input->rows, other->rows};
    uint32_t left = below(&r->dice, sides[0]->column_count);
    column on = sides[0]->columns[left];
    int right = find_column(sides[1], on.name);
    if (right < 0 || sides[1]->columns[right].type != on.type) return NULL;
    const formula *keys[] = {column_formula(sides[0], left), column_formula(sides[1], (uint32_t)right)};
    const table *all_keys = sorted_keys(sides, keys);
    if (DT_MAX(widest_row(sides[0]), widest_row(sides[1])) + widest_row(all_keys) > r->memory / 8) return NULL;
    table *results = table_like(NULL);
    for (int i = 0; i < 3; i++) add_column(results, fresh_name(r), i ? DT_INT64 : on.type);
    user_function f = {count_both_sides, .results = results};
    for (int side = 0; side < 2; side++) f.inputs[side] = grouped(sides[side], keys[side], all_keys, false);
    step *s = add_call(r, "cogroup", input, other, f);
    s->rows = count_both_sides(&f, f.inputs);
    set(&s->arguments, "on", on.name);
    set(&s->arguments, "schema", declaration_of(results));
    return s;
}
