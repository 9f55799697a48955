/* function.h: scalar functions and operators. To add one, write its kernel and give it an entry in the table at the
 * end of the same file.
 *
 * A kernel fills the slots of a result. Unless its entry says otherwise, a row is NULL there beforehand if any operand
 * is, and that slot is zeroed afterwards: so a kernel may compute every slot, or visit only the others, with
 *
 *     for (uint32_t i = 0; dt_call_seek(call, &i); i++)
 *
 * A failure is sticky, and ends such a loop. */
#ifndef DT_EXPR_FUNCTION_H
#define DT_EXPR_FUNCTION_H

#include "expr/node.h"

#define DT_MAX_OPERANDS 3 /* Of a table entry. A form may give its kernel any number, which are in `vectors`. */

/* In a table, besides the types: */
enum {
    DT_ANY = DT_TYPE_COUNT, /* Any type. As a result, the type of the first operand. */
    DT_ANY_TIME,            /* A date or a timestamp, as it is. */
    DT_ANY_STAMP,           /* A timestamp or a timestamp_ns. As a result, the type of the first such operand. */
    DT_ANY_EXACT,           /* A decimal or an int64, as it is. */
    DT_SPELLED              /* Anything, cast to text. */
};

enum {
    DT_NEVER_FAILS = 1,
    DT_SEES_NULLS = 2, /* The kernel decides by itself which rows are NULL. */
    DT_USES_PARTITION = 4,
    DT_KEEPS_SPELLING = 8,  /* Of its first operand, so that what was ambiguous there still is. */
    DT_FAILS_IF_CUT = 16,   /* It can fail only when its type is a decimal of 38 digits. */
    DT_COUNTS_ITS_WORK = 32 /* Any other is charged for each byte of its operands and its result. */
};

typedef struct dt_call dt_call;
typedef struct dt_binder dt_binder;

/* One signature. Of those with the same name, a call gets the one that needs the least conversion, and else the first.
 * A table ends with an entry that has no names. */
struct dt_function {
    const char *names; /* Its name, and any others, with commas between. */
    uint8_t result;
    uint8_t parameters[DT_MAX_OPERANDS]; /* Up to the first 0. */
    uint8_t flags;
    uint8_t variant; /* For a kernel that serves several entries. */
    void (*kernel)(dt_call *call);
    /* Optional, in place of `result`, for a type that depends on those of the operands. False as `prepare` is. */
    bool (*type_of)(dt_binder *binder, const dt_expr *const *operands, uint32_t count, dt_type *type);
    /* Optional. Checks constant operands, and may set `prepared`. False after a failure, which it words. */
    bool (*prepare)(dt_binder *binder, dt_expr *call);
    /* Compares two `prepared`, where those do not follow from the operands. */
    bool (*are_equal)(const void *a, const void *b);
};

/* Whether that is the first name of a call's function. */
static inline bool dt_call_is_named(const dt_expr *call, const char *name) {
    const char *names = call->function->names;
    return names && strcspn(names, ",") == strlen(name) && memcmp(names, name, strlen(name)) == 0;
}

/* All tables, and then NULL. */
extern const dt_function *const dt_function_tables[];
extern const dt_function dt_number_functions[], dt_decimal_functions[], dt_compare_functions[], dt_text_functions[],
    dt_split_functions[], dt_like_functions[], dt_letter_case_functions[], dt_time_functions[], dt_interval_functions[],
    dt_json_functions[], dt_json_value_functions[], dt_json_number_functions[], dt_key_functions[], dt_hash_functions[],
    dt_zone_functions[], dt_bit_functions[], dt_trigonometry_functions[], dt_calendar_functions[],
    dt_encoding_functions[], dt_compose_functions[];

typedef struct dt_operand {
    const dt_vector *vector;
    const void *values;
    uint32_t mask;
} dt_operand;

struct dt_call {
    dt_evaluation *evaluation;
    const dt_expr *expr;
    dt_operand operands[DT_MAX_OPERANDS];
    dt_vector *const *vectors; /* Of all operands. */
    dt_vector *result;
    uint32_t count; /* 1 when all operands are constant, and 0 after a failure. */
    uint32_t variant;
    size_t max_text_size;
    bool wrote_long_text;
};

