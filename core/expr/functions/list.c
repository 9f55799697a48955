/* list.c: functions of a whole list: joining, sorting, and dropping repeats. Elements are copied as they are encoded.
 */
/* Optimise: rows */
#include "base/utf8.h"
#include "expr/functions/nested.h"
#include "types/key.h"

/* ---- Joining ---- */

static dt_slice bytes_of(const dt_call *call, uint32_t operand, uint32_t row) {
    const dt_vector *vector = call->vectors[operand];
    return dt_text_slice(&vector->texts[row & dt_slot_mask(vector)]);
}

static void concatenate(dt_call *call) {
    uint32_t count = call->expr->operand_count;
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        uint64_t size = 0;
        for (uint32_t operand = 0; operand < count; operand++) size += bytes_of(call, operand, i).size;
        char *out = dt_call_room(call, i, size);
        if (!out) return;
        for (uint32_t operand = 0; operand < count; operand++) {
            dt_slice bytes = bytes_of(call, operand, i);
            dt_text_copy_bytes(out, bytes.data, bytes.size);
            out += bytes.size;
        }
        dt_call_commit(call, i, (size_t)size);
    }
}

static bool make_lists(dt_binder *binder, const dt_expr **operands, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (!(operands[i] = dt_bind_as(binder, DT_LIST, operands[i]))) return false;
    return true;
}

/* Lists of unlike elements meet as JSON, so they are made lists again. */
static const dt_expr *join_lists(dt_binder *binder, const dt_function *function, const dt_expr **operands,
                                 uint32_t count) {
    bool are_alike = make_lists(binder, operands, count) && dt_bind_unify(binder, operands, count, NULL) &&
                     make_lists(binder, operands, count);
    return are_alike ? dt_bind_kernel(binder, function, operands[0]->type, operands, count, NULL) : NULL;
}

/* A NULL counts as an empty list. */
static const dt_expr *bind_concat(dt_binder *binder, const dt_expr **operands, uint32_t count) {
    static const dt_function function = {"list_concat", .flags = DT_SEES_NULLS, .kernel = concatenate};
    return join_lists(binder, &function, operands, count);
}

static const dt_expr *bind_bars(dt_binder *binder, const dt_expr **operands, uint32_t count) {
    static const dt_function function = {"||", .kernel = concatenate};
    bool are_lists = dt_type_id(operands[0]->type) == DT_LIST && dt_type_id(operands[1]->type) == DT_LIST;
    return are_lists ? join_lists(binder, &function, operands, count)
                     : dt_bind_function(binder, binder->syntax->name, operands, count);
}

static const dt_expr *bind_append(dt_binder *binder, const dt_expr **operands, uint32_t count) {
    uint32_t element = strstr(binder->syntax->name.data, "append") != NULL;
    if (!(operands[!element] = dt_bind_as(binder, DT_LIST, operands[!element]))) return NULL;
    dt_type type = dt_member_type(operands[!element], 0);
    operands[element] = dt_bind_adapt(binder, operands[element], type);
    if (type == DT_JSON) operands[element] = dt_bind_unary(binder, "to_json", operands[element]);
    if (operands[element]) operands[element] = dt_bind_list_value(binder, &operands[element], 1);
    return bind_concat(binder, operands, count);
}

/* The list has texts. One that has only NULLs gives NULL. */
static void join_texts(dt_call *call) {
    for (uint32_t i = 0; dt_call_seek(call, &i); i++) {
        dt_elements elements = dt_call_elements(call, 0, i), ahead = elements;
        dt_slice separator = dt_call_text(call, 1, i);
        uint64_t size = 0, count = 0;
        dt_value element;
        while (dt_elements_next(&ahead, &element))
            if (!element.is_null) size += element.text.size + (count++ ? separator.size : 0);
        char *out = dt_call_room(call, i, size);
        if (!out) return;
        if (!count && elements.rest.size) dt_vector_set_null(call->result, i);
        while (count && dt_elements_next(&elements, &element)) {
            if (element.is_null) continue;
            dt_text_copy_bytes(out, element.text.data, element.text.size);
            out += element.text.size;
            if (--count) dt_text_copy_bytes(out, separator.data, separator.size);
            out += count ? separator.size : 0;
        }
        dt_call_commit(call, i, (size_t)size);
    }
}

static const dt_expr *bind_to_string(dt_binder *binder, const dt_expr **operands, uint32_t count) {
    static const dt_function function = {"array_to_string", .kernel = join_texts};
    dt_type texts = dt_bind_list_type(binder, DT_TEXT);
    if (!texts) return NULL;
    operands[0] = dt_bind_cast(binder, dt_bind_as(binder, DT_LIST, operands[0]), texts, false);
    operands[1] = dt_bind_conversion(binder, operands[1], DT_TEXT);
    return dt_bind_kernel(binder, &function, DT_TEXT, operands, count, NULL);
}

