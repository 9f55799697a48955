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

#endif
