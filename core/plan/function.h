/* function.h: what the nodes that call a user's function share. A function sees all of its input's columns, so no
 * filter or column list is pushed past it. */
#ifndef DT_PLAN_FUNCTION_H
#define DT_PLAN_FUNCTION_H

#include "ops/function/call.h"
#include "plan/node.h"

typedef struct dt_function_node {
    dt_node node;
    dt_call_spec *spec;
} dt_function_node;

/* A call of the function that `arguments` names, on one input with these columns. NULL when there is no memory. */
dt_call_spec *dt_call_spec_new(dt_plan *plan, const dt_options *arguments, const char *verb, int32_t shape,
                               const dt_schema *input);
/* Says that the function gives exactly these columns. */
bool dt_call_spec_expect(dt_plan *plan, dt_call_spec *spec, dt_schema columns);
/* The columns of a `schema` option, where * stands for those of `input`. */
bool dt_bind_declaration(dt_plan *plan, const dt_call_spec *spec, dt_slice text, const dt_schema *input,
                         dt_schema *columns);
/* Gives a node the columns of its `schema` option. Without one it is the root of an inner plan, whose `schema` the
 * function's first rows will set. */
dt_node *dt_bind_function_result(dt_plan *plan, const dt_options *arguments, dt_function_node *function,
                                 const dt_schema *input);
/* Finds what the function sees in `layout`. A column that is not there is the one that follows them. */
bool dt_call_spec_locate(dt_plan *plan, dt_call_spec *spec, const dt_schema *layout);

dt_node *dt_prune_function(dt_plan *plan, dt_node *node, bool order_matters);
/* The function's rows stay in their partitions, but may have any keys. */
void dt_flow_forget_keys(dt_flow *flow);
void dt_explain_function(const dt_node *node, dt_string *text);

#endif
