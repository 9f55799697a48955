/* sink.c: writes a text file: its header, its rows, and the brackets of a JSON array. */
#include "base/utf8.h"
#include "format/text/text.h"
#include "format/text/write_rows.h"

typedef struct text_sink {
    dt_sink sink;
    dt_write_settings settings;
    bool has_begun, has_rows, input_has_ended;
    dt_batch *pending; /* Waits for the header to go first. */
    dt_row_writer *rows;
} text_sink;

/* Numbers are never quoted, so the delimiter must be no character that a number can have. */
static dt_status decode_settings(const dt_write_target *target, dt_write_settings *settings, dt_error *error) {
    const dt_options *options = target->options;
    dt_text_format format = (dt_text_format)target->format->variant;
    *settings = (dt_write_settings){format, .is_json = format == DT_FORMAT_JSON || format == DT_FORMAT_JSON_LINES};
    if (format != DT_FORMAT_CSV && format != DT_FORMAT_TSV) return DT_OK;
    settings->header = dt_options_bool(options, "header", true);
    settings->spreadsheet = dt_options_bool(options, "spreadsheet", false);
    settings->has_decimal_comma = dt_options_choice(options, "decimal", DT_DECIMAL_MARKS, 0) == 1;
    const char *usual = format == DT_FORMAT_TSV ? "\t" : settings->has_decimal_comma ? ";" : ",";
    dt_slice text = dt_option_character(dt_options_text(options, "delimiter", usual));
    char delimiter = settings->delimiter = text.size == 1 ? text.data[0] : '\0';
    if ((uint8_t)delimiter < 0x80 && !dt_ascii_is_letter(delimiter) && !strchr("0123456789+-.\"'\\\r\n", delimiter) &&
        !(delimiter == ',' && settings->has_decimal_comma)) {
        return DT_OK;
    }
    return dt_fail(error, DT_BAD_OPTION,
                   "write: `delimiter` must be one ASCII character that is not a quote, a line end or a part of a "
                   "number, such as \";\" or \"|\", not %s",
                   dt_quote(text).text);
}

dt_status dt_text_sink_check(const dt_write_target *target, dt_error *error) {
    return decode_settings(target, &(dt_write_settings){0}, error);
}

static void put_text(text_sink *self, const char *text) { dt_sink_put(&self->sink, text, strlen(text)); }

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

static dt_poll start(text_sink *self) {
    dt_context *context = self->sink.op.context;
    const dt_schema *schema = self->sink.target.schema;
    decode_settings(&self->sink.target, &self->settings, NULL); /* They have passed the check. */
    self->rows = dt_row_writer_new(context->memory, &self->settings, schema);
    if (!self->rows) return dt_poll_no_memory(context);
    return self->settings.format == DT_FORMAT_LINES ? check_line_column(schema, context) : DT_POLL_READY;
}

static dt_poll begin_file(text_sink *self, dt_fuel *fuel) {
    self->has_begun = true;
    if (self->settings.spreadsheet) put_text(self, "\xEF\xBB\xBF");
    if (!self->settings.header || !self->sink.target.schema->count) return DT_POLL_READY;
    dt_batch *names = names_as_row(self->sink.op.context->memory, self->sink.target.schema);
    if (!names) return dt_poll_no_memory(self->sink.op.context);
    dt_row_writer_begin_header(self->rows, names, self->pending, fuel);
    return DT_POLL_READY;
}

static dt_poll put_rows(text_sink *self, dt_fuel *fuel) {
    dt_sink *sink = &self->sink;
    char *end = dt_row_writer_put(self->rows, sink->op.context, sink->bytes + sink->size, fuel);
    if (!end) return DT_POLL_FAILED;
    sink->size = (size_t)(end - sink->bytes);
    if (self->settings.format == DT_FORMAT_JSON && !self->has_rows) sink->bytes[0] = '['; /* Was a comma. */
    self->has_rows = true;
    return DT_POLL_READY;
}

static dt_poll pull(text_sink *self, dt_fuel *fuel) {
    dt_poll poll = dt_pull(self->sink.op.inputs[0], fuel, &self->pending);
    if (poll != DT_POLL_READY && poll != DT_POLL_DONE) return poll;
    self->input_has_ended = poll == DT_POLL_DONE;
    if (self->pending && !dt_batch_flatten(self->pending)) return dt_poll_no_memory(self->sink.op.context);
    return self->has_begun ? DT_POLL_READY : begin_file(self, fuel);
}

static dt_poll write_text(dt_sink *sink, dt_fuel *fuel) {
    text_sink *self = (text_sink *)sink;
    if (!self->rows) return start(self);
    if (!dt_row_writer_is_idle(self->rows)) return put_rows(self, fuel);
    if (self->pending) {
        dt_row_writer_begin(self->rows, self->pending, fuel);
        self->pending = NULL;
        return DT_POLL_READY;
    }
    if (!self->input_has_ended) return pull(self, fuel);
    if (self->settings.format == DT_FORMAT_JSON) put_text(self, self->has_rows ? "\n]\n" : "[]\n");
    return DT_POLL_DONE;
}

static void clear(dt_sink *sink) {
    dt_batch_free(((text_sink *)sink)->pending);
    dt_row_writer_free(((text_sink *)sink)->rows);
}

dt_operator *dt_text_sink_new(dt_context *context, const dt_write_target *target, dt_operator *input) {
    static const dt_sink_class methods = {write_text, clear};
    return dt_sink_new(context, &methods, sizeof(text_sink), target, input);
}
