/* source.c: text files as a source: surveys them, and publishes their columns.
 *
 * A survey is a pass that only infers types. Every job surveys a sample. It surveys whole files only if it could not
 * restart after a late value, or if a column is still ambiguous. The inferred types are kept from attempt to attempt.
 *
 * Where the files lie in key=value folders, one file is surveyed for a trial plan. That plan's filters show which
 * files can be skipped, and the remaining files are then surveyed for the plan that runs. */
#include "base/hash.h"
#include "format/folder_keys.h"
#include "format/text/pass.h"
#include "format/text/splits.h"
#include "format/text/text.h"

#define SAMPLE_BYTES DT_SCALED(DT_MIB)
#define THOROUGH_BYTES (256 * DT_MIB)

typedef struct text_source {
    dt_table table;
    enum { STARTING, RESETTING, SURVEYING, LEARNING_KEYS, CONCLUDING, DESCRIBED } state;
    enum { SURVEYED_NOTHING, SURVEYED_SAMPLE, SURVEYED_THOROUGHLY } surveyed;
    enum { CHOSE_ALL, CHOSE_ONE, CHOSE_UNSKIPPED } choice; /* Of the files to survey. */
    uint32_t first_file;                                   /* With CHOSE_ONE, that file. */
    dt_operator *survey;
    uint32_t next; /* The file whose keys are to be learnt, or the column to conclude. */
} text_source;

static text_source *state_of(const dt_source *source) { return ((const dt_reader *)source)->state; }

static bool is_repeatable(const dt_paths *paths) {
    for (uint32_t i = 0; i < paths->count; i++) {
        if (paths->inputs[i]->origin.is_pipe) return false;
    }
    return true;
}

static bool is_seen_whole(const dt_paths *paths) {
    for (uint32_t i = 0; i < paths->count; i++) {
        if (paths->inputs[i]->is_chosen && !dt_text_file_of(paths->inputs[i])->is_seen_whole) return false;
    }
    return true;
}

/* Forgets the columns, to learn them from the files that `choice` names. */
static dt_poll reset(text_source *self) {
    dt_table *table = &self->table;
    for (uint32_t i = 0; i < table->paths->count; i++) {
        dt_input *input = table->paths->inputs[i];
        input->is_chosen =
            self->choice == CHOSE_ALL || (self->choice == CHOSE_ONE ? i == self->first_file : !input->is_skipped);
        dt_text_file_of(input)->is_surveyed = false;
    }
    self->surveyed = SURVEYED_NOTHING;
    self->state = SURVEYING;
    dt_columns_clear(&table->columns);
    bool ready = dt_columns_init(&table->columns, table->source->context->memory, &table->settings);
    return ready ? DT_POLL_READY : dt_poll_no_memory(table->source->context);
}

static dt_poll choose_survey(text_source *self, bool can_restart) {
    dt_table *table = &self->table;
    dt_survey_spec spec = {SAMPLE_BYTES, UINT64_MAX};
    table->columns.conventions.is_partly_seen = false;
    if (self->surveyed != SURVEYED_NOTHING) {
        bool is_ambiguous = dt_columns_settle(&table->columns), takes_all = table->settings.infer == DT_INFER_ALL;
        table->source->repeatable = is_repeatable(table->paths);
        table->can_restart = can_restart && table->source->repeatable;
        bool is_enough = self->choice == CHOSE_ONE || (table->can_restart && !is_ambiguous && !takes_all);
        if (self->surveyed == SURVEYED_THOROUGHLY || is_enough) {
            table->columns.conventions.is_partly_seen = !table->can_restart && !is_seen_whole(table->paths);
            if (table->columns.conventions.is_partly_seen) dt_columns_settle(&table->columns);
            self->state = CONCLUDING;
            self->next = 0;
            return DT_POLL_READY;
        }
        spec = (dt_survey_spec){UINT64_MAX, takes_all ? UINT64_MAX : THOROUGH_BYTES};
    }
    self->survey = dt_survey_new(table, spec);
    return self->survey ? DT_POLL_READY : dt_poll_no_memory(table->source->context);
}

