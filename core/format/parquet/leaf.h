/* leaf.h: reads the chunk that one leaf of the schema has in a row group, a piece at a time.
 *
 * A chunk is a sequence of entries, each with a definition level and a repetition level. An entry has a value only if
 * its definition level is the leaf's greatest. A leaf that is not inside a list has one entry for each row. */
#ifndef DT_FORMAT_PARQUET_LEAF_H
#define DT_FORMAT_PARQUET_LEAF_H

#include "format/parquet/dictionary.h"

/* A vector whose slots are used from `at` on. That may be beyond `count`, among entries that are yet to be read. */
typedef struct dt_piece {
    dt_vector *vector;
    uint32_t count;
    uint64_t at;
} dt_piece;

/* What the leaves of a scan share. */
typedef struct dt_leaf_setting {
    dt_pages pages;
    size_t window;     /* For a page that is not in a block. */
    uint32_t entries;  /* The most in a piece. */
    uint32_t prefetch; /* How far ahead of each leaf storage is told. */
    dt_scratch scratch;
} dt_leaf_setting;

/* Start with the first fields, and with `out` and `page` as they say. It must not move. */
typedef struct dt_leaf {
    dt_leaf_setting *setting;
    dt_type type;
    uint8_t max_definition, max_repetition;
    bool is_nested; /* Its levels are used, and not only its values. */
    uint8_t codec;
    enum { DT_LEAF_HEADER, DT_LEAF_BODY, DT_LEAF_REPETITIONS, DT_LEAF_DEFINITIONS, DT_LEAF_DECODING } state;
    dt_decoded out; /* Its values for the next piece, with no gaps for NULLs yet. */
    dt_store page;

    dt_piece piece; /* A slot for each entry. */
    uint8_t *definitions, *repetitions;
    uint64_t rows_to_skip;

    /* In the file: the chunk, the current page and the next, and how far storage has been told and may be. */
    uint64_t start, end, page_offset, next_page, told, wanted_end;
    uint64_t left_in_chunk; /* Entries in the pages to come, or UINT64_MAX after a jump. */
    uint32_t left_in_page;  /* Entries whose levels are yet to be read. */
    uint32_t page_entries;
    uint32_t level_count, due; /* For the next piece: its entries so far, and how many of them have values. */
    uint32_t repetition_count, definition_count; /* Levels that have been read beyond those. */
    uint32_t section;                            /* Where the next part of the page starts. */
    bool is_filling, is_skipping_row;
    dt_run_reader repetition_runs, definition_runs;
    dt_values values;
    dt_dictionary dictionary;
} dt_leaf;

/* For the chunk in that range of the file. */
void dt_leaf_start(dt_leaf *leaf, uint32_t codec, uint64_t start, uint64_t end, uint64_t entry_count);
/* Leaves rows out, from the start of one. `page` is the offset of a page that starts `rows_in_page` rows before the
 * next that is wanted, or 0 if that is unknown. Nothing is needed from `wanted_end` on. While it has `rows_to_skip`,
 * its piece means nothing: fill it first. */
void dt_leaf_skip(dt_leaf *leaf, uint64_t rows, uint64_t page, uint64_t rows_in_page, uint64_t wanted_end);
/* READY when the piece has an entry at `at`, and DONE at the end of the chunk. It reads at most `wanted` for that. */
dt_poll dt_leaf_fill(dt_leaf *leaf, uint32_t wanted, dt_fuel *fuel);
void dt_leaf_clear(dt_leaf *leaf);

#endif
