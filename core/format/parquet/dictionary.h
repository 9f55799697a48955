/* dictionary.h: the dictionary of a column chunk, which is loaded when a page first needs it.
 *
 * It is decoded once, into a vector. If the scans' part of the budget has no room for that, it is held only while one
 * page's indices are expanded to PLAIN values in the spill file, and is loaded again for the next. So it is enough that
 * each dictionary fits alone. */
#ifndef DT_FORMAT_PARQUET_DICTIONARY_H
#define DT_FORMAT_PARQUET_DICTIONARY_H

#include "format/parquet/pages.h"
#include "format/parquet/values.h"

/* Start with {0}. */
typedef struct dt_dictionary {
    dt_vector *vector;
    size_t longest, claimed;
    struct dt_dictionary_load *load;
    dt_store *expansion;
} dt_dictionary;

/* What a dictionary is loaded for. */
typedef struct dt_dictionary_use {
    dt_pages *pages;
    uint64_t offset; /* Of the dictionary's page. */
    uint32_t codec;
    const dt_decoded *out; /* Only for how values are converted. */
    dt_type type;
    dt_values *values; /* The indices of a data page, none of which has been read. */
    uint32_t most;     /* There are no more than this. */
    size_t window;
    dt_scratch *scratch;
} dt_dictionary_use;

/* READY once the dictionary has its vector, or `values` has become PLAIN. */
dt_poll dt_dictionary_prepare(dt_dictionary *dictionary, const dt_dictionary_use *use, dt_fuel *fuel);
/* Fails unless all of these are in its vector. */
dt_poll dt_dictionary_check(const dt_dictionary *dictionary, dt_context *context, const uint32_t *indices,
                            uint32_t count);
/* Adds their values to `out`, with copies of long text. */
dt_poll dt_dictionary_look_up(const dt_dictionary *dictionary, const uint32_t *indices, uint32_t count, dt_decoded *out,
                              dt_fuel *fuel);
void dt_dictionary_clear(dt_dictionary *dictionary, dt_context *context);

#endif
