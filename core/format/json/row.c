/* row.c: one pass that checks a row's grammar and notes where each column's value lies.
 * Each key remembers what followed its value last time, up to the next value, such as `, "name": `. So the usual key
 * costs one comparison and no hashing. */
/* Optimise: kernel */
#include "format/json/row.h"

#include "base/digits.h"
#include "base/utf8.h"

enum { USUAL_CELLS = 6144, LEAD_BYTES = 56, SPARSE_WIDTH = 256, SPARSE_RATIO = 16 };
enum { HAS_STRING = 1, HAS_ESCAPES = 2, HAS_NESTED = 4, HAS_NON_FINITE = 8 };

typedef struct dt_json_key {
    char lead[LEAD_BYTES];
    uint16_t lead_size; /* 0 while there is none. */
    uint16_t kinds;     /* Of its values in this cut. */
    uint32_t next;      /* The key in that lead. */
} dt_json_key;

static uint32_t offset_of(const dt_json_rows *rows, const char *at) { return (uint32_t)(at - dt_json_text(rows)); }
static uint32_t *current_row(const dt_json_rows *rows) { return rows->bounds + 2 * (size_t)rows->count * rows->width; }

/* ---- Keys ---- */

bool dt_json_widen(dt_json_rows *rows) {
    dt_memory *memory = rows->window->bytes.context->memory;
    uint32_t width = rows->slots.count;
    if (width >= rows->capacity) {
        uint32_t capacity = width + DT_MAX(width / 2, 32U);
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
    size_t i = 0;
    for (; i + 8 < size; i += 8)
        if (dt_load64(at + i) != dt_load64(key->lead + i)) return false;
    return (dt_load64(at + i) ^ dt_load64(key->lead + i)) << 8 * (i + 8 - size) == 0;
}

static dt_json_scanner scan_values(const char *at, size_t size) {
    dt_json_scanner scanner = dt_json_scan(at, size);
    scanner.takes_non_finite = true;
    return scanner;
}

/* A row that is to be skipped adds no column. */
static dt_json_outcome check_whole_row(dt_json_rows *rows, const char *end) {
    const char *start = dt_json_text(rows) + 1;
    dt_json_scanner scanner = scan_values(start, DT_MIN((size_t)(end - start), DT_JSON_STRETCH_BYTES));
    dt_json_value value;
    bool valid = dt_json_read_value(&scanner, &value), is_long = offset_of(rows, scanner.end) > DT_JSON_STRETCH_BYTES;
    if (!valid && !(is_long && scanner.at == scanner.end))
        return dt_json_refuse(rows, scanner.at, end, scanner.problem);
    rows->is_checked = true;
    rows->is_damaged = dt_window_is_damaged(rows->window) && memchr(start, DT_UNDECODED, (size_t)(scanner.at - start));
    return DT_JSON_READ;
}

static bool needs_column(const dt_json_rows *rows, dt_slice name) {
    const dt_source *source = rows->source;
    if (rows->is_damaged || memchr(name.data, DT_UNDECODED, name.size)) return false;
    return dt_columns_count(rows->columns) < rows->most_unused || !source->is_named ||
           source->is_named(source->job, name);
}

static dt_json_outcome add_slot(dt_json_rows *rows, dt_slice name, const char *at) {
    uint32_t column = dt_columns_find(rows->columns, name);
    if (column == DT_NO_COLUMN && needs_column(rows, name) &&
        dt_columns_intern(rows->columns, name, rows->window, at, &column) != DT_POLL_READY)
        return DT_JSON_FAILED;
    name = column == DT_NO_COLUMN ? dt_arena_copy(&rows->unused_names, name) : dt_column_name(rows->columns, column);
    if (name.data && dt_name_table_add(&rows->slots, name, column) && dt_json_widen(rows)) return DT_JSON_READ;
    dt_poll_no_memory(rows->window->bytes.context);
    return DT_JSON_FAILED;
}

static dt_json_outcome find_slot(dt_json_rows *rows, dt_slice name, const char *at, const char *end, uint32_t *slot) {
    const struct dt_name *known = dt_name_table_find(&rows->slots, name);
    *slot = known ? (uint32_t)(known - rows->slots.entries) : rows->width;
    if (known) return DT_JSON_READ;
    if (rows->count > 0) return DT_JSON_CUT_OFF;
    dt_json_outcome result =
        !rows->is_checked && dt_window_skips_rows(rows->window) ? check_whole_row(rows, end) : DT_JSON_READ;
    return result == DT_JSON_READ ? add_slot(rows, name, at) : result;
}

/* Finds its place in `keys`, and leaves `*at` after it. */
static dt_json_outcome look_up_key(dt_json_rows *rows, const char **at, const char *end, uint32_t *found) {
    if (*at == end || **at != '"') return dt_json_refuse(rows, *at, end, "expected a key in double quotes");
    dt_json_scanner scanner = dt_json_scan(*at, (size_t)(end - *at));
    dt_json_value key;
    if (!dt_json_read_value(&scanner, &key)) return dt_json_refuse(rows, scanner.at, end, scanner.problem);
    dt_slice name = {key.text + 1, key.size - 2};
    char *unescaped = key.has_escapes ? dt_alloc(rows->window->bytes.context->memory, key.size) : NULL;
    if (key.has_escapes && !unescaped) {
        dt_poll_no_memory(rows->window->bytes.context);
        return DT_JSON_FAILED;
    }
    const char *lone = NULL;
    if (unescaped) name = (dt_slice){unescaped, dt_json_unescape(&key, unescaped, &lone)};
    if (lone && !dt_name_table_find(&rows->columns->names, name))
        dt_window_warn(rows->window, lone, "an escape in a key " DT_JSON_LONE_SURROGATE);
    uint32_t slot;
    dt_json_outcome result = find_slot(rows, name, *at, end, &slot);
    dt_free(unescaped);
    if (result != DT_JSON_READ) return result;
    *found = slot + 1;
    *at = scanner.at;
    return result;
}

/* From `rows->member` to the next value. Sets `*found` to its key, or to 0 after the closing brace. */
static dt_json_outcome read_lead(dt_json_rows *rows, const char **at, const char *end, uint32_t *found) {
    const char *lead = dt_json_text(rows) + rows->member;
    *at = dt_json_skip_space(lead, end);
    *found = 0;
    if (*at >= end) return DT_JSON_CUT_OFF;
    if (**at == '}') {
        ++*at;
        return DT_JSON_READ;
    }
    if (rows->previous && **at != ',') return dt_json_refuse(rows, *at, end, "expected ',' or '}'");
    *at = dt_json_skip_space(*at + (rows->previous != 0), end);
    dt_json_outcome result = look_up_key(rows, at, end, found);
    if (result != DT_JSON_READ) return result;
    *at = dt_json_skip_space(*at, end);
    if (*at == end || **at != ':') return dt_json_refuse(rows, *at, end, "expected ':' after the key");
    *at = dt_json_skip_space(*at + 1, end);
    if (*at == end) return DT_JSON_CUT_OFF;
    if (*at - lead <= LEAD_BYTES) {
        dt_json_key *key = &rows->keys[rows->previous];
        key->lead_size = (uint16_t)(*at - lead);
        key->next = *found;
        memcpy(key->lead, lead, key->lead_size);
    }
    return DT_JSON_READ;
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

/* The end of true, false or null, or NULL. */
static DT_ALWAYS_INLINE const char *skip_word(const char *at, const char *end) {
    if (end - at <= 5) return NULL;
    size_t is_false = *at == 'f'; /* The two truths come in no order, so no branch tells them apart. */
    uint32_t last = dt_load32(at + is_false);
    return last == dt_load32(is_false ? "alse" : "true") || dt_load32(at) == dt_load32("null") ? at + is_false + 4
                                                                                               : NULL;
}

static dt_json_outcome read_value(dt_json_rows *rows, const char **at, const char *end, dt_json_key *key,
                                  uint32_t bounds[2]) {
    const char *start = dt_json_skip_space(*at, end);
    bool has_escapes = true;
    if (rows->has_walked) {
        *at = dt_json_text(rows) + rows->walk.at;
        rows->has_walked = false;
        if (rows->walk.took_non_finite) key->kinds |= HAS_NON_FINITE;
    } else {
        dt_json_scanner scanner = scan_values(start, (size_t)(end - start));
        dt_json_value value;
        bool valid = dt_json_read_value(&scanner, &value);
        *at = scanner.at;
        if (*at == end) rows->value = offset_of(rows, start);
        if (*at == end || !valid) return dt_json_refuse(rows, *at, end, scanner.problem);
        has_escapes = value.kind == DT_JSON_STRING && value.has_escapes;
        if (scanner.took_non_finite) key->kinds |= HAS_NON_FINITE;
    }
    bool is_string = *start == '"';
    if (is_string) key->kinds |= HAS_STRING | (has_escapes ? HAS_ESCAPES : 0);
    if (*start == '{' || *start == '[') key->kinds |= HAS_NESTED;
    bounds[0] = offset_of(rows, start) - !is_string;
    bounds[1] = offset_of(rows, *at) - is_string;
    if (*start == 'n') dt_bound_nothing(bounds);
    return DT_JSON_READ;
}

/* ---- Rows ---- */

/* Moves `rows->member` over the members that come as predicted, with a plain string, a word or a simple number. */
static void read_usual_members(dt_json_rows *rows, const char *end) {
    const char *text = dt_json_text(rows), *at = text + rows->member;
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
            const char *after = *start > '9' ? skip_word(start, end) : skip_simple_number(start, end);
            if (!after) break;
            bounds[0] = (uint32_t)(start - 1 - text);
            bounds[1] = (uint32_t)(after - text);
            if (*start == 'n') dt_bound_nothing(bounds);
            at = after;
        }
        previous = (uint32_t)next;
    }
    rows->member = (uint32_t)(at - text);
    rows->previous = previous;
}

