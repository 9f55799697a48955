/* lanes.c: the nodes that change how a task's partitions are grouped, with no exchange.
 * A lane is one building of a subtree, for a range of partitions. A task runs its lanes one after another. */
#include "plan/node.h"

/* Small partitions share a lane up to this size, which keeps the lane's table in cache. */
#define LANE_BYTES DT_MIB

typedef struct lanes_node {
    dt_node node;
    bool labels;
    bool joins_small; /* Neighbouring partitions may share a lane. */
} lanes_node;

typedef struct lane_runner {
    dt_operator op;
    const lanes_node *lanes;
    dt_assignment lane;
    uint32_t end;
} lane_runner;

static uint64_t partition_bytes(const dt_flow *flow, uint32_t partition) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < DT_COUNT_OF(flow->staged) && flow->staged[i]; i++) {
        bytes += dt_link_stats(flow->staged[i])->partition_bytes[partition];
    }
    return bytes;
}

static uint32_t find_lane_end(const lane_runner *runner) {
    uint32_t end = runner->lane.first + 1;
    if (!runner->lanes->joins_small) return end;
    const dt_flow *flow = &runner->lanes->node.flow;
    uint64_t target = DT_MIN(LANE_BYTES, runner->lane.share / 4);
    uint64_t bytes = partition_bytes(flow, runner->lane.first);
    while (end < runner->end && (bytes += partition_bytes(flow, end)) <= target) end++;
    return end;
}

static dt_poll lane_runner_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    enum { LANE_FUEL = 3000 };
    lane_runner *runner = (lane_runner *)op;
    for (;;) {
        dt_poll poll = op->inputs[0] ? dt_pull(op->inputs[0], fuel, out) : DT_POLL_DONE;
        if (poll == DT_POLL_READY && runner->lanes->labels) (*out)->partition = runner->lane.first;
        if (poll != DT_POLL_DONE || runner->lane.end == runner->end) return poll;
        dt_operator_free(op->inputs[0]);
        runner->lane.first = runner->lane.end;
        runner->lane.end = find_lane_end(runner);
        op->inputs[0] = dt_node_build(runner->lanes->node.inputs[0], runner->lane);
        if (!op->inputs[0]) return dt_poll_no_memory(op->context);
        dt_burn(fuel, LANE_FUEL + UINT64_C(5) * (runner->lane.end - runner->lane.first));
    }
}

static dt_operator *build_lanes(const dt_node *node, dt_assignment work) {
    static const dt_operator_class methods = {.next = lane_runner_next};
    lane_runner *runner = dt_operator_new(work.context, &methods, sizeof *runner, NULL, NULL);
    if (!runner) return NULL;
    *runner = (lane_runner){runner->op, (const lanes_node *)node, work, work.end};
    runner->lane.end = work.first;
    return &runner->op;
}

static dt_node *new_lanes(dt_plan *plan, dt_node *input, bool labels, bool joins_small) {
    static const dt_node_class methods = {"lanes", 1, .build = build_lanes};
    lanes_node *lanes = dt_node_new(plan, &methods, sizeof *lanes, input, NULL);
    if (!lanes) return NULL;
    lanes->node.is_silent = true;
    lanes->node.flow.is_labelled |= labels;
    lanes->labels = labels;
    lanes->joins_small = joins_small;
    return &lanes->node;
}

dt_node *dt_node_each_partition(dt_plan *plan, dt_node *input) {
    dt_node *node = new_lanes(plan, input, true, false);
    /* A channel's partitions all fill at once, and those that wait for their lane would have to spill. */
    if (node && node->flow.from_channel && !plan->settings.reduce_tasks) {
        node->flow.task_count = node->flow.partition_count;
    }
    return node;
}

dt_node *dt_node_in_partition_order(dt_plan *plan, dt_node *input) { return new_lanes(plan, input, false, false); }

dt_node *dt_node_by_parts(dt_plan *plan, dt_node *input) {
    if (!input || !input->flow.staged[0] || input->flow.partition_count == 1) return input;
    return new_lanes(plan, input, false, plan->settings.adaptive);
}

dt_node *dt_node_labelled(dt_plan *plan, dt_node *input) {
    return !input || input->flow.is_labelled ? input : dt_node_each_partition(plan, input);
}

static dt_operator *build_coalesce(const dt_node *node, dt_assignment work) {
    uint32_t from = node->inputs[0]->flow.partition_count;
    work.first = dt_piece_start(from, node->flow.partition_count, work.first);
    work.end = dt_piece_start(from, node->flow.partition_count, work.end);
    return dt_node_build(node->inputs[0], work);
}

dt_node *dt_node_coalesce(dt_plan *plan, dt_node *input, uint32_t count) {
    static const dt_node_class methods = {"coalesce", 1, .build = build_coalesce};
    if (!input || input->flow.partition_count <= count) return input;
    dt_node *node = dt_node_new(plan, &methods, sizeof *node, input, NULL);
    if (!node) return NULL;
    node->is_silent = true;
    node->flow = (dt_flow){.partition_count = count,
                           .task_count = DT_MIN(input->flow.task_count, count),
                           .is_placed = count == 1,
                           .placement = DT_PLACE_SINGLE,
                           .is_ordered = input->flow.is_ordered,
                           .from_channel = input->flow.from_channel,
                           .size = input->flow.size};
    return node;
}
