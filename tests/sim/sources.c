/* sources.c: drawing data, and the kind of source that gives it. */
#define ZLIB_CONST
#include "sim/formats.h"
#include "sim/kinds.h"
#include "sim/scenario.h"

#include <stdio.h>
#include <zlib.h>

typedef enum spread { UNIFORM, SKEWED, HOT_KEY, RISING, FALLING, SPREADS } spread;

typedef struct column_shape {
    spread spread;
    uint32_t distinct;
    uint32_t null_percent;
    uint32_t padding; /* The most that is added to a text. */
} column_shape;

static column_shape any_shape(dice *d, uint32_t rows, uint64_t bytes) {
    static const uint32_t null_percents[] = {0, 0, 0, 0, 0, 1, 1, 10, 10, 50, 90, 100};
    column_shape shape = {.spread = (spread)below(d, SPREADS)};
    shape.distinct = one_in(d, 2) ? 2 * rows + 1 : any_size(d, rows + 1);
    shape.null_percent = null_percents[below(d, DT_COUNT_OF(null_percents))];
    uint32_t room = (uint32_t)DT_MIN(bytes / (rows + 1), 50000) + 1;
    shape.padding = one_in(d, 4) ? room : any_size(d, DT_MIN(room, 60));
    return shape;
}

static uint32_t any_key(dice *d, column_shape shape, uint32_t row, uint32_t rows) {
    uint32_t rising = (uint32_t)((uint64_t)row * shape.distinct / rows);
    switch (shape.spread) {
    case SKEWED: return any_size(d, shape.distinct) - 1;
    case HOT_KEY: return one_in(d, 5) ? below(d, shape.distinct) : 1;
    case RISING: return rising;
    case FALLING: return shape.distinct - rising;
    default: return below(d, shape.distinct);
    }
}

/* Equal keys give equal texts. Some share a long start, and some have what CSV must quote. */
static value text_for(uint32_t key, uint32_t size) {
    static const char filler[] = "abcdefg, \"hi\"\njklmnop";
    char *text = scratch(size + 16);
    for (uint32_t i = 0; i < size; i++) text[i] = key % 5 ? 'k' : filler[i % (sizeof filler - 1)];
    int digits = snprintf(text + size, 16, "k%u", key);
    return text_value(text, key == 3 ? 0 : size + (size_t)digits);
}

static value any_value(dice *d, int32_t type, column_shape shape, uint32_t row, uint32_t rows) {
    if (below(d, 100) < shape.null_percent) return (value){0};
    uint32_t key = any_key(d, shape, row, rows);
    if (type == DT_TEXT) return text_for(key, key * 7919 % shape.padding);
    if (is_ranked(type)) return ranked_value(type, key);
    return number_value(type, type == DT_INT64 ? key - 2.0 : key / 4.0 - 1);
}

/* A few rows far larger than a batch, up to all that the promise covers. */
static void add_outsize_rows(recipe *r, table *t, uint32_t position) {
    dice *d = &r->dice;
    uint32_t most = (uint32_t)DT_MIN(r->memory / 8 - 256, r->most_bytes / 4);
    uint32_t size = one_in(d, 3) ? most : most / (1 + below(d, 16));
    for (uint32_t count = any_size(d, (uint32_t)(r->most_bytes / 2 / size)); count > 0; count--) {
        value text = text_for(6 + below(d, 4), size);
        row_at(t, below(d, t->row_count))[position] = text;
    }
}

/* Two tables in three have the last, which is of a type that the whole job shares. */
enum { COLUMN_K, COLUMN_S, COLUMN_F, COLUMN_V, COLUMN_X, SOURCE_COLUMNS };

static table *draw_table(recipe *r) {
    const column columns[] = {
        {"k", DT_INT64}, {"s", DT_TEXT}, {"f", DT_FLOAT64}, {"v", DT_INT64}, {"x", r->ranked_type}};
    dice *d = &r->dice;
    uint32_t rows = one_in(d, 25) ? 0 : one_in(d, 4) ? any_size(d, r->most_rows) : r->most_rows / (1 + below(d, 4));
    table *t = table_like(NULL);
    t->is_ordered = true;
    column_shape shapes[SOURCE_COLUMNS];
    for (uint32_t i = 0, count = SOURCE_COLUMNS - one_in(d, 3); i < count; i++) {
        add_column(t, columns[i].name, columns[i].type);
        shapes[i] = any_shape(d, rows, r->most_bytes / 2);
    }
    for (uint32_t row = 0; row < rows; row++) {
        value *values = add_row(t, NULL);
        for (uint32_t i = 0; i < t->column_count; i++) values[i] = any_value(d, columns[i].type, shapes[i], row, rows);
    }
    if (rows && one_in(d, r->outsize_odds)) add_outsize_rows(r, t, COLUMN_S);
    return t;
}

/* Until late in the table, the floats are whole, and so are taken for integers. */
static void widen_late(dice *d, table *t) {
    uint32_t late = t->row_count - below(d, t->row_count / 4 + 1);
    for (uint32_t row = 0; row + 1 < late; row++) {
        value *v = &row_at(t, row)[COLUMN_F];
        if (v->type) *v = number_value(DT_INT64, (double)(int64_t)v->number);
    }
}

