/* table.h: rows as the reference holds them: all in memory, one value at a time. */
#ifndef DT_TESTS_SIM_TABLE_H
#define DT_TESTS_SIM_TABLE_H

#include "dovetail.h"
#include "sim/common.h"

enum { MOST_COLUMNS = 24 };

/* Zeroed, it is a NULL. Numbers are small multiples of a quarter, so that doubles hold them and their sums exactly. */
typedef struct value {
    int32_t type; /* DT_NULL, DT_INT64, DT_FLOAT64, DT_TEXT, or one whose number is a rank (kinds.h). */
    uint32_t size;
    union {
        double number;
        const char *text;
    };
} value;

typedef struct column {
    const char *name;
    int32_t type;
} column;

typedef struct table {
    column columns[MOST_COLUMNS];
    uint32_t column_count, row_count, capacity;
    bool is_ordered; /* The engine must give the rows in this order. */
    value *values;
} table;

typedef struct direction {
    bool descending, nulls_first;
} direction;

static inline value number_value(int32_t type, double number) { return (value){type, .number = number}; }
static inline value text_value(const char *text, size_t size) { return (value){DT_TEXT, (uint32_t)size, .text = text}; }
static inline value *row_at(const table *t, uint32_t row) { return t->values + (size_t)row * t->column_count; }

/* An empty table with the columns and order of `model`, which may be NULL. */
table *table_like(const table *model);
void add_column(table *t, const char *name, int32_t type);
/* Its position, or -1. */
int find_column(const table *t, const char *name);
/* Appends a copy of `values`, or NULLs if that is NULL. */
value *add_row(table *t, const value *values);

/* NULL equals NULL, and comes last. */
int compare_values(value a, value b);
int compare_rows(const value *a, const value *b, uint32_t count);
/* The row numbers in a stable order. `directions` may be NULL. */
uint32_t *sorted_order(const table *keys, const direction *directions);

/* The bytes of all rows, and of a row that has the longest value of each column. */
uint64_t table_bytes(const table *t);
uint64_t widest_row(const table *t);
/* Differs when the rows or their order do. */
uint64_t table_digest(const table *t);
/* Fails the run at the first difference. */
void check_same_rows(const table *actual, const table *expected);

#endif
