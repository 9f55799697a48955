/* pass.c: takes cuts of rows from file after file, and converts them column by column.
 *
 * A survey runs the same conversions as a scan, into scratch space, and skips the columns that are text already. A scan
 * that meets a value too wide for its column goes on for a while as a survey of the columns in use, so that one new
 * attempt serves all those that widen nearby, and the attempts grow geometrically apart. */
#include "format/pass.h"

#include "base/json.h"
#include "format/convert.h"

#define LARGEST_PIPE_SAMPLE (16 * DT_MIB)
#define LEAST_LOOK_AHEAD (64 * DT_MIB)
#define FILE_START_BYTES (32 * DT_KIB)

enum { WORD_FUEL = 8, MISS_FUEL = 150, COLUMN_FUEL = 100, VECTOR_FUEL = 500, JUDGED_VALUES = 32 };

typedef struct pass {
    dt_operator op;
    dt_table *table;
    uint32_t next_input, end_input;
    dt_file_rows rows;                 /* Open while it has an input. */
    uint64_t text_bytes, stored_bytes; /* Of the files that it has finished. */
    uint64_t reported_bytes;           /* Of this one, as progress. */
    bool is_survey, looks_ahead;
    dt_survey_spec extent; /* Of either. */

    const uint32_t *wanted;
    uint32_t wanted_count;
    dt_batch *batch;
    uint32_t capacity;
    size_t heap_bytes;
    uint64_t refused[DT_MAX_BATCH_ROWS / 64]; /* The batch's rows to skip. */

    bool has_cut;
    uint32_t next_column; /* In `wanted`, and past its end in all the columns. */
    dt_text_progress text;
    uint32_t bounds[2 * DT_CUT_ROWS];
    uint32_t misses[DT_CUT_ROWS];
    uint64_t words[DT_CUT_ROWS];
} pass;

static bool only_learns(const pass *p) { return p->is_survey || p->table->change.code != DT_OK; }

/* In JSON, a nested value can still make it json. */
static bool is_text_for_good(const dt_column *column, bool may_nest) {
    if (!dt_type_is_text(column->reading.type) || column->reading.style == DT_STYLE_UNCLEAR) return false;
    return !may_nest || column->declared || column->reading.type == DT_JSON;
}

/* ---- Values ---- */

static void word_widening(pass *p, uint32_t column, dt_slice value, dt_reading before) {
    dt_columns *columns = &p->table->columns;
    dt_quoted name = dt_quote(dt_column_name(columns, column));
    dt_type type = columns->items[column].reading.type;
    dt_window_word(&p->rows.window, value.data, &p->table->change, DT_TYPES_CHANGED, "column %s: ", name.text);
    if (type == before.type) {
        dt_error_append(&p->table->change, "%s is not spelled as the rows before it were read; pass %s",
                        dt_quote(value).text, dt_type_is_number(type) ? "the decimal option" : "a date_format");
        return;
    }
    if (before.type == DT_NULL) {
        dt_error_append(&p->table->change, "%s is its first value, too late to give it a type", dt_quote(value).text);
    } else {
        dt_error_append(&p->table->change, "cannot read %s as %s, the type of the rows before it", dt_quote(value).text,
                        dt_type_name(before.type));
    }
    dt_error_append(&p->table->change, "; pass types = {[%s] = \"%s\"} to keep such values%s", name.text,
                    dt_type_name(type), p->table->source.repeatable ? ", or infer = \"all\"" : "");
}

static bool is_number(dt_slice text, dt_type declared, const dt_read_settings *settings) {
    dt_traits traits = dt_examine(text, DT_SYNTAX_PLAIN, DT_NOT_BOOL | DT_NOT_DATE, declared, settings).traits;
    return (traits & DT_HAS_DIGITS) && (traits & DT_NOT_NUMBER) != DT_NOT_NUMBER;
}

