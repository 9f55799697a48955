/* dvt_source.c: each file is one split, and files are matched by column name.
 * Describing opens every file in turn, and keeps only a stream open, since that cannot be opened again. */
#include "format/dvt_source.h"

#include "base/utf8.h"
#include "format/dvt_input.h"
#include "format/folder_keys.h"

typedef struct dvt_source {
    dt_source source;
    const dt_options *arguments;
    dt_read_settings settings;
    int64_t partition;
    dt_arena arena;
    dt_paths paths;
    dt_columns keys;     /* Of folders. */
    dt_dvt_input **kept; /* For each file: its input while it is being described, and a stream's until its scan. */
    uint32_t described_count;
    uint32_t filename_column; /* Or DT_NO_COLUMN. */
    enum { CHECKING_OPTIONS, FINDING_FILES, OPENING_FILES, DESCRIBED } state;
} dvt_source;

bool dt_has_dvt_ending(dt_slice path) {
    return path.size >= 4 && dt_ascii_equal_ignoring_case(path.data + path.size - 4, 4, ".dvt", 4);
}

bool dt_reads_dvt(const dt_options *arguments) {
    dt_slice format = dt_options_text(arguments, "format", "auto");
    const dt_option *path = dt_options_first(arguments, "path");
    if (!path) return false;
    if (!dt_slice_is(format, "auto")) return dt_slice_is(format, "dvt");
    return dt_has_dvt_ending(path->text);
}

dt_poll dt_dvt_recognise(dt_byte_stream *stream, uint32_t *matched, dt_fuel *fuel) {
    for (; *matched < DT_DVT_MAGIC_BYTES; ++*matched) {
        char byte;
        dt_poll poll = dt_byte_stream_read(stream, &byte, 1, &(size_t){0}, fuel);
        if (poll == DT_POLL_DONE && *matched) break;
        if (poll != DT_POLL_READY) return poll;
        if (byte != DT_DVT_MAGIC[*matched]) return DT_POLL_DONE;
    }
    return DT_POLL_READY;
}

static dt_slice path_of(const dvt_source *self, uint32_t file) { return self->paths.inputs[file]->origin.path; }

static dt_dvt_input *new_input(const dvt_source *self, uint32_t file) {
    return dt_dvt_input_new(self->source.context, &self->paths.inputs[file]->origin, self->partition);
}

/* Files mostly have the same columns in the same order, so `likely` is tried first. */
static uint32_t find_column(const dt_schema *schema, dt_slice name, uint32_t likely, dt_fuel *fuel) {
    dt_burn(fuel, 20);
    if (likely < schema->count && dt_slice_equals(schema->fields[likely].name, name)) return likely;
    dt_burn(fuel, 3 * (uint64_t)schema->count);
    return dt_schema_find(schema, name);
}

static void expect_rows_of(dt_context *context, uint64_t bytes) {
    size_t largest = dt_memory_limit(context->memory) / 8;
    if (bytes > context->batch_bytes) dt_expect_row(context, (size_t)DT_MIN(bytes, (uint64_t)largest));
}

/* ---- Describing ---- */

static dt_poll check_options(dvt_source *self) {
    dt_context *context = self->source.context;
    for (const dt_option *option = dt_options_first(self->arguments, NULL); option; option = option->next) {
        dt_slice key = option->key;
        bool applies = dt_slice_is(key, "path") || dt_slice_is(key, "format") || dt_slice_is(key, "partition") ||
                       dt_slice_is(key, "filename");
        if (applies || option->kind == DT_OPTION_NULL) continue;
        return dt_poll_fail(context, DT_BAD_OPTION,
                            "read: `%s` is for text files, and a .dvt file has its own types; leave it out", key.data);
    }
    self->state = FINDING_FILES;
    if (dt_read_settings_decode(&self->settings, self->arguments, &self->arena, context) != DT_OK)
        return DT_POLL_FAILED;
    return dt_columns_init(&self->keys, context->memory, &self->settings) ? DT_POLL_READY : dt_poll_no_memory(context);
}

static dt_poll find_files(dvt_source *self, dt_fuel *fuel) {
    dt_poll poll = dt_paths_expand(&self->paths, fuel);
    if (poll != DT_POLL_READY) return poll;
    self->kept = dt_arena_alloc(&self->arena, self->paths.count, sizeof(dt_dvt_input *));
    self->source.split_count = self->paths.count;
    self->state = OPENING_FILES;
    return self->kept ? DT_POLL_READY : dt_poll_no_memory(self->source.context);
}

