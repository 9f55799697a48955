/* write_statistics.c: bounds in the order that the type defines.
 *
 * Readers disagree on where NaN sorts, so what holds one has no bounds. A zero bound is the zero of both signs. A long
 * value is cut between characters, and its upper bound then ends in the next character. */
/* Optimise: kernel */
#include "format/parquet/write_statistics.h"

#include "base/utf8.h"
#include "format/parquet/write_values.h"

#define SIGN_BIT (UINT64_C(1) << 63)

void dt_written_statistics_add(dt_written_statistics *self, const dt_written_statistics *more) {
    if (more->values && (!self->values || dt_value_bound_compare(&more->least, &self->least) < 0))
        self->least = more->least;
    if (more->values && (!self->values || dt_value_bound_compare(&more->greatest, &self->greatest) > 0))
        self->greatest = more->greatest;
    self->values += more->values;
    self->nulls += more->nulls;
    self->has_nan |= more->has_nan;
}

/* ---- Words ---- */

/* A word as a signed integer that orders as it does, and back. */
static DT_ALWAYS_INLINE int64_t key_of(uint64_t word, uint64_t magnitude, uint64_t flip) {
    return (int64_t)(word ^ ((0 - (word >> 63)) & magnitude) ^ flip);
}

/* The bits of a float but its sign, or 0 for an integer. */
static uint64_t magnitude_of(const dt_parquet_type *type) {
    return dt_is_stored_as_float(type) ? UINT64_MAX >> (65 - 8 * dt_stored_word_bytes(type)) : 0;
}

static uint64_t flip_of(const dt_parquet_type *type) { return type->is_unsigned ? SIGN_BIT : 0; }

static dt_value_bound bound_of_key(int64_t key) {
    dt_value_bound bound = {sizeof key, {0}};
    dt_store64(bound.bytes, __builtin_bswap64((uint64_t)key ^ SIGN_BIT));
    return bound;
}

typedef struct key_range {
    int64_t least, greatest;
} key_range;

static DT_ALWAYS_INLINE key_range range_of(const uint64_t *words, size_t count, uint64_t magnitude, uint64_t flip) {
    /* Of sorted values, the first and the last are the bounds already. */
    int64_t first = key_of(words[0], magnitude, flip), last = key_of(words[count - 1], magnitude, flip);
    key_range range = {DT_MIN(first, last), DT_MAX(first, last)};
    for (size_t i = 0; i < count; i++) {
        int64_t key = key_of(words[i], magnitude, flip);
        if (DT_LIKELY((uint64_t)key - (uint64_t)range.least <= (uint64_t)range.greatest - (uint64_t)range.least))
            continue;
        range = (key_range){DT_MIN(range.least, key), DT_MAX(range.greatest, key)};
    }
    return range;
}

uint64_t dt_bound_words(dt_written_statistics *self, const dt_parquet_type *type, const uint64_t *words, size_t count) {
    uint64_t magnitude = magnitude_of(type), flip = flip_of(type);
    key_range range = magnitude || flip ? range_of(words, count, magnitude, flip) : range_of(words, count, 0, 0);
    size_t width = dt_stored_word_bytes(type);
    int64_t infinity = width == 8 ? INT64_C(0x7ff) << 52 : width == 4 ? 0x7f800000 : 0x7c00;
    bool has_nan =
        magnitude && (range.greatest > infinity || range.least < key_of(~magnitude | (uint64_t)infinity, magnitude, 0));
    if (magnitude && range.least == 0) range.least = key_of(~magnitude, magnitude, 0);
    if (magnitude && range.greatest == key_of(~magnitude, magnitude, 0)) range.greatest = 0;
    dt_written_statistics_add(
        self, &(dt_written_statistics){count, 0, has_nan, bound_of_key(range.least), bound_of_key(range.greatest)});
    return (uint64_t)range.greatest - (uint64_t)range.least;
}

/* ---- Views ---- */

/* The first twelve bytes and the size, which order short views wholly. */
typedef struct view_key {
    uint64_t high, low;
} view_key;

static DT_ALWAYS_INLINE view_key key_of_view(const dt_text *view) {
    uint64_t rest = __builtin_bswap64(dt_text_is_inline(view) ? view->words[1] : dt_load64(view->data + 4));
    return (view_key){(uint64_t)__builtin_bswap32(dt_load32(view->bytes)) << 8 | rest >> 56,
                      rest << 8 | DT_MIN(view->size, DT_TEXT_INLINE + 1U)};
}

/* Long views with equal keys may be in any order. */
static DT_ALWAYS_INLINE bool may_precede(view_key a, view_key b, bool is_long) {
    return a.high < b.high + (a.low < b.low + is_long);
}

static dt_value_bound bound_of_view(const dt_text *view, const dt_parquet_type *type) {
    dt_value_bound bound = {(uint8_t)DT_MIN(view->size, DT_BOUND_BYTES + 1U), {0}};
    memcpy(bound.bytes, dt_text_data(view), bound.size);
    if (type->logical == DT_LOGICAL_DECIMAL) bound.bytes[0] ^= (char)0x80;
    return bound;
}

