/* verbs.h: every verb, each defined beside the nodes that it makes. */
#ifndef DT_PLAN_VERBS_H
#define DT_PLAN_VERBS_H

#include "plan/dataset.h"

extern const dt_verb dt_verb_read, dt_verb_range, dt_verb_host, dt_verb_inlet, dt_verb_cache;
extern const dt_verb dt_verb_filter, dt_verb_select, dt_verb_with, dt_verb_drop, dt_verb_rename, dt_verb_explode;
extern const dt_verb dt_verb_limit, dt_verb_sample, dt_verb_sort, dt_verb_sort_within;
extern const dt_verb dt_verb_aggregate, dt_verb_distinct;
extern const dt_verb dt_verb_join, dt_verb_union, dt_verb_intersect, dt_verb_except;
extern const dt_verb dt_verb_repartition, dt_verb_repartition_by_range, dt_verb_coalesce;
extern const dt_verb dt_verb_map, dt_verb_filter_by, dt_verb_map_partitions, dt_verb_each_partition;
extern const dt_verb dt_verb_map_groups, dt_verb_reduce, dt_verb_cogroup;

#endif
