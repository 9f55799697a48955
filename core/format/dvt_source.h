/* dvt_source.h: .dvt files as a source of rows, behind dt_reader_new. */
#ifndef DT_FORMAT_DVT_SOURCE_H
#define DT_FORMAT_DVT_SOURCE_H

#include "base/options.h"
#include "sched/source.h"

/* Whether the arguments of `read` name that format, or else start with a path that ends in .dvt. */
bool dt_reads_dvt(const dt_options *arguments);
/* `arguments` outlive the source. NULL when there is no memory. */
dt_source *dt_dvt_source_new(dt_context *context, const dt_options *arguments);

#endif
