/* write_schema.c: Parquet's type for each of ours, the tree of them, and its spelling in the footer. */
#include "format/parquet/write_schema.h"

#include "types/decimal.h"
#include "types/nested.h"

/* ---- Types ---- */

static dt_parquet_type decimal_for(dt_type type) {
    uint32_t precision = dt_decimal_precision(type);
    dt_parquet_type stored = {.precision = (uint16_t)precision,
                              .scale = (uint16_t)dt_decimal_scale(type),
                              .physical = precision <= 9 ? DT_PARQUET_INT32 : DT_PARQUET_INT64,
                              .logical = DT_LOGICAL_DECIMAL};
    if (precision <= DT_MAX_WORD_DIGITS) return stored;
    stored.physical = DT_PARQUET_FIXED_LEN_BYTE_ARRAY;
    stored.length = (precision * 3322 / 1000 + 9) / 8; /* A digit takes 3.322 bits, and the sign one. */
    return stored;
}

static dt_parquet_type type_of(dt_parquet_physical physical, dt_parquet_logical logical, unsigned unit) {
    return (dt_parquet_type){.physical = (uint8_t)physical, .logical = (uint8_t)logical, .unit = (uint8_t)unit};
}

dt_parquet_type dt_parquet_type_for(dt_type type) {
    if (dt_type_is_decimal(type)) return decimal_for(type);
    switch (type) {
    case DT_NULL: return type_of(DT_PARQUET_INT32, DT_LOGICAL_UNKNOWN, 0);
    case DT_BOOL: return type_of(DT_PARQUET_BOOLEAN, DT_LOGICAL_NONE, 0);
    case DT_INT64: return type_of(DT_PARQUET_INT64, DT_LOGICAL_NONE, 0);
    case DT_FLOAT64: return type_of(DT_PARQUET_DOUBLE, DT_LOGICAL_NONE, 0);
    case DT_TEXT: return type_of(DT_PARQUET_BYTE_ARRAY, DT_LOGICAL_STRING, 0);
    case DT_JSON: return type_of(DT_PARQUET_BYTE_ARRAY, DT_LOGICAL_JSON, 0);
    case DT_DATE: return type_of(DT_PARQUET_INT32, DT_LOGICAL_DATE, 0);
    case DT_TIME: return type_of(DT_PARQUET_INT64, DT_LOGICAL_TIME, DT_PARQUET_MICROS);
    case DT_TIMESTAMP: return type_of(DT_PARQUET_INT64, DT_LOGICAL_TIMESTAMP, DT_PARQUET_MICROS);
    case DT_TIMESTAMP_NS: return type_of(DT_PARQUET_INT64, DT_LOGICAL_TIMESTAMP, DT_PARQUET_NANOS);
    case DT_INTERVAL:
        return (dt_parquet_type){12, .physical = DT_PARQUET_FIXED_LEN_BYTE_ARRAY, .logical = DT_LOGICAL_INTERVAL};
    default: assert(type == DT_BYTES); return type_of(DT_PARQUET_BYTE_ARRAY, DT_LOGICAL_NONE, 0);
    }
}

/* Decimals keep their precision and scale by their type, so they are stored in the usual way. */
static bool can_store_as(dt_type type, const dt_parquet_type *stored) {
    if (stored->type_id != dt_type_id(type) || stored->logical == DT_LOGICAL_DECIMAL) return false;
    if (type == DT_TEXT) return stored->logical == DT_LOGICAL_ENUM || stored->logical == DT_LOGICAL_UUID;
    if (type == DT_BYTES) {
        return (stored->logical == DT_LOGICAL_NONE || stored->logical == DT_LOGICAL_BSON) &&
               (stored->physical == DT_PARQUET_BYTE_ARRAY || stored->length);
    }
    if (dt_type_is_decimal(type)) return type == dt_decimal_type(DT_INT64_DIGITS + 1, 0) && stored->is_unsigned;
    return type == DT_INT64 || type == DT_FLOAT64 || type == DT_TIME || type == DT_TIMESTAMP || type == DT_TIMESTAMP_NS;
}

/* ---- The tree ---- */

static bool is_repeated(dt_type type) { return dt_type_id(type) == DT_LIST || dt_type_id(type) == DT_MAP; }

static void count_nodes(dt_written_schema *self, dt_type type) {
    self->node_count++;
    self->element_count += 1 + is_repeated(type);
    self->leaf_count += !dt_type_is_nested(type);
    for (uint32_t i = 0; dt_type_is_nested(type) && i < dt_type_nested(type)->count; i++)
        count_nodes(self, dt_type_nested(type)->members[i].type);
}

