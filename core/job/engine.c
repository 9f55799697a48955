/* engine.c: an engine's life, and its options. */
#include "job/engine.h"

#include "column/builder.h"
#include "ops/source/inlet.h"
#include "os/os.h"
#include "physical/plan.h"
#include "sched/simd_detect.h"
#include "storage/spill_file.h"

#define DEFAULT_MEMORY ((int64_t)512 << 20)
#define LARGEST_MEMORY ((int64_t)(SIZE_MAX / 2))
#define LOG_CHOICES "off|warnings|info"

const dt_option_rule dt_engine_rules[] = {{"memory", DT_OPTION_SIZE, 8 << 20, LARGEST_MEMORY, NULL},
                                          {"temp_dir", .kind = DT_OPTION_TEXT},
                                          {"max_spill", DT_OPTION_SIZE, 1, INT64_MAX, NULL},
                                          {"max_open_files", DT_OPTION_INT, 4, 1 << 20, NULL},
                                          {"max_tasks", DT_OPTION_INT, 1, 1 << 20, NULL},
                                          {"max_bytes_in_flight", DT_OPTION_SIZE, 0, INT64_MAX, NULL},
                                          {"pools", .kind = DT_OPTION_GROUP},
                                          {"udf.dispatcher", .kind = DT_OPTION_TEXT},
                                          {"udf.role", DT_OPTION_CHOICE, .choices = DT_ROLE_CHOICES},
                                          {"udf.workers", .kind = DT_OPTION_ANY},
                                          {"udf.timeout", .kind = DT_OPTION_ANY},
                                          {"udf.command", .kind = DT_OPTION_ANY},
                                          {"udf.pipes", .kind = DT_OPTION_ANY},
                                          {"udf.plugin", .kind = DT_OPTION_ANY},
                                          {"udf.plugin.*", .kind = DT_OPTION_ANY},
                                          {"log", DT_OPTION_CHOICE, .choices = LOG_CHOICES},
                                          {0}};

const dt_option_rule dt_job_rules[] = {{"mode", DT_OPTION_CHOICE, .choices = DT_MODE_CHOICES},
                                       {"partitions", DT_OPTION_INT, 1, DT_MOST_PARTITIONS, NULL},
                                       {"map_tasks", DT_OPTION_INT, 1, DT_MOST_PARTITIONS, NULL},
                                       {"reduce_tasks", DT_OPTION_INT, 1, DT_MOST_PARTITIONS, NULL},
                                       {"batch_size", DT_OPTION_INT, 1, INT64_MAX, NULL},
                                       {"transport", DT_OPTION_CHOICE, .choices = "channel|stream"},
                                       {"trace", .kind = DT_OPTION_BOOL},
                                       {"shuffle_to_disk", .kind = DT_OPTION_BOOL},
                                       {"compression", DT_OPTION_CHOICE, .choices = "none|light|zlib"},
                                       {"strategy", .kind = DT_OPTION_ANY},
                                       {"pool", .kind = DT_OPTION_TEXT},
                                       {"tags", .kind = DT_OPTION_ANY},
                                       {"payloads", .kind = DT_OPTION_GROUP},
                                       {"adaptive", .kind = DT_OPTION_BOOL},
                                       {"combine", .kind = DT_OPTION_BOOL},
                                       {"disable_rules", .kind = DT_OPTION_TEXT},
                                       {"merge_in_task", .kind = DT_OPTION_BOOL},
                                       {"checkpoint", .kind = DT_OPTION_TEXT},
                                       {"checkpoint_version", .kind = DT_OPTION_ANY},
                                       {"exact_decimals", .kind = DT_OPTION_BOOL},
                                       {"fallback", .kind = DT_OPTION_BOOL},
                                       {"max_attempts", DT_OPTION_INT, 1, 100, NULL},
                                       {0}};

const char *dt_version(void) { return "0.1.0"; }

static uint64_t read_os_clock(void *context) {
    (void)context;
    return dt_os_clock_ns();
}

uint64_t dt_engine_cpu_ns(const dt_engine *engine) {
    return engine->host.clock_ns == read_os_clock ? dt_os_cpu_clock_ns() : engine->host.clock_ns(engine->host.context);
}

void dt_engine_log(const dt_engine *engine, int32_t level, const char *message) {
    if (engine->host.log && level <= dt_options_choice(engine->options, "log", LOG_CHOICES, DT_LOG_WARNING)) {
        engine->host.log(engine->host.context, level, message, strlen(message));
    }
}

