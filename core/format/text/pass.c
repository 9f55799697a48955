/* pass.c: splits file after file into rows, and decides when a batch is full or a survey has seen enough.
 *
 * A scan that meets a value too wide for its column goes on for a while as a survey of the columns in use, so that one
 * new attempt serves all those that widen nearby, and the attempts grow geometrically apart. */
#include "format/text/pass_columns.h"

#define LARGEST_PIPE_SAMPLE (16 * DT_MIB)
#define LEAST_LOOK_AHEAD (64 * DT_MIB)
#define FILE_START_BYTES (32 * DT_KIB)

/* ---- Files ---- */

static dt_split_scan splits_within(const dt_pass *p, const dt_text_file *file) {
    uint32_t end = file->first_split + file->split_count;
    if (p->is_survey || (p->first_split <= file->first_split && p->end_split >= end)) return (dt_split_scan){0};
    return (dt_split_scan){p->table->source, DT_MAX(p->first_split, file->first_split),
                           .end = DT_MIN(p->end_split, end)};
}

static void open_input(dt_pass *p) {
    dt_input *input = p->table->paths->inputs[p->next_input++];
    dt_text_file *file = input->state;
    if (p->is_survey ? file->is_surveyed || !input->is_chosen : input->is_skipped) return;
    p->splits = splits_within(p, file);
    dt_file_rows_open(&p->rows, p->table->source, input, p->last_layout, &p->table->columns, dt_pass_only_learns(p));
    p->last_layout = &file->layout;
}

static void close_input(dt_pass *p) {
    p->text_bytes += p->rows.window.text_bytes;
    p->stored_bytes += p->rows.window.bytes.offset;
    p->reported_bytes = 0;
    dt_file_rows_close(&p->rows);
}

static bool is_past_extent(const dt_pass *p) {
    const dt_window *window = &p->rows.window;
    return p->text_bytes + window->text_bytes - dt_window_size(window) >= p->extent.text_bytes ||
           p->stored_bytes + window->bytes.offset > p->extent.stored_bytes;
}

static bool all_types_are_declared(const dt_pass *p) {
    const dt_columns *columns = &p->table->columns;
    for (uint32_t i = 0; i < dt_columns_count(columns); i++) {
        if (!dt_column_has_fixed_type(&columns->items[i]) || columns->items[i].reading.doubt) return false;
    }
    return !dt_layout_is_json(&p->rows.layout);
}

static bool has_surveyed_enough(const dt_pass *p) {
    const dt_file_rows *rows = &p->rows;
    const dt_window *window = &rows->window;
    if (rows->state != DT_FILE_AT_ROWS || rows->row_total == 0) return false;
    if (all_types_are_declared(p)) return true;
    if (!rows->input->origin.is_pipe)
        return window->text_bytes - dt_window_size(window) >= FILE_START_BYTES && is_past_extent(p);
    size_t share = DT_MIN(dt_memory_limit(p->op.context->memory) / 8, LARGEST_PIPE_SAMPLE);
    return window->bytes.offset >= share || (window->dry_polls_in_a_row > 0 && dt_window_is_trickle(window));
}

static void notice_new_columns(dt_pass *p) {
    dt_table *table = p->table;
    uint32_t count = dt_columns_count(&table->columns);
    if (dt_pass_only_learns(p) || count == table->published) return;
    dt_quoted name = dt_quote(dt_column_name(&table->columns, table->published));
    dt_window_word(&p->rows.window, dt_window_text(&p->rows.window), &table->change, DT_TYPES_CHANGED,
                   "column %s first appears here, after the columns were fixed; name it with its type, as in types = "
                   "{[%s] = \"text\"}%s",
                   name.text, name.text, table->source->repeatable ? ", or pass infer = \"all\"" : "");
}

/* A value beyond the limit can still widen its column, or be an error. So a batch is cut down to the limit only for
 * lines, which have no types, and in a file whose values a survey has all seen. */
