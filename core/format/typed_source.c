/* typed_source.c: describing opens every file in turn, and keeps only a pipe open, in its input's `state`, since a pipe
 * cannot be opened again. A cluster's task is told what came of that instead. */
#include "format/typed_state.h"

#include "types/convert.h"
#include "types/decimal.h"

uint32_t dt_typed_find_column(const dt_typed_source *self, dt_slice name, uint32_t likely) {
    const dt_name_table *names = &self->names;
    if (likely < names->count && dt_slice_equals(names->entries[likely].name, name)) return likely;
    const struct dt_name *found = dt_name_table_find(names, name);
    return found ? found->number : DT_NO_COLUMN;
}

void dt_typed_expect_rows_of(dt_context *context, uint64_t bytes) {
    size_t largest = dt_memory_limit(context->memory) / 8;
    if (bytes > context->batch_bytes) dt_expect_row(context, (size_t)DT_MIN(bytes, (uint64_t)largest));
}

dt_type dt_typed_declared_type(const dt_reader *reader, dt_slice name) {
    const dt_typed_source *self = reader->state;
    const struct dt_name *mention = dt_name_table_find(&self->keys.declared, name);
    return mention ? self->settings.types.fields[mention->number].type : self->settings.other_type;
}

dt_zone *dt_typed_zone(const dt_reader *reader) { return ((dt_typed_source *)reader->state)->settings.zone; }

uint32_t *dt_typed_findings(const dt_reader *reader) { return &((dt_typed_source *)reader->state)->findings; }

/* ---- Columns ---- */

static bool add_column(dt_typed_source *self, dt_slice name, dt_type type, dt_slice stored_as) {
    dt_reader *reader = self->reader;
    dt_field field = {dt_arena_copy(&reader->arena, name), .type = type};
    if (stored_as.size) {
        field.inference = dt_arena_alloc(&reader->arena, 1, sizeof *field.inference);
        if (!field.inference || !(field.inference->stored_as = dt_arena_copy(&reader->arena, stored_as)).data)
            return false;
    }
    if (!field.name.data || !dt_name_table_add(&self->names, field.name, reader->source.schema.count)) return false;
    return dt_schema_add(&reader->source.schema, &reader->arena, field);
}

static dt_slice stored_as(const dt_field *field) {
    return field->inference ? field->inference->stored_as : (dt_slice){0};
}

/* `decimal` alone leaves the digits to the file. */
static dt_poll apply_declared_type(dt_typed_source *self, const char *name, dt_field *field) {
    dt_type declared = dt_typed_declared_type(self->reader, field->name);
    if (declared == DT_ANY_DECIMAL && !dt_type_is_exact(field->type)) {
        return dt_poll_fail(self->reader->source.context, DT_BAD_OPTION,
                            "%s: column %s is %s; in `types`, give its digits, as in decimal(18,2)", name,
                            dt_quote(field->name).text, dt_spell_type(field->type).text);
    }
    if (declared == DT_ANY_DECIMAL)
        declared = dt_decimal_type(dt_decimal_precision(field->type), dt_decimal_scale(field->type));
    if (declared && declared != field->type) *field = (dt_field){field->name, .type = declared};
    return DT_POLL_READY;
}

static dt_poll unify(dt_typed_source *self, const char *name, dt_field *known, const dt_field *field) {
    dt_context *context = self->reader->source.context;
    dt_type before = known->type;
    if (!dt_slice_equals(stored_as(known), stored_as(field))) known->inference = NULL;
    dt_status status = dt_type_unify(before, field->type, &known->type, context->error);
    if (status != DT_BAD_DATA) return status == DT_OK ? DT_POLL_READY : DT_POLL_FAILED;
    return dt_poll_fail(context, DT_BAD_DATA,
                        "%s: column %s is %s, and %s in the files before it; give it one type in `types`", name,
                        dt_quote(field->name).text, dt_spell_type(field->type).text, dt_spell_type(before).text);
}

