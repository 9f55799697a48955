/* pages.h: reads the header of a page, and then its body into a store, checked and decompressed.
 * A file has one of these for all of its columns, so that they share its buffers and its decoder. A call that pauses is
 * repeated before any other is made. */
#ifndef DT_FORMAT_PARQUET_PAGES_H
#define DT_FORMAT_PARQUET_PAGES_H

#include "format/parquet/parquet.h"
#include "format/parquet/thrift.h"

typedef struct dt_page_header {
    uint64_t body, end; /* Offsets in the file. */
    uint32_t type, encoding, definition_encoding, repetition_encoding;
    uint32_t plain_size, value_count;
    uint32_t definition_size, repetition_size; /* In version 2, where the levels are not compressed. */
    uint32_t crc;
    bool has_crc, is_compressed;
} dt_page_header;

/* Start with the first three fields. */
typedef struct dt_pages {
    dt_context *context;
    const dt_store *file;
    uint64_t data_end; /* Where the footer starts. */
    uint64_t offset;   /* Of the last page that was asked for. */
    dt_page_header header;
    enum { DT_BETWEEN_PAGES, DT_IN_HEADER, DT_IN_BODY } state;
    dt_cursor input;
    dt_thrift thrift;

    const dt_codec_class *codec;
    dt_coder *decoder;
    uint64_t checked; /* The offset up to which `crc` goes. */
    uint32_t crc;
    bool is_drained;
    char *piece; /* The decoder's output, on its way to a store that is no block. */
    size_t piece_size, piece_moved;
} dt_pages;

dt_poll dt_pages_read_header(dt_pages *pages, uint64_t offset, dt_fuel *fuel);
/* Of the page whose header was read last. `codec` is a dt_parquet_codec, and `small` is for dt_store_begin. */
dt_poll dt_pages_read_body(dt_pages *pages, uint32_t codec, dt_store *store, size_t small, dt_fuel *fuel);
/* Starts `thrift` on another struct among the pages, such as a page index. The range lies before `data_end`. */
void dt_pages_start_struct(dt_pages *pages, uint64_t offset, uint64_t size);
void dt_pages_clear(dt_pages *pages);

#endif
