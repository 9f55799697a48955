/* json_rows.c: one pass that checks the grammar and notes where each column's value lies.
 *
 * Each key remembers what followed its value last time, up to the next value, such as `, "name": `. So the usual key
 * costs one masked comparison and no hashing.
 * A stretch of parsing sees at most STRETCH_BYTES. A row that runs past that waits for the next cut; as the first of a
 * cut it goes on member by member, and a single value that is longer still is walked. */
#include "format/json_rows.h"

#include "base/digits.h"
#include "base/utf8.h"

enum { STRETCH_BYTES = 40 * 1024, USUAL_CELLS = 6144, LEAD_BYTES = 56 };
enum { HAS_STRING = 1, HAS_ESCAPES = 2, HAS_NESTED = 4 };

typedef struct dt_json_key {
    char lead[LEAD_BYTES];
    uint16_t lead_size; /* 0 while there is none. */
    uint16_t kinds;     /* Of its values in this cut. */
    uint32_t next;      /* The key in that lead. */
} dt_json_key;

typedef enum outcome { OUTCOME_READ, OUTCOME_CUT_OFF, OUTCOME_BAD, OUTCOME_FAILED } outcome;

static const char *text_of(const dt_json_rows *rows) { return dt_window_text(rows->window) - 1; }
static uint32_t offset_of(const dt_json_rows *rows, const char *at) { return (uint32_t)(at - text_of(rows)); }
static uint32_t *current_row(const dt_json_rows *rows) { return rows->bounds + 2 * (size_t)rows->count * rows->width; }

static outcome refuse(dt_json_rows *rows, const char *at, const char *end, const char *problem) {
    rows->problem = problem;
    rows->problem_at = offset_of(rows, at);
    return at >= end ? OUTCOME_CUT_OFF : OUTCOME_BAD;
}

/* ---- Keys ---- */

/* Only while there is no whole row, because it changes the stride. */
static bool widen(dt_json_rows *rows) {
    dt_memory *memory = rows->window->bytes.context->memory;
    uint32_t width = dt_columns_count(rows->columns);
    if (width >= rows->capacity) {
        uint32_t capacity = DT_MIN(2 * width + 16, DT_MAX_COLUMNS + 1U);
        dt_json_key *keys = dt_resize(memory, rows->keys, capacity * sizeof *keys);
        if (!keys) return false;
        if (!rows->keys) keys[0] = (dt_json_key){.next = 0};
        rows->keys = keys;
        uint32_t *bounds =
            dt_resize(memory, rows->bounds, 2 * sizeof *bounds * DT_MAX(capacity, (uint32_t)USUAL_CELLS));
        if (!bounds) return false;
        rows->bounds = bounds;
        rows->capacity = capacity;
    }
    for (; rows->width < width; rows->width++) {
        rows->keys[rows->width + 1] = (dt_json_key){.next = 0};
        dt_bound_nothing(rows->bounds + 2 * rows->width);
    }
    rows->most_rows = DT_MAX(USUAL_CELLS / DT_MAX(width, 1U), 1U);
    return true;
}

static DT_ALWAYS_INLINE bool lead_is_at(const dt_json_key *key, const char *at, const char *end) {
    size_t size = key->lead_size;
    if (size == 0 || size >= (size_t)(end - at)) return false;
    uint64_t differences = 0;
    size_t i = 0;
    for (; i + 8 < size; i += 8) differences |= dt_load64(at + i) ^ dt_load64(key->lead + i);
    return !(differences | (dt_load64(at + i) ^ dt_load64(key->lead + i)) << 8 * (i + 8 - size));
}

