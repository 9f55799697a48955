/* convert.c: converts a value, and in turn its elements. What is built is appended to one string, so each level of
 * nesting costs a pass over its own bytes. */
/* Optimise: rows */
#include "types/convert.h"

#include "base/datetime.h"
#include "base/json.h"
#include "base/number.h"
#include "base/utf8.h"
#include "types/decimal.h"
#include "types/key.h"
#include "types/name.h"
#include "types/value.h"

#include <math.h>

typedef struct converter {
    dt_string *bytes;
    dt_string content; /* Of a JSON string that has escapes. */
    unsigned allowed;
    dt_error *error;
    dt_status status;
    char room[DT_SPELLING_MAX];
} converter;

static bool check(converter *c, dt_status status) {
    if (c->status == DT_OK) c->status = status;
    return c->status == DT_OK;
}

static DT_NO_INLINE bool refuse(converter *c, const dt_value *value, dt_type type) {
    dt_value shown = *value;
    if (shown.type == DT_JSON && shown.text.size >= 2 && shown.text.data[0] == '"')
        shown.text = (dt_slice){shown.text.data + 1, shown.text.size - 2};
    if (c->status == DT_OK)
        c->status =
            dt_fail(c->error, DT_BAD_DATA, "%s does not fit %s", dt_value_quote(&shown).text, dt_spell_type(type).text);
    return false;
}

/* ---- Scalars ---- */

static dt_value json_value(dt_json_value json) {
    return (dt_value){DT_JSON, .is_null = json.kind == DT_JSON_NULL, .text = {json.text, json.size}};
}

/* A string's content, as text that lasts until the next call. */
static dt_value content_of(converter *c, const dt_json_value *string) {
    dt_value text = {DT_TEXT, .text = {string->text + 1, string->size - 2}};
    char *room = string->has_escapes ? dt_string_room(&c->content, string->size) : NULL;
    if (room) text.text = (dt_slice){room, dt_json_unescape(string, room, NULL)};
    return text;
}

/* JSON spells a byte that is not printable as \xFF. */
static dt_slice unescape_bytes(converter *c, dt_slice text) {
    char *room = text.data == c->content.data ? c->content.data : dt_string_room(&c->content, text.size);
    size_t size = 0;
    for (size_t i = 0; room && i < text.size; i++) {
        const char *at = text.data + i;
        bool is_escape = text.size - i >= 4 && at[0] == '\\' && at[1] == 'x' && dt_ascii_hex_value(at[2]) >= 0 &&
                         dt_ascii_hex_value(at[3]) >= 0;
        room[size++] = is_escape ? (char)(16 * dt_ascii_hex_value(at[2]) + dt_ascii_hex_value(at[3])) : *at;
        i += is_escape ? 3 : 0;
    }
    return (dt_slice){room, size};
}

static bool set_digits(converter *c, dt_decimal_result result, dt_int128 digits, dt_value *out) {
    if (result != DT_DECIMAL_EXACT && (!result || !(c->allowed & DT_MAY_ROUND))) return false;
    *out = dt_decimal_value(out->type, digits, c->room);
    return out->type != DT_INT64 || dt_int128_fits_int64(digits);
}

/* These set `out`, which has its type already. */
static bool read_text(converter *c, dt_slice text, dt_value *out) {
    if (dt_type_is_text(out->type)) {
        out->text = text;
        return true;
    }
    text = dt_slice_trim(text);
    if (out->type == DT_INT64 && dt_parse_int64(text.data, text.size, &out->integer) == DT_NUMBER_OK) return true;
    if (dt_type_is_exact(out->type)) {
        dt_int128 digits = {0};
        dt_decimal_result result = dt_decimal_parse(text, out->type, &digits);
        return set_digits(c, result, digits, out);
    }
    if (out->type == DT_DATE && !(c->allowed & DT_MAY_ROUND)) return dt_parse_date(text.data, text.size, &out->integer);
    const dt_type_descriptor *descriptor = dt_type_describe(out->type);
    return descriptor->parse && descriptor->parse(text, out, c->room);
}

