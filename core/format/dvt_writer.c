/* dvt_writer.c: writes batches as a .dvt file, each tagged with its `partition`.
 * It holds one block and one frame. The index waits in a spool, so memory is fixed however many runs there are. */
#include "format/dvt_layout.h"
#include "format/write_file.h"
#include "format/write_output.h"
#include "storage/block.h"
#include "storage/spool.h"

typedef struct dvt_writer {
    dt_operator op;
    dt_write_target target;
    enum { OPENING, STARTING, SCHEMA, DATA, FLUSHING, INDEX, ENDING, COMMITTING } state;
    dt_output output;
    dt_block_encoder *encoder;
    dt_batch *block;      /* Being encoded. */
    dt_batch *first_rows; /* They wait for the schema, so that a job that fails early leaves a stream untouched. */
    char *frame;
    size_t frame_size, frame_sent;
    uint32_t columns_written;
    bool has_unflushed_rows;
    dt_batch *runs; /* The newest entries of the index. */
    dt_spool *index;
    uint64_t totals[DT_DVT_END_COLUMNS];
    uint64_t end_offset;
} dvt_writer;

static uint64_t position(const dvt_writer *self) { return self->output.offset + self->output.size; }

static void put_bytes(dvt_writer *self, const void *bytes, size_t size) {
    memcpy(self->output.text + self->output.size, bytes, size);
    self->output.size += size;
}

static dt_poll drain(dvt_writer *self, dt_drain how, dt_fuel *fuel) {
    dt_output *output = &self->output;
    dt_poll poll = dt_output_drain(output, self->op.context, how, fuel);
    if (output->file.info.is_stream && (output->offset || output->written)) *self->target.rows_have_left = true;
    return poll;
}

/* READY once the whole block is in the output, which then has room for more. */
static dt_poll send_block(dvt_writer *self, dt_fuel *fuel) {
    for (;;) {
        dt_poll poll = drain(self, DT_DRAIN_FULL, fuel);
        if (poll != DT_POLL_READY) return poll;
        size_t size = DT_MIN(self->frame_size - self->frame_sent, DT_OUTPUT_ROOM);
        if (size) {
            put_bytes(self, self->frame + self->frame_sent, size);
            self->frame_sent += size;
            continue;
        }
        if (!self->block) return DT_POLL_READY;
        poll = dt_block_encode(self->encoder, self->block, self->frame, &size, fuel);
        if (poll != DT_POLL_READY && poll != DT_POLL_DONE) return poll;
        self->frame_size = size;
        self->frame_sent = 0;
        if (poll == DT_POLL_READY) continue;
        if (self->block->partition <= DT_DVT_MAX_PARTITION) {
            self->totals[DT_DVT_VALUE_BYTES] += dt_block_encoder_batch_bytes(self->encoder);
        }
        dt_batch_free(self->block);
        self->block = NULL;
    }
}

static dt_batch *new_list(dt_memory *memory, uint32_t tag, uint32_t column_count) {
    dt_field fields[DT_DVT_END_COLUMNS];
    for (uint32_t i = 0; i < column_count; i++) fields[i] = (dt_field){.type = DT_INT64};
    if (tag == DT_DVT_SCHEMA_TAG) fields[DT_DVT_NAME].type = DT_TEXT;
    dt_batch *list = dt_batch_new_flat(memory, &(dt_schema){fields, column_count}, DT_DVT_LIST_ROWS);
    if (list) list->partition = tag;
    return list;
}

static bool list_columns(dvt_writer *self) {
    const dt_schema *schema = self->target.schema;
    dt_batch *list = self->block = new_list(self->op.context->memory, DT_DVT_SCHEMA_TAG, DT_DVT_SCHEMA_COLUMNS);
    if (!list) return false;
    for (; list->row_count < DT_DVT_LIST_ROWS && self->columns_written < schema->count; list->row_count++) {
        const dt_field *field = &schema->fields[self->columns_written++];
        list->columns[DT_DVT_TYPE]->ints[list->row_count] = field->type;
        if (!dt_vector_set_text(list->columns[DT_DVT_NAME], list->row_count, field->name)) return false;
    }
    if (list->row_count < DT_DVT_LIST_ROWS) self->state = DATA;
    return true;
}

static void close_runs(dvt_writer *self) {
    if (self->runs) dt_spool_push(self->index, self->runs);
    self->runs = NULL;
}

/* Enters the block that is about to be written into the index. */
static bool index_block(dvt_writer *self) {
    dt_batch *runs = self->runs;
    if (!runs || runs->columns[DT_DVT_RUN_PARTITION]->words[runs->row_count - 1] != self->block->partition) {
        if (!runs || runs->row_count == DT_DVT_LIST_ROWS) {
            close_runs(self);
            runs = self->runs = new_list(self->op.context->memory, DT_DVT_INDEX_TAG, DT_DVT_INDEX_COLUMNS);
            if (!runs) return false;
        }
        runs->columns[DT_DVT_RUN_PARTITION]->words[runs->row_count] = self->block->partition;
        runs->columns[DT_DVT_RUN_OFFSET]->words[runs->row_count] = position(self);
        runs->columns[DT_DVT_RUN_ROWS]->words[runs->row_count++] = 0;
        self->totals[DT_DVT_RUNS]++;
    }
    runs->columns[DT_DVT_RUN_ROWS]->words[runs->row_count - 1] += self->block->row_count;
    self->totals[DT_DVT_ROWS] += self->block->row_count;
    uint64_t widest = dt_dvt_widest_row(self->block);
    self->totals[DT_DVT_WIDEST_ROW] = DT_MAX(self->totals[DT_DVT_WIDEST_ROW], widest);
    return true;
}

