/* projection.h: the columns that a scan wants of a file, with a reader for each leaf that they need. */
#ifndef DT_FORMAT_PARQUET_PROJECTION_H
#define DT_FORMAT_PARQUET_PROJECTION_H

#include "format/parquet/assemble.h"

typedef struct dt_projected {
    const dt_schema_node *node; /* NULL if it has no values. */
    dt_assembler *assembler;    /* NULL unless it is nested. */
} dt_projected;

/* Start with the first four fields. */
typedef struct dt_projection {
    dt_context *context;
    const dt_parquet_schema *schema;
    const dt_typed_request *request;
    dt_leaf_setting *setting;
    dt_projected *columns; /* One for each of the request's. */
    uint32_t *read_before; /* As an assembler takes it. */
    dt_leaf *leaves;       /* In the file's order. */
    uint32_t leaf_count, made_count;
    uint32_t view_count; /* Of leaves and columns that may have long text. */
    size_t slot_bytes;   /* Of one entry of each leaf. */
} dt_projection;

dt_poll dt_projection_make(dt_projection *self, dt_fuel *fuel);
void dt_projection_clear(dt_projection *self);

/* For one of the file's leaves. */
static inline bool dt_projection_reads(const dt_projection *self, uint32_t leaf) {
    return self->read_before[leaf] < self->read_before[leaf + 1];
}

static inline dt_leaf *dt_first_leaf(const dt_projection *self, const dt_projected *column) {
    return &self->leaves[self->read_before[column->node->first_leaf]];
}

#endif
