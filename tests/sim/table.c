/* table.c: growing, sorting and comparing tables. */
#include "sim/table.h"

table *table_like(const table *model) {
    table *t = scratch(sizeof *t);
    if (model) *t = *model;
    t->row_count = t->capacity = 0;
    t->values = scratch(0);
    return t;
}

void add_column(table *t, const char *name, int32_t type) {
    assert(t->column_count < MOST_COLUMNS && t->row_count == 0);
    t->columns[t->column_count++] = (column){name, type};
}

int find_column(const table *t, const char *name) {
    for (uint32_t i = 0; i < t->column_count; i++) {
        if (strcmp(t->columns[i].name, name) == 0) return (int)i;
    }
    return -1;
}

value *add_row(table *t, const value *values) {
    size_t row_size = t->column_count * sizeof(value);
    if (t->row_count == t->capacity) {
        t->capacity = 4 * t->capacity + 16;
        t->values = memcpy(scratch(t->capacity * row_size), t->values, t->row_count * row_size);
    }
    value *row = row_at(t, t->row_count++);
    return values ? memcpy(row, values, row_size) : memset(row, 0, row_size);
}

int compare_values(value a, value b) {
    if (a.type == DT_NULL || b.type == DT_NULL) return (a.type == DT_NULL) - (b.type == DT_NULL);
    if ((a.type == DT_TEXT) != (b.type == DT_TEXT)) return a.type == DT_TEXT ? 1 : -1;
    if (a.type != DT_TEXT) return (a.number > b.number) - (a.number < b.number);
    int order = a.text == b.text ? 0 : memcmp(a.text, b.text, DT_MIN(a.size, b.size));
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

static int compare_directed(const value *a, const value *b, uint32_t count, const direction *directions) {
    for (uint32_t i = 0; i < count; i++) {
        int order = compare_values(a[i], b[i]);
        if (order == 0) continue;
        bool has_null = a[i].type == DT_NULL || b[i].type == DT_NULL;
        bool flips = directions && (has_null ? directions[i].nulls_first : directions[i].descending);
        return flips == (order < 0) ? 1 : -1;
    }
    return 0;
}

int compare_rows(const value *a, const value *b, uint32_t count) { return compare_directed(a, b, count, NULL); }

static void merge_sort(const table *keys, const direction *directions, uint32_t *rows, uint32_t *spare, size_t count) {
    if (count < 2) return;
    size_t half = count / 2;
    merge_sort(keys, directions, rows, spare, half);
    merge_sort(keys, directions, rows + half, spare, count - half);
    memcpy(spare, rows, half * sizeof *rows);
    for (size_t left = 0, right = half, to = 0; left < half; to++) {
        bool takes_right = right < count && compare_directed(row_at(keys, rows[right]), row_at(keys, spare[left]),
                                                             keys->column_count, directions) < 0;
        rows[to] = takes_right ? rows[right++] : spare[left++];
    }
}

uint32_t *sorted_order(const table *keys, const direction *directions) {
    uint32_t *rows = scratch(keys->row_count * sizeof *rows);
    for (uint32_t i = 0; i < keys->row_count; i++) rows[i] = i;
    merge_sort(keys, directions, rows, scratch(keys->row_count * sizeof *rows), keys->row_count);
    return rows;
}

uint64_t table_bytes(const table *t) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < (size_t)t->row_count * t->column_count; i++) bytes += sizeof(value) + t->values[i].size;
    return bytes;
}

uint64_t widest_row(const table *t) {
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < t->column_count; i++) {
        uint32_t longest = 0;
        for (uint32_t row = 0; row < t->row_count; row++) longest = DT_MAX(longest, row_at(t, row)[i].size);
        bytes += sizeof(value) + longest;
    }
    return bytes;
}

uint64_t table_digest(const table *t) {
    dice digest = {0};
    for (size_t i = 0; i < (size_t)t->row_count * t->column_count; i++) {
        value v = t->values[i];
        digest.state = roll(&digest) + (v.type == DT_TEXT ? v.size : dt_float_bits(v.number));
        for (uint32_t at = 0; at < DT_MIN(v.size, 64); at++) digest.state = digest.state * 31 + (uint8_t)v.text[at];
    }
    return digest.state;
}

static const char *spell_row(const table *t, const uint32_t *order, uint32_t position) {
    if (position >= t->row_count) return "no more rows";
    const value *row = row_at(t, order ? order[position] : position);
    const char *text = "";
    for (uint32_t i = 0; i < t->column_count; i++) {
        value v = row[i];
        const char *spelled = v.type == DT_NULL   ? "NULL"
                              : v.type == DT_TEXT ? format("'%.*s'(%u)", (int)DT_MIN(v.size, 24), v.text, v.size)
                                                  : format("%.15g", v.number);
        text = format("%s %s=%s", text, t->columns[i].name, spelled);
    }
    return text;
}

void check_same_rows(const table *actual, const table *expected) {
    const uint32_t *got = expected->is_ordered ? NULL : sorted_order(actual, NULL);
    const uint32_t *wanted = expected->is_ordered ? NULL : sorted_order(expected, NULL);
    for (uint32_t i = 0; i < DT_MAX(actual->row_count, expected->row_count); i++) {
        if (i < DT_MIN(actual->row_count, expected->row_count) &&
            compare_rows(row_at(actual, got ? got[i] : i), row_at(expected, wanted ? wanted[i] : i),
                         expected->column_count) == 0) {
            continue;
        }
        fail("wrong rows: %u for %u, and %s row %u differs\n  actual:  %s\n  expected:%s", actual->row_count,
             expected->row_count, got ? "once sorted," : "in order,", i, spell_row(actual, got, i),
             spell_row(expected, wanted, i));
    }
}
