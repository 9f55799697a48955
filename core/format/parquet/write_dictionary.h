/* write_dictionary.h: the distinct values of one chunk, numbered as they first appear. */
#ifndef DT_FORMAT_PARQUET_WRITE_DICTIONARY_H
#define DT_FORMAT_PARQUET_WRITE_DICTIONARY_H

#include "base/string.h"
#include "column/text.h"

/* Start with {.entries.memory = memory, .most_bytes}. It holds words or views, not both. */
typedef struct dt_chunk_dictionary {
    dt_string entries; /* Words, or each view's size and bytes. */
    size_t most_bytes; /* Of those. */
    uint32_t count;
    unsigned table_bits;
    uint16_t *table;   /* An entry's number plus one, or 0. */
    uint32_t *offsets; /* Of each view. */
    uint8_t *is_seen;  /* For each view, in this page. */
    uint32_t seen_count;
} dt_chunk_dictionary;

/* These number the values, adding those that are new. False when it is full, or `entries` has failed. */
bool dt_number_words(dt_chunk_dictionary *self, const uint64_t *words, size_t count, uint16_t *numbers);
bool dt_number_views(dt_chunk_dictionary *self, const dt_text *views, size_t count, uint16_t *numbers);
/* Keeps the views that are the first of their number in this page, since only they can change its bounds. */
size_t dt_keep_unseen(dt_chunk_dictionary *self, const dt_text *views, const uint16_t *numbers, size_t count,
                      dt_text *out);
void dt_forget_seen(dt_chunk_dictionary *self);
/* Makes the entries PLAIN, as words of `width` bytes or else as views. Only clearing may follow. */
dt_slice dt_chunk_dictionary_finish(dt_chunk_dictionary *self, size_t width, bool has_sizes);
void dt_chunk_dictionary_clear(dt_chunk_dictionary *self); /* It can be used again. */

#endif
