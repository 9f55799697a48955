/* binders.h: what each verb does. The table in verbs.c names these. */
#ifndef DT_LOGICAL_BINDERS_H
#define DT_LOGICAL_BINDERS_H

#include "base/options.h"
#include "sched/source.h"

typedef struct dt_verb_call dt_verb_call;

typedef enum dt_mode { DT_MODE_AUTO, DT_MODE_STAGED, DT_MODE_PIPELINED } dt_mode;
#define DT_MODE_CHOICES "auto|staged|pipelined"
#define DT_JOIN_CHOICES "inner|left|right|full|semi|anti|cross"
#define DT_JOIN_STRATEGY_CHOICES "auto|hash|merge|broadcast"
#define DT_EXTRACT_ERROR_CHOICES "error|skip|null"
#define DT_MOST_PARTITIONS 100000

typedef void dt_verb_binder(dt_verb_call *verb); /* See bind.h. */
/* NULL when there is no memory. */
typedef dt_source *dt_source_opener(dt_context *context, const dt_dataset *dataset);

dt_source_opener dt_open_files, dt_open_range, dt_open_host, dt_open_inlet;
dt_verb_binder dt_verb_filter, dt_verb_select, dt_verb_with, dt_verb_drop, dt_verb_rename, dt_verb_limit,
    dt_verb_sample, dt_verb_sort, dt_verb_sort_within, dt_verb_aggregate, dt_verb_join, dt_verb_distinct, dt_verb_union,
    dt_verb_intersect, dt_verb_except, dt_verb_coalesce, dt_verb_repartition, dt_verb_repartition_by_range, dt_verb_map,
    dt_verb_filter_by, dt_verb_map_partitions, dt_verb_each_partition, dt_verb_map_groups, dt_verb_reduce,
    dt_verb_cogroup, dt_verb_extract;
dt_verb_binder dt_verb_pivot, dt_verb_unpivot, dt_verb_describe, dt_verb_hop, dt_verb_session;

#endif
