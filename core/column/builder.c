/* builder.c: a host's rows into batches. No value is changed: it converts exactly, or its row is refused.
 *
 * Every slot starts as a NULL, so a row costs only the values that it has. Vectors grow as rows come, so a trickle
 * or a very wide row holds little memory. Columns and their types carry over from one batch to the next. */
/* Optimise: rows */
#include "column/builder.h"

#include "base/json.h"
#include "base/utf8.h"
#include "column/declaration.h"
#include "column/nested_builder.h"
#include "types/interval.h"

#include <math.h>

enum { LEAST_CAPACITY = 16, GROWTH = 4 };

typedef struct column_state {
    dt_vector *vector;   /* NULL until this batch has a value for it. */
    dt_type type_before; /* The current row, which takes its changes with it if it is dropped. */
    uint64_t retyped_in; /* The `row_number` of the row that last changed the type. */
    dt_type input_type;  /* Of the function's input column with its name, if that is in `input`. */
    bool is_declared;
} column_state;

struct dt_builder {
    dt_arena arena;
    dt_schema schema;
    column_state *columns;
    bool open;       /* Whether there may be columns that are not declared. */
    dt_schema input; /* A function's input columns whose values a script does not give back as their type. */
    bool input_has_exact_decimals;
    uint32_t max_rows, row_count;
    uint32_t first_capacity; /* What the last batch needed. */
    size_t max_bytes, bytes;
    size_t row_text_bytes;
    uint64_t row_number; /* From 1, over all batches. */
    bool row_started;
    dt_conversion_room room;
    dt_nested_builder nested;
    uint32_t nested_column;
    uint32_t ignored_depth; /* Of a nested value that turned out not to have its input column's type. */
};

/* ---- Columns ---- */

static bool add_state(dt_builder *builder, uint32_t position, column_state state) {
    column_state *columns = dt_arena_extend(&builder->arena, builder->columns, position, sizeof *columns);
    if (!columns) return false;
    columns[position] = state;
    builder->columns = columns;
    return true;
}

dt_status dt_builder_create(dt_memory *memory, dt_slice schema, uint32_t max_rows, size_t max_bytes, dt_builder **out,
                            dt_error *error) {
    *out = NULL;
    dt_builder *builder = dt_alloc(memory, sizeof *builder);
    if (!builder) return dt_fail_memory(memory, error);
    *builder = (dt_builder){.arena = {.memory = memory},
                            .max_rows = (uint32_t)dt_clamp(max_rows, 1, DT_MAX_BATCH_ROWS),
                            .max_bytes = DT_MAX(max_bytes, 1),
                            .row_number = 1,
                            .room = {.built = {.memory = memory}},
                            .nested = {.bytes = {.memory = memory}, .levels = {.memory = memory}}};
    dt_status status = dt_declaration_parse(schema, &builder->arena, &builder->schema, &builder->open, error);
    for (uint32_t i = 0; status == DT_OK && i < builder->schema.count; i++) {
        if (!add_state(builder, i, (column_state){.is_declared = true})) status = dt_fail_memory(memory, error);
    }
    if (status != DT_OK) {
        dt_arena_clear(&builder->arena);
        dt_free(builder);
        return status;
    }
    *out = builder;
    return DT_OK;
}

static void clear_scratch(dt_builder *builder) {
    dt_string_clear(&builder->room.built);
    dt_nested_builder_clear(&builder->nested);
    builder->ignored_depth = 0;
}

void dt_builder_free(dt_builder *builder) {
    if (!builder) return;
    clear_scratch(builder);
    for (uint32_t i = 0; i < builder->schema.count; i++) dt_vector_release(builder->columns[i].vector);
    dt_arena_clear(&builder->arena);
    dt_free(builder);
}

static dt_status refuse_null(dt_error *error) { return dt_fail(error, DT_MISUSE, "there is no builder"); }

dt_memory *dt_builder_memory(const dt_builder *builder) { return builder->arena.memory; }
uint32_t dt_builder_row_count(const dt_builder *builder) { return builder->row_count; }

bool dt_builder_is_full(const dt_builder *builder) {
    return builder->row_count == builder->max_rows || builder->bytes >= builder->max_bytes;
}

/* Changes an undeclared column's type, if all its values convert. Words nothing. */
static dt_status retype(dt_builder *builder, uint32_t column, dt_type type) {
    dt_vector *old = builder->columns[column].vector, *converted = NULL;
    dt_status status = old && type != DT_NULL
                           ? dt_host_vector_convert(old, old->capacity, type, DT_EXACTLY, &converted, &(uint32_t){0})
                           : DT_OK;
    if (status != DT_OK) return status;
    dt_vector_release(old);
    builder->columns[column].vector = converted;
    builder->schema.fields[column].type = type;
    return DT_OK;
}

