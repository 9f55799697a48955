/* element.c: counting the elements of a nested value, and finding one by its position, name, key or value. */
/* Optimise: rows */
#include "expr/functions/nested.h"
#include "types/key.h"

static int64_t count_of(dt_elements elements) {
    int64_t count = 0;
    for (; elements.rest.size; count++) dt_elements_skip(&elements, 1);
    return count;
}

/* ---- By position ---- */

static void count_elements(dt_call *call) {
    int64_t width = dt_type_nested(dt_call_type(call, 0))->count;
    for (uint32_t i = 0; dt_call_seek(call, &i); i++)
        call->result->ints[i] = count_of(dt_call_elements(call, 0, i)) / width;
}

static const dt_function counting = {"len", .flags = DT_NEVER_FAILS, .kernel = count_elements};

/* The functions of texts and of JSON have these names too. */
static const dt_expr *bind_length(dt_binder *binder, const dt_expr **operands, uint32_t count) {
    int32_t id = count == 1 ? dt_type_id(operands[0]->type) : DT_NULL;
    bool counts = id == DT_LIST || (id == DT_MAP && !dt_slice_is(binder->syntax->name, "json_array_length"));
    return counts ? dt_bind_kernel(binder, &counting, DT_INT64, operands, count, NULL)
                  : dt_bind_function(binder, binder->syntax->name, operands, count);
}

static const dt_expr *bind_size(dt_binder *binder, const dt_expr **operands, uint32_t count) {
    const dt_expr *subject =
        dt_type_id(operands[0]->type) == DT_MAP ? operands[0] : dt_bind_as(binder, DT_LIST, operands[0]);
    return dt_bind_kernel(binder, &counting, DT_INT64, &subject, count, NULL);
}

static void set_next(dt_call *call, uint32_t row, dt_elements *elements) {
    dt_value element;
    if (!dt_elements_next(elements, &element) || element.is_null) {
        dt_vector_set_null(call->result, row);
    } else if (dt_type_is_view(element.type)) {
        dt_call_set_part(call, row, element.text);
    } else {
        call->result->words[row] = element.word;
    }
}

/* The variant is the number of the first element. */
static void element_at(dt_call *call) {
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        dt_elements elements = dt_call_elements(call, 0, i);
        int64_t index = dt_call_int(call, 1, i);
        index = index < 0 ? index + count_of(elements) : index - call->variant;
        dt_elements_skip(&elements, (uint64_t)index); /* A negative one skips all. */
        set_next(call, i, &elements);
    }
}

static const dt_expr *bind_index(dt_binder *binder, const dt_expr *index) {
    if (index->type == DT_INT64 || index->type == DT_NULL || index->type == DT_JSON)
        return dt_bind_conversion(binder, index, DT_INT64);
    const char *cure = index->type == DT_TEXT ? "pick an element first, as in items[1].sku" : "cast it to int64";
    return dt_bind_fail(binder, "a list is indexed by an integer, not by %s; %s", dt_spell_type(index->type).text,
                        cure);
}

/* An element of a list of texts is taken as it is, and not by way of the list's JSON. */
static const dt_expr *bind_path(dt_binder *binder, const dt_expr **operands, uint32_t count) {
    static const dt_function from_zero = {"json_extract_string", .flags = DT_NEVER_FAILS, 0, element_at};
    if (count == 2 && dt_type_id(operands[0]->type) == DT_LIST && dt_member_type(operands[0], 0) == DT_TEXT &&
        operands[1]->type == DT_INT64)
        return dt_bind_kernel(binder, &from_zero, DT_TEXT, operands, count, NULL);
    return dt_bind_function(binder, binder->syntax->name, operands, count);
}

static void slice(dt_call *call) {
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        dt_elements elements = dt_call_elements(call, 0, i);
        int64_t first = dt_call_int(call, 1, i), last = dt_call_int(call, 2, i);
        int64_t count = first < 0 || last < 0 ? count_of(elements) : 0;
        first = DT_MAX(first < 0 ? first + count + 1 : first, 1);
        last = DT_MAX(last < 0 ? last + count + 1 : last, first - 1);
        dt_elements_skip(&elements, (uint64_t)(first - 1));
        dt_slice part = elements.rest;
        dt_elements_skip(&elements, (uint64_t)(last - (first - 1)));
        dt_call_set_part(call, i, (dt_slice){part.data, part.size - elements.rest.size});
    }
}

