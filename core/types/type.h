/* type.h: what the core knows about a type. The order of type ids means nothing: ask these functions instead.
 *
 * Code that moves, hashes, compares or encodes values switches on the layout with no `default`, so that the compiler
 * names each such place when a layout is added. */
#ifndef DT_TYPES_TYPE_H
#define DT_TYPES_TYPE_H

#include "base/error.h"
#include "types/table.h"

typedef int32_t dt_type; /* One of the public header's DT_NULL, DT_BOOL and so on, or DT_INTERVAL. */

#define DT_COUNT_ROW(...) +1 /* NOLINT(bugprone-macro-parentheses): a term of a sum. */
enum { DT_COLUMN_TYPE_COUNT = 0 DT_COLUMN_TYPES(DT_COUNT_ROW), DT_INTERVAL = DT_COLUMN_TYPE_COUNT, DT_TYPE_COUNT };

/* How a value lies in a vector's slot. */
typedef enum dt_slot_layout {
    DT_LAYOUT_WORD, /* 8 bytes, which order as a signed integer unless they are a float64. */
    DT_LAYOUT_VIEW  /* A dt_text of 16 bytes, which orders by the bytes that it holds or points to. */
} dt_slot_layout;

enum { DT_LAYOUT_BITS = 1 }; /* Enough for a dt_slot_layout. */

/* Types of one family are accepted in the same places. */
typedef enum dt_type_family {
    DT_FAMILY_NULL,
    DT_FAMILY_BOOL,
    DT_FAMILY_NUMBER,
    DT_FAMILY_DATETIME, /* A point on the calendar. */
    DT_FAMILY_INTERVAL,
    DT_FAMILY_TEXT
} dt_type_family;

/* The Spark type whose Murmur3 hash a type shares. */
typedef enum dt_spark_hash {
    DT_SPARK_NULL,
    DT_SPARK_INT,
    DT_SPARK_LONG,
    DT_SPARK_DOUBLE,
    DT_SPARK_BYTES
} dt_spark_hash;

typedef struct dt_type_descriptor {
    const char *name;
    const char *aliases[3]; /* SQL's other names for the type. */
    dt_type widens_to;      /* The type that it converts to implicitly, or DT_NULL for none. */
    dt_spark_hash spark_hash;
    /* A word's casts to and from text. `out` has 64 bytes, and `text` has no space around it. */
    size_t (*format)(int64_t word, char *out);
    bool (*parse)(dt_slice text, int64_t *word);
    struct {
        const char *format;
        uint32_t bits; /* Of an exported word, or of a view's offset. */
    } arrow;
} dt_type_descriptor;

/* Whether a number from a host or a file is the id of a type that a column may have. */
static inline bool dt_is_column_type(int64_t id) { return id >= 0 && id < DT_COLUMN_TYPE_COUNT; }

const dt_type_descriptor *dt_type_describe(dt_type type);
/* Reads a type's name or one of its aliases, in any letter case. */
dt_status dt_type_parse(dt_slice name, dt_type *type, dt_error *error);
/* The type that values of both convert to implicitly. Null converts to any type. */
bool dt_type_common(dt_type a, dt_type b, dt_type *common);

/* ---- Layouts and families. Each question is a bit test on a constant, so a loop may ask it for every value. ---- */

static DT_ALWAYS_INLINE dt_slot_layout dt_type_layout(dt_type type) {
#define DT_LAYOUT_FIELD(id, layout, ...) | (uint64_t)(layout) << (id)*DT_LAYOUT_BITS
    const uint64_t layouts = 0 DT_TYPES(DT_LAYOUT_FIELD);
    return (dt_slot_layout)(layouts >> type * DT_LAYOUT_BITS & ((1U << DT_LAYOUT_BITS) - 1));
}

static DT_ALWAYS_INLINE bool dt_type_is_in(dt_type type, dt_type_family wanted) {
#define DT_FAMILY_BIT(id, layout, family, ...) | (uint64_t)((family) == wanted) << (id)
    const uint64_t members = 0 DT_TYPES(DT_FAMILY_BIT);
    return members >> type & 1;
}

/* The bytes of a slot. */
static inline size_t dt_type_width(dt_type type) {
    switch (dt_type_layout(type)) {
    case DT_LAYOUT_VIEW: return 16;
    case DT_LAYOUT_WORD: break;
    }
    return 8;
}

/* Whether the slots are `texts`, which may point into a heap. */
static inline bool dt_type_is_text(dt_type type) { return dt_type_layout(type) == DT_LAYOUT_VIEW; }
/* Whether the slots are `ints`, so that equal values have equal bits. */
static inline bool dt_type_is_integral(dt_type type) {
    return dt_type_layout(type) == DT_LAYOUT_WORD && type != DT_FLOAT64;
}
static inline bool dt_type_is_number(dt_type type) { return dt_type_is_in(type, DT_FAMILY_NUMBER); }
static inline bool dt_type_is_datetime(dt_type type) { return dt_type_is_in(type, DT_FAMILY_DATETIME); }

/* Whether a value's text is JSON as it stands, with no quotes. `word` matters only for a float64. */
static inline bool dt_spells_as_json(dt_type type, uint64_t word) {
    if (type == DT_FLOAT64) return __builtin_isfinite(dt_float_from_bits(word));
    return type == DT_BOOL || type == DT_JSON || dt_type_is_number(type);
}

#endif
