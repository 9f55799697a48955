/* export.c: a batch as an Arrow struct array.
 *
 * The copy comes from malloc and refers to nothing of the engine's, so it outlives the engine and any thread may
 * release it. Every struct owns one block, its `private_data`, because a consumer may move a child out of its parent.
 */
/* Optimise: rows */
#include "column/arrow/type.h"
#include "column/batch.h"

#include <stdlib.h>

enum { EXPORT_ALIGNMENT = 64 };

static dt_status fail_export_memory(dt_error *error) {
    return dt_fail(error, DT_NO_MEMORY, "out of memory: the system would give none for an Arrow batch");
}

/* ---- The schema ---- */

static void release_exported_schema(struct ArrowSchema *schema) {
    for (int64_t i = 0; i < schema->n_children; i++) {
        if (schema->children[i]->release) schema->children[i]->release(schema->children[i]);
    }
    free(schema->private_data);
    schema->release = NULL;
}

static bool export_field(const dt_field *field, struct ArrowSchema *out) {
    /* A count of pairs, then each key and value after its size. */
    static const char json_metadata[] = "\2\0\0\0"
                                        "\24\0\0\0" DT_ARROW_EXTENSION_KEY "\12\0\0\0" DT_ARROW_JSON_EXTENSION
                                        "\30\0\0\0ARROW:extension:metadata\0\0\0\0";
    char *name = malloc(field->name.size + 1);
    if (!name) return false;
    *out = (struct ArrowSchema){.format = dt_type_describe(field->type)->arrow.format,
                                .name = memcpy(name, field->name.data, field->name.size + 1),
                                .metadata = field->type == DT_JSON ? json_metadata : NULL,
                                .flags = ARROW_FLAG_NULLABLE,
                                .release = release_exported_schema,
                                .private_data = name};
    return true;
}

static dt_status export_schema(const dt_schema *schema, struct ArrowSchema *out, dt_error *error) {
    struct ArrowSchema *children = malloc(schema->count * (sizeof *children + sizeof(void *)) + 1);
    if (!children) return fail_export_memory(error);
    *out = (struct ArrowSchema){.format = "+s",
                                .name = "",
                                .children = (struct ArrowSchema **)(void *)(children + schema->count),
                                .release = release_exported_schema,
                                .private_data = children};
    for (uint32_t i = 0; i < schema->count; i++) {
        if (!export_field(&schema->fields[i], &children[i])) return fail_export_memory(error);
        out->children[out->n_children++] = &children[i];
    }
    return DT_OK;
}

/* ---- The rows ---- */

static void release_exported_array(struct ArrowArray *array) {
    for (int64_t i = 0; i < array->n_children; i++) {
        if (array->children[i]->release) array->children[i]->release(array->children[i]);
    }
    free(array->private_data);
    array->release = NULL;
}

/* Gives an array zeroed buffers of these sizes: validity, values or offsets, and text. */
static bool allocate_buffers(struct ArrowArray *array, const size_t sizes[3], char *buffers[3]) {
    size_t total = 3 * sizeof(void *) + EXPORT_ALIGNMENT;
    for (int i = 0; i < 3; i++) total += dt_round_up(sizes[i], EXPORT_ALIGNMENT);
    char *block = calloc(1, total);
    if (!block) return false;
    array->buffers = array->private_data = block;
    array->release = release_exported_array;
    char *next = block + 3 * sizeof(void *);
    next += -(uintptr_t)next & (EXPORT_ALIGNMENT - 1);
    for (int i = 0; i < 3; i++) {
        array->buffers[i] = buffers[i] = next;
        next += dt_round_up(sizes[i], EXPORT_ALIGNMENT);
    }
    return true;
}

static void export_validity(const dt_vector *vector, uint32_t count, char *bits, struct ArrowArray *out) {
    for (uint32_t row = 0; vector->validity && row < count; row++) out->null_count += !dt_bit(vector->validity, row);
    if (vector->validity && out->null_count) {
        memcpy(bits, vector->validity, (count + 7) / 8);
    } else {
        out->buffers[0] = NULL;
    }
}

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

static dt_status export_dates(const dt_vector *vector, uint32_t count, char *days, dt_error *error) {
    for (uint32_t row = 0; row < count; row++) {
        int64_t day = vector->ints[row];
        if (day < INT32_MIN || day > INT32_MAX) {
            return dt_fail(error, DT_OVERFLOW, "a date %lld days from 1970 is beyond Arrow's; cast it to text",
                           (long long)day);
        }
        dt_store32(days + row * sizeof(int32_t), (uint32_t)day);
    }
    return DT_OK;
}

static dt_status export_words(const dt_vector *vector, uint32_t count, uint32_t bits, char *out, dt_error *error) {
    if (bits == 32) return export_dates(vector, count, out, error);
    if (bits == 64) memcpy(out, vector->words, count * sizeof *vector->words);
    for (uint32_t row = 0; bits == 1 && row < count; row++) out[row / 8] |= (char)(vector->ints[row] << (row % 8));
    return DT_OK;
}

static dt_status export_column(const dt_vector *vector, uint32_t count, struct ArrowArray *out, dt_error *error) {
    dt_type type = vector->type;
    bool is_text = dt_type_is_view(type);
    uint64_t text_bytes = 0;
    for (uint32_t row = 0; is_text && row < count; row++) text_bytes += vector->texts[row].size;
    if (text_bytes > INT32_MAX) return dt_fail(error, DT_OVERFLOW, "one batch has more than Arrow's 2GB of text");

    uint32_t bits = dt_type_describe(type)->arrow.bits;
    size_t sizes[3] = {(count + 7) / 8, ((count + is_text) * bits + 7) / 8,
                       is_text ? (size_t)text_bytes + DT_TEXT_SLACK : 0};
    char *buffers[3];
    *out = (struct ArrowArray){.length = count, .n_buffers = type == DT_NULL ? 0 : 2 + is_text};
    if (!allocate_buffers(out, sizes, buffers)) return fail_export_memory(error);
    export_validity(vector, count, buffers[0], out);
    if (type == DT_NULL) out->null_count = count;
    switch (dt_type_layout(type)) {
    case DT_LAYOUT_WORD: return export_words(vector, count, bits, buffers[1], error);
    case DT_LAYOUT_VIEW: export_texts(vector, count, buffers[1], buffers[2]); break;
    }
    return DT_OK;
}

static dt_status export_rows(const dt_batch *batch, struct ArrowArray *out, dt_error *error) {
    uint32_t count = batch->column_count;
    struct ArrowArray *children = calloc(1, count * (sizeof *children + sizeof(void *)) + sizeof(void *));
    if (!children) return fail_export_memory(error);
    struct ArrowArray **pointers = (struct ArrowArray **)(void *)(children + count);
    *out = (struct ArrowArray){.length = batch->row_count,
                               .n_buffers = 1, /* Its validity, which is NULL. */
                               .buffers = (const void **)(void *)(pointers + count),
                               .children = pointers,
                               .release = release_exported_array,
                               .private_data = children};
    for (uint32_t i = 0; i < count; i++) {
        pointers[out->n_children++] = &children[i];
        dt_status status = export_column(batch->columns[i], batch->row_count, &children[i], error);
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
    dt_status status = schema ? export_schema(batch->schema, schema, error) : DT_OK;
    if (status == DT_OK && array) status = export_rows(batch, array, error);
    if (status != DT_OK && schema && schema->release) schema->release(schema);
    if (status != DT_OK && array && array->release) array->release(array);
    return status;
}
