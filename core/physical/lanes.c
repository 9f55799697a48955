/* lanes.c: the nodes that change how a task's partitions are grouped, with no exchange.
 * A lane is one building of a subtree, for a range of partitions. A task runs its lanes one after another. */
#include "physical/node.h"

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

static bool reads_a_whole_exchange(const dt_node *node, const void *unused) {
    (void)unused;
    return node->exchange && node->exchange->is_whole;
}

static void count_lane(const lane_runner *runner, uint32_t end) {
    const dt_node *input = runner->lanes->node.inputs[0];
    dt_planned_exchange *exchange = dt_node_first_exchange(input);
    if (input != exchange->counted_lanes) return;
    exchange->run->lane_count++;
    exchange->run->laned_partitions += end - runner->lane.first;
    if (exchange->run->laned_partitions < input->distribution.partition_count ||
        exchange->run->lane_count == exchange->run->laned_partitions)
        return;
    dt_plan_decide(runner->lane.plan, "coalesce", exchange, "its %u partitions are read as %u",
                   (unsigned)exchange->run->laned_partitions, (unsigned)exchange->run->lane_count);
}

static uint32_t find_lane_end(const lane_runner *runner) {
    uint32_t end = runner->lane.first + 1;
    if (!runner->lanes->joins_small) return end;
    const dt_node *input = runner->lanes->node.inputs[0];
    if (dt_node_has(input, reads_a_whole_exchange, NULL)) return runner->end;
    uint64_t target = dt_lane_bytes(runner->lane.share);
    uint64_t bytes = dt_node_staged_bytes(input, runner->lane.first, end);
    while (end < runner->end && (bytes += dt_node_staged_bytes(input, end, end + 1)) <= target) end++;
    count_lane(runner, end);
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
    lanes->node.tells_partitions_apart = !joins_small;
    lanes->node.distribution.is_labelled |= labels;
    lanes->labels = labels;
    lanes->joins_small = joins_small;
    return &lanes->node;
}

/* Returns whether a channel with several partitions is left. */
static bool stage_channels(const dt_node *node) {
    bool is_left = false;
    for (uint32_t i = 0; i < node->methods->input_count; i++) is_left |= stage_channels(node->inputs[i]);
    dt_planned_exchange *exchange = node->exchange;
    if (!exchange || exchange->spec.transport != DT_TRANSPORT_CHANNEL || exchange->spec.partition_count == 1)
        return is_left;
    if (exchange->has_own_mode) return true;
    exchange->spec.transport = DT_TRANSPORT_FILE;
    exchange->reason = "its partitions are held and worked on one at a time";
    return false;
}

/* A channel's partitions all fill at once, and those that wait for their lane have to spill. So each gets a task,
 * unless it would be held whole there anyway: then many tasks would only divide the budget. */
dt_node *dt_node_each_partition(dt_plan *plan, dt_node *input) {
    dt_node *node = new_lanes(plan, input, true, false);
    if (!node || !node->distribution.from_channel || plan->settings.reduce_tasks) return node;
    if (!dt_node_count_shares(input)) {
        node->distribution.task_count = node->distribution.partition_count;
    } else if (plan->settings.mode_is_default) {
        node->distribution.from_channel = stage_channels(input);
    }
    return node;
}

dt_node *dt_node_in_partition_order(dt_plan *plan, dt_node *input) { return new_lanes(plan, input, false, false); }

dt_node *dt_node_in_lanes(dt_plan *plan, dt_node *input) {
    if (!input || !input->distribution.is_staged || input->distribution.partition_count == 1) return input;
    dt_node_first_exchange(input)->counted_lanes = input;
    return new_lanes(plan, input, false, plan->settings.adaptive);
}

dt_node *dt_node_labelled(dt_plan *plan, dt_node *input) {
    return !input || input->distribution.is_labelled ? input : dt_node_each_partition(plan, input);
}

static dt_operator *build_coalesce(const dt_node *node, dt_assignment work) {
    uint32_t from = node->inputs[0]->distribution.partition_count;
    work.first = dt_piece_start(from, node->distribution.partition_count, work.first);
    work.end = dt_piece_start(from, node->distribution.partition_count, work.end);
    return dt_node_build(node->inputs[0], work);
}

dt_node *dt_node_coalesce(dt_plan *plan, dt_node *input, uint32_t count) {
    static const dt_node_class methods = {"coalesce", 1, .build = build_coalesce};
    if (!input || input->distribution.partition_count <= count) return input;
    dt_node *node = dt_node_new(plan, &methods, sizeof *node, input, NULL);
    if (!node) return NULL;
    node->is_silent = true;
    node->distribution = (dt_distribution){.partition_count = count,
                                           .task_count = DT_MIN(input->distribution.task_count, count),
                                           .is_placed = count == 1,
                                           .placement = DT_PLACE_SINGLE,
                                           .is_ordered = input->distribution.is_ordered,
                                           .from_channel = input->distribution.from_channel,
                                           .rows = input->distribution.rows};
    return node;
}
