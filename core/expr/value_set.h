/* value_set.h: the constants that a value is compared with, by hash, so that their number does not matter.
 * They are numbered in the order of their adding. */
#ifndef DT_EXPR_VALUE_SET_H
#define DT_EXPR_VALUE_SET_H

#include "expr/binder.h"

typedef struct dt_value_set dt_value_set;

/* For values of `type`, and with room for `capacity` constants. NULL when there is no memory. */
dt_value_set *dt_value_set_new(dt_arena *arena, dt_type type, size_t capacity);
/* Comes before any adding. False while a large set needs another call. */
bool dt_value_set_clear_some(dt_value_set *set);
/* False for a constant that only a comparison can tell equal. A text must outlive the set. */
bool dt_value_set_add(dt_value_set *set, dt_value value);
uint32_t dt_value_set_size(const dt_value_set *set);
/* False if no constant is from `low` to `high`, which are of the set's type, nor is NaN. */
bool dt_value_set_may_meet(const dt_value_set *set, dt_value low, dt_value high, dt_fuel *fuel);

/* Whether `subject` is in the set, as `in` has it. */
const dt_expr *dt_bind_membership(dt_binder *binder, const dt_expr *subject, const dt_value_set *set);
/* For a subject that is: `results[i]` where it first equals constant i. The results are constants of one type. */
const dt_expr *dt_bind_lookup(dt_binder *binder, const dt_expr *subject, const dt_value_set *set,
                              const dt_expr *const *results);

#endif
