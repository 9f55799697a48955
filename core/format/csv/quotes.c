/* quotes.c: a quote that was never meant as one runs on to the next, and swallows the rows between.
 * A value may hold line breaks and delimiters too, so such a quote is taken for a stray only if every line that it
 * covers looks like a row. That takes more evidence where the quotes are well formed than where they are not. */
/* Optimise: rows */
#include "format/csv/quotes.h"

#include "base/utf8.h"
#include "format/text/value.h"
#include "format/text/window.h"

enum { JUDGED_LINES = 32, JUDGED_POSITIONS = 64 };

static bool hides_separator(const dt_csv_field *field, const dt_dialect *dialect) {
    return dt_holds_byte(field->content, dialect->delimiter) || dt_holds_line_end(field->content);
}

static bool is_long(const dt_scanned_row *row) { return (size_t)(row->end - row->start) > DT_LONG_QUOTE_BYTES; }
static const char *end_of_sight(const dt_scanned_row *row) {
    return is_long(row) ? row->start + DT_LONG_QUOTE_BYTES : row->end;
}

/* ---- The lines that a quote covers ---- */

typedef struct line {
    uint32_t width;
    uint64_t numbers, words; /* A bit for each position. */
    bool is_prose;           /* A space follows a delimiter. */
} line;

/* Goes on to the line's end. A quote that is not in order within the line is an ordinary character. */
static void read_line(line *found, const char **at, const char *end, const char *stray, const dt_dialect *dialect) {
    const char *line_end = *at;
    while (line_end < end && !dt_is_line_end(*line_end)) line_end++;
    for (;; ++*at) {
        const char *start = *at;
        dt_csv_field field = dt_csv_read_field(at, line_end, dialect);
        bool is_stray =
            field.opening == stray || field.is_unclosed || (field.is_broken && hides_separator(&field, dialect));
        if (field.opening && is_stray) {
            *at = start;
            field = dt_csv_read_unquoted_field(at, line_end, dialect);
        }
        dt_slice value = dt_trim(field.content);
        bool is_number = value.size > 0 && dt_ascii_is_digit(value.data[value.size > 1 && *value.data == '-']);
        if (found->width < JUDGED_POSITIONS && !dt_is_missing_mark(value))
            *(is_number ? &found->numbers : &found->words) |= UINT64_C(1) << found->width;
        found->is_prose |= found->width++ > 0 && start < line_end && *start == ' ' && !dialect->is_padded;
        if (*at == line_end) return;
    }
}

typedef struct covered_lines {
    uint32_t count, whole_count; /* Of those below the quote's own. */
    bool own_is_whole, is_prose;
    uint64_t own_numbers, numbers, words; /* Positions, in the quote's own line and in the others. */
} covered_lines;

static covered_lines read_covered_lines(const dt_scanned_row *row, const char *stray, uint32_t position) {
    const char *end = end_of_sight(row), *at = row->start;
    line own = {0};
    if (position > 0 && dt_holds_line_end((dt_slice){at, (size_t)(stray - at)})) {
        at = row->text + row->ends[position - 1] + 1;
        own.width = position;
    }
    if (at >= end) return (covered_lines){0};
    read_line(&own, &at, end, stray, row->dialect);
    covered_lines lines = {.own_is_whole = own.width == row->table_width, .own_numbers = own.numbers};
    while (lines.own_is_whole && lines.count < JUDGED_LINES) {
        while (at < end && dt_is_line_end(*at)) at++;
        if (at == end) break;
        line next = {0};
        read_line(&next, &at, end, NULL, row->dialect);
        if (at == end && end < row->end) break;
        lines.count++;
        lines.whole_count += next.width == row->table_width;
        lines.numbers |= next.numbers;
        lines.words |= next.words;
        lines.is_prose |= next.is_prose;
    }
    return lines;
}

static bool is_stray_quote(const dt_scanned_row *row, const dt_csv_field *field, uint32_t position,
                           bool is_well_formed) {
    covered_lines lines = read_covered_lines(row, field->opening, position);
    bool has_tabs = row->dialect->delimiter == '\t'; /* Values seldom hold those. */
    uint64_t numeric = lines.own_numbers & ~lines.words;
    if (!lines.own_is_whole || (lines.own_numbers && !numeric && !has_tabs)) return false;
    /* On the last line, the file may have been cut short within a value, unless fields follow that. */
    if (field->is_unclosed && lines.count == 0)
        return !is_long(row) && !row->is_cut_short && (has_tabs || position + 1 < row->table_width);
    if (lines.count == 0 && !field->is_broken) return false;
    if (!is_well_formed) return 4 * lines.whole_count >= 3 * lines.count;
    uint64_t hidden_delimiters = (uint64_t)lines.count * (row->table_width - 1);
    bool escapes_quotes = dt_holds_byte(field->content, row->dialect->quote);
    if (lines.whole_count < lines.count || hidden_delimiters == 0 || escapes_quotes) return false;
    if (has_tabs) return true;
    if (numeric & lines.numbers) return hidden_delimiters >= 2 && (lines.count >= 2 || !lines.is_prose);
    return !(lines.own_numbers | lines.numbers) && lines.words && lines.count >= 2 && !lines.is_prose;
}

