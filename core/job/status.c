/* status.c: what a job says about itself: its status as JSON, and its plan as text. */
#include "job/job.h"
#include "physical/node.h"
#include "sched/trace.h"
#include "storage/spill_file.h"
#include "storage/spool.h"

enum { MOST_LISTED_TASKS = 256, MOST_LISTED_RUNS = 64 };

/* Each of these writes a member and a comma, which `close_with` takes back from the last. */
static void put_count(dt_string *json, const char *key, uint64_t count) {
    dt_string_format(json, "\"%s\":%llu,", key, (unsigned long long)count);
}

static void put_text(dt_string *json, const char *key, dt_slice text) {
    if (key) dt_string_format(json, "\"%s\":", key);
    dt_string_append_json(json, text);
    dt_string_append_text(json, ",");
}

static void put_word(dt_string *json, const char *key, const char *word) { put_text(json, key, dt_slice_of(word)); }

static void close_with(dt_string *json, const char *closing) {
    if (json->size && json->data[json->size - 1] == ',') json->size--;
    dt_string_append_text(json, closing);
}

static const char *job_state(const dt_job *job) {
    if (job->phase != DT_JOB_ENDED) return "running";
    return job->error.code == DT_OK ? "done" : job->error.code == DT_CANCELLED ? "cancelled" : "failed";
}

static const char *stage_state(const dt_job *job, const dt_stage *stage) {
    return stage->run->state == DT_STAGE_WAITING ? "waiting"
           : stage->run->state == DT_STAGE_DONE  ? "done"
                                                 : job_state(job);
}

static void visit_tasks(const dt_job *job, const dt_stage *stage, dt_task_visitor visit, void *context) {
    dt_run_visit_tasks(&job->run, stage, visit, context);
    dt_inners_visit_tasks(&job->inners, stage, visit, context);
}

static void count_task(void *counts, uint32_t index, dt_poll state, uint64_t rows_in) {
    (void)index, (void)rows_in;
    ((uint32_t *)counts)[state]++;
}

static void put_task(void *json, uint32_t index, dt_poll state, uint64_t rows_in) {
    if (index >= MOST_LISTED_TASKS) return;
    dt_string_append_text(json, "{");
    put_count(json, "task", index);
    put_word(json, "state",
             state == DT_POLL_DONE     ? "done"
             : state == DT_POLL_FAILED ? "failed"
                                       : dt_task_state_name(state));
    put_count(json, "rows_in", rows_in);
    close_with(json, "},");
}

static void put_waits(dt_string *json, const dt_job *job, const dt_stage *stage) {
    uint32_t counts[DT_POLL_FAILED + 1] = {0};
    visit_tasks(job, stage, count_task, counts);
    dt_string_append_text(json, "\"waits\":{");
    for (int state = DT_POLL_YIELD; state < DT_POLL_FAILED; state++) {
        put_count(json, dt_task_state_name((dt_poll)state), counts[state]);
    }
    close_with(json, "},");
    if (!job->context.trace) return;
    dt_string_append_text(json, "\"started_tasks\":[");
    visit_tasks(job, stage, put_task, json);
    close_with(json, "],");
}

static void put_exchanges_read(dt_string *json, const dt_node *node) {
    for (uint32_t i = 0; i < node->methods->input_count; i++) put_exchanges_read(json, node->inputs[i]);
    if (node->exchange) dt_string_format(json, "%u,", (unsigned)node->exchange->id);
}

static void put_stage(dt_string *json, const dt_job *job, const dt_stage *stage) {
    dt_string name = {.memory = json->memory};
    dt_stage_name(stage, &name);
    json->failed |= name.failed;
    dt_string_append_text(json, "{");
    put_count(json, "id", stage->id);
    put_text(json, "name", dt_string_slice(&name));
    put_word(json, "state", stage_state(job, stage));
    put_count(json, "group", stage->group);
    put_count(json, "tasks", stage->task_count);
    put_count(json, "attempts", stage->run->attempts ? job->attempts - 1 + stage->run->attempts : 0);
    put_count(json, "reused", stage->run->reused_count);
    put_count(json, "rows_in", stage->run->rows_in);
    put_count(json, "rows_out", stage->run->producing.rows);
    put_count(json, "cpu_us", (stage->run->busy_ns + stage->run->spilling_ns) / 1000);
    dt_string_append_text(json, "\"reads\":[");
    put_exchanges_read(json, stage->root);
    close_with(json, "],");
    put_count(json, "tasks_done", stage->run->done_count);
    if (job->phase == DT_JOB_RUNNING && stage->run->state == DT_STAGE_RUNNING) put_waits(json, job, stage);
    close_with(json, "},");
    dt_string_clear(&name);
}