static dt_poll survey(text_source *self, dt_fuel *fuel) {
    dt_error *error = self->table.source->context->error;
    dt_batch *none;
    dt_poll poll = dt_pull(self->survey, fuel, &none);
    if (poll != DT_POLL_DONE && poll != DT_POLL_FAILED) return poll;
    dt_operator_free(self->survey);
    self->survey = NULL;
    if (poll == DT_POLL_DONE) {
        self->surveyed++;
        self->next = 0;
        self->state = LEARNING_KEYS;
        return DT_POLL_READY;
    }
    /* A fault in a file that is only looked at for a first plan counts once that file is chosen. */
    bool tries_another =
        self->choice == CHOSE_ONE && error->code == DT_BAD_DATA && self->first_file + 1 < self->table.paths->count;
    if (error->code != DT_TYPES_CHANGED && !tries_another) return poll;
    *error = (dt_error){.code = DT_OK};
    self->first_file += tries_another;
    if (tries_another) self->state = RESETTING;
    return DT_POLL_READY;
}

static dt_poll learn_keys(text_source *self, dt_fuel *fuel) {
    dt_table *table = &self->table;
    if (self->next == table->paths->count) {
        self->state = SURVEYING;
        return DT_POLL_READY;
    }
    const dt_input *input = table->paths->inputs[self->next++];
    dt_burn(fuel, 100 + 20 * input->origin.path.size);
    return dt_learn_folder_keys(&table->columns, input, table->source->context);
}

/* A column that `types` names and no file has is an error, except in JSON, where its key may come in a later row. */
static dt_poll find_declared(dt_table *table, bool has_seen_all) {
    dt_context *context = table->source->context;
    dt_columns *columns = &table->columns;
    bool may_come = dt_columns_count(columns) == 0 || !has_seen_all;
    for (uint32_t i = 0; i < table->paths->count; i++)
        may_come |= dt_layout_is_json(&dt_text_file_of(table->paths->inputs[i])->layout);
    for (uint32_t i = 0; i < table->settings.types.count; i++) {
        dt_suggestion suggestion = {.wrong = table->settings.types.fields[i].name};
        if (dt_name_table_find(&columns->names, suggestion.wrong)) continue;
        if (may_come) {
            if (dt_columns_add(columns, suggestion.wrong)) continue;
            return dt_poll_no_memory(context);
        }
        for (uint32_t c = 0; c < dt_columns_count(columns); c++)
            dt_suggestion_offer(&suggestion, dt_column_name(columns, c));
        dt_fail(context->error, DT_BAD_OPTION, "read: types names the column %s, which %s lacks",
                dt_quote(suggestion.wrong).text, dt_origin_name(&table->paths->inputs[0]->origin));
        dt_suggestion_append(&suggestion, context->error);
        return DT_POLL_FAILED;
    }
    return DT_POLL_READY;
}

static uint64_t hash_reading(const dt_table *table) {
    uint64_t hash = dt_hash_start(0);
    for (uint32_t i = 0; i < table->paths->count; i++) {
        const dt_dialect *dialect = &dt_text_file_of(table->paths->inputs[i])->layout.dialect;
        hash = dt_hash_step(hash, (uint64_t)dialect->has_short_rule << 40 | (uint64_t)dialect->spare_count << 8 |
                                      (uint8_t)dialect->escape);
    }
    for (uint32_t i = 0; i < dt_columns_count(&table->columns); i++) {
        dt_reading reading = table->columns.items[i].reading;
        char scratch[DT_SPELLING_MAX];
        dt_slice type = dt_type_text(reading.type, scratch);
        hash = dt_hash_step(dt_hash_bytes(hash, type.data, type.size), reading.style);
    }
    return hash;
}