void dt_builder_drop_row(dt_builder *builder) {
    if (!builder || !builder->row_started) return;
    for (uint32_t i = 0; i < builder->schema.count; i++) {
        column_state *state = &builder->columns[i];
        if (state->vector && builder->row_count < state->vector->capacity) {
            dt_vector_set_null(state->vector, builder->row_count);
        }
        if (state->retyped_in == builder->row_number) retype(builder, i, state->type_before);
    }
    clear_scratch(builder);
    builder->row_started = false;
    builder->row_text_bytes = 0;
    builder->row_number++;
}

static dt_status refuse(dt_builder *builder, dt_status status) {
    dt_builder_drop_row(builder);
    return status;
}

static dt_status refuse_for_memory(dt_builder *builder, dt_error *error) {
    return refuse(builder, dt_fail_memory(builder->arena.memory, error));
}

static dt_status refuse_name(dt_builder *builder, dt_slice name, dt_error *error) {
    dt_fail(error, DT_BAD_DATA, "column %s is not in the schema option", dt_quote(name).text);
    dt_suggestion suggestion = {.wrong = name};
    for (uint32_t i = 0; i < builder->schema.count; i++) {
        dt_suggestion_offer(&suggestion, builder->schema.fields[i].name);
    }
    if (!dt_suggestion_append(&suggestion, error)) dt_error_append(error, "; add it there, or add * for all others");
    return refuse(builder, DT_BAD_DATA);
}

dt_status dt_builder_column(dt_builder *builder, const char *name, size_t name_size, uint32_t *column,
                            dt_error *error) {
    if (!builder) return refuse_null(error);
    dt_slice wanted = dt_slice_from_host(name, name_size);
    *column = dt_schema_find(&builder->schema, wanted);
    if (*column != DT_NO_COLUMN) return DT_OK;
    if (!builder->open) return refuse_name(builder, wanted, error);
    if (!dt_utf8_is_valid(wanted.data, wanted.size)) {
        return refuse(builder, dt_fail(error, DT_BAD_DATA, "the column name %s is not UTF-8", dt_quote(wanted).text));
    }
    dt_field field = {.name = dt_arena_copy(&builder->arena, wanted), .type = DT_NULL};
    uint32_t in_input = dt_schema_find(&builder->input, wanted);
    column_state state = {.input_type = in_input == DT_NO_COLUMN ? DT_NULL : builder->input.fields[in_input].type};
    if (!field.name.data || !add_state(builder, builder->schema.count, state) ||
        !dt_schema_add(&builder->schema, &builder->arena, field)) {
        return refuse_for_memory(builder, error);
    }
    *column = builder->schema.count - 1;
    return DT_OK;
}

dt_status dt_builder_note_input(dt_builder *builder, const dt_batch *input, dt_error *error) {
    if (!builder) return refuse_null(error);
    if (!input) return DT_OK;
    if (input->memory != builder->arena.memory)
        return dt_fail(error, DT_MISUSE, "a builder takes only batches that were made on its own engine");
    builder->input_has_exact_decimals = input->exact_decimals;
    for (uint32_t i = 0; i < input->column_count; i++) {
        dt_field field = input->schema->fields[i];
        if (!dt_type_has_parameters(field.type) && field.type != DT_INTERVAL && field.type != DT_TIMESTAMP_NS) continue;
        if (dt_schema_find(&builder->input, field.name) != DT_NO_COLUMN) continue;
        field.name = dt_arena_copy(&builder->arena, field.name);
        if (!field.name.data || !dt_schema_add(&builder->input, &builder->arena, field))
            return dt_fail_memory(builder->arena.memory, error);
        uint32_t column = dt_schema_find(&builder->schema, field.name);
        if (column == DT_NO_COLUMN) continue;
        builder->columns[column].input_type = field.type;
        /* The job asks for floats where it has yet to see whether the function changes decimals (result.h). */
        if (dt_type_is_decimal(field.type) && builder->schema.fields[column].type == DT_FLOAT64)
            builder->columns[column].is_declared = false;
    }
    return DT_OK;
}

