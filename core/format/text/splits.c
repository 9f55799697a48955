/* splits.c: the byte stream runs dry at the end of a split. A cutter asks for more text only when it has no whole row
 * left, so what it holds then is the start of the next split's first row. */
#include "format/text/splits.h"

#define LEAST_SPLIT_BYTES (4 * DT_KIB)
#define LOOK_BACK_BYTES DT_KIB

/* What a bookmark keeps besides its place, in `state`. */
enum { AFTER_RETURN = 1, JSON_PLACE_SHIFT = 8, JSON_SHAPE_SHIFT = 16, ROWS_ABOVE_SHIFT = 24 };

/* A place in the text must be the same place in the file. A bookmark has no room for the way into a JSON path. */
static bool can_be_cut(const dt_input *input, const dt_read_settings *settings) {
    const dt_origin *origin = &input->origin;
    bool has_plain_offsets =
        !dt_encoding_of(origin->mark, settings->encoding) && settings->on_error != DT_ON_ERROR_REPLACE;
    return has_plain_offsets && !settings->json_path.data && dt_text_file_of(input)->layout.format &&
           dt_origin_can_seek(origin);
}

uint32_t dt_paths_cut(dt_paths *paths, const dt_read_settings *settings, uint32_t wanted) {
    uint64_t total = 0;
    for (uint32_t i = 0; i < paths->count; i++) total += paths->inputs[i]->origin.size;
    uint64_t split_bytes = wanted ? DT_MAX(total / wanted, (uint64_t)LEAST_SPLIT_BYTES) : UINT64_MAX;
    uint32_t count = 0;
    for (uint32_t i = 0; i < paths->count; i++) {
        dt_input *input = paths->inputs[i];
        dt_text_file *file = input->state;
        uint64_t pieces = can_be_cut(input, settings) ? input->origin.size / split_bytes : 1;
        file->first_split = count;
        file->split_count = (uint32_t)DT_MAX(pieces, UINT64_C(1));
        file->split_bytes = input->origin.size / file->split_count;
        count += file->split_count;
    }
    return count;
}

uint32_t dt_paths_find_split(const dt_paths *paths, uint32_t split) {
    uint32_t low = 0;
    for (uint32_t high = paths->count; high - low > 1;) {
        uint32_t middle = low + (high - low) / 2;
        *(dt_text_file_of(paths->inputs[middle])->first_split <= split ? &low : &high) = middle;
    }
    return low;
}

/* ---- Bookmarks ---- */

/* For the place `used` bytes into the window. */
static dt_bookmark bookmark_at(const dt_file_rows *rows, size_t used, uint32_t split, dt_fuel *fuel) {
    const dt_window *window = &rows->window;
    const char *text = dt_window_text(window) + used;
    size_t rest = dt_window_size(window) - used;
    bool after_return = used ? text[-1] == '\r' : !rest && window->last_byte == '\r';
    uint64_t state = (after_return ? AFTER_RETURN : 0) | (uint64_t)rows->json.place << JSON_PLACE_SHIFT |
                     (uint64_t)rows->json.shape << JSON_SHAPE_SHIFT | rows->csv.rows_above << ROWS_ABOVE_SHIFT;
    dt_burn(fuel, rest / 2);
    return (dt_bookmark){split, window->bytes.offset - window->undecoded - rest,
                         window->line_ends - dt_count_line_ends(text, rest, after_return ? '\r' : '\n'), state};
}

static void go_to(dt_file_rows *rows, dt_bookmark place) {
    bool after_return = place.state & AFTER_RETURN;
    dt_window_seek(&rows->window, place.offset, place.line_ends, after_return ? '\r' : '\n');
    rows->csv.rows_above = place.state >> ROWS_ABOVE_SHIFT;
    rows->csv.size = rows->csv.count = rows->csv.judged_quote = 0;
    rows->csv.scanner = (dt_csv_scanner){.ends = rows->csv.scanner.ends, .at = 1, .after_return = after_return};
    rows->json.place = (uint8_t)(place.state >> JSON_PLACE_SHIFT);
    rows->json.shape = (uint8_t)(place.state >> JSON_SHAPE_SHIFT);
}

/* ---- Scanning ---- */

static void stop_before(dt_file_rows *rows, uint32_t split) {
    const dt_text_file *file = rows->file;
    uint32_t index = split - file->first_split;
    rows->window.bytes.limit = index < file->split_count ? index * file->split_bytes : 0;
}

static void start_reading(dt_split_scan *scan, dt_file_rows *rows) {
    scan->state = DT_SPLIT_READING;
    rows->window.counts_repairs = scan->counts_repairs;
    stop_before(rows, scan->end);
}

static void set_out(dt_split_scan *scan, dt_file_rows *rows) {
    go_to(rows, scan->start);
    if (scan->start.split == scan->first) {
        start_reading(scan, rows);
        return;
    }
    scan->state = DT_SPLIT_SKIPPING;
    rows->window.counts_repairs = false;
    stop_before(rows, scan->first);
}

