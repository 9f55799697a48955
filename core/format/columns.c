/* columns.c: adding columns, widening them, and deciding what their values leave open. */
#include "format/columns.h"

#include "format/fields.h"

enum { LONGEST_NAME = 32 * 1024 };

bool dt_columns_init(dt_columns *columns, dt_memory *memory, const dt_read_settings *settings) {
    *columns = (dt_columns){
        .settings = settings, .arena = {.memory = memory}, .names = {.memory = memory}, .declared = {.memory = memory}};
    for (uint32_t i = settings->types.count; i-- > 0;) { /* The last mention wins. */
        const dt_field *field = &settings->types.fields[i];
        if (dt_name_table_find(&columns->declared, field->name)) continue;
        if (!dt_name_table_add(&columns->declared, field->name, (uint32_t)field->type)) return false;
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
    return dt_type_is_text(declared) ? DT_ONLY_TEXT : DT_NOT_BOOL | DT_NOT_NUMBER;
}

bool dt_columns_add(dt_columns *columns, dt_slice name) {
    uint32_t index = dt_columns_count(columns);
    const struct dt_name *mention = dt_name_table_find(&columns->declared, name);
    dt_type declared = mention ? (dt_type)mention->number : columns->settings->other_type;
    if (!declared && columns->settings->format == DT_FORMAT_LINES) declared = DT_TEXT;
    dt_column *items = dt_arena_extend(&columns->arena, columns->items, index, sizeof *items);
    if (!items) return false;
    columns->items = items;
    items[index] =
        (dt_column){.declared = declared, .traits = ruled_out_by(declared), .reading = {declared, DT_STYLE_EITHER}};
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

dt_fit dt_column_take(const dt_columns *columns, dt_column *column, dt_slice text, dt_field_syntax syntax,
                      uint64_t *word) {
    dt_examined value = dt_examine(text, syntax, column->traits, column->declared, columns->settings);
    dt_traits traits = column->traits | value.traits;
    dt_reading before = column->reading;
    dt_reading after = traits == column->traits ? before : dt_decide(traits, column->declared, columns->mark);
    bool has_word = (value.traits & DT_HAS_VALUE) && !dt_type_is_text(after.type);
    if (has_word && !dt_value_word(&value, after, word)) return DT_FIT_REFUSED;
    column->traits = traits;
    column->reading = after;
    bool keeps_style = after.style == before.style || dt_type_is_text(after.type) ||
                       (before.style == DT_STYLE_EITHER && after.style != DT_STYLE_UNCLEAR);
    if (after.type != before.type || !keeps_style) return DT_FIT_WIDENED;
    if (!has_word) return DT_FIT_NULL;
    return (value.traits & DT_LOSES_DIGITS) && after.type == DT_FLOAT64 && !column->declared ? DT_FIT_ROUNDED
                                                                                             : DT_FIT_VALUE;
}

bool dt_columns_settle(dt_columns *columns, char delimiter) {
    dt_column *end = columns->items ? columns->items + dt_columns_count(columns) : NULL;
    bool proves_point = false, proves_comma = false, is_unclear = false;
    for (const dt_column *column = columns->items; column != end; column++) {
        dt_traits traits = column->traits;
        proves_point |= (traits & (DT_NOT_NUMBER | DT_HAS_POINT)) == (DT_NOT_COMMA_NUMBER | DT_HAS_POINT);
        proves_comma |= (traits & (DT_NOT_NUMBER | DT_HAS_COMMA)) == (DT_NOT_POINT_NUMBER | DT_HAS_COMMA);
    }
    /* A mark that does not go with the delimiter is more likely a list or a version than the file's way. */
    columns->mark = 0;
    if (proves_point && !proves_comma && delimiter != ';') columns->mark = '.';
    if (proves_comma && !proves_point && delimiter != ',') columns->mark = ',';
    for (dt_column *column = columns->items; column != end; column++) {
        column->reading = dt_decide(column->traits, column->declared, columns->mark);
        is_unclear |= column->reading.style == DT_STYLE_UNCLEAR;
    }
    return is_unclear;
}

dt_poll dt_column_conclude(dt_columns *columns, uint32_t index, char delimiter, dt_context *context) {
    dt_column *column = &columns->items[index];
    bool is_unclear = column->reading.style == DT_STYLE_UNCLEAR;
    bool allows_both_marks = !(column->traits & DT_NOT_NUMBER) && !columns->mark;
    const char *doubt = NULL;
    if (is_unclear && (column->traits & (DT_NOT_DATE | DT_ORDER_MATTERS)) == DT_ORDER_MATTERS) {
        doubt = "its dates could be day-first or month-first; pass a date_format such as \"%d/%m/%Y\" or \"%m/%d/%Y\"";
    } else if (is_unclear && allows_both_marks && (column->traits & DT_HAS_COMMA)) {
        doubt = "its commas could mark decimals or thousands; pass decimal = \",\" or decimal = \".\"";
    } else if (allows_both_marks && delimiter == ';' && (column->traits & DT_HAS_POINT)) {
        doubt = "its points are read as decimal marks, but could mark thousands; if so, pass decimal = \",\"";
    }
    if (doubt) {
        dt_error warning, *worded = is_unclear && column->declared ? context->error : &warning;
        dt_fail(worded, DT_BAD_DATA, "column %s%s: %s", dt_quote(dt_column_name(columns, index)).text,
                is_unclear && !column->declared ? " stays text" : "", doubt);
        if (worded != &warning) return DT_POLL_FAILED;
        context->warn(context, warning.message);
    }
    if (is_unclear) {
        column->traits |= DT_HAS_VALUE | DT_ONLY_TEXT;
        column->reading.style = DT_STYLE_EITHER;
    }
    return DT_POLL_READY;
}
