/* reader.h: text files as a source of rows. */
#ifndef DT_FORMAT_READER_H
#define DT_FORMAT_READER_H

#include "base/options.h"
#include "sched/source.h"

/* The arguments of `read`, `path` among them. */
extern const dt_option_rule *const dt_read_rules[]; /* Tables, and then NULL. */

/* `arguments` have passed the rules and outlive the source. With no path, the bytes come from `chunks`, a source of
 * one text or bytes column, which the reader then describes, scans and owns. NULL when there is no memory. */
dt_source *dt_reader_new(dt_context *context, const dt_options *arguments, dt_source *chunks);

#endif