static bool is_numeric(dt_type type) { return type == DT_BOOL || dt_type_is_number(type); }

static bool convert_number(converter *c, dt_value number, dt_value *out) {
    if (!dt_type_is_exact(out->type)) {
        double real = number.type == DT_FLOAT64
                          ? number.real
                          : dt_decimal_to_float(dt_value_digits(&number), dt_decimal_scale(number.type));
        out->word = out->type == DT_BOOL ? real != 0 : dt_float_bits(real);
        if (!(c->allowed & DT_KEEPS_INTEGERS) || number.type != DT_INT64) return true;
        int64_t back;
        return dt_float_to_int(real, &back) && back == number.integer;
    }
    if (number.type == DT_FLOAT64 && out->type == DT_INT64)
        return (c->allowed & DT_MAY_ROUND || rint(number.real) == number.real) &&
               dt_float_to_int(rint(number.real), &out->integer);
    dt_int128 digits = {0};
    dt_decimal_result result = dt_decimal_from_value(&number, out->type, &digits);
    return set_digits(c, result, digits, out);
}

static bool read_json_scalar(converter *c, const dt_value *value, dt_value *out) {
    dt_json_value json;
    dt_json_scanner scanner = dt_json_scan(value->text.data, value->text.size);
    scanner.takes_non_finite = true;
    if (out->type == DT_TEXT && value->text.data[0] != '"') return read_text(c, value->text, out);
    if (!dt_json_read_value(&scanner, &json)) return false;
    if (json.kind == DT_JSON_STRING) {
        dt_slice content = content_of(c, &json).text;
        return read_text(c, out->type == DT_BYTES ? unescape_bytes(c, content) : content, out);
    }
    if (!is_numeric(out->type)) return false;
    if (json.kind == DT_JSON_TRUE || json.kind == DT_JSON_FALSE)
        return convert_number(c, (dt_value){DT_BOOL, .integer = json.kind == DT_JSON_TRUE}, out);
    if (out->type != DT_BOOL) return read_text(c, value->text, out);
    dt_value number = {.type = DT_FLOAT64};
    return read_text(c, value->text, &number) && convert_number(c, number, out);
}

/* What is no number goes by its spelling, as a date does to a timestamp. */
static DT_NO_INLINE bool convert_scalar(converter *c, const dt_value *value, dt_value *out) {
    if (value->type == DT_JSON) return read_json_scalar(c, value, out);
    if (is_numeric(value->type) && is_numeric(out->type)) return convert_number(c, *value, out);
    if (dt_type_is_nested(value->type)) return false;
    if (value->type == DT_BYTES && !dt_utf8_is_valid(value->text.data, value->text.size)) return false;
    char scratch[DT_SPELLING_MAX];
    return read_text(c, dt_value_spell(value, dt_type_is_text(out->type) ? c->room : scratch), out);
}

/* ---- The items of an array, an object or a nested value ---- */

typedef struct items {
    dt_type type;
    dt_elements elements;
    dt_json_scanner scanner;
    bool have_names;
} items;

static bool open_items(items *from, const dt_value *value) {
    *from = (items){.type = value->type, .have_names = dt_type_id(value->type) != DT_LIST};
    if (dt_type_is_nested(value->type)) {
        from->elements = dt_elements_of(value->type, value->text);
        return true;
    }
    if (value->type != DT_JSON && value->type != DT_TEXT) return false;
    from->scanner = dt_json_scan(value->text.data, value->text.size);
    from->scanner.takes_non_finite = true;
    dt_json_scanner start = from->scanner;
    if (dt_json_enter_object(&from->scanner)) return true;
    from->scanner = start;
    from->have_names = false;
    return dt_json_enter_array(&from->scanner);
}