/* Moves `row` on to the first from there whose result is not NULL yet. False when there is none. */
static DT_ALWAYS_INLINE bool dt_call_seek(const dt_call *call, uint32_t *row) {
    while (*row < call->count && !dt_vector_has_value(call->result, *row)) ++*row;
    return *row < call->count;
}

/* For a kernel that adds to the evaluation's work as it goes, to ask between rows. Once that is too much it ends the
 * call, which is then made again with fewer rows. */
static DT_ALWAYS_INLINE bool dt_call_may_go_on(dt_call *call) {
    if (DT_UNLIKELY(dt_is_overworked(call->evaluation)) && call->count) {
        call->evaluation->status = DT_AGAIN;
        call->count = 0;
    }
    return call->count > 0;
}

/* Fails with "PROBLEM in EXPRESSION for VALUES; CURE", unless the row is NULL anyway. `cure` may be NULL. */
void dt_call_fail(dt_call *call, uint32_t row, dt_status code, const char *problem, const char *cure);
void dt_call_overflow(dt_call *call, uint32_t row);
void dt_call_no_memory(dt_call *call);
/* Takes any status, whose `problem` is worded, and returns whether it is DT_OK. */
bool dt_call_check(dt_call *call, uint32_t row, dt_status status, const dt_error *problem, const char *cure);
/* Frees a kernel's scratch, and fails if that ran out of memory. */
void dt_call_clear_scratch(dt_call *call, dt_string *scratch);
/* For JSON of the wrong kind. `wanted` is such as "a number". */
void dt_call_refuse_json(dt_call *call, uint32_t row, const char *wanted);

/* ---- Operands ---- */

static DT_ALWAYS_INLINE bool dt_call_has(const dt_call *call, uint32_t operand) {
    return operand < call->expr->operand_count;
}
static DT_ALWAYS_INLINE dt_type dt_call_type(const dt_call *call, uint32_t operand) {
    return call->operands[operand].vector->type;
}
static DT_ALWAYS_INLINE bool dt_call_is_null(const dt_call *call, uint32_t operand, uint32_t row) {
    return !dt_vector_has_value(call->operands[operand].vector, row & call->operands[operand].mask);
}
static DT_ALWAYS_INLINE int64_t dt_call_int(const dt_call *call, uint32_t operand, uint32_t row) {
    return ((const int64_t *)call->operands[operand].values)[row & call->operands[operand].mask];
}
static DT_ALWAYS_INLINE double dt_call_float(const dt_call *call, uint32_t operand, uint32_t row) {
    return ((const double *)call->operands[operand].values)[row & call->operands[operand].mask];
}
static DT_ALWAYS_INLINE const dt_text *dt_call_view(const dt_call *call, uint32_t operand, uint32_t row) {
    return (const dt_text *)call->operands[operand].values + (row & call->operands[operand].mask);
}
static DT_ALWAYS_INLINE dt_slice dt_call_text(const dt_call *call, uint32_t operand, uint32_t row) {
    return dt_text_slice(dt_call_view(call, operand, row));
}
static DT_ALWAYS_INLINE dt_value dt_call_value(const dt_call *call, uint32_t operand, uint32_t row) {
    return dt_vector_value(call->vectors[operand], row & dt_slot_mask(call->vectors[operand]));
}

/* ---- Text results. A kernel either writes its texts or takes parts of its first operand, and never both. ---- */

/* Room to write up to `size` bytes, with a text's slack after it. NULL after a failure. */
char *dt_call_room(dt_call *call, uint32_t row, uint64_t size);
/* Makes the first `size` bytes of that room the row's result. */
void dt_call_commit(dt_call *call, uint32_t row, size_t size);
void dt_call_set_text(dt_call *call, uint32_t row, dt_slice text);
/* For a value of the result's type, which may be NULL or a word too. */
void dt_call_set_value(dt_call *call, uint32_t row, const dt_value *value);
/* A string's content, NULL for null, and anything else as it is spelled. */
void dt_call_set_content(dt_call *call, uint32_t row, const dt_json_value *value);
/* Copies nothing: the result shares the operand's heap. */
void dt_call_set_part(dt_call *call, uint32_t row, dt_slice part);

#endif
