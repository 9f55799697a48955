/* write_rows.c: rows are made a column at a time.
 *
 * Each of a group of rows gets as much of a scratch area as it could possibly need. A loop for one type then appends a
 * field to every row, with no check for room and no wait for the length of the field before. At the end the rows are
 * copied together. A row that might not fit the area goes out by itself, a field or a piece of one at a time.
 * So does a row with a nested value, whose bytes say little of the size of its JSON. */
/* Optimise: kernel */
#include "format/text/write_rows.h"

#include "base/hash.h"
#include "base/string.h"
#include "format/csv/quotes.h"
#include "format/csv/quoting.h"
#include "format/sink.h"
#include "format/text/write_fields.h"
#include "format/text/write_nested.h"

#define AREA_BYTES (DT_SINK_ROOM - DT_KIB)
#define GROUP_ROWS 128
#define PIECE_BYTES (AREA_BYTES / 8)
#define FIELD_FUEL 10

_Static_assert(AREA_BYTES / 2 <= DT_LONGEST_WHOLE_FIELD, "a text may double, so none that fits the area is longer");
_Static_assert(DT_JSON_PIECE_BYTES <= PIECE_BYTES, "a piece of JSON fits where one of text does");

struct dt_row_writer {
    dt_field_style style;
    bool is_verbatim; /* Each row is the text of its one column. */
    uint32_t column_count;
    dt_string prefixes; /* What goes before each field, one after another. */
    dt_slice row_end;
    /* Once a CSV file has a value other than text, a reader skips a row of bare delimiters. So a row of NULLs then has
     * "" in that value's column, where that is NULL too. */
    uint32_t marked_column;
    bool is_at_header;
    bool has_lines;     /* Some value of the group may. */
    bool is_all_text;   /* So a row could repeat the header, which a reader would leave out. */
    size_t header_size; /* SIZE_MAX unless that is so. */
    uint64_t header_hash;
    char header_start;

    dt_batch *batch;
    uint32_t row;
    uint16_t row_bytes[DT_MAX_BATCH_ROWS]; /* The most that each takes, or anything above AREA_BYTES. */

    /* Within a row that goes out by itself: */
    enum { IN_PREFIX, AT_VALUE, SCANNING_TEXT, COPYING_TEXT, IN_NESTED } phase;
    uint32_t column;
    size_t done; /* Of the prefix or the text. */
    bool is_quoted;
    dt_json_pieces nested;

    char area[AREA_BYTES];
    struct column {
        size_t prefix_start;
        dt_text_care care;
        bool is_ambiguous; /* As it was read. */
    } columns[];           /* One more than there are. */
};

static void add_prefix(dt_string *prefixes, const dt_write_settings *settings, uint32_t column, dt_slice name) {
    if (!settings->is_json) {
        if (column) dt_string_append(prefixes, (dt_slice){&settings->delimiter, 1});
        return;
    }
    dt_string_append_text(prefixes, column ? "," : settings->format == DT_FORMAT_JSON ? ",\n{" : "{");
    dt_string_append_json(prefixes, name);
    dt_string_append_text(prefixes, ":");
}

static const char *row_end_of(dt_text_format format, bool has_columns) {
    if (format == DT_FORMAT_JSON) return has_columns ? "}" : ",\n{}";
    if (format == DT_FORMAT_JSON_LINES) return has_columns ? "}\n" : "{}\n";
    return "\n";
}

static bool is_read_as_text(dt_type type) { return dt_type_is_text(type) || dt_type_is_nested(type); }

