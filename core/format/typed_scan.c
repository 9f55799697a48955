/* typed_scan.c: reads a run of splits, a file at a time, and makes each file's columns the source's. */
/* Optimise: rows */
#include "format/typed_state.h"

#include "types/convert.h"

typedef struct typed_scan {
    dt_operator op;
    dt_typed_source *source;
    dt_scan_spec spec;
    uint64_t rows_wanted;
    uint32_t file_number;
    dt_typed_file *file;
    dt_typed_request request; /* For that file, once it is open. */
    bool has_request;
    uint64_t reported; /* How much of that file counts as done. */
    dt_batch *rest;
    uint32_t finished_count; /* Of its columns. */
    uint32_t positions[];    /* In that file, of each of the scan's columns, or DT_NO_COLUMN. */
} typed_scan;

static dt_input *input_of(const typed_scan *scan) { return scan->source->reader->paths.inputs[scan->file_number]; }

static void make_request(typed_scan *scan, dt_fuel *fuel) {
    const dt_field *fields = scan->source->reader->source.schema.fields;
    const uint32_t *splits = scan->source->first_splits + scan->file_number, *columns = scan->spec.columns;
    dt_scan_spec spec = scan->spec;
    spec.first_split = DT_MAX(spec.first_split, splits[0]) - splits[0];
    spec.end_split = spec.end_split < splits[1] ? spec.end_split - splits[0] : UINT32_MAX;
    spec.columns = scan->positions;
    const dt_schema *in_file = &scan->file->schema;
    for (uint32_t i = 0; i < spec.column_count; i++) scan->positions[i] = DT_NO_COLUMN;
    for (uint32_t at = 0; spec.column_count && at < in_file->count; at++) {
        uint32_t position = dt_typed_find_column(scan->source, in_file->fields[at].name, at), i = 0;
        for (uint32_t count = spec.column_count; count > 1; count -= count / 2) {
            if (columns[i + count / 2] <= position) i += count / 2;
        }
        if (columns[i] == position) scan->positions[i] = at;
    }
    dt_burn(fuel, 50 * (uint64_t)in_file->count);
    scan->request = (dt_typed_request){spec, fields, columns};
    scan->has_request = true;
}

/* ---- Columns ---- */

/* Only what `types` asks for may lose digits or fields. */
static dt_poll convert(typed_scan *scan, const dt_field *field, dt_vector **column, dt_fuel *fuel) {
    dt_context *context = scan->op.context;
    uint32_t count = scan->rest->row_count;
    unsigned allowed = dt_typed_declared_type(scan->source->reader, field->name) ? DT_MAY_ROUND | DT_MAY_DROP_FIELDS
                                                                                 : DT_KEEPS_INTEGERS;
    dt_vector *from = dt_vector_gather(*column, NULL, count), *to = dt_vector_new(context->memory, field->type, count);
    dt_string room = {.memory = context->memory};
    dt_status status = from && to ? DT_OK : dt_fail_memory(context->memory, context->error);
    for (uint32_t row = 0; row < count && status == DT_OK; row++) {
        dt_value value = dt_vector_value(from, row), converted;
        dt_burn(fuel, 50 + (dt_type_is_view(value.type) ? 8 * value.text.size : 0));
        status = dt_value_convert(&value, field->type, allowed, &room, &converted, context->error);
        if (status == DT_OK && !dt_vector_set_value(to, row, &converted))
            status = dt_fail_memory(context->memory, context->error);
    }
    dt_string_clear(&room);
    dt_vector_release(from);
    dt_vector_release(*column);
    *column = to;
    if (status == DT_BAD_DATA) {
        dt_error_prepend(context->error, "%s: column %s: ", dt_origin_name(&input_of(scan)->origin),
                         dt_quote(field->name).text);
        dt_error_append(context->error, "; in `types`, give the column a type that holds all of its values");
    }
    return status == DT_OK ? DT_POLL_READY : DT_POLL_FAILED;
}

/* For a column that the file has no values of. NULL when there is no memory. */
static dt_vector *stand_in(const typed_scan *scan, uint32_t position) {
    const dt_typed_source *self = scan->source;
    const dt_field *field = &self->reader->source.schema.fields[position];
    dt_memory *memory = scan->op.context->memory;
    dt_vector *vector = NULL;
    if (position == self->filename_column) {
        vector = dt_vector_new_constant(memory, DT_TEXT);
        if (vector && dt_vector_set_text(vector, 0, dt_slice_of(dt_origin_name(&input_of(scan)->origin))))
            return vector;
        dt_vector_release(vector);
        return NULL;
    }
    uint32_t key = position >= self->names.count ? dt_columns_find(&self->keys, field->name) : DT_NO_COLUMN;
    if (key != DT_NO_COLUMN && !dt_folder_column(&self->keys, key, input_of(scan), memory, &vector)) return NULL;
    return vector ? vector : dt_vector_new_null(memory, field->type);
}

/* A column that other files hold may be only in this one's folder. Its text is then the column, to be converted. */
static bool take_from_folder(const typed_scan *scan, const dt_field *field, dt_vector **column) {
    dt_folder_key key;
    if (!dt_find_folder_key(input_of(scan), field->name, &key) || !key.value.data) return true;
    *column = dt_vector_new_constant(scan->op.context->memory, DT_TEXT);
    return *column && dt_vector_set_text(*column, 0, key.value);
}