static dt_poll publish(text_source *self) {
    dt_table *table = &self->table;
    dt_source *source = table->source;
    dt_slice filename = table->settings.filename;
    if (find_declared(table, self->choice == CHOSE_ALL) != DT_POLL_READY) return DT_POLL_FAILED;
    if (filename.data && dt_name_table_find(&table->columns.names, filename))
        return dt_fail_filename_taken(source->context, filename);
    uint32_t count = dt_columns_count(&table->columns);
    dt_field *fields = dt_resize(source->context->memory, source->schema.fields, (count + 1) * sizeof *fields);
    if (!fields) return dt_poll_no_memory(source->context);
    for (uint32_t i = 0; i < count; i++) {
        dt_column *column = &table->columns.items[i];
        fields[i] =
            (dt_field){dt_column_name(&table->columns, i), column->reading.type, .inference = &column->inference};
    }
    fields[count] = (dt_field){.name = filename, .type = DT_TEXT};
    source->schema = (dt_schema){fields, count + (filename.data != NULL)};
    table->published = count;
    source->split_count = dt_paths_cut(table->paths, &table->settings, 0);
    source->has_a_row_per_line = table->settings.has_a_row_per_line || table->settings.format == DT_FORMAT_LINES;
    source->reading_hash = hash_reading(table);
    dt_paths_identify(table->paths, source);
    source->size = source->total = 0;
    for (uint32_t i = 0; i < table->paths->count; i++) {
        const dt_origin *origin = &table->paths->inputs[i]->origin;
        if (!table->paths->inputs[i]->is_chosen) continue;
        source->total += origin->size;
        source->size += dt_origin_plain_size(origin);
    }
    if (!source->repeatable) source->size = 0;
    source->value_count = source->repeatable; /* The length of an empty file is known too. */
    return DT_POLL_READY;
}

/* DONE in a cluster's task, which is told what the driver has detected. */
static dt_poll start(text_source *self) {
    dt_table *table = &self->table;
    dt_reader *reader = (dt_reader *)table->source;
    dt_context *context = reader->source.context;
    if (dt_read_settings_decode(&table->settings, (dt_text_format)reader->format->variant, reader->arguments,
                                &reader->arena, context) != DT_OK)
        return DT_POLL_FAILED;
    self->choice = !reader->source.detected_schema.size && reader->paths.count > 1 && dt_paths_have_keys(&reader->paths)
                       ? CHOSE_ONE
                       : CHOSE_ALL;
    dt_poll poll = reset(self);
    if (poll != DT_POLL_READY || !reader->source.detected_schema.size) return poll;
    self->state = DESCRIBED;
    return dt_detected_schema_load(table, reader->detected) == DT_POLL_READY && publish(self) == DT_POLL_READY
               ? DT_POLL_DONE
               : DT_POLL_FAILED;
}

static dt_poll describe_some(text_source *self, bool can_restart, dt_fuel *fuel) {
    dt_table *table = &self->table;
    switch (self->state) {
    case STARTING: return start(self);
    case RESETTING: return reset(self);
    case LEARNING_KEYS: return learn_keys(self, fuel);
    case SURVEYING: return self->survey ? survey(self, fuel) : choose_survey(self, can_restart);
    case CONCLUDING:
        dt_burn(fuel, 100);
        if (self->next < dt_columns_count(&table->columns))
            return dt_column_conclude(&table->columns, self->next++, table->source->context);
        self->state = DESCRIBED;
        return publish(self) == DT_POLL_READY ? DT_POLL_DONE : DT_POLL_FAILED;
    case DESCRIBED:
        table->change.code = DT_OK;
        self->state = SURVEYING;
        break;
    }
    return DT_POLL_READY;
}

static dt_poll text_describe(dt_source *source, bool can_restart, dt_fuel *fuel) {
    while (dt_fuel_remains(fuel)) {
        dt_poll poll = describe_some(state_of(source), can_restart, fuel);
        if (poll != DT_POLL_READY) return poll == DT_POLL_DONE ? DT_POLL_READY : poll;
    }
    return DT_POLL_YIELD;
}

static void text_cut(dt_source *source) {
    dt_table *table = &state_of(source)->table;
    source->split_count = dt_paths_cut(table->paths, &table->settings, source->wanted_tasks);
    source->bookmark = (dt_bookmark){0};
}

static void text_skip_files(dt_source *source, const dt_scan_filter *filter) {
    dt_table *table = &state_of(source)->table;
    dt_skip_by_folder_keys(table->paths, &table->columns, filter);
}

/* Whether the plan reads a file that its columns were not learnt from. */
static bool reads_unchosen_file(const dt_paths *paths) {
    for (uint32_t i = 0; i < paths->count; i++) {
        if (!paths->inputs[i]->is_chosen && !paths->inputs[i]->is_skipped) return true;
    }
    return false;
}

