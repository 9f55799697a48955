/* file_rows.c: the first pass over a file sniffs it; later ones skip straight to its header. */
#include "format/text/file_rows.h"

#include "base/number.h"
#include "format/csv/quoting.h"
#include "format/text/convert.h"

enum { NAME_FUEL = 500, MOST_UNUSED_COLUMNS = 1000 };

void dt_file_rows_open(dt_file_rows *rows, const dt_source *source, dt_input *input, const dt_layout *sibling,
                       dt_columns *columns, bool only_looks) {
    const dt_read_settings *settings = columns->settings;
    dt_context *context = source->context;
    *rows =
        (dt_file_rows){.input = input,
                       .file = input->state,
                       .columns = columns,
                       .window = {{.context = context, .origin = &input->origin, .only_looks = only_looks},
                                  settings,
                                  .counts_repairs = !only_looks},
                       /* A survey keeps unused columns, so that a mistyped name can be matched with them. */
                       .json = {.source = source,
                                .most_unused = only_looks ? MOST_UNUSED_COLUMNS : 0,
                                .slots = {.memory = context->memory},
                                .unused_names = {.memory = context->memory}},
                       .layout = dt_text_file_of(input)->layout,
                       .sniffer = {.settings = settings, .name = dt_origin_name(&input->origin), .sibling = sibling},
                       .arena = {.memory = context->memory},
                       .names = {.memory = context->memory}};
    if (!rows->layout.format) rows->layout.skipped_lines = settings->skip;
    if (settings->format != DT_FORMAT_LINES) return;
    rows->layout.format = DT_FORMAT_LINES;
    rows->layout.dialect =
        (dt_dialect){.delimiter = DT_NO_BYTE, .quote = DT_NO_BYTE, .comment = DT_NO_BYTE, .has_only_rows = true};
}

/* ---- Above the header ---- */

static dt_poll drop_lines(dt_file_rows *rows, dt_fuel *fuel) {
    dt_window *window = &rows->window;
    while (rows->dropped_lines < rows->layout.skipped_lines) {
        /* The last byte waits for the next, in case they are CR and LF. */
        size_t start = window->start, end = window->end - (dt_window_size(window) > 0 && !window->ended);
        while (window->start < end && rows->dropped_lines < rows->layout.skipped_lines) {
            const char *at = window->data + window->start++;
            rows->dropped_lines += *at == '\n' || (*at == '\r' && (window->start == window->end || at[1] != '\n'));
        }
        dt_burn(fuel, 2 * (window->start - start));
        if (rows->dropped_lines == rows->layout.skipped_lines) break;
        if (window->ended) return DT_POLL_DONE;
        dt_poll poll = dt_window_fill(window, fuel);
        if (poll != DT_POLL_READY && poll != DT_POLL_DONE) return poll;
    }
    return DT_POLL_READY;
}

static bool can_sniff(const dt_file_rows *rows) {
    const dt_window *window = &rows->window;
    if (dt_window_size(window) >= DT_SNIFF_BYTES || window->ended) return true;
    if (!dt_window_is_trickle(window) || dt_window_size(window) == 0) return false;
    bool is_json = *dt_window_text(window) == '{' || *dt_window_text(window) == '[';
    bool has_header = !is_json && rows->sniffer.settings->has_header;
    return window->line_ends - rows->dropped_lines > has_header || (is_json && dt_window_size(window) > 2);
}

static dt_poll find_top(dt_file_rows *rows, dt_fuel *fuel) {
    dt_window *window = &rows->window;
    for (;;) {
        dt_poll poll = drop_lines(rows, fuel);
        if (poll != DT_POLL_READY || rows->layout.format) return poll;
        while (!can_sniff(rows)) {
            poll = dt_window_fill(window, fuel);
            if (poll != DT_POLL_READY && poll != DT_POLL_DONE && !(dt_poll_is_dry(poll) && can_sniff(rows)))
                return poll;
        }
        if (dt_window_size(window) == 0) return DT_POLL_DONE;
        if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
        dt_slice text = {dt_window_text(window), DT_MIN(dt_window_size(window), DT_SNIFF_BYTES)};
        poll = dt_sniff(&rows->sniffer, text, &rows->layout, window->bytes.context, fuel);
        if (poll != DT_POLL_READY) return poll;
    }
}

