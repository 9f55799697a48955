/* typed_source.c: each file is one split. Describing opens every file in turn, and keeps only a pipe open, in its
 * input's `state`, since a pipe cannot be opened again. */
#include "format/typed_source.h"

#include "column/decimal.h"
#include "format/folder_keys.h"

typedef struct typed_source {
    dt_reader *reader;
    const dt_typed_file_class *files;
    dt_read_settings settings;
    dt_columns keys; /* Of folders. */
    uint32_t described_count;
    uint32_t filename_column; /* Or DT_NO_COLUMN. */
    enum { STARTING, OPENING_FILES, DESCRIBED } state;
} typed_source;

static typed_source *state_of(const dt_source *source) { return ((const dt_reader *)source)->state; }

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

/* ---- Files that differ in a column's type ---- */

/* The type that holds every value of both. False if there is none. */
static bool meet(dt_type a, dt_type b, dt_type *common) {
    if (a != b && a != DT_NULL && b != DT_NULL && !(dt_type_is_exact(a) && dt_type_is_exact(b))) return false;
    dt_type_common(a, b, common);
    return !dt_type_is_decimal(*common) || a == DT_NULL || b == DT_NULL ||
           dt_decimal_whole_digits(*common) >= DT_MAX(dt_decimal_whole_digits(a), dt_decimal_whole_digits(b));
}

/* The first `count` rows of a flat vector, in a type that `meet` gave for its own. */
static dt_vector *widen(const dt_vector *vector, uint32_t count, dt_type type, dt_fuel *fuel) {
    dt_vector *wide = dt_vector_new(vector->memory, type, count);
    dt_burn(fuel, 20 * (uint64_t)count);
    for (uint32_t row = 0; wide && row < count; row++) {
        dt_int128 digits = dt_vector_digits(vector, row);
        dt_decimal_rescale(&digits, dt_decimal_scale(vector->type), dt_decimal_scale(type));
        if (!dt_vector_has_value(vector, row)) {
            dt_vector_set_null(wide, row);
        } else if (!dt_vector_set_digits(wide, row, digits)) {
            dt_vector_release(wide);
            return NULL;
        }
    }
    return wide;
}

/* ---- Describing ---- */

static dt_poll start(typed_source *self) {
    dt_reader *reader = self->reader;
    dt_context *context = reader->source.context;
    self->state = OPENING_FILES;
    if (dt_read_settings_decode(&self->settings, DT_FORMAT_UNKNOWN, reader->arguments, &reader->arena, context) !=
        DT_OK)
        return DT_POLL_FAILED;
    return dt_columns_init(&self->keys, context->memory, &self->settings) ? DT_POLL_READY : dt_poll_no_memory(context);
}

static dt_poll learn_columns(typed_source *self, const char *name, const dt_schema *columns, dt_fuel *fuel) {
    dt_context *context = self->reader->source.context;
    dt_schema *known = &self->reader->source.schema;
    bool is_first = known->count == 0;
    for (uint32_t i = 0; i < columns->count; i++) {
        dt_field field = columns->fields[i];
        dt_type common;
        uint32_t at = is_first ? DT_NO_COLUMN : find_column(known, field.name, i, fuel);
        if (at == DT_NO_COLUMN) {
            field.name = dt_arena_copy(&self->reader->arena, field.name);
            if (!field.name.data || !dt_schema_add(known, &self->reader->arena, field))
                return dt_poll_no_memory(context);
        } else if (meet(known->fields[at].type, field.type, &common)) {
            known->fields[at].type = common;
        } else {
            return dt_poll_fail(
                context, DT_BAD_DATA,
                "%s: column %s is %s, and %s in the files before it; read them apart, cast it, and take "
                "their union",
                name, dt_quote(field.name).text, dt_spell_type(field.type).text,
                dt_spell_type(known->fields[at].type).text);
        }
    }
    return DT_POLL_READY;
}

/* A folder key that some file has as a column is an ordinary column, and no file is skipped by it. */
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

static dt_poll publish(typed_source *self) {
    dt_source *source = &self->reader->source;
    dt_slice filename = self->settings.filename;
    self->state = DESCRIBED;
    dt_paths_identify(&self->reader->paths, source);
    if (!source->repeatable) source->size = 0;
    if (!add_key_columns(&self->keys, &source->schema, &self->reader->arena, source->context))
        return dt_poll_no_memory(source->context);
    if (!filename.data) return DT_POLL_READY;
    if (dt_schema_find(&source->schema, filename) != DT_NO_COLUMN)
        return dt_fail_filename_taken(source->context, filename);
    self->filename_column = source->schema.count;
    bool added = dt_schema_add(&source->schema, &self->reader->arena, (dt_field){filename, .type = DT_TEXT});
    return added ? DT_POLL_READY : dt_poll_no_memory(source->context);
}

