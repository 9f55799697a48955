/* columns.c: adding columns, widening them, and deciding what their values leave open. */
#include "format/text/columns.h"

#include "format/text/fields.h"
#include "types/ticks.h"

enum { LONGEST_NAME = 32 * 1024 };

bool dt_columns_init(dt_columns *columns, dt_memory *memory, const dt_read_settings *settings) {
    *columns = (dt_columns){.settings = settings,
                            .arena = {.memory = memory},
                            .names = {.memory = memory},
                            .declared = {.memory = memory},
                            .conventions = {.is_given = settings->decimal != 0}};
    for (uint32_t i = settings->types.count; i-- > 0;) { /* The last mention wins. */
        const dt_field *field = &settings->types.fields[i];
        if (dt_name_table_find(&columns->declared, field->name)) continue;
        if (!dt_name_table_add(&columns->declared, field->name, i)) return false;
    }
    return true;
}

void dt_columns_clear(dt_columns *columns) {
    dt_name_table_clear(&columns->names);
    dt_name_table_clear(&columns->declared);
    dt_arena_clear(&columns->arena);
    columns->items = NULL;
}

static dt_traits ruled_out_by(dt_type declared) {
    if (declared == DT_NULL) return 0;
    if (declared == DT_BOOL) return DT_NOT_NUMBER | DT_NOT_DATE;
    if (dt_type_is_number(declared)) return DT_NOT_BOOL | DT_NOT_DATE;
    if (!dt_type_is_temporal(declared)) return DT_ONLY_TEXT;
    return DT_NOT_BOOL | DT_NOT_NUMBER | (declared == DT_TIME ? DT_LACKS_DAY : DT_HAS_DAY);
}

static dt_reading decide(const dt_columns *columns, const dt_column *column, dt_traits traits,
                         const dt_digits digits[2]) {
    dt_conventions conventions = columns->conventions;
    conventions.is_partly_seen = dt_column_is_partly_seen(columns, column);
    return dt_decide(traits, digits, column->declared, conventions);
}

bool dt_columns_add(dt_columns *columns, dt_slice name) {
    uint32_t index = dt_columns_count(columns);
    const struct dt_name *mention = dt_name_table_find(&columns->declared, name);
    dt_type declared = mention ? columns->settings->types.fields[mention->number].type : columns->settings->other_type;
    if (!declared && columns->settings->format == DT_FORMAT_LINES) declared = DT_TEXT;
    dt_column *items = dt_arena_extend(&columns->arena, columns->items, index, sizeof *items);
    if (!items) return false;
    columns->items = items;
    dt_column *column = &items[index];
    *column = (dt_column){.declared = declared, .traits = ruled_out_by(declared)};
    column->reading = (dt_reading){decide(columns, column, 0, column->digits).type, DT_STYLE_EITHER, DT_DOUBT_NONE};
    name = dt_arena_copy(&columns->arena, name);
    return name.data && dt_name_table_add(&columns->names, name, index);
}

dt_poll dt_columns_intern(dt_columns *columns, dt_slice name, const dt_window *window, const char *at,
                          uint32_t *index) {
    dt_context *context = window->bytes.context;
    if (name.size > LONGEST_NAME) {
        dt_window_word(window, at, context->error, DT_BAD_DATA,
                       "the column name %s is longer than the limit of 32KB; check the format and header options",
                       dt_quote(name).text);
        return DT_POLL_FAILED;
    }
    const struct dt_name *known = dt_name_table_find(&columns->names, name);
    *index = known ? known->number : dt_columns_count(columns);
    if (*index == DT_MAX_COLUMNS) {
        dt_window_word(window, at, context->error, DT_BAD_DATA,
                       "%s would be one more than the limit of %d columns; if the keys are data, read with format = "
                       "\"lines\" and cast the line to json",
                       dt_quote(name).text, DT_MAX_COLUMNS);
        return DT_POLL_FAILED;
    }
    return known || dt_columns_add(columns, name) ? DT_POLL_READY : dt_poll_no_memory(context);
}

static bool is_rounded(const dt_column *column, const dt_examined *value, uint64_t word) {
    if (column->reading.type != DT_FLOAT64 || column->declared) return false;
    if (!dt_column_floats_decimals(column)) return value->traits & DT_LOSES_DIGITS;
    return !dt_float_spells(word, &value->numbers[dt_side_of(column->reading)]);
}

