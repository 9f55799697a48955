/* scan.h: finds where the fields and rows of delimited text end. It can stop and go on at any byte. */
#ifndef DT_FORMAT_CSV_SCAN_H
#define DT_FORMAT_CSV_SCAN_H

#include "sched/context.h"

typedef struct dt_dialect {
    char delimiter, quote;
    char comment;           /* Lines above the header start with it, so lines below may too. */
    char escape;            /* What may stand before a quote inside quotes, besides another quote, or 0. */
    bool may_escape;        /* `escape` may still become a backslash, if a row needs that. */
    bool is_padded;         /* A space follows each delimiter. */
    bool is_aligned;        /* Spaces pad both ends of a value, as a database client prints it. */
    bool is_framed;         /* A delimiter starts each line of an aligned table. */
    bool trusts_quotes;     /* They are declared, or around a name: a well-formed field is never a stray's work. */
    bool has_proper_quotes; /* Some field needed its quotes, which counts against a stray. */
    bool has_short_rule;    /* A first row of single dashes is a ruled line. */
    bool quotes_sparingly;  /* Only a value that would be misread is quoted, so "12" may be text. */
    bool has_null_rows;     /* A line of bare delimiters is a row. */
    bool has_only_rows;     /* No line is passed over as a non-row. */
    uint32_t spare_count;   /* The last fields of a row, which are empty and have no name, are no columns. */
} dt_dialect;

typedef enum dt_csv_state {
    DT_CSV_FIELD_START,
    DT_CSV_UNQUOTED,
    DT_CSV_CLOSED,
    DT_CSV_QUOTED, /* From here on, inside quotes. */
    DT_CSV_ESCAPED
} dt_csv_state;

/* Start at the beginning of a row, with the first three fields. */
typedef struct dt_csv_scanner {
    uint32_t *ends;    /* The offset of each delimiter and line end outside quotes; of a CR LF, the CR's. */
    uint32_t at;       /* The next offset to look at. */
    bool after_return; /* The byte before is a CR. */
    uint32_t count, row_count;
    dt_csv_state state;
    bool has_quotes;
    bool has_escapes;    /* A doubled or an escaped quote. */
    bool has_breaks;     /* A line end inside quotes. */
    bool has_odd_quotes; /* Something precedes an opening quote, or follows a closing one. */
} dt_csv_scanner;

/* Byte 0 of `text` belongs to no row. Goes on to `stop`, or until it has at least `max_count` ends or `max_rows` rows.
 * It looks at a block at a time, so `ends` needs room for DT_CSV_OVERRUN more. DT_SIMD_NONE looks at a byte at a time.
 */
void dt_csv_scan(dt_csv_scanner *scanner, const dt_dialect *dialect, dt_simd simd, const char *text, uint32_t stop,
                 uint32_t max_count, uint32_t max_rows);
#define DT_CSV_OVERRUN 64

#endif
