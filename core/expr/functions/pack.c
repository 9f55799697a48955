/* pack.c: making lists, structs and maps, and taking maps apart. */
/* Optimise: rows */
#include "expr/functions/nested.h"

/* ---- Types ---- */

dt_type dt_bind_nested_type(dt_binder *binder, int32_t id, const dt_member *members, uint32_t count) {
    dt_error problem;
    dt_type type;
    dt_bind_check(binder, dt_nested_type_new(binder->arena->memory, id, members, count, &type, &problem), &problem);
    return type;
}

dt_type dt_bind_list_type(dt_binder *binder, dt_type element) {
    return dt_bind_nested_type(binder, DT_LIST, &(dt_member){.type = element}, 1);
}

bool dt_type_of_texts(dt_binder *binder, const dt_expr *const *operands, uint32_t count, dt_type *type) {
    (void)operands, (void)count;
    return (*type = dt_bind_list_type(binder, DT_TEXT)) != DT_NULL;
}

static dt_type map_type(dt_binder *binder, dt_type key, dt_type value) {
    return dt_bind_nested_type(binder, DT_MAP, (dt_member[]){{.type = key}, {.type = value}}, 2);
}

const dt_expr *dt_bind_as(dt_binder *binder, int32_t id, const dt_expr *operand) {
    if (!operand || dt_type_id(operand->type) == id) return operand;
    bool is_json = operand->type == DT_JSON || operand->type == DT_TEXT;
    if (!is_json && operand->type != DT_NULL)
        return dt_bind_fail(binder, "expected a %s, but %s is %s", dt_type_name(id), dt_quote(operand->label).text,
                            dt_spell_type(operand->type).text);
    dt_type element = is_json ? DT_JSON : DT_NULL;
    dt_type type =
        id == DT_LIST ? dt_bind_list_type(binder, element) : map_type(binder, is_json ? DT_TEXT : DT_NULL, element);
    return type ? dt_bind_cast(binder, operand, type, false) : NULL;
}

/* ---- Literals ---- */

static void commit(dt_call *call, uint32_t row, const char *start, const char *end) {
    dt_slice bytes = {start, (size_t)(end - start)};
    dt_error problem;
    dt_type type = call->result->type;
    dt_status status = dt_type_id(type) == DT_MAP ? dt_map_check_keys(type, bytes, &problem) : DT_OK;
    if (dt_type_id(type) == DT_MAP) call->evaluation->work += 200 + 30 * bytes.size;
    if (dt_call_check(call, row, status, &problem, NULL)) dt_call_commit(call, row, bytes.size);
}

/* Each operand is an element. */
static void pack(dt_call *call) {
    uint32_t count = call->expr->operand_count;
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        uint64_t most = 0;
        for (uint32_t operand = 0; operand < count; operand++) {
            dt_value element = dt_call_value(call, operand, i);
            most += dt_element_max(&element);
        }
        char *start = dt_call_room(call, i, most), *out = start;
        if (!start) return;
        for (uint32_t operand = 0; operand < count; operand++) {
            dt_value element = dt_call_value(call, operand, i);
            out = dt_element_write(out, &element);
        }
        commit(call, i, start, out);
    }
    call->evaluation->work += UINT64_C(20) * count * call->count;
}

const dt_expr *dt_bind_list_value(dt_binder *binder, const dt_expr **operands, uint32_t count) {
    static const dt_function function = {"list_value", .flags = DT_SEES_NULLS, .kernel = pack};
    if (!dt_bind_unify(binder, operands, count, NULL)) return NULL;
    dt_type type = dt_bind_list_type(binder, count ? operands[0]->type : DT_NULL);
    return type ? dt_bind_kernel(binder, &function, type, operands, count, NULL) : NULL;
}

static const dt_expr *bind_struct(dt_binder *binder, const dt_expr **operands, uint32_t count) {
    static const dt_function function = {"struct_pack", .flags = DT_SEES_NULLS, .kernel = pack};
    dt_member *fields = dt_arena_alloc_raw(binder->binding->syntax, count / 2, sizeof *fields);
    if (!fields) return dt_bind_no_memory(binder);
    for (uint32_t i = 0; i < count / 2; i++) {
        const dt_expr *name = operands[2 * i];
        if (!dt_expr_is_text_constant(name) || name->value.is_null || !name->value.text.size)
            return dt_bind_fail(binder, "%s is not the name of a field; write a struct as {'sku': 'a', 'n': 1}",
                                dt_quote(name->label).text);
        operands[i] = operands[2 * i + 1];
        fields[i] = (dt_member){name->value.text, operands[i]->type};
    }
    dt_type type = dt_bind_nested_type(binder, DT_STRUCT, fields, count / 2);
    return type ? dt_bind_kernel(binder, &function, type, operands, count / 2, NULL) : NULL;
}

