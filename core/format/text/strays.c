/* strays.c: a word among numbers or dates, such as "Total", makes them all text, which sorts and compares in another
 * way. So does a second spelling of them. The rows around the value show whether it is the exception. */
#include "format/text/strays.h"

#include "base/utf8.h"

enum { LONGEST_UNIT = 4, EXAMINE_FUEL = 150, GREATEST_DEFICIT = 24, EARLIER_ROWS_WEIGHT = 4 * DT_CUT_ROWS };

typedef enum value_kind { KIND_MISSING, KIND_WORD, KIND_CODE, KIND_NUMBER, KIND_DATE, KIND_COUNT } value_kind;

static bool is_number(dt_traits traits) {
    return (traits & DT_HAS_SURE_NUMBER) && (traits & DT_NOT_NUMBER) != DT_NOT_NUMBER;
}

/* A code is a number that reading would change, such as 007, or one that is marked as text. */
static value_kind kind_of(const dt_fields *fields, dt_slice value, const dt_read_settings *settings) {
    dt_traits traits = dt_examine(value, DT_SYNTAX_PLAIN, 0, DT_NULL, settings).traits;
    dt_field_syntax syntax = dt_syntax_of_field(fields, value);
    if (!(traits & DT_HAS_VALUE)) return KIND_MISSING;
    if (syntax == DT_SYNTAX_MARKED_TEXT || syntax == DT_SYNTAX_QUOTED || (traits & DT_HAS_FORMULA)) return KIND_CODE;
    if ((traits & DT_NOT_DATE) != DT_NOT_DATE) return KIND_DATE;
    if (is_number(traits)) return syntax == DT_SYNTAX_JSON_STRING ? KIND_CODE : KIND_NUMBER;
    traits = dt_examine(value, DT_SYNTAX_PLAIN, DT_NOT_BOOL | DT_NOT_DATE, DT_FLOAT64, settings).traits;
    return is_number(traits) ? KIND_CODE : KIND_WORD;
}

typedef struct census {
    value_kind usual; /* KIND_NUMBER or KIND_DATE. */
    uint32_t alike, others;
    bool is_even; /* All have one length, so that codes sort as their numbers do. */
} census;

static census take_census(const dt_stray *stray, const dt_read_settings *settings, dt_fuel *fuel) {
    uint32_t counts[KIND_COUNT] = {0};
    dt_type before = stray->before.type;
    bool had_dates = dt_type_is_temporal(before) || dt_is_doubt_of_dates(stray->before.doubt);
    if (stray->has_earlier_rows && (had_dates || dt_type_is_number(before)))
        counts[had_dates ? KIND_DATE : KIND_NUMBER] = EARLIER_ROWS_WEIGHT;
    census result = {.is_even = true};
    for (uint32_t row = 0; row < stray->fields->count && result.others < result.alike + GREATEST_DEFICIT; row++) {
        dt_slice field = dt_field_text(stray->fields, row);
        value_kind kind = kind_of(stray->fields, field, settings);
        dt_burn(fuel, EXAMINE_FUEL);
        counts[kind]++;
        result.is_even &= kind == KIND_MISSING || field.size == stray->value.size;
        result.usual = counts[KIND_DATE] > counts[KIND_NUMBER] ? KIND_DATE : KIND_NUMBER;
        result.alike = counts[result.usual];
        result.others = counts[KIND_WORD] + counts[KIND_CODE] + DT_MIN(counts[KIND_DATE], counts[KIND_NUMBER]);
        if (result.alike >= 3 * result.others + 4 * GREATEST_DEFICIT && row >= GREATEST_DEFICIT) break;
    }
    return result;
}

