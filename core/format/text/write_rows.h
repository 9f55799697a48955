/* write_rows.h: batches as lines of text, a bounded amount at a time. */
#ifndef DT_FORMAT_TEXT_WRITE_ROWS_H
#define DT_FORMAT_TEXT_WRITE_ROWS_H

#include "format/text/settings.h"
#include "sched/context.h"

typedef struct dt_row_writer dt_row_writer;

/* NULL when there is no memory. Each row of a JSON array starts with a comma. */
dt_row_writer *dt_row_writer_new(dt_memory *memory, const dt_write_settings *settings, const dt_schema *schema);
void dt_row_writer_free(dt_row_writer *writer); /* Accepts NULL. */

bool dt_row_writer_is_idle(const dt_row_writer *writer);
/* Takes a flat batch, whose first columns are written. They need not have the schema's types. */
void dt_row_writer_begin(dt_row_writer *writer, dt_batch *batch, dt_fuel *fuel);
/* Writes more of the batch in DT_SINK_ROOM at `out`, perhaps nothing, and returns the end. Returns NULL, having
 * failed the job, for a value that the format cannot hold. */
char *dt_row_writer_put(dt_row_writer *writer, dt_context *context, char *out, dt_fuel *fuel);

/* The same for the row of names. `first_rows` is the flat batch that will follow it, or NULL. */
void dt_row_writer_begin_header(dt_row_writer *writer, dt_batch *names, const dt_batch *first_rows, dt_fuel *fuel);

#endif
