/* rows.c: from the scanner's offsets to rows.
 *
 * Offsets count from the byte before the window's text, so they hold when the window moves. What was scanned beyond
 * the rows of one cut is scanned again by the next. When every row has the header's width, which one comparison a row
 * shows, the offsets are a table as they stand. Otherwise judge.c looks at each row. */
/* Optimise: kernel */
#include "format/csv/rows.h"

#include "base/hash.h"
#include "format/csv/quotes.h"
#include "format/text/signature.h"

enum { USUAL_ENDS = 8192, MOST_USUAL_ENDS = 28000, WANTED_ROWS = 32, ROWS_AFTER_FAULT = 4 };

static DT_COLD dt_poll grow_ends(dt_csv_rows *rows, uint32_t capacity) {
    dt_context *context = rows->window->bytes.context;
    uint32_t *ends = dt_resize(context->memory, rows->ends, ((size_t)capacity + 1 + DT_CSV_OVERRUN) * sizeof *ends);
    if (!ends) return dt_poll_no_memory(context);
    ends[0] = 0;
    rows->ends = ends;
    rows->scanner.ends = ends + 1;
    rows->capacity = capacity;
    return DT_POLL_READY;
}

static DT_COLD dt_poll fail_too_wide(const dt_csv_rows *rows) {
    dt_window_word(rows->window, dt_window_text(rows->window), rows->window->bytes.context->error, DT_BAD_DATA,
                   "the row has more than %d fields, which is the limit on columns; check the delimiter option",
                   DT_MAX_COLUMNS);
    return DT_POLL_FAILED;
}

/* An open quote is judged early, before a stray one can make the row longer than the limit. */
static bool has_long_quote(const dt_csv_rows *rows) {
    const dt_csv_scanner *scanner = &rows->scanner;
    return scanner->state >= DT_CSV_QUOTED && scanner->at > DT_LONG_QUOTE_BYTES + 2 &&
           rows->judged_quote != rows->ends[scanner->count] + 1;
}

/* READY once there is a whole row. */
static dt_poll scan_rows(dt_csv_rows *rows, uint32_t max_rows, dt_fuel *fuel) {
    dt_context *context = rows->window->bytes.context;
    dt_csv_scanner *scanner = &rows->scanner;
    uint32_t step = (uint32_t)dt_clamp(context->batch_bytes / 2, 4 * DT_KIB, 64 * DT_KIB);
    uint32_t wanted = (uint32_t)dt_clamp((size_t)rows->width * WANTED_ROWS, USUAL_ENDS, MOST_USUAL_ENDS);
    if (rows->capacity < wanted && grow_ends(rows, wanted) != DT_POLL_READY) return DT_POLL_FAILED;
    while (scanner->row_count == 0) {
        dt_poll poll = DT_POLL_READY;
        if (scanner->count >= rows->capacity) {
            poll = scanner->count > DT_MAX_COLUMNS ? fail_too_wide(rows) : grow_ends(rows, 2 * rows->capacity);
        } else if (has_long_quote(rows)) {
            rows->judged_quote = rows->ends[scanner->count] + 1;
            poll = dt_csv_judge_open_quote(rows, false, fuel);
        } else if (scanner->at > dt_window_size(rows->window)) {
            poll = dt_window_fill(rows->window, fuel);
        }
        if (poll == DT_POLL_DONE && scanner->state >= DT_CSV_QUOTED) poll = dt_csv_judge_open_quote(rows, true, fuel);
        if (poll != DT_POLL_READY) return poll;
        if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
        uint32_t at = scanner->at, count = scanner->count;
        uint32_t stop = DT_MIN((uint32_t)dt_window_size(rows->window) + 1, at + step);
        dt_csv_scan(scanner, &rows->dialect, context->simd, dt_csv_text(rows), stop, rows->capacity, max_rows);
        dt_burn(fuel, 100 + (scanner->at - at) / 4 + (scanner->count - count));
    }
    return DT_POLL_READY;
}

/* In a table of one column, a line that is no row has the right width too. Its last byte gives it away. */
static bool may_hold_non_rows(const dt_csv_rows *rows) {
    const char *text = dt_csv_text(rows);
    bool is_odd = false;
    for (uint32_t row = 1; row <= rows->scanner.row_count; row++) {
        char last = text[rows->ends[row] - 1];
        is_odd |= (last == ')') | (last == '.') | dt_is_padding(last);
    }
    return is_odd;
}

