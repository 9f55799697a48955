/* folder_sink.c: `partition_by`: a tree of key=value folders, with a file for each key.
 *
 * The rows come sorted by the keys, so one file is open at a time, however many keys there are. Each file has an
 * ordinary sink, whose input is a `run`: an operator that ends where the key changes. */
#include "base/string.h"
#include "base/utf8.h"
#include "column/keys.h"
#include "format/sink.h"

#define HIVE_NULL "__HIVE_DEFAULT_PARTITION__"
#define LONGEST_NAME 255

typedef struct folder_sink {
    dt_operator op;
    const dt_schema *input_schema;
    dt_sort_key keys[DT_MAX_PARTITION_KEYS];
    uint32_t key_count;
    dt_schema file_schema;
    uint32_t *file_columns; /* Their positions in the input. */
    dt_write_target target;
    dt_folder folder;
    dt_batch *batch; /* Flat. Its rows from `next_row` on have not been written. */
    uint32_t next_row;
    dt_batch *key_batch; /* Holds the current key, in `key_row`. */
    uint32_t key_row;
    dt_operator *file_sink;
} folder_sink;

/* ---- Runs of one key ---- */

typedef struct run {
    dt_operator op;
    folder_sink *owner;
} run;

/* READY when there is a row at `next_row`. */
static dt_poll find_row(folder_sink *self, dt_fuel *fuel) {
    if (self->batch && self->next_row < self->batch->row_count) return DT_POLL_READY;
    dt_batch_free(self->batch);
    self->next_row = 0;
    dt_poll poll = dt_pull(self->op.inputs[0], fuel, &self->batch);
    if (poll != DT_POLL_READY) return poll;
    return dt_batch_flatten(self->batch) ? DT_POLL_READY : dt_poll_no_memory(self->op.context);
}