static dt_poll learn_columns(dt_typed_source *self, const char *name, const dt_schema *columns, dt_fuel *fuel) {
    dt_source *source = &self->reader->source;
    for (; self->learnt_count < columns->count; self->learnt_count++) {
        if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
        dt_field field = columns->fields[self->learnt_count];
        uint32_t at = dt_typed_find_column(self, field.name, self->learnt_count);
        dt_burn(fuel, dt_type_is_nested(field.type) ? 5000 : 200);
        if (apply_declared_type(self, name, &field) != DT_POLL_READY) return DT_POLL_FAILED;
        if (at != DT_NO_COLUMN && unify(self, name, &source->schema.fields[at], &field) != DT_POLL_READY)
            return DT_POLL_FAILED;
        if (at == DT_NO_COLUMN && !add_column(self, field.name, field.type, stored_as(&field)))
            return dt_poll_no_memory(source->context);
    }
    self->learnt_count = 0;
    return DT_POLL_READY;
}

/* A folder key that some file has as a column is an ordinary column, and no file is skipped by it. */
static dt_poll add_key_columns(dt_columns *keys, dt_schema *schema, dt_arena *arena, dt_context *context) {
    dt_columns_settle(keys);
    for (uint32_t i = 0; i < dt_columns_count(keys); i++) {
        dt_column *key = &keys->items[i];
        key->is_folder_key = dt_schema_find(schema, dt_column_name(keys, i)) == DT_NO_COLUMN;
        if (dt_column_conclude(keys, i, context) != DT_POLL_READY) return DT_POLL_FAILED;
        dt_field field = {dt_column_name(keys, i), key->reading.type, .inference = &key->inference};
        if (key->is_folder_key && !dt_schema_add(schema, arena, field)) return dt_poll_no_memory(context);
    }
    return DT_POLL_READY;
}

static dt_poll check_declared_names(const dt_typed_source *self) {
    const dt_source *source = &self->reader->source;
    for (uint32_t i = 0; i < self->settings.types.count; i++) {
        dt_suggestion suggestion = {.wrong = self->settings.types.fields[i].name};
        if (dt_name_table_find(&self->names, suggestion.wrong) ||
            dt_columns_find(&self->keys, suggestion.wrong) != DT_NO_COLUMN)
            continue;
        for (uint32_t c = 0; c < source->schema.count; c++)
            dt_suggestion_offer(&suggestion, source->schema.fields[c].name);
        dt_poll_fail(source->context, DT_BAD_OPTION, "read: `types` names the column %s, which no file has",
                     dt_quote(suggestion.wrong).text);
        dt_suggestion_append(&suggestion, source->context->error);
        return DT_POLL_FAILED;
    }
    return DT_POLL_READY;
}

static dt_poll publish(dt_typed_source *self) {
    dt_source *source = &self->reader->source;
    dt_slice filename = self->settings.filename;
    self->state = DT_TYPED_DESCRIBED;
    dt_paths_identify(&self->reader->paths, source);
    source->reading_hash = self->findings;
    source->split_count = self->first_splits[self->reader->paths.count];
    source->can_preview = self->files->can_preview && source->repeatable;
    if (!source->repeatable) source->size = 0;
    dt_poll poll = add_key_columns(&self->keys, &source->schema, &self->reader->arena, source->context);
    if (poll == DT_POLL_READY) poll = check_declared_names(self);
    if (poll != DT_POLL_READY || !filename.data) return poll;
    if (dt_schema_find(&source->schema, filename) != DT_NO_COLUMN)
        return dt_fail_filename_taken(source->context, filename);
    self->filename_column = source->schema.count;
    return dt_schema_add(&source->schema, &self->reader->arena, (dt_field){filename, .type = DT_TEXT})
               ? DT_POLL_READY
               : dt_poll_no_memory(source->context);
}

/* ---- What a cluster's task is told ---- */

static void typed_save_detected_schema(const dt_source *source, dt_string *out) {
    const dt_typed_source *self = dt_typed_source_of(source);
    dt_reader_save_files(self->reader, out);
    dt_put_word(out, self->findings);
    dt_put_word(out, source->size);
    dt_put_word(out, source->rows);
    dt_put_word(out, self->names.count);
    for (uint32_t i = 0; i < self->names.count; i++) {
        const dt_field *field = &source->schema.fields[i];
        dt_put_slice(out, field->name);
        dt_put_slice(out, dt_type_text(field->type, (char[DT_SPELLING_MAX]){0}));
        dt_put_slice(out, stored_as(field));
    }
    for (uint32_t i = 0; i < self->reader->paths.count; i++) {
        const dt_input *input = self->reader->paths.inputs[i];
        const dt_file_version *version = &input->origin.version;
        uint64_t words[] = {self->first_splits[i + 1] - self->first_splits[i], input->was_listed, version->info.size,
                            (uint64_t)version->info.modified_ns, version->fingerprint};
        for (size_t w = 0; w < DT_COUNT_OF(words); w++) dt_put_word(out, words[w]);
    }
}

