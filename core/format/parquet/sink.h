/* sink.h: writing Parquet, for the registry of formats. */
#ifndef DT_FORMAT_PARQUET_SINK_H
#define DT_FORMAT_PARQUET_SINK_H

#include "format/sink.h"

dt_operator *dt_parquet_sink_new(dt_context *context, const dt_write_target *target, dt_operator *input);
dt_status dt_parquet_sink_check(const dt_write_target *target, dt_error *error);

#endif
