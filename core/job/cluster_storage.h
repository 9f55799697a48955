/* cluster_storage.h: lets a task read the plan's relative paths from the driver's folder.
 * The process's own folder is not the task's to change, and absolute paths in the plan would show in `filename`. */
#ifndef DT_JOB_CLUSTER_STORAGE_H
#define DT_JOB_CLUSTER_STORAGE_H

#include "job/engine.h"

/* The engine's storage, but for where those paths start. NULL when there is no memory.
 * It lasts as long as the engine, whose spill file may be opened through it. */
const dt_storage *dt_storage_reading_from(dt_engine *engine, dt_slice folder);

#endif