static dt_poll load_columns(dt_typed_source *self) {
    dt_reader *reader = self->reader;
    dt_context *context = reader->source.context;
    dt_word_reader *in = &reader->detected;
    self->findings = (uint32_t)dt_take_word(in, UINT32_MAX);
    reader->source.size = dt_take_word(in, UINT64_MAX);
    reader->source.rows = dt_take_word(in, UINT64_MAX);
    for (uint64_t left = dt_take_word(in, UINT32_MAX); left && !in->failed; left--) {
        dt_slice name = dt_take_slice(in), type_text = dt_take_slice(in);
        dt_type type = DT_NULL;
        dt_status status =
            dt_slice_is(type_text, "null") ? DT_OK : dt_type_parse(context->memory, type_text, &type, NULL);
        if (status == DT_NO_MEMORY) return dt_poll_no_memory(context);
        in->failed |= status != DT_OK || dt_name_table_find(&self->names, name);
        if (!in->failed && !add_column(self, name, type, dt_take_slice(in))) return dt_poll_no_memory(context);
    }
    return in->failed ? dt_reader_fail_detected_schema(context) : DT_POLL_READY;
}

/* Machines may number one file differently, so the file's identity is not sent. */
static dt_poll load_file(dt_typed_source *self, dt_input *input, uint32_t *split_count) {
    dt_word_reader *in = &self->reader->detected;
    dt_file_version *version = &input->origin.version;
    *split_count = (uint32_t)dt_take_word(in, UINT32_MAX);
    input->was_listed = dt_take_word(in, true);
    input->origin.size = version->info.size = dt_take_word(in, UINT64_MAX);
    version->info.modified_ns = (int64_t)dt_take_word(in, UINT64_MAX);
    version->fingerprint = dt_take_word(in, UINT64_MAX);
    version->is_known = true;
    return in->failed ? dt_reader_fail_detected_schema(self->reader->source.context) : DT_POLL_READY;
}

/* ---- Describing ---- */

static dt_poll start(dt_typed_source *self) {
    dt_reader *reader = self->reader;
    dt_context *context = reader->source.context;
    self->state = DT_TYPED_FORGETTING;
    self->first_splits = dt_arena_alloc(&reader->arena, reader->paths.count + 1, sizeof *self->first_splits);
    if (!self->first_splits) return dt_poll_no_memory(context);
    dt_status status =
        dt_read_settings_decode(&self->settings, DT_FORMAT_UNKNOWN, reader->arguments, &reader->arena, context);
    return status == DT_OK ? DT_POLL_READY : DT_POLL_FAILED;
}

static dt_poll forget_files(dt_typed_source *self) {
    dt_source *source = &self->reader->source;
    self->state = DT_TYPED_OPENING_FILES;
    self->described_count = 0;
    dt_name_table_clear(&self->names);
    self->filename_column = DT_NO_COLUMN;
    source->schema = (dt_schema){0};
    source->total = source->size = source->rows = 0;
    dt_columns_clear(&self->keys);
    if (!dt_columns_init(&self->keys, source->context->memory, &self->settings))
        return dt_poll_no_memory(source->context);
    return source->detected_schema.size ? load_columns(self) : DT_POLL_READY;
}

static dt_poll open_file(dt_typed_source *self, dt_input *input, uint32_t *split_count, dt_fuel *fuel) {
    dt_source *source = &self->reader->source;
    if (!input->state) input->state = self->files->create(self->reader, &input->origin);
    dt_typed_file *file = input->state;
    if (!file) return dt_poll_no_memory(source->context);
    dt_poll poll = self->files->open(file, fuel);
    if (poll == DT_POLL_READY) poll = learn_columns(self, dt_origin_name(&input->origin), &file->schema, fuel);
    if (poll != DT_POLL_READY) return poll;
    *split_count = file->split_count;
    source->size += DT_MIN(file->value_bytes, UINT64_C(1) << 44);
    source->rows += DT_MIN(file->row_count, UINT64_C(1) << 40);
    source->repeatable &= !input->origin.is_pipe;
    dt_typed_expect_rows_of(source->context, file->widest_row);
    if (input->origin.is_pipe) return DT_POLL_READY;
    self->files->free(file);
    input->state = NULL;
    return DT_POLL_READY;
}

