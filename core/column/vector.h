/* vector.h: the values of one column of a batch. Reference-counted, and immutable once shared or handed on.
 *
 * The slot of a NULL is all zero bits, so hashing, comparing and summing need not look at validity first.
 * A bool is 0 or 1. Long text lies in the vector's one heap, never in a buffer that someone reuses.
 * Functions that return a vector return a new reference, or NULL when there is no memory. */
#ifndef DT_COLUMN_VECTOR_H
#define DT_COLUMN_VECTOR_H

#include "column/schema.h"
#include "column/text.h"
#include "types/value.h"

/* No batch has more rows, so scratch arrays can have a fixed size. */
#define DT_MAX_BATCH_ROWS 2048

typedef enum dt_form {
    DT_FORM_FLAT,      /* Row i is slot i. */
    DT_FORM_CONSTANT,  /* Every row is slot 0. */
    DT_FORM_DICTIONARY /* Row i is slot `indices[i]` of `dictionary`, which is flat. */
} dt_form;

typedef struct dt_vector {
    dt_memory *memory;
    uint32_t references;
    uint32_t capacity; /* In slots. The batch knows how many are rows. */
    dt_type type;
    dt_form form;
    union {
        void *values;
        uint64_t *words;
        int64_t *ints;
        double *floats;
        dt_text *texts;
        uint32_t *indices;
    };
    uint64_t *validity; /* A set bit for each slot with a value; NULL says that there are no NULLs. */
    dt_heap *heap;      /* NULL while there is no long text. */
    struct dt_vector *dictionary;
} dt_vector;

/* A flat vector with no NULLs, whose slots the caller fills. */
dt_vector *dt_vector_new(dt_memory *memory, dt_type type, uint32_t capacity);
/* A flat vector of NULLs. Whoever sets a slot sets its bit of validity too. */
dt_vector *dt_vector_new_of_nulls(dt_memory *memory, dt_type type, uint32_t capacity);
/* A constant, which is zero until the caller sets slot 0. */
dt_vector *dt_vector_new_constant(dt_memory *memory, dt_type type);
dt_vector *dt_vector_new_null(dt_memory *memory, dt_type type); /* A constant NULL. */
dt_vector *dt_vector_retain(dt_vector *vector);
void dt_vector_release(dt_vector *vector);       /* Accepts NULL. */
size_t dt_vector_bytes(const dt_vector *vector); /* The memory that it keeps alive. */

static inline bool dt_bit(const uint64_t *bits, size_t at) { return (bits[at / 64] >> (at % 64)) & 1; }
static inline size_t dt_bitmap_words(size_t bits) { return (bits + 63) / 64; }

/* ---- Slots, of a flat or constant vector ---- */

static inline bool dt_vector_has_value(const dt_vector *vector, uint32_t slot) {
    return !vector->validity || dt_bit(vector->validity, slot);
}
/* Row i is slot `i & mask`, so one loop serves constant and flat vectors. */
static inline uint32_t dt_slot_mask(const dt_vector *vector) {
    return vector->form == DT_FORM_CONSTANT ? 0 : UINT32_MAX;
}
/* The bitmap, made all valid if there was none. Its room is part of the vector, so this cannot fail. */
uint64_t *dt_vector_own_validity(dt_vector *vector);
void dt_vector_set_null(dt_vector *vector, uint32_t slot); /* Zeroes the slot too. */
/* The heap, made if there was none. NULL when there is no memory. */
dt_heap *dt_vector_own_heap(dt_vector *vector);
bool dt_vector_set_text(dt_vector *vector, uint32_t slot, dt_slice text); /* Copies it. */
/* A view's bytes are borrowed from the vector. */
dt_value dt_vector_value(const dt_vector *vector, uint32_t slot);
/* For a value of the vector's type, and a slot that has not been set NULL before. Copies a view's bytes. */
bool dt_vector_set_value(dt_vector *vector, uint32_t slot, const dt_value *value);
/* dt_value_spell for a slot. */
dt_slice dt_vector_spell(const dt_vector *vector, uint32_t slot, char scratch[DT_SPELLING_MAX]);

/* ---- Rows, of a vector of any form. `rows` lists `count` of them; NULL means the first `count`. ---- */

/* Those rows as a flat vector that shares the heap: `vector` itself when it is flat and `rows` is NULL. */
dt_vector *dt_vector_gather(dt_vector *vector, const uint32_t *rows, uint32_t count);
/* The same rows with no value copied: a dictionary over the vector, or the constant itself. */
dt_vector *dt_vector_pick(dt_vector *vector, const uint32_t *rows, uint32_t count);
/* Copies them, long text too, into the slots of `to` from `at` on, which have not been set NULL before. */
bool dt_vector_copy(dt_vector *to, uint32_t at, const dt_vector *from, const uint32_t *rows, uint32_t count);

#endif
