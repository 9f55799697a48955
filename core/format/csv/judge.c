/* judge.c: the slow path, which checks scanned rows one at a time for a wrong width, bad quotes or a non-row. */
/* Optimise: rows */
#include "format/csv/quotes.h"
#include "format/csv/rows.h"

typedef enum outcome { ROW_KEPT, ROW_PASSED_OVER, ROW_IS_SCANNED_AGAIN, ROW_FAILED } outcome;

static dt_scanned_row scanned_row(const dt_csv_rows *rows, uint32_t first, uint32_t width) {
    const char *text = dt_csv_text(rows);
    const uint32_t *ends = rows->ends + first;
    return (dt_scanned_row){&rows->dialect,
                            text + dt_csv_row_opening(text, ends) + 1,
                            text + ends[width],
                            text,
                            ends + 1,
                            width,
                            .table_width = rows->width,
                            .has_odd_quotes = rows->scanner.has_odd_quotes};
}

static dt_slice rest_of_row(const dt_scanned_row *row, const char *from) {
    return (dt_slice){from, (size_t)(row->end - from)};
}

static bool holds_nothing(const char *at, const char *end, const dt_dialect *dialect) {
    while (at < end && (*at == dialect->delimiter || *at == ' ' || *at == '\t' || *at == dialect->quote)) at++;
    return at == end;
}

/* ---- Correcting the dialect. The message is for a job that cannot start over. ---- */

static DT_COLD outcome take_up_escapes(dt_csv_rows *rows, const dt_scanned_row *row) {
    rows->dialect.escape = '\\';
    rows->dialect.may_escape = false;
    dt_window_word(
        rows->window, row->start, rows->window->bytes.context->error, DT_TYPES_CHANGED,
        "a backslash escapes a quote here, too late to read the rows before it that way; pass escape = \"\\\\\"");
    return ROW_FAILED;
}

static DT_COLD outcome take_up_spare_columns(dt_csv_rows *rows, const dt_scanned_row *row) {
    uint32_t used = DT_MIN(row->count, rows->width);
    while (holds_nothing(row->text + row->ends[used - 2], row->text + row->ends[used - 1], row->dialect)) used--;
    rows->dialect.spare_count = rows->width - used;
    dt_window_word(
        rows->window, row->start, rows->window->bytes.context->error, DT_TYPES_CHANGED,
        "a value follows what seemed to be a trailing delimiter; name its column with its type, as in types = "
        "{column_%u = \"text\"}",
        used);
    return ROW_FAILED;
}

static DT_COLD outcome take_up_short_rule(dt_csv_rows *rows, const dt_scanned_row *row) {
    rows->dialect.has_short_rule = true;
    dt_window_word(rows->window, row->start, rows->window->bytes.context->error, DT_TYPES_CHANGED,
                   "this count shows that the dashes below the header were no row, too late to leave them out; remove "
                   "that line");
    return ROW_FAILED;
}

/* ---- Quotes ---- */

/* The row is the first of the cut. */
static void scan_on_after_stray(dt_csv_rows *rows, dt_quote_verdict verdict) {
    dt_csv_scanner *scanner = &rows->scanner;
    scanner->at = (uint32_t)(verdict.quote + 1 - dt_csv_text(rows));
    scanner->count = verdict.position;
    scanner->row_count = 0;
    scanner->state = DT_CSV_UNQUOTED;
    scanner->after_return = false;
    scanner->has_odd_quotes = rows->ended_early = true;
}

/* If the lines that a broken quote runs over have the delimiters of rows, the bad row ends with its own line. */
static const char *end_of_broken_row(const dt_scanned_row *row, const char *quote) {
    const char *line_end = NULL;
    uint64_t lines = 0, delimiters = 0;
    for (const char *at = quote; at < row->end; at++) {
        if (!line_end && dt_is_line_end(*at)) line_end = at;
        lines += dt_is_line_end(*at) && !dt_is_line_end(at[1]);
        delimiters += line_end && *at == row->dialect->delimiter;
    }
    return line_end && 2 * delimiters >= lines * (row->table_width - 1) ? line_end : row->end;
}

