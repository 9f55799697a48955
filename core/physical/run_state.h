/* run_state.h: what running a plan changes. Each stage and exchange of a plan points to its part of this. */
#ifndef DT_PHYSICAL_RUN_STATE_H
#define DT_PHYSICAL_RUN_STATE_H

#include "ops/rowwise/stopwatch.h"
#include "shuffle/exchange.h"

typedef enum dt_stage_state { DT_STAGE_WAITING, DT_STAGE_RUNNING, DT_STAGE_DONE } dt_stage_state;

/* What a stage had still to do after the last failure. */
typedef enum dt_rerun_scope { DT_RERUN_ALL_TASKS, DT_RERUN_ONE_TASK, DT_RERUN_NONE } dt_rerun_scope;

typedef struct dt_stage_run {
    dt_stage_state state;
    dt_rerun_scope rerun_scope;
    bool is_void; /* It had read blocks that are replaced. */
    uint32_t lone_task;
    uint32_t attempts;
    uint32_t done_count, recorded_count; /* Of its tasks. The second are in a checkpoint. */
    uint32_t reused_count;               /* Those of the second that an earlier job recorded. */
    dt_repairs repairs;
    uint64_t rows_in;
    uint64_t busy_ns, spilling_ns; /* In its tasks, and between their quanta. */
    double expected_rows;
    dt_timing producing; /* All but the writing of its output. */
} dt_stage_run;

typedef struct dt_exchange_run {
    dt_exchange *live;            /* From the start of its producers' group to the end of its last reader's. */
    dt_exchange_stats last_stats; /* These two are what is kept of it after that. */
    uint64_t last_bytes;
    dt_timing reading;
    uint32_t lane_count, laned_partitions; /* How its partitions have been read so far. */
} dt_exchange_run;

/* Of a node whose work does not follow how much has been read: a limit, or a cross join. */
typedef struct dt_progress_counter {
    dt_timing given, probed;
} dt_progress_counter;

#endif
