/* convert_words.c: each loop takes the common case, and lists the other rows for a slower one. */
/* Optimise: kernel */
#include "base/datetime.h"
#include "base/number.h"
#include "base/number_padded.h"
#include "format/text/convert.h"
#include "format/text/convert_lanes.h"
#include "types/ticks.h"

typedef bool (*word_parser)(const char *text, size_t size, dt_number_rules rules, uint64_t *word);

static DT_ALWAYS_INLINE bool has_leading_zero(const char *text, size_t size) {
    size_t negative = text[0] == '-';
    uint32_t pair = dt_load32(text + negative) & 0xF0FF;
    return (pair == 0x3030) & (size > negative + 1);
}

/* Only those that a float64 would hold too. */
static DT_ALWAYS_INLINE bool parse_integer(const char *text, size_t size, dt_number_rules rules, uint64_t *word) {
    (void)rules;
    int64_t integer = 0;
    bool parsed = dt_parse_padded_int64(text, size, &integer);
    *word = (uint64_t)integer;
    return parsed & (*word + (UINT64_C(1) << 53) <= UINT64_C(1) << 54) & !has_leading_zero(text, size);
}

/* For a column that is known to hold integers beyond 2^53. */
static DT_ALWAYS_INLINE bool parse_huge_integer(const char *text, size_t size, dt_number_rules rules, uint64_t *word) {
    (void)rules;
    return size <= 20 && *text != '+' && !has_leading_zero(text, size) &&
           dt_parse_int64(text, size, (int64_t *)word) == DT_NUMBER_OK;
}

static DT_ALWAYS_INLINE bool parse_float(const char *text, size_t size, dt_number_rules rules, uint64_t *word) {
    double real = 0;
    bool parsed = dt_parse_padded_float64(text, size, rules.mark, &real);
    if (!parsed && rules.takes_long && size - 1 < 32 && *text != '+') {
        dt_float_result result = dt_parse_float64_with_mark(text, size, rules.mark, &real);
        parsed = result == DT_FLOAT_KEPT || (result == DT_FLOAT_LOST_DIGITS && rules.may_lose_digits);
    }
    *word = dt_float_bits(real);
    const uint64_t magnitude = *word << 1, two_to_53 = UINT64_C(0x4340000000000000) << 1;
    /* Larger ones may be integers that a float64 would round. */
    return parsed & (magnitude < two_to_53) & !has_leading_zero(text, size);
}

static DT_ALWAYS_INLINE bool parse_decimal(const char *text, size_t size, dt_number_rules rules, uint64_t *word) {
    size_t negative = text[0] == '-', places;
    uint64_t digits;
    if (DT_UNLIKELY(size - negative - 1 >= 16)) return false;
    if (!dt_read_padded_decimal(text + size, size - negative, rules.mark, &digits, &places)) return false;
    if (DT_UNLIKELY(places != rules.scale)) {
        if (places > rules.scale || rules.is_even || digits >= dt_powers_of_ten[rules.most_whole + places])
            return false;
        digits *= dt_powers_of_ten[rules.scale - places];
    }
    *word = (digits ^ (0 - (uint64_t)negative)) + negative;
    return (digits < dt_powers_of_ten[rules.most_whole + rules.scale]) & !has_leading_zero(text, size);
}

static DT_ALWAYS_INLINE bool parse_bool(const char *text, size_t size, dt_number_rules rules, uint64_t *word) {
    (void)rules;
    uint32_t lower = dt_load32(text) | 0x20202020;
    *word = (size == 4) & (lower == dt_load32("true"));
    return *word | ((size == 5) & (lower == dt_load32("fals")) & ((text[4] | 0x20) == 'e'));
}

static DT_ALWAYS_INLINE bool parse_date(const char *text, size_t size, dt_number_rules rules, uint64_t *word) {
    (void)rules;
    return size == 10 && text[4] == '-' && dt_parse_date(text, size, (int64_t *)word);
}

static DT_ALWAYS_INLINE bool parse_time(const char *text, size_t size, dt_number_rules rules, uint64_t *word) {
    (void)rules;
    return size - 8 < 8 && text[2] == ':' && dt_parse_time(text, size, (int64_t *)word) == DT_TIMESTAMP_EXACT;
}

