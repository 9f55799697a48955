/* export.c: a batch as an Arrow struct array.
 *
 * A column becomes a tree of arrays, one for each type inside its own. Its values go down that tree twice: first to
 * be counted, and then, once each array has buffers of its size, to be written. */
/* Optimise: rows */
#include "column/arrow/export.h"

#include "column/batch.h"
#include "types/decimal.h"
#include "types/interval.h"

#include <stdlib.h>

enum { EXPORT_ALIGNMENT = 64, EXPORTED_DECIMAL_BITS = 128 };

/* The `private_data` of an array. Its children are followed by the pointers to them. */
typedef struct exported_array {
    dt_type type;
    char *block;      /* Of the buffers. NULL while the values are counted. */
    char *buffers[3]; /* Validity, values or offsets, and text. */
    uint64_t text_bytes;
    struct ArrowArray children[];
} exported_array;

static dt_status fail_export_memory(dt_error *error) {
    return dt_fail(error, DT_NO_MEMORY, "out of memory: the system would give none for an Arrow batch");
}

/* ---- The tree of arrays ---- */

static void release_exported_array(struct ArrowArray *array) {
    for (int64_t i = 0; i < array->n_children; i++) {
        if (array->children[i]->release) array->children[i]->release(array->children[i]);
    }
    free(((exported_array *)array->private_data)->block);
    free(array->private_data);
    array->release = NULL;
}

/* Its children are zeroed, for the caller to fill. A table and a map's entries have the plain id of a struct. */
static bool start_exported_array(dt_type type, uint32_t child_count, struct ArrowArray *out) {
    exported_array *own = calloc(1, sizeof *own + child_count * (sizeof *out + sizeof(void *)));
    if (!own) return false;
    own->type = type;
    struct ArrowArray **children = (struct ArrowArray **)(void *)(own->children + child_count);
    for (uint32_t i = 0; i < child_count; i++) children[i] = &own->children[i];
    *out = (struct ArrowArray){.n_buffers = dt_type_id(type) == DT_STRUCT ? 1 : 2 + dt_type_is_text(type),
                               .n_children = child_count,
                               .buffers = (const void **)(void *)own->buffers,
                               .children = children,
                               .release = release_exported_array,
                               .private_data = own};
    if (type == DT_NULL) out->n_buffers = 0;
    return true;
}

static bool start_exported_tree(dt_type type, struct ArrowArray *out) {
    if (!dt_type_is_nested(type)) return start_exported_array(type, 0, out);
    const dt_nested_type *nested = dt_type_nested(type);
    if (dt_type_id(type) == DT_MAP) {
        if (!start_exported_array(type, 1, out)) return false;
        out = out->children[0];
        type = DT_STRUCT;
    }
    bool is_whole = start_exported_array(type, nested->count, out);
    for (uint32_t i = 0; is_whole && i < nested->count; i++) {
        is_whole = start_exported_tree(nested->members[i].type, out->children[i]);
    }
    return is_whole;
}

static uint64_t exported_value_bits(dt_type type, uint64_t count) {
    if (dt_type_id(type) == DT_STRUCT) return 0;
    if (dt_type_is_text(type) || dt_type_is_nested(type)) return (count + 1) * 32;
    return count * (dt_type_is_decimal(type) ? EXPORTED_DECIMAL_BITS : dt_type_describe(type)->arrow.bits);
}

/* Gives each array zeroed buffers for what was counted, and empties it again. */
static dt_status allocate_exported_buffers(struct ArrowArray *array, dt_error *error) {
    exported_array *own = array->private_data;
    uint64_t count = (uint64_t)array->length;
    uint64_t sizes[3] = {array->null_count ? (count + 7) / 8 : 0, (exported_value_bits(own->type, count) + 7) / 8,
                         own->text_bytes + DT_TEXT_SLACK};
    if (DT_MAX(sizes[1], sizes[2]) > INT32_MAX || count > INT32_MAX) {
        return dt_fail(error, DT_OVERFLOW, "one batch has more than Arrow's 2GB of values");
    }
    uint64_t total = EXPORT_ALIGNMENT;
    for (int i = 0; i < 3; i++) total += dt_round_up((size_t)sizes[i], EXPORT_ALIGNMENT);
    char *next = own->block = total < SIZE_MAX ? calloc(1, (size_t)total) : NULL;
    if (!next) return fail_export_memory(error);
    next += -(uintptr_t)next & (EXPORT_ALIGNMENT - 1);
    for (int i = 0; i < 3; i++) {
        own->buffers[i] = i || array->null_count ? next : NULL;
        next += dt_round_up((size_t)sizes[i], EXPORT_ALIGNMENT);
    }
    array->length = array->null_count = 0;
    own->text_bytes = 0;
    dt_status status = DT_OK;
    for (int64_t i = 0; status == DT_OK && i < array->n_children; i++) {
        status = allocate_exported_buffers(array->children[i], error);
    }
    return status;
}

