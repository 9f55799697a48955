/* reader.c: describes text files as a source: finds them, surveys them, and publishes their columns.
 *
 * Every job surveys a sample. It surveys on, through whole files, only if it could not start over after a late value,
 * or if a column is still ambiguous. What was learnt is kept from attempt to attempt.
 *
 * Where the files lie in key=value folders, the first alone is surveyed at first. The plan that is made from that shows
 * which files its filters skip, and the others are then surveyed for the plan that runs. */
#include "format/reader.h"

#include "base/hash.h"
#include "format/detected_schema.h"
#include "format/dvt_source.h"
#include "format/folder_keys.h"
#include "format/pass.h"
#include "format/splits.h"

#define SAMPLE_BYTES DT_SCALED(DT_MIB)
#define THOROUGH_BYTES (256 * DT_MIB)

enum { USUAL_GZIP_RATIO = 4 };

typedef struct reader {
    dt_table table;
    const dt_options *arguments;
    dt_source *chunks;
    dt_arena arena;
    enum {
        READER_NEW,
        READER_FINDING,
        READER_RECOGNISING,
        READER_RESETTING,
        READER_SURVEYING,
        READER_LEARNING_KEYS,
        READER_CONCLUDING,
        READER_DESCRIBED
    } state;
    enum { SURVEYED_NOTHING, SURVEYED_SAMPLE, SURVEYED_THOROUGHLY } surveyed;
    enum { CHOSE_ALL, CHOSE_ONE, CHOSE_UNSKIPPED } choice; /* Of the files to survey. */
    uint32_t first_file;                                   /* That one. */
    dt_operator *survey;
    uint32_t next;              /* The file whose keys are to be learnt, or the column to conclude. */
    dt_byte_stream first_bytes; /* Of standard input or of chunks, which have no name to tell their format. */
    uint32_t magic_bytes;
    dt_source *dvt; /* Does all the work, once they have turned out to be that. */
} reader;

static dt_poll start(reader *r) {
    dt_table *table = &r->table;
    dt_context *context = table->source.context;
    if (dt_read_settings_decode(&table->settings, r->arguments, &r->arena, context) != DT_OK) return DT_POLL_FAILED;
    table->paths.next = dt_options_first(r->arguments, "path");
    if (!table->paths.next && !r->chunks) return dt_poll_fail(context, DT_BAD_OPTION, "read: there is no path to read");
    if (!dt_columns_init(&table->columns, context->memory, &table->settings)) return dt_poll_no_memory(context);
    r->state = READER_FINDING;
    return DT_POLL_READY;
}

static dt_poll find_chunks(reader *r, dt_fuel *fuel) {
    dt_context *context = r->table.source.context;
    dt_poll poll = r->chunks->methods->describe(r->chunks, false, fuel);
    if (poll != DT_POLL_READY) return poll;
    const dt_schema *schema = &r->chunks->schema;
    if (schema->count != 1 || (schema->fields[0].type != DT_NULL && !dt_type_is_text(schema->fields[0].type))) {
        return dt_poll_fail(context, DT_BAD_OPTION,
                            "read: an input must have one column of bytes; make its inlet with bytes = true");
    }
    dt_origin origin = {.path = dt_slice_of("input"), .chunks = r->chunks};
    return dt_paths_add(&r->table.paths, origin) ? DT_POLL_READY : dt_poll_no_memory(context);
}

