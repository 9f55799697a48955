/* cast.c: conversions between types, both those that are written and those that the binder adds. */
/* Optimise: rows */
#include <math.h>

#include "base/datetime.h"
#include "base/json.h"
#include "base/number.h"
#include "base/utf8.h"
#include "expr/binder.h"
#include "expr/functions/interval.h"

/* ---- Reading text ---- */

static dt_slice trimmed(dt_slice text) {
    while (text.size && dt_ascii_is_space(text.data[0])) text = (dt_slice){text.data + 1, text.size - 1};
    while (text.size && dt_ascii_is_space(text.data[text.size - 1])) text.size--;
    return text;
}

bool dt_value_read(dt_value *value, dt_type type) {
    if (value->is_null || !dt_type_describe(type)->parse) return false;
    dt_slice text = trimmed(value->text);
    dt_value read = {.type = type};
    if (type == DT_INT64 && dt_parse_int64(text.data, text.size, &read.integer) != DT_NUMBER_OK) read.type = DT_FLOAT64;
    if (type == DT_DATE && !dt_parse_date(text.data, text.size, &read.integer)) read.type = DT_TIMESTAMP;
    if (!dt_type_describe(read.type)->parse(text, &read.integer)) return false;
    *value = read;
    return true;
}

/* ---- Kernels. The variant says whether a value that does not convert becomes NULL. ---- */

static DT_NO_INLINE void refuse(dt_call *call, uint32_t row) {
    dt_type type = call->result->type;
    if (call->variant) {
        dt_vector_set_null(call->result, row);
        return;
    }
    dt_error problem;
    dt_fail(&problem, DT_BAD_DATA, "cannot convert %s to %s", dt_type_name(dt_call_type(call, 0)), dt_type_name(type));
    bool is_time = dt_type_is_text(dt_call_type(call, 0)) && dt_type_is_datetime(type);
    dt_call_fail(call, row, DT_BAD_DATA, problem.message,
                 is_time ? "strptime reads other spellings, and try_cast gives NULL"
                         : "try_cast gives NULL for such values");
}

static void word_to_word(dt_call *call) {
    dt_type from = dt_call_type(call, 0), to = call->result->type;
    int64_t *out = call->result->ints;
    double *floats = call->result->floats;
    uint32_t count = call->count;
    if (to == DT_FLOAT64) {
        for (uint32_t i = 0; i < count; i++) floats[i] = (double)dt_call_int(call, 0, i);
    } else if (to == DT_DATE) {
        for (uint32_t i = 0; i < count; i++) out[i] = dt_timestamp_days(dt_call_int(call, 0, i));
    } else if (to == DT_TIMESTAMP) {
        for (uint32_t i = 0; i < count; i++)
            if (!dt_make_timestamp(dt_call_int(call, 0, i), 0, &out[i])) refuse(call, i);
    } else if (from != DT_FLOAT64) { /* Between bool and int64. */
        for (uint32_t i = 0; i < count; i++) out[i] = dt_call_int(call, 0, i) != 0;
    } else if (to == DT_BOOL) {
        for (uint32_t i = 0; i < count; i++) out[i] = dt_call_float(call, 0, i) != 0;
    } else {
        for (uint32_t i = 0; i < count; i++)
            if (!dt_float_to_int(rint(dt_call_float(call, 0, i)), &out[i])) refuse(call, i);
    }
}

static void text_to_word(dt_call *call) {
    bool (*parse)(dt_slice, int64_t *) = dt_type_describe(call->result->type)->parse;
    dt_value value = {0};
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        if (!parse(trimmed(dt_call_text(call, 0, i)), &value.integer)) refuse(call, i);
        call->result->words[i] = value.word;
    }
}