static void start_format(dt_file_rows *rows) {
    const dt_layout *layout = &rows->layout;
    rows->file->layout = *layout;
    rows->csv = (dt_csv_rows){.window = &rows->window, .dialect = layout->dialect};
    rows->json.window = &rows->window;
    rows->json.columns = rows->columns;
    rows->json.envelope.path = rows->columns->settings->json_path;
    rows->json.arrays_hold_rows = layout->format == DT_FORMAT_JSON;
    rows->state = dt_layout_is_json(layout) ? DT_FILE_AT_ROWS : DT_FILE_AT_HEADER;
    if (layout->format != DT_FORMAT_CSV || layout->has_header || rows->columns->settings->says_header) return;
    dt_error warning;
    dt_fail(&warning, DT_OK,
            "%s starts with values, not names, so its columns are column_1 and so on; pass the header option to say "
            "which it is",
            dt_origin_name(&rows->input->origin));
    rows->window.bytes.context->warn(rows->window.bytes.context, warning.message);
}

/* ---- The header ---- */

/* Keeps a correction of the dialect for the next pass. */
static dt_poll cut_csv(dt_file_rows *rows, uint32_t max_rows, dt_fuel *fuel) {
    dt_poll poll = dt_csv_cut(&rows->csv, max_rows, fuel);
    if (poll == DT_POLL_FAILED) rows->file->layout.dialect = rows->csv.dialect;
    if (rows->window.bytes.only_looks) rows->file->layout.passed_over |= rows->csv.passed_over;
    return poll;
}

static dt_poll cut_header(dt_file_rows *rows, dt_fuel *fuel) {
    dt_context *context = rows->window.bytes.context;
    if (rows->layout.format == DT_FORMAT_LINES) rows->csv.width = 1;
    dt_poll poll = rows->csv.width ? DT_POLL_READY : cut_csv(rows, 1, fuel);
    if (poll != DT_POLL_READY) return poll;
    if (rows->layout.has_header && dt_window_is_damaged(&rows->window) &&
        memchr(dt_window_text(&rows->window), DT_UNDECODED, rows->csv.size)) {
        dt_window_word(
            &rows->window, dt_window_text(&rows->window), context->error, DT_BAD_DATA,
            "the header does not decode, and cannot be skipped; pass the encoding option, or on_error = \"replace\"");
        return DT_POLL_FAILED;
    }
    if (rows->layout.header_may_repeat) dt_csv_watch_for_header(&rows->csv);
    rows->spellings = dt_arena_alloc(&rows->arena, rows->csv.width, sizeof *rows->spellings);
    rows->positions = dt_alloc(context->memory, rows->csv.width * sizeof *rows->positions);
    if (!rows->spellings || !rows->positions) return dt_poll_no_memory(context);
    rows->earlier_count = dt_columns_count(rows->columns);
    rows->state = DT_FILE_LISTING_NAMES;
    return DT_POLL_READY;
}

static bool list_name(dt_file_rows *rows, dt_fuel *fuel) {
    dt_slice name = dt_slice_of(rows->layout.format == DT_FORMAT_LINES ? "line" : "");
    bool is_quoted = false;
    if (rows->layout.has_header) {
        uint32_t bounds[2];
        dt_fields fields = dt_csv_fields(&rows->csv, rows->position, bounds);
        name = dt_field_text(&fields, 0);
        is_quoted = dt_field_is_quoted(&fields, name);
        char *copy = fields.has_escapes ? dt_arena_alloc(&rows->arena, name.size, 1) : NULL;
        if (fields.has_escapes && !copy) return false;
        if (copy) name = (dt_slice){copy, dt_unescape_field(&fields, name, copy)};
        if (!is_quoted || !rows->layout.dialect.quotes_sparingly) name = dt_trim(name);
    }
    rows->has_bare_name |= !is_quoted;
    rows->spellings[rows->position] = name;
    rows->positions[rows->position] =
        (struct dt_position){DT_NO_COLUMN, is_quoted ? DT_QUOTES_HINT : DT_QUOTES_SAY_NOTHING};
    dt_burn(fuel, NAME_FUEL + name.size);
    return name.size == 0 || dt_name_table_find(&rows->names, name) || dt_name_table_add(&rows->names, name, 0);
}

