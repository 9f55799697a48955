/* join.c: the join node. A small side is sent whole to wherever the other is; otherwise both are brought to the same
 * partitions, and a side that is partitioned by the keys already stays where it is. */
#include "physical/lower.h"

typedef struct join_node {
    dt_node node;
    dt_keys keys[2];
    dt_join_strategy strategy;
    dt_join_spec spec;
    bool is_broadcast;
    bool *has_swapped; /* Whether the status has said so yet. */
} join_node;

/* If `side` is hashed by some of its keys, sets `shuffle` to what places the other side's rows beside their matches. */
static bool match_placement(dt_plan *plan, const join_node *join, int side, dt_shuffle *shuffle) {
    const dt_distribution *distribution = &join->node.inputs[side]->distribution;
    const dt_keys *keys = join->keys;
    if (!dt_keeps_together(distribution, keys[side]) || distribution->placement == DT_PLACE_RANGE) return false;
    *shuffle = (dt_shuffle){distribution->placement, .partition_count = distribution->partition_count};
    shuffle->keys = (dt_keys){dt_arena_alloc(&plan->arena, distribution->keys.count, sizeof *shuffle->keys.items),
                              distribution->keys.count};
    for (uint32_t i = 0; shuffle->keys.items && i < distribution->keys.count; i++) {
        uint32_t at = i < keys[side].count && keys[side].items[i].column == distribution->keys.items[i].column ? i : 0;
        while (keys[side].items[at].column != distribution->keys.items[i].column) at++;
        shuffle->keys.items[i] = keys[!side].items[at];
    }
    return shuffle->keys.items != NULL;
}

static dt_node *place_by(dt_plan *plan, dt_node *input, dt_shuffle shuffle) {
    return dt_is_placed_by(&input->distribution, &shuffle) ? input : dt_node_shuffle(plan, input, shuffle);
}

static bool are_placed_alike(dt_plan *plan, const join_node *join) {
    dt_shuffle shuffle;
    return match_placement(plan, join, DT_LEFT, &shuffle) &&
           dt_is_placed_by(&join->node.inputs[DT_RIGHT]->distribution, &shuffle);
}

static void partition_both_sides(dt_plan *plan, join_node *join, int build) {
    dt_node **inputs = join->node.inputs;
    dt_shuffle shuffle;
    for (int side = !build, tried = 0; tried < 2; side = !side, tried++) {
        if (!match_placement(plan, join, side, &shuffle)) continue;
        inputs[!side] = place_by(plan, inputs[!side], shuffle);
        return;
    }
    const dt_schema *wider = &inputs[inputs[DT_RIGHT]->schema.count > inputs[DT_LEFT]->schema.count]->schema;
    uint32_t count = dt_choose_partition_count(plan, wider, dt_node_bytes(inputs[build]));
    for (int side = build, done = 0; done < 2; side = !side, done++) {
        shuffle = (dt_shuffle){DT_PLACE_HASH, join->keys[side], .partition_count = count};
        inputs[side] = place_by(plan, inputs[side], shuffle);
    }
}

static void broadcast_build_side(dt_plan *plan, join_node *join, int build) {
    dt_node **inputs = join->node.inputs;
    if (dt_join_preserves(join->spec.kind, build)) inputs[!build] = dt_node_gather(plan, inputs[!build], false);
    if (!inputs[!build]) return;
    uint32_t most_readers = inputs[!build]->distribution.partition_count;
    inputs[build] =
        dt_node_shuffle(plan, inputs[build], (dt_shuffle){.partition_count = 1, .read_count = most_readers});
    join->is_broadcast = true;
}

static bool should_broadcast(dt_plan *plan, const join_node *join, int build) {
    if (join->keys[DT_LEFT].count == 0 || join->strategy == DT_JOIN_BY_BROADCAST) return true;
    if (join->strategy != DT_JOIN_AUTO || are_placed_alike(plan, join)) return false;
    if (dt_join_preserves(join->spec.kind, build) && join->node.inputs[!build]->distribution.task_count > 1)
        return false;
    return dt_node_bytes(join->node.inputs[build]) <=
           dt_memory_limit(plan->context->memory) / 32; /* It is only a guess. */
}

