/* verbs.c: the table of verbs, and those that take one input row by row or move its rows about.
 * Each function draws a verb's arguments and works out its rows in the plainest way. Where the rows would depend on an
 * order that the design leaves open, it draws arguments for which they do not. */
#include "sim/scenario.h"

static const table *unordered(const table *rows) {
    table *t = scratch(sizeof *t);
    *t = *rows;
    t->is_ordered = false;
    return t;
}

static const step *draw_filter(recipe *r, const step *input, const step *other) {
    step *s = add_step(r, "filter", input, other);
    const formula *condition = any_condition(&r->dice, input->rows);
    set(&s->arguments, "expr", condition->text);
    table *rows = table_like(input->rows);
    for (uint32_t row = 0; row < input->rows->row_count; row++) {
        if (holds(condition, row_at(input->rows, row))) add_row(rows, row_at(input->rows, row));
    }
    s->rows = rows;
    return s;
}

static table *project(const table *input, const formula *const *formulas, const column *names, uint32_t count) {
    table *rows = evaluate_all(input, formulas, count);
    for (uint32_t i = 0; i < count; i++) rows->columns[i].name = names[i].name;
    return rows;
}

const step *add_select(recipe *r, const step *input, const formula *const *formulas, const column *names,
                       uint32_t count) {
    step *s = add_step(r, "select", input, NULL);
    for (uint32_t i = 0; i < count; i++)
        set(&s->arguments, "expr", format("%s as %s", formulas[i]->text, names[i].name));
    s->rows = project(input->rows, formulas, names, count);
    return s;
}

static const step *draw_select(recipe *r, const step *input, const step *other) {
    (void)other;
    const formula *formulas[4];
    table *names = table_like(NULL);
    uint32_t count = 1 + below(&r->dice, DT_COUNT_OF(formulas));
    for (uint32_t i = 0; i < count; i++) {
        const char *text = (formulas[i] = any_formula(&r->dice, input->rows))->text;
        bool keeps_name = find_column(input->rows, text) >= 0 && find_column(names, text) < 0;
        add_column(names, keeps_name ? text : fresh_name(r), formulas[i]->type);
    }
    return add_select(r, input, formulas, names->columns, count);
}

/* With, drop and rename each change one column. */
static const step *draw_column_change(recipe *r, const step *input, const step *other) {
    const table *in = input->rows;
    const formula *formulas[MOST_COLUMNS];
    column *names = table_like(in)->columns;
    uint32_t count = in->column_count, at = below(&r->dice, count);
    for (uint32_t i = 0; i < count; i++) formulas[i] = column_formula(in, i);
    step *s = add_step(r, any_word(&r->dice, count > 1 ? "with|with|rename|drop" : "with|rename"), input, other);
    if (strcmp(s->verb, "with") == 0) {
        if (!one_in(&r->dice, 3)) names[at = count++].name = fresh_name(r);
        formulas[at] = any_formula(&r->dice, in);
        set(&s->arguments, "expr", format("%s as %s", formulas[at]->text, names[at].name));
    } else if (strcmp(s->verb, "rename") == 0) {
        names[at].name = fresh_name(r);
        set(&s->arguments, format("names/%s", in->columns[at].name), names[at].name);
    } else {
        set(&s->arguments, "name", names[at].name);
        for (count--; at < count; at++) {
            formulas[at] = formulas[at + 1];
            names[at] = names[at + 1];
        }
    }
    s->rows = project(in, formulas, names, count);
    return s;
}

/* Of rows in no order, only how many are kept is known, so they are counted. */
static const step *draw_limit(recipe *r, const step *input, const step *other) {
    uint32_t count = any_size(&r->dice, 2 * input->rows->row_count + 2) - one_in(&r->dice, 8);
    step *s = add_step(r, "limit", input, other);
    set(&s->arguments, "count", format("%u", count));
    table *rows = scratch(sizeof *rows);
    *rows = *input->rows;
    rows->row_count = DT_MIN(count, rows->row_count);
    s->rows = rows;
    if (rows->is_ordered || count == 0 || count >= input->rows->row_count) return s;
    s->is_arbitrary = true;
    step *counting = add_step(r, "aggregate", s, NULL);
    table *total = table_like(NULL);
    add_column(total, fresh_name(r), DT_INT64);
    *add_row(total, NULL) = number_value(DT_INT64, count);
    set(&counting->arguments, "expr", format("count(*) as %s", total->columns[0].name));
    counting->rows = total;
    return counting;
}

static const step *draw_sample(recipe *r, const step *input, const step *other) {
    step *s = add_step(r, "sample", input, other);
    bool keeps_all = !one_in(&r->dice, 4);
    set(&s->arguments, "fraction", keeps_all ? "1" : "0");
    if (!keeps_all) s->rows = table_like(input->rows);
    return s;
}

