/* dvt.h: .dvt files, for the registry. */
#ifndef DT_FORMAT_DVT_DVT_H
#define DT_FORMAT_DVT_DVT_H

#include "format/dvt/layout.h"
#include "format/reader.h"
#include "format/sink.h"

bool dt_dvt_source_open(dt_reader *reader);
dt_operator *dt_dvt_sink_new(dt_context *context, const dt_write_target *target, dt_operator *input);

#endif