dt_row_writer *dt_row_writer_new(dt_memory *memory, const dt_write_settings *settings, const dt_schema *schema) {
    dt_row_writer *writer = dt_alloc(memory, sizeof *writer + (schema->count + 1) * sizeof *writer->columns);
    if (!writer) return NULL;
    memset(writer, 0, offsetof(dt_row_writer, area));
    dt_field_style_init(&writer->style, settings, schema->count);
    writer->style.has_lines = settings->is_json ? NULL : &writer->has_lines;
    writer->is_verbatim = settings->format == DT_FORMAT_LINES;
    writer->column_count = schema->count;
    writer->row_end = dt_slice_of(row_end_of(settings->format, schema->count > 0));
    writer->prefixes.memory = memory;
    writer->columns[0].prefix_start = 0;
    writer->marked_column = DT_NO_COLUMN;
    writer->is_all_text = true;
    writer->header_size = SIZE_MAX;
    for (uint32_t i = 0; i < schema->count; i++) {
        dt_type type = schema->fields[i].type;
        writer->is_all_text &= is_read_as_text(type);
        writer->columns[i].care = (dt_text_care){0};
        const dt_inference *inference = schema->fields[i].inference;
        writer->columns[i].is_ambiguous = inference && inference->kind == DT_INFERRED_AMBIGUOUS;
        add_prefix(&writer->prefixes, settings, i, schema->fields[i].name);
        writer->columns[i + 1].prefix_start = writer->prefixes.size;
    }
    if (dt_string_room(&writer->prefixes, DT_TEXT_SLACK)) return writer;
    dt_row_writer_free(writer);
    return NULL;
}

void dt_row_writer_free(dt_row_writer *writer) {
    if (!writer) return;
    dt_batch_free(writer->batch);
    dt_string_clear(&writer->prefixes);
    dt_free(writer);
}

bool dt_row_writer_is_idle(const dt_row_writer *writer) { return !writer->batch; }

static uint32_t find_typed_value(const dt_batch *batch, dt_fuel *fuel) {
    for (uint32_t i = 0; i < batch->column_count; i++) {
        const dt_vector *vector = batch->columns[i];
        if (vector->type == DT_NULL || is_read_as_text(vector->type)) continue;
        dt_burn(fuel, batch->row_count);
        for (uint32_t row = 0; row < batch->row_count; row++) {
            if (dt_vector_has_value(vector, row)) return i;
        }
    }
    return DT_NO_COLUMN;
}

/* A file whose names and values are all quoted has numbers in quotes, so some name must stay bare above "12". */
static void choose_care(dt_row_writer *writer, const dt_batch *names, const dt_batch *first_rows, dt_fuel *fuel) {
    bool has_bare_name = false;
    for (uint32_t i = 0; i < writer->column_count; i++) {
        const dt_vector *vector = first_rows->columns[i];
        dt_text_care *care = &writer->columns[i].care;
        if (vector->type == DT_JSON)
            care->checks_values = true; /* For its strings. */
        else if (dt_type_is_text(vector->type))
            *care = dt_choose_text_care(vector, first_rows->row_count, writer->style.delimiter,
                                        writer->columns[i].is_ambiguous, fuel);
        has_bare_name =
            has_bare_name || (!care->quotes_name && !dt_is_misread_as_name(dt_text_slice(names->columns[i]->texts)));
    }
    for (uint32_t i = 0; i < writer->column_count && !has_bare_name; i++)
        writer->columns[i].care.quotes_name &= !writer->columns[i].care.has_needless_quotes;
    dt_text_care *with_lines = NULL;
    for (uint32_t i = 0; i < writer->column_count; i++) {
        dt_text_care *care = &writer->columns[i].care;
        if (care->quotes_name) return;
        if (!with_lines && care->holds_lines) with_lines = care;
    }
    if (with_lines && (writer->column_count > 1 || !with_lines->has_needless_quotes)) with_lines->quotes_name = true;
}

void dt_row_writer_begin_header(dt_row_writer *writer, dt_batch *names, const dt_batch *first_rows, dt_fuel *fuel) {
    if (first_rows) choose_care(writer, names, first_rows, fuel);
    dt_row_writer_begin(writer, names, fuel);
    writer->is_at_header = true;
}

static const dt_field_style *style_of(dt_row_writer *writer, uint32_t column) {
    dt_text_care care = writer->columns[column].care;
    writer->style.care = writer->is_at_header ? (care.quotes_name ? DT_CARE_ALWAYS : DT_CARE_FOR_NAME)
                                              : (care.checks_values ? DT_CARE_FOR_VALUE : DT_CARE_USUAL);
    return &writer->style;
}

