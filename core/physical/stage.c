/* stage.c: stages, and the groups that they form. */
#include "physical/node.h"

/* `by_group` leaves an exchange to a reader whose group runs later. */
static void claim_exchanges(const dt_node *node, dt_stage *stage, bool by_group) {
    if (node->exchange && !(by_group && node->exchange->to->group > stage->group)) node->exchange->to = stage;
    for (uint32_t i = 0; i < node->methods->input_count; i++) claim_exchanges(node->inputs[i], stage, by_group);
}

dt_stage *dt_stage_new(dt_plan *plan, dt_node *root) {
    dt_stage *stage = root ? dt_arena_alloc(&plan->arena, 1, sizeof *stage) : NULL;
    dt_stage_run *run = stage ? dt_arena_alloc(&plan->arena, 1, sizeof *run) : NULL;
    if (!run) return NULL;
    dt_stage *previous = plan->last_stage;
    const dt_stage *before = previous || !plan->earlier ? previous : plan->earlier->last_stage;
    *stage = (dt_stage){.id = before ? before->id + 1 : 0,
                        .root = root,
                        .task_count = root->distribution.task_count,
                        .previous = previous,
                        .run = run};
    *(previous ? &previous->next : &plan->stages) = stage;
    plan->last_stage = stage;
    return stage;
}

static uint32_t count_exchanges(const dt_node *node) {
    uint32_t count = node->exchange != NULL;
    for (uint32_t i = 0; i < node->methods->input_count && count < 2; i++) count += count_exchanges(node->inputs[i]);
    return count; /* Or at least 2. */
}

/* Rows that are kept after they have been read let one producer run again alone, but cost memory or disk. With one task
 * to a stage and blocks in memory that would buy little, unless the reader has other inputs: when it starts over for
 * one's lost block, it reads the others again without their producers. */
static void choose_retained_exchanges(dt_plan *plan) {
    const dt_plan_settings *settings = &plan->settings;
    bool retains_all = settings->shuffle_to_disk || settings->map_tasks > 1 || settings->reduce_tasks > 1;
    for (dt_stage *stage = plan->stages; stage && stage->output && settings->max_attempts > 1; stage = stage->next) {
        if (retains_all || count_exchanges(stage->output->to->root) > 1) stage->output->spec.is_retained = true;
    }
}

/* Groups are numbered, and run, in the order of their heads, so a staged exchange ends before its readers start. */
void dt_plan_form_groups(dt_plan *plan) {
    for (dt_stage *stage = plan->stages; stage; stage = stage->next) claim_exchanges(stage->root, stage, false);
    choose_retained_exchanges(plan);
    for (dt_stage *stage = plan->last_stage; stage; stage = stage->previous) {
        bool is_head = !stage->output || stage->output->spec.transport == DT_TRANSPORT_FILE;
        stage->head = is_head ? stage : stage->output->to->head;
        stage->head->runs_alone = is_head;
    }
    uint32_t group_count = plan->earlier ? plan->earlier->last_stage->group + 1 : 0;
    for (dt_stage *head = plan->stages; head; head = head->next) {
        if (head->head == head) head->group = group_count++;
    }
    for (dt_stage *stage = plan->stages; stage; stage = stage->next) stage->group = stage->head->group;
    for (dt_stage *stage = plan->stages; stage; stage = stage->next) claim_exchanges(stage->root, stage, true);
}

dt_operator *dt_stage_build(dt_plan *plan, dt_stage *stage, uint32_t task) {
    uint32_t partitions = stage->root->distribution.partition_count;
    dt_assignment work = {plan, plan->context, stage->share, dt_piece_start(partitions, stage->task_count, task),
                          dt_piece_start(partitions, stage->task_count, task + 1)};
    dt_operator *rows = dt_node_build(stage->root, work);
    return rows ? dt_stopwatch_new(plan->context, &stage->run->producing, rows) : NULL;
}
