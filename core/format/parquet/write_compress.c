/* write_compress.c: data pages are of the first version, which every reader has. */
#include "format/parquet/write_compress.h"

#include "codec/crc32.h"

#define SLICE_BYTES (32 * DT_KIB)

static dt_poll start(dt_page_writer *self, const dt_plain_page *page) {
    dt_memory *memory = self->context->memory;
    self->stored = page->bytes;
    self->done = self->crc = 0;
    self->state = self->codec ? DT_PAGE_COMPRESSING : DT_PAGE_CHECKING;
    if (!self->codec) return DT_POLL_READY;
    size_t room = DT_SNAPPY_ROOM(page->bytes.size) + 100; /* No codec grows a page more. */
    if (!self->compressed || dt_block_size(self->compressed) < room) {
        if (room > DT_BLOCK_BYTES && !dt_reserve(self->context, room)) {
            self->state = DT_PAGE_STARTING;
            return DT_POLL_WAIT_MEMORY;
        }
        dt_free(self->compressed);
        self->compressed = dt_alloc(memory, room);
    }
    if (!self->encoder) self->encoder = self->codec->new_encoder(memory);
    if (!self->compressed || !self->encoder) return dt_poll_no_memory(self->context);
    dt_coder_start_page(self->encoder, page->bytes.size, false);
    self->encoder->input = page->bytes;
    self->encoder->output = self->compressed;
    self->encoder->room = room;
    return DT_POLL_READY;
}

static dt_poll compress(dt_page_writer *self, dt_fuel *fuel) {
    dt_poll poll = self->encoder->methods->run(self->encoder, DT_FLUSH_END, fuel);
    if (poll == DT_POLL_YIELD) return poll;
    if (poll != DT_POLL_READY) return dt_poll_no_memory(self->context);
    self->stored = (dt_slice){self->compressed, (size_t)self->encoder->given};
    self->state = DT_PAGE_CHECKING;
    return DT_POLL_READY;
}

static bool queue_header(dt_page_writer *self, const dt_plain_page *page, dt_byte_queue *queue) {
    enum { TYPE = 1, PLAIN_SIZE, STORED_SIZE, CRC, DATA_HEADER, DICTIONARY_HEADER = 7 };
    enum { COUNT = 1, ENCODING, DEFINITION_ENCODING, REPETITION_ENCODING };
    dt_thrift_writer header = {.bytes.memory = self->context->memory};
    dt_thrift_put_struct(&header, DT_THRIFT_ITEM);
    dt_thrift_put_i32(&header, TYPE, page->type);
    dt_thrift_put_i32(&header, PLAIN_SIZE, (int64_t)page->bytes.size);
    dt_thrift_put_i32(&header, STORED_SIZE, (int64_t)self->stored.size);
    dt_thrift_put_i32(&header, CRC, self->crc);
    dt_thrift_put_struct(&header, page->type == DT_PARQUET_DATA_PAGE ? DATA_HEADER : DICTIONARY_HEADER);
    dt_thrift_put_i32(&header, COUNT, page->count);
    dt_thrift_put_i32(&header, ENCODING, page->encoding);
    if (page->type == DT_PARQUET_DATA_PAGE) {
        dt_thrift_put_i32(&header, DEFINITION_ENCODING, DT_PARQUET_RLE);
        dt_thrift_put_i32(&header, REPETITION_ENCODING, DT_PARQUET_RLE);
    }
    dt_thrift_put_end(&header);
    dt_thrift_put_end(&header);
    self->header_size = header.bytes.size;
    bool is_queued = dt_byte_queue_push_string(queue, &header.bytes, 0);
    dt_string_clear(&header.bytes);
    return is_queued;
}

static dt_slice next_slice(dt_page_writer *self, dt_fuel *fuel) {
    dt_slice slice = {self->stored.data + self->done, DT_MIN(self->stored.size - self->done, SLICE_BYTES)};
    self->done += slice.size;
    dt_burn(fuel, 1000 + slice.size);
    return slice;
}

dt_poll dt_page_writer_run(dt_page_writer *self, const dt_plain_page *page, dt_byte_queue *queue, dt_fuel *fuel) {
    dt_poll poll = DT_POLL_READY;
    while (poll == DT_POLL_READY && dt_fuel_remains(fuel)) {
        switch (self->state) {
        case DT_PAGE_STARTING: poll = start(self, page); break;
        case DT_PAGE_COMPRESSING: poll = compress(self, fuel); break;
        case DT_PAGE_CHECKING:
            self->crc = dt_crc32(self->context->simd, self->crc, next_slice(self, fuel));
            if (self->done < self->stored.size) break;
            if (!queue_header(self, page, queue)) return dt_poll_no_memory(self->context);
            self->done = 0;
            self->state = DT_PAGE_QUEUEING;
            break;
        case DT_PAGE_QUEUEING:
            if (!dt_byte_queue_push(queue, next_slice(self, fuel), 0)) return dt_poll_no_memory(self->context);
            if (self->done < self->stored.size) break;
            self->state = DT_PAGE_STARTING;
            return DT_POLL_READY;
        }
    }
    return poll == DT_POLL_READY ? DT_POLL_YIELD : poll;
}

void dt_page_writer_clear(dt_page_writer *self) {
    dt_coder_free(self->encoder);
    dt_free(self->compressed);
}
