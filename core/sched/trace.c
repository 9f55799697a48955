/* trace.c: recording spans and samples, and coarsening them when their room is used up. */
#include "sched/trace.h"

enum {
    BUDGET_PARTS = 32, /* The spans take one of these. */
    MOST_SPANS = 8192,
    SPANS_PER_TRACK = 8, /* So coarsening can always halve the log. */
    MOST_OWN_TRACKS_PER_STAGE = 256,
    FIRST_SAMPLE_NS = 16000
};

static uint32_t add_track(dt_trace *trace, dt_track_label label, bool is_shared) {
    trace->tracks[trace->track_count] = (dt_track){label, is_shared, .state = DT_POLL_DONE};
    return trace->track_count++;
}

dt_trace *dt_trace_new(dt_context *context) {
    dt_memory *memory = context->memory;
    dt_trace *trace = dt_alloc_zeroed(memory, sizeof *trace);
    if (!trace) return NULL;
    trace->context = context;
    trace->origin_ns = dt_now_ns(context);
    trace->sample_ns = FIRST_SAMPLE_NS;
    trace->span_capacity = (uint32_t)DT_MIN(dt_memory_limit(memory) / BUDGET_PARTS / sizeof(dt_span), MOST_SPANS);
    trace->track_capacity = trace->span_capacity / SPANS_PER_TRACK;
    trace->spans = dt_alloc(memory, trace->span_capacity * sizeof(dt_span));
    trace->tracks = dt_alloc(memory, trace->track_capacity * sizeof(dt_track));
    if (!trace->spans || !trace->tracks) {
        dt_trace_free(trace);
        return NULL;
    }
    add_track(trace, (dt_track_label){.name = "planning"}, false);
    add_track(trace, (dt_track_label){.name = "spilling"}, true);
    add_track(trace, (dt_track_label){.name = "other tasks"}, true);
    return trace;
}

void dt_trace_free(dt_trace *trace) {
    if (!trace) return;
    dt_free(trace->spans);
    dt_free(trace->tracks);
    dt_free(trace);
}

uint32_t dt_trace_add_task(dt_trace *trace, dt_track_label label) {
    const dt_track *newest = &trace->tracks[trace->track_count - 1];
    if (newest->is_shared && label.first_task && newest->label.stage == label.stage &&
        newest->label.attempt == label.attempt) {
        return trace->track_count - 1;
    }
    uint32_t room = trace->track_capacity - trace->track_count;
    if (!room) return DT_TRACK_OTHER_TASKS;
    /* A wide stage leaves room for those after it. */
    bool is_shared =
        label.first_task < label.last_task && label.first_task >= DT_MIN(room - 1, MOST_OWN_TRACKS_PER_STAGE);
    if (!is_shared) label.last_task = label.first_task;
    uint32_t track = add_track(trace, label, is_shared);
    dt_trace_pause(trace, track, DT_POLL_YIELD);
    return track;
}

/* ---- Spans ---- */

/* `span` may be in the log, at or after its end. */
static void append_span(dt_trace *trace, const dt_span *span) {
    dt_track *track = &trace->tracks[span->track];
    dt_span *newest = track->newest;
    if (!newest || span->end_ns - newest->start_ns > trace->grain_ns) {
        track->newest = &trace->spans[trace->span_count++];
        if (track->newest != span) *track->newest = *span;
        return;
    }
    newest->end_ns = span->end_ns;
    for (int state = 0; state < DT_TRACE_STATES; state++) newest->spent_ns[state] += span->spent_ns[state];
}

static void coarsen(dt_trace *trace) {
    trace->grain_ns = DT_MAX(2 * trace->grain_ns, trace->latest_ns / trace->span_capacity + 1);
    for (uint32_t i = 0; i < trace->track_count; i++) trace->tracks[i].newest = NULL;
    uint32_t count = trace->span_count;
    trace->span_count = 0;
    for (uint32_t i = 0; i < count; i++) append_span(trace, &trace->spans[i]);
}