/* The stem, an underscore and the first number from `*number` on that makes a name which the file lacks. */
static dt_slice invent_name(dt_file_rows *rows, dt_slice stem, uint32_t *number) {
    char *text = dt_arena_alloc(&rows->arena, stem.size + 1 + DT_NUMBER_TEXT_MAX, 1);
    dt_slice name = {text, 0};
    if (!text) return name;
    memcpy(text, stem.data, stem.size);
    text[stem.size] = '_';
    do {
        name.size = stem.size + 1 + dt_format_int64((*number)++, text + stem.size + 1);
    } while (dt_name_table_find(&rows->names, name));
    return dt_name_table_add(&rows->names, name, 2) ? name : (dt_slice){NULL, 0};
}

static dt_poll name_column(dt_file_rows *rows, dt_fuel *fuel) {
    const dt_dialect *dialect = &rows->csv.dialect;
    struct dt_position *position = &rows->positions[rows->position];
    dt_slice name = rows->spellings[rows->position];
    if (rows->position < dialect->is_framed || rows->position >= rows->csv.width - dialect->spare_count)
        return DT_POLL_READY;
    position->quoting = dt_quoting_of_column(dialect, name, position->quoting == DT_QUOTES_HINT, rows->has_bare_name);
    uint32_t number = name.size ? dt_name_table_find(&rows->names, name)->number : rows->position + 1;
    dt_slice unique = number ? invent_name(rows, name.size ? name : dt_slice_of("column"), &number) : name;
    if (!unique.data) return dt_poll_no_memory(rows->window.bytes.context);
    if (name.size) dt_name_table_find(&rows->names, name)->number = DT_MAX(number, 2U);
    dt_burn(fuel, NAME_FUEL + name.size);
    return dt_columns_intern(rows->columns, unique, &rows->window, dt_window_text(&rows->window), &position->column);
}

/* A file that both brings a column and lacks one has probably spelled a name in another way, or has no header. */
static void warn_of_renaming(const dt_file_rows *rows) {
    uint32_t lacked = 0;
    if (!rows->layout.has_header || rows->mapped == rows->earlier_count) return;
    while (lacked < rows->earlier_count &&
           (rows->position_of[lacked] != DT_NO_COLUMN || rows->columns->items[lacked].is_folder_key))
        lacked++;
    if (lacked == rows->earlier_count) return;
    dt_error warning;
    dt_fail(&warning, DT_OK,
            "%s has a new column %s, and lacks %s, which is NULL in its rows; if they are the same, read it on its "
            "own, rename, and union",
            dt_origin_name(&rows->input->origin), dt_quote(dt_column_name(rows->columns, rows->earlier_count)).text,
            dt_quote(dt_column_name(rows->columns, lacked)).text);
    rows->window.bytes.context->warn(rows->window.bytes.context, warning.message);
}

static dt_poll map_columns(dt_file_rows *rows, dt_fuel *fuel) {
    rows->mapped = dt_columns_count(rows->columns);
    rows->position_of = dt_alloc(rows->window.bytes.context->memory, rows->mapped * sizeof *rows->position_of);
    if (!rows->position_of) return dt_poll_no_memory(rows->window.bytes.context);
    for (uint32_t column = 0; column < rows->mapped; column++) rows->position_of[column] = DT_NO_COLUMN;
    for (uint32_t position = 0; position < rows->csv.width; position++) {
        if (rows->positions[position].column != DT_NO_COLUMN)
            rows->position_of[rows->positions[position].column] = position;
    }
    warn_of_renaming(rows);
    dt_burn(fuel, 2 * rows->mapped);
    dt_name_table_clear(&rows->names);
    dt_arena_clear(&rows->arena);
    if (!rows->layout.has_header) dt_csv_uncut(&rows->csv);
    rows->state = DT_FILE_AT_ROWS;
    return DT_POLL_READY;
}

