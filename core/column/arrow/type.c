/* type.c: Arrow's format strings, and the extension types that we know. */
#include "column/arrow/type.h"

#include "base/number.h"
#include "types/decimal.h"

/* A format that ends with a colon is followed by a time zone, which changes nothing: the values are in UTC. */
static const struct {
    const char *format;
    dt_arrow_type type;
} arrow_formats[] = {
    {"n", {DT_NULL, DT_ARROW_NOTHING, .width = 0}},
    {"b", {DT_BOOL, DT_ARROW_BITS, .width = 0}},
    {"c", {DT_INT64, DT_ARROW_SIGNED, .width = 1}},
    {"s", {DT_INT64, DT_ARROW_SIGNED, .width = 2}},
    {"i", {DT_INT64, DT_ARROW_SIGNED, .width = 4}},
    {"l", {DT_INT64, DT_ARROW_SIGNED, .width = 8}},
    {"C", {DT_INT64, DT_ARROW_UNSIGNED, .width = 1}},
    {"S", {DT_INT64, DT_ARROW_UNSIGNED, .width = 2}},
    {"I", {DT_INT64, DT_ARROW_UNSIGNED, .width = 4}},
    {"e", {DT_FLOAT64, DT_ARROW_FLOAT, .width = 2}},
    {"f", {DT_FLOAT64, DT_ARROW_FLOAT, .width = 4}},
    {"g", {DT_FLOAT64, DT_ARROW_FLOAT, .width = 8}},
    {"u", {DT_TEXT, DT_ARROW_OFFSETS, .width = 4}},
    {"U", {DT_TEXT, DT_ARROW_OFFSETS, .width = 8}},
    {"vu", {DT_TEXT, DT_ARROW_VIEWS, .width = 16}},
    {"z", {DT_BYTES, DT_ARROW_OFFSETS, .width = 4}},
    {"Z", {DT_BYTES, DT_ARROW_OFFSETS, .width = 8}},
    {"vz", {DT_BYTES, DT_ARROW_VIEWS, .width = 16}},
    {"tdD", {DT_DATE, DT_ARROW_SIGNED, .width = 4}},
    {"tdm", {DT_DATE, DT_ARROW_SIGNED, .width = 8, .divisor = 86400000}},
    {"tss:", {DT_TIMESTAMP, DT_ARROW_SIGNED, .width = 8, .multiplier = 1000000}},
    {"tsm:", {DT_TIMESTAMP, DT_ARROW_SIGNED, .width = 8, .multiplier = 1000}},
    {"tsu:", {DT_TIMESTAMP, DT_ARROW_SIGNED, .width = 8}},
    {"tsn:", {DT_TIMESTAMP_NS, DT_ARROW_SIGNED, .width = 8}},
    {"tts", {DT_TIME, DT_ARROW_SIGNED, .width = 4, .multiplier = 1000000}},
    {"ttm", {DT_TIME, DT_ARROW_SIGNED, .width = 4, .multiplier = 1000}},
    {"ttu", {DT_TIME, DT_ARROW_SIGNED, .width = 8}},
    {"ttn", {DT_TIME, DT_ARROW_SIGNED, .width = 8, .divisor = 1000}},
    {"tDs", {DT_INTERVAL, DT_ARROW_SIGNED, .width = 8, .multiplier = 1000000}},
    {"tDm", {DT_INTERVAL, DT_ARROW_SIGNED, .width = 8, .multiplier = 1000}},
    {"tDu", {DT_INTERVAL, DT_ARROW_SIGNED, .width = 8}},
    {"tDn", {DT_INTERVAL, DT_ARROW_SIGNED, .width = 8, .divisor = 1000}},
    {"tiM", {DT_INTERVAL, DT_ARROW_INTERVAL, .width = 4}},
    {"tiD", {DT_INTERVAL, DT_ARROW_INTERVAL, .width = 8, .multiplier = 1000}},
    {"tin", {DT_INTERVAL, DT_ARROW_INTERVAL, .width = 16, .divisor = 1000}},
    {"+l", {DT_LIST, DT_ARROW_LIST, .width = 4}},
    {"+L", {DT_LIST, DT_ARROW_LIST, .width = 8}},
    {"+vl", {DT_LIST, DT_ARROW_LIST_VIEW, .width = 4}},
    {"+vL", {DT_LIST, DT_ARROW_LIST_VIEW, .width = 8}},
    {"+s", {DT_STRUCT, DT_ARROW_STRUCT, .width = 0}},
    {"+m", {DT_MAP, DT_ARROW_LIST, .width = 4}},
};

enum { UINT64_DIGITS = 20, PLACES_OF_A_CROWDED_DECIMAL = 18 };

static bool format_starts_with(const char *format, const char *start) {
    return strncmp(format, start, strlen(start)) == 0;
}