static DT_NO_INLINE bool next_item(converter *c, items *from, dt_value *name, dt_value *item) {
    *name = (dt_value){.is_null = true};
    if (dt_type_is_nested(from->type)) {
        if (dt_type_id(from->type) == DT_MAP && !dt_elements_next(&from->elements, name)) return false;
        if (dt_type_id(from->type) == DT_STRUCT)
            *name = (dt_value){DT_TEXT, .text = from->elements.type->members[from->elements.member].name};
        return dt_elements_next(&from->elements, item);
    }
    dt_json_value key, json;
    if (!(from->have_names ? dt_json_next_member(&from->scanner, &key, &json)
                           : dt_json_next_element(&from->scanner, &json)))
        return false;
    if (from->have_names) *name = (dt_value){DT_JSON, .text = {key.text, key.size}};
    *item = json_value(json);
    return c->status == DT_OK;
}

static bool ended_well(const items *from) {
    const dt_json_scanner *scanner = &from->scanner;
    return !scanner->problem && dt_json_skip_space(scanner->at, scanner->end) == scanner->end;
}

/* ---- Nested values ---- */

static bool append_element(converter *c, const dt_value *value, dt_type type);

static DT_NO_INLINE uint32_t find_field(converter *c, const items *from, const dt_value *name, dt_type type,
                                        uint32_t position) {
    const dt_nested_type *fields = dt_type_nested(type);
    dt_value text = {.type = DT_TEXT};
    if (name->is_null || !convert_scalar(c, name, &text)) return fields->count;
    bool is_struct = dt_type_id(from->type) == DT_STRUCT;
    uint32_t at = is_struct ? dt_struct_match(from->elements.type, position % from->elements.type->count, fields)
                            : dt_struct_find(fields, text.text, position);
    if (!is_struct && at < fields->count && !dt_slice_equals(fields->members[at].name, text.text)) at = fields->count;
    if (at == fields->count && !(c->allowed & DT_MAY_DROP_FIELDS) && c->status == DT_OK)
        c->status =
            dt_fail(c->error, DT_BAD_DATA, "%s has no field %s", dt_spell_type(type).text, dt_quote(text.text).text);
    return at;
}

/* Of two members with one name, the first counts, as it does for a path. */
static void append_fields(converter *c, items *from, dt_type type) {
    const dt_nested_type *fields = dt_type_nested(type);
    dt_value *found = dt_alloc_zeroed(fields->memory, fields->count * sizeof *found), name, item;
    if (!found) {
        check(c, dt_fail_memory(fields->memory, c->error));
        return;
    }
    for (uint32_t position = 0; next_item(c, from, &name, &item); position++) {
        uint32_t at = find_field(c, from, &name, type, position);
        if (at < fields->count && found[at].type == DT_NULL) found[at] = item;
    }
    for (uint32_t i = 0; i < fields->count && c->status == DT_OK; i++) {
        found[i].is_null |= found[i].type == DT_NULL;
        append_element(c, &found[i], fields->members[i].type);
    }
    dt_free(found);
}

static bool append_items(converter *c, const dt_value *value, dt_type type) {
    const dt_member *members = dt_type_nested(type)->members;
    size_t start = c->bytes->size;
    items from;
    if (!open_items(&from, value) || from.have_names == (dt_type_id(type) == DT_LIST)) return refuse(c, value, type);
    if (dt_type_id(type) == DT_STRUCT) append_fields(c, &from, type);
    for (dt_value name, item; dt_type_id(type) != DT_STRUCT && next_item(c, &from, &name, &item);) {
        if (from.have_names && !append_element(c, &name, members[0].type)) return false;
        if (!append_element(c, &item, members[from.have_names].type)) return false;
    }
    if (c->status != DT_OK || !ended_well(&from)) return refuse(c, value, type);
    if (dt_type_id(type) != DT_MAP || c->bytes->failed || c->bytes->size == start) return true;
    return check(c, dt_map_check_keys(type, (dt_slice){c->bytes->data + start, c->bytes->size - start}, c->error));
}

