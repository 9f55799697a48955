/* import.c: a run of an Arrow struct array's rows into a batch.
 *
 * Rows are copied, so that the budget counts them and the producer's buffers can go. What an array says of itself is
 * checked; the sizes of most buffers are not in the interface, and have to be trusted. */
/* Optimise: rows */
#include "column/arrow/arrow.h"

#include "base/utf8.h"
#include "column/arrow/values.h"

typedef struct arrow_import {
    const struct ArrowSchema *schema;
    const struct ArrowArray *array;
    int64_t offset;
    uint32_t row_count;
    dt_arena arena;
    dt_schema fields;
    dt_arrow_rows rows; /* Of the column at hand. */
    uint64_t text_bytes[DT_MAX_BATCH_ROWS];
} arrow_import;

static dt_status fail_malformed_array(dt_error *error, const char *problem) {
    return dt_fail(error, DT_BAD_DATA, "the Arrow array is malformed: %s", problem);
}

static dt_status blame_column(dt_slice name, dt_status status, dt_error *error) {
    if (status != DT_OK) dt_error_prepend(error, "column %s: ", dt_quote(name).text);
    return status;
}

/* ---- The schema ---- */

static dt_status parse_value_type(const struct ArrowSchema *field, dt_arrow_type *type, dt_error *error) {
    if (field->dictionary && field->dictionary->dictionary) {
        return dt_fail(error, DT_BAD_DATA, "a dictionary of dictionaries is not supported; decode the inner one");
    }
    /* Producers name an extension type on either a dictionary's values or its field. */
    const struct ArrowSchema *values = field->dictionary ? field->dictionary : field;
    return dt_arrow_type_parse(values->format, values->metadata ? values->metadata : field->metadata, type, error);
}

static dt_status add_arrow_field(arrow_import *import, const struct ArrowSchema *field, dt_error *error) {
    dt_slice name = dt_slice_from_host(field->name, SIZE_MAX);
    dt_arrow_type type = {0};
    dt_status status = parse_value_type(field, &type, error);
    if (status == DT_OK && !dt_utf8_is_valid(name.data, name.size)) {
        status = dt_fail(error, DT_BAD_DATA, "its name is not UTF-8");
    }
    if (status == DT_OK && dt_schema_find(&import->fields, name) != DT_NO_COLUMN) {
        status = dt_fail(error, DT_BAD_DATA, "two columns have this name; rename one");
    }
    if (status != DT_OK) return blame_column(name, status, error);
    bool added = dt_schema_add(&import->fields, &import->arena, (dt_field){.name = name, .type = type.type});
    return added ? DT_OK : dt_fail_memory(import->arena.memory, error);
}

static dt_status check_table(const struct ArrowSchema *schema, const struct ArrowArray *array, uint64_t offset,
                             dt_error *error) {
    if (!schema || !schema->release || (array && !array->release)) {
        return dt_fail(error, DT_MISUSE, "the Arrow schema or array is missing, or has been released");
    }
    if (!schema->format || strcmp(schema->format, "+s") != 0) {
        return dt_fail(error, DT_BAD_DATA, "this Arrow data is a single column; give a table or a record batch");
    }
    if (array && (array->n_children != schema->n_children || array->length < 0 || array->offset < 0 ||
                  array->offset > INT64_MAX - array->length)) {
        return fail_malformed_array(error, "its length or its number of columns is wrong");
    }
    if (offset <= (uint64_t)(array ? array->length : 0)) return DT_OK;
    return dt_fail(error, DT_MISUSE, "row %llu is past the end of the Arrow array", (unsigned long long)offset);
}

/* ---- Finding a column's rows ---- */

static dt_status check_buffers(const dt_arrow_type *type, const struct ArrowArray *array, dt_error *error) {
    if (!array || array->length < 0 || array->offset < 0 || array->offset > INT64_MAX - array->length) {
        return fail_malformed_array(error, "it is missing, or has a negative length or offset");
    }
    if (type->layout == DT_ARROW_NOTHING) return DT_OK;
    int64_t least = type->layout == DT_ARROW_OFFSETS || type->layout == DT_ARROW_VIEWS ? 3 : 2;
    bool has_bytes = array->length && (type->width || type->layout == DT_ARROW_BITS);
    if (array->n_buffers >= least && array->buffers && (array->buffers[1] || !has_bytes)) return DT_OK;
    return fail_malformed_array(error, "it lacks a buffer that its type needs");
}

/* Turns positions in the array into places in its buffers, or into NULLs. */
static void enter_array(dt_arrow_rows *rows, const struct ArrowArray *array) {
    const uint8_t *validity = array->null_count && array->n_buffers > 0 ? array->buffers[0] : NULL;
    int64_t offset = array->offset;
    for (uint32_t row = 0, count = rows->count; (offset || validity) && row < count; row++) {
        if (rows->slots[row] == DT_ARROW_NO_SLOT) continue;
        int64_t slot = rows->slots[row] + offset;
        rows->slots[row] = !validity || (validity[slot / 8] >> (slot % 8) & 1) ? slot : DT_ARROW_NO_SLOT;
    }
    rows->array = array;
}

static dt_status enter_dictionary(dt_arrow_rows *rows, const struct ArrowSchema *field, dt_error *error) {
    dt_arrow_type indices = rows->type;
    const struct ArrowArray *dictionary = rows->array->dictionary;
    if (indices.type != DT_INT64 || indices.layout == DT_ARROW_DECIMAL) {
        return fail_malformed_array(error, "its dictionary's indices are not integers");
    }
    dt_status status = parse_value_type(field, &rows->type, error);
    if (status == DT_OK) status = check_buffers(&rows->type, dictionary, error);
    if (status != DT_OK) return status;
    for (uint32_t row = 0; row < rows->count; row++) {
        if (rows->slots[row] == DT_ARROW_NO_SLOT) continue;
        int64_t index = rows->slots[row] = dt_arrow_integer(&indices, rows->array, rows->slots[row]);
        if (index < 0 || index >= dictionary->length) {
            return fail_malformed_array(error, "an index lies outside its dictionary");
        }
    }
    enter_array(rows, dictionary);
    return DT_OK;
}

