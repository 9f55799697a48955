/* cast.c: conversions between types, both those that are written and those that the binder adds. */
/* Optimise: rows */
#include <float.h>
#include <math.h>

#include "base/datetime.h"
#include "base/digits.h"
#include "base/json.h"
#include "base/number.h"
#include "base/utf8.h"
#include "expr/binder.h"
#include "expr/cast.h"
#include "expr/functions/numeric.h"
#include "types/convert.h"
#include "types/ticks.h"

/* ---- Reading text ---- */

/* A number's type is that of a literal with its spelling. */
static dt_type type_of_number(dt_slice text) {
    dt_type type;
    if (dt_parse_int64(text.data, text.size, &(int64_t){0}) == DT_NUMBER_OK) return DT_INT64;
    return dt_decimal_type_of_text(text, &type) ? type : DT_FLOAT64;
}

/* The type asked for, unless the text is finer than that, or outside its range. */
static dt_type type_of_datetime(dt_slice text, dt_type type) {
    dt_instant instant;
    int64_t ticks;
    if (type == DT_DATE && dt_parse_date(text.data, text.size, &ticks)) return DT_DATE;
    bool fits = dt_parse_instant(text.data, text.size, &instant) && dt_instant_nanos(instant, &ticks);
    return fits && (instant.nanos || type == DT_TIMESTAMP_NS) ? DT_TIMESTAMP_NS : DT_TIMESTAMP;
}

bool dt_value_read(dt_value *value, dt_type type, char room[DT_PACKED_MAX]) {
    if (value->is_null || !dt_type_describe(type)->parse) return false;
    dt_slice text = dt_slice_trim(value->text);
    dt_value read = {.type = dt_type_is_exact(type) ? type_of_number(text) : type};
    if (dt_type_is_datetime(type)) read.type = type_of_datetime(text, type);
    if (!dt_type_describe(read.type)->parse(text, &read, room)) return false;
    *value = read;
    return true;
}

dt_type dt_narrowest_type(const dt_expr *expr) {
    if (expr->kind != DT_EXPR_CONSTANT || expr->type != DT_INT64) return expr->type;
    return dt_decimal_type(dt_count_digits(dt_int128_abs(dt_int128_of(expr->value.integer)).low), 0);
}

/* ---- Kernels ---- */

DT_NO_INLINE void dt_cast_refuse(dt_call *call, uint32_t row) {
    dt_type type = call->result->type;
    if (call->variant) {
        dt_vector_set_null(call->result, row);
        return;
    }
    dt_error problem;
    dt_fail(&problem, DT_BAD_DATA, "cannot convert %s to %s", dt_spell_type(dt_call_type(call, 0)).text,
            dt_spell_type(type).text);
    bool is_time = dt_type_is_text(dt_call_type(call, 0)) && dt_type_is_datetime(type);
    bool is_far = dt_type_is_datetime(dt_call_type(call, 0)) && type == DT_TIMESTAMP_NS;
    bool is_large = dt_type_is_number(dt_call_type(call, 0)) && dt_type_is_decimal(type);
    dt_call_fail(call, row, DT_BAD_DATA, problem.message,
                 is_far     ? "a timestamp_ns runs from " DT_TIMESTAMP_NS_RANGE "; cast to timestamp instead"
                 : is_time  ? "strptime reads other spellings, and try_cast gives NULL"
                 : is_large ? "give the decimal more digits before the point, or use try_cast for NULL"
                            : "try_cast gives NULL for such values");
}

static void word_to_word(dt_call *call) {
    dt_type from = dt_call_type(call, 0), to = call->result->type;
    int64_t *out = call->result->ints;
    double *floats = call->result->floats;
    uint32_t count = call->count;
    if (to == DT_FLOAT64) {
        for (uint32_t i = 0; i < count; i++) floats[i] = (double)dt_call_int(call, 0, i);
    } else if (from != DT_FLOAT64) { /* Between bool and int64. */
        for (uint32_t i = 0; i < count; i++) out[i] = dt_call_int(call, 0, i) != 0;
    } else if (to == DT_BOOL) {
        for (uint32_t i = 0; i < count; i++) out[i] = dt_call_float(call, 0, i) != 0;
    } else if (call->variant == DT_CAST_EXACTLY_OR_NULL) {
        for (uint32_t i = 0; i < count; i++)
            if (!dt_float_is_int(dt_call_float(call, 0, i), &out[i])) dt_cast_refuse(call, i);
    } else {
        for (uint32_t i = 0; i < count; i++)
            if (!dt_float_to_int(rint(dt_call_float(call, 0, i)), &out[i])) dt_cast_refuse(call, i);
    }
}