static void add_node(dt_written_schema *self, dt_written_node node) {
    uint32_t at = self->node_count++;
    node.first_leaf = self->leaf_count;
    if (!dt_type_is_nested(node.type))
        self->leaves[self->leaf_count++] = (dt_written_leaf){at, dt_parquet_type_for(node.type)};
    for (uint32_t i = 0; dt_type_is_nested(node.type) && i < dt_type_nested(node.type)->count; i++) {
        dt_member member = dt_type_nested(node.type)->members[i];
        bool is_in_map = dt_type_id(node.type) == DT_MAP, is_key = is_in_map && i == 0;
        if (is_repeated(node.type)) member.name = dt_slice_of(is_key ? "key" : is_in_map ? "value" : "element");
        add_node(self, (dt_written_node){member.name, member.type, at,
                                         .definition = (uint8_t)(node.definition + is_repeated(node.type) + !is_key),
                                         .repetition = (uint8_t)(node.repetition + is_repeated(node.type)),
                                         .is_key = is_key});
    }
    node.end = self->node_count;
    node.leaf_count = self->leaf_count - node.first_leaf;
    self->nodes[at] = node;
}

static void add_column(dt_written_schema *self, const dt_field *field) {
    uint32_t first = self->leaf_count;
    add_node(self, (dt_written_node){field->name, field->type, DT_NO_COLUMN, .definition = 1});
    dt_parquet_type stored;
    if (!field->inference || field->inference->stored_as.size != (self->leaf_count - first) * sizeof stored) return;
    for (uint32_t i = first; i < self->leaf_count; i++) {
        memcpy(&stored, field->inference->stored_as.data + (i - first) * sizeof stored, sizeof stored);
        if (can_store_as(self->nodes[self->leaves[i].node].type, &stored)) self->leaves[i].stored = stored;
    }
}

dt_poll dt_written_schema_make(dt_written_schema *self, const dt_schema *columns, dt_context *context, dt_fuel *fuel) {
    while (self->added_columns < columns->count) {
        if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
        uint32_t before = self->node_count;
        if (self->counted_columns < columns->count) {
            count_nodes(self, columns->fields[self->counted_columns++].type);
        } else if (self->nodes) {
            add_column(self, &columns->fields[self->added_columns++]);
        } else {
            self->nodes = dt_alloc(context->memory, self->node_count * sizeof *self->nodes);
            self->leaves = dt_alloc(context->memory, self->leaf_count * sizeof *self->leaves);
            if (!self->nodes || !self->leaves) return dt_poll_no_memory(context);
            before = self->node_count = self->leaf_count = 0;
        }
        dt_burn(fuel, 60 * (uint64_t)(self->node_count - before));
    }
    return DT_POLL_READY;
}

void dt_written_schema_clear(dt_written_schema *self) {
    dt_free(self->nodes);
    dt_free(self->leaves);
}

dt_slice dt_written_column_name(const dt_written_schema *self, uint32_t node) {
    while (self->nodes[node].parent != DT_NO_COLUMN) node = self->nodes[node].parent;
    return self->nodes[node].name;
}

/* ---- In the footer ---- */

enum { TYPE = 1, LENGTH, REPETITION, NAME, CHILDREN, CONVERTED, SCALE, PRECISION, LOGICAL = 10 }; /* SchemaElement */
enum { NO_CONVERTED_TYPE = -1 };

static int converted_type(const dt_parquet_type *type) {
    switch (type->logical) {
    case DT_LOGICAL_STRING: return DT_CONVERTED_UTF8;
    case DT_LOGICAL_MAP: return DT_CONVERTED_MAP;
    case DT_LOGICAL_LIST: return DT_CONVERTED_LIST;
    case DT_LOGICAL_ENUM: return DT_CONVERTED_ENUM;
    case DT_LOGICAL_DECIMAL: return DT_CONVERTED_DECIMAL;
    case DT_LOGICAL_DATE: return DT_CONVERTED_DATE;
    case DT_LOGICAL_INTERVAL: return DT_CONVERTED_INTERVAL;
    case DT_LOGICAL_JSON: return DT_CONVERTED_JSON;
    case DT_LOGICAL_BSON: return DT_CONVERTED_BSON;
    case DT_LOGICAL_INTEGER:
        return (type->is_unsigned ? DT_CONVERTED_UINT_8 : DT_CONVERTED_INT_8) +
               (int)dt_highest_bit(type->bits / 8U | 1);
    case DT_LOGICAL_TIME:
    case DT_LOGICAL_TIMESTAMP:
        if (type->unit == DT_PARQUET_NANOS) return NO_CONVERTED_TYPE;
        return (type->logical == DT_LOGICAL_TIME ? DT_CONVERTED_TIME_MILLIS : DT_CONVERTED_TIMESTAMP_MILLIS) +
               (type->unit == DT_PARQUET_MICROS);
    default: return NO_CONVERTED_TYPE;
    }
}

