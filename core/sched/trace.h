/* trace.h: what each task of a job did, and when, in a fixed amount of memory.
 *
 * A track is always in one state: running (DT_POLL_READY), ready to run (DT_POLL_YIELD), one of the waits, or idle
 * (DT_POLL_DONE). The log is a list of spans, each of which says how long its track spent in each state. When the log
 * is full, neighbours merge into spans of up to `grain_ns`. So it covers a job of any length and its totals stay
 * exact; only the order of states within a span is lost.
 *
 * The trace only watches: all of its memory is taken at the start, so the clock cannot change what a job does. */
#ifndef DT_SCHED_TRACE_H
#define DT_SCHED_TRACE_H

#include "sched/context.h"

enum { DT_TRACE_STATES = DT_POLL_FAILED, DT_TRACE_SAMPLES = 512 };
/* These come first. A task that has not been given a track is on the planning one. */
enum { DT_TRACK_PLANNING, DT_TRACK_SPILLING, DT_TRACK_OTHER_TASKS, DT_FIXED_TRACKS };

/* Whose track it is. */
typedef struct dt_track_label {
    uint32_t stage, attempt;
    uint32_t first_task, last_task;
    char name[80];
} dt_track_label;

typedef struct dt_track {
    dt_track_label label;
    bool is_shared; /* By tasks whose waits overlap, so it records only their running. */
    dt_poll state;
    uint64_t since_ns;
    struct dt_span *newest;
} dt_track;

typedef struct dt_span {
    uint32_t track;
    uint64_t start_ns, end_ns;
    uint64_t spent_ns[DT_TRACE_STATES];
} dt_span;

/* The highest figures in one stretch of `sample_ns`. All zeros if the job did not run in it. */
typedef struct dt_trace_sample {
    uint64_t used_bytes, spilled_bytes;
} dt_trace_sample;

/* Times count from its making. */
typedef struct dt_trace {
    dt_context *context;
    uint64_t origin_ns, latest_ns, grain_ns, sample_ns;
    dt_track *tracks, *running;
    uint32_t track_count, track_capacity;
    dt_span *spans;
    uint32_t span_count, span_capacity;
    dt_trace_sample samples[DT_TRACE_SAMPLES];
} dt_trace;

dt_trace *dt_trace_new(dt_context *context); /* NULL when there is no memory. */
void dt_trace_free(dt_trace *trace);         /* Accepts NULL. */

/* The track for `label.first_task`, whose stage ends with `label.last_task`. It is the task's own while there is room
 * for that, and otherwise the rest of the stage share one. */
uint32_t dt_trace_add_task(dt_trace *trace, dt_track_label label);

/* Says that a quantum starts. The track counts as running until it pauses, another one runs, or the step ends. */
void dt_trace_run(dt_trace *trace, uint32_t track);
/* Says that a track is ready, waits, or has ended. */
void dt_trace_pause(dt_trace *trace, uint32_t track, dt_poll state);
/* Says that the host has its thread back. */
void dt_trace_end_step(dt_trace *trace);
/* Logs what every track has been doing since it last changed. */
void dt_trace_catch_up(dt_trace *trace);

/* "running", "ready", "input" and so on. NULL for idle. */
const char *dt_task_state_name(dt_poll state);

#endif
