/* type.h: what an Arrow field's format means here. */
#ifndef DT_COLUMN_ARROW_TYPE_H
#define DT_COLUMN_ARROW_TYPE_H

#include "column/schema.h"

#define DT_ARROW_EXTENSION_KEY "ARROW:extension:name"
#define DT_ARROW_JSON_EXTENSION "arrow.json"

typedef enum dt_arrow_layout {
    DT_ARROW_NOTHING,
    DT_ARROW_BITS,
    DT_ARROW_SIGNED, /* Dates, times and durations too. */
    DT_ARROW_UNSIGNED,
    DT_ARROW_FLOAT,
    DT_ARROW_DECIMAL,
    DT_ARROW_INTERVAL, /* By its width: months; days and milliseconds; or months, days and nanoseconds. */
    DT_ARROW_OFFSETS,
    DT_ARROW_VIEWS,
    DT_ARROW_FIXED_BYTES,
    DT_ARROW_LIST, /* Maps too. */
    DT_ARROW_LIST_VIEW,
    DT_ARROW_FIXED_LIST,
    DT_ARROW_STRUCT
} dt_arrow_layout;

typedef struct dt_arrow_type {
    dt_type type; /* Only the id of a nested type, whose members are other fields. */
    dt_arrow_layout layout;
    uint32_t width;              /* The bytes of a value or of an offset, or the length of a fixed-size list. */
    int32_t multiplier, divisor; /* From a time's unit to ours. 0 for none. */
    int32_t scale;               /* Arrow's places of a decimal, which may differ from ours. */
} dt_arrow_type;

/* Takes a field's format, and the metadata that may name an extension type. The failure does not name the column. */
dt_status dt_arrow_type_parse(const char *format, const char *metadata, dt_arrow_type *out, dt_error *error);

#endif