/* A word among numbers, such as "n/a" or "Total", makes them all text, which sorts and compares in another way. */
static bool note_spoiler(pass *p, uint32_t index, const dt_fields *fields, dt_slice value, dt_type before) {
    dt_columns *columns = &p->table->columns;
    if (fields->is_json || is_number(value, DT_FLOAT64, columns->settings)) return true;
    uint32_t numbers = dt_type_is_number(before) && p->rows.row_total > fields->count ? JUDGED_VALUES : 0, others = 0;
    for (uint32_t row = 0; row < DT_MIN(fields->count, (uint32_t)JUDGED_VALUES) && others < JUDGED_VALUES / 4; row++) {
        dt_slice field = dt_field_text(fields, row);
        if (field.size > 0) *(is_number(field, DT_NULL, columns->settings) ? &numbers : &others) += 1;
    }
    if (numbers < 3 * DT_MAX(others, 1U)) return true;
    dt_error caution;
    dt_window_word(&p->rows.window, value.data, &caution, DT_OK,
                   "column %s is text, though mostly numbers, because of %s; pass null_values if that stands for no "
                   "value, or types",
                   dt_quote(dt_column_name(columns, index)).text, dt_quote(value).text);
    columns->items[index].caution = dt_arena_copy(&columns->arena, dt_slice_of(caution.message)).data;
    return columns->items[index].caution != NULL;
}

static dt_poll refuse_value(pass *p, uint32_t column, uint32_t row, dt_slice value) {
    const dt_columns *columns = &p->table->columns;
    if (only_learns(p) && p->table->settings.skips_bad_rows) return DT_POLL_READY;
    uint32_t slot = (p->batch ? p->batch->row_count : 0) + row;
    if (dt_bit(p->refused, slot)) return DT_POLL_READY;
    p->refused[slot / 64] |= UINT64_C(1) << slot % 64;
    dt_type type = columns->items[column].declared;
    bool skips =
        dt_window_skips(&p->rows.window, value.data,
                        "column %s: cannot read %s as %s, which types asks for; check types%s and null_values",
                        dt_quote(dt_column_name(columns, column)).text, dt_quote(value).text, dt_type_name(type),
                        dt_type_is_number(type)                   ? ", decimal"
                        : type == DT_DATE || type == DT_TIMESTAMP ? ", date_format"
                                                                  : "");
    return skips ? DT_POLL_READY : DT_POLL_FAILED;
}

/* Converts into `vector`, or with none only learns. */
static dt_poll convert_words(pass *p, uint32_t index, const dt_fields *fields, dt_vector *vector, dt_fuel *fuel) {
    dt_columns *columns = &p->table->columns;
    dt_column *column = &columns->items[index];
    uint32_t first = vector ? p->batch->row_count : 0;
    uint64_t *words = vector ? vector->words + first : p->words;
    uint32_t miss_count =
        dt_convert_words(columns, column, only_learns(p), p->op.context->simd, fields, words, p->misses);
    dt_burn(fuel, WORD_FUEL * fields->count);
    for (uint32_t i = 0; i < miss_count; i++) {
        uint32_t row = p->misses[i];
        dt_slice field = dt_field_text(fields, row);
        dt_fit fit = DT_FIT_NULL;
        if (!dt_field_is_null(fields, field)) {
            dt_syntax json = dt_field_is_quoted(fields, field) ? DT_SYNTAX_JSON_STRING : DT_SYNTAX_JSON_BARE;
            dt_reading before = column->reading;
            fit = dt_column_take(columns, column, field, fields->is_json ? json : DT_SYNTAX_PLAIN, &words[row]);
            if (fit == DT_FIT_WIDENED && !only_learns(p)) word_widening(p, index, field, before);
            dt_burn(fuel, MISS_FUEL);
            if (fit == DT_FIT_WIDENED && is_text_for_good(column, false)) {
                dt_burn(fuel, JUDGED_VALUES * MISS_FUEL);
                if (!note_spoiler(p, index, fields, field, before.type)) return dt_poll_no_memory(p->op.context);
                if (is_text_for_good(column, fields->has_nested)) break;
            }
        }
        if (fit == DT_FIT_REFUSED && refuse_value(p, index, row, field) != DT_POLL_READY) return DT_POLL_FAILED;
        if (fit != DT_FIT_VALUE && vector) dt_vector_set_null(vector, first + row);
    }
    return DT_POLL_READY;
}

/* Text that was declared to be json. */
static dt_poll check_json(pass *p, uint32_t index, const dt_fields *fields, dt_vector *vector, dt_fuel *fuel) {
    for (uint32_t row = 0; row < fields->count; row++) {
        uint32_t slot = p->batch->row_count + row;
        dt_slice text = dt_text_slice(&vector->texts[slot]);
        dt_json_scanner scanner = dt_json_scan(text.data, text.size);
        dt_json_value value;
        dt_burn(fuel, 20 + 2 * text.size);
        if (text.size > 0 && dt_json_read_document(&scanner, &value)) continue;
        if (text.size > 0 && refuse_value(p, index, row, dt_field_text(fields, row)) != DT_POLL_READY)
            return DT_POLL_FAILED;
        dt_vector_set_null(vector, slot);
    }
    return DT_POLL_READY;
}