static DT_ALWAYS_INLINE bool may_be_timestamp(const char *text, size_t size) {
    return size - 10 < 40 && text[4] == '-' && text[7] == '-';
}

static DT_ALWAYS_INLINE bool parse_timestamp(const char *text, size_t size, dt_number_rules rules, uint64_t *word) {
    (void)rules;
    return may_be_timestamp(text, size) && dt_parse_timestamp(text, size, (int64_t *)word) == DT_TIMESTAMP_EXACT;
}

/* Of the `count` listed rows, leaves those that it did not convert. */
static DT_ALWAYS_INLINE uint32_t convert_with(word_parser parse, dt_number_rules rules, const dt_fields *fields,
                                              uint64_t *words, uint32_t *rows, uint32_t count) {
    const dt_fields local = *fields; /* Which the stores cannot alias. */
    uint32_t miss_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t row = rows[i];
        dt_slice field = dt_field_text(&local, row);
        if (DT_UNLIKELY(!parse(field.data, field.size, rules, &words[row]))) rows[miss_count++] = row;
    }
    return miss_count;
}

static uint32_t convert_with_vectors(dt_simd simd, dt_type type, dt_number_rules rules, const dt_fields *fields,
                                     uint64_t *words, uint32_t *misses) {
#ifdef DT_LANES_NEED
    if (simd == DT_LANES_NEED && type == DT_INT64) return dt_convert_integer_lanes(fields, words, misses);
    if (simd == DT_LANES_NEED && type == DT_FLOAT64) return dt_convert_float_lanes(fields, rules, words, misses);
    if (simd == DT_LANES_NEED && dt_type_is_decimal(type) && rules.scale <= DT_LANE_PLACES)
        return dt_convert_decimal_lanes(fields, rules, words, misses);
#else
    (void)simd, (void)type, (void)rules, (void)words;
#endif
    for (uint32_t row = 0, count = fields->count; row < count; row++) misses[row] = row;
    return fields->count;
}

static char decimal_mark(const dt_column *column, bool learns) {
    bool allows_both = !(column->traits & DT_NOT_NUMBER);
    if (column->reading.style == DT_STYLE_EITHER || (learns && allows_both)) return DT_NO_BYTE;
    return column->reading.style == DT_STYLE_SECOND ? ',' : '.';
}

/* Whether the quotes of some value, or its lack of them, could change the column's type. */
static bool has_telling_quotes(const dt_column *column, const dt_fields *fields) {
    bool has_unquoted = column->traits & DT_HAS_UNQUOTED;
    if (has_unquoted && fields->quoting != DT_QUOTES_MARK_TEXT && !fields->has_formulas) return false;
    for (uint32_t row = 0; row < fields->count; row++) {
        dt_slice field = dt_field_text(fields, row);
        dt_field_syntax syntax = dt_syntax_of_field(fields, field);
        if (syntax == DT_SYNTAX_MARKED_TEXT ||
            (!has_unquoted && field.size > 0 && syntax != DT_SYNTAX_QUOTED_FOR_CAUSE))
            return true;
    }
    return false;
}

static dt_number_rules rules_of(const dt_column *column, bool learns) {
    dt_type type = column->reading.type;
    dt_number_rules rules = {decimal_mark(column, learns), .takes_long = !dt_column_floats_decimals(column),
                             .may_lose_digits = learns || column->declared || column->warned_of_digits};
    if (!dt_type_is_decimal(type)) return rules;
    dt_digits digits = column->digits[dt_side_of(column->reading)];
    rules.scale = dt_decimal_scale(type);
    rules.is_even = !digits.is_uneven && digits.places == rules.scale && rules.scale > 0;
    if (rules.scale > DT_FLOAT_DIGITS) return rules;
    rules.most_whole = DT_MIN(dt_decimal_precision(type), (uint32_t)DT_FLOAT_DIGITS) - rules.scale;
    return rules;
}

/* ---- Decimals of more than DT_FLOAT_DIGITS ---- */

