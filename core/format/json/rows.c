/* rows.c: what lies between rows, and rows that do not fit in the text in sight.
 * Parsing goes a stretch at a time. A row that runs past the stretch waits for the next cut; as the first of a cut it
 * goes on member by member, and a single value that is longer still is walked. */
/* Optimise: rows */
#include "base/utf8.h"
#include "format/json/row.h"

static bool is_in_envelope(const dt_json_rows *rows) {
    return rows->place == DT_JSON_OUTSIDE && rows->envelope.path.data;
}

/* Moves `rows->size` over white space and punctuation. READ if a row is next. */
static dt_json_outcome seek_row(dt_json_rows *rows, const char *end) {
    const char *text = dt_json_text(rows), *at = text + rows->size + 1;
    if (rows->place == DT_JSON_BAD_LINE) {
        while (at < end && !dt_is_line_end(*at)) at++;
        if (at < end) rows->place = DT_JSON_OUTSIDE;
    }
    for (;; at++) {
        at = dt_json_skip_space(at, end);
        rows->size = (uint32_t)(at - 1 - text);
        if (at >= end || is_in_envelope(rows)) return DT_JSON_CUT_OFF;
        if (rows->place == DT_JSON_OUTSIDE && rows->arrays_hold_rows) {
            if (*at != '[') return dt_json_refuse(rows, at, end, "expected nothing after the array");
            rows->place = DT_JSON_FIRST_ELEMENT;
        } else if (*at == ']' && (rows->place == DT_JSON_FIRST_ELEMENT || rows->place == DT_JSON_AFTER_ELEMENT)) {
            rows->place = DT_JSON_OUTSIDE;
        } else if (rows->place == DT_JSON_AFTER_ELEMENT) {
            if (*at != ',') return dt_json_refuse(rows, at, end, "expected ',' or ']'");
            rows->place = DT_JSON_ELEMENT;
        } else {
            return *at == ']' && rows->arrays_hold_rows
                       ? dt_json_refuse(rows, at, end, "a comma before the closing bracket")
                       : DT_JSON_READ;
        }
    }
}

/* A bad line can be passed over. In an array there is no telling where the next row starts. */
static DT_COLD dt_poll reject_row(dt_json_rows *rows) {
    dt_window *window = rows->window;
    const char *text = dt_json_text(rows), *end = text + 1 + dt_window_size(window);
    const char *at = text + rows->problem_at, *row = text + rows->size + 1;
    /* A line that stops short is noticed only on the next. */
    bool is_on_first_line = at < end - 1 && dt_count_line_ends(row, (size_t)(at - row) + 1, 0) == 0;
    const char *place = rows->arrays_hold_rows || is_on_first_line ? at : row;
    size_t shown = 0;
    while (shown < 40 && place + shown < end && !dt_is_line_end(place[shown])) shown++;
    while (place + shown < end && dt_utf8_is_continuation(place[shown])) shown++;
    dt_quoted found = dt_quote((dt_slice){place, shown});
    rows->member = 0;
    rows->is_walking = rows->has_walked = false;
    if (rows->arrays_hold_rows) {
        dt_window_word(window, place, window->bytes.context->error, DT_BAD_DATA, "invalid JSON at %s: %s", found.text,
                       rows->problem);
        return DT_POLL_FAILED;
    }
    rows->place = DT_JSON_BAD_LINE;
    bool skips = dt_window_skips(window, place, "invalid JSON at %s: %s; repair it", found.text, rows->problem);
    return skips ? DT_POLL_READY : DT_POLL_FAILED;
}

static dt_poll fill(dt_json_rows *rows, dt_fuel *fuel) {
    dt_poll poll = dt_window_fill(rows->window, fuel);
    dt_window *window = rows->window;
    if (window->is_overfull && !rows->arrays_hold_rows && rows->shape == DT_JSON_OBJECT_ROWS && rows->member) {
        size_t size = DT_MIN(dt_window_size(window) + 1 - rows->member, (size_t)DT_JSON_STRETCH_BYTES);
        dt_json_suggest_path((dt_slice){dt_json_text(rows) + rows->member, size}, window->bytes.context->error);
    }
    bool is_between = !rows->member && rows->place == DT_JSON_OUTSIDE && rows->envelope.part == DT_BEFORE_DOCUMENT;
    if (poll != DT_POLL_DONE || is_between) return poll;
    rows->problem = "the file is cut short";
    rows->problem_at = (uint32_t)dt_window_size(rows->window);
    return reject_row(rows);
}

static dt_poll keep_walking(dt_json_rows *rows, dt_fuel *fuel) {
    size_t before = rows->walk.at, available = dt_window_size(rows->window) + 1;
    size_t stop = DT_MIN(available, before + DT_JSON_STRETCH_BYTES);
    rows->has_walked = dt_json_walk_on(&rows->walk, dt_json_text(rows), stop);
    rows->is_walking = !rows->has_walked;
    dt_burn(fuel, 3 * (stop - before));
    if (rows->has_walked || (!rows->walk.problem && rows->walk.at > before)) return DT_POLL_READY;
    if (!rows->walk.problem && stop == available) return fill(rows, fuel);
    rows->problem = rows->walk.problem ? rows->walk.problem : "a number that is too long";
    rows->problem_at = (uint32_t)rows->walk.at;
    return reject_row(rows);
}