void dt_engine_lend(dt_engine *engine, const dt_options *options, dt_context *context) {
    size_t limit = dt_memory_limit(engine->memory);
    int64_t in_flight = dt_options_int(engine->options, "max_bytes_in_flight", 48 << 20);
    int64_t batch_rows = dt_options_int(options, "batch_size", 1024);
    *context = (dt_context){.memory = engine->memory,
                            .storage = &engine->storage,
                            .decoders = &dt_os_decoders,
                            .zones = &dt_os_zones,
                            .spill_file = engine->spill_file,
                            .spillables = &engine->spillables,
                            .caches = &engine->caches,
                            .dispatchers = &engine->dispatchers,
                            .spent_pipes = &engine->spent_pipes,
                            .clock_ns = engine->host.clock_ns,
                            .clock_context = engine->host.context,
                            .simd = engine->simd,
                            .max_open_files = (uint32_t)dt_options_int(engine->options, "max_open_files", 64),
                            .max_bytes_in_flight = (size_t)DT_MIN((uint64_t)in_flight, limit / 4),
                            .compression = (dt_compression)dt_options_choice(options, "compression", "none|light|zlib",
                                                                             DT_COMPRESSION_LIGHT),
                            .exact_decimals = dt_options_bool(options, "exact_decimals", false),
                            .batch_rows = (uint32_t)DT_MIN(batch_rows, DT_MAX_BATCH_ROWS),
                            .batch_bytes = dt_batch_bytes_for(limit)};
}

void dt_engine_forget_types(dt_engine *engine) {
    size_t own_bytes = engine->own_bytes + dt_arena_cost(&engine->arena) + dt_arena_cost(&engine->dispatchers.arena);
    if (dt_memory_used(engine->memory) == own_bytes) dt_memory_free_lasting(engine->memory);
}

static bool configure_spill_file(dt_engine *engine) {
    size_t before = dt_memory_used(engine->memory);
    bool is_done = dt_spill_file_configure(engine->spill_file, dt_options_text(engine->options, "temp_dir", ""),
                                           (uint64_t)dt_options_int(engine->options, "max_spill", 0));
    engine->own_bytes += dt_memory_used(engine->memory) - before;
    return is_done;
}

static const dt_options *pool_settings(const dt_options *options) {
    const dt_option *pools = dt_options_last(options, "pools");
    return pools ? pools->group : NULL;
}

/* The rules have the keys of the dispatchers that come with Dovetail. A host's own may take any other. */
static bool has_own_dispatcher(const dt_options *options, const dt_options *earlier) {
    const dt_option *chosen = dt_options_last(options, "udf.dispatcher");
    if (!chosen) chosen = dt_options_last(earlier, "udf.dispatcher");
    return chosen && !dt_slice_is(chosen->text, "host") && !dt_slice_is(chosen->text, "process") &&
           !dt_slice_is(chosen->text, "plugin");
}

static dt_status check_engine_options(const dt_options *options, const dt_options *earlier, dt_error *error) {
    static const dt_option_rule own_rules[] = {{"udf.*", .kind = DT_OPTION_ANY}, {0}};
    const dt_option_rule *tables[] = {dt_engine_rules, dt_job_rules,
                                      has_own_dispatcher(options, earlier) ? own_rules : NULL, NULL};
    dt_status status = dt_options_check(options, tables, "engine", error);
    return status == DT_OK ? dt_pools_check(pool_settings(options), error) : status;
}

dt_status dt_engine_configure(dt_engine *engine, const dt_options *options, dt_error *error) {
    if (!engine || engine->is_stepping) return dt_fail(error, DT_MISUSE, "an engine is configured between its steps");
    dt_status status = check_engine_options(options, engine->options, error);
    if (status == DT_OK) status = dt_dispatchers_reconsider(&engine->dispatchers, options, error);
    if (status != DT_OK) return status;
    size_t limit = (size_t)dt_options_int(options, "memory", (int64_t)dt_memory_limit(engine->memory));
    if (limit < dt_memory_limit(engine->memory)) dt_batch_list_clear(&engine->spillables.discarded);
    if (limit != dt_memory_limit(engine->memory) && !dt_memory_set_limit(engine->memory, limit)) {
        return dt_fail(error, DT_BAD_OPTION,
                       "engine: `memory` cannot go down to %s while its jobs hold more; end them first",
                       dt_spell_size(limit).text);
    }
    if (dt_options_merge(engine->options, options) && dt_pools_configure(&engine->pools, pool_settings(options)) &&
        configure_spill_file(engine)) {
        return DT_OK;
    }
    return dt_fail_memory(engine->memory, error);
}

/* Copies a struct that starts with its size, and may be older or newer than ours. */
static void copy_sized(void *to, size_t size, const void *from) {
    if (from) memcpy(to, from, DT_MIN(size, dt_load32(from)));
}

