/* csv.c: RFC 4180, where an empty field is NULL and "" is empty text. */
#include "sim/formats.h"
#include "sim/kinds.h"

#include <stdio.h>
#include <stdlib.h>

enum { LONGEST_NUMBER = 32 };

static char *write_field(char *at, value v) {
    if (v.type == DT_NULL) return at;
    if (is_ranked(v.type)) v = text_value(spell_ranked(v), strlen(spell_ranked(v)));
    if (v.type != DT_TEXT) return at + snprintf(at, LONGEST_NUMBER, v.type == DT_INT64 ? "%.0f" : "%.2f", v.number);
    bool is_quoted = v.size == 0 || memchr(v.text, ',', v.size);
    if (is_quoted) *at++ = '"';
    for (uint32_t i = 0; i < v.size; i++) {
        if (v.text[i] == '"') *at++ = '"';
        *at++ = v.text[i];
    }
    if (is_quoted) *at++ = '"';
    return at;
}

static const char *write_csv(const table *t, uint32_t first, uint32_t end, size_t *size) {
    char *text = scratch(2 * table_bytes(t) + (size_t)t->row_count * LONGEST_SPELLING +
                         (size_t)LONGEST_NUMBER * t->column_count),
         *at = text;
    for (uint32_t i = 0; i < t->column_count; i++) {
        at = write_field(at, text_value(t->columns[i].name, strlen(t->columns[i].name)));
        *at++ = i + 1 < t->column_count ? ',' : '\n';
    }
    for (uint32_t row = first; row < end; row++) {
        for (uint32_t i = 0; i < t->column_count; i++) {
            at = write_field(at, row_at(t, row)[i]);
            *at++ = i + 1 < t->column_count ? ',' : '\n';
        }
    }
    *size = (size_t)(at - text);
    return text;
}

/* Unquotes in place, and moves past the separator, which must be the one given. */
static value read_field(char **cursor, int32_t type, char separator) {
    char *start = *cursor, *from = start, *to = start;
    bool is_quoted = *from == '"';
    if (is_quoted) {
        for (from++; *from && (*from != '"' || *++from == '"');) *to++ = *from++;
    } else {
        to = from += strcspn(from, ",\n");
    }
    if (*from != separator) fail("the written CSV has a field that does not end as it should: %.40s", start);
    *cursor = from + 1;
    *to = '\0';
    if (to == start && (!is_quoted || type != DT_TEXT)) return (value){0};
    if (type == DT_TEXT) return text_value(start, (size_t)(to - start));
    if (is_ranked(type)) return read_ranked(type, start, (size_t)(to - start));
    char *end;
    double number = strtod(start, &end);
    if (end != to) fail("the written CSV has %.40s for a number", start);
    return number_value(type, number);
}

static table *read_csv(const char *text, size_t size, const table *model) {
    char *at = memcpy(scratch(size + 1), text, size);
    const char *end = at + size;
    table *t = table_like(model);
    for (bool is_header = true; is_header || at < end; is_header = false) {
        value *row = is_header ? NULL : add_row(t, NULL);
        for (uint32_t i = 0; i < t->column_count; i++) {
            value v = read_field(&at, row ? t->columns[i].type : DT_TEXT, i + 1 < t->column_count ? ',' : '\n');
            if (row) row[i] = v;
            if (!row && (!v.type || strcmp(v.text, t->columns[i].name) != 0)) fail("the written CSV's header is wrong");
        }
    }
    return t;
}

const file_format csv_format = {"csv", write_csv, read_csv};
