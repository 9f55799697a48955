/* write_fields.c: one loop for each type. Text is copied and inspected sixteen bytes at a time, and only what then
 * looks suspect is examined byte by byte. */
/* Optimise: kernel */
#include "format/text/write_fields.h"

#include "base/digits.h"
#include "base/json.h"
#include "base/number.h"
#include "base/utf8.h"
#include "column/decimal.h"
#include "format/csv/quoting.h"

void dt_field_style_init(dt_field_style *style, const dt_write_settings *settings, uint32_t column_count) {
    style->is_json = settings->is_json;
    style->care = DT_CARE_USUAL;
    style->delimiter = settings->delimiter;
    /* With one column, the file shows no delimiter of its own. A spreadsheet guesses by its user's country. */
    style->quotes_any_delimiter = column_count == 1 || settings->spreadsheet;
    style->guards_formulas = settings->spreadsheet;
    style->has_decimal_comma = settings->has_decimal_comma;
    for (uint32_t i = 0; i < DT_COUNT_OF(style->triples); i++) style->triples[i] = (uint32_t)(dt_split_digits(i) >> 40);
}

/* The compiler makes this SSE2, NEON, SIMD128 or plain words. */
typedef uint8_t byte_vector __attribute__((vector_size(16)));
typedef uint64_t word_vector __attribute__((vector_size(16)));

static inline byte_vector load_vector(const void *from) {
    byte_vector bytes;
    memcpy(&bytes, from, sizeof bytes);
    return bytes;
}

static inline bool has_any(byte_vector bytes) { return (((word_vector)bytes)[0] | ((word_vector)bytes)[1]) != 0; }

/* The bytes that cannot stand as they are. */
static DT_ALWAYS_INLINE byte_vector find_special(byte_vector bytes, bool is_json, uint8_t delimiter) {
    if (is_json) return (byte_vector)((bytes == '"') | (bytes == '\\') | (bytes < ' '));
    return (byte_vector)((bytes == '"') | (bytes == delimiter) | (bytes == '\n') | (bytes == '\r'));
}

/* Copies a text unless `out` is NULL, and says whether it has a special byte. */
static DT_ALWAYS_INLINE bool copy_and_inspect(char *out, dt_slice text, bool is_json, char delimiter) {
    static const uint64_t ones_then_zeros[4] = {UINT64_MAX, UINT64_MAX, 0, 0};
    byte_vector found = {0};
    for (size_t at = 0;; at += sizeof found) {
        byte_vector bytes = load_vector(text.data + at), special = find_special(bytes, is_json, (uint8_t)delimiter);
        if (out) memcpy(out + at, &bytes, sizeof bytes);
        if (text.size - at <= sizeof found) {
            found |= special & load_vector((const char *)ones_then_zeros + sizeof found - (text.size - at));
            return has_any(found);
        }
        found |= special;
    }
}

/* ---- What needs quotes ---- */

/* A spreadsheet may drop leading spaces before it looks. */
static bool starts_formula(dt_slice text) {
    size_t at = 0;
    while (at < DT_MIN(text.size, DT_OUTLINE_BYTES) && text.data[at] == ' ') at++;
    if (at == text.size) return false;
    char c = text.data[at];
    return c == '=' || c == '+' || c == '-' || c == '@' || dt_ascii_is_space(c);
}

bool dt_outline_needs_quotes(const dt_field_style *style, dt_type type, dt_slice text) {
    if (style->is_json) return type != DT_JSON;
    if (dt_is_misread_bare(text) || (style->guards_formulas && starts_formula(text))) return true;
    return style->care == DT_CARE_ALWAYS || (style->care == DT_CARE_FOR_NAME && dt_is_misread_as_name(text)) ||
           (style->care == DT_CARE_FOR_VALUE && dt_reads_as_value(text));
}

/* The next three say false only where no quotes are needed, and have no branch: letters are hard to predict. */

static DT_ALWAYS_INLINE bool may_be_keyword(const char *text) {
    static const char keywords[16][4] = {
        ['t' % 16] = "tru", ['f' % 16] = "fal", ['n' % 16] = "nan", ['i' % 16] = "inf"};
    uint32_t start = dt_load32(text);
    return ((start | 0x202020) & 0xFFFFFF) == dt_load32(keywords[start % 16]);
}

