/* pools.h: how the jobs of an engine share its steps. Pools get time by weight; within one, jobs go first in, first
 * out, or share its time evenly. */
#ifndef DT_JOB_POOLS_H
#define DT_JOB_POOLS_H

#include "base/arena.h"
#include "base/options.h"

typedef struct dt_pool {
    dt_slice name;
    bool is_fair;
    uint32_t weight, placed_jobs;
    uint64_t virtual_time;  /* Its jobs' quanta over its weight. */
    uint64_t fair_job_time; /* Where its job that ran last stood. */
    struct dt_pool *next;
} dt_pool;

/* Start with {.arena = arena}. A pool lasts as long as its engine, since jobs point at it. */
typedef struct dt_pools {
    dt_arena *arena;
    dt_pool *first;
    uint64_t virtual_time; /* Where the pool that ran last stood. */
    uint64_t job_count;
} dt_pools;

/* A job's place in its pool. */
typedef struct dt_pool_seat {
    dt_pool *pool;
    uint64_t arrival, quanta;
} dt_pool_seat;

/* `settings` has a group of `mode` and `weight` for each pool to add or change. It may be NULL. */
dt_status dt_pools_check(const dt_options *settings, dt_error *error);
bool dt_pools_configure(dt_pools *pools, const dt_options *settings);
dt_status dt_pools_seat(dt_pools *pools, dt_slice name, dt_pool_seat *seat, dt_error *error);
void dt_pools_charge(dt_pools *pools, dt_pool_seat *seat, uint64_t quanta);
bool dt_pool_seat_precedes(const dt_pool_seat *a, const dt_pool_seat *b);

#endif
