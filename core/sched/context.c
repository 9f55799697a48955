/* context.c: failing through a job's context, and sizing batches by it. */
/* Optimise: rows */
#include "sched/context.h"

dt_poll dt_poll_fail(dt_context *context, dt_status code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    dt_fail_with(context->error, code, format, arguments);
    va_end(arguments);
    return DT_POLL_FAILED;
}

dt_poll dt_poll_no_memory(dt_context *context) {
    dt_fail_memory(context->memory, context->error);
    return DT_POLL_FAILED;
}

void dt_expect_row(dt_context *context, size_t row_bytes) {
    context->widest_row = DT_MAX(context->widest_row, row_bytes);
    dt_memory_expect_rows_of(context->memory, row_bytes);
}

uint32_t dt_batch_rows_for(const dt_context *context, size_t row_width) {
    return (uint32_t)dt_clamp(context->batch_bytes / DT_MAX(row_width, (size_t)1), 1, context->batch_rows);
}

dt_context dt_context_beyond_job(const dt_context *context, dt_error *error) {
    dt_context lasting = {.error = error,
                          .compression = context->compression,
                          .batch_rows = context->batch_rows,
                          .batch_bytes = context->batch_bytes,
                          .widest_row = context->widest_row};
    memcpy(&lasting, context, offsetof(dt_context, error));
    return lasting;
}