/* An empty text is inline, so it starts with a zero. */
static DT_ALWAYS_INLINE bool is_outline_suspect(dt_slice text) {
    uint8_t first = (uint8_t)text.data[0], last = (uint8_t)text.data[(ptrdiff_t)text.size - 1];
    return (first <= '@') | (first == 0xEF) | (last <= ' ') | may_be_keyword(text.data);
}

/* Looks at the view as a whole, in which the size has four lanes and the padding is zero. */
static DT_ALWAYS_INLINE bool is_short_text_suspect(const dt_text *text, byte_vector delimiters) {
    const byte_vector limits = {0, 0, 0, 0, '@', '\r', '\r', '\r', '\r', '\r', '\r', '\r', '\r', '\r', '\r', '\r'};
    const byte_vector quotes = {'"', '"', '"', '"', 0xEF, '"', '"', '"', '"', '"', '"', '"', '"', '"', '"', '"'};
    byte_vector view = load_vector(text);
    uint8_t last = ((const uint8_t *)text)[offsetof(dt_text, bytes) + text->size - 1];
    bool has_special = has_any((byte_vector)((view - 1 < limits) | (view == quotes) | (view == delimiters)));
    return has_special | (last <= ' ') | may_be_keyword(text->bytes);
}

static DT_ALWAYS_INLINE bool has_likely_delimiter(dt_slice text) {
    bool found = false;
    for (const char *delimiter = ",;|\t"; *delimiter; delimiter++)
        found |= copy_and_inspect(NULL, text, false, *delimiter);
    return found;
}

bool dt_piece_needs_quotes(const dt_field_style *style, dt_slice piece) {
    if (style->is_json) return false;
    return copy_and_inspect(NULL, piece, false, style->delimiter) ||
           (style->quotes_any_delimiter && has_likely_delimiter(piece));
}

/* ---- Escaping ---- */

char *dt_put_opening_quote(const dt_field_style *style, dt_slice text, char *out) {
    *out++ = '"';
    if (style->guards_formulas && starts_formula(text)) *out++ = '\'';
    return out;
}

static char *put_doubling_quotes(dt_slice text, char *out) {
    for (const char *at = text.data, *end = at + text.size; at < end;) {
        const char *quote = memchr(at, '"', (size_t)(end - at));
        size_t size = (size_t)((quote ? quote + 1 : end) - at);
        dt_text_copy_bytes(out, at, size);
        out[size] = '"';
        out += size + (quote != NULL);
        at += size;
    }
    return out;
}

/* Bytes need not be UTF-8, which the file must be. */
static char *put_bytes(dt_slice bytes, bool is_json, char *out) {
    for (size_t i = 0; i < bytes.size; i++) {
        uint8_t byte = (uint8_t)bytes.data[i];
        if (byte >= ' ' && byte <= '~' && byte != '\\' && byte != '"' && byte != '\'') {
            *out++ = (char)byte;
            continue;
        }
        if (is_json) *out++ = '\\';
        memcpy(out, (char[]){'\\', 'x', "0123456789ABCDEF"[byte >> 4], "0123456789ABCDEF"[byte & 15]}, 4);
        out += 4;
    }
    return out;
}

/* In JSON a line end can only be white space. */
static char *put_on_one_line(dt_slice json, char *out) {
    for (size_t i = 0; i < json.size; i++) out[i] = json.data[i] == '\n' || json.data[i] == '\r' ? ' ' : json.data[i];
    return out + json.size;
}

char *dt_put_piece(const dt_field_style *style, dt_type type, dt_slice piece, char *out) {
    if (type == DT_BYTES) return put_bytes(piece, style->is_json, out);
    if (!style->is_json) return put_doubling_quotes(piece, out);
    if (type == DT_JSON) return put_on_one_line(piece, out);
    size_t size = dt_json_escape(piece.data, piece.size, out) - 2;
    memmove(out, out + 1, size);
    return out + size;
}

/* ---- Fields ---- */

