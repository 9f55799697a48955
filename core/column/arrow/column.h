/* column.h: an Arrow field and its array, checked against each other, with the fields inside it.
 * The sizes of most buffers are not in the interface, and have to be trusted. Buffers need not be aligned. */
#ifndef DT_COLUMN_ARROW_COLUMN_H
#define DT_COLUMN_ARROW_COLUMN_H

#include "column/arrow/type.h"

typedef struct dt_arrow_column {
    dt_slice name;
    dt_type type;
    dt_arrow_type format;           /* Of the indices, if there is a dictionary. */
    const struct ArrowArray *array; /* NULL when only the type is wanted. */
    const uint8_t *validity;        /* NULL when the array has no NULLs. */
    struct dt_arrow_column *dictionary;
    struct dt_arrow_column *children; /* A map's one child is the struct of its entries. */
    uint32_t child_count;
} dt_arrow_column;

/* Reads a struct array as a table, which has no `type`: its children are the columns. `array` may be NULL. */
dt_status dt_arrow_table_open(dt_arena *arena, const struct ArrowSchema *schema, const struct ArrowArray *array,
                              dt_arrow_column *table, dt_error *error);

dt_status dt_arrow_fail_malformed(dt_error *error, const char *problem);

/* ---- Finding values ---- */

static inline bool dt_arrow_bit(const uint8_t *bits, int64_t slot) { return bits[slot >> 3] >> (slot & 7) & 1; }

/* The integer at `index` in a buffer of those of the column's width. One above INT64_MAX comes out negative. */
static DT_ALWAYS_INLINE int64_t dt_arrow_integer(const dt_arrow_column *column, int buffer, int64_t index) {
    const char *at = (const char *)column->array->buffers[buffer] + (size_t)index * column->format.width;
    bool is_signed = column->format.layout != DT_ARROW_UNSIGNED;
    uint16_t half;
    switch (column->format.width) {
    case 1: return is_signed ? (int64_t)(int8_t)*at : (int64_t)(uint8_t)*at;
    case 2: memcpy(&half, at, sizeof half); return is_signed ? (int64_t)(int16_t)half : (int64_t)half;
    case 4: return is_signed ? (int64_t)(int32_t)dt_load32(at) : (int64_t)dt_load32(at);
    default: return (int64_t)dt_load64(at);
    }
}

enum { DT_ARROW_NULL_SLOT = -1, DT_ARROW_STRAY_SLOT = -2 /* An index lies outside its dictionary. */ };

/* Where a value is in the buffers of a column that has no dictionary. */
typedef struct dt_arrow_place {
    const dt_arrow_column *column;
    int64_t slot;
} dt_arrow_place;

/* Applies the array's offset to a position within its length, and looks in its dictionary. */
static DT_ALWAYS_INLINE dt_arrow_place dt_arrow_locate(const dt_arrow_column *column, int64_t position) {
    for (;; column = column->dictionary) {
        int64_t slot = column->array->offset + position;
        bool is_null = column->validity ? !dt_arrow_bit(column->validity, slot) : column->type == DT_NULL;
        if (is_null || !column->dictionary) return (dt_arrow_place){column, is_null ? DT_ARROW_NULL_SLOT : slot};
        position = dt_arrow_integer(column, 1, slot);
        if (position < 0 || position >= column->dictionary->array->length) {
            return (dt_arrow_place){column, DT_ARROW_STRAY_SLOT};
        }
    }
}

/* The same for a column of a table, or of a map's entries. It is NULL where the whole row is. */
static DT_ALWAYS_INLINE dt_arrow_place dt_arrow_locate_cell(const dt_arrow_column *table, int64_t row,
                                                            uint32_t column) {
    int64_t slot = table->array->offset + row;
    if (table->validity && !dt_arrow_bit(table->validity, slot)) return (dt_arrow_place){table, DT_ARROW_NULL_SLOT};
    return dt_arrow_locate(&table->children[column], slot);
}

#endif
