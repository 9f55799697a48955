/* csv_rows.c: from the scanner's offsets to rows.
 *
 * Offsets count from the byte before the window's text, so they hold when the window moves. What was scanned beyond
 * the rows of one cut is scanned again by the next. When every row has the header's width, which one comparison a row
 * shows, the offsets are a table as they stand. Otherwise each row is looked at: short, long, blank or a comment. */
#include "format/csv_rows.h"

enum { USUAL_ENDS = 8192, MOST_USUAL_ENDS = 28000, WANTED_ROWS = 32 };

static const char *text_of(const dt_csv_rows *rows) { return dt_window_text(rows->window) - 1; }

/* The offset of the byte before a row's first field, which is the LF if the row above ended with CR LF. */
static inline uint32_t row_opening(const char *text, const uint32_t *ends) {
    return ends[0] + ((text[ends[0] + 1] == '\n') & (ends[1] > ends[0] + 1));
}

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

static DT_COLD dt_poll fail_open_quote(const dt_csv_rows *rows) {
    const char *field = text_of(rows) + rows->ends[rows->scanner.count] + 1;
    field += *field == '\n';
    dt_window_word(rows->window, field, rows->window->bytes.context->error, DT_BAD_DATA,
                   "a quote opens here and is never closed; the file may be cut short, or pass quote = \"\" if its "
                   "quotes are ordinary characters");
    return DT_POLL_FAILED;
}

static DT_COLD dt_poll fail_too_wide(const dt_csv_rows *rows) {
    dt_window_word(rows->window, dt_window_text(rows->window), rows->window->bytes.context->error, DT_BAD_DATA,
                   "the row has more than %d fields, which is the limit on columns; check the delimiter option",
                   DT_MAX_COLUMNS);
    return DT_POLL_FAILED;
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
        } else if (scanner->at > dt_window_size(rows->window)) {
            poll = dt_window_fill(rows->window, fuel);
        }
        if (poll == DT_POLL_DONE && scanner->state == DT_CSV_QUOTED) return fail_open_quote(rows);
        if (poll != DT_POLL_READY) return poll;
        if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
        uint32_t at = scanner->at, count = scanner->count;
        uint32_t stop = DT_MIN((uint32_t)dt_window_size(rows->window) + 1, at + step);
        dt_csv_scan(scanner, &rows->dialect, context->simd, text_of(rows), stop, rows->capacity, max_rows);
        dt_burn(fuel, 100 + (scanner->at - at) / 4 + (scanner->count - count));
    }
    return DT_POLL_READY;
}

/* The scanner found so many line ends; if there is one at the end of each row's worth of fields, there are no others.
 */
static bool check_regular(dt_csv_rows *rows) {
    const char *text = text_of(rows), delimiter = rows->dialect.delimiter;
    const uint32_t width = rows->width, row_count = rows->scanner.row_count;
    if (rows->scanner.has_strays || (uint64_t)row_count * width > rows->scanner.count) return false;
    const uint32_t blank_size = width == 1 ? 0 : (rows->dialect.is_padded ? 2 * width : width) + 1;
    bool is_odd = false, has_returns = text[1] == '\n';
    for (const uint32_t *ends = rows->ends; ends < rows->ends + (size_t)row_count * width; ends += width) {
        is_odd |= (text[ends[width]] == delimiter) | (ends[width] - ends[0] <= blank_size);
        has_returns |= text[ends[width]] == '\r';
    }
    rows->has_returns = has_returns;
    return !is_odd;
}

static bool holds_nothing(const char *at, const char *end, char delimiter, char quote) {
    while (at < end && (*at == delimiter || *at == ' ' || *at == '\t' || *at == quote)) at++;
    return at == end;
}

static const char *skip_padding(const char *at, const char *end, const dt_dialect *dialect) {
    while (dialect->is_padded && at < end && *at == ' ') at++;
    return at;
}

