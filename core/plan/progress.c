/* progress.c: how far a plan has run, as values handled over values to handle.
 * What a stage has still to read and write is projected from what it has done so far. */
#include "plan/node.h"

typedef struct workload {
    double done, total;
} workload;

typedef struct intake {
    workload values;
    double rows; /* That it will have read. */
} intake;

/* For a source that has given no row yet. */
enum { GUESSED_VALUE_BYTES = 8 };

static double fraction(double done, double total) { return done < total ? done / total : total > 0; }

static void add_source(const dt_node *node, intake *sum) {
    const dt_source *source = node->source;
    double values = (double)source->size / GUESSED_VALUE_BYTES + 1;
    double columns = DT_MAX(source->schema.count, 1);
    /* A column that is not used is still scanned, at about a third of the cost. */
    double cost = values * (1 + 2 * node->schema.count / columns) / 3;
    sum->values.total += cost;
    sum->values.done += cost * fraction((double)source->done, (double)source->total);
    sum->rows += values / columns;
}

static void add_intake(const dt_node *node, intake *sum) {
    for (uint32_t i = 0; i < node->methods->input_count; i++) add_intake(node->inputs[i], sum);
    if (node->source) add_source(node, sum);
    if (!node->link) return;
    double rows = node->link->from->expected_rows;
    double read = (double)node->link->reading.rows / node->link->spec.read_count;
    sum->values.total += rows * (node->schema.count + 1);
    sum->values.done += DT_MIN(read, rows) * (node->schema.count + 1);
    sum->rows += rows;
}

static double expect_rows(const dt_stage *stage, intake in) {
    double given = (double)stage->producing.rows;
    double part = fraction(in.values.done, in.values.total);
    if (stage->state == DT_STAGE_DONE) return given;
    if (part == 0) return in.rows;
    if (stage->root->flow.is_deferred) return DT_MAX(given, (double)stage->rows_in / part);
    return given / part;
}

double dt_plan_progress(dt_plan *plan) {
    workload all = {0};
    for (dt_stage *stage = plan->stages; stage; stage = stage->next) {
        intake in = {0};
        add_intake(stage->root, &in);
        stage->expected_rows = expect_rows(stage, in);
        double width = stage->root->schema.count + 1;
        all.total += in.values.total + stage->expected_rows * width;
        all.done += stage->state == DT_STAGE_DONE ? in.values.total : in.values.done;
        all.done += (double)stage->producing.rows * width;
    }
    return fraction(all.done, all.total);
}
