/* sink.c: writes a Parquet file, a row group at a time.
 *
 *     rows --shred--> a spool for each leaf --one leaf at a time--> pages --> the file
 *                                                                       \--> the footer, in spools
 *
 * Only one chunk is encoded at a time and all else is in spools, so `memory` does not limit the size of a row group. */
/* Optimise: rows */
#include "format/parquet/sink.h"

#include "format/parquet/write_footer.h"
#include "format/parquet/write_shred.h"

/* Without `row_group_rows`, a row group ends at either of these. */
#define GROUP_ROWS DT_SCALED(UINT64_C(262144))
#define GROUP_BYTES DT_SCALED(UINT64_C(256) << 20)

typedef struct compression {
    dt_parquet_codec id;
    const dt_codec_class *codec;
} compression;

typedef struct parquet_sink {
    dt_sink sink;
    enum { STARTING, TAKING_ROWS, FINDING_LEAF, ENCODING, SENDING_CHUNK, SENDING_FOOTER } state;
    compression compression;
    uint64_t most_rows, most_bytes;
    dt_written_schema schema;
    dt_batch *rest; /* Pulled, and not yet in a row group. */
    dt_batch *rows; /* Being shredded. */
    dt_shredder shredder;
    uint64_t group_rows, group_bytes;
    dt_leaf_spools *spools;
    uint32_t next_leaf;
    dt_chunk_writer *chunk_writer;
    dt_written_chunk *chunk;
    dt_footer_writer footer;
} parquet_sink;

/* The names of the compression of blocks stand for their nearest, since an engine's default may be one. */
static compression compression_of(const dt_options *options) {
    switch ((dt_compression)dt_options_choice(options, "compression", DT_COMPRESSION_CHOICES, DT_COMPRESSION_SNAPPY)) {
    case DT_COMPRESSION_NONE: return (compression){DT_PARQUET_UNCOMPRESSED, NULL};
    case DT_COMPRESSION_ZLIB:
    case DT_COMPRESSION_GZIP: return (compression){DT_PARQUET_GZIP, &dt_gzip_codec};
    case DT_COMPRESSION_ZSTD: return (compression){DT_PARQUET_ZSTD, &dt_zstd_codec};
    case DT_COMPRESSION_LIGHT:
    case DT_COMPRESSION_SNAPPY: break;
    }
    return (compression){DT_PARQUET_SNAPPY, &dt_snappy_codec};
}

dt_status dt_parquet_sink_check(const dt_write_target *target, dt_error *error) {
    return dt_check_encoder(compression_of(target->options).codec, error);
}

/* ---- Taking rows ---- */

/* How many of the rows that wait belong to this row group. A value counts as 8 bytes, and its text if that is long. */
static uint32_t admit_rows(parquet_sink *self, dt_fuel *fuel) {
    const dt_batch *rows = self->rest;
    uint32_t most = (uint32_t)DT_MIN((uint64_t)rows->row_count, self->most_rows - self->group_rows), count = 0;
    uint32_t text_bytes[DT_MAX_BATCH_ROWS];
    memset(text_bytes, 0, most * sizeof *text_bytes);
    for (uint32_t column = 0; column < self->sink.target.schema->count; column++) {
        const dt_vector *vector = rows->columns[column];
        for (uint32_t i = 0; vector->heap && i < most; i++)
            text_bytes[i] += dt_text_is_inline(&vector->texts[i]) ? 0 : vector->texts[i].size;
    }
    dt_burn(fuel, (10 + 2 * (uint64_t)most) * rows->column_count);
    uint64_t bytes = self->group_bytes, row_bytes = 8 * (uint64_t)self->schema.leaf_count;
    uint64_t all_bytes = most * row_bytes;
    for (uint32_t i = 0; i < most; i++) all_bytes += text_bytes[i];
    if (bytes + all_bytes < self->most_bytes) count = most;
    if (count) bytes += all_bytes;
    for (; count < most && bytes < self->most_bytes; count++) bytes += row_bytes + text_bytes[count];
    self->group_bytes = bytes;
    self->group_rows += count;
    return count;
}

static dt_poll end_rows(parquet_sink *self) {
    dt_sink *sink = &self->sink;
    if (!dt_sink_position(sink)) dt_sink_put(sink, DT_PARQUET_MAGIC, DT_PARQUET_MAGIC_BYTES);
    self->state = self->group_rows ? FINDING_LEAF : SENDING_FOOTER;
    if (!self->group_rows) return DT_POLL_READY;
    self->next_leaf = 0;
    dt_chunk_settings settings = {self->compression.codec, dt_options_bool(sink->target.options, "deltas", true),
                                  .may_retype = !self->footer.group_count};
    self->chunk_writer = dt_chunk_writer_new(sink->op.context, &self->schema, settings);
    return self->chunk_writer ? DT_POLL_READY : dt_poll_no_memory(sink->op.context);
}

