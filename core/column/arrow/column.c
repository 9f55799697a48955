/* column.c: walks an Arrow schema and its array together, and checks what they say of themselves. */
#include "column/arrow/column.h"

#include "base/utf8.h"

/* A level of a type may be a dictionary, a map and its entries. The bound also ends a schema that holds itself. */
enum { MOST_ARROW_DEPTH = 3 * DT_MAX_TYPE_DEPTH + 2 };

typedef struct arrow_walk {
    dt_arena *arena;
    dt_error *error;
    bool has_arrays;
    uint32_t depth;
} arrow_walk;

static dt_status open_arrow_column(arrow_walk *walk, const struct ArrowSchema *field, const char *metadata,
                                   dt_arrow_column *column);

dt_status dt_arrow_fail_malformed(dt_error *error, const char *problem) {
    return dt_fail(error, DT_BAD_DATA, "the Arrow data is malformed: %s", problem);
}

static int64_t least_buffers(dt_arrow_layout layout) {
    if (layout == DT_ARROW_NOTHING || layout == DT_ARROW_STRUCT || layout == DT_ARROW_FIXED_LIST) return 0;
    return layout == DT_ARROW_OFFSETS || layout == DT_ARROW_VIEWS || layout == DT_ARROW_LIST_VIEW ? 3 : 2;
}

static dt_status check_arrow_array(const struct ArrowSchema *field, dt_arrow_column *column, dt_error *error) {
    const struct ArrowArray *array = column->array;
    if (!array || array->length < 0 || array->offset < 0 || array->offset > INT64_MAX - array->length) {
        return dt_arrow_fail_malformed(error, "an array is missing, or has a negative length or offset");
    }
    if (array->n_children != field->n_children || (array->n_children && !array->children)) {
        return dt_arrow_fail_malformed(error, "an array and its schema have different numbers of children");
    }
    dt_arrow_layout layout = column->format.layout;
    int64_t least = least_buffers(layout);
    bool has_bytes = array->length && (column->format.width || layout == DT_ARROW_BITS);
    if (least && (array->n_buffers < least || !array->buffers ||
                  (has_bytes && (!array->buffers[1] || (layout == DT_ARROW_LIST_VIEW && !array->buffers[2]))))) {
        return dt_arrow_fail_malformed(error, "an array lacks a buffer that its type needs");
    }
    bool has_bitmap = array->null_count && array->n_buffers > 0 && array->buffers && layout != DT_ARROW_NOTHING;
    column->validity = has_bitmap ? array->buffers[0] : NULL;
    return DT_OK;
}

/* Reads the field's own format, and nothing inside it. */
static dt_status open_arrow_node(arrow_walk *walk, const struct ArrowSchema *field, const char *metadata,
                                 dt_arrow_column *column) {
    dt_status status = dt_arrow_type_parse(field->format, metadata, &column->format, walk->error);
    if (status != DT_OK) return status;
    column->type = column->format.type;
    bool is_struct = column->type == DT_STRUCT;
    if (is_struct ? field->n_children < 0 || field->n_children > INT32_MAX
                  : field->n_children != dt_type_is_nested(column->type)) {
        return dt_arrow_fail_malformed(walk->error, "a field has the wrong number of children for its format");
    }
    column->child_count = (uint32_t)field->n_children;
    for (uint32_t i = 0; i < column->child_count; i++) {
        if (!field->children || !field->children[i]) return dt_arrow_fail_malformed(walk->error, "a field is missing");
    }
    column->children = dt_arena_alloc(walk->arena, column->child_count, sizeof *column->children);
    if (!column->children) return dt_fail_memory(walk->arena->memory, walk->error);
    status = walk->has_arrays ? check_arrow_array(field, column, walk->error) : DT_OK;
    for (uint32_t i = 0; status == DT_OK && i < column->child_count; i++) {
        column->children[i].name = dt_slice_from_host(field->children[i]->name, SIZE_MAX);
        column->children[i].array = column->array ? column->array->children[i] : NULL;
    }
    return status;
}

/* A failure names the column, and the outermost fields on the way to its cause. */
static dt_status open_arrow_children(arrow_walk *walk, const struct ArrowSchema *field, dt_arrow_column *parent) {
    enum { MOST_NAMED_DEPTH = 4 };
    bool is_struct = parent->format.layout == DT_ARROW_STRUCT;
    for (uint32_t i = 0; i < parent->child_count; i++) {
        dt_arrow_column *child = &parent->children[i];
        dt_status status = open_arrow_column(walk, field->children[i], field->children[i]->metadata, child);
        if (status == DT_OK && is_struct && !dt_utf8_is_valid(child->name.data, child->name.size)) {
            status = dt_fail(walk->error, DT_BAD_DATA, "its name is not UTF-8");
        }
        if (status == DT_OK && is_struct && parent->array &&
            child->array->length < parent->array->offset + parent->array->length) {
            status = dt_arrow_fail_malformed(walk->error, "an array is shorter than its table or struct");
        }
        if (status == DT_OK) continue;
        if (is_struct && walk->depth <= MOST_NAMED_DEPTH) {
            dt_error_prepend(walk->error, "%s %s: ", walk->depth ? "field" : "column", dt_quote(child->name).text);
        }
        return status;
    }
    return DT_OK;
}

