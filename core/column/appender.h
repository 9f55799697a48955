/* appender.h: packs rows from many batches into a new flat one that owns its text, and so keeps nothing else alive. */
#ifndef DT_COLUMN_APPENDER_H
#define DT_COLUMN_APPENDER_H

#include "column/batch.h"

typedef struct dt_appender {
    dt_memory *memory;
    const dt_schema *schema;
    dt_batch *batch; /* Made when the first row comes. */
    uint32_t max_rows;
    size_t max_text_bytes, text_bytes;
} dt_appender;

/* Its batches have at most `max_rows` and about `max_bytes`, but always room for one row. */
void dt_appender_init(dt_appender *appender, dt_memory *memory, const dt_schema *schema, uint32_t max_rows,
                      size_t max_bytes);
/* Takes as many of the listed rows (NULL: the first `count`) as there is room for, at least one unless it is full,
 * and says how many. `from` has no selection; its first columns are the schema's. False when there is no memory. */
bool dt_appender_add(dt_appender *appender, const dt_batch *from, const uint32_t *rows, uint32_t count,
                     uint32_t *taken);
/* Hands over the batch so far, or NULL if there are no rows. */
dt_batch *dt_appender_take(dt_appender *appender);
void dt_appender_clear(dt_appender *appender);

static inline bool dt_appender_is_full(const dt_appender *appender) {
    return appender->batch &&
           (appender->batch->row_count == appender->max_rows || appender->text_bytes >= appender->max_text_bytes);
}

#endif
