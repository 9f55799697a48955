/* json.c: flat objects, on lines or in one array. The simulation's texts need only two escapes. */
#include "sim/formats.h"
#include "sim/kinds.h"

#include <stdio.h>
#include <stdlib.h>

enum { LONGEST_NUMBER = 32, LONGEST_NAME = 32 };

static char *write_value(char *at, value v) {
    if (v.type == DT_NULL) return at + snprintf(at, LONGEST_NUMBER, "null");
    if (is_ranked(v.type))
        return at + snprintf(at, LONGEST_SPELLING, is_bare_in_json(v.type) ? "%s" : "\"%s\"", spell_ranked(v));
    if (v.type != DT_TEXT) return at + snprintf(at, LONGEST_NUMBER, v.type == DT_INT64 ? "%.0f" : "%.2f", v.number);
    *at++ = '"';
    for (uint32_t i = 0; i < v.size; i++) {
        if (v.text[i] == '"' || v.text[i] == '\n') *at++ = '\\';
        *at++ = (char)(v.text[i] == '\n' ? 'n' : v.text[i]);
    }
    *at++ = '"';
    return at;
}

/* A file's first row has every key, which settles the order of the columns. Most others leave their NULLs out. */
static char *write_object(char *at, const table *t, uint32_t row, bool spells_nulls) {
    const char *start = at;
    *at++ = '{';
    for (uint32_t i = 0; i < t->column_count; i++) {
        if (!row_at(t, row)[i].type && !spells_nulls) continue;
        at += snprintf(at, LONGEST_NAME, "%s\"%s\":", at == start + 1 ? "" : ",", t->columns[i].name);
        at = write_value(at, row_at(t, row)[i]);
    }
    *at++ = '}';
    return at;
}

static const char *write_objects(const table *t, uint32_t first, uint32_t end, bool in_array, size_t *size) {
    char *text = scratch(3 * table_bytes(t) + (size_t)t->row_count * LONGEST_SPELLING + LONGEST_NUMBER), *at = text;
    if (in_array) *at++ = '[';
    for (uint32_t row = first; row < end; row++) {
        at = write_object(at, t, row, row == first || row % 4 == 0);
        if (row + 1 < end && in_array) *at++ = ',';
        if (!in_array || row % 3 == 0) *at++ = '\n';
    }
    if (in_array) *at++ = ']';
    *size = (size_t)(at - text);
    return text;
}

static const char *write_lines(const table *t, uint32_t first, uint32_t end, size_t *size) {
    return write_objects(t, first, end, false, size);
}

static const char *write_array(const table *t, uint32_t first, uint32_t end, size_t *size) {
    return write_objects(t, first, end, true, size);
}

/* ---- Reading ---- */

static bool takes(char **cursor, const char *word) {
    *cursor += strspn(*cursor, " \n");
    bool is_there = strncmp(*cursor, word, strlen(word)) == 0;
    if (is_there) *cursor += strlen(word);
    return is_there;
}

static void expect(char **cursor, const char *word) {
    if (!takes(cursor, word)) fail("the written JSON has %.40s in place of %s", *cursor, word);
}

/* Up to the comma or the brace that follows it. No ranked value has a bracket or a comma in a string. */
static value read_bare_rank(char **cursor, int32_t type) {
    const char *start = *cursor;
    for (int depth = 0; **cursor && (depth > 0 || !strchr(",}", **cursor)); ++*cursor)
        depth += (strchr("[{", **cursor) != NULL) - (strchr("]}", **cursor) != NULL);
    return read_ranked(type, start, (size_t)(*cursor - start));
}

/* Unescapes in place. */
static value read_value(char **cursor, int32_t type) {
    if (takes(cursor, "null")) return (value){0};
    if (is_bare_in_json(type))
        return is_ranked(type) ? read_bare_rank(cursor, type) : number_value(type, strtod(*cursor, cursor));
    expect(cursor, "\"");
    char *start = *cursor, *from = start, *to = start;
    for (; *from && *from != '"'; from++) {
        bool is_line_end = *from == '\\' && *++from == 'n';
        *to++ = (char)(is_line_end ? '\n' : *from);
    }
    *cursor = from;
    expect(cursor, "\"");
    return type == DT_TEXT ? text_value(start, (size_t)(to - start)) : read_ranked(type, start, (size_t)(to - start));
}

static void read_object(char **cursor, table *t) {
    value *row = add_row(t, NULL);
    for (uint32_t i = 0; i < t->column_count; i++) {
        expect(cursor, i ? "," : "{");
        expect(cursor, "\"");
        expect(cursor, t->columns[i].name);
        expect(cursor, "\":");
        row[i] = read_value(cursor, t->columns[i].type);
    }
    expect(cursor, "}");
}

static table *read_lines(const char *text, size_t size, const table *model) {
    table *t = table_like(model);
    for (char *at = memcpy(scratch(size + 1), text, size); *at; at++) {
        read_object(&at, t);
        if (*at != '\n') fail("an object in the written JSON is followed by %.40s", at);
    }
    return t;
}

static table *read_array(const char *text, size_t size, const table *model) {
    char *at = memcpy(scratch(size + 1), text, size);
    table *t = table_like(model);
    for (expect(&at, "["); !takes(&at, "]"); read_object(&at, t)) {
        if (t->row_count) expect(&at, ",");
    }
    if (at[strspn(at, "\n")]) fail("the written JSON array is followed by %.40s", at);
    return t;
}

const file_format json_lines_format = {"jsonl", write_lines, read_lines};
const file_format json_array_format = {"json", write_array, read_array};