static bool equip_engine(dt_engine *engine) {
    if (!engine->host.clock_ns) engine->host.clock_ns = read_os_clock;
    if (!engine->host.storage) engine->os_storage = dt_os_storage_new(engine->memory);
    copy_sized(&engine->storage, sizeof engine->storage,
               engine->host.storage ? engine->host.storage : engine->os_storage);
    engine->spill_file = dt_spill_file_new(engine->memory);
    engine->options = dt_options_new(engine->host.allocator);
    engine->dispatchers = (dt_dispatchers){{.memory = engine->memory}, engine, .options = engine->options};
    engine->own_bytes = dt_memory_used(engine->memory);
    return engine->storage.open && engine->spill_file && engine->options;
}

dt_status dt_engine_new(const dt_options *options, const dt_host *host, dt_engine **out, dt_error *error) {
    *out = NULL;
    dt_status status = check_engine_options(options, NULL, error);
    if (status != DT_OK) return status;
    dt_host given = {0};
    copy_sized(&given, sizeof given, host);
    const dt_storage *storage = given.storage;
    if (storage && (storage->struct_size < offsetof(dt_storage, list) || !storage->open || !storage->read ||
                    !storage->write || !storage->commit || !storage->close)) {
        return dt_fail(error, DT_MISUSE, "storage needs its struct_size, open, read, write, commit and close");
    }
    size_t limit = (size_t)dt_options_int(options, "memory", DEFAULT_MEMORY);
    bool is_paged = DT_CHECKS_ADDRESSES + DT_MINIATURE == 0;
    const dt_allocator *pages = is_paged ? dt_os_allocator() : NULL;
    dt_memory *memory = dt_memory_new(given.allocator ? given.allocator : pages, limit, is_paged);
    dt_engine *engine = memory ? dt_alloc(memory, sizeof *engine) : NULL;
    if (!engine) {
        dt_memory_release(memory);
        return dt_fail(error, DT_NO_MEMORY, "out of memory: the system would give none for an engine");
    }
    if (!given.allocator && is_paged) dt_memory_set_pager(memory, dt_os_pager());
    *engine = (dt_engine){1,
                          memory,
                          given,
                          .spillables = {.memory = memory},
                          .arena = {.memory = memory},
                          .pools = {.arena = &engine->arena},
                          .simd = dt_simd_detect()};
    status = equip_engine(engine) ? dt_engine_configure(engine, options, error) : dt_fail_memory(memory, error);
    if (status == DT_OK) {
        *out = engine;
    } else {
        dt_engine_free(engine);
    }
    return status;
}

const dt_storage *dt_engine_storage(dt_engine *engine) { return engine ? &engine->storage : NULL; }

void dt_engine_free(dt_engine *engine) {
    if (!engine || --engine->references) return;
    dt_memory *memory = engine->memory;
    dt_dispatchers_clear(&engine->dispatchers);
    while (engine->caches) dt_cache_slot_clear(engine->caches);
    dt_batch_list_clear(&engine->spillables.discarded);
    if (engine->spill_file) dt_spill_file_free(engine->spill_file);
    if (engine->os_storage) dt_os_storage_free(engine->os_storage);
    dt_arena_clear(&engine->arena);
    dt_options_free(engine->options);
    dt_free(engine);
    dt_memory_release(memory);
}

dt_status dt_engine_register_dispatcher(dt_engine *engine, const char *name, size_t name_size,
                                        dt_dispatcher_factory factory, void *context, dt_error *error) {
    if (!engine) return dt_fail(error, DT_MISUSE, "a dispatcher needs an engine");
    return dt_dispatchers_register(&engine->dispatchers, dt_slice_from_host(name, name_size), factory, context, error);
}

dt_status dt_builder_new(dt_engine *engine, const char *schema, size_t schema_size, dt_builder **out, dt_error *error) {
    *out = NULL;
    if (!engine) return dt_fail(error, DT_MISUSE, "a builder needs an engine");
    dt_engine_forget_types(engine);
    dt_context context;
    dt_engine_lend(engine, engine->options, &context);
    return dt_builder_create(engine->memory, dt_slice_from_host(schema, schema_size), context.batch_rows,
                             context.batch_bytes, out, error);
}

dt_status dt_inlet_new(dt_engine *engine, const dt_options *options, dt_inlet **out, dt_error *error) {
    *out = NULL;
    if (!engine) return dt_fail(error, DT_MISUSE, "an inlet needs an engine");
    dt_engine_forget_types(engine);
    dt_context context;
    dt_engine_lend(engine, engine->options, &context);
    return dt_inlet_create(engine->memory, options, context.batch_rows, context.batch_bytes, out, error);
}