static void change_state(dt_trace *trace, dt_track *track, dt_poll state) {
    if (track->state != DT_POLL_DONE && trace->latest_ns > track->since_ns) {
        while (trace->span_count == trace->span_capacity) coarsen(trace);
        dt_span span = {(uint32_t)(track - trace->tracks), track->since_ns, .end_ns = trace->latest_ns};
        span.spent_ns[track->state] = span.end_ns - span.start_ns;
        append_span(trace, &span);
    }
    bool is_idle = state == DT_POLL_FAILED || (track->is_shared && state != DT_POLL_READY);
    track->state = is_idle ? DT_POLL_DONE : state;
    track->since_ns = trace->latest_ns;
    if (state == DT_POLL_READY) trace->running = track;
    if (state != DT_POLL_READY && trace->running == track) trace->running = NULL;
}

/* ---- Samples ---- */

static dt_trace_sample higher(dt_trace_sample a, dt_trace_sample b) {
    return (dt_trace_sample){DT_MAX(a.used_bytes, b.used_bytes), DT_MAX(a.spilled_bytes, b.spilled_bytes)};
}

static void read_clock_and_sample(dt_trace *trace) {
    const dt_context *context = trace->context;
    dt_trace_sample *samples = trace->samples;
    trace->latest_ns = dt_now_ns(context) - trace->origin_ns;
    for (; trace->latest_ns / trace->sample_ns >= DT_TRACE_SAMPLES; trace->sample_ns *= 2) {
        for (size_t i = 0; i < DT_TRACE_SAMPLES / 2; i++) samples[i] = higher(samples[2 * i], samples[2 * i + 1]);
        memset(samples + DT_TRACE_SAMPLES / 2, 0, sizeof trace->samples / 2);
    }
    dt_trace_sample *sample = &samples[trace->latest_ns / trace->sample_ns];
    *sample = higher(*sample, (dt_trace_sample){dt_memory_used(context->memory), context->spilled_bytes});
}

/* ---- Events ---- */

void dt_trace_run(dt_trace *trace, uint32_t track) {
    read_clock_and_sample(trace);
    dt_track *next = &trace->tracks[track];
    if (trace->running == next) return;
    if (trace->running) {
        change_state(trace, trace->running, track == DT_TRACK_SPILLING ? DT_POLL_WAIT_MEMORY : DT_POLL_YIELD);
    }
    change_state(trace, next, DT_POLL_READY);
}

void dt_trace_pause(dt_trace *trace, uint32_t track, dt_poll state) {
    read_clock_and_sample(trace);
    dt_track *paused = &trace->tracks[track];
    /* One task of a shared track may wake another while it runs. */
    if (paused != trace->running || state != DT_POLL_YIELD) change_state(trace, paused, state);
}

void dt_trace_end_step(dt_trace *trace) {
    read_clock_and_sample(trace);
    if (trace->running) change_state(trace, trace->running, DT_POLL_YIELD);
}

void dt_trace_catch_up(dt_trace *trace) {
    for (dt_track *track = trace->tracks; track < trace->tracks + trace->track_count; track++) {
        change_state(trace, track, track->state);
    }
}

const char *dt_task_state_name(dt_poll state) {
    switch (state) {
    case DT_POLL_READY: return "running";
    case DT_POLL_YIELD: return "ready";
    case DT_POLL_WAIT_INPUT: return "input";
    case DT_POLL_WAIT_OUTPUT: return "output";
    case DT_POLL_WAIT_MEMORY: return "memory";
    case DT_POLL_WAIT_STORAGE: return "storage";
    case DT_POLL_WAIT_PIPE: return "pipe";
    case DT_POLL_WAIT_HOST_INPUT: return "host_input";
    case DT_POLL_WAIT_HOST_OUTPUT: return "host_output";
    case DT_POLL_WAIT_CALL: return "function";
    case DT_POLL_DONE:
    case DT_POLL_FAILED: break;
    }
    return NULL;
}
