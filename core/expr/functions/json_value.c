/* json_value.c: JSON where a scalar is wanted, and values as JSON. A JSON null is NULL here. */
/* Optimise: rows */
#include "base/utf8.h"
#include "expr/binder.h"
#include "expr/cast.h"
#include "types/convert.h"

void dt_call_refuse_json(dt_call *call, uint32_t row, const char *wanted) {
    if (!dt_vector_has_value(call->result, row)) return;
    dt_error problem;
    dt_fail(&problem, DT_BAD_DATA, "expected json that holds %s", wanted);
    dt_call_fail(call, row, DT_BAD_DATA, problem.message,
                 "cast converts what it can, and try_cast gives NULL for the rest");
}

void dt_call_set_content(dt_call *call, uint32_t row, const dt_json_value *value) {
    if (value->kind == DT_JSON_NULL) {
        dt_vector_set_null(call->result, row);
    } else if (value->kind != DT_JSON_STRING) {
        dt_call_set_text(call, row, (dt_slice){value->text, value->size});
    } else {
        char *room = dt_call_room(call, row, value->size);
        if (room) dt_call_commit(call, row, dt_expr_unescape(call->evaluation->context, value, room));
    }
}

static void content(dt_call *call) {
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        dt_json_value value = dt_json_peek(dt_call_text(call, 0, i));
        dt_call_set_content(call, i, &value);
    }
}

static void drop_nulls(dt_call *call) {
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        dt_slice json = dt_slice_trim(dt_call_text(call, 0, i));
        dt_call_set_part(call, i, json);
        if (dt_slice_is(json, "null")) dt_vector_set_null(call->result, i);
    }
}

static bool is_of_kind(dt_type type, dt_json_kind kind) {
    if (type == DT_BOOL) return kind == DT_JSON_TRUE || kind == DT_JSON_FALSE;
    return dt_type_is_number(type) ? kind == DT_JSON_INTEGER || kind == DT_JSON_FLOAT : kind == DT_JSON_STRING;
}

/* Unlike a cast, it takes only JSON of the type's own kind, and never rounds. */
static void scalar(dt_call *call) {
    dt_type type = call->result->type;
    dt_string room = {.memory = call->evaluation->memory};
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        dt_value json = dt_call_value(call, 0, i), value;
        dt_json_kind kind = dt_json_peek(json.text).kind;
        dt_status status = kind == DT_JSON_NULL || is_of_kind(type, kind)
                               ? dt_value_convert(&json, type, 0, &room, &value, NULL)
                               : DT_BAD_DATA;
        if (status == DT_OK) dt_call_set_value(call, i, &value);
        if (status == DT_NO_MEMORY) dt_call_no_memory(call);
        if (status != DT_BAD_DATA) continue;
        dt_error wanted;
        dt_fail(&wanted, DT_BAD_DATA, "a value of type %s", dt_spell_type(type).text);
        dt_call_refuse_json(call, i, type == DT_FLOAT64 ? "a number" : wanted.message);
    }
    call->evaluation->work += UINT64_C(100) * call->count;
    dt_string_clear(&room);
}

const dt_expr *dt_bind_conversion(dt_binder *binder, const dt_expr *operand, dt_type type) {
    static const dt_function function = {"json scalar", .kernel = scalar};
    if (!operand || operand->type != DT_JSON || type == DT_JSON || type == DT_BYTES || dt_type_is_nested(type))
        return dt_bind_cast(binder, operand, type, false);
    return type == DT_TEXT ? dt_bind_unary(binder, "json content", operand)
                           : dt_bind_kernel(binder, &function, type, &operand, 1, NULL);
}

void dt_spell_as_json(dt_call *call) {
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        dt_value value = dt_call_value(call, 0, i);
        size_t capacity = 0, size = (dt_type_is_view(value.type) ? 2 * value.text.size : 0) + DT_SPELLING_MAX;
        for (char *room; size > capacity && (room = dt_call_room(call, i, size));)
            size = dt_value_write_json(&value, room, capacity = size);
        if (call->count) dt_call_commit(call, i, size);
        call->evaluation->work += 10 * size;
    }
}

const dt_function dt_json_value_functions[] = {
    {"json content", DT_TEXT, {DT_JSON}, DT_NEVER_FAILS, .kernel = content},
    {"json value", DT_JSON, {DT_JSON}, DT_NEVER_FAILS, .kernel = drop_nulls},
    {"to_json", DT_JSON, {DT_ANY}, DT_NEVER_FAILS, .kernel = dt_spell_as_json},
    {0},
};
