/* join.c: the join node. A small side is sent whole to wherever the other is; otherwise both are brought to the same
 * partitions, and a side that is partitioned by the keys already stays where it is. */
#include "plan/join.h"

typedef struct join_node {
    dt_node node;
    dt_joining joining;
    dt_join_spec spec;
    bool is_broadcast;
    struct join_history *history;
    dt_gauge gauge;
} join_node;

/* What has been said of it in the status. */
typedef struct join_history {
    bool has_swapped;
} join_history;

/* Whether a side's rows can come out with no match, so that they must meet all of the other side in one operator. */
static bool keeps_unmatched(dt_join_kind kind, int side) {
    if (kind == DT_JOIN_INNER || kind == DT_JOIN_FULL) return kind == DT_JOIN_FULL;
    return (kind == DT_JOIN_RIGHT) == (side == DT_RIGHT);
}

static dt_node **join_filter_target(dt_node *node, const dt_expr *condition) {
    dt_join_kind kind = ((join_node *)node)->joining.kind;
    for (int side = DT_LEFT; side <= DT_RIGHT && dt_expr_can_move(condition); side++) {
        if (!keeps_unmatched(kind, !side) && dt_expr_fits(condition, &node->inputs[side]->schema)) {
            return &node->inputs[side];
        }
    }
    return NULL;
}

static dt_node *prune_join(dt_plan *plan, dt_node *node, bool order_matters) {
    (void)order_matters;
    const dt_joining *joining = &((join_node *)node)->joining;
    if (!dt_needed_columns(plan, &node->schema, &node->schema)) return NULL;
    if (joining->condition) dt_need_expr(plan, joining->condition);
    for (int side = DT_LEFT; side <= DT_RIGHT; side++) {
        dt_need_keys(plan, joining->keys[side]);
        node->inputs[side] = dt_prune(plan, node->inputs[side], false);
        if (!node->inputs[side]) return NULL;
    }
    return node;
}

/* If `side` is hashed by some of its keys, sets `shuffle` to what places the other side's rows beside their matches. */
static bool match_placement(dt_plan *plan, const join_node *join, int side, dt_shuffle *shuffle) {
    const dt_flow *flow = &join->node.inputs[side]->flow;
    const dt_keys *keys = join->joining.keys;
    if (!dt_flow_keeps_together(flow, keys[side]) || flow->placement == DT_PLACE_RANGE) return false;
    *shuffle = (dt_shuffle){flow->placement, .partition_count = flow->partition_count};
    for (uint32_t i = 0; i < flow->keys.count; i++) {
        uint32_t at = 0;
        while (keys[side].items[at].column != flow->keys.items[i].column) at++;
        if (!dt_keys_add(plan, &shuffle->keys, keys[!side].items[at])) return false;
    }
    return true;
}

static dt_node *place_by(dt_plan *plan, dt_node *input, dt_shuffle shuffle) {
    return dt_flow_is_placed_by(&input->flow, &shuffle) ? input : dt_node_shuffle(plan, input, shuffle);
}

static bool are_placed_alike(dt_plan *plan, const join_node *join) {
    dt_shuffle shuffle;
    return match_placement(plan, join, DT_LEFT, &shuffle) &&
           dt_flow_is_placed_by(&join->node.inputs[DT_RIGHT]->flow, &shuffle);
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
    uint32_t count = dt_choose_partition_count(plan, wider, inputs[build]->flow.size);
    for (int side = build, done = 0; done < 2; side = !side, done++) {
        shuffle = (dt_shuffle){DT_PLACE_HASH, join->joining.keys[side], .partition_count = count};
        inputs[side] = place_by(plan, inputs[side], shuffle);
    }
}

static void broadcast_build_side(dt_plan *plan, join_node *join, int build) {
    dt_node **inputs = join->node.inputs;
    if (keeps_unmatched(join->joining.kind, build)) inputs[!build] = dt_node_gather(plan, inputs[!build], false);
    if (!inputs[!build]) return;
    uint32_t most_readers = inputs[!build]->flow.partition_count;
    inputs[build] =
        dt_node_shuffle(plan, inputs[build], (dt_shuffle){.partition_count = 1, .read_count = most_readers});
    join->is_broadcast = true;
}

