/* write_shred.h: takes rows apart into the values of their leaves, with Dremel's levels of repetition and definition.
 */
#ifndef DT_FORMAT_PARQUET_WRITE_SHRED_H
#define DT_FORMAT_PARQUET_WRITE_SHRED_H

#include "format/parquet/write_schema.h"
#include "format/parquet/write_spools.h"
#include "types/nested.h"

/* A nested value that is being taken apart. */
typedef struct dt_shred_frame {
    dt_elements elements;
    uint32_t node, child;
    uint8_t repetition; /* Of the child's first value. */
} dt_shred_frame;

/* Start with the first two fields. */
typedef struct dt_shredder {
    dt_context *context;
    const dt_written_schema *schema;
    uint32_t column, node, row; /* The next of each. */
    uint32_t depth;
    dt_shred_frame frames[DT_MAX_TYPE_DEPTH];
} dt_shredder;

/* Adds all the rows of a flat batch. After a pause it is called with the same batch. */
dt_poll dt_shred(dt_shredder *self, const dt_batch *rows, dt_leaf_spools *spools, dt_fuel *fuel);

#endif