/* Only a task jumps, since a job that has passed the lines before can also number them. */
static bool jumps_to_lines(const dt_split_scan *scan, const dt_file_rows *rows) {
    return scan->source->detected_schema.size && scan->source->has_a_row_per_line &&
           rows->layout.format != DT_FORMAT_JSON;
}

static void look_before(dt_split_scan *scan, dt_file_rows *rows, uint64_t end) {
    if (end <= scan->start.offset) {
        set_out(scan, rows);
        return;
    }
    scan->state = DT_SPLIT_LOOKING_BACK;
    scan->look_start = end - DT_MIN(end - scan->start.offset, (uint64_t)LOOK_BACK_BYTES);
    scan->look_end = end;
    dt_byte_stream_seek(&rows->window.bytes, scan->look_start);
}

/* Moves `start` past each line end that it sees, which also ends the search after these bytes. */
static dt_poll look_back(dt_split_scan *scan, dt_file_rows *rows, dt_fuel *fuel) {
    dt_byte_stream *stream = &rows->window.bytes;
    char bytes[LOOK_BACK_BYTES];
    uint64_t offset = stream->offset;
    size_t moved;
    dt_poll poll = dt_byte_stream_read(stream, bytes, (size_t)(scan->look_end - offset), &moved, fuel);
    if (poll != DT_POLL_READY) return poll;
    for (size_t i = 0; i < moved; i++) {
        if (!dt_is_line_end(bytes[i])) continue;
        rows->window.lines_count_from = scan->start.offset = offset + i + 1;
        scan->start.line_ends = 0;
        scan->start.state = (scan->start.state & ~(uint64_t)AFTER_RETURN) | (bytes[i] == '\r' ? AFTER_RETURN : 0);
        scan->start.state |= DT_UNKNOWN_ROW_COUNT << ROWS_ABOVE_SHIFT;
    }
    if (stream->offset == scan->look_end) look_before(scan, rows, scan->look_start);
    return DT_POLL_READY;
}

/* At a split's end. The next task starts after the last line end, so the row that is left over must have none. */
static dt_poll check_row_is_a_line(const dt_window *window) {
    const char *row = dt_window_text(window), *end = row + dt_window_size(window);
    while (row < end && (dt_is_line_end(*row) || *row == ' ' || *row == '\t')) row++;
    for (const char *at = row; at < end; at++) {
        if (!dt_is_line_end(*at)) continue;
        dt_window_word(window, row, window->bytes.context->error, DT_BAD_DATA,
                       "this row has a line break in it; leave out multiline = false, so that files are read whole");
        return DT_POLL_FAILED;
    }
    return DT_POLL_DONE;
}

static dt_poll leave_top(dt_split_scan *scan, dt_file_rows *rows, dt_fuel *fuel) {
    dt_window *window = &rows->window;
    dt_poll poll = dt_file_rows_pass_header(rows, fuel);
    if (poll == DT_POLL_READY && !window->knows_head) poll = dt_window_fill(window, fuel);
    if (poll != DT_POLL_READY) return poll;
    uint32_t top = rows->file->first_split;
    scan->counts_repairs = window->counts_repairs;
    if (window->bytes_ended) { /* Its first line is its last, and the text has a line end that the file lacks. */
        scan->state = DT_SPLIT_READING;
        return scan->first == top ? DT_POLL_READY : DT_POLL_DONE;
    }
    scan->start = scan->source->bookmark;
    if (scan->start.split <= top || scan->start.split > scan->first || scan->source->detected_schema.size) {
        scan->start = bookmark_at(rows, rows->csv.size, top, fuel);
    }
    bool jumps = scan->start.split != scan->first && jumps_to_lines(scan, rows);
    look_before(scan, rows, jumps ? (scan->first - top) * rows->file->split_bytes : 0);
    return DT_POLL_READY;
}

dt_poll dt_split_scan_cut(dt_split_scan *scan, dt_file_rows *rows, uint32_t max_rows, dt_fuel *fuel) {
    if (scan->state == DT_SPLIT_AT_TOP) return leave_top(scan, rows, fuel);
    if (scan->state == DT_SPLIT_LOOKING_BACK) return look_back(scan, rows, fuel);
    bool is_skipping = scan->state == DT_SPLIT_SKIPPING;
    dt_poll poll = dt_file_rows_cut(rows, is_skipping ? DT_CUT_ROWS : max_rows, fuel);
    if (is_skipping) rows->count = 0;
    if (poll != DT_POLL_WAIT_INPUT) return poll;

    /* An LF that has not ended a row is the second half of a CR LF. */
    size_t used = dt_window_size(&rows->window) && *dt_window_text(&rows->window) == '\n';
    scan->source->bookmark = bookmark_at(rows, used, is_skipping ? scan->first : scan->end, fuel);
    if (!is_skipping) return jumps_to_lines(scan, rows) ? check_row_is_a_line(&rows->window) : DT_POLL_DONE;
    start_reading(scan, rows);
    return DT_POLL_READY;
}
