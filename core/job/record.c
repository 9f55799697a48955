/* record.c: a record is blocks, and then a trailer. Each frame has a checksum of its own, and the trailer's digest is
 * of the frames' headers, so a frame that is changed, missing or out of place is noticed. */
#include "job/record.h"

#include "base/hash.h"
#include "storage/block.h"

#define MAGIC "DTCKPT\0\1"
#define BUFFER_BYTES (2 * DT_FRAME_BYTES)

enum { MAGIC_BYTES = 8, CHECKED_BYTES = MAGIC_BYTES + sizeof(dt_record), TRAILER_BYTES = CHECKED_BYTES + 8 };

_Static_assert(TRAILER_BYTES == 112 && TRAILER_BYTES == sizeof(((dt_record_probe *)0)->bytes), "as it is specified");

static uint64_t digest_frame(uint64_t digest, const char *frame) {
    return dt_hash_bytes(digest, frame, DT_FRAME_HEADER_BYTES);
}

static dt_poll fail_damaged(dt_context *context, const char *problem) {
    return dt_poll_fail(context, DT_CORRUPT, "%s", problem);
}

/* Goes on from `*filled` until `size` bytes from `offset` are there. */
static dt_poll fill(dt_file *file, dt_context *context, uint64_t offset, char *bytes, size_t size, size_t *filled,
                    dt_fuel *fuel) {
    while (*filled < size) {
        size_t moved;
        dt_poll poll = dt_file_read(file, context, offset + *filled, bytes + *filled, size - *filled, &moved, fuel);
        if (poll != DT_POLL_READY) return poll == DT_POLL_DONE ? fail_damaged(context, "it is cut short") : poll;
        *filled += moved;
    }
    return DT_POLL_READY;
}

static dt_poll read_trailer(dt_record_probe *probe, dt_context *context, uint64_t key, dt_record *record,
                            dt_fuel *fuel) {
    if (probe->file.info.size < TRAILER_BYTES) return fail_damaged(context, "it is cut short");
    uint64_t offset = probe->file.info.size - TRAILER_BYTES;
    dt_poll poll = fill(&probe->file, context, offset, probe->bytes, TRAILER_BYTES, &probe->filled, fuel);
    if (poll != DT_POLL_READY) return poll;
    memcpy(record, probe->bytes + MAGIC_BYTES, sizeof *record);
    bool is_sound = memcmp(probe->bytes, MAGIC, MAGIC_BYTES) == 0 &&
                    dt_load64(probe->bytes + CHECKED_BYTES) == dt_hash_bytes(0, probe->bytes, CHECKED_BYTES);
    if (!is_sound || record->size != offset) return fail_damaged(context, "it is damaged or cut short");
    return record->key == key ? DT_POLL_READY : fail_damaged(context, "it holds another task's rows");
}

dt_poll dt_record_read(dt_record_probe *probe, dt_context *context, dt_slice path, uint64_t key, dt_record *record,
                       dt_fuel *fuel) {
    dt_poll poll = dt_file_open(&probe->file, context, path, DT_OPEN_READ, fuel);
    if (poll == DT_POLL_READY) poll = read_trailer(probe, context, key, record, fuel);
    if (poll == DT_POLL_READY || poll == DT_POLL_FAILED) {
        dt_file_close(&probe->file);
        probe->filled = 0;
    }
    return poll;
}

/* ---- What both operators hold ---- */

typedef struct record_operator {
    dt_operator op;
    dt_record_slot *slot;
    dt_file file;
    char *buffer;
    uint64_t offset, digest; /* Of the buffer in the file, and of the frames so far. */
    size_t size, moved;      /* What the buffer has or is to get, and how much of that has gone or come. */

    dt_block_encoder *encoder;
    dt_batch *batch; /* Being encoded. */
    bool has_trailer;

    dt_block_decoder *decoder;
    const dt_exchange_spec *spec;
    char path[];
} record_operator;

static void clear_operator(dt_operator *op) {
    record_operator *self = (record_operator *)op;
    dt_file_close(&self->file);
    dt_free(self->buffer);
    dt_block_encoder_free(self->encoder);
    dt_batch_free(self->batch);
    dt_block_decoder_free(self->decoder);
}

static record_operator *new_operator(dt_context *context, const dt_operator_class *methods, dt_slice path,
                                     dt_record_slot *slot, dt_operator *input) {
    record_operator *self = dt_operator_new(context, methods, sizeof *self + path.size + 1, input, NULL);
    if (!self) return NULL;
    self->slot = slot;
    memcpy(self->path, path.data, path.size);
    return self;
}

/* The buffer comes with the first pull, since a task may be made long before that. */
static dt_poll open_record(record_operator *self, int32_t mode, dt_fuel *fuel) {
    dt_context *context = self->op.context;
    if (!self->buffer && !dt_reserve(context, BUFFER_BYTES)) return DT_POLL_WAIT_MEMORY;
    if (!self->buffer) self->buffer = dt_alloc(context->memory, BUFFER_BYTES);
    if (!self->buffer) return dt_poll_no_memory(context);
    return dt_file_open(&self->file, context, dt_slice_of(self->path), mode, fuel);
}

/* ---- Recording ---- */

static dt_poll flush(record_operator *self, dt_fuel *fuel) {
    dt_poll poll =
        dt_file_write(&self->file, self->op.context, self->offset, self->buffer, self->size, &self->moved, fuel);
    if (poll != DT_POLL_READY) return poll;
    self->offset += self->size;
    self->size = self->moved = 0;
    return DT_POLL_READY;
}

static dt_poll make_room(record_operator *self, dt_fuel *fuel) {
    return BUFFER_BYTES - self->size < DT_FRAME_BYTES ? flush(self, fuel) : DT_POLL_READY;
}