/* Gives a column at least `slots` slots. NULL when there is no memory. */
static DT_NO_INLINE dt_vector *grow(dt_builder *builder, uint32_t column, uint32_t slots) {
    dt_type type = builder->schema.fields[column].type;
    dt_vector *old = builder->columns[column].vector;
    size_t width = dt_type_width(type);
    uint32_t capacity = DT_MIN(DT_MAX(slots, DT_MAX(builder->first_capacity, LEAST_CAPACITY)), builder->max_rows);
    dt_vector *vector = dt_vector_new_of_nulls(builder->arena.memory, type, capacity);
    if (!vector) return NULL;
    if (old) {
        memcpy(vector->values, old->values, old->capacity * width);
        memcpy(vector->validity, old->validity, dt_bitmap_words(old->capacity) * sizeof(uint64_t));
        vector->heap = dt_heap_retain(old->heap);
        dt_vector_release(old);
    }
    return builder->columns[column].vector = vector;
}

/* ---- Values ---- */

/* Sets the current row's value, which has the column's type. */
static DT_ALWAYS_INLINE dt_status store(dt_builder *builder, uint32_t column, const dt_value *given, dt_error *error) {
    uint32_t row = builder->row_count;
    dt_vector *vector = builder->columns[column].vector;
    builder->row_started = true;
    if (DT_UNLIKELY(!vector || row >= vector->capacity) && !(vector = grow(builder, column, row * GROWTH)))
        return refuse_for_memory(builder, error);
    switch (dt_type_layout(given->type)) {
    case DT_LAYOUT_WORD: vector->words[row] = given->word; break;
    case DT_LAYOUT_VIEW:
        if (!dt_vector_set_text(vector, row, given->text)) return refuse_for_memory(builder, error);
        builder->row_text_bytes += given->text.size > DT_TEXT_INLINE ? given->text.size : 0;
        break;
    }
    vector->validity[row / 64] |= UINT64_C(1) << (row % 64);
    return DT_OK;
}

static dt_status fail_conversion(const dt_value *given, dt_type type, dt_error *error) {
    char scratch[DT_SPELLING_MAX];
    dt_quoted value = dt_type_is_nested(given->type) ? dt_value_quote(given) : dt_quote(dt_value_spell(given, scratch));
    return dt_fail(error, DT_BAD_DATA, "cannot take the %s %s as %s",
                   dt_type_is_decimal(given->type) ? "decimal" : dt_spell_type(given->type).text, value.text,
                   dt_spell_type(type).text);
}

/* For a failure that is worded but for its column, or is DT_NO_MEMORY. */
static dt_status refuse_in(dt_builder *builder, uint32_t column, dt_status status, dt_error *error) {
    if (status == DT_NO_MEMORY) return refuse_for_memory(builder, error);
    dt_error_prepend(error, "column %s: ", dt_quote(builder->schema.fields[column].name).text);
    return refuse(builder, status);
}

/* A script gets some decimals, intervals and nanoseconds as strings. This makes such a string that value again. */
static void read_as_input(const dt_builder *builder, dt_type type, dt_value *given, char room[DT_PACKED_MAX]) {
    if (given->type != DT_TEXT || type == DT_NULL || dt_type_is_nested(type)) return;
    char scratch[DT_SPELLING_MAX];
    dt_value read = {.type = type};
    if (!dt_type_describe(type)->parse(given->text, &read, room)) return;
    bool was_number = dt_type_is_decimal(type) && !builder->input_has_exact_decimals &&
                      !isnan(dt_decimal_number(dt_value_digits(&read), type));
    if (!was_number && dt_slice_equals(dt_value_spell(&read, scratch), given->text)) *given = read;
}

/* Converts a value for a column that is typed by its values, and widens the column if it must. Words nothing. */
static dt_status convert_or_widen(dt_builder *builder, uint32_t column, dt_value *given) {
    column_state *state = &builder->columns[column];
    dt_type type = builder->schema.fields[column].type, wider[3];
    dt_status status = dt_host_type_takes(type, given->type)
                           ? dt_host_value_convert(given, type, DT_EXACTLY, &builder->room)
                           : DT_BAD_DATA;
    uint32_t count = status == DT_BAD_DATA ? dt_host_wider_types(type, given->type, wider) : 0;
    for (uint32_t i = 0; status == DT_BAD_DATA && i < count; i++) {
        dt_value converted = *given;
        status = dt_host_value_convert(&converted, wider[i], DT_EXACTLY, &builder->room);
        if (status == DT_OK) status = retype(builder, column, wider[i]);
        if (status != DT_OK) continue;
        if (state->retyped_in != builder->row_number) state->type_before = type;
        state->retyped_in = builder->row_number;
        *given = converted;
    }
    return status;
}

