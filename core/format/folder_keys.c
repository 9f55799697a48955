/* folder_keys.c: keys are read from the path whenever they are wanted, so a file costs no memory for them. */
#include "format/folder_keys.h"

#include "base/utf8.h"
#include "column/decimal.h"
#include "expr/expr.h"

#define NULL_FOLDER "__HIVE_DEFAULT_PARTITION__"

static dt_slice percent_decode(dt_slice text, char *out) {
    size_t size = 0;
    for (size_t at = 0; at < text.size; size++) {
        bool is_code = text.data[at] == '%' && at + 2 < text.size && dt_ascii_hex_value(text.data[at + 1]) >= 0 &&
                       dt_ascii_hex_value(text.data[at + 2]) >= 0;
        out[size] = is_code ? (char)(dt_ascii_hex_value(text.data[at + 1]) * 16 + dt_ascii_hex_value(text.data[at + 2]))
                            : text.data[at];
        at += is_code ? 3 : 1;
    }
    return dt_utf8_is_valid(out, size) ? (dt_slice){out, size}
                                       : (dt_slice){memcpy(out, text.data, text.size), text.size};
}

bool dt_next_folder_key(const dt_input *input, dt_folder_key *key) {
    dt_slice path = input->origin.path;
    for (const char *slash; input->was_listed && (slash = memchr(path.data + key->next, '/', path.size - key->next));) {
        dt_slice folder = {path.data + key->next, (size_t)(slash - path.data) - key->next};
        const char *equals = memchr(folder.data, '=', folder.size);
        key->next += folder.size + 1;
        if (!equals || equals == folder.data || folder.size > sizeof key->bytes ||
            !dt_utf8_is_valid(folder.data, folder.size))
            continue;
        dt_slice value = {equals + 1, (size_t)(slash - equals - 1)};
        key->name = percent_decode((dt_slice){folder.data, (size_t)(equals - folder.data)}, key->bytes);
        key->value =
            dt_slice_is(value, NULL_FOLDER) ? (dt_slice){NULL, 0} : percent_decode(value, key->bytes + key->name.size);
        key->bit = key->bit ? key->bit << 1 : 1;
        return key->bit != 0;
    }
    return false;
}

bool dt_paths_have_keys(const dt_paths *paths) {
    for (uint32_t i = 0; i < paths->count; i++) {
        dt_folder_key key;
        key.bit = key.next = 0;
        if (dt_next_folder_key(paths->inputs[i], &key)) return true;
    }
    return false;
}

/* Of two folders with one key, the inner counts. */
bool dt_find_folder_key(const dt_input *input, dt_slice name, dt_folder_key *key) {
    size_t start = SIZE_MAX;
    uint64_t bit = 0;
    key->bit = key->next = 0;
    for (size_t before = 0; dt_next_folder_key(input, key); before = key->next) {
        if (!dt_slice_equals(key->name, name)) continue;
        start = before;
        bit = key->bit;
    }
    key->next = start;
    key->bit = bit >> 1;
    return bit && dt_next_folder_key(input, key);
}

/* As in Spark and DuckDB, month=01 is a number. */
static dt_fit take_key(const dt_columns *columns, dt_column *column, dt_slice value, dt_int128 *word) {
    bool is_padded = !column->declared && columns->settings->date_format.size == 0;
    for (size_t i = 0; i < value.size; i++) is_padded &= dt_ascii_is_digit(value.data[i]);
    while (is_padded && value.size > 1 && *value.data == '0') value = (dt_slice){value.data + 1, value.size - 1};
    return dt_column_take(columns, column, value, DT_SYNTAX_PLAIN, 0, word);
}

dt_poll dt_learn_folder_keys(dt_columns *columns, const dt_input *input, dt_context *context) {
    dt_folder_key key;
    for (key.bit = key.next = 0; dt_next_folder_key(input, &key);) {
        if (dt_columns_find(columns, key.name) == DT_NO_COLUMN && !dt_columns_add(columns, key.name))
            return dt_poll_no_memory(context);
        dt_column *column = &columns->items[dt_columns_find(columns, key.name)];
        bool is_held = input->is_chosen ? input->held_keys & key.bit : column->is_held_key;
        column->is_folder_key = true;
        if (is_held || !key.value.data || dt_column_is_text_for_good(column, false)) continue;
        if (take_key(columns, column, key.value, &(dt_int128){0}) != DT_FIT_REFUSED) continue;
        return dt_poll_fail(context, DT_BAD_DATA,
                            "%s: column %s: cannot read the folder's %s as %s, which types asks for; check types",
                            input->origin.path.data, dt_quote(key.name).text, dt_quote(key.value).text,
                            dt_spell_type(column->reading.type).text);
    }
    return DT_POLL_READY;
}

