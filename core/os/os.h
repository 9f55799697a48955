/* os.h: what an engine uses of the system when its host supplies nothing else. */
#ifndef DT_OS_OS_H
#define DT_OS_OS_H

#include "base/decoder.h"
#include "base/zone.h"

uint64_t dt_os_clock_ns(void);     /* Never goes back. */
uint64_t dt_os_cpu_clock_ns(void); /* This thread's CPU time, or the clock above where there is none. */
int64_t dt_os_time_us(void);       /* Since 1970, in UTC. */

/* For pages and other large blocks, whose memory goes back to the system when they are released. */
const dt_allocator *dt_os_allocator(void);
#define DT_LEAST_MAPPED_BYTES (64 * DT_KIB) /* Smaller ones come from malloc. */

/* Moves `start` up to the first of the system's pages that lie wholly in a range, and returns their size. */
static inline size_t dt_whole_pages(void **start, size_t size, size_t page) {
    size_t lead = -(uintptr_t)*start & (page - 1);
    if (size <= lead) return 0;
    *start = (char *)*start + lead;
    return (size - lead) & ~(page - 1);
}

/* For that allocator's pages. */
dt_pager dt_os_pager(void);

extern const dt_decoder_class dt_os_decoders;
extern const dt_zone_class dt_os_zones;

/* The file system, with its state allocated from `memory`. */
dt_storage *dt_os_storage_new(dt_memory *memory);
void dt_os_storage_free(dt_storage *storage);

#endif