static dt_poll encode_batch(record_operator *self, dt_fuel *fuel) {
    if (!self->encoder) self->encoder = dt_block_encoder_new(self->op.context);
    if (!self->encoder) return dt_poll_no_memory(self->op.context);
    for (;;) {
        dt_poll poll = dt_fuel_remains(fuel) ? make_room(self, fuel) : DT_POLL_YIELD;
        if (poll != DT_POLL_READY) return poll;
        size_t size;
        poll = dt_block_encode(self->encoder, self->batch, self->buffer + self->size, &size, fuel);
        if (poll == DT_POLL_YIELD) return poll;
        self->digest = digest_frame(self->digest, self->buffer + self->size);
        self->size += size;
        if (poll == DT_POLL_DONE) return DT_POLL_READY;
    }
}

static void add_trailer(record_operator *self) {
    dt_record *record = &self->slot->record;
    self->slot->listen(self->slot, DT_RECORD_ROWS_ENDED);
    record->digest = self->digest;
    record->size = self->offset + self->size;
    char *trailer = self->buffer + self->size;
    memcpy(trailer, MAGIC, MAGIC_BYTES); // NOLINT(bugprone-not-null-terminated-result)
    memcpy(trailer + MAGIC_BYTES, record, sizeof *record);
    dt_store64(trailer + CHECKED_BYTES, dt_hash_bytes(0, trailer, CHECKED_BYTES));
    self->size += TRAILER_BYTES;
    self->has_trailer = true;
}

static dt_poll finish_record(record_operator *self, dt_fuel *fuel) {
    if (!self->has_trailer) {
        dt_poll poll = make_room(self, fuel);
        if (poll != DT_POLL_READY) return poll;
        add_trailer(self);
    }
    dt_poll poll = flush(self, fuel);
    if (poll == DT_POLL_READY) poll = dt_file_commit(&self->file, self->op.context, fuel);
    if (poll != DT_POLL_READY) return poll;
    self->slot->listen(self->slot, DT_RECORD_COMMITTED);
    return DT_POLL_DONE;
}

static dt_poll recorder_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    record_operator *self = (record_operator *)op;
    dt_poll poll = open_record(self, DT_OPEN_REPLACE, fuel);
    if (poll == DT_POLL_READY && !self->batch) poll = dt_pull(op->inputs[0], fuel, &self->batch);
    if (poll == DT_POLL_DONE) return finish_record(self, fuel);
    if (poll == DT_POLL_READY) poll = encode_batch(self, fuel);
    if (poll != DT_POLL_READY) return poll;
    *out = self->batch;
    self->batch = NULL;
    return DT_POLL_READY;
}

dt_operator *dt_recorder_new(dt_context *context, dt_slice path, dt_record_slot *slot, dt_operator *input) {
    static const dt_operator_class methods = {.next = recorder_next, .clear = clear_operator};
    return (dt_operator *)new_operator(context, &methods, path, slot, input);
}

/* ---- Replaying ---- */

static dt_poll read_frame(record_operator *self, dt_fuel *fuel) {
    dt_context *context = self->op.context;
    dt_poll poll = fill(&self->file, context, self->offset, self->buffer, DT_FRAME_HEADER_BYTES, &self->moved, fuel);
    if (poll != DT_POLL_READY) return poll;
    if (dt_frame_size(self->buffer, &self->size, context->error) != DT_OK) return DT_POLL_FAILED;
    return fill(&self->file, context, self->offset, self->buffer, self->size, &self->moved, fuel);
}

static dt_poll decode_batch(record_operator *self, dt_fuel *fuel, dt_batch **out) {
    dt_context *context = self->op.context;
    if (!self->decoder) self->decoder = dt_block_decoder_new(context);
    if (!self->decoder) return dt_poll_no_memory(context);
    while (self->offset < self->slot->record.size) {
        dt_poll poll = read_frame(self, fuel);
        if (poll != DT_POLL_READY) return poll;
        poll = dt_block_decode(self->decoder, (dt_slice){self->buffer, self->size}, &self->batch, fuel);
        if (poll != DT_POLL_READY && poll != DT_POLL_DONE) return poll;
        self->digest = digest_frame(self->digest, self->buffer);
        self->offset += self->size;
        self->moved = 0;
        if (poll == DT_POLL_READY) continue;
        if (!self->batch->row_count || !dt_exchange_accepts(self->spec, self->batch))
            return fail_damaged(context, "a block has other columns");
        *out = self->batch;
        self->batch = NULL;
        return DT_POLL_READY;
    }
    return self->digest == self->slot->record.digest ? DT_POLL_DONE : fail_damaged(context, "its blocks have changed");
}

static dt_poll replayer_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    record_operator *self = (record_operator *)op;
    dt_poll poll = open_record(self, DT_OPEN_READ, fuel);
    if (poll == DT_POLL_READY) poll = decode_batch(self, fuel, out);
    if (poll == DT_POLL_DONE) self->slot->listen(self->slot, DT_RECORD_REPLAYED);
    if (poll == DT_POLL_FAILED && op->context->error->code != DT_NO_MEMORY) {
        self->slot->listen(self->slot, DT_RECORD_DAMAGED);
    }
    return poll;
}

dt_operator *dt_replayer_new(dt_context *context, dt_slice path, dt_record_slot *slot, const dt_exchange_spec *spec) {
    static const dt_operator_class methods = {.next = replayer_next, .clear = clear_operator};
    record_operator *self = new_operator(context, &methods, path, slot, NULL);
    if (self) self->spec = spec;
    return (dt_operator *)self;
}