static dt_poll open_next_file(typed_source *self, dt_fuel *fuel) {
    if (self->described_count == self->reader->paths.count) return publish(self);
    dt_source *source = &self->reader->source;
    dt_input *input = self->reader->paths.inputs[self->described_count];
    if (!input->state) input->state = self->files->create(self->reader, &input->origin);
    dt_typed_file *file = input->state;
    if (!file) return dt_poll_no_memory(source->context);
    dt_poll poll = self->files->open(file, fuel);
    if (poll == DT_POLL_READY) poll = learn_columns(self, dt_origin_name(&input->origin), &file->schema, fuel);
    if (poll == DT_POLL_READY) poll = dt_learn_folder_keys(&self->keys, input, source->context);
    if (poll != DT_POLL_READY) return poll;
    self->described_count++;
    source->total += input->origin.size;
    source->size += DT_MIN(file->value_bytes, UINT64_C(1) << 44);
    source->repeatable &= !input->origin.is_pipe;
    expect_rows_of(source->context, file->widest_row);
    if (input->origin.is_pipe) return DT_POLL_READY;
    self->files->free(file);
    input->state = NULL;
    return DT_POLL_READY;
}

static dt_poll typed_describe(dt_source *source, bool can_restart, dt_fuel *fuel) {
    (void)can_restart;
    typed_source *self = state_of(source);
    dt_poll poll = self->state == STARTING ? start(self) : DT_POLL_READY;
    while (poll == DT_POLL_READY && self->state != DESCRIBED)
        poll = dt_fuel_remains(fuel) ? open_next_file(self, fuel) : DT_POLL_YIELD;
    return poll;
}

/* ---- Scanning ---- */

typedef struct typed_scan {
    dt_operator op;
    typed_source *source;
    dt_scan_spec spec; /* Its first split is the one being read. */
    uint64_t rows_wanted;
    dt_typed_file *file;
    uint64_t *wanted;  /* A bit for each column of that file, once it is open. */
    uint64_t reported; /* How much of that file counts as done. */
    dt_batch *rest;
    uint32_t positions[]; /* In that file, of each of the scan's columns, or DT_NO_COLUMN. */
} typed_scan;

static dt_poll match_columns(typed_scan *scan, const dt_input *input, dt_fuel *fuel) {
    const dt_schema *in_file = &scan->file->schema;
    scan->wanted = dt_alloc_zeroed(scan->op.context->memory, dt_bitmap_words(in_file->count + 1) * sizeof(uint64_t));
    if (!scan->wanted) return dt_poll_no_memory(scan->op.context);
    for (uint32_t i = 0; i < scan->spec.column_count; i++) {
        const dt_field *field = &scan->source->reader->source.schema.fields[scan->spec.columns[i]];
        uint32_t at = scan->positions[i] = find_column(in_file, field->name, scan->spec.columns[i], fuel);
        if (at == DT_NO_COLUMN) continue;
        dt_type common;
        if (!meet(in_file->fields[at].type, field->type, &common) || common != field->type)
            return dt_fail_changed_file(scan->op.context, dt_origin_name(&input->origin), "was replaced");
        scan->wanted[at / 64] |= UINT64_C(1) << at % 64;
    }
    return DT_POLL_READY;
}

/* One of the source's columns, for a block of a file that may lack it. */
static dt_vector *column_of(const typed_source *self, uint32_t column, const dt_input *input, const dt_batch *block,
                            uint32_t in_block, dt_fuel *fuel) {
    const dt_field *field = &self->reader->source.schema.fields[column];
    if (column == self->filename_column) {
        dt_vector *name = dt_vector_new_constant(block->memory, DT_TEXT);
        if (name && dt_vector_set_text(name, 0, dt_slice_of(dt_origin_name(&input->origin)))) return name;
        dt_vector_release(name);
        return NULL;
    }
    uint32_t key = in_block == DT_NO_COLUMN ? dt_columns_find(&self->keys, field->name) : DT_NO_COLUMN;
    dt_vector *from_folder = NULL;
    if (key != DT_NO_COLUMN && !dt_folder_column(&self->keys, key, input, block->memory, &from_folder)) return NULL;
    if (from_folder) return from_folder;
    dt_vector *values = in_block == DT_NO_COLUMN ? NULL : block->columns[in_block];
    if (!values || values->type == DT_NULL) return dt_vector_new_null(block->memory, field->type);
    return values->type == field->type ? dt_vector_retain(values) : widen(values, block->row_count, field->type, fuel);
}

static bool choose_columns(typed_scan *scan, const dt_input *input, const dt_batch *block, dt_fuel *fuel) {
    scan->rest = dt_batch_new(scan->op.context->memory, scan->spec.column_count, block->row_count);
    if (!scan->rest) return false;
    scan->rest->partition = block->partition;
    for (uint32_t i = 0; i < scan->spec.column_count; i++) {
        scan->rest->columns[i] = column_of(scan->source, scan->spec.columns[i], input, block, scan->positions[i], fuel);
        if (!scan->rest->columns[i]) return false;
    }
    return true;
}