/* If none may, those of several lines are proper. */
static bool may_hide_rows(dt_csv_rows *rows) {
    const char *text = dt_csv_text(rows);
    const uint32_t width = rows->width;
    if (rows->dialect.trusts_quotes) return false;
    bool is_proper = rows->dialect.has_proper_quotes;
    for (const uint32_t *ends = rows->ends; ends < rows->ends + (size_t)rows->scanner.row_count * width;
         ends += width) {
        uint32_t start = dt_csv_row_opening(text, ends) + 1;
        dt_slice row = {text + start, ends[width] - start};
        if (dt_may_hide_rows(row, width, &rows->dialect)) return true;
        is_proper = is_proper || dt_holds_line_end(row);
    }
    rows->dialect.has_proper_quotes = is_proper;
    return false;
}

static bool fills_spare_fields(const dt_csv_rows *rows) {
    const uint32_t width = rows->width, spare = rows->dialect.spare_count;
    bool is_odd = false;
    for (const uint32_t *ends = rows->ends; ends < rows->ends + (size_t)rows->scanner.row_count * width; ends += width)
        is_odd |= ends[width] - ends[width - spare] != spare;
    return is_odd;
}

/* The scanner found so many line ends; if there is one at the end of each row's worth of fields, there are no others.
 * A row that is as short as a blank one, or ends as the header does, needs a closer look. Inlined, the loop runs out of
 * registers. */
static DT_NO_INLINE bool check_row_ends(dt_csv_rows *rows) {
    const char *text = dt_csv_text(rows), delimiter = rows->dialect.delimiter;
    const uint32_t width = rows->width, *stop = rows->ends + (size_t)rows->scanner.row_count * width;
    const uint32_t blank_size = width == 1 ? 0 : (rows->dialect.is_padded ? 2 * width : width) + 1;
    const uint64_t header_tail = rows->header_tail, tail_mask = rows->tail_mask;
    char line_ends = 0;
    for (const uint32_t *ends = rows->ends; ends < stop; ends += width) {
        const char *end = text + ends[width];
        if (*end == delimiter || ends[width] - ends[0] <= blank_size) return false;
        if ((dt_load64(end - 8) & tail_mask) == header_tail) return false;
        line_ends |= *end;
    }
    rows->has_returns = text[1] == '\n' || line_ends != '\n';
    return true;
}

static bool check_regular(dt_csv_rows *rows) {
    const dt_csv_scanner *scanner = &rows->scanner;
    const dt_dialect *dialect = &rows->dialect;
    const uint32_t width = rows->width;
    if (scanner->has_odd_quotes) return false;
    if ((uint64_t)scanner->row_count * width > scanner->count || dt_window_is_damaged(rows->window)) return false;
    if (!check_row_ends(rows) || (scanner->has_breaks && may_hide_rows(rows))) return false;
    if (dialect->has_only_rows) return true;
    return rows->rows_above > 0 && !rows->follows_count && !(width == 1 && may_hold_non_rows(rows)) &&
           !(dialect->spare_count && fills_spare_fields(rows));
}

void dt_csv_watch_for_header(dt_csv_rows *rows) {
    const char *text = dt_csv_text(rows), *start = text + dt_csv_row_opening(text, rows->ends) + 1,
               *end = text + rows->size;
    rows->header_size = (size_t)(end - start);
    if (rows->header_size == 0) return;
    rows->header_hash = dt_hash_bytes(0, start, rows->header_size);
    rows->tail_mask = UINT64_MAX << 8 * (8 - DT_MIN(rows->header_size, (size_t)8));
    rows->header_tail = dt_load64(end - 8) & rows->tail_mask;
}

static dt_poll cut_first_row(dt_csv_rows *rows) {
    uint32_t width = dt_csv_width_of_row(rows, 0);
    if (width > DT_MAX_COLUMNS) return fail_too_wide(rows);
    if (rows->scanner.has_quotes && dt_csv_judge_first_row(rows, width) != DT_POLL_READY) return DT_POLL_FAILED;
    rows->width = width;
    rows->dialect.spare_count = DT_MIN(rows->dialect.spare_count, width - 1);
    rows->is_regular = rows->has_returns = true;
    rows->count = 1;
    rows->size = rows->ends[width];
    return DT_POLL_READY;
}