static bool should_broadcast(dt_plan *plan, const join_node *join, int build) {
    const dt_joining *joining = &join->joining;
    if (joining->keys[DT_LEFT].count == 0 || joining->strategy == DT_JOIN_BY_BROADCAST) return true;
    if (joining->strategy != DT_JOIN_AUTO || are_placed_alike(plan, join)) return false;
    if (keeps_unmatched(joining->kind, build) && join->node.inputs[!build]->flow.task_count > 1) return false;
    return join->node.inputs[build]->flow.size <= dt_memory_limit(plan->context->memory) / 32; /* It is only a guess. */
}

static dt_flow flow_of_join(const join_node *join, int build) {
    dt_join_kind kind = join->joining.kind;
    const dt_flow *built = &join->node.inputs[build]->flow;
    const dt_flow *probed = &join->node.inputs[!build]->flow;
    /* Unmatched rows have NULL for the other side's keys, which therefore no longer say where a row is. */
    dt_flow flow = keeps_unmatched(kind, build) && !join->is_broadcast ? *built : *probed;
    if (kind == DT_JOIN_FULL && flow.partition_count > 1) flow.is_placed = false;
    flow.is_ordered = flow.is_labelled = false;
    flow.size = DT_MIN(built->size + probed->size, DT_UNKNOWN_SIZE);
    /* Lanes would build a broadcast table over and over. */
    flow.is_staged = !join->is_broadcast && built->is_staged && probed->is_staged;
    if (join->is_broadcast) return flow;
    flow.task_count = DT_MAX(built->task_count, probed->task_count);
    flow.from_channel = built->from_channel || probed->from_channel;
    return flow;
}

static bool fill_spec(dt_plan *plan, join_node *join, int build) {
    const dt_joining *joining = &join->joining;
    join->spec = (dt_join_spec){.kind = joining->kind,
                                .key_count = joining->keys[DT_LEFT].count,
                                .nulls_match = joining->nulls_match,
                                .condition = joining->condition,
                                .output = &join->node.schema,
                                .build_side = build};
    for (int side = DT_LEFT; side <= DT_RIGHT; side++) {
        uint32_t *positions = dt_arena_alloc(&plan->arena, join->spec.key_count, sizeof *positions);
        if (!positions || !join->node.inputs[side]) return false;
        const dt_schema *schema = &join->node.inputs[side]->schema;
        for (uint32_t i = 0; i < join->spec.key_count; i++) {
            positions[i] = dt_schema_find_id(schema, joining->keys[side].items[i].column);
        }
        join->spec.inputs[side] = schema;
        join->spec.keys[side] = positions;
    }
    return true;
}

static bool merges(const join_node *join) { return join->joining.strategy == DT_JOIN_BY_MERGE && !join->is_broadcast; }

static dt_node *distribute_join(dt_plan *plan, dt_node *node) {
    join_node *join = (join_node *)node;
    int build = node->inputs[DT_LEFT]->flow.size < node->inputs[DT_RIGHT]->flow.size / 2 ? DT_LEFT : DT_RIGHT;
    if (should_broadcast(plan, join, build)) {
        broadcast_build_side(plan, join, build);
    } else {
        partition_both_sides(plan, join, build);
        dt_link *probed = node->inputs[!build] ? node->inputs[!build]->link : NULL;
        if (probed && join->joining.strategy == DT_JOIN_AUTO) probed->joined_to = node->inputs[build];
    }
    for (int side = DT_LEFT; side <= DT_RIGHT && merges(join); side++) {
        node->inputs[side] = dt_node_sort_as_built(plan, node->inputs[side], join->joining.keys[side]);
    }
    join->history = dt_arena_alloc(&plan->arena, 1, sizeof *join->history);
    if (!join->history || !fill_spec(plan, join, build)) return NULL;
    node->flow = flow_of_join(join, build);
    join->gauge.probe_side = !build;
    if (!join->spec.key_count && !join->spec.condition && join->spec.kind == DT_JOIN_INNER) node->gauge = &join->gauge;
    return dt_node_by_parts(plan, node);
}

/* Whether more than half of the other partitions have less than a fifth of these bytes. */
static bool dwarfs_the_median(const dt_node *input, uint64_t bytes) {
    uint32_t count = input->flow.partition_count;
    uint32_t dwarfed = 0;
    for (uint32_t i = 0; i < count; i++) dwarfed += 5 * dt_node_staged_bytes(input, i, i + 1) < bytes;
    return dwarfed > count / 2;
}

