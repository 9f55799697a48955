/* dataset.h: an immutable plan, as the verbs that the user applied. It belongs to no engine. */
#ifndef DT_LOGICAL_DATASET_H
#define DT_LOGICAL_DATASET_H

#include "logical/verbs.h"
#include "ops/source/cache.h"
#include "sched/source.h"

struct dt_dataset {
    const dt_verb *verb;
    dt_options *arguments;
    dt_dataset *inputs[2];
    dt_inlet *inlet;
    dt_cache_slot cached; /* Of the cache verb: the one part that changes. */
    uint32_t references;
    uint32_t depth;
    bool reads_all_first; /* Every source has ended before it gives a row. */
    bool has_fixed_order; /* Neither the mode nor the memory can change the order of its rows. */
};

dt_dataset *dt_dataset_retain(dt_dataset *dataset);

/* Whether only running its function can tell its columns. */
static inline bool dt_dataset_hides_its_columns(const dt_dataset *dataset) {
    return dataset->verb->calls == DT_CALLS_FOR_ANY_COLUMNS && !dt_options_text(dataset->arguments, "schema", "").size;
}

/* Whether it is a pivot whose columns only its rows can tell. */
static inline bool dt_dataset_finds_values(const dt_dataset *dataset) {
    return dt_verb_is(dataset->verb, "pivot") && !dt_options_first(dataset->arguments, "values");
}

#endif
