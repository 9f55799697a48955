/* prune_columns.c: nothing is computed that no node reads.
 *
 *     aggregate sum(b)
 *       compute a + 1 as b, a + 2 as c        =>     aggregate sum(b)
 *                                                      compute a + 1 as b
 *
 * Columns that are only passed on need no rule: lowering drops each after its last reader. */
#include "logical/rules/rules.h"

void dt_prune_columns(dt_logical_plan *plan, dt_logical *node) {
    if (node->kind->prune && !node->kind->prune(plan, node)) dt_logical_remove(node);
}
