/* engine.h: what the jobs of one engine share. */
#ifndef DT_JOB_ENGINE_H
#define DT_JOB_ENGINE_H

#include "base/options.h"
#include "job/pools.h"
#include "sched/dispatch.h"
#include "sched/spillable.h"

struct dt_engine {
    uint32_t references; /* The host's, and one for each job. */
    dt_memory *memory;
    dt_host host;
    dt_storage storage;
    dt_storage *os_storage;
    struct dt_rebased_storage *rebased; /* See job/cluster_storage.h. */
    struct dt_spill_file *spill_file;
    dt_spillables spillables;
    struct dt_cache_slot *caches;
    dt_arena arena;   /* For what lasts as long as it does. */
    size_t own_bytes; /* Of its other blocks, which hold no types. */
    dt_pools pools;
    dt_dispatchers dispatchers;
    dt_spent_pipes spent_pipes;
    struct dt_named_strategy *strategies;
    dt_simd simd;
    dt_options *options; /* Its own, and the defaults of its jobs. */
    /* For job/queue.h: */
    uint32_t placed_jobs, lone_steps;
    uint64_t last_stepped; /* That job's arrival. */
    uint64_t busy_until_ns;
    bool is_stepping;
};

extern const dt_option_rule dt_engine_rules[], dt_job_rules[];

/* Fills in the engine's part of a context, and the batch sizes that follow from `options`. */
void dt_engine_lend(dt_engine *engine, const dt_options *options, dt_context *context);
/* Frees the nested types that it has met, if it uses no memory but its own, so that nothing can refer to them. */
void dt_engine_forget_types(dt_engine *engine);
void dt_engine_log(const dt_engine *engine, int32_t level, const char *message);
/* For measuring steps: CPU time, unless the host has a clock of its own. */
uint64_t dt_engine_cpu_ns(const dt_engine *engine);

#endif
