/* write_file.h: the sinks behind dt_writer_new. */
#ifndef DT_FORMAT_WRITE_FILE_H
#define DT_FORMAT_WRITE_FILE_H

#include "format/write_options.h"
#include "sched/operator.h"
#include "storage/file.h"

typedef struct dt_write_target {
    dt_write_settings settings;
    const dt_schema *schema;
    bool *rows_have_left;
    dt_file file; /* If it is open, it is written in place of the path, and belongs to the sink once that is made. */
} dt_write_target;

/* One file, in any format. */
dt_operator *dt_file_writer_new(dt_context *context, const dt_write_target *target, dt_operator *input);
dt_operator *dt_dvt_writer_new(dt_context *context, const dt_write_target *target, dt_operator *input);
/* One file for each run of rows that are equal in the `partition_by` columns. */
dt_operator *dt_folder_writer_new(dt_context *context, const dt_options *options, const dt_write_target *target,
                                  dt_operator *input);

#endif