static void report_progress(typed_scan *scan, uint64_t offset, const dt_origin *origin) {
    offset = DT_MAX(DT_MIN(offset, origin->size), scan->reported);
    scan->source->reader->source.done += offset - scan->reported;
    scan->reported = offset;
}

static void close_file(typed_scan *scan) {
    scan->source->files->free(scan->file);
    dt_free(scan->wanted);
    scan->file = NULL;
    scan->wanted = NULL;
    scan->reported = 0;
}

/* READY with rows in `rest`, or DONE at the end of the file. */
static dt_poll read_file(typed_scan *scan, dt_input *input, dt_fuel *fuel) {
    const dt_typed_file_class *files = scan->source->files;
    if (!scan->file) scan->file = input->state ? input->state : files->create(scan->source->reader, &input->origin);
    input->state = NULL;
    if (!scan->file) return dt_poll_no_memory(scan->op.context);
    dt_batch *block = NULL;
    dt_poll poll = files->open(scan->file, fuel);
    if (poll == DT_POLL_READY && !scan->wanted) poll = match_columns(scan, input, fuel);
    if (poll == DT_POLL_READY) poll = files->next(scan->file, scan->wanted, fuel, &block);
    if (poll == DT_POLL_DONE) report_progress(scan, UINT64_MAX, &input->origin);
    if (poll != DT_POLL_READY) return poll;
    report_progress(scan, scan->file->offset, &input->origin);
    expect_rows_of(scan->op.context, scan->file->widest_row);
    dt_burn(fuel, 20 * (uint64_t)scan->spec.column_count);
    bool is_chosen = choose_columns(scan, input, block, fuel);
    dt_batch_free(block);
    return is_chosen ? DT_POLL_READY : dt_poll_no_memory(scan->op.context);
}

static dt_poll scan_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    typed_scan *scan = (typed_scan *)op;
    if (!scan->rows_wanted) return DT_POLL_DONE;
    while (!scan->rest) {
        if (scan->spec.first_split == scan->spec.end_split) return DT_POLL_DONE;
        if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
        dt_burn(fuel, 50);
        dt_input *input = scan->source->reader->paths.inputs[scan->spec.first_split];
        dt_poll poll = input->is_skipped ? DT_POLL_DONE : read_file(scan, input, fuel);
        if (poll == DT_POLL_READY) break;
        if (poll != DT_POLL_DONE) return poll;
        close_file(scan);
        scan->spec.first_split++;
    }
    *out = dt_batch_take_rows(&scan->rest, (uint32_t)DT_MIN((uint64_t)op->context->batch_rows, scan->rows_wanted));
    if (!*out) return dt_poll_no_memory(op->context);
    scan->rows_wanted -= (*out)->row_count;
    return DT_POLL_READY;
}

static void scan_clear(dt_operator *op) {
    close_file((typed_scan *)op);
    dt_batch_free(((typed_scan *)op)->rest);
}

static dt_operator *typed_scan_new(dt_source *source, const dt_scan_spec *spec) {
    static const dt_operator_class methods = {.next = scan_next, .clear = scan_clear, .starts_stage = true};
    typed_scan *scan =
        dt_operator_new(source->context, &methods, sizeof *scan + spec->column_count * sizeof(uint32_t), NULL, NULL);
    if (!scan) return NULL;
    scan->source = state_of(source);
    scan->spec = *spec;
    scan->rows_wanted = dt_rows_wanted(spec);
    return &scan->op;
}

static void typed_explain(const dt_source *source, dt_string *text) {
    const typed_source *self = state_of(source);
    const dt_codec_class *codec = self->reader->paths.inputs[0]->origin.codec;
    dt_paths_explain(&self->reader->paths, text);
    dt_string_format(text, " (%s%s%s", codec ? codec->name : "", codec ? ", " : "", self->reader->format->name);
    self->files->explain(self->reader, text);
    dt_string_append_text(text, ")");
}

static void typed_skip_files(dt_source *source, const dt_scan_filter *filter) {
    dt_skip_by_folder_keys(&state_of(source)->reader->paths, &state_of(source)->keys, filter);
}

static void typed_free(dt_source *source) {
    typed_source *self = state_of(source);
    for (uint32_t i = 0; i < self->reader->paths.count; i++) self->files->free(self->reader->paths.inputs[i]->state);
    dt_columns_clear(&self->keys);
    dt_reader_free(source);
}

bool dt_typed_source_open(dt_reader *reader, const dt_typed_file_class *files) {
    static const dt_source_class methods = {typed_describe, typed_scan_new, typed_explain, typed_free,
                                            .skip_files = typed_skip_files};
    typed_source *self = reader->state = dt_arena_alloc(&reader->arena, 1, sizeof *self);
    if (!self) return false;
    *self = (typed_source){reader, files, .filename_column = DT_NO_COLUMN};
    reader->source.methods = &methods;
    reader->source.split_count = reader->paths.count;
    reader->source.labels_rows = reader->format->keeps_partitions;
    return true;
}
