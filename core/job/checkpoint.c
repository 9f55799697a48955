/* checkpoint.c: which records count.
 *
 * A stage that runs again may distribute its rows differently, so a record counts only while the very records that it
 * was made from do. Its lineage, a hash of their digests, tells. */
#include "job/checkpoint.h"

#include "base/hash.h"
#include "base/utf8.h"
#include "job/fingerprint.h"
#include "job/record.h"
#include "job/rerun.h"
#include "physical/node.h"

#include <stdio.h>

#define TASK_BYTES (32 * DT_MIB)
#define ANY_HASH "????????????????"
#define PREFIX "dovetail-"
#define SUFFIX ".checkpoint"

enum {
    MOST_CHOSEN_TASKS = 256,
    MOST_LEFTOVERS = 4096,
    MOST_DAMAGES = 3,                  /* Then the folder is not to be trusted. */
    HASH_CHARACTERS = sizeof ANY_HASH, /* With its dash. */
    PLAN_END = sizeof PREFIX - 1 + HASH_CHARACTERS,
    SETUP_END = PLAN_END + HASH_CHARACTERS,
    ATTEMPT_END = SETUP_END + HASH_CHARACTERS
};

typedef struct producer {
    dt_record_slot slot;
    dt_checkpoint *checkpoint;
    dt_stage *stage;
    uint32_t task;
    bool is_recorded;
    bool is_inherited; /* From an earlier job. */
} producer;

typedef struct stage_records {
    producer *producers; /* NULL for a stage that is not recorded. */
} stage_records;

struct dt_checkpoint {
    dt_job *job;
    dt_arena arena;
    dt_slice folder;
    char stem[ATTEMPT_END + HASH_CHARACTERS + 1]; /* Of its files' names. It ends with the time, if that counts. */
    dt_string path;
    stage_records *stages;
    enum { NEW, MAKING_FOLDER, LISTING, PROBING, OPEN } state;

    /* The producer that is being probed or removed. */
    dt_stage *stage;
    uint32_t task;
    dt_record_probe probe;

    uint32_t listed_count; /* Its own files. */
    dt_slice *leftovers;   /* The other files of its plan. */
    uint32_t leftover_count;
    bool saw_other_plan, saw_other_setup;

    dt_repairs repairs_before; /* When the newest task was made. */
    uint32_t damage_count;
    bool has_new_damage;
};

dt_slice dt_checkpoint_folder(const dt_options *options) { return dt_options_text(options, "checkpoint", ""); }

void dt_checkpoint_cut_sources(dt_job *job) {
    for (uint32_t i = 0; i < job->catalog.count; i++) {
        dt_source *source = job->catalog.entries[i].source;
        if (!source) continue;
        uint64_t chosen = DT_MIN(source->size / TASK_BYTES + 1, (uint64_t)MOST_CHOSEN_TASKS);
        source->wanted_tasks = (uint32_t)dt_options_int(job->options, "map_tasks", (int64_t)chosen);
        if (source->methods->cut) source->methods->cut(source);
    }
}

static DT_PRINTF(2, 3) void warn(const dt_checkpoint *self, const char *format, ...) {
    dt_error warning;
    va_list arguments;
    va_start(arguments, format);
    dt_fail_with(&warning, DT_OK, format, arguments);
    va_end(arguments);
    dt_error_prepend(&warning, "checkpoint %s: ", dt_quote(self->folder).text);
    self->job->context.warn(&self->job->context, warning.message);
}

/* ---- Names ---- */

/* Valid until the next. Its data is NULL when there is no memory. */
static dt_slice path_of(dt_checkpoint *self, const producer *p) {
    self->path.size = 0;
    dt_string_append(&self->path, self->folder);
    dt_string_format(&self->path, "/%s%u-%u" SUFFIX, self->stem, (unsigned)p->stage->id, (unsigned)p->task);
    return self->path.failed ? (dt_slice){0} : dt_string_slice(&self->path);
}