static outcome judge_quotes(dt_csv_rows *rows, const dt_scanned_row *row, bool is_first) {
    dt_quote_verdict verdict = dt_judge_quotes(row);
    switch (verdict.kind) {
    case DT_QUOTES_IN_ORDER: return ROW_KEPT;
    case DT_QUOTES_ESCAPED: return take_up_escapes(rows, row);
    case DT_QUOTE_STRAY:
        if (is_first) scan_on_after_stray(rows, verdict);
        rows->ended_early = true;
        return ROW_IS_SCANNED_AGAIN;
    case DT_QUOTE_IN_DOUBT:
        dt_window_word(rows->window, verdict.quote, rows->window->bytes.context->error, DT_BAD_DATA,
                       "the lines of %s could be one value, or rows after a stray quote; pass quote = '%c' for one "
                       "value, or quote = \"\" if quotes are ordinary characters",
                       dt_quote(rest_of_row(row, verdict.quote)).text, rows->dialect.quote);
        return ROW_FAILED;
    case DT_QUOTE_BROKEN: break;
    }
    if (row->is_open) return ROW_KEPT; /* It is judged again when it is whole. */
    const char *end = end_of_broken_row(row, verdict.quote);
    rows->ended_early = end < row->end;
    rows->size = (uint32_t)(end - row->text);
    return dt_window_skips(rows->window, verdict.quote,
                           "text follows the closing quote of the field %s; double the quotes within it, pass "
                           "quote = \"\" if quotes are ordinary characters",
                           dt_quote(rest_of_row(row, verdict.quote)).text)
               ? ROW_PASSED_OVER
               : ROW_FAILED;
}

dt_poll dt_csv_judge_open_quote(dt_csv_rows *rows, bool is_at_end, dt_fuel *fuel) {
    if (rows->dialect.trusts_quotes && !is_at_end) return DT_POLL_READY;
    const char *text = dt_csv_text(rows), *start = text + 1 + (text[1] == '\n');
    uint32_t count = rows->scanner.count;
    dt_scanned_row row = {&rows->dialect, start,          text + rows->scanner.at,
                          text,           rows->ends + 1, count,
                          true,           rows->width,    .is_cut_short = rows->window->lacks_line_end};
    dt_burn(fuel, DT_MIN((size_t)rows->scanner.at, DT_LONG_QUOTE_BYTES));
    outcome result = judge_quotes(rows, &row, true);
    if (result == ROW_FAILED) return DT_POLL_FAILED;
    if (result == ROW_IS_SCANNED_AGAIN || !is_at_end) return DT_POLL_READY;
    dt_window_word(rows->window, count ? text + rows->ends[count] + 1 : start, rows->window->bytes.context->error,
                   DT_BAD_DATA,
                   "a quote opens here and is never closed; the file may be cut short, or pass quote = \"\" if its "
                   "quotes are ordinary characters");
    return DT_POLL_FAILED;
}

/* ---- Rows ---- */

static const char *find_damage(const dt_csv_rows *rows, const dt_scanned_row *row) {
    return dt_window_is_damaged(rows->window) ? memchr(row->start, DT_UNDECODED, (size_t)(row->end - row->start))
                                              : NULL;
}

dt_poll dt_csv_judge_first_row(dt_csv_rows *rows, uint32_t width) {
    dt_scanned_row row = scanned_row(rows, 0, width);
    return judge_quotes(rows, &row, true) == ROW_FAILED ? DT_POLL_FAILED : DT_POLL_READY;
}

