/* write_fields.c: one loop for each type. Text is copied and inspected sixteen bytes at a time, and only what then
 * looks suspect is examined byte by byte. */
#include "format/write_fields.h"

#include "base/json.h"
#include "base/number.h"
#include "base/utf8.h"

#define OUTLINE_BYTES 64 /* How much of a text says what it would be taken for. */

/* The compiler makes this SSE2, NEON, SIMD128 or plain words. */
typedef uint8_t byte_vector __attribute__((vector_size(16)));
typedef uint64_t word_vector __attribute__((vector_size(16)));

static inline byte_vector load_vector(const void *from) {
    byte_vector bytes;
    memcpy(&bytes, from, sizeof bytes);
    return bytes;
}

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
            return (((word_vector)found)[0] | ((word_vector)found)[1]) != 0;
        }
        found |= special;
    }
}

/* ---- What needs quotes ---- */

static bool is_word(dt_slice text, const char *word) {
    return dt_ascii_equal_ignoring_case(text.data, text.size, word, strlen(word));
}

/* Digits with the punctuation of a number, a date or a time, and after a colon also the letters of a zone or "PM". */
static bool is_shaped_like_number(dt_slice text) {
    bool has_digit = false, has_colon = false;
    for (size_t i = 0; i < DT_MIN(text.size, OUTLINE_BYTES); i++) {
        char c = dt_ascii_lower(text.data[i]);
        bool is_mark = (c >= '+' && c <= '/') || c == ':' || c == ' ' || (has_digit && (c == 'e' || c == 't'));
        if (!dt_ascii_is_digit(c) && !is_mark && !(has_colon && dt_ascii_is_letter(c))) return false;
        has_digit |= dt_ascii_is_digit(c);
        has_colon |= c == ':' && has_digit;
    }
    return has_digit;
}

static bool reads_as_another_type(dt_slice text) {
    if (is_shaped_like_number(text)) return true;
    size_t sign = text.data[0] == '-' || text.data[0] == '+';
    dt_slice word = {text.data + sign, text.size - sign};
    if (word.size > strlen("infinity")) return false;
    return is_word(text, "true") || is_word(text, "false") || is_word(word, "nan") || is_word(word, "inf") ||
           is_word(word, "infinity");
}

/* A spreadsheet may drop leading spaces before it looks. */
static bool starts_formula(dt_slice text) {
    size_t at = 0;
    while (at < DT_MIN(text.size, OUTLINE_BYTES) && text.data[at] == ' ') at++;
    if (at == text.size) return false;
    char c = text.data[at];
    return c == '=' || c == '+' || c == '-' || c == '@' || dt_ascii_is_space(c);
}

bool dt_outline_needs_quotes(const dt_field_style *style, dt_type type, dt_slice text) {
    if (style->is_json) return type != DT_JSON;
    if (!text.size || dt_ascii_is_space(text.data[0]) || dt_ascii_is_space(text.data[text.size - 1])) return true;
    if (text.size >= 3 && memcmp(text.data, "\xEF\xBB\xBF", 3) == 0) return true; /* It would pass for a mark. */
    return reads_as_another_type(text) || (style->guards_formulas && starts_formula(text));
}