static void decimal_to_float(dt_call *call) {
    dt_type from = dt_call_type(call, 0);
    uint32_t scale = dt_decimal_scale(from);
    double *out = call->result->floats;
    if (dt_decimal_precision(from) <= DBL_DIG) {
        double unit = dt_float_powers_of_ten[scale];
        for (uint32_t i = 0; i < call->count; i++) out[i] = (double)dt_call_int(call, 0, i) / unit;
        return;
    }
    for (uint32_t i = 0; i < call->count; i++) out[i] = dt_decimal_to_float(dt_call_digits(call, 0, i), scale);
    call->evaluation->work += 40 * call->count;
}

static void decimal_to_bool(dt_call *call) {
    for (uint32_t i = 0; i < call->count; i++) call->result->ints[i] = !dt_int128_is_zero(dt_call_digits(call, 0, i));
}

/* To a decimal that has room for all digits, on both sides of the point. */
static void widen_digits(dt_call *call) {
    uint32_t more_places = dt_decimal_scale(call->result->type) - dt_decimal_scale(dt_call_type(call, 0));
    dt_int128 factor = dt_int128_power_of_ten(more_places), digits;
    for (uint32_t i = 0; i < call->count; i++) {
        dt_int128_multiply(dt_call_digits(call, 0, i), factor, &digits);
        dt_call_set_digits(call, i, digits, true);
    }
}

static void convert_digits(dt_call *call) {
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        dt_value value = dt_call_value(call, 0, i);
        dt_int128 digits;
        dt_decimal_result result = dt_decimal_from_value(&value, call->result->type, &digits);
        if (call->variant == DT_CAST_EXACTLY_OR_NULL ? result == DT_DECIMAL_EXACT : result != DT_DECIMAL_INVALID) {
            dt_call_set_digits(call, i, digits, true);
        } else {
            dt_cast_refuse(call, i);
        }
    }
    call->evaluation->work += 60 * call->count;
}

static void parse_into(dt_call *call, uint32_t row, dt_slice text) {
    dt_value value = {.type = call->result->type};
    char room[DT_PACKED_MAX];
    if (dt_type_describe(value.type)->parse(dt_slice_trim(text), &value, room)) {
        dt_call_set_value(call, row, &value);
    } else {
        dt_cast_refuse(call, row);
    }
}

static void parse_text(dt_call *call) {
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) parse_into(call, i, dt_call_text(call, 0, i));
}

static void parse_exactly(dt_call *call) {
    dt_string room = {.memory = call->evaluation->memory};
    dt_type type = call->result->type;
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        dt_value from = {DT_TEXT, .text = dt_slice_trim(dt_call_text(call, 0, i))}, to;
        if (type == DT_INT64 && dt_parse_int64(from.text.data, from.text.size, &call->result->ints[i]) == DT_NUMBER_OK)
            continue;
        dt_error problem;
        dt_status status = dt_value_convert(&from, type, 0, &room, &to, &problem);
        if (status == DT_BAD_DATA && call->variant != DT_CAST_OR_FAIL) {
            dt_vector_set_null(call->result, i);
        } else if (dt_call_check(call, i, status, &problem, "nothing is rounded, so check `types`, or pass on_error")) {
            dt_call_set_value(call, i, &to);
        }
    }
    call->evaluation->work += 50 * call->count;
    dt_string_clear(&room);
}