static dt_poll learn_columns(dvt_source *self, dt_slice path, const dt_schema *columns, dt_fuel *fuel) {
    dt_context *context = self->source.context;
    dt_schema *known = &self->source.schema;
    bool is_first = known->count == 0;
    for (uint32_t i = 0; i < columns->count; i++) {
        dt_field field = columns->fields[i];
        uint32_t at = is_first ? DT_NO_COLUMN : find_column(known, field.name, i, fuel);
        if (at == DT_NO_COLUMN) {
            field.name = dt_arena_copy(&self->arena, field.name);
            if (!field.name.data || !dt_schema_add(known, &self->arena, field)) return dt_poll_no_memory(context);
        } else if (known->fields[at].type == DT_NULL) {
            known->fields[at].type = field.type;
        } else if (field.type != DT_NULL && field.type != known->fields[at].type) {
            return dt_poll_fail(
                context, DT_BAD_DATA,
                "%s: column %s is %s, and %s in the files before it; read them apart, cast it, and take "
                "their union",
                path.data, dt_quote(field.name).text, dt_type_name(field.type), dt_type_name(known->fields[at].type));
        }
    }
    return DT_POLL_READY;
}

/* A key that any file holds is the files' own column, and skips none of them. */
static bool add_key_columns(dt_columns *keys, dt_schema *schema, dt_arena *arena, dt_context *context) {
    dt_columns_settle(keys);
    for (uint32_t i = 0; i < dt_columns_count(keys); i++) {
        dt_column *key = &keys->items[i];
        key->is_folder_key = dt_schema_find(schema, dt_column_name(keys, i)) == DT_NO_COLUMN;
        if (dt_column_conclude(keys, i, context) != DT_POLL_READY) return false;
        dt_field field = {dt_column_name(keys, i), key->reading.type, .inference = &key->inference};
        if (key->is_folder_key && !dt_schema_add(schema, arena, field)) return false;
    }
    return true;
}

static dt_poll publish(dvt_source *self) {
    dt_source *source = &self->source;
    dt_slice filename = self->settings.filename;
    self->state = DESCRIBED;
    dt_paths_identify(&self->paths, source);
    if (!source->repeatable) source->size = 0;
    if (!add_key_columns(&self->keys, &source->schema, &self->arena, source->context))
        return dt_poll_no_memory(source->context);
    if (!filename.data) return DT_POLL_READY;
    if (dt_schema_find(&source->schema, filename) != DT_NO_COLUMN) {
        return dt_poll_fail(source->context, DT_BAD_OPTION,
                            "read: the files have a column %s; give the filename option another name for its own",
                            dt_quote(filename).text);
    }
    self->filename_column = source->schema.count;
    bool added = dt_schema_add(&source->schema, &self->arena, (dt_field){filename, .type = DT_TEXT});
    return added ? DT_POLL_READY : dt_poll_no_memory(source->context);
}

static dt_poll open_next_file(dvt_source *self, dt_fuel *fuel) {
    if (self->described_count == self->paths.count) return publish(self);
    dt_source *source = &self->source;
    dt_slice path = path_of(self, self->described_count);
    dt_dvt_input **input = &self->kept[self->described_count];
    if (!*input) *input = new_input(self, self->described_count);
    if (!*input) return dt_poll_no_memory(source->context);
    const dt_dvt_summary *summary;
    dt_poll poll = dt_dvt_input_open(*input, fuel, &summary);
    if (poll == DT_POLL_READY) poll = learn_columns(self, path, &summary->schema, fuel);
    if (poll == DT_POLL_READY)
        poll = dt_learn_folder_keys(&self->keys, self->paths.inputs[self->described_count], source->context);
    if (poll != DT_POLL_READY) return poll;
    self->described_count++;
    source->total += summary->file.size;
    source->size += DT_MIN(summary->totals[DT_DVT_VALUE_BYTES], UINT64_C(1) << 44);
    source->repeatable &= !summary->file.is_stream;
    expect_rows_of(source->context, summary->totals[DT_DVT_WIDEST_ROW]);
    if (summary->file.is_stream) return DT_POLL_READY;
    dt_dvt_input_free(*input);
    *input = NULL;
    return DT_POLL_READY;
}