/* Of a field that starts with a quote. */
static const char *closing_quote(const char *at, const char *end) {
    for (char quote = *at++;; at += 2) {
        at = memchr(at, quote, (size_t)(end - at));
        if (at[1] != quote) return at;
    }
}

/* A field such as "Weird Al" Yankovic is taken as it is spelled. That is safe unless its quotes hide a separator. */
static const char *find_broken_quotes(const dt_csv_rows *rows, const char *start, const uint32_t *ends,
                                      uint32_t width) {
    const dt_dialect *dialect = &rows->dialect;
    for (uint32_t i = 1; i <= width; i++) {
        const char *end = text_of(rows) + ends[i], *field = skip_padding(start, end, dialect);
        start = end + 1;
        if (*field != dialect->quote) continue;
        const char *closing = closing_quote(field, end);
        if (holds_nothing(closing + 1, end, ' ', ' ')) continue;
        for (const char *at = field; at < closing; at++) {
            if (*at == dialect->delimiter || dt_is_line_end(*at)) return field;
        }
    }
    return NULL;
}

/* A quote that was left open runs on to the next one in the file. If the lines between have the delimiters of rows,
 * the bad row ends with its own line, whose offset this gives. Otherwise 0. */
static uint32_t find_swallowed_rows(const dt_csv_rows *rows, const char *at, const char *end) {
    const char *line_end = NULL;
    uint64_t lines = 0, delimiters = 0;
    for (; at < end; at++) {
        if (!line_end && dt_is_line_end(*at)) line_end = at;
        lines += dt_is_line_end(*at) && !dt_is_line_end(at[1]);
        delimiters += line_end && *at == rows->dialect.delimiter;
    }
    return line_end && 2 * delimiters >= lines * (rows->width - 1) ? (uint32_t)(line_end - text_of(rows)) : 0;
}

/* READY for a row to keep, DONE for one to pass over. */
static dt_poll judge_row(dt_csv_rows *rows, const uint32_t *ends, uint32_t width) {
    const dt_dialect *dialect = &rows->dialect;
    const char *text = text_of(rows), *start = text + row_opening(text, ends) + 1, *end = text + ends[width];
    if (rows->width > 1 && holds_nothing(start, end, dialect->delimiter, DT_NO_BYTE)) return DT_POLL_DONE;
    if (width != rows->width && (*start == dialect->comment || (width == 1 && memcmp(start, "# ", 2) == 0))) {
        return DT_POLL_DONE;
    }
    const char *broken = rows->scanner.has_strays ? find_broken_quotes(rows, start, ends, width) : NULL;
    bool skips;
    if (broken) {
        rows->early_end = find_swallowed_rows(rows, broken, end);
        skips = dt_window_skips(rows->window, broken,
                                "text follows the closing quote of the field %s; double the quotes within it, pass "
                                "quote = \"\" if quotes are ordinary characters",
                                dt_quote((dt_slice){broken, (size_t)(end - broken)}).text);
    } else if (width > rows->width &&
               !holds_nothing(text + ends[rows->width], end, dialect->delimiter, dialect->quote)) {
        skips = dt_window_skips(rows->window, start,
                                "the row has %u fields where the table has %u: %s; quote the fields that hold a "
                                "delimiter, check the delimiter and skip options",
                                width, rows->width, dt_quote((dt_slice){start, (size_t)(end - start)}).text);
    } else {
        return DT_POLL_READY;
    }
    return skips ? DT_POLL_DONE : DT_POLL_FAILED;
}

static uint32_t width_of_row(const dt_csv_rows *rows, uint32_t first) {
    const char *text = text_of(rows);
    uint32_t width = 1;
    while (text[rows->ends[first + width]] == rows->dialect.delimiter) width++;
    return width;
}