static uint64_t key_of(const dt_checkpoint *self, const producer *p) {
    return dt_hash_bytes((uint64_t)p->stage->id << 32 | p->task, self->stem, ATTEMPT_END);
}

/* ---- Lineage ---- */

static bool add_lineage(const dt_checkpoint *self, const dt_node *node, uint64_t *lineage) {
    for (uint32_t i = 0; i < node->methods->input_count; i++) {
        if (!add_lineage(self, node->inputs[i], lineage)) return false;
    }
    const dt_stage *from = node->exchange ? node->exchange->from : NULL;
    if (from && from->run->recorded_count < from->task_count) return false;
    for (uint32_t task = 0; from && task < from->task_count; task++) {
        const dt_record *record = &self->stages[from->id].producers[task].slot.record;
        *lineage = dt_hash_bytes(*lineage ^ record->lineage, &record->digest, sizeof record->digest);
    }
    return true;
}

/* Drops the records that no longer count, and counts the others. */
static void review_records(dt_checkpoint *self) {
    for (dt_stage *stage = self->job->plan.stages; stage; stage = stage->next) {
        producer *producers = self->stages[stage->id].producers;
        uint64_t lineage = 0;
        bool is_founded = self->damage_count < MOST_DAMAGES && add_lineage(self, stage->root, &lineage);
        stage->run->recorded_count = stage->run->reused_count = 0;
        for (producer *p = producers; p && p < producers + stage->task_count; p++) {
            p->is_recorded &= is_founded && p->slot.record.lineage == lineage;
            p->is_inherited &= p->is_recorded;
            stage->run->recorded_count += p->is_recorded;
            stage->run->reused_count += p->is_inherited;
        }
    }
}

/* ---- Running ---- */

static bool scans(const dt_node *node, const void *source) { return node->source == source; }

static dt_source *source_in(const dt_checkpoint *self, const dt_stage *stage, uint64_t position) {
    const dt_catalog *catalog = &self->job->catalog;
    dt_source *source = position < catalog->count ? catalog->entries[position].source : NULL;
    return source && dt_node_has(stage->root, scans, source) ? source : NULL;
}

/* A stage's tasks take its sources in turn, so the bookmark that the next one needs is the last that is unspent. */
static void describe_record(dt_checkpoint *self, producer *p) {
    const dt_context *context = &self->job->context;
    dt_record *record = &p->slot.record;
    *record = (dt_record){key_of(self, p), .repairs = dt_repairs_minus(context->repairs, self->repairs_before),
                          .widest_row = context->widest_row};
    add_lineage(self, p->stage->root, &record->lineage);
    for (uint32_t i = 0; i < self->job->catalog.count; i++) {
        const dt_source *source = source_in(self, p->stage, i);
        if (!source || !source->bookmark.split) continue;
        record->source = i;
        record->bookmark = source->bookmark;
    }
}

static void take_effects(dt_checkpoint *self, const producer *p) {
    const dt_record *record = &p->slot.record;
    self->job->context.repairs = dt_repairs_plus(self->job->context.repairs, record->repairs);
    for (uint32_t i = 0; i < self->job->catalog.count; i++) {
        dt_source *source = source_in(self, p->stage, i);
        if (!source) continue;
        source->done += source->total / p->stage->task_count;
        if (i == record->source && record->bookmark.split) source->bookmark = record->bookmark;
    }
}

static void warn_of_damage(dt_checkpoint *self, const producer *p) {
    warn(self, "the file of stage %u, task %u cannot be used, so its rows are computed afresh: %s",
         (unsigned)p->stage->id, (unsigned)p->task, self->job->error.message);
}

static void listen(dt_record_slot *slot, dt_record_event event) {
    producer *p = DT_CONTAINER_OF(slot, producer, slot);
    dt_checkpoint *self = p->checkpoint;
    switch (event) {
    case DT_RECORD_ROWS_ENDED: describe_record(self, p); break;
    case DT_RECORD_COMMITTED:
        p->is_recorded = true;
        p->stage->run->recorded_count++;
        break;
    case DT_RECORD_REPLAYED: take_effects(self, p); break;
    case DT_RECORD_DAMAGED:
        warn_of_damage(self, p);
        p->is_recorded = false;
        self->damage_count++;
        self->has_new_damage = true;
        review_records(self);
        break;
    }
}