static outcome find_column(dt_json_rows *rows, dt_slice name, const char *at, const char *end, uint32_t *column) {
    const struct dt_name *known = dt_name_table_find(&rows->columns->names, name);
    *column = known ? known->number : dt_columns_count(rows->columns);
    if (*column < rows->width) return OUTCOME_READ;
    if (rows->count > 0) return OUTCOME_CUT_OFF;
    if (!rows->is_checked && rows->window->bad_rows != DT_BAD_ROWS_FAIL) { /* A row to be skipped adds no column. */
        dt_json_scanner scanner =
            dt_json_scan(text_of(rows) + 1, (size_t)DT_MIN(end - text_of(rows) - 1, STRETCH_BYTES));
        dt_json_value value;
        bool valid = dt_json_read_value(&scanner, &value), is_long = scanner.end - text_of(rows) > STRETCH_BYTES;
        if (!valid && !(is_long && scanner.at == scanner.end)) return refuse(rows, scanner.at, end, scanner.problem);
        rows->is_checked = true;
    }
    if (dt_columns_intern(rows->columns, name, rows->window, at, column) != DT_POLL_READY) return OUTCOME_FAILED;
    if (widen(rows)) return OUTCOME_READ;
    dt_poll_no_memory(rows->window->bytes.context);
    return OUTCOME_FAILED;
}

/* Finds its place in `keys`, and leaves `*at` after it. */
static outcome look_up_key(dt_json_rows *rows, const char **at, const char *end, uint32_t *found) {
    if (*at == end || **at != '"') return refuse(rows, *at, end, "expected a key in double quotes");
    dt_json_scanner scanner = dt_json_scan(*at, (size_t)(end - *at));
    dt_json_value key;
    if (!dt_json_read_value(&scanner, &key)) return refuse(rows, scanner.at, end, scanner.problem);
    dt_slice name = {key.text + 1, key.size - 2};
    char *unescaped = key.has_escapes ? dt_alloc(rows->window->bytes.context->memory, key.size) : NULL;
    if (key.has_escapes && !unescaped) {
        dt_poll_no_memory(rows->window->bytes.context);
        return OUTCOME_FAILED;
    }
    if (unescaped) name = (dt_slice){unescaped, dt_json_unescape(&key, unescaped)};
    uint32_t column;
    outcome result = find_column(rows, name, *at, end, &column);
    dt_free(unescaped);
    if (result != OUTCOME_READ) return result;
    *found = column + 1;

    *at = scanner.at;
    return result;
}

/* From `rows->member` to the next value. Sets `*found` to its key, or to 0 after the closing brace. */
static outcome read_lead(dt_json_rows *rows, const char **at, const char *end, uint32_t *found) {
    const char *lead = text_of(rows) + rows->member;
    *at = dt_json_skip_space(lead, end);
    *found = 0;
    if (*at >= end) return OUTCOME_CUT_OFF;
    if (**at == '}') {
        ++*at;
        return OUTCOME_READ;
    }
    if (rows->previous && **at != ',') return refuse(rows, *at, end, "expected ',' or '}'");
    *at = dt_json_skip_space(*at + (rows->previous != 0), end);
    outcome result = look_up_key(rows, at, end, found);
    if (result != OUTCOME_READ) return result;
    *at = dt_json_skip_space(*at, end);
    if (*at == end || **at != ':') return refuse(rows, *at, end, "expected ':' after the key");
    *at = dt_json_skip_space(*at + 1, end);
    if (*at == end) return OUTCOME_CUT_OFF;
    if (*at - lead <= LEAD_BYTES) {
        dt_json_key *key = &rows->keys[rows->previous];
        key->lead_size = (uint16_t)(*at - lead);
        key->next = *found;
        memcpy(key->lead, lead, key->lead_size);
    }
    return OUTCOME_READ;
}

/* ---- Values ---- */

static DT_ALWAYS_INLINE const char *skip_digits(const char *at, const char *end) {
    for (; at < end; at += 8) {
        uint64_t others = dt_non_digits(dt_load64(at) ^ DT_ASCII_ZEROS);
        if (DT_LIKELY(others)) return at + dt_lowest_bit(others) / 8;
    }
    return at;
}

/* The end of a number that has no exponent, or NULL. */
static DT_ALWAYS_INLINE const char *skip_simple_number(const char *at, const char *end) {
    const char *digits = at + (*at == '-'), *after = skip_digits(digits, end);
    if (after == digits || (*digits == '0' && after - digits > 1)) return NULL;
    if (*after == '.') {
        digits = after + 1;
        after = skip_digits(digits, end);
    }
    return after == digits || after >= end || (*after | 0x20) == 'e' ? NULL : after;
}