/* Moves on to surveying text, or hands the input over to a .dvt source. */
static dt_poll recognise(reader *r, dt_fuel *fuel) {
    dt_context *context = r->table.source.context;
    dt_origin *origin = &r->table.paths.inputs[0]->origin;
    dt_slice format = dt_options_text(r->arguments, "format", "auto");
    bool is_nameless = r->table.paths.count == 1 && (origin->chunks || dt_slice_is(origin->path, "-"));
    if (!r->chunks && dt_slice_is(format, "auto") && dt_has_dvt_ending(origin->path)) {
        r->dvt = dt_dvt_source_new(context, r->arguments, NULL);
        return r->dvt ? DT_POLL_READY : dt_poll_no_memory(context);
    }
    dt_poll poll = dt_slice_is(format, "dvt") ? DT_POLL_READY : DT_POLL_DONE;
    if (is_nameless && dt_slice_is(format, "auto")) {
        if (!r->first_bytes.origin) r->first_bytes = (dt_byte_stream){context, origin, .only_looks = true};
        poll = dt_dvt_recognise(&r->first_bytes, &r->magic_bytes, fuel);
        if (poll != DT_POLL_READY && poll != DT_POLL_DONE) return poll;
        dt_byte_stream_close(&r->first_bytes);
    }
    if (poll == DT_POLL_READY) {
        r->dvt = dt_dvt_source_new(context, r->arguments, origin);
        return r->dvt ? DT_POLL_READY : dt_poll_no_memory(context);
    }
    r->state = READER_SURVEYING;
    if (r->table.paths.count > 1 && dt_paths_have_keys(&r->table.paths)) {
        r->choice = CHOSE_ONE;
        r->state = READER_RESETTING;
    }
    if (dt_options_int(r->arguments, "partition", -1) < 0) return DT_POLL_READY;
    return dt_poll_fail(context, DT_BAD_OPTION,
                        "read: `partition` is for .dvt files; if this is one, pass format = \"dvt\"");
}

static dt_poll describe_as_dvt(reader *r, dt_fuel *fuel) {
    dt_source *source = &r->table.source;
    dt_poll poll = r->dvt->methods->describe(r->dvt, false, fuel);
    if (poll != DT_POLL_READY) return poll;
    source->schema = r->dvt->schema;
    source->repeatable = r->dvt->repeatable;
    source->size = r->dvt->size;
    source->split_count = r->dvt->split_count;
    source->labels_rows = true;
    return DT_POLL_DONE;
}

static bool is_repeatable(const dt_paths *paths) {
    for (uint32_t i = 0; i < paths->count; i++) {
        if (paths->inputs[i]->origin.is_pipe) return false;
    }
    return true;
}

/* Forgets the columns, to learn them from the files that `choice` names. */
static dt_poll reset(reader *r) {
    dt_table *table = &r->table;
    for (uint32_t i = 0; i < table->paths.count; i++) {
        dt_input *input = table->paths.inputs[i];
        input->is_chosen = r->choice == CHOSE_ALL || (r->choice == CHOSE_ONE ? i == r->first_file : !input->is_skipped);
        input->is_surveyed = false;
    }
    r->surveyed = SURVEYED_NOTHING;
    r->state = READER_SURVEYING;
    dt_columns_clear(&table->columns);
    bool ready = dt_columns_init(&table->columns, table->source.context->memory, &table->settings);
    return ready ? DT_POLL_READY : dt_poll_no_memory(table->source.context);
}

static dt_poll choose_survey(reader *r, bool can_restart) {
    dt_table *table = &r->table;
    dt_survey_spec spec = {SAMPLE_BYTES, UINT64_MAX};
    if (r->surveyed != SURVEYED_NOTHING) {
        bool is_ambiguous = dt_columns_settle(&table->columns), takes_all = table->settings.infer == DT_INFER_ALL;
        table->source.repeatable = is_repeatable(&table->paths);
        table->can_restart = can_restart && table->source.repeatable;
        bool is_enough = r->choice == CHOSE_ONE || (table->can_restart && !is_ambiguous && !takes_all);
        if (r->surveyed == SURVEYED_THOROUGHLY || is_enough) {
            r->state = READER_CONCLUDING;
            r->next = 0;
            return DT_POLL_READY;
        }
        spec = (dt_survey_spec){UINT64_MAX, takes_all ? UINT64_MAX : THOROUGH_BYTES};
    }
    r->survey = dt_survey_new(table, spec);
    return r->survey ? DT_POLL_READY : dt_poll_no_memory(table->source.context);
}