dt_poll dt_csv_cut(dt_csv_rows *rows, uint32_t max_rows, dt_fuel *fuel) {
    if (rows->size > 0 || rows->scanner.at == 0) {
        bool after_return = rows->size > 0 && dt_csv_text(rows)[rows->size] == '\r';
        rows->scanner = (dt_csv_scanner){.ends = rows->scanner.ends, .at = 1, .after_return = after_return};
        rows->window->start += rows->size;
        rows->size = rows->count = rows->judged_quote = 0;
    }
    if (!rows->header_size) rows->header_tail = 1; /* With an empty mask, no row matches. */
    if (rows->ended_early)
        max_rows = DT_MIN(max_rows, ROWS_AFTER_FAULT); /* The next may end early too, and waste its scan. */
    dt_poll poll = scan_rows(rows, rows->width ? max_rows : 1, fuel);
    if (poll != DT_POLL_READY) return poll;
    rows->ended_early = false;
    if (rows->width == 0) return cut_first_row(rows);
    uint32_t row_count = DT_MIN(rows->scanner.row_count, max_rows);
    rows->is_regular = check_regular(rows);
    if (!rows->is_regular) return dt_csv_judge_rows(rows, row_count, fuel);
    rows->count = row_count;
    rows->rows_above = DT_MIN(rows->rows_above + row_count, DT_UNKNOWN_ROW_COUNT);
    rows->size = rows->ends[(size_t)row_count * rows->width];
    dt_burn(fuel, 2 * row_count + (rows->scanner.has_breaks ? rows->size / 2 : 0));
    return DT_POLL_READY;
}

/* Narrows bounds to what lies within padding and quotes, when these need more than a look at the first byte.
 * A field such as "Weird Al" Yankovic is taken as it is spelled. */
static void narrow_with_care(const dt_csv_rows *rows, uint32_t bounds[2]) {
    const dt_dialect *dialect = &rows->dialect;
    const char *text = dt_csv_text(rows), *start = text + bounds[0] + 1, *end = text + bounds[1];
    while (dialect->is_padded && start < end && *start == ' ') start++;
    while (dialect->is_aligned && start < end && end[-1] == ' ') end--;
    dt_slice value = {start, (size_t)(end - start)};
    if (!rows->scanner.has_odd_quotes) {
        if (start < end && *start == dialect->quote) value = (dt_slice){start + 1, value.size - 2};
    } else if (dt_holds_byte(value, dialect->quote)) {
        dt_csv_field field = dt_csv_read_field(&start, end, dialect);
        if (dt_csv_is_well_quoted(&field)) value = field.content;
    }
    bounds[0] = (uint32_t)(value.data - 1 - text);
    bounds[1] = (uint32_t)(value.data + value.size - text);
}

dt_fields dt_csv_fields(const dt_csv_rows *rows, uint32_t position, uint32_t *scratch) {
    const char *text = dt_csv_text(rows), quote = rows->dialect.quote;
    const uint32_t count = rows->count, width = rows->width;
    dt_fields fields = {.text = text,
                        .size = rows->size,
                        .bounds = rows->ends + position,
                        .stride = width,
                        .count = count,
                        .quote = quote,
                        .has_quoted = rows->scanner.has_quotes,
                        .escape = rows->dialect.escape,
                        .has_formulas = rows->scanner.has_odd_quotes && rows->dialect.delimiter != '=',
                        .has_escapes = rows->scanner.has_escapes};
    bool needs_care = rows->dialect.is_padded || rows->scanner.has_odd_quotes;
    if (rows->is_regular && !needs_care) {
        if (!fields.has_quoted && (position > 0 || !rows->has_returns)) return fields;
        const uint32_t *ends = fields.bounds;
        for (uint32_t *out = scratch; out < scratch + 2 * count; out += 2, ends += width) {
            uint32_t opening = position == 0 ? dt_csv_row_opening(text, ends) : ends[0];
            uint32_t is_quoted = text[opening + 1] == quote;
            out[1] = ends[1] - is_quoted;
            out[0] = opening + is_quoted;
        }
    } else {
        for (uint32_t row = 0, *out = scratch; row < count; row++, out += 2) {
            struct dt_csv_place place =
                rows->is_regular ? (struct dt_csv_place){row * width, width} : rows->places[row];
            dt_bound_nothing(out);
            if (position >= place.width) continue;
            out[0] = dt_csv_row_opening(text, rows->ends + place.first + position);
            out[1] = rows->ends[place.first + position + 1];
            narrow_with_care(rows, out);
        }
    }
    fields.bounds = scratch;
    fields.stride = 2;
    return fields;
}

void dt_csv_rows_clear(dt_csv_rows *rows) {
    dt_free(rows->ends);
    dt_free(rows->places);
    *rows = (dt_csv_rows){0};
}