void dt_row_writer_begin(dt_row_writer *writer, dt_batch *batch, dt_fuel *fuel) {
    if (writer->marked_column == DT_NO_COLUMN && !writer->style.is_json && writer->column_count > 1)
        writer->marked_column = find_typed_value(batch, fuel);
    writer->is_at_header = false;
    const uint32_t too_large = AREA_BYTES + 1, row_count = batch->row_count;
    size_t fixed = writer->prefixes.size + writer->row_end.size + DT_FIELD_SLACK;
    for (uint32_t i = 0; i < writer->column_count; i++) fixed += dt_field_bytes(batch->columns[i]->type);
    uint16_t *restrict row_bytes = writer->row_bytes;
    for (uint32_t row = 0; row < row_count; row++) row_bytes[row] = (uint16_t)DT_MIN(fixed, too_large);
    for (uint32_t i = 0; i < writer->column_count; i++) {
        const dt_vector *vector = batch->columns[i];
        for (uint32_t row = 0; dt_type_is_nested(vector->type) && row < row_count; row++) {
            if (dt_vector_has_value(vector, row)) row_bytes[row] = (uint16_t)too_large;
        }
        if (!dt_type_is_text(vector->type)) continue;
        uint64_t growth = dt_field_growth(&writer->style, vector->type);
        for (uint32_t row = 0; row < row_count; row++) {
            row_bytes[row] = (uint16_t)DT_MIN(row_bytes[row] + growth * vector->texts[row].size, too_large);
        }
    }
    dt_burn(fuel, (uint64_t)row_count * writer->column_count);
    writer->batch = batch;
    writer->row = 0;
}

static dt_slice prefix_of(const dt_row_writer *writer, uint32_t column) {
    size_t start = writer->columns[column].prefix_start;
    return (dt_slice){writer->prefixes.data + start, writer->columns[column + 1].prefix_start - start};
}

/* ---- Groups of rows ---- */

/* Returns the row's new size. */
static DT_NO_INLINE size_t mark_null_row(const dt_row_writer *writer, char *row, size_t size) {
    if (writer->marked_column == DT_NO_COLUMN) return size;
    char *field = row + writer->columns[writer->marked_column + 1].prefix_start;
    memmove(field + 2, field, (size_t)(row + size - field));
    field[0] = field[1] = '"';
    return size + 2;
}

static size_t quote_field(char *row, size_t size, dt_slice field) {
    char *start = row + (field.data - row), *end = start + field.size;
    memmove(end + 2, end, (size_t)(row + size - end));
    memmove(start + 1, start, field.size);
    *start = end[1] = '"';
    return size + 2;
}

/* Quotes the first bare field of a row that may be the header again. Returns the row's new size. */
static DT_NO_INLINE size_t mark_twin_of_header(const dt_row_writer *writer, char *row, size_t size) {
    const dt_dialect dialect = {.delimiter = writer->style.delimiter, .quote = '"'};
    if (dt_hash_bytes(0, row, size) != writer->header_hash) return size;
    for (const char *at = row; at < row + size; at++) {
        dt_csv_field field = dt_csv_read_field(&at, row + size, &dialect);
        if (!field.opening) return quote_field(row, size, field.spelling);
    }
    return size;
}

/* A second quoted field shows a reader that the lines of the first are no rows. Returns the row's new size. */
static DT_NO_INLINE size_t vouch_for_lines(const dt_row_writer *writer, char *row, size_t size) {
    const dt_dialect dialect = {.delimiter = writer->style.delimiter, .quote = '"'};
    row[size] = '\n';
    dt_slice field = dt_field_to_vouch_for((dt_slice){row, size}, writer->column_count, &dialect);
    return field.data ? quote_field(row, size, field) : size;
}