dt_operator *dt_checkpoint_build(dt_checkpoint *self, dt_stage *stage, uint32_t task) {
    dt_plan *plan = &self->job->plan;
    producer *producers = self->stages[stage->id].producers;
    if (!producers || self->damage_count >= MOST_DAMAGES) return dt_stage_build(plan, stage, task);
    producer *p = &producers[task];
    dt_slice path = path_of(self, p);
    if (!path.data) return NULL;
    if (p->is_recorded) {
        dt_operator *rows = dt_replayer_new(plan->context, path, &p->slot, &stage->output->spec);
        return rows ? dt_stopwatch_new(plan->context, &stage->run->producing, rows) : NULL;
    }
    self->repairs_before = plan->context->repairs;
    dt_operator *rows = dt_stage_build(plan, stage, task);
    return rows ? dt_recorder_new(plan->context, path, &p->slot, rows) : NULL;
}

bool dt_checkpoint_take_damage(dt_checkpoint *self) {
    if (!self || !self->has_new_damage) return false;
    self->has_new_damage = false;
    return true;
}

/* ---- Opening ---- */

static bool follows_unrecorded(const dt_node *node, const void *checkpoint) {
    return node->exchange && !((const dt_checkpoint *)checkpoint)->stages[node->exchange->from->id].producers;
}

static bool add_producers(dt_checkpoint *self, dt_stage *stage) {
    if (!dt_fingerprint_covers(self->job, stage)) {
        warn(self,
             "stage %u has a function, a pipe, a cache or the host's rows, so it and those after it are not kept; "
             "set checkpoint_version to keep them, and change it when they change",
             (unsigned)stage->id);
        return true;
    }
    if (dt_node_has(stage->root, follows_unrecorded, self)) return true;
    producer *producers = dt_arena_alloc(&self->arena, stage->task_count, sizeof *producers);
    for (uint32_t task = 0; producers && task < stage->task_count; task++) {
        producers[task] = (producer){{.listen = listen}, self, stage, .task = task};
    }
    self->stages[stage->id].producers = producers;
    return producers != NULL;
}

static dt_poll make_stem(dt_checkpoint *self, dt_fuel *fuel) {
    dt_context *context = &self->job->context;
    if (!context->storage->list || !context->storage->remove) {
        return dt_poll_fail(context, DT_BAD_OPTION,
                            "checkpoint: this engine's storage cannot list and remove files; leave the option out");
    }
    dt_fingerprint print;
    if (!dt_fingerprint_take(self->job, &print, fuel)) return dt_poll_no_memory(context);
    snprintf(self->stem, sizeof self->stem, PREFIX "%016llx-%016llx-%016llx-%016llx-", (unsigned long long)print.plan,
             (unsigned long long)print.setup, (unsigned long long)print.attempt, (unsigned long long)context->time_us);
    if (!context->has_told_time) self->stem[ATTEMPT_END] = 0;
    return DT_POLL_READY;
}

static dt_poll prepare(dt_checkpoint *self, dt_fuel *fuel) {
    dt_job *job = self->job;
    if (make_stem(self, fuel) != DT_POLL_READY) return DT_POLL_FAILED;
    self->stages = dt_arena_alloc(&self->arena, job->plan.last_stage->id + 1, sizeof *self->stages);
    bool is_ready = self->stages != NULL;
    for (dt_stage *stage = job->plan.stages; is_ready && stage->output; stage = stage->next) {
        is_ready = add_producers(self, stage);
    }
    return is_ready ? DT_POLL_READY : dt_poll_no_memory(&job->context);
}

static const char *name_in(const char *path, size_t size) {
    const char *name = path + size;
    while (name > path && name[-1] != '/') name--;
    return name;
}

