/* dvt_input.h: reads one .dvt file, or one partition of it, and trusts nothing that it has not checked. */
#ifndef DT_FORMAT_DVT_INPUT_H
#define DT_FORMAT_DVT_INPUT_H

#include "format/byte_stream.h"
#include "format/dvt_layout.h"
#include "storage/file.h"

#define DT_DVT_ALL_PARTITIONS (-1)

typedef struct dt_dvt_input dt_dvt_input;

/* What is known once a file is open. */
typedef struct dt_dvt_summary {
    dt_file_info file;
    dt_schema schema;
    uint64_t totals[DT_DVT_END_COLUMNS]; /* The end marker's. Zeros for a stream. */
} dt_dvt_summary;

/* `origin` outlives it. NULL when there is no memory. */
dt_dvt_input *dt_dvt_input_new(dt_context *context, dt_origin *origin, int64_t partition);
/* READY with a summary that lives as long as the input, and at once after the first time. */
dt_poll dt_dvt_input_open(dt_dvt_input *input, dt_fuel *fuel, const dt_dvt_summary **summary);
/* After that: the next flat batch, with the schema's columns. DONE once the rows are known to be complete. */
dt_poll dt_dvt_input_next(dt_dvt_input *input, dt_fuel *fuel, dt_batch **out);
uint64_t dt_dvt_input_offset(const dt_dvt_input *input);
void dt_dvt_input_free(dt_dvt_input *input); /* Accepts NULL. */

#endif
