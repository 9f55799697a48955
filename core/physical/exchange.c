/* exchange.c: cutting the tree into stages, and choosing each exchange's transport and number of partitions. */
#include "physical/cluster.h"
#include "physical/lower.h"
#include "shuffle/splitter.h"

/* A partition of this size makes a table that stays in cache. */
#define PARTITION_BYTES (2 * DT_MIB)
/* Beyond this, scattering rows costs more than the smaller tables save; an operator splits again if it must. */
enum { MOST_CHOSEN_PARTITIONS = 128 };

static dt_operator *build_exchange_reader(const dt_node *node, dt_assignment work) {
    dt_operator *reader =
        dt_exchange_reader_new(node->exchange->run->live, work.first, node->exchange->is_whole ? 1 : work.end);
    return reader ? dt_stopwatch_new(work.context, &node->exchange->run->reading, reader) : NULL;
}

static void explain_exchange_reader(const dt_node *node, dt_string *text) {
    dt_string_format(text, " %u", (unsigned)node->exchange->id);
}

dt_node *dt_node_read_exchange(dt_plan *plan, dt_planned_exchange *exchange) {
    static const dt_node_class methods = {"from exchange", .build = build_exchange_reader,
                                          .explain = explain_exchange_reader};
    dt_node *node = dt_node_new(plan, &methods, sizeof *node, NULL, NULL);
    if (!node) return NULL;
    const dt_exchange_spec *spec = &exchange->spec;
    bool is_staged = spec->transport == DT_TRANSPORT_FILE;
    node->exchange = exchange;
    node->schema = *spec->schema;
    node->value_bytes = exchange->from->root->value_bytes;
    node->distribution =
        (dt_distribution){.partition_count = spec->partition_count,
                          .task_count = (uint32_t)dt_clamp(plan->settings.reduce_tasks, 1, spec->partition_count),
                          .is_labelled = !spec->keeps_labels,
                          .from_channel = !is_staged,
                          .is_staged = is_staged,
                          .rows = exchange->from->root->distribution.rows};
    return node;
}

dt_planned_exchange *dt_node_first_exchange(const dt_node *node) {
    while (node->methods->input_count) node = node->inputs[0];
    return node->exchange;
}

static void choose_transport(const dt_plan *plan, dt_shuffle shuffle, dt_planned_exchange *exchange) {
    dt_mode mode = shuffle.mode == DT_MODE_AUTO ? plan->settings.mode : shuffle.mode;
    if (shuffle.read_count > 1) {
        mode = DT_MODE_STAGED;
        exchange->reason = "it is read more than once";
    } else if (plan->settings.has_checkpoint) {
        mode = DT_MODE_STAGED;
        exchange->reason = "the job has a checkpoint";
    } else if (shuffle.mode != DT_MODE_AUTO) {
        exchange->has_own_mode = true;
        exchange->reason = "its own `mode` says so";
    } else {
        exchange->reason = mode == DT_MODE_STAGED ? "the job is staged" : "the job is pipelined";
    }
    exchange->spec.transport = mode == DT_MODE_STAGED ? DT_TRANSPORT_FILE : DT_TRANSPORT_CHANNEL;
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
    dt_planned_exchange *exchange = stage ? dt_arena_alloc(&plan->arena, 1, sizeof *exchange) : NULL;
    if (!exchange || !(exchange->run = dt_arena_alloc(&plan->arena, 1, sizeof *exchange->run))) return NULL;
    stage->output = exchange;
    exchange->id = plan->exchange_count++;
    exchange->from = stage;
    exchange->is_implied = is_implied;
    exchange->spec = (dt_exchange_spec){.placement = shuffle.placement,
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
    choose_transport(plan, shuffle, exchange);
    dt_node *reader = exchange->spec.keys ? dt_node_read_exchange(plan, exchange) : NULL;
    if (!reader) return NULL;
    reader->distribution.is_placed = shuffle.keys.count > 0 || shuffle.placement == DT_PLACE_SINGLE;
    reader->distribution.placement = shuffle.placement;
    reader->distribution.keys = shuffle.keys;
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

bool dt_keeps_together(const dt_distribution *distribution, dt_keys keys) {
    for (uint32_t i = 0; i < distribution->keys.count; i++) {
        uint32_t at = i < keys.count && keys.items[i].column == distribution->keys.items[i].column ? i : 0;
        while (at < keys.count && keys.items[at].column != distribution->keys.items[i].column) at++;
        if (at == keys.count) return false;
    }
    return distribution->is_placed;
}

bool dt_is_placed_by(const dt_distribution *distribution, const dt_shuffle *shuffle) {
    if (!distribution->is_placed || distribution->partition_count != shuffle->partition_count) return false;
    if (distribution->partition_count == 1) return true;
    if (distribution->placement != shuffle->placement || distribution->keys.count != shuffle->keys.count) return false;
    for (uint32_t i = 0; i < distribution->keys.count; i++) {
        if (distribution->keys.items[i].column != shuffle->keys.items[i].column) return false;
    }
    return distribution->placement != DT_PLACE_RANGE; /* Its bounds come from its own rows. */
}

dt_node *dt_node_bring_together(dt_plan *plan, dt_node *input, dt_keys keys) {
    if (!input || dt_keeps_together(&input->distribution, keys)) return input;
    uint32_t count = keys.count ? dt_choose_partition_count(plan, &input->schema, dt_node_bytes(input)) : 1;
    return dt_node_shuffle(plan, input, (dt_shuffle){DT_PLACE_HASH, keys, .partition_count = count});
}

dt_node *dt_node_gather(dt_plan *plan, dt_node *input, bool keeps_labels) {
    if (!input || input->distribution.task_count == 1) return dt_node_coalesce(plan, input, 1);
    bool is_ordered = input->distribution.is_ordered;
    dt_shuffle shuffle = {DT_PLACE_BY_PRODUCER, .partition_count = is_ordered ? input->distribution.task_count : 1,
                          .keeps_labels = keeps_labels};
    dt_node *reader = dt_node_shuffle(plan, input, shuffle);
    if (!reader || !is_ordered) return reader;
    reader->exchange->is_merged = true;
    reader->distribution.is_ordered = true;
    return dt_node_coalesce(plan, dt_node_in_partition_order(plan, reader), 1);
}

dt_node *dt_lower_repartition(dt_lowering *lowering, const dt_logical *node, dt_node *const inputs[2]) {
    const dt_repartition_node *logical = (const dt_repartition_node *)node;
    dt_shuffle shuffle = {logical->placement, node->keys, logical->count, .mode = logical->mode};
    if (shuffle.mode == DT_MODE_AUTO && dt_is_placed_by(&inputs[0]->distribution, &shuffle)) return inputs[0];
    return dt_node_shuffle(lowering->plan, dt_narrow(lowering, inputs[0], node), shuffle);
}

dt_node *dt_lower_coalesce(dt_lowering *lowering, const dt_logical *node, dt_node *const inputs[2]) {
    return dt_node_coalesce(lowering->plan, inputs[0], ((const dt_repartition_node *)node)->count);
}