static void put_logical_type(dt_thrift_writer *writer, const dt_parquet_type *type) {
    dt_thrift_put_struct(writer, LOGICAL);
    dt_thrift_put_struct(writer, type->logical);
    if (type->logical == DT_LOGICAL_DECIMAL) {
        dt_thrift_put_i32(writer, 1, type->scale);
        dt_thrift_put_i32(writer, 2, type->precision);
    } else if (type->logical == DT_LOGICAL_INTEGER) {
        dt_thrift_put_byte(writer, 1, type->bits);
        dt_thrift_put_bool(writer, 2, !type->is_unsigned);
    } else if (type->logical == DT_LOGICAL_TIME || type->logical == DT_LOGICAL_TIMESTAMP) {
        dt_thrift_put_bool(writer, 1, type->is_utc);
        dt_thrift_put_struct(writer, 2);
        dt_thrift_put_struct(writer, type->unit);
        dt_thrift_put_end(writer);
        dt_thrift_put_end(writer);
    }
    dt_thrift_put_end(writer);
    dt_thrift_put_end(writer);
}

/* A group has children, and of its type only the logical one. */
static void put_element(dt_thrift_writer *writer, dt_slice name, dt_parquet_repetition repetition, uint32_t children,
                        dt_parquet_type type) {
    dt_thrift_put_struct(writer, DT_THRIFT_ITEM);
    if (!children) dt_thrift_put_i32(writer, TYPE, type.physical);
    if (type.physical == DT_PARQUET_FIXED_LEN_BYTE_ARRAY) dt_thrift_put_i32(writer, LENGTH, type.length);
    dt_thrift_put_i32(writer, REPETITION, repetition);
    dt_thrift_put_binary(writer, NAME, name);
    if (children) dt_thrift_put_i32(writer, CHILDREN, children);
    if (converted_type(&type) != NO_CONVERTED_TYPE) dt_thrift_put_i32(writer, CONVERTED, converted_type(&type));
    if (type.logical == DT_LOGICAL_DECIMAL) {
        dt_thrift_put_i32(writer, SCALE, type.scale);
        dt_thrift_put_i32(writer, PRECISION, type.precision);
    }
    if (type.logical != DT_LOGICAL_NONE && type.logical != DT_LOGICAL_INTERVAL) put_logical_type(writer, &type);
    dt_thrift_put_end(writer);
}

static dt_slice name_of_repeated_group(dt_type type) {
    return dt_slice_of(dt_type_id(type) == DT_MAP ? "key_value" : "list");
}

void dt_thrift_put_root(dt_thrift_writer *writer, uint32_t column_count) {
    put_element(writer, dt_slice_of("schema"), DT_PARQUET_REQUIRED, column_count, (dt_parquet_type){0});
}

void dt_thrift_put_node(dt_thrift_writer *writer, const dt_written_schema *schema, uint32_t at) {
    const dt_written_node *node = &schema->nodes[at];
    dt_parquet_repetition repetition = node->is_key ? DT_PARQUET_REQUIRED : DT_PARQUET_OPTIONAL;
    uint32_t members = dt_type_is_nested(node->type) ? dt_type_nested(node->type)->count : 0;
    dt_parquet_type type = members ? (dt_parquet_type){0} : schema->leaves[node->first_leaf].stored;
    if (is_repeated(node->type)) type.logical = dt_type_id(node->type) == DT_MAP ? DT_LOGICAL_MAP : DT_LOGICAL_LIST;
    put_element(writer, node->name, repetition, is_repeated(node->type) ? 1 : members, type);
    if (is_repeated(node->type))
        put_element(writer, name_of_repeated_group(node->type), DT_PARQUET_REPEATED, members, (dt_parquet_type){0});
}

/* The list starts at the column, once all the names below have been counted. */
static void put_names(dt_thrift_writer *writer, unsigned id, const dt_written_node *nodes, uint32_t at,
                      uint32_t below) {
    uint32_t parent = nodes[at].parent;
    if (parent == DT_NO_COLUMN) {
        dt_thrift_put_list(writer, id, DT_THRIFT_BINARY, below + 1);
    } else {
        dt_type type = nodes[parent].type;
        put_names(writer, id, nodes, parent, below + 1 + is_repeated(type));
        if (is_repeated(type)) dt_thrift_put_binary(writer, DT_THRIFT_ITEM, name_of_repeated_group(type));
    }
    dt_thrift_put_binary(writer, DT_THRIFT_ITEM, nodes[at].name);
}

void dt_thrift_put_path(dt_thrift_writer *writer, unsigned id, const dt_written_schema *schema, uint32_t node) {
    put_names(writer, id, schema->nodes, node, 0);
}