static uint32_t choose_capacity(const dt_pass *p) {
    bool is_known =
        p->rows.layout.format == DT_FORMAT_LINES || (p->rows.file->is_surveyed && !p->rows.input->origin.is_pipe);
    return is_known ? (uint32_t)DT_MIN((uint64_t)p->full_capacity, p->rows_wanted) : p->full_capacity;
}

static dt_poll take_cut(dt_pass *p, dt_fuel *fuel) {
    dt_table *table = p->table;
    if (!p->batch) p->capacity = choose_capacity(p);
    uint32_t room = dt_pass_only_learns(p) ? DT_CUT_ROWS : p->capacity - (p->batch ? p->batch->row_count : 0);
    room = DT_MIN(room, (uint32_t)DT_CUT_ROWS);
    bool is_on_its_way = p->splits.source && p->splits.state != DT_SPLIT_READING;
    dt_poll poll =
        p->splits.source ? dt_split_scan_cut(&p->splits, &p->rows, room, fuel) : dt_file_rows_cut(&p->rows, room, fuel);
    if (is_on_its_way) p->reported_bytes = p->rows.window.bytes.offset;
    if (!dt_pass_only_learns(p) && !p->rows.input->origin.is_pipe) {
        table->source->done += p->rows.window.bytes.offset - p->reported_bytes;
        p->reported_bytes = p->rows.window.bytes.offset;
    }
    if (poll != DT_POLL_READY) return poll;
    notice_new_columns(p);
    p->has_cut = p->rows.count > 0;
    p->next_column = p->nested_row = 0;
    if (p->has_cut && p->is_survey) dt_pass_compare_folder_keys(p, fuel);
    if (!p->has_cut || p->batch || dt_pass_only_learns(p)) return poll;
    p->batch = dt_batch_new(p->op.context->memory, p->wanted_count, 0);
    return p->batch ? poll : dt_poll_no_memory(p->op.context);
}

static dt_poll survey_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    (void)out;
    dt_pass *p = (dt_pass *)op;
    while (dt_fuel_remains(fuel)) {
        dt_burn(fuel, 50);
        if (!p->rows.input) {
            if (p->next_input == p->end_input) return DT_POLL_DONE;
            open_input(p);
            continue;
        }
        dt_poll poll = p->has_cut ? dt_pass_convert_cut(p, fuel) : take_cut(p, fuel);
        bool may_stop = !p->has_cut && (poll == DT_POLL_READY || dt_poll_is_dry(poll));
        if (p->looks_ahead && may_stop && is_past_extent(p)) return DT_POLL_DONE;
        if (poll == DT_POLL_DONE || (p->is_survey && may_stop && has_surveyed_enough(p))) {
            if (p->is_survey) {
                p->rows.file->is_seen_whole = poll == DT_POLL_DONE;
                p->rows.file->is_surveyed = poll == DT_POLL_DONE || p->rows.input->origin.is_pipe;
            }
            close_input(p);
        } else if (poll != DT_POLL_READY) {
            return poll;
        }
    }
    return DT_POLL_YIELD;
}

static dt_poll look_ahead(dt_pass *p, dt_fuel *fuel) {
    dt_table *table = p->table;
    if (!p->looks_ahead) {
        p->looks_ahead = true;
        p->splits.source = NULL;
        p->rows.window.bytes.limit = 0;
        p->extent = (dt_survey_spec){4 * (p->text_bytes + p->rows.window.text_bytes) + LEAST_LOOK_AHEAD, UINT64_MAX};
        p->rows.window.counts_repairs = false;
        dt_batch_free(p->batch);
        p->batch = NULL;
    }
    dt_poll poll = table->can_restart ? survey_next(&p->op, fuel, NULL) : DT_POLL_DONE;
    if (poll != DT_POLL_DONE) return poll;
    *p->op.context->error = table->change;
    return DT_POLL_FAILED;
}

/* ---- Batches ---- */

