/* merge_runs.c: only neighbours are merged, which keeps equal rows in order.
 *
 * While runs come, a level that has twice what one pass takes sends its oldest to the next level. So the runs number
 * the logarithm of the input, and the oldest are the longest. At the end, passes work back from the newest, and stop
 * as soon as one more can take all that is left. */
#include "ops/sort/merge_runs.h"

#include "ops/sort/merge_tree.h"

typedef struct run_reader {
    dt_operator op;
    dt_spool *spool;
} run_reader;

static dt_poll run_reader_next(dt_operator *op, dt_fuel *fuel, dt_batch **out) {
    return dt_spool_pop(((run_reader *)op)->spool, fuel, out);
}

static void run_reader_clear(dt_operator *op) { dt_spool_free(((run_reader *)op)->spool); }

void dt_runs_clear(dt_runs *runs) {
    for (uint32_t i = 0; i < runs->count; i++) dt_spool_free(runs->runs[i].spool);
    dt_free(runs->runs);
    dt_spool_free(runs->open.spool);
    dt_operator_free(runs->pass);
    dt_operator_free(runs->last_pass);
}

size_t dt_merge_room(const dt_context *context, const dt_sort_spec *spec) {
    return spec->share - DT_MIN(context->batch_bytes, spec->share / 4);
}

size_t dt_runs_batch_bytes(const dt_runs *runs) {
    size_t share = runs->spec->share;
    return dt_clamp(share / 256, DT_MIN(share / 16, 16 * DT_KIB), runs->context->batch_bytes);
}

bool dt_runs_write(dt_runs *runs, dt_batch *batch) {
    dt_sorted_run *run = &runs->open;
    if (!run->spool) run->spool = dt_spool_new(runs->context);
    if (!run->spool) {
        dt_batch_free(batch);
        return false;
    }
    size_t weight = dt_batch_bytes(batch) + DT_MERGE_INPUT_BYTES;
    size_t least_weight = dt_merge_room(runs->context, runs->spec) / DT_MAX_SOURCES + 1; /* Bounds a pass's inputs. */
    run->weight = DT_MAX(run->weight, DT_MAX(weight, least_weight));
    dt_spool_push(run->spool, batch);
    return true;
}

bool dt_runs_end_run(dt_runs *runs) {
    if (!runs->open.spool) return true;
    if (!runs->runs || dt_block_size(runs->runs) < (runs->count + 1) * sizeof(dt_sorted_run)) {
        dt_sorted_run *grown =
            dt_resize(runs->context->memory, runs->runs, (runs->count + 4) * sizeof(dt_sorted_run) * 2);
        if (!grown) return false;
        runs->runs = grown;
    }
    uint32_t place = runs->pass ? runs->place : runs->count;
    memmove(runs->runs + place + 1, runs->runs + place, (runs->count++ - place) * sizeof(dt_sorted_run));
    runs->runs[place] = runs->open;
    runs->open = (dt_sorted_run){0};
    return true;
}

dt_poll dt_runs_write_all(dt_runs *runs, dt_operator *input, dt_fuel *fuel) {
    dt_batch *batch;
    dt_poll poll;
    while ((poll = dt_pull(input, fuel, &batch)) == DT_POLL_READY) {
        if (!dt_runs_write(runs, batch)) return dt_poll_no_memory(runs->context);
    }
    if (poll != DT_POLL_DONE) return poll;
    return dt_runs_end_run(runs) ? DT_POLL_READY : dt_poll_no_memory(runs->context);
}

/* Takes those runs out of the list, and returns their merge. */
static dt_operator *merge_of(dt_runs *runs, uint32_t first, uint32_t end, dt_fuel *fuel) {
    static const dt_operator_class methods = {.next = run_reader_next, .clear = run_reader_clear};
    dt_operator *tree = dt_merge_tree_new(runs->context, runs->spec, end - first);
    if (!tree) return NULL;
    for (uint32_t i = first; i < end; i++) {
        run_reader *reader = dt_operator_new(runs->context, &methods, sizeof *reader, NULL, NULL);
        if (!reader) {
            dt_operator_free(tree);
            return NULL;
        }
        reader->spool = runs->runs[i].spool;
        runs->runs[i].spool = NULL;
        dt_merge_tree_add(tree, &reader->op);
    }
    memmove(runs->runs + first, runs->runs + end, (runs->count - end) * sizeof(dt_sorted_run));
    runs->count -= end - first;
    dt_burn(fuel, UINT64_C(300) * (end - first));
    return tree;
}