/* ---- Sorting ---- */

enum { DESCENDS = 1, NULLS_FIRST = 2, DROPS_REPEATS = 4 };

static char *write_nulls(char *out, size_t count) {
    while (count--) out = dt_element_write(out, &(dt_value){.is_null = true});
    return out;
}

/* An entry's tag is where its element starts. Without repeats, the elements keep their order, and NULLs are dropped. */
static void sort_row(dt_call *call, uint32_t row, dt_key_list *keys) {
    const dt_elements all = dt_call_elements(call, 0, row);
    dt_elements elements = all;
    uint32_t variant = call->variant;
    size_t null_count = 0, count;
    dt_value element;
    for (size_t left = all.rest.size; dt_elements_next(&elements, &element); left = elements.rest.size)
        null_count += !dt_key_list_add(keys, &element, (uint32_t)(all.rest.size - left));
    call->evaluation->work += 4 * keys->entries.size * (dt_highest_bit(keys->entries.size | 16) - 2);
    dt_key_entry *entries = dt_key_list_sort(keys, variant == DROPS_REPEATS, &count);
    if (variant == DROPS_REPEATS) {
        for (size_t i = 0; i < count; i++) entries[i].size = 0;
        dt_key_entries_sort(NULL, entries, count);
        null_count = 0;
    }
    char *start = dt_call_room(call, row, all.rest.size);
    if (!start) return;
    char *out = write_nulls(start, variant & NULLS_FIRST ? null_count : 0);
    for (size_t i = 0; i < count; i++) {
        uint32_t offset = entries[variant & DESCENDS ? count - 1 - i : i].tag;
        elements.rest = (dt_slice){all.rest.data + offset, all.rest.size - offset};
        out = dt_elements_copy_next(&elements, out);
    }
    dt_call_commit(call, row, (size_t)(write_nulls(out, variant & NULLS_FIRST ? 0 : null_count) - start));
}

static void sort(dt_call *call) {
    dt_key_list keys = dt_key_list_new(call->evaluation->memory);
    for (uint32_t i = 0; !dt_key_list_has_failed(&keys) && dt_call_seek(call, &i); i++) sort_row(call, i, &keys);
    dt_call_clear_scratch(call, &keys.keys);
    dt_call_clear_scratch(call, &keys.entries);
}

static const dt_expr *bind_sort(dt_binder *binder, const dt_expr **operands, uint32_t count) {
    static const dt_function functions[] = {
        {"list_sort", .flags = DT_NEVER_FAILS, 0, sort},
        {"list_reverse_sort", .flags = DT_NEVER_FAILS, DESCENDS, sort},
        {"list_sort nulls first", .flags = DT_NEVER_FAILS, NULLS_FIRST, sort},
        {"list_reverse_sort nulls first", .flags = DT_NEVER_FAILS, DESCENDS | NULLS_FIRST, sort},
        {"list_distinct", .flags = DT_NEVER_FAILS, DROPS_REPEATS, sort},
    };
    const char *name = binder->syntax->name.data;
    uint32_t variant = strstr(name, "distinct") ? DROPS_REPEATS : strstr(name, "reverse") ? DESCENDS : 0;
    for (uint32_t i = 1; i < count; i++) {
        bool is_word = dt_expr_is_text_constant(operands[i]) && !operands[i]->value.is_null;
        dt_slice word = is_word ? operands[i]->value.text : dt_slice_of("");
        if (!dt_names_include("asc,desc,nulls first,nulls last", word))
            return dt_bind_fail(binder, "the order is 'asc' or 'desc', and then 'nulls first' or 'nulls last'");
        if (dt_slice_is_in_any_case(word, "desc")) variant |= DESCENDS;
        if (dt_slice_is_in_any_case(word, "nulls first")) variant |= NULLS_FIRST;
    }
    const dt_expr *list = dt_bind_as(binder, DT_LIST, operands[0]);
    return list ? dt_bind_kernel(binder, &functions[variant], list->type, &list, 1, NULL) : NULL;
}

const dt_form_rule dt_list_forms[] = {
    {"list_concat,list_cat,array_concat,array_cat", 1, UINT32_MAX, bind_concat},
    {"||", 2, 2, bind_bars},
    {"list_append,array_append,list_prepend,array_prepend", 2, 2, bind_append},
    {"array_to_string", 2, 2, bind_to_string},
    {"list_sort,array_sort", 1, 3, bind_sort},
    {"list_reverse_sort,array_reverse_sort", 1, 2, bind_sort},
    {"list_distinct,array_distinct", 1, 1, bind_sort},
    {0},
};