/* NULL when there is no memory, or when the value is not of the column's type, which it need not be if files hold it.
 */
static dt_vector *key_vector(const dt_columns *columns, const dt_column *column, dt_slice value, dt_memory *memory) {
    dt_type type = column->reading.type;
    if (!value.data || type == DT_NULL) return dt_vector_new_null(memory, type);
    dt_vector *vector = dt_vector_new_constant(memory, type);
    if (!vector || (dt_type_is_text(type) && dt_vector_set_text(vector, 0, value))) return vector;
    dt_column trial = *column;
    dt_int128 word;
    dt_fit fit = dt_type_is_text(type) ? DT_FIT_REFUSED : take_key(columns, &trial, value, &word);
    if (fit == DT_FIT_NULL) dt_vector_set_null(vector, 0);
    bool has_value = fit == DT_FIT_VALUE || fit == DT_FIT_ROUNDED;
    if (has_value ? dt_store_word(vector, 0, word) : fit == DT_FIT_NULL) return vector;
    dt_vector_release(vector);
    return NULL;
}

bool dt_folder_column(const dt_columns *columns, uint32_t column, const dt_input *input, dt_memory *memory,
                      dt_vector **out) {
    dt_folder_key key;
    *out = NULL;
    if (!columns->items[column].is_folder_key || !dt_find_folder_key(input, dt_column_name(columns, column), &key))
        return true;
    return (input->held_keys & key.bit) || (*out = key_vector(columns, &columns->items[column], key.value, memory));
}

/* ---- Skipping files ---- */

typedef struct key_row {
    const dt_columns *columns;
    const dt_schema *layout;
    const dt_input *input;
    dt_batch *batch;
} key_row;

/* False unless the folder tells the column's value in every row of the file. */
static bool fill_key(void *state, uint32_t id) {
    key_row *row = state;
    uint32_t position = dt_schema_find_id(row->layout, id);
    if (position == DT_NO_COLUMN) return false;
    uint32_t index = dt_columns_find(row->columns, row->layout->fields[position].name);
    const dt_column *column = index == DT_NO_COLUMN ? NULL : &row->columns->items[index];
    dt_folder_key key;
    if (!column || !column->is_folder_key || column->differs_from_folder || column->reading.type == DT_JSON)
        return false;
    if (!dt_find_folder_key(row->input, row->layout->fields[position].name, &key)) return false;
    /* Writers put empty text in the folder of NULL too. */
    if (!key.value.data && column->is_held_key && dt_type_is_text(column->reading.type)) return false;
    dt_vector **slot = &row->batch->columns[position];
    if (!*slot) *slot = key_vector(row->columns, column, key.value, row->batch->memory);
    return *slot != NULL;
}

/* A condition that fails here is left to fail on the rows. */
static bool rules_out(key_row *row, const dt_expr *condition, dt_context *context) {
    uint32_t kept = 1;
    row->batch = dt_batch_new(context->memory, row->layout->count, 1);
    if (row->batch && dt_expr_all_columns(condition, fill_key, row) &&
        dt_expr_select(condition, context, row->layout, row->batch, &(dt_fuel){DT_QUANTUM_FUEL}, &(uint32_t){0},
                       &kept) != DT_OK) {
        *context->error = (dt_error){.code = DT_OK};
        kept = 1;
    }
    dt_batch_free(row->batch);
    return kept == 0;
}

void dt_skip_by_folder_keys(dt_paths *paths, const dt_columns *columns, const dt_scan_filter *filter) {
    for (uint32_t i = 0; i < paths->count; i++) {
        dt_input *input = paths->inputs[i];
        key_row row = {columns, filter->layout, input, NULL};
        input->is_skipped = false;
        for (uint32_t c = 0; c < filter->count && input->was_listed && !input->is_skipped; c++)
            input->is_skipped = rules_out(&row, filter->conditions[c], paths->context);
    }
}
