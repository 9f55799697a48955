/* write_page.h: gathers the entries of a data page from pieces, and encodes them. An entry is a value or a NULL. */
#ifndef DT_FORMAT_PARQUET_WRITE_PAGE_H
#define DT_FORMAT_PARQUET_WRITE_PAGE_H

#include "format/parquet/write_compress.h"
#include "format/parquet/write_dictionary.h"
#include "format/parquet/write_schema.h"
#include "format/parquet/write_statistics.h"

/* After any but the first, the chunk fails or begins again. */
typedef enum dt_page_outcome {
    DT_PAGE_GOES_ON,
    DT_PAGE_HAS_MISFIT,       /* The stored type cannot hold `misfit`. */
    DT_PAGE_DROPS_DICTIONARY, /* It is full, or will not pay. */
    DT_PAGE_LACKS_MEMORY
} dt_page_outcome;

/* What the pages of one chunk share. */
typedef struct dt_page_plan {
    const dt_written_node *node;
    dt_parquet_type stored;
    uint64_t chunk_entries;
    dt_chunk_dictionary *dictionary; /* Or NULL. */
    bool has_deltas;
} dt_page_plan;

typedef struct dt_page_builder {
    dt_page_plan plan;
    size_t width; /* Of its words, or 0. */
    size_t most_text_bytes;
    bool is_dictionary_judged;
    dt_value misfit;

    uint32_t entries, values, rows;
    size_t text_bytes;
    dt_written_statistics statistics;
    dt_string bytes; /* Room for the levels and the sizes of texts, up to `levels_end`, and then the values. */
    size_t levels_end;
    dt_plain_page encoded;
    uint64_t *words; /* Or the sizes of views. */
    struct dt_page_numbers *numbers;
    struct dt_run_scratch *scratch;
} dt_page_builder;

/* These two are false when there is no memory. The second opens the first page of a chunk. */
bool dt_page_builder_init(dt_page_builder *self, dt_memory *memory);
bool dt_page_builder_start(dt_page_builder *self, const dt_page_plan *plan);
void dt_page_builder_open_next(dt_page_builder *self);
void dt_page_builder_clear(dt_page_builder *self);

/* Some entries of a flat piece, with at most `bytes` in their views. */
typedef struct dt_piece_run {
    const dt_batch *piece;
    uint32_t first, count;
    size_t bytes;
} dt_piece_run;

/* The entries from `first` on that the page takes at once. None, if it is full. */
dt_piece_run dt_page_builder_measure(const dt_page_builder *self, const dt_batch *piece, uint32_t first);
dt_page_outcome dt_page_builder_add(dt_page_builder *self, dt_piece_run run, dt_fuel *fuel);
/* Sets `encoded`, and completes `statistics`. */
dt_page_outcome dt_page_builder_encode(dt_page_builder *self, dt_fuel *fuel);

#endif
