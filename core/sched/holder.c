/* holder.c: choosing who spills, and freeing in slices. */
#include "sched/holder.h"

#include "sched/trace.h"

void dt_holder_init(dt_holder *holder, dt_context *context, dt_holder_rank rank, dt_spill_function spill) {
    *holder = (dt_holder){.context = context, .spill = spill, .rank = rank};
}

void dt_holder_set_bytes(dt_holder *holder, size_t bytes) {
    dt_holder **first = &holder->context->holders->first[holder->rank];
    if (bytes && !holder->bytes) {
        holder->previous = NULL;
        holder->next = *first;
        if (*first) (*first)->previous = holder;
        *first = holder;
    } else if (!bytes && holder->bytes) {
        *(holder->previous ? &holder->previous->next : first) = holder->next;
        if (holder->next) holder->next->previous = holder->previous;
    }
    holder->bytes = bytes;
}

void dt_holder_leave(dt_holder *holder) {
    if (!holder->context) return;
    dt_holder_set_bytes(holder, 0);
    dt_holder **spilling = &holder->context->holders->spilling[holder->rank];
    if (*spilling == holder) *spilling = NULL;
}

/* Outsize rows can keep a small budget tight for good, and blocks of a few rows each would then slow a job tenfold. */
static dt_holder *candidates(const dt_holders *holders, int rank) {
    return rank == DT_HOLDER_DEALS && !dt_memory_is_cramped(holders->memory) ? NULL : holders->first[rank];
}

bool dt_holders_can_help(const dt_holders *holders, size_t bytes) {
    if (!dt_memory_is_tight(holders->memory, bytes)) return false;
    for (int rank = 0; rank < DT_HOLDER_RANKS; rank++) {
        if (candidates(holders, rank)) return true;
    }
    return holders->discarded.first != NULL;
}

bool dt_reserve(dt_context *context, size_t bytes) {
    if (!dt_holders_can_help(context->holders, bytes)) return true;
    context->holders->wanted = bytes;
    return false;
}

void dt_discard(dt_context *context, dt_batch_list *batches) {
    dt_batch_list_splice(&context->holders->discarded, batches);
}

static void free_discarded(dt_holders *holders, dt_fuel *fuel) {
    while (holders->discarded.first && dt_fuel_remains(fuel)) {
        dt_batch *batch = dt_batch_list_pop(&holders->discarded);
        dt_burn(fuel, 300 * (batch->column_count + UINT64_C(1)) + batch->listed_bytes / 32);
        dt_batch_free(batch);
    }
}

static dt_holder *largest_holder(dt_holder *first, dt_fuel *fuel) {
    dt_holder *largest = first;
    for (dt_holder *holder = first; holder; holder = holder->next) {
        if (holder->bytes > largest->bytes) largest = holder;
        dt_burn(fuel, 5);
    }
    return largest;
}

static dt_holder *choose_holder(dt_holders *holders, dt_fuel *fuel) {
    bool tight = dt_memory_is_tight(holders->memory, holders->wanted);
    for (int rank = 0; rank < DT_HOLDER_RANKS; rank++) {
        dt_holder **chosen = &holders->spilling[rank];
        if (!*chosen && tight) *chosen = largest_holder(candidates(holders, rank), fuel);
        if (*chosen) return *chosen;
    }
    return NULL;
}

/* The trace that shows a spill is that of the holder's job, whichever job's step this is. */
static dt_poll spill_some(dt_holder *holder, dt_fuel *fuel) {
    dt_trace *trace = holder->context->trace;
    if (trace) dt_trace_run(trace, DT_TRACK_SPILLING);
    dt_poll poll = holder->spill(holder, fuel);
    if (trace) dt_trace_pause(trace, DT_TRACK_SPILLING, DT_POLL_DONE);
    return poll;
}

dt_poll dt_holders_relieve(dt_holders *holders, dt_fuel *fuel, dt_error *error) {
    if (holders->discarded.first) {
        free_discarded(holders, fuel);
        return DT_POLL_YIELD;
    }
    dt_holder *holder = choose_holder(holders, fuel);
    if (!holder) {
        holders->wanted = 0;
        return DT_POLL_DONE;
    }
    const dt_error *holder_error = holder->context->error;
    if (holder_error->code != DT_OK) { /* Its job has failed, so it may only be freed. */
        dt_holder_leave(holder);
        return DT_POLL_YIELD;
    }
    fuel->left = DT_MAX(fuel->left, DT_QUANTUM_FUEL / 2);
    dt_holder_rank rank = holder->rank;
    dt_poll poll = spill_some(holder, fuel);
    if (poll == DT_POLL_YIELD || poll == DT_POLL_WAIT_STORAGE) return poll;
    holders->spilling[rank] = NULL;
    if (poll != DT_POLL_FAILED) return DT_POLL_YIELD;
    if (error != holder_error) *error = *holder_error;
    return DT_POLL_FAILED;
}