static dt_status find_column_rows(arrow_import *import, uint32_t column, dt_error *error) {
    const struct ArrowSchema *field = import->schema->children[column];
    const struct ArrowArray *table = import->array, *array = table->children[column];
    dt_arrow_rows *rows = &import->rows;
    dt_status status =
        dt_arrow_type_parse(field->format, field->dictionary ? NULL : field->metadata, &rows->type, error);
    if (status == DT_OK) status = check_buffers(&rows->type, array, error);
    if (status != DT_OK) return status;
    if (array->length < table->offset + table->length)
        return fail_malformed_array(error, "it is shorter than its table");
    rows->count = import->row_count;
    for (uint32_t row = 0, count = rows->count; row < count; row++) rows->slots[row] = import->offset + row;
    enter_array(rows, table);
    enter_array(rows, array);
    if (field->dictionary) status = enter_dictionary(rows, field, error);
    for (uint32_t row = 0; rows->type.layout == DT_ARROW_NOTHING && row < rows->count; row++) {
        rows->slots[row] = DT_ARROW_NO_SLOT;
    }
    return status;
}

/* ---- Making the batch ---- */

/* Adds one column's long text to the rows' sizes, and ends the batch with the row that fills it. */
static dt_status weigh_column(arrow_import *import, uint32_t column, size_t max_bytes, dt_error *error) {
    dt_status status = find_column_rows(import, column, error);
    size_t limit = dt_memory_limit(import->arena.memory), width = dt_schema_row_width(&import->fields);
    uint64_t total = 0;
    for (uint32_t row = 0; status == DT_OK && row < import->row_count; row++) {
        int64_t slot = import->rows.slots[row];
        size_t size = slot == DT_ARROW_NO_SLOT ? 0 : dt_arrow_text(&import->rows, slot).size;
        uint64_t row_bytes = import->text_bytes[row] += size > DT_TEXT_INLINE ? size : 0;
        if (row_bytes > DT_MIN(limit / 8, UINT32_MAX)) {
            return dt_fail(error, DT_NO_MEMORY,
                           "a value of %s makes its row larger than an eighth of the memory option, %s",
                           dt_spell_size(size).text, dt_spell_size(limit).text);
        }
        if (row_bytes > max_bytes) dt_memory_expect_rows_of(import->arena.memory, (size_t)row_bytes);
        total += row_bytes + width;
        if (total >= max_bytes) import->row_count = row + 1;
    }
    return status;
}

static dt_status import_column(arrow_import *import, uint32_t column, dt_vector *vector, dt_error *error) {
    dt_status status = find_column_rows(import, column, error);
    if (status != DT_OK) return status;
    status = dt_arrow_copy_values(&import->rows, vector, error);
    if (status != DT_OK) dt_error_prepend(error, "row %lld: ", (long long)import->offset + import->rows.failed_row);
    return status;
}

static dt_status import_batch(arrow_import *import, uint32_t max_rows, size_t max_bytes, dt_batch **out,
                              dt_error *error) {
    const dt_schema *fields = &import->fields;
    dt_memory *memory = import->arena.memory;
    int64_t rows_left = import->array ? import->array->length - import->offset : 0;
    size_t most_rows = dt_clamp(max_bytes / DT_MAX(dt_schema_row_width(fields), 1), 1, max_rows);
    import->row_count = (uint32_t)DT_MIN((uint64_t)rows_left, most_rows);
    memset(import->text_bytes, 0, import->row_count * sizeof *import->text_bytes);
    dt_status status = DT_OK;
    for (uint32_t i = 0; status == DT_OK && rows_left && i < fields->count; i++) {
        if (!dt_type_is_view(fields->fields[i].type)) continue;
        status = blame_column(fields->fields[i].name, weigh_column(import, i, max_bytes, error), error);
    }
    if (status != DT_OK) return status;

    dt_batch *batch = *out = dt_batch_new_flat(memory, fields, import->row_count);
    if (batch) batch->schema = dt_schema_clone(memory, fields);
    if (!batch || !batch->schema) return dt_fail_memory(memory, error);
    batch->row_count = import->row_count;
    for (uint32_t i = 0; status == DT_OK && rows_left && i < fields->count; i++) {
        status = blame_column(fields->fields[i].name, import_column(import, i, batch->columns[i], error), error);
    }
    return status;
}

dt_status dt_arrow_import(dt_memory *memory, const struct ArrowSchema *schema, const struct ArrowArray *array,
                          uint64_t offset, uint32_t max_rows, size_t max_bytes, dt_batch **out, dt_error *error) {
    *out = NULL;
    dt_status status = check_table(schema, array, offset, error);
    if (status != DT_OK) return status;
    arrow_import *import = dt_alloc(memory, sizeof *import);
    if (!import) return dt_fail_memory(memory, error);
    import->schema = schema;
    import->array = array;
    import->offset = (int64_t)offset;
    import->arena = (dt_arena){.memory = memory};
    import->fields = (dt_schema){0};
    for (int64_t i = 0; status == DT_OK && i < schema->n_children; i++) {
        status = add_arrow_field(import, schema->children[i], error);
    }
    if (status == DT_OK) status = import_batch(import, max_rows, max_bytes, out, error);
    dt_arena_clear(&import->arena);
    dt_free(import);
    if (status != DT_OK) {
        dt_batch_free(*out);
        *out = NULL;
    }
    return status;
}