/* False only for a text whose outline needs no quotes. It has no branch, since first letters are hard to predict. */
static DT_ALWAYS_INLINE bool is_outline_suspect(dt_slice text) {
    static const char keywords[16][4] = {
        ['t' % 16] = "tru", ['f' % 16] = "fal", ['n' % 16] = "nan", ['i' % 16] = "inf"};
    uint8_t first = (uint8_t)text.data[0], last = (uint8_t)text.data[(ptrdiff_t)text.size - 1];
    bool may_be_keyword = ((dt_load32(text.data) | 0x202020) & 0xFFFFFF) == dt_load32(keywords[first % 16]);
    return (first <= '@') | (first == 0xEF) | (last <= ' ') | may_be_keyword; /* Empty text starts with a zero. */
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

static DT_NO_INLINE char *put_any_text(const dt_field_style *style, dt_type type, dt_slice text, char *out) {
    bool quoted = dt_piece_needs_quotes(style, text) || dt_outline_needs_quotes(style, type, text);
    out = dt_put_piece(style, type, text, quoted ? dt_put_opening_quote(style, text, out) : out);
    *out = '"';
    return out + quoted;
}

static DT_ALWAYS_INLINE char *put_csv_text(const dt_field_style *style, char delimiter, dt_slice text, char *out) {
    bool is_suspect = is_outline_suspect(text), has_special = copy_and_inspect(out, text, false, delimiter);
    if (style->quotes_any_delimiter) has_special |= has_likely_delimiter(text);
    if (DT_LIKELY(!(is_suspect | has_special))) return out + text.size;
    if (!has_special && !dt_outline_needs_quotes(style, DT_TEXT, text)) return out + text.size;
    out = put_doubling_quotes(text, dt_put_opening_quote(style, text, out));
    *out = '"';
    return out + 1;
}

static DT_ALWAYS_INLINE char *put_json_text(dt_slice text, char *out) {
    if (DT_UNLIKELY(copy_and_inspect(out + 1, text, true, 0))) return out + dt_json_escape(text.data, text.size, out);
    out[0] = out[text.size + 1] = '"';
    return out + text.size + 2;
}

/* Spells a value as a cast to text does, and quotes it where it is no JSON value or holds the delimiter. */
static DT_NO_INLINE char *put_any_word(const dt_field_style *style, const dt_vector *vector, uint32_t slot, char *out) {
    bool quoted = style->is_json ? vector->type != DT_BOOL
                                 : vector->type == DT_TIMESTAMP && (style->delimiter == ' ' || style->delimiter == ':');
    *out = '"';
    out += quoted;
    dt_slice text = dt_vector_spell(vector, slot, out);
    if (text.data != out) memcpy(out, text.data, text.size);
    out[text.size] = '"';
    return out + text.size + quoted;
}

typedef enum field_kind { INTEGER, CSV_FLOAT, JSON_FLOAT, CSV_TEXT, JSON_TEXT, ANY_TEXT, ANY_WORD } field_kind;

static DT_ALWAYS_INLINE void put_column(field_kind kind, const dt_field_style *style, const dt_vector *column,
                                        uint32_t first, uint32_t count, dt_slice prefix, char **restrict ends) {
    const dt_vector vector = *column; /* Copies, which no store of a char can be taken to change. */
    const char delimiter = style->delimiter;
    const byte_vector prefix_start = load_vector(prefix.data);
    for (uint32_t slot = first; slot < first + count; slot++, ends++) {
        char *out = *ends;
        memcpy(out, &prefix_start, sizeof prefix_start);
        if (DT_UNLIKELY(prefix.size > sizeof prefix_start)) memcpy(out, prefix.data, prefix.size);
        out += prefix.size;
        if (!dt_vector_has_value(&vector, slot)) {
            memcpy(out, "null", sizeof "null");
            *ends = out + (style->is_json ? strlen("null") : 0);
            continue;
        }
        switch (kind) {
        case INTEGER: *ends = out + dt_format_int64(vector.ints[slot], out); break;
        case CSV_FLOAT: *ends = out + dt_format_float64(vector.floats[slot], out); break;
        case JSON_FLOAT:
            *ends = __builtin_isfinite(vector.floats[slot]) ? out + dt_format_float64(vector.floats[slot], out)
                                                            : put_any_word(style, column, slot, out);
            break;
        case CSV_TEXT: *ends = put_csv_text(style, delimiter, dt_text_slice(&vector.texts[slot]), out); break;
        case JSON_TEXT: *ends = put_json_text(dt_text_slice(&vector.texts[slot]), out); break;
        case ANY_TEXT: *ends = put_any_text(style, vector.type, dt_text_slice(&vector.texts[slot]), out); break;
        case ANY_WORD: *ends = put_any_word(style, column, slot, out); break;
        }
    }
}

void dt_put_fields(const dt_field_style *style, const dt_vector *vector, uint32_t first, uint32_t count,
                   dt_slice prefix, char **ends) {
    dt_type type = vector->type;
    if (type == DT_INT64) {
        put_column(INTEGER, style, vector, first, count, prefix, ends);
    } else if (type == DT_FLOAT64 && !style->is_json) {
        put_column(CSV_FLOAT, style, vector, first, count, prefix, ends);
    } else if (type == DT_FLOAT64) {
        put_column(JSON_FLOAT, style, vector, first, count, prefix, ends);
    } else if (type == DT_TEXT && !style->is_json) {
        put_column(CSV_TEXT, style, vector, first, count, prefix, ends);
    } else if (type == DT_TEXT) {
        put_column(JSON_TEXT, style, vector, first, count, prefix, ends);
    } else if (dt_type_is_text(type)) {
        put_column(ANY_TEXT, style, vector, first, count, prefix, ends);
    } else {
        put_column(ANY_WORD, style, vector, first, count, prefix, ends);
    }
}