/* JSON has no such words, but Python writes them. Returns the size of the one at `at`, which may be cut off, or 0. */
static size_t match_non_finite(const char *at, const char *end) {
    const char *word = *at == 'N' ? "NaN" : *at == 'I' ? "Infinity" : "-Infinity";
    size_t size = DT_MIN(strlen(word), (size_t)(end - at));
    return memcmp(at, word, size) == 0 ? size : 0;
}

static outcome read_value(dt_json_rows *rows, const char **at, const char *end, dt_json_key *key, uint32_t bounds[2]) {
    const char *start = dt_json_skip_space(*at, end);
    bool has_escapes = true;
    if (rows->has_walked) {
        *at = text_of(rows) + rows->walk.at;
        rows->has_walked = false;
    } else {
        dt_json_scanner scanner = dt_json_scan(start, (size_t)(end - start));
        dt_json_value value;
        bool valid = dt_json_read_value(&scanner, &value);
        size_t word_size = valid ? 0 : match_non_finite(start, end);
        *at = word_size ? start + word_size : scanner.at;
        if (*at == end) rows->value = offset_of(rows, start);
        if (*at == end || !(valid || word_size)) return refuse(rows, *at, end, scanner.problem);
        has_escapes = valid && value.kind == DT_JSON_STRING && value.has_escapes;
    }
    bool is_string = *start == '"';
    if (is_string) key->kinds |= HAS_STRING | (has_escapes ? HAS_ESCAPES : 0);
    if (*start == '{' || *start == '[') key->kinds |= HAS_NESTED;
    bounds[0] = offset_of(rows, start) - !is_string;
    bounds[1] = offset_of(rows, *at) - is_string;
    if (*start == 'n') dt_bound_nothing(bounds);
    return OUTCOME_READ;
}

/* ---- Rows ---- */

/* Moves `rows->member` over the members that come as predicted, with a plain string or a simple number. */
static void read_usual_members(dt_json_rows *rows, const char *end) {
    const char *text = text_of(rows), *at = text + rows->member;
    dt_json_key *keys = rows->keys;
    uint32_t *row = current_row(rows), previous = rows->previous;
    while (lead_is_at(&keys[previous], at, end)) {
        const char *start = at + keys[previous].lead_size;
        size_t next = keys[previous].next;
        uint32_t *bounds = row + 2 * (next - 1);
        if (*start == '"') {
            const char *closing = dt_json_skip_plain(start + 1, end);
            if (closing == end || *closing != '"') break;
            keys[next].kinds |= HAS_STRING;
            bounds[0] = (uint32_t)(start - text);
            bounds[1] = (uint32_t)(closing - text);
            at = closing + 1;
        } else {
            const char *after = skip_simple_number(start, end);
            if (!after) break;
            bounds[0] = (uint32_t)(start - 1 - text);
            bounds[1] = (uint32_t)(after - text);
            at = after;
        }
        previous = (uint32_t)next;
    }
    rows->member = (uint32_t)(at - text);
    rows->previous = previous;
}

/* From `rows->member`, which is after the opening brace or a value, to after the closing brace. */
static outcome read_members(dt_json_rows *rows, const char *end) {
    for (;;) {
        if (!rows->has_walked) read_usual_members(rows, end);
        const dt_json_key *previous = &rows->keys[rows->previous];
        const char *at = text_of(rows) + rows->member;
        uint32_t key = previous->next;
        outcome result = OUTCOME_READ;
        if (lead_is_at(previous, at, end)) {
            at += previous->lead_size;
        } else {
            result = read_lead(rows, &at, end, &key);
        }
        if (result == OUTCOME_READ && key)
            result = read_value(rows, &at, end, &rows->keys[key], current_row(rows) + 2 * (key - 1));
        if (result != OUTCOME_READ) return result;
        rows->member = offset_of(rows, at);
        rows->previous = key;
        if (!key) return result;
        if (at >= end) return OUTCOME_CUT_OFF; /* A value that was walked ends beyond the stretch. */
    }
}

