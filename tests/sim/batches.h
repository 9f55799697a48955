/* batches.h: between the reference's tables and the engine's batches, through dovetail.h. */
#ifndef DT_TESTS_SIM_BATCHES_H
#define DT_TESTS_SIM_BATCHES_H

#include "sim/table.h"

/* Answers as dt_builder_end_row does. */
dt_status build_row(dt_builder *builder, const table *t, uint32_t row, dt_error *error);
/* The rows from `first` on, as many as depends on that number and `salt` alone. NULL at their end, or after a failure.
 */
dt_batch *build_batch(dt_engine *engine, const char *schema, const table *t, uint32_t first, uint32_t salt,
                      dt_error *error);
/* Appends a batch's rows. Fails the run unless it has the table's columns, of which one named NULL matches any. */
/* False, keeping none, when the engine has no memory to spell a nested column. */
bool keep_rows(table *t, const dt_batch *batch);

#endif