/* One step of the two rounds over the header: the names that the file has, and then each position's own. */
static dt_poll read_names(dt_file_rows *rows, dt_fuel *fuel) {
    dt_poll poll = DT_POLL_READY;
    if (rows->position == rows->csv.width) {
        if (rows->state == DT_FILE_NAMING) return map_columns(rows, fuel);
        rows->state = DT_FILE_NAMING;
        rows->position = 0;
    }
    if (rows->state == DT_FILE_NAMING) {
        poll = name_column(rows, fuel);
    } else if (!list_name(rows, fuel)) {
        poll = dt_poll_no_memory(rows->window.bytes.context);
    }
    rows->position++;
    return poll;
}

/* ---- Rows ---- */

static dt_poll cut_rows(dt_file_rows *rows, uint32_t max_rows, dt_fuel *fuel) {
    bool is_json = dt_layout_is_json(&rows->layout);
    dt_poll poll = is_json ? dt_json_cut(&rows->json, max_rows, fuel) : cut_csv(rows, max_rows, fuel);
    if (poll != DT_POLL_READY) return poll;
    rows->count = is_json ? rows->json.count : rows->csv.count;
    rows->row_total += rows->count;
    /* A cut takes at most half a batch beyond its first row, so only an outsize row makes it larger than one. */
    dt_context *context = rows->window.bytes.context;
    size_t size = is_json ? rows->json.size : rows->csv.size;
    if (size > context->batch_bytes && rows->count > 0 && !rows->window.bytes.only_looks) dt_expect_row(context, size);
    return poll;
}

dt_poll dt_file_rows_pass_header(dt_file_rows *rows, dt_fuel *fuel) {
    dt_poll poll = DT_POLL_READY;
    while (poll == DT_POLL_READY) {
        if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
        switch (rows->state) {
        case DT_FILE_FINDING_TOP:
            poll = find_top(rows, fuel);
            if (poll == DT_POLL_READY) start_format(rows);
            break;
        case DT_FILE_AT_HEADER: poll = cut_header(rows, fuel); break;
        case DT_FILE_LISTING_NAMES:
        case DT_FILE_NAMING: poll = read_names(rows, fuel); break;
        case DT_FILE_AT_ROWS: return DT_POLL_READY;
        }
    }
    return poll;
}

dt_poll dt_file_rows_cut(dt_file_rows *rows, uint32_t max_rows, dt_fuel *fuel) {
    rows->count = 0;
    dt_poll poll = dt_file_rows_pass_header(rows, fuel);
    return poll == DT_POLL_READY ? cut_rows(rows, max_rows, fuel) : poll;
}

uint32_t dt_file_rows_width(const dt_file_rows *rows) {
    return dt_layout_is_json(&rows->layout) ? rows->json.width : rows->csv.width;
}

uint32_t dt_file_rows_column_at(const dt_file_rows *rows, uint32_t position) {
    return dt_layout_is_json(&rows->layout) ? rows->json.slots.entries[position].number
                                            : rows->positions[position].column;
}

uint32_t dt_file_rows_position_of(const dt_file_rows *rows, uint32_t column) {
    if (dt_layout_is_json(&rows->layout)) return dt_json_slot_of(&rows->json, column);
    return column < rows->mapped ? rows->position_of[column] : DT_NO_COLUMN;
}

dt_fields dt_file_rows_fields(const dt_file_rows *rows, uint32_t position, uint32_t *scratch) {
    bool is_json = dt_layout_is_json(&rows->layout);
    dt_fields fields = is_json ? dt_json_fields(&rows->json, position) : dt_csv_fields(&rows->csv, position, scratch);
    if (!is_json && fields.has_quoted) {
        fields.quoting = rows->positions[position].quoting;
        const dt_column *column = &rows->columns->items[rows->positions[position].column];
        if (column->traits & DT_HAS_FORMULA) dt_unwrap_formulas(&fields, scratch);
    }
    fields.empty_is_text = rows->layout.format == DT_FORMAT_LINES;
    if (rows->columns->settings->null_value_count > 0 && !fields.empty_is_text)
        dt_hide_null_values(&fields, rows->columns->settings, scratch);
    return fields;
}

void dt_file_rows_close(dt_file_rows *rows) {
    dt_window_close(&rows->window);
    dt_csv_rows_clear(&rows->csv);
    dt_json_rows_clear(&rows->json);
    dt_name_table_clear(&rows->names);
    dt_arena_clear(&rows->arena);
    dt_free(rows->positions);
    dt_free(rows->position_of);
    *rows = (dt_file_rows){0};
}