static outcome read_lone_value(dt_json_rows *rows, const char *end) {
    const char *at = text_of(rows) + rows->member;
    if (rows->shape != DT_JSON_VALUE_ROWS) {
        if (end - at < 4 && *at == 'n') return OUTCOME_CUT_OFF;
        rows->member += 4;
        return memcmp(at, "null", 4) == 0 ? OUTCOME_READ
                                          : refuse(rows, at, end, "expected an object, as the first row is");
    }
    uint32_t column;
    outcome result = find_column(rows, dt_slice_of("value"), at, end, &column);
    if (result == OUTCOME_READ)
        result = read_value(rows, &at, end, &rows->keys[column + 1], current_row(rows) + 2 * column);
    if (result != OUTCOME_READ) return result;
    if (rows->place == DT_JSON_OUTSIDE && at < end && !dt_ascii_is_space(*at))
        return refuse(rows, at, end, "expected the end of the line");
    rows->member = offset_of(rows, at);
    return result;
}

/* Reads the row that starts after `rows->size`, or goes on with it. */
static outcome read_row(dt_json_rows *rows, const char *end) {
    char first = text_of(rows)[rows->size + 1];
    if (!rows->shape && first != 'n') rows->shape = first == '{' ? DT_JSON_OBJECT_ROWS : DT_JSON_VALUE_ROWS;
    bool is_object = first == '{' && rows->shape == DT_JSON_OBJECT_ROWS;
    if (!rows->member) {
        uint32_t *row = current_row(rows);
        for (uint32_t column = 0; column < rows->width; column++) dt_bound_nothing(row + 2 * column);
        rows->member = rows->size + 1 + is_object;
        rows->previous = 0;
        rows->is_checked = false;
    }
    rows->value = 0;
    return is_object ? read_members(rows, end) : read_lone_value(rows, end);
}

/* Moves `rows->size` over white space and punctuation. READ if a row is next. */
static outcome seek_row(dt_json_rows *rows, const char *end) {
    const char *text = text_of(rows), *at = text + rows->size + 1;
    if (rows->place == DT_JSON_BAD_LINE) {
        while (at < end && !dt_is_line_end(*at)) at++;
        if (at < end) rows->place = DT_JSON_OUTSIDE;
    }
    for (;; at++) {
        at = dt_json_skip_space(at, end);
        rows->size = (uint32_t)(at - 1 - text);
        if (at >= end) return OUTCOME_CUT_OFF;
        if (rows->place == DT_JSON_OUTSIDE && rows->arrays_hold_rows) {
            if (*at != '[') return refuse(rows, at, end, "expected nothing after the array");
            rows->place = DT_JSON_FIRST_ELEMENT;
        } else if (*at == ']' && (rows->place == DT_JSON_FIRST_ELEMENT || rows->place == DT_JSON_AFTER_ELEMENT)) {
            rows->place = DT_JSON_OUTSIDE;
        } else if (rows->place == DT_JSON_AFTER_ELEMENT) {
            if (*at != ',') return refuse(rows, at, end, "expected ',' or ']'");
            rows->place = DT_JSON_ELEMENT;
        } else {
            return *at == ']' && rows->arrays_hold_rows ? refuse(rows, at, end, "a comma before the closing bracket")
                                                        : OUTCOME_READ;
        }
    }
}

/* A bad line can be passed over. In an array there is no telling where the next row starts. */
static dt_poll reject_row(dt_json_rows *rows) {
    dt_window *window = rows->window;
    const char *text = text_of(rows), *end = text + 1 + dt_window_size(window);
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
    if (poll != DT_POLL_DONE || (!rows->member && rows->place == DT_JSON_OUTSIDE)) return poll;
    rows->problem = "the file is cut short";
    rows->problem_at = (uint32_t)dt_window_size(rows->window);
    return reject_row(rows);
}

static dt_poll keep_walking(dt_json_rows *rows, dt_fuel *fuel) {
    size_t before = rows->walk.at, available = dt_window_size(rows->window) + 1;
    size_t stop = DT_MIN(available, before + STRETCH_BYTES);
    rows->has_walked = dt_json_walk_on(&rows->walk, text_of(rows), stop);
    rows->is_walking = !rows->has_walked;
    dt_burn(fuel, 3 * (stop - before));
    if (rows->has_walked || (!rows->walk.problem && rows->walk.at > before)) return DT_POLL_READY;
    if (!rows->walk.problem && stop == available) return fill(rows, fuel);
    rows->problem = rows->walk.problem ? rows->walk.problem : "a number that is too long";
    rows->problem_at = (uint32_t)rows->walk.at;
    return reject_row(rows);
}

