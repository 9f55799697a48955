/* formula.h: random expressions, each as text for the engine and as a rule for the reference.
 * They are few and plain: the simulation is about plans, and expressions have tests of their own. */
#ifndef DT_TESTS_SIM_FORMULA_H
#define DT_TESTS_SIM_FORMULA_H

#include "sim/table.h"

typedef struct formula formula;
struct formula {
    const char *text;
    int32_t type; /* A condition gives 0, 1 or NULL. */
    value (*evaluate)(const formula *f, const value *row);
    const formula *a, *b;
    uint32_t position;
    value constant;
};

const formula *column_formula(const table *t, uint32_t position);
/* A column of that type, or something else of that type if there is none. */
const formula *any_column_of(dice *d, const table *t, int32_t type);
/* Most often a plain column. */
const formula *any_formula(dice *d, const table *t);
const formula *any_condition(dice *d, const table *t);

static inline value evaluate(const formula *f, const value *row) { return f->evaluate(f, row); }
static inline bool holds(const formula *condition, const value *row) { return evaluate(condition, row).number != 0; }

/* A column for each formula, named by its text. */
table *evaluate_all(const table *input, const formula *const *formulas, uint32_t count);

#endif
