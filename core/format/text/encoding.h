/* encoding.h: which encoding a file has, and its bytes as UTF-8 when it has another. */
#ifndef DT_FORMAT_TEXT_ENCODING_H
#define DT_FORMAT_TEXT_ENCODING_H

#include "format/byte_stream.h"

enum { DT_LAST_BYTE_ORDER_MARK = 5 };

dt_byte_order_mark dt_find_byte_order_mark(dt_slice head, size_t *size);
/* The name to give the platform, or NULL for UTF-8. A mark wins over `declared`, which is such a name too. */
const char *dt_encoding_of(dt_byte_order_mark mark, const char *declared);
/* The same for the `encoding` option. It fails for a name that the platform does not know. */
dt_status dt_encoding_named(dt_slice name, dt_context *context, dt_arena *arena, const char **encoding);

typedef struct dt_transcoder dt_transcoder;

/* The most bytes that a transcoder holds. */
#define DT_TRANSCODER_BYTES (16 * DT_KIB)

/* `head` is what has been read of the stream already. NULL after a failure, which is then the context's. */
dt_transcoder *dt_transcoder_new(dt_byte_stream *stream, const char *encoding, dt_slice head);
/* As dt_byte_stream_read, with DT_UNDECODED for each sequence that the encoding refuses. It needs `room` for at least a
 * hundred bytes. */
dt_poll dt_transcoder_read(dt_transcoder *transcoder, char *text, size_t room, size_t *moved, dt_fuel *fuel);
void dt_transcoder_free(dt_transcoder *transcoder); /* Accepts NULL. */

#endif
