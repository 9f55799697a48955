/* grouping.c: aggregate and distinct. The reference sorts by the keys, and looks at each run of equal ones. */
#include "sim/scenario.h"

#include <math.h>

enum { MOST_KEYS = 3, MOST_CALLS = 4 };

/* The values of one group, in input order. */
typedef value (*reducer)(value *values, uint32_t count);

static uint32_t drop_nulls(value *values, uint32_t count) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (values[i].type) values[kept++] = values[i];
    }
    return kept;
}

static const uint32_t *order_of(value *values, uint32_t count) {
    return sorted_order(&(table){.column_count = 1, .row_count = count, .values = values}, NULL);
}

static value count_rows(value *values, uint32_t count) {
    (void)values;
    return number_value(DT_INT64, count);
}

static value count_values(value *values, uint32_t count) { return number_value(DT_INT64, drop_nulls(values, count)); }

static value count_distinct(value *values, uint32_t count) {
    count = drop_nulls(values, count);
    const uint32_t *order = order_of(values, count);
    uint32_t distinct = count > 0;
    for (uint32_t i = 1; i < count; i++) distinct += compare_values(values[order[i - 1]], values[order[i]]) != 0;
    return number_value(DT_INT64, distinct);
}

static value total(value *values, uint32_t count) {
    value sum = {0};
    for (uint32_t i = 0; i < count; i++) {
        if (values[i].type) sum = number_value(values[i].type, sum.number + values[i].number);
    }
    return sum;
}

static value floor_of_mean(value *values, uint32_t count) {
    count = drop_nulls(values, count);
    return count ? number_value(DT_FLOAT64, floor(total(values, count).number / count)) : (value){0};
}

static value floor_of_median(value *values, uint32_t count) {
    count = drop_nulls(values, count);
    if (count == 0) return (value){0};
    const uint32_t *order = order_of(values, count);
    return number_value(DT_FLOAT64,
                        floor((values[order[(count - 1) / 2]].number + values[order[count / 2]].number) / 2));
}

static value least(value *values, uint32_t count) { return count ? values[order_of(values, count)[0]] : (value){0}; }

static value greatest(value *values, uint32_t count) {
    count = drop_nulls(values, count);
    return count ? values[order_of(values, count)[count - 1]] : (value){0};
}

static value first(value *values, uint32_t count) { return count ? values[0] : (value){0}; }
static value last(value *values, uint32_t count) { return count ? values[count - 1] : (value){0}; }

static value joined(value *values, uint32_t count) {
    count = drop_nulls(values, count);
    size_t size = 0;
    for (uint32_t i = 0; i < count; i++) size += values[i].size + 1;
    char *text = memset(scratch(size), ',', size);
    for (size_t i = 0, at = 0; i < count; at += values[i++].size + 1) memcpy(text + at, values[i].text, values[i].size);
    return count ? text_value(text, size - 1) : (value){0};
}

enum { ANY_TYPE = -1 };

typedef struct function {
    const char *before, *after; /* Its argument. */
    reducer reduce;
    int32_t takes, gives;
    bool needs_order;
} function;

static const function functions[] = {
    {"count(*)", NULL, count_rows, DT_INT64, DT_INT64, false},
    {"count(", ")", count_values, ANY_TYPE, DT_INT64, false},
    {"sum(", ")", total, DT_INT64, DT_INT64, false},
    {"sum(", ")", total, DT_FLOAT64, DT_FLOAT64, false},
    {"floor(avg(", "))", floor_of_mean, DT_INT64, DT_FLOAT64, false},
    {"min(", ")", least, ANY_TYPE, ANY_TYPE, false},
    {"max(", ")", greatest, ANY_TYPE, ANY_TYPE, false},
    {"first(", ")", first, ANY_TYPE, ANY_TYPE, true},
    {"last(", ")", last, ANY_TYPE, ANY_TYPE, true},
    {"count(distinct ", ")", count_distinct, ANY_TYPE, DT_INT64, false},
    {"floor(median(", "))", floor_of_median, DT_INT64, DT_FLOAT64, false},
    {"string_agg(", ", ',')", joined, DT_TEXT, DT_TEXT, true},
};

