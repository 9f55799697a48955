/* writer.c: the sink's life: open, pull, format, drain, commit.
 * Nothing is written before the first rows or the end, so a job that fails early leaves a stream untouched. */
#include "format/writer.h"

#include "format/write_file.h"
#include "format/write_output.h"
#include "format/write_rows.h"

typedef struct writer {
    dt_operator op;
    dt_write_settings settings;
    const dt_schema *schema;
    bool *rows_have_left;
    enum { OPENING, WRITING, FLUSHING, ENDING, COMMITTING } state;
    bool has_begun, input_has_ended;
    bool has_rows, has_unflushed_rows;
    dt_batch *pending; /* Waits for the header to go first. */
    dt_row_writer *rows;
    dt_output output;
} writer;

static void put_text(writer *sink, const char *text) {
    memcpy(sink->output.text + sink->output.size, text, strlen(text));
    sink->output.size += strlen(text);
}

static dt_poll drain(writer *sink, dt_drain how, dt_fuel *fuel) {
    dt_output *output = &sink->output;
    dt_poll poll = dt_output_drain(output, sink->op.context, how, fuel);
    if (output->file.info.is_stream && (output->offset || output->written)) *sink->rows_have_left = true;
    return poll;
}

/* The header is a row of text like any other. */
static dt_batch *names_as_row(dt_memory *memory, const dt_schema *schema) {
    dt_batch *batch = dt_batch_new(memory, schema->count, 1);
    for (uint32_t i = 0; batch && i < schema->count; i++) {
        batch->columns[i] = dt_vector_new(memory, DT_TEXT, 1);
        if (batch->columns[i] && dt_vector_set_text(batch->columns[i], 0, schema->fields[i].name)) continue;
        dt_batch_free(batch);
        return NULL;
    }
    return batch;
}

static dt_poll check_line_column(const dt_schema *schema, dt_context *context) {
    dt_type type = schema->count ? schema->fields[0].type : DT_NULL;
    if (schema->count <= 1 && (type == DT_NULL || dt_type_is_text(type))) return DT_POLL_READY;
    return dt_poll_fail(context, DT_BAD_OPTION,
                        "write: the format lines takes one column of text; select one, or make it with || or cast");
}

static dt_poll begin_file(writer *sink, dt_fuel *fuel) {
    sink->has_begun = true;
    if (sink->settings.spreadsheet) put_text(sink, "\xEF\xBB\xBF");
    if (!sink->settings.header || !sink->schema->count) return DT_POLL_READY;
    dt_batch *names = names_as_row(sink->op.context->memory, sink->schema);
    if (!names) return dt_poll_no_memory(sink->op.context);
    dt_row_writer_begin_header(sink->rows, names, sink->pending, fuel);
    return DT_POLL_READY;
}

static dt_poll put_rows(writer *sink, dt_fuel *fuel) {
    dt_output *output = &sink->output;
    char *end = dt_row_writer_put(sink->rows, sink->op.context, output->text + output->size, fuel);
    if (!end) return DT_POLL_FAILED;
    output->size = (size_t)(end - output->text);
    if (sink->settings.format == DT_WRITE_JSON_ARRAY && !sink->has_rows) output->text[0] = '['; /* Was a comma. */
    sink->has_rows = sink->has_unflushed_rows = true;
    return DT_POLL_READY;
}

static dt_poll pull(writer *sink, dt_fuel *fuel) {
    dt_poll poll = dt_pull(sink->op.inputs[0], fuel, &sink->pending);
    if (dt_poll_is_dry(poll) && sink->has_unflushed_rows && sink->output.file.info.is_stream) {
        sink->state = FLUSHING;
        return DT_POLL_READY;
    }
    if (poll != DT_POLL_READY && poll != DT_POLL_DONE) return poll;
    sink->input_has_ended = poll == DT_POLL_DONE;
    if (sink->pending && !dt_batch_flatten(sink->pending)) return dt_poll_no_memory(sink->op.context);
    return sink->has_begun ? DT_POLL_READY : begin_file(sink, fuel);
}