static void put_partitions(dt_string *json, const char *key, const dt_planned_exchange *exchange,
                           uint64_t (*measure)(const dt_exchange *exchange, uint32_t partition)) {
    dt_string_format(json, "\"%s\":[", key);
    for (uint32_t i = 0; i < exchange->spec.partition_count; i++) {
        dt_string_append_int(json, (int64_t)measure(exchange->run->live, i));
        dt_string_append_text(json, ",");
    }
    close_with(json, "],");
}

static void put_exchange(dt_string *json, const dt_job *job, const dt_planned_exchange *exchange) {
    static const char *const placements[] = {
        [DT_PLACE_SINGLE] = "single",           [DT_PLACE_HASH] = "hash",   [DT_PLACE_SPARK_HASH] = "hash",
        [DT_PLACE_ROUND_ROBIN] = "round_robin", [DT_PLACE_RANGE] = "range", [DT_PLACE_BY_PRODUCER] = "task",
        [DT_PLACE_BY_LABEL] = "kept",
    };
    const dt_exchange_spec *spec = &exchange->spec;
    const dt_exchange_stats *stats = dt_exchange_run_stats(exchange);
    const dt_stage *from = exchange->from;
    dt_string_append_text(json, "{");
    put_count(json, "id", exchange->id);
    put_count(json, "from", from->id);
    put_count(json, "to", exchange->to->id);
    put_word(json, "transport", dt_transport_name(spec));
    put_word(json, "reason", exchange->reason);
    put_word(json, "placement", placements[spec->placement]);
    put_count(json, "partitions", spec->partition_count);
    put_count(json, "rows", stats->rows);
    dt_string_append_text(json, "\"partition_rows\":[");
    for (uint32_t i = 0; i < spec->partition_count; i++) {
        dt_string_append_int(json, stats->partition_rows ? (int64_t)stats->partition_rows[i] : 0);
        dt_string_append_text(json, ",");
    }
    close_with(json, "],");
    /* A producer keeps each source of an ordered exchange apart. */
    put_count(json, "files",
              exchange->is_merged ? stats->files * spec->partition_count / spec->producer_count : stats->files);
    put_count(json, "sources", exchange->is_merged ? spec->partition_count : spec->producer_count);
    if (spec->transport != DT_TRANSPORT_CHANNEL) put_count(json, "bytes", dt_exchange_run_bytes(exchange));
    if (dt_exchange_is_stream(spec)) put_count(json, "bytes", stats->stream_bytes);
    put_count(json, "write_us", (from->run->busy_ns - DT_MIN(from->run->busy_ns, from->run->producing.busy_ns)) / 1000);
    put_count(json, "read_us", exchange->run->reading.busy_ns / 1000);
    put_count(json, "wait_us", exchange->run->reading.waited_ns / 1000);
    put_count(json, "deadlocks_broken", stats->deadlocks_broken);
    if (exchange->run->live && spec->transport == DT_TRANSPORT_CHANNEL) {
        dt_queue_fill fill = dt_channel_fill(exchange->run->live);
        put_count(json, "queued_bytes", fill.bytes);
        put_count(json, "queue_limit", fill.limit);
        put_count(json, "full_queues", fill.full_count);
        if (job->context.trace) put_partitions(json, "partition_queued", exchange, dt_channel_queued);
    }
    if (exchange->run->live && job->context.trace)
        put_partitions(json, "partition_read", exchange, dt_exchange_rows_read);
    close_with(json, "},");
}

static void put_decision(dt_string *json, const dt_decision *decision) {
    dt_string_append_text(json, "{");
    put_word(json, "decision", decision->kind);
    put_count(json, "exchange", decision->exchange_id);
    put_word(json, "detail", decision->detail);
    close_with(json, "},");
}

static void put_runs(dt_string *json, const dt_spill_file *file) {
    dt_string_append_text(json, "\"runs\":[");
    const dt_chain *chain = dt_spill_file_oldest_chain(file);
    for (int listed = 0; chain && listed < MOST_LISTED_RUNS; listed++, chain = chain->newer) {
        dt_string_append_text(json, "{");
        put_count(json, "id", chain->serial);
        put_count(json, "bytes", chain->end);
        put_count(json, "read", dt_spool_read_of(chain));
        close_with(json, "},");
    }
    close_with(json, "],");
}