static dt_poll dvt_describe(dt_source *source, bool can_restart, dt_fuel *fuel) {
    (void)can_restart;
    dvt_source *self = (dvt_source *)source;
    dt_poll poll = DT_POLL_READY;
    while (poll == DT_POLL_READY && dt_fuel_remains(fuel)) {
        switch (self->state) {
        case CHECKING_OPTIONS: poll = check_options(self); break;
        case FINDING_FILES: poll = find_files(self, fuel); break;
        case OPENING_FILES: poll = open_next_file(self, fuel); break;
        case DESCRIBED: return DT_POLL_READY;
        }
    }
    return poll == DT_POLL_READY ? DT_POLL_YIELD : poll;
}

/* ---- Scanning ---- */

typedef struct dvt_scan {
    dt_operator op;
    dvt_source *source;
    dt_scan_spec spec; /* Its first split is the one being read. */
    dt_dvt_input *input;
    uint64_t reported; /* How much of that file counts as done. */
    dt_batch *rest;
} dvt_scan;

/* One of the source's columns, for a block of a file that may lack it. */
static dt_vector *column_of(const dvt_scan *scan, uint32_t column, uint32_t in_block, const dt_batch *block) {
    dt_type type = scan->source->source.schema.fields[column].type;
    if (column == scan->source->filename_column) {
        dt_vector *name = dt_vector_new_constant(block->memory, DT_TEXT);
        if (name && dt_vector_set_text(name, 0, path_of(scan->source, scan->spec.first_split))) return name;
        dt_vector_release(name);
        return NULL;
    }
    const dvt_source *self = scan->source;
    uint32_t key =
        in_block == DT_NO_COLUMN ? dt_columns_find(&self->keys, self->source.schema.fields[column].name) : DT_NO_COLUMN;
    dt_vector *from_folder = NULL;
    if (key != DT_NO_COLUMN &&
        !dt_folder_column(&self->keys, key, self->paths.inputs[scan->spec.first_split], block->memory, &from_folder))
        return NULL;
    if (from_folder) return from_folder;
    bool has_values = in_block != DT_NO_COLUMN && block->columns[in_block]->type == type;
    return has_values ? dt_vector_retain(block->columns[in_block]) : dt_vector_new_null(block->memory, type);
}

static dt_poll choose_columns(dvt_scan *scan, const dt_schema *in_file, const dt_batch *block, dt_fuel *fuel) {
    dt_context *context = scan->op.context;
    scan->rest = dt_batch_new(context->memory, scan->spec.column_count, block->row_count);
    if (!scan->rest) return dt_poll_no_memory(context);
    scan->rest->partition = block->partition;
    for (uint32_t i = 0; i < scan->spec.column_count; i++) {
        uint32_t column = scan->spec.columns[i];
        const dt_field *field = &scan->source->source.schema.fields[column];
        uint32_t at = find_column(in_file, field->name, column, fuel);
        if (at != DT_NO_COLUMN && in_file->fields[at].type != field->type && in_file->fields[at].type != DT_NULL) {
            return dt_poll_fail(context, DT_BAD_DATA, "%s: it was replaced while the job ran; run the job again",
                                path_of(scan->source, scan->spec.first_split).data);
        }
        scan->rest->columns[i] = column_of(scan, column, at, block);
        if (!scan->rest->columns[i]) return dt_poll_no_memory(context);
    }
    return DT_POLL_READY;
}

static void report_progress(dvt_scan *scan, uint64_t offset, const dt_file_info *file) {
    offset = DT_MAX(DT_MIN(offset, file->size), scan->reported);
    scan->source->source.done += offset - scan->reported;
    scan->reported = offset;
}

