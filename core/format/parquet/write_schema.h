/* write_schema.h: the columns of a file that is being written, as a tree. Each leaf has a chunk in each row group.
 *
 * Every node is optional, but for a map's key. Lists and maps have the three levels that the specification asks for;
 * the repeated group in the middle is no node here. */
#ifndef DT_FORMAT_PARQUET_WRITE_SCHEMA_H
#define DT_FORMAT_PARQUET_WRITE_SCHEMA_H

#include "format/parquet/write_thrift.h"
#include "sched/context.h"

typedef struct dt_written_node {
    dt_slice name;
    dt_type type;
    uint32_t parent; /* DT_NO_COLUMN for a column. */
    uint32_t end;    /* The next node that is not below it. */
    uint32_t first_leaf, leaf_count;
    uint8_t definition; /* The level of a value that is not NULL. */
    uint8_t repetition; /* The lists and maps above it. */
    bool is_key;
} dt_written_node;

typedef struct dt_written_leaf {
    uint32_t node;
    dt_parquet_type stored;
} dt_written_leaf;

/* Start with {0}. The nodes are in the order of the file's schema: depth first. */
typedef struct dt_written_schema {
    dt_written_node *nodes;
    dt_written_leaf *leaves;
    uint32_t node_count, leaf_count;
    uint32_t element_count; /* With the repeated groups. */
    uint32_t counted_columns, added_columns;
} dt_written_schema;

/* Answers READY at once if it has been made. */
dt_poll dt_written_schema_make(dt_written_schema *self, const dt_schema *columns, dt_context *context, dt_fuel *fuel);
void dt_written_schema_clear(dt_written_schema *self);

/* How a value of this type is stored, unless it was read from a file that stored it otherwise. */
dt_parquet_type dt_parquet_type_for(dt_type type);

/* The name of the column that a node is in. */
dt_slice dt_written_column_name(const dt_written_schema *self, uint32_t node);
void dt_thrift_put_root(dt_thrift_writer *writer, uint32_t column_count);
/* The SchemaElement of a node, and that of its repeated group. */
void dt_thrift_put_node(dt_thrift_writer *writer, const dt_written_schema *schema, uint32_t at);
/* The list of names from the column down to a node. */
void dt_thrift_put_path(dt_thrift_writer *writer, unsigned id, const dt_written_schema *schema, uint32_t node);

#endif