void dt_bound_views(dt_written_statistics *self, const dt_parquet_type *type, const dt_text *views, const dt_text *keys,
                    size_t count) {
    bool falls = dt_text_compare(&keys[0], &keys[count - 1]) > 0;
    size_t least = falls ? count - 1 : 0, greatest = falls ? 0 : count - 1;
    view_key least_key = key_of_view(&keys[least]), greatest_key = key_of_view(&keys[greatest]);
    for (size_t i = 0; i < count; i++) {
        view_key key = key_of_view(&keys[i]);
        bool is_long = !dt_text_is_inline(&keys[i]);
        if (DT_UNLIKELY(may_precede(key, least_key, is_long)) && dt_text_compare(&keys[i], &keys[least]) < 0) {
            least = i;
            least_key = key;
        }
        if (DT_UNLIKELY(may_precede(greatest_key, key, is_long)) && dt_text_compare(&keys[i], &keys[greatest]) > 0) {
            greatest = i;
            greatest_key = key;
        }
    }
    dt_written_statistics_add(self, &(dt_written_statistics){count, .least = bound_of_view(&views[least], type),
                                                             .greatest = bound_of_view(&views[greatest], type)});
}

/* ---- As a file has them ---- */

static bool is_cut(const dt_value_bound *bound) { return bound->size > DT_BOUND_BYTES; }

/* Replaces the last character that has a next one as long by that, and drops those after it. */
static bool raise_text(dt_value_bound *bound) {
    for (size_t end = bound->size, start; end; end = start) {
        for (start = end - 1; start && dt_utf8_is_continuation(bound->bytes[start]);) start--;
        uint32_t character;
        char next[4];
        if (!dt_utf8_is_valid(bound->bytes + start, end - start)) continue;
        dt_utf8_decode(bound->bytes + start, end - start, &character);
        if (character == 0xd7ff || character == 0x10ffff || dt_utf8_encode(character + 1, next) != end - start)
            continue;
        memcpy(bound->bytes + start, next, end - start);
        bound->size = (uint8_t)end;
        return true;
    }
    return false;
}

static bool raise_bytes(dt_value_bound *bound) {
    while (bound->size && (uint8_t)bound->bytes[bound->size - 1] == UINT8_MAX) bound->size--;
    if (bound->size) bound->bytes[bound->size - 1] = (char)((uint8_t)bound->bytes[bound->size - 1] + 1);
    return bound->size;
}

/* Makes a bound PLAIN. False if the type has no value that is short enough. */
static DT_COLD bool spell_bound(dt_value_bound *bound, const dt_parquet_type *type, bool is_upper) {
    size_t width = dt_stored_word_bytes(type);
    if (width) {
        uint64_t key = __builtin_bswap64(dt_load64(bound->bytes)) ^ SIGN_BIT;
        dt_store64(bound->bytes, (uint64_t)key_of(key, magnitude_of(type), flip_of(type)));
        bound->size = (uint8_t)width;
    }
    if (!width && type->logical == DT_LOGICAL_DECIMAL) bound->bytes[0] ^= (char)0x80;
    if (!is_cut(bound)) return true;
    bool is_text = type->logical == DT_LOGICAL_STRING || type->logical == DT_LOGICAL_ENUM;
    if (type->physical != DT_PARQUET_BYTE_ARRAY || !(is_text || type->logical == DT_LOGICAL_NONE)) return false;
    for (bound->size--; is_text && bound->size && dt_utf8_is_continuation(bound->bytes[bound->size]);) bound->size--;
    return !is_upper || (is_text ? raise_text(bound) : raise_bytes(bound));
}

bool dt_written_statistics_spell(dt_written_statistics *statistics, const dt_parquet_type *type) {
    bool has_order = type->physical != DT_PARQUET_INT96 && type->logical != DT_LOGICAL_INTERVAL;
    return has_order && statistics->values && !statistics->has_nan && spell_bound(&statistics->least, type, false) &&
           spell_bound(&statistics->greatest, type, true);
}

DT_COLD void dt_thrift_put_statistics(dt_thrift_writer *writer, unsigned id, const dt_written_statistics *statistics,
                                      const dt_parquet_type *type, uint32_t distinct) {
    enum { NULLS = 3, DISTINCT, GREATEST, LEAST, IS_GREATEST_EXACT, IS_LEAST_EXACT };
    dt_written_statistics spelled = *statistics;
    dt_thrift_put_struct(writer, id);
    dt_thrift_put_i64(writer, NULLS, statistics->nulls);
    if (distinct && !dt_is_stored_as_float(type)) dt_thrift_put_i64(writer, DISTINCT, distinct);
    if (dt_written_statistics_spell(&spelled, type)) {
        dt_thrift_put_binary(writer, GREATEST, dt_value_bound_slice(&spelled.greatest));
        dt_thrift_put_binary(writer, LEAST, dt_value_bound_slice(&spelled.least));
        dt_thrift_put_bool(writer, IS_GREATEST_EXACT, !is_cut(&statistics->greatest));
        dt_thrift_put_bool(writer, IS_LEAST_EXACT, !is_cut(&statistics->least));
    }
    dt_thrift_put_end(writer);
}
