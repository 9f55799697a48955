/* inner.c: running an inner plan from inside a task of the next one.
 * Each pull is worth one quantum of it, and only while no rows wait, so its sinks never have to. */
#include "job/inner.h"

#include "job/progress.h"
#include "ops/reshape/pivot.h"
#include "physical/node.h"
#include "storage/spool.h"

enum { PROGRESS_STEPS = 1000 };

struct dt_inner {
    dt_source source;
    dt_plan plan;
    dt_run run;
    dt_scheduler scheduler;
    dt_spool *rows;
    bool is_shared, has_ended, gave_rows;
    dt_pivot_values values; /* Of a pivot. Otherwise it has no arena. */
    dt_inner *older;
};

/* An operator of any of the three kinds here. */
typedef struct inner_operator {
    dt_operator op;
    dt_inner *inner;
    dt_scan_spec spec;
    dt_spool_cursor *cursor;
} inner_operator;

static inner_operator *new_operator(dt_inner *inner, const dt_operator_class *methods, dt_operator *input) {
    inner_operator *made = dt_operator_new(inner->source.context, methods, sizeof *made, input, NULL);
    if (made) made->inner = inner;
    return made;
}

/* ---- Running ---- */

static dt_poll sink_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    (void)out;
    dt_inner *inner = ((inner_operator *)op)->inner;
    dt_batch *batch;
    dt_poll poll = dt_pull(op->inputs[0], fuel, &batch);
    if (poll != DT_POLL_READY) return poll;
    dt_spool_push(inner->rows, batch);
    inner->gave_rows = true;
    return DT_POLL_YIELD;
}

static dt_operator *make_sink(dt_run *run, dt_operator *rows) {
    static const dt_operator_class methods = {.next = sink_next};
    dt_inner *inner = DT_CONTAINER_OF(run, dt_inner, run);
    if (inner->values.arena) rows = dt_pivot_finder_new(inner->source.context, &inner->values, rows);
    return rows ? (dt_operator *)new_operator(inner, &methods, rows) : NULL;
}

/* READY after any progress. Buffers spill only between the quanta of the outermost scheduler, which all fuel being
 * burnt leads back to. */
static dt_poll run_quantum(dt_inner *inner, dt_fuel *fuel) {
    dt_context *context = inner->source.context;
    dt_task *outer = context->task;
    /* Not the host's steps, whose length would then decide whether the outer task waits. */
    dt_scheduler_begin_step(&inner->scheduler);
    dt_poll poll;
    do {
        poll = dt_run_resume(&inner->run);
    } while (poll == DT_POLL_YIELD && inner->scheduler.is_idling);
    context->task = outer;
    if (poll != DT_POLL_YIELD && poll != DT_POLL_DONE) return poll;
    dt_burn(fuel, DT_QUANTUM_FUEL);
    if (poll == DT_POLL_DONE) {
        inner->has_ended = true;
        inner->plan.pool_bytes = 0;
    }
    return DT_POLL_READY;
}

static dt_poll starter_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    (void)out;
    dt_inner *inner = ((inner_operator *)op)->inner;
    if (inner->has_ended || (inner->gave_rows && !inner->is_shared && !inner->values.arena)) {
        inner->source.schema = inner->plan.schema;
        return DT_POLL_DONE;
    }
    dt_poll poll = run_quantum(inner, fuel);
    return poll == DT_POLL_READY ? DT_POLL_YIELD : poll;
}

dt_operator *dt_inners_start(dt_inners *inners) {
    static const dt_operator_class methods = {.next = starter_next};
    dt_inner *inner = inners->newest;
    uint64_t size = dt_node_bytes(inner->plan.last_stage->root);
    inner->source.size = size < DT_UNKNOWN_SIZE ? size : 0;
    inner->run = (dt_run){&inner->plan, &inner->scheduler, .make_sink = make_sink};
    return (dt_operator *)new_operator(inner, &methods, NULL);
}

/* ---- As a source ---- */

static dt_poll next_batch(inner_operator *scan, dt_fuel *fuel, dt_batch **out) {
    dt_inner *inner = scan->inner;
    if (scan->cursor) return dt_spool_cursor_next(scan->cursor, fuel, out);
    if (dt_spool_rows(inner->rows) == 0 && !inner->has_ended) {
        dt_poll poll = run_quantum(inner, fuel);
        if (poll != DT_POLL_READY) return poll;
        if (dt_spool_rows(inner->rows) == 0) return DT_POLL_YIELD;
    }
    return dt_spool_pop(inner->rows, fuel, out);
}

static dt_poll scan_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    inner_operator *scan = (inner_operator *)op;
    dt_batch *batch;
    dt_poll poll = next_batch(scan, fuel, &batch);
    if (poll != DT_POLL_READY) return poll;
    dt_source *source = &scan->inner->source;
    const dt_plan *plan = &scan->inner->plan;
    source->done = (uint64_t)(dt_plan_own_progress(plan) * PROGRESS_STEPS);
    source->value_count = (uint64_t)DT_MIN(plan->last_stage->run->expected_rows * source->schema.count, 1e18) + 1;
    *out = dt_batch_share(batch, scan->spec.columns, scan->spec.column_count);
    dt_batch_free(batch);
    return *out ? DT_POLL_READY : dt_poll_no_memory(op->context);
}

static void scan_clear(dt_operator *op) { dt_spool_cursor_free(((inner_operator *)op)->cursor); }

static dt_operator *start_scan(dt_source *source, const dt_scan_spec *spec) {
    static const dt_operator_class methods = {.next = scan_next, .clear = scan_clear, .starts_stage = true};
    dt_inner *inner = (dt_inner *)source;
    inner_operator *scan = new_operator(inner, &methods, NULL);
    if (!scan) return NULL;
    scan->spec = *spec;
    scan->cursor = inner->is_shared ? dt_spool_cursor_new(inner->rows) : NULL;
    if (scan->cursor || !inner->is_shared) return &scan->op;
    dt_operator_free(&scan->op);
    return NULL;
}