/* ---- One value at a time ---- */

static DT_ALWAYS_INLINE void store_exported_digits(char *values, size_t slot, dt_int128 digits) {
    dt_store64(values + slot * 16, digits.low);
    dt_store64(values + slot * 16 + 8, (uint64_t)digits.high);
}

static void store_exported_interval(char *values, size_t slot, dt_interval interval) {
    dt_store32(values + slot * 16, (uint32_t)interval.months);
    dt_store32(values + slot * 16 + 4, (uint32_t)(interval.micros / DT_MICROS_PER_DAY));
    dt_store64(values + slot * 16 + 8, (uint64_t)(interval.micros % DT_MICROS_PER_DAY * DT_NANOS_PER_MICRO));
}

static DT_ALWAYS_INLINE dt_status store_exported_word(dt_type type, char *values, size_t slot, int64_t word,
                                                      dt_error *error) {
    if (type == DT_BOOL) {
        values[slot / 8] |= (char)(word << (slot % 8));
    } else if (type == DT_DATE) {
        if (word < INT32_MIN || word > INT32_MAX) {
            return dt_fail(error, DT_OVERFLOW, "a date %lld days from 1970 is beyond Arrow's; cast it to text",
                           (long long)word);
        }
        dt_store32(values + slot * 4, (uint32_t)word);
    } else if (dt_type_is_decimal(type)) {
        store_exported_digits(values, slot, dt_int128_of(word));
    } else if (type == DT_TIME && word >= DT_MICROS_PER_DAY) {
        return dt_fail(error, DT_OVERFLOW, "the time 24:00:00 is beyond Arrow's; cast it to text");
    } else {
        dt_store64(values + slot * 8, (uint64_t)word);
    }
    return DT_OK;
}

static dt_status export_value(const dt_value *value, struct ArrowArray *array, dt_error *error);

/* A struct has an element in each child even when it is NULL. */
static dt_status export_members(dt_elements *elements, struct ArrowArray *array, dt_error *error) {
    dt_status status = DT_OK;
    for (uint32_t i = 0; status == DT_OK && i < elements->type->count; i++) {
        dt_value member = {elements->type->members[i].type, .is_null = true};
        dt_elements_next(elements, &member);
        status = export_value(&member, array->children[i], error);
    }
    return status;
}

static dt_status export_elements(const dt_value *value, struct ArrowArray *array, dt_error *error) {
    dt_elements elements = dt_elements_of(value->type, value->is_null ? dt_slice_of("") : value->text);
    if (dt_type_id(value->type) == DT_STRUCT) return export_members(&elements, array, error);
    struct ArrowArray *child = array->children[0];
    dt_status status = DT_OK;
    if (dt_type_id(value->type) == DT_LIST) {
        for (dt_value item; status == DT_OK && dt_elements_next(&elements, &item);) {
            status = export_value(&item, child, error);
        }
        return status;
    }
    for (; status == DT_OK && elements.rest.size; child->length++) status = export_members(&elements, child, error);
    if (status != DT_OK || !child->children[0]->null_count) return status;
    return dt_fail(error, DT_BAD_DATA, "a map has a NULL key, which Arrow's cannot; cast it to json");
}

/* Appends the value, or only counts it while the array has no buffers. */
static dt_status export_value(const dt_value *value, struct ArrowArray *array, dt_error *error) {
    exported_array *own = array->private_data;
    char *values = own->buffers[1];
    size_t slot = (size_t)array->length++;
    array->null_count += value->is_null;
    if (own->buffers[0]) own->buffers[0][slot / 8] |= (char)(!value->is_null << (slot % 8));
    if (dt_type_is_nested(value->type)) {
        dt_status status = export_elements(value, array, error);
        if (values && array->n_buffers > 1) dt_store32(values + (slot + 1) * 4, (uint32_t)array->children[0]->length);
        return status;
    }
    if (dt_type_is_text(value->type)) {
        size_t size = value->is_null ? 0 : value->text.size;
        if (values && size) memcpy(own->buffers[2] + own->text_bytes, value->text.data, size);
        own->text_bytes += size;
        if (values) dt_store32(values + (slot + 1) * 4, (uint32_t)own->text_bytes);
        return DT_OK;
    }
    if (!values || value->is_null) return DT_OK;
    if (!dt_type_is_view(value->type)) return store_exported_word(value->type, values, slot, value->integer, error);
    if (value->type == DT_INTERVAL) {
        store_exported_interval(values, slot, dt_interval_unpack(value->text));
    } else {
        store_exported_digits(values, slot, dt_value_digits(value));
    }
    return DT_OK;
}

