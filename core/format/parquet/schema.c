/* schema.c: the rules are those of the format's LogicalTypes.md, with its rules for the lists and maps of old writers.
 * A logical type that is unknown, or does not suit its physical type, counts as none. */
#include "format/parquet/schema.h"

#include <stdio.h>

/* ---- Leaves ---- */

static void take_converted(dt_parquet_type *type, unsigned converted) {
    static const uint8_t logicals[] = {
        [DT_CONVERTED_UTF8] = DT_LOGICAL_STRING,       [DT_CONVERTED_MAP] = DT_LOGICAL_MAP,
        [DT_CONVERTED_MAP_KEY_VALUE] = DT_LOGICAL_MAP, [DT_CONVERTED_LIST] = DT_LOGICAL_LIST,
        [DT_CONVERTED_ENUM] = DT_LOGICAL_ENUM,         [DT_CONVERTED_DECIMAL] = DT_LOGICAL_DECIMAL,
        [DT_CONVERTED_DATE] = DT_LOGICAL_DATE,         [DT_CONVERTED_JSON] = DT_LOGICAL_JSON,
        [DT_CONVERTED_BSON] = DT_LOGICAL_BSON,         [DT_CONVERTED_INTERVAL] = DT_LOGICAL_INTERVAL};
    if (converted >= DT_CONVERTED_TIME_MILLIS && converted <= DT_CONVERTED_TIMESTAMP_MICROS) {
        type->logical = converted <= DT_CONVERTED_TIME_MICROS ? DT_LOGICAL_TIME : DT_LOGICAL_TIMESTAMP;
        type->unit = DT_PARQUET_MILLIS + (converted - DT_CONVERTED_TIME_MILLIS) % 2;
        type->is_utc = true;
    } else if (converted >= DT_CONVERTED_UINT_8 && converted <= DT_CONVERTED_INT_64) {
        type->logical = DT_LOGICAL_INTEGER;
        type->bits = (uint8_t)(8U << (converted - DT_CONVERTED_UINT_8) % 4);
        type->is_unsigned = converted <= DT_CONVERTED_UINT_64;
    } else if (converted < DT_COUNT_OF(logicals)) {
        type->logical = logicals[converted];
    }
}

static dt_parquet_type annotation_of(const dt_element *element) {
    dt_parquet_type type = element->type;
    if (type.logical == DT_LOGICAL_NONE && element->converted) take_converted(&type, element->converted - 1U);
    return type;
}

static bool suits(const dt_parquet_type *type) {
    bool is_integer = type->physical == DT_PARQUET_INT32 || type->physical == DT_PARQUET_INT64;
    bool is_bytes = type->physical >= DT_PARQUET_BYTE_ARRAY;
    uint32_t length = type->physical == DT_PARQUET_FIXED_LEN_BYTE_ARRAY ? type->length : 0;
    switch (type->logical) {
    case DT_LOGICAL_STRING:
    case DT_LOGICAL_ENUM:
    case DT_LOGICAL_JSON:
    case DT_LOGICAL_BSON: return is_bytes;
    case DT_LOGICAL_DECIMAL:
        return (is_bytes || (is_integer && type->scale <= DT_MAX_DECIMAL_DIGITS)) && type->precision;
    case DT_LOGICAL_DATE: return type->physical == DT_PARQUET_INT32;
    case DT_LOGICAL_TIME:
    case DT_LOGICAL_TIMESTAMP: return is_integer && type->unit >= DT_PARQUET_MILLIS && type->unit <= DT_PARQUET_NANOS;
    case DT_LOGICAL_INTEGER: return is_integer;
    case DT_LOGICAL_INTERVAL: return length == 12;
    case DT_LOGICAL_UUID: return length == 16;
    case DT_LOGICAL_FLOAT16: return length == 2;
    default: return type->logical == DT_LOGICAL_UNKNOWN;
    }
}

/* With only the fields that apply. */
static dt_parquet_type stored_type_of(const dt_element *element) {
    dt_parquet_type given = annotation_of(element), type = {.physical = given.physical};
    if (given.physical == DT_PARQUET_FIXED_LEN_BYTE_ARRAY) type.length = given.length;
    if (suits(&given)) type.logical = given.logical;
    if (type.logical == DT_LOGICAL_DECIMAL) {
        type.precision = DT_MAX(given.precision, given.scale);
        if (type.physical < DT_PARQUET_BYTE_ARRAY) type.precision = DT_MIN(type.precision, DT_MAX_DECIMAL_DIGITS);
        type.scale = given.scale;
    } else if (type.logical == DT_LOGICAL_TIME || type.logical == DT_LOGICAL_TIMESTAMP) {
        type.unit = given.unit;
        type.is_utc = given.is_utc;
    } else if (type.logical == DT_LOGICAL_INTEGER) {
        type.bits = given.bits;
        type.is_unsigned = given.is_unsigned;
    }
    return type;
}

