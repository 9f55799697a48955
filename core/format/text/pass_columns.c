/* pass_columns.c: converts a cut column by column, and says what is wrong with the values that do not fit.
 * Learning runs the same conversions as reading, into scratch space, and skips the columns that are text already. */
/* Optimise: rows */
#include "format/text/pass_columns.h"

#include "base/json.h"
#include "format/folder_keys.h"
#include "format/text/strays.h"
#include "types/ticks.h"

enum { WORD_FUEL = 8, LONG_FUEL = 40, MISS_FUEL = 150, COLUMN_FUEL = 100, VECTOR_FUEL = 500 };

/* ---- Values ---- */

static DT_COLD void word_widening(dt_pass *p, uint32_t column, dt_slice value, dt_reading before) {
    dt_columns *columns = &p->table->columns;
    dt_quoted name = dt_quote(dt_column_name(columns, column));
    dt_type type = columns->items[column].reading.type;
    dt_window_word(&p->rows.window, value.data, &p->table->change, DT_TYPES_CHANGED, "column %s: ", name.text);
    dt_doubt doubt = columns->items[column].reading.doubt;
    if (doubt == DT_DOUBT_NANOS_OR_RANGE) {
        dt_error_append(&p->table->change,
                        "with %s it has both nanoseconds and times outside " DT_TIMESTAMP_NS_RANGE
                        "; to drop the nanoseconds, name it as timestamp in types",
                        dt_quote(value).text);
        return;
    }
    if (type == before.type || dt_is_ambiguity(doubt)) {
        bool is_date = dt_is_ambiguity(doubt) ? dt_is_doubt_of_dates(doubt) : !dt_type_is_number(type);
        dt_error_append(&p->table->change, "%s is not spelled as the rows before it were read; pass %s",
                        dt_quote(value).text, is_date ? "a date_format or types" : "the decimal option or types");
        return;
    }
    if (before.type == DT_NULL || before.doubt == DT_DOUBT_NO_VALUES) {
        dt_error_append(&p->table->change, "%s is its first value, too late to give it a type", dt_quote(value).text);
    } else {
        dt_error_append(&p->table->change, "cannot read %s as %s, the type of the rows before it", dt_quote(value).text,
                        dt_spell_type(before.type).text);
    }
    dt_error_append(&p->table->change, "; pass types = {[%s] = \"%s\"} to keep such values%s", name.text,
                    dt_spell_type(type).text, p->table->source->repeatable ? ", or infer = \"all\"" : "");
}

/* Keeps the place of the value that has raised a doubt, for the message if that doubt stays. */
static DT_COLD bool note_witness(dt_pass *p, dt_column *column, dt_slice value) {
    dt_error place;
    dt_window_word(&p->rows.window, value.data, &place, DT_OK, "with values such as %s,", dt_quote(value).text);
    column->witness = dt_arena_copy(&p->table->columns.arena, dt_slice_of(place.message)).data;
    return column->witness != NULL;
}

/* For a value that has changed its column's reading. False when there is no memory. */
static DT_COLD bool note_change(dt_pass *p, uint32_t index, const dt_fields *fields, dt_slice value, dt_reading before,
                                dt_fit fit, dt_fuel *fuel) {
    dt_columns *columns = &p->table->columns;
    dt_column *column = &columns->items[index];
    bool is_scanning = !dt_pass_only_learns(p);
    if (fit == DT_FIT_WIDENED && is_scanning) word_widening(p, index, value, before);
    if (column->reading.doubt > DT_DOUBT_NO_VALUES) return note_witness(p, column, value);
    if (column->reading.type != DT_TEXT || column->reading.doubt) return true;
    dt_stray stray = {index, fields, value, before, p->rows.row_total > fields->count || p->text_bytes > 0};
    if (!dt_note_stray(columns, &stray, &p->rows.window, fuel)) return false;
    const char *warning = dt_inference_warning(&column->inference);
    if (warning && is_scanning && fit != DT_FIT_WIDENED) p->op.context->warn(p->op.context, warning);
    return true;
}

