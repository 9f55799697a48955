/* arrow_input.c: Arrow data into an engine: a batch at a time, or a whole stream behind an inlet. */
#include "column/arrow/arrow.h"
#include "job/engine.h"
#include "ops/source/inlet.h"

static dt_status import_without_pause(dt_memory *memory, const dt_arrow_slice *slice, dt_batch **out, dt_error *error) {
    dt_arrow_import *import;
    dt_status status = dt_arrow_import_new(memory, slice, &import, error);
    if (status == DT_OK) status = dt_arrow_import_resume(import, &(int64_t){INT64_MAX}, out, error);
    dt_arrow_import_free(import);
    return status;
}

dt_status dt_batch_from_arrow(dt_engine *engine, const struct ArrowSchema *schema, const struct ArrowArray *array,
                              uint64_t offset, dt_batch **out, dt_error *error) {
    *out = NULL;
    if (!engine) return dt_fail(error, DT_MISUSE, "a batch needs an engine");
    dt_context context;
    dt_engine_lend(engine, engine->options, &context);
    dt_arrow_slice slice = {schema, array, offset, context.batch_rows, context.batch_bytes};
    return import_without_pause(engine->memory, &slice, out, error);
}

typedef struct arrow_supplier {
    dt_supplier base;
    struct ArrowArrayStream stream;
    struct ArrowSchema schema;
    struct ArrowArray array;
    int64_t rows_taken;      /* Of the array. */
    dt_arrow_import *import; /* Of its next rows, while that is paused. */
    bool has_ended, gave_columns;
} arrow_supplier;

static dt_status check_stream_call(struct ArrowArrayStream *stream, int code, dt_error *error) {
    if (code == 0) return DT_OK;
    const char *message = stream->get_last_error(stream);
    if (message) return dt_fail(error, DT_HOST_ERROR, "the Arrow stream failed: %s", message);
    return dt_fail(error, DT_HOST_ERROR, "the Arrow stream failed with error number %d", code);
}

/* Each job that comes to the end first gets a batch of no rows, so that even an empty stream has its columns. */
static dt_status supply_end(arrow_supplier *supplier, dt_context *context, dt_batch **out) {
    supplier->has_ended = true;
    supplier->gave_columns = !supplier->gave_columns;
    if (!supplier->gave_columns) return DT_DONE;
    return import_without_pause(context->memory, &(dt_arrow_slice){&supplier->schema, NULL, 0, 1, 1}, out,
                                context->error);
}

static dt_status supply_arrow_rows(dt_supplier *base, dt_context *context, dt_fuel *fuel, dt_batch **out) {
    arrow_supplier *supplier = (arrow_supplier *)base;
    struct ArrowArray *array = &supplier->array;
    if (!array->release) {
        struct ArrowArray next = {0};
        int code = supplier->has_ended ? 0 : supplier->stream.get_next(&supplier->stream, &next);
        if (code != 0) return check_stream_call(&supplier->stream, code, context->error);
        if (!next.release) return supply_end(supplier, context, out);
        *array = next;
        supplier->rows_taken = 0;
    }
    dt_arrow_slice slice = {&supplier->schema, array, (uint64_t)supplier->rows_taken, context->batch_rows,
                            context->batch_bytes};
    dt_status status =
        supplier->import ? DT_OK : dt_arrow_import_new(context->memory, &slice, &supplier->import, context->error);
    if (status == DT_OK) status = dt_arrow_import_resume(supplier->import, &fuel->left, out, context->error);
    if (status == DT_AGAIN) return DT_AGAIN;
    dt_arrow_import_free(supplier->import);
    supplier->import = NULL;
    supplier->rows_taken += dt_batch_row_count(*out);
    if (supplier->rows_taken == array->length) array->release(array);
    return status;
}

static void free_arrow_supplier(dt_supplier *base) {
    arrow_supplier *supplier = (arrow_supplier *)base;
    dt_arrow_import_free(supplier->import);
    if (supplier->array.release) supplier->array.release(&supplier->array);
    if (supplier->schema.release) supplier->schema.release(&supplier->schema);
    supplier->stream.release(&supplier->stream);
    dt_free(supplier);
}

/* Finds unsupported types before any job runs. */
static dt_status read_stream_schema(dt_engine *engine, arrow_supplier *supplier, dt_error *error) {
    struct ArrowSchema schema = {0};
    int code = supplier->stream.get_schema(&supplier->stream, &schema);
    if (code != 0) return check_stream_call(&supplier->stream, code, error);
    supplier->schema = schema;
    dt_batch *columns;
    dt_status status = dt_batch_from_arrow(engine, &supplier->schema, NULL, 0, &columns, error);
    dt_batch_free(columns);
    return status;
}

dt_status dt_dataset_from_arrow_stream(dt_engine *engine, struct ArrowArrayStream *stream, dt_dataset **out,
                                       dt_error *error) {
    *out = NULL;
    if (!stream || !stream->release) return dt_fail(error, DT_MISUSE, "the Arrow stream is missing or was released");
    dt_inlet *inlet;
    dt_status status = dt_inlet_new(engine, NULL, &inlet, error);
    arrow_supplier *supplier = status == DT_OK ? dt_alloc(engine->memory, sizeof *supplier) : NULL;
    if (supplier) {
        *supplier = (arrow_supplier){{supply_arrow_rows, free_arrow_supplier}, .stream = *stream};
        stream->release = NULL;
        dt_inlet_set_supplier(inlet, &supplier->base);
        status = read_stream_schema(engine, supplier, error);
    } else {
        stream->release(stream);
        if (status == DT_OK) status = dt_fail_memory(engine->memory, error);
    }
    if (status == DT_OK) status = dt_inlet_dataset(inlet, out, error);
    dt_inlet_release(inlet);
    return status;
}
