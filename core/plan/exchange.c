/* exchange.c: cutting the tree into stages, and choosing each exchange's transport and number of partitions. */
#include "plan/cluster.h"
#include "plan/node.h"
#include "shuffle/splitter.h"

/* A partition of this size makes a table that stays in cache. */
#define PARTITION_BYTES (2 * DT_MIB)
/* Beyond this, scattering rows costs more than the smaller tables save; an operator splits again if it must. */
enum { MOST_CHOSEN_PARTITIONS = 128 };

static dt_operator *build_link_reader(const dt_node *node, dt_assignment work) {
    dt_operator *reader = dt_exchange_reader_new(node->link->exchange, work.first, node->link->is_whole ? 1 : work.end);
    return reader ? dt_stopwatch_new(work.context, &node->link->reading, reader) : NULL;
}

static void explain_link_reader(const dt_node *node, dt_string *text) {
    dt_string_format(text, " %u", (unsigned)node->link->id);
}

dt_node *dt_node_read_link(dt_plan *plan, dt_link *link) {
    static const dt_node_class methods = {"from exchange", .build = build_link_reader, .explain = explain_link_reader};
    dt_node *node = dt_node_new(plan, &methods, sizeof *node, NULL, NULL);
    if (!node) return NULL;
    const dt_exchange_spec *spec = &link->spec;
    bool is_staged = spec->transport == DT_TRANSPORT_FILE;
    node->link = link;
    node->schema = *spec->schema;
    node->flow = (dt_flow){.partition_count = spec->partition_count,
                           .task_count = (uint32_t)dt_clamp(plan->settings.reduce_tasks, 1, spec->partition_count),
                           .is_labelled = !spec->keeps_labels,
                           .from_channel = !is_staged,
                           .is_staged = is_staged,
                           .size = link->from->root->flow.size};
    return node;
}

dt_link *dt_node_first_link(const dt_node *node) {
    while (node->methods->input_count) node = node->inputs[0];
    return node->link;
}

static void choose_transport(const dt_plan *plan, dt_shuffle shuffle, dt_link *link) {
    dt_mode mode = shuffle.mode == DT_MODE_AUTO ? plan->settings.mode : shuffle.mode;
    if (shuffle.read_count > 1) {
        mode = DT_MODE_STAGED;
        link->reason = "it is read more than once";
    } else if (plan->settings.has_checkpoint) {
        mode = DT_MODE_STAGED;
        link->reason = "the job has a checkpoint";
    } else if (shuffle.mode != DT_MODE_AUTO) {
        link->has_own_mode = true;
        link->reason = "its own `mode` says so";
    } else {
        link->reason = mode == DT_MODE_STAGED ? "the job is staged" : "the job is pipelined";
    }
    link->spec.transport = mode == DT_MODE_STAGED ? DT_TRANSPORT_FILE : DT_TRANSPORT_CHANNEL;
}

dt_node *dt_node_shuffle(dt_plan *plan, dt_node *input, dt_shuffle shuffle) {
    bool is_implied = shuffle.placement == DT_PLACE_HASH;
    if (shuffle.partition_count == 1) {
        shuffle.placement = DT_PLACE_SINGLE;
        shuffle.keys = (dt_keys){0};
    }
    if (shuffle.placement == DT_PLACE_BY_LABEL) input = dt_node_labelled(plan, input);
    bool has_outside_sample = shuffle.placement == DT_PLACE_RANGE && plan->settings.is_for_cluster;
    if (has_outside_sample) input = dt_node_with_sample(plan, input, &shuffle);
    dt_stage *stage = dt_stage_new(plan, input);
    dt_link *link = stage ? dt_arena_alloc(&plan->arena, 1, sizeof *link) : NULL;
    if (!link) return NULL;
    stage->output = link;
    link->id = plan->link_count++;
    link->from = stage;
    link->is_implied = is_implied;
    link->spec = (dt_exchange_spec){.placement = shuffle.placement,
                                    .schema = &input->schema,
                                    .keys = dt_keys_by_position(plan, shuffle.keys, &input->schema).items,
                                    .key_count = shuffle.keys.count,
                                    .producer_count = stage->task_count,
                                    .partition_count = shuffle.partition_count,
                                    .read_count = DT_MAX(shuffle.read_count, 1),
                                    .to_disk = plan->settings.shuffle_to_disk,
                                    .encodes = plan->settings.streams,
                                    .keeps_labels = shuffle.keeps_labels,
                                    .has_outside_sample = has_outside_sample};
    choose_transport(plan, shuffle, link);
    dt_node *reader = link->spec.keys ? dt_node_read_link(plan, link) : NULL;
    if (!reader) return NULL;
    reader->flow.is_placed = shuffle.keys.count > 0 || shuffle.placement == DT_PLACE_SINGLE;
    reader->flow.placement = shuffle.placement;
    reader->flow.keys = shuffle.keys;
    return reader;
}