dt_poll dt_pass_refuse_value(dt_pass *p, uint32_t column, uint32_t row, dt_slice value, const char *reason) {
    const dt_columns *columns = &p->table->columns;
    if (dt_pass_only_learns(p) && p->table->settings.on_error == DT_ON_ERROR_SKIP) return DT_POLL_READY;
    uint32_t slot = (p->batch ? p->batch->row_count : 0) + row;
    if (dt_bit(p->refused, slot)) return DT_POLL_READY;
    p->refused[slot / 64] |= UINT64_C(1) << slot % 64;
    dt_type type = columns->items[column].declared;
    bool is_any_decimal = type == DT_ANY_DECIMAL;
    if (dt_type_is_decimal(type) && !is_any_decimal)
        reason = "reading rounds nothing, and a bare \"decimal\" takes the digits that the file has";
    if (type == DT_TIMESTAMP_NS) reason = "that type runs from " DT_TIMESTAMP_NS_RANGE;
    bool skips =
        dt_window_skips(&p->rows.window, value.data,
                        "column %s: cannot read %s as %s, which types asks for; %s%scheck types%s and null_values",
                        dt_quote(dt_column_name(columns, column)).text, dt_quote(value).text,
                        is_any_decimal ? "a decimal of up to 38 digits" : dt_spell_type(type).text,
                        reason ? reason : "", reason ? "; " : "",
                        dt_type_is_number(type)     ? ", decimal"
                        : dt_type_is_datetime(type) ? ", date_format"
                                                    : "");
    return skips ? DT_POLL_READY : DT_POLL_FAILED;
}

/* For a value that may not be what the file meant. A scan warns of the first of each kind in a column. */
static DT_COLD void warn_of_value(const dt_pass *p, uint32_t index, dt_slice value, const char *problem) {
    dt_window_warn(&p->rows.window, value.data, "column %s: %s %s",
                   dt_quote(dt_column_name(&p->table->columns, index)).text, dt_quote(value).text, problem);
}

/* ---- Conversion ---- */

/* Where more could have been seen, the column might have been a decimal. So only there is rounding an error. */
static DT_COLD dt_poll note_rounding(dt_pass *p, uint32_t index, dt_slice value) {
    dt_columns *columns = &p->table->columns;
    dt_column *column = &columns->items[index];
    if (!dt_column_is_partly_seen(columns, column)) {
        column->warned_of_digits = true;
        warn_of_value(p, index, value,
                      "loses digits as a float64; in types, name the column as decimal or text to keep them, or as "
                      "float64");
        return DT_POLL_READY;
    }
    dt_window_word(&p->rows.window, value.data, p->op.context->error, DT_BAD_DATA,
                   "column %s: %s loses digits as a float64, which the column is since the job can neither see all "
                   "of its values nor start over; in types, name it as a decimal such as decimal(38,2) to keep them, "
                   "or as float64",
                   dt_quote(dt_column_name(columns, index)).text, dt_quote(value).text);
    return DT_POLL_FAILED;
}

static bool pack_views(dt_pass *p, dt_vector *vector, uint32_t count) {
    size_t before = vector->heap ? vector->heap->bytes : 0;
    for (uint32_t row = 0, slot = p->batch->row_count; row < count; row++, slot++) {
        dt_int128 word = {p->words[row], p->highs[row]};
        if (dt_vector_has_value(vector, slot) && !dt_store_word(vector, slot, word)) return false;
    }
    p->heap_bytes += (vector->heap ? vector->heap->bytes : 0) - before;
    return true;
}

/* Converts into `vector`, or with none only learns. */
static dt_poll convert_words(dt_pass *p, uint32_t index, const dt_fields *fields, dt_vector *vector, dt_fuel *fuel) {
    enum { FEW_MISSES = 8 };
    dt_columns *columns = &p->table->columns;
    dt_column *column = &columns->items[index];
    uint32_t first = vector ? p->batch->row_count : 0;
    bool is_view = vector && dt_type_is_view(vector->type);
    dt_words out = {vector && !is_view ? vector->words + first : p->words, p->highs, p->misses};
    uint32_t miss_count = dt_convert_words(columns, column, dt_pass_only_learns(p), p->op.context->simd, fields, out);
    dt_burn(fuel,
            (dt_type_id(column->reading.type) == DT_DECIMAL128 || column->reading.type == DT_TIMESTAMP_NS ? LONG_FUEL
                                                                                                          : WORD_FUEL) *
                fields->count);
    if (columns->settings->zone) dt_burn(fuel, dt_zone_take_work(columns->settings->zone));
    for (uint32_t i = 0; i < miss_count; i++) {
        uint32_t row = p->misses[i];
        dt_slice field = dt_field_text(fields, row);
        dt_fit fit = DT_FIT_NULL;
        if (!dt_field_is_null(fields, field)) {
            dt_reading before = column->reading;
            dt_int128 word = {0};
            fit = dt_column_take(columns, column, field, dt_syntax_of_field(fields, field),
                                 p->rows.layout.dialect.delimiter, &word);
            out.words[row] = word.low;
            out.highs[row] = word.high;
            dt_burn(fuel, MISS_FUEL);
            if (fit == DT_FIT_WIDENED || column->reading.doubt != before.doubt) {
                if (!note_change(p, index, fields, field, before, fit, fuel)) return dt_poll_no_memory(p->op.context);
                if (dt_column_is_text_for_good(column, fields->has_nested)) return DT_POLL_READY;
                /* The first values give a type, for which there is a short cut. */
                if (!vector && before.type != column->reading.type && (before.type == DT_NULL || i < FEW_MISSES))
                    return convert_words(p, index, fields, NULL, fuel);
            }
        }
        if (fit == DT_FIT_REFUSED && dt_pass_refuse_value(p, index, row, field, NULL) != DT_POLL_READY)
            return DT_POLL_FAILED;
        if (!vector || fit == DT_FIT_VALUE) continue;
        if (fit != DT_FIT_ROUNDED) {
            dt_vector_set_null(vector, first + row);
        } else if (!column->warned_of_digits && !dt_pass_only_learns(p) &&
                   note_rounding(p, index, field) != DT_POLL_READY) {
            return DT_POLL_FAILED;
        }
    }
    return !is_view || pack_views(p, vector, fields->count) ? DT_POLL_READY : dt_poll_no_memory(p->op.context);
}

