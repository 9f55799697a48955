/* type.c: Arrow's format strings, and the extension types that we know. */
#include "column/arrow/type.h"

#include "base/number.h"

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
    {"L", {DT_INT64, DT_ARROW_UNSIGNED, .width = 8}},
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
    {"tsn:", {DT_TIMESTAMP, DT_ARROW_SIGNED, .width = 8, .divisor = 1000}},
};

/* By the start of their formats. */
static const struct {
    const char *start, *name;
} unsupported_formats[] = {{"+s", "struct"}, {"+m", "map"},  {"+u", "union"},    {"+r", "run-end encoded"},
                           {"+", "list"},    {"tt", "time"}, {"tD", "duration"}, {"ti", "interval"}};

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
    int64_t scale = values[1], bits = values[2];
    if (scale < -1000 || scale > 1000 || (bits != 32 && bits != 64 && bits != 128 && bits != 256)) return false;
    *out =
        (dt_arrow_type){scale ? DT_FLOAT64 : DT_INT64, DT_ARROW_DECIMAL, (uint32_t)bits / 8, .scale = (int32_t)scale};
    return true;
}

static bool parse_arrow_format(const char *format, dt_arrow_type *out) {
    for (size_t i = 0; i < DT_COUNT_OF(arrow_formats); i++) {
        const char *known = arrow_formats[i].format;
        *out = arrow_formats[i].type;
        if (strchr(known, ':') ? format_starts_with(format, known) : strcmp(format, known) == 0) return true;
    }
    if (format_starts_with(format, "d:")) return parse_decimal_format(format + 2, out);
    int64_t width;
    if (!format_starts_with(format, "w:") || !read_parameters(format + 2, &width, 1)) return false;
    *out = (dt_arrow_type){DT_BYTES, DT_ARROW_FIXED_BYTES, .width = (uint32_t)width};
    return width >= 0 && width <= INT32_MAX;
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

/* Text and blobs speak for themselves. A stored value of a fixed width is a code for something else, such as a month.
 */
static bool apply_extension(dt_slice name, dt_arrow_type *type) {
    if (type->type == DT_TEXT && dt_slice_is(name, DT_ARROW_JSON_EXTENSION)) type->type = DT_JSON;
    if (type->width == 1 && type->layout == DT_ARROW_SIGNED && dt_slice_is(name, "arrow.bool8")) {
        type->type = DT_BOOL;
        return true;
    }
    return type->layout == DT_ARROW_OFFSETS || type->layout == DT_ARROW_VIEWS || dt_slice_is(name, "arrow.uuid");
}

dt_status dt_arrow_type_parse(const char *format, const char *metadata, dt_arrow_type *out, dt_error *error) {
    if (!format) format = "";
    const char *kind = "extension";
    dt_slice name = find_extension(metadata);
    if (parse_arrow_format(format, out)) {
        if (!name.size || apply_extension(name, out)) return DT_OK;
    } else {
        kind = "unknown";
        name = dt_slice_of(format);
        for (size_t i = DT_COUNT_OF(unsupported_formats); i-- > 0;) {
            if (format_starts_with(format, unsupported_formats[i].start)) kind = unsupported_formats[i].name;
        }
    }
    return dt_fail(error, DT_BAD_DATA,
                   "Arrow's %s type %s is not supported; before handing the data over, drop the column or make it text",
                   kind, dt_quote(name).text);
}
