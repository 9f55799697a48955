/* quotes.c: a quote that was never meant as one runs on to the next, and swallows the rows between.
 * A value may hold line breaks and delimiters too, so such a quote is taken for a stray only if every line that it
 * covers looks like a row. Where the quotes are well formed that takes strong evidence, and weaker evidence is an
 * error. */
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

/* For a quote that is broken or still open. */
static bool is_stray_quote(const dt_scanned_row *row, const dt_csv_field *field, uint32_t position) {
    covered_lines lines = read_covered_lines(row, field->opening, position);
    bool has_tabs = row->dialect->delimiter == '\t'; /* Values seldom hold those. */
    if (!lines.own_is_whole || (lines.own_numbers && !(lines.own_numbers & ~lines.words) && !has_tabs)) return false;
    /* On the last line, the file may have been cut short within a value, unless fields follow that. */
    if (field->is_unclosed && lines.count == 0)
        return !is_long(row) && !row->is_cut_short && (has_tabs || position + 1 < row->table_width);
    return (lines.count > 0 || field->is_broken) && 4 * lines.whole_count >= 3 * lines.count;
}

/* The first bare value of a row that has just one field in quotes. A writer that quotes two meant both. */
static dt_slice bare_neighbour(const dt_scanned_row *row) {
    dt_slice found = {NULL, 0};
    uint32_t quoted = 0;
    for (const char *at = row->start; at < row->end; at++) {
        dt_csv_field field = dt_csv_read_field(&at, row->end, row->dialect);
        quoted += field.opening != NULL;
        if (!field.opening && !found.data && field.spelling.size > 0) found = field.spelling;
    }
    return quoted == 1 ? found : (dt_slice){NULL, 0};
}

typedef enum evidence { NO_EVIDENCE, WEAK_EVIDENCE, STRONG_EVIDENCE } evidence;

/* That the lines of a well-formed field are rows. */
static evidence weigh_lines(const dt_scanned_row *row, const dt_csv_field *field, uint32_t position,
                            const covered_lines *lines) {
    const uint32_t width = row->table_width;
    const bool has_tabs = row->dialect->delimiter == '\t';
    const uint64_t hidden_delimiters = (uint64_t)lines->whole_count * (width - 1);
    const uint64_t numeric = lines->own_numbers & lines->numbers & ~lines->words;
    if (!lines->own_is_whole || 2 * lines->whole_count <= lines->count) return NO_EVIDENCE;
    if (hidden_delimiters < (has_tabs ? 1U : 2U) || (lines->own_numbers && !numeric && !has_tabs)) return NO_EVIDENCE;
    if (lines->whole_count < lines->count) return WEAK_EVIDENCE;
    bool is_ditto_mark = *field->content.data == row->dialect->delimiter;
    if (has_tabs || row->count != width || (numeric && is_ditto_mark)) return STRONG_EVIDENCE;
    bool is_last = position + 1 == width;
    uint64_t only_numbers = lines->numbers & ~lines->words & ~lines->own_numbers;
    /* A caption above a list of numbers. */
    if (is_last && position < JUDGED_POSITIONS && only_numbers >> position & 1) return NO_EVIDENCE;
    return numeric && width > 2 && hidden_delimiters >= (is_last ? 8U : 4U) ? STRONG_EVIDENCE : WEAK_EVIDENCE;
}

static enum dt_quote_kind judge_well_formed(const dt_scanned_row *row, const dt_csv_field *field, uint32_t position) {
    const dt_dialect *dialect = row->dialect;
    bool fits = row->count == row->table_width;
    /* A spreadsheet ends its rows with CR LF, and the lines of a cell with LF. */
    bool has_own_line_ends = !row->is_open && *row->end == '\r' && !dt_holds_byte(field->content, '\r');
    if (has_own_line_ends || dt_holds_byte(field->content, dialect->quote) || (fits && !bare_neighbour(row).data))
        return DT_QUOTES_IN_ORDER;
    covered_lines lines = read_covered_lines(row, field->opening, position);
    int weight = (int)weigh_lines(row, field, position, &lines);
    weight -= (lines.is_prose && dialect->delimiter != '\t') + (fits && dialect->has_proper_quotes);
    return weight == STRONG_EVIDENCE ? DT_QUOTE_STRAY
           : weight == WEAK_EVIDENCE ? DT_QUOTE_IN_DOUBT
                                     : DT_QUOTES_IN_ORDER;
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
    if (dialect->trusts_quotes) return false;
    if (row.size > DT_LONG_QUOTE_BYTES) return true;
    const char *end = row.data + row.size, *at = after_last(after_last(row.data, end, '\n'), end, '\r');
    if (at == row.data) return false;
    for (uint32_t width = 1; width < table_width; width++, at++) {
        if (!(at = memchr(at, dialect->delimiter, (size_t)(end - at)))) return false;
    }
    return true;
}

dt_slice dt_field_to_vouch_for(dt_slice text, uint32_t table_width, const dt_dialect *dialect) {
    dt_scanned_row row = {dialect, text.data, text.data + text.size, .count = table_width, .table_width = table_width};
    if (!dt_may_hide_rows(text, table_width, dialect)) return (dt_slice){NULL, 0};
    const char *at = row.start;
    for (uint32_t position = 0; at < row.end; position++, at++) {
        dt_csv_field field = dt_csv_read_field(&at, row.end, dialect);
        if (!field.opening) continue;
        return judge_well_formed(&row, &field, position) ? bare_neighbour(&row) : (dt_slice){NULL, 0};
    }
    return (dt_slice){NULL, 0};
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
        enum dt_quote_kind kind = DT_QUOTES_IN_ORDER;
        if (is_faulty && hides_separator(&field, dialect)) {
            kind = is_stray_quote(row, &field, position) ? DT_QUOTE_STRAY : field.is_broken ? DT_QUOTE_BROKEN : kind;
        } else if (!is_faulty && !dialect->trusts_quotes && dt_holds_line_end(field.content)) {
            kind = judge_well_formed(row, &field, position);
        }
        verdict = (dt_quote_verdict){kind, field.opening, position};
    }
    bool is_faulty = has_broken_field || row->is_open || (row->table_width && row->count != row->table_width);
    if (is_faulty && dialect->may_escape && holds_escaped_quote(row) &&
        is_well_formed_with_escapes(row, has_broken_field))
        verdict.kind = DT_QUOTES_ESCAPED;
    return verdict;
}