static char *put_group(dt_row_writer *writer, char *out, dt_fuel *fuel) {
    char *ends[GROUP_ROWS];
    const uint16_t *row_bytes = writer->row_bytes + writer->row;
    uint32_t count = 0, most = DT_MIN(writer->batch->row_count - writer->row, GROUP_ROWS);
    for (size_t used = 0; count < most && used + row_bytes[count] <= AREA_BYTES; used += row_bytes[count++]) {
        ends[count] = writer->area + used;
    }
    for (uint32_t i = 0; i < writer->column_count; i++) {
        dt_put_fields(style_of(writer, i), writer->batch->columns[i], writer->row, count, prefix_of(writer, i), ends);
    }
    const char *start = writer->area;
    if (DT_UNLIKELY(writer->has_lines && !writer->is_at_header)) {
        char *at = writer->area;
        for (uint32_t row = 0; row < count; at += row_bytes[row++])
            ends[row] = at + vouch_for_lines(writer, at, (size_t)(ends[row] - at));
    }
    writer->has_lines = false;
    char row_end[4] = {0};
    size_t row_end_size = writer->row_end.size;
    memcpy(row_end, writer->row_end.data, row_end_size);
    for (uint32_t row = 0; row < count; start += row_bytes[row++]) {
        size_t size = (size_t)(ends[row] - start);
        for (size_t at = 0; at < size; at += DT_FIELD_SLACK) memcpy(out + at, start + at, DT_FIELD_SLACK);
        if (DT_UNLIKELY(size == writer->prefixes.size)) size = mark_null_row(writer, out, size);
        if (DT_UNLIKELY(size == writer->header_size) && *out == writer->header_start)
            size = mark_twin_of_header(writer, out, size);
        memcpy(out + size, row_end, sizeof row_end);
        out += size + row_end_size;
    }
    /* Below a quoted name, a reader trusts every quote. */
    if (writer->is_at_header && count > 0 && memchr(writer->area, '"', (size_t)(ends[0] - writer->area)))
        writer->style.has_lines = NULL;
    if (writer->is_at_header && writer->is_all_text && count > 0) {
        writer->header_size = (size_t)(ends[0] - writer->area);
        writer->header_hash = dt_hash_bytes(0, writer->area, writer->header_size);
        writer->header_start = *writer->area;
    }
    writer->row += count;
    dt_burn(fuel, (uint64_t)count * (writer->column_count + 1) * FIELD_FUEL);
    return out;
}

/* ---- A row by itself ---- */

/* Moves on through a prefix or a text. At its end `done` is back at zero. */
static dt_slice take_piece(dt_row_writer *writer, dt_slice whole) {
    dt_slice piece = {whole.data + writer->done, DT_MIN(whole.size - writer->done, PIECE_BYTES)};
    writer->done += piece.size;
    if (writer->done == whole.size) writer->done = 0;
    return piece;
}

/* The same within the quotes of a JSON string. A piece ends before an escape that it might cut. */
static dt_slice take_unescaped_piece(dt_row_writer *writer, dt_slice whole) {
    const char *start = whole.data + writer->done, *end = whole.data + whole.size, *at = start;
    for (const char *stop = start + DT_MIN(whole.size - writer->done, PIECE_BYTES / 2); at < stop;) {
        bool is_escape = *at == '\\', is_unit = is_escape && at[1] == 'u';
        bool starts_pair =
            is_unit && (at[2] | ' ') == 'd' && strchr("89ab", at[3] | ' ') && at[6] == '\\' && at[7] == 'u';
        at += starts_pair ? 12 : is_unit ? 6 : 1 + is_escape;
    }
    at = DT_MIN(at, end);
    writer->done = at == end ? 0 : (size_t)(at - whole.data);
    return dt_unescape_piece((dt_slice){start, (size_t)(at - start)}, writer->area);
}

static char *end_field(dt_row_writer *writer, char *out) {
    writer->phase = IN_PREFIX;
    if (++writer->column < writer->column_count) return out;
    writer->column = 0;
    writer->row++;
    memcpy(out, writer->row_end.data, writer->row_end.size);
    return out + writer->row_end.size;
}

static char *put_large_text(dt_row_writer *writer, dt_type type, dt_slice text, char *out) {
    bool unescapes = type == DT_JSON && !writer->style.is_json && dt_is_json_string(text);
    if (unescapes) text = (dt_slice){text.data + 1, text.size - 2};
    if (writer->phase == COPYING_TEXT) {
        out = dt_put_piece(&writer->style, type, (unescapes ? take_unescaped_piece : take_piece)(writer, text), out);
        if (writer->done) return out;
        *out = '"';
        return end_field(writer, out + writer->is_quoted);
    }
    writer->is_quoted =
        unescapes ||
        (writer->phase == AT_VALUE && dt_outline_needs_quotes(style_of(writer, writer->column), type, text)) ||
        dt_piece_needs_quotes(&writer->style, take_piece(writer, text));
    writer->phase = SCANNING_TEXT;
    if (writer->done && !writer->is_quoted) return out;
    writer->phase = COPYING_TEXT;
    dt_slice start = unescapes ? take_unescaped_piece(writer, text) : text;
    writer->done = 0;
    return writer->is_quoted ? dt_put_opening_quote(&writer->style, start, out) : out;
}