static dt_poll pass_envelope(dt_json_rows *rows, dt_fuel *fuel) {
    dt_window *window = rows->window;
    dt_context *context = window->bytes.context;
    dt_json_walk *walk = &rows->envelope.walk;
    size_t stop = DT_MIN(dt_window_size(window), (size_t)DT_JSON_STRETCH_BYTES);
    bool may_wait = stop < DT_JSON_STRETCH_BYTES;
    dt_error reason;
    walk->at = 0;
    dt_envelope_outcome outcome =
        dt_json_pass_envelope(&rows->envelope, dt_window_text(window), stop, may_wait, context->memory, &reason);
    dt_burn(fuel, 200 + 4 * walk->at);
    bool is_stuck = outcome == DT_ENVELOPE_CUT_OFF && walk->at == 0;
    if (is_stuck && may_wait) return fill(rows, fuel);
    if (is_stuck || outcome == DT_ENVELOPE_BAD_JSON) {
        rows->problem = is_stuck ? "a number that is too long" : walk->problem;
        rows->problem_at = (uint32_t)walk->at + 1;
        return reject_row(rows);
    }
    if (outcome == DT_ENVELOPE_NO_MEMORY) return dt_poll_no_memory(context);
    if (outcome == DT_ENVELOPE_NO_ROWS) {
        dt_window_word(window, dt_window_text(window) + walk->at, context->error, DT_BAD_DATA, "%s", reason.message);
        return DT_POLL_FAILED;
    }
    if (outcome == DT_ENVELOPE_AT_ROWS) rows->place = DT_JSON_FIRST_ELEMENT;
    rows->size = (uint32_t)walk->at;
    return DT_POLL_READY;
}

/* The first row of a cut has made no progress in a stretch that ended at `stop`. */
static dt_poll get_unstuck(dt_json_rows *rows, uint32_t stop, dt_fuel *fuel) {
    if (stop > dt_window_size(rows->window) && stop - rows->member < DT_JSON_STRETCH_BYTES) return fill(rows, fuel);
    if (!rows->value) {
        rows->problem = "a key that is too long";
        rows->problem_at = rows->member;
        return reject_row(rows);
    }
    rows->walk = (dt_json_walk){.at = rows->value};
    rows->is_walking = true;
    return DT_POLL_READY;
}

/* For a row that has just been read. */
static DT_COLD bool skips_damaged_row(dt_json_rows *rows) {
    const char *damage = memchr(dt_json_text(rows) + rows->size + 1, DT_UNDECODED, rows->member - 1 - rows->size);
    if (!damage) return false;
    rows->has_skipped = dt_window_skips_damage(rows->window, damage);
    rows->size = rows->member - 1;
    rows->member = 0;
    return true;
}

static dt_poll read_stretch(dt_json_rows *rows, uint32_t max_rows, dt_fuel *fuel) {
    uint32_t from = rows->member ? rows->member : 1;
    uint32_t stop = DT_MIN((uint32_t)dt_window_size(rows->window) + 1, from + DT_JSON_STRETCH_BYTES);
    uint32_t enough = (uint32_t)DT_MAX(rows->window->bytes.context->batch_bytes / 2, (size_t)1);
    const char *end = dt_json_text(rows) + stop;
    const bool may_be_damaged = dt_window_is_damaged(rows->window);
    dt_json_outcome result = DT_JSON_READ;
    while (rows->count < DT_MIN(max_rows, rows->most_rows) && rows->size < DT_MIN(enough, stop)) {
        if (!rows->member) result = seek_row(rows, end);
        if (rows->count == 0 && rows->size > 0 && result != DT_JSON_BAD) break; /* A first row starts the text. */
        if (result == DT_JSON_READ) result = dt_json_read_row(rows, end);
        if (result != DT_JSON_READ) break;
        if (rows->arrays_hold_rows) rows->place = DT_JSON_AFTER_ELEMENT;
        if (may_be_damaged && skips_damaged_row(rows)) break;
        rows->size = rows->member - 1;
        rows->member = 0;
        rows->count++;
    }
    uint32_t reached = DT_MAX(DT_MAX(rows->size, rows->member), from);
    dt_burn(fuel, 200 + 2 * (DT_MIN(reached, stop) - from) + rows->count * rows->width);
    if (result == DT_JSON_FAILED) return DT_POLL_FAILED;
    if (rows->count > 0) rows->member = 0;
    if (rows->count > 0 || (rows->size > 0 && result != DT_JSON_BAD)) return DT_POLL_READY;
    if (result == DT_JSON_BAD) return reject_row(rows);
    if (rows->member > from) return DT_POLL_READY;
    dt_burn(fuel, 2 * (stop - from));
    return rows->member ? get_unstuck(rows, stop, fuel) : fill(rows, fuel);
}

dt_poll dt_json_cut(dt_json_rows *rows, uint32_t max_rows, dt_fuel *fuel) {
    if (rows->count > 0 || rows->has_skipped) dt_json_start_cut(rows);
    rows->window->start += rows->size;
    rows->size = rows->count = 0;
    if (!dt_json_widen(rows)) return dt_poll_no_memory(rows->window->bytes.context);
    if (dt_window_size(rows->window) == 0) return fill(rows, fuel);
    if (is_in_envelope(rows)) return pass_envelope(rows, fuel);
    return rows->is_walking ? keep_walking(rows, fuel) : read_stretch(rows, max_rows, fuel);
}

void dt_json_rows_clear(dt_json_rows *rows) {
    dt_name_table_clear(&rows->slots);
    dt_arena_clear(&rows->unused_names);
    dt_free(rows->keys);
    dt_free(rows->bounds);
    *rows = (dt_json_rows){0};
}