static dt_status open_arrow_entries(arrow_walk *walk, const struct ArrowSchema *field, dt_arrow_column *entries) {
    dt_status status = open_arrow_node(walk, field, NULL, entries);
    if (status == DT_OK && (entries->child_count != 2 || field->dictionary)) {
        return dt_arrow_fail_malformed(walk->error, "the entries of a map are not structs of a key and a value");
    }
    return status == DT_OK ? open_arrow_children(walk, field, entries) : status;
}

static dt_status open_arrow_nested(arrow_walk *walk, const struct ArrowSchema *field, dt_arrow_column *column) {
    bool is_map = column->type == DT_MAP;
    const dt_arrow_column *parent = is_map ? column->children : column;
    dt_status status = is_map ? open_arrow_entries(walk, field->children[0], column->children)
                              : open_arrow_children(walk, field, column);
    if (status != DT_OK) return status;
    dt_memory *memory = walk->arena->memory;
    dt_member *members = dt_arena_alloc(walk->arena, parent->child_count, sizeof *members);
    if (!members) return dt_fail_memory(memory, walk->error);
    for (uint32_t i = 0; i < parent->child_count; i++) {
        members[i] = (dt_member){parent->children[i].name, parent->children[i].type};
    }
    status =
        dt_nested_type_new(memory, dt_type_id(column->type), members, parent->child_count, &column->type, walk->error);
    if (status != DT_BAD_OPTION) return status;
    if (walk->error) walk->error->code = DT_BAD_DATA;
    return DT_BAD_DATA;
}

static dt_status open_arrow_dictionary(arrow_walk *walk, const struct ArrowSchema *field, const char *metadata,
                                       dt_arrow_column *column) {
    if (column->type != DT_INT64 && column->format.layout != DT_ARROW_UNSIGNED) {
        return dt_arrow_fail_malformed(walk->error, "a dictionary's indices are not integers");
    }
    dt_arrow_column *values = column->dictionary = dt_arena_alloc(walk->arena, 1, sizeof *values);
    if (!values) return dt_fail_memory(walk->arena->memory, walk->error);
    values->array = column->array ? column->array->dictionary : NULL;
    /* Producers name an extension type on either a dictionary's values or its field. */
    if (field->dictionary->metadata) metadata = field->dictionary->metadata;
    dt_status status = open_arrow_column(walk, field->dictionary, metadata, values);
    column->type = values->type;
    if (column->type == DT_NULL) column->validity = NULL;
    return status;
}

static dt_status open_arrow_column(arrow_walk *walk, const struct ArrowSchema *field, const char *metadata,
                                   dt_arrow_column *column) {
    if (walk->depth == MOST_ARROW_DEPTH) {
        return dt_fail(walk->error, DT_BAD_DATA, "a type may be nested %d deep; use json for a deeper one",
                       DT_MAX_TYPE_DEPTH);
    }
    walk->depth++;
    dt_status status = open_arrow_node(walk, field, field->dictionary ? NULL : metadata, column);
    if (status == DT_OK && field->dictionary) {
        status = open_arrow_dictionary(walk, field, metadata, column);
    } else if (status == DT_OK && dt_type_is_nested(column->type)) {
        status = open_arrow_nested(walk, field, column);
    }
    walk->depth--;
    return status;
}

dt_status dt_arrow_table_open(dt_arena *arena, const struct ArrowSchema *schema, const struct ArrowArray *array,
                              dt_arrow_column *table, dt_error *error) {
    if (!schema || !schema->release || (array && !array->release)) {
        return dt_fail(error, DT_MISUSE, "the Arrow schema or array is missing, or has been released");
    }
    if (!schema->format || strcmp(schema->format, "+s") != 0) {
        return dt_fail(error, DT_BAD_DATA, "this Arrow data is a single column; give a table or a record batch");
    }
    arrow_walk walk = {arena, error, .has_arrays = array != NULL};
    *table = (dt_arrow_column){.array = array};
    dt_status status = open_arrow_node(&walk, schema, NULL, table);
    return status == DT_OK ? open_arrow_children(&walk, schema, table) : status;
}
