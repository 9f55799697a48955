/* findings.c: each file with its layout, and then each column with its traits. */
#include "format/findings.h"

#include "base/words.h"

static void save_input(const dt_input *input, dt_string *findings) {
    const dt_layout *layout = &input->layout;
    const dt_dialect *dialect = &layout->dialect;
    dt_put_slice(findings, input->origin.path);
    dt_put_word(findings, input->origin.size);
    dt_put_word(findings, input->origin.is_gzip);
    dt_put_word(findings, input->encoding);
    dt_put_word(findings, layout->format);
    dt_put_word(findings, layout->has_header);
    dt_put_word(findings, layout->skipped_lines);
    dt_put_word(findings, (uint8_t)dialect->delimiter);
    dt_put_word(findings, (uint8_t)dialect->quote);
    dt_put_word(findings, (uint8_t)dialect->comment);
    dt_put_word(findings, dialect->is_padded);
    dt_put_word(findings, dialect->quotes_mark_text);
}

static bool load_input(dt_paths *paths, dt_word_reader *reader) {
    dt_slice path = dt_arena_copy(paths->arena, dt_take_slice(reader));
    if (!path.data || !dt_paths_add(paths, (dt_origin){.path = path})) return false;
    dt_input *input = paths->inputs[paths->count - 1];
    dt_layout *layout = &input->layout;
    dt_dialect *dialect = &layout->dialect;
    input->origin.size = dt_take_word(reader, UINT64_MAX);
    input->origin.is_gzip = dt_take_word(reader, true);
    input->encoding = (dt_encoding)dt_take_word(reader, DT_ENCODING_WINDOWS_1252);
    layout->format = (dt_format)dt_take_word(reader, DT_FORMAT_LINES);
    layout->has_header = dt_take_word(reader, true);
    layout->skipped_lines = dt_take_word(reader, UINT64_MAX);
    dialect->delimiter = (char)dt_take_word(reader, UINT8_MAX);
    dialect->quote = (char)dt_take_word(reader, UINT8_MAX);
    dialect->comment = (char)dt_take_word(reader, UINT8_MAX);
    dialect->is_padded = dt_take_word(reader, true);
    dialect->quotes_mark_text = dt_take_word(reader, true);
    return true;
}

static void save_column(const dt_columns *columns, uint32_t index, dt_string *findings) {
    const dt_column *column = &columns->items[index];
    dt_put_slice(findings, dt_column_name(columns, index));
    dt_put_slice(findings, dt_slice_of(column->caution ? column->caution : ""));
    dt_put_word(findings, column->declared);
    dt_put_word(findings, column->traits);
    dt_put_word(findings, column->reading.type);
    dt_put_word(findings, column->reading.style);
}

static bool load_column(dt_columns *columns, dt_word_reader *reader) {
    if (!dt_columns_add(columns, dt_take_slice(reader))) return false;
    dt_column *column = &columns->items[dt_columns_count(columns) - 1];
    dt_slice caution = dt_arena_copy(&columns->arena, dt_take_slice(reader));
    column->caution = caution.size ? caution.data : NULL;
    column->declared = (dt_type)dt_take_word(reader, DT_JSON);
    column->traits = (dt_traits)dt_take_word(reader, UINT32_MAX);
    column->reading.type = (dt_type)dt_take_word(reader, DT_JSON);
    column->reading.style = (dt_style)dt_take_word(reader, DT_STYLE_UNCLEAR);
    return caution.data != NULL;
}

void dt_findings_save(const dt_table *table, dt_string *findings) {
    dt_put_word(findings, table->paths.count);
    for (uint32_t i = 0; i < table->paths.count; i++) save_input(table->paths.inputs[i], findings);
    dt_put_word(findings, (uint8_t)table->columns.mark);
    dt_put_word(findings, dt_columns_count(&table->columns));
    for (uint32_t i = 0; i < dt_columns_count(&table->columns); i++) save_column(&table->columns, i, findings);
}

dt_poll dt_findings_load(dt_table *table, dt_slice findings) {
    dt_context *context = table->source.context;
    dt_word_reader reader = {findings, false};
    for (uint64_t left = dt_take_word(&reader, UINT32_MAX); left && !reader.failed; left--) {
        if (!load_input(&table->paths, &reader)) return dt_poll_no_memory(context);
    }
    table->columns.mark = (char)dt_take_word(&reader, UINT8_MAX);
    for (uint64_t left = dt_take_word(&reader, DT_MAX_COLUMNS); left && !reader.failed; left--) {
        if (!load_column(&table->columns, &reader)) return dt_poll_no_memory(context);
    }
    if (!reader.failed && table->paths.count > 0) return DT_POLL_READY;
    return dt_poll_fail(context, DT_CORRUPT, "read: the task's briefing does not describe these files");
}
