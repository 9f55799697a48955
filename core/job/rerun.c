/* rerun.c: a pass forwards finds the outputs that are void, and a pass backwards the stages that someone still needs.
 *
 * A producer that runs again need not write the same blocks. So whatever was made from its old ones is void, and one
 * task stands in for its old self only if it is sure to be given the same rows. */
#include "job/rerun.h"

bool dt_node_is_opaque(const dt_node *node, const void *unused) {
    (void)unused;
    return node->call || node->reads_cache || (node->source && !node->source->is_identified);
}

static bool reads_an_exchange(const dt_node *node, const void *unused) {
    (void)unused;
    return node->exchange != NULL;
}

static bool reads_what_is_void(const dt_node *node, const void *lost) {
    return node->exchange &&
           (node->exchange->from->run->is_void || (node->exchange == lost && dt_exchange_lost_producer(lost, NULL)));
}

static bool is_whole(const dt_planned_exchange *exchange) {
    return exchange->run->live && exchange->from->run->state == DT_STAGE_DONE && !exchange->from->run->is_void &&
           dt_exchange_can_rewind(exchange->run->live);
}

/* Rows out of an exchange have no order, so a stage that reads one may distribute its own differently the next time. */
static bool may_get_other_rows(const dt_node *node, const void *unused) {
    if (!node->exchange || is_whole(node->exchange)) return false;
    return dt_node_has(node->exchange->from->root, reads_an_exchange, unused) ||
           dt_node_has(node->exchange->from->root, dt_node_is_opaque, unused);
}

static dt_rerun_scope scope_of_producers(const dt_planned_exchange *exchange) {
    const dt_stage *stage = exchange->from;
    if (!is_whole(exchange)) return DT_RERUN_ALL_TASKS;
    if (!dt_exchange_lost_producer(exchange, NULL)) return DT_RERUN_NONE;
    return stage->runs_alone && !dt_node_has(stage->root, may_get_other_rows, NULL) ? DT_RERUN_ONE_TASK
                                                                                    : DT_RERUN_ALL_TASKS;
}

static void call_on_producers(const dt_node *node) {
    for (uint32_t i = 0; i < node->methods->input_count; i++) call_on_producers(node->inputs[i]);
    if (node->exchange) node->exchange->from->run->rerun_scope = scope_of_producers(node->exchange);
}

static bool needs_input(const dt_stage *stage) {
    return stage->run->rerun_scope != DT_RERUN_NONE && stage->run->recorded_count < stage->task_count;
}

void dt_plan_choose_reruns(dt_plan *plan, const dt_planned_exchange *lost) {
    for (dt_stage *stage = plan->stages; stage; stage = stage->next) {
        stage->run->is_void =
            stage->run->state != DT_STAGE_WAITING && dt_node_has(stage->root, reads_what_is_void, lost);
        stage->run->rerun_scope = stage->output ? DT_RERUN_NONE : DT_RERUN_ALL_TASKS;
    }
    for (const dt_stage *stage = plan->last_stage; stage; stage = stage->previous) {
        if (needs_input(stage)) call_on_producers(stage->root);
    }
}

static bool reads_a_spent_source(const dt_node *node, const void *unused) {
    (void)unused;
    return node->source && node->source->was_scanned && !node->source->repeatable;
}

static bool calls_function(const dt_node *node, const void *unused) {
    (void)unused;
    return node->call != NULL;
}

const char *dt_stage_obstacle(const dt_stage *stage) {
    if (!needs_input(stage)) return NULL;
    if (stage->run->attempts > 0 && dt_node_has(stage->root, calls_function, NULL))
        return "would call a function twice for a row";
    return dt_node_has(stage->root, reads_a_spent_source, NULL) ? "cannot read its input twice" : NULL;
}

static bool can_be_staged(const dt_planned_exchange *exchange) {
    return exchange->spec.transport != DT_TRANSPORT_FILE && !exchange->has_own_mode;
}

bool dt_group_can_be_staged(const dt_plan *plan, const dt_stage *head) {
    for (const dt_stage *stage = plan->stages; stage != head; stage = stage->next) {
        if (stage->head == head && can_be_staged(stage->output)) return true;
    }
    return false;
}

void dt_plan_stage_the_rest(dt_plan *plan) {
    plan->settings.mode = DT_MODE_STAGED;
    plan->settings.mode_is_default = false;
    for (dt_stage *stage = plan->stages; stage->output; stage = stage->next) {
        if (stage->run->rerun_scope == DT_RERUN_NONE || !can_be_staged(stage->output)) continue;
        stage->output->spec.transport = DT_TRANSPORT_FILE;
        stage->output->reason = "the job has fallen back to staged";
    }
    dt_plan_form_groups(plan);
    dt_plan_admit(plan, NULL); /* Its groups have only become narrower. */
}
