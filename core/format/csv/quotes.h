/* quotes.h: what is wrong with the quotes of a row, if anything, and how else it can be read. */
#ifndef DT_FORMAT_CSV_QUOTES_H
#define DT_FORMAT_CSV_QUOTES_H

#include "format/csv/field.h"

/* A quote that is still open after this much of a row is judged without waiting for its end. */
#define DT_LONG_QUOTE_BYTES (48 * DT_KIB)

/* A row as the scanner has divided it. */
typedef struct dt_scanned_row {
    const dt_dialect *dialect;
    const char *start, *end;
    const char *text;     /* What `ends` count from. */
    const uint32_t *ends; /* Of its fields. */
    uint32_t count;       /* Of `ends`. */
    bool is_open;         /* A further field runs to `end`, inside quotes. */
    uint32_t table_width; /* 0 while that is unknown. */
    bool has_odd_quotes;  /* As the scanner's. */
    bool is_cut_short;    /* The file ends here, with no line end. */
} dt_scanned_row;

typedef struct dt_quote_verdict {
    enum dt_quote_kind {
        DT_QUOTES_IN_ORDER,
        DT_QUOTES_ESCAPED, /* The row is well formed only if a backslash escapes a quote. */
        DT_QUOTE_STRAY,    /* The quote is an ordinary character. */
        DT_QUOTE_IN_DOUBT, /* It may be one, or enclose a value of several lines. */
        DT_QUOTE_BROKEN    /* It hides a separator, and does not end its field. */
    } kind;
    const char *quote;
    uint32_t position; /* Of its field. */
} dt_quote_verdict;

/* A quick look at a row of the table's width whose quotes are well formed. False promises that they are in order. */
bool dt_may_hide_rows(dt_slice row, uint32_t table_width, const dt_dialect *dialect);
dt_quote_verdict dt_judge_quotes(const dt_scanned_row *row);
/* For a writer: the bare field that must be quoted too, so that a well-formed row is not taken for several. If there
 * is no need, its `data` is NULL. */
dt_slice dt_field_to_vouch_for(dt_slice text, uint32_t table_width, const dt_dialect *dialect);

#endif