static dt_poll survey(reader *r, dt_fuel *fuel) {
    dt_error *error = r->table.source.context->error;
    dt_batch *none;
    dt_poll poll = dt_pull(r->survey, fuel, &none);
    if (poll != DT_POLL_DONE && poll != DT_POLL_FAILED) return poll;
    dt_operator_free(r->survey);
    r->survey = NULL;
    if (poll == DT_POLL_DONE) {
        r->surveyed++;
        r->next = 0;
        r->state = READER_LEARNING_KEYS;
        return DT_POLL_READY;
    }
    /* A fault in a file that is only looked at for a first plan counts once that file is chosen. */
    bool tries_another =
        r->choice == CHOSE_ONE && error->code == DT_BAD_DATA && r->first_file + 1 < r->table.paths.count;
    if (error->code != DT_TYPES_CHANGED && !tries_another) return poll;
    *error = (dt_error){.code = DT_OK};
    r->first_file += tries_another;
    if (tries_another) r->state = READER_RESETTING;
    return DT_POLL_READY;
}

static dt_poll learn_keys(reader *r, dt_fuel *fuel) {
    dt_table *table = &r->table;
    if (r->next == table->paths.count) {
        r->state = READER_SURVEYING;
        return DT_POLL_READY;
    }
    const dt_input *input = table->paths.inputs[r->next++];
    dt_burn(fuel, 100 + 20 * input->origin.path.size);
    return dt_learn_folder_keys(&table->columns, input, table->source.context);
}

/* In JSON a declared key may be yet to come. Anywhere else, it is a mistake. */
static dt_poll find_declared(dt_table *table, bool has_seen_all) {
    dt_context *context = table->source.context;
    dt_columns *columns = &table->columns;
    bool may_come = dt_columns_count(columns) == 0 || !has_seen_all;
    for (uint32_t i = 0; i < table->paths.count; i++) may_come |= dt_layout_is_json(&table->paths.inputs[i]->layout);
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
                dt_quote(suggestion.wrong).text, dt_origin_name(&table->paths.inputs[0]->origin));
        dt_suggestion_append(&suggestion, context->error);
        return DT_POLL_FAILED;
    }
    return DT_POLL_READY;
}

static uint64_t hash_reading(const dt_table *table) {
    uint64_t hash = dt_hash_start(0);
    for (uint32_t i = 0; i < table->paths.count; i++) {
        const dt_dialect *dialect = &table->paths.inputs[i]->layout.dialect;
        hash = dt_hash_step(hash, (uint64_t)dialect->spare_count << 8 | (uint8_t)dialect->escape);
    }
    for (uint32_t i = 0; i < dt_columns_count(&table->columns); i++) {
        dt_reading reading = table->columns.items[i].reading;
        hash = dt_hash_step(hash, (uint64_t)reading.type << 32 | reading.style);
    }
    return hash;
}

static dt_poll publish(reader *r) {
    dt_table *table = &r->table;
    dt_source *source = &table->source;
    dt_slice filename = table->settings.filename;
    if (find_declared(table, r->choice == CHOSE_ALL) != DT_POLL_READY) return DT_POLL_FAILED;
    if (filename.data && dt_name_table_find(&table->columns.names, filename)) {
        return dt_poll_fail(source->context, DT_BAD_OPTION,
                            "read: the files have a column %s; give the filename option another name for its own",
                            dt_quote(filename).text);
    }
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
    source->split_count = dt_paths_cut(&table->paths, &table->settings, 0);
    source->has_a_row_per_line = table->settings.has_a_row_per_line || table->settings.format == DT_FORMAT_LINES;
    source->reading_hash = hash_reading(table);
    dt_paths_identify(&table->paths, source);
    source->size = source->total = 0;
    for (uint32_t i = 0; i < table->paths.count; i++) {
        const dt_origin *origin = &table->paths.inputs[i]->origin;
        if (!table->paths.inputs[i]->is_chosen) continue;
        source->total += origin->size;
        source->size += origin->size * (origin->is_gzip ? USUAL_GZIP_RATIO : 1);
    }
    if (!source->repeatable) source->size = 0;
    source->value_count = source->repeatable; /* The length of an empty file is known too. */
    return DT_POLL_READY;
}