/* The first row of a cut has made no progress in a stretch that ended at `stop`. */
static dt_poll get_unstuck(dt_json_rows *rows, uint32_t stop, dt_fuel *fuel) {
    if (stop > dt_window_size(rows->window) && stop - rows->member < STRETCH_BYTES) return fill(rows, fuel);
    if (!rows->value) {
        rows->problem = "a key that is too long";
        rows->problem_at = rows->member;
        return reject_row(rows);
    }
    rows->walk = (dt_json_walk){.at = rows->value};
    rows->is_walking = true;
    return DT_POLL_READY;
}

static dt_poll read_stretch(dt_json_rows *rows, uint32_t max_rows, dt_fuel *fuel) {
    uint32_t from = rows->member ? rows->member : 1;
    uint32_t stop = DT_MIN((uint32_t)dt_window_size(rows->window) + 1, from + STRETCH_BYTES);
    uint32_t enough = (uint32_t)DT_MAX(rows->window->bytes.context->batch_bytes / 2, (size_t)1);
    const char *end = text_of(rows) + stop;
    outcome result = OUTCOME_READ;
    while (rows->count < DT_MIN(max_rows, rows->most_rows) && rows->size < DT_MIN(enough, stop)) {
        if (!rows->member) result = seek_row(rows, end);
        if (rows->count == 0 && rows->size > 0 && result != OUTCOME_BAD) break; /* A first row starts the text. */
        if (result == OUTCOME_READ) result = read_row(rows, end);
        if (result != OUTCOME_READ) break;
        rows->size = rows->member - 1;
        rows->member = 0;
        rows->count++;
        if (rows->arrays_hold_rows) rows->place = DT_JSON_AFTER_ELEMENT;
    }
    uint32_t reached = DT_MAX(DT_MAX(rows->size, rows->member), from);
    dt_burn(fuel, 200 + 2 * (DT_MIN(reached, stop) - from) + rows->count * rows->width);
    if (result == OUTCOME_FAILED) return DT_POLL_FAILED;
    if (rows->count > 0) rows->member = 0;
    if (rows->count > 0 || (rows->size > 0 && result != OUTCOME_BAD)) return DT_POLL_READY;
    if (result == OUTCOME_BAD) return reject_row(rows);
    if (rows->member > from) return DT_POLL_READY;
    dt_burn(fuel, 2 * (stop - from));
    return rows->member ? get_unstuck(rows, stop, fuel) : fill(rows, fuel);
}

dt_poll dt_json_cut(dt_json_rows *rows, uint32_t max_rows, dt_fuel *fuel) {
    if (rows->count > 0) {
        for (uint32_t column = 1; column <= rows->width; column++) rows->keys[column].kinds = 0;
    }
    rows->window->start += rows->size;
    rows->size = rows->count = 0;
    if (!widen(rows)) return dt_poll_no_memory(rows->window->bytes.context);
    if (dt_window_size(rows->window) == 0) return fill(rows, fuel);
    return rows->is_walking ? keep_walking(rows, fuel) : read_stretch(rows, max_rows, fuel);
}

dt_fields dt_json_fields(const dt_json_rows *rows, uint32_t column) {
    unsigned kinds = rows->keys[column + 1].kinds;
    return (dt_fields){.text = text_of(rows),
                       .size = rows->size,
                       .bounds = rows->bounds + 2 * column,
                       .stride = 2 * (size_t)rows->width,
                       .count = rows->count,
                       .quote = '"',
                       .is_json = true,
                       .has_quoted = kinds & HAS_STRING,
                       .has_escapes = kinds & (HAS_ESCAPES | HAS_NESTED),
                       .has_nested = kinds & HAS_NESTED};
}

void dt_json_rows_clear(dt_json_rows *rows) {
    dt_free(rows->keys);
    dt_free(rows->bounds);
    *rows = (dt_json_rows){0};
}
