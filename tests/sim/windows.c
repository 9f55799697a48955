/* windows.c: window calls. The reference sorts by partition and order, and looks along the rows of each partition. */
#include "sim/scenario.h"

typedef enum window_call { ROW_NUMBER, RANK, LAG, MOVING_SUM, PARTITION_COUNT, WINDOW_CALLS } window_call;

typedef struct window {
    window_call call;
    const table *inputs; /* The partition key, the order key, and the argument. */
    const uint32_t *order;
    uint32_t reach;
    uint32_t start, end, first_tie; /* Positions in `order`, for the current row. */
} window;

enum { PARTITION_KEY, ORDER_KEY, ARGUMENT };

static value input_at(const window *w, uint32_t position, int which) {
    return row_at(w->inputs, w->order[position])[which];
}

static bool ties(const window *w, uint32_t a, uint32_t b, int which) {
    return compare_values(input_at(w, a, which), input_at(w, b, which)) == 0;
}

static value result_at(const window *w, uint32_t at) {
    value sum = {0};
    switch (w->call) {
    case ROW_NUMBER: return number_value(DT_INT64, at - w->start + 1);
    case RANK: return number_value(DT_INT64, w->first_tie - w->start + 1);
    case LAG: return at - w->start >= w->reach ? input_at(w, at - w->reach, ARGUMENT) : (value){0};
    case MOVING_SUM:
        for (uint32_t i = at - DT_MIN(w->reach, at - w->start); i <= at + 1 && i < w->end; i++) {
            value v = input_at(w, i, ARGUMENT);
            if (v.type) sum = number_value(DT_INT64, sum.number + v.number);
        }
        return sum;
    default: return number_value(DT_INT64, w->end - w->start);
    }
}

static const char *spell_call(const window *w) {
    const column *inputs = w->inputs->columns;
    const char *over = format("over (partition by %s order by %s", inputs[PARTITION_KEY].name, inputs[ORDER_KEY].name);
    const char *argument = inputs[ARGUMENT].name;
    switch (w->call) {
    case ROW_NUMBER: return format("row_number() %s)", over);
    case RANK: return format("rank() %s)", over);
    case LAG: return format("lag(%s, %u) %s)", argument, w->reach, over);
    case MOVING_SUM: return format("sum(%s) %s rows between %u preceding and 1 following)", argument, over, w->reach);
    default: return format("count(*) over (partition by %s)", inputs[PARTITION_KEY].name);
    }
}

/* The last column has the row numbers. */
static const step *keep_top_rows(recipe *r, const step *input, uint32_t count) {
    const table *in = input->rows;
    uint32_t last = in->column_count - 1;
    table *rows = table_like(in);
    for (uint32_t row = 0; row < in->row_count; row++) {
        if (row_at(in, row)[last].number <= count) add_row(rows, row_at(in, row));
    }
    step *s = add_step(r, "filter", input, NULL);
    set(&s->arguments, "expr", format("%s <= %u", in->columns[last].name, count));
    s->rows = rows;
    return s;
}

const step *draw_window(recipe *r, const step *input, const step *other) {
    dice *d = &r->dice;
    const table *in = input->rows;
    window w = {.call = in->is_ordered ? (window_call)below(d, WINDOW_CALLS) : one_in(d, 2) ? RANK : PARTITION_COUNT};
    const formula *formulas[3];
    for (int i = PARTITION_KEY; i <= ARGUMENT; i++) formulas[i] = any_formula(d, in);
    if (w.call == MOVING_SUM) formulas[ARGUMENT] = any_column_of(d, in, DT_INT64);
    w.inputs = evaluate_all(in, formulas, ARGUMENT + 1);
    w.order = sorted_order(evaluate_all(in, formulas, ARGUMENT), NULL);
    w.reach = any_size(d, w.call == LAG ? 5000 : 50);

    table *rows = table_like(in);
    add_column(rows, fresh_name(r), w.call == LAG ? formulas[ARGUMENT]->type : DT_INT64);
    for (uint32_t row = 0; row < in->row_count; row++) {
        memcpy(add_row(rows, NULL), row_at(in, row), in->column_count * sizeof(value));
    }
    for (uint32_t at = 0; at < in->row_count; at++) {
        if (at == w.end) w.start = at;
        while (w.end < in->row_count && ties(&w, w.start, w.end, PARTITION_KEY)) w.end++;
        if (at == w.start || !ties(&w, at - 1, at, ORDER_KEY)) w.first_tie = at;
        row_at(rows, w.order[at])[in->column_count] = result_at(&w, at);
    }
    step *s = add_step(r, "with", input, other);
    set(&s->arguments, "expr", format("%s as %s", spell_call(&w), rows->columns[in->column_count].name));
    s->rows = rows;
    return w.call == ROW_NUMBER && one_in(d, 2) ? keep_top_rows(r, s, 1 + w.reach % 8) : s;
}
