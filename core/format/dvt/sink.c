/* sink.c: writes batches as a .dvt file, each tagged with its `partition`.
 * It holds one block and one frame. The index waits in a spool, so memory is fixed however many runs there are. */
#include "format/dvt/dvt.h"
#include "storage/block.h"
#include "storage/spool.h"

typedef struct dvt_sink {
    dt_sink sink;
    enum { STARTING, SCHEMA, DATA, INDEX } state;
    dt_block_encoder *encoder;
    dt_batch *block;      /* Being encoded. */
    dt_batch *first_rows; /* They wait for the schema, so that a job that fails early leaves a stream untouched. */
    char *frame;
    dt_slice unsent; /* Of that frame. */
    uint32_t columns_written;
    dt_batch *runs; /* The newest entries of the index. */
    dt_spool *index;
    uint64_t totals[DT_DVT_END_COLUMNS];
    uint64_t end_offset;
} dvt_sink;

static dt_poll encode_frame(dvt_sink *self, dt_fuel *fuel) {
    size_t size;
    dt_poll poll = dt_block_encode(self->encoder, self->block, self->frame, &size, fuel);
    if (poll != DT_POLL_READY && poll != DT_POLL_DONE) return poll;
    self->unsent = (dt_slice){self->frame, size};
    if (poll == DT_POLL_READY) return poll;
    if (self->block->partition <= DT_DVT_MAX_PARTITION)
        self->totals[DT_DVT_VALUE_BYTES] += dt_block_encoder_batch_bytes(self->encoder);
    dt_batch_free(self->block);
    self->block = NULL;
    return DT_POLL_READY;
}

static dt_batch *new_list(dt_memory *memory, uint32_t tag, uint32_t column_count) {
    dt_field fields[DT_DVT_END_COLUMNS];
    for (uint32_t i = 0; i < column_count; i++)
        fields[i] = (dt_field){.type = tag == DT_DVT_SCHEMA_TAG ? DT_TEXT : DT_INT64};
    dt_batch *list = dt_batch_new_flat(memory, &(dt_schema){fields, column_count}, DT_DVT_LIST_ROWS);
    if (list) list->partition = tag;
    return list;
}

static bool list_columns(dvt_sink *self) {
    const dt_schema *schema = self->sink.target.schema;
    dt_batch *list = self->block = new_list(self->sink.op.context->memory, DT_DVT_SCHEMA_TAG, DT_DVT_SCHEMA_COLUMNS);
    if (!list) return false;
    for (; list->row_count < DT_DVT_LIST_ROWS && self->columns_written < schema->count; list->row_count++) {
        const dt_field *field = &schema->fields[self->columns_written++];
        char scratch[DT_SPELLING_MAX];
        if (!dt_vector_set_text(list->columns[DT_DVT_NAME], list->row_count, field->name) ||
            !dt_vector_set_text(list->columns[DT_DVT_TYPE], list->row_count, dt_type_text(field->type, scratch)))
            return false;
    }
    if (list->row_count < DT_DVT_LIST_ROWS) self->state = DATA;
    return true;
}

static void close_runs(dvt_sink *self) {
    if (self->runs) dt_spool_push(self->index, self->runs);
    self->runs = NULL;
}

/* Enters the block that is about to be written into the index. */
static bool index_block(dvt_sink *self) {
    dt_batch *runs = self->runs;
    if (!runs || runs->columns[DT_DVT_RUN_PARTITION]->words[runs->row_count - 1] != self->block->partition) {
        if (!runs || runs->row_count == DT_DVT_LIST_ROWS) {
            close_runs(self);
            runs = self->runs = new_list(self->sink.op.context->memory, DT_DVT_INDEX_TAG, DT_DVT_INDEX_COLUMNS);
            if (!runs) return false;
        }
        runs->columns[DT_DVT_RUN_PARTITION]->words[runs->row_count] = self->block->partition;
        runs->columns[DT_DVT_RUN_OFFSET]->words[runs->row_count] = dt_sink_position(&self->sink);
        runs->columns[DT_DVT_RUN_ROWS]->words[runs->row_count++] = 0;
        self->totals[DT_DVT_RUNS]++;
    }
    runs->columns[DT_DVT_RUN_ROWS]->words[runs->row_count - 1] += self->block->row_count;
    self->totals[DT_DVT_ROWS] += self->block->row_count;
    uint64_t widest = dt_dvt_widest_row(self->block);
    self->totals[DT_DVT_WIDEST_ROW] = DT_MAX(self->totals[DT_DVT_WIDEST_ROW], widest);
    return true;
}