/* What stands before or after the number in `9 Ft` or `R9.00`. Nothing for a key such as `k9`. */
static dt_slice unit_of(dt_slice value) {
    const char *start = value.data, *end = start + value.size, *first = start, *last = end;
    if (value.size >= DT_LONGEST_VALUE) return (dt_slice){start, 0};
    while (first < end && !dt_ascii_is_digit(*first)) first++;
    while (last > first && !dt_ascii_is_digit(last[-1])) last--;
    dt_slice unit = first > start ? (dt_slice){start, (size_t)(first - start)} : (dt_slice){last, (size_t)(end - last)};
    bool has_cents = last - first > 3 && (last[-3] == '.' || last[-3] == ',');
    bool is_unit = first < last && (first == start || last == end) && unit.size <= LONGEST_UNIT &&
                   (has_cents || memchr(unit.data, ' ', unit.size));
    for (const char *at = first; at < last; at++) is_unit &= dt_ascii_is_digit(*at) || memchr(".,' ", *at, 4);
    return is_unit ? unit : (dt_slice){start, 0};
}

/* Numbers of one length sort as their text does. */
static bool share_a_unit(const dt_stray *stray, dt_fuel *fuel) {
    dt_slice unit = unit_of(stray->value);
    bool is_even = true;
    for (uint32_t row = 0; row < stray->fields->count && unit.size > 0; row++) {
        dt_slice field = dt_field_text(stray->fields, row);
        dt_burn(fuel, 20);
        if (dt_is_missing_mark(field)) continue;
        if (!dt_slice_equals(unit_of(field), unit)) return false;
        is_even &= field.size == stray->value.size;
    }
    return !is_even;
}

static bool note_unit(dt_columns *columns, const dt_stray *stray, const dt_window *window) {
    dt_error reason;
    dt_window_word(
        window, stray->value.data, &reason, DT_OK,
        "column %s is text, since the unit of %s is unknown; to order by the numbers, take the unit off and cast them",
        dt_quote(dt_column_name(columns, stray->column)).text, dt_quote(stray->value).text);
    dt_inference *inference = &columns->items[stray->column].inference;
    inference->reason = dt_arena_copy(&columns->arena, dt_slice_of(reason.message)).data;
    inference->kind = DT_INFERRED_STRAYS;
    return inference->reason != NULL;
}

DT_COLD bool dt_note_stray(dt_columns *columns, const dt_stray *stray, const dt_window *window, dt_fuel *fuel) {
    dt_column *column = &columns->items[stray->column];
    if (!stray->has_earlier_rows && share_a_unit(stray, fuel)) return note_unit(columns, stray, window);
    census around = take_census(stray, columns->settings, fuel);
    value_kind kind = kind_of(stray->fields, stray->value, columns->settings);
    bool is_dates = around.usual == KIND_DATE;
    if (kind == KIND_NUMBER && (column->traits & DT_HAS_HUGE_INTEGER)) kind = KIND_CODE;
    if (kind == KIND_DATE && stray->fields->is_json) return true;
    if (around.alike < DT_MAX(around.others, 1U) || (kind == KIND_CODE && around.is_even)) return true;

    dt_traits own = dt_examine(stray->value, DT_SYNTAX_PLAIN, 0, DT_NULL, columns->settings).traits;
    if (kind == KIND_DATE && ((own ^ column->traits) & DT_LACKS_DAY)) kind = KIND_WORD;
    bool is_mixed = kind == around.usual, is_clear = around.alike >= 3 * around.others;
    const char *cure = kind == KIND_CODE ? "name the column in types to say what it is"
                       : !is_mixed       ? "pass null_values if that stands for no value, or types"
                       : is_dates ? "it has its day and month the other way round from those before it, so read files "
                                    "that differ in date_format one by one, and union them"
                                  : "it has another decimal mark than those before it, so read files that differ in "
                                    "decimal one by one, and union them";
    dt_error reason;
    dt_window_word(window, stray->value.data, &reason, DT_OK, "column %s is text, though %s %s, because of %s; %s",
                   dt_quote(dt_column_name(columns, stray->column)).text, is_mixed ? "its values are" : "mostly",
                   !is_dates                       ? "numbers"
                   : column->traits & DT_LACKS_DAY ? "times"
                                                   : "dates",
                   dt_quote(stray->value).text, cure);
    column->inference.reason = dt_arena_copy(&columns->arena, dt_slice_of(reason.message)).data;
    column->inference.kind = is_mixed && is_clear ? DT_INFERRED_AMBIGUOUS : DT_INFERRED_STRAYS;
    column->inference.is_surprising = kind != KIND_CODE && is_clear;
    return column->inference.reason != NULL;
}