/* Text that was declared to be json. */
static dt_poll check_json(dt_pass *p, uint32_t index, const dt_fields *fields, dt_vector *vector, dt_fuel *fuel) {
    for (uint32_t row = 0; row < fields->count; row++) {
        uint32_t slot = p->batch->row_count + row;
        dt_slice text = dt_text_slice(&vector->texts[slot]);
        dt_json_scanner scanner = dt_json_scan(text.data, text.size);
        dt_json_value value;
        dt_burn(fuel, 20 + 2 * text.size);
        if (text.size > 0 && dt_json_read_document(&scanner, &value)) continue;
        if (text.size > 0 && dt_pass_refuse_value(p, index, row, dt_field_text(fields, row), NULL) != DT_POLL_READY)
            return DT_POLL_FAILED;
        dt_vector_set_null(vector, slot);
    }
    return DT_POLL_READY;
}

/* ---- Columns ---- */

static dt_poll learn_column(dt_pass *p, uint32_t index, uint32_t position, dt_fuel *fuel) {
    const dt_column *column = &p->table->columns.items[index];
    if (position == DT_NO_COLUMN || dt_column_is_text_for_good(column, dt_layout_is_json(&p->rows.layout)))
        return DT_POLL_READY;
    dt_fields fields = dt_file_rows_fields(&p->rows, position, p->bounds);
    if (dt_type_is_nested(column->declared))
        return dt_pass_only_learns(p) ? DT_POLL_READY : dt_pass_convert_nested(p, index, &fields, NULL, fuel);
    return dt_column_is_text_for_good(column, fields.has_nested) ? DT_POLL_READY
                                                                 : convert_words(p, index, &fields, NULL, fuel);
}

/* A constant, for a column that comes from the file's path, or else NULL. False when there is no memory. */
static bool find_path_column(dt_pass *p, uint32_t index, dt_vector **out) {
    dt_memory *memory = p->op.context->memory;
    if (index < p->table->published) return dt_folder_column(&p->table->columns, index, p->rows.input, memory, out);
    *out = dt_vector_new_constant(memory, DT_TEXT);
    return *out && dt_vector_set_text(*out, 0, dt_slice_of(dt_origin_name(&p->rows.input->origin)));
}

static void set_nulls(dt_vector *vector, uint32_t first, uint32_t count) {
    for (uint32_t row = first; row < first + count; row++) dt_vector_set_null(vector, row);
}

/* A column stays a constant NULL until a cut has it. Sets `*position` if there are values to convert. */
static dt_poll prepare_vector(dt_pass *p, uint32_t index, dt_vector **slot, uint32_t *position, dt_fuel *fuel) {
    dt_context *context = p->op.context;
    dt_type type = p->table->source->schema.fields[index].type;
    uint64_t *from_path = &p->from_path[p->next_column / 64], bit = UINT64_C(1) << p->next_column % 64;
    *position = DT_NO_COLUMN;
    if (!*slot) {
        if (!find_path_column(p, index, slot)) return dt_poll_no_memory(context);
        *from_path = *slot ? *from_path | bit : *from_path & ~bit;
    }
    if (*from_path & bit) return DT_POLL_READY;
    *position = dt_file_rows_position_of(&p->rows, index);
    bool is_flat = *slot && (*slot)->form == DT_FORM_FLAT;
    if (*position == DT_NO_COLUMN) {
        if (is_flat) set_nulls(*slot, p->batch->row_count, p->rows.count);
        if (!*slot) *slot = dt_vector_new_null(context->memory, type);
    } else if (!is_flat) {
        dt_vector_release(*slot);
        *slot = dt_vector_new(context->memory, type, p->capacity);
        if (*slot) set_nulls(*slot, 0, p->batch->row_count);
        dt_burn(fuel, VECTOR_FUEL + 2 * p->batch->row_count);
    }
    return *slot ? DT_POLL_READY : dt_poll_no_memory(context);
}