/* From `rows->member`, which is after the opening brace or a value, to after the closing brace. */
static dt_json_outcome read_members(dt_json_rows *rows, const char *end) {
    for (;;) {
        if (!rows->has_walked) read_usual_members(rows, end);
        const dt_json_key *previous = &rows->keys[rows->previous];
        const char *at = dt_json_text(rows) + rows->member;
        if (at < end && *at == '}') {
            rows->member++;
            return DT_JSON_READ;
        }
        uint32_t key = previous->next;
        dt_json_outcome result = DT_JSON_READ;
        if (lead_is_at(previous, at, end)) {
            at += previous->lead_size;
        } else {
            result = read_lead(rows, &at, end, &key);
        }
        if (result == DT_JSON_READ && key)
            result = read_value(rows, &at, end, &rows->keys[key], current_row(rows) + 2 * (key - 1));
        if (result != DT_JSON_READ) return result;
        rows->member = offset_of(rows, at);
        rows->previous = key;
        if (!key) return result;
        if (at >= end) return DT_JSON_CUT_OFF; /* A value that was walked ends beyond the stretch. */
    }
}

static dt_json_outcome read_lone_value(dt_json_rows *rows, const char *end) {
    const char *at = dt_json_text(rows) + rows->member;
    if (rows->shape != DT_JSON_VALUE_ROWS) {
        if (end - at < 4 && *at == 'n') return DT_JSON_CUT_OFF;
        rows->member += 4;
        return memcmp(at, "null", 4) == 0 ? DT_JSON_READ
                                          : dt_json_refuse(rows, at, end, "expected an object, as the first row is");
    }
    uint32_t slot;
    dt_json_outcome result = find_slot(rows, dt_slice_of("value"), at, end, &slot);
    if (result == DT_JSON_READ)
        result = read_value(rows, &at, end, &rows->keys[slot + 1], current_row(rows) + 2 * slot);
    if (result != DT_JSON_READ) return result;
    if (rows->place == DT_JSON_OUTSIDE && at < end && !dt_ascii_is_space(*at))
        return dt_json_refuse(rows, at, end, "expected the end of the line");
    rows->member = offset_of(rows, at);
    return result;
}

