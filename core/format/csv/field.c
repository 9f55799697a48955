/* field.c: a quote opens a field at its start, after spaces, or after the = of a spreadsheet's ="0012". */
/* Optimise: rows */
#include "format/csv/field.h"

#include "format/text/value.h"
#include "format/text/window.h"

static dt_slice between(const char *start, const char *end) { return (dt_slice){start, (size_t)(end - start)}; }

dt_csv_field dt_csv_read_unquoted_field(const char **at, const char *end, const dt_dialect *dialect) {
    const char *start = *at;
    while (*at < end && **at != dialect->delimiter && !dt_is_line_end(**at)) ++*at;
    return (dt_csv_field){.spelling = between(start, *at), .content = between(start, *at)};
}

/* Finds the closing quote, or NULL. `at` is just after the opening one. */
static const char *find_closing_quote(const char *at, const char *end, const dt_dialect *dialect) {
    while (at < end) {
        const char *quote = memchr(at, dialect->quote, (size_t)(end - at)), *escapes = quote;
        if (!quote) break;
        while (dialect->escape && escapes > at && escapes[-1] == dialect->escape) escapes--;
        bool is_escaped = (quote - escapes) % 2, is_doubled = !is_escaped && quote + 1 < end && quote[1] == *quote;
        if (!is_escaped && !is_doubled) return quote;
        at = quote + 1 + is_doubled;
    }
    return NULL;
}

dt_csv_field dt_csv_read_field(const char **at, const char *end, const dt_dialect *dialect) {
    const char *start = *at, *opening = start;
    while (opening < end && *opening == ' ' && *opening != dialect->delimiter) opening++;
    opening += opening < end && *opening == '=' && *opening != dialect->delimiter;
    if (opening == end || *opening != dialect->quote) return dt_csv_read_unquoted_field(at, end, dialect);
    const char *closing = find_closing_quote(opening + 1, end, dialect);
    *at = closing ? closing + 1 : end;
    dt_slice rest = dt_csv_read_unquoted_field(at, end, dialect).spelling;
    return (dt_csv_field){between(start, *at), between(opening + 1, closing ? closing : end), opening,
                          .is_unclosed = !closing, .is_broken = dt_trim(rest).size > 0};
}