static dt_poll convert_column(dt_pass *p, uint32_t index, dt_vector **slot, dt_fuel *fuel) {
    uint32_t position;
    dt_poll poll = prepare_vector(p, index, slot, &position, fuel);
    dt_vector *vector = *slot;
    if (!vector || position == DT_NO_COLUMN) return poll;
    dt_fields fields = dt_file_rows_fields(&p->rows, position, p->bounds);
    if (dt_type_is_nested(vector->type)) return dt_pass_convert_nested(p, index, &fields, vector, fuel);
    if (!dt_type_is_text(vector->type)) return convert_words(p, index, &fields, vector, fuel);
    dt_column *column = &p->table->columns.items[index];
    const char *lone = NULL;
    fields.lone_surrogate = column->warned_of_surrogate ? NULL : &lone;
    poll =
        dt_convert_text(p->op.context, &fields, vector, p->batch->row_count, &p->text, p->misses, &p->heap_bytes, fuel);
    if (lone) {
        column->warned_of_surrogate = true;
        warn_of_value(p, index, (dt_slice){lone, strlen("\\ud800")}, DT_JSON_LONE_SURROGATE);
    }
    if (poll != DT_POLL_READY) return poll;
    if (vector->type == DT_JSON && !fields.is_json && column->declared)
        return check_json(p, index, &fields, vector, fuel);
    return dt_column_is_text_for_good(column, fields.has_nested) ? poll : learn_column(p, index, position, fuel);
}

void dt_pass_compare_folder_keys(dt_pass *p, dt_fuel *fuel) {
    dt_columns *columns = &p->table->columns;
    dt_folder_key key;
    for (key.bit = key.next = 0; dt_next_folder_key(p->rows.input, &key);) {
        uint32_t index = dt_columns_find(columns, key.name);
        uint32_t position = index == DT_NO_COLUMN ? index : dt_file_rows_position_of(&p->rows, index);
        if (position == DT_NO_COLUMN) continue;
        dt_fields fields = dt_file_rows_fields(&p->rows, position, p->bounds);
        dt_column *column = &columns->items[index];
        dt_input *input = p->rows.input;
        uint64_t before = input->differing_keys;
        for (uint32_t row = 0; row < fields.count && key.value.data; row++)
            input->differing_keys |= dt_slice_equals(dt_field_text(&fields, row), key.value) ? 0 : key.bit;
        /* A filter skips files unseen, so only the first can show that the folders do not tell the values. */
        bool files_win = p->table->paths->inputs[0]->differing_keys & key.bit;
        bool is_overruled = !files_win && (input->differing_keys & key.bit);
        input->held_keys = is_overruled ? input->held_keys & ~key.bit : input->held_keys | key.bit;
        column->is_held_key |= !is_overruled;
        column->differs_from_folder |= files_win;
        if (is_overruled && before != input->differing_keys && !fields.has_escapes)
            warn_of_value(p, index, dt_field_text(&fields, 0),
                          "is in a file that differs from its folder's name, which counts");
        dt_burn(fuel, WORD_FUEL * fields.count);
    }
}

static dt_poll take_wanted_column(dt_pass *p, dt_fuel *fuel) {
    uint32_t index = p->wanted[p->next_column];
    if (!dt_pass_only_learns(p)) return convert_column(p, index, &p->batch->columns[p->next_column], fuel);
    return index < p->table->published ? learn_column(p, index, dt_file_rows_position_of(&p->rows, index), fuel)
                                       : DT_POLL_READY;
}

dt_poll dt_pass_convert_cut(dt_pass *p, dt_fuel *fuel) {
    dt_table *table = p->table;
    /* Which rows are skipped must not depend on the columns in use. */
    bool checks_declared =
        table->settings.on_error == DT_ON_ERROR_SKIP && (table->settings.types.count > 0 || table->settings.other_type);
    bool learns_others = p->is_survey || checks_declared || dt_columns_count(&table->columns) > table->published;
    uint32_t end = p->wanted_count + (learns_others ? dt_file_rows_width(&p->rows) : 0);
    for (; p->next_column < end; p->next_column++) {
        if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
        dt_burn(fuel, COLUMN_FUEL);
        dt_poll poll = DT_POLL_READY;
        if (p->next_column < p->wanted_count) {
            poll = take_wanted_column(p, fuel);
        } else {
            uint32_t position = p->next_column - p->wanted_count, index = dt_file_rows_column_at(&p->rows, position);
            if (index == DT_NO_COLUMN) continue;
            if (p->is_survey || index >= table->published || (checks_declared && table->columns.items[index].declared))
                poll = learn_column(p, index, position, fuel);
        }
        if (poll != DT_POLL_READY) return poll;
    }
    p->has_cut = false;
    if (!dt_pass_only_learns(p)) p->batch->row_count += p->rows.count;
    return DT_POLL_READY;
}
