/* convert.h: one column's fields into the slots of a vector, in loops specialised by type. */
#ifndef DT_FORMAT_TEXT_CONVERT_H
#define DT_FORMAT_TEXT_CONVERT_H

#include "format/text/columns.h"
#include "format/text/fields.h"

/* Makes the fields that are among `null_values` NULL. Their bounds move to `scratch`, unless they are there. */
void dt_hide_null_values(dt_fields *fields, const dt_read_settings *settings, uint32_t *scratch);

/* The same for a column with DT_HAS_FORMULA: narrows each ="0012" to its text. */
void dt_unwrap_formulas(dt_fields *fields, uint32_t *scratch);

/* The values of a cut that are not text. */
typedef struct dt_words {
    uint64_t *words;
    int64_t *highs;   /* The upper halves of the values of a type that is a view. */
    uint32_t *misses; /* Rows. */
} dt_words;

/* Converts the values that have the column's most common spelling and say nothing new about it. Lists the other rows,
 * NULLs among them, for dt_column_take, and returns how many. With `learns`, it passes no value that could rule out
 * a style or matter to a later type; without, none that loses digits before the user has been told. */
uint32_t dt_convert_words(const dt_columns *columns, const dt_column *column, bool learns, dt_simd simd,
                          const dt_fields *fields, dt_words out);

/* Where a conversion of text has paused. Start with {0}; it is left so at the end. */
typedef struct dt_text_progress {
    uint32_t row;
    char *copy; /* Of that row's value, once it has begun. */
    size_t read, written;
    bool in_string;
} dt_text_progress;

/* Fills the slots from `first` on, undoing escapes, and adds the bytes that went to the heap to `*heap_bytes`.
 * `scratch` has room for a number a row. Text of any size is copied in slices. */
dt_poll dt_convert_text(dt_context *context, const dt_fields *fields, dt_vector *vector, uint32_t first,
                        dt_text_progress *progress, uint32_t *scratch, size_t *heap_bytes, dt_fuel *fuel);

/* Undoes the escapes of a quoted field into `out`, which has room for its size, and returns the length. */
size_t dt_unescape_field(const dt_fields *fields, dt_slice field, char *out);

#endif