static void json_to_word(dt_call *call) {
    bool (*parse)(dt_slice, int64_t *) = dt_type_describe(call->result->type)->parse;
    dt_value value = {0};
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        dt_slice text = trimmed(dt_call_text(call, 0, i));
        dt_type type = call->result->type;
        if (dt_slice_is(text, "null")) {
            dt_vector_set_null(call->result, i);
            continue;
        }
        if (text.size >= 2 && text.data[0] == '"') {
            text = (dt_slice){text.data + 1, text.size - 2};
        } else if (dt_slice_is(text, "true") || dt_slice_is(text, "false")) {
            text = dt_slice_of(text.data[0] == 't' ? "1" : "0");
        } else if (type == DT_BOOL && dt_parse_float64(text.data, text.size, &value.real)) {
            text = dt_slice_of(value.real != 0 ? "1" : "0");
        }
        if (!parse(trimmed(text), &value.integer)) refuse(call, i);
        call->result->words[i] = value.word;
    }
}

/* To json, what JSON has no literal for becomes a string, as it does in JSON Lines. */
static void word_to_text(dt_call *call) {
    const dt_vector *from = call->operands[0].vector;
    char scratch[DT_INTERVAL_TEXT_MAX];
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        dt_slice text = from->type == DT_INTERVAL ? dt_interval_spell(dt_call_interval(call, 0, i), scratch)
                                                  : dt_vector_spell(from, i, scratch);
        bool quoted = call->result->type == DT_JSON && !dt_spells_as_json(from->type, from->words[i]);
        char *room = dt_call_room(call, i, text.size + 2);
        if (!room) return;
        room[0] = room[text.size + 1] = '"';
        memcpy(room + quoted, text.data, text.size);
        dt_call_commit(call, i, text.size + 2 * quoted);
    }
    call->evaluation->work += 50 * call->count;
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
            refuse(call, i);
        } else {
            dt_call_set_part(call, i, (dt_slice){json.text, json.size});
        }
    }
}

/* ---- Binding ---- */

typedef void (*kernel)(dt_call *call);

static bool is_bool_or_number(dt_type type) { return type == DT_BOOL || dt_type_is_number(type); }

static kernel kernel_for(dt_type from, dt_type to) {
    if (is_bool_or_number(from) && is_bool_or_number(to)) return word_to_word;
    if (dt_type_is_datetime(from) && dt_type_is_datetime(to)) return word_to_word;
    if (!dt_type_is_in(from, DT_FAMILY_TEXT)) return to == DT_TEXT || to == DT_JSON ? word_to_text : NULL;
    if (dt_type_is_in(to, DT_FAMILY_TEXT)) return text_to_text;
    if (!dt_type_describe(to)->parse) return NULL;
    return from == DT_TEXT ? text_to_word : from == DT_JSON ? json_to_word : NULL;
}

static bool always_converts(dt_type from, dt_type to) {
    if (to == DT_TEXT || to == DT_BYTES) return from != DT_BYTES;
    return !dt_type_is_text(from) && to != DT_TIMESTAMP && !(from == DT_FLOAT64 && to == DT_INT64);
}

static void leave_null(dt_call *call) { (void)call; }

/* A column with no values so far is not folded away: it must still be read, or a late value would go unnoticed. */
static const dt_function valueless_cast = {.names = "cast", .flags = DT_NEVER_FAILS, .kernel = leave_null};

const dt_expr *dt_bind_cast(dt_binder *binder, const dt_expr *operand, dt_type type, bool or_null) {
    if (!operand || operand->type == type) return operand;
    if (operand->type == DT_NULL) return dt_bind_kernel(binder, &valueless_cast, type, &operand, 1, NULL);
    dt_type from = operand->type;
    kernel convert = kernel_for(from, type);
    if (!convert) {
        const char *cure = dt_type_is_datetime(type) ? "; see to_timestamp, epoch_ms and strptime"
                           : dt_type_is_datetime(from) || from == DT_INTERVAL ? "; see epoch"
                                                                              : "";
        return dt_bind_fail(binder, "cannot cast %s to %s%s", dt_expr_type_name(from), dt_expr_type_name(type), cure);
    }
    dt_function *cast = dt_arena_alloc(binder->arena, 1, sizeof *cast);
    if (!cast) return dt_bind_no_memory(binder);
    *cast = (dt_function){.names = or_null ? "try_cast" : "cast", .variant = or_null, .kernel = convert};
    if (or_null || always_converts(from, type)) cast->flags = DT_NEVER_FAILS;
    return dt_bind_kernel(binder, cast, type, &operand, 1, NULL);
}
