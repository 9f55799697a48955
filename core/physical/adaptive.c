/* adaptive.c: changing the rest of a plan once a staged exchange has ended and its real size is known.
 *
 * The tree never changes, only its exchanges. An exchange that the planner added only to bring equal keys together can
 * be made "whole", with one partition, if its consumer then works on all of its partitions as one: every key is still
 * together with its equals. Done to a join's large side, that is a broadcast of the small side. Done with a channel,
 * it joins two stages into one group. Lanes and joins make their own choices, as they are built. */
#include "physical/node.h"

#include <stdio.h>

void dt_plan_decide(dt_plan *plan, const char *kind, const dt_planned_exchange *exchange, const char *format, ...) {
    enum { MOST_DECISIONS = 100 };
    if (plan->decision_count == MOST_DECISIONS) return;
    char detail[200];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
    dt_decision decision = {kind, exchange->id, dt_arena_copy(&plan->arena, dt_slice_of(detail)).data};
    dt_decision *decisions = dt_arena_extend(&plan->arena, plan->decisions, plan->decision_count, sizeof decision);
    if (!decisions || !decision.detail) return; /* The job is right without the note. */
    decisions[plan->decision_count++] = decision;
    plan->decisions = decisions;
}

static bool has_ended(const dt_planned_exchange *exchange) {
    return exchange->spec.transport == DT_TRANSPORT_FILE && exchange->from->run->state == DT_STAGE_DONE;
}

uint64_t dt_node_staged_bytes(const dt_node *node, uint32_t first, uint32_t end) {
    if (node->methods->input_count == 0) {
        const dt_planned_exchange *exchange = node->exchange;
        if (!exchange || !has_ended(exchange) || !exchange->run->live) return DT_UNKNOWN_SIZE;
        if (end > exchange->spec.partition_count) return dt_exchange_run_bytes(exchange);
        uint64_t bytes = 0;
        for (uint32_t i = first; i < end; i++) bytes += dt_exchange_run_stats(exchange)->partition_bytes[i];
        return bytes;
    }
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < node->methods->input_count; i++)
        bytes += dt_node_staged_bytes(node->inputs[i], first, end);
    return DT_MIN(bytes, DT_UNKNOWN_SIZE);
}

/* The reader of `exchange` in a tree, unless something above it tells its partitions apart. */
static bool can_read_whole(const dt_node *node, const dt_planned_exchange *exchange) {
    for (uint32_t i = 0; i < node->methods->input_count && !node->tells_partitions_apart; i++) {
        if (can_read_whole(node->inputs[i], exchange)) return true;
    }
    return node->exchange == exchange;
}

static bool can_be_whole(const dt_planned_exchange *exchange) {
    return exchange->is_implied && exchange->from->run->state == DT_STAGE_WAITING && !exchange->from->run->attempts &&
           exchange->to->task_count == 1 && can_read_whole(exchange->to->root, exchange);
}

static bool may_pipeline(const dt_plan *plan) {
    return plan->settings.mode_is_default && !plan->settings.shuffle_to_disk;
}

/* Keeps the file transport when the group that a channel would make is too wide. */
static void make_whole(dt_plan *plan, dt_planned_exchange *exchange, const char *reason) {
    exchange->is_whole = true;
    exchange->spec.placement = DT_PLACE_SINGLE;
    exchange->spec.partition_count = 1;
    exchange->spec.key_count = 0;
    exchange->spec.transport = may_pipeline(plan) ? DT_TRANSPORT_CHANNEL : DT_TRANSPORT_FILE;
    dt_plan_form_groups(plan);
    if (dt_plan_admit(plan, NULL) != DT_OK) {
        exchange->spec.transport = DT_TRANSPORT_FILE;
        dt_plan_form_groups(plan);
        dt_plan_admit(plan, NULL);
    }
    if (exchange->spec.transport == DT_TRANSPORT_CHANNEL) exchange->reason = reason;
}

static void consider_broadcast(dt_plan *plan, dt_planned_exchange *exchange) {
    const dt_node *small = exchange->joined_to;
    if (!small || (exchange->spec.partition_count == 1 && !may_pipeline(plan))) return;
    uint64_t bytes = dt_node_staged_bytes(small, 0, UINT32_MAX);
    if (bytes > dt_memory_limit(plan->context->memory) / 16) return;
    make_whole(plan, exchange, "the other side of its join is broadcast");
    dt_plan_decide(plan, "broadcast", dt_node_first_exchange(small),
                   "its %s are joined whole, so exchange %u is not partitioned", dt_spell_size(bytes).text,
                   (unsigned)exchange->id);
}

/* The bytes of the ended exchanges that a stage starts from, through channels too. Unknown if it reads a source. */
static uint64_t prefix_bytes(const dt_node *node) {
    if (node->exchange && node->exchange->spec.transport == DT_TRANSPORT_CHANNEL)
        return prefix_bytes(node->exchange->from->root);
    if (node->methods->input_count == 0) return dt_node_staged_bytes(node, 0, UINT32_MAX);
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < node->methods->input_count; i++) bytes += prefix_bytes(node->inputs[i]);
    return DT_MIN(bytes, DT_UNKNOWN_SIZE);
}

/* Staging guards costly work. What starts from so few bytes is cheaper to do again than to stage. */
static void consider_pipelining(dt_plan *plan, dt_planned_exchange *exchange) {
    uint64_t bytes = prefix_bytes(exchange->from->root);
    if (!may_pipeline(plan) || bytes > dt_memory_limit(plan->context->memory) / 8) return;
    make_whole(plan, exchange, "it is in the tail of the job, on a finished prefix");
    if (exchange->spec.transport != DT_TRANSPORT_CHANNEL) return;
    dt_plan_decide(plan, "pipeline_tail", exchange, "it starts from %s that are staged already",
                   dt_spell_size(bytes).text);
}

void dt_plan_adapt(dt_plan *plan) {
    for (dt_stage *stage = plan->stages; plan->settings.adaptive && stage->output; stage = stage->next) {
        dt_planned_exchange *exchange = stage->output;
        if (exchange->spec.transport != DT_TRANSPORT_FILE || exchange->is_whole || !can_be_whole(exchange)) continue;
        consider_broadcast(plan, exchange);
        if (!exchange->is_whole) consider_pipelining(plan, exchange);
    }
}