static void explain_inner(const dt_source *source, dt_string *text) {
    dt_string_format(text, "the rows of stage %u", (unsigned)((const dt_inner *)source)->plan.last_stage->id);
}

/* ---- The inner plans of a job ---- */

static void mark_entries(dt_inners *inners, dt_catalog *catalog, const dt_dataset *dataset, bool is_under_one) {
    dt_catalog_entry *entry = &catalog->entries[dt_catalog_find(catalog, dataset)];
    /* Each entry is visited at most twice: the second time when it turns out to be under an inner plan. */
    uint8_t visit = is_under_one ? 2 : 1;
    if (entry->cache || entry->visit >= visit) return;
    entry->visit = visit;
    bool needs_one = dt_dataset_hides_its_columns(dataset) || dt_dataset_finds_values(dataset) ||
                     entry->learns_decimals || (is_under_one && entry->uses > 1);
    inners->pending_count += needs_one && !entry->needs_inner;
    entry->needs_inner |= needs_one;
    for (uint32_t i = 0; i < dataset->verb->input_count; i++) {
        mark_entries(inners, catalog, dataset->inputs[i], is_under_one || needs_one);
    }
}

void dt_inners_find(dt_inners *inners, dt_catalog *catalog, const dt_dataset *root, bool learns_decimals) {
    for (uint32_t i = 0; i < catalog->count; i++) catalog->entries[i].can_learn_decimals = learns_decimals;
    mark_entries(inners, catalog, root, false);
}

static void free_newest(dt_inners *inners) {
    dt_inner *inner = inners->newest;
    inners->newest = inner->older;
    dt_plan_clear(&inner->plan);
    dt_spool_free(inner->rows);
    dt_free(inner);
}

bool dt_inners_find_more(dt_inners *inners, dt_catalog *catalog, const dt_dataset *root, const dt_plan *tried) {
    bool has_more = false;
    for (dt_catalog_entry *entry = catalog->entries; entry < catalog->entries + catalog->count; entry++) {
        has_more |= entry->learns_decimals && !entry->needs_inner;
        entry->visit = 0;
    }
    if (!has_more) return false;
    mark_entries(inners, catalog, root, false);
    if (!tried->inner_root) return true;
    /* The new ones are under the inner plan that was tried, and so come before it. */
    dt_catalog_entry *entry = &catalog->entries[dt_catalog_find(catalog, tried->inner_root)];
    entry->inner = NULL;
    entry->inner_plan = NULL;
    entry->found_values = NULL;
    inners->pending_count++;
    free_newest(inners);
    return true;
}

dt_plan *dt_inners_add(dt_inners *inners, dt_catalog *catalog, dt_context *context) {
    static const dt_source_class methods = {.scan = start_scan, .explain = explain_inner};
    dt_catalog_entry *lowest = NULL;
    for (dt_catalog_entry *entry = catalog->entries; entry < catalog->entries + catalog->count; entry++) {
        bool is_pending = entry->needs_inner && !entry->inner;
        if (is_pending && (!lowest || entry->dataset->depth < lowest->dataset->depth)) lowest = entry;
    }
    assert(lowest);
    dt_inner *inner = dt_alloc(context->memory, sizeof *inner);
    if (!inner) return NULL;
    *inner = (dt_inner){.source = {&methods, context, .split_count = 1, .total = PROGRESS_STEPS},
                        .plan = {.earlier = dt_inners_plan(inners), .inner_root = lowest->dataset},
                        .scheduler = {.context = context, .is_inner = true},
                        .rows = dt_spool_new(context),
                        .is_shared = lowest->uses > 1,
                        .older = inners->newest};
    inners->newest = inner;
    inners->pending_count--;
    lowest->inner = &inner->source;
    lowest->inner_plan = &inner->plan;
    if (dt_dataset_finds_values(lowest->dataset)) {
        inner->values.arena = &inner->plan.arena;
        lowest->found_values = &inner->values;
    }
    return inner->rows ? &inner->plan : NULL;
}

dt_plan *dt_inners_plan(const dt_inners *inners) { return inners->newest ? &inners->newest->plan : NULL; }

void dt_inners_visit_tasks(const dt_inners *inners, const dt_stage *stage, dt_task_visitor visit, void *context) {
    for (const dt_inner *inner = inners->newest; inner; inner = inner->older) {
        if (inner->run.plan) dt_run_visit_tasks(&inner->run, stage, visit, context);
    }
}

void dt_inners_explain_failure(const dt_inners *inners, dt_error *error) {
    for (const dt_inner *inner = inners->newest; inner && error->code == DT_BAD_EXPRESSION; inner = inner->older) {
        const dt_dataset *dataset = inner->plan.inner_root;
        if (!inner->has_ended || inner->gave_rows || !dt_dataset_hides_its_columns(dataset)) continue;
        dt_error_append(error,
                        "\nthe function of %s gave no rows to tell its columns by; declare them in its schema option",
                        dt_options_text(dataset->arguments, "name", dataset->verb->name).data);
        return;
    }
}

bool dt_inners_dismantle(dt_inners *inners) {
    for (dt_inner *inner = inners->newest; inner; inner = inner->older) {
        if (!inner->rows) continue;
        if (inner->run.plan && dt_run_dismantle(&inner->run)) return true;
        dt_spool_free(inner->rows);
        inner->rows = NULL;
        return true;
    }
    return false;
}

void dt_inners_clear(dt_inners *inners) {
    while (inners->newest) free_newest(inners);
}
