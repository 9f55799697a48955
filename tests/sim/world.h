/* world.h: an engine with all that surrounds it: an allocator that counts, a clock that ticks when it is read, and
 * files in memory. Nothing in it depends on the machine, so a run repeats. */
#ifndef DT_TESTS_SIM_WORLD_H
#define DT_TESTS_SIM_WORLD_H

#include "sim/scenario.h"
#include "support/faulty_storage.h"

typedef struct world world;

typedef struct ledger {
    dt_allocator allocator;
    world *world;
    uint64_t held, limit;
} ledger;

struct world {
    const scenario *scenario;
    fault fault;
    ledger engine_memory, host_memory; /* The second is for options and datasets. */
    uint64_t allocations, ticks, steps;
    dt_storage *files;
    faulty_storage storage;
    dt_engine *engine;
    bool is_verbose;
};

/* It has the scenario's input files, and as yet no engine. */
world *world_new(const scenario *s, fault f);
/* Makes the engine, unless there is one. */
dt_status world_start(world *w, dt_error *error);
void world_end_fault(world *w);
/* How many moments have passed at which such a fault could strike. */
uint64_t world_moments(const world *w, fault_kind kind);
/* Whether the fault has struck, and can account for that error. */
bool world_explains(const world *w, const dt_error *error);
/* Fails the run if a byte or a file is left. */
void world_free(world *w);

/* False when there was no memory. */
bool make_options(world *w, const settings *s, dt_options **out);

extern const char *const fault_names[FAULT_KINDS];

#endif