/* A channel's partitions are all live at once, so more of them would not make a table smaller. Its consumer gets one,
 * and splits it when it has to. */
uint32_t dt_choose_partition_count(const dt_plan *plan, const dt_schema *schema, uint64_t size) {
    if (plan->settings.partitions) return plan->settings.partitions;
    uint64_t count = 1;
    if (plan->settings.mode == DT_MODE_STAGED) {
        size_t limit = dt_memory_limit(plan->context->memory);
        uint32_t most = dt_splitter_max_parts(schema, limit / 6);
        count += size / DT_SCALED(DT_MIN(PARTITION_BYTES, limit / 16));
        count = DT_MIN(count, DT_MIN(most, MOST_CHOSEN_PARTITIONS));
    }
    return DT_MAX((uint32_t)count, plan->settings.reduce_tasks);
}

bool dt_flow_keeps_together(const dt_flow *flow, dt_keys keys) {
    for (uint32_t i = 0; i < flow->keys.count; i++) {
        uint32_t at = 0;
        while (at < keys.count && keys.items[at].column != flow->keys.items[i].column) at++;
        if (at == keys.count) return false;
    }
    return flow->is_placed;
}

bool dt_flow_is_placed_by(const dt_flow *flow, const dt_shuffle *shuffle) {
    if (!flow->is_placed || flow->partition_count != shuffle->partition_count) return false;
    if (flow->partition_count == 1) return true;
    if (flow->placement != shuffle->placement || flow->keys.count != shuffle->keys.count) return false;
    for (uint32_t i = 0; i < flow->keys.count; i++) {
        if (flow->keys.items[i].column != shuffle->keys.items[i].column) return false;
    }
    return flow->placement != DT_PLACE_RANGE; /* Its bounds come from its own rows. */
}

dt_node *dt_node_bring_together(dt_plan *plan, dt_node *input, dt_keys keys) {
    if (!input || dt_flow_keeps_together(&input->flow, keys)) return input;
    uint32_t count = keys.count ? dt_choose_partition_count(plan, &input->schema, input->flow.size) : 1;
    return dt_node_shuffle(plan, input, (dt_shuffle){DT_PLACE_HASH, keys, .partition_count = count});
}

dt_node *dt_node_gather(dt_plan *plan, dt_node *input, bool keeps_labels) {
    if (!input || input->flow.task_count == 1) return dt_node_coalesce(plan, input, 1);
    bool is_ordered = input->flow.is_ordered;
    dt_shuffle shuffle = {DT_PLACE_BY_PRODUCER, .partition_count = is_ordered ? input->flow.task_count : 1,
                          .keeps_labels = keeps_labels};
    dt_node *reader = dt_node_shuffle(plan, input, shuffle);
    if (!reader || !is_ordered) return reader;
    reader->link->is_merged = true;
    reader->flow.is_ordered = true;
    return dt_node_coalesce(plan, dt_node_in_partition_order(plan, reader), 1);
}