static dt_poll describe_by_detected_schema(reader *r) {
    r->state = READER_DESCRIBED;
    if (dt_detected_schema_load(&r->table, r->table.source.detected_schema) != DT_POLL_READY) return DT_POLL_FAILED;
    return publish(r) == DT_POLL_READY ? DT_POLL_DONE : DT_POLL_FAILED;
}

static dt_poll describe_some(reader *r, bool can_restart, dt_fuel *fuel) {
    dt_table *table = &r->table;
    dt_poll poll;
    if (r->dvt) return describe_as_dvt(r, fuel);
    switch (r->state) {
    case READER_NEW: return start(r);
    case READER_FINDING:
        if (table->source.detected_schema.size) return describe_by_detected_schema(r);
        poll = r->chunks ? find_chunks(r, fuel) : dt_paths_expand(&table->paths, fuel);
        if (poll == DT_POLL_READY) r->state = READER_RECOGNISING;
        return poll;
    case READER_RECOGNISING: return recognise(r, fuel);
    case READER_RESETTING: return reset(r);
    case READER_LEARNING_KEYS: return learn_keys(r, fuel);
    case READER_SURVEYING: return r->survey ? survey(r, fuel) : choose_survey(r, can_restart);
    case READER_CONCLUDING:
        dt_burn(fuel, 100);
        if (r->next < dt_columns_count(&table->columns))
            return dt_column_conclude(&table->columns, r->next++, table->source.context);
        r->state = READER_DESCRIBED;
        return publish(r) == DT_POLL_READY ? DT_POLL_DONE : DT_POLL_FAILED;
    case READER_DESCRIBED:
        table->change.code = DT_OK;
        r->state = READER_SURVEYING;
        break;
    }
    return DT_POLL_READY;
}

static dt_poll reader_describe(dt_source *source, bool can_restart, dt_fuel *fuel) {
    while (dt_fuel_remains(fuel)) {
        dt_poll poll = describe_some((reader *)source, can_restart, fuel);
        if (poll != DT_POLL_READY) return poll == DT_POLL_DONE ? DT_POLL_READY : poll;
    }
    return DT_POLL_YIELD;
}

static void reader_cut(dt_source *source) {
    dt_table *table = (dt_table *)source;
    if (((reader *)source)->dvt) return;
    source->split_count = dt_paths_cut(&table->paths, &table->settings, source->wanted_tasks);
    source->bookmark = (dt_bookmark){0};
}

static void reader_skip_files(dt_source *source, const dt_scan_filter *filter) {
    reader *r = (reader *)source;
    if (r->dvt) {
        r->dvt->methods->skip_files(r->dvt, filter);
    } else {
        dt_skip_by_folder_keys(&r->table.paths, &r->table.columns, filter);
    }
}

/* Whether the plan reads a file that its columns were not learnt from. */
static bool reads_unchosen_file(const dt_paths *paths) {
    for (uint32_t i = 0; i < paths->count; i++) {
        if (!paths->inputs[i]->is_chosen && !paths->inputs[i]->is_skipped) return true;
    }
    return false;
}

static bool reader_reconsider(dt_source *source, dt_plan_outcome outcome) {
    reader *r = (reader *)source;
    dt_paths *paths = &r->table.paths;
    if (r->dvt || source->detected_schema.size) return false;
    if (outcome == DT_PLAN_DISPUTES_TYPES) {
        bool lacks_values;
        if (!dt_columns_reconsider(&r->table.columns, &lacks_values)) return false;
        if (lacks_values) r->surveyed = SURVEYED_SAMPLE;
        for (uint32_t i = 0; lacks_values && i < paths->count; i++) paths->inputs[i]->is_surveyed = false;
        return true;
    }
    if (r->choice == CHOSE_ALL) return false;
    bool reads_first = r->choice == CHOSE_ONE && !paths->inputs[r->first_file]->is_skipped;
    if (outcome == DT_PLAN_MADE && !reads_first && !reads_unchosen_file(paths)) return false;
    /* A plan that has failed may have missed a column that only other files have. */
    bool skips_some = false;
    for (uint32_t i = 0; i < paths->count; i++) skips_some |= paths->inputs[i]->is_skipped;
    r->choice = outcome == DT_PLAN_MADE && r->choice == CHOSE_ONE && skips_some ? CHOSE_UNSKIPPED : CHOSE_ALL;
    r->state = READER_RESETTING;
    return true;
}