static const dt_expr *bind_map_literal(dt_binder *binder, const dt_expr **operands, uint32_t count) {
    static const dt_function function = {"map", .flags = DT_SEES_NULLS, .kernel = pack};
    const dt_expr **alike = dt_arena_alloc_raw(binder->binding->syntax, count / 2, sizeof *alike);
    if (!alike) return dt_bind_no_memory(binder);
    for (uint32_t member = 0; member < 2; member++) {
        for (uint32_t i = member; i < count; i += 2) alike[i / 2] = operands[i];
        if (!dt_bind_unify(binder, alike, count / 2, NULL)) return NULL;
        for (uint32_t i = member; i < count; i += 2) operands[i] = alike[i / 2];
    }
    dt_type type = map_type(binder, count ? operands[0]->type : DT_NULL, count ? operands[1]->type : DT_NULL);
    return type ? dt_bind_kernel(binder, &function, type, operands, count, NULL) : NULL;
}

/* ---- Between a map and its two lists ---- */

static void zip(dt_call *call) {
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        dt_elements keys = dt_call_elements(call, 0, i), values = dt_call_elements(call, 1, i);
        char *start = dt_call_room(call, i, keys.rest.size + values.rest.size), *out = start;
        if (!start) return;
        while (keys.rest.size && values.rest.size)
            out = dt_elements_copy_next(&values, dt_elements_copy_next(&keys, out));
        if (keys.rest.size || values.rest.size) {
            dt_call_fail(call, i, DT_BAD_DATA, "a map needs as many values as keys", NULL);
        } else {
            commit(call, i, start, out);
        }
    }
}

static const dt_expr *bind_map(dt_binder *binder, const dt_expr **operands, uint32_t count) {
    static const dt_function function = {"map", .kernel = zip};
    if (count == 0) return bind_map_literal(binder, operands, 0);
    if (count != 2) return dt_bind_fail(binder, "map takes a list of keys and a list of values");
    for (uint32_t i = 0; i < count; i++)
        if (!(operands[i] = dt_bind_as(binder, DT_LIST, operands[i]))) return NULL;
    dt_type type = map_type(binder, dt_member_type(operands[0], 0), dt_member_type(operands[1], 0));
    return type ? dt_bind_kernel(binder, &function, type, operands, count, NULL) : NULL;
}

/* The variant is the member that is kept. */
static void unzip(dt_call *call) {
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        dt_elements elements = dt_call_elements(call, 0, i);
        char *start = dt_call_room(call, i, elements.rest.size), *out = start;
        if (!start) return;
        while (elements.rest.size) {
            bool is_kept = elements.member == call->variant;
            char *end = dt_elements_copy_next(&elements, out);
            if (is_kept) out = end;
        }
        dt_call_commit(call, i, (size_t)(out - start));
    }
}

static const dt_expr *bind_map_part(dt_binder *binder, const dt_expr **operands, uint32_t count) {
    static const dt_function functions[] = {{"map_keys", .flags = DT_NEVER_FAILS, 0, unzip},
                                            {"map_values", .flags = DT_NEVER_FAILS, 1, unzip}};
    uint32_t member = dt_slice_is(binder->syntax->name, "map_values");
    const dt_expr *map = dt_bind_as(binder, DT_MAP, operands[0]);
    dt_type type = map ? dt_bind_list_type(binder, dt_member_type(map, member)) : DT_NULL;
    return type ? dt_bind_kernel(binder, &functions[member], type, &map, count, NULL) : NULL;
}

const dt_form_rule dt_pack_forms[] = {
    {"list_value,list_pack", 0, UINT32_MAX, dt_bind_list_value},
    {"struct_pack", 0, UINT32_MAX, bind_struct},
    {"map literal", 0, UINT32_MAX, bind_map_literal},
    {"map", 0, UINT32_MAX, bind_map},
    {"map_keys,map_values", 1, 1, bind_map_part},
    {0},
};
