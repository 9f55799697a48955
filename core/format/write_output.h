/* write_output.h: the bytes of a text file on their way out: gathered, deflated if asked, and written in even pieces.
 */
#ifndef DT_FORMAT_WRITE_OUTPUT_H
#define DT_FORMAT_WRITE_OUTPUT_H

#include "storage/file.h"
#include "storage/zlib_stream.h"

#define DT_OUTPUT_ROOM (33 * DT_KIB)

typedef enum dt_drain {
    DT_DRAIN_FULL, /* Only whole pieces, which leaves DT_OUTPUT_ROOM after the text. */
    DT_DRAIN_ALL,  /* So that a reader has all of the text so far. */
    DT_DRAIN_END
} dt_drain;

/* Start with {0}. The owner appends to `text` after any drain that has answered READY. */
typedef struct dt_output {
    dt_file file;
    char *text;
    size_t size;
    size_t draining;      /* How much of the text is on its way out. */
    uint64_t offset;      /* Of the piece that is being written, */
    size_t written;       /* and how much of it has been. */
    char *deflated;       /* Only with gzip. */
    bool deflate_is_done; /* With the text that is draining. */
    z_stream stream;
} dt_output;

dt_poll dt_output_open(dt_output *output, dt_context *context, dt_slice path, bool gzip, dt_fuel *fuel);
/* After a pause it is called again with the same `drain`. */
dt_poll dt_output_drain(dt_output *output, dt_context *context, dt_drain drain, dt_fuel *fuel);
void dt_output_close(dt_output *output);

#endif