static const dt_expr *refuse_text(dt_binder *binder, const dt_expr *subject) {
    return dt_bind_fail(binder, "%s is text; cast it to json if it holds that, or take a part of it with substr",
                        dt_quote(subject->label).text);
}

static const dt_expr *bind_slice(dt_binder *binder, const dt_expr **operands, uint32_t count) {
    static const dt_function function = {"list_slice", .flags = DT_NEVER_FAILS, .kernel = slice};
    if (operands[0]->type == DT_TEXT) return refuse_text(binder, operands[0]);
    if (!(operands[0] = dt_bind_as(binder, DT_LIST, operands[0]))) return NULL;
    for (uint32_t i = 1; i < count; i++) operands[i] = bind_index(binder, operands[i]);
    return dt_bind_kernel(binder, &function, operands[0]->type, operands, count, NULL);
}

/* ---- By name ---- */

static void field(dt_call *call) {
    uint32_t position = dt_struct_find(dt_type_nested(dt_call_type(call, 0)), dt_call_text(call, 1, 0), 0);
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        dt_elements elements = dt_call_elements(call, 0, i);
        dt_elements_skip(&elements, position);
        set_next(call, i, &elements);
    }
}

static const dt_expr *bind_field(dt_binder *binder, const dt_expr **operands) {
    static const dt_function function = {"[]", .flags = DT_NEVER_FAILS, .kernel = field};
    const dt_nested_type *type = dt_type_nested(operands[0]->type);
    if (!dt_expr_is_text_constant(operands[1]) || operands[1]->value.is_null)
        return dt_bind_fail(binder,
                            "a struct's field is chosen by a name that is the same for all rows, as in user.plan");
    dt_suggestion suggestion = {.wrong = operands[1]->value.text};
    uint32_t at = dt_struct_find(type, suggestion.wrong, 0);
    if (at < type->count) return dt_bind_kernel(binder, &function, type->members[at].type, operands, 2, NULL);
    dt_error problem;
    dt_fail(&problem, DT_BAD_EXPRESSION, "%s has no field %s", dt_spell_type(operands[0]->type).text,
            dt_quote(suggestion.wrong).text);
    for (uint32_t i = 0; i < type->count; i++) dt_suggestion_offer(&suggestion, type->members[i].name);
    dt_suggestion_append(&suggestion, &problem);
    return dt_bind_fail(binder, "%s", problem.message);
}

/* ---- By value ---- */

/* Moves past the first element of a list, or key of a map, that equals `sought`. Returns its position, from 1, or 0. */
static int64_t find_equal(dt_elements *elements, const dt_value *sought, bool by_key, dt_string *keys) {
    keys->size = 0;
    if (by_key) dt_key_append(keys, sought);
    size_t size = keys->size;
    dt_value element;
    for (int64_t position = 1; !keys->failed && dt_elements_next(elements, &element); position++) {
        keys->size = size;
        if (by_key) dt_key_append(keys, &element);
        bool is_equal = by_key ? keys->size == 2 * size && memcmp(keys->data, keys->data + size, size) == 0
                        : element.is_null || sought->is_null ? element.is_null == sought->is_null
                        : dt_type_is_view(element.type)      ? dt_slice_equals(element.text, sought->text)
                                                             : element.word == sought->word;
        if (is_equal) return position;
        dt_elements_skip(elements, elements->type->count - 1);
    }
    return 0;
}

enum { WHETHER, WHERE, ITS_VALUE };

static void search(dt_call *call) {
    dt_string keys = {.memory = call->evaluation->memory};
    bool by_key = dt_call_type(call, 1) == DT_FLOAT64 || dt_type_needs_key(dt_call_type(call, 1), DT_FOR_EQUALITY);
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        dt_elements elements = dt_call_elements(call, 0, i);
        dt_value sought = dt_call_value(call, 1, i);
        if (by_key) call->evaluation->work += 10 * elements.rest.size;
        int64_t position = find_equal(&elements, &sought, by_key, &keys);
        if (call->variant == WHETHER) {
            call->result->ints[i] = position > 0;
        } else if (!position) {
            dt_vector_set_null(call->result, i);
        } else if (call->variant == WHERE) {
            call->result->ints[i] = position;
        } else {
            set_next(call, i, &elements);
        }
    }
    dt_call_clear_scratch(call, &keys);
}