/* Whether a value of that type is built in the converter's bytes. */
static bool is_built(dt_type from, dt_type to) {
    return from != to && (dt_type_is_nested(to) || to == DT_JSON || (to == DT_TEXT && dt_type_is_nested(from)));
}

static bool build(converter *c, const dt_value *value, dt_type type) {
    if (dt_type_is_nested(type)) return append_items(c, value, type);
    dt_value_append_json(c->bytes, value);
    return true;
}

static bool convert_unbuilt(converter *c, const dt_value *value, dt_type type, dt_value *out) {
    *out = *value;
    out->type = type;
    return value->is_null || value->type == type || convert_scalar(c, value, out) || refuse(c, value, type);
}

static bool append_element(converter *c, const dt_value *value, dt_type type) {
    size_t start = c->bytes->size;
    if (!value->is_null && is_built(value->type, type)) {
        if (!build(c, value, type)) return false;
        dt_element_enclose(c->bytes, start);
        return true;
    }
    dt_value element;
    if (!convert_unbuilt(c, value, type, &element)) return false;
    dt_element_append(c->bytes, &element);
    return true;
}

/* An array or object that becomes a nested value is checked as it is read. */
static bool check_json(converter *c, dt_value *value, dt_type type) {
    dt_json_scanner scanner = dt_json_scan(value->text.data, value->text.size);
    scanner.takes_non_finite = type != DT_JSON;
    const char *first = dt_json_skip_space(scanner.at, scanner.end);
    if (dt_type_is_nested(type) && first < scanner.end && *first != 'n') return true;
    dt_json_value json;
    if (!dt_json_read_document(&scanner, &json)) return refuse(c, value, type);
    *value = json_value(json);
    return true;
}

dt_status dt_value_convert(const dt_value *value, dt_type type, unsigned allowed, dt_string *room, dt_value *out,
                           dt_error *error) {
    converter c = {room, {.memory = room->memory}, allowed, .error = error};
    dt_value from = *value;
    room->size = 0;
    bool is_json = from.type == DT_JSON || (from.type == DT_TEXT && dt_type_is_nested(type));
    if (is_json && !from.is_null && !check_json(&c, &from, type)) return c.status;
    if (!from.is_null && is_built(from.type, type)) {
        build(&c, &from, type);
        *out = (dt_value){type, .text = dt_string_slice(room)};
    } else if (convert_unbuilt(&c, &from, type, out) && !out->is_null && from.type != type && dt_type_is_view(type)) {
        dt_string_append(room, out->text);
        out->text = dt_string_slice(room);
    }
    bool has_failed = room->failed || c.content.failed;
    dt_string_clear(&c.content);
    return has_failed ? dt_fail_memory(room->memory, error) : c.status;
}

dt_status dt_map_check_keys(dt_type type, dt_slice bytes, dt_error *error) {
    dt_elements elements = dt_elements_of(type, bytes);
    dt_key_list keys = dt_key_list_new(elements.type->memory);
    size_t count = 0, different;
    bool has_null = false;
    for (dt_value key, item; dt_elements_next(&elements, &key) && dt_elements_next(&elements, &item); count++)
        has_null |= !dt_key_list_add(&keys, &key, 0);
    dt_key_list_sort(&keys, true, &different);
    bool has_failed = dt_key_list_has_failed(&keys);
    dt_key_list_clear(&keys);
    if (has_failed) return dt_fail_memory(elements.type->memory, error);
    if (different == count) return DT_OK;
    return dt_fail(error, DT_BAD_DATA, has_null ? "a map cannot have a NULL key" : "a map cannot have a key twice");
}

dt_slice dt_value_label(const dt_value *value, dt_string *room) {
    dt_value text = {0};
    dt_error problem;
    dt_status status = dt_value_convert(value, DT_TEXT, 0, room, &text, &problem);
    if (status == DT_OK) return text.is_null ? dt_slice_of("NULL") : text.text;
    room->failed |= status == DT_NO_MEMORY;
    room->size = 0;
    dt_value_append_json(room, value);
    return dt_string_slice(room);
}