static dt_poll write_more(writer *sink, dt_fuel *fuel) {
    dt_poll poll = drain(sink, DT_DRAIN_FULL, fuel);
    if (poll != DT_POLL_READY) return poll;
    if (!dt_row_writer_is_idle(sink->rows)) return put_rows(sink, fuel);
    if (sink->pending) {
        dt_row_writer_begin(sink->rows, sink->pending, fuel);
        sink->pending = NULL;
    } else if (sink->input_has_ended) {
        if (sink->settings.format == DT_WRITE_JSON_ARRAY) put_text(sink, sink->has_rows ? "\n]\n" : "[]\n");
        sink->state = ENDING;
    } else {
        return pull(sink, fuel);
    }
    return DT_POLL_READY;
}

static dt_poll advance(writer *sink, dt_fuel *fuel) {
    dt_context *context = sink->op.context;
    dt_poll poll = DT_POLL_READY;
    switch (sink->state) {
    case OPENING:
        if (sink->settings.format == DT_WRITE_LINES) poll = check_line_column(sink->schema, context);
        if (poll != DT_POLL_READY) break;
        poll = dt_output_open(&sink->output, context, sink->settings.path, sink->settings.gzip, fuel);
        if (poll == DT_POLL_READY) sink->state = WRITING;
        break;
    case WRITING: poll = write_more(sink, fuel); break;
    case FLUSHING:
        sink->has_unflushed_rows = false;
        poll = drain(sink, DT_DRAIN_ALL, fuel);
        if (poll == DT_POLL_READY) sink->state = WRITING;
        break;
    case ENDING:
        poll = drain(sink, DT_DRAIN_END, fuel);
        if (poll == DT_POLL_READY) sink->state = COMMITTING;
        break;
    case COMMITTING:
        poll = dt_file_commit(&sink->output.file, context, fuel);
        if (poll == DT_POLL_READY) poll = DT_POLL_DONE;
        break;
    }
    return poll;
}

static dt_poll writer_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    (void)out;
    dt_poll poll = DT_POLL_READY;
    while (poll == DT_POLL_READY) poll = dt_fuel_remains(fuel) ? advance((writer *)op, fuel) : DT_POLL_YIELD;
    return poll;
}

static void writer_clear(dt_operator *op) {
    writer *sink = (writer *)op;
    dt_batch_free(sink->pending);
    dt_row_writer_free(sink->rows);
    dt_output_close(&sink->output);
}

dt_operator *dt_file_writer_new(dt_context *context, const dt_write_target *target, dt_operator *input) {
    static const dt_operator_class methods = {.next = writer_next, .clear = writer_clear};
    if (target->settings.format == DT_WRITE_DVT) return dt_dvt_writer_new(context, target, input);
    writer *sink = dt_operator_new(context, &methods, sizeof *sink, input, NULL);
    if (!sink) return NULL;
    sink->settings = target->settings;
    sink->schema = target->schema;
    sink->rows_have_left = target->rows_have_left;
    sink->rows = dt_row_writer_new(context->memory, &sink->settings, sink->schema);
    if (!sink->rows) {
        dt_operator_free(&sink->op);
        return NULL;
    }
    sink->output.file = target->file;
    return &sink->op;
}

dt_operator *dt_writer_new(dt_context *context, const dt_options *options, const dt_schema *schema,
                           bool *rows_have_left, dt_operator *input) {
    dt_write_target target = {.schema = schema, .rows_have_left = rows_have_left};
    dt_write_settings_of(options, &target.settings, NULL); /* They have passed dt_writer_check. */
    if (dt_options_first(options, "partition_by")) return dt_folder_writer_new(context, options, &target, input);
    return dt_file_writer_new(context, &target, input);
}
