/* write_compress.h: compresses a page, takes its checksum, and queues it behind its header. */
#ifndef DT_FORMAT_PARQUET_WRITE_COMPRESS_H
#define DT_FORMAT_PARQUET_WRITE_COMPRESS_H

#include "format/parquet/write_queue.h"
#include "format/parquet/write_thrift.h"

typedef struct dt_plain_page {
    dt_slice bytes; /* Borrowed until it is queued. */
    uint32_t count; /* Of its values, with the NULLs. */
    dt_parquet_page_type type;
    dt_parquet_encoding encoding;
} dt_plain_page;

/* Start with the first two fields. */
typedef struct dt_page_writer {
    dt_context *context;
    const dt_codec_class *codec; /* Or NULL. */
    enum { DT_PAGE_STARTING, DT_PAGE_COMPRESSING, DT_PAGE_CHECKING, DT_PAGE_QUEUEING } state;
    dt_coder *encoder;
    char *compressed;
    dt_slice stored;
    size_t done; /* Of that, by the state. */
    uint32_t crc;
    size_t header_size;
} dt_page_writer;

/* After a pause it is called with the same page. After READY, `header_size` and `stored.size` are that page's. */
dt_poll dt_page_writer_run(dt_page_writer *self, const dt_plain_page *page, dt_byte_queue *queue, dt_fuel *fuel);
void dt_page_writer_clear(dt_page_writer *self);

#endif
