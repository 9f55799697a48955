/* spillable.h: who can give memory back when the budget is tight.
 *
 * Between quanta, while the budget is tight, no task runs and the largest spillable spills. Those that write straight
 * to storage go first. An operator's table or buffer goes only after them, and spills by moving its rows into such
 * spillables, which in turn are drained between its quanta. Part-filled batches go last, since they make poor blocks.
 */
#ifndef DT_SCHED_SPILLABLE_H
#define DT_SCHED_SPILLABLE_H

#include "sched/context.h"

typedef enum dt_spillable_rank {
    DT_SPILLABLE_WRITES,
    DT_SPILLABLE_MOVES,
    DT_SPILLABLE_PART_FILLED,
    DT_SPILLABLE_RANKS
} dt_spillable_rank;

typedef struct dt_spillable dt_spillable;

/* Called between any two quanta of the owner. It answers DT_POLL_READY once it has lowered its bytes and its owner
 * may run again; until then (YIELD, WAIT_STORAGE) it is called again and no task runs. It does not pull, reserve or
 * free operators. */
typedef dt_poll (*dt_spill_function)(dt_spillable *spillable, dt_fuel *fuel);

/* Lives inside its owner. It is known to the engine while its bytes are not zero. */
struct dt_spillable {
    dt_context *context;
    dt_spill_function spill;
    dt_spillable_rank rank;
    size_t bytes;
    dt_spillable *previous, *next;
};

void dt_spillable_init(dt_spillable *spillable, dt_context *context, dt_spillable_rank rank, dt_spill_function spill);
/* Says how much a spill would give back now. */
void dt_spillable_set_bytes(dt_spillable *spillable, size_t bytes);
/* Before its owner is freed, which may be in the middle of a spill. Accepts one that is all zeros. */
void dt_spillable_leave(dt_spillable *spillable);

/* Ask before allocating much more than a batch in one quantum. On false, answer DT_POLL_WAIT_MEMORY and ask again.
 * True means that there is room or that nothing is left to spill, so the allocation can still fail. */
bool dt_reserve(dt_context *context, size_t bytes);

/* Takes a list of any length in constant time, to be freed in slices between quanta. */
void dt_discard(dt_context *context, dt_batch_list *batches);

/* ---- For the scheduler ---- */

/* One for each engine. Start with {.memory = memory}. */
typedef struct dt_spillables {
    dt_memory *memory;
    dt_spillable *first[DT_SPILLABLE_RANKS];
    dt_spillable *spilling[DT_SPILLABLE_RANKS]; /* Those in the middle of a spill. */
    size_t wanted;                              /* By the last dt_reserve that said no. */
    dt_batch_list discarded;
} dt_spillables;

/* Whether `bytes` more would make the budget tight while there is something to free or spill. */
bool dt_spillables_can_help(const dt_spillables *spillables, size_t bytes);
/* Frees or spills for one quantum. DT_POLL_DONE when there is nothing to do, so that a task may run. A failure is
 * worded in `error` as well as in the context of the spillable, which may be another job's. */
dt_poll dt_spillables_relieve(dt_spillables *spillables, dt_fuel *fuel, dt_error *error);

#endif
