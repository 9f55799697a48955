/* write_queue.h: bytes that wait in a spool for their turn in the file: pages, their indexes, and the footer. */
#ifndef DT_FORMAT_PARQUET_WRITE_QUEUE_H
#define DT_FORMAT_PARQUET_WRITE_QUEUE_H

#include "base/string.h"
#include "format/sink.h"
#include "storage/spool.h"

/* Start with {.context = context}. */
typedef struct dt_byte_queue {
    dt_context *context;
    uint64_t size; /* Of all that was pushed. */
    dt_spool *spool;
    dt_batch *head, *tail; /* A row is a run of bytes and its mark. */
    uint32_t sent;         /* Of the head's rows. */
} dt_byte_queue;

/* `mark` comes out with the last of the bytes. False when there is no memory. */
bool dt_byte_queue_push(dt_byte_queue *queue, dt_slice bytes, uint64_t mark);
/* The same for all that a string holds, which it empties. */
bool dt_byte_queue_push_string(dt_byte_queue *queue, dt_string *bytes, uint64_t mark);
/* Moves the oldest bytes to the sink, up to its room, and gives their mark or 0. DONE when there are none. */
dt_poll dt_byte_queue_send(dt_byte_queue *queue, dt_sink *sink, uint64_t *mark, dt_fuel *fuel);
void dt_byte_queue_clear(dt_byte_queue *queue); /* It can be used again. */

#endif
