/* write_spools.h: turns the rows of a row group into one spool for each leaf, so that its chunks can be encoded one
 * after another, in memory that depends neither on the rows nor on the columns.
 *
 * A piece is a flat batch of one leaf, whose number is its `partition`. */
#ifndef DT_FORMAT_PARQUET_WRITE_SPOOLS_H
#define DT_FORMAT_PARQUET_WRITE_SPOOLS_H

#include "storage/spool.h"

/* The columns of a piece. Only a leaf of a nested column has levels. */
enum { DT_PIECE_VALUES, DT_PIECE_LEVELS };

static inline uint64_t dt_piece_levels(unsigned repetition, unsigned definition) {
    return repetition << 8 | definition;
}
static inline uint8_t dt_piece_repetition(const dt_batch *piece, uint32_t slot) {
    return (uint8_t)(piece->columns[DT_PIECE_LEVELS]->words[slot] >> 8);
}
static inline uint8_t dt_piece_definition(const dt_batch *piece, uint32_t slot) {
    return (uint8_t)piece->columns[DT_PIECE_LEVELS]->words[slot];
}

typedef struct dt_leaf_spools dt_leaf_spools;

/* NULL when there is no memory. */
dt_leaf_spools *dt_leaf_spools_new(dt_context *context, uint32_t first_leaf, uint32_t leaf_count);
void dt_leaf_spools_free(dt_leaf_spools *self); /* Accepts NULL. */

/* These two are false when there is no memory. The first takes the piece in any case. */
bool dt_leaf_spools_add(dt_leaf_spools *self, dt_batch *piece, dt_fuel *fuel);
bool dt_leaf_spools_add_value(dt_leaf_spools *self, uint32_t leaf, const dt_value *value, uint64_t levels);

/* Once every leaf has all its values: hands over the spool of the next leaf, or answers DONE. */
dt_poll dt_leaf_spools_next(dt_leaf_spools *self, dt_fuel *fuel, dt_spool **out);

#endif