static DT_NO_INLINE dt_status convert_and_store(dt_builder *builder, uint32_t column, dt_value given, dt_error *error) {
    const column_state *state = &builder->columns[column];
    dt_type type = builder->schema.fields[column].type;
    char room[DT_PACKED_MAX];
    if (!state->is_declared) read_as_input(builder, state->input_type, &given, room);
    dt_status status = state->is_declared
                           ? dt_host_value_convert(&given, type, DT_DESPITE_ROUNDING_ERROR, &builder->room)
                           : convert_or_widen(builder, column, &given);
    if (status == DT_OK) return store(builder, column, &given, error);
    fail_conversion(&given, type, error);
    dt_error_append(error,
                    state->is_declared
                        ? ", the type that the schema option gives it"
                        : ", the type of the rows before it; declare it as text in the schema option to keep both");
    return refuse_in(builder, column, status, error);
}

static dt_status check_size(dt_builder *builder, uint32_t column, size_t size, dt_error *error) {
    size_t limit = dt_memory_limit(builder->arena.memory);
    if ((uint64_t)size + builder->row_text_bytes <= DT_MIN(limit / 8, UINT32_MAX)) return DT_OK;
    dt_fail(error, DT_NO_MEMORY,
            "column %s: a value of %s makes its row larger than an eighth of the memory option, %s",
            dt_quote(builder->schema.fields[column].name).text, dt_spell_size(size).text, dt_spell_size(limit).text);
    return refuse(builder, DT_NO_MEMORY);
}

/* ---- Nested values ---- */

static bool is_nesting(const dt_builder *builder) { return (builder->nested.depth | builder->ignored_depth) != 0; }

static dt_type expected_type(const dt_builder *builder, uint32_t column) {
    if (builder->ignored_depth) return DT_NULL;
    if (builder->nested.depth) return dt_nested_builder_next_type(&builder->nested);
    dt_type type = builder->schema.fields[column].type;
    const column_state *state = &builder->columns[column];
    return type == DT_NULL && !state->is_declared && dt_type_is_nested(state->input_type) ? state->input_type : type;
}

/* Takes the outcome of a step of the nested builder. A function may give any value in place of its input's. */
static dt_status check_element(dt_builder *builder, dt_status status, dt_error *error) {
    uint32_t column = builder->nested_column;
    if (status == DT_OK) return check_size(builder, column, builder->nested.bytes.size, error);
    if (status != DT_BAD_DATA || builder->columns[column].is_declared) return refuse_in(builder, column, status, error);
    builder->ignored_depth = builder->nested.depth;
    dt_nested_builder_clear(&builder->nested);
    return DT_OK;
}

static DT_NO_INLINE dt_status add_element(dt_builder *builder, dt_value given, dt_error *error) {
    if (builder->ignored_depth) return DT_OK;
    dt_type type = dt_nested_builder_next_type(&builder->nested);
    bool is_spelled = (type == DT_TEXT || type == DT_BYTES) && given.type != DT_TEXT && given.type != type;
    dt_status status = given.is_null ? DT_OK
                       : is_spelled && !builder->columns[builder->nested_column].is_declared
                           ? DT_BAD_DATA
                           : dt_host_value_convert(&given, type, DT_DESPITE_ROUNDING_ERROR, &builder->room);
    if (status == DT_BAD_DATA) fail_conversion(&given, type, error);
    if (status == DT_OK) status = dt_nested_builder_add(&builder->nested, &given, error);
    return check_element(builder, status, error);
}

/* ---- Setting values ---- */

static dt_status refuse_full(dt_error *error) {
    return dt_fail(error, DT_MISUSE, "the builder's batch is full; take it before the next row");
}

static dt_status refuse_misuse(dt_builder *builder, const char *message, dt_error *error) {
    return refuse(builder, dt_fail(error, DT_MISUSE, "%s", message));
}

static dt_status check_position(dt_builder *builder, uint32_t column, dt_error *error) {
    if (DT_UNLIKELY(!builder)) return refuse_null(error);
    if (DT_UNLIKELY(dt_builder_is_full(builder))) return refuse_full(error);
    if (DT_UNLIKELY(is_nesting(builder)) && column != builder->nested_column)
        return refuse_misuse(builder, "a nested value must end before another column is set", error);
    if (DT_LIKELY(column < builder->schema.count)) return DT_OK;
    return refuse(builder, dt_fail(error, DT_BAD_DATA, "a row has more values than the %u columns of the schema option",
                                   builder->schema.count));
}