dt_fit dt_column_take(const dt_columns *columns, dt_column *column, dt_slice text, dt_field_syntax syntax,
                      char delimiter, dt_int128 *word) {
    /* Marks can be most of a column, and only the first is news. */
    bool knows_marks = (column->traits & DT_HAS_MISSING) && !dt_type_is_text(column->reading.type);
    if (knows_marks && syntax != DT_SYNTAX_MARKED_TEXT && dt_is_missing_mark(text)) return DT_FIT_NULL;
    dt_examined value = dt_examine(text, syntax, column->traits, column->declared, columns->settings);
    dt_traits traits = column->traits | value.traits | dt_traits_among(delimiter, syntax, value.traits);
    const dt_digits digits[2] = {dt_digits_union(column->digits[0], value.numbers[0].digits),
                                 dt_digits_union(column->digits[1], value.numbers[1].digits)};
    bool is_news = traits != column->traits || memcmp(digits, column->digits, sizeof digits) != 0;
    dt_reading before = column->reading, after = is_news ? decide(columns, column, traits, digits) : before;
    bool is_text = dt_type_is_text(after.type);
    dt_word_result result = is_text ? DT_WORD_NULL : dt_value_word(&value, after, columns->settings->zone, word);
    if (result == DT_WORD_REFUSED) return DT_FIT_REFUSED;
    column->traits = traits;
    memcpy(column->digits, digits, sizeof digits);
    column->reading = after;
    bool keeps_style = after.doubt == before.doubt && (after.style == before.style || before.style == DT_STYLE_EITHER);
    /* Text stays the same text, but an order that was allowed may no longer be. */
    if (is_text)
        keeps_style = !column->inference.is_ordered || !dt_is_ambiguity(after.doubt) || dt_is_ambiguity(before.doubt);
    if (after.type != before.type || !keeps_style) return DT_FIT_WIDENED;
    if (result == DT_WORD_NULL) return DT_FIT_NULL;
    return is_rounded(column, &value, word->low) ? DT_FIT_ROUNDED : DT_FIT_VALUE;
}

bool dt_columns_settle(dt_columns *columns) {
    dt_column *end = columns->items ? columns->items + dt_columns_count(columns) : NULL;
    bool proves_point = false, proves_comma = false, is_ambiguous = false;
    dt_traits all = 0;
    for (const dt_column *column = columns->items; column != end; column++) {
        char mark = column->reading.doubt == DT_DOUBT_QUOTES ? 0 : dt_proven_mark(column->traits);
        proves_point |= mark == '.';
        proves_comma |= mark == ',';
        all |= column->traits;
    }
    /* Files with semicolons do not speak for those with commas. */
    proves_comma &= proves_point || !(all & DT_POINT_AMONG_COMMAS) || !(all & DT_MARK_AMONG_SEMICOLONS);
    columns->conventions.mark = proves_point == proves_comma ? 0 : proves_point ? '.' : ',';
    for (dt_column *column = columns->items; column != end; column++) {
        if (column->is_settled) continue;
        column->reading = decide(columns, column, column->traits, column->digits);
        column->is_settled = column->reading.doubt == DT_DOUBT_QUOTES;
        is_ambiguous |= dt_is_ambiguity(column->reading.doubt);
    }
    return is_ambiguous;
}

static const char *const doubts[DT_DOUBT_COUNT] = {
    [DT_DOUBT_NO_VALUES] = "is text, since it holds only marks such as NA; name it in types to say what it is",
    [DT_DOUBT_QUOTES] = "is text, since its values are in quotes; name it in types to say what it is",
    [DT_DOUBT_DAY_OR_MONTH] = "could have its dates day-first or month-first; pass a date_format such as \"%d/%m/%Y\" "
                              "or \"%m/%d/%Y\"",
    [DT_DOUBT_DAY_OR_YEAR] = "could have its day, month and year in more than one order; pass a date_format such as "
                             "\"%d/%m/%y\", \"%m/%d/%y\" or \"%y/%m/%d\"",
    [DT_DOUBT_DATE_FORMAT] = "could hold dates, but has no date_format that fits them; pass one such as \"%d/%m/%Y\" "
                             "or \"%y-%m-%d\", with %Y for a year of four digits and %y for one of two",
    [DT_DOUBT_NANOS_OR_RANGE] =
        ("has nanoseconds, and also times outside " DT_TIMESTAMP_NS_RANGE
         ", the range of a timestamp_ns; to drop the nanoseconds, name it as timestamp in types"),
    [DT_DOUBT_POINT] = "could have points for decimals or for thousands; pass decimal = \".\" or decimal = \",\"",
    [DT_DOUBT_COMMA] = "could have commas for decimals or for thousands; pass decimal = \",\" or decimal = \".\"",
    [DT_DOUBT_LIST] = "could hold lists, or numbers with a decimal comma; for numbers, pass decimal = \",\"",
    [DT_DOUBT_SPACES] = "could hold codes, or numbers with spaces between their thousands; for numbers, name it as "
                        "int64 in types",
    [DT_DOUBT_SIGNS] = "could hold codes, or negative numbers; for numbers, name it as int64 in types",
    [DT_DOUBT_UNITS] = "mixes units, or percentages and other numbers; to drop the units, name it as decimal in types",
};

