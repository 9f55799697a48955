/* spillable.c: choosing who spills, and freeing in slices. */
#include "sched/spillable.h"

#include "sched/trace.h"

void dt_spillable_init(dt_spillable *spillable, dt_context *context, dt_spillable_rank rank, dt_spill_function spill) {
    *spillable = (dt_spillable){.context = context, .spill = spill, .rank = rank};
}

void dt_spillable_set_bytes(dt_spillable *spillable, size_t bytes) {
    dt_spillable **first = &spillable->context->spillables->first[spillable->rank];
    if (bytes && !spillable->bytes) {
        spillable->previous = NULL;
        spillable->next = *first;
        if (*first) (*first)->previous = spillable;
        *first = spillable;
    } else if (!bytes && spillable->bytes) {
        *(spillable->previous ? &spillable->previous->next : first) = spillable->next;
        if (spillable->next) spillable->next->previous = spillable->previous;
    }
    spillable->bytes = bytes;
}

void dt_spillable_leave(dt_spillable *spillable) {
    if (!spillable->context) return;
    dt_spillable_set_bytes(spillable, 0);
    dt_spillable **spilling = &spillable->context->spillables->spilling[spillable->rank];
    if (*spilling == spillable) *spilling = NULL;
}

/* Outsize rows can keep a small budget tight for good, and blocks of a few rows each would then slow a job tenfold. */
static dt_spillable *candidates(const dt_spillables *spillables, int rank) {
    return rank == DT_SPILLABLE_PART_FILLED && !dt_memory_is_cramped(spillables->memory) ? NULL
                                                                                         : spillables->first[rank];
}

bool dt_spillables_can_help(const dt_spillables *spillables, size_t bytes) {
    if (!dt_memory_is_tight(spillables->memory, bytes)) return false;
    for (int rank = 0; rank < DT_SPILLABLE_RANKS; rank++) {
        if (candidates(spillables, rank)) return true;
    }
    return spillables->discarded.first != NULL;
}

bool dt_reserve(dt_context *context, size_t bytes) {
    if (!dt_spillables_can_help(context->spillables, bytes)) return true;
    context->spillables->wanted = bytes;
    return false;
}

void dt_discard(dt_context *context, dt_batch_list *batches) {
    dt_batch_list_splice(&context->spillables->discarded, batches);
}

static void free_discarded(dt_spillables *spillables, dt_fuel *fuel) {
    while (spillables->discarded.first && dt_fuel_remains(fuel)) {
        dt_batch *batch = dt_batch_list_pop(&spillables->discarded);
        dt_burn(fuel, 300 * (batch->column_count + UINT64_C(1)) + batch->listed_bytes / 32);
        dt_batch_free(batch);
    }
}

static dt_spillable *largest_spillable(dt_spillable *first, dt_fuel *fuel) {
    dt_spillable *largest = first;
    for (dt_spillable *spillable = first; spillable; spillable = spillable->next) {
        if (spillable->bytes > largest->bytes) largest = spillable;
        dt_burn(fuel, 5);
    }
    return largest;
}

static dt_spillable *choose_spillable(dt_spillables *spillables, dt_fuel *fuel) {
    bool tight = dt_memory_is_tight(spillables->memory, spillables->wanted);
    for (int rank = 0; rank < DT_SPILLABLE_RANKS; rank++) {
        dt_spillable **chosen = &spillables->spilling[rank];
        if (!*chosen && tight) *chosen = largest_spillable(candidates(spillables, rank), fuel);
        if (*chosen) return *chosen;
    }
    return NULL;
}

/* The trace that shows a spill is that of the spillable's job, whichever job's step this is. */
static dt_poll spill_some(dt_spillable *spillable, dt_fuel *fuel) {
    dt_trace *trace = spillable->context->trace;
    if (trace) dt_trace_run(trace, DT_TRACK_SPILLING);
    dt_poll poll = spillable->spill(spillable, fuel);
    if (trace) dt_trace_pause(trace, DT_TRACK_SPILLING, DT_POLL_DONE);
    return poll;
}

dt_poll dt_spillables_relieve(dt_spillables *spillables, dt_fuel *fuel, dt_error *error) {
    if (spillables->discarded.first) {
        free_discarded(spillables, fuel);
        return DT_POLL_YIELD;
    }
    dt_spillable *spillable = choose_spillable(spillables, fuel);
    if (!spillable) {
        spillables->wanted = 0;
        return DT_POLL_DONE;
    }
    const dt_error *spillable_error = spillable->context->error;
    if (spillable_error->code != DT_OK) { /* Its job has failed, so it may only be freed. */
        dt_spillable_leave(spillable);
        return DT_POLL_YIELD;
    }
    fuel->left = DT_MAX(fuel->left, DT_QUANTUM_FUEL / 2);
    dt_spillable_rank rank = spillable->rank;
    dt_poll poll = spill_some(spillable, fuel);
    if (poll == DT_POLL_YIELD || poll == DT_POLL_WAIT_STORAGE) return poll;
    spillables->spilling[rank] = NULL;
    if (poll != DT_POLL_FAILED) return DT_POLL_YIELD;
    if (error != spillable_error) *error = *spillable_error;
    return DT_POLL_FAILED;
}