/* Other control characters count too. */
static DT_ALWAYS_INLINE bool may_have_line_end(dt_slice text) {
    byte_vector found = {0};
    for (size_t at = 0; at < text.size; at += sizeof found) {
        byte_vector bytes = load_vector(text.data + at);
        byte_vector places = (byte_vector){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
        found |= (byte_vector)((bytes <= '\r') & (places < (uint8_t)DT_MIN(text.size - at, sizeof found)));
    }
    return has_any(found);
}

static DT_NO_INLINE char *put_any_text(const dt_field_style *style, dt_type type, dt_slice text, char *out) {
    bool quoted = dt_piece_needs_quotes(style, text) || dt_outline_needs_quotes(style, type, text);
    if (quoted && style->has_lines && may_have_line_end(text)) *style->has_lines = true;
    out = dt_put_piece(style, type, text, quoted ? dt_put_opening_quote(style, text, out) : out);
    *out = '"';
    return out + quoted;
}

static DT_NO_INLINE char *put_csv_text(const dt_field_style *style, dt_slice text, char *out) {
    bool is_suspect = is_outline_suspect(text), has_special = copy_and_inspect(out, text, false, style->delimiter);
    if (style->quotes_any_delimiter) has_special |= has_likely_delimiter(text);
    if (DT_LIKELY(!(is_suspect | has_special))) return out + text.size;
    if (!has_special && !dt_outline_needs_quotes(style, DT_TEXT, text)) return out + text.size;
    if (style->has_lines && may_have_line_end(text)) *style->has_lines = true;
    out = put_doubling_quotes(text, dt_put_opening_quote(style, text, out));
    *out = '"';
    return out + 1;
}

static DT_ALWAYS_INLINE char *put_json_text(dt_slice text, char *out) {
    if (DT_UNLIKELY(copy_and_inspect(out + 1, text, true, 0))) return out + dt_json_escape(text.data, text.size, out);
    out[0] = out[text.size + 1] = '"';
    return out + text.size + 2;
}

/* A reader could not tell 1,234, or 1.234 between semicolons, from a thousand and more. */
static bool invites_thousands(const dt_field_style *style) {
    return style->has_decimal_comma || style->delimiter == ';';
}

static bool could_have_thousands(const char *number, size_t size) {
    size_t sign = *number == '-';
    bool has_three_places = size >= 5 && (number[size - 4] == ',' || number[size - 4] == '.');
    return has_three_places && size - sign <= strlen("123,456") && number[sign] != '0' && !memchr(number, 'e', size) &&
           !memchr(number, 'E', size);
}

static DT_NO_INLINE char *put_any_float(const dt_field_style *style, double value, char *out) {
    size_t size = dt_format_float64(value, out);
    char *point = style->has_decimal_comma ? memchr(out, '.', size) : NULL;
    if (point) *point = ',';
    out[size] = '0';
    return out + size + could_have_thousands(out, size);
}

dt_slice dt_unescape_piece(dt_slice piece, char *room) {
    room[0] = room[piece.size + 1] = '"';
    memcpy(room + 1, piece.data, piece.size);
    dt_json_scanner scanner = dt_json_scan(room, piece.size + 2);
    dt_json_value string;
    if (!dt_json_read_document(&scanner, &string)) return piece; /* From a damaged file. */
    piece = (dt_slice){room, dt_json_unescape(&string, room, NULL)};
    memset(room + piece.size, 0, DT_TEXT_SLACK);
    return piece;
}

/* In CSV, a JSON scalar is written as what it holds. */
static DT_NO_INLINE char *put_csv_json(const dt_field_style *style, dt_slice json, char *out) {
    char room[DT_LONGEST_WHOLE_FIELD + DT_TEXT_SLACK];
    if (dt_is_json_string(json))
        return put_any_text(style, DT_TEXT, dt_unescape_piece((dt_slice){json.data + 1, json.size - 2}, room), out);
    if (dt_slice_is(json, "null")) return out;
    if (!json.size || json.data[0] == '[' || json.data[0] == '{') return put_any_text(style, DT_JSON, json, out);
    memcpy(out, json.data, json.size);
    char *point = style->has_decimal_comma ? memchr(out, '.', json.size) : NULL;
    if (point) *point = ',';
    out[json.size] = '0';
    return out + json.size + (invites_thousands(style) && could_have_thousands(out, json.size));
}

/* Spells a value as a cast to text does, and quotes it where it is no JSON value or holds the delimiter. */
static DT_NO_INLINE char *put_any_word(const dt_field_style *style, const dt_vector *vector, uint32_t slot, char *out) {
    bool quoted = style->is_json && vector->type != DT_BOOL;
    size_t size = dt_vector_spell(vector, slot, out + quoted).size;
    if ((style->delimiter == ' ' || style->delimiter == ':') && memchr(out, style->delimiter, size)) {
        memmove(out + 1, out, size);
        quoted = true;
    }
    if (quoted) out[0] = out[size + 1] = '"';
    return out + size + 2 * (size_t)quoted;
}

typedef struct decimal_style {
    uint32_t scale;
    char mark;
    bool adds_zero; /* To every value, since a column with uneven places can be taken for floats. */
} decimal_style;

static DT_NO_INLINE char *put_any_decimal(decimal_style style, dt_int128 digits, char *out) {
    out += dt_decimal_format(digits, style.scale, out);
    if (style.scale) *(out - style.scale - 1) = style.mark;
    *out = '0';
    return out + style.adds_zero;
}

/* With one to seven places, the mark lies among the last eight digits. */
static DT_ALWAYS_INLINE char *put_decimal(decimal_style style, dt_int128 digits, char *out) {
    const uint64_t ten_to_8 = 100000000;
    if (DT_UNLIKELY(style.scale - 1 >= 7 || !dt_int128_fits_int64(digits))) return put_any_decimal(style, digits, out);
    uint64_t size = digits.high ? 0 - digits.low : digits.low, word;
    unsigned whole_bits = 64 - 8 * style.scale, zero_bits = 0;
    *out = '-';
    out += digits.high < 0;
    if (size < ten_to_8) {
        word = dt_split_digits(size);
        zero_bits = dt_lowest_bit(word | UINT64_C(1) << (whole_bits - 8)) & 56;
    } else {
        word = dt_split_digits(size % ten_to_8);
        out += dt_format_int64((int64_t)(size / ten_to_8), out);
    }
    dt_store64(out, word >> zero_bits ^ DT_ASCII_ZEROS);
    out += (whole_bits - zero_bits) / 8;
    *out = style.mark;
    dt_store64(out + 1, word >> whole_bits ^ DT_ASCII_ZEROS);
    return out + 1 + style.scale + style.adds_zero;
}

/* A number below 1000, 10^6 or 10^8, by one, two or three looks into the table. */
static DT_ALWAYS_INLINE char *put_small_integer(const uint32_t *triples, unsigned looks, uint32_t value, char *out) {
    uint64_t word = triples[looks == 1 ? value : value % 1000];
    if (looks > 1) word = word << 24 | triples[looks == 2 ? value / 1000 : value / 1000 % 1000];
    if (looks > 2) word = word << 16 | triples[value / 1000000] >> 8;
    unsigned width = DT_MIN(3 * looks, 8), zero_bits = dt_lowest_bit(word | UINT64_C(1) << 8 * (width - 1)) & 56;
    dt_store64(out, word >> zero_bits ^ DT_ASCII_ZEROS);
    return out + width - zero_bits / 8;
}

typedef enum field_kind {
    BELOW_THOUSAND = 1,
    BELOW_MILLION,
    BELOW_HUNDRED_MILLION,
    INTEGER,
    WORD_DECIMAL,
    LONG_DECIMAL,
    CSV_FLOAT,
    JSON_FLOAT,
    ANY_FLOAT,
    CSV_TEXT,
    JSON_TEXT,
    CSV_JSON,
    ANY_TEXT,
    ANY_WORD
} field_kind;

static DT_ALWAYS_INLINE void put_column(field_kind kind, const dt_field_style *style, const dt_vector *column,
                                        uint32_t first, uint32_t count, dt_slice prefix, char **restrict ends) {
    const dt_vector vector = *column; /* Copies, which no store of a char can be taken to change. */
    const byte_vector delimiters = (byte_vector){UINT8_MAX} | (uint8_t)style->delimiter; /* No size matches it. */
    const uint32_t short_limit = style->quotes_any_delimiter ? 0 : DT_TEXT_INLINE;
    const byte_vector prefix_start = load_vector(prefix.data);
    const uint32_t scale = dt_decimal_scale(vector.type);
    const decimal_style decimals = {scale, style->has_decimal_comma ? ',' : '.',
                                    scale == 3 && invites_thousands(style)};
    for (uint32_t slot = first; slot != first + count; slot++, ends++) {
        char *out = *ends;
        memcpy(out, &prefix_start, sizeof prefix_start);
        if (DT_UNLIKELY(prefix.size > sizeof prefix_start)) memcpy(out, prefix.data, prefix.size);
        out += prefix.size;
        if (DT_UNLIKELY(vector.validity) && !dt_bit(vector.validity, slot)) {
            memcpy(out, "null", sizeof "null");
            *ends = out + (style->is_json ? strlen("null") : 0);
            continue;
        }
        switch (kind) {
        case BELOW_THOUSAND:
        case BELOW_MILLION:
        case BELOW_HUNDRED_MILLION:
            *ends = put_small_integer(style->triples, kind, (uint32_t)vector.words[slot], out);
            break;
        case INTEGER: *ends = out + dt_format_int64(vector.ints[slot], out); break;
        case WORD_DECIMAL: *ends = put_decimal(decimals, dt_int128_of(vector.ints[slot]), out); break;
        case LONG_DECIMAL: *ends = put_decimal(decimals, dt_view_digits(&vector.texts[slot]), out); break;
        case ANY_FLOAT: *ends = put_any_float(style, vector.floats[slot], out); break;
        case CSV_FLOAT: *ends = out + dt_format_float64(vector.floats[slot], out); break;
        case JSON_FLOAT:
            *ends = __builtin_isfinite(vector.floats[slot]) ? out + dt_format_float64(vector.floats[slot], out)
                                                            : put_any_word(style, column, slot, out);
            break;
        case CSV_TEXT: {
            const dt_text *text = &vector.texts[slot];
            bool is_plain = text->size <= short_limit && !is_short_text_suspect(text, delimiters);
            if (is_plain) memcpy(out, text->bytes, DT_TEXT_INLINE);
            *ends = is_plain ? out + text->size : put_csv_text(style, dt_text_slice(text), out);
            break;
        }
        case JSON_TEXT: *ends = put_json_text(dt_text_slice(&vector.texts[slot]), out); break;
        case CSV_JSON: *ends = put_csv_json(style, dt_text_slice(&vector.texts[slot]), out); break;
        case ANY_TEXT: *ends = put_any_text(style, vector.type, dt_text_slice(&vector.texts[slot]), out); break;
        case ANY_WORD: *ends = put_any_word(style, column, slot, out); break;
        }
    }
}

/* The loop is chosen for the whole group, since a branch for each number would often be a coin toss. */
static void put_integers(const dt_field_style *style, const dt_vector *vector, uint32_t first, uint32_t count,
                         dt_slice prefix, char **ends) {
    uint64_t bits = 0;
    for (size_t i = 0; i < count; i++) bits |= vector->words[first + i];
    if (bits < 1000) {
        put_column(BELOW_THOUSAND, style, vector, first, count, prefix, ends);
    } else if (bits < 1000000) {
        put_column(BELOW_MILLION, style, vector, first, count, prefix, ends);
    } else if (bits < 100000000) {
        put_column(BELOW_HUNDRED_MILLION, style, vector, first, count, prefix, ends);
    } else {
        put_column(INTEGER, style, vector, first, count, prefix, ends);
    }
}

void dt_put_fields(const dt_field_style *style, const dt_vector *vector, uint32_t first, uint32_t count,
                   dt_slice prefix, char **ends) {
    dt_type type = vector->type;
    if (type == DT_INT64) {
        put_integers(style, vector, first, count, prefix, ends);
    } else if (dt_type_id(type) == DT_DECIMAL64) {
        put_column(WORD_DECIMAL, style, vector, first, count, prefix, ends);
    } else if (dt_type_id(type) == DT_DECIMAL128) {
        put_column(LONG_DECIMAL, style, vector, first, count, prefix, ends);
    } else if (type == DT_FLOAT64 && style->is_json) {
        put_column(JSON_FLOAT, style, vector, first, count, prefix, ends);
    } else if (type == DT_FLOAT64 && invites_thousands(style)) {
        put_column(ANY_FLOAT, style, vector, first, count, prefix, ends);
    } else if (type == DT_FLOAT64) {
        put_column(CSV_FLOAT, style, vector, first, count, prefix, ends);
    } else if (type == DT_TEXT && !style->is_json && !style->care) {
        put_column(CSV_TEXT, style, vector, first, count, prefix, ends);
    } else if (type == DT_TEXT && style->is_json) {
        put_column(JSON_TEXT, style, vector, first, count, prefix, ends);
    } else if (type == DT_JSON && !style->is_json) {
        put_column(CSV_JSON, style, vector, first, count, prefix, ends);
    } else if (dt_type_is_text(type)) {
        put_column(ANY_TEXT, style, vector, first, count, prefix, ends);
    } else {
        put_column(ANY_WORD, style, vector, first, count, prefix, ends);
    }
}