static dt_status export_each_value(const dt_vector *vector, uint32_t count, struct ArrowArray *out, dt_error *error) {
    dt_status status = DT_OK;
    for (uint32_t row = 0; status == DT_OK && row < count; row++) {
        dt_value value = dt_vector_value(vector, row);
        status = export_value(&value, out, error);
    }
    return status;
}

/* ---- Whole columns of words or text ---- */

static void export_texts(const dt_vector *vector, uint32_t count, char *offsets, char *bytes) {
    uint32_t end = 0;
    for (uint32_t row = 0; row < count; row++) {
        const dt_text *text = &vector->texts[row];
        dt_text_copy_bytes(bytes + end, dt_text_data(text), text->size);
        end += text->size;
        dt_store32(offsets + (row + 1) * sizeof end, end);
    }
    memset(bytes + end, 0, DT_TEXT_SLACK); /* What was copied past the last text is not the consumer's to see. */
}

static dt_status export_words(const dt_vector *vector, uint32_t count, char *values, dt_error *error) {
    dt_type type = vector->type;
    if (exported_value_bits(type, 1) == 64 && type != DT_TIME) {
        memcpy(values, vector->words, count * sizeof *vector->words);
        return DT_OK;
    }
    dt_status status = DT_OK;
    for (uint32_t row = 0; status == DT_OK && type != DT_NULL && row < count; row++) {
        status = store_exported_word(type, values, row, vector->ints[row], error);
    }
    return status;
}

static dt_status export_plain_column(const dt_vector *vector, uint32_t count, struct ArrowArray *out, dt_error *error) {
    exported_array *own = out->private_data;
    bool is_text = dt_type_is_text(vector->type);
    uint64_t text_bytes = 0;
    int64_t null_count = 0;
    for (uint32_t row = 0; is_text && row < count; row++) text_bytes += vector->texts[row].size;
    for (uint32_t row = 0; vector->validity && row < count; row++) null_count += !dt_bit(vector->validity, row);
    own->text_bytes = text_bytes;
    out->length = count;
    out->null_count = null_count;
    dt_status status = allocate_exported_buffers(out, error);
    if (status != DT_OK) return status;
    out->length = count;
    out->null_count = vector->type == DT_NULL ? count : null_count;
    if (vector->validity && null_count) memcpy(own->buffers[0], vector->validity, (count + 7) / 8);
    if (!is_text) return export_words(vector, count, own->buffers[1], error);
    export_texts(vector, count, own->buffers[1], own->buffers[2]);
    return DT_OK;
}

/* ---- The batch ---- */

static dt_status export_column(const dt_vector *vector, uint32_t count, struct ArrowArray *out, dt_error *error) {
    dt_type type = vector->type;
    if (!start_exported_tree(type, out)) return fail_export_memory(error);
    if (!dt_type_is_view(type) || dt_type_is_text(type)) return export_plain_column(vector, count, out, error);
    dt_status status = export_each_value(vector, count, out, error);
    if (status == DT_OK) status = allocate_exported_buffers(out, error);
    return status == DT_OK ? export_each_value(vector, count, out, error) : status;
}

static dt_status export_rows(const dt_batch *batch, struct ArrowArray *out, dt_error *error) {
    if (!start_exported_array(DT_STRUCT, batch->column_count, out)) return fail_export_memory(error);
    out->length = batch->row_count;
    for (uint32_t i = 0; i < batch->column_count; i++) {
        dt_status status = export_column(batch->columns[i], batch->row_count, out->children[i], error);
        if (status == DT_OK) continue;
        dt_error_prepend(error, "column %s: ", dt_quote(batch->schema->fields[i].name).text);
        return status;
    }
    return DT_OK;
}

dt_status dt_batch_to_arrow(const dt_batch *batch, struct ArrowSchema *schema, struct ArrowArray *array,
                            dt_error *error) {
    if (schema) *schema = (struct ArrowSchema){0};
    if (array) *array = (struct ArrowArray){0};
    if (!batch) return dt_fail(error, DT_MISUSE, "there is no batch to give to Arrow");
    dt_status status = !schema || dt_arrow_export_schema(batch->schema, schema) ? DT_OK : fail_export_memory(error);
    if (status == DT_OK && array) status = export_rows(batch, array, error);
    if (status != DT_OK && schema && schema->release) schema->release(schema);
    if (status != DT_OK && array && array->release) array->release(array);
    return status;
}