/* What is sought takes on the type of JSON elements, so that one of another kind is merely different. */
static const dt_expr *bind_search(dt_binder *binder, const dt_function *function, const dt_expr *container,
                                  const dt_expr *sought) {
    if (!container) return NULL;
    int32_t id = dt_type_id(container->type);
    dt_member members[2] = {{.type = dt_member_type(container, 0)}, {.type = dt_member_type(container, id == DT_MAP)}};
    const dt_expr *alike[] = {dt_expr_column(binder->arena, &(dt_field){.type = members[0].type}), sought};
    if (!alike[0]) return dt_bind_no_memory(binder);
    if (members[0].type == DT_JSON) alike[1] = dt_bind_unary(binder, "to_json", dt_bind_adapt(binder, sought, DT_JSON));
    if (!alike[1] || !dt_bind_unify(binder, alike, 2, NULL)) return NULL;
    members[0].type = alike[1]->type;
    dt_type type = dt_bind_nested_type(binder, id, members, id == DT_MAP ? 2 : 1);
    alike[0] = type ? dt_bind_cast(binder, container, type, false) : NULL;
    return dt_bind_kernel(binder, function, function->variant == ITS_VALUE ? members[1].type : function->result, alike,
                          2, NULL);
}

static const dt_expr *bind_contains(dt_binder *binder, const dt_expr **operands, uint32_t count) {
    static const dt_function function = {"list_contains", DT_BOOL, .flags = DT_NEVER_FAILS, WHETHER, search};
    dt_slice name = binder->syntax->name;
    int32_t id = dt_slice_is(name, "map_contains") ? DT_MAP : DT_LIST;
    if (dt_slice_is(name, "contains")) id = dt_type_id(operands[0]->type);
    if (id != DT_LIST && id != DT_MAP) return dt_bind_function(binder, name, operands, count);
    return bind_search(binder, &function, dt_bind_as(binder, id, operands[0]), operands[1]);
}

/* It can find a NULL. */
static const dt_expr *bind_position(dt_binder *binder, const dt_expr **operands, uint32_t count) {
    static const dt_function function = {"list_position", DT_INT64, .flags = DT_NEVER_FAILS | DT_SEES_NULLS, WHERE,
                                         search};
    (void)count;
    return bind_search(binder, &function, dt_bind_as(binder, DT_LIST, operands[0]), operands[1]);
}

/* ---- x[i] and x.name ---- */

static const dt_expr *bind_subscript(dt_binder *binder, const dt_expr **operands, uint32_t count) {
    static const dt_function of_list = {"[]", .flags = DT_NEVER_FAILS, 1, element_at};
    static const dt_function of_map = {"[]", .flags = DT_NEVER_FAILS, ITS_VALUE, search};
    const dt_expr *subject = operands[0];
    switch (dt_type_id(subject->type)) {
    case DT_NULL: return subject;
    case DT_TEXT: return refuse_text(binder, subject);
    case DT_JSON: return dt_bind_function(binder, dt_slice_of("[]"), operands, count);
    case DT_STRUCT: return bind_field(binder, operands);
    case DT_MAP: return bind_search(binder, &of_map, subject, operands[1]);
    case DT_LIST:
        operands[1] = bind_index(binder, operands[1]);
        return dt_bind_kernel(binder, &of_list, dt_member_type(subject, 0), operands, count, NULL);
    default:
        return dt_bind_fail(binder, "%s is %s, which has no fields or elements", dt_quote(subject->label).text,
                            dt_spell_type(subject->type).text);
    }
}

const dt_form_rule dt_element_forms[] = {
    {"[],list_extract,list_element,array_extract,struct_extract,map_extract_value", 2, 2, bind_subscript},
    {"list_slice,array_slice", 3, 3, bind_slice},
    {"len,length,json_array_length", 0, UINT32_MAX, bind_length},
    {"array_length,cardinality", 1, 1, bind_size},
    {"json_extract_string", 0, UINT32_MAX, bind_path},
    {"list_contains,list_has,array_contains,array_has,map_contains,contains", 2, 2, bind_contains},
    {"list_position,list_indexof,array_position,array_indexof", 2, 2, bind_position},
    {0},
};