static bool text_reconsider(dt_source *source, dt_plan_outcome outcome) {
    text_source *self = state_of(source);
    dt_paths *paths = self->table.paths;
    if (source->detected_schema.size) return false;
    if (outcome == DT_PLAN_DISPUTES_TYPES) {
        bool lacks_values;
        if (!dt_columns_reconsider(&self->table.columns, &lacks_values)) return false;
        if (lacks_values) self->surveyed = SURVEYED_SAMPLE;
        for (uint32_t i = 0; lacks_values && i < paths->count; i++)
            dt_text_file_of(paths->inputs[i])->is_surveyed = false;
        return true;
    }
    if (self->choice == CHOSE_ALL) return false;
    bool reads_first = self->choice == CHOSE_ONE && !paths->inputs[self->first_file]->is_skipped;
    if (outcome == DT_PLAN_MADE && !reads_first && !reads_unchosen_file(paths)) return false;
    /* A plan that has failed may have missed a column that only other files have. */
    bool skips_some = false;
    for (uint32_t i = 0; i < paths->count; i++) skips_some |= paths->inputs[i]->is_skipped;
    self->choice = outcome == DT_PLAN_MADE && self->choice == CHOSE_ONE && skips_some ? CHOSE_UNSKIPPED : CHOSE_ALL;
    self->state = RESETTING;
    return true;
}

static void text_save_detected_schema(const dt_source *source, dt_string *detected_schema) {
    dt_reader_save_files((const dt_reader *)source, detected_schema);
    dt_detected_schema_save(&state_of(source)->table, detected_schema);
}

static dt_operator *text_scan(dt_source *source, const dt_scan_spec *spec) {
    return dt_scan_new(&state_of(source)->table, spec);
}

static void explain_styles(const dt_columns *columns, dt_string *text) {
    bool comma = false, dates[2] = {false, false};
    for (uint32_t i = 0; i < dt_columns_count(columns); i++) {
        dt_reading reading = columns->items[i].reading;
        comma |= dt_type_is_number(reading.type) && reading.style == DT_STYLE_SECOND;
        if (dt_type_is_datetime(reading.type) && reading.style <= DT_STYLE_SECOND) dates[reading.style] = true;
    }
    if (comma) dt_string_append_text(text, ", decimal comma");
    if (dates[DT_STYLE_FIRST]) dt_string_append_text(text, ", dates day-first");
    if (dates[DT_STYLE_SECOND]) dt_string_append_text(text, ", dates month-first");
}

static void text_explain(const dt_source *source, dt_string *text) {
    const dt_table *table = &state_of(source)->table;
    dt_input *const *chosen = table->paths->inputs;
    while (!(*chosen)->is_chosen) chosen++;
    const dt_input *first = *chosen;
    const char *encoding = dt_encoding_of(first->origin.mark, table->settings.encoding);
    dt_paths_explain(table->paths, text);
    dt_string_append_text(text, " (");
    if (first->origin.codec) dt_string_format(text, "%s, ", first->origin.codec->name);
    dt_layout_explain(&dt_text_file_of(first)->layout, text);
    if (table->settings.json_path.data) dt_string_format(text, " at %s", dt_quote(table->settings.json_path).text);
    explain_styles(&table->columns, text);
    dt_string_format(text, ", %s)", encoding ? encoding : "utf-8");
}

static void text_free(dt_source *source) {
    dt_operator_free(state_of(source)->survey);
    dt_columns_clear(&state_of(source)->table.columns);
    dt_free(source->schema.fields);
    dt_reader_free(source);
}

bool dt_text_source_open(dt_reader *reader) {
    static const dt_source_class methods = {text_describe, text_scan,       text_explain,    text_free,
                                            text_cut,      text_skip_files, text_reconsider, text_save_detected_schema};
    for (uint32_t i = 0; i < reader->paths.count; i++) {
        reader->paths.inputs[i]->state = dt_arena_alloc(&reader->arena, 1, sizeof(dt_text_file));
        if (!reader->paths.inputs[i]->state) return false;
    }
    text_source *self = reader->state = dt_arena_alloc(&reader->arena, 1, sizeof *self);
    if (!self) return false;
    self->table = (dt_table){.source = &reader->source, .paths = &reader->paths};
    reader->source.methods = &methods;
    return true;
}
