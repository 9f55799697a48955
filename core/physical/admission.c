/* admission.c: divides the budget among the operators of each group, or refuses a group that is too wide.
 * One group runs at a time. Two fifths of the budget are for its tables and buffers; the rest is for spools, which
 * spill by themselves, and for the batches in flight. */
#include "physical/node.h"

/* A queue with one partition only needs to be long enough that its tasks seldom change places. */
#define SINGLE_QUEUE_BYTES (512 * DT_KIB)
/* For a task's operators and the batch that it has in hand. */
#define TASK_BYTES (16 * DT_KIB)

typedef struct demand {
    uint64_t tasks, open_files;
    uint64_t shares;      /* Even parts of what is left over. */
    uint64_t fixed_bytes; /* What is not divided evenly. */
    uint64_t least_bytes;
} demand;

/* A task reads its sources one after another, and each of them a file at a time. */
static bool opens_files(const dt_node *node, const void *state) {
    (void)state;
    return node->opens_files;
}

static size_t single_queue_share(const dt_plan *plan, const dt_planned_exchange *exchange) {
    size_t share = DT_MIN(SINGLE_QUEUE_BYTES, dt_memory_limit(plan->context->memory) / 64);
    return DT_MAX(share, dt_exchange_least_share(&exchange->spec));
}

static demand measure_group(const dt_plan *plan, const dt_stage *head) {
    demand total = {.open_files = 2}; /* The spill file and the output. */
    for (const dt_stage *stage = plan->stages; stage; stage = stage->next) {
        if (stage->head != head) continue;
        uint64_t tasks = stage->runs_alone ? 1 : stage->task_count;
        uint64_t spillables = tasks * dt_node_count_shares(stage->root);
        total.tasks += tasks;
        total.open_files += dt_node_has(stage->root, opens_files, NULL) ? tasks : 0;
        total.shares += spillables;
        total.fixed_bytes += tasks * TASK_BYTES;
        total.least_bytes += tasks * TASK_BYTES + spillables * DT_LEAST_SHARE;
        if (!stage->output) continue;
        total.least_bytes += dt_exchange_least_share(&stage->output->spec);
        if (stage->output->spec.partition_count == 1) {
            total.fixed_bytes += single_queue_share(plan, stage->output);
        } else {
            total.shares++;
        }
    }
    return total;
}

static dt_status check_group(const dt_plan *plan, const dt_stage *head, demand group, dt_error *error) {
    size_t limit = dt_memory_limit(plan->context->memory);
    if (group.tasks > plan->settings.max_tasks) {
        return dt_fail(error, DT_BAD_OPTION,
                       "group %u must run %llu tasks together, and `max_tasks` is %u; raise it, use fewer tasks or "
                       "partitions, or set mode = \"staged\"",
                       (unsigned)head->group, (unsigned long long)group.tasks, (unsigned)plan->settings.max_tasks);
    }
    if (group.open_files > plan->context->max_open_files) {
        return dt_fail(error, DT_BAD_OPTION,
                       "group %u must have %llu files open together, and `max_open_files` is %u; raise it, use fewer "
                       "`map_tasks`, or set mode = \"staged\"",
                       (unsigned)head->group, (unsigned long long)group.open_files,
                       (unsigned)plan->context->max_open_files);
    }
    /* Staging is the last resort, and a long chain of operators seldom holds all its shares at once. */
    if (head->runs_alone || group.least_bytes <= limit / 2) return DT_OK;
    return dt_fail(error, DT_NO_MEMORY,
                   "group %u must run %llu tasks together, which need `memory` of at least %s, and it is %s; raise "
                   "it, use fewer tasks or partitions, or set mode = \"staged\"",
                   (unsigned)head->group, (unsigned long long)group.tasks, dt_spell_size(2 * group.least_bytes).text,
                   dt_spell_size(limit).text);
}

/* Two fifths of the budget that a large plan leaves, less what earlier plans took, split evenly with those to come. */
static uint64_t find_pool(const dt_plan *plan) {
    size_t limit = dt_memory_limit(plan->context->memory), own_bytes = plan->arena.bytes / DT_MIB * DT_MIB;
    uint64_t pool = DT_SCALED((limit - DT_MIN(own_bytes, limit)) / 5 * 2);
    for (const dt_plan *other = plan->earlier; other; other = other->earlier) pool -= DT_MIN(pool, other->pool_bytes);
    return pool / (plan->later_count + 1);
}

static void give_shares(dt_plan *plan, const dt_stage *head, demand group) {
    uint64_t pool = find_pool(plan);
    plan->pool_bytes = DT_MAX(plan->pool_bytes, group.shares ? pool : group.fixed_bytes);
    size_t share = (size_t)((pool - DT_MIN(pool, group.fixed_bytes)) / DT_MAX(group.shares, 1));
    for (dt_stage *stage = plan->stages; stage; stage = stage->next) {
        if (stage->head != head) continue;
        stage->share = DT_MAX(share, DT_LEAST_SHARE);
        if (!stage->output) continue;
        dt_exchange_spec *spec = &stage->output->spec;
        size_t least = dt_exchange_least_share(spec);
        spec->takes_turns = stage->runs_alone;
        spec->share = spec->partition_count == 1 ? single_queue_share(plan, stage->output) : DT_MAX(share, least);
    }
}

dt_status dt_plan_admit(dt_plan *plan, dt_error *error) {
    for (const dt_stage *head = plan->stages; head; head = head->next) {
        if (head->head != head) continue;
        demand group = measure_group(plan, head);
        dt_status status = check_group(plan, head, group, error);
        if (status != DT_OK) return status;
        give_shares(plan, head, group);
    }
    return DT_OK;
}