static bool mark_end(dvt_writer *self) {
    close_runs(self);
    self->end_offset = position(self);
    self->block = new_list(self->op.context->memory, DT_DVT_END_TAG, DT_DVT_END_COLUMNS);
    if (!self->block) return false;
    for (uint32_t i = 0; i < DT_DVT_END_COLUMNS; i++) self->block->columns[i]->words[0] = self->totals[i];
    self->block->row_count = 1;
    self->state = INDEX;
    return true;
}

static dt_poll take_rows(dvt_writer *self, dt_fuel *fuel) {
    dt_batch *rows = self->first_rows;
    self->first_rows = NULL;
    dt_poll poll = rows ? DT_POLL_READY : dt_pull(self->op.inputs[0], fuel, &rows);
    if (poll == DT_POLL_DONE) return mark_end(self) ? DT_POLL_READY : dt_poll_no_memory(self->op.context);
    if (dt_poll_is_dry(poll) && self->has_unflushed_rows && self->output.file.info.is_stream) {
        self->state = FLUSHING;
        return DT_POLL_READY;
    }
    if (poll != DT_POLL_READY) return poll;
    self->block = dt_batch_share(rows, NULL, self->target.schema->count);
    dt_batch_free(rows);
    self->has_unflushed_rows = true;
    bool ok = self->block && dt_batch_flatten(self->block) && index_block(self);
    return ok ? DT_POLL_READY : dt_poll_no_memory(self->op.context);
}

static dt_poll start(dvt_writer *self, dt_fuel *fuel) {
    dt_context *context = self->op.context;
    dt_poll poll = dt_pull(self->op.inputs[0], fuel, &self->first_rows);
    if (poll != DT_POLL_READY && poll != DT_POLL_DONE) return poll;
    self->encoder = dt_block_encoder_new(context);
    self->frame = dt_alloc(context->memory, DT_FRAME_BYTES);
    self->index = dt_spool_new(context);
    if (!self->encoder || !self->frame || !self->index) return dt_poll_no_memory(context);
    put_bytes(self, DT_DVT_MAGIC, DT_DVT_MAGIC_BYTES);
    put_bytes(self, &(uint64_t){DT_DVT_VERSION}, sizeof(uint64_t));
    self->state = SCHEMA;
    return DT_POLL_READY;
}

static dt_poll take_index(dvt_writer *self, dt_fuel *fuel) {
    dt_poll poll = dt_spool_pop(self->index, fuel, &self->block);
    if (poll != DT_POLL_DONE) return poll;
    put_bytes(self, &self->end_offset, sizeof self->end_offset);
    put_bytes(self, DT_DVT_MAGIC, DT_DVT_MAGIC_BYTES);
    self->state = ENDING;
    return DT_POLL_READY;
}

static dt_poll advance(dvt_writer *self, dt_fuel *fuel) {
    dt_context *context = self->op.context;
    bool sends_blocks = self->state == SCHEMA || self->state == DATA || self->state == INDEX;
    dt_poll poll = sends_blocks ? send_block(self, fuel) : DT_POLL_READY;
    if (poll != DT_POLL_READY) return poll;
    switch (self->state) {
    case OPENING:
        poll = dt_output_open(&self->output, context, self->target.settings.path, false, fuel);
        if (poll == DT_POLL_READY) self->state = STARTING;
        break;
    case STARTING: return start(self, fuel);
    case SCHEMA: return list_columns(self) ? DT_POLL_READY : dt_poll_no_memory(context);
    case DATA: return take_rows(self, fuel);
    case FLUSHING:
        self->has_unflushed_rows = false;
        poll = drain(self, DT_DRAIN_ALL, fuel);
        if (poll == DT_POLL_READY) self->state = DATA;
        break;
    case INDEX: return take_index(self, fuel);
    case ENDING:
        poll = drain(self, DT_DRAIN_END, fuel);
        if (poll == DT_POLL_READY) self->state = COMMITTING;
        break;
    case COMMITTING:
        poll = dt_file_commit(&self->output.file, context, fuel);
        return poll == DT_POLL_READY ? DT_POLL_DONE : poll;
    }
    return poll;
}

static dt_poll dvt_writer_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    (void)out;
    dt_poll poll = DT_POLL_READY;
    while (poll == DT_POLL_READY) poll = dt_fuel_remains(fuel) ? advance((dvt_writer *)op, fuel) : DT_POLL_YIELD;
    return poll;
}

static void dvt_writer_clear(dt_operator *op) {
    dvt_writer *self = (dvt_writer *)op;
    dt_output_close(&self->output);
    dt_block_encoder_free(self->encoder);
    dt_batch_free(self->block);
    dt_batch_free(self->first_rows);
    dt_batch_free(self->runs);
    dt_spool_free(self->index);
    dt_free(self->frame);
}

dt_operator *dt_dvt_writer_new(dt_context *context, const dt_write_target *target, dt_operator *input) {
    static const dt_operator_class methods = {.next = dvt_writer_next, .clear = dvt_writer_clear};
    dvt_writer *self = dt_operator_new(context, &methods, sizeof *self, input, NULL);
    if (!self) return NULL;
    self->target = *target;
    self->output.file = target->file;
    return &self->op;
}