static bool explain_doubt(dt_columns *columns, uint32_t index, dt_error *reason) {
    dt_column *column = &columns->items[index];
    dt_doubt doubt = column->reading.doubt;
    dt_fail(reason, DT_BAD_DATA, "column %s %s", dt_quote(dt_column_name(columns, index)).text, doubts[doubt]);
    if (dt_is_ambiguity(doubt) && !column->declared) dt_error_append(reason, ", or name it as text in types");
    if (column->witness) dt_error_prepend(reason, "%s ", column->witness);
    column->inference.reason = dt_arena_copy(&columns->arena, dt_slice_of(reason->message)).data;
    return column->inference.reason != NULL;
}

dt_poll dt_column_conclude(dt_columns *columns, uint32_t index, dt_context *context) {
    dt_column *column = &columns->items[index];
    dt_inference *inference = &column->inference;
    dt_doubt doubt = column->reading.doubt;
    dt_error reason;
    inference->is_ordered = false;
    if (doubt == DT_DOUBT_NONE || doubt == DT_DOUBT_NO_VALUES) {
        bool is_typed = column->reading.type != DT_NULL && !dt_type_is_text(column->reading.type);
        bool can_be_spelled = is_typed && !column->declared && !column->was_disputed;
        if (is_typed || (inference->kind == DT_INFERRED_PLAINLY && !column->was_disputed))
            *inference = (dt_inference){.kind = can_be_spelled ? DT_INFERRED_TYPED : DT_INFERRED_PLAINLY};
        return !doubt || explain_doubt(columns, index, &reason) ? DT_POLL_READY : dt_poll_no_memory(context);
    }
    if (!explain_doubt(columns, index, &reason)) return dt_poll_no_memory(context);
    if (column->declared) return dt_poll_fail(context, DT_BAD_DATA, "%s", reason.message);
    column->is_settled = true;
    inference->is_surprising = doubt != DT_DOUBT_QUOTES && doubt != DT_DOUBT_SPACES && doubt != DT_DOUBT_SIGNS;
    inference->kind = doubt != DT_DOUBT_QUOTES               ? DT_INFERRED_AMBIGUOUS
                      : dt_sorts_unlike_text(column->traits) ? DT_INFERRED_QUOTED_VALUES
                                                             : DT_INFERRED_QUOTED_CODES;
    return DT_POLL_READY;
}

bool dt_columns_reconsider(dt_columns *columns, bool *lacks_values) {
    bool has_changed = *lacks_values = false;
    for (uint32_t i = 0; i < dt_columns_count(columns); i++) {
        dt_column *column = &columns->items[i];
        if (!column->inference.is_disputed) continue;
        dt_inference inference = {0};
        if (column->inference.kind == DT_INFERRED_TYPED) {
            column->declared = DT_TEXT;
            column->traits |= DT_ONLY_TEXT;
            dt_error reason;
            dt_fail(&reason, DT_OK,
                    "column %s is read as text here, since the job matches it with text, and so sorts as text; "
                    "name it in types to say what it is",
                    dt_quote(dt_column_name(columns, i)).text);
            inference.reason = dt_arena_copy(&columns->arena, dt_slice_of(reason.message)).data;
            if (!inference.reason)
                inference.reason = "a column is read as text here, since the job matches it with text";
            if (dt_type_is_number(column->reading.type) || dt_sorts_unlike_text(column->traits))
                inference.kind = DT_INFERRED_STRAYS;
        }
        column->traits |= DT_HAS_UNQUOTED;
        column->inference = inference;
        *lacks_values |= column->is_settled;
        column->is_settled = false;
        column->was_disputed = has_changed = true;
    }
    return has_changed;
}
