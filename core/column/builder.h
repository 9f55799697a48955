/* builder.h: makes batches from a host's rows, a value at a time. The rest of it is in the public header. */
#ifndef DT_COLUMN_BUILDER_H
#define DT_COLUMN_BUILDER_H

#include "column/batch.h"

/* Its batches have at most `max_rows` and about `max_bytes`, and carry their `schema`. */
dt_status dt_builder_create(dt_memory *memory, dt_slice schema, uint32_t max_rows, size_t max_bytes, dt_builder **out,
                            dt_error *error);
dt_memory *dt_builder_memory(const dt_builder *builder);
uint32_t dt_builder_row_count(const dt_builder *builder);
bool dt_builder_is_full(const dt_builder *builder);

#endif