static dt_distribution distribution_of_join(const join_node *join, int build) {
    dt_join_kind kind = join->spec.kind;
    const dt_distribution *built = &join->node.inputs[build]->distribution;
    const dt_distribution *probed = &join->node.inputs[!build]->distribution;
    /* Unmatched rows have NULL for the other side's keys, which therefore no longer say where a row is. */
    dt_distribution distribution = dt_join_preserves(kind, build) && !join->is_broadcast ? *built : *probed;
    if (kind == DT_JOIN_FULL && distribution.partition_count > 1) distribution.is_placed = false;
    distribution.is_ordered = distribution.is_labelled = false;
    /* Lanes would build a broadcast table over and over. */
    distribution.is_staged = !join->is_broadcast && built->is_staged && probed->is_staged;
    if (join->is_broadcast) return distribution;
    distribution.task_count = DT_MAX(built->task_count, probed->task_count);
    distribution.from_channel = built->from_channel || probed->from_channel;
    return distribution;
}

static bool merges(const join_node *join) {
    return join->strategy == DT_JOIN_BY_MERGE && !join->is_broadcast && !join->spec.inequality_count;
}

/* Whether more than half of the other partitions have less than a fifth of these bytes. */
static bool dwarfs_the_median(const dt_node *input, uint64_t bytes) {
    uint32_t count = input->distribution.partition_count;
    uint32_t dwarfed = 0;
    for (uint32_t i = 0; i < count; i++) dwarfed += 5 * dt_node_staged_bytes(input, i, i + 1) < bytes;
    return dwarfed > count / 2;
}

static void note_skew(const join_node *join, dt_assignment work, const uint64_t bytes[2], int build) {
    enum { MOST_PARTITIONS_COMPARED = 1024 };
    const dt_node *large = join->node.inputs[!build];
    if (work.end - work.first > 1 || large->distribution.partition_count > MOST_PARTITIONS_COMPARED) return;
    if (bytes[!build] <= 4 * dt_lane_bytes(work.share) || !dwarfs_the_median(large, bytes[!build])) return;
    dt_plan_decide(work.plan, "split_skew", dt_node_first_exchange(large),
                   "partition %u has %s, which go a batch at a time past the %s of the other side",
                   (unsigned)work.first, dt_spell_size(bytes[!build]).text, dt_spell_size(bytes[build]).text);
}

/* Where both sides are staged, each lane builds the side that is really the smaller. So the large side of a skewed
 * partition is never held, whichever side the plan has. */
static int choose_build_side(const join_node *join, dt_assignment work) {
    int planned = join->spec.build_side;
    if (!work.plan->settings.adaptive || !join->node.distribution.is_staged || merges(join) ||
        !dt_join_may_build_left(&join->spec))
        return planned;
    uint64_t bytes[2];
    for (int side = DT_LEFT; side <= DT_RIGHT; side++) {
        bytes[side] = dt_node_staged_bytes(join->node.inputs[side], work.first, work.end);
    }
    int build = bytes[planned] != DT_UNKNOWN_SIZE && bytes[!planned] < bytes[planned] / 2 ? !planned : planned;
    if (build != planned && !*join->has_swapped) {
        *join->has_swapped = true;
        dt_plan_decide(work.plan, "swap_build_side", dt_node_first_exchange(join->node.inputs[build]),
                       "the %s side has %s against %s, so it is the one that is held",
                       build == DT_LEFT ? "left" : "right", dt_spell_size(bytes[build]).text,
                       dt_spell_size(bytes[planned]).text);
    }
    if (bytes[!build] != DT_UNKNOWN_SIZE) note_skew(join, work, bytes, build);
    return build;
}