/* ---- Backslashes ---- */

static bool holds_escaped_quote(const dt_scanned_row *row) {
    for (const char *at = row->start, *end = end_of_sight(row); (at = memchr(at, '\\', (size_t)(end - at))); at++) {
        if (at + 1 < row->end && at[1] == row->dialect->quote) return true;
    }
    return false;
}

/* Where the usual reading has a broken field, the other may go on in a line that the row does not include. */
static bool is_well_formed_with_escapes(const dt_scanned_row *row, bool may_go_on) {
    dt_dialect dialect = *row->dialect;
    dialect.escape = '\\';
    const char *at = row->start;
    for (uint32_t width = 1;; width++, at++) {
        dt_csv_field field = dt_csv_read_field(&at, row->end, &dialect);
        if (field.is_broken || field.is_unclosed) return field.is_unclosed && may_go_on;
        if (at == row->end || dt_is_line_end(*at)) return width == row->table_width || !row->table_width;
    }
}

/* ---- The verdict ---- */

static const char *after_last(const char *at, const char *end, char byte) {
    for (const char *found; (found = memchr(at, byte, (size_t)(end - at)));) at = found + 1;
    return at;
}

/* The last of the hidden rows would have all its delimiters. */
bool dt_may_hide_rows(dt_slice row, uint32_t table_width, const dt_dialect *dialect) {
    if (row.size > DT_LONG_QUOTE_BYTES) return true;
    if (dialect->quotes_names) return false;
    const char *end = row.data + row.size, *at = after_last(after_last(row.data, end, '\n'), end, '\r');
    if (at == row.data) return false;
    for (uint32_t width = 1; width < table_width; width++, at++) {
        if (!(at = memchr(at, dialect->delimiter, (size_t)(end - at)))) return false;
    }
    return true;
}

dt_quote_verdict dt_judge_quotes(const dt_scanned_row *row) {
    const dt_dialect *dialect = row->dialect;
    dt_quote_verdict verdict = {DT_QUOTES_IN_ORDER, NULL, 0};
    bool is_well_formed = !row->has_odd_quotes && !row->is_open && row->count == row->table_width;
    if (is_well_formed &&
        !dt_may_hide_rows((dt_slice){row->start, (size_t)(row->end - row->start)}, row->count, dialect))
        return verdict;
    bool has_broken_field = false;
    /* Only a row with odd quotes has to be read to its end, to find those that are broken. */
    const char *at = row->start, *stop = row->has_odd_quotes && !row->is_open ? row->end : end_of_sight(row);
    for (uint32_t position = 0; position < row->count + row->is_open && at < stop; position++, at++) {
        const char *end = position == row->count ? row->end : row->text + row->ends[position];
        bool is_open = position == row->count || end > stop;
        dt_csv_field field = dt_csv_read_field(&at, DT_MIN(end, stop), dialect);
        has_broken_field |= field.is_broken;
        /* A quote that is unclosed within its field has been judged a stray already. */
        if (!field.opening || verdict.kind || !row->table_width || (field.is_unclosed && !is_open)) continue;
        bool is_faulty = field.is_broken || is_open || at > end_of_sight(row);
        bool is_suspect =
            is_faulty ? hides_separator(&field, dialect) : !dialect->quotes_names && dt_holds_line_end(field.content);
        if (is_suspect && is_stray_quote(row, &field, position, !is_faulty)) {
            verdict = (dt_quote_verdict){DT_QUOTE_STRAY, field.opening, position};
        } else if (is_suspect && field.is_broken) {
            verdict = (dt_quote_verdict){DT_QUOTE_BROKEN, field.opening, position};
        }
    }
    bool is_faulty = has_broken_field || row->is_open || (row->table_width && row->count != row->table_width);
    if (is_faulty && dialect->may_escape && holds_escaped_quote(row) &&
        is_well_formed_with_escapes(row, has_broken_field))
        verdict.kind = DT_QUOTES_ESCAPED;
    return verdict;
}
