/* dataset.h: an immutable plan, as the verbs that the user applied. It belongs to no engine. */
#ifndef DT_PLAN_DATASET_H
#define DT_PLAN_DATASET_H

#include "base/options.h"
#include "ops/cache.h"
#include "sched/source.h"

typedef struct dt_plan dt_plan;
typedef struct dt_node dt_node;

/* Turns a verb's arguments and its bound inputs into nodes. Like all planning, it returns NULL on failure, with the
 * plan's error worded unless memory ran out. */
typedef dt_node *dt_verb_binder(dt_plan *plan, const dt_options *arguments, dt_node *const inputs[2]);

typedef struct dt_verb {
    const char *name;
    uint32_t input_count;
    const dt_option_rule *rules;
    const char *required; /* A key that must be given, or NULL. */
    bool reads_all_first; /* It gives no row before its input has ended. */
    /* A verb other than `cache` has one of these. `open` returns NULL when there is no memory. */
    dt_verb_binder *bind;
    dt_source *(*open)(dt_context *context, const dt_dataset *dataset);
    /* Whether it calls a user's function, and who then says what its columns are. */
    enum { DT_CALLS_NOTHING, DT_CALLS_FOR_KNOWN_COLUMNS, DT_CALLS_FOR_ANY_COLUMNS } calls;
} dt_verb;

struct dt_dataset {
    const dt_verb *verb;
    dt_options *arguments;
    dt_dataset *inputs[2];
    dt_inlet *inlet;
    dt_cache_slot cached; /* Of the cache verb: the one part that changes. */
    uint32_t references;
    uint32_t depth;
    bool reads_all_first; /* Every source has ended before it gives a row. */
};

dt_dataset *dt_dataset_retain(dt_dataset *dataset);

/* Whether only running its function can tell its columns. */
static inline bool dt_dataset_hides_its_columns(const dt_dataset *dataset) {
    return dataset->verb->calls == DT_CALLS_FOR_ANY_COLUMNS && !dt_options_text(dataset->arguments, "schema", "").size;
}

#endif
