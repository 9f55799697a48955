/* progress.c: how far a plan has run, as values handled over values to handle.
 * What a stage has still to read and write is projected from what it has done so far. */
#include "job/progress.h"

#include "physical/node.h"

typedef struct workload {
    double done, total;
    bool is_open_ended; /* A source has yet to show how long it is, so nothing can be said. */
} workload;

typedef struct intake {
    workload values, calls;
    double rows; /* That it will have read. */
} intake;

/* Handing a value to a script's function and back, against moving it in the engine. */
enum { CALL_COST = 12 };

static double fraction(double done, double total) { return done < total ? done / total : total > 0; }

static void add_source(const dt_node *node, intake *sum) {
    const dt_source *source = node->source;
    double values = (source->size ? (double)source->size / DT_GUESSED_VALUE_BYTES : (double)source->value_count) + 1;
    sum->values.is_open_ended |= !source->size && !source->value_count;
    double columns = DT_MAX(source->schema.count, 1);
    /* A column that is not used is still scanned, at about a third of the cost. */
    double cost = values * (1 + 2 * node->schema.count / columns) / 3;
    sum->values.total += cost;
    sum->values.done += cost * fraction((double)source->done, (double)source->total);
    sum->rows += values / columns;
}

/* `sum` has the function's input. Behind a sort, its work starts only when that has all been read. */
static void add_calls(const dt_node *node, intake *sum) {
    const dt_call_spec *spec = node->call;
    bool comes_later = node->inputs[0]->distribution.is_deferred;
    if (comes_later && spec->call.shape == DT_CALL_REDUCE) return; /* The combiner has done most of it. */
    double cost = CALL_COST * sum->rows * (node->inputs[0]->schema.count + 1);
    sum->calls.total += cost;
    sum->calls.done += cost * (comes_later ? fraction((double)spec->shown_rows, sum->rows)
                                           : fraction(sum->values.done, sum->values.total));
}

/* A limit ends its input early, at the pace that its rows have come so far. */
static void cut_to_limit(const dt_node *node, intake *sum) {
    double wanted = (double)node->limit * node->distribution.task_count;
    double part = fraction((double)node->counter->given.rows, wanted);
    sum->rows = sum->values.is_open_ended ? wanted : DT_MIN(sum->rows, wanted);
    if (part == 0) return;
    sum->values.is_open_ended = false;
    sum->values.total = DT_MIN(sum->values.total, sum->values.done / part);
    sum->calls.total = DT_MIN(sum->calls.total, sum->calls.done / part);
}

/* One batch of the probe side may be most of a cross join's work, so that goes by the pairs that it has given. */
static void add_pairs(const dt_node *node, const intake sides[2], intake *sum) {
    const dt_progress_counter *counter = node->counter;
    const intake *probe = &sides[node->probe_side];
    double part = fraction(probe->values.done, probe->values.total);
    double built = DT_MAX(sides[!node->probe_side].rows, 1.0);
    /* Until the probing starts, the planner's estimate tells a side that is one row of totals from one that is not. */
    sum->rows = part > 0 ? (double)counter->probed.rows / part * built
                         : probe->rows * DT_MIN(built, node->inputs[!node->probe_side]->distribution.rows);
    sum->values.total += sum->rows * (node->schema.count + 1);
    sum->values.done += DT_MIN((double)counter->given.rows, sum->rows) * (node->schema.count + 1);
}

static void add_workload(workload *sum, const workload *more) {
    sum->done += more->done;
    sum->total += more->total;
    sum->is_open_ended |= more->is_open_ended;
}

/* `sum` starts as {0}. */
static void measure_intake(const dt_node *node, intake *sum) {
    intake inputs[2] = {0};
    for (uint32_t i = 0; i < node->methods->input_count; i++) {
        measure_intake(node->inputs[i], &inputs[i]);
        add_workload(&sum->values, &inputs[i].values);
        add_workload(&sum->calls, &inputs[i].calls);
        sum->rows += inputs[i].rows;
    }
    if (node->counter && node->methods->input_count == 1) cut_to_limit(node, sum);
    if (node->counter && node->methods->input_count == 2) add_pairs(node, inputs, sum);
    if (node->source) add_source(node, sum);
    if (node->call) add_calls(node, sum);
    if (!node->exchange) return;
    double rows = node->exchange->from->run->expected_rows;
    double read = (double)node->exchange->run->reading.rows / node->exchange->spec.read_count;
    sum->values.total += rows * (node->schema.count + 1);
    sum->values.done += DT_MIN(read, rows) * (node->schema.count + 1);
    sum->rows += rows;
}

static double expect_rows(const dt_stage *stage, intake in) {
    double given = (double)stage->run->producing.rows;
    double part = fraction(in.values.done, in.values.total);
    if (stage->run->state == DT_STAGE_DONE) return given;
    if (part == 0) return in.rows;
    if (stage->root->distribution.is_deferred) return DT_MAX(given, (double)stage->run->rows_in / part);
    return given / part;
}

static void add_plan(const dt_plan *plan, workload *all) {
    for (dt_stage *stage = plan->stages; stage; stage = stage->next) {
        intake in = {0};
        measure_intake(stage->root, &in);
        stage->run->expected_rows = expect_rows(stage, in);
        bool is_done = stage->run->state == DT_STAGE_DONE;
        double width = stage->root->schema.count + 1;
        all->total += in.values.total + in.calls.total + stage->run->expected_rows * width;
        all->done += is_done ? in.values.total + in.calls.total : in.values.done + in.calls.done;
        all->done += (double)stage->run->producing.rows * width;
        all->is_open_ended |= in.values.is_open_ended && !is_done;
    }
}

static double part_done(workload all) { return all.is_open_ended ? 0 : fraction(all.done, all.total); }

double dt_plan_own_progress(const dt_plan *plan) {
    workload own = {0};
    add_plan(plan, &own);
    return part_done(own);
}

double dt_plan_progress(const dt_plan *plan) {
    workload all = {0};
    for (; plan; plan = plan->earlier) add_plan(plan, &all);
    return part_done(all);
}
