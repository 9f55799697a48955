/* table.c: lays out a table. The first rows are held as escaped cells and set the widths; the others follow as they
 * come. Where the width is limited, long values are cut first, and then the last columns are left out. */
#include "format/table.h"

#include "base/terminal.h"

enum {
    GAP = 2,
    LEAST_TEXT_WIDTH = 12, /* A column is left out rather than cut shorter than this. */
    MEASURED_ROWS = 1000,  /* Of a table that shows all its rows. */
    HEADER_LINES = 3
};

#define BOLD "\033[1m"
#define DIM "\033[2m"
#define NULL_CELL "\001" /* No escaped text has a control character. */
#define NO_LIMIT INT32_MAX

const dt_option_rule dt_table_rules[] = {{"rows", DT_OPTION_INT, 0, INT64_MAX, NULL},
                                         {"width", DT_OPTION_INT, 1, NO_LIMIT, NULL},
                                         {"cell_width", DT_OPTION_INT, 1, NO_LIMIT, NULL},
                                         {"color", .kind = DT_OPTION_BOOL},
                                         {0}};

static dt_field line_field = {{"line", 4}, .type = DT_TEXT};
const dt_schema dt_table_schema = {&line_field, 1};

typedef struct table_column {
    size_t width, least;
} table_column;

typedef struct table {
    dt_operator op;
    const dt_schema *schema;
    table_column *columns;
    uint32_t shown_count; /* Of the columns. */
    size_t room, cell_room;
    uint64_t most_rows, measured_rows, row_count;
    bool has_color, has_more, is_laid_out, has_all_rows, has_footer;
    dt_batch *batch; /* Being read, from `next_row` on. */
    uint32_t next_row;
    dt_string cells; /* Each with a terminating zero. The names and the types come first. */
    size_t written_bytes;
    uint64_t held_lines, written_lines; /* They count the header's. */
    dt_string text;                     /* A value's JSON, or a line. */
} table;

/* ---- Cells ---- */

static void add_cell(table *t, uint32_t column, const dt_value *value, dt_fuel *fuel) {
    char scratch[DT_SPELLING_MAX];
    size_t start = t->cells.size, width = strlen("NULL");
    if (value->is_null) {
        dt_string_append_text(&t->cells, NULL_CELL);
    } else {
        t->text.size = 0;
        if (dt_type_is_nested(value->type)) dt_value_append_json(&t->text, value);
        dt_slice text = dt_type_is_nested(value->type) ? dt_string_slice(&t->text) : dt_value_spell(value, scratch);
        dt_burn(fuel, text.size);
        text.size =
            (size_t)DT_MIN(text.size, (DT_MIN(t->room, t->cell_room) + UINT64_C(64)) * 16); /* The rest is cut. */
        dt_terminal_escape(&t->cells, text, false);
        dt_terminal_fit((dt_slice){dt_string_slice(&t->cells).data + start, t->cells.size - start}, SIZE_MAX, &width);
    }
    dt_burn(fuel, 50 + 4 * (t->cells.size - start));
    dt_string_append(&t->cells, (dt_slice){"", 1});
    if (!t->is_laid_out) t->columns[column].width = DT_MAX(t->columns[column].width, width);
}

static void add_header(table *t, dt_fuel *fuel) {
    char scratch[DT_SPELLING_MAX];
    for (uint32_t line = 0; line < 2; line++) {
        for (uint32_t i = 0; i < t->schema->count; i++) {
            const dt_field *field = &t->schema->fields[i];
            add_cell(t, i, &(dt_value){DT_TEXT, .text = line ? dt_type_text(field->type, scratch) : field->name}, fuel);
        }
    }
    t->held_lines = t->schema->count ? HEADER_LINES : 0;
}