static dt_operator *build_join(const dt_node *node, dt_assignment work) {
    const join_node *join = (const join_node *)node;
    dt_join_spec spec = join->spec;
    spec.share = work.share;
    spec.build_side = choose_build_side(join, work);
    dt_operator *inputs[2];
    for (int side = DT_LEFT; side <= DT_RIGHT; side++) {
        dt_assignment part = work;
        if (join->is_broadcast && side == spec.build_side) {
            part.first = 0;
            part.end = 1;
        }
        inputs[side] = dt_node_build(node->inputs[side], part);
        if (inputs[side] && node->counter && side == node->probe_side) {
            inputs[side] = dt_stopwatch_new(work.context, &node->counter->probed, inputs[side]);
        }
    }
    if (inputs[DT_LEFT] && inputs[DT_RIGHT]) {
        dt_operator *rows = (spec.inequality_count ? dt_range_join_new
                             : merges(join)        ? dt_merge_join_new
                                                   : dt_hash_join_new)(work.context, &spec, inputs[0], inputs[1]);
        return rows && node->counter ? dt_stopwatch_new(work.context, &node->counter->given, rows) : rows;
    }
    dt_operator_free(inputs[DT_LEFT]);
    dt_operator_free(inputs[DT_RIGHT]);
    return NULL;
}

static void explain_join(const dt_node *node, dt_string *text) {
    const join_node *join = (const join_node *)node;
    const dt_join_spec *spec = &join->spec;
    dt_string_format(text, " (%s, %s%s", dt_join_kind_name(spec->kind),
                     spec->is_asof            ? "as-of, "
                     : spec->inequality_count ? "range, "
                                              : "",
                     merges(join)         ? "merge"
                     : join->is_broadcast ? "broadcast"
                                          : "hash");
    if (!merges(join)) dt_string_format(text, ", building the %s", spec->build_side == DT_LEFT ? "left" : "right");
    dt_string_append_text(text, spec->key_count || spec->inequality_count ? ")" : ", comparing every pair)");
    for (uint32_t i = 0; i < spec->key_count && dt_explain_item(text, " on ", i, spec->key_count); i++) {
        dt_explain_label(text, spec->inputs[DT_LEFT]->fields[spec->keys[DT_LEFT][i]].name);
        dt_string_append_text(text, " = ");
        dt_explain_label(text, spec->inputs[DT_RIGHT]->fields[spec->keys[DT_RIGHT][i]].name);
    }
    for (uint32_t i = 0; i < spec->inequality_count; i++) {
        const dt_join_inequality *each = &spec->inequalities[i];
        dt_explain_join_term(text, spec->key_count + i, spec->inputs[DT_LEFT]->fields[each->columns[DT_LEFT]].name,
                             each, spec->inputs[DT_RIGHT]->fields[each->columns[DT_RIGHT]].name);
    }
    if (!spec->condition) return;
    dt_string_append_text(text, " where ");
    dt_expr_explain(spec->condition, text);
}

/* Returns the side to build. */
static int place_inputs(dt_plan *plan, join_node *join) {
    dt_node **inputs = join->node.inputs;
    bool left_is_smaller = dt_node_bytes(inputs[DT_LEFT]) < dt_node_bytes(inputs[DT_RIGHT]) / 2;
    int build = left_is_smaller && dt_join_may_build_left(&join->spec) ? DT_LEFT : DT_RIGHT;
    if (should_broadcast(plan, join, build)) {
        broadcast_build_side(plan, join, build);
    } else {
        partition_both_sides(plan, join, build);
        dt_planned_exchange *probed = inputs[!build] ? inputs[!build]->exchange : NULL;
        if (probed && join->strategy == DT_JOIN_AUTO) probed->joined_to = inputs[build];
    }
    for (int side = DT_LEFT; side <= DT_RIGHT && merges(join); side++)
        inputs[side] = dt_node_sort_as_built(plan, inputs[side], join->keys[side]);
    return build;
}

