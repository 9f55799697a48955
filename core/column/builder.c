/* builder.c: a host's rows into batches. No value is changed: it converts exactly, or its row is refused.
 *
 * Every slot starts as a NULL, so a row costs only the values that it has. Vectors grow as rows come, so a trickle
 * or a very wide row holds little memory. Columns and their types carry over from one batch to the next. */
/* Optimise: rows */
#include "column/builder.h"

#include "base/datetime.h"
#include "base/json.h"
#include "base/number.h"
#include "base/string.h"
#include "base/utf8.h"
#include "column/declaration.h"
#include "types/decimal.h"

enum { LEAST_CAPACITY = 16, GROWTH = 4 };

typedef struct column_state {
    dt_vector *vector;   /* NULL until this batch has a value for it. */
    dt_type type_before; /* The current row, which takes its changes with it if it is dropped. */
    uint64_t retyped_in; /* The `row_number` of the row that last changed the type. */
} column_state;

struct dt_builder {
    dt_arena arena;
    dt_schema schema;
    column_state *columns;
    uint32_t declared_count; /* The declared columns come first. */
    bool open;               /* Whether there may be others. */
    uint32_t max_rows, row_count;
    uint32_t first_capacity; /* What the last batch needed. */
    size_t max_bytes, bytes;
    size_t row_text_bytes;
    uint64_t row_number; /* From 1, over all batches. */
    bool row_started;
};

/* ---- Columns ---- */

static bool add_state(dt_builder *builder, uint32_t position) {
    column_state *columns = dt_arena_extend(&builder->arena, builder->columns, position, sizeof *columns);
    if (!columns) return false;
    columns[position] = (column_state){0};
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
                            .row_number = 1};
    dt_status status = dt_declaration_parse(schema, &builder->arena, &builder->schema, &builder->open, error);
    for (uint32_t i = 0; status == DT_OK && i < builder->schema.count; i++) {
        if (!add_state(builder, i)) status = dt_fail_memory(memory, error);
    }
    if (status != DT_OK) {
        dt_arena_clear(&builder->arena);
        dt_free(builder);
        return status;
    }
    builder->declared_count = builder->schema.count;
    *out = builder;
    return DT_OK;
}