/* Reads the next row into the cells, or finds that there is none to show. */
static dt_poll add_row(table *t, dt_fuel *fuel) {
    if (!t->batch) {
        dt_poll poll = dt_pull(t->op.inputs[0], fuel, &t->batch);
        t->has_all_rows = poll == DT_POLL_DONE;
        if (poll != DT_POLL_READY) return t->has_all_rows ? DT_POLL_READY : poll;
        if (!dt_batch_flatten(t->batch)) return dt_poll_no_memory(t->op.context);
        t->next_row = 0;
    }
    t->has_all_rows = t->has_more = t->row_count == t->most_rows;
    if (t->has_more) return DT_POLL_READY;
    for (uint32_t i = 0; i < t->schema->count; i++) {
        dt_value value = dt_vector_value(t->batch->columns[i], t->next_row);
        value.is_null |= value.type == DT_NULL;
        add_cell(t, i, &value, fuel);
    }
    dt_burn(fuel, 20);
    t->row_count++;
    t->held_lines++;
    if (++t->next_row < t->batch->row_count) return DT_POLL_READY;
    dt_batch_free(t->batch);
    t->batch = NULL;
    return DT_POLL_READY;
}

/* ---- Widths ---- */

static size_t capped(const table_column *column, size_t cap) {
    return DT_MIN(column->width, DT_MAX(column->least, cap));
}

static uint64_t total_width(const table *t, size_t cap) {
    uint64_t total = 0;
    for (uint32_t i = 0; i < t->shown_count; i++) total += capped(&t->columns[i], cap) + (i ? GAP : 0);
    return total;
}

static void lay_out(table *t) {
    uint64_t least_total = 0;
    for (uint32_t i = 0; i < t->schema->count; i++) {
        table_column *column = &t->columns[i];
        dt_type type = t->schema->fields[i].type;
        bool is_cut = dt_type_is_text(type) || dt_type_is_nested(type) || type == DT_NULL || type == DT_BOOL;
        size_t longest_value = dt_type_is_decimal(type) || type == DT_INTERVAL ? 41 : type == DT_TIMESTAMP_NS ? 29 : 26;
        column->least = DT_MIN(column->width, is_cut ? LEAST_TEXT_WIDTH : longest_value);
        least_total += column->least + (i ? GAP : 0);
        if (i == 0 || least_total <= t->room) t->shown_count = i + 1;
    }
    size_t cap = 0;
    for (size_t step = (size_t)1 << 30; step; step /= 2)
        if (cap + step <= t->cell_room && total_width(t, cap + step) <= t->room) cap += step;
    for (uint32_t i = 0; i < t->shown_count; i++) t->columns[i].width = DT_MIN(capped(&t->columns[i], cap), t->room);
    t->is_laid_out = true;
}

/* ---- Lines ---- */

static void repeat(dt_string *line, const char *text, size_t count) {
    for (size_t i = 0; i < count; i++) dt_string_append_text(line, text);
}

static void switch_style(table *t, const char *style, bool is_on) {
    if (style && t->has_color) dt_string_append_text(&t->text, is_on ? style : "\033[0m");
}

static void write_cell(table *t, uint32_t column, dt_slice cell, const char *style) {
    size_t room = t->columns[column].width, width;
    bool cuts = DT_MIN(t->room, t->cell_room) < NO_LIMIT;
    bool is_cut = dt_terminal_fit(cell, cuts ? room : SIZE_MAX, &width).size < cell.size;
    if (is_cut) cell = dt_terminal_fit(cell, room - 1, &width);
    size_t padding = room - DT_MIN(width + is_cut, room);
    bool is_right = dt_type_is_number(t->schema->fields[column].type);
    repeat(&t->text, " ", is_right ? padding : 0);
    switch_style(t, style, true);
    dt_string_append(&t->text, cell);
    repeat(&t->text, "…", is_cut);
    switch_style(t, style, false);
    repeat(&t->text, " ", is_right || column + 1 == t->shown_count ? 0 : padding);
}

static void write_rule(table *t) {
    for (uint32_t i = 0; i < t->shown_count; i++) {
        repeat(&t->text, " ", i ? GAP : 0);
        switch_style(t, DIM, true);
        repeat(&t->text, "─", t->columns[i].width);
        switch_style(t, DIM, false);
    }
}

static void write_cells(table *t, const char *style) {
    for (uint32_t i = 0; i < t->schema->count; i++) {
        dt_slice cell = dt_slice_of(t->cells.data + t->written_bytes);
        t->written_bytes += cell.size + 1;
        if (i >= t->shown_count) continue;
        bool is_null = dt_slice_is(cell, NULL_CELL);
        repeat(&t->text, " ", i ? GAP : 0);
        write_cell(t, i, is_null ? dt_slice_of("NULL") : cell, is_null ? DIM : style);
    }
    if (t->written_bytes == t->cells.size) t->written_bytes = t->cells.size = 0;
}