/* Until late in the table, one column has no values, and so is taken to have no type. */
static void start_late(dice *d, table *t) {
    uint32_t late = t->row_count - below(d, t->row_count / 4 + 1), at = below(d, t->column_count);
    for (uint32_t row = 0; row + 1 < late; row++) row_at(t, row)[at] = (value){0};
}

static file gzipped(file plain) {
    z_stream stream = {.next_in = (const Bytef *)plain.content, .avail_in = (uInt)plain.size};
    if (deflateInit2(&stream, 1, Z_DEFLATED, 16 + MAX_WBITS, 8, Z_DEFAULT_STRATEGY) != Z_OK) fail("no memory for zlib");
    stream.avail_out = (uInt)deflateBound(&stream, plain.size);
    char *content = scratch(stream.avail_out);
    stream.next_out = (Bytef *)content;
    deflate(&stream, Z_FINISH);
    deflateEnd(&stream);
    return (file){plain.path, content, stream.total_out};
}

/* A row of NULLs would be a line of bare delimiters, which is not a row. */
static void fill_empty_rows(table *t) {
    for (uint32_t row = 0; row < t->row_count; row++) {
        value *v = row_at(t, row);
        if (!v[COLUMN_K].type && !v[COLUMN_S].type && !v[COLUMN_F].type && !v[COLUMN_V].type)
            v[COLUMN_V] = number_value(DT_INT64, 0);
    }
}

static const step *draw_files(recipe *r, const table *t, const file_format *kind) {
    dice *d = &r->dice;
    step *s = add_step(r, "read", NULL, NULL);
    s->rows = t;
    if (t->column_count > COLUMN_X && kind != &dvt_format)
        set(&s->arguments, "types/x", declaration_of_type(t->columns[COLUMN_X].type));
    uint32_t count = one_in(d, 2) ? 1 : 1 + below(d, MOST_FILES);
    bool by_pattern = one_in(d, 2);
    if (by_pattern) set(&s->arguments, "path", format("%s.%u.*.%s", r->name, s->number, kind->ending));
    for (uint32_t i = 0, first = 0; i < count; i++) {
        uint32_t end = i + 1 == count ? t->row_count : first + below(d, t->row_count - first + 1);
        file *f = &s->files[i];
        f->path = format("%s.%u.%u.%s", r->name, s->number, i, kind->ending);
        f->content = kind->write(t, first, end, &f->size);
        if (kind != &dvt_format && one_in(d, 8)) *f = gzipped(*f);
        if (!by_pattern) set(&s->arguments, "path", f->path);
        first = end;
    }
    return s;
}

static const step *draw_range(recipe *r) {
    table *t = table_like(NULL);
    t->is_ordered = true;
    add_column(t, "id", DT_INT64);
    uint32_t rows = one_in(&r->dice, 2) ? r->most_rows : any_size(&r->dice, r->most_rows) - 1;
    for (uint32_t id = 0; id < rows; id++) *add_row(t, NULL) = number_value(DT_INT64, id);
    step *s = add_step(r, "range", NULL, NULL);
    set(&s->arguments, "count", format("%u", rows));
    s->rows = t;
    return s;
}

static const step *draw_host_rows(recipe *r, const table *t) {
    dice *d = &r->dice;
    bool is_inlet = !r->can_restart && one_in(d, 3);
    step *s = add_step(r, is_inlet ? "inlet" : "host", NULL, NULL);
    s->rows = t;
    if (!r->can_restart || t->row_count == 0 || is_ranked(t->columns[t->column_count - 1].type) || one_in(d, 2))
        set(&s->arguments, "schema", declaration_of(t));
    if (is_inlet) return s;
    set(&s->arguments, "handle", format("%u", s->number));
    set(&s->arguments, "repeatable", r->can_restart || one_in(d, 2) ? "true" : "false");
    return s;
}

static const table *with_x_spelled(const table *t) {
    table *spelled = table_like(t);
    spelled->columns[COLUMN_X].type = DT_TEXT;
    for (uint32_t row = 0; row < t->row_count; row++) {
        value *v = &add_row(spelled, row_at(t, row))[COLUMN_X];
        if (v->type) *v = text_value(spell_ranked(*v), strlen(spell_ranked(*v)));
    }
    return spelled;
}

const step *draw_source(recipe *r) {
    dice *d = &r->dice;
    if (one_in(d, 8)) return draw_range(r);
    table *t = draw_table(r);
    if (r->can_restart ? !one_in(d, 4) : one_in(d, 4)) widen_late(d, t);
    if (one_in(d, r->can_restart ? 3 : 8)) start_late(d, t);
    /* JSON with no rows has no columns. */
    const file_format *kind = one_in(d, 2) ? NULL : t->row_count ? any_format(d) : &csv_format;
    if (kind == &csv_format) fill_empty_rows(t);
    bool casts = t->column_count > COLUMN_X && (kind == &dvt_format || one_in(d, 3));
    const table *given = casts ? with_x_spelled(t) : t;
    const step *source = kind ? draw_files(r, given, kind) : draw_host_rows(r, given);
    if (!casts) return source;
    step *s = add_step(r, "with", source, NULL);
    set(&s->arguments, "expr", format("x::%s as x", declaration_of_type(r->ranked_type)));
    s->rows = t;
    return s;
}