static bool append_digits(dt_int128 *digits, const char *text, size_t count) {
    for (size_t size; count > 0; text += size, count -= size) {
        uint64_t part = 0;
        size = DT_MIN(count, (size_t)16);
        if (!dt_parse_padded_uint64(text, size, &part)) return false;
        dt_int128_multiply(*digits, dt_int128_of((int64_t)dt_powers_of_ten[size]), digits);
        dt_int128_add(*digits, dt_int128_of((int64_t)part), digits);
    }
    return true;
}

static bool parse_long_decimal(dt_slice text, dt_number_rules rules, dt_digits known, dt_int128 *digits) {
    size_t negative = text.data[0] == '-';
    if (text.size <= negative || has_leading_zero(text.data, text.size)) return false;
    const char *start = text.data + negative, *end = text.data + text.size;
    const char *mark = memchr(start, rules.mark, (size_t)(end - start));
    size_t whole = (size_t)((mark ? mark : end) - start), places = mark ? (size_t)(end - mark - 1) : 0;
    if (whole == 0 || whole - (*start == '0') > known.whole || places > rules.scale) return false;
    if (rules.is_even && places < rules.scale) return false;
    if (whole + places > DT_FLOAT_DIGITS && !(known.is_long && places > 0)) return false;
    *digits = (dt_int128){0};
    if (!append_digits(digits, start, whole) || !append_digits(digits, end - places, places)) return false;
    if (places < rules.scale) dt_decimal_rescale(digits, (uint32_t)places, rules.scale);
    if (negative) *digits = dt_int128_negate(*digits);
    return true;
}

/* Takes those of the `count` misses that have no more whole digits than the column has had. */
static uint32_t convert_long_decimals(const dt_column *column, dt_number_rules rules, const dt_fields *fields,
                                      dt_words out, uint32_t count) {
    dt_digits known = column->digits[dt_side_of(column->reading)];
    uint32_t miss_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t row = out.misses[i];
        dt_int128 digits;
        if (parse_long_decimal(dt_field_text(fields, row), rules, known, &digits)) {
            out.words[row] = digits.low;
            out.highs[row] = digits.high;
        } else {
            out.misses[miss_count++] = row;
        }
    }
    return miss_count;
}

/* ---- Timestamps with nanoseconds, or in a zone ---- */

static bool parse_instant(dt_slice text, dt_type type, dt_zone *zone, int64_t *ticks) {
    dt_instant instant;
    if (!may_be_timestamp(text.data, text.size) ||
        dt_parse_instant(text.data, text.size, &instant) != DT_TIMESTAMP_EXACT)
        return false;
    if (zone && !dt_timestamp_has_offset(text.data, text.size) && !dt_zone_to_utc(zone, &instant.micros)) return false;
    return (!instant.nanos || type == DT_TIMESTAMP_NS) && dt_instant_ticks(instant, type, ticks);
}

static uint32_t convert_instants(dt_type type, dt_zone *zone, const dt_fields *fields, dt_words out) {
    uint32_t miss_count = 0;
    for (uint32_t row = 0; row < fields->count; row++)
        if (!parse_instant(dt_field_text(fields, row), type, zone, (int64_t *)&out.words[row]))
            out.misses[miss_count++] = row;
    return miss_count;
}

/* Adds to the misses the first date or timestamp that would rule out nanoseconds later. */
static uint32_t add_far_time(dt_type type, uint32_t row_count, dt_words out, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) out.words[out.misses[i]] = 0;
    for (uint32_t row = 0; row < row_count; row++) {
        if (dt_datetime_convert((int64_t)out.words[row], type, DT_TIMESTAMP_NS, &(int64_t){0})) continue;
        out.misses[count++] = row;
        break;
    }
    return count;
}

/* ---- A column ---- */

static bool has_short_cut(const dt_columns *columns, const dt_column *column, const dt_fields *fields) {
    dt_type type = column->reading.type;
    bool is_moment = dt_type_is_temporal(type);
    if (is_moment ? columns->settings->date_format.size > 0 : fields->is_json && fields->has_quoted) return false;
    return !column->reading.doubt && (column->declared || !has_telling_quotes(column, fields));
}

