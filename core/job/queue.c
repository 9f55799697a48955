/* queue.c: see queue.h. */
#include "job/queue.h"

enum { JOB_BYTES = 2 * DT_MIB, PATIENCE_NS = 100000000, MOST_LONE_STEPS = 64 };

/* Each pool has a place, so that an urgent one need not wait for the others. */
bool dt_job_lacks_room(const dt_job *job) {
    const dt_engine *engine = job->engine;
    return !job->has_place && job->error.code == DT_OK && job->seat.pool->placed_jobs > 0 &&
           engine->placed_jobs >= dt_memory_limit(engine->memory) / JOB_BYTES;
}

bool dt_job_queues(dt_job *job, uint64_t now_ns) {
    dt_engine *engine = job->engine;
    /* A host that steps one job and no other is blocked on it. */
    engine->lone_steps = engine->last_stepped == job->seat.arrival ? engine->lone_steps + 1 : 0;
    engine->last_stepped = job->seat.arrival;
    if (job->has_place || job->error.code != DT_OK) return false;
    job->found_standstill = now_ns >= engine->busy_until_ns;
    if (dt_job_lacks_room(job) && !job->found_standstill && engine->lone_steps < MOST_LONE_STEPS) return true;
    job->has_place = true;
    job->seat.pool->placed_jobs++;
    engine->placed_jobs++;
    dt_engine_note_work(engine, now_ns);
    return false;
}

void dt_engine_note_work(dt_engine *engine, uint64_t now_ns) { engine->busy_until_ns = now_ns + PATIENCE_NS; }

void dt_job_give_up_place(dt_job *job) {
    job->seat.pool->placed_jobs -= job->has_place;
    job->engine->placed_jobs -= job->has_place;
    /* The next job need not find that out again. */
    if (job->found_standstill) job->engine->busy_until_ns = 0;
}
