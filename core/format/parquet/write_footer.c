/* write_footer.c: a ColumnChunk ends with the places of its indexes, which are not known until the last row group has
 * been written. So it is queued unfinished, marked with their sizes. */
#include "format/parquet/write_footer.h"

#include <stdio.h>

/* The fields of each struct. */
enum { FILE_VERSION = 1, FILE_SCHEMA, FILE_ROWS, FILE_ROW_GROUPS, FILE_CREATOR = 6, FILE_COLUMN_ORDERS };
enum { GROUP_CHUNKS = 1, GROUP_PLAIN_SIZE, GROUP_ROWS, GROUP_OFFSET = 5, GROUP_STORED_SIZE };
enum { CHUNK_OFFSET = 2, CHUNK_METADATA, CHUNK_OFFSET_INDEX, CHUNK_COLUMN_INDEX = 6 };
enum { TYPE = 1, ENCODINGS, PATH, CODEC, ENTRIES, PLAIN_SIZE, STORED_SIZE, DATA_OFFSET = 9, DICTIONARY_OFFSET = 11 };
enum { STATISTICS = 12, PAGE_COUNTS };

#define CHUNK_MARK (UINT64_C(1) << 62)

void dt_footer_writer_init(dt_footer_writer *self, dt_context *context, const dt_written_schema *schema,
                           dt_parquet_codec codec) {
    dt_byte_queue queue = {.context = context};
    *self = (dt_footer_writer){schema, codec, {.bytes.memory = context->memory}, queue, queue, .row_groups = queue};
}

void dt_footer_writer_clear(dt_footer_writer *self) {
    dt_string_clear(&self->thrift.bytes);
    dt_byte_queue_clear(&self->column_indexes);
    dt_byte_queue_clear(&self->offset_indexes);
    dt_byte_queue_clear(&self->row_groups);
}

/* ---- Row groups ---- */

static uint32_t count_encodings(const dt_written_chunk *chunk) {
    uint32_t count = chunk->distinct > 0; /* Its dictionary is PLAIN, and no data page then is. */
    for (size_t i = 0; i < DT_COUNT_OF(chunk->page_counts); i++) count += chunk->page_counts[i] > 0;
    return count;
}

static void put_encodings(dt_thrift_writer *thrift, const dt_written_chunk *chunk) {
    dt_thrift_put_list(thrift, ENCODINGS, DT_THRIFT_I32, count_encodings(chunk) + 1);
    for (uint32_t i = 0; i < DT_COUNT_OF(chunk->page_counts); i++) {
        if (chunk->page_counts[i] || i == DT_PARQUET_RLE || (i == DT_PARQUET_PLAIN && chunk->distinct))
            dt_thrift_put_i32(thrift, DT_THRIFT_ITEM, i);
    }
}

static void put_page_count(dt_thrift_writer *thrift, dt_parquet_page_type type, uint32_t encoding, uint32_t count) {
    if (!count) return;
    dt_thrift_put_struct(thrift, DT_THRIFT_ITEM);
    dt_thrift_put_i32(thrift, 1, type);
    dt_thrift_put_i32(thrift, 2, encoding);
    dt_thrift_put_i32(thrift, 3, count);
    dt_thrift_put_end(thrift);
}

static void put_chunk(dt_footer_writer *self, const dt_written_chunk *chunk, uint64_t offset) {
    dt_thrift_writer *thrift = &self->thrift;
    const dt_written_leaf *leaf = &self->schema->leaves[chunk->leaf];
    dt_thrift_put_struct(thrift, DT_THRIFT_ITEM);
    dt_thrift_put_i64(thrift, CHUNK_OFFSET, 0); /* It is required, and no longer used. */
    dt_thrift_put_struct(thrift, CHUNK_METADATA);
    dt_thrift_put_i32(thrift, TYPE, leaf->stored.physical);
    put_encodings(thrift, chunk);
    dt_thrift_put_path(thrift, PATH, self->schema, leaf->node);
    dt_thrift_put_i32(thrift, CODEC, self->codec);
    dt_thrift_put_i64(thrift, ENTRIES, chunk->statistics.values + chunk->statistics.nulls);
    dt_thrift_put_i64(thrift, PLAIN_SIZE, chunk->plain_size);
    dt_thrift_put_i64(thrift, STORED_SIZE, chunk->dictionary_page.size + chunk->data_pages.size);
    dt_thrift_put_i64(thrift, DATA_OFFSET, offset + chunk->dictionary_page.size);
    if (chunk->distinct) dt_thrift_put_i64(thrift, DICTIONARY_OFFSET, offset);
    dt_thrift_put_statistics(thrift, STATISTICS, &chunk->statistics, &leaf->stored, chunk->distinct);
    dt_thrift_put_list(thrift, PAGE_COUNTS, DT_THRIFT_STRUCT, count_encodings(chunk));
    put_page_count(thrift, DT_PARQUET_DICTIONARY_PAGE, DT_PARQUET_PLAIN, chunk->distinct > 0);
    for (uint32_t i = 0; i < DT_COUNT_OF(chunk->page_counts); i++)
        put_page_count(thrift, DT_PARQUET_DATA_PAGE, i, chunk->page_counts[i]);
    dt_thrift_put_end(thrift);
    dt_thrift_suspend_struct(thrift);
}

