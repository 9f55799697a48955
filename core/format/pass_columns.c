/* pass_columns.c: converts a cut column by column, and says what is wrong with the values that do not fit.
 * Learning runs the same conversions as reading, into scratch space, and skips the columns that are text already. */
#include "format/pass_columns.h"

#include "base/json.h"

enum { WORD_FUEL = 8, MISS_FUEL = 150, COLUMN_FUEL = 100, VECTOR_FUEL = 500, JUDGED_VALUES = 32 };

/* In JSON, a nested value can still make it json. */
static bool is_text_for_good(const dt_column *column, bool may_nest) {
    if (!dt_type_is_text(column->reading.type) || column->reading.style == DT_STYLE_UNCLEAR) return false;
    return !may_nest || column->declared || column->reading.type == DT_JSON;
}

/* ---- Values ---- */

static DT_COLD void word_widening(dt_pass *p, uint32_t column, dt_slice value, dt_reading before) {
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

static DT_COLD bool is_number(dt_slice text, dt_type declared, const dt_read_settings *settings) {
    dt_traits traits = dt_examine(text, DT_SYNTAX_PLAIN, DT_NOT_BOOL | DT_NOT_DATE, declared, settings).traits;
    return (traits & DT_HAS_DIGITS) && (traits & DT_NOT_NUMBER) != DT_NOT_NUMBER;
}

static DT_COLD bool is_date(dt_slice text, const dt_read_settings *settings) {
    dt_traits traits = dt_examine(text, DT_SYNTAX_PLAIN, DT_NOT_BOOL | DT_NOT_NUMBER, DT_NULL, settings).traits;
    return (traits & DT_HAS_VALUE) && (traits & DT_NOT_DATE) != DT_NOT_DATE;
}

/* Whether most values are dates, or else numbers, going by the start of this cut and the type before it. */
static DT_COLD bool is_mostly(const dt_pass *p, const dt_fields *fields, bool dates, bool were_so_far) {
    const dt_read_settings *settings = p->table->columns.settings;
    bool has_earlier_rows = p->rows.row_total > fields->count || p->next_input > 1;
    uint32_t alike = were_so_far && has_earlier_rows ? JUDGED_VALUES : 0, others = 0;
    for (uint32_t row = 0; row < DT_MIN(fields->count, (uint32_t)JUDGED_VALUES) && others < JUDGED_VALUES / 4; row++) {
        dt_slice field = dt_field_text(fields, row);
        bool is_alike = dates ? is_date(field, settings) : is_number(field, DT_NULL, settings);
        if (field.size > 0) *(is_alike ? &alike : &others) += 1;
    }
    return alike >= 3 * DT_MAX(others, 1U);
}

typedef struct spoiling {
    const char *though, *cure;
} spoiling;

/* How `value` has made text of a column, or NULL if that is no surprise. */
static const spoiling *explain_spoiler(const dt_pass *p, const dt_column *column, const dt_fields *fields,
                                       dt_slice value, dt_type before) {
    static const char for_a_word[] = "pass null_values if that stands for no value, or types";
    static const spoiling among_numbers = {"mostly numbers", for_a_word}, among_dates = {"mostly dates", for_a_word};
    static const spoiling two_marks = {"its values are numbers",
                                       "it has another decimal mark than those before it, so read files that differ "
                                       "in this one by one, and union them"};
    static const spoiling two_orders = {"its values are dates",
                                        "it has its day and month the other way round from those before it, so read "
                                        "files that differ in this one by one, and union them"};
    const dt_read_settings *settings = p->table->columns.settings;
    bool had_numbers = dt_type_is_number(before), had_dates = before == DT_DATE || before == DT_TIMESTAMP;
    if (had_dates && is_date(value, settings)) {
        return fields->is_json || dt_field_is_marked_text(fields, value) ? NULL : &two_orders;
    }
    if (is_number(value, DT_FLOAT64, settings)) {
        bool has_marks = column->traits & (DT_HAS_POINT | DT_HAS_COMMA);
        bool fits_no_mark =
            (column->traits & DT_NOT_NUMBER) == DT_NOT_NUMBER && !(column->traits & DT_HAS_HUGE_INTEGER);
        bool is_marked = fields->is_json ? dt_field_is_quoted(fields, value) : dt_field_is_marked_text(fields, value);
        bool is_mixed = had_numbers && has_marks && fits_no_mark && !is_marked && is_number(value, DT_NULL, settings);
        return is_mixed ? &two_marks : NULL;
    }
    if ((had_numbers || !fields->is_json) && is_mostly(p, fields, false, had_numbers)) return &among_numbers;
    return is_mostly(p, fields, true, had_dates) ? &among_dates : NULL;
}

/* A word among numbers or dates, such as "n/a" or "Total", makes them all text, which sorts and compares in another
 * way. So does a second spelling of them. */
static DT_COLD bool note_spoiler(dt_pass *p, uint32_t index, const dt_fields *fields, dt_slice value, dt_type before) {
    dt_columns *columns = &p->table->columns;
    dt_column *column = &columns->items[index];
    const spoiling *how = explain_spoiler(p, column, fields, value, before);
    if (!how) return true;
    dt_error caution;
    dt_window_word(&p->rows.window, value.data, &caution, DT_OK, "column %s is text, though %s, because of %s; %s",
                   dt_quote(dt_column_name(columns, index)).text, how->though, dt_quote(value).text, how->cure);
    column->caution = dt_arena_copy(&columns->arena, dt_slice_of(caution.message)).data;
    return column->caution != NULL;
}

static dt_poll refuse_value(dt_pass *p, uint32_t column, uint32_t row, dt_slice value) {
    const dt_columns *columns = &p->table->columns;
    if (dt_pass_only_learns(p) && p->table->settings.skips_bad_rows) return DT_POLL_READY;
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

/* ---- Values that may not be what the file meant. A scan warns of the first of each kind in a column. ---- */

static DT_COLD void warn_of_value(const dt_pass *p, uint32_t index, dt_slice value, const char *problem) {
    dt_window_warn(&p->rows.window, value.data, "column %s: %s %s",
                   dt_quote(dt_column_name(&p->table->columns, index)).text, dt_quote(value).text, problem);
}

/* Taking 1.250 for thousands on the word of other values is a guess, and a wrong one multiplies by 1000. Where commas
 * are delimiters, or only text has quotes, "1,2" is as likely to be a list. */
static void check_marks(const dt_pass *p, uint32_t index, const dt_fields *fields) {
    dt_column *column = &p->table->columns.items[index];
    if (!dt_type_is_number(column->reading.type) || p->table->settings.decimal) return;
    char delimiter = p->rows.layout.dialect.delimiter;
    bool has_decimal_comma = column->reading.style == DT_STYLE_SECOND;
    bool has_thousands = column->traits & (has_decimal_comma ? DT_HAS_POINT : DT_HAS_COMMA);
    bool is_in_doubt = has_thousands
                           ? !(column->traits & DT_HAS_SURE_THOUSANDS) && (has_decimal_comma || delimiter == ';')
                           : has_decimal_comma && !column->declared && (fields->marks_text || delimiter == ',');
    char mark = has_thousands && has_decimal_comma ? '.' : ',';
    for (uint32_t row = 0; is_in_doubt && row < fields->count && !column->warned_of_mark; row++) {
        dt_slice field = dt_field_text(fields, row);
        if (!(has_thousands || dt_field_is_quoted(fields, field)) || !memchr(field.data, mark, field.size)) continue;
        column->warned_of_mark = true;
        warn_of_value(
            p, index, field,
            has_thousands
                ? "is read as thousands, since other values have the other decimal mark; pass decimal"
                : "is read as a number with a decimal comma; pass decimal = \",\" if it is one, or else types");
    }
}

/* ---- Conversion ---- */

/* Converts into `vector`, or with none only learns. */
static dt_poll convert_words(dt_pass *p, uint32_t index, const dt_fields *fields, dt_vector *vector, dt_fuel *fuel) {
    dt_columns *columns = &p->table->columns;
    dt_column *column = &columns->items[index];
    uint32_t first = vector ? p->batch->row_count : 0;
    uint64_t *words = vector ? vector->words + first : p->words;
    uint32_t miss_count =
        dt_convert_words(columns, column, dt_pass_only_learns(p), p->op.context->simd, fields, words, p->misses);
    dt_burn(fuel, WORD_FUEL * fields->count);
    for (uint32_t i = 0; i < miss_count; i++) {
        uint32_t row = p->misses[i];
        dt_slice field = dt_field_text(fields, row);
        dt_fit fit = DT_FIT_NULL;
        if (!dt_field_is_null(fields, field)) {
            dt_field_syntax json = dt_field_is_quoted(fields, field) ? DT_SYNTAX_JSON_STRING : DT_SYNTAX_JSON_BARE;
            dt_field_syntax plain = dt_field_is_marked_text(fields, field) ? DT_SYNTAX_MARKED_TEXT : DT_SYNTAX_PLAIN;
            dt_reading before = column->reading;
            fit = dt_column_take(columns, column, field, fields->is_json ? json : plain, &words[row]);
            if (fit == DT_FIT_WIDENED && !dt_pass_only_learns(p)) word_widening(p, index, field, before);
            dt_burn(fuel, MISS_FUEL);
            if (fit == DT_FIT_WIDENED && is_text_for_good(column, false)) {
                dt_burn(fuel, 2 * JUDGED_VALUES * MISS_FUEL);
                if (!note_spoiler(p, index, fields, field, before.type)) return dt_poll_no_memory(p->op.context);
                if (is_text_for_good(column, fields->has_nested)) break;
            }
        }
        if (fit == DT_FIT_REFUSED && refuse_value(p, index, row, field) != DT_POLL_READY) return DT_POLL_FAILED;
        if (!vector || fit == DT_FIT_VALUE) continue;
        if (fit != DT_FIT_ROUNDED) {
            dt_vector_set_null(vector, first + row);
        } else if (!column->warned_of_digits && !dt_pass_only_learns(p)) {
            column->warned_of_digits = true;
            warn_of_value(p, index, field,
                          "loses digits as a float64; in types, name the column as text to keep them, or as float64");
        }
    }
    if (!dt_pass_only_learns(p) && vector) check_marks(p, index, fields);
    return DT_POLL_READY;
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
        if (text.size > 0 && refuse_value(p, index, row, dt_field_text(fields, row)) != DT_POLL_READY)
            return DT_POLL_FAILED;
        dt_vector_set_null(vector, slot);
    }
    return DT_POLL_READY;
}

/* ---- Columns ---- */

static dt_poll learn_column(dt_pass *p, uint32_t index, dt_fuel *fuel) {
    const dt_column *column = &p->table->columns.items[index];
    if (!dt_file_rows_has(&p->rows, index) || is_text_for_good(column, dt_layout_is_json(&p->rows.layout)))
        return DT_POLL_READY;
    dt_fields fields = dt_file_rows_fields(&p->rows, index, p->bounds);
    return is_text_for_good(column, fields.has_nested) ? DT_POLL_READY : convert_words(p, index, &fields, NULL, fuel);
}

static dt_vector *new_vector(dt_pass *p, uint32_t index) {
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

static dt_poll convert_column(dt_pass *p, uint32_t index, dt_vector **slot, dt_fuel *fuel) {
    if (!*slot) {
        *slot = new_vector(p, index);
        if (!*slot) return dt_poll_no_memory(p->op.context);
        dt_burn(fuel, VECTOR_FUEL);
    }
    dt_vector *vector = *slot;
    if (vector->form == DT_FORM_CONSTANT) return DT_POLL_READY;
    dt_fields fields = dt_file_rows_fields(&p->rows, index, p->bounds);
    if (!dt_type_is_text(vector->type)) return convert_words(p, index, &fields, vector, fuel);
    dt_column *column = &p->table->columns.items[index];
    const char *lone = NULL;
    fields.lone_surrogate = column->warned_of_surrogate ? NULL : &lone;
    dt_poll poll =
        dt_convert_text(p->op.context, &fields, vector, p->batch->row_count, &p->text, p->misses, &p->heap_bytes, fuel);
    if (lone) {
        column->warned_of_surrogate = true;
        warn_of_value(p, index, (dt_slice){lone, strlen("\\ud800")}, DT_JSON_LONE_SURROGATE);
    }
    if (poll != DT_POLL_READY) return poll;
    if (vector->type == DT_JSON && !fields.is_json && column->declared)
        return check_json(p, index, &fields, vector, fuel);
    return fields.has_nested ? learn_column(p, index, fuel) : poll;
}

dt_poll dt_pass_convert_cut(dt_pass *p, dt_fuel *fuel) {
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
        if (is_wanted && !dt_pass_only_learns(p)) {
            poll = convert_column(p, index, &p->batch->columns[p->next_column], fuel);
        } else if (is_wanted ? index < table->published
                             : p->is_survey || index >= table->published ||
                                   (checks_declared && table->columns.items[index].declared)) {
            poll = learn_column(p, index, fuel);
        }
        if (poll != DT_POLL_READY) return poll;
    }
    p->has_cut = false;
    if (!dt_pass_only_learns(p)) p->batch->row_count += p->rows.count;
    return DT_POLL_READY;
}