static void put_summary(dt_string *json, const dt_job *job) {
    const dt_context *context = &job->context;
    put_word(json, "state", job_state(job));
    if (job->phase == DT_JOB_ENDED && job->error.code != DT_OK) put_word(json, "error", job->error.message);
    put_word(json, "mode", dt_mode_name(job->mode));
    put_word(json, "reason", job->reason);
    dt_string_append_text(json, "\"progress\":");
    dt_string_append_float(json, job->progress);
    dt_string_append_text(json, ",");
    put_count(json, "elapsed_us",
              (job->phase == DT_JOB_ENDED ? job->elapsed_ns : dt_now_ns(context) - job->started_ns) / 1000);
    put_count(json, "skipped_rows", context->repairs.skipped_rows);
    put_count(json, "replaced_characters", context->repairs.replaced_characters);
    put_count(json, "read_row_groups", context->skipping.read_row_groups);
    put_count(json, "skipped_row_groups", context->skipping.skipped_row_groups);
    put_count(json, "skipped_pages", context->skipping.skipped_pages);
    dt_string_append_text(json, "\"warnings\":[");
    for (uint32_t i = 0; i < job->warning_count; i++) put_word(json, NULL, job->warnings[i]);
    close_with(json, "],\"memory\":{");
    put_count(json, "limit", dt_memory_limit(context->memory));
    put_count(json, "used", dt_memory_used(context->memory));
    put_count(json, "peak", dt_memory_peak(context->memory));
    close_with(json, "},\"spill\":{");
    put_count(json, "bytes", context->spilled_bytes);
    put_count(json, "files", context->spilled_bytes > 0);
    if (context->trace && job->phase != DT_JOB_ENDED) put_runs(json, context->spill_file);
    close_with(json, "},\"steps\":{");
    put_count(json, "count", job->step_count);
    put_count(json, "longest_us", job->longest_step_ns / 1000);
    close_with(json, "},");
}

dt_status dt_job_hand_over(dt_string *text, const char **data, size_t *size, dt_error *error) {
    char *end = dt_string_room(text, 1);
    if (!end) return dt_fail_memory(text->memory, error);
    *end = '\0';
    *data = text->data;
    if (size) *size = text->size;
    return DT_OK;
}

typedef enum plan_part { PART_STAGES, PART_EXCHANGES, PART_DECISIONS } plan_part;

/* Lists that part of a plan, after those of the plans before it. */
static void put_parts(dt_string *json, const dt_job *job, const dt_plan *plan, plan_part part) {
    if (!plan) return;
    put_parts(json, job, plan->earlier, part);
    for (const dt_stage *stage = plan->is_made ? plan->stages : NULL; stage; stage = stage->next) {
        if (part == PART_STAGES) put_stage(json, job, stage);
        if (part == PART_EXCHANGES && stage->output) put_exchange(json, job, stage->output);
    }
    for (uint32_t i = 0; part == PART_DECISIONS && i < plan->decision_count; i++)
        put_decision(json, &plan->decisions[i]);
}

dt_status dt_job_status(dt_job *job, const char **json, size_t *size, dt_error *error) {
    if (!job) return dt_fail(error, DT_MISUSE, "there is no job");
    const dt_plan *plan = job->plan.is_made ? &job->plan : dt_inners_plan(&job->inners);
    dt_string *report = &job->report;
    dt_string_clear(report);
    dt_string_append_text(report, "{");
    put_summary(report, job);
    dt_string_append_text(report, "\"stages\":[");
    put_parts(report, job, plan, PART_STAGES);
    close_with(report, "],\"exchanges\":[");
    put_parts(report, job, plan, PART_EXCHANGES);
    close_with(report, "],\"adaptive\":[");
    put_parts(report, job, plan, PART_DECISIONS);
    close_with(report, "]}");
    return dt_job_hand_over(report, json, size, error);
}

dt_status dt_job_explain(dt_job *job, const char **text, size_t *size, dt_error *error) {
    if (!job) return dt_fail(error, DT_MISUSE, "there is no job");
    return job->explanation.size ? dt_job_hand_over(&job->explanation, text, size, error) : DT_AGAIN;
}