static void note_skew(const join_node *join, dt_assignment work, const uint64_t bytes[2], int build) {
    enum { MOST_PARTITIONS_COMPARED = 1024 };
    const dt_node *large = join->node.inputs[!build];
    if (work.end - work.first > 1 || large->flow.partition_count > MOST_PARTITIONS_COMPARED) return;
    if (bytes[!build] <= 4 * dt_lane_bytes(work.share) || !dwarfs_the_median(large, bytes[!build])) return;
    dt_plan_decide(work.plan, "split_skew", dt_node_first_link(large),
                   "partition %u has %s, which go a batch at a time past the %s of the other side",
                   (unsigned)work.first, dt_spell_size(bytes[!build]).text, dt_spell_size(bytes[build]).text);
}

/* Where both sides are staged, each lane builds the side that is really the smaller. So the large side of a skewed
 * partition is never held, whichever side the plan has. Any kind of join can build either side. */
static int choose_build_side(const join_node *join, dt_assignment work) {
    int planned = join->spec.build_side;
    if (!work.plan->settings.adaptive || !join->node.flow.is_staged || merges(join)) return planned;
    uint64_t bytes[2];
    for (int side = DT_LEFT; side <= DT_RIGHT; side++) {
        bytes[side] = dt_node_staged_bytes(join->node.inputs[side], work.first, work.end);
    }
    int build = bytes[planned] != DT_UNKNOWN_SIZE && bytes[!planned] < bytes[planned] / 2 ? !planned : planned;
    if (build != planned && !join->history->has_swapped) {
        join->history->has_swapped = true;
        dt_plan_decide(work.plan, "swap_build_side", dt_node_first_link(join->node.inputs[build]),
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
        if (inputs[side] && node->gauge && side == node->gauge->probe_side) {
            inputs[side] = dt_stopwatch_new(work.context, &node->gauge->probed, inputs[side]);
        }
    }
    if (inputs[DT_LEFT] && inputs[DT_RIGHT]) {
        dt_operator *rows =
            (merges(join) ? dt_merge_join_new : dt_hash_join_new)(work.context, &spec, inputs[0], inputs[1]);
        return rows && node->gauge ? dt_stopwatch_new(work.context, &node->gauge->given, rows) : rows;
    }
    dt_operator_free(inputs[DT_LEFT]);
    dt_operator_free(inputs[DT_RIGHT]);
    return NULL;
}

static void explain_join(const dt_node *node, dt_string *text) {
    static const char *const kinds[] = {"inner", "left", "right", "full", "semi", "anti"};
    const join_node *join = (const join_node *)node;
    const dt_join_spec *spec = &join->spec;
    dt_string_format(text, " (%s, %s", kinds[spec->kind],
                     merges(join)         ? "merge"
                     : join->is_broadcast ? "broadcast"
                                          : "hash");
    if (!merges(join)) dt_string_format(text, ", building the %s", spec->build_side == DT_LEFT ? "left" : "right");
    dt_string_append_text(text, ")");
    for (uint32_t i = 0; i < spec->key_count; i++) {
        dt_slice left = spec->inputs[DT_LEFT]->fields[spec->keys[DT_LEFT][i]].name;
        dt_slice right = spec->inputs[DT_RIGHT]->fields[spec->keys[DT_RIGHT][i]].name;
        dt_string_format(text, " %s %.*s = %.*s", i ? "and" : "on", DT_SLICE_ARGS(left), DT_SLICE_ARGS(right));
    }
    if (!spec->condition) return;
    dt_string_append_text(text, " where ");
    dt_expr_explain(spec->condition, text);
}

dt_node *dt_node_join(dt_plan *plan, dt_node *left, dt_node *right, const dt_joining *joining) {
    static const dt_node_class methods = {"join",
                                          2,
                                          true,
                                          join_filter_target,
                                          .prune = prune_join,
                                          .distribute = distribute_join,
                                          .build = build_join,
                                          .explain = explain_join};
    join_node *join = dt_node_new(plan, &methods, sizeof *join, left, right);
    if (!join) return NULL;
    join->joining = *joining;
    join->node.schema = (dt_schema){0};
    int last_side = joining->kind == DT_JOIN_SEMI || joining->kind == DT_JOIN_ANTI ? DT_LEFT : DT_RIGHT;
    for (int side = DT_LEFT; side <= last_side; side++) {
        if (!dt_plan_append_columns(plan, &join->node.schema, join->node.inputs[side]->schema)) return NULL;
    }
    return &join->node;
}