/* ---- Columns ---- */

static dt_poll learn_column(pass *p, uint32_t index, dt_fuel *fuel) {
    const dt_column *column = &p->table->columns.items[index];
    if (!dt_file_rows_has(&p->rows, index) || is_text_for_good(column, dt_layout_is_json(&p->rows.layout)))
        return DT_POLL_READY;
    dt_fields fields = dt_file_rows_fields(&p->rows, index, p->bounds);
    return is_text_for_good(column, fields.has_nested) ? DT_POLL_READY : convert_words(p, index, &fields, NULL, fuel);
}

static dt_vector *new_vector(pass *p, uint32_t index) {
    dt_memory *memory = p->op.context->memory;
    dt_type type = p->table->source.schema.fields[index].type;
    if (index < p->table->published) {
        return dt_file_rows_has(&p->rows, index) ? dt_vector_new(memory, type, p->capacity)
                                                 : dt_vector_new_null(memory, type);
    }
    dt_vector *name = dt_vector_new_constant(memory, type);
    if (!name || dt_vector_set_text(name, 0, dt_slice_of(dt_origin_name(&p->rows.input->origin)))) return name;
    dt_vector_release(name);
    return NULL;
}

static dt_poll convert_column(pass *p, uint32_t index, dt_vector **slot, dt_fuel *fuel) {
    if (!*slot) {
        *slot = new_vector(p, index);
        if (!*slot) return dt_poll_no_memory(p->op.context);
        dt_burn(fuel, VECTOR_FUEL);
    }
    dt_vector *vector = *slot;
    if (vector->form == DT_FORM_CONSTANT) return DT_POLL_READY;
    dt_fields fields = dt_file_rows_fields(&p->rows, index, p->bounds);
    if (!dt_type_is_text(vector->type)) return convert_words(p, index, &fields, vector, fuel);
    dt_poll poll =
        dt_convert_text(p->op.context, &fields, vector, p->batch->row_count, &p->text, p->misses, &p->heap_bytes, fuel);
    if (poll != DT_POLL_READY) return poll;
    if (vector->type == DT_JSON && !fields.is_json && p->table->columns.items[index].declared)
        return check_json(p, index, &fields, vector, fuel);
    return fields.has_nested ? learn_column(p, index, fuel) : poll;
}

static dt_poll convert_cut(pass *p, dt_fuel *fuel) {
    dt_table *table = p->table;
    /* Which rows are skipped must not depend on the columns in use. */
    bool checks_declared =
        table->settings.skips_bad_rows && (table->settings.types.count > 0 || table->settings.other_type);
    uint32_t count = dt_columns_count(&table->columns);
    uint32_t end = p->wanted_count + (p->is_survey || checks_declared || count > table->published ? count : 0);
    for (; p->next_column < end; p->next_column++) {
        if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
        dt_burn(fuel, COLUMN_FUEL);
        bool is_wanted = p->next_column < p->wanted_count;
        uint32_t index = is_wanted ? p->wanted[p->next_column] : p->next_column - p->wanted_count;
        dt_poll poll = DT_POLL_READY;
        if (is_wanted && !only_learns(p)) {
            poll = convert_column(p, index, &p->batch->columns[p->next_column], fuel);
        } else if (is_wanted ? index < table->published
                             : p->is_survey || index >= table->published ||
                                   (checks_declared && table->columns.items[index].declared)) {
            poll = learn_column(p, index, fuel);
        }
        if (poll != DT_POLL_READY) return poll;
    }
    p->has_cut = false;
    if (!only_learns(p)) p->batch->row_count += p->rows.count;
    return DT_POLL_READY;
}

/* ---- Files ---- */

static void open_input(pass *p) {
    dt_input **inputs = p->table->paths.inputs + p->next_input++;
    if (p->is_survey && inputs[0]->is_surveyed) return;
    const dt_layout *sibling = p->next_input > 1 ? &inputs[-1]->layout : NULL;
    dt_file_rows_open(&p->rows, p->op.context, inputs[0], sibling, &p->table->columns, only_learns(p));
}

