/* explode.h: the verb `explode`, and its node. */
#ifndef DT_LOGICAL_EXPLODE_H
#define DT_LOGICAL_EXPLODE_H

#include "logical/binders.h"
#include "logical/plan.h"

typedef struct dt_explode_node {
    dt_logical node;         /* It reads the list, or else a text and its separator. */
    uint32_t element, index; /* The second is 0 if it is not wanted. */
    bool is_outer;
    dt_slice label;
} dt_explode_node;

extern const dt_logical_class dt_explode_class;

dt_verb_binder dt_verb_explode;

#endif
