/* second_engine.c: the binary formats, where another engine does what a page of code cannot: it reads what the engine
 * under test has written, and makes a Parquet file of a .dvt one. */
#include "sim/batches.h"
#include "sim/formats.h"
#include "support/memory_storage.h"

/* Adds the file's rows to `t`, or writes them as `output` says. */
static dt_storage *read_file(dt_slice bytes, table *t, const dt_options *output) {
    dt_storage *files = dt_memory_storage_new(NULL);
    dt_memory_storage_put(files, dt_slice_of("given"), bytes);
    dt_options *arguments = dt_options_new(NULL);
    dt_options_add_text(arguments, "path", SIZE_MAX, "given", SIZE_MAX);
    dt_engine *engine;
    dt_dataset *dataset;
    dt_job *job;
    dt_engine_new(NULL, &(dt_host){sizeof(dt_host), .storage = files}, &engine, NULL);
    dt_dataset_new("read", SIZE_MAX, arguments, NULL, NULL, &dataset, NULL);
    dt_job_new(engine, dataset, output, &job, NULL);
    dt_error error;
    for (dt_status status = DT_AGAIN; status != DT_DONE;) {
        dt_batch *batch;
        dt_job_step(job, 1000, NULL, NULL);
        status = dt_job_poll(job, &batch, &error);
        if (status < 0) fail("the written file cannot be read: %s", error.message);
        if (batch && t) keep_rows(t, batch);
        dt_batch_free(batch);
    }
    dt_job_free(job);
    dt_dataset_free(dataset);
    dt_engine_free(engine);
    dt_options_free(arguments);
    return files;
}

table *read_by_engine(const char *bytes, size_t size, const table *model) {
    table *t = table_like(model);
    dt_memory_storage_free(read_file((dt_slice){bytes, size}, t, NULL));
    return t;
}

static const char *write_parquet(const table *t, uint32_t first, uint32_t end, size_t *size) {
    dice d = {end};
    dt_slice bytes = {.data = dvt_format.write(t, first, end, size)};
    bytes.size = *size;
    dt_options *output = dt_options_new(NULL);
    dt_options_add_text(output, "write", SIZE_MAX, "made.parquet", SIZE_MAX);
    dt_options_add_text(output, "compression", SIZE_MAX, any_word(&d, "snappy|gzip|none"), SIZE_MAX);
    dt_options_add_int64(output, "row_group_rows", SIZE_MAX, (end - first) / any_size(&d, 8) + 1);
    dt_storage *files = read_file(bytes, NULL, output);
    bytes = dt_memory_storage_get(files, dt_slice_of("made.parquet"));
    const char *copy = memcpy(scratch(*size = bytes.size), bytes.data, bytes.size);
    dt_memory_storage_free(files);
    dt_options_free(output);
    return copy;
}

const file_format parquet_format = {"parquet", write_parquet, read_by_engine, .is_binary = true};