static bool end_group(dt_footer_writer *self, uint64_t end_offset, uint64_t rows) {
    dt_thrift_writer *thrift = &self->thrift;
    dt_thrift_put_i64(thrift, GROUP_PLAIN_SIZE, self->group_plain_size);
    dt_thrift_put_i64(thrift, GROUP_ROWS, rows);
    dt_thrift_put_i64(thrift, GROUP_OFFSET, self->group_offset);
    dt_thrift_put_i64(thrift, GROUP_STORED_SIZE, end_offset - self->group_offset);
    dt_thrift_put_end(thrift);
    self->row_count += rows;
    self->group_count++;
    return dt_byte_queue_push_string(&self->row_groups, &thrift->bytes, 0);
}

bool dt_footer_writer_add(dt_footer_writer *self, const dt_written_chunk *chunk, uint64_t offset, uint64_t rows,
                          dt_fuel *fuel) {
    dt_thrift_writer *thrift = &self->thrift;
    uint64_t data_offset = offset + chunk->dictionary_page.size;
    dt_thrift_put_column_index(thrift, &chunk->index);
    uint64_t column_index_size = thrift->bytes.size;
    if (!dt_byte_queue_push_string(&self->column_indexes, &thrift->bytes, 0)) return false;
    dt_thrift_put_offset_index(thrift, &chunk->index, data_offset);
    uint64_t offset_index_size = thrift->bytes.size;
    if (!dt_byte_queue_push_string(&self->offset_indexes, &thrift->bytes, 0)) return false;
    dt_burn(fuel, 3000 + column_index_size + 10 * offset_index_size);

    if (chunk->leaf == 0) {
        dt_thrift_put_struct(thrift, DT_THRIFT_ITEM);
        dt_thrift_put_list(thrift, GROUP_CHUNKS, DT_THRIFT_STRUCT, self->schema->leaf_count);
        self->group_offset = offset;
        self->group_plain_size = 0;
    }
    self->group_plain_size += chunk->plain_size;
    put_chunk(self, chunk, offset);
    uint64_t mark = CHUNK_MARK | column_index_size << 32 | offset_index_size;
    return dt_byte_queue_push_string(&self->row_groups, &thrift->bytes, mark) &&
           (chunk->leaf + 1 < self->schema->leaf_count || end_group(self, data_offset + chunk->data_pages.size, rows));
}

/* ---- Sending. Each part answers DONE after its last item. ---- */

static dt_poll find_offsets(dt_footer_writer *self, dt_sink *sink, dt_fuel *fuel) {
    (void)fuel;
    self->column_index_offset = dt_sink_position(sink);
    self->offset_index_offset = self->column_index_offset + self->column_indexes.size;
    self->offset = self->offset_index_offset + self->offset_indexes.size;
    return DT_POLL_DONE;
}

static dt_poll send_indexes(dt_footer_writer *self, dt_sink *sink, dt_fuel *fuel) {
    dt_poll poll = dt_byte_queue_send(&self->column_indexes, sink, &(uint64_t){0}, fuel);
    return poll == DT_POLL_DONE ? dt_byte_queue_send(&self->offset_indexes, sink, &(uint64_t){0}, fuel) : poll;
}

static dt_poll send_schema(dt_footer_writer *self, dt_sink *sink, dt_fuel *fuel) {
    dt_thrift_writer *thrift = &self->thrift;
    dt_burn(fuel, 500);
    if (self->item == 0) {
        dt_thrift_put_struct(thrift, DT_THRIFT_ITEM);
        dt_thrift_put_i32(thrift, FILE_VERSION, 1);
        dt_thrift_put_list(thrift, FILE_SCHEMA, DT_THRIFT_STRUCT, self->schema->element_count + 1);
        dt_thrift_put_root(thrift, sink->target.schema->count);
    }
    dt_thrift_put_node(thrift, self->schema, self->item++);
    if (self->item < self->schema->node_count) return DT_POLL_READY;
    dt_thrift_put_i64(thrift, FILE_ROWS, self->row_count);
    dt_thrift_put_list(thrift, FILE_ROW_GROUPS, DT_THRIFT_STRUCT, self->group_count);
    return DT_POLL_DONE;
}