/* READY with rows in `rest`, or after moving on to the next file. */
static dt_poll read_more(dvt_scan *scan, dt_fuel *fuel) {
    dvt_source *source = scan->source;
    uint32_t file = scan->spec.first_split;
    if (source->paths.inputs[file]->is_skipped) {
        scan->spec.first_split++;
        dt_burn(fuel, 50);
        return DT_POLL_READY;
    }
    if (!scan->input) {
        scan->input = source->kept[file];
        source->kept[file] = NULL;
        if (!scan->input) scan->input = new_input(source, file);
        if (!scan->input) return dt_poll_no_memory(scan->op.context);
    }
    const dt_dvt_summary *summary;
    dt_batch *block = NULL;
    dt_poll poll = dt_dvt_input_open(scan->input, fuel, &summary);
    if (poll == DT_POLL_READY) poll = dt_dvt_input_next(scan->input, fuel, &block);
    if (poll == DT_POLL_READY) {
        report_progress(scan, dt_dvt_input_offset(scan->input), &summary->file);
        if (summary->file.is_stream) expect_rows_of(scan->op.context, dt_dvt_widest_row(block));
        poll = choose_columns(scan, &summary->schema, block, fuel);
        dt_batch_free(block);
    }
    if (poll != DT_POLL_DONE) return poll;
    report_progress(scan, UINT64_MAX, &summary->file);
    dt_dvt_input_free(scan->input);
    scan->input = NULL;
    scan->reported = 0;
    scan->spec.first_split++;
    return DT_POLL_READY;
}

static dt_poll scan_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    dvt_scan *scan = (dvt_scan *)op;
    while (!scan->rest) {
        if (scan->spec.first_split == scan->spec.end_split) return DT_POLL_DONE;
        dt_poll poll = dt_fuel_remains(fuel) ? read_more(scan, fuel) : DT_POLL_YIELD;
        if (poll != DT_POLL_READY) return poll;
    }
    *out = dt_batch_take_rows(&scan->rest, op->context->batch_rows);
    return *out ? DT_POLL_READY : dt_poll_no_memory(op->context);
}

static void scan_clear(dt_operator *op) {
    dvt_scan *scan = (dvt_scan *)op;
    dt_dvt_input_free(scan->input);
    dt_batch_free(scan->rest);
}

static dt_operator *dvt_scan_new(dt_source *source, const dt_scan_spec *spec) {
    static const dt_operator_class methods = {.next = scan_next, .clear = scan_clear, .starts_stage = true};
    dvt_scan *scan = dt_operator_new(source->context, &methods, sizeof *scan, NULL, NULL);
    if (!scan) return NULL;
    scan->source = (dvt_source *)source;
    scan->spec = *spec;
    return &scan->op;
}

static void dvt_explain(const dt_source *source, dt_string *text) {
    const dvt_source *self = (const dvt_source *)source;
    dt_string_append_text(text, "read");
    if (self->paths.count == 0) return;
    dt_paths_explain(&self->paths, text);
    dt_string_append_text(text, " (dvt");
    if (self->partition != DT_DVT_ALL_PARTITIONS)
        dt_string_format(text, ", partition %lld", (long long)self->partition);
    dt_string_append_text(text, ")");
}

static void dvt_skip_files(dt_source *source, const dt_scan_filter *filter) {
    dvt_source *self = (dvt_source *)source;
    dt_skip_by_folder_keys(&self->paths, &self->keys, filter);
}

static void dvt_free(dt_source *source) {
    dvt_source *self = (dvt_source *)source;
    for (uint32_t i = 0; self->kept && i < self->paths.count; i++) dt_dvt_input_free(self->kept[i]);
    dt_paths_clear(&self->paths);
    dt_columns_clear(&self->keys);
    dt_arena_clear(&self->arena);
    dt_free(self);
}

dt_source *dt_dvt_source_new(dt_context *context, const dt_options *arguments, dt_origin *only) {
    static const dt_source_class methods = {dvt_describe, dvt_scan_new, dvt_explain, dvt_free,
                                            .skip_files = dvt_skip_files};
    dvt_source *self = dt_alloc(context->memory, sizeof *self);
    if (!self) return NULL;
    *self = (dvt_source){
        .source = {.methods = &methods, .context = context, .split_count = 1, .repeatable = true, .labels_rows = true},
        .arguments = arguments,
        .partition = dt_options_int(arguments, "partition", DT_DVT_ALL_PARTITIONS),
        .arena = {.memory = context->memory},
        .paths = {context, &self->arena, .next = only ? NULL : dt_options_first(arguments, "path")},
        .filename_column = DT_NO_COLUMN};
    if (only && !dt_paths_add(&self->paths, *only)) {
        dvt_free(&self->source);
        return NULL;
    }
    if (only) only->kept = NULL;
    return &self->source;
}