static uint32_t convert_short_words(const dt_column *column, dt_type type, dt_number_rules rules, dt_simd simd,
                                    const dt_fields *fields, uint64_t *words, uint32_t *misses) {
    uint32_t count = convert_with_vectors(simd, type, rules, fields, words, misses);
    if (dt_type_is_decimal(type) && rules.scale <= DT_FLOAT_DIGITS)
        return convert_with(parse_decimal, rules, fields, words, misses, count);
    switch (type) {
    case DT_BOOL: return convert_with(parse_bool, rules, fields, words, misses, count);
    case DT_INT64:
        if (column->traits & DT_HAS_HUGE_INTEGER)
            return convert_with(parse_huge_integer, rules, fields, words, misses, count);
        return convert_with(parse_integer, rules, fields, words, misses, count);
    case DT_FLOAT64: return convert_with(parse_float, rules, fields, words, misses, count);
    case DT_DATE: return convert_with(parse_date, rules, fields, words, misses, count);
    case DT_TIME: return convert_with(parse_time, rules, fields, words, misses, count);
    case DT_TIMESTAMP: return convert_with(parse_timestamp, rules, fields, words, misses, count);
    default: return count;
    }
}

static uint64_t magnitude_of(uint64_t word) { return dt_int128_abs(dt_int128_of((int64_t)word)).low; }

/* The row of the largest of the exact numbers, if it has more whole digits than the column has had, or else `count`. */
static uint32_t find_widest(const dt_column *column, const uint64_t *words, uint32_t count) {
    uint32_t known = column->digits[dt_side_of(column->reading)].whole + dt_decimal_scale(column->reading.type);
    if (known > DT_MAX_WORD_DIGITS) return count;
    uint64_t limit = dt_powers_of_ten[known] - 1, signs = 0;
    for (size_t row = 0; row < count; row++) signs |= (limit - words[row]) | (limit + words[row]);
    if (!(signs >> 63)) return count;
    uint32_t widest = 0;
    for (uint32_t row = 1; row < count; row++) {
        if (magnitude_of(words[row]) > magnitude_of(words[widest])) widest = row;
    }
    return widest;
}

/* Adds to the misses the converted numbers that are news all the same: the first that is neither zero nor has a unit,
 * and the widest, which a later value with more places must leave room for. */
static uint32_t add_news(const dt_column *column, bool learns, uint32_t row_count, dt_words out, uint32_t count) {
    bool seeks_bare = !(column->traits & DT_HAS_BARE_NUMBER);
    bool seeks_widest = learns && dt_type_is_exact(column->reading.type) && !dt_column_has_fixed_type(column);
    if (!seeks_bare && !seeks_widest) return count;
    for (uint32_t i = 0; i < count; i++) out.words[out.misses[i]] = 0;
    uint32_t bare = seeks_bare ? 0 : row_count;
    while (bare < row_count && !(out.words[bare] << 1)) bare++;
    uint32_t widest = seeks_widest ? find_widest(column, out.words, row_count) : row_count;
    if (bare < row_count) out.misses[count++] = bare;
    if (widest < row_count && widest != bare) out.misses[count++] = widest;
    return count;
}

uint32_t dt_convert_words(const dt_columns *columns, const dt_column *column, bool learns, dt_simd simd,
                          const dt_fields *fields, dt_words out) {
    dt_type type = has_short_cut(columns, column, fields) ? column->reading.type : DT_NULL;
    dt_number_rules rules = rules_of(column, learns);
    dt_zone *zone = columns->settings->zone;
    uint32_t count = type == DT_TIMESTAMP_NS || (type == DT_TIMESTAMP && zone)
                         ? convert_instants(type, zone, fields, out)
                         : convert_short_words(column, type, rules, simd, fields, out.words, out.misses);
    if (learns && dt_type_is_datetime(type) && !column->declared && !(column->traits & DT_BEYOND_NANOS))
        return add_far_time(type, fields->count, out, count);
    if (!dt_type_is_number(type)) return count;
    count = add_news(column, learns, fields->count, out, count);
    if (dt_type_is_view(type)) {
        for (uint32_t row = 0; row < fields->count; row++) out.highs[row] = -(int64_t)(out.words[row] >> 63);
    }
    bool may_be_long = dt_type_is_decimal(type) && (dt_decimal_precision(type) > DT_FLOAT_DIGITS || !rules.most_whole);
    return may_be_long && (column->traits & DT_HAS_BARE_NUMBER)
               ? convert_long_decimals(column, rules, fields, out, count)
               : count;
}
