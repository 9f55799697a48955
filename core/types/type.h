/* type.h: what the core knows about a type. The order of type ids means nothing: ask these functions instead.
 *
 * Code that moves, hashes, compares or encodes values switches on the layout with no `default`, so that the compiler
 * names each such place when a layout is added. */
#ifndef DT_TYPES_TYPE_H
#define DT_TYPES_TYPE_H

#include "base/error.h"
#include "types/table.h"

/* An id of the public header in the low bits. Above them are a decimal's precision and scale (decimal.h), or the
 * address of a nested type's members (nested.h). So equal types are equal integers, and a type with no parameters is
 * its id. */
typedef uintptr_t dt_type;

enum { DT_TYPE_ID_BITS = 5 };

static DT_ALWAYS_INLINE int32_t dt_type_id(dt_type type) { return (int32_t)(type & ((1U << DT_TYPE_ID_BITS) - 1)); }

#define DT_COUNT_ROW(...) +1 /* NOLINT(bugprone-macro-parentheses): a term of a sum. */
enum { DT_TYPE_COUNT = 0 DT_TYPES(DT_COUNT_ROW) };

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
    DT_FAMILY_TIME,     /* A time of day. */
    DT_FAMILY_INTERVAL,
    DT_FAMILY_TEXT,
    DT_FAMILY_NESTED
} dt_type_family;

/* The Spark type whose Murmur3 hash a type shares. */
typedef enum dt_spark_hash {
    DT_SPARK_NULL,
    DT_SPARK_INT,
    DT_SPARK_LONG,
    DT_SPARK_DOUBLE,
    DT_SPARK_DIGITS, /* The bytes of a BigInteger. */
    DT_SPARK_BYTES,
    DT_SPARK_TIME,      /* A long of nanoseconds, from our microseconds. */
    DT_SPARK_TIMESTAMP, /* A long of microseconds, from our nanoseconds. */
    DT_SPARK_DAY_TIME,  /* A long of an interval's length in microseconds. */
    DT_SPARK_ELEMENTS
} dt_spark_hash;

/* One value outside any vector. */
typedef struct dt_value {
    dt_type type;
    bool is_null;
    union {
        uint64_t word;
        int64_t integer;
        double real;
        dt_slice text; /* The bytes of any view, borrowed. */
    };
} dt_value;

enum {
    DT_SPELLING_MAX = 64, /* The room that `format` may write in. */
    DT_PACKED_MAX = 20    /* The most bytes of a view that `parse` makes. */
};

typedef struct dt_type_descriptor {
    const char *name;
    const char *aliases[3]; /* SQL's other names for the type. */
    uint8_t widens_to;      /* The type that it converts to implicitly, or DT_NULL for none. */
    dt_spark_hash spark_hash;
    /* The casts to and from text, of a type that is neither text nor nested. `parse` is given the value's type, and
     * text with no space around it. It puts the bytes of a view in `room`. */
    size_t (*format)(const dt_value *value, char out[DT_SPELLING_MAX]);
    bool (*parse)(dt_slice text, dt_value *value, char room[DT_PACKED_MAX]);
    struct {
        const char *format;
        uint32_t bits; /* Of an exported value, or of a text's offset. */
    } arrow;
} dt_type_descriptor;

/* Whether a number from a host or a file is the id of a type. */
static inline bool dt_is_type_id(int64_t id) { return id >= 0 && id < DT_TYPE_COUNT; }

const dt_type_descriptor *dt_type_describe(dt_type type);
/* The type that values of both convert to implicitly. Null converts to any type, and a nested one to json.
 * Two nested types that differ need dt_type_unify. */
bool dt_type_common(dt_type a, dt_type b, dt_type *common);

/* ---- Layouts and families. Each question is a bit test on a constant, so a loop may ask it for every value. ---- */

static DT_ALWAYS_INLINE dt_slot_layout dt_type_layout(dt_type type) {
#define DT_LAYOUT_FIELD(id, layout, ...) | (uint32_t)(layout) << (id)*DT_LAYOUT_BITS
    const uint32_t layouts = 0 DT_TYPES(DT_LAYOUT_FIELD);
    return (dt_slot_layout)(layouts >> dt_type_id(type) * DT_LAYOUT_BITS & ((1U << DT_LAYOUT_BITS) - 1));
}

static DT_ALWAYS_INLINE bool dt_type_is_in(dt_type type, dt_type_family wanted) {
#define DT_FAMILY_BIT(id, layout, family, ...) | (uint32_t)((family) == wanted) << (id)
    const uint32_t members = 0 DT_TYPES(DT_FAMILY_BIT);
    return members >> dt_type_id(type) & 1;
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
static inline bool dt_type_is_view(dt_type type) { return dt_type_layout(type) == DT_LAYOUT_VIEW; }
/* Whether the slots are `ints`, so that equal values have equal bits. */
static inline bool dt_type_is_integral(dt_type type) {
    return dt_type_layout(type) == DT_LAYOUT_WORD && type != DT_FLOAT64;
}
/* Whether a value's bytes are its spelling: text, bytes and json. */
static inline bool dt_type_is_text(dt_type type) { return dt_type_is_in(type, DT_FAMILY_TEXT); }
static inline bool dt_type_is_number(dt_type type) { return dt_type_is_in(type, DT_FAMILY_NUMBER); }
static inline bool dt_type_is_datetime(dt_type type) { return dt_type_is_in(type, DT_FAMILY_DATETIME); }
static inline bool dt_type_is_temporal(dt_type type) {
    return dt_type_is_datetime(type) || type == DT_TIME || type == DT_INTERVAL;
}
static inline bool dt_type_is_nested(dt_type type) { return dt_type_is_in(type, DT_FAMILY_NESTED); }
static inline bool dt_type_is_decimal(dt_type type) {
    return dt_type_id(type) == DT_DECIMAL64 || dt_type_id(type) == DT_DECIMAL128;
}
/* Whether a type of this id needs parameters, so that the id alone is no type. */
static inline bool dt_type_has_parameters(dt_type type) { return dt_type_is_decimal(type) || dt_type_is_nested(type); }

#endif