static dt_type either(dt_type micros, dt_type nanos, dt_type declared, bool has_nanos) {
    return declared == nanos || (has_nanos && declared != micros) ? nanos : micros;
}

static dt_type type_of_leaf(const dt_parquet_type *stored, unsigned findings, dt_type declared) {
    switch (stored->logical) {
    case DT_LOGICAL_STRING:
    case DT_LOGICAL_ENUM: return declared == DT_BYTES ? DT_BYTES : DT_TEXT;
    case DT_LOGICAL_JSON: return dt_type_is_text(declared) ? declared : DT_JSON;
    case DT_LOGICAL_UUID: return DT_TEXT;
    case DT_LOGICAL_DECIMAL:
        return stored->precision > DT_MAX_DECIMAL_DIGITS ? DT_TEXT : dt_decimal_type(stored->precision, stored->scale);
    case DT_LOGICAL_DATE: return DT_DATE;
    case DT_LOGICAL_TIME:
        if (stored->unit != DT_PARQUET_NANOS) return DT_TIME;
        return either(DT_TIME, DT_TEXT, declared, findings & DT_TIME_HAS_NANOS);
    case DT_LOGICAL_TIMESTAMP: return stored->unit == DT_PARQUET_NANOS ? DT_TIMESTAMP_NS : DT_TIMESTAMP;
    case DT_LOGICAL_INTERVAL: return DT_INTERVAL;
    case DT_LOGICAL_FLOAT16: return DT_FLOAT64;
    case DT_LOGICAL_UNKNOWN: return DT_NULL;
    default: break;
    }
    switch (stored->physical) {
    case DT_PARQUET_BOOLEAN: return DT_BOOL;
    case DT_PARQUET_INT32: return DT_INT64;
    case DT_PARQUET_INT64: return stored->is_unsigned ? dt_decimal_type(DT_INT64_DIGITS + 1, 0) : DT_INT64;
    case DT_PARQUET_INT96: return either(DT_TIMESTAMP, DT_TIMESTAMP_NS, declared, findings & DT_INT96_HAS_NANOS);
    case DT_PARQUET_FLOAT:
    case DT_PARQUET_DOUBLE: return DT_FLOAT64;
    default: return DT_BYTES;
    }
}

/* ---- Trees. Each function takes the elements that it uses, and adds the nodes for one type. ---- */

typedef struct builder {
    dt_parquet_schema *schema;
    dt_context *context;
    const dt_element *elements;
    uint32_t count;
    dt_type declared;
} builder;

/* The levels at a place in the tree, and how many nested types are around it. */
typedef struct place {
    unsigned definition, repetition, depth;
} place;

static bool fail_malformed(const builder *b) {
    dt_parquet_damaged(b->context, "its schema is malformed");
    return false;
}

/* The element after the next `skipped`, or NULL. */
static const dt_element *peek(const builder *b, uint32_t skipped) {
    uint32_t at = b->schema->next_element + skipped;
    return at < b->count ? &b->elements[at] : NULL;
}

static bool is_repeated(const dt_element *element) { return element && element->repetition == DT_PARQUET_REPEATED; }

static dt_schema_node *add_node(const builder *b, place at) {
    dt_parquet_schema *schema = b->schema;
    dt_schema_node *node = &schema->nodes[schema->node_count++];
    *node = (dt_schema_node){
        DT_NULL, 1, schema->leaf_count, schema->leaf_count, (uint8_t)at.definition, (uint8_t)at.repetition};
    return node;
}

static bool add_leaf(const builder *b, const dt_element *element, place at) {
    dt_parquet_schema *schema = b->schema;
    dt_parquet_type stored = stored_type_of(element);
    bool has_length = stored.length && stored.length <= INT32_MAX;
    if (stored.physical > DT_PARQUET_BYTE_ARRAY && (stored.physical != DT_PARQUET_FIXED_LEN_BYTE_ARRAY || !has_length))
        return fail_malformed(b);
    dt_schema_node *node = add_node(b, at);
    dt_type declared = at.depth ? DT_NULL : b->declared;
    bool is_longer = schema->findings & DT_DECIMALS_ARE_LONGER || dt_type_id(declared) == DT_DECIMAL128;
    if (stored.precision && is_longer) stored.precision = DT_MAX(stored.precision, DT_MAX_DECIMAL_DIGITS);
    node->type = type_of_leaf(&stored, schema->findings, declared);
    stored.type_id = (uint16_t)dt_type_id(node->type);
    schema->leaves[node->end_leaf++] = stored;
    schema->leaf_count++;
    return true;
}

