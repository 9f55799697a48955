/* pools.c: stride scheduling, counted in quanta so that it repeats.
 * A pool or job that was idle is moved up to the present when it next runs, so it has no time saved up. */
#include "job/pools.h"

#define POOL_MODES "fifo|fair"
enum { HEAVIEST_POOL = 1000, STRIDE = 1000000 };

dt_status dt_pools_check(const dt_options *settings, dt_error *error) {
    static const dt_option_rule rules[] = {
        {"mode", DT_OPTION_CHOICE, .choices = POOL_MODES}, {"weight", DT_OPTION_INT, 1, HEAVIEST_POOL, NULL}, {0}};
    dt_status status = DT_OK;
    for (const dt_option *pool = dt_options_first(settings, NULL); pool && status == DT_OK; pool = pool->next) {
        if (pool->kind != DT_OPTION_GROUP) {
            return dt_fail(error, DT_BAD_OPTION, "pools: %s must be a table such as {mode = \"fair\", weight = 2}",
                           dt_quote(pool->key).text);
        }
        status = dt_options_check(pool->group, (const dt_option_rule *[]){rules, NULL}, "pools", error);
    }
    return status;
}

static dt_pool *find_pool(const dt_pools *pools, dt_slice name) {
    dt_pool *pool = pools->first;
    while (pool && !dt_slice_equals(pool->name, name)) pool = pool->next;
    return pool;
}

static dt_pool *require_pool(dt_pools *pools, dt_slice name) {
    dt_pool *pool = find_pool(pools, name);
    if (pool) return pool;
    name = dt_arena_copy(pools->arena, name);
    pool = name.data ? dt_arena_alloc(pools->arena, 1, sizeof *pool) : NULL;
    if (!pool) return NULL;
    *pool = (dt_pool){name, .weight = 1, .virtual_time = pools->virtual_time, .next = pools->first};
    pools->first = pool;
    return pool;
}

bool dt_pools_configure(dt_pools *pools, const dt_options *settings) {
    for (const dt_option *given = dt_options_first(settings, NULL); given; given = given->next) {
        dt_pool *pool = require_pool(pools, given->key);
        if (!pool) return false;
        pool->is_fair = dt_options_choice(given->group, "mode", POOL_MODES, 0) == 1;
        pool->weight = (uint32_t)dt_options_int(given->group, "weight", 1);
    }
    return require_pool(pools, dt_slice_of("default")) != NULL;
}

dt_status dt_pools_seat(dt_pools *pools, dt_slice name, dt_pool_seat *seat, dt_error *error) {
    dt_pool *pool = find_pool(pools, name);
    if (pool) {
        *seat = (dt_pool_seat){pool, pools->job_count++, pool->fair_job_time};
        return DT_OK;
    }
    dt_fail(error, DT_BAD_OPTION, "job: there is no pool %s; the engine's `pools` are", dt_quote(name).text);
    for (pool = pools->first; pool; pool = pool->next) {
        dt_error_append(error, " %s%s", dt_quote(pool->name).text, pool->next ? "," : "");
    }
    return DT_BAD_OPTION;
}

void dt_pools_charge(dt_pools *pools, dt_pool_seat *seat, uint64_t quanta) {
    dt_pool *pool = seat->pool;
    pools->virtual_time = DT_MAX(pools->virtual_time, pool->virtual_time);
    pool->virtual_time = pools->virtual_time + quanta * STRIDE / pool->weight;
    pool->fair_job_time = DT_MAX(pool->fair_job_time, seat->quanta);
    seat->quanta = pool->fair_job_time + quanta;
}

bool dt_pool_seat_precedes(const dt_pool_seat *a, const dt_pool_seat *b) {
    if (a->pool->virtual_time != b->pool->virtual_time) return a->pool->virtual_time < b->pool->virtual_time;
    if (a->pool == b->pool && a->pool->is_fair && a->quanta != b->quanta) return a->quanta < b->quanta;
    return a->arrival < b->arrival;
}
