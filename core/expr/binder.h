/* binder.h: what the parts of the binder share.
 * A function that returns an expression returns NULL after a failure, which is then in the binder, and gives NULL
 * for an operand that is NULL. So calls nest, and the result is checked once. */
#ifndef DT_EXPR_BINDER_H
#define DT_EXPR_BINDER_H

#include "expr/function.h"
#include "sql/names.h"

struct dt_binder {
    dt_arena *arena;
    dt_binding *binding;
    dt_error *error;
    dt_status status;        /* DT_AGAIN, for a pause, counts as a failure here. */
    const dt_syntax *syntax; /* The node being bound. NULL, as `binding` and `error` are, for the planner's own. */
};

/* ---- bind.c ---- */

const dt_expr *dt_bind(dt_binder *binder, const dt_syntax *syntax);
/* Whether there was fuel left. Work is paid for before it is done, and never again after a pause. */
bool dt_bind_spend(dt_binder *binder, uint64_t units);
/* The argument at the cursor. NULL after the last, and after a failure. */
const dt_syntax *dt_bind_argument(dt_binder *binder, dt_argument_cursor *cursor);
/* Both return NULL. The first blames the node being bound. */
DT_PRINTF(2, 3) const dt_expr *dt_bind_fail(dt_binder *binder, const char *format, ...);
const dt_expr *dt_bind_no_memory(dt_binder *binder);
/* Takes any status, whose `problem` is worded, and returns whether it is DT_OK. */
bool dt_bind_check(dt_binder *binder, dt_status status, const dt_error *problem);

/* ---- node.c ---- */

/* A text, or a nested value, must outlive the expression. */
dt_expr *dt_bind_constant(dt_binder *binder, dt_value value);
const dt_expr *dt_bind_null(dt_binder *binder, dt_type type);
/* Makes a node of operands that have the right types, or the constant that it comes to. */
const dt_expr *dt_bind_branch(dt_binder *binder, dt_expr_kind kind, const dt_expr *const *operands, uint32_t count);
const dt_expr *dt_bind_kernel(dt_binder *binder, const dt_function *function, dt_type type,
                              const dt_expr *const *operands, uint32_t count, const void *prepared);

/* ---- overload.c ---- */

/* Chooses among the table entries of that name, and converts the operands. */
const dt_expr *dt_bind_function(dt_binder *binder, dt_slice name, const dt_expr *const *operands, uint32_t count);
/* The same for one operand, and for two. */
const dt_expr *dt_bind_unary(dt_binder *binder, const char *name, const dt_expr *operand);
const dt_expr *dt_bind_binary(dt_binder *binder, const char *name, const dt_expr *left, const dt_expr *right);
bool dt_function_exists(dt_slice name);
void dt_function_offer_names(dt_suggestion *suggestion);

/* ---- cast.c ---- */

const dt_expr *dt_bind_cast(dt_binder *binder, const dt_expr *operand, dt_type type, bool or_null);
/* To an int64, a decimal, a date, a timestamp or a nested type. A value that has no equal there becomes NULL. */
const dt_expr *dt_bind_exact_cast(dt_binder *binder, const dt_expr *operand, dt_type type);
/* Reads a text as a value of `type`, or of the type that it needs: 1.5 for an int64 is a decimal, and a date with a
 * time is a timestamp. False, changing nothing, when it is neither. */
bool dt_value_read(dt_value *value, dt_type type, char room[DT_PACKED_MAX]);
/* The expression's type, except that an int64 constant counts as a decimal of as many digits as it has. */
dt_type dt_narrowest_type(const dt_expr *expr);

/* ---- functions/json_value.c, json_number.c and key.c ---- */

/* A conversion that nobody wrote. It is a cast, except that JSON becomes what it holds. */
const dt_expr *dt_bind_conversion(dt_binder *binder, const dt_expr *operand, dt_type type);
/* The entry for arithmetic on JSON and exact numbers, which takes them as they are. NULL for any other call. */
const dt_function *dt_json_arithmetic_find(dt_slice name, const dt_expr *const *operands, uint32_t count);
/* As dt_expr_key. */
const dt_expr *dt_bind_key_of(dt_binder *binder, const dt_expr *operand, dt_key_use use);

/* ---- functions/calendar.c ---- */

/* The job's time, as a constant timestamp or date. */
const dt_expr *dt_bind_job_time(dt_binder *binder, dt_type type);

/* ---- unify.c ---- */

/* A constant text takes on the type of what it meets. Anything else stays as it is. */
const dt_expr *dt_bind_adapt(dt_binder *binder, const dt_expr *expr, dt_type type);
/* Whether a constant text that meets JSON is read as JSON: only a valid array, object or string in its quotes is. */
bool dt_text_reads_as_json(dt_slice text);

/* How far dt_bind_unify has come. Start with {0}. */
typedef struct dt_unification {
    dt_type type;
    dt_type decimal; /* What holds the exact numbers among them. */
    uint32_t adapted_count, converted_count;
} dt_unification;

/* Gives the operands one type. Without `progress` it does not pause. */
bool dt_bind_unify(dt_binder *binder, const dt_expr **operands, uint32_t count, dt_unification *progress);
/* Makes them what a comparison's kernel takes. */
bool dt_bind_comparable(dt_binder *binder, const dt_expr *pair[2], dt_key_use use);
const dt_expr *dt_bind_comparison(dt_binder *binder, const char *name, const dt_expr *left, const dt_expr *right);

/* ---- forms.c: what binds to more than one table entry, to a branch, or to a kernel that is in no table ---- */

/* A table ends with a rule that has no names. */
typedef struct dt_form_rule {
    const char *names;
    uint32_t min_operands, max_operands;
    const dt_expr *(*bind)(dt_binder *binder, const dt_expr **operands, uint32_t count);
} dt_form_rule;

extern const dt_form_rule dt_pack_forms[], dt_element_forms[], dt_list_forms[], dt_regexp_forms[], dt_calendar_forms[],
    dt_compose_forms[], dt_printf_forms[];

const dt_form_rule *dt_form_find(dt_slice name); /* Or NULL. */
void dt_form_offer_names(dt_suggestion *suggestion);
const dt_expr *dt_bind_condition(dt_binder *binder, const dt_expr *operand);
/* Joins conditions by `and` or by `or`, in a balanced tree. */
const dt_expr *dt_bind_logic(dt_binder *binder, dt_expr_kind kind, const dt_expr *const *operands, uint32_t count);

/* ---- in_list.c and case.c ---- */

const dt_expr *dt_bind_in(dt_binder *binder, const dt_syntax *call);
const dt_expr *dt_bind_case(dt_binder *binder, const dt_syntax *call);

#endif