static void close_input(pass *p) {
    p->text_bytes += p->rows.window.text_bytes;
    p->stored_bytes += p->rows.window.bytes.offset;
    p->reported_bytes = 0;
    dt_file_rows_close(&p->rows);
}

static bool is_past_extent(const pass *p) {
    const dt_window *window = &p->rows.window;
    return p->text_bytes + window->text_bytes - dt_window_size(window) >= p->extent.text_bytes ||
           p->stored_bytes + window->bytes.offset > p->extent.stored_bytes;
}

static bool all_types_are_declared(const pass *p) {
    const dt_columns *columns = &p->table->columns;
    for (uint32_t i = 0; i < dt_columns_count(columns); i++) {
        if (!columns->items[i].declared || columns->items[i].reading.style == DT_STYLE_UNCLEAR) return false;
    }
    return !dt_layout_is_json(&p->rows.layout);
}

static bool has_surveyed_enough(const pass *p) {
    const dt_file_rows *rows = &p->rows;
    const dt_window *window = &rows->window;
    if (rows->state != DT_FILE_AT_ROWS || rows->row_total == 0) return false;
    if (all_types_are_declared(p)) return true;
    if (!rows->input->origin.is_pipe)
        return window->text_bytes - dt_window_size(window) >= FILE_START_BYTES && is_past_extent(p);
    size_t share = DT_MIN(dt_memory_limit(p->op.context->memory) / 8, LARGEST_PIPE_SAMPLE);
    return window->bytes.offset >= share || (window->dry_polls_in_a_row > 0 && dt_window_is_trickle(window));
}

static void notice_new_columns(pass *p) {
    dt_table *table = p->table;
    uint32_t count = dt_columns_count(&table->columns);
    if (only_learns(p) || count == table->published) return;
    dt_quoted name = dt_quote(dt_column_name(&table->columns, table->published));
    dt_window_word(&p->rows.window, dt_window_text(&p->rows.window), &table->change, DT_TYPES_CHANGED,
                   "column %s first appears here, after the columns were fixed; name it with its type, as in types = "
                   "{[%s] = \"text\"}%s",
                   name.text, name.text, table->source.repeatable ? ", or pass infer = \"all\"" : "");
}

static dt_poll take_cut(pass *p, dt_fuel *fuel) {
    dt_table *table = p->table;
    uint32_t room = only_learns(p) ? DT_CUT_ROWS : p->capacity - (p->batch ? p->batch->row_count : 0);
    dt_poll poll = dt_file_rows_cut(&p->rows, DT_MIN(room, (uint32_t)DT_CUT_ROWS), fuel);
    if (!only_learns(p) && !p->rows.input->origin.is_pipe) {
        table->source.done += p->rows.window.bytes.offset - p->reported_bytes;
        p->reported_bytes = p->rows.window.bytes.offset;
    }
    table->names_are_suspect |= poll == DT_POLL_FAILED && p->op.context->error->code == DT_TYPES_CHANGED;
    if (poll != DT_POLL_READY) return poll;
    notice_new_columns(p);
    p->has_cut = p->rows.count > 0;
    p->next_column = 0;
    if (!p->has_cut || p->batch || only_learns(p)) return poll;
    p->batch = dt_batch_new(p->op.context->memory, p->wanted_count, 0);
    return p->batch ? poll : dt_poll_no_memory(p->op.context);
}

static dt_poll survey_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    (void)out;
    pass *p = (pass *)op;
    while (dt_fuel_remains(fuel)) {
        dt_burn(fuel, 50);
        if (!p->rows.input) {
            if (p->next_input == p->end_input) return DT_POLL_DONE;
            open_input(p);
            continue;
        }
        dt_poll poll = p->has_cut ? convert_cut(p, fuel) : take_cut(p, fuel);
        bool may_stop = !p->has_cut && (poll == DT_POLL_READY || dt_poll_is_dry(poll));
        if (p->looks_ahead && may_stop && is_past_extent(p)) return DT_POLL_DONE;
        if (poll == DT_POLL_DONE || (p->is_survey && may_stop && has_surveyed_enough(p))) {
            if (p->is_survey) p->rows.input->is_surveyed = poll == DT_POLL_DONE || p->rows.input->origin.is_pipe;
            close_input(p);
        } else if (poll != DT_POLL_READY) {
            return poll;
        }
    }
    return DT_POLL_YIELD;
}