/* Where the group that starts at position `start` of `order` ends. */
static uint32_t group_end(const table *keys, const uint32_t *order, uint32_t start) {
    uint32_t end = start;
    while (end < keys->row_count &&
           compare_rows(row_at(keys, order[start]), row_at(keys, order[end]), keys->column_count) == 0) {
        end++;
    }
    return end;
}

static void reduce_groups(const table *keys, const table *arguments, const function *const *calls, table *output) {
    const uint32_t *order = sorted_order(keys, NULL);
    value *values = scratch(keys->row_count * sizeof *values);
    for (uint32_t start = 0, end; start < keys->row_count || (!keys->column_count && !output->row_count); start = end) {
        end = group_end(keys, order, start);
        value *row = add_row(output, NULL);
        for (uint32_t i = 0; i < keys->column_count; i++) *row++ = row_at(keys, order[start])[i];
        for (uint32_t i = 0; i < arguments->column_count; i++) {
            for (uint32_t at = start; at < end; at++) values[at - start] = row_at(arguments, order[at])[i];
            *row++ = calls[i]->reduce(values, end - start);
        }
    }
}

const step *draw_aggregate(recipe *r, const step *input, const step *other) {
    dice *d = &r->dice;
    const table *in = input->rows;
    step *s = add_step(r, "aggregate", input, other);
    table *rows = table_like(NULL);
    const formula *keys[MOST_KEYS], *arguments[MOST_CALLS];
    const function *calls[MOST_CALLS];
    uint32_t key_count = one_in(d, 6) ? 0 : any_size(d, MOST_KEYS), call_count = 1 + below(d, MOST_CALLS);
    for (uint32_t i = 0; i < key_count; i++) {
        const char *text = (keys[i] = any_formula(d, in))->text;
        bool keeps_name = find_column(in, text) >= 0 && find_column(rows, text) < 0;
        add_column(rows, keeps_name ? text : fresh_name(r), keys[i]->type);
        set(&s->arguments, "key", keeps_name ? text : format("%s as %s", text, rows->columns[i].name));
    }
    for (uint32_t i = 0; i < call_count; i++) {
        const function *f;
        do f = calls[i] = &functions[below(d, DT_COUNT_OF(functions))];
        while (f->needs_order && !in->is_ordered);
        arguments[i] = f->takes == ANY_TYPE ? any_formula(d, in) : any_column_of(d, in, f->takes);
        const char *name = fresh_name(r);
        add_column(rows, name, f->gives == ANY_TYPE ? arguments[i]->type : f->gives);
        const char *call = f->after ? format("%s%s%s", f->before, arguments[i]->text, f->after) : f->before;
        set(&s->arguments, "expr", format("%s as %s", call, name));
    }
    const table *key_rows = evaluate_all(in, keys, key_count), *argument_rows = evaluate_all(in, arguments, call_count);
    if (widest_row(key_rows) + widest_row(argument_rows) > r->memory / 8) return NULL;
    assert(argument_rows->column_count == call_count);
    reduce_groups(key_rows, argument_rows, calls, rows);
    s->rows = rows;
    return s;
}

const step *draw_distinct(recipe *r, const step *input, const step *other) {
    const table *in = input->rows;
    step *s = add_step(r, "distinct", input, other);
    const formula *formulas[MOST_KEYS];
    uint32_t key_count = in->is_ordered ? below(&r->dice, MOST_KEYS) : 0;
    for (uint32_t i = 0; i < key_count; i++) set(&s->arguments, "key", (formulas[i] = any_formula(&r->dice, in))->text);
    const table *keys = key_count ? evaluate_all(in, formulas, key_count) : in;
    bool computes_keys = false;
    for (uint32_t i = 0; i < key_count; i++) computes_keys |= find_column(in, formulas[i]->text) < 0;
    if (computes_keys && widest_row(in) + widest_row(keys) > r->memory / 8) return NULL;
    const uint32_t *order = sorted_order(keys, NULL);
    bool *is_first = scratch(in->row_count);
    for (uint32_t at = 0; at < in->row_count; at = group_end(keys, order, at)) is_first[order[at]] = true;
    table *rows = table_like(in);
    rows->is_ordered = key_count > 0;
    for (uint32_t row = 0; row < in->row_count; row++) {
        if (is_first[row]) add_row(rows, row_at(in, row));
    }
    s->rows = rows;
    return s;
}