/* In CSV the JSON is always in quotes. */
static char *put_nested(dt_row_writer *writer, const dt_vector *vector, char *out, dt_fuel *fuel) {
    if (writer->phase == AT_VALUE) {
        dt_json_pieces_start(&writer->nested, dt_vector_value(vector, writer->row));
        writer->phase = IN_NESTED;
        if (!writer->style.is_json) *out++ = '"';
    }
    for (const char *stop = out + PIECE_BYTES; dt_json_pieces_remain(&writer->nested);) {
        if (out >= stop) return out;
        dt_slice piece = {writer->area, dt_json_next_piece(&writer->nested, writer->area, fuel)};
        out = dt_put_piece(&writer->style, DT_JSON, piece, out);
    }
    if (!writer->style.is_json) *out++ = '"';
    return end_field(writer, out);
}

static bool is_null_row(const dt_row_writer *writer) {
    for (uint32_t i = 0; i < writer->column_count; i++) {
        if (dt_vector_has_value(writer->batch->columns[i], writer->row)) return false;
    }
    return true;
}

static char *put_part_of_row(dt_row_writer *writer, char *out, dt_fuel *fuel) {
    enum { NAME_FUEL = 1000 }; /* A name is tried as every kind of value, to see whether it needs quotes. */
    dt_burn(fuel, writer->is_at_header ? NAME_FUEL : FIELD_FUEL);
    if (writer->phase == IN_PREFIX) {
        dt_slice piece = take_piece(writer, prefix_of(writer, writer->column));
        memcpy(out, piece.data, piece.size);
        out += piece.size;
        if (writer->done) return out;
        writer->phase = AT_VALUE;
    }
    const dt_vector *vector = writer->batch->columns[writer->column];
    if (dt_type_is_nested(vector->type) && dt_vector_has_value(vector, writer->row))
        return put_nested(writer, vector, out, fuel);
    if (dt_type_is_text(vector->type) && vector->texts[writer->row].size > PIECE_BYTES) {
        dt_burn(fuel, PIECE_BYTES / 4);
        return put_large_text(writer, vector->type, dt_text_slice(&vector->texts[writer->row]), out);
    }
    dt_put_fields(style_of(writer, writer->column), vector, writer->row, 1, (dt_slice){writer->prefixes.data, 0}, &out);
    if (writer->column == writer->marked_column && is_null_row(writer)) {
        *out++ = '"';
        *out++ = '"';
    }
    return end_field(writer, out);
}

/* ---- Lines ---- */

static char *put_lines(dt_row_writer *writer, dt_context *context, char *out, dt_fuel *fuel) {
    const dt_vector *vector = writer->column_count ? writer->batch->columns[0] : NULL;
    for (const char *stop = out + AREA_BYTES - PIECE_BYTES; out < stop && writer->row < writer->batch->row_count;) {
        dt_burn(fuel, FIELD_FUEL);
        if (vector && dt_vector_has_value(vector, writer->row)) {
            dt_slice line = dt_text_slice(&vector->texts[writer->row]), piece = take_piece(writer, line);
            if (memchr(piece.data, '\n', piece.size) || memchr(piece.data, '\r', piece.size)) {
                dt_poll_fail(context, DT_BAD_DATA,
                             "write: %s holds a line break, so it is not one line; replace that, or write csv or jsonl",
                             dt_quote(line).text);
                return NULL;
            }
            memcpy(out, piece.data, piece.size);
            out += piece.size;
        }
        if (!writer->done) out = end_field(writer, out);
    }
    return out;
}

char *dt_row_writer_put(dt_row_writer *writer, dt_context *context, char *out, dt_fuel *fuel) {
    char *end = writer->is_verbatim                            ? put_lines(writer, context, out, fuel)
                : writer->row_bytes[writer->row] <= AREA_BYTES ? put_group(writer, out, fuel)
                                                               : put_part_of_row(writer, out, fuel);
    if (!end) return NULL;
    dt_burn(fuel, (size_t)(end - out));
    if (writer->row == writer->batch->row_count) {
        dt_batch_free(writer->batch);
        writer->batch = NULL;
    }
    return end;
}