static dt_poll look_ahead(pass *p, dt_fuel *fuel) {
    dt_table *table = p->table;
    if (!p->looks_ahead) {
        p->looks_ahead = true;
        p->extent = (dt_survey_spec){4 * (p->text_bytes + p->rows.window.text_bytes) + LEAST_LOOK_AHEAD, UINT64_MAX};
        if (table->settings.skips_bad_rows) p->rows.window.bad_rows = DT_BAD_ROWS_IGNORE;
        dt_batch_free(p->batch);
        p->batch = NULL;
    }
    dt_poll poll = table->can_restart ? survey_next(&p->op, fuel, NULL) : DT_POLL_DONE;
    if (poll != DT_POLL_DONE) return poll;
    *p->op.context->error = table->change;
    return DT_POLL_FAILED;
}

/* ---- Batches ---- */

/* READY with the batch, or with none if all of its rows were refused. */
static dt_poll hand_over(pass *p, dt_batch **out) {
    dt_batch *batch = p->batch;
    uint64_t any_refused = 0;
    for (size_t i = 0; i < DT_COUNT_OF(p->refused); i++) any_refused |= p->refused[i];
    if (any_refused) {
        uint32_t kept[DT_MAX_BATCH_ROWS], count = 0;
        for (uint32_t row = 0; row < batch->row_count; row++) {
            if (!dt_bit(p->refused, row)) kept[count++] = row;
        }
        memset(p->refused, 0, sizeof p->refused);
        if (count > 0 && !dt_batch_select(batch, kept, count)) return dt_poll_no_memory(p->op.context);
        batch->row_count = count;
    }
    *out = batch->row_count > 0 ? batch : NULL;
    if (!*out) dt_batch_free(batch);
    p->batch = NULL;
    p->heap_bytes = 0;
    return DT_POLL_READY;
}

static dt_poll scan_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    pass *p = (pass *)op;
    while (dt_fuel_remains(fuel)) {
        if (only_learns(p)) return look_ahead(p, fuel);
        if (!p->rows.input) {
            if (p->next_input == p->end_input) return DT_POLL_DONE;
            open_input(p);
        }
        dt_poll poll = p->has_cut ? convert_cut(p, fuel) : take_cut(p, fuel);
        if (poll == DT_POLL_DONE) close_input(p);
        bool is_full = poll == DT_POLL_READY && p->batch && !p->has_cut && !only_learns(p) &&
                       (p->batch->row_count == p->capacity || p->heap_bytes >= op->context->batch_bytes / 2);
        if (is_full || (p->batch && (poll == DT_POLL_DONE || dt_poll_is_dry(poll)))) poll = hand_over(p, out);
        if (*out || (poll != DT_POLL_READY && poll != DT_POLL_DONE)) return poll;
    }
    return DT_POLL_YIELD;
}

static void pass_clear(dt_operator *op) {
    pass *p = (pass *)op;
    dt_file_rows_close(&p->rows);
    dt_batch_free(p->batch);
}

dt_operator *dt_scan_new(dt_table *table, const dt_scan_spec *spec) {
    static const dt_operator_class methods = {.next = scan_next, .clear = pass_clear, .starts_stage = true};
    pass *p = dt_operator_new(table->source.context, &methods, sizeof *p, NULL, NULL);
    if (!p) return NULL;
    p->table = table;
    p->next_input = spec->first_split;
    p->end_input = spec->end_split;
    p->wanted = spec->columns;
    p->wanted_count = spec->column_count;
    size_t row_width = 0;
    for (uint32_t i = 0; i < spec->column_count; i++) {
        uint32_t index = spec->columns[i];
        row_width += dt_type_width(table->source.schema.fields[index].type);
        const char *caution = index < table->published ? table->columns.items[index].caution : NULL;
        if (caution) p->op.context->warn(p->op.context, caution);
    }
    p->capacity = dt_batch_rows_for(table->source.context, row_width);
    return &p->op;
}

dt_operator *dt_survey_new(dt_table *table, dt_survey_spec spec) {
    static const dt_operator_class methods = {.next = survey_next, .clear = pass_clear};
    pass *p = dt_operator_new(table->source.context, &methods, sizeof *p, NULL, NULL);
    if (!p) return NULL;
    p->table = table;
    p->end_input = table->paths.count;
    p->is_survey = true;
    p->extent = spec;
    return &p->op;
}