static DT_ALWAYS_INLINE dt_status set(dt_builder *builder, uint32_t column, dt_value given, dt_error *error) {
    if (DT_UNLIKELY(is_nesting(builder))) return add_element(builder, given, error);
    if (DT_LIKELY(given.type == builder->schema.fields[column].type)) return store(builder, column, &given, error);
    return convert_and_store(builder, column, given, error);
}

static dt_status refuse_type(dt_builder *builder, const char *function, dt_error *error) {
    return refuse(builder, dt_fail(error, DT_MISUSE, "%s does not take values of that type", function));
}

dt_status dt_builder_set_null(dt_builder *builder, uint32_t column, dt_error *error) {
    dt_status status = check_position(builder, column, error);
    if (status != DT_OK) return status;
    if (is_nesting(builder)) return add_element(builder, (dt_value){.is_null = true}, error);
    dt_vector *vector = builder->columns[column].vector;
    if (vector && builder->row_count < vector->capacity) dt_vector_set_null(vector, builder->row_count);
    return DT_OK;
}

dt_status dt_builder_set_int64(dt_builder *builder, uint32_t column, int32_t type, int64_t value, dt_error *error) {
    dt_status status = check_position(builder, column, error);
    if (status != DT_OK) return status;
    dt_value given = {(dt_type)type, .integer = type == DT_BOOL ? value != 0 : value};
    if (DT_LIKELY(type == DT_INT64 || type == DT_BOOL)) return set(builder, column, given, error);
    if (!dt_is_type_id(type) || !dt_type_is_temporal(given.type)) return refuse_type(builder, __func__, error);
    if (type == DT_TIME && (value < 0 || value > DT_MICROS_PER_DAY)) {
        dt_fail(error, DT_BAD_DATA, "%lld microseconds are no time of day", (long long)value);
        return refuse_in(builder, column, DT_BAD_DATA, error);
    }
    char room[DT_PACKED_MAX];
    if (type == DT_INTERVAL) given.text = dt_interval_pack((dt_interval){0, value}, room);
    return set(builder, column, given, error);
}

dt_status dt_builder_set_float64(dt_builder *builder, uint32_t column, double value, dt_error *error) {
    dt_status status = check_position(builder, column, error);
    return status == DT_OK ? set(builder, column, (dt_value){DT_FLOAT64, .real = value}, error) : status;
}

static dt_status check_text(const dt_builder *builder, uint32_t column, const dt_value *given, dt_error *error) {
    dt_slice text = given->text;
    if (given->type != DT_BYTES && !dt_utf8_is_valid(text.data, text.size) &&
        expected_type(builder, column) != DT_BYTES)
        return dt_fail(error, DT_BAD_DATA, "%s is not UTF-8; declare it as bytes in the schema option",
                       dt_quote(text).text);
    dt_json_scanner scanner = dt_json_scan(text.data, text.size);
    if (given->type == DT_JSON && !dt_json_read_document(&scanner, &(dt_json_value){0}))
        return dt_fail(error, DT_BAD_DATA, "%s is not JSON: %s", dt_quote(text).text, scanner.problem);
    return DT_OK;
}

/* A decimal keeps the places that it is written with, and has room for the longer values that may follow it. */
static DT_NO_INLINE dt_status set_spelled(dt_builder *builder, uint32_t column, dt_type type, dt_slice text,
                                          dt_error *error) {
    dt_value given = {DT_TEXT, .text = text};
    dt_conversion_room room = {0};
    if (dt_type_is_decimal(type)) {
        if (!dt_decimal_type_of_text(text, &type)) {
            dt_fail(error, DT_BAD_DATA, "%s is no decimal of up to 38 digits; pass it as text", dt_quote(text).text);
            return refuse_in(builder, column, DT_BAD_DATA, error);
        }
        type =
            dt_decimal_type(dt_type_is_view(type) ? DT_MAX_DECIMAL_DIGITS : DT_MAX_WORD_DIGITS, dt_decimal_scale(type));
    }
    if (dt_host_value_convert(&given, type, DT_EXACTLY, &room) == DT_OK) return set(builder, column, given, error);
    return refuse_in(builder, column, fail_conversion(&given, type, error), error);
}

