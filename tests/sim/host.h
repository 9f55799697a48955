/* host.h: drives a scenario's jobs through dovetail.h, as a host with its own loop would, and checks how they end. */
#ifndef DT_TESTS_SIM_HOST_H
#define DT_TESTS_SIM_HOST_H

#include "sim/world.h"

typedef struct manners {
    dice dice;
    uint32_t longest_step_us;
    bool waits_to_be_told; /* It does nothing for a job whose step says that it can go on. */
    bool stalls;           /* It often puts off polling, answering and pushing. */
} manners;

manners any_manners(dice *d);
/* Fails the run unless each job gives its rows, or an error that the world explains. Returns a digest of the first
 * job's rows in the order that they came, or 0 if it gave none. */
uint64_t run_jobs(world *w, manners m);

#endif