static outcome judge_width(dt_csv_rows *rows, const dt_scanned_row *row) {
    uint32_t named = rows->width - rows->dialect.spare_count;
    if (row->count <= named || holds_nothing(row->text + row->ends[named - 1], row->end, row->dialect)) return ROW_KEPT;
    if (row->count <= rows->width || holds_nothing(row->text + row->ends[rows->width - 1], row->end, row->dialect))
        return take_up_spare_columns(rows, row);
    return dt_window_skips(rows->window, row->start,
                           "the row has %u fields where the table has %u: %s; quote the fields that hold a "
                           "delimiter, check the delimiter and skip options",
                           row->count, rows->width, dt_quote(rest_of_row(row, row->start)).text)
               ? ROW_PASSED_OVER
               : ROW_FAILED;
}

static outcome judge_row(dt_csv_rows *rows, const dt_scanned_row *row, bool is_first) {
    dt_table_line line = {rest_of_row(row, row->start),
                          row->count,
                          &rows->dialect,
                          rows->width,
                          rows->header_size,
                          rows->header_hash,
                          rows->rows_above,
                          rows->follows_count};
    dt_non_rows kind = rows->dialect.has_only_rows ? 0 : dt_kind_of_non_row(&line);
    rows->passed_over |= kind;
    if (kind == DT_REPEATED_HEADER) rows->rows_above = 0;
    rows->follows_count = kind == DT_ROW_COUNT || (rows->follows_count && kind > DT_REPEATED_HEADER);
    if (kind) return ROW_PASSED_OVER;
    if (rows->rows_above == 0) {
        rows->starts_with_dashes = !rows->dialect.has_only_rows && dt_is_short_rule(&line);
    } else if (rows->starts_with_dashes) {
        line.rows_above--;
        if (dt_kind_of_non_row(&line) == DT_ROW_COUNT) return take_up_short_rule(rows, row);
    }
    const dt_csv_scanner *scanner = &rows->scanner;
    bool has_odd_quotes =
        scanner->has_odd_quotes || scanner->has_breaks || (scanner->has_quotes && row->count != rows->width);
    outcome result = has_odd_quotes ? judge_quotes(rows, row, is_first) : ROW_KEPT;
    if (result != ROW_IS_SCANNED_AGAIN) rows->rows_above += rows->rows_above != DT_UNKNOWN_ROW_COUNT;
    if (result != ROW_KEPT) return result;
    if (scanner->has_breaks && dt_holds_line_end(line.text)) rows->dialect.has_proper_quotes = true;
    const char *damage = find_damage(rows, row);
    if (damage) return dt_window_skips_damage(rows->window, damage) ? ROW_PASSED_OVER : ROW_FAILED;
    return judge_width(rows, row);
}

dt_poll dt_csv_judge_rows(dt_csv_rows *rows, uint32_t row_count, dt_fuel *fuel) {
    dt_context *context = rows->window->bytes.context;
    if (!rows->places) rows->places = dt_alloc(context->memory, DT_CUT_ROWS * sizeof *rows->places);
    if (!rows->places) return dt_poll_no_memory(context);
    uint32_t first = 0;
    rows->is_regular = rows->has_returns = true;
    for (uint32_t index = 0; index < row_count && !rows->ended_early; index++) {
        uint32_t width = dt_csv_width_of_row(rows, first);
        dt_scanned_row row = scanned_row(rows, first, width);
        rows->size = rows->ends[first + width];
        size_t size = (size_t)(row.end - row.start),
               judged = row.has_odd_quotes ? size : DT_MIN(size, DT_LONG_QUOTE_BYTES);
        dt_burn(fuel, 30 + 2 * width + (rows->scanner.has_quotes ? judged : 0));
        outcome result = judge_row(rows, &row, index == 0);
        if (result == ROW_FAILED) return DT_POLL_FAILED;
        if (result == ROW_IS_SCANNED_AGAIN) rows->size = rows->ends[first];
        if (result == ROW_KEPT) {
            rows->is_regular &= width == rows->width && first == rows->count * width;
            rows->places[rows->count++] = (struct dt_csv_place){first, width};
        }
        first += width;
    }
    return DT_POLL_READY;
}