dt_status dt_builder_set_text(dt_builder *builder, uint32_t column, int32_t type, const char *text, size_t size,
                              dt_error *error) {
    dt_status status = check_position(builder, column, error);
    if (status != DT_OK) return status;
    dt_value given = {dt_is_type_id(type) ? (dt_type)type : DT_NULL, .text = dt_slice_from_host(text, size)};
    if (DT_UNLIKELY(!dt_type_is_text(given.type))) {
        bool is_spelled = dt_type_is_decimal(given.type) || dt_type_is_temporal(given.type);
        return is_spelled ? set_spelled(builder, column, given.type, given.text, error)
                          : refuse_type(builder, __func__, error);
    }
    status = check_size(builder, column, given.text.size, error);
    if (status != DT_OK || builder->ignored_depth) return status;
    status = check_text(builder, column, &given, error);
    return status == DT_OK ? set(builder, column, given, error) : refuse_in(builder, column, status, error);
}

int32_t dt_builder_expected_type(const dt_builder *builder, uint32_t column) {
    return builder && column < builder->schema.count ? dt_type_id(expected_type(builder, column)) : DT_NULL;
}

dt_status dt_builder_begin_nested(dt_builder *builder, uint32_t column, dt_error *error) {
    dt_status status = check_position(builder, column, error);
    if (status != DT_OK) return status;
    dt_type type = expected_type(builder, column);
    if (!dt_type_is_nested(type)) return refuse_misuse(builder, "the builder expects no list, struct or map", error);
    builder->row_started = true;
    builder->nested_column = column;
    return check_element(builder, dt_nested_builder_begin(&builder->nested, type), error);
}

dt_status dt_builder_end_nested(dt_builder *builder, dt_error *error) {
    if (!builder) return refuse_null(error);
    if (!is_nesting(builder)) return refuse_misuse(builder, "no list, struct or map has begun", error);
    dt_status status =
        builder->ignored_depth ? DT_OK : check_element(builder, dt_nested_builder_end(&builder->nested, error), error);
    if (builder->ignored_depth) return --builder->ignored_depth ? DT_OK : DT_AGAIN;
    if (status != DT_OK || builder->nested.depth) return status;
    uint32_t column = builder->nested_column;
    dt_value whole = {expected_type(builder, column), .text = dt_string_slice(&builder->nested.bytes)};
    return set(builder, column, whole, error);
}

/* ---- Rows ---- */

dt_status dt_builder_end_row(dt_builder *builder, dt_error *error) {
    if (!builder) return refuse_null(error);
    if (dt_builder_is_full(builder)) return refuse_full(error);
    if (is_nesting(builder)) return refuse_misuse(builder, "a nested value must end before its row", error);
    if (builder->row_text_bytes > builder->max_bytes) {
        dt_memory_expect_rows_of(builder->arena.memory, builder->row_text_bytes);
    }
    builder->bytes += builder->row_text_bytes + dt_schema_row_width(&builder->schema);
    builder->row_count++;
    builder->row_number++;
    builder->row_text_bytes = 0;
    builder->row_started = false;
    return dt_builder_is_full(builder) ? DT_DONE : DT_OK;
}

static bool has_nulls(const dt_vector *vector, uint32_t row_count) {
    uint32_t values = 0;
    for (size_t i = 0; i < dt_bitmap_words(row_count); i++) values += dt_count_bits(vector->validity[i]);
    return values < row_count;
}

dt_status dt_builder_take(dt_builder *builder, dt_batch **out, dt_error *error) {
    *out = NULL;
    if (!builder) return refuse_null(error);
    dt_memory *memory = builder->arena.memory;
    uint32_t row_count = builder->row_count;
    dt_builder_drop_row(builder);
    clear_scratch(builder);
    for (uint32_t i = 0; i < builder->schema.count; i++) {
        const dt_vector *vector = builder->columns[i].vector;
        if ((!vector || vector->capacity < row_count) && !grow(builder, i, row_count)) {
            return dt_fail_memory(memory, error);
        }
    }
    dt_batch *batch = dt_batch_new(memory, builder->schema.count, row_count);
    if (batch) batch->schema = dt_schema_clone(memory, &builder->schema);
    if (!batch || !batch->schema) {
        dt_batch_free(batch);
        return dt_fail_memory(memory, error);
    }
    for (uint32_t i = 0; i < builder->schema.count; i++) {
        dt_vector *vector = batch->columns[i] = builder->columns[i].vector;
        builder->columns[i].vector = NULL;
        if (!has_nulls(vector, row_count)) vector->validity = NULL;
    }
    builder->first_capacity = row_count;
    builder->row_count = 0;
    builder->bytes = 0;
    *out = batch;
    return DT_OK;
}