/* Draws sort keys into `arguments`, and returns the rows in their order. `is_total` adds keys until no ties are left
 * between different rows. */
static table *draw_sorted(recipe *r, const table *input, bool is_total, settings *arguments) {
    const formula *keys[MOST_COLUMNS];
    direction directions[MOST_COLUMNS];
    uint32_t drawn = any_size(&r->dice, 3), count = drawn + (is_total ? input->column_count : 0);
    for (uint32_t i = 0; i < count; i++) {
        keys[i] = i < drawn ? any_formula(&r->dice, input) : column_formula(input, i - drawn);
        directions[i].descending = one_in(&r->dice, 3);
        directions[i].nulls_first = one_in(&r->dice, 4);
        set(arguments, "key",
            format("%s%s%s", keys[i]->text, directions[i].descending ? " desc" : "",
                   directions[i].nulls_first ? " nulls first" : ""));
    }
    const uint32_t *order = sorted_order(evaluate_all(input, keys, count), directions);
    table *rows = table_like(input);
    rows->is_ordered = input->is_ordered || is_total;
    for (uint32_t i = 0; i < input->row_count; i++) add_row(rows, row_at(input, order[i]));
    return rows;
}

static const step *draw_sort(recipe *r, const step *input, const step *other) {
    step *s = add_step(r, "sort", input, other);
    s->rows = draw_sorted(r, input->rows, !input->rows->is_ordered, &s->arguments);
    return one_in(&r->dice, 4) ? draw_limit(r, s, NULL) : s;
}

static const step *draw_sort_within(recipe *r, const step *input, const step *other) {
    step *s = add_step(r, "sort_within", input, other);
    s->rows = unordered(draw_sorted(r, input->rows, false, &s->arguments));
    return s;
}

static void draw_exchange(recipe *r, step *s) {
    set(&s->arguments, "count", one_in(&r->dice, 30) ? "10000" : any_word(&r->dice, "1|2|3|7|7|200"));
    if (one_in(&r->dice, 3)) set(&s->arguments, "mode", any_word(&r->dice, "staged|pipelined"));
    s->rows = unordered(s->rows);
}

static const step *draw_repartition(recipe *r, const step *input, const step *other) {
    step *s = add_step(r, "repartition", input, other);
    for (uint32_t keys = below(&r->dice, 3); keys > 0; keys--) {
        set(&s->arguments, "key", any_formula(&r->dice, input->rows)->text);
    }
    draw_exchange(r, s);
    return s;
}

/* Ranges that are each sorted by the same keys are in order as a whole. */
static const step *draw_ranges(recipe *r, const step *input, const step *other) {
    step *s = add_step(r, "repartition_by_range", input, other);
    bool then_sorts = one_in(&r->dice, 2);
    const table *sorted = draw_sorted(r, input->rows, then_sorts, &s->arguments);
    settings keys = s->arguments;
    draw_exchange(r, s);
    if (!then_sorts) return s;
    step *within = add_step(r, "sort_within", s, NULL);
    within->arguments = keys;
    within->rows = sorted;
    return within;
}

static const step *draw_coalesce(recipe *r, const step *input, const step *other) {
    step *s = add_step(r, "coalesce", input, other);
    set(&s->arguments, "count", any_word(&r->dice, "1|2|3|50"));
    return s;
}

static const step *draw_cache(recipe *r, const step *input, const step *other) {
    step *s = add_step(r, "cache", input, other);
    set(&s->arguments, "level", any_word(&r->dice, "memory_and_disk|memory|disk"));
    return s;
}

/* A weight is from 1 to 10. */
const verb verbs[] = {
    {draw_filter, .weight = 5},
    {draw_select, .weight = 3},
    {draw_column_change, .weight = 4},
    {draw_limit, .weight = 3},
    {draw_sample, .weight = 1},
    {draw_sort, .weight = 6},
    {draw_sort_within, .weight = 2},
    {draw_repartition, .weight = 6},
    {draw_ranges, .weight = 3},
    {draw_coalesce, .weight = 2},
    {draw_aggregate, .weight = 8},
    {draw_distinct, .weight = 4},
    {draw_join, .weight = 10, .takes_other = true},
    {draw_set_operation, .weight = 3, .takes_other = true},
    {draw_union, .weight = 4, .takes_other = true},
    {draw_window, .weight = 3},
    {draw_cache, .weight = 4},
    {draw_row_function, .weight = 3},
    {draw_group_function, .weight = 3, .calls_for_each_group = true},
    {draw_cogroup, .weight = 2, .takes_other = true, .calls_for_each_group = true},
};
const uint32_t verb_count = DT_COUNT_OF(verbs);
