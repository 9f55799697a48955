/* writer.h: the sink that writes rows to a file or a folder of them, atomically. */
#ifndef DT_FORMAT_WRITER_H
#define DT_FORMAT_WRITER_H

#include "base/options.h"
#include "sched/operator.h"

/* The job options that say how to write: `write` (the path), `format` and so on. */
extern const dt_option_rule dt_write_rules[];

/* Fails on options that do not go together, such as an unknown ending and no `format`, or a `format` and no path. */
dt_status dt_writer_check(const dt_options *options, dt_error *error);
/* Whether the sink that those options make records each batch's `partition`. */
bool dt_writer_needs_labels(const dt_options *options);
/* Opens its file when it is first pulled, and commits it as its input ends. It sets `*rows_have_left` once it has
 * written to a stream, which cannot be taken back. With `partition_by`, the input is sorted by those columns. */
dt_operator *dt_writer_new(dt_context *context, const dt_options *options, const dt_schema *schema,
                           bool *rows_have_left, dt_operator *input);

#endif