static void parse_json(dt_call *call) {
    double real;
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        dt_slice text = dt_slice_trim(dt_call_text(call, 0, i));
        dt_type type = call->result->type;
        if (dt_slice_is(text, "null")) {
            dt_vector_set_null(call->result, i);
            continue;
        }
        if (text.size >= 2 && text.data[0] == '"') {
            text = (dt_slice){text.data + 1, text.size - 2};
        } else if (dt_slice_is(text, "true") || dt_slice_is(text, "false")) {
            text = dt_slice_of(text.data[0] == 't' ? "1" : "0");
        } else if (type == DT_BOOL && dt_parse_float64(text.data, text.size, &real)) {
            text = dt_slice_of(real != 0 ? "1" : "0");
        }
        parse_into(call, i, text);
    }
}

/* To json, what JSON has no literal for becomes a string, as it does in JSON Lines. */
static void spell(dt_call *call) {
    const dt_vector *from = call->operands[0].vector;
    char scratch[DT_SPELLING_MAX];
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        dt_slice text = dt_vector_spell(from, i, scratch);
        bool quoted = call->result->type == DT_JSON && !dt_spells_as_json(from->type, from->words[i]);
        char *room = dt_call_room(call, i, text.size + 2);
        if (!room) return;
        room[0] = room[text.size + 1] = '"';
        memcpy(room + quoted, text.data, text.size);
        dt_call_commit(call, i, text.size + 2 * quoted);
    }
    call->evaluation->work += 50 * call->count;
}

static void to_nested(dt_call *call) {
    dt_string room = {.memory = call->evaluation->memory};
    unsigned allowed = call->variant == DT_CAST_EXACTLY_OR_NULL ? 0 : DT_MAY_ROUND | DT_MAY_DROP_FIELDS;
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        dt_value from = dt_call_value(call, 0, i), to;
        dt_error problem;
        dt_status status = dt_value_convert(&from, call->result->type, allowed, &room, &to, &problem);
        if (status == DT_BAD_DATA && call->variant != DT_CAST_OR_FAIL) {
            dt_vector_set_null(call->result, i);
        } else if (dt_call_check(call, i, status, &problem, "try_cast gives NULL for such values")) {
            dt_call_set_value(call, i, &to);
        }
        call->evaluation->work += 100 + 20 * from.text.size;
    }
    dt_string_clear(&room);
}

static void text_to_text(dt_call *call) {
    dt_type to = call->result->type;
    bool checks_encoding = dt_call_type(call, 0) == DT_BYTES;
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        dt_slice text = dt_call_text(call, 0, i);
        dt_json_scanner scanner = dt_json_scan(text.data, text.size);
        dt_json_value json = {.text = text.data, .size = text.size};
        if ((checks_encoding && !dt_utf8_is_valid(text.data, text.size)) ||
            (to == DT_JSON && !dt_json_read_document(&scanner, &json))) {
            dt_cast_refuse(call, i);
        } else {
            dt_call_set_part(call, i, (dt_slice){json.text, json.size});
        }
    }
}

/* ---- Binding ---- */

static bool is_bool_or_number(dt_type type) { return type == DT_BOOL || dt_type_is_number(type); }

static dt_kernel *kernel_for_numbers(dt_type from, dt_type to) {
    if (!dt_type_is_decimal(from) && !dt_type_is_decimal(to)) return word_to_word;
    if (!dt_type_is_exact(to)) return to == DT_BOOL ? decimal_to_bool : decimal_to_float;
    bool has_room = dt_type_is_exact(from) && dt_decimal_whole_digits(to) >= dt_decimal_whole_digits(from);
    return has_room && to != DT_INT64 && dt_decimal_scale(to) >= dt_decimal_scale(from) ? widen_digits : convert_digits;
}

/* A struct needs a field in common with another struct, lest a slip give only NULLs. */
static bool members_cast(dt_type from, dt_type to) {
    const dt_nested_type *a = dt_type_nested(from), *b = dt_type_nested(to);
    int32_t from_id = dt_type_id(from), to_id = dt_type_id(to);
    if (from_id != to_id) return from_id != DT_LIST && to_id != DT_LIST;
    bool has_match = false;
    for (uint32_t i = 0; i < a->count; i++) {
        uint32_t at = from_id == DT_STRUCT ? dt_struct_match(a, i, b) : i;
        if (at < b->count && !dt_cast_exists(a->members[i].type, b->members[at].type)) return false;
        has_match |= at < b->count;
    }
    return has_match;
}

