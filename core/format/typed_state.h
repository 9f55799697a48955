/* typed_state.h: what the two halves of a typed source share: describing its files, and scanning them. */
#ifndef DT_FORMAT_TYPED_STATE_H
#define DT_FORMAT_TYPED_STATE_H

#include "format/folder_keys.h"
#include "format/typed_source.h"

typedef struct dt_typed_source {
    dt_reader *reader;
    const dt_typed_file_class *files;
    dt_read_settings settings;
    dt_name_table names;                    /* Of the files' columns, which come first in the source's schema. */
    dt_columns keys;                        /* Of folders. */
    uint32_t *first_splits;                 /* Of each file, and of the end. */
    uint32_t described_count, learnt_count; /* Files, and columns of the next. */
    uint32_t filename_column;               /* Or DT_NO_COLUMN. */
    uint32_t findings;
    dt_skipping previewed;
    enum { DT_TYPED_STARTING, DT_TYPED_FORGETTING, DT_TYPED_OPENING_FILES, DT_TYPED_DESCRIBED } state;
} dt_typed_source;

static inline dt_typed_source *dt_typed_source_of(const dt_source *source) {
    return ((const dt_reader *)source)->state;
}

/* A position among the files' columns, or DT_NO_COLUMN. Files mostly have the same columns in the same order, so
 * `likely` is tried first. */
uint32_t dt_typed_find_column(const dt_typed_source *self, dt_slice name, uint32_t likely);
void dt_typed_expect_rows_of(dt_context *context, uint64_t bytes);
dt_operator *dt_typed_scan_new(dt_source *source, const dt_scan_spec *spec);

#endif
