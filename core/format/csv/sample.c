/* sample.c: splits the start of a file into rows, and counts what speaks for or against the dialect. */
#include "format/csv/sample.h"

#include "base/utf8.h"
#include "format/csv/non_rows.h"
#include "format/csv/quoting.h"
#include "format/text/value.h"
#include "format/text/window.h"

enum { ENOUGH_BYTES = 16 * 1024, ENOUGH_ROWS = 8 };

/* A broken quote that runs over a line end is taken for a stray, so that it does not hide the rows below it. */
dt_csv_field dt_sample_take_field(const dt_sample *sample, dt_slice *rest) {
    const char *at = rest->data, *end = at + rest->size;
    dt_csv_field field = dt_csv_read_field(&at, end, &sample->dialect);
    if (field.is_broken && dt_holds_line_end(field.content)) {
        at = rest->data;
        field = dt_csv_read_unquoted_field(&at, end, &sample->dialect);
    }
    at += at < end && *at == sample->dialect.delimiter;
    *rest = (dt_slice){at, (size_t)(end - at)};
    return field;
}

/* A comma between digits or before a space is usual in a value, so it suggests no delimiter. */
static uint32_t count_leftovers(dt_slice text) {
    uint32_t count = 0;
    for (const char *at = text.data, *end = at + text.size; at < end; at++) {
        bool is_at_home =
            at > text.data && at + 1 < end && (at[1] == ' ' || (dt_ascii_is_digit(at[-1]) && dt_ascii_is_digit(at[1])));
        count += *at == ';' || *at == '\t' || *at == '|' || (*at == ',' && !is_at_home);
    }
    return count;
}

static void count_field(dt_sample *sample, dt_sample_row *row, const dt_csv_field *field) {
    dt_slice value = dt_trim(field->content);
    row->count++;
    if (value.size > 0) {
        bool is_padded = *field->spelling.data == ' ';
        row->filled++;
        row->used = row->count;
        row->is_padded &= is_padded || field->opening || row->count == 1;
        row->has_padding |= is_padded && row->count > 1;
    }
    row->starts_blank |= row->count == 1 && row->filled == 0;
    row->has_broken_quotes |= field->is_broken;
    sample->broken += field->is_broken;
    sample->quoted += dt_csv_is_well_quoted(field);
    if (sample->row_count > 0 && !sample->quotes_needlessly) sample->quotes_needlessly = dt_has_needless_quotes(field);
    uint32_t leftovers = field->opening || sample->row_count >= ENOUGH_ROWS ? 0 : count_leftovers(value);
    sample->leftovers += leftovers;
    row->has_leftovers |= leftovers > 0;
}

/* Leaves `rest` at the row's line end. */
static void read_row(dt_sample *sample, dt_slice *rest, dt_sample_row *row) {
    *row = (dt_sample_row){.text = {rest->data, 0}, .is_padded = true};
    for (bool goes_on = true; goes_on;) {
        dt_csv_field field = dt_sample_take_field(sample, rest);
        count_field(sample, row, &field);
        goes_on = rest->data > field.spelling.data + field.spelling.size;
    }
    row->text.size = (size_t)(rest->data - row->text.data);
    row->is_ruled =
        dt_is_ruled_line(row->text, sample->dialect.delimiter) || (row->count == 1 && dt_may_be_non_row(row->text));
}

void dt_sample_split(dt_sample *sample, dt_slice text, dt_dialect dialect) {
    sample->dialect = dialect;
    sample->quotes_needlessly = false;
    sample->row_count = sample->quoted = sample->broken = sample->leftovers = 0;
    dt_slice rest = text;
    while (rest.size > 0 && sample->row_count < (text.size - rest.size < ENOUGH_BYTES ? DT_SAMPLE_ROWS : ENOUGH_ROWS)) {
        read_row(sample, &rest, &sample->rows[sample->row_count]);
        if (rest.size > 0 || sample->row_count == 0)
            sample->row_count++; /* Part of a row counts if it is all there is. */
        size_t line_end = DT_MIN(rest.size, (size_t)(rest.size > 1 && memcmp(rest.data, "\r\n", 2) == 0 ? 2 : 1));
        rest = (dt_slice){rest.data + line_end, rest.size - line_end};
    }
    dt_burn(sample->fuel, 10000 + 3 * (text.size - rest.size));
    dt_sample_find_top(sample);
}