static dt_kernel *kernel_for(dt_type from, dt_type to) {
    if (dt_type_is_nested(to))
        return (dt_type_is_nested(from) ? members_cast(from, to) : from == DT_TEXT || from == DT_JSON) ? to_nested
                                                                                                       : NULL;
    if (is_bool_or_number(from) && is_bool_or_number(to)) return kernel_for_numbers(from, to);
    if (dt_type_is_temporal(from) && dt_type_is_temporal(to)) return dt_time_cast_kernel(from, to);
    if (dt_type_is_nested(from)) return to == DT_TEXT || to == DT_JSON ? dt_spell_as_json : NULL;
    if (!dt_type_is_text(from)) return to == DT_TEXT || to == DT_JSON ? spell : NULL;
    if (dt_type_is_text(to)) return text_to_text;
    if (!dt_type_describe(to)->parse) return NULL;
    return from == DT_TEXT ? parse_text : from == DT_JSON ? parse_json : NULL;
}

bool dt_cast_exists(dt_type from, dt_type to) { return from == to || from == DT_NULL || kernel_for(from, to); }

static bool always_converts(dt_type from, dt_type to) {
    if (dt_type_is_nested(to)) return false;
    if (to == DT_TEXT || to == DT_BYTES) return from != DT_BYTES;
    if (kernel_for(from, to) == convert_digits) return false;
    if (dt_type_is_temporal(from)) return !dt_time_cast_can_fail(from, to);
    return !dt_type_is_text(from) && !(from == DT_FLOAT64 && to == DT_INT64);
}

static void leave_null(dt_call *call) { (void)call; }

/* A column with no values so far is not folded away: it must still be read, or a late value would go unnoticed. */
static const dt_function valueless_cast = {.names = "cast", .flags = DT_NEVER_FAILS, .kernel = leave_null};

static const dt_expr *bind_cast(dt_binder *binder, const dt_expr *operand, dt_type type, uint8_t variant) {
    if (!operand || operand->type == type) return operand;
    if (operand->type == DT_NULL) return dt_bind_kernel(binder, &valueless_cast, type, &operand, 1, NULL);
    dt_type from = operand->type;
    dt_kernel *convert = kernel_for(from, type);
    if (!convert) {
        const char *cure = from == DT_TIME && dt_type_is_datetime(type) ? "; add it to a date"
                           : dt_type_is_datetime(type)                  ? "; see to_timestamp, epoch_ms and strptime"
                           : dt_type_is_temporal(from)                  ? "; see epoch"
                                                                        : "";
        return dt_bind_fail(binder, "cannot cast %s to %s%s", dt_spell_type(from).text, dt_spell_type(type).text, cure);
    }
    dt_function *cast = dt_arena_alloc(binder->arena, 1, sizeof *cast);
    if (!cast) return dt_bind_no_memory(binder);
    *cast =
        (dt_function){.names = variant == DT_CAST_OR_FAIL ? "cast" : "try_cast", .variant = variant, .kernel = convert};
    if (variant != DT_CAST_OR_FAIL || always_converts(from, type)) cast->flags = DT_NEVER_FAILS;
    return dt_bind_kernel(binder, cast, type, &operand, 1, NULL);
}

const dt_expr *dt_bind_cast(dt_binder *binder, const dt_expr *operand, dt_type type, bool or_null) {
    return bind_cast(binder, operand, type, or_null ? DT_CAST_OR_NULL : DT_CAST_OR_FAIL);
}

const dt_expr *dt_bind_exact_cast(dt_binder *binder, const dt_expr *operand, dt_type type) {
    return bind_cast(binder, operand, type, DT_CAST_EXACTLY_OR_NULL);
}

const dt_expr *dt_expr_read_exactly(dt_arena *arena, const dt_expr *text, dt_type type, bool or_null) {
    static const dt_function reads[] = {
        {.names = "cast", .variant = DT_CAST_OR_FAIL, .kernel = parse_exactly},
        {.names = "try_cast", .flags = DT_NEVER_FAILS, .variant = DT_CAST_EXACTLY_OR_NULL, .kernel = parse_exactly}};
    return text ? dt_bind_kernel(&(dt_binder){.arena = arena}, &reads[or_null], type, &text, 1, NULL) : NULL;
}