static uint32_t end_of_key(const folder_sink *self) {
    uint32_t low = self->next_row;
    for (uint32_t high = self->batch->row_count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (dt_compare_rows(self->keys, self->key_count, self->key_batch, self->key_row, self->batch, middle) == 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

static dt_poll run_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    folder_sink *self = ((run *)op)->owner;
    dt_poll poll = find_row(self, fuel);
    if (poll != DT_POLL_READY) return poll;
    uint32_t first = self->next_row;
    self->next_row = end_of_key(self);
    dt_burn(fuel, 500 * (uint64_t)self->key_count);
    if (self->next_row == first) return DT_POLL_DONE;
    dt_batch *rows = dt_batch_share(self->batch, self->file_columns, self->file_schema.count);
    if (!rows || !dt_batch_slice(rows, first, self->next_row - first)) {
        dt_batch_free(rows);
        return dt_poll_no_memory(op->context);
    }
    *out = rows;
    return DT_POLL_READY;
}

/* ---- Names ---- */

static bool is_plain(unsigned char byte) {
    return dt_ascii_is_letter((char)byte) || (byte >= '0' && byte <= '9') || byte == '-' || byte == '_' || byte == '.';
}

/* Percent-encodes, so that no value holds a slash. Stops soon after a name has become too long. */
static void append_escaped(dt_string *name, dt_slice text, bool is_utf8, bool escapes_first) {
    for (size_t i = 0; i < DT_MIN(text.size, (size_t)LONGEST_NAME + 1); i++) {
        unsigned char byte = (unsigned char)text.data[i];
        if ((is_plain(byte) || (is_utf8 && byte >= 0x80)) && !(i == 0 && escapes_first)) {
            dt_string_append(name, (dt_slice){text.data + i, 1});
        } else {
            dt_string_format(name, "%%%02X", byte);
        }
    }
}

/* Text that other tools would take for NULL. */
static bool looks_null(dt_slice text) { return dt_slice_is(text, HIVE_NULL) || dt_slice_is_in_any_case(text, "null"); }

static bool keeps_keys(const folder_sink *self) { return dt_options_bool(self->target.options, "keep_keys", true); }

/* Spark refuses a whole table for a folder `key=`, and no other name reads as empty. So an empty value goes where Spark
 * and Hive put it, in NULL's folder, and only the file's own column tells it from NULL. */
static dt_poll admit_empty_value(const folder_sink *self, dt_slice key) {
    dt_context *context = self->op.context;
    if (!keeps_keys(self)) {
        return dt_poll_fail(context, DT_BAD_DATA,
                            "write: column %s has an empty value, which a folder's name cannot tell from NULL; leave "
                            "out `keep_keys`, so that the files hold it, or replace it first, as with `nullif`",
                            dt_quote(key).text);
    }
    dt_error warning;
    dt_fail(&warning, DT_OK,
            "write: the empty values of column %s are in the folder for NULL; the files hold them as they are, but a "
            "tool that takes the column from the folders' names, as Spark does, reads NULL",
            dt_quote(key).text);
    context->warn(context, warning.message);
    return DT_POLL_READY;
}

static dt_poll append_folder_name(const folder_sink *self, uint32_t column, dt_string *name, bool *is_empty) {
    size_t start = name->size;
    dt_slice key = self->input_schema->fields[column].name;
    append_escaped(name, key, true, key.size && key.data[0] == '.'); /* That would hide the folder. */
    dt_string_append_text(name, "=");
    const dt_vector *vector = self->key_batch->columns[column];
    char scratch[DT_SPELLING_MAX];
    bool has_value = dt_vector_has_value(vector, self->key_row);
    dt_slice value = has_value ? dt_vector_spell(vector, self->key_row, scratch) : dt_slice_of("");
    *is_empty = has_value && !value.size;
    if (*is_empty && admit_empty_value(self, key) != DT_POLL_READY) return DT_POLL_FAILED;
    if (!value.size) dt_string_append_text(name, HIVE_NULL);
    append_escaped(name, value, vector->type != DT_BYTES, looks_null(value));
    if (name->size - start > LONGEST_NAME) {
        return dt_poll_fail(self->op.context, DT_BAD_DATA,
                            "write: the value %s of column %s makes a folder name of more than %d bytes; partition by "
                            "a shorter column, such as a `substr` or a `hash` of it",
                            dt_quote(value).text, dt_quote(key).text, LONGEST_NAME);
    }
    dt_string_append_text(name, "/");
    return DT_POLL_READY;
}

static dt_poll open_file_for_key(folder_sink *self, dt_fuel *fuel) {
    dt_context *context = self->op.context;
    const dt_codec_class *codec = self->target.codec;
    dt_string name = {.memory = context->memory};
    dt_poll poll = DT_POLL_READY;
    unsigned empty_keys = 0; /* A bit for each. Keys that share a folder differ in these, and so in their file. */
    for (uint32_t i = 0; i < self->key_count && poll == DT_POLL_READY; i++) {
        bool is_empty;
        poll = append_folder_name(self, self->keys[i].column, &name, &is_empty);
        empty_keys |= (unsigned)is_empty << i;
    }
    dt_string_append_text(&name, "part-0");
    if (empty_keys) dt_string_format(&name, ".%u", empty_keys);
    dt_string_format(&name, "%s%s", self->target.format->endings[0], codec ? codec->ending : "");
    if (name.failed) poll = dt_poll_no_memory(context);
    if (poll == DT_POLL_READY)
        poll = dt_folder_add(&self->folder, context, dt_string_slice(&name), &self->target.file, fuel);
    dt_string_clear(&name);
    return poll;
}

/* ---- The sink ---- */

static bool is_key(const folder_sink *self, uint32_t column) {
    for (uint32_t i = 0; i < self->key_count; i++) {
        if (self->keys[i].column == column) return true;
    }
    return false;
}

static dt_poll choose_columns(folder_sink *self) {
    dt_context *context = self->op.context;
    const dt_schema *schema = self->input_schema;
    const char *option_name = "partition_by";
    for (const dt_option *key = dt_options_first(self->target.options, option_name); key;
         key = dt_options_next(key, option_name)) {
        uint32_t column;
        if (dt_schema_resolve(schema, key->text, &column, context->error) != DT_OK) return DT_POLL_FAILED;
        if (dt_type_is_nested(schema->fields[column].type)) {
            return dt_poll_fail(context, DT_BAD_OPTION,
                                "write: column %s is %s, which cannot name a folder; give `partition_by` one of its "
                                "elements, or cast it to text",
                                dt_quote(key->text).text, dt_spell_type(schema->fields[column].type).text);
        }
        if (!is_key(self, column)) self->keys[self->key_count++].column = column;
    }
    self->file_schema.fields = dt_alloc(context->memory, schema->count * sizeof(dt_field));
    self->file_columns = dt_alloc(context->memory, schema->count * sizeof(uint32_t));
    if (!self->file_schema.fields || !self->file_columns) return dt_poll_no_memory(context);
    for (uint32_t column = 0; column < schema->count; column++) {
        if (!keeps_keys(self) && is_key(self, column)) continue;
        self->file_columns[self->file_schema.count] = column;
        self->file_schema.fields[self->file_schema.count++] = schema->fields[column];
    }
    if (self->file_schema.count) return DT_POLL_READY;
    return dt_poll_fail(context, DT_BAD_OPTION,
                        "write: every column is in `partition_by`, so the files would be empty; leave out `keep_keys`");
}

static dt_poll start_file(folder_sink *self, dt_fuel *fuel) {
    static const dt_operator_class run_methods = {.next = run_next};
    dt_context *context = self->op.context;
    dt_batch_free(self->key_batch);
    self->key_batch = dt_batch_share(self->batch, NULL, self->batch->column_count);
    self->key_row = self->next_row;
    if (!self->key_batch) return dt_poll_no_memory(context);
    dt_poll poll = open_file_for_key(self, fuel);
    if (poll != DT_POLL_READY) return poll;
    run *rows = dt_operator_new(context, &run_methods, sizeof *rows, NULL, NULL);
    if (rows) {
        rows->owner = self;
        self->file_sink = self->target.format->open_sink(context, &self->target, &rows->op);
    }
    if (self->file_sink) return DT_POLL_READY;
    dt_file_close(&self->target.file);
    return dt_poll_no_memory(context);
}

static dt_poll folder_sink_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    folder_sink *self = (folder_sink *)op;
    dt_poll poll = self->key_count ? DT_POLL_READY : choose_columns(self);
    if (poll == DT_POLL_READY) poll = dt_folder_open(&self->folder, op->context, self->target.path, fuel);
    while (poll == DT_POLL_READY) {
        if (self->file_sink) {
            poll = dt_pull(self->file_sink, fuel, out);
            if (poll != DT_POLL_DONE) return poll;
            dt_operator_free(self->file_sink);
            self->file_sink = NULL;
        }
        poll = dt_fuel_remains(fuel) ? find_row(self, fuel) : DT_POLL_YIELD;
        if (poll == DT_POLL_READY) poll = start_file(self, fuel);
    }
    if (poll != DT_POLL_DONE) return poll;
    poll = dt_folder_commit(&self->folder, op->context, fuel);
    return poll == DT_POLL_READY ? DT_POLL_DONE : poll;
}

static void folder_sink_clear(dt_operator *op) {
    folder_sink *self = (folder_sink *)op;
    dt_operator_free(self->file_sink);
    dt_folder_close(&self->folder);
    dt_batch_free(self->batch);
    dt_batch_free(self->key_batch);
    dt_free(self->file_schema.fields);
    dt_free(self->file_columns);
}

dt_operator *dt_folder_sink_new(dt_context *context, const dt_write_target *target, dt_operator *input) {
    static const dt_operator_class methods = {.next = folder_sink_next, .clear = folder_sink_clear};
    folder_sink *self = dt_operator_new(context, &methods, sizeof *self, input, NULL);
    if (!self) return NULL;
    self->input_schema = target->schema;
    self->target = *target;
    self->target.schema = &self->file_schema;
    return &self->op;
}
