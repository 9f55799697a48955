/* group_top.h: drops the rows that have `limit` rows before them in their group's order, ahead of a sort. */
#ifndef DT_OPS_SORT_GROUP_TOP_H
#define DT_OPS_SORT_GROUP_TOP_H

#include "ops/sort/sort.h"

/* A row that enters a group moves the places of those after it. */
#define DT_MOST_GROUP_TOP_ROWS 1024

/* The first `group_key_count` keys make the groups, and the others order them. The limit is at least 1.
 * It gives at least the first rows of each group, and more when the groups do not fit its share. Rows that tie keep
 * their order, so a stable sort of its output starts each group as one of its input would. */
dt_operator *dt_group_top_new(dt_context *context, const dt_sort_spec *spec, uint32_t group_key_count,
                              dt_operator *input);

#endif