/* With no leaf below it, nothing is stored for it, so it is always NULL. */
static bool finish_nested(const builder *b, dt_schema_node *node, int32_t id, dt_member *members, uint32_t count) {
    dt_parquet_schema *schema = b->schema;
    node->size = (uint32_t)(schema->nodes + schema->node_count - node);
    node->end_leaf = schema->leaf_count;
    if (node->first_leaf == node->end_leaf) return true;
    const dt_schema_node *child = node + 1;
    for (uint32_t i = 0; i < count; i++, child += child->size) members[i].type = child->type;
    dt_error *error = b->context->error;
    if (dt_nested_type_new(b->context->memory, id, members, count, &node->type, error) == DT_OK) return true;
    if (error->code == DT_BAD_OPTION) error->code = DT_BAD_DATA;
    return false;
}

static bool add_field(const builder *b, place at);
static bool add_value(const builder *b, place at);

/* A list of the next element's values, or if `field_count` is not 0 a list or a map of its fields. */
static bool add_repeated(const builder *b, place at, uint32_t field_count) {
    at.repetition++;
    dt_schema_node *node = add_node(b, at);
    place inner = {at.definition + 1, at.repetition, at.depth + 1};
    if (!field_count && !add_value(b, inner)) return false;
    b->schema->next_element += field_count > 0;
    for (uint32_t i = 0; i < field_count; i++) {
        if (!add_field(b, inner)) return false;
    }
    return finish_nested(b, node, field_count == 2 ? DT_MAP : DT_LIST, (dt_member[2]){0}, field_count == 2 ? 2 : 1);
}

static bool add_struct(const builder *b, uint32_t count, place at) {
    if (count > b->count - b->schema->next_element) return fail_malformed(b);
    dt_schema_node *node = add_node(b, at);
    dt_member *members = dt_alloc(b->context->memory, count * sizeof *members);
    bool is_built = members;
    if (!members) dt_poll_no_memory(b->context);
    for (uint32_t i = 0; is_built && i < count; i++) {
        if (peek(b, 0)) members[i].name = peek(b, 0)->name;
        is_built = add_field(b, (place){at.definition, at.repetition, at.depth + 1});
    }
    is_built = is_built && finish_nested(b, node, DT_STRUCT, members, count);
    dt_free(members);
    return is_built;
}

/* Whether a list's repeated element only wraps its one field, as in today's three levels. */
static bool is_wrapper(const dt_element *list, const dt_element *repeated, const dt_element *field) {
    dt_slice name = repeated->name;
    size_t stem = list->name.size;
    bool is_tuple = name.size > stem && memcmp(name.data, list->name.data, stem) == 0 &&
                    dt_slice_is((dt_slice){name.data + stem, name.size - stem}, "_tuple");
    return repeated->child_count == 1 && !is_repeated(field) && !dt_slice_is(name, "array") && !is_tuple;
}

/* The next element, whose own repetition has been dealt with. */
static bool add_value(const builder *b, place at) {
    const dt_element *element = peek(b, 0), *child = peek(b, 1);
    b->schema->next_element++;
    if (at.depth > DT_MAX_TYPE_DEPTH) {
        dt_fail(b->context->error, DT_BAD_DATA, "it is nested deeper than the limit of %d", DT_MAX_TYPE_DEPTH);
        return false;
    }
    if (!element->child_count && element->has_physical) return add_leaf(b, element, at);
    unsigned logical =
        element->child_count == 1 && is_repeated(child) ? annotation_of(element).logical : DT_LOGICAL_NONE;
    if (logical == DT_LOGICAL_LIST) return add_repeated(b, at, is_wrapper(element, child, peek(b, 1)));
    if (logical == DT_LOGICAL_MAP && (child->child_count == 1 || child->child_count == 2))
        return add_repeated(b, at, child->child_count);
    return add_struct(b, element->child_count, at);
}

static bool add_field(const builder *b, place at) {
    const dt_element *element = peek(b, 0);
    if (!element || element->repetition > DT_PARQUET_REPEATED) return fail_malformed(b);
    if (is_repeated(element)) return add_repeated(b, at, 0);
    at.definition += element->repetition == DT_PARQUET_OPTIONAL;
    return add_value(b, at);
}