static dt_poll finish_columns(typed_scan *scan, dt_fuel *fuel) {
    for (; scan->finished_count < scan->spec.column_count; scan->finished_count++) {
        uint32_t position = scan->spec.columns[scan->finished_count];
        const dt_field *field = &scan->request.fields[position];
        dt_vector **column = &scan->rest->columns[scan->finished_count];
        dt_burn(fuel, 10);
        bool is_lacking = position < scan->source->names.count && scan->positions[scan->finished_count] == DT_NO_COLUMN;
        if (is_lacking && !*column && field->type != DT_NULL && !take_from_folder(scan, field, column))
            return dt_poll_no_memory(scan->op.context);
        if (*column && (*column)->type == field->type) continue;
        if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
        if (*column && (*column)->type != DT_NULL) {
            if (convert(scan, field, column, fuel) != DT_POLL_READY) return DT_POLL_FAILED;
            continue;
        }
        dt_vector_release(*column);
        dt_burn(fuel, 200);
        if (!(*column = stand_in(scan, position))) return dt_poll_no_memory(scan->op.context);
    }
    return DT_POLL_READY;
}

/* ---- Files ---- */

static void report(typed_scan *scan, bool is_done) {
    dt_typed_source *self = scan->source;
    dt_typed_file *file = scan->file;
    dt_skipping *total = scan->spec.is_preview ? &self->previewed : &scan->op.context->skipping;
    total->read_row_groups += file->skipping.read_row_groups;
    total->skipped_row_groups += file->skipping.skipped_row_groups;
    total->skipped_pages += file->skipping.skipped_pages;
    file->skipping = (dt_skipping){0};
    if (scan->spec.is_preview) return;
    uint64_t size = input_of(scan)->origin.size;
    bool is_whole = is_done && !scan->request.spec.first_split && scan->request.spec.end_split == UINT32_MAX;
    uint64_t offset = DT_MAX(is_whole ? size : DT_MIN(file->offset, size), scan->reported);
    self->reader->source.done += offset - scan->reported;
    scan->reported = offset;
}

static void close_file(typed_scan *scan) {
    scan->source->files->free(scan->file);
    scan->file = NULL;
    scan->has_request = false;
    scan->reported = 0;
}

/* READY with rows in `rest`, or DONE at the end of the file. */
static dt_poll read_file(typed_scan *scan, dt_input *input, dt_fuel *fuel) {
    const dt_typed_file_class *files = scan->source->files;
    if (!scan->file) scan->file = input->state ? input->state : files->create(scan->source->reader, &input->origin);
    input->state = NULL;
    if (!scan->file) return dt_poll_no_memory(scan->op.context);
    dt_poll poll = files->open(scan->file, fuel);
    if (poll != DT_POLL_READY) return poll;
    if (!scan->has_request) make_request(scan, fuel);
    poll = files->next(scan->file, &scan->request, fuel, &scan->rest);
    if (poll == DT_POLL_FAILED && scan->op.context->error->code == DT_TYPES_CHANGED)
        scan->source->state = DT_TYPED_FORGETTING;
    report(scan, poll == DT_POLL_DONE);
    dt_typed_expect_rows_of(scan->op.context, scan->file->widest_row);
    scan->finished_count = 0;
    return poll;
}

static dt_poll scan_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    typed_scan *scan = (typed_scan *)op;
    if (!scan->rows_wanted || scan->spec.first_split == scan->spec.end_split) return DT_POLL_DONE;
    while (!scan->rest) {
        if (scan->source->first_splits[scan->file_number] >= scan->spec.end_split) return DT_POLL_DONE;
        if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
        dt_burn(fuel, 50);
        dt_input *input = input_of(scan);
        dt_poll poll = input->is_skipped ? DT_POLL_DONE : read_file(scan, input, fuel);
        if (poll == DT_POLL_READY) continue;
        if (poll != DT_POLL_DONE) return poll;
        close_file(scan);
        scan->file_number++;
    }
    dt_poll poll = finish_columns(scan, fuel);
    if (poll != DT_POLL_READY) return poll;
    *out = dt_batch_take_rows(&scan->rest, (uint32_t)DT_MIN((uint64_t)op->context->batch_rows, scan->rows_wanted));
    if (!*out) return dt_poll_no_memory(op->context);
    scan->rows_wanted -= (*out)->row_count;
    return DT_POLL_READY;
}

static void scan_clear(dt_operator *op) {
    close_file((typed_scan *)op);
    dt_batch_free(((typed_scan *)op)->rest);
}

dt_operator *dt_typed_scan_new(dt_source *source, const dt_scan_spec *spec) {
    static const dt_operator_class methods = {.next = scan_next, .clear = scan_clear, .starts_stage = true};
    typed_scan *scan =
        dt_operator_new(source->context, &methods, sizeof *scan + spec->column_count * sizeof(uint32_t), NULL, NULL);
    if (!scan) return NULL;
    scan->source = dt_typed_source_of(source);
    scan->spec = *spec;
    scan->rows_wanted = dt_rows_wanted(spec);
    for (uint32_t count = scan->source->reader->paths.count; count > 1; count -= count / 2) {
        if (scan->source->first_splits[scan->file_number + count / 2] <= spec->first_split)
            scan->file_number += count / 2;
    }
    return &scan->op;
}
