/* arrow_output.c: a job as a blocking Arrow stream, which steps it until it has a batch to give. */
#include "job/job.h"

#include <errno.h>

enum { ARROW_STEP_US = 10000, ARROW_SLEEP_US = 100000 };

typedef struct job_stream {
    dt_job *job;
    dt_batch *columns; /* No rows, and the first batch's schema. */
    dt_batch *next;
    dt_error failure;
} job_stream;

static void step_without_host(dt_job *job) {
    int32_t why;
    dt_job_step(job, ARROW_STEP_US, &why, NULL);
    if (why != DT_STEP_INPUT || job->outbox.batches.first || dt_job_sleep(job, ARROW_SLEEP_US)) return;
    dt_job_fail(job,
                "the job waits for its host (an inlet, a function or a request), which an Arrow stream cannot answer; "
                "step and poll it yourself, and convert its batches with dt_batch_to_arrow",
                SIZE_MAX);
}

static dt_status keep_columns(job_stream *stream) {
    const dt_batch *first = stream->next;
    dt_batch *columns = stream->columns = dt_batch_new_flat(first->memory, first->schema, 0);
    if (columns) columns->schema = dt_schema_clone(first->memory, first->schema);
    return columns && columns->schema ? DT_OK : dt_fail_memory(first->memory, &stream->failure);
}

/* Leaves `next` NULL at the end. A failure lasts. */
static dt_status await_batch(job_stream *stream) {
    if (stream->failure.code != DT_OK || stream->next) return stream->failure.code;
    dt_status status;
    while ((status = dt_job_poll(stream->job, &stream->next, &stream->failure)) == DT_AGAIN || status == DT_RESTARTED) {
        if (stream->job->engine->is_stepping) {
            return dt_fail(
                &stream->failure, DT_MISUSE,
                "a job's Arrow stream cannot feed a job of the same engine; use its dataset, or two engines");
        }
        step_without_host(stream->job);
    }
    return status == DT_OK && !stream->columns ? keep_columns(stream) : stream->failure.code;
}

static int error_number_of(dt_status status) {
    switch (status) {
    case DT_OK: return 0;
    case DT_NO_MEMORY: return ENOMEM;
    case DT_IO_ERROR:
    case DT_CORRUPT: return EIO;
    default: return EINVAL;
    }
}

/* Only the first batch settles the types, since a late value may widen one until then. */
static int give_stream_schema(struct ArrowArrayStream *self, struct ArrowSchema *out) {
    job_stream *stream = self->private_data;
    dt_status status = stream->columns ? stream->failure.code : await_batch(stream);
    if (status == DT_OK) status = dt_batch_to_arrow(stream->columns, out, NULL, &stream->failure);
    return error_number_of(status);
}

static int give_stream_rows(struct ArrowArrayStream *self, struct ArrowArray *out) {
    job_stream *stream = self->private_data;
    *out = (struct ArrowArray){0};
    dt_status status = await_batch(stream);
    if (status == DT_OK && stream->next) status = dt_batch_to_arrow(stream->next, NULL, out, &stream->failure);
    dt_batch_free(stream->next);
    stream->next = NULL;
    return error_number_of(status);
}

static const char *give_stream_error(struct ArrowArrayStream *self) {
    const job_stream *stream = self->private_data;
    return stream->failure.code == DT_OK ? NULL : stream->failure.message;
}

static void release_job_stream(struct ArrowArrayStream *self) {
    job_stream *stream = self->private_data;
    dt_batch_free(stream->columns);
    dt_batch_free(stream->next);
    dt_job_free(stream->job);
    dt_free(stream);
    self->release = NULL;
}

dt_status dt_job_to_arrow_stream(dt_job *job, struct ArrowArrayStream *out, dt_error *error) {
    *out = (struct ArrowArrayStream){0};
    if (!job || job->step_count || job->action == DT_ACTION_COLLECT || job->action == DT_ACTION_WRITE) {
        dt_job_free(job);
        return dt_fail(error, DT_MISUSE, "an Arrow stream needs a new job, with neither `collect` nor `write`");
    }
    job_stream *stream = dt_alloc_zeroed(job->context.memory, sizeof *stream);
    if (!stream) {
        dt_fail_memory(job->context.memory, error);
        dt_job_free(job);
        return DT_NO_MEMORY;
    }
    stream->job = job;
    *out =
        (struct ArrowArrayStream){give_stream_schema, give_stream_rows, give_stream_error, release_job_stream, stream};
    return DT_OK;
}
