/* text.h: CSV, JSON and lines, for the registry. They share one source, since a `read` may mix them and infers its
 * types from all, and one sink. An entry's `variant` is its dt_text_format. */
#ifndef DT_FORMAT_TEXT_TEXT_H
#define DT_FORMAT_TEXT_TEXT_H

#include "format/reader.h"
#include "format/sink.h"
#include "format/text/settings.h"

bool dt_text_source_open(dt_reader *reader);
dt_status dt_text_sink_check(const dt_write_target *target, dt_error *error);
dt_operator *dt_text_sink_new(dt_context *context, const dt_write_target *target, dt_operator *input);

#endif