static dt_poll describe_next_file(dt_typed_source *self, dt_fuel *fuel) {
    if (self->described_count == self->reader->paths.count) return publish(self);
    dt_source *source = &self->reader->source;
    dt_input *input = self->reader->paths.inputs[self->described_count];
    uint32_t split_count = 0, *splits = self->first_splits + self->described_count;
    dt_burn(fuel, 500);
    dt_poll poll = source->detected_schema.size ? load_file(self, input, &split_count)
                                                : open_file(self, input, &split_count, fuel);
    if (poll == DT_POLL_READY) poll = dt_learn_folder_keys(&self->keys, input, source->context);
    if (poll != DT_POLL_READY) return poll;
    splits[1] = splits[0] + (split_count && split_count <= INT32_MAX - DT_MIN(splits[0], INT32_MAX) ? split_count : 1);
    self->described_count++;
    source->total += input->origin.size;
    return DT_POLL_READY;
}

static dt_poll typed_describe(dt_source *source, bool can_restart, dt_fuel *fuel) {
    (void)can_restart;
    dt_typed_source *self = dt_typed_source_of(source);
    self->previewed = (dt_skipping){0};
    dt_poll poll = self->state == DT_TYPED_STARTING ? start(self) : DT_POLL_READY;
    if (poll == DT_POLL_READY && self->state == DT_TYPED_FORGETTING) poll = forget_files(self);
    while (poll == DT_POLL_READY && self->state != DT_TYPED_DESCRIBED)
        poll = dt_fuel_remains(fuel) ? describe_next_file(self, fuel) : DT_POLL_YIELD;
    return poll;
}

static void typed_explain(const dt_source *source, dt_string *text) {
    const dt_typed_source *self = dt_typed_source_of(source);
    const dt_codec_class *codec = self->reader->paths.inputs[0]->origin.codec;
    dt_skipping groups = self->previewed;
    dt_paths_explain(&self->reader->paths, text);
    dt_string_format(text, " (%s%s%s", codec ? codec->name : "", codec ? ", " : "", self->reader->format->name);
    if (self->files->explain) self->files->explain(self->reader, text);
    if (groups.skipped_row_groups || groups.skipped_pages) {
        dt_string_format(text, ", skipping %llu of %llu row groups", (unsigned long long)groups.skipped_row_groups,
                         (unsigned long long)groups.skipped_row_groups + groups.read_row_groups);
        if (groups.skipped_pages) dt_string_format(text, " and %llu pages", (unsigned long long)groups.skipped_pages);
        dt_string_append_text(text, " by their statistics");
    }
    dt_string_append_text(text, ")");
}

static void typed_skip_files(dt_source *source, const dt_scan_filter *filter) {
    dt_typed_source *self = dt_typed_source_of(source);
    dt_skip_by_folder_keys(&self->reader->paths, &self->keys, filter);
}

static void typed_free(dt_source *source) {
    dt_typed_source *self = dt_typed_source_of(source);
    for (uint32_t i = 0; i < self->reader->paths.count; i++) self->files->free(self->reader->paths.inputs[i]->state);
    dt_name_table_clear(&self->names);
    dt_columns_clear(&self->keys);
    dt_reader_free(source);
}

bool dt_typed_source_open(dt_reader *reader, const dt_typed_file_class *files) {
    static const dt_source_class methods = {typed_describe,
                                            dt_typed_scan_new,
                                            typed_explain,
                                            typed_free,
                                            .skip_files = typed_skip_files,
                                            .save_detected_schema = typed_save_detected_schema};
    dt_typed_source *self = reader->state = dt_arena_alloc(&reader->arena, 1, sizeof *self);
    if (!self) return false;
    *self = (dt_typed_source){reader, files, .names = {.memory = reader->arena.memory}};
    reader->source.methods = &methods;
    reader->source.labels_rows = reader->format->keeps_partitions;
    return true;
}
