/* splitter.c: a partition writer with a spool behind each of its parts. */
#include "shuffle/splitter.h"

#include "shuffle/partition_writer.h"

struct dt_splitter {
    dt_partition_writer *partition_writer;
    uint32_t part_count;
    dt_spool *spools[];
};

uint32_t dt_splitter_max_parts(const dt_schema *schema, size_t share) {
    return (uint32_t)dt_clamp(dt_partition_writer_max_parts(schema, share), 2, DT_MAX_SPLITTER_PARTS);
}

static void push_to_part(dt_splitter *splitter, dt_batch *batch) {
    dt_spool *spool = splitter->spools[batch->partition];
    batch->partition = 0; /* A part is not a partition of any exchange. */
    dt_spool_push(spool, batch);
}

static bool take_scattered(void *splitter, dt_batch *batch, dt_fuel *fuel) {
    (void)fuel;
    push_to_part(splitter, batch);
    return true;
}

dt_splitter *dt_splitter_new(dt_context *context, const dt_schema *schema, uint32_t part_count, size_t share) {
    dt_splitter *splitter = dt_alloc_zeroed(context->memory, sizeof *splitter + part_count * sizeof(dt_spool *));
    if (!splitter) return NULL;
    splitter->partition_writer =
        dt_partition_writer_new(context, schema, part_count, share, (dt_outlet){take_scattered, splitter});
    while (splitter->partition_writer && splitter->part_count < part_count) {
        dt_spool *spool = dt_spool_new(context);
        if (!spool) break;
        splitter->spools[splitter->part_count++] = spool;
    }
    if (splitter->part_count == part_count) return splitter;
    dt_splitter_free(splitter);
    return NULL;
}

bool dt_splitter_add(dt_splitter *splitter, const dt_batch *batch, const uint32_t *parts, dt_fuel *fuel) {
    for (uint32_t scattered = 0; scattered < batch->row_count;) {
        if (!dt_partition_writer_add(splitter->partition_writer, batch, parts, &scattered, fuel)) return false;
    }
    return true;
}

void dt_splitter_flush(dt_splitter *splitter) {
    for (dt_batch *batch; (batch = dt_partition_writer_take_any(splitter->partition_writer));)
        push_to_part(splitter, batch);
}

dt_spool *dt_splitter_take(dt_splitter *splitter, uint32_t part) {
    dt_spool *spool = splitter->spools[part];
    splitter->spools[part] = NULL;
    return spool;
}

void dt_splitter_free(dt_splitter *splitter) {
    if (!splitter) return;
    dt_partition_writer_free(splitter->partition_writer);
    for (uint32_t part = 0; part < splitter->part_count; part++) dt_spool_free(splitter->spools[part]);
    dt_free(splitter);
}
