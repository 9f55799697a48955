/* table.h: the rows that a join holds, and an index from a key to the rows that have it.
 *
 * Rows are kept by column, in segments of about a batch, so the table grows without moving a row and spills by handing
 * its segments over. A row's id is its segment and its slot there. Id 0 means no row, and may be read like any other:
 * its values are zero and it has no successor, so loops over ids need no branch for a miss.
 *
 * A table is filled, then indexed, then searched, and then cleared for its next use. */
#ifndef DT_OPS_JOIN_TABLE_H
#define DT_OPS_JOIN_TABLE_H

#include "column/appender.h"
#include "ops/join/join.h"

enum { DT_JOIN_SLOT_BITS = 11, DT_JOIN_ID_BITS = 26 };
#define DT_JOIN_ID_MASK ((UINT32_C(1) << DT_JOIN_ID_BITS) - 1)
/* A row's link has the id of the next row with its key, and this bit once the row has found a match. */
#define DT_JOIN_MATCHED (UINT32_C(1) << 31)

/* The directory has a line for each segment: its batch, its links, and the values of each column. That of a sorted
 * table ends with the entries of bisect.c and ancestors.c. */
typedef union dt_join_entry {
    dt_batch *batch;
    uint32_t *links;
    const void *values;
    uint32_t number;
} dt_join_entry;
enum { DT_JOIN_BATCH_ENTRY, DT_JOIN_LINKS_ENTRY, DT_JOIN_COLUMN_ENTRIES };
enum {
    DT_JOIN_LAST_ID_ENTRY,
    DT_JOIN_ROWS_BEFORE_ENTRY,
    DT_JOIN_STARTS_ENTRY,
    DT_JOIN_ANCESTORS_ENTRY,
    DT_JOIN_ORDER_ENTRIES
};

typedef struct dt_join_column {
    bool has_nulls, has_long_text;
} dt_join_column;

/* Of a sorted table: see bisect.c. They are filled a key at a time, from the table's end. */
typedef struct dt_join_buckets {
    uint32_t **pages;
    uint32_t page_count, slot_count, row_count;
    uint32_t id; /* The row that the filling has come to, or 0 at its end. */
    /* Of that row's key: */
    uint64_t least;
    uint32_t shift, first, place, unfilled;
} dt_join_buckets;

typedef struct dt_join_index {
    uint32_t **pages; /* Of slots. Each is 0, or the id of a key's first row under some bits of the key's hash. */
    uint32_t page_count, slot_count;
    dt_batch_list blocks; /* Batches that own the pages and the links, so that they can be freed in slices. */
    bool is_direct;       /* The key is one integer, and its slot is its distance from the table's least. */
    bool has_duplicates;
    uint32_t segment_count; /* Those that it covers so far. */
    uint32_t row_count;     /* Those that can match, which a NULL key usually cannot. */
    uint32_t last_id;       /* Of those. */
    dt_join_buckets buckets;
} dt_join_index;

/* Start with {.context, .spec, .limit}. It must not move after that. */
typedef struct dt_join_table {
    dt_context *context;
    const dt_join_spec *spec;
    size_t limit; /* The bytes at which it is full. */

    int side;
    dt_appender appender; /* The open segment. */
    dt_batch_list segments;
    dt_join_entry *directory;
    uint32_t line_size, line_count, line_capacity;
    dt_join_column *columns;
    int64_t least_key, greatest_key; /* Of a table whose key is one integer. */
    uint32_t no_link;
    dt_join_index index;
} dt_join_table;

/* About what a table takes, with its index, for rows that take `bytes` as batches. */
uint64_t dt_join_table_size(uint64_t rows, uint64_t bytes);

/* Makes an empty table ready for the rows of one side. False, like the next two, when there is no memory. */
bool dt_join_table_open(dt_join_table *table, int side);
/* Takes a batch of any form, also when it fails. */
bool dt_join_table_add(dt_join_table *table, dt_batch *batch, dt_fuel *fuel);
/* Ends the open segment, so that `segments` has every row. */
bool dt_join_table_seal(dt_join_table *table);
size_t dt_join_table_bytes(const dt_join_table *table);
bool dt_join_table_is_full(const dt_join_table *table);
/* Quick at any size, in any state. */
void dt_join_table_clear(dt_join_table *table);

/* Answers READY once the rows of a sealed table can be found. */
dt_poll dt_join_table_index(dt_join_table *table, dt_fuel *fuel);
/* Room for `count` numbers, which lasts as long as the index. NULL when there is no memory. */
uint32_t *dt_join_table_add_block(dt_join_table *table, uint32_t count);
/* For each row of a flat batch of the other side, the id of the first row with its key, or 0. */
void dt_join_table_find(const dt_join_table *table, const dt_batch *probe, uint32_t *ids, dt_fuel *fuel);
/* A flat vector, with its own text, of one column of those rows. Id 0 gives zero. NULL when there is no memory. */
dt_vector *dt_join_table_gather(const dt_join_table *table, uint32_t column, const uint32_t *ids, uint32_t count);

/* Whether a row picked at random is unlikely to be in a near cache, and the fuel for reading one value of such a row.
 */
static inline bool dt_join_table_is_large(const dt_join_table *table) { return table->segments.bytes > DT_MIB / 4; }
static inline uint64_t dt_join_table_access_fuel(const dt_join_table *table) {
    return dt_join_table_is_large(table) ? 12 : 3;
}

/* Whether the key is one column whose values are equal only when their words are. */
static inline bool dt_join_has_integer_key(const dt_join_spec *spec) {
    if (spec->key_count != 1) return false;
    dt_type type = spec->inputs[DT_LEFT]->fields[spec->keys[DT_LEFT][0]].type;
    return dt_type_is_integral(type);
}

/* ---- Reading a row by its id ---- */

static inline uint32_t dt_join_id(uint32_t segment, uint32_t slot) { return segment << DT_JOIN_SLOT_BITS | slot; }
static inline uint32_t dt_join_slot(uint32_t id) { return id & ((1U << DT_JOIN_SLOT_BITS) - 1); }

static inline dt_join_entry *dt_join_line(const dt_join_table *table, uint32_t id) {
    return table->directory + (size_t)(id >> DT_JOIN_SLOT_BITS) * table->line_size;
}

/* Not for id 0. */
static inline const dt_batch *dt_join_segment(const dt_join_table *table, uint32_t id) {
    return dt_join_line(table, id)[DT_JOIN_BATCH_ENTRY].batch;
}

static inline uint32_t *dt_join_link(const dt_join_table *table, uint32_t id) {
    return dt_join_line(table, id)[DT_JOIN_LINKS_ENTRY].links + dt_join_slot(id);
}

/* One column's part of the directory. A loop keeps it in registers, whatever it stores to. */
typedef struct dt_join_values {
    const dt_join_entry *entries;
    size_t line_size;
} dt_join_values;

static inline dt_join_values dt_join_values_of(const dt_join_table *table, uint32_t column) {
    return (dt_join_values){table->directory + DT_JOIN_COLUMN_ENTRIES + column, table->line_size};
}

static inline uint64_t dt_join_word(dt_join_values column, uint32_t id) {
    return ((const uint64_t *)column.entries[(id >> DT_JOIN_SLOT_BITS) * column.line_size].values)[dt_join_slot(id)];
}

static inline const dt_text *dt_join_text(dt_join_values column, uint32_t id) {
    return (const dt_text *)column.entries[(id >> DT_JOIN_SLOT_BITS) * column.line_size].values + dt_join_slot(id);
}

#endif
