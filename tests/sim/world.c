/* world.c: the simulated allocator, clock and storage, and the faults that they inject. */
#include "sim/world.h"

#include "support/memory_storage.h"

#include <stdio.h>
#include <stdlib.h>

/* A job that reads the clock this often is taken never to end. */
#define MOST_TICKS 100000000
/* The engine keeps its options, and its jobs', beside the budget. */
#define OPTION_BYTES (16 * DT_KIB)

const char *const fault_names[FAULT_KINDS] = {"none",         "allocation",    "allocations", "storage",
                                              "dead-storage", "damaged-spill", "max-spill",   "cancel",
                                              "free",         "host",          "lost-block"};

static void *allocate(void *context, size_t size) {
    ledger *l = context;
    fault f = l->world->fault;
    uint64_t number = ++l->world->allocations;
    if ((f.kind == FAULT_ALLOCATION && number == f.at) || (f.kind == FAULT_ALLOCATIONS && number >= f.at)) return NULL;
    l->held += size;
    if (l->held > l->limit) fail("the engine holds %llu bytes, past its limit", (unsigned long long)l->held);
    void *block = malloc(size);
    if (!block) fail("the simulation itself ran out of memory");
    return memset(block, 0xa5, size);
}

static void release(void *context, void *block, size_t size) {
    ((ledger *)context)->held -= size;
    free(block);
}

static uint64_t read_clock(void *context) {
    world *w = context;
    if (++w->ticks > MOST_TICKS) fail("the job does not end");
    return w->ticks * 1000;
}

static void print_log(void *context, int32_t level, const char *message, size_t size) {
    if (((world *)context)->is_verbose) printf("log %d: %.*s\n", (int)level, (int)size, message);
}

static void put_input_files(world *w, const recipe *r) {
    for (const step *s = r->steps; s < r->steps + r->step_count; s++) {
        for (const file *f = s->files; f < s->files + MOST_FILES && f->path; f++) {
            dt_memory_storage_put(w->files, dt_slice_of(f->path), (dt_slice){f->content, f->size});
        }
    }
}

world *world_new(const scenario *s, fault f) {
    world *w = scratch(sizeof *w);
    *w = (world){s, f, .files = dt_memory_storage_new(NULL)};
    w->engine_memory = (ledger){{&w->engine_memory, allocate, release}, w, .limit = s->memory + OPTION_BYTES};
    w->host_memory = (ledger){{&w->host_memory, allocate, release}, w, .limit = UINT64_MAX};
    for (uint32_t i = 0; i < s->job_count; i++) put_input_files(w, &s->jobs[i]);
    faulty_storage_wrap(&w->storage, w->files);
    w->storage.delays = s->storage_delays;
    w->storage.max_move = s->longest_move;
    w->storage.flips_only_scratch = true;
    w->storage.keeps_failing = f.kind == FAULT_DEAD_STORAGE;
    if (f.kind == FAULT_STORAGE || f.kind == FAULT_DEAD_STORAGE) w->storage.failing_call = f.at;
    if (f.kind == FAULT_DAMAGED_SPILL) w->storage.flipped_byte = f.at;
    return w;
}

bool make_options(world *w, const settings *s, dt_options **out) {
    *out = dt_options_new(&w->host_memory.allocator);
    for (uint32_t i = 0; i < s->count && *out; i++) {
        const char *key = s->items[i].key, *slash = strchr(key, '/');
        dt_options *group = slash ? dt_options_add_group(*out, key, (size_t)(slash - key)) : *out;
        dt_options_add_text(group, slash ? slash + 1 : key, SIZE_MAX, s->items[i].text, SIZE_MAX);
    }
    return *out != NULL;
}

dt_status world_start(world *w, dt_error *error) {
    if (w->engine) return DT_OK;
    settings given = w->scenario->engine_options;
    if (w->fault.kind == FAULT_MAX_SPILL) set(&given, "max_spill", format("%llu", (unsigned long long)w->fault.at));
    dt_host host = {sizeof host, w, &w->engine_memory.allocator, &w->storage.methods, read_clock, print_log};
    dt_options *options;
    if (!make_options(w, &given, &options)) return error->code = DT_NO_MEMORY;
    dt_status status = dt_engine_new(options, &host, &w->engine, error);
    dt_options_free(options);
    return status;
}

void world_end_fault(world *w) {
    bool limits_spill = w->fault.kind == FAULT_MAX_SPILL;
    w->fault = (fault){0};
    w->storage.failing_call = w->storage.flipped_byte = 0;
    w->storage.keeps_failing = false;
    if (!limits_spill) return;
    dt_options *options = dt_options_new(NULL);
    dt_options_add_int64(options, "max_spill", SIZE_MAX, INT64_MAX);
    if (dt_engine_configure(w->engine, options, NULL) != DT_OK) fail("max_spill cannot be raised");
    dt_options_free(options);
}

uint64_t world_moments(const world *w, fault_kind kind) {
    switch (kind) {
    case FAULT_ALLOCATION:
    case FAULT_ALLOCATIONS: return w->allocations;
    case FAULT_STORAGE:
    case FAULT_DEAD_STORAGE: return w->storage.calls;
    case FAULT_DAMAGED_SPILL:
    case FAULT_MAX_SPILL: return w->storage.bytes_read;
    case FAULT_CANCEL:
    case FAULT_FREE:
    case FAULT_LOST_BLOCK:
    case FAULT_HOST: return w->steps;
    default: return 0;
    }
}

bool world_explains(const world *w, const dt_error *error) {
    fault_kind kind = w->fault.kind;
    if (kind == FAULT_MAX_SPILL) return error->code == DT_IO_ERROR && strstr(error->message, "max_spill");
    if (world_moments(w, kind) < w->fault.at) return false;
    switch (kind) {
    case FAULT_ALLOCATION:
    case FAULT_ALLOCATIONS: return error->code == DT_NO_MEMORY;
    case FAULT_STORAGE:
    case FAULT_DEAD_STORAGE: return error->code == DT_IO_ERROR && strstr(error->message, "injected");
    case FAULT_DAMAGED_SPILL: return error->code == DT_CORRUPT;
    case FAULT_LOST_BLOCK: return error->code == DT_CORRUPT && strstr(error->message, "not tried again");
    case FAULT_CANCEL:
    case FAULT_FREE: return error->code == DT_CANCELLED;
    case FAULT_HOST: return error->code == DT_HOST_ERROR && strstr(error->message, "injected");
    default: return false;
    }
}

void world_free(world *w) {
    dt_engine_free(w->engine);
    uint64_t leaked = w->engine_memory.held + w->host_memory.held;
    if (leaked) fail("%llu bytes leaked", (unsigned long long)leaked);
    if (dt_memory_storage_open_count(w->files)) fail("a file was left open");
    dt_memory_storage_free(w->files);
}