void dt_builder_free(dt_builder *builder) {
    if (!builder) return;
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

/* Changes an undeclared column's type: from null to any, between int64 and float64, or back to null. */
static void retype(dt_builder *builder, uint32_t column, dt_type type) {
    column_state *state = &builder->columns[column];
    dt_vector *vector = state->vector;
    builder->schema.fields[column].type = type;
    if (!vector) return;
    if (!dt_type_is_number(type) || !dt_type_is_number(vector->type)) {
        dt_vector_release(vector);
        state->vector = NULL;
        return;
    }
    for (uint32_t row = 0; row < vector->capacity; row++) {
        uint64_t word = vector->words[row];
        vector->words[row] =
            type == DT_FLOAT64 ? dt_float_bits((double)(int64_t)word) : (uint64_t)(int64_t)dt_float_from_bits(word);
    }
    vector->type = type;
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
    if (!field.name.data || !add_state(builder, builder->schema.count) ||
        !dt_schema_add(&builder->schema, &builder->arena, field)) {
        return refuse_for_memory(builder, error);
    }
    *column = builder->schema.count - 1;
    return DT_OK;
}

/* Gives a column at least `slots` slots. */
static DT_NO_INLINE bool grow(dt_builder *builder, uint32_t column, uint32_t slots) {
    dt_type type = builder->schema.fields[column].type;
    dt_vector *old = builder->columns[column].vector;
    size_t width = dt_type_width(type);
    uint32_t capacity = DT_MIN(DT_MAX(slots, DT_MAX(builder->first_capacity, LEAST_CAPACITY)), builder->max_rows);
    dt_vector *vector = dt_vector_new(builder->arena.memory, type, capacity);
    if (!vector) return false;
    memset(vector->values, 0, capacity * width);
    memset(dt_vector_own_validity(vector), 0, dt_bitmap_words(capacity) * sizeof(uint64_t));
    if (old) {
        memcpy(vector->values, old->values, old->capacity * width);
        memcpy(vector->validity, old->validity, dt_bitmap_words(old->capacity) * sizeof(uint64_t));
        vector->heap = dt_heap_retain(old->heap);
        dt_vector_release(old);
    }
    builder->columns[column].vector = vector;
    return true;
}

/* ---- Values ---- */

typedef struct cell {
    dt_type type;
    uint64_t word;
    dt_slice text;
} cell;

/* Sets the current row's value, which has the column's type. */
static DT_ALWAYS_INLINE dt_status store(dt_builder *builder, uint32_t column, const cell *given, dt_error *error) {
    uint32_t row = builder->row_count;
    column_state *state = &builder->columns[column];
    builder->row_started = true;
    if (DT_UNLIKELY(!state->vector || row >= state->vector->capacity) && !grow(builder, column, row * GROWTH)) {
        return refuse_for_memory(builder, error);
    }
    switch (dt_type_layout(given->type)) {
    case DT_LAYOUT_WORD: state->vector->words[row] = given->word; break;
    case DT_LAYOUT_VIEW:
        if (!dt_vector_set_text(state->vector, row, given->text)) return refuse_for_memory(builder, error);
        builder->row_text_bytes += given->text.size > DT_TEXT_INLINE ? given->text.size : 0;
        break;
    }
    state->vector->validity[row / 64] |= UINT64_C(1) << (row % 64);
    return DT_OK;
}

static dt_slice spell(const cell *given, char scratch[64]) {
    switch (dt_type_layout(given->type)) {
    case DT_LAYOUT_VIEW: return given->text;
    case DT_LAYOUT_WORD: break;
    }
    uint64_t word = given->word;
    return dt_vector_spell(&(dt_vector){.type = given->type, .capacity = 1, .words = &word}, 0, scratch);
}

static dt_status refuse_value(dt_builder *builder, uint32_t column, const cell *given, dt_error *error) {
    const dt_field *field = &builder->schema.fields[column];
    char scratch[64];
    dt_fail(error, DT_BAD_DATA, "column %s: cannot take the %s %s as %s, ", dt_quote(field->name).text,
            dt_spell_type(given->type).text, dt_quote(spell(given, scratch)).text, dt_spell_type(field->type).text);
    dt_error_append(error,
                    column < builder->declared_count
                        ? "the type that the schema option gives it"
                        : "the type of the rows before it; declare it as text in the schema option to keep both");
    return refuse(builder, DT_BAD_DATA);
}

static bool convert_number(cell *given, dt_type type) {
    double real = dt_float_from_bits(given->word);
    if (given->type == DT_INT64 && type == DT_FLOAT64 && dt_int_fits_float((int64_t)given->word)) {
        given->word = dt_float_bits((double)(int64_t)given->word);
    } else if (given->type == DT_FLOAT64 && type == DT_INT64 && dt_float_fits_int(real) &&
               (double)(int64_t)real == real) {
        given->word = (uint64_t)(int64_t)real;
    } else {
        return false;
    }
    given->type = type;
    return true;
}

static bool convert_time(cell *given, dt_type type) {
    int64_t time;
    dt_slice text = given->text;
    bool exact = given->type == DT_DATE   ? dt_make_timestamp((int64_t)given->word, 0, &time)
                 : given->type != DT_TEXT ? false
                 : type == DT_DATE        ? dt_parse_date(text.data, text.size, &time)
                                          : dt_parse_timestamp(text.data, text.size, &time) == DT_TIMESTAMP_EXACT;
    if (exact) *given = (cell){.type = type, .word = (uint64_t)time};
    return exact;
}

/* Finite numbers and bools are spelled the same in JSON; all else becomes a string. */
static dt_status store_as_json(dt_builder *builder, uint32_t column, const cell *given, dt_error *error) {
    char scratch[64];
    cell json = {.type = DT_JSON, .text = spell(given, scratch)};
    if (dt_spells_as_json(given->type, given->word)) return store(builder, column, &json, error);
    dt_string quoted = {.memory = builder->arena.memory};
    dt_string_append_json(&quoted, json.text);
    json.text = dt_string_slice(&quoted);
    dt_status status = quoted.failed ? refuse_for_memory(builder, error) : store(builder, column, &json, error);
    dt_string_clear(&quoted);
    return status;
}

static dt_status store_as_declared(dt_builder *builder, uint32_t column, cell given, dt_error *error) {
    dt_type type = builder->schema.fields[column].type;
    char scratch[64];
    if (type == DT_JSON && given.type != DT_BYTES) return store_as_json(builder, column, &given, error);
    if (dt_type_is_decimal(type)) {
        dt_int128 digits;
        dt_decimal_result result = DT_DECIMAL_INVALID;
        if (given.type == DT_TEXT) result = dt_decimal_parse(given.text, type, &digits);
        if (dt_type_is_number(given.type))
            result = dt_decimal_from_value(&(dt_value){given.type, .word = given.word}, type, &digits);
        if (result != DT_DECIMAL_EXACT) return refuse_value(builder, column, &given, error);
        dt_value value = dt_decimal_value(type, digits, scratch);
        return store(builder, column, &(cell){type, value.word, value.text}, error);
    }
    int64_t integer; /* A host with no integers that wide carries them as their digits. */
    if (type == DT_INT64 && given.type == DT_TEXT &&
        dt_parse_int64(given.text.data, given.text.size, &integer) == DT_NUMBER_OK &&
        (uint64_t)integer + (UINT64_C(1) << 53) > UINT64_C(1) << 54) {
        given = (cell){DT_INT64, .word = (uint64_t)integer};
    } else if (type == DT_BYTES || (type == DT_TEXT && given.type != DT_BYTES)) {
        given = (cell){.type = type, .text = spell(&given, scratch)};
    } else if (!(dt_type_is_datetime(type) ? convert_time(&given, type) : convert_number(&given, type))) {
        return refuse_value(builder, column, &given, error);
    }
    return store(builder, column, &given, error);
}

static bool all_fit_float(const dt_vector *integers) {
    for (uint32_t row = 0; integers && row < integers->capacity; row++) {
        if (!dt_int_fits_float(integers->ints[row])) return false;
    }
    return true;
}

static dt_status store_as_inferred(dt_builder *builder, uint32_t column, cell given, dt_error *error) {
    column_state *state = &builder->columns[column];
    dt_type type = builder->schema.fields[column].type;
    if (type == DT_NULL || (type == DT_INT64 && given.type == DT_FLOAT64 && all_fit_float(state->vector))) {
        if (state->retyped_in != builder->row_number) state->type_before = type;
        state->retyped_in = builder->row_number;
        retype(builder, column, given.type);
    } else if (type != DT_FLOAT64 || !convert_number(&given, type)) {
        return refuse_value(builder, column, &given, error);
    }
    return store(builder, column, &given, error);
}

static dt_status refuse_full(dt_error *error) {
    return dt_fail(error, DT_MISUSE, "the builder's batch is full; take it before the next row");
}

static dt_status check_position(dt_builder *builder, uint32_t column, dt_error *error) {
    if (DT_UNLIKELY(!builder)) return refuse_null(error);
    if (DT_UNLIKELY(dt_builder_is_full(builder))) return refuse_full(error);
    if (DT_LIKELY(column < builder->schema.count)) return DT_OK;
    return refuse(builder, dt_fail(error, DT_BAD_DATA, "a row has more values than the %u columns of the schema option",
                                   builder->schema.count));
}

static DT_ALWAYS_INLINE dt_status set(dt_builder *builder, uint32_t column, cell given, dt_error *error) {
    if (DT_LIKELY(given.type == builder->schema.fields[column].type)) return store(builder, column, &given, error);
    return column < builder->declared_count ? store_as_declared(builder, column, given, error)
                                            : store_as_inferred(builder, column, given, error);
}

static dt_status refuse_type(dt_builder *builder, const char *function, dt_error *error) {
    return refuse(builder, dt_fail(error, DT_MISUSE, "%s does not take values of that type", function));
}

dt_status dt_builder_set_int64(dt_builder *builder, uint32_t column, int32_t type, int64_t value, dt_error *error) {
    dt_status status = check_position(builder, column, error);
    if (status != DT_OK) return status;
    if (!dt_is_type_id(type) || type == DT_NULL || !dt_type_is_integral(type) || dt_type_has_parameters(type)) {
        return refuse_type(builder, __func__, error);
    }
    return set(builder, column, (cell){type, .word = type == DT_BOOL ? value != 0 : (uint64_t)value}, error);
}

dt_status dt_builder_set_float64(dt_builder *builder, uint32_t column, double value, dt_error *error) {
    dt_status status = check_position(builder, column, error);
    return status == DT_OK ? set(builder, column, (cell){DT_FLOAT64, .word = dt_float_bits(value)}, error) : status;
}

static dt_status check_text(const dt_builder *builder, uint32_t column, const cell *given, dt_error *error) {
    const dt_field *field = &builder->schema.fields[column];
    dt_slice text = given->text;
    size_t limit = dt_memory_limit(builder->arena.memory);
    if ((uint64_t)text.size + builder->row_text_bytes > DT_MIN(limit / 8, UINT32_MAX)) {
        return dt_fail(error, DT_NO_MEMORY,
                       "column %s: a value of %s makes its row larger than an eighth of the memory option, %s",
                       dt_quote(field->name).text, dt_spell_size(text.size).text, dt_spell_size(limit).text);
    }
    if (given->type != DT_BYTES && field->type != DT_BYTES && !dt_utf8_is_valid(text.data, text.size)) {
        return dt_fail(error, DT_BAD_DATA, "column %s: %s is not UTF-8; declare it as bytes in the schema option",
                       dt_quote(field->name).text, dt_quote(text).text);
    }
    dt_json_scanner scanner = dt_json_scan(text.data, text.size);
    if (given->type == DT_JSON && !dt_json_read_document(&scanner, &(dt_json_value){0})) {
        return dt_fail(error, DT_BAD_DATA, "column %s: %s is not JSON: %s", dt_quote(field->name).text,
                       dt_quote(text).text, scanner.problem);
    }
    return DT_OK;
}

dt_status dt_builder_set_text(dt_builder *builder, uint32_t column, int32_t type, const char *text, size_t size,
                              dt_error *error) {
    dt_status status = check_position(builder, column, error);
    if (status != DT_OK) return status;
    if (!dt_is_type_id(type) || !dt_type_is_text(type)) return refuse_type(builder, __func__, error);
    cell given = {type, .text = dt_slice_from_host(text, size)};
    status = check_text(builder, column, &given, error);
    return status == DT_OK ? set(builder, column, given, error) : refuse(builder, status);
}

/* ---- Rows ---- */

dt_status dt_builder_end_row(dt_builder *builder, dt_error *error) {
    if (!builder) return refuse_null(error);
    if (dt_builder_is_full(builder)) return refuse_full(error);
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
