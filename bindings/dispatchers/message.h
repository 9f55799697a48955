/* message.h: the messages between a driver and a worker, which docs/worker-protocol.md specifies, and moving them
 * through a descriptor a piece at a time. A piece is at most 64 KB, so it fits in a step. */
#ifndef DT_DISPATCHERS_MESSAGE_H
#define DT_DISPATCHERS_MESSAGE_H

#include <stdbool.h>

#include "dovetail.h"

enum {
    /* From the driver. The first two get no reply. */
    DT_MESSAGE_FUNCTION = 'F',
    DT_MESSAGE_FORGET = 'X',
    DT_MESSAGE_START = 'S',
    DT_MESSAGE_CONTINUE = 'C',
    /* From the worker. */
    DT_MESSAGE_MORE = 'm',
    DT_MESSAGE_WANT = 'w',
    DT_MESSAGE_DONE = 'd',
    DT_MESSAGE_ERROR = 'e'
};

/* As it travels: like the core, this is for little-endian machines. Its text follows it, and then its batch. */
typedef struct dt_header {
    char magic[4];
    uint8_t kind, has_batch, shape, slot;
    uint64_t call;
    uint32_t partition, key_count, input;
    uint32_t text_size;
} dt_header;

/* A message on its way in or out. Start with {engine}. */
typedef struct dt_transfer {
    dt_engine *engine;
    dt_header header; /* Of one that comes in, as is `batch`. */
    dt_batch *batch;
    char *text; /* Coming in, its text, zero-terminated. Going out, all that precedes the batch. */
    size_t size, moved;
    const dt_batch *source; /* Borrowed, until its last piece is encoded. */
    const char *piece;      /* The `size` bytes that are going out. */
    dt_codec *codec;
} dt_transfer;

/* Adds a message to those that are to go out, after one that has no batch. False when there is no memory. */
bool dt_transfer_add(dt_transfer *transfer, dt_header header, const char *text, size_t size, const dt_batch *batch);

/* Each moves one piece, and answers DT_OK, DT_DONE after the last, or DT_AGAIN when the descriptor is not ready.
 * DT_IO_ERROR says that the other side has gone, and DT_CORRUPT that it sent no message. */
dt_status dt_transfer_send(dt_transfer *transfer, int descriptor, dt_error *error);
dt_status dt_transfer_receive(dt_transfer *transfer, int descriptor, uint32_t longest_text, dt_error *error);

/* Frees what it holds, and makes it ready for another. */
void dt_transfer_clear(dt_transfer *transfer);

#endif
