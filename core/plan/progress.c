/* progress.c: how far a plan has run, by how much of its input each stage has read. */
#include "plan/node.h"

typedef struct reading {
    double done, total; /* In estimated bytes. */
} reading;

static double stage_progress(const dt_stage *stage);

static double fraction(uint64_t done, uint64_t total) {
    return done < total ? (double)done / (double)total : total > 0;
}

static double link_progress(const dt_link *link) {
    uint64_t rows = dt_link_stats(link)->rows;
    if (link->spec.transport == DT_TRANSPORT_CHANNEL) return stage_progress(link->from);
    return link->from->state == DT_STAGE_DONE ? fraction(link->reading.rows, rows * link->spec.read_count) : 0;
}

static void add_reading(const dt_node *node, reading *sum) {
    for (uint32_t i = 0; i < node->methods->input_count; i++) add_reading(node->inputs[i], sum);
    if (!node->link && !node->source) return;
    double size = (double)DT_MIN(node->flow.size, UINT64_C(1) << 40) + 1;
    sum->total += size;
    sum->done += size * (node->link ? link_progress(node->link) : fraction(node->source->done, node->source->total));
}

static double stage_progress(const dt_stage *stage) {
    if (stage->state != DT_STAGE_RUNNING) return stage->state == DT_STAGE_DONE;
    reading sum = {0};
    add_reading(stage->root, &sum);
    return sum.total > 0 ? sum.done / sum.total : 0;
}

double dt_plan_progress(const dt_plan *plan) {
    double done = 0;
    for (const dt_stage *stage = plan->stages; stage; stage = stage->next) done += stage_progress(stage);
    return plan->last_stage ? done / (plan->last_stage->id + 1) : 0;
}
