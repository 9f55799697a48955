/* function.c: runs a kernel: its NULLs, its text and its failures. */
/* Optimise: rows */
#include "expr/function.h"

#include "expr/functions/numeric.h"
#include "types/ticks.h"

/* ---- Failures ---- */

static void append_value(dt_error *error, const dt_operand *operand, uint32_t row) {
    dt_value value = dt_vector_value(operand->vector, row & operand->mask);
    dt_error_append(error, "%s", dt_value_quote(&value).text);
}

void dt_call_fail(dt_call *call, uint32_t row, dt_status code, const char *problem, const char *cure) {
    if (!call->count || !dt_vector_has_value(call->result, row)) return;
    call->count = 0;
    dt_error *error = call->evaluation->error;
    call->evaluation->status = dt_fail(error, code, "%s", problem);
    if (!error) return;
    if (call->expr->label.size) dt_error_append(error, " in %s", dt_quote(call->expr->label).text);
    uint32_t count = call->expr->operand_count <= DT_MAX_OPERANDS ? call->expr->operand_count : 0;
    for (uint32_t i = 0; i < count; i++) {
        const char *first = count == 1 ? " for the value " : " for the values ";
        dt_error_append(error, "%s", i == 0 ? first : i + 1 < count ? ", " : " and ");
        append_value(error, &call->operands[i], row);
    }
    if (cure) dt_error_append(error, "; %s", cure);
}

void dt_call_overflow(dt_call *call, uint32_t row) {
    if (dt_type_is_number(call->result->type)) {
        const char *problem = call->result->type == DT_INT64 ? "integer overflow" : "a decimal overflows 38 digits";
        dt_call_fail(call, row, DT_OVERFLOW, problem, "cast to float64 for an approximate result");
    } else {
        dt_call_fail(call, row, DT_OVERFLOW, "the time is out of range",
                     call->result->type == DT_TIMESTAMP_NS ? "a timestamp_ns runs from " DT_TIMESTAMP_NS_RANGE : NULL);
    }
}

void dt_call_no_memory(dt_call *call) {
    call->count = 0;
    dt_evaluation_no_memory(call->evaluation);
}

bool dt_call_check(dt_call *call, uint32_t row, dt_status status, const dt_error *problem, const char *cure) {
    if (status == DT_NO_MEMORY) dt_call_no_memory(call);
    if (status != DT_OK) dt_call_fail(call, row, status, problem->message, cure);
    return status == DT_OK;
}

void dt_call_clear_scratch(dt_call *call, dt_string *scratch) {
    if (scratch->failed) dt_call_no_memory(call);
    dt_string_clear(scratch);
}

static void fail_too_large(dt_call *call, uint32_t row) {
    dt_call_fail(call, row, DT_BAD_DATA, "a result is larger than an eighth of the memory limit", "raise memory");
}

/* ---- Text results ---- */

enum { MOST_BATCHES_OF_TEXT = 4 };

/* As dt_text_view, with whole loads, for text that has its slack. */
static inline dt_text view_of(const char *data, size_t size) {
    static const uint8_t keep[2 * DT_TEXT_INLINE] = {255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255};
    dt_text text = {.words = {size | (uint64_t)dt_load32(data) << 32, 0}};
    if (size > DT_TEXT_INLINE) {
        text.data = data;
        return text;
    }
    const uint8_t *mask = keep + DT_TEXT_INLINE - size;
    text.words[0] &= (uint64_t)dt_load32(mask) << 32 | UINT32_MAX;
    text.words[1] = dt_load64(data + 4) & dt_load64(mask + 4);
    return text;
}

static DT_NO_INLINE char *grow(dt_call *call, uint32_t row, uint64_t size) {
    /* A kernel may ask for somewhat more than it writes, so the exact test waits for the commit. */
    if (size / 2 > call->max_text_size) {
        fail_too_large(call, row);
        return NULL;
    }
    dt_context *context = call->evaluation->context;
    if (context && size > context->batch_bytes) dt_expect_row(context, (size_t)DT_MIN(size, call->max_text_size));
    dt_heap *heap = dt_vector_own_heap(call->result);
    if (context && heap && heap->chunks && heap->bytes + size > MOST_BATCHES_OF_TEXT * context->batch_bytes &&
        row > 0) {
        if (call->count) call->evaluation->status = DT_AGAIN;
        call->count = 0;
        return NULL;
    }
    if (heap && dt_heap_grow(heap, (size_t)size + 1)) return heap->next;
    if (size > call->max_text_size) {
        fail_too_large(call, row);
    } else {
        dt_call_no_memory(call);
    }
    return NULL;
}

char *dt_call_room(dt_call *call, uint32_t row, uint64_t size) {
    const dt_heap *heap = call->result->heap;
    return heap && size < heap->room ? heap->next : grow(call, row, size);
}

void dt_call_commit(dt_call *call, uint32_t row, size_t size) {
    dt_heap *heap = call->result->heap;
    call->result->texts[row] = view_of(heap->next, size);
    if (size <= DT_TEXT_INLINE) return;
    if (size > call->max_text_size) fail_too_large(call, row);
    dt_heap_alloc(heap, size);
    call->wrote_long_text = true;
}

void dt_call_set_text(dt_call *call, uint32_t row, dt_slice text) {
    char *room = dt_call_room(call, row, text.size);
    if (!room) return;
    memcpy(room, text.data, text.size);
    dt_call_commit(call, row, text.size);
}

