/* kinds.c: a rank is three digits of a mixed radix, which stand in a spelling in their order of significance. */
#include "sim/kinds.h"

#include <stdio.h>

typedef struct ranking {
    int32_t type;
    const char *declaration, *pattern;
    uint32_t radices[3], least; /* What is added to each digit. */
    bool is_bare_in_json;
} ranking;

static const ranking rankings[] = {
    {DT_BOOL, "bool", NULL, {1, 1, 2}, 0, true},
    {DT_DATE, "date", "2%03u-%02u-%02u", {999, 12, 28}, 1, false},
    {DT_TIMESTAMP, "timestamp", "1%03u-%02u-%02u 08:30:00.25", {999, 12, 28}, 1, false},
    {DT_TIMESTAMP_NS, "timestamp_ns", "2026-01-31 %02u:%02u:00.0000%04u1", {24, 60, 100}, 0, false},
    {DT_TIME, "time", "%02u:%02u:%02u", {24, 60, 60}, 0, false},
    {DT_INTERVAL, "interval", "%u days %02u:%02u:30", {999, 20, 50}, 2, false},
    {DT_DECIMAL64, "decimal(9,2)", "%u%02u.%02u", {9999, 9, 99}, 1, true},
    /* From 27 digits, which lie in a view, to 30, which do not. */
    {DT_DECIMAL128, "decimal(38,2)", "%u%01u00000000000000000000000.%02u", {9999, 3, 3}, 1, true},
    {DT_BYTES, "bytes", "b%04u-%02u-%02u and more", {9999, 9, 9}, 0, false},
    {DT_JSON, "json", "[%u,[%u],%u]", {9999, 12, 12}, 0, true},
    {DT_LIST, "list(int64)", "[%u,%u,1000000000000,%u]", {9999, 3, 300}, 0, true},
    {DT_STRUCT,
     "struct(a int64, b list(text), c float64)",
     "{\"a\":%u,\"b\":[\"x%02u\"],\"c\":%u.5}",
     {9999, 12, 12},
     0,
     true},
    {DT_MAP, "map(text, int64)", "{\"k\":%u,\"m\":%u,\"z\":%u}", {9999, 12, 12}, 0, true},
};

static const ranking *ranking_of(int32_t type) {
    for (size_t i = 0; i < DT_COUNT_OF(rankings); i++) {
        if (rankings[i].type == type) return &rankings[i];
    }
    return NULL;
}

bool is_ranked(int32_t type) { return ranking_of(type) != NULL; }
int32_t any_ranked_type(dice *d) { return rankings[below(d, DT_COUNT_OF(rankings))].type; }
const char *declaration_of_type(int32_t type) {
    return is_ranked(type) ? ranking_of(type)->declaration : dt_type_name(type);
}
bool is_bare_in_json(int32_t type) { return is_ranked(type) ? ranking_of(type)->is_bare_in_json : type != DT_TEXT; }

const char *declaration_of(const table *t) {
    const char *text = "";
    for (uint32_t i = 0; i < t->column_count; i++) {
        text = format("%s%s%s %s", text, i ? ", " : "", t->columns[i].name, declaration_of_type(t->columns[i].type));
    }
    return text;
}

value ranked_value(int32_t type, uint32_t rank) {
    const uint32_t *radices = ranking_of(type)->radices;
    return number_value(type, rank % (radices[0] * radices[1] * radices[2]));
}

#pragma GCC diagnostic ignored "-Wformat-nonliteral"

const char *spell_ranked(value v) {
    const ranking *r = ranking_of(v.type);
    uint32_t rank = (uint32_t)v.number, upper = rank / r->radices[2];
    if (!r->pattern) return rank ? "true" : "false";
    return format(r->pattern, upper / r->radices[1] + r->least, upper % r->radices[1] + r->least,
                  rank % r->radices[2] + r->least);
}

/* The widths of the pattern's fields read back, except that of a first field which the second follows at once. */
value read_ranked(int32_t type, const char *text, size_t size) {
    const ranking *r = ranking_of(type);
    const char *spelling = format("%.*s", (int)size, text), *pattern = r->pattern;
    unsigned digits[3] = {0, 0, *spelling == 't'};
    if (pattern && strncmp(pattern, "%u%", 3) == 0) {
        int rest = snprintf(NULL, 0, pattern + 2, 0, 0);
        pattern = format("%%%du%s", DT_MAX((int)size - rest, 1), pattern + 2);
    }
    if (pattern) sscanf(spelling, pattern, &digits[0], &digits[1], &digits[2]);
    uint32_t rank = 0;
    for (int i = 0; i < 3; i++) rank = rank * r->radices[i] + digits[i] - r->least;
    value v = ranked_value(type, rank);
    if (strcmp(spell_ranked(v), spelling) != 0) fail("%s is no %s that was drawn", spelling, r->declaration);
    return v;
}
