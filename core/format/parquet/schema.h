/* schema.h: a file's schema as columns with Dovetail's types, each a tree whose leaves are the file's. */
#ifndef DT_FORMAT_PARQUET_SCHEMA_H
#define DT_FORMAT_PARQUET_SCHEMA_H

#include "format/parquet/footer.h"
#include "format/text/name_table.h"
#include "format/typed_source.h"
#include "types/decimal.h"

/* A column, or a member of one. Nodes are listed depth first, and a type's members are its node's children. */
typedef struct dt_schema_node {
    dt_type type;
    uint32_t size; /* In nodes, with all below it. */
    uint32_t first_leaf, end_leaf;
    uint8_t definition; /* From this level on it is not NULL. From the next on, a list or a map is not empty. */
    uint8_t repetition; /* That of a list's later elements, or a leaf's greatest. */
} dt_schema_node;

/* What values may show about their types. INT96 is a timestamp, and a time in nanoseconds a time, until a value has
 * digits that those lack: they are then a timestamp_ns and text. Decimals have 38 digits once one has more than its
 * schema says. */
enum { DT_INT96_HAS_NANOS = 1, DT_TIME_HAS_NANOS = 2, DT_DECIMALS_ARE_LONGER = 4 };

/* Which of those may turn out so for a leaf, or 0. */
static inline unsigned dt_parquet_doubt(const dt_parquet_type *stored) {
    if (stored->logical == DT_LOGICAL_DECIMAL)
        return stored->precision < DT_MAX_DECIMAL_DIGITS ? DT_DECIMALS_ARE_LONGER : 0;
    if (stored->physical == DT_PARQUET_INT96) return stored->type_id == DT_TIMESTAMP ? DT_INT96_HAS_NANOS : 0;
    return stored->type_id == DT_TIME && stored->unit == DT_PARQUET_NANOS ? DT_TIME_HAS_NANOS : 0;
}

/* Start with the first three fields. */
typedef struct dt_parquet_schema {
    dt_arena arena;
    unsigned findings;       /* DT_INT96_HAS_NANOS and the like. */
    const dt_reader *reader; /* Its `types` is heeded where a leaf has more than one reading. */

    dt_schema columns;
    uint32_t *column_nodes;
    dt_schema_node *nodes;
    dt_parquet_type *leaves;
    uint32_t node_count, leaf_count;

    uint32_t next_element;
    dt_name_table names;
} dt_parquet_schema;

/* The zone by whose clocks a leaf's timestamps are, or NULL if they need no change. */
static inline dt_zone *dt_parquet_zone_of(const dt_parquet_schema *schema, uint32_t leaf) {
    bool is_local = schema->leaves[leaf].logical == DT_LOGICAL_TIMESTAMP && !schema->leaves[leaf].is_utc;
    return is_local ? dt_typed_zone(schema->reader) : NULL;
}

/* From the elements of a footer that has been read. Their names must outlive the schema. */
dt_poll dt_parquet_schema_build(dt_parquet_schema *schema, const dt_footer *footer, dt_fuel *fuel);
void dt_parquet_schema_clear(dt_parquet_schema *schema); /* It can be built again. */

#endif