static void reader_save_detected_schema(const dt_source *source, dt_string *detected_schema) {
    const reader *r = (const reader *)source;
    if (!r->dvt) dt_detected_schema_save(&r->table, detected_schema);
}

static dt_operator *reader_scan(dt_source *source, const dt_scan_spec *spec) {
    dt_source *dvt = ((reader *)source)->dvt;
    return dvt ? dvt->methods->scan(dvt, spec) : dt_scan_new((dt_table *)source, spec);
}

static void explain_styles(const dt_columns *columns, dt_string *text) {
    bool comma = false, dates[2] = {false, false};
    for (uint32_t i = 0; i < dt_columns_count(columns); i++) {
        dt_reading reading = columns->items[i].reading;
        comma |= dt_type_is_number(reading.type) && reading.style == DT_STYLE_SECOND;
        if ((reading.type == DT_DATE || reading.type == DT_TIMESTAMP) && reading.style <= DT_STYLE_SECOND)
            dates[reading.style] = true;
    }
    if (comma) dt_string_append_text(text, ", decimal comma");
    if (dates[DT_STYLE_FIRST]) dt_string_append_text(text, ", dates day-first");
    if (dates[DT_STYLE_SECOND]) dt_string_append_text(text, ", dates month-first");
}

static void explain_table(const dt_table *table, dt_string *text) {
    dt_string_append_text(text, "read");
    if (table->paths.count == 0) return;
    dt_input *const *chosen = table->paths.inputs;
    while (!(*chosen)->is_chosen) chosen++;
    const dt_input *first = *chosen;
    const char *encoding = dt_encoding_of(first->origin.mark, table->settings.encoding);
    dt_paths_explain(&table->paths, text);
    dt_string_append_text(text, first->origin.is_gzip ? " (gzip, " : " (");
    dt_layout_explain(&first->layout, text);
    explain_styles(&table->columns, text);
    dt_string_format(text, ", %s)", encoding ? encoding : "utf-8");
}

static void reader_explain(const dt_source *source, dt_string *text) {
    const reader *r = (const reader *)source;
    if (r->dvt) {
        r->dvt->methods->explain(r->dvt, text);
    } else {
        explain_table(&r->table, text);
    }
}

static void reader_free(dt_source *source) {
    reader *r = (reader *)source;
    dt_operator_free(r->survey);
    dt_byte_stream_close(&r->first_bytes);
    if (r->dvt) r->dvt->methods->free(r->dvt);
    dt_paths_clear(&r->table.paths);
    if (r->chunks) r->chunks->methods->free(r->chunks);
    dt_columns_clear(&r->table.columns);
    if (!r->dvt) dt_free(source->schema.fields);
    dt_arena_clear(&r->arena);
    dt_free(r);
}

dt_source *dt_reader_new(dt_context *context, const dt_options *arguments, dt_source *chunks) {
    static const dt_source_class methods = {
        reader_describe, reader_scan,       reader_explain,    reader_free,
        reader_cut,      reader_skip_files, reader_reconsider, reader_save_detected_schema};
    if (!chunks && dt_reads_dvt(arguments)) return dt_dvt_source_new(context, arguments, NULL);
    reader *r = dt_alloc_zeroed(context->memory, sizeof *r);
    if (!r) {
        if (chunks) chunks->methods->free(chunks);
        return NULL;
    }
    r->arguments = arguments;
    r->chunks = chunks;
    r->arena = (dt_arena){.memory = context->memory};
    r->table.source = (dt_source){.methods = &methods, .context = context, .split_count = 1, .repeatable = true};
    r->table.paths = (dt_paths){.context = context, .arena = &r->arena};
    return &r->table.source;
}
