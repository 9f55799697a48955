/* batch.h: up to DT_MAX_BATCH_ROWS rows, by column.
 *
 * A batch has one owner, who may change its fields; its vectors are shared and stay as they are. It may have no
 * columns and still have rows. Functions that return a batch return NULL when there is no memory. */
#ifndef DT_COLUMN_BATCH_H
#define DT_COLUMN_BATCH_H

#include "column/vector.h"

struct dt_batch {
    dt_memory *memory;
    dt_batch *next;        /* For the one list that it may be in. */
    size_t listed_bytes;   /* Its dt_batch_bytes when it joined that list. */
    dt_schema *schema;     /* Owned. Only a batch on its way from or to the host has one, and that batch is flat. */
    dt_batch *other_forms; /* Owned. What a host has asked for: the JSON of nested columns, and decimals as floats. */
    /* Owned. When set, row i of the batch is row `selection[i]` of its vectors. */
    uint32_t *selection;
    uint32_t row_count;
    uint32_t partition; /* Of the exchange that it last came out of. Row-wise operators keep it. */
    uint32_t column_count;
    bool exact_decimals; /* On its way to the host: the option of its job. */
    dt_vector *columns[];
};

/* Its columns are NULL, for the caller to fill. dt_batch_free, in the public header, copes with that. */
dt_batch *dt_batch_new(dt_memory *memory, uint32_t column_count, uint32_t row_count);
/* With flat vectors of `capacity` slots for the caller to fill, and no rows yet. */
dt_batch *dt_batch_new_flat(dt_memory *memory, const dt_schema *schema, uint32_t capacity);
/* A second owner's batch of the same rows, with the columns at `positions`, or the first `count` if that is NULL. */
dt_batch *dt_batch_share(const dt_batch *batch, const uint32_t *positions, uint32_t count);
/* Drops the rows and the long text of a flat batch that shares no vector, to fill it again. Returns it. */
dt_batch *dt_batch_empty(dt_batch *batch);

/* Keeps the listed rows of the batch, in that order, by selection. */
bool dt_batch_select(dt_batch *batch, const uint32_t *rows, uint32_t count);
bool dt_batch_slice(dt_batch *batch, uint32_t first, uint32_t count);
/* Hands over up to `count` of the first rows of `*rest`, which keeps the others or becomes NULL. */
dt_batch *dt_batch_take_rows(dt_batch **rest, uint32_t count);
/* Makes every vector flat and removes the selection. Costs nothing when that is so already. After a failure the
 * batch can only be freed. */
bool dt_batch_flatten(dt_batch *batch);
/* A new reference to one column, flat and with the selection applied. */
dt_vector *dt_batch_column(const dt_batch *batch, uint32_t position);

/* The memory that it keeps alive, which after a selection can be far more than its rows need. */
size_t dt_batch_bytes(const dt_batch *batch);

/* First in, first out. Start with {0}. */
typedef struct dt_batch_list {
    dt_batch *first, *last;
    size_t bytes; /* By dt_batch_bytes. A batch keeps its row count while it is listed. */
    uint64_t rows;
} dt_batch_list;

void dt_batch_list_push(dt_batch_list *list, dt_batch *batch);
dt_batch *dt_batch_list_pop(dt_batch_list *list); /* NULL when it is empty. */
/* Moves all of `from` to the end of `to`, in constant time. */
void dt_batch_list_splice(dt_batch_list *to, dt_batch_list *from);
/* Frees them at once. For a list that may be long, see dt_discard. */
void dt_batch_list_clear(dt_batch_list *list);

#endif