void dt_call_set_value(dt_call *call, uint32_t row, const dt_value *value) {
    if (!value->is_null && dt_type_is_view(value->type) && value->text.size > DT_TEXT_INLINE) {
        dt_call_set_text(call, row, value->text);
    } else {
        dt_vector_set_value(call->result, row, value);
    }
}

void dt_call_set_long_digits(dt_call *call, uint32_t row, dt_int128 digits, bool fits) {
    char room[DT_PACKED_MAX];
    if (!call->count || !dt_vector_has_value(call->result, row)) return;
    if (fits && dt_decimal_fits(digits, DT_MAX_DECIMAL_DIGITS)) {
        dt_call_set_text(call, row, dt_decimal_pack(digits, room));
    } else {
        dt_call_overflow(call, row);
    }
}

void dt_call_set_part(dt_call *call, uint32_t row, dt_slice part) {
    call->result->texts[row] = part.size ? view_of(part.data, part.size) : (dt_text){0};
    if (part.size <= DT_TEXT_INLINE || call->wrote_long_text) return;
    call->result->heap = dt_heap_retain(call->operands[0].vector->heap);
    call->wrote_long_text = true;
}

/* ---- Running a kernel ---- */

static void inherit_nulls(dt_vector *result, const dt_vector *operand, uint32_t count) {
    if (!operand->validity || operand->form == DT_FORM_CONSTANT) return;
    uint64_t *validity = dt_vector_own_validity(result);
    for (size_t i = 0; i < dt_bitmap_words(count); i++) validity[i] &= operand->validity[i];
}

static void zero_nulls(dt_vector *vector, uint32_t count) {
    dt_slot_layout layout = dt_type_layout(vector->type);
    for (uint32_t first = 0; vector->validity && first < count; first += 64) {
        uint64_t nulls = ~vector->validity[first / 64];
        if (count - first < 64) nulls &= (UINT64_C(1) << (count - first)) - 1;
        for (; nulls; nulls &= nulls - 1) {
            switch (layout) {
            case DT_LAYOUT_WORD: vector->words[first + dt_lowest_bit(nulls)] = 0; break;
            case DT_LAYOUT_VIEW: vector->texts[first + dt_lowest_bit(nulls)] = (dt_text){0}; break;
            }
        }
    }
}

/* The fuel for reading or writing these slots. */
static uint64_t work_of(const dt_vector *vector, uint32_t count) {
    if (dt_type_is_datetime(vector->type) || vector->type == DT_TIME) return 8 * (uint64_t)count;
    if (!dt_type_is_view(vector->type)) return 2 * (uint64_t)count;
    uint64_t work = 12 * (uint64_t)count;
    if (!vector->heap) return work;
    uint64_t bytes = 0;
    for (uint32_t i = 0, mask = dt_slot_mask(vector); i < count; i++) bytes += vector->texts[i & mask].size;
    return work + bytes * (vector->type == DT_JSON || dt_type_is_nested(vector->type)
                               ? 4
                               : 1); /* Those are read in small steps. */
}

DT_NO_INLINE dt_vector *dt_evaluate_function(dt_evaluation *evaluation, const dt_expr *expr, dt_vector *const *operands,
                                             uint32_t count) {
    dt_memory *memory = evaluation->memory;
    bool strict = !(expr->function->flags & DT_SEES_NULLS), constant = true, null = false;
    dt_call call = {.evaluation = evaluation, .expr = expr, .vectors = operands, .variant = expr->function->variant};
    call.max_text_size = DT_MIN(dt_memory_limit(memory) / 8, (size_t)INT32_MAX / 2);
    for (uint32_t i = 0; i < expr->operand_count; i++) {
        uint32_t mask = dt_slot_mask(operands[i]);
        if (i < DT_MAX_OPERANDS) call.operands[i] = (dt_operand){operands[i], operands[i]->values, mask};
        constant &= !mask;
        null |= strict && !mask && !dt_vector_has_value(operands[i], 0);
    }
    dt_vector *result = null       ? dt_vector_new_null(memory, expr->type)
                        : constant ? dt_vector_new_constant(memory, expr->type)
                                   : dt_vector_new(memory, expr->type, count);
    if (!result) return dt_evaluation_no_memory(evaluation);
    if (null) return result;

    call.result = result;
    call.count = constant ? 1 : count;
    bool is_charged = !(expr->function->flags & DT_COUNTS_ITS_WORK);
    evaluation->coming_work = is_charged ? 0 : 12 * (uint64_t)call.count;
    for (uint32_t i = 0; i < expr->operand_count; i++) {
        if (strict) inherit_nulls(result, operands[i], count);
        if (is_charged) evaluation->coming_work += work_of(operands[i], call.count);
    }
    if (dt_call_may_go_on(&call)) {
        evaluation->work += evaluation->coming_work;
        evaluation->coming_work = 0;
        expr->function->kernel(&call);
    }
    if (!call.count) {
        dt_vector_release(result);
        return NULL;
    }
    zero_nulls(result, call.count);
    if (!call.wrote_long_text) {
        dt_heap_release(result->heap);
        result->heap = NULL;
    }
    if (is_charged) evaluation->work += work_of(result, call.count);
    return result;
}