static dt_poll take_rows(parquet_sink *self, dt_fuel *fuel) {
    dt_context *context = self->sink.op.context;
    if (!self->rows) {
        if (self->group_rows == self->most_rows || self->group_bytes >= self->most_bytes) return end_rows(self);
        dt_poll poll = self->rest ? DT_POLL_READY : dt_pull(self->sink.op.inputs[0], fuel, &self->rest);
        if (poll != DT_POLL_READY) return poll == DT_POLL_DONE ? end_rows(self) : poll;
        if (!self->spools) self->spools = dt_leaf_spools_new(context, 0, self->schema.leaf_count);
        if (!self->spools || !dt_batch_flatten(self->rest)) return dt_poll_no_memory(context);
        self->rows = dt_batch_take_rows(&self->rest, admit_rows(self, fuel));
        if (!self->rows) return dt_poll_no_memory(context);
    }
    dt_poll poll = dt_shred(&self->shredder, self->rows, self->spools, fuel);
    if (poll != DT_POLL_READY) return poll;
    dt_batch_free(self->rows);
    self->rows = NULL;
    return DT_POLL_READY;
}

/* ---- Writing a row group ---- */

static void free_group(parquet_sink *self) {
    dt_chunk_writer_free(self->chunk_writer);
    dt_leaf_spools_free(self->spools);
    self->chunk_writer = NULL;
    self->spools = NULL;
    self->group_rows = self->group_bytes = 0;
}

static dt_poll find_leaf(parquet_sink *self, dt_fuel *fuel) {
    dt_spool *pieces;
    dt_poll poll = dt_leaf_spools_next(self->spools, fuel, &pieces);
    if (poll == DT_POLL_READY) {
        dt_chunk_writer_start(self->chunk_writer, self->next_leaf++, pieces);
        self->state = ENCODING;
    }
    if (poll != DT_POLL_DONE) return poll;
    free_group(self);
    self->state = TAKING_ROWS;
    return DT_POLL_READY;
}

static dt_poll encode_chunk(parquet_sink *self, dt_fuel *fuel) {
    dt_poll poll = dt_chunk_writer_run(self->chunk_writer, fuel, &self->chunk);
    if (poll != DT_POLL_READY) return poll;
    self->state = SENDING_CHUNK;
    bool is_added =
        dt_footer_writer_add(&self->footer, self->chunk, dt_sink_position(&self->sink), self->group_rows, fuel);
    return is_added ? DT_POLL_READY : dt_poll_no_memory(self->sink.op.context);
}

static dt_poll send_chunk(parquet_sink *self, dt_fuel *fuel) {
    dt_poll poll = dt_byte_queue_send(&self->chunk->dictionary_page, &self->sink, &(uint64_t){0}, fuel);
    if (poll == DT_POLL_DONE) poll = dt_byte_queue_send(&self->chunk->data_pages, &self->sink, &(uint64_t){0}, fuel);
    if (poll != DT_POLL_DONE) return poll;
    self->state = FINDING_LEAF;
    return DT_POLL_READY;
}

/* ---- The sink ---- */

static dt_poll start(parquet_sink *self, dt_fuel *fuel) {
    dt_context *context = self->sink.op.context;
    const dt_write_target *target = &self->sink.target;
    if (dt_parquet_sink_check(target, context->error) != DT_OK) return DT_POLL_FAILED; /* It may be the engine's. */
    if (!target->schema->count)
        return dt_poll_fail(context, DT_BAD_OPTION, "write: a Parquet file needs a column, and the rows have none");
    dt_poll poll = dt_written_schema_make(&self->schema, target->schema, context, fuel);
    if (poll == DT_POLL_READY) self->state = TAKING_ROWS;
    return poll;
}

static dt_poll write_parquet(dt_sink *sink, dt_fuel *fuel) {
    parquet_sink *self = (parquet_sink *)sink;
    switch (self->state) {
    case STARTING: return start(self, fuel);
    case TAKING_ROWS: return take_rows(self, fuel);
    case FINDING_LEAF: return find_leaf(self, fuel);
    case ENCODING: return encode_chunk(self, fuel);
    case SENDING_CHUNK: return send_chunk(self, fuel);
    case SENDING_FOOTER: break;
    }
    return dt_footer_writer_send(&self->footer, sink, fuel);
}

static void clear(dt_sink *sink) {
    parquet_sink *self = (parquet_sink *)sink;
    free_group(self);
    dt_batch_free(self->rest);
    dt_batch_free(self->rows);
    dt_footer_writer_clear(&self->footer);
    dt_written_schema_clear(&self->schema);
}

dt_operator *dt_parquet_sink_new(dt_context *context, const dt_write_target *target, dt_operator *input) {
    static const dt_sink_class methods = {write_parquet, clear};
    parquet_sink *self = dt_sink_new(context, &methods, sizeof *self, target, input);
    if (!self) return NULL;
    uint64_t rows = (uint64_t)dt_options_int(target->options, "row_group_rows", 0);
    self->most_rows = rows ? rows : GROUP_ROWS;
    self->most_bytes = rows ? UINT64_MAX : GROUP_BYTES;
    self->compression = compression_of(target->options);
    self->shredder.context = context;
    self->shredder.schema = &self->schema;
    dt_footer_writer_init(&self->footer, context, &self->schema, self->compression.id);
    return &self->sink.op;
}
