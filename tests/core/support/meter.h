/* meter.h: measures work without a clock. The plain build of the core counts each basic block that it enters, so a
 * loop is seen whether or not it burns fuel. What libc and zlib do is not counted. */
#ifndef DT_TESTS_SUPPORT_METER_H
#define DT_TESTS_SUPPORT_METER_H

#include <stdint.h>

/* A block takes a nanosecond or less, so this is the millisecond by which a step may overrun. */
#define MOST_BLOCKS_IN_A_QUANTUM 1000000

/* On this thread so far. Always 0 in the other builds. */
uint64_t blocks_entered(void);

#endif