static dt_poll start_pass(dt_runs *runs, uint32_t first, uint32_t end, dt_fuel *fuel) {
    runs->open.level = runs->runs[first].level + 1;
    runs->place = first;
    runs->pass = merge_of(runs, first, end, fuel);
    if (!runs->pass) return dt_poll_no_memory(runs->context);
    dt_merge_tree_set_batch_bytes(runs->pass, dt_runs_batch_bytes(runs));
    return DT_POLL_READY;
}

static dt_poll finish_pass(dt_runs *runs, dt_fuel *fuel) {
    dt_poll poll = runs->pass ? dt_runs_write_all(runs, runs->pass, fuel) : DT_POLL_READY;
    if (poll != DT_POLL_READY) return poll;
    dt_operator_free(runs->pass);
    runs->pass = NULL;
    return DT_POLL_READY;
}

/* Where a pass from `first` must end. It takes two runs, if there are two, whatever they weigh. */
static uint32_t end_of_pass(const dt_runs *runs, uint32_t first) {
    uint64_t room = dt_merge_room(runs->context, runs->spec);
    uint64_t weight = 0;
    uint32_t end = first;
    while (end < runs->count && ((weight += runs->runs[end].weight) <= room || end < first + 2)) end++;
    return end;
}

/* The first run of a level that has more than two passes would take, or the count of runs. */
static uint32_t find_crowded_level(const dt_runs *runs) {
    for (uint32_t first = 0; first < runs->count; first++) {
        uint32_t level = runs->runs[first].level;
        if (first > 0 && runs->runs[first - 1].level == level) continue;
        uint32_t beyond = end_of_pass(runs, end_of_pass(runs, first));
        if (beyond < runs->count && runs->runs[beyond].level == level) return first;
    }
    return runs->count;
}

dt_poll dt_runs_thin_out(dt_runs *runs, dt_fuel *fuel) {
    dt_poll poll;
    while ((poll = finish_pass(runs, fuel)) == DT_POLL_READY) {
        uint32_t first = find_crowded_level(runs);
        dt_burn(fuel, UINT64_C(4) * runs->count);
        if (first == runs->count) break;
        if (start_pass(runs, first, end_of_pass(runs, first), fuel) == DT_POLL_FAILED) return DT_POLL_FAILED;
    }
    return poll;
}

/* Merges the runs before the last pass's, as many as fit but no more than is needed. */
static dt_poll start_closing_pass(dt_runs *runs, dt_fuel *fuel) {
    uint64_t room = dt_merge_room(runs->context, runs->spec);
    uint64_t total = 0;
    for (uint32_t i = 0; i < runs->count; i++) total += runs->runs[i].weight;
    uint32_t end = runs->place >= 2 ? runs->place : runs->count;
    uint32_t first = end - 2;
    uint64_t weight = (uint64_t)runs->runs[first].weight + runs->runs[first + 1].weight;
    uint64_t merged_weight = 2 * dt_runs_batch_bytes(runs);
    while (first > 0 && total - weight + merged_weight > room && weight + runs->runs[first - 1].weight <= room) {
        weight += runs->runs[--first].weight;
    }
    return start_pass(runs, first, end, fuel);
}

dt_poll dt_runs_next(dt_runs *runs, dt_fuel *fuel, dt_batch **out) {
    if (!runs->pass) runs->place = 0;
    while (!runs->last_pass) {
        dt_poll poll = finish_pass(runs, fuel);
        if (poll != DT_POLL_READY) return poll;
        if (!runs->count) return DT_POLL_DONE;
        if (end_of_pass(runs, 0) < runs->count) {
            if (start_closing_pass(runs, fuel) == DT_POLL_FAILED) return DT_POLL_FAILED;
            continue;
        }
        runs->last_pass = merge_of(runs, 0, runs->count, fuel);
        if (!runs->last_pass) return dt_poll_no_memory(runs->context);
    }
    return dt_pull(runs->last_pass, fuel, out);
}