/* ---- Columns ---- */

/* As in a CSV file, the second `a` is `a_2`. Its data is NULL when there is no memory. */
static dt_slice unique_name(dt_parquet_schema *schema, dt_slice name) {
    struct dt_name *first = dt_name_table_find(&schema->names, name);
    char *numbered = first ? dt_arena_alloc(&schema->arena, name.size + 12, 1) : NULL;
    dt_slice unique = first ? (dt_slice){numbered, 0} : name;
    while (numbered && (!unique.size || dt_name_table_find(&schema->names, unique)))
        unique.size = (size_t)snprintf(numbered, name.size + 12, "%s_%u", name.data, (unsigned)++first->number);
    return unique.data && dt_name_table_add(&schema->names, unique, 1) ? unique : (dt_slice){0};
}

static dt_poll add_column(builder *b, dt_fuel *fuel) {
    dt_parquet_schema *schema = b->schema;
    if (!peek(b, 0)) return dt_parquet_damaged(b->context, "its schema is malformed");
    dt_slice name = unique_name(schema, peek(b, 0)->name);
    dt_inference *inference = dt_arena_alloc(&schema->arena, 1, sizeof *inference);
    if (!name.data || !inference) return dt_poll_no_memory(b->context);
    const dt_schema_node *node = &schema->nodes[schema->node_count];
    schema->column_nodes[schema->columns.count] = schema->node_count;
    b->declared = dt_typed_declared_type(schema->reader, name);
    if (!add_field(b, (place){0})) {
        dt_error_prepend(b->context->error, "column %s: ", dt_quote(name).text);
        return DT_POLL_FAILED;
    }
    dt_burn(fuel, node->size > 1 ? 2000 * (uint64_t)node->size : 300);
    inference->stored_as = (dt_slice){(const char *)&schema->leaves[node->first_leaf],
                                      (node->end_leaf - node->first_leaf) * sizeof *schema->leaves};
    for (uint32_t leaf = node->first_leaf; leaf < node->end_leaf; leaf++) {
        if (dt_parquet_zone_of(schema, leaf)) inference->stored_as.size = 0; /* Its values are no longer as stored. */
    }
    schema->columns.fields[schema->columns.count++] = (dt_field){name, node->type, .inference = inference};
    return DT_POLL_READY;
}

static dt_poll allocate(const builder *b, uint32_t column_count) {
    dt_parquet_schema *schema = b->schema;
    if (column_count >= b->count) return dt_parquet_damaged(b->context, "its schema is malformed");
    size_t node_count = b->count; /* A repeated element may make a list and its element. */
    for (uint32_t i = 0; i < b->count; i++) node_count += is_repeated(&b->elements[i]);
    schema->names = (dt_name_table){.memory = b->context->memory};
    schema->next_element = 1;
    schema->nodes = dt_arena_alloc_raw(&schema->arena, node_count, sizeof *schema->nodes);
    schema->leaves = dt_arena_alloc_raw(&schema->arena, b->count, sizeof *schema->leaves);
    schema->column_nodes = dt_arena_alloc_raw(&schema->arena, column_count, sizeof *schema->column_nodes);
    schema->columns.fields = dt_arena_alloc_raw(&schema->arena, column_count, sizeof(dt_field));
    bool has_all = schema->nodes && schema->leaves && schema->column_nodes && schema->columns.fields;
    return has_all ? DT_POLL_READY : dt_poll_no_memory(b->context);
}

dt_poll dt_parquet_schema_build(dt_parquet_schema *schema, const dt_footer *footer, dt_fuel *fuel) {
    builder b = {schema, footer->context, (const dt_element *)(const void *)footer->elements.data,
                 .count = (uint32_t)(footer->elements.size / sizeof(dt_element))};
    uint32_t column_count = b.elements[0].child_count;
    dt_poll poll = schema->next_element ? DT_POLL_READY : allocate(&b, column_count);
    while (poll == DT_POLL_READY && schema->columns.count < column_count)
        poll = dt_fuel_remains(fuel) ? add_column(&b, fuel) : DT_POLL_YIELD;
    if (poll != DT_POLL_READY) return poll;
    dt_name_table_clear(&schema->names);
    return peek(&b, 0) ? dt_parquet_damaged(b.context, "its schema is malformed") : DT_POLL_READY;
}

void dt_parquet_schema_clear(dt_parquet_schema *schema) {
    dt_name_table_clear(&schema->names);
    dt_arena_clear(&schema->arena);
    *schema = (dt_parquet_schema){schema->arena, schema->findings, .reader = schema->reader};
}