static bool locate_columns(dt_lowering *lowering, const dt_logical *node, join_node *join) {
    dt_node *const *inputs = join->node.inputs;
    if (!inputs[DT_LEFT] || !inputs[DT_RIGHT]) return false;
    dt_schema *output = &join->node.schema;
    *output =
        dt_schema_with_room(lowering->plan, (size_t)inputs[DT_LEFT]->schema.count + inputs[DT_RIGHT]->schema.count);
    for (int side = DT_LEFT; side <= DT_RIGHT; side++) {
        const dt_schema *schema = join->spec.inputs[side] = &inputs[side]->schema;
        uint32_t *positions = dt_arena_alloc(&lowering->plan->arena, join->spec.key_count, sizeof *positions);
        if (!positions || !output->fields) return false;
        for (uint32_t i = 0; i < join->spec.key_count; i++)
            positions[i] = dt_locate(lowering, schema, join->keys[side].items[i].column);
        join->spec.keys[side] = positions;
        for (uint32_t i = 0; i < join->spec.inequality_count; i++) {
            uint32_t *column = &join->spec.inequalities[i].columns[side];
            *column = dt_locate(lowering, schema, *column);
        }
        if (side == DT_RIGHT && join->spec.is_asof)
            join->spec.ordinal = dt_locate(lowering, schema, join->spec.ordinal);
        for (uint32_t i = 0; i < schema->count; i++) {
            if (dt_is_read_above(lowering, node, schema->fields[i].id))
                output->fields[output->count++] = schema->fields[i];
        }
    }
    return true;
}

/* Every join of a stage holds a table and a batch at the same time, so a long chain is cut into several stages. A
 * pipelined job has no such chain, since its group would be too wide. The partitions stay as they were. */
static dt_node *cut_long_chain(dt_plan *plan, dt_node *input) {
    enum { SHARES_PER_MIB = 3, LEAST_MIB = 8 };
    size_t most_shares = SHARES_PER_MIB * DT_MAX(dt_memory_limit(plan->context->memory) / DT_MIB, LEAST_MIB);
    if (!input || plan->settings.mode != DT_MODE_STAGED || dt_node_count_shares(input) < most_shares) return input;
    const dt_distribution *rows = &input->distribution;
    dt_node *reader =
        dt_node_shuffle(plan, input, (dt_shuffle){DT_PLACE_BY_LABEL, .partition_count = rows->partition_count});
    if (!reader) return NULL;
    reader->distribution.is_placed = rows->is_placed;
    reader->distribution.placement = rows->placement;
    reader->distribution.keys = rows->keys;
    return reader;
}

dt_node *dt_lower_join(dt_lowering *lowering, const dt_logical *node, dt_node *const inputs[2]) {
    static const dt_node_class methods = {"join", 2, true, build_join, explain_join};
    dt_plan *plan = lowering->plan;
    const dt_join_node *logical = (const dt_join_node *)node;
    dt_node *left = cut_long_chain(plan, dt_narrow(lowering, inputs[DT_LEFT], node));
    dt_node *right = cut_long_chain(plan, dt_narrow(lowering, inputs[DT_RIGHT], node));
    join_node *join = dt_node_new(plan, &methods, sizeof *join, left, right);
    if (!join || !(join->has_swapped = dt_arena_alloc(&plan->arena, 1, sizeof *join->has_swapped))) return NULL;
    memcpy(join->keys, logical->keys, sizeof join->keys);
    join->strategy = logical->strategy;
    join->spec = (dt_join_spec){logical->kind,
                                .key_count = logical->keys[DT_LEFT].count,
                                .nulls_match = logical->nulls_match,
                                .output = &join->node.schema,
                                .inequality_count = logical->inequality_count,
                                .is_asof = logical->ordinal != 0,
                                .ordinal = logical->ordinal};
    memcpy(join->spec.inequalities, logical->inequalities, sizeof logical->inequalities);
    join->node.inner_shares = logical->inequality_count ? 2 : 0;
    if (logical->conditions && !(join->spec.condition = dt_conditions_and(&plan->arena, logical->conditions)))
        return NULL;
    int build = join->spec.build_side = place_inputs(plan, join);
    if (!locate_columns(lowering, node, join)) return NULL;
    join->node.distribution = distribution_of_join(join, build);
    join->node.probe_side = !build;
    bool is_cross = !join->spec.key_count && !join->spec.inequality_count && !join->spec.condition &&
                    join->spec.kind == DT_JOIN_INNER;
    if (is_cross && !(join->node.counter = dt_arena_alloc(&plan->arena, 1, sizeof *join->node.counter))) return NULL;
    return dt_node_in_lanes(plan, &join->node);
}