/* An offset is followed by its size. */
static void put_index_place(dt_thrift_writer *thrift, unsigned id, uint64_t *offset, uint32_t size) {
    if (!size) return;
    dt_thrift_put_i64(thrift, id, *offset);
    dt_thrift_put_i32(thrift, id + 1, size);
    *offset += size;
}

static dt_poll send_row_groups(dt_footer_writer *self, dt_sink *sink, dt_fuel *fuel) {
    uint64_t mark;
    dt_poll poll = dt_byte_queue_send(&self->row_groups, sink, &mark, fuel);
    if (poll != DT_POLL_READY || !mark) return poll;
    dt_thrift_resume_struct(&self->thrift, CHUNK_METADATA);
    put_index_place(&self->thrift, CHUNK_OFFSET_INDEX, &self->offset_index_offset, (uint32_t)mark);
    put_index_place(&self->thrift, CHUNK_COLUMN_INDEX, &self->column_index_offset,
                    (uint32_t)((mark - CHUNK_MARK) >> 32));
    dt_thrift_put_end(&self->thrift);
    dt_burn(fuel, 300);
    return DT_POLL_READY;
}

/* Each says that its bounds are in the order that its type defines. */
static dt_poll send_column_orders(dt_footer_writer *self, dt_sink *sink, dt_fuel *fuel) {
    (void)sink;
    dt_thrift_writer *thrift = &self->thrift;
    dt_burn(fuel, 200);
    if (self->item == 0) {
        char creator[64];
        snprintf(creator, sizeof creator, "dovetail version %s", dt_version());
        dt_thrift_put_binary(thrift, FILE_CREATOR, dt_slice_of(creator));
        dt_thrift_put_list(thrift, FILE_COLUMN_ORDERS, DT_THRIFT_STRUCT, self->schema->leaf_count);
    }
    dt_thrift_put_struct(thrift, DT_THRIFT_ITEM);
    dt_thrift_put_struct(thrift, 1);
    dt_thrift_put_end(thrift);
    dt_thrift_put_end(thrift);
    if (++self->item < self->schema->leaf_count) return DT_POLL_READY;
    dt_thrift_put_end(thrift);
    return DT_POLL_DONE;
}

static dt_poll send_trailer(dt_footer_writer *self, dt_sink *sink, dt_fuel *fuel) {
    (void)fuel;
    uint64_t size = dt_sink_position(sink) - self->offset;
    if (size > INT32_MAX) {
        return dt_poll_fail(sink->op.context, DT_BAD_OPTION,
                            "write: the footer of %llu row groups takes %s, and Parquet allows 2GB; raise "
                            "`row_group_rows`, or write several files with `partition_by`",
                            (unsigned long long)self->group_count, dt_spell_size(size).text);
    }
    dt_sink_put(sink, &(uint32_t){(uint32_t)size}, sizeof(uint32_t));
    dt_sink_put(sink, DT_PARQUET_MAGIC, DT_PARQUET_MAGIC_BYTES);
    return DT_POLL_DONE;
}

dt_poll dt_footer_writer_send(dt_footer_writer *self, dt_sink *sink, dt_fuel *fuel) {
    static dt_poll (*const parts[])(dt_footer_writer *, dt_sink *, dt_fuel *) = {
        find_offsets, send_indexes, send_schema, send_row_groups, send_column_orders, send_trailer};
    dt_string *bytes = &self->thrift.bytes;
    if (bytes->failed) return dt_poll_no_memory(sink->op.context);
    if (bytes->size) {
        size_t size = DT_MIN(bytes->size - self->sent, DT_SINK_ROOM);
        dt_sink_put(sink, bytes->data + self->sent, size);
        self->sent += size;
        if (self->sent == bytes->size) self->sent = bytes->size = 0;
        return DT_POLL_READY;
    }
    dt_poll poll = parts[self->part](self, sink, fuel);
    if (poll != DT_POLL_DONE) return poll;
    self->item = 0;
    return ++self->part < (int)DT_COUNT_OF(parts) ? DT_POLL_READY : DT_POLL_DONE;
}
