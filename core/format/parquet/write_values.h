/* write_values.h: values as their physical type has them. Numbers are words, of which the low bytes are stored, and
 * which are sign-extended unless the type is unsigned. The rest are views. */
#ifndef DT_FORMAT_PARQUET_WRITE_VALUES_H
#define DT_FORMAT_PARQUET_WRITE_VALUES_H

#include "column/vector.h"
#include "format/parquet/parquet.h"

/* The bytes of a word, or 0 for a view. A boolean counts as one. */
size_t dt_stored_word_bytes(const dt_parquet_type *stored);
static inline bool dt_is_stored_as_float(const dt_parquet_type *stored) {
    return stored->physical == DT_PARQUET_FLOAT || stored->physical == DT_PARQUET_DOUBLE ||
           stored->logical == DT_LOGICAL_FLOAT16;
}

/* The room for a view that is made here. */
enum { DT_STORED_VIEW_BYTES = 16 };

/* These take `count` slots of `type` with no NULL among them, and give how many came before the first that does not
 * fit. The second points `*out` at the slots themselves, or else fills it, and takes the bytes from `room`. */
uint32_t dt_store_words(const dt_parquet_type *stored, dt_type type, const void *slots, uint32_t count, uint64_t *out);
uint32_t dt_store_views(const dt_parquet_type *stored, dt_type type, const void *slots, uint32_t count,
                        const dt_text **out, dt_text *views, char *room);

#endif