/* Reads up to `most` integers between commas, and returns how many, or 0 if that is not all of the text. */
static size_t read_parameters(const char *text, int64_t *values, size_t most) {
    for (size_t count = 0; count < most; count++) {
        size_t size = strcspn(text, ",");
        if (dt_parse_int64(text, size, &values[count]) != DT_NUMBER_OK) return 0;
        if (!text[size]) return count + 1;
        text += size + 1;
    }
    return 0;
}

static bool parse_decimal_format(const char *parameters, dt_arrow_type *out) {
    int64_t values[3] = {0, 0, 128};
    if (read_parameters(parameters, values, 3) < 2) return false;
    int64_t precision = values[0], scale = values[1], bits = values[2];
    if (precision < 1 || precision > 1000 || scale < -1000 || scale > 1000) return false;
    if (bits != 32 && bits != 64 && bits != 128 && bits != 256) return false;
    uint32_t whole_digits = (uint32_t)DT_MAX(precision - scale, 0), places = (uint32_t)DT_MAX(scale, 0);
    /* Places that fill all the digits, as those of BigQuery's decimal(76,38) do, would refuse even 1. */
    if (places >= DT_MAX_DECIMAL_DIGITS) places = whole_digits ? PLACES_OF_A_CROWDED_DECIMAL : DT_MAX_DECIMAL_DIGITS;
    *out = (dt_arrow_type){dt_decimal_holding(whole_digits, places), DT_ARROW_DECIMAL, (uint32_t)bits / 8,
                           .scale = (int32_t)scale};
    return true;
}

static bool parse_fixed_format(const char *parameter, dt_type type, dt_arrow_layout layout, dt_arrow_type *out) {
    int64_t width;
    if (!read_parameters(parameter, &width, 1) || width < 0 || width > INT32_MAX) return false;
    *out = (dt_arrow_type){type, layout, .width = (uint32_t)width};
    return true;
}

static bool parse_arrow_format(const char *format, dt_arrow_type *out) {
    for (size_t i = 0; i < DT_COUNT_OF(arrow_formats); i++) {
        const char *known = arrow_formats[i].format;
        *out = arrow_formats[i].type;
        if (strchr(known, ':') ? format_starts_with(format, known) : strcmp(format, known) == 0) return true;
    }
    if (format_starts_with(format, "d:")) return parse_decimal_format(format + 2, out);
    if (format_starts_with(format, "w:")) return parse_fixed_format(format + 2, DT_BYTES, DT_ARROW_FIXED_BYTES, out);
    if (format_starts_with(format, "+w:")) return parse_fixed_format(format + 3, DT_LIST, DT_ARROW_FIXED_LIST, out);
    *out = (dt_arrow_type){dt_decimal_type(UINT64_DIGITS, 0), DT_ARROW_UNSIGNED, .width = 8};
    return strcmp(format, "L") == 0;
}

static dt_slice next_metadata_text(const char **at) {
    dt_slice text = {*at + 4, dt_load32(*at)};
    *at = text.data + text.size;
    return text;
}

/* Metadata is a count of pairs, then each key and value after its size. */
static dt_slice find_extension(const char *metadata) {
    if (!metadata) return (dt_slice){0};
    const char *at = metadata + 4;
    for (int32_t pairs = (int32_t)dt_load32(metadata); pairs > 0; pairs--) {
        dt_slice key = next_metadata_text(&at);
        dt_slice value = next_metadata_text(&at);
        if (dt_slice_is(key, DT_ARROW_EXTENSION_KEY)) return value;
    }
    return (dt_slice){0};
}

/* Text, blobs and nested values speak for themselves. A stored value of a fixed width is a code for something else,
 * such as a month. */
static bool apply_extension(dt_slice name, dt_arrow_type *type) {
    if (type->type == DT_TEXT && dt_slice_is(name, DT_ARROW_JSON_EXTENSION)) type->type = DT_JSON;
    if (type->width == 1 && type->layout == DT_ARROW_SIGNED && dt_slice_is(name, "arrow.bool8")) {
        type->type = DT_BOOL;
        return true;
    }
    return dt_type_is_nested(type->type) || type->layout == DT_ARROW_OFFSETS || type->layout == DT_ARROW_VIEWS ||
           dt_slice_is(name, "arrow.uuid");
}

dt_status dt_arrow_type_parse(const char *format, const char *metadata, dt_arrow_type *out, dt_error *error) {
    if (!format) format = "";
    const char *kind = "extension";
    dt_slice name = find_extension(metadata);
    if (parse_arrow_format(format, out)) {
        if (!name.size || apply_extension(name, out)) return DT_OK;
    } else {
        kind = format_starts_with(format, "+u") ? "union" : strcmp(format, "+r") == 0 ? "run-end encoded" : "unknown";
        name = dt_slice_of(format);
    }
    return dt_fail(error, DT_BAD_DATA,
                   "Arrow's %s type %s is not supported; before handing the data over, drop the column or make it text",
                   kind, dt_quote(name).text);
}