static dt_status note_file(void *context, const char *path, size_t size) {
    dt_checkpoint *self = context;
    const char *name = name_in(path, size);
    if (path + size - name < ATTEMPT_END) return DT_OK;
    if (memcmp(name, self->stem, ATTEMPT_END) == 0) {
        self->listed_count++;
    } else if (memcmp(name, self->stem, PLAN_END) != 0) {
        self->saw_other_plan = true;
    } else if (self->leftover_count < MOST_LEFTOVERS) {
        self->saw_other_setup |= memcmp(name, self->stem, SETUP_END) != 0;
        dt_slice copy = dt_arena_copy(&self->arena, (dt_slice){path, size});
        dt_slice *leftovers = dt_arena_extend(&self->arena, self->leftovers, self->leftover_count, sizeof copy);
        if (!copy.data || !leftovers) return DT_NO_MEMORY;
        leftovers[self->leftover_count++] = copy;
        self->leftovers = leftovers;
    }
    return DT_OK;
}

static dt_poll list_files(dt_checkpoint *self, dt_path_visitor visit, dt_fuel *fuel) {
    dt_string *pattern = &self->path;
    pattern->size = 0;
    for (size_t i = 0; i < self->folder.size; i++) {
        char byte = self->folder.data[i];
        dt_string_format(pattern, byte == '*' || byte == '?' || byte == '[' ? "[%c]" : "%c", byte);
    }
    dt_string_append_text(pattern, "/" PREFIX ANY_HASH "-" ANY_HASH "-" ANY_HASH "-*-*" SUFFIX);
    if (pattern->failed) return dt_poll_no_memory(&self->job->context);
    self->listed_count = self->leftover_count = 0;
    self->leftovers = NULL;
    self->stage = self->job->plan.stages;
    return dt_files_list(&self->job->context, dt_string_slice(pattern), visit, self, fuel);
}

/* The producer at the cursor, or else the next that there is. NULL after the last. */
static producer *current_producer(dt_checkpoint *self) {
    for (; self->stage; self->stage = self->stage->next, self->task = 0) {
        producer *producers = self->stages[self->stage->id].producers;
        if (producers && self->task < self->stage->task_count) return &producers[self->task];
    }
    return NULL;
}

static dt_poll probe_files(dt_checkpoint *self, dt_fuel *fuel) {
    dt_context *context = &self->job->context;
    for (producer *p; self->listed_count && (p = current_producer(self)); self->task++) {
        if (!dt_fuel_remains(fuel)) return DT_POLL_YIELD;
        dt_slice path = path_of(self, p);
        if (!path.data) return dt_poll_no_memory(context);
        dt_poll poll = dt_record_read(&self->probe, context, path, key_of(self, p), &p->slot.record, fuel);
        dt_status code = context->error->code;
        if (poll != DT_POLL_READY && code != DT_CORRUPT && code != DT_IO_ERROR) return poll;
        if (code == DT_CORRUPT) warn_of_damage(self, p);
        context->error->code = DT_OK;
        self->listed_count -= code != DT_IO_ERROR;
        p->is_recorded = p->is_inherited = poll == DT_POLL_READY;
    }
    return DT_POLL_READY;
}

static void warn_of_strangers(const dt_checkpoint *self, bool reuses_any) {
    if (self->listed_count) warn(self, "some of its files cannot be read, so their rows are computed afresh");
    if (reuses_any) return;
    if (self->saw_other_setup) {
        warn(self, "it was made with other inputs or options, or by another release, so the job is computed afresh");
    } else if (self->saw_other_plan) {
        warn(self, "it was made for another plan, so the job is computed afresh; that plan's files are left there");
    }
}

