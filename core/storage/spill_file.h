/* spill_file.h: the one temporary file of an engine, handed out in extents that are reused. It is opened at the first
 * write. */
#ifndef DT_STORAGE_SPILL_FILE_H
#define DT_STORAGE_SPILL_FILE_H

#include "sched/context.h"

typedef struct dt_spill_file dt_spill_file;

dt_spill_file *dt_spill_file_new(dt_memory *memory);
/* `folder` is copied, may be empty, and counts from the next opening. `max_bytes` 0 means no limit. */
bool dt_spill_file_configure(dt_spill_file *file, dt_slice folder, uint64_t max_bytes);
/* When no extent is in use, gives a slice of the disk back, and at last closes the file. False when there is nothing
 * more to do. */
bool dt_spill_file_shrink(dt_spill_file *file, dt_fuel *fuel);
void dt_spill_file_free(dt_spill_file *file);

/* A queue of bytes in the context's spill file. Offsets count from the first byte appended. Start with {0}.
 * It must not move while it has extents, since the file then lists it. */
typedef struct dt_chain {
    struct dt_chain *older, *newer;
    struct dt_extent *first, *last;
    uint64_t start;  /* The offset of the first extent. */
    uint64_t end;    /* Where the next byte goes. */
    uint32_t room;   /* Left in the last extent. */
    uint32_t serial; /* Tells it from other chains, from its first extent on. */
} dt_chain;

/* The first of the chains that have extents, or NULL. */
const dt_chain *dt_spill_file_oldest_chain(const dt_spill_file *file);

/* These two go on from `*moved`, counting there, until all `size` bytes have moved (READY) or they have to pause. */
dt_poll dt_chain_append(dt_chain *chain, dt_context *context, const char *bytes, size_t size, size_t *moved,
                        dt_fuel *fuel);
dt_poll dt_chain_read(const dt_chain *chain, dt_context *context, uint64_t offset, char *bytes, size_t size,
                      size_t *moved, dt_fuel *fuel);
void dt_chain_prefetch(const dt_chain *chain, dt_context *context, uint64_t offset, size_t size);
/* Where one of its bytes is in the file, for a message. */
uint64_t dt_chain_place(const dt_chain *chain, uint64_t offset);
/* Gives back the extents that hold nothing from `offset` on, which at the chain's end is all of them. */
void dt_chain_drop_before(dt_chain *chain, dt_context *context, uint64_t offset);

#endif
