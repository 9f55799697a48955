/* explode.h: one row for each element of a list, a map or a JSON array, or for each part of a text. */
#ifndef DT_OPS_ROWWISE_EXPLODE_H
#define DT_OPS_ROWWISE_EXPLODE_H

#include "sched/operator.h"

/* Outlives the operator. Columns are by position. */
typedef struct dt_explode_spec {
    uint32_t list;
    uint32_t separator; /* With one, `list` is text to split. Otherwise DT_NO_COLUMN. */
    uint32_t *kept;     /* The output has these columns, then the element, then its index if that is wanted. */
    uint32_t kept_count;
    dt_type type; /* Of the elements. Those of JSON are json, or text, where a string loses its quotes. */
    bool has_index;
    bool is_outer; /* A row with no element gets a NULL one. */
    dt_slice name; /* Of the list, for errors. */
} dt_explode_spec;

dt_operator *dt_explode_new(dt_context *context, const dt_explode_spec *spec, dt_operator *input);

#endif