static dt_poll place_rows(dt_csv_rows *rows, uint32_t row_count, dt_fuel *fuel) {
    dt_context *context = rows->window->bytes.context;
    if (!rows->places) rows->places = dt_alloc(context->memory, DT_CUT_ROWS * sizeof *rows->places);
    if (!rows->places) return dt_poll_no_memory(context);
    uint32_t first = 0;
    for (uint32_t row = 0; row < row_count && !rows->early_end; row++) {
        uint32_t width = width_of_row(rows, first);
        dt_poll verdict = judge_row(rows, rows->ends + first, width);
        if (verdict == DT_POLL_FAILED) return verdict;
        if (verdict == DT_POLL_READY) rows->places[rows->count++] = (struct dt_csv_place){first, width};
        first += width;
    }
    rows->size = rows->early_end ? rows->early_end : rows->ends[first];
    dt_burn(fuel, 20 * row_count + 2 * first + (rows->scanner.has_strays ? rows->ends[first] : 0));
    return DT_POLL_READY;
}

dt_poll dt_csv_cut(dt_csv_rows *rows, uint32_t max_rows, dt_fuel *fuel) {
    if (rows->size > 0 || rows->scanner.at == 0) {
        bool after_return = rows->size > 0 && text_of(rows)[rows->size] == '\r';
        rows->scanner = (dt_csv_scanner){.ends = rows->scanner.ends, .at = 1, .after_return = after_return};
        rows->window->start += rows->size;
        rows->size = rows->count = 0;
    }
    if (rows->early_end) max_rows = DT_MIN(max_rows, WANTED_ROWS); /* The next may end early too, and waste its scan. */
    dt_poll poll = scan_rows(rows, rows->width ? max_rows : 1, fuel);
    if (poll != DT_POLL_READY) return poll;
    rows->early_end = 0;
    if (rows->width == 0) {
        rows->width = width_of_row(rows, 0);
        if (rows->width > DT_MAX_COLUMNS) return fail_too_wide(rows);
        rows->is_regular = rows->has_returns = true;
        max_rows = 1;
    } else {
        rows->is_regular = check_regular(rows);
    }
    uint32_t row_count = DT_MIN(rows->scanner.row_count, max_rows);
    if (!rows->is_regular) return place_rows(rows, row_count, fuel);
    rows->count = row_count;
    rows->size = rows->ends[(size_t)row_count * rows->width];
    dt_burn(fuel, 2 * row_count);
    return DT_POLL_READY;
}

/* Narrows bounds to what lies within padding and quotes, when these need more than a look at the first byte. */
static void narrow_with_care(const dt_csv_rows *rows, uint32_t bounds[2]) {
    const char *text = text_of(rows), *end = text + bounds[1];
    const char *start = skip_padding(text + bounds[0] + 1, end, &rows->dialect);
    bounds[0] = (uint32_t)(start - 1 - text);
    if (start == end || *start != rows->dialect.quote) return;
    const char *closing = rows->scanner.has_strays ? closing_quote(start, end) : end - 1;
    if (!holds_nothing(closing + 1, end, ' ', ' ')) return;
    bounds[0]++;
    bounds[1] = (uint32_t)(closing - text);
}

dt_fields dt_csv_fields(const dt_csv_rows *rows, uint32_t position, uint32_t *scratch) {
    const char *text = text_of(rows), quote = rows->dialect.quote;
    const uint32_t count = rows->count, width = rows->width;
    dt_fields fields = {.text = text,
                        .size = rows->size,
                        .bounds = rows->ends + position,
                        .stride = width,
                        .count = count,
                        .quote = quote,
                        .has_quoted = rows->scanner.has_quotes,
                        .marks_text = rows->dialect.quotes_mark_text && rows->scanner.has_quotes,
                        .has_escapes = rows->scanner.has_escapes};
    bool needs_care = rows->dialect.is_padded || rows->scanner.has_strays;
    if (rows->is_regular && !needs_care) {
        if (!fields.has_quoted && (position > 0 || !rows->has_returns)) return fields;
        const uint32_t *ends = fields.bounds;
        for (uint32_t *out = scratch; out < scratch + 2 * count; out += 2, ends += width) {
            uint32_t opening = position == 0 ? row_opening(text, ends) : ends[0];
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
            out[0] = row_opening(text, rows->ends + place.first + position);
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
