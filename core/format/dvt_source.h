/* dvt_source.h: .dvt files as a source of rows, behind dt_reader_new. */
#ifndef DT_FORMAT_DVT_SOURCE_H
#define DT_FORMAT_DVT_SOURCE_H

#include "base/options.h"
#include "format/byte_stream.h"

/* Whether the arguments of `read` name that format, or else start with a path that ends in .dvt. */
bool dt_reads_dvt(const dt_options *arguments);
/* Looks at the first bytes of a stream that `only_looks`, and at no more than it takes to tell. `*matched` starts at
 * zero and counts them. READY if they are the magic, or a part of it and then the end; DONE if not. */
dt_poll dt_dvt_recognise(dt_byte_stream *stream, uint32_t *matched, dt_fuel *fuel);
/* Reads `only` if that is not NULL, and takes its pipe; or else the paths. `arguments` outlive the source. NULL when
 * there is no memory. */
dt_source *dt_dvt_source_new(dt_context *context, const dt_options *arguments, dt_origin *only);

bool dt_has_dvt_ending(dt_slice path);

#endif
