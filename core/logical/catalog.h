/* catalog.h: the datasets that a job is made of, each listed once, with the sources that they open.
 * It outlives the job's attempts. */
#ifndef DT_LOGICAL_CATALOG_H
#define DT_LOGICAL_CATALOG_H

#include "logical/dataset.h"

/* Which of a dataset's columns the job uses: none so far as is known, those that its verbs name, or all. */
typedef enum dt_usage { DT_UNUSED, DT_USED_BY_NAME, DT_USED_WHOLE } dt_usage;

typedef struct dt_catalog_entry {
    dt_dataset *dataset;
    uint32_t inputs[2]; /* Their positions, if they are listed. */
    uint32_t uses, next_alike;
    dt_usage usage;
    dt_source *source; /* NULL unless the dataset is one. */
    dt_cache *cache;   /* Its rows, if they are cached. Then what it is made of is not listed. */
    dt_cache *filling; /* Otherwise the cache that the present attempt fills. */
    /* Of a dataset that has a plan of its own (job/inner.h): that plan, and its rows. */
    const struct dt_plan *inner_plan;
    dt_source *inner;
    struct dt_pivot_values *found_values; /* Of a pivot: those that the plan has come across. */
    bool needs_inner;
    /* Of a function with a schema: whether it may have such a plan, and whether binding has found decimals under its *.
     */
    bool can_learn_decimals, learns_decimals;
    uint8_t visit;
} dt_catalog_entry;

/* Start with {.arena = {.memory = memory}}. */
typedef struct dt_catalog {
    dt_arena arena;
    dt_catalog_entry *entries;
    uint32_t count;
    uint32_t buckets[256]; /* By a dataset's address: a position plus one, from which `next_alike` leads on. */
} dt_catalog;

/* Lists a dataset, first if it is the job's, and all that it is made of. False when there is no memory. */
bool dt_catalog_add(dt_catalog *catalog, dt_context *context, dt_dataset *dataset);
/* A position in `entries`, or `count`. */
uint32_t dt_catalog_find(const dt_catalog *catalog, const dt_dataset *dataset);
/* Whether every source can be read again, no function would see a row twice, and no pivot has an inner plan. */
bool dt_catalog_is_repeatable(const dt_catalog *catalog);
/* Tells each source whether the job would use a column that it has yet to find. */
void dt_catalog_find_usage(dt_catalog *catalog, const dt_dataset *root);
/* A sink that has every source describe itself, or only those that are reconsidering if there are any.
 * `*can_restart` is cleared if some source cannot be read again. */
dt_operator *dt_catalog_describe(dt_catalog *catalog, dt_context *context, bool *can_restart);
/* After a plan has been tried: whether some source would describe itself otherwise for another try. With `is_running`,
 * those that have been scanned are still being read, and are not asked. */
bool dt_catalog_reconsider(dt_catalog *catalog, bool has_failed, bool is_running);
void dt_catalog_clear(dt_catalog *catalog);

#endif