/* READY with the batch, or with none if all of its rows were refused. */
static dt_poll hand_over(dt_pass *p, dt_batch **out) {
    dt_batch *batch = p->batch;
    uint64_t any_refused = 0;
    for (size_t i = 0; i < DT_COUNT_OF(p->refused); i++) any_refused |= p->refused[i];
    if (any_refused) {
        uint32_t kept[DT_MAX_BATCH_ROWS], count = 0;
        for (uint32_t row = 0; row < batch->row_count; row++) {
            if (!dt_bit(p->refused, row)) kept[count++] = row;
        }
        memset(p->refused, 0, sizeof p->refused);
        if (count > 0 && !dt_batch_select(batch, kept, count)) return dt_poll_no_memory(p->op.context);
        batch->row_count = count;
    }
    p->rows_wanted -= DT_MIN(p->rows_wanted, (uint64_t)batch->row_count);
    *out = batch->row_count > 0 ? batch : NULL;
    if (!*out) dt_batch_free(batch);
    p->batch = NULL;
    p->heap_bytes = 0;
    return DT_POLL_READY;
}

static dt_poll end_scan(dt_pass *p) {
    dt_source *source = p->table->source;
    if (source->size == 0 && p->end_input == p->table->paths->count) {
        source->value_count = p->text_bytes / DT_GUESSED_VALUE_BYTES + 1;
        source->total = source->done = 1;
    }
    return DT_POLL_DONE;
}

static dt_poll scan_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    dt_pass *p = (dt_pass *)op;
    while (dt_fuel_remains(fuel)) {
        if (dt_pass_only_learns(p)) return look_ahead(p, fuel);
        if (!p->rows_wanted) return DT_POLL_DONE;
        if (!p->rows.input) {
            if (p->next_input == p->end_input) return end_scan(p);
            open_input(p);
            dt_burn(fuel, 50);
            continue;
        }
        dt_poll poll = p->has_cut ? dt_pass_convert_cut(p, fuel) : take_cut(p, fuel);
        if (poll == DT_POLL_DONE) close_input(p);
        bool is_full = poll == DT_POLL_READY && p->batch && !p->has_cut && !dt_pass_only_learns(p) &&
                       (p->batch->row_count == p->capacity || p->heap_bytes >= op->context->batch_bytes / 2);
        if (is_full || (p->batch && (poll == DT_POLL_DONE || dt_poll_is_dry(poll)))) poll = hand_over(p, out);
        if (*out || (poll != DT_POLL_READY && poll != DT_POLL_DONE)) return poll;
    }
    return DT_POLL_YIELD;
}

static void pass_clear(dt_operator *op) {
    dt_pass *p = (dt_pass *)op;
    dt_file_rows_close(&p->rows);
    dt_batch_free(p->batch);
}

dt_operator *dt_scan_new(dt_table *table, const dt_scan_spec *spec) {
    static const dt_operator_class methods = {.next = scan_next, .clear = pass_clear, .starts_stage = true};
    size_t size = sizeof(dt_pass) + dt_bitmap_words(spec->column_count) * sizeof(uint64_t);
    dt_pass *p = dt_operator_new(table->source->context, &methods, size, NULL, NULL);
    if (!p) return NULL;
    p->table = table;
    p->first_split = spec->first_split;
    p->end_split = spec->end_split;
    p->next_input = dt_paths_find_split(table->paths, spec->first_split);
    bool is_empty = spec->first_split == spec->end_split;
    p->end_input = is_empty ? p->next_input : dt_paths_find_split(table->paths, spec->end_split - 1) + 1;
    p->wanted = spec->columns;
    p->wanted_count = spec->column_count;
    size_t row_width = 0;
    for (uint32_t i = 0; i < spec->column_count; i++)
        row_width += dt_type_width(table->source->schema.fields[spec->columns[i]].type);
    p->rows_wanted = dt_rows_wanted(spec);
    p->full_capacity = dt_batch_rows_for(table->source->context, row_width);
    return &p->op;
}

dt_operator *dt_survey_new(dt_table *table, dt_survey_spec spec) {
    static const dt_operator_class methods = {.next = survey_next, .clear = pass_clear};
    dt_pass *p = dt_operator_new(table->source->context, &methods, sizeof *p, NULL, NULL);
    if (!p) return NULL;
    p->table = table;
    p->end_input = table->paths->count;
    p->is_survey = true;
    p->extent = spec;
    return &p->op;
}