dt_json_outcome dt_json_read_row(dt_json_rows *rows, const char *end) {
    char first = dt_json_text(rows)[rows->size + 1];
    if (!rows->shape && first != 'n') rows->shape = first == '{' ? DT_JSON_OBJECT_ROWS : DT_JSON_VALUE_ROWS;
    bool is_object = first == '{' && rows->shape == DT_JSON_OBJECT_ROWS;
    if (!rows->member) {
        uint32_t *row = current_row(rows);
        for (uint32_t slot = 0; slot < rows->width; slot++) dt_bound_nothing(row + 2 * slot);
        rows->member = rows->size + 1 + is_object;
        rows->previous = 0;
        rows->is_checked = rows->is_damaged = false;
    }
    rows->value = 0;
    return is_object ? read_members(rows, end) : read_lone_value(rows, end);
}

static bool is_sparse(const dt_json_rows *rows) {
    uint32_t used = 0;
    if (rows->width < SPARSE_WIDTH) return false;
    for (uint32_t slot = 0; slot < rows->width; slot++) used += rows->bounds[2 * slot] != 0;
    return used < rows->width / SPARSE_RATIO;
}

void dt_json_start_cut(dt_json_rows *rows) {
    for (uint32_t slot = 1; slot <= rows->width; slot++) rows->keys[slot].kinds = 0;
    if (!is_sparse(rows) && !rows->has_skipped) return;
    dt_name_table_clear(&rows->slots);
    dt_arena_clear(&rows->unused_names);
    rows->keys[0] = (dt_json_key){.next = 0};
    rows->width = 0;
    rows->has_skipped = false;
}

uint32_t dt_json_slot_of(const dt_json_rows *rows, uint32_t column) {
    const struct dt_name *known = dt_name_table_find(&rows->slots, dt_column_name(rows->columns, column));
    return known ? (uint32_t)(known - rows->slots.entries) : DT_NO_COLUMN;
}

dt_fields dt_json_fields(const dt_json_rows *rows, uint32_t slot) {
    unsigned kinds = rows->keys[slot + 1].kinds;
    return (dt_fields){.text = dt_json_text(rows),
                       .size = rows->size,
                       .bounds = rows->bounds + 2 * slot,
                       .stride = 2 * (size_t)rows->width,
                       .count = rows->count,
                       .quote = '"',
                       .is_json = true,
                       .has_quoted = kinds & HAS_STRING,
                       .has_escapes = kinds & (HAS_ESCAPES | HAS_NESTED),
                       .has_nested = kinds & HAS_NESTED,
                       .has_non_finite = kinds & HAS_NON_FINITE};
}
