/* message.c: headers and texts are read to the byte. A batch is read in whatever pieces come, which is safe since the
 * sender of a batch always waits for the other side before it sends more. */
#define _POSIX_C_SOURCE 200809L
#include "dispatchers/message.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "dispatchers/failure.h"

#define MAGIC "DTW\1"
#define PIECE_BYTES ((size_t)65536)

_Static_assert(sizeof(dt_header) == 32, "the header has no padding");

void dt_transfer_clear(dt_transfer *transfer) {
    free(transfer->text);
    dt_batch_free(transfer->batch);
    dt_codec_free(transfer->codec);
    *transfer = (dt_transfer){.engine = transfer->engine};
}

static size_t piece_of(size_t size) { return size < PIECE_BYTES ? size : PIECE_BYTES; }

/* Takes the result of a read or a write. */
static dt_status count_moved(ssize_t count, size_t *moved, dt_error *error) {
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) return DT_AGAIN;
    if (count < 0 && errno != EPIPE) return dt_word(error, DT_IO_ERROR, "cannot be reached (%s)", strerror(errno));
    if (count <= 0) return dt_word(error, DT_IO_ERROR, "closed its pipe");
    *moved += (size_t)count;
    return DT_OK;
}

static dt_status need_codec(dt_transfer *transfer, dt_error *error) {
    return transfer->codec ? DT_OK : dt_codec_new(transfer->engine, &transfer->codec, error);
}

/* ---- Sending ---- */

bool dt_transfer_add(dt_transfer *transfer, dt_header header, const char *text, size_t size, const dt_batch *batch) {
    char *bytes = size <= UINT32_MAX ? realloc(transfer->text, transfer->size + sizeof header + size) : NULL;
    if (!bytes) return false;
    memcpy(header.magic, MAGIC, sizeof header.magic);
    header.has_batch = batch != NULL;
    header.text_size = (uint32_t)size;
    memcpy(bytes + transfer->size, &header, sizeof header);
    if (size) memcpy(bytes + transfer->size + sizeof header, text, size);
    transfer->piece = transfer->text = bytes;
    transfer->size += sizeof header + size;
    transfer->source = batch;
    return true;
}

/* A reader that has gone must not end the host with SIGPIPE. */
static ssize_t write_quietly(int descriptor, const void *bytes, size_t size) {
    sigset_t broken_pipe, previous, pending;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, &previous);
    ssize_t written = write(descriptor, bytes, size);
    int failure = errno, number;
    if (written != (ssize_t)size && sigpending(&pending) == 0 && sigismember(&pending, SIGPIPE)) {
        sigwait(&broken_pipe, &number);
    }
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    errno = failure;
    return written;
}

static dt_status encode_piece(dt_transfer *transfer, dt_error *error) {
    const void *piece = NULL;
    dt_status status = need_codec(transfer, error);
    if (status == DT_OK) status = dt_codec_encode(transfer->codec, transfer->source, &piece, &transfer->size, error);
    if (status == DT_DONE) transfer->source = NULL;
    transfer->piece = piece;
    transfer->moved = 0;
    return status < 0 ? status : DT_OK;
}

dt_status dt_transfer_send(dt_transfer *transfer, int descriptor, dt_error *error) {
    dt_status status = transfer->moved == transfer->size ? encode_piece(transfer, error) : DT_OK;
    if (status != DT_OK) return status;
    size_t size = piece_of(transfer->size - transfer->moved);
    status = count_moved(write_quietly(descriptor, transfer->piece + transfer->moved, size), &transfer->moved, error);
    return status == DT_OK && transfer->moved == transfer->size && !transfer->source ? DT_DONE : status;
}

/* ---- Receiving ---- */

/* Shows how the bytes start, since they are most often something that a worker has printed. */
static dt_status fail_magic(const char *bytes, size_t size, dt_error *error) {
    char shown[sizeof(dt_header) + 1] = {0};
    for (size_t i = 0; i < size; i++) shown[i] = (char)(bytes[i] >= ' ' && bytes[i] <= '~' ? bytes[i] : '.');
    return dt_word(error, DT_CORRUPT, "\"%s\" does not start a message of version 1", shown);
}

static dt_status receive_header(dt_transfer *transfer, int descriptor, uint32_t longest_text, dt_error *error) {
    dt_header *header = &transfer->header;
    size_t *moved = &transfer->moved;
    dt_status status = count_moved(read(descriptor, (char *)header + *moved, sizeof *header - *moved), moved, error);
    if (status != DT_OK) return status;
    if (memcmp(header->magic, MAGIC, *moved < sizeof header->magic ? *moved : sizeof header->magic) != 0) {
        return fail_magic((const char *)header, *moved, error);
    }
    if (*moved < sizeof *header) return DT_OK;
    if (header->text_size > longest_text) return dt_word(error, DT_CORRUPT, "a message's text is too long");
    *moved = 0;
    transfer->size = header->text_size;
    transfer->text = calloc(transfer->size + 1, 1);
    return transfer->text ? DT_OK : dt_word(error, DT_NO_MEMORY, "no memory left for a message");
}

static dt_status receive_batch(dt_transfer *transfer, int descriptor, dt_error *error) {
    char bytes[PIECE_BYTES];
    size_t size = 0, at = 0, used;
    dt_status status = count_moved(read(descriptor, bytes, sizeof bytes), &size, error);
    if (status == DT_OK) status = need_codec(transfer, error);
    if (status != DT_OK) return status;
    do {
        status = dt_codec_decode(transfer->codec, bytes + at, size - at, &used, &transfer->batch, error);
        at += used;
    } while (status == DT_AGAIN && at < size);
    if (status < 0) return status;
    return at == size ? DT_OK : dt_word(error, DT_CORRUPT, "bytes follow a message's batch");
}

dt_status dt_transfer_receive(dt_transfer *transfer, int descriptor, uint32_t longest_text, dt_error *error) {
    dt_status status;
    if (!transfer->text) {
        status = receive_header(transfer, descriptor, longest_text, error);
    } else if (transfer->moved < transfer->size) {
        ssize_t count = read(descriptor, transfer->text + transfer->moved, piece_of(transfer->size - transfer->moved));
        status = count_moved(count, &transfer->moved, error);
    } else {
        status = receive_batch(transfer, descriptor, error);
    }
    bool has_text = transfer->text && transfer->moved == transfer->size;
    return status == DT_OK && has_text && (transfer->batch || !transfer->header.has_batch) ? DT_DONE : status;
}