static bool mark_end(dvt_sink *self) {
    close_runs(self);
    self->end_offset = dt_sink_position(&self->sink);
    self->block = new_list(self->sink.op.context->memory, DT_DVT_END_TAG, DT_DVT_END_COLUMNS);
    if (!self->block) return false;
    for (uint32_t i = 0; i < DT_DVT_END_COLUMNS; i++) self->block->columns[i]->words[0] = self->totals[i];
    self->block->row_count = 1;
    self->state = INDEX;
    return true;
}

static dt_poll take_rows(dvt_sink *self, dt_fuel *fuel) {
    dt_batch *rows = self->first_rows;
    self->first_rows = NULL;
    dt_poll poll = rows ? DT_POLL_READY : dt_pull(self->sink.op.inputs[0], fuel, &rows);
    if (poll == DT_POLL_DONE) return mark_end(self) ? DT_POLL_READY : dt_poll_no_memory(self->sink.op.context);
    if (poll != DT_POLL_READY) return poll;
    self->block = dt_batch_share(rows, NULL, self->sink.target.schema->count);
    dt_batch_free(rows);
    bool ok = self->block && dt_batch_flatten(self->block) && index_block(self);
    return ok ? DT_POLL_READY : dt_poll_no_memory(self->sink.op.context);
}

static dt_poll start(dvt_sink *self, dt_fuel *fuel) {
    dt_context *context = self->sink.op.context;
    dt_poll poll = dt_pull(self->sink.op.inputs[0], fuel, &self->first_rows);
    if (poll != DT_POLL_READY && poll != DT_POLL_DONE) return poll;
    self->encoder = dt_block_encoder_new(context);
    self->frame = dt_alloc(context->memory, DT_FRAME_BYTES);
    self->index = dt_spool_new(context);
    if (!self->encoder || !self->frame || !self->index) return dt_poll_no_memory(context);
    dt_sink_put(&self->sink, DT_DVT_MAGIC, DT_DVT_MAGIC_BYTES);
    dt_sink_put(&self->sink, &(uint64_t){DT_DVT_VERSION}, sizeof(uint64_t));
    self->state = SCHEMA;
    return DT_POLL_READY;
}

static dt_poll take_index(dvt_sink *self, dt_fuel *fuel) {
    dt_poll poll = dt_spool_pop(self->index, fuel, &self->block);
    if (poll != DT_POLL_DONE) return poll;
    dt_sink_put(&self->sink, &self->end_offset, sizeof self->end_offset);
    dt_sink_put(&self->sink, DT_DVT_MAGIC, DT_DVT_MAGIC_BYTES);
    return DT_POLL_DONE;
}

static dt_poll write_dvt(dt_sink *sink, dt_fuel *fuel) {
    dvt_sink *self = (dvt_sink *)sink;
    if (self->unsent.size) {
        size_t size = DT_MIN(self->unsent.size, DT_SINK_ROOM);
        dt_sink_put(sink, self->unsent.data, size);
        self->unsent = (dt_slice){self->unsent.data + size, self->unsent.size - size};
        return DT_POLL_READY;
    }
    if (self->block) return encode_frame(self, fuel);
    switch (self->state) {
    case STARTING: return start(self, fuel);
    case SCHEMA: return list_columns(self) ? DT_POLL_READY : dt_poll_no_memory(sink->op.context);
    case DATA: return take_rows(self, fuel);
    case INDEX: break;
    }
    return take_index(self, fuel);
}

static void clear(dt_sink *sink) {
    dvt_sink *self = (dvt_sink *)sink;
    dt_block_encoder_free(self->encoder);
    dt_batch_free(self->block);
    dt_batch_free(self->first_rows);
    dt_batch_free(self->runs);
    dt_spool_free(self->index);
    dt_free(self->frame);
}

dt_operator *dt_dvt_sink_new(dt_context *context, const dt_write_target *target, dt_operator *input) {
    static const dt_sink_class methods = {write_dvt, clear};
    return dt_sink_new(context, &methods, sizeof(dvt_sink), target, input);
}
