/* trace_json.c: a job's trace in Chrome's trace format, which docs/status.md describes.
 * Every event is written with a comma after it; the process's name comes last and has none. */
#include "job/job.h"
#include "sched/trace.h"

static void put_time(dt_string *json, const char *key, uint64_t ns) {
    dt_string_format(json, ",\"%s\":%llu.%03u", key, (unsigned long long)(ns / 1000), (unsigned)(ns % 1000));
}

static void begin_event(dt_string *json, char phase, uint32_t track) {
    dt_string_format(json, "{\"ph\":\"%c\",\"pid\":1,\"tid\":%u", phase, (unsigned)track + 1);
}

static void put_track(dt_string *json, uint32_t track, const dt_track_label *label) {
    begin_event(json, 'M', track);
    dt_string_append_text(json, ",\"name\":\"thread_name\",\"args\":{\"name\":\"");
    if (track < DT_FIXED_TRACKS) {
        dt_string_format(json, "%s\"}},\n", label->name);
        return;
    }
    unsigned stage = label->stage, first = label->first_task, last = label->last_task, attempt = label->attempt;
    dt_string_format(json, "stage %u task%s %u", stage, first < last ? "s" : "", first);
    if (first < last) dt_string_format(json, " to %u", last);
    if (attempt > 1) dt_string_format(json, ", attempt %u", attempt);
    /* A stage is named for its kinds of node, which need no escaping. */
    dt_string_format(json, ": %s\",\"stage\":%u,\"task\":%u,\"tasks\":%u,\"attempt\":%u}},\n", label->name, stage,
                     first, last - first + 1, attempt);
}

/* The states of a merged span follow each other from its start. */
static void put_span(dt_string *json, const dt_span *span) {
    uint64_t at_ns = span->start_ns;
    for (int state = 0; state < DT_TRACE_STATES; state++) {
        if (!span->spent_ns[state]) continue;
        const char *name = span->track == DT_TRACK_SPILLING ? "spilling" : dt_task_state_name((dt_poll)state);
        begin_event(json, 'X', span->track);
        dt_string_format(json, ",\"name\":\"%s%s\"", state > DT_POLL_YIELD ? "wait " : "", name);
        put_time(json, "ts", at_ns);
        put_time(json, "dur", span->spent_ns[state]);
        dt_string_append_text(json, "},\n");
        at_ns += span->spent_ns[state];
    }
}

static void put_counter(dt_string *json, const char *name, uint64_t at_ns, uint64_t bytes) {
    begin_event(json, 'C', DT_TRACK_PLANNING);
    put_time(json, "ts", at_ns);
    dt_string_format(json, ",\"name\":\"%s\",\"args\":{\"bytes\":%llu}},\n", name, (unsigned long long)bytes);
}

static void put_samples(dt_string *json, const dt_trace *trace) {
    dt_trace_sample shown = {0};
    for (uint32_t i = 0; i < DT_TRACE_SAMPLES; i++) {
        dt_trace_sample sample = trace->samples[i];
        if (!sample.used_bytes) continue;
        uint64_t at_ns = i * trace->sample_ns;
        if (sample.used_bytes != shown.used_bytes) put_counter(json, "memory", at_ns, sample.used_bytes);
        if (sample.spilled_bytes != shown.spilled_bytes) put_counter(json, "spilled", at_ns, sample.spilled_bytes);
        shown = sample;
    }
}

dt_status dt_job_trace(dt_job *job, const char **json, size_t *size, dt_error *error) {
    dt_trace *trace = job ? job->context.trace : NULL;
    if (!trace) return dt_fail(error, DT_MISUSE, "the job keeps no trace; start it with the option trace = true");
    dt_trace_catch_up(trace);
    dt_string *text = &job->report;
    dt_string_clear(text);
    dt_string_format(text, "{\"displayTimeUnit\":\"ms\",\"otherData\":{\"version\":\"%s\"", dt_version());
    put_time(text, "end_us", trace->latest_ns);
    put_time(text, "grain_us", trace->grain_ns);
    dt_string_append_text(text, "},\"traceEvents\":[\n");
    for (uint32_t track = 0; track < trace->track_count; track++) {
        if (track >= DT_FIXED_TRACKS || trace->tracks[track].newest)
            put_track(text, track, &trace->tracks[track].label);
    }
    for (uint32_t i = 0; i < trace->span_count; i++) put_span(text, &trace->spans[i]);
    put_samples(text, trace);
    begin_event(text, 'M', DT_TRACK_PLANNING);
    dt_string_append_text(text, ",\"name\":\"process_name\",\"args\":{\"name\":\"dovetail\"}}]}");
    return dt_job_hand_over(text, json, size, error);
}