static void write_footer(table *t) {
    unsigned hidden = t->schema->count - t->shown_count;
    switch_style(t, DIM, true);
    dt_string_format(&t->text, "(%s%llu row%s", t->has_more ? "the first " : "", (unsigned long long)t->row_count,
                     t->row_count == 1 ? "" : "s");
    if (hidden) dt_string_format(&t->text, "; no room for %u more column%s", hidden, hidden == 1 ? "" : "s");
    dt_string_append_text(&t->text, ")");
    switch_style(t, DIM, false);
    t->has_footer = true;
}

static void write_line(table *t) {
    uint64_t line = t->written_lines++;
    t->text.size = 0;
    if (line == t->held_lines) {
        write_footer(t);
    } else if (line == HEADER_LINES - 1) {
        write_rule(t);
    } else {
        write_cells(t, line == 0 ? BOLD : line == 1 ? DIM : NULL);
    }
}

static bool has_line(const table *t) { return t->written_lines < t->held_lines || (t->has_all_rows && !t->has_footer); }

static dt_poll give_lines(table *t, dt_fuel *fuel, dt_batch **out) {
    dt_context *context = t->op.context;
    dt_batch *lines = dt_batch_new_flat(context->memory, &dt_table_schema, context->batch_rows);
    bool is_stored = lines != NULL;
    for (size_t bytes = 0; is_stored && has_line(t) && lines->row_count < context->batch_rows;) {
        write_line(t);
        is_stored =
            !t->text.failed && dt_vector_set_text(lines->columns[0], lines->row_count++, dt_string_slice(&t->text));
        dt_burn(fuel, 50 + 8 * t->text.size + 10 * (uint64_t)t->schema->count);
        if ((bytes += t->text.size) >= context->batch_bytes || !dt_fuel_remains(fuel)) break;
    }
    if (!is_stored) dt_batch_free(lines);
    *out = is_stored ? lines : NULL;
    return is_stored ? DT_POLL_READY : dt_poll_no_memory(context);
}

/* Rows are measured while there is room for them. Later ones go out as soon as their batch has been read. */
static bool wants_row(const table *t) {
    if (t->has_all_rows) return false;
    if (t->is_laid_out) return !has_line(t) || (t->batch && t->cells.size < t->op.context->batch_bytes);
    return t->row_count < t->measured_rows && t->cells.size < dt_memory_limit(t->op.context->memory) / 32;
}

static dt_poll table_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    table *t = (table *)op;
    if (t->has_footer) return DT_POLL_DONE;
    if (!t->columns) {
        t->columns = dt_alloc_zeroed(op->context->memory, (t->schema->count + 1) * sizeof *t->columns);
        if (!t->columns) return dt_poll_no_memory(op->context);
        add_header(t, fuel);
    }
    while (!t->cells.failed && wants_row(t)) {
        dt_poll poll = dt_fuel_remains(fuel) ? add_row(t, fuel) : DT_POLL_YIELD;
        if (poll != DT_POLL_READY) return poll;
    }
    if (t->cells.failed || t->text.failed) return dt_poll_no_memory(op->context);
    if (!t->is_laid_out) lay_out(t);
    return give_lines(t, fuel, out);
}

static void table_clear(dt_operator *op) {
    table *t = (table *)op;
    dt_free(t->columns);
    dt_batch_free(t->batch);
    dt_string_clear(&t->cells);
    dt_string_clear(&t->text);
}

dt_operator *dt_table_new(dt_context *context, const dt_options *options, const dt_schema *schema, dt_operator *input) {
    static const dt_operator_class methods = {.next = table_next, .clear = table_clear};
    table *t = dt_operator_new(context, &methods, sizeof *t, input, NULL);
    if (!t) return NULL;
    *t = (table){t->op,
                 schema,
                 .room = (size_t)dt_options_int(options, "width", NO_LIMIT),
                 .cell_room = (size_t)dt_options_int(options, "cell_width", NO_LIMIT),
                 .most_rows = (uint64_t)dt_options_int(options, "rows", INT64_MAX),
                 .measured_rows = (uint64_t)dt_options_int(options, "rows", MEASURED_ROWS),
                 .has_color = dt_options_bool(options, "color", false),
                 .cells = {.memory = context->memory},
                 .text = {.memory = context->memory}};
    return &t->op;
}
