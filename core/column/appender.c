/* appender.c: packing rows into batches that are bounded in rows and in bytes. */
/* Optimise: rows */
#include "column/appender.h"

void dt_appender_init(dt_appender *appender, dt_memory *memory, const dt_schema *schema, uint32_t max_rows,
                      size_t max_bytes) {
    size_t width = DT_MAX(dt_schema_row_width(schema), (size_t)1);
    size_t rows = dt_clamp(max_bytes / width, 1, DT_MIN(max_rows, DT_MAX_BATCH_ROWS));
    /* Slots come first, and long text gets the rest, but never less than half. */
    size_t text_bytes = max_bytes - DT_MIN(rows * width, max_bytes / 2);
    *appender = (dt_appender){.memory = memory,
                              .schema = schema,
                              .max_rows = (uint32_t)rows,
                              .max_text_bytes = DT_MAX(text_bytes, (size_t)1)};
}

static size_t long_text_bytes(const dt_vector *vector, const uint32_t *rows, uint32_t first, uint32_t end) {
    const dt_vector *values = vector->dictionary ? vector->dictionary : vector;
    if (!values->heap || !dt_type_is_view(vector->type)) return 0;
    size_t bytes = 0;
    for (uint32_t i = first; i < end; i++) {
        uint32_t row = rows ? rows[i] : i;
        uint32_t slot = vector->form == DT_FORM_FLAT ? row : vector->dictionary ? vector->indices[row] : 0;
        bytes += dt_text_is_inline(&values->texts[slot]) ? 0 : values->texts[slot].size;
    }
    return bytes;
}

static uint64_t rows_text_bytes(const dt_appender *appender, const dt_batch *from, const uint32_t *rows, uint32_t first,
                                uint32_t end) {
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < appender->schema->count; i++) bytes += long_text_bytes(from->columns[i], rows, first, end);
    return bytes;
}

/* Counts the text of as many rows as fit, the last of which may pass the bound, and says how many that is. */
static uint32_t admit_text(dt_appender *appender, const dt_batch *from, const uint32_t *rows, uint32_t count) {
    uint64_t all = rows_text_bytes(appender, from, rows, 0, count);
    if (appender->text_bytes + all <= appender->max_text_bytes) {
        appender->text_bytes += (size_t)all;
        return count;
    }
    uint32_t admitted = 0;
    for (; admitted < count && appender->text_bytes < appender->max_text_bytes; admitted++) {
        appender->text_bytes += (size_t)rows_text_bytes(appender, from, rows, admitted, admitted + 1);
    }
    return admitted;
}

bool dt_appender_add(dt_appender *appender, const dt_batch *from, const uint32_t *rows, uint32_t count,
                     uint32_t *taken) {
    assert(!from->selection);
    *taken = 0;
    if (count == 0 || dt_appender_is_full(appender)) return true;
    if (!appender->batch) appender->batch = dt_batch_new_flat(appender->memory, appender->schema, appender->max_rows);
    dt_batch *batch = appender->batch;
    if (!batch) return false;
    count = admit_text(appender, from, rows, DT_MIN(count, appender->max_rows - batch->row_count));
    for (uint32_t i = 0; i < batch->column_count; i++) {
        if (!dt_vector_copy(batch->columns[i], batch->row_count, from->columns[i], rows, count)) return false;
    }
    batch->row_count += count;
    *taken = count;
    return true;
}

dt_batch *dt_appender_take(dt_appender *appender) {
    dt_batch *batch = appender->batch;
    appender->batch = NULL;
    appender->text_bytes = 0;
    return batch;
}

void dt_appender_clear(dt_appender *appender) { dt_batch_free(dt_appender_take(appender)); }