static void start_run(dt_checkpoint *self) {
    dt_job *job = self->job;
    size_t longest_row = dt_memory_limit(job->context.memory) / 8;
    bool reuses_any = false;
    review_records(self);
    dt_plan_choose_reruns(&job->plan, NULL);
    dt_run_start_reruns(&job->run);
    self->stage = job->plan.stages;
    self->task = 0;
    for (const producer *p; (p = current_producer(self)); self->task++) {
        if (!p->is_recorded) continue;
        const dt_record *record = &p->slot.record;
        reuses_any = true;
        if (record->widest_row) dt_expect_row(&job->context, (size_t)DT_MIN(record->widest_row, (uint64_t)longest_row));
        if (p->stage->run->rerun_scope != DT_RERUN_NONE) continue;
        job->context.repairs = dt_repairs_plus(job->context.repairs, record->repairs);
        p->stage->run->repairs = dt_repairs_plus(p->stage->run->repairs, record->repairs);
    }
    self->stage = job->plan.stages;
    self->task = 0;
    warn_of_strangers(self, reuses_any);
}

dt_poll dt_checkpoint_open(dt_checkpoint *self) {
    dt_fuel fuel = {DT_QUANTUM_FUEL};
    dt_poll poll = DT_POLL_READY;
    switch (self->state) {
    case NEW: poll = prepare(self, &fuel); break;
    case MAKING_FOLDER: poll = dt_folder_make(&self->job->context, self->folder, &fuel); break;
    case LISTING: poll = list_files(self, note_file, &fuel); break;
    case PROBING: poll = probe_files(self, &fuel); break;
    case OPEN: return DT_POLL_READY;
    }
    if (poll != DT_POLL_READY) return poll;
    if (++self->state == OPEN) start_run(self);
    return DT_POLL_YIELD;
}

dt_checkpoint *dt_checkpoint_new(dt_job *job) {
    dt_memory *memory = job->context.memory;
    dt_checkpoint *self = dt_alloc(memory, sizeof *self);
    if (self)
        *self =
            (dt_checkpoint){job, {.memory = memory}, dt_checkpoint_folder(job->options), .path = {.memory = memory}};
    return self;
}

/* Takes the earliest, so that the order of the listing does not matter. */
static dt_status note_time(void *context, const char *path, size_t size) {
    dt_checkpoint *self = context;
    const char *name = name_in(path, size);
    if (path + size - name < ATTEMPT_END + HASH_CHARACTERS || memcmp(name, self->stem, SETUP_END) != 0) return DT_OK;
    uint64_t time = 0;
    for (const char *digit = name + ATTEMPT_END; digit < name + ATTEMPT_END + HASH_CHARACTERS - 1; digit++) {
        if (dt_ascii_hex_value(*digit) < 0) return DT_OK;
        time = time << 4 | (uint64_t)dt_ascii_hex_value(*digit);
    }
    int64_t *own = &self->job->context.time_us;
    *own = self->listed_count++ ? DT_MIN(*own, (int64_t)time) : (int64_t)time;
    return DT_OK;
}

dt_poll dt_checkpoint_recall_time(dt_job *job) {
    dt_checkpoint *self = dt_checkpoint_new(job);
    dt_fuel fuel = {DT_QUANTUM_FUEL};
    dt_poll poll = self ? make_stem(self, &fuel) : dt_poll_no_memory(&job->context);
    if (poll == DT_POLL_READY) poll = list_files(self, note_time, &fuel);
    dt_checkpoint_free(self);
    return poll;
}

/* ---- Ending ---- */

bool dt_checkpoint_remove_file(dt_checkpoint *self) {
    const dt_storage *storage = self->job->context.storage;
    dt_slice path;
    if (self->leftover_count) {
        path = self->leftovers[--self->leftover_count];
    } else {
        const producer *p = current_producer(self);
        if (!p) return false;
        path = path_of(self, p);
        self->task++;
    }
    if (path.data) storage->remove(storage->context, path.data, path.size);
    return true;
}

void dt_checkpoint_free(dt_checkpoint *self) {
    if (!self) return;
    dt_file_close(&self->probe.file);
    dt_string_clear(&self->path);
    dt_arena_clear(&self->arena);
    dt_free(self);
}
